"""The peers: the same computations, written the usual way in eager float32."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from upface.benchmark.scoring import draw_request
from upface.editing.editors import Editor
from upface.editing.meter import Meter
from upface.networks import latents
from upface.networks.perceptual import Lpips
from upface.networks.stylegan2 import GAIN, StyleGAN2, StyleLayer, ToRgb


def with_stock_convolutions(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.__class__ = nn.Conv2d


def _modulated(layer: StyleLayer | ToRgb, x: Tensor, latent: Tensor, demodulated: bool, upsamples: bool) -> Tensor:
    """Every sample gets weights of its own, and becomes one group of a grouped convolution."""
    count = len(x)
    weights = layer.weight * (layer.affine(latent) * layer.gain)[:, None, :, None, None]
    if demodulated:
        weights = weights * (weights.square().sum((2, 3, 4), keepdim=True) + 1e-8).rsqrt()
    x = x.flatten(0, 1)[None]
    if upsamples:
        x = F.conv_transpose2d(x, weights.transpose(1, 2).flatten(0, 1), stride=2, groups=count)
    else:
        x = F.conv2d(x, weights.flatten(0, 1), padding=weights.shape[-1] // 2, groups=count)
    return x[0].unflatten(0, (count, -1))


@dataclass(frozen=True)
class PlainStyleGAN2:
    source: StyleGAN2

    def synthesize(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        blur = self.source.blur
        x, image = self.source.constant.expand(len(codes), -1, -1, -1), None
        for index, layer in enumerate(self.source.layers):
            x = _modulated(layer, x, codes[:, index], True, layer.upsamples)
            if layer.upsamples:
                x = F.conv2d(x, blur.expand(x.shape[1], 1, -1, -1), padding=1, groups=x.shape[1])
            x = F.leaky_relu(x + layer.noise * layer.noise_strength + layer.bias[:, None, None], 0.2) * GAIN
            if not layer.upsamples:
                to_rgb = self.source.to_rgb[index // 2]
                colours = _modulated(to_rgb, x, codes[:, index + 1], False, False) + to_rgb.bias[:, None, None]
                if image is not None:
                    colours = colours + F.conv_transpose2d(image, blur.expand(3, 1, -1, -1), None, 2, 1, groups=3)
                image = colours
        assert image is not None
        return image, x


@torch.no_grad()
def score_one_edit(meter: Meter, lpips: Lpips, editor: Editor, seed: int, edits: int) -> dict[str, Tensor]:
    """Shares nothing between editors, and renders the whole frame for every measurement."""

    def render(codes: Tensor) -> Tensor:
        return meter.generator.synthesize(codes)[0].clamp(-1, 1)

    code = latents.from_seeds(meter.generator, [seed])
    targets, mask = (part[None].to(meter.device) for part in draw_request(seed, edits))
    source, edited = render(code), render(editor(code, targets, mask, lambda codes: meter.of_images(render(codes))))
    return {
        "values": meter.of_images(edited),
        "pixel_error": (edited - source).abs().mean((1, 2, 3)),
        "lpips": lpips(source, edited),
    }
