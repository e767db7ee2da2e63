SHOWN = [settled(*product.published) for product in products.SHOWN_PRODUCTS]


rule claims:
    input:
        settled(*made("table3"), *made("table2")),
    output:
        made("claims"),
    log:
        "logs/claims.log",
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} 0 claims"


rule edit_figures:
    input:
        editor_files("upface"),
    output:
        made("edit_figures"),
    log:
        "logs/edit_figures.log",
    threads: THREADS
    resources:
        gpu=GPU,
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} {GPU} edit_figures"


rule photo_figures:
    input:
        editor_files("upface"),
        settled(*rules.directions.output, *fetched("inversion")),
    output:
        made("photo_figures"),
    log:
        "logs/photo_figures.log",
    threads: THREADS
    resources:
        gpu=GPU,
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} {GPU} photo_figures"


rule sheets:
    input:
        [settled(*PLAN.score_files(protocol, "precise")) for protocol in TABLE3_NAMES],
        settled(*fetched("identity")),
    output:
        made("sheets"),
    log:
        "logs/sheets.log",
    threads: THREADS
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} 0 sheets"


rule plots:
    input:
        settled(*made("table3"), *made("table2")),
    output:
        made("plots"),
    log:
        "logs/plots.log",
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} 0 plots"


for notebook in NOTEBOOKS:

    rule:
        name:
            f"notebook_{notebook}"
        input:
            SHOWN,
        output:
            made(notebook),
        log:
            f"logs/notebook_{notebook}.log",
        params:
            step=f"notebook name={notebook}",
        conda:
            ENVIRONMENT
        shell:
            "{STEP} {log} 0 {params.step}"


rule report:
    input:
        SHOWN,
    output:
        made("report"),
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    shell:
        "{STEP} {log} 0 report"
