"""Fine-tuning a net whose batch normalisation has been folded into its weights."""

from torch import Tensor


def in_proportion(name: str, parameter: Tensor) -> float:
    """Folding leaves layers of very different magnitudes, so each one's rate follows its own."""
    return max(parameter.detach().abs().mean().item(), 0.003)
