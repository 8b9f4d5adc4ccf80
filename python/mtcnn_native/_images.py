"""Hands each kind of image that callers have to the native code."""

from __future__ import annotations

import os
import warnings
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Pixels: TypeAlias = NDArray[np.uint8]


class _PillowImage(Protocol):
    def convert(self, mode: str, /) -> Any: ...


class _ArrayLike(Protocol):
    def __array__(self) -> NDArray[Any]: ...


Unencoded: TypeAlias = str | os.PathLike[str] | _PillowImage | _ArrayLike
Image: TypeAlias = Unencoded | bytes | bytearray | memoryview


class DamagedImageWarning(UserWarning):
    """Only part of an image decoded, so faces may be missing."""


def batch_of(images: Any) -> list[Image] | None:
    """The images of a list, a tuple or a 4-d array, or None for a single image."""
    if isinstance(images, list | tuple) or getattr(images, "ndim", None) == 4:
        return list(images)
    return None


def is_pillow(image: object) -> bool:
    return hasattr(image, "convert") and hasattr(image, "getbands")


def pixels_of(image: Any) -> Pixels:
    """A [height, width, channels] view, made without a copy where the image is an array."""
    if is_pillow(image):
        if image.mode == "F" or image.mode.startswith("I"):
            image = _narrowed(np.asarray(image))
        elif image.mode not in ("L", "RGB", "RGBA"):
            image = image.convert("RGB")
    elif not hasattr(image, "__array__"):
        raise TypeError(f"an image is a path, an array or a PIL image, not {type(image).__name__}")
    array = np.asarray(image)
    if array.dtype != np.uint8:
        raise TypeError(f"pixels must be uint8, from 0 to 255, not {array.dtype}")
    if array.ndim == 2:
        return array[:, :, None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise ValueError(
            f"pixels must be (height, width) or (height, width, 1 to 4 channels), not {array.shape}"
        )
    return array


def _narrowed(samples: NDArray[Any]) -> Pixels:
    """Deep grey as a file of it is read. Pillow's own conversion would clip it."""
    samples = np.nan_to_num(samples.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(samples.max(initial=0))
    whites = (1, 255, 1023, 4095, 16383, 65535)
    white = next((white for white in whites if brightest <= white), brightest)
    return np.asarray(samples * (255 / white) + 0.5, np.uint8)


def load(detector: _native.Detector, image: Unencoded) -> Pixels:
    if not isinstance(image, str | os.PathLike):
        return pixels_of(image)
    pixels, damage = detector.load(os.fspath(image))
    _warn(os.fspath(image), damage)
    return pixels


def find_faces(detector: _native.Detector, image: Image, bgr: bool) -> list[_native._Face]:
    name = "the image"
    if isinstance(image, str | os.PathLike):
        name = os.fspath(image)
        faces, damage = detector.detect_path(name)
    elif isinstance(image, bytes | bytearray | memoryview):
        faces, damage = detector.detect_bytes(bytes(image))
    else:
        pixels = pixels_of(image)
        bgr = bgr and not is_pillow(image)
        if pixels.shape[2] == 3 and pixels.strides[2] == -1:
            # The usual `frame[..., ::-1]` is the other colour order, and needs no copy.
            pixels = pixels[..., ::-1]
            bgr = not bgr
        faces, damage = detector.detect_array(pixels, bgr)
    _warn(name, damage)
    return faces


def _warn(name: str, damage: list[str]) -> None:
    for message in damage:
        warnings.warn(f"{name}: {message}", DamagedImageWarning, stacklevel=5)
