"""The StyleGAN2 generator (skip architecture, as in config-f) in plain torch."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from upface import files
from upface.networks.convolution import convolve
from upface.networks.generators.stylegan2_formats import MAPPING_RATE, Weights, blur_kernel, layer_side, translate
from upface.networks.protocols import Window
from upface.weights.checkpoints import adopt_weights, check_size, interpreting, read_checkpoint

MAX_RESOLUTION = 4096
GAIN = math.sqrt(2)
_FILE_KIND = "stylegan2"


class EqualisedLinear(nn.Linear):
    """Stores unit-variance weights. Runs in float32 under autocast too: edits are small changes of its input."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return F.linear(x.float() / math.sqrt(self.in_features), self.weight, self.bias)


class _Modulated(nn.Module):
    def __init__(self, width: int, inputs: int, outputs: int, kernel: int, clamp: float | None) -> None:
        super().__init__()
        self.affine = EqualisedLinear(width, inputs)
        self.weight = nn.Parameter(torch.empty(outputs, inputs, kernel, kernel))
        self.bias = nn.Parameter(torch.empty(outputs))
        self.gain = 1 / math.sqrt(inputs * kernel**2)
        self.clamp = clamp

    def clamped(self, x: Tensor) -> Tensor:
        return x if self.clamp is None else x.clamp(-self.clamp, self.clamp)


class _Scaled(torch.autograd.Function):
    """Passes on a map whose channels the weights scale, and finds the scales' gradient without one for the weights."""

    @staticmethod
    def forward(context: Any, x: Tensor, scales: Tensor) -> Tensor:
        context.save_for_backward(x, scales)
        return x.detach()  # a view of one face would lose the stride that marks it as channels-last

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        x, scales = context.saved_tensors
        if x.is_contiguous():
            return gradient, torch.einsum("nchw,nchw->nc", gradient, x) / scales
        return gradient, (gradient * x).sum((2, 3)) / scales


class _Upsampled(torch.autograd.Function):
    """A transposed convolution and the blur after it. torch's own gradient would keep both inputs, and is slower."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, blur: Tensor) -> Tensor:
        weight, blur = weight.transpose(0, 1), blur.expand(len(weight), 1, -1, -1)
        context.save_for_backward(weight, blur)
        return F.conv2d(F.conv_transpose2d(x, weight, stride=2), blur, padding=1, groups=len(blur))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        weight, blur = (saved.to(gradient) for saved in context.saved_tensors)
        gradient = F.conv2d(gradient, blur, padding=2, groups=len(blur))  # the blur is symmetric
        return F.conv2d(gradient, weight, stride=2), None, None


class StyleLayer(_Modulated):
    """One face gets weights of its own. A batch has its activations scaled, and shares one ordinary convolution."""

    def __init__(self, width: int, inputs: int, outputs: int, index: int, clamp: float | None) -> None:
        super().__init__(width, inputs, outputs, 3, clamp)
        self.upsamples = index % 2 == 1
        self.energy: Tensor  # [outputs, inputs]: each kernel's sum of squares, set once the weights are in
        self.noise_strength = nn.Parameter(torch.empty(()))
        self.noise = nn.Buffer(torch.empty(layer_side(index), layer_side(index)))

    def forward(self, x: Tensor, latent: Tensor, blur: Tensor) -> Tensor:
        style = self.affine(latent) + 1e-20  # [N, inputs]; never zero, as _Scaled divides by it
        with torch.autocast(x.device.type, enabled=False):
            norm = F.linear(style.square(), self.energy).add(1e-8).sqrt()  # [N, outputs]
        gain = GAIN / norm  # the activation's gain commutes with it
        if len(x) == 1:
            weight = self.weight * (gain.T * style).detach()[:, :, None, None]
            x = _Scaled.apply(self._convolved(_Scaled.apply(x, style), weight, blur), gain)
        else:
            # Cancels out, and keeps the convolution within float16's range.
            headroom = self.gain / style.detach().abs().amax(1, keepdim=True).clamp(min=1)
            x = self._convolved(x * (style * headroom).to(x.dtype)[:, :, None, None], self.weight, blur)
            x = x * (gain / headroom).to(x.dtype)[:, :, None, None]
        x = x + (self.noise * (GAIN * self.noise_strength)).to(x.dtype)
        x += (GAIN * self.bias).to(x.dtype)[:, None, None]
        return self.clamped(F.leaky_relu_(x, 0.2))

    def _convolved(self, x: Tensor, weight: Tensor, blur: Tensor) -> Tensor:
        return _Upsampled.apply(x, weight, blur) if self.upsamples else convolve(x, weight)


class ToRgb(_Modulated):
    def __init__(self, width: int, inputs: int, clamp: float | None) -> None:
        super().__init__(width, inputs, 3, 1, clamp)

    def forward(self, x: Tensor, latent: Tensor) -> Tensor:
        style = (self.affine(latent) + 1e-20) * self.gain
        if x.is_contiguous():  # with three outputs, a matrix per face is far smaller than a scaled copy of x
            colours = ((self.weight.flatten(1) * style[:, None]) @ x.flatten(2)).unflatten(2, x.shape[2:])
        else:
            weight = F.pad(self.weight, (0, 0, 0, 0, 0, 0, 0, 5))  # the fast kernels take outputs by eights
            if len(x) == 1:
                x, weight = _Scaled.apply(x, style), weight * style.detach()[:, :, None, None]
            else:
                x = x * style.to(x.dtype)[:, :, None, None]
            colours = F.conv2d(x, weight)[:, :3]
        return self.clamped(colours.float() + self.bias[:, None, None])


class StyleGAN2(nn.Module):
    """A frozen `Generator` whose sizes come from its tensors."""

    def __init__(self, tensors: Mapping[str, Tensor], clamp: float | None = None) -> None:
        super().__init__()
        width = len(tensors["mapping.0.bias"])
        channels = [len(tensors["constant"]), *(len(tensors[f"layers.{i}.bias"]) for i in _each("layers", tensors))]
        layers = range(len(channels) - 1)
        self.resolution = layer_side(layers[-1])
        self.slot_resolutions = (*map(layer_side, layers), self.resolution)
        with torch.device("meta"):
            self.mapping = nn.ModuleList(EqualisedLinear(width, width) for _ in _each("mapping", tensors))
            self.mean_latent: Tensor = nn.Buffer(torch.empty(width))
            self.constant = nn.Parameter(torch.empty(channels[0], 4, 4))
            self.layers = nn.ModuleList(StyleLayer(width, channels[i], channels[i + 1], i, clamp) for i in layers)
            self.to_rgb = nn.ModuleList(ToRgb(width, inputs, clamp) for inputs in channels[1::2])
        self.blur = nn.Buffer(blur_kernel(), persistent=False)
        adopt_weights(self, tensors)
        for layer in self.layers:
            layer.energy = nn.Buffer(layer.get_parameter("weight").square().sum((2, 3)), persistent=False)

    def map(self, noise: Tensor) -> Tensor:
        x = noise * noise.square().mean(1, keepdim=True).add(1e-8).rsqrt()
        for layer in self.mapping:
            x = F.leaky_relu_(layer(x) * (MAPPING_RATE * GAIN), 0.2)
        return x

    def synthesize(self, latents: Tensor, resolution: int = MAX_RESOLUTION) -> tuple[Tensor, Tensor]:
        """The image and the last style block's output, stopping at the first block that reaches `resolution`."""
        x = self.constant.expand(len(latents), -1, -1, -1)
        if torch.is_autocast_enabled(x.device.type):  # the layout of the 16-bit kernels, which every later map inherits
            x = x.contiguous(memory_format=torch.channels_last)
        x = self.layers[0](x, latents[:, 0], self.blur)
        image = self.to_rgb[0](x, latents[:, 1])
        for block in range(1, len(self.to_rgb)):
            if image.shape[-1] >= resolution:
                break
            for layer in (2 * block - 1, 2 * block):
                x = self.layers[layer](x, latents[:, layer], self.blur)
            # Upsampling with the blur's taps 1, 3, 3, 1 is bilinear interpolation, with zeros outside.
            image = F.interpolate(F.pad(image, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[..., 2:-2, 2:-2]
            image = image + self.to_rgb[block](x, latents[:, 2 * block + 1])
        return image, x

    def render(self, latents: Tensor, window: Window | None = None) -> Tensor:
        return self.synthesize(latents)[0]


class StyleGAN2Draft(nn.Module):
    """A `Synthesis` that leaves out the blocks above one resolution."""

    def __init__(self, generator: StyleGAN2, resolution: int = 256) -> None:
        super().__init__()
        self.generator = generator
        self.resolution = resolution

    def synthesize(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        return self.generator.synthesize(latents, self.resolution)


def load_stylegan2(path: Path, cache: Path) -> StyleGAN2:
    """Open a checkpoint in any published layout. It is converted on first use, and read from `cache` afterwards."""
    check_size(path)
    with interpreting(path, "a StyleGAN2 generator of config-f's architecture"):
        converted = cache / "converted" / f"stylegan2-{files.sha256(path)[:32]}.safetensors"
        if not converted.exists():
            weights = translate(read_checkpoint(path))
            check_size(path, sum(tensor.nbytes for tensor in weights.tensors.values()))
            files.save_tensors(converted, _FILE_KIND, _completed(weights), {"clamp": weights.clamp})
    tensors, details = files.load_tensors(converted, _FILE_KIND)
    return StyleGAN2(tensors, details["clamp"])


def _completed(weights: Weights) -> dict[str, Tensor]:
    """Validate the tensors, and supply the noise maps and mean latent that some files lack, always the same ones."""
    random = torch.Generator().manual_seed(0)
    sides = [layer_side(layer) for layer in _each("layers", weights.tensors)]
    if sides[-1] > MAX_RESOLUTION:
        raise ValueError(f"its resolution is {sides[-1]}, and the limit is {MAX_RESOLUTION}")
    defaults = {f"layers.{layer}.noise": torch.randn(side, side, generator=random) for layer, side in enumerate(sides)}
    defaults["mean_latent"] = torch.zeros(len(weights.tensors["mapping.0.bias"]))
    generator = StyleGAN2(defaults | weights.tensors, weights.clamp)
    if "mean_latent" not in weights.tensors:
        generator.mean_latent = generator.map(torch.randn(10_000, len(generator.mean_latent), generator=random)).mean(0)
    tensors = {name: tensor.clone() for name, tensor in generator.state_dict().items()}  # files may share storage
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError("some of its weights are not finite")
    return tensors


def _each(module_list: str, tensors: Mapping[str, Tensor]) -> range:
    return range(len({name.split(".")[1] for name in tensors if name.startswith(f"{module_list}.")}))
