"""Fast MTCNN face detection: `MTCNN().detect_faces("photo.jpg")`."""

from ._detector import MTCNN
from ._facenet import fixed_image_standardization
from ._images import DamagedImageWarning
from ._native import __version__
from ._tracker import Tracker

__all__ = ["MTCNN", "DamagedImageWarning", "Tracker", "__version__", "fixed_image_standardization"]
