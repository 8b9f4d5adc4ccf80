"""Ways of making a portrait hard, each at three strengths."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

# From a portrait and its five points, to the changed ones.
Change = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Look:
    name: str
    changes: list[Change]
    target: float  # the share that must be found


def face_box(points: np.ndarray) -> list[float]:
    """Roughly: from the hairline to the chin, and from cheek to cheek."""
    eyes = points[:2].mean(0)
    unit = float(np.hypot(*(points[3:].mean(0) - eyes)))
    return [eyes[0] - 1.05 * unit, eyes[1] - 1.1 * unit, 2.1 * unit, 2.85 * unit]


def close_up(enlargement: float) -> Change:
    """From the eyebrows to the chin."""

    def change(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, width, height = face_box(points)
        corner = np.array([x + 0.05 * width, y + 0.24 * height]).clip(0).astype(int)
        part = image[corner[1] : int(y + height), corner[0] : int(x + 0.95 * width)]
        return cv2.resize(part, None, fx=enlargement, fy=enlargement), (
            points - corner
        ) * enlargement

    return change


def half_face(side: str) -> Change:
    """The frame ends at the nose."""

    def change(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = points[2].astype(int)
        if side == "left":
            return image[:, x:], points - (x, 0)
        return (image[:, :x] if side == "right" else image[:y]), points

    return change


def lit(light: Callable[[np.ndarray, list[float]], np.ndarray]) -> Change:
    def change(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        changed = light(image.astype(np.float32), face_box(points))
        return changed.clip(0, 255).round().astype(np.uint8), points

    return change


def dark_with_lamp(gain: float) -> Change:
    def light(image: np.ndarray, _: list[float]) -> np.ndarray:
        return np.asarray(cv2.circle(image * gain, (35, 35), 32, (235, 250, 255), -1))

    return lit(light)


def backlit(gain: float) -> Change:
    def light(image: np.ndarray, box: list[float]) -> np.ndarray:
        x, y, width, height = box
        figure = np.zeros(image.shape[:2], np.float32)
        head = ((x + width / 2, y + 0.42 * height), (1.35 * width, 1.3 * height), 0)
        cv2.ellipse(figure, head, 1, -1)
        figure[int(y + height) :] = 1
        share = cv2.GaussianBlur(figure, (0, 0), 2)[..., None]
        return np.asarray(share * image * gain + (1 - share) * (200 + image / 4))

    return lit(light)


def coloured(blue: float, green: float, red: float) -> Change:
    return lit(lambda image, _: image * (blue, green, red))


LOOKS = [
    Look("close-up", [close_up(times) for times in (1, 2, 4)], 0.95),
    Look("dark beside a lamp", [dark_with_lamp(gain) for gain in (0.2, 0.12, 0.07)], 0.95),
    Look("backlit", [backlit(gain) for gain in (0.35, 0.2, 0.12)], 0.95),
    Look("green light", [coloured(rest, 1, rest) for rest in (0.4, 0.2, 0.05)], 0.95),
    Look("red light", [coloured(rest, rest, 1) for rest in (0.4, 0.2, 0.05)], 0.95),
    Look("blue light", [coloured(1, rest, rest) for rest in (0.4, 0.2, 0.05)], 0.95),
    Look("half the face", [half_face(side) for side in ("left", "right", "bottom")], 0.85),
]
