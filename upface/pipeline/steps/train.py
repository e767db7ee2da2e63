"""Trains the paper's model or one of its ablations."""

import sys
from dataclasses import replace

import torch

from upface.editing import storage, training
from upface.editing.linearisation import Linearisation
from upface.fitting import DivergedError, forget_checkpoint, process
from upface.pipeline.loading import load_meter, load_synthesis, trained_with
from upface.pipeline.plan import LINEARISATION, MODEL, Plan, Run


def run(plan: Plan, device: torch.device, model: str, seed: str) -> Run | None:
    output, meter = plan.model(model, int(seed)), load_meter(plan, device)
    settings = replace(plan.settings, loss=plan.settings.loss.ablated(model))
    start = None
    if settings.training.recipe == "short":
        linearisation = Linearisation.load(plan.start_of(int(seed)) / LINEARISATION, device)
        if settings.loss.balanced:
            settings = replace(settings, loss=training.balanced(settings.loss, linearisation))
        start = training.starting_directions(linearisation, meter.statistics.correlation, settings.loss)
        del linearisation
    try:
        trained = training.train(meter, load_synthesis(plan, meter), start, settings, int(seed), output.folder)
    except DivergedError as error:
        if model == "upface":
            raise
        print(f"{model} diverged, and the tables will say so. {error}", file=sys.stderr)
        storage.save_divergence(error, output / MODEL)
        return output
    if process()[0]:
        return None
    storage.save_model(trained, output / MODEL, trained_with(plan, meter))
    forget_checkpoint(output.folder)
    return output
