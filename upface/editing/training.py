"""Trains the paper's model (its Section 4.1)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from upface import features
from upface.devices import random_stream
from upface.editing.batches import micro_batches
from upface.editing.linearisation import Linearisation, Prior
from upface.editing.loss import image_weights, paper_loss, semantic_weights
from upface.editing.meter import Meter
from upface.editing.model import Architecture, UpFace
from upface.fitting import Losses, fit
from upface.networks import latents
from upface.networks.protocols import Synthesis
from upface.settings import Loss, Settings

START_PRIOR = Prior(together=1.5e-4, apart=2e-3)
RATE_SCALES = {"scaler": 10.0, "output": 0.01}  # short recipe: the directions start close to right, the gain does not


@dataclass(frozen=True)
class InBfloat16:
    """The editor and the landmark net stay in float32, whose steps are finer than an edit's."""

    synthesis: Synthesis

    def synthesize(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(latents.device.type, torch.bfloat16):
            return self.synthesis.synthesize(latents)


def balanced(loss: Loss, linearisation: Linearisation) -> Loss:
    """Scales activations so that, at the paper's weights, a random move costs a tenth as much in them as in pixels."""
    pixel, activation = (
        rows.square().mean().item() for rows in (linearisation.pixel_rows, linearisation.activation_rows)
    )
    return replace(loss, activation_scale=(0.1 * Loss.pix * pixel / (Loss.feat * activation)) ** 0.5)


def starting_directions(linearisation: Linearisation, correlation: Tensor, loss: Loss) -> Tensor:
    metric = linearisation.metric(*image_weights(loss), START_PRIOR)
    return linearisation.best_directions(metric, loss.sff * semantic_weights(correlation.to(metric), loss))


def new_model(meter: Meter, settings: Settings, seed: int) -> UpFace:
    training = settings.training
    slots = latents.slots_up_to(meter.generator, training.edited_resolution)
    torch.manual_seed(seed)
    architecture = Architecture(slots, len(meter.generator.mean_latent), training.positions, training.recipe == "short")
    return UpFace(architecture).to(meter.device)


def step_losses(model: UpFace, meter: Meter, synthesis: Synthesis, settings: Settings, seed: int) -> Losses:
    batch = settings.training.batch
    synthesis = InBfloat16(synthesis) if settings.training.bfloat16 else synthesis
    source_of = torch.arange(batch) // settings.training.edits_per_source

    def losses(step: int) -> Iterator[dict[str, Tensor]]:
        stream = random_stream("training", seed, step)
        sources = latents.sample(meter.generator, int(source_of[-1]) + 1, stream, settings.faces.truncation)
        feature = torch.randint(features.COUNT, (batch,), generator=stream).to(meter.device)
        target = torch.randn(batch, generator=stream).to(meter.device)
        for part, codes, source in micro_batches(meter, synthesis, sources, source_of, settings.runtime.micro_batch):
            current = source.values.gather(1, feature[part, None])[:, 0]
            edited = meter.look(synthesis, model(codes, feature[part], current, target[part]))
            terms = paper_loss(source, edited, feature[part], target[part], meter.statistics.correlation, settings.loss)
            yield {name: term.sum() / batch for name, term in terms.items()}

    return losses


def train(
    meter: Meter, synthesis: Synthesis, start: Tensor | None, settings: Settings, seed: int, folder: Path
) -> UpFace:
    model = new_model(meter, settings, seed)
    short = model.architecture.short
    if start is not None:
        model.start.copy_(start)
    fit(
        model,
        step_losses(model, meter, synthesis, settings, seed),
        folder,
        steps=settings.training.steps,
        learning_rate=settings.training.learning_rate,
        annealed=short,
        rate_scale=lambda name, _: RATE_SCALES.get(name.split(".")[0], 1.0) if short else 1.0,
    )
    return model
