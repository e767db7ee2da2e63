for protocol, group in [(name, group) for name in TABLE3_NAMES for group in PLAN.score_groups(name)]:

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
        priority: int(group in PLAN.methods)  # beside the trainings, so that the long scorings start together
        resources:
            gpu=GPU,
        params:
            step=step(f"score protocol={protocol} group={group}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} shard={wildcards.shard} log={log}"


for protocol, table in TABLE3_NAMES.items():

    rule:
        name:
            f"{table}"
        input:
            [settled(*PLAN.score_files(protocol, group)) for group in PLAN.score_groups(protocol)],
        output:
            made(table),
        log:
            f"logs/{table}.log",
        params:
            step=step(f"table3 protocol={protocol}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"
