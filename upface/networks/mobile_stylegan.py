"""MobileStyleGAN-FFHQ at 1024 px (Belousov 2021). Activations are [N, H, W, C] throughout."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from upface.networks import convolution, mobile_weights
from upface.networks.protocols import FRAME, Window

BLOCKS = 7
WHOLE_BLOCKS = 4  # later blocks are rendered in tiles, whose activations stay in the processor's cache
TILE_ROWS = 384
WINDOW_MARGIN = 8  # reach of the antialiasing filter that reads a window

Span = tuple[int, int]
Region = tuple[Span, Span]  # rows, columns


def inverse_haar(bands: Tensor, gains: Tensor) -> Tensor:
    """[N, H, W, 4C], band by band, to [N, 2H, 2W, C], without the transform's factor of 1/2."""
    count, height, width, _ = bands.shape
    signs = bands.new_tensor([1, -1])
    sums, gaps = bands.view(count, height, 1, width, 2, 2, -1).unbind(5)
    sum_gains, gap_gains = gains.view(len(gains), 1, 1, 1, 2, 2, -1).unbind(5)
    rows = torch.addcmul(sums * sum_gains, gaps, gap_gains * signs.view(2, 1, 1, 1))  # [N, H, 2, W, 2, C]
    return torch.addcmul(*rows.chunk(2, 4), signs[:, None]).reshape(  # type: ignore[call-overload]
        -1, 2 * height, 2 * width, rows.shape[-1]
    )


def by_band(channels: Tensor) -> Tensor:
    """Reorder the first axis from the graph's layout, which interleaves the three detail bands."""
    low, details = channels.tensor_split([len(channels) // 4])
    return torch.cat([low, details.unflatten(0, (-1, 3)).transpose(0, 1).flatten(0, 1)])


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return convolution.convolve(x.permute(0, 3, 1, 2), weight, bias).permute(0, 2, 3, 1)


def cut(x: Tensor, held: Region, wanted: Region) -> Tensor:
    (top, _), (left, _) = held
    rows, columns = wanted
    return x[:, rows[0] - top : rows[1] - top, columns[0] - left : columns[1] - left]


class StyledConvolution(nn.Module):
    """Style, optional depthwise 3 x 3, convolution, noise, bias, leaky ReLU. Demodulation is part of the weights."""

    def __init__(self, depthwise: Tensor | None, weight: Tensor, noise: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.depthwise = None if depthwise is None else nn.Buffer(depthwise[:, 0])
        self.weight = nn.Buffer(weight)
        self.noise = nn.Buffer(noise[0, 0, :, :, None])
        self.bias = nn.Buffer(bias.flatten())

    def forward(self, x: Tensor, style: Tensor, top: int = 0, left: int = 0) -> Tensor:
        if self.depthwise is None:
            x = convolve(x * style[:, None, None], self.weight, self.bias)
        elif len(x) == 1 and not style.requires_grad:  # scaling nine taps is cheaper than scaling the map
            x = convolve(convolve(x, self.depthwise * style.view(-1, 1, 1, 1)), self.weight, self.bias)
        else:
            x = convolve(convolve(x * style[:, None, None], self.depthwise), self.weight, self.bias)
        x += self.noise[top : top + x.shape[1], left : left + x.shape[2]]
        return F.leaky_relu_(x, 0.2)


class MobileStyleGAN(nn.Module):
    slot_resolutions = (4, *(8 << block for block in range(BLOCKS) for _ in range(3)), FRAME)

    def __init__(self) -> None:
        super().__init__()
        self.mapping = nn.ModuleList(_linear(*layer) for layer in mobile_weights.mapping_layers())
        graph = mobile_weights.Graph("SynthesisNetwork")
        affines = mobile_weights.style_affines(graph)
        for slot in range(1, 3 * BLOCKS, 3):
            weight, bias = affines[slot]
            affines[slot] = by_band(weight) / 2, by_band(bias) / 2
        self.affines = nn.ModuleList(_linear(*affine) for affine in affines)

        *convolutions, last = graph.of_kind("Convolution")
        depthwise = [None, *(graph.constant(layer) for layer in graph.of_kind("GroupConvolution"))]
        self.layers = nn.ModuleList()
        for index, layer in enumerate(convolutions):
            weight, noise, bias = graph.constants(layer, 3)
            if index % 2 == 0 and index < 2 * BLOCKS:  # feeds an inverse Haar transform
                weight, bias = by_band(weight), by_band(bias.flatten())
            self.layers.append(StyledConvolution(depthwise[index], weight, noise, bias))
        weight, bias = graph.constants(last, 2)
        self.image_weight, self.image_bias = (nn.Buffer(_as_pixels(bands)) for bands in (weight, bias.flatten()))
        (tiled,) = graph.of_kind("Tile")
        self.constant = nn.Buffer(graph.constants(tiled, 1)[0].permute(0, 2, 3, 1).contiguous())
        self.requires_grad_(False)
        noise = torch.randn(1024, 512, generator=torch.Generator().manual_seed(0))
        self.mean_latent: Tensor = nn.Buffer(self.map(noise).mean(0))

    def map(self, noise: Tensor) -> Tensor:
        x = noise * (noise.square().mean(1, keepdim=True) + 1e-8).rsqrt()
        for layer in self.mapping:
            x = F.leaky_relu(layer(x), 0.2) * math.sqrt(2)
        return x

    def styles(self, latents: Tensor, slots: int | None = None) -> list[Tensor]:
        with torch.autocast(latents.device.type, enabled=False):
            return [affine(row) for affine, row in zip(self.affines, latents[:, :slots].unbind(1), strict=False)]

    def trunk(self, styles: list[Tensor], blocks: int) -> Tensor:
        """The output of the first `blocks` blocks."""
        x = self.layers[0](self.constant, styles[0])
        for block in range(blocks):
            x = self._block(block, x, styles)
        return x

    def synthesize(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        styles = self.styles(latents)
        x = self.trunk(styles, BLOCKS)
        return self._to_image(x, styles), x.permute(0, 3, 1, 2)

    def render(self, latents: Tensor, window: Window | None = None) -> Tensor:
        left, top, side = window or Window(0, 0, FRAME)
        rows, columns = (_span_at_512(start, side) for start in (top, left))
        images = latents.new_zeros(len(latents), 3, FRAME, FRAME)
        tile_rows = TILE_ROWS // 2 if latents.device.type == "cpu" else FRAME
        for index, latent in enumerate(latents):
            styles = self.styles(latent[None])
            trunk = self.trunk(styles, WHOLE_BLOCKS - 1)
            held = _needed((rows, columns), BLOCKS - 1, WHOLE_BLOCKS)
            whole = (0, trunk.shape[1])
            middle = self._region(trunk, (whole, whole), WHOLE_BLOCKS - 1, WHOLE_BLOCKS, held, styles)
            for start in range(rows[0], rows[1], tile_rows):
                tile = (start, min(start + tile_rows, rows[1]))
                x = self._region(middle, held, WHOLE_BLOCKS + 1, BLOCKS - 1, (tile, columns), styles)
                pixels = self._to_image(x, styles)[0]
                images[index, :, 2 * tile[0] : 2 * tile[1], 2 * columns[0] : 2 * columns[1]] = pixels
        return images

    def _block(self, block: int, x: Tensor, styles: list[Tensor], top: int = 0, left: int = 0) -> Tensor:
        x = inverse_haar(x, styles[1 + 3 * block])
        x = self.layers[1 + 2 * block](x, styles[2 + 3 * block], top, left)
        return self.layers[2 + 2 * block](x, styles[3 + 3 * block], top, left)

    def _region(self, x: Tensor, held: Region, first: int, last: int, wanted: Region, styles: list[Tensor]) -> Tensor:
        """Run blocks `first` to `last` on just the part of `x` that `wanted` depends on."""
        for block in range(first, last + 1):
            needed = _needed(wanted, last, block - 1)
            (top, bottom), (left, right) = needed
            x = self._block(block, cut(x, held, needed), styles, 2 * top, 2 * left)
            held = (2 * top, 2 * bottom), (2 * left, 2 * right)
        return cut(x, held, wanted)

    def _to_image(self, x: Tensor, styles: list[Tensor]) -> Tensor:
        weights = self.image_weight.flatten(1) * styles[-1][:, None]
        squares = torch.baddbmm(self.image_bias[:, None], weights, x.flatten(1, 2).mT)
        return F.pixel_shuffle(squares.unflatten(2, x.shape[1:3]), 2)


def _as_pixels(bands: Tensor) -> Tensor:
    """Folds the last inverse Haar transform into the layer before it, whose outputs become 2 x 2 squares."""
    transform = inverse_haar(torch.eye(12).view(12, 1, 1, 12), torch.full((1, 12), 0.5))
    return torch.tensordot(transform.permute(3, 1, 2, 0).flatten(0, 2), by_band(bands), 1)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.load_state_dict({"weight": weight, "bias": bias.flatten()}, assign=True)
    return layer


def _span_at_512(start: int, side: int) -> Span:
    return max(start - WINDOW_MARGIN, 0) // 2, min(start + side + WINDOW_MARGIN + 1, FRAME) // 2


def _needed(wanted: Region, block: int, earlier: int) -> Region:
    """The part of block `earlier`'s output that `wanted`, a part of `block`'s output, depends on."""
    for level in range(block, earlier, -1):  # two 3 x 3 convolutions reach two pixels
        rows, columns = ((max(start - 2, 0) // 2, min(stop + 3, 8 << level) // 2) for start, stop in wanted)
        wanted = rows, columns
    return wanted
