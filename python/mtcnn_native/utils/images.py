"""Reads images as the `mtcnn` package's helpers do."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._images import Image, load_rgb
from .._options import Options, native_detector

__all__ = ["load_image", "load_images", "load_images_batch"]


def load_image(image: Image, dtype: Any = np.float32, device: object = None) -> NDArray[Any]:
    """Upright RGB from 0 to 255, as (height, width, 3). `dtype` may be TensorFlow's."""
    pixels = load_rgb(native_detector(None, Options(), False), image)
    return np.array(pixels, getattr(dtype, "as_numpy_dtype", dtype))


def load_images(
    images: Iterable[Image], dtype: Any = np.float32, device: object = None
) -> list[NDArray[Any]]:
    """Each image as `load_image` gives it."""
    return [load_image(image, dtype) for image in images]


load_images_batch = load_images
