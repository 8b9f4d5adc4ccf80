"""Random draws, one for each row of a batch."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class RandomGenerator:
    count: int
    device: torch.device

    def uniform(self, low: float | Tensor, high: float | Tensor, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.count, *shape, device=self.device)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def normal(self, deviation: float, *shape: int) -> Tensor:
        return deviation * torch.randn(self.count, *shape, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def sign(self) -> Tensor:
        return torch.where(self.chance(0.5), -1.0, 1.0)


def draw_by_weight(log_weights: Tensor, count: int) -> Tensor:
    """Distinct indices, each drawn in proportion to its weight."""
    gumbel = -torch.rand_like(log_weights).clamp(1e-9, 1 - 1e-7).log().neg().log()
    return (log_weights + gumbel).topk(count).indices
