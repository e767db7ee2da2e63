"""Every crop and resize that a network's input goes through."""

import torch
from torch import Tensor
from torch.nn import functional as F

from upface.networks.protocols import FRAME, Window


def resize(images: Tensor, side: int) -> Tensor:
    return F.interpolate(images, (side, side), mode="bilinear", antialias=True)


def _resampling_matrix(start: float, length: float, source: int, side: int, like: Tensor) -> Tensor:
    step = length / side
    centres = start + (torch.arange(side, device=like.device) + 0.5) * step
    distances = (torch.arange(source, device=like.device) + 0.5 - centres[:, None]).abs()
    weights = (1 - distances / max(step, 1)).clamp(min=0)
    return (weights / weights.sum(1, keepdim=True).clamp(min=1e-6)).to(like.dtype)


def crop_window(images: Tensor, window: Window, side: int) -> Tensor:
    """Antialiased crop, exact to a fraction of a pixel, so that thumbnails and full frames agree."""
    source = images.shape[-1]
    scale = source / FRAME
    length = window.side * scale
    reach = max(length / side, 1)
    matrices = []
    for axis, start in ((2, window.top * scale), (3, window.left * scale)):
        first = min(max(int(start - reach), 0), source - 1)
        count = max(min(int(start + length + reach) + 1, source) - first, 1)
        images = images.narrow(axis, first, count)
        matrices.append(_resampling_matrix(start - first, length, count, side, images))
    return matrices[0] @ (images @ matrices[1].T)


def to_bytes(images: Tensor) -> Tensor:
    """NVIDIA's 8-bit rule."""
    return (images * 127.5 + 128).clamp(0, 255).to(torch.uint8)


def from_bytes(images: Tensor) -> Tensor:
    return images.float() / 127.5 - 1
