"""Boxes as tensors whose last axis is centre x, centre y, width and height."""

import torch
from torch import Tensor


def centre(boxes: Tensor) -> Tensor:
    return boxes[..., :2]


def extent(boxes: Tensor) -> Tensor:
    return boxes[..., 2:]


def side(boxes: Tensor) -> Tensor:
    """The longer side, which is what a face's size means."""
    return torch.maximum(boxes[..., 2], boxes[..., 3])


def area(boxes: Tensor) -> Tensor:
    return boxes[..., 2] * boxes[..., 3]


def corners(boxes: Tensor) -> Tensor:
    half = extent(boxes) / 2
    return torch.cat([centre(boxes) - half, centre(boxes) + half], -1)


def intersection(a: Tensor, b: Tensor) -> Tensor:
    low = torch.maximum(centre(a) - extent(a) / 2, centre(b) - extent(b) / 2)
    high = torch.minimum(centre(a) + extent(a) / 2, centre(b) + extent(b) / 2)
    return torch.cat([(low + high) / 2, (high - low).clamp(min=0)], -1)


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = area(intersection(a, b))
    return shared / (area(a) + area(b) - shared).clamp(min=1e-6)


def placed(outputs: Tensor, centres: Tensor, sides: Tensor) -> Tensor:
    """The box that a network's outputs describe, for the square that it looked at."""
    unit = sides[..., None]
    sizes = outputs[..., 3:5].clamp(max=2).exp()
    return torch.cat([centres + outputs[..., 1:3] * unit, sizes * unit], -1)
