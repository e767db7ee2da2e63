"""The precise editor: any set of targets as one request, corrected by measuring the result."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from upface.editing.editors import Measure
from upface.editing.meter import Meter
from upface.editing.precise_model import PreciseModel, Response, at_most
from upface.files import load_tensors
from upface.networks.bundled import save_half
from upface.networks.protocols import frozen

KIND = "precise editor"
CORRECTIONS = 3  # with the source and the result, at most five renders
TOLERANCE = 0.04  # sigmas; closer than this on every target, it stops
TRUST = 0.5  # a correction is at most this share of the first move's length
SECANT_DAMPING = 0.015


@dataclass(frozen=True)
class PreciseEditor:
    model: PreciseModel
    scale: Tensor  # the caller's sigmas to those that it was trained with: value * scale + shift
    shift: Tensor
    corrections: int = CORRECTIONS

    @torch.no_grad()
    def __call__(self, latents: Tensor, targets: Tensor, mask: Tensor, measure: Measure) -> Tensor:
        current = measure(latents)
        wanted = torch.where(mask, targets - current, 0) * self.scale
        response = self.model.respond(latents, current * self.scale + self.shift, wanted)
        moves = response.cheapest_moves(wanted, mask)
        radius = TRUST * moves.norm(dim=1, keepdim=True)
        last_moves, achieved = torch.zeros_like(moves), torch.zeros_like(wanted)
        active = wanted.any(1)
        for _ in range(self.corrections):
            if not active.any():
                break
            before, achieved = achieved, achieved.clone()
            achieved[active] = (measure(self.model.apply_moves(latents, moves)[active]) - current[active]) * self.scale
            active = active & (((achieved - wanted) * mask).abs().amax(1) > TOLERANCE)
            response = _learn(response, moves - last_moves, achieved - before)
            surprise = achieved - response.effect_of(moves)
            step = at_most(response.cheapest_moves(wanted - surprise, mask) - moves, radius)
            last_moves, moves = moves, torch.where(active[:, None], moves + step, moves)
        return self.model.apply_moves(latents, moves)


def _learn(response: Response, step: Tensor, effect: Tensor) -> Response:
    """Broyden's update, damped so that short steps, which measure mostly noise, teach little."""
    surprise = effect - response.effect_of(step)
    along = step / (step.square().sum(1, keepdim=True) + SECANT_DAMPING)
    return Response(response.effects + surprise[:, :, None] * along[:, None], response.directions)


def save_precise(model: PreciseModel, path: Path, trained_with: dict[str, object]) -> None:
    save_half(model, KIND, path, trained_with)


def load_precise(path: Path, meter: Meter) -> PreciseEditor:
    tensors, details = load_tensors(path, KIND)
    model = PreciseModel(*tensors["basis"].shape[1:])
    model.load_state_dict(tensors)
    mean, std = (torch.tensor(details["statistics"][name]) for name in ("mean", "std"))
    scale, shift = meter.statistics.std / std, (meter.statistics.mean - mean) / std
    return PreciseEditor(frozen(model).to(meter.device), scale.to(meter.device), shift.to(meter.device))
