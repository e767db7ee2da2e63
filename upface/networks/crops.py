"""Every crop and resize that a network's input goes through."""

import torch
from torch import Tensor
from torch.nn import functional as F

from upface.networks.protocols import FRAME, Window

BAND = 16  # rows of a large crop made at a time, since the filter's matrix is nearly all zeros


def resize(images: Tensor, side: int) -> Tensor:
    return F.interpolate(images, (side, side), mode="bilinear", antialias=True)


def _reached(start: float, step: float, count: int, source: int) -> slice:
    """The pixels that `count` samples, `step` apart, read through the filter."""
    first = min(max(int(start - max(step, 1)), 0), source - 1)
    return slice(first, max(min(int(start + count * step + max(step, 1)) + 1, source), first + 1))


def _resampled_rows(images: Tensor, start: float, step: float, count: int) -> Tensor:
    rows = _reached(start, step, count, images.shape[2])
    centres = start + (torch.arange(count, device=images.device) + 0.5) * step
    distances = (torch.arange(rows.start, rows.stop, device=images.device) + 0.5 - centres[:, None]).abs()
    weights = (1 - distances / max(step, 1)).clamp(min=0)
    weights = (weights / weights.sum(1, keepdim=True).clamp(min=1e-6)).to(images.dtype)
    return weights.expand(*images.shape[:2], -1, -1) @ images[:, :, rows]


def crop_window(images: Tensor, window: Window, side: int, clamped: bool = False) -> Tensor:
    """Antialiased crop, exact to a fraction of a pixel, so that thumbnails and full frames agree."""
    source = images.shape[-1]
    left, top, length = (value * source / FRAME for value in window)
    step = length / side
    rows, columns = (_reached(start, step, side, source) for start in (top, left))
    images = images[:, :, rows, columns].clamp(-1, 1) if clamped else images[:, :, rows, columns]
    band = BAND if images.is_cpu and step > 2 and not images.requires_grad else side
    starts = {top - rows.start + row * step: min(band, side - row) for row in range(0, side, band)}
    shrunk = torch.cat([_resampled_rows(images, start, step, count) for start, count in starts.items()], 2)
    return _resampled_rows(shrunk.mT, left - columns.start, step, side).mT


def to_bytes(images: Tensor) -> Tensor:
    """NVIDIA's 8-bit rule."""
    return (images * 127.5 + 128).clamp(0, 255).to(torch.uint8)


def from_bytes(images: Tensor) -> Tensor:
    return images.float() / 127.5 - 1
