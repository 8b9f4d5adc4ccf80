"""Boxes are x, y, width, height."""

import numpy as np

# The keypoint that each one becomes in a mirror.
MIRRORED_POINTS = [1, 0, 2, 4, 3]


def iou(a: np.ndarray, b: np.ndarray, *, of_smaller: bool = False) -> np.ndarray:
    """Of boxes that broadcast together. `of_smaller` divides by the smaller area instead."""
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
        waiting = others[iou(boxes[best], boxes[others], of_smaller=of_smaller) <= limit]
    return np.array(kept, np.intp)
