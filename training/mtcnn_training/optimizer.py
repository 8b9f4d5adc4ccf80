"""Muon (orthogonalised momentum, Jordan and colleagues, 2024) for kernels, AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from .networks import CPU_HAS_HALF_PRECISION

MOMENTUM = 0.92
WEIGHT_DECAY = 0.08


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    x: Tensor = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


class KernelBatch:
    """Kernels as one batch of matrices. Padding with zeros changes no orthogonal factor."""

    def __init__(self, kernels: list[nn.Parameter]) -> None:
        self.kernels = kernels
        rows = max(len(kernel) for kernel in kernels)
        columns = max(kernel[0].numel() for kernel in kernels)
        self.gradients = torch.zeros(len(kernels), rows, columns, device=kernels[0].device)
        self.velocities = torch.zeros_like(self.gradients)
        # The singular values need only come near 1.
        is_halved = CPU_HAS_HALF_PRECISION and not kernels[0].is_cuda
        self.precision = torch.bfloat16 if is_halved else torch.float32

    def step(self, rate: Tensor) -> None:
        for kernel, gradient in zip(self.kernels, self.unpadded(self.gradients), strict=True):
            assert kernel.grad is not None
            gradient.copy_(kernel.grad)
        # Half precision overflows now and then.
        self.gradients.nan_to_num_(0, 0, 0)
        self.velocities.lerp_(self.gradients, 1 - MOMENTUM)
        directions = self.gradients.lerp(self.velocities, MOMENTUM)
        updates = orthogonalised(directions.to(self.precision)).float() * rate
        decay = 1 - rate * WEIGHT_DECAY
        for kernel, update in zip(self.kernels, self.unpadded(updates), strict=True):
            # Sized like an Adam step, so that both share the learning rate.
            size = 0.2 * max(len(kernel), kernel[0].numel()) ** 0.5
            kernel.mul_(decay).sub_(update, alpha=size)

    def unpadded(self, matrices: Tensor) -> list[Tensor]:
        """Views in the kernels' own shapes."""
        return [
            matrix[: len(kernel), : kernel[0].numel()].unflatten(1, kernel.shape[1:])
            for matrix, kernel in zip(matrices, self.kernels, strict=True)
        ]


class Optimizer:
    """It reads nothing back from the device, so that a GPU can replay a whole step."""

    def __init__(self, networks: nn.Module) -> None:
        kernels = [weights for weights in networks.parameters() if weights.ndim == 4]
        on_gpu = kernels[0].is_cuda
        # A GPU pays for each operation, and a CPU for the padding.
        groups = [kernels] if on_gpu else [[kernel] for kernel in kernels]
        self.batches = [KernelBatch(group) for group in groups]
        self.rate = torch.zeros((), device=kernels[0].device)
        self.others = [weights for weights in networks.parameters() if weights.ndim < 4]
        self.adam = torch.optim.AdamW(
            self.others,
            lr=self.rate,
            betas=(0.9, 0.99),
            weight_decay=0,
            fused=True,
            capturable=on_gpu,
        )

    @torch.no_grad()
    def step(self) -> None:
        for batch in self.batches:
            batch.step(self.rate)
        for weights in self.others:
            assert weights.grad is not None
            weights.grad.nan_to_num_(0, 0, 0)
        self.adam.step()

    def state(self) -> dict[str, Any]:
        return {
            "velocities": [velocity.clone() for velocity in self._velocities()],
            "adam": [self.adam.state[each] for each in self.others],
        }

    def restore(self, state: dict[str, Any]) -> None:
        for velocity, saved in zip(self._velocities(), state["velocities"], strict=True):
            velocity.copy_(saved)
        self.adam.state.update(zip(self.others, state["adam"], strict=True))

    def _velocities(self) -> list[Tensor]:
        return [each for batch in self.batches for each in batch.unpadded(batch.velocities)]
