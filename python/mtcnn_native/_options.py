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
    nms_pnet1: float | None = None
    nms_pnet2: float | None = None
    nms_rnet: float | None = None
    nms_onet: float | None = None
    fit_to_image: bool = True
    min_confidence: float | None = None
    prewhiten: str | None = None
    select: str | None = None
    any_rotation: bool | None = None
    max_pixels: int | None = None
    threads: int | None = None
    backend: str | None = None

    def updated(self, changes: dict[str, Any]) -> "Options":
        if not changes:
            return self
        for name in changes.keys() - OPTION_NAMES:
            raise TypeError(
                f"mtcnn_native does not support {name!r}; its options are {', '.join(OPTION_NAMES)}"
            )
        return replace(self, **changes)


OPTION_NAMES = tuple(field.name for field in fields(Options))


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
