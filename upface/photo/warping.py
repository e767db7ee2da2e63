"""Moves a photo's own pixels so that its landmarks land on new places."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
import torch
from torch import Tensor

from upface.networks.protocols import FRAME
from upface.photo.alignment import Alignment, reduce_part

GRID = 208  # cells across the padded frame
PADDING = 0.125  # of the frame, on each side: a chin can touch the frame's edge
REACH = 200.0  # frame pixels. Further than this from every landmark, nothing moves.
ROUNDING, SLACK = 2.0, 0.002  # the kernel's tip in pixels, and how loosely points are matched


def _kernel(first: Tensor, second: Tensor) -> Tensor:
    """Cone-like, so that lips may meet or part without the ringing of a smoother spline."""
    distances = torch.cdist(first, second).square_().add_(ROUNDING**2).sqrt_()
    return distances.div_(-REACH).add_(1).clamp_(min=0).square_()


def pull_field(sources: Tensor, destinations: Tensor) -> np.ndarray:
    """Per cell of the padded frame, [GRID, GRID, 2], where to fetch its pixel from, as an offset in frame pixels."""
    weights = torch.linalg.solve(
        _kernel(destinations, destinations) + SLACK * torch.eye(len(sources)), sources - destinations
    )
    steps = ((torch.arange(GRID) + 0.5) / GRID * (1 + 2 * PADDING) - PADDING) * FRAME
    cells = torch.cartesian_prod(steps, steps).flip(1)
    field = (_kernel(cells, destinations) @ weights).view(GRID, GRID, 2)
    fade = torch.minimum(steps + PADDING * FRAME, (1 + PADDING) * FRAME - steps).div(PADDING * FRAME).clamp(max=1)
    return (field * (fade[:, None] * fade)[..., None]).numpy()


class Patch(NamedTuple):
    """Generated pixels over the frame, at any resolution, and their opacity."""

    pixels: np.ndarray
    opacity: np.ndarray


@dataclass(frozen=True)
class Canvas:
    """A photo as bytes, [H, W, 3 or 4], and where the frame lies in it."""

    pixels: np.ndarray
    alignment: Alignment

    @property
    def padded(self) -> Alignment:
        return Alignment(self.alignment.centre, self.alignment.step * (1 + 2 * PADDING))

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        return self.padded.bounds(self.pixels.shape[1], self.pixels.shape[0])

    def reduced(self, side: int) -> Self:
        """The head alone, with the frame at `side` px or up to twice that. A smaller photo keeps its resolution."""
        reduction = max(int(abs(self.alignment.step) * FRAME / side), 1)
        left, top, *_ = self.bounds
        return type(self)(reduce_part(self.pixels, self.bounds, reduction), self.alignment.moved(left, top, reduction))

    def warped(self, field: np.ndarray, patch: Patch | None) -> Self:
        left, top, right, bottom = self.bounds
        part, size = self.pixels[top:bottom, left:right], (right - left, bottom - top)
        step = self.alignment.step
        turned = field @ np.array([[step.real, step.imag], [-step.imag, step.real]], np.float32)
        offsets = cv2.warpAffine(turned, self.padded.moved(left, top).matrix(GRID), size)
        flags = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
        part = cv2.remap(part, offsets, None, flags, borderMode=cv2.BORDER_REPLICATE)
        if patch:
            matrix = self.alignment.moved(left, top).matrix(len(patch.pixels))
            opacity = cv2.warpAffine(patch.opacity, matrix, size)
            where = opacity > 0
            old, new = part[where, :3].astype(np.float32), cv2.warpAffine(patch.pixels, matrix, size)[where]
            part[where, :3] = (old + opacity[where, None] * (new - old)).round()
        pixels = self.pixels.copy()
        pixels[top:bottom, left:right] = part
        return type(self)(pixels, self.alignment)
