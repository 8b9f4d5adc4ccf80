"""A detector's model and options, under the names that each package gives them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from functools import cache
from numbers import Integral
from typing import Any

from . import _native
from ._options import OPTION_NAMES, Options, Weights, native_detector

_FACENET_ORDER = (
    *("image_size", "margin", "min_face_size", "thresholds", "factor", "post_process"),
    *("select_largest", "selection_method", "keep_all", "device"),
)
_MTCNN_0_ORDER = ("weights_file", "min_face_size", "steps_threshold", "scale_factor")
_MTCNN_1_ORDER = ("stages", "device")
_STAGES = ("face_and_landmarks_detection", "face_detection_only")
_THRESHOLDS = ("threshold_pnet", "threshold_rnet", "threshold_onet")
_ALIASES = ("thresholds", "steps_threshold", "factor")


class Settings:
    """Setting an option as an attribute takes effect, and reading one gives what is in use."""

    # A pickle from before one of these existed gets the value here.
    image_size: int = 160
    margin: float = 0
    post_process: bool = True
    selection_method: str | None = None
    keep_all: bool = False
    _select_largest = True
    # The weights, not their folder, so that a pickle works on another machine.
    _weights: Weights = None
    _options = Options()

    def __init__(self, *positional: Any, **named: Any) -> None:
        arguments = _by_name(positional, named)
        if arguments.pop("stages", _STAGES[0]) not in _STAGES:
            raise ValueError(f"stages must be one of {_STAGES}")
        weights_file = arguments.pop("weights_file", None)
        model = arguments.pop("model", weights_file)
        if model is not None:
            self._weights = tuple(_native.Model.read(os.fspath(model)))
        for name in ("image_size", "margin", "post_process", "selection_method", "keep_all"):
            setattr(self, name, arguments.pop(name, getattr(self, name)))
        self._select_largest = arguments.pop("select_largest", True)
        device = arguments.pop("device", None)
        self._change(arguments)
        self.device = device

    def _detector(
        self, changes: dict[str, Any], *, for_anonymizing: bool = False
    ) -> _native.Detector:
        return native_detector(self._weights, self._options.updated(changes), for_anonymizing)

    def _change(self, changes: dict[str, Any]) -> None:
        """A bad value raises, and changes nothing."""
        changes = _without_aliases(changes)
        if changes.get("threshold") is not None:
            changes = dict.fromkeys(_THRESHOLDS) | changes
        self._detector(changes)
        self._options = self._options.updated(changes)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in OPTION_NAMES or name in _ALIASES:
            self._change({name: value})
        else:
            super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name not in OPTION_NAMES and name not in _ALIASES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        min_face, scale_factor, thresholds = self._detector({}).search()
        thresholds = [round(threshold, 6) for threshold in thresholds]
        in_use: dict[str, Any] = {
            "min_face_size": min_face,
            "any_rotation": False,
            "factor": scale_factor,
            "scale_factor": scale_factor,
        }
        in_use |= {"thresholds": thresholds, "steps_threshold": thresholds}
        in_use |= dict(zip(_THRESHOLDS, thresholds, strict=True), threshold=thresholds[2])
        given = getattr(self._options, name, None)
        return in_use.get(name) if given is None else given

    @property
    def select_largest(self) -> bool:
        return self._select_largest

    @select_largest.setter
    def select_largest(self, value: bool) -> None:
        self._select_largest = value

    @property
    def device(self) -> Any:
        """The one in use: "cpu", or "cuda" for a GPU of any maker, which is also torch's name."""
        return "cuda" if self._options.backend == "gpu" else "cpu"

    @device.setter
    def device(self, device: object) -> None:
        kind = str(device or "cpu").lower().removeprefix("/").removeprefix("device:")
        try:
            if kind.startswith(("cuda", "gpu", "mps")) or kind.isdigit():
                return self._change({"backend": "gpu"})
            if not kind.startswith("cpu"):
                _warn_once(str(device), "there is no such kind of device")
        except (ValueError, OSError) as error:
            _warn_once(str(device), str(error))
        self._change({"backend": None})


@cache
def _warn_once(device: str, reason: str) -> None:
    warnings.warn(f"mtcnn_native runs on the CPU, and not on {device}: {reason}", stacklevel=5)


def _by_name(positional: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
    """The first argument tells whose order they are in."""
    first = positional[0] if positional else None
    order: Sequence[str] = _MTCNN_0_ORDER
    if isinstance(first, Integral):
        order = _FACENET_ORDER
    elif first in _STAGES:
        order = _MTCNN_1_ORDER
    if len(positional) > len(order):
        raise TypeError(f"MTCNN takes at most {', '.join(order)}, in that order")
    return dict(**dict(zip(order, positional, strict=False)), **named)


def _without_aliases(changes: dict[str, Any]) -> dict[str, Any]:
    """An option under its own name wins."""
    own = {name: value for name, value in changes.items() if name not in _ALIASES}
    for name in ("thresholds", "steps_threshold"):
        if (thresholds := changes.get(name)) is not None:
            if len(thresholds) != 3:
                raise ValueError(f"{name} must be three numbers, not {thresholds!r}")
            own = dict(zip(_THRESHOLDS, map(float, thresholds), strict=True)) | own
    if changes.get("factor") is not None:
        own.setdefault("scale_factor", changes["factor"])
    return own
