"""The three networks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Design:
    name: str
    size: int
    # Kernel, width and pool window (0 for none) of each layer. Dense layers are full-size kernels.
    layers: tuple[tuple[int, int, int], ...]
    # Crop side over face side. The stage before is trained to propose boxes this much too large,
    # so the network sees the head's outline without any change to the cascade.
    context: float
    next_context: float | None
    # Overlaps between which the class target rises from 0 to 1.
    ramp: tuple[float, float]

    @property
    def is_last(self) -> bool:
        return self.next_context is None


PNET = Design("pnet", 12, ((3, 8, 2), (3, 16, 0), (3, 32, 0)), 1.0, 1.2, (0.3, 0.55))
RNET = Design("rnet", 24, ((3, 16, 3), (3, 40, 3), (2, 64, 0), (3, 128, 0)), 1.2, 1.3, (0.3, 0.55))
ONET = Design(
    "onet", 48, ((3, 16, 3), (3, 40, 3), (3, 80, 2), (2, 96, 0), (3, 192, 0)), 1.3, None, (0.3, 0.6)
)
DESIGNS = {design.name: design for design in (PNET, RNET, ONET)}

# Offsets are small numbers; scaling their outputs down lets one learning rate serve every head.
OFFSET_SCALE = 0.1


class Layer(nn.Module):
    """Pools first, which is cheaper, and equal while gains and slopes stay positive."""

    def __init__(self, inputs: int, kernel: int, width: int, pool: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, width, kernel, bias=False)
        self.norm = nn.BatchNorm2d(width, momentum=0.03)
        self.prelu = nn.PReLU(width, 0.1)
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[2:] == self.conv.kernel_size:
            # A matrix product is much faster than a convolution with one output position.
            weight = self.conv.weight.permute(0, 2, 3, 1).flatten(1)
            x = functional.linear(x.permute(0, 2, 3, 1).flatten(1), weight)
            x = x[:, None, None].permute(0, 3, 1, 2)
        else:
            x = self.conv(x)
        if self.pool:
            x = functional.max_pool2d(x, self.pool, 2, ceil_mode=True)
        return functional.prelu(self.norm(x), self.prelu.weight)


class Network(nn.Module):
    """Maps [n, 3, h, w] to [n, h', w', outputs]: face logit, 4 box offsets, then O's 10 points."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        widths = [3] + [width for _, width, _ in design.layers]
        self.layers = [Layer(i, *layer) for i, layer in zip(widths, design.layers, strict=False)]
        self.trunk = nn.Sequential(*self.layers)
        self.head = nn.Linear(widths[-1], 15 if design.is_last else 5)
        self.scale: Tensor
        scale = torch.full((self.head.out_features,), OFFSET_SCALE)
        scale[0] = 1
        self.register_buffer("scale", scale)
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.head(self.trunk(x).permute(0, 2, 3, 1))
        return out * self.scale

    @torch.no_grad()
    def keep_monotonic(self) -> None:
        for layer in self.layers:
            if layer.pool:
                layer.norm.weight.clamp_(min=0.02)
                layer.prelu.weight.clamp_(min=0)


def network_input(pixels: Tensor) -> Tensor:
    """[n, h, w, 3] values from 0 to 255, as the engine scales them."""
    return pixels.float().sub(127.5).div_(128).permute(0, 3, 1, 2)
