"""Hands each kind of image that callers have to the native code."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Pixels: TypeAlias = NDArray[np.uint8]

_OVERSHOOT = 0.2
# A list goes to the native code in parts, so that few of its images are converted at once.
_IMAGES_PER_THREAD = 8


class _PillowImage(Protocol):
    def convert(self, mode: str, /) -> Any: ...


class _ArrayLike(Protocol):
    def __array__(self) -> NDArray[Any]: ...


Unencoded: TypeAlias = str | os.PathLike[str] | _PillowImage | _ArrayLike
Image: TypeAlias = Unencoded | bytes | bytearray | memoryview


class DamagedImageWarning(UserWarning):
    """Only part of an image decoded, so faces may be missing."""


class PixelRangeError(TypeError, ValueError):
    """Pixels that are not from 0 to 255, by their type or by their values."""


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
        elif image.mode == "La":
            image = image.convert("LA")
        elif image.mode not in ("L", "RGB", "RGBA"):
            image = image.convert("RGB")
    elif not hasattr(image, "__array__"):
        raise TypeError(f"an image is a path, an array or a PIL image, not {type(image).__name__}")
    array = np.asarray(image.detach().cpu() if hasattr(image, "detach") else image)
    if array.ndim == 2:
        array = array[:, :, None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise ValueError(
            f"pixels must be (height, width) or (height, width, 1 to 4 channels), not {array.shape}"
        )
    return array if array.dtype == np.uint8 else _rounded(array)


def _rounded(array: NDArray[Any]) -> Pixels:
    if array.dtype.kind not in "fiu":
        raise PixelRangeError(f"pixels must be numbers from 0 to 255, not {array.dtype}")
    low = array.min(initial=0)
    high = array.max(initial=0)
    if array.dtype.kind == "f" and low >= 0 and 0 < high <= 1:
        raise PixelRangeError(
            f"these {array.dtype} pixels are from 0 to 1, and must be from 0 to 255: "
            "multiply them by 255"
        )
    # Resizing floats overshoots a little. Standardised ones are small, and half are negative.
    slack = _OVERSHOOT * high if array.dtype.kind == "f" else 0
    if not (low >= -slack and high <= 255 + slack and np.isfinite(high)):
        raise PixelRangeError(
            f"pixels must be from 0 to 255, and these {array.dtype} are from {low} to {high}"
        )
    return np.asarray(np.rint(array).clip(0, 255), np.uint8)


def _narrowed(samples: NDArray[Any]) -> Pixels:
    """Deep grey as a file of it is read. Pillow's own conversion would clip it."""
    samples = np.nan_to_num(samples.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(samples.max(initial=0))
    whites = (1, 255, 1023, 4095, 16383, 65535)
    white = next((white for white in whites if brightest <= white), brightest)
    return np.asarray(samples * (255 / white) + 0.5, np.uint8)


def load(detector: _native.Detector, image: Image) -> Pixels:
    if not isinstance(image, str | os.PathLike | bytes | bytearray | memoryview):
        return pixels_of(image)
    source, _ = _source_of(image, bgr=False)
    pixels, damage = detector.load(source)
    _warn(source, damage)
    return pixels


def hide(
    detector: _native.Detector,
    image: Image,
    marks: list[_native._Mark] | None,
    masks: dict[str, Any],
    bgr: bool,
) -> tuple[Pixels, int]:
    """A copy with these faces hidden, or else those that are found, and how many there were."""
    is_file = isinstance(image, str | os.PathLike | bytes | bytearray | memoryview)
    source, bgr = _source_of(image, bgr) if is_file else (pixels_of(image), bgr)
    pixels, damage, count = detector.anonymize(source, bgr, marks, masks)
    _warn(source, damage)
    return pixels, count


def load_rgb(detector: _native.Detector, image: Any, item: int | None = None) -> Pixels:
    with _naming(item):
        pixels = load(detector, image)
    return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, 2)


def find_all(
    detector: _native.Detector, images: Any, bgr: bool
) -> list[tuple[list[_native._Face], tuple[int, int]]]:
    """For one image or each of a batch: its faces, and its width and height."""
    batch = batch_of(images)
    numbered = [(None, images)] if batch is None else list(enumerate(batch))
    part_size = 1 if batch is None else _IMAGES_PER_THREAD * detector.threads()
    results = []
    for start in range(0, len(numbered), part_size):
        sources = []
        for item, image in numbered[start : start + part_size]:
            with _naming(item):
                sources.append((*_source_of(image, bgr), item))
        for (source, _, _), (faces, size, damage) in zip(
            sources, detector.detect(sources), strict=True
        ):
            _warn(source, damage)
            results.append((faces, size))
    return results


def _source_of(image: Any, bgr: bool) -> tuple[str | bytes | Pixels, bool]:
    if isinstance(image, str | os.PathLike):
        return os.fspath(image), False
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image), False
    pixels = pixels_of(image)
    bgr = bgr and not is_pillow(image)
    if pixels.shape[2] == 3 and pixels.strides[2] == -1:
        # The usual `frame[..., ::-1]` is the other colour order, and needs no copy.
        return pixels[..., ::-1], not bgr
    return pixels, bgr


@contextmanager
def _naming(item: int | None) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OSError) as error:
        if item is None:
            raise
        raise type(error)(f"item {item}: {error}") from error


def _warn(source: object, damage: list[str]) -> None:
    name = source if isinstance(source, str) else "the image"
    for message in damage:
        warnings.warn(f"{name}: {message}", DamagedImageWarning, stacklevel=4)
