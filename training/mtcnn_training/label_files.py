"""Reads any file of labels that `mtcnn eval` takes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2

from .labels import (
    NO_POINTS,
    DataError,
    Photo,
    is_set,
    photo_of,
    read_text,
    read_wider_list,
    record_photo,
)

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
# What labelling tools leave among YOLO's labels.
NOT_LABELS = {"classes.txt", "train.txt", "val.txt", "test.txt", "README.txt"}


def read_labels(labels: Path, folder: Path) -> list[Photo]:
    """Each label is tied to the photo under `folder` whose path ends most like its own."""
    if labels.is_dir():
        return _yolo(labels, _Finder(folder, by_stem=True))
    text = read_text(labels)
    is_json = text.lstrip().startswith(("{", "["))
    photos = list(_json(labels, text)) if is_json else read_wider_list(labels, Path())
    finder = _Finder(folder, by_stem=False)
    return [replace(photo, path=finder.find(photo.path, labels)) for photo in photos]


class _Finder:
    def __init__(self, folder: Path, by_stem: bool) -> None:
        self.by_stem = by_stem
        self.paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES)
        self.by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.paths:
            self.by_name[self._parts(path)[0]].append(path)

    def _parts(self, path: Path) -> list[str]:
        return re.split(r"[/\\]", str(path.with_suffix("") if self.by_stem else path))[::-1]

    def find(self, name: Path, labels: Path) -> Path:
        found = self.by_name[self._parts(name)[0]]
        for depth, part in enumerate(self._parts(name)):
            closer = [path for path in found if self._parts(path)[depth : depth + 1] == [part]]
            if not closer:
                break
            found = closer
        if len(found) != 1:
            raise DataError(f"{labels}: {name} matches {len(found)} photos, and must match one")
        return found[0]


def _json(labels: Path, text: str) -> Iterator[Photo]:
    """Values follow one another, on one line or indented over many."""
    decoder = json.JSONDecoder()
    next_value = re.compile(r"\S")
    end = 0
    while start := next_value.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            for item in value if isinstance(value, list) else [value]:
                yield from _photos_in(item)
        except (ValueError, KeyError, TypeError) as error:
            line = text.count("\n", 0, start.start()) + 1
            raise DataError(f"{labels}, line {line}: {error!r}") from error


def _photos_in(item: dict[str, Any]) -> list[Photo]:
    if "annotations" in item:
        return _coco(item)
    if "boxes" in item:
        return [photo_of(Path(item["file"]), [(box, NO_POINTS, False) for box in item["boxes"]])]
    return [] if "error" in item or item.get("frame") else [record_photo(item, Path())]


def _coco(data: dict[str, Any]) -> list[Photo]:
    annotations = data["annotations"]
    wanted = {each.get("category_id") for each in annotations}
    if len(wanted) > 1:
        is_face = re.compile(r"(?<![a-z])faces?(?![a-z])", re.I).search
        wanted = {each["id"] for each in data.get("categories", []) if is_face(each["name"])}
        if not wanted:
            raise ValueError("it has several categories, and none is named face")
    faces: dict[Any, list[Any]] = {image["id"]: [] for image in data["images"]}
    for each in annotations:
        if each.get("category_id") in wanted:
            is_ignored = is_set(each, "iscrowd") or is_set(each, "ignore")
            faces[each["image_id"]].append((each["bbox"], _coco_points(each), is_ignored))
    return [photo_of(Path(image["file_name"]), faces[image["id"]]) for image in data["images"]]


def _coco_points(annotation: dict[str, Any]) -> list[float]:
    """Five, as `mtcnn detect` writes them: left is the subject's, and so the image's right."""
    values = annotation.get("keypoints") or []
    if len(values) != 15 or not all(values[2::3]):
        return NO_POINTS
    return [values[3 * point + axis] for point in (1, 0, 2, 4, 3) for axis in (0, 1)]


def _yolo(labels: Path, finder: _Finder) -> list[Photo]:
    """A photo with no file of labels has no face."""
    photos = {path: photo_of(path, []) for path in finder.paths}
    classes = set()
    for file in sorted(labels.rglob("*.txt")):
        if file.name in NOT_LABELS or file.name.startswith("._"):
            continue
        path = finder.find(file.relative_to(labels), labels)
        image = cv2.imread(str(path))
        if image is None:
            raise DataError(f"{path}: not an image that OpenCV can decode")
        down, across = image.shape[:2]
        faces = []
        for row in filter(None, map(str.split, read_text(file).splitlines())):
            try:
                own_class, x, y, width, height = map(float, row[:5])
            except ValueError as error:
                raise DataError(f"{file}: {error}") from error
            classes.add(own_class)
            if len(classes) > 1 or max(x, y, width, height) > 1.5:
                raise DataError(f"{file}: labels are of one class, in shares of the photo")
            box = [(x - width / 2) * across, (y - height / 2) * down, width * across, height * down]
            faces.append((box, NO_POINTS, False))
        photos[path] = photo_of(path, faces)
    return list(photos.values())
