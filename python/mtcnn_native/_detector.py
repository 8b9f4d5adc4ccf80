"""The `MTCNN` class."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np

from . import _native
from ._images import Image, Pixels, Unencoded, batch_of, find_faces, load
from ._options import Options, Weights, as_text, native_detector

KEYPOINTS = tuple(_native.KEYPOINTS)

Face = dict[str, Any]
BoxFormat = Literal["xywh", "xyxy"]


class MTCNN:
    """Finds faces. It can be shared by threads, pickled, and used after `fork`.

    The options, given here or to any one call: `min_face_size`, `max_face_size` (pixels, or a
    share such as "5%"), `threshold`, `scale_factor`, `threshold_pnet`, `threshold_rnet`,
    `threshold_onet`, `min_confidence`, `prewhiten`, `select`, `any_rotation`, `max_pixels` and
    `threads`.

    `model` is a built-in model's name, or a folder of weights. `thresholds`, `factor`,
    `select_largest`, `keep_all` and `device` are facenet-pytorch's names; `keep_all` has no effect
    on `detect`, there or here.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        thresholds: Sequence[float] | None = None,
        factor: float | None = None,
        select_largest: bool = True,
        keep_all: bool = True,
        device: object = None,
        **options: Any,
    ) -> None:
        if device is not None and not str(device).lower().startswith("cpu"):
            raise ValueError(f"mtcnn_native runs on the CPU, so device cannot be {device!r}")
        if thresholds is not None:
            if len(thresholds) != 3:
                raise ValueError(f"thresholds must be three numbers, not {thresholds!r}")
            names = ("threshold_pnet", "threshold_rnet", "threshold_onet")
            options = dict(zip(names, thresholds, strict=True)) | options
        if factor is not None:
            options.setdefault("scale_factor", factor)
        # The weights, not their folder, so that a pickle works on another machine.
        self._weights: Weights = None
        if model is not None:
            self._weights = tuple(_native.Model.read(os.fspath(model)))
        self._options = Options().updated(options)
        self._select_largest = select_largest
        self._detector({})

    def _detector(
        self, changes: dict[str, Any], *, for_anonymizing: bool = False
    ) -> _native.Detector:
        return native_detector(self._weights, self._options.updated(changes), for_anonymizing)

    @overload
    def detect_faces(
        self, image: Image, *, box_format: BoxFormat = ..., bgr: bool = ..., **options: Any
    ) -> list[Face]: ...

    @overload
    def detect_faces(
        self,
        image: list[Any] | tuple[Image, ...],
        *,
        box_format: BoxFormat = ...,
        bgr: bool = ...,
        **options: Any,
    ) -> list[list[Face]]: ...

    def detect_faces(
        self, image: Any, *, box_format: BoxFormat = "xywh", bgr: bool = False, **options: Any
    ) -> list[Face] | list[list[Face]]:
        """Answers as the `mtcnn` package does: for each face its `box`, `confidence` and
        `keypoints`, in whole pixels. A list of images gives a list of lists."""
        if box_format not in ("xywh", "xyxy"):
            raise ValueError(f'box_format must be "xywh" or "xyxy", not {box_format!r}')
        detector = self._detector(options)
        batch = batch_of(image)
        results = [
            [_as_dictionary(face, box_format) for face in find_faces(detector, each, bgr)]
            for each in ([image] if batch is None else batch)
        ]
        return results[0] if batch is None else results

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
        detector = self._detector(options)
        batch = batch_of(img)
        images: list[Any] = [img] if batch is None else batch
        results = [self._as_arrays(find_faces(detector, each, bgr)) for each in images]
        parts = range(3 if landmarks else 2)
        if batch is None:
            return tuple(results[0][part] for part in parts)
        columns = tuple(np.empty(len(results), object) for _ in parts)
        for index, result in enumerate(results):
            for part in parts:
                columns[part][index] = result[part]
        return columns

    def crop(
        self,
        image: Unencoded,
        faces: Sequence[Mapping[str, Any]] | None = None,
        *,
        size: int | tuple[int, int] | None = None,
        margin: float | str | None = None,
        align: Literal["none", "eyes", "arcface"] | None = None,
        stretch: bool = False,
        bgr: bool = False,
        **options: Any,
    ) -> list[Pixels]:
        """Each face, cut out as `mtcnn crop` does and with its defaults. `size` is a side, or
        (width, height). `faces` are dictionaries like `detect_faces`'s; without them, faces are
        detected."""
        pixels, marks = _pixels_and_marks(self._detector(options), image, faces, bgr)
        sides = size if size is None or isinstance(size, Sequence) else (size, size)
        crops = _native.crop(pixels, marks, sides, as_text(margin), align, stretch)
        return [_shaped_like(image, crop) for crop in crops]

    def anonymize(
        self,
        image: Unencoded,
        faces: Sequence[Mapping[str, Any]] | None = None,
        *,
        method: Literal["blur", "pixelate", "solid"] | None = None,
        shape: Literal["ellipse", "box"] | None = None,
        grow: float | None = None,
        bgr: bool = False,
        **options: Any,
    ) -> Pixels:
        """A copy with the faces hidden, as by `mtcnn anonymize`. A detector misses some faces."""
        pixels, marks = _pixels_and_marks(
            self._detector(options, for_anonymizing=True), image, faces, bgr
        )
        return _shaped_like(image, _native.anonymize(pixels, marks, method, shape, grow))

    def _as_arrays(self, faces: list[_native._Face]) -> tuple[Any, Any, Any]:
        if not faces:
            return None, np.array([None]), None
        if self._select_largest:
            faces.sort(key=lambda face: (face[0][0] - face[0][2]) * (face[0][3] - face[0][1]))
        boxes, scores, points = (
            np.array([f[part] for f in faces], np.float32) for part in range(3)
        )
        return boxes, scores, points


def _as_dictionary(face: _native._Face, box_format: BoxFormat) -> Face:
    corners, confidence, points, rotation = face
    left, top, right, bottom = map(round, corners)
    far = [right, bottom] if box_format == "xyxy" else [right - left, bottom - top]
    keypoints = {name: [round(x), round(y)] for name, (x, y) in zip(KEYPOINTS, points, strict=True)}
    result: Face = {"box": [left, top, *far], "confidence": confidence, "keypoints": keypoints}
    return result if rotation is None else result | {"rotation": rotation}


def _pixels_and_marks(
    detector: _native.Detector,
    image: Unencoded,
    faces: Sequence[Mapping[str, Any]] | None,
    bgr: bool,
) -> tuple[Pixels, list[_native._Mark]]:
    pixels = load(detector, image)
    if faces is not None:
        return pixels, [
            (f["box"], [f["keypoints"][name] for name in KEYPOINTS] if f.get("keypoints") else None)
            for f in faces
        ]
    found = find_faces(detector, pixels, bgr and hasattr(image, "__array__"))
    return pixels, [((x, y, x2 - x, y2 - y), points) for (x, y, x2, y2), _, points, _ in found]


def _shaped_like(image: object, result: Pixels) -> Pixels:
    keeps_axis = result.shape[2] > 1 or getattr(image, "ndim", None) == 3
    return result if keeps_axis else result[:, :, 0]
