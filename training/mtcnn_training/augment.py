"""Changes to a crop's pixels that leave its labels true."""

import numpy as np
import torch
from torch import Tensor

LUMA = np.array([0.299, 0.587, 0.114])


def occlude(crops: np.ndarray, rng: np.random.Generator) -> None:
    """Covers a patch of some crops with part of the last ones, which are background."""
    count, size = crops.shape[:2]
    for i in np.flatnonzero(rng.random(count) < 0.1):
        height, width = (rng.uniform(0.2, 0.5, 2) * size).astype(int)
        y = rng.integers(size - height + 1)
        x = rng.integers(size - width + 1)
        crops[i, y : y + height, x : x + width] = crops[-1 - i % 8, :height, :width]


def frame_tightly(crops: np.ndarray, context: float, rng: np.random.Generator) -> None:
    """Blacks out the borders of some crops, as when a face fills its photo."""
    count, size = crops.shape[:2]
    widest = (1 - 0.72 / context) / 2 * size
    for i in np.flatnonzero(rng.random(count) < 0.05):
        top, bottom, left, right = (rng.uniform(0.2, 1, 4) * widest).astype(int)
        crops[i, :top] = crops[i, size - bottom :] = 0
        crops[i, :, :left] = crops[i, :, size - right :] = 0


def recolour(crops: Tensor, rng: np.random.Generator) -> Tensor:
    """Saturation, colour cast, gain and haze, as one affine map a crop."""
    count = len(crops)
    saturation = np.where(rng.random(count) < 0.12, 0, rng.uniform(0.6, 1.35, count))[:, None, None]
    mix = saturation * np.eye(3) + (1 - saturation) * LUMA[:, None]
    cast = rng.normal(0, 0.06, (count, 1, 3)) * (saturation > 0)
    mix *= np.exp(cast + rng.normal(-0.04, 0.22, (count, 1, 1)))
    haze = rng.normal(0, 12, (count, 1, 1))
    shift, matrix = (torch.from_numpy(a).float().to(crops.device) for a in (haze, mix))
    flat = torch.baddbmm(shift, crops.flatten(1, 2).float(), matrix)
    return flat.clamp_(0, 255).view(crops.shape)
