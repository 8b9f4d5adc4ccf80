"""Asks the teacher which of people's labels a small network should not be held to.

Training dwells on its mistakes. Unscreened, the worst of them are smudges that only a person can
tell for faces, and real faces that nobody boxed.
"""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from .geometry import iou
from .labels import DataError, Photo
from .teacher import Teacher

# The second is for faces too large for the teacher at their own size.
ZOOMS = (1, 0.3)
SAME_FACE = 0.3
# A labelled face that the teacher scores under this is neither face nor background.
FAINTEST_FACE = 0.2
# So is a box that it scores over this, where there is no label.
UNLABELLED_FACE = 0.4


def screen(photos: list[Photo], teacher: Path, work: Path, threads: int) -> list[Photo]:
    names = " ".join(f"{photo.path.name} {photo.path.stat().st_size}" for photo in photos)
    cache = work / "taught" / f"opinions-{hashlib.sha256(names.encode()).hexdigest()[:12]}.json"
    if not cache.exists():
        model = Teacher(teacher)
        with ThreadPoolExecutor(threads) as pool:
            opinions = list(pool.map(lambda photo: _opinion(model, photo.path), photos))
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.with_suffix(".partial").write_text(json.dumps(opinions))
        cache.with_suffix(".partial").replace(cache)
    return [
        screened(photo, np.array(rows, np.float32).reshape(-1, 5))
        for photo, rows in zip(photos, json.loads(cache.read_text()), strict=True)
    ]


def _opinion(teacher: Teacher, path: Path) -> list[list[float]]:
    """Rows of x, y, width, height and score."""
    image = cv2.imread(str(path))
    if image is None:
        raise DataError(f"{path}: not an image that OpenCV can decode")
    opinions = [teacher.look(image, zoom) for zoom in ZOOMS]
    rows = np.concatenate([np.column_stack([each.boxes, each.scores]) for each in opinions])
    return [list(map(float, row)) for row in rows.round(2)]


def screened(photo: Photo, opinion: np.ndarray) -> Photo:
    seen = opinion[:, :4]
    scores = opinion[:, 4]
    is_same = iou(seen[:, None], photo.boxes[None]) >= SAME_FACE
    is_faint = (is_same * scores[:, None]).max(0, initial=0) < FAINTEST_FACE
    unlabelled = seen[(scores >= UNLABELLED_FACE) & ~is_same.any(1)]
    no_points = np.full((len(unlabelled), 5, 2), np.nan, np.float32)
    return replace(
        photo,
        boxes=np.concatenate([photo.boxes, unlabelled]),
        points=np.concatenate([photo.points, no_points]),
        ignored=np.concatenate([photo.ignored | is_faint, np.ones(len(unlabelled), bool)]),
    )
