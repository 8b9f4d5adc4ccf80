"""Fast MTCNN face detection: `MTCNN().detect_faces("photo.jpg")`."""

from ._detector import MTCNN
from ._images import DamagedImageWarning
from ._native import __version__

__all__ = ["MTCNN", "DamagedImageWarning", "__version__"]
