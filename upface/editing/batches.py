"""Cuts a batch of edits into what one process holds in memory at a time."""

from collections.abc import Iterator

import torch
from torch import Tensor

from upface.editing.meter import Look, Meter
from upface.fitting import process
from upface.networks.protocols import Synthesis


def micro_batches(
    meter: Meter, synthesis: Synthesis, sources: Tensor, source_of: Tensor, size: int
) -> Iterator[tuple[Tensor, Tensor, Look]]:
    """This process's samples: their indices, source latents and source looks. Each source is rendered once."""
    rank, processes = process()
    samples = torch.arange(len(source_of)).tensor_split(processes)[rank]
    looks: dict[int, Look] = {}
    for part in samples.split(size):
        needed = source_of[part].tolist()
        looks = {index: look for index, look in looks.items() if index in needed}
        with torch.no_grad():
            looks |= {index: meter.look(synthesis, sources[index, None]) for index in set(needed) - set(looks)}
        columns = zip(*(looks[index] for index in needed), strict=True)
        yield part.to(meter.device), sources[needed], Look(*(torch.cat(column) for column in columns))
