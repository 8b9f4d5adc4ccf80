"""Draws faces, in place of the `mtcnn` package's helper."""

from typing import Any

from .. import _native
from .._faces import marks_of
from .._images import Image, Pixels, load_rgb
from .._options import Options, native_detector

__all__ = ["plot"]


def plot(image: Image, detection: Any, input_as_width_height: bool = True) -> Pixels:
    """A uint8 copy with the boxes and keypoints of one of `detect_faces`'s faces, or of a list of
    them. Give `input_as_width_height=False` for `box_format="xyxy"`."""
    marks = marks_of(detection)
    if not input_as_width_height:
        marks = [((x, y, x2 - x, y2 - y), points, keep) for (x, y, x2, y2), points, keep in marks]
    return _native.draw(load_rgb(native_detector(None, Options(), False), image), marks)
