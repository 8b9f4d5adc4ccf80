from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Pixels: TypeAlias = NDArray[np.uint8]
_Face: TypeAlias = tuple[list[float], float, list[list[float]], int | None]
_Found: TypeAlias = tuple[list[_Face], list[str]]
_Mark: TypeAlias = tuple[Sequence[float], Sequence[Sequence[float]] | None]

__version__: str
KEYPOINTS: list[str]

class Model:
    def __init__(self, files: Sequence[bytes] | None) -> None: ...
    @staticmethod
    def read(folder: str) -> list[bytes]: ...

class Detector:
    def __init__(self, model: Model, options: object, for_anonymizing: bool) -> None: ...
    def detect_path(self, path: str) -> _Found: ...
    def detect_bytes(self, contents: bytes) -> _Found: ...
    def detect_array(self, array: _Pixels, bgr: bool) -> _Found: ...
    def load(self, path: str) -> tuple[_Pixels, list[str]]: ...
    def record(self, name: str, contents: bytes | None) -> str: ...

def crop(
    image: _Pixels,
    faces: Sequence[_Mark],
    size: Sequence[int] | None,
    margin: str | None,
    align: str | None,
    stretch: bool,
) -> list[_Pixels]: ...
def anonymize(
    image: _Pixels,
    faces: Sequence[_Mark],
    method: str | None,
    shape: str | None,
    grow: float | None,
) -> _Pixels: ...
def run_command(arguments: Sequence[str]) -> int: ...
def find_photos(path: str) -> list[str]: ...
def is_skipped(name: str, contents: bytes | None) -> bool: ...
