"""Reads and writes the benchmarks' photos, and compares their boxes."""

from pathlib import Path

import cv2
import numpy as np


def read(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path)))


def save_losslessly(path: Path, image: np.ndarray) -> None:
    """Under the photo's own name, which the labels use."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".bmp", image)[1].tobytes())


def iou(a: list[float], b: list[float]) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)
