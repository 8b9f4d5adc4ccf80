"""Turns folders of photos without usable boxes into small, model-labelled copies."""

import json
import logging
from collections.abc import Container, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

from .geometry import iou
from .labels import DataError, read_portrait_points
from .teacher import Opinion, Teacher

SUFFIXES = {".jpg", ".jpeg", ".png"}
JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 75, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
# A box that someone else also drew, in whatever convention, needs no more than this IoU.
CONFIRMING_IOU = 0.3
# The teacher misses people who lie down or tumble, who must not be learnt as background. So it
# looks again at the other turns, for large faces only.
TURNED_ZOOM = 0.5
TURNED_FACE = 0.45

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kind:
    """How one kind of photo is stored, and how far the teacher is believed."""

    name: str
    longest_side: int
    zoom: float
    sure: float  # from this score, a face
    doubtful: float  # from this score, neither face nor background
    has_turned_faces: bool = False


PORTRAITS = Kind("portraits", longest_side=256, zoom=0.75, sure=0.55, doubtful=0.2)
PEOPLE = Kind("people", longest_side=512, zoom=1, sure=0.5, doubtful=0.2, has_turned_faces=True)
MASKED = Kind("masked", longest_side=512, zoom=1, sure=0.5, doubtful=0.2)
THINGS = Kind("things", longest_side=384, zoom=1, sure=0.7, doubtful=0.4)
# The teacher takes many pets for faces, so it only saves their owners from being background.
ANIMALS = Kind("animals", longest_side=320, zoom=1, sure=2, doubtful=0.72)


@dataclass(frozen=True)
class Sample:
    """A photo, and what is known of it already."""

    path: Path
    boxes_file: Path | None = None  # Pascal VOC
    points: np.ndarray | None = None  # [5, 2], of one face


def samples_in(folder: Path) -> list[Sample]:
    """Every photo under a folder, with the Pascal VOC file of the same name if there is one."""
    files = sorted(folder.rglob("*"))
    boxes_files = {path.stem: path for path in files if path.suffix == ".xml"}
    photos = [path for path in files if path.suffix.lower() in SUFFIXES]
    if not photos:
        raise DataError(f"{folder}: no JPEG or PNG photos")
    return [Sample(path, boxes_files.get(path.stem)) for path in photos]


def portrait_samples(listing: Path) -> list[Sample]:
    return [Sample(path, points=points) for path, points in read_portrait_points(listing)]


def copy_name(number: int) -> str:
    return f"{number}.jpg"


def teach(
    teacher: Teacher, kind: Kind, samples: Iterable[Sample], folder: Path, threads: int
) -> None:
    """Writes the copies and, last, their `labels.jsonl`."""
    folder.mkdir(parents=True, exist_ok=True)

    def label(numbered: tuple[int, Sample]) -> str:
        number, sample = numbered
        return json.dumps(_copy_and_label(teacher, kind, sample, folder / copy_name(number)))

    with ThreadPoolExecutor(threads) as pool:
        lines = list(pool.map(label, enumerate(samples)))
    partial = folder / "labels.partial"
    partial.write_text("\n".join(lines))
    partial.replace(folder / "labels.jsonl")
    log.info("labelled %d photos in %s", len(lines), folder)


def _copy_and_label(teacher: Teacher, kind: Kind, sample: Sample, copy: Path) -> dict[str, Any]:
    image = cv2.imread(str(sample.path))
    if image is None:
        raise DataError(f"{sample.path}: not an image that OpenCV can decode")
    scale = min(kind.longest_side / max(image.shape), 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(copy), image, JPEG_OPTIONS)

    opinion = teacher.look(image, kind.zoom)
    faces = [
        {"box": box.round(1).tolist(), "invalid": int(score < kind.sure)}
        for box, score in zip(opinion.boxes, opinion.scores, strict=True)
    ]
    confirmed = set()
    for box in drawn_boxes(sample) * scale:
        index = _best_match(opinion, box)
        if index is None:
            faces.append({"box": box.round(1).tolist(), "invalid": 1})
            index = len(faces) - 1
        else:
            faces[index]["invalid"] = 0
        confirmed.add(index)
    if sample.points is not None:
        points = sample.points * scale
        spread = points.std(0).mean()
        around = np.concatenate([points.mean(0) - 2.3 * spread, [4.6 * spread] * 2])
        index = _best_match(opinion, around)
        if index is not None:
            faces[index] |= {"invalid": 0, "landmarks": points.round(2).ravel().tolist()}
            confirmed.add(index)
    kept = confirmed.union(np.flatnonzero(opinion.scores >= kind.doubtful).tolist())
    faces = [faces[i] for i in sorted(kept)]
    if kind.has_turned_faces:
        _add_turned_faces(faces, teacher.look_turned(image, TURNED_ZOOM))
    return {"file": copy.name, "source": sample.path.name, "faces": faces}


def _add_turned_faces(faces: list[dict[str, Any]], turned: Opinion) -> None:
    for box in turned.boxes[turned.scores >= TURNED_FACE]:
        known = np.array([face["box"] for face in faces]).reshape(-1, 4)
        if not (iou(known, box[None]) >= CONFIRMING_IOU).any():
            faces.append({"box": box.round(1).tolist(), "invalid": 1})


def _best_match(opinion: Opinion, box: np.ndarray) -> int | None:
    matches = np.flatnonzero(iou(opinion.boxes, box[None]) >= CONFIRMING_IOU)
    return int(matches[0]) if len(matches) else None


def drawn_boxes(sample: Sample, names: Container[str] | None = None) -> np.ndarray:
    """Those in its Pascal VOC file: all of them, or the objects with these names."""
    if sample.boxes_file is None:
        return np.zeros((0, 4))
    try:
        rows = [
            [float(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
            for thing in ElementTree.parse(sample.boxes_file).iter("object")
            if names is None or thing.findtext("name") in names
            for box in thing.iter("bndbox")
        ]
    except (ElementTree.ParseError, ValueError) as error:
        raise DataError(f"{sample.boxes_file}: {error}") from error
    corners = np.array(rows).reshape(-1, 4)
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
