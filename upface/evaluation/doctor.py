"""Checks the networks of a preset before long work is spent on them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor

from upface.config.settings import Settings
from upface.devices import random_stream
from upface.method import features, training
from upface.method.batches import Batches
from upface.method.meter import Meter
from upface.method.statistics import FeatureStatistics
from upface.networks import latents, parts
from upface.networks.crops import resize
from upface.networks.generators.stylegan2 import load_stylegan2
from upface.networks.pictures import to_array
from upface.networks.protocols import FRAME, Generator
from upface.photo.finding import FaceFinder
from upface.short.ground import Ground
from upface.weights import bundle
from upface.weights.assets import cache_folder

SEEDS, TRUNCATION = range(3), 0.7
MAX_LANDMARK_ERROR = 0.1  # of the distance between the outer eye corners; good nets differ by about half that
MAX_ROUNDING_ERROR = 0.003  # about a pixel of the frame
MIN_GRADIENT_COSINE = 0.9  # rounding then adds under a quarter to the gradient's square
MAX_DECODER_ERROR = 0.05  # at 64 px, since the two files may hold different noise maps
MOST_STEPS, MOST_SECONDS = 6, 15  # the first steps are slow, while kernels are chosen and memory is taken


class Finding(NamedTuple):
    passed: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.text}"


def examine(settings: Settings, device: torch.device, with_encoder: bool = False) -> Iterator[Finding]:
    unit = FeatureStatistics(
        torch.zeros(features.COUNT), torch.full((features.COUNT,), FRAME), torch.eye(features.COUNT)
    )
    meter = Meter(parts.generator(settings, device), parts.landmarker(settings, device), unit)
    with torch.no_grad():
        codes = latents.from_seeds(meter.generator, SEEDS, TRUNCATION)
        images = torch.cat([meter.generator.render(code[None]) for code in codes])
        yield from _faces_and_landmarks(meter, images)
        if with_encoder and settings.parts.inversion == "e4e" and bundle.assets_for(settings).has("e4e"):
            yield encoder_fits(settings, meter.generator)
    size = min(settings.runtime.micro_batch, settings.training.batch)
    try:
        if (rounded := Ground(meter, settings).training).bfloat16 and settings.parts.landmarks == "spiga":
            in_float32 = replace(settings, training=replace(settings.training, bfloat16=False))
            yield bfloat16_is_close(rounded, Ground(meter, in_float32).training, codes)
        yield _training_step(settings, meter, size)
    except torch.OutOfMemoryError:
        advice = "lower runtime.micro_batch" if size > 1 else "use a larger GPU"
        yield Finding(False, f"The GPU runs out of memory with a micro-batch of {size}: {advice}.")


def _eye_spans(points: Tensor, reference: Tensor) -> Tensor:
    """The mean distance between two sets of landmarks, over that between the outer eye corners."""
    return (points - reference).norm(dim=-1).mean(-1) / (reference[..., 72, :] - reference[..., 60, :]).norm(dim=-1)


def _points_and_gradient(batches: Batches, code: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient is of a fixed random mix of the landmarks, with respect to the latent."""
    code = code[None].clone().requires_grad_()
    points = batches.meter.landmarker(batches.synthesis.synthesize(code)[0])
    mix = torch.randn(points.shape, generator=random_stream("doctor")).to(points)
    return points.detach(), torch.autograd.grad(points, code, mix)[0].flatten()


def bfloat16_is_close(rounded: Batches, exact: Batches, codes: Tensor) -> Finding:
    errors, cosines = [], []
    for code in codes:
        (points, gradient), (true_points, true_gradient) = (_points_and_gradient(way, code) for way in (rounded, exact))
        errors.append(_eye_spans(points, true_points).item())
        cosines.append(torch.cosine_similarity(gradient, true_gradient, 0).item())
    error, cosine = fmean(errors), fmean(cosines)
    text = (
        f"In bfloat16, as training runs, the landmarks are {error:.2%} of the eye span from those in float32, "
        f"and their gradients have a cosine of {cosine:.3f}."
    )
    close = error < MAX_ROUNDING_ERROR and cosine > MIN_GRADIENT_COSINE
    return Finding(close, text if close else f"{text} Set training.bfloat16 to false.")


def _faces_and_landmarks(meter: Meter, images: Tensor) -> Iterator[Finding]:
    finder, errors = FaceFinder(), []
    for image in images:
        for face in finder(to_array(resize(image[None], FRAME)[0]))[:1]:
            errors.append(_eye_spans(meter.landmarker(image[None])[0].cpu(), face.points).item())
    yield Finding(
        len(errors) == len(images), f"The generator makes faces: {len(errors)} of {len(images)} renders show one."
    )
    if errors:
        text = f"The landmarks land on them: up to {max(errors):.1%} of the eye span from the bundled net's own fit."
        yield Finding(max(errors) < MAX_LANDMARK_ERROR, text)


def encoder_fits(settings: Settings, generator: Generator) -> Finding:
    codes = latents.from_seeds(generator, SEEDS[:1], TRUNCATION)
    decoder = load_stylegan2(bundle.locate(settings, "inversion")[0], cache_folder()).to(codes.device)
    if len(decoder.slot_resolutions) != codes.shape[1]:
        return Finding(False, "e4e's decoder is not the generator: their resolutions differ.")
    error = (resize(decoder.render(codes), 64) - resize(generator.render(codes), 64)).abs().mean().item()
    return Finding(error < MAX_DECODER_ERROR, f"e4e's decoder is the generator: their renders differ by {error:.4f}.")


def _training_step(settings: Settings, meter: Meter, size: int) -> Finding:
    if meter.device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    one_part = replace(settings, training=replace(settings.training, batch=size))
    model = training.new_model(meter, settings, seed=0)
    losses = training.step_losses(model, Ground(meter, settings).training, one_part, 0, training.Recipe())
    optimizer = torch.optim.Adam(model.parameters(), 0)
    times = []
    for step in range(MOST_STEPS):
        started = time.monotonic()
        (terms,) = losses(step)
        loss = torch.stack(list(terms.values())).sum()
        loss.backward()
        optimizer.step()
        if not loss.isfinite():
            return Finding(False, "A training step gives a loss that is not finite.")
        times.append(time.monotonic() - started)
        if sum(times) > MOST_SECONDS:
            break
    trainings = len(settings.training.models) * len(settings.training.seeds)
    hours = min(times) / size * settings.training.batch * settings.training.steps * trainings / 3600
    memory = f" in {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB" if meter.device.type == "cuda" else ""
    duration = f"{hours:.1f} hours" if hours >= 1 else f"{hours * 60:.0f} minutes"
    return Finding(
        True,
        f"A step fits{memory}: {trainings} trainings in a row take about {duration} on this {meter.device.type}.",
    )
