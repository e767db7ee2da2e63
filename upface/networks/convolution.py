"""Faster processor routines for convolutions of stride 1 whose weights are frozen."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LEAST_CHANNELS, LEAST_SIDE = 32, 32  # below either, setting these routines up costs more than it saves


class _Winograd(torch.autograd.Function):
    """NNPACK's 3 x 3 convolution, which needs a fifth of the multiplications. torch's own backward would not use it."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(weight)
        weight = weight.contiguous()
        return torch.cat([torch._nnpack_spatial_convolution(one, weight, bias, 1) for one in x.contiguous().split(1)])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        (weight,) = context.saved_tensors
        return _Winograd.apply(gradient, weight.transpose(0, 1).flip(2, 3), None), None, None


@cache
def _has_winograd() -> bool:
    """NNPACK has no AVX-512 kernels, so where oneDNN can use those it has not been shown to win."""
    return torch.backends.cpu.get_cpu_capability() == "AVX2" and torch.backends.nnpack.is_available()


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`conv2d` with padding that keeps the size, and as many groups as the shapes imply."""
    groups, padding = x.shape[1] // weight.shape[1], weight.shape[-1] // 2
    if x.is_cpu and x.shape[-1] >= LEAST_SIDE and not (weight.requires_grad or torch.is_autocast_enabled("cpu")):
        if padding == 1 and min(weight.shape[:2]) >= LEAST_CHANNELS and _has_winograd():
            return _Winograd.apply(x, weight, bias)
        # On one thread conv2d sends 1 x 1 kernels to a routine that is slow on large channels-last maps.
        if padding == 0 and x.stride(1) == 1 and x.shape[-1] > LEAST_SIDE and torch.backends.mkldnn.is_available():
            return torch.mkldnn_convolution(x, weight, bias, (0, 0), (1, 1), (1, 1), groups)
    return F.conv2d(x, weight, bias, 1, padding, 1, groups)


class _Convolution(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return convolve(input, self.weight, self.bias)


def accelerate(network: nn.Module) -> None:
    """Makes a frozen network's plain 3 x 3 layers use `convolve`."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.kernel_size == (3, 3) and layer.padding_mode == "zeros":
            layer.__class__ = _Convolution if layer.stride == layer.dilation == layer.padding == (1, 1) else nn.Conv2d
