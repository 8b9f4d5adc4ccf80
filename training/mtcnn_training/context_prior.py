"""Faces of one size tend to be at one height in a photo, as in the engine's `context_prior.rs`."""

import math

import torch
from torch import Tensor

from . import boxes

# Another face counts for nothing at so many sides above or below, or at this ratio of sizes.
REACH = 3
LEAST_RATIO = 0.6
# In faces. From the first to the last, the prior grows with the logarithm of their number.
LITTLE = 0.3
PLENTY = 30
# In pixels. It fades between these sides, since a large face can be judged by its looks.
SMALL = 32
LARGE = 192


def context_prior(found: Tensor, chances: Tensor) -> Tensor:
    """For each of a photo's boxes, given the chance that each is a face: 0 when it is alone."""
    sides = boxes.side(found)
    heights = boxes.centre(found)[:, 1]
    nearness = 1 - (heights[:, None] - heights).abs() / (REACH * sides[:, None])
    ratios = torch.minimum(sides[:, None], sides) / torch.maximum(sides[:, None], sides)
    likeness = (ratios - LEAST_RATIO) / (1 - LEAST_RATIO)
    counted = (chances * nearness.clamp(min=0) * likeness.clamp(min=0)).fill_diagonal_(0)
    smallness = ((LARGE / sides).log() / math.log(LARGE / SMALL)).clamp(0, 1)
    return smallness * (counted.sum(1).clamp(max=PLENTY) / LITTLE).log1p()
