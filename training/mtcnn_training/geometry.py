"""Boxes are x, y, width, height. Squares are centre x, centre y, side."""

import numpy as np

# Makes a typical face's square as tall as the face.
SIDE_PER_MEAN_EXTENT = 1.12
# The keypoint that each one becomes in a mirror.
MIRRORED_POINTS = [1, 0, 2, 4, 3]


def squares_of(boxes: np.ndarray) -> np.ndarray:
    side = boxes[:, 2:].mean(1, keepdims=True) * SIDE_PER_MEAN_EXTENT
    return np.concatenate([boxes[:, :2] + boxes[:, 2:] / 2, side], 1)


def boxes_of(squares: np.ndarray) -> np.ndarray:
    side = squares[:, 2:]
    return np.concatenate([squares[:, :2] - side / 2, side, side], 1)


def overlap(a: np.ndarray, b: np.ndarray, *, of_smaller: bool = False) -> np.ndarray:
    """Intersection over union (or over the smaller area) of boxes that broadcast together."""
    low = np.maximum(a[..., :2], b[..., :2])
    extent = np.maximum(np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - low, 0)
    shared = extent[..., 0] * extent[..., 1]
    area_a = a[..., 2] * a[..., 3]
    area_b = b[..., 2] * b[..., 3]
    whole = np.minimum(area_a, area_b) if of_smaller else area_a + area_b - shared
    return np.asarray(shared / np.maximum(whole, 1e-6))


def suppress(
    boxes: np.ndarray, scores: np.ndarray, limit: float, *, of_smaller: bool = False
) -> np.ndarray:
    """Indices that survive greedy suppression, best first."""
    waiting = np.argsort(-scores, kind="stable")
    kept = []
    while len(waiting):
        best = waiting[0]
        others = waiting[1:]
        kept.append(best)
        waiting = others[overlap(boxes[best], boxes[others], of_smaller=of_smaller) <= limit]
    return np.array(kept, np.intp)
