"""Detection options, and the native detectors built from them."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

from . import _native

Weights = tuple[bytes, ...] | None

_EAGER_MIN_FACE = 15
_DEFAULT_MIN_FACE = 20
_MOST_THREADS = 1024


@dataclass(frozen=True)
class Options:
    """None is the default of the model, or of the job in hand."""

    min_face_size: float | str | None = None
    max_face_size: float | str | None = None
    scale_factor: float = 0.709
    threshold_pnet: float | None = None
    threshold_rnet: float | None = None
    threshold_onet: float | None = None
    min_confidence: float = 0
    prewhiten: str = "auto"
    select: str = "all"
    any_rotation: bool = False
    max_pixels: int = 1 << 28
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
def native_detector(weights: Weights, options: Options, eager: bool = False) -> _native.Detector:
    """`eager` makes the defaults lean towards finding more faces."""
    if options.threads is not None and not 1 <= options.threads <= _MOST_THREADS:
        raise ValueError(f"threads must be from 1 to {_MOST_THREADS}, not {options.threads}")
    model = _native.Model(weights)
    given = (options.threshold_pnet, options.threshold_rnet, options.threshold_onet)
    defaults = model.thresholds(eager)
    thresholds = [d if g is None else g for g, d in zip(given, defaults, strict=True)]
    smallest, largest = options.min_face_size, options.max_face_size
    if smallest is None:
        smallest = _EAGER_MIN_FACE if eager else _DEFAULT_MIN_FACE
    sized = replace(
        options,
        min_face_size=str(smallest),
        max_face_size=None if largest is None else str(largest),
    )
    return _native.Detector(model, thresholds, sized)
