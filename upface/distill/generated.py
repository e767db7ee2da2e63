"""Generated training faces, rendered once for all the bundled nets."""

from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm, trange

from upface.devices import random_stream
from upface.files import load_tensors, save_tensors
from upface.networks import latents
from upface.networks.crops import resize, to_bytes
from upface.networks.protocols import Generator, Synthesis

SIDE = 256


def varied_latents(generator: Generator, count: int, stream: torch.Generator) -> Tensor:
    """Plain samples, half of them with every slot moved on its own, as an edit would."""
    plain = latents.sample(generator, count, stream, 1.0)
    slots = plain.shape[1]
    others = latents.sample(generator, count * slots, stream)[:, 0].view_as(plain)
    mixing = torch.rand(count, slots, 1, generator=stream) * 0.6 * (torch.rand(count, 1, 1, generator=stream) < 0.5)
    return plain.lerp(others, mixing.to(plain))


def render_shard(generator: Generator, shard: int, count: int, path: Path) -> None:
    codes = varied_latents(generator, count, random_stream("distill", shard))
    images = [to_bytes(resize(generator.render(codes[index, None]), SIDE)) for index in trange(count, desc="Rendering")]
    save_tensors(path, "generated faces", {"latents": codes, "images": torch.cat(images)})


def draft_shard(generator: Generator, draft: Synthesis, count: int, path: Path) -> None:
    """Many more faces at a tenth of the cost, though blurred."""
    codes = varied_latents(generator, count, random_stream("distill", "drafts"))
    images = [to_bytes(draft.synthesize(part)[0]) for part in tqdm(codes.split(2), "Drafting", mininterval=2)]
    save_tensors(path, "generated faces", {"latents": codes, "images": torch.cat(images)})


def load_shards(paths: list[Path]) -> tuple[Tensor, Tensor]:
    """Latents, and images as bytes."""
    shards = [load_tensors(path, "generated faces")[0] for path in paths]
    return torch.cat([shard["latents"] for shard in shards]), torch.cat([shard["images"] for shard in shards])
