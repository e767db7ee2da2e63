"""What is timed. Each function sets up our side or the peer's, and returns one repetition."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from benchmarks import plain
from upface import Studio, features
from upface.benchmark.scoring import score_editors
from upface.configuration import settings_from
from upface.editing import training
from upface.editing.editors import Editor, NoEdit, PaperEditor
from upface.editing.linearisation import FACES_PER_PASS, linearise, principal_axes
from upface.editing.meter import Meter
from upface.networks import latents, mobile_weights, scorers
from upface.networks.protocols import Synthesis
from upface.networks.spiga import SpigaLandmarker
from upface.networks.stylegan2 import load_stylegan2
from upface.settings import EDITS_PER_FACE, TRAINED_MODELS, Settings

Result = TypeVar("Result")
Repetition = Callable[[], tuple[float, Tensor]]  # seconds, and what both sides must agree on
GENERATOR_FILE, SPIGA_FILE = "stylegan2.pt", "spiga.pt"


class Side(NamedTuple):
    ours: bool
    device: torch.device
    weights: Path  # a folder of files rebuilt from the manifests


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def render(side: Side) -> Repetition:
    generator = Studio(device="cpu").meter.generator
    code = latents.from_seeds(generator, [0])
    if side.ours:
        return lambda: timed(lambda: generator.render(code))
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then falls back on a stub
    import openvino

    def with_precision(precision: str) -> Repetition:
        options = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": torch.get_num_threads()}
        model = core.compile_model(mobile_weights.graph_path("SynthesisNetwork"), "CPU", options)
        return lambda: timed(lambda: torch.from_numpy(model(code[:, 0].numpy(), share_outputs=True)[0]))

    core = openvino.Core()
    precisions = ["f32", "bf16"] if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else ["f32"]
    return min(map(with_precision, precisions), key=lambda repetition: min(repetition()[0] for _ in range(3)))


def _training_step(meter: Meter, synthesis: Synthesis, settings: Settings) -> Callable[[], Tensor]:
    """At a rate of zero, so that every repetition has the same loss."""
    model = training.new_model(meter, settings, seed=0)
    losses = training.step_losses(model, meter, synthesis, settings, seed=0)
    optimizer = torch.optim.Adam(model.parameters(), 0, fused=True)

    def step() -> Tensor:
        optimizer.zero_grad()
        totals = []
        for terms in losses(0):
            totals.append(torch.stack(list(terms.values())))
            totals[-1].sum().backward()
        optimizer.step()
        return torch.stack(totals).detach().sum(0)

    return step


def paper_batch(device: torch.device) -> int:
    """On a processor, sixteen samples would take minutes and show nothing more."""
    return 16 if device.type == "cuda" else 1


def _paper_steps(side: Side, models: Sequence[str]) -> Repetition:
    changes = {"training": {"batch": paper_batch(side.device)}, "runtime": {"micro_batch": 4}}
    settings = settings_from({"preset": "paper"}, changes)
    generator = load_stylegan2(side.weights / GENERATOR_FILE, side.weights).to(side.device)
    landmarker = SpigaLandmarker(side.weights / SPIGA_FILE).to(side.device)
    if not side.ours:
        plain.with_stock_convolutions(landmarker)
    meter = Meter(generator, landmarker, Studio().statistics)
    synthesis = generator if side.ours else plain.PlainStyleGAN2(generator)
    steps = [_training_step(meter, synthesis, replace(settings, loss=settings.loss.ablated(name))) for name in models]
    return lambda: timed(lambda: torch.cat([step() for step in steps]))


def paper_step(side: Side) -> Repetition:
    return _paper_steps(side, ["upface"])


def paper_ablations(side: Side) -> Repetition:
    return _paper_steps(side, TRAINED_MODELS)


def time_to_quality(side: Side) -> Repetition:
    """Projected from one pass of the linearisation, its solution, and one step, at the recipe's own counts."""
    studio = Studio(device=side.device.type, training={} if side.ours else {"draft": False, "edits_per_source": 1})
    meter, settings, recipe = studio.meter, studio.settings, studio.settings.training
    synthesis = studio.draft if side.ours else meter.generator
    slots, passes = latents.slots_up_to(meter.generator, recipe.edited_resolution), recipe.start_faces // FACES_PER_PASS
    step = _training_step(meter, synthesis, settings)
    values = meter.look(synthesis, latents.from_seeds(meter.generator, range(4))).values

    def repetition() -> tuple[float, Tensor]:
        axes_seconds = timed(lambda: principal_axes(meter.generator))[0]
        seconds, part = timed(lambda: linearise(meter, synthesis, slots, FACES_PER_PASS, 0, 1.0))
        whole = replace(
            part, **{name: torch.cat([rows] * passes) for name, rows in vars(part).items() if "row" in name}
        )
        solving = timed(lambda: training.starting_directions(whole, meter.statistics.correlation, settings.loss))[0]
        return axes_seconds + passes * (seconds - axes_seconds) + solving + recipe.steps * timed(step)[0], values

    return repetition


def evaluate(side: Side) -> Repetition:
    """One face under the stacked protocol, for the paper's seven rows. What the editors learned costs nothing more."""
    studio = Studio(device=side.device.type)
    meter, lpips, edits = studio.meter, scorers.lpips(studio.settings, side.device), EDITS_PER_FACE["stacked"]
    editors: dict[str, Editor] = {"no_edit": NoEdit()}
    for seed, name in enumerate(TRAINED_MODELS):
        model = training.new_model(meter, studio.settings, seed).eval()
        model.start.copy_(0.02 * torch.randn(features.COUNT, *model.start.shape[1:]))
        editors[name] = PaperEditor(model)
    editors["upface_3x"] = PaperEditor(model, passes=3)

    def ours() -> list[Tensor]:
        scores = score_editors(meter, lpips, editors, [0], edits=edits, truncation=1, batch=1, keep_below=0)
        return [scores[f"{name}/{key}"] for name in editors for key in ("values", "pixel_error", "lpips")]

    def peer() -> list[Tensor]:
        return [x for editor in editors.values() for x in plain.score_one_edit(meter, lpips, editor, 0, edits).values()]

    if not side.ours:
        plain.with_stock_convolutions(lpips)
    return lambda: timed(lambda: torch.cat([score.flatten() for score in (ours if side.ours else peer)()]))
