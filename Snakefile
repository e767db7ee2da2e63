"""Reproduces UP-FacE. `snakemake --cores all results/table3.csv` is the main result; `all` is everything."""


include: "workflow/rules/common.smk"
include: "workflow/rules/preparation.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/table3.smk"
include: "workflow/rules/table2.smk"
include: "workflow/rules/documents.smk"
include: "workflow/rules/judge.smk"
include: "workflow/rules/speed.smk"
include: "workflow/rules/distill.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        [path for product in products.DEFAULT_PRODUCTS for path in product.published],
