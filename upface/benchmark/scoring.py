"""Scores editors on the same faces and targets (the paper's Section 4.4)."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from upface import features
from upface.devices import random_stream
from upface.editing.editors import Editor
from upface.editing.meter import CountedMeasure, Meter
from upface.networks import latents
from upface.networks.pictures import to_picture

if TYPE_CHECKING:
    from upface.networks.perceptual import Lpips

KEPT_SIDE = 512


def draw_request(seed: int, edits: int) -> tuple[Tensor, Tensor]:
    """Standard normal targets for distinct features. One is dealt in turn, so that all 23 are asked equally often."""
    stream = random_stream("request", seed, edits)
    order = torch.rand(features.COUNT, generator=stream)
    order[seed % features.COUNT] = -1
    return torch.randn(features.COUNT, generator=stream), order.argsort().argsort() < edits


@torch.no_grad()
def score_editors(
    meter: Meter,
    lpips: "Lpips",
    editors: Mapping[str, Editor],
    seeds: Sequence[int],
    *,
    edits: int,
    truncation: float,
    batch: int,
    keep_below: int,
) -> dict[str, Tensor]:
    """Per-face columns `editor/quantity`, and for seeds under `keep_below`, JPEG files `editor/seed.jpg`."""
    columns: defaultdict[str, list[Tensor]] = defaultdict(list)
    kept: dict[str, Tensor] = {}
    for start in tqdm(range(0, len(seeds), batch), "Scoring", unit="batch", mininterval=2):
        chosen = seeds[start : start + batch]
        codes = latents.from_seeds(meter.generator, chosen, truncation)
        requests = zip(*(draw_request(seed, edits) for seed in chosen), strict=True)
        targets, mask = (torch.stack(column).to(meter.device) for column in requests)
        sources = meter.generator.render(codes).clamp_(-1, 1)
        source_points, source_embedding = meter.landmarker(sources), lpips.embed(sources)
        found = {"seed": torch.tensor(chosen), "targets": targets, "mask": mask}
        found |= {"source/points": source_points, "source/values": meter.statistics.sigmas(source_points)}
        kept |= _pictures("source", chosen, sources, keep_below)
        measure = CountedMeasure(meter.of_latents, codes, found["source/values"])
        for name, editor in editors.items():
            measure.renders = 0
            edited = editor(codes.clone(), targets.clone(), mask.clone(), measure)
            images, points, embedding = sources, source_points, source_embedding
            if not torch.equal(edited, codes):
                images = meter.generator.render(edited).clamp_(-1, 1)
                points, embedding = meter.landmarker(images), lpips.embed(images)
            found |= {
                f"{name}/points": points,
                f"{name}/values": meter.statistics.sigmas(points),
                f"{name}/pixel_error": (images - sources).abs_().mean((1, 2, 3)),
                f"{name}/lpips": lpips.distance(source_embedding, embedding),
                f"{name}/renders": torch.full((len(chosen),), measure.renders / len(chosen)),
            }
            kept |= _pictures(name, chosen, images, keep_below)
        for key, column in found.items():
            columns[key].append(column.cpu())
    return {key: torch.cat(parts) for key, parts in columns.items()} | kept


def _pictures(name: str, seeds: Sequence[int], images: Tensor, keep_below: int) -> dict[str, Tensor]:
    files = {}
    for seed, image in zip(seeds, images, strict=True):
        if seed < keep_below:
            buffer = io.BytesIO()
            to_picture(F.avg_pool2d(image, max(image.shape[-1] // KEPT_SIDE, 1))).save(buffer, "JPEG", quality=92)
            files[f"{name}/{seed}.jpg"] = torch.frombuffer(bytearray(buffer.getvalue()), dtype=torch.uint8)
    return files
