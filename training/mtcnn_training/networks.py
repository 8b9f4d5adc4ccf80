"""The three networks: plain chains of 3x3 convolutions, some of stride 2."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

CPU_HAS_HALF_PRECISION = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@dataclass(frozen=True)
class Convolution:
    width: int
    stride: int = 1
    padding: int = 1


@dataclass(frozen=True)
class Design:
    name: str
    size: int  # the side of the square that gives one output
    layers: tuple[Convolution, ...]
    # A crop's side is `context` times the face's, plus `margin` pixels. So a small face is seen
    # with more around it, and the network can tell that it is small.
    context: float = 1
    margin: float = 0
    has_points: bool = False

    def crop_side(self, face_side: Tensor, pixel: Tensor | float = 1) -> Tensor:
        return self.context * face_side + self.margin * pixel


def _dense(width: int) -> Convolution:
    """On the last 3x3 features, an unpadded layer is a dense one."""
    return Convolution(width, padding=0)


PNET = Design(
    "pnet",
    31,
    (
        Convolution(12, stride=2, padding=0),
        Convolution(24, stride=2, padding=0),
        Convolution(24, padding=0),
        Convolution(24, padding=0),
        Convolution(32, padding=0),
    ),
)
PNET_STRIDE = 4
RNET = Design(
    "rnet",
    24,
    (
        Convolution(16, stride=2),
        Convolution(24),
        Convolution(40, stride=2),
        Convolution(40),
        Convolution(56, stride=2),
        _dense(96),
    ),
    context=1.6,
    margin=8,
)
ONET = Design(
    "onet",
    48,
    (
        Convolution(24, stride=2),
        Convolution(24),
        Convolution(48, stride=2),
        Convolution(48),
        Convolution(48),
        Convolution(80, stride=2),
        Convolution(80),
        Convolution(80),
        Convolution(112, stride=2),
        _dense(192),
    ),
    context=1.22,
    margin=14,
    has_points=True,
)
DESIGNS = (PNET, RNET, ONET)


class Layer(nn.Module):
    def __init__(self, inputs: int, shape: Convolution) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, shape.width, 3, shape.stride, shape.padding, bias=False)
        self.norm = nn.BatchNorm2d(shape.width, momentum=0.02)
        self.slopes = nn.Parameter(torch.full((shape.width,), 0.1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.conv(x))
        return functional.prelu(x, self.slopes.to(x.dtype))


class Network(nn.Module):
    """Maps `[n, 3, height, width]` to `[n, rows, columns, outputs]`.

    The outputs are the face's logit; its centre, from that of the square; the logarithms of its
    width and height; and perhaps five x, then five y. Their unit is the square's side.
    """

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        widths = [3] + [shape.width for shape in design.layers]
        self.layers = [Layer(*pair) for pair in zip(widths, design.layers, strict=False)]
        self.trunk = nn.Sequential(*self.layers)
        points = 10 if design.has_points else 0
        self.head = nn.Linear(widths[-1], 5 + points)
        # Places are small numbers. Scaling them down lets one learning rate serve every output.
        self.scale: Tensor
        self.register_buffer("scale", torch.tensor([1, 0.05, 0.05, 0.2, 0.2] + [0.03] * points))
        usual_size = math.log(0.28 if design is PNET else 0.5)
        with torch.no_grad():
            self.head.bias[0] = -4 if design is PNET else -1
            self.head.bias[3:5] = usual_size / self.scale[3:5]
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        half = torch.float16 if x.is_cuda else torch.bfloat16
        is_halved = self.training and (x.is_cuda or CPU_HAS_HALF_PRECISION)
        with torch.autocast(x.device.type, half, enabled=is_halved, cache_enabled=False):
            features = self.trunk(x)
        outputs: Tensor = self.head(features.permute(0, 2, 3, 1).float())
        return outputs * self.scale
