"""Detection options, and the native detectors built from them."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

from . import _native

Weights = tuple[bytes, ...] | None

_MOST_THREADS = 1024


@dataclass(frozen=True)
class Options:
    """None is the default of the model, or of the job in hand."""

    min_face_size: float | str | None = None
    max_face_size: float | str | None = None
    scale_factor: float | None = None
    threshold: float | None = None
    threshold_pnet: float | None = None
    threshold_rnet: float | None = None
    threshold_onet: float | None = None
    min_confidence: float | None = None
    prewhiten: str | None = None
    select: str | None = None
    any_rotation: bool = False
    max_pixels: int | None = None
    threads: int | None = None

    def updated(self, changes: dict[str, Any]) -> "Options":
        if not changes:
            return self
        known = [field.name for field in fields(self)]
        for name in changes.keys() - known:
            raise TypeError(
                f"mtcnn_native does not support {name!r}; its options are {', '.join(known)}"
            )
        return replace(self, **changes)


@lru_cache(maxsize=16)
def native_detector(weights: Weights, options: Options, for_anonymizing: bool) -> _native.Detector:
    if options.threads is not None and not 1 <= options.threads <= _MOST_THREADS:
        raise ValueError(f"threads must be from 1 to {_MOST_THREADS}, not {options.threads}")
    sized = replace(
        options,
        min_face_size=as_text(options.min_face_size),
        max_face_size=as_text(options.max_face_size),
    )
    return _native.Detector(_native.Model(weights), sized, for_anonymizing)


def as_text(size: float | str | None) -> str | None:
    return None if size is None else str(size)
