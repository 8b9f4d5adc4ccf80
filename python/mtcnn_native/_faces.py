"""Faces in the shapes that callers get them, and hand them back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

KEYPOINTS = tuple(_native.KEYPOINTS)

Face = dict[str, Any]
BoxFormat = Literal["xywh", "xyxy"]
GivenFaces: TypeAlias = Sequence[Any] | NDArray[Any]


def as_dictionary(face: _native._Face, box_format: BoxFormat = "xywh") -> Face:
    corners, confidence, points, rotation = face
    left, top, right, bottom = map(round, corners)
    far = [right, bottom] if box_format == "xyxy" else [right - left, bottom - top]
    keypoints = {name: [round(x), round(y)] for name, (x, y) in zip(KEYPOINTS, points, strict=True)}
    result: Face = {"box": [left, top, *far], "confidence": confidence, "keypoints": keypoints}
    return result if rotation is None else result | {"rotation": rotation}


def as_rows(per_image: list[list[_native._Face]], box_format: BoxFormat) -> NDArray[np.float64]:
    """The image's number, the box, the confidence, five x and five y."""
    rows = []
    for number, faces in enumerate(per_image):
        for (left, top, right, bottom), confidence, points, _ in faces:
            far = [right, bottom] if box_format == "xyxy" else [right - left, bottom - top]
            rows.append([number, left, top, *far, confidence, *np.transpose(points).ravel()])
    return np.array(rows, np.float64).reshape(-1, 16)


def within(face: _native._Face, size: tuple[int, int]) -> _native._Face:
    """With its keypoints moved inside an image of this width and height."""
    corners, confidence, points, rotation = face
    return corners, confidence, np.clip(points, 0, np.subtract(size, 1)).tolist(), rotation


def marks_of(faces: GivenFaces | Face) -> list[_native._Mark]:
    """From `detect_faces`'s dictionaries, `detect`'s tuple, or `detect`'s boxes alone."""
    if isinstance(faces, Mapping):
        faces = [faces]
    if all(isinstance(face, Mapping) for face in faces):
        return [_mark_of(face) for face in faces]
    points = None
    if isinstance(faces, tuple) and len(faces) in (2, 3) and np.ndim(faces[0]) != 1:
        points = faces[2] if len(faces) == 3 else None
        faces = [] if faces[0] is None else faces[0]
    corners = np.atleast_2d(np.asarray(faces, np.float64))
    if corners.size == 0:
        return []
    if corners.shape[1:] != (4,):
        raise ValueError(f"boxes are rows of left, top, right and bottom, not {corners.shape}")
    all_points = [None] * len(corners) if points is None else np.asarray(points, float).tolist()
    return [
        ((left, top, right - left, bottom - top), own, False)
        for (left, top, right, bottom), own in zip(corners.tolist(), all_points, strict=True)
    ]


def _mark_of(face: Mapping[str, Any]) -> _native._Mark:
    named = face.get("keypoints")
    points = [named[name] for name in KEYPOINTS] if named else None
    return face["box"], points, bool(face.get("keep"))
