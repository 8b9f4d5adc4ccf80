"""The `Tracker` class."""

from __future__ import annotations

from typing import Any

from . import _native
from ._detector import MTCNN
from ._faces import Face, as_dictionary
from ._images import Unencoded, is_pillow, load


class Tracker:
    """Gives each face a track, through frames from a camera, a stream or a file.

    `every` searches only every so many frames, as `--every` does. `fps` stands in for the frames'
    times where `track` is given none. `options` are the detector's.
    """

    def __init__(
        self,
        detector: MTCNN | None = None,
        *,
        every: int | None = None,
        fps: float = 30,
        **options: Any,
    ) -> None:
        if not fps > 0 or (every is not None and every < 1):
            raise ValueError(f"fps and every must be above 0, not {fps} and {every}")
        self._detector = (detector or MTCNN())._detector(options)
        self._tracker = _native.Tracker(self._detector, every)
        self._step = 1 / fps
        self._time = 0.0

    def track(
        self, frame: Unencoded, time: float | None = None, *, bgr: bool = False
    ) -> list[Face]:
        """The faces in the next frame, as `detect_faces` gives them, each with its `track`, and
        `filled` if the tracker placed it. `time` is in seconds, from any start."""
        self._time = self._time + self._step if time is None else time
        bgr = bgr and hasattr(frame, "__array__") and not is_pillow(frame)
        faces = self._tracker.track(load(self._detector, frame), bgr, self._time)
        return [
            as_dictionary(face) | {"track": track, "filled": is_filled}
            for face, track, is_filled in faces
        ]
