"""Made-up photos with one face each."""

import json

import cv2
import numpy as np

POINTS = np.array([[0.3, 0.35], [0.7, 0.35], [0.5, 0.55], [0.35, 0.75], [0.65, 0.75]])


def cartoon(rng):
    image = cv2.resize(rng.integers(0, 120, (6, 8, 3), np.uint8), (128, 96))
    x, y, width = (int(v) for v in rng.integers((5, 5, 28), (70, 35, 44)))
    height = width * 5 // 4
    centre = (x + width // 2, y + height // 2)
    cv2.ellipse(image, centre, (width // 2, height // 2), 0, 0, 360, (160, 190, 240), -1)
    points = POINTS * (width, height) + (x, y)
    for point in points.astype(int).tolist():
        cv2.circle(image, point, 2, (0, 0, 0), -1)
    return image, {"box": [x, y, width, height], "landmarks": points.ravel().tolist()}


def write_cartoons(folder):
    """Thirty of them, and their `labels.jsonl`."""
    rng = np.random.default_rng(0)
    lines = []
    for index in range(30):
        image, face = cartoon(rng)
        cv2.imwrite(str(folder / f"{index}.png"), image)
        lines.append(json.dumps({"file": f"{index}.png", "faces": [face]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder
