"""Small training images, held in memory."""

import zipfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def read_squares(path: Path, side: int, count: int | None = None) -> tuple[list[str], Tensor]:
    """Names, and images as bytes [N, 3, side, side], of a zip's first `count` members."""
    with zipfile.ZipFile(path) as archive:
        names = sorted(archive.namelist())[:count]
        images = [Image.open(archive.open(name)).convert("RGB").resize((side, side)) for name in names]
    return names, torch.from_numpy(np.stack([np.asarray(image) for image in images])).permute(0, 3, 1, 2).contiguous()
