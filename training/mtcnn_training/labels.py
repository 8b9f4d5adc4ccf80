"""Reads the label formats: WIDER's own, JSON Lines, and Sun, Wang and Tang's portrait list."""

import codecs
import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

NO_POINTS = [float("nan")] * 10
KEYPOINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")


class DataError(Exception):
    """A label file or photo that cannot be used. The message names it."""


@dataclass
class Photo:
    path: Path
    boxes: np.ndarray  # [n, 4] as x, y, width, height
    points: np.ndarray  # [n, 5, 2], NaN where unlabelled
    ignored: np.ndarray  # [n], neither face nor background
    exhaustive: bool = True  # every face is labelled, so the rest is background

    def has_no_points(self) -> bool:
        return bool(np.isnan(self.points).all())


def photo_of(path: Path, faces: list[tuple[list[float], list[float], bool]]) -> Photo:
    boxes = np.array([f[0] for f in faces], np.float32).reshape(len(faces), 4)
    points = np.array([f[1] for f in faces], np.float32).reshape(len(faces), 5, 2)
    ignored = np.array([f[2] for f in faces], bool) | (boxes[:, 2:] <= 0).any(1)
    return Photo(path, boxes, points, ignored)


def read_text(path: Path) -> str:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError as error:
        raise DataError(f"{path}: save it as UTF-8 ({error})") from error


def _lines(path: Path) -> list[tuple[int, str]]:
    numbered = enumerate(read_text(path).splitlines(), 1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def is_set(entry: dict[str, Any], flag: str) -> bool:
    value = entry.get(flag)
    if isinstance(value, str):
        raise ValueError(f"{flag} should be 0 or 1, not the text {value!r}")
    return bool(value)


def record_photo(record: dict[str, Any], folder: Path) -> Photo:
    def points(face: dict[str, Any]) -> list[float]:
        named = face.get("keypoints")
        listed = named and [value for name in KEYPOINTS for value in named[name]]
        return face.get("landmarks") or listed or NO_POINTS

    faces = [(face["box"], points(face), is_set(face, "invalid")) for face in record["faces"]]
    return photo_of(folder / record["file"], faces)


def read_json_lines(labels: Path, folder: Path) -> list[Photo]:
    photos = []
    for number, line in _lines(labels):
        try:
            photos.append(record_photo(json.loads(line), folder))
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{labels}, line {number}: {error!r}") from error
    return photos


def read_wider(root: Path) -> list[Photo]:
    labels = root / "wider_face_split" / "wider_face_train_bbx_gt.txt"
    return read_wider_list(labels, root / "WIDER_train" / "images")


def read_wider_list(labels: Path, folder: Path) -> list[Photo]:
    lines = iter(_lines(labels))
    photos = []
    for number, name in lines:
        # A photo with no face may still have one row, of zeros.
        if set(name.split()) == {"0"}:
            continue
        try:
            count = int(next(lines)[1])
            rows = [[float(v) for v in next(lines)[1].split()] for _ in range(count)]
            faces = [(row[:4], NO_POINTS, any(row[7:8])) for row in rows]
            photos.append(photo_of(folder / name, faces))
        except (ValueError, StopIteration) as error:
            raise DataError(f"{labels}, entry at line {number}: {error!r}") from error
    return photos


def read_portrait_points(listing: Path) -> list[tuple[Path, np.ndarray]]:
    """Each portrait of Sun, Wang and Tang's list, and its five points."""
    portraits = []
    for number, line in _lines(listing):
        name, *values = line.split()
        try:
            points = np.array(values[4:], np.float32).reshape(5, 2)
        except ValueError as error:
            raise DataError(f"{listing}, line {number}: {error!r}") from error
        portraits.append((listing.parent / name.replace("\\", "/"), points))
    return portraits
