"""Correlations, achieved values, training curves and smile curves."""

import pandas as pd

from upface.files import write_text
from upface.reporting import plots
from upface.steps.job import Job

CURVE_POINTS = 10


def run(job: Job) -> None:
    label, seeds = f"preset {job.settings.preset}", job.settings.training.seeds
    table = pd.read_csv(job.input("correlations"), index_col="feature")
    plots.save(
        plots.correlations(table), f"Pearson correlations of the features, {label}", job.output("correlations.png")
    )

    edits = pd.read_csv(job.input("edits"))
    edits = edits[edits["training_seed"].isin([-1, seeds[0]])]
    plots.save(
        plots.achieved(edits), f"Target against achieved value, five stacked edits, {label}", job.output("achieved.png")
    )

    logs = zip((model for model in job.settings.training.models for _ in seeds), job.inputs["losses"], strict=True)
    log = pd.concat(rows.assign(model=model) for model, path in logs if len(rows := pd.read_csv(path)))
    span = -(-job.settings.training.steps // CURVE_POINTS)
    log = (
        log.assign(step=(log["step"] // span + 1) * span).groupby(["model", "step"], sort=False, as_index=False).mean()
    )
    write_text(job.output("training.csv"), log.to_csv(index=False, float_format="%.6g"))
    plots.save(
        plots.training(log),
        f"Training, mean over {span} steps and over seeds {list(seeds)}, {label}",
        job.output("training.png"),
    )

    validation = plots.validation(pd.read_csv(job.input("validation")))
    title = f"Validation on {job.settings.training.validation_edits} fixed single edits, {label}"
    plots.save(validation, title, job.output("validation.png"))

    curves = pd.read_csv(job.input("curves"))
    title = f"Every strength on {curves['n'].iloc[0]} calibration faces, {label}"
    plots.save(plots.smile_curves(curves), title, job.output("smile_curves.png"))
