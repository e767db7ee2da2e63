"""Trains the draft head to show what the full render shows, to the eye and to the landmark net."""

import math
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from upface.devices import random_stream
from upface.distill import generated
from upface.fitting import fit
from upface.networks import draft
from upface.networks.bundled import save_half
from upface.networks.crops import from_bytes, resize
from upface.networks.mobile_stylegan import MobileStyleGAN
from upface.networks.protocols import FRAME, Landmarker
from upface.statistics import FeatureStatistics

BATCH = 4
HELD_OUT = 100
PIXELS_ONLY_SHARE = 0.6  # the landmark net is costly, and says little about a blurred face


def train(shards: list[Path], landmarker: Landmarker, statistics: FeatureStatistics, path: Path, steps: int) -> None:
    latents, images = generated.load_shards(shards)
    model = draft.Draft(MobileStyleGAN(), draft.DraftHead())
    inputs, styles, values, targets = [], [], [], []
    with torch.no_grad():
        for codes, pictures in zip(latents.split(4), images.split(4), strict=True):
            _, x, later = model.head_inputs(codes)
            inputs.extend(x.permute(0, 2, 3, 1).half())
            styles.extend(later)
            values.extend(statistics.sigmas(landmarker(from_bytes(pictures))))
            targets.extend(resize(from_bytes(pictures), draft.SIDE))

    left, top, side = (round(edge * draft.SIDE / FRAME) for edge in landmarker.window)
    emphasis = torch.full((draft.SIDE, draft.SIDE), 0.4)
    emphasis[top : top + side, left : left + side] = 1.6

    def errors(chosen: list[int], with_features: bool) -> tuple[Tensor, Tensor]:
        x, later, value, target = (torch.stack([rows[i] for i in chosen]) for rows in (inputs, styles, values, targets))
        image = model.head(x.float().permute(0, 3, 1, 2), later)
        return image - target, statistics.sigmas(landmarker(image)) - value if with_features else torch.zeros(1)

    def losses(step: int) -> Iterator[dict[str, Tensor]]:
        chosen = torch.randint(len(latents) - HELD_OUT, (BATCH,), generator=random_stream("draft", step))
        pixels, features = errors(chosen.tolist(), step >= PIXELS_ONLY_SHARE * steps)
        yield {"pixels": (emphasis * pixels.abs()).mean(), "features": 0.1 * features.abs().mean()}

    fit(model.head, losses, path.parent, steps=steps, learning_rate=3e-3)
    with torch.no_grad():
        pixels, features = errors(list(range(-HELD_OUT, 0)), True)
    scores = {"psnr_db": 10 * math.log10(4 / pixels.square().mean()), "error_sigma": features.abs().mean().item()}
    save_half(model.head, "draft", path, scores)
