"""The calls of facenet-pytorch's `MTCNN`."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._images import Image, Pixels, batch_of, find_all, load_rgb
from ._settings import Settings

SavePath = str | os.PathLike[str]
_Self = TypeVar("_Self", bound="FacenetCalls")
_METHODS = ("largest", "probability", "center_weighted_size", "largest_over_threshold")


class FacenetCalls(Settings):
    def detect(
        self,
        img: Image | Sequence[Image],
        landmarks: bool = False,
        *,
        bgr: bool = False,
        **options: Any,
    ) -> tuple[Any, ...]:
        """Answers as facenet-pytorch does: boxes (n, 4) as corners, probabilities (n,) and, with
        `landmarks`, points (n, 5, 2). With no face they are `None`, `[None]` and `None`."""
        found = find_all(self._detector(options), img, bgr)
        results = [self._as_arrays(faces)[: 3 if landmarks else 2] for faces, _ in found]
        return results[0] if batch_of(img) is None else _columns(results, 3 if landmarks else 2)

    def _as_arrays(self, faces: list[_native._Face]) -> tuple[Any, ...]:
        if not faces:
            return _no_face()
        if self.select_largest:
            faces.sort(key=lambda face: (face[0][0] - face[0][2]) * (face[0][3] - face[0][1]))
        return tuple(np.array([face[part] for face in faces], np.float32) for part in range(3))

    def forward(
        self,
        img: Image | Sequence[Image],
        save_path: SavePath | Sequence[SavePath] | None = None,
        return_prob: bool = False,
    ) -> Any:
        """The chosen face as (3, size, size), or with `keep_all` each as (n, 3, size, size), or
        None. They are float32: tensors if torch is installed, and otherwise arrays."""
        batch = batch_of(img)
        detector = self._detector({})
        # Decoded once, for all three steps.
        pixels: Any = (
            load_rgb(detector, img)
            if batch is None
            else [load_rgb(detector, image, item) for item, image in enumerate(batch)]
        )
        boxes, probabilities, points = self.detect(pixels, landmarks=True)
        if not self.keep_all:
            method = self.selection_method or ("largest" if self.select_largest else "probability")
            boxes, probabilities, _ = self.select_boxes(
                boxes, probabilities, points, pixels, method
            )
        faces = self.extract(pixels, boxes, save_path)
        return (faces, probabilities) if return_prob else faces

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """As `forward`, which a subclass may replace."""
        return self.forward(*arguments, **named)

    def select_boxes(
        self,
        all_boxes: Any,
        all_probs: Any,
        all_points: Any,
        imgs: Image | Sequence[Image],
        method: str = "probability",
        threshold: float = 0.9,
        center_weight: float = 2.0,
    ) -> tuple[Any, ...]:
        """One face of each image, from what `detect` returned with `landmarks`."""
        if method not in _METHODS:
            raise ValueError(f"the selection method must be one of {_METHODS}, not {method!r}")

        def chosen(boxes: Any, probs: Any, points: Any, image: Any) -> tuple[Any, ...]:
            if boxes is None:
                return _no_face()
            boxes, probs, points = (np.asarray(each, np.float32) for each in (boxes, probs, points))
            merits = probs if method == "probability" else (boxes[:, 2:] - boxes[:, :2]).prod(1)
            if method == "center_weighted_size":
                size = load_rgb(self._detector({}), image).shape[1::-1]
                offsets = (boxes[:, :2] + boxes[:, 2:] - size) / 2
                merits = merits - center_weight * np.square(offsets).sum(1)
            if method == "largest_over_threshold":
                if not (probs > threshold).any():
                    return _no_face()
                merits = np.where(probs > threshold, merits, -1)
            best = [merits.argmax()]
            return boxes[best], probs[best], points[best]

        batch = batch_of(imgs)
        if batch is None:
            box, probability, points = chosen(all_boxes, all_probs, all_points, imgs)
            return box, probability[0], points
        rows = [chosen(*each) for each in zip(all_boxes, all_probs, all_points, batch, strict=True)]
        if all(box is not None for box, _, _ in rows):
            return tuple(np.array([row[part] for row in rows]) for part in range(3))
        return _columns(rows, 3)

    def extract(
        self,
        img: Image | Sequence[Image],
        batch_boxes: Any,
        save_path: SavePath | Sequence[SavePath] | None = None,
    ) -> Any:
        """The faces in these boxes, as `forward` returns them. They are saved before they are
        standardised, and the second of an image as `name_2.png`."""
        batch = batch_of(img)
        images: list[Any] = [img] if batch is None else batch
        paths = [save_path] if isinstance(save_path, str | os.PathLike) else save_path
        if paths is not None and len(paths) != len(images):
            raise ValueError(f"{len(images)} images need as many save paths, not {len(paths)}")
        all_boxes = [batch_boxes] if batch is None else batch_boxes
        faces = [
            None if boxes is None else self._extract(image, boxes, paths[item] if paths else None)
            for item, (image, boxes) in enumerate(zip(images, all_boxes, strict=True))
        ]
        return faces[0] if batch is None else faces

    def _extract(self, image: Image, boxes: Any, path: SavePath | None) -> Any:
        pixels = load_rgb(self._detector({}), image)
        corners = np.asarray(boxes, np.float64).reshape(-1, 4)[: None if self.keep_all else 1]
        if not len(corners):
            return None
        crops = cut_out(pixels, corners, self.image_size, self.margin)
        for number, crop in enumerate(crops if path else [], 1):
            first = Path(path or "")
            _native.save(crop, first.with_stem(f"{first.stem}_{number}") if number > 1 else first)
        faces = np.ascontiguousarray(np.stack(crops).transpose(0, 3, 1, 2), np.float32)
        faces = fixed_image_standardization(faces) if self.post_process else faces
        return _as_tensor(faces if self.keep_all else faces[0])

    def eval(self: _Self) -> _Self:
        """It is never in any other mode."""
        return self

    def to(self: _Self, device: object) -> _Self:
        """As setting `device`."""
        self.device = device
        return self


def fixed_image_standardization(image: Any) -> Any:
    """From 0 to 255, to the range that FaceNet's models take."""
    return (image - 127.5) / 128


def cut_out(pixels: Pixels, corners: NDArray[np.float64], size: int, margin: float) -> list[Pixels]:
    """The margin is in the crop's pixels, half on each side, and boxes end on whole pixels."""
    if not 0 <= margin < size:
        raise ValueError(f"margin must be from 0 to under image_size, {size}, not {margin}")
    growth = (corners[:, 2:] - corners[:, :2]) * margin / (size - margin) / 2
    starts = np.floor(corners[:, :2] - growth).clip(min=0)
    ends = np.floor(np.minimum(corners[:, 2:] + growth, pixels.shape[1::-1]))
    marks = [
        (box, None, False) for box in np.hstack([starts, (ends - starts).clip(min=1)]).tolist()
    ]
    return _native.crop(pixels, marks, {"size": (size, size), "stretch": True})


def _no_face() -> tuple[Any, ...]:
    return None, np.array([None]), None


def _columns(rows: list[tuple[Any, ...]], count: int) -> tuple[Any, ...]:
    columns = tuple(np.empty(len(rows), object) for _ in range(count))
    for index, row in enumerate(rows):
        for column, value in zip(columns, row, strict=True):
            column[index] = value
    return columns


def _as_tensor(array: NDArray[np.float32]) -> Any:
    try:
        return importlib.import_module("torch").from_numpy(array)
    except ImportError:
        return array
