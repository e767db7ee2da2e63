"""Sampling latents."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from upface.networks.protocols import Generator


def from_noise(generator: Generator, noise: Tensor, truncation: float = 1.0) -> Tensor:
    mean = generator.mean_latent
    return to_all_slots(generator, mean.lerp(generator.map(noise.to(mean)), truncation))


def to_all_slots(generator: Generator, w: Tensor) -> Tensor:
    return w[:, None].repeat(1, len(generator.slot_resolutions), 1)


def from_seeds(generator: Generator, seeds: Iterable[int], truncation: float = 1.0) -> Tensor:
    """NVIDIA's convention, so that a seed names the same z as in their tools."""
    noise = np.stack([np.random.RandomState(seed).randn(len(generator.mean_latent)) for seed in seeds])
    return from_noise(generator, torch.from_numpy(noise), truncation)


def sample(generator: Generator, count: int, stream: torch.Generator, truncation: float = 1.0) -> Tensor:
    return from_noise(generator, torch.randn(count, len(generator.mean_latent), generator=stream), truncation)


def slots_up_to(generator: Generator, resolution: int) -> int:
    return sum(side <= resolution for side in generator.slot_resolutions)
