for protocol, group in product(TABLE3_NAMES, PLAN.score_groups):

    rule:
        name:
            f"score_{protocol}_{group}"
        input:
            editor_files(group),
            settled(*fetched("lpips")),
        output:
            PLAN.scores(protocol, group) / "{shard}.safetensors",
        log:
            f"logs/score_{protocol}_{group}_{{shard}}.log",
        threads: THREADS
        resources:
            gpu=GPU,
        conda:
            ENVIRONMENT
        shell:
            f"{{STEP}} {{log}} {{GPU}} score protocol={protocol} group={group} shard={{wildcards.shard}}"


for protocol, table in TABLE3_NAMES.items():

    rule:
        name:
            f"{table}"
        input:
            [settled(*PLAN.score_files(protocol, group)) for group in PLAN.score_groups],
        output:
            made(table),
        log:
            f"logs/{table}.log",
        conda:
            ENVIRONMENT
        shell:
            f"{{STEP}} {{log}} 0 table3 protocol={protocol}"
