"""Where the `mtcnn` package keeps its class."""

from ._detector import MTCNN

__all__ = ["MTCNN"]
