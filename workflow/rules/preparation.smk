rule fetch:
    """Download one pretrained file. It runs on the submitting machine, since cluster nodes may be offline."""
    localrule: True
    output:
        touch(RUNS / "fetch" / "{asset}-{identity}"),
    log:
        "logs/fetch/{asset}-{identity}.log",
    params:
        step=step("fetch"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} asset={wildcards.asset} log={log}"


rule check:
    """Try the networks before any long job."""
    input:
        settled(*fetched(*PLAN.checked_parts)),
    output:
        PLAN.check / "check.txt",
    log:
        "logs/check.log",
    threads: THREADS
    resources:
        gpu=GPU,
    params:
        step=step("check"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"


rule statistics:
    input:
        before(PLAN.statistics / STATISTICS, *rules.check.output),
    output:
        PLAN.statistics / STATISTICS,
        made("statistics"),
    log:
        "logs/statistics.log",
    threads: CORES
    resources:
        gpu=GPU,
    params:
        step=step("statistics"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} log={log}"
