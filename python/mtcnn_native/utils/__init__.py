"""The `mtcnn` package's helpers."""

from . import images, plotting

__all__ = ["images", "plotting"]
