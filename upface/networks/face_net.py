"""The small convolutional net behind the bundled landmarks, smile, identity and encoder weights.

Its layer sizes are PFLD-GhostOne's, so that distillation can start from that teacher's weights.
"""

import torch
from torch import Tensor, nn

SIDE = 112
STAGES = (
    ((96, 80), (120, 80), (120, 80)),
    ((200, 96), (240, 96), (240, 96)),
    ((336, 144), (504, 144), (504, 144), (504, 144)),
)


class Ghost(nn.Module):
    """Half of the outputs come from a 1 x 1 convolution, the rest from a depthwise filter of those."""

    def __init__(self, inputs: int, outputs: int, rectified: bool) -> None:
        super().__init__()
        half = outputs // 2
        self.mix = nn.Conv2d(inputs, half, 1)
        self.filter = nn.Conv2d(half, half, 3, padding=1, groups=half)
        self.activation = nn.ReLU(inplace=True) if rectified else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        x = self.activation(self.mix(x))
        return torch.cat([x, self.activation(self.filter(x))], 1)


def bottleneck(inputs: int, hidden: int, outputs: int, halves: bool = False) -> nn.Sequential:
    middle = nn.Conv2d(hidden, hidden, 3, 2, 1, groups=hidden) if halves else nn.Identity()
    return nn.Sequential(Ghost(inputs, hidden, True), middle, Ghost(hidden, outputs, False))


class FaceNet(nn.Module):
    """RGB [N, 3, 112, 112] in [-1, 1] to [N, outputs]."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 64, 3, 2, 1), nn.ReLU(True), nn.Conv2d(64, 64, 3, 1, 1, groups=64), nn.ReLU(True)
        self.stages = nn.ModuleList([nn.Sequential(*stem)])
        widths = [64]
        for stage in STAGES:
            inputs = (widths[-1], *(width for _, width in stage))
            self.stages.append(
                nn.Sequential(*(bottleneck(inputs[i], *stage[i], halves=i == 0) for i in range(len(stage))))
            )
            widths.append(inputs[-1])
        self.neck = nn.Sequential(bottleneck(widths[-1], 216, 16), nn.Conv2d(16, 32, 3, 1, 1), nn.ReLU(True))
        self.summary: nn.Module = nn.Linear(32 * 7 * 7, 128)
        self.head: nn.Module = nn.Linear(sum(widths) + 128, outputs)
        self.widths = widths

    def forward(self, crops: Tensor) -> Tensor:
        x = crops.contiguous(memory_format=torch.channels_last)
        pooled = []
        for stage in self.stages:
            x = stage(x)
            pooled.append(x.mean((2, 3)))
        return self.head(torch.cat([*pooled, self.summary(self.neck(x).flatten(1)).relu()], 1))


class AttributeNet(FaceNet):
    """The same stages under a normalised head, which learns a new task quickly."""

    def __init__(self, outputs: int, channels: int, summary: int) -> None:
        super().__init__(outputs)
        last, joined = self.widths[-1], sum(self.widths) + summary
        self.neck = nn.Sequential(nn.BatchNorm2d(last), nn.Conv2d(last, channels, 1), nn.ReLU(True))
        self.summary = nn.Sequential(nn.Linear(channels * 7 * 7, summary), nn.BatchNorm1d(summary))
        self.head = nn.Sequential(nn.BatchNorm1d(joined), nn.Linear(joined, outputs))
