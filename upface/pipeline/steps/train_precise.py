"""Trains the precise editor."""

import torch

from upface.editing import precise_training
from upface.editing.linearisation import Linearisation
from upface.editing.precise import save_precise
from upface.fitting import forget_checkpoint, process
from upface.networks import parts
from upface.pipeline.loading import load_meter, trained_with
from upface.pipeline.plan import LINEARISATION, MODEL, Plan, Run


def run(plan: Plan, device: torch.device) -> Run | None:
    meter, output = load_meter(plan, device), plan.precise
    linearisation = Linearisation.load(plan.precise_start / LINEARISATION, device)
    model = precise_training.train(meter, parts.draft(meter.generator), linearisation, plan.settings, output.folder)
    if process()[0]:
        return None
    save_precise(model, output / MODEL, trained_with(plan, meter))
    forget_checkpoint(output.folder)
    return output
