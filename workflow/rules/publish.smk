for item in products.PRODUCTS.values():

    rule:
        name:
            f"publish_{item.name}"
        localrule: True
        input:
            item.stamp,
            settled(*item.sources(PLAN)),
        output:
            item.published,
        log:
            f"logs/publish_{item.name}.log",
        params:
            step=step(f"publish name={item.name}"),
        conda:
            ENVIRONMENT
        shell:
            "{params.step} log={log}"
