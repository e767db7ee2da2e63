from upface.pipeline.plan import JUDGE_MODEL

JUDGE_PYTHON = Path(".venv-judge", "Scripts/python.exe" if os.name == "nt" else "bin/python")


rule judge_environment:
    """MediaPipe brings a second OpenCV, so it gets an environment of its own."""
    localrule: True
    input:
        settled(Path(workflow.basedir, "workflow/envs/judge.txt")),
    output:
        touch(".venv-judge/installed"),
    log:
        "logs/judge_environment.log",
    params:
        python=sys.executable,
        judge_python=JUDGE_PYTHON,
    conda:
        ENVIRONMENT
    shell:
        "{params.python:q} -m venv .venv-judge && {params.judge_python} -m pip install -r {input:q} --log {log}"


rule judge:
    input:
        [settled(*PLAN.score_files(protocol, group)) for protocol in TABLE3_NAMES for group in PLAN.score_groups("single")],
        settled(*rules.judge_environment.output),
        model=ancient(JUDGE_MODEL),
    output:
        made("judge"),
    log:
        "logs/judge.log",
    params:
        step=step(f"judge python={JUDGE_PYTHON}"),
    conda:
        ENVIRONMENT
    shell:
        "{params.step} model={input.model} log={log}"
