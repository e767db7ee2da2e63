rule directions:
    input:
        settled(PLAN.statistics / STATISTICS, *fetched("smile", "directions")),
    output:
        PLAN.directions / "directions.safetensors",
    log:
        "logs/directions.log",
    threads: THREADS
    resources:
        gpu=GPU,
    params:
        step=step("directions"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


rule neutral_faces:
    input:
        settled(PLAN.statistics / STATISTICS, *fetched("smile", "identity", "frechet")),
    output:
        PLAN.neutral_faces / "faces.safetensors",
    log:
        "logs/neutral_faces.log",
    threads: THREADS
    resources:
        gpu=GPU,
    params:
        step=step("neutral_faces"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


for method in PLAN.smile_methods:

    rule:
        name:
            f"smile_sweep_{method}"
        input:
            editor_files(method),
            settled(*rules.neutral_faces.output),
            settled(*rules.directions.output) if method in SMILE_BASELINES else [],
        output:
            PLAN.smile_sweep(method) / "sweep.safetensors",
        log:
            f"logs/smile_sweep_{method}.log",
        threads: THREADS
        resources:
            gpu=GPU,
        params:
            step=step(f"smile_sweep method={method}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


for method in PLAN.smile_methods:

    rule:
        name:
            f"smile_score_{method}"
        input:
            settled(PLAN.smile_sweep(method) / "sweep.safetensors"),
        output:
            PLAN.smile_scores(method) / "scores.safetensors",
        log:
            f"logs/smile_score_{method}.log",
        threads: THREADS
        resources:
            gpu=GPU,
        params:
            step=step(f"smile_score method={method}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


rule table2:
    input:
        settled(*(PLAN.smile_scores(method) / "scores.safetensors" for method in PLAN.smile_methods)),
    output:
        made("table2"),
    log:
        "logs/table2.log",
    threads: THREADS
    params:
        step=step("table2"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"
