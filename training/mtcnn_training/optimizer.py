"""Muon (orthogonalised momentum, Jordan and colleagues, 2024) for kernels, AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor

from .networks import Network

MOMENTUM = 0.92
WEIGHT_DECAY = 0.04


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1. It takes a batch too."""
    x: Tensor = matrix / (matrix.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


class Optimizer:
    def __init__(self, network: Network) -> None:
        self.kernels = [layer.conv.weight for layer in network.layers]
        self.velocities = [torch.zeros_like(kernel) for kernel in self.kernels]
        rest = [p for p in network.parameters() if p.ndim < 4]
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, velocity in zip(self.kernels, self.velocities, strict=True):
            assert kernel.grad is not None
            velocity.lerp_(kernel.grad, 1 - MOMENTUM)
            update = orthogonalised(kernel.grad.lerp(velocity, MOMENTUM).flatten(1))
            # Sized like an Adam step, so that both share the learning rate.
            size = 0.2 * max(update.shape) ** 0.5
            kernel.mul_(1 - rate * WEIGHT_DECAY).sub_(update.view(kernel.shape), alpha=rate * size)
        self.adam.param_groups[0]["lr"] = rate / 2
        self.adam.step()

    def state(self) -> dict[str, Any]:
        return {"velocities": self.velocities, "adam": self.adam.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.velocities = state["velocities"]
        self.adam.load_state_dict(state["adam"])
