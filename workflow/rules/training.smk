PREPARED = [PLAN.statistics / STATISTICS, *rules.check.output]

for seed, faces, resolution in PLAN.starts:

    rule:
        name:
            f"linearise_seed{seed}_{faces}_{resolution}"
        input:
            before(PLAN.linearisation(seed, faces, resolution) / LINEARISATION, *PREPARED),
        output:
            PLAN.linearisation(seed, faces, resolution) / LINEARISATION,
        log:
            f"logs/linearise_seed{seed}_{faces}_{resolution}.log",
        threads: max(THREADS, CORES // (len(PLAN.seeds) + 1))
        priority: 2
        resources:
            gpu=GPU,
        params:
            step=step(f"linearise seed={seed} faces={faces} resolution={resolution}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


for seed in PLAN.seeds:

    rule:
        name:
            f"train_together_seed{seed}"
        input:
            before(PLAN.together(seed) / provenance.FILE, *PREPARED, *start_files(seed)),
        output:
            PLAN.together(seed) / provenance.FILE,
        log:
            f"logs/train_together_seed{seed}.log",
        threads: max(THREADS, CORES // len(PLAN.seeds))
        resources:
            gpu=TRAINING_GPUS,
        params:
            step=step(f"train_together seed={seed}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


for model, seed in product(TRAINED_MODELS, PLAN.seeds):
    together = [PLAN.together(seed) / provenance.FILE] if SETTINGS.runtime.train_together else []

    rule:
        name:
            f"train_{model}_seed{seed}"
        input:
            before(PLAN.model(model, seed) / MODEL, *PREPARED, *start_files(seed), *together),
        output:
            PLAN.model(model, seed) / MODEL,
        log:
            f"logs/train_{model}_seed{seed}.log",
        threads: THREADS
        resources:
            gpu=TRAINING_GPUS,
        params:
            step=step(f"train model={model} seed={seed}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"


rule train_precise:
    input:
        before(PLAN.precise / MODEL, *PREPARED, PLAN.precise_start / LINEARISATION),
    output:
        PLAN.precise / MODEL,
    log:
        "logs/train_precise.log",
    threads: THREADS
    resources:
        gpu=TRAINING_GPUS,
    params:
        step=step("train_precise"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"
