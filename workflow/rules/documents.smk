SHOWN = [settled(*product.sources(PLAN)) for product in products.SHOWN_PRODUCTS]


rule claims:
    input:
        settled(*made("table3"), *made("table2")),
    output:
        made("claims"),
    log:
        "logs/claims.log",
    params:
        step=step("claims"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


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
    params:
        step=step("edit_figures"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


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
    params:
        step=step("photo_figures"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


rule sheets:
    input:
        [settled(*PLAN.score_files(protocol, "precise")) for protocol in TABLE3_NAMES],
        settled(*fetched("identity")),
    output:
        made("sheets"),
    log:
        "logs/sheets.log",
    threads: THREADS
    params:
        step=step("sheets"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


rule plots:
    input:
        settled(*made("table3"), *made("table2")),
    output:
        made("plots"),
    log:
        "logs/plots.log",
    params:
        step=step("plots"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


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
            step=step(f"notebook name={notebook}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


rule report:
    input:
        SHOWN,
    output:
        made("report"),
    log:
        "logs/report.log",
    params:
        step=step("report"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"
