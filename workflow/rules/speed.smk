from upface.pipeline.plan import PACKAGE


rule speed:
    """Needs a clone, for benchmarks/ and the weight manifests, and takes every core so that nothing runs beside it."""
    input:
        "benchmarks/speed.py",
        sorted([*Path("benchmarks").glob("*.py"), *PACKAGE.rglob("*.py"), *bundle.FOLDER.glob("*.safetensors")]),
    output:
        "results/speed.csv",
    log:
        "logs/speed.log",
    threads: CORES
    resources:
        gpu=GPUS,
    params:
        python=sys.executable,
    conda:
        ENVIRONMENT
    shell:
        "{params.python:q} -m benchmarks.speed {output} 2> {log}"
