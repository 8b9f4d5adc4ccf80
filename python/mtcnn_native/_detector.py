"""The `MTCNN` class."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, Literal, overload

from . import _native
from ._facenet import FacenetCalls
from ._faces import BoxFormat, Face, GivenFaces, as_dictionary, as_rows, marks_of, within
from ._images import Image, Pixels, Unencoded, batch_of, find_all, hide, load
from ._options import as_text

_NO_FILTERS = {"select": None, "min_confidence": None}


class MTCNN(FacenetCalls):
    """Finds faces. It can be shared by threads, pickled, and used after `fork`.

    Options are given here, to any one call, or set as attributes: `min_face_size`,
    `max_face_size` (pixels, or a share such as "5%"), `threshold`, `scale_factor`,
    `threshold_pnet`, `threshold_rnet`, `threshold_onet`, `nms_pnet1`, `nms_pnet2`, `nms_rnet`,
    `nms_onet`, `fit_to_image`, `min_confidence`, `prewhiten`, `select`, `any_rotation`,
    `max_pixels` and `threads`.

    `model` is a folder of weights, in place of the built-in ones. The arguments of facenet-pytorch,
    and of `mtcnn` 0.1 and 1.0, are taken too, by name or in their order.
    """

    @overload
    def detect_faces(self, image: Image, **options: Any) -> list[Face]: ...

    @overload
    def detect_faces(
        self, image: list[Any] | tuple[Image, ...], **options: Any
    ) -> list[list[Face]]: ...

    def detect_faces(
        self,
        image: Any = None,
        fit_to_image: bool | None = None,
        limit_boundaries_landmarks: bool = False,
        box_format: BoxFormat = "xywh",
        output_type: Literal["json", "numpy"] = "json",
        postprocess: bool = True,
        batch_stack_justification: str = "center",
        *,
        bgr: bool = False,
        **options: Any,
    ) -> Any:
        """Answers as the `mtcnn` package does: for each face its `box`, `confidence` and
        `keypoints`, in whole pixels. A list of images gives a list of lists.

        Images are never padded into a stack, so the two arguments about that have no effect."""
        if box_format not in ("xywh", "xyxy"):
            raise ValueError(f'box_format must be "xywh" or "xyxy", not {box_format!r}')
        if output_type not in ("json", "numpy"):
            raise ValueError(f'output_type must be "json" or "numpy", not {output_type!r}')
        if fit_to_image is not None:
            options["fit_to_image"] = fit_to_image
        # Its name in `mtcnn` 0.1.
        image = options.pop("img") if image is None and "img" in options else image
        found = find_all(self._detector(options), image, bgr)
        per_image = [
            [within(face, size) for face in faces] if limit_boundaries_landmarks else faces
            for faces, size in found
        ]
        if output_type == "numpy":
            return as_rows(per_image, box_format)
        results = [[as_dictionary(face, box_format) for face in faces] for faces in per_image]
        return results[0] if batch_of(image) is None else results

    predict = detect_faces

    def crop(
        self,
        image: Unencoded,
        faces: GivenFaces | None = None,
        *,
        size: int | tuple[int, int] | None = None,
        margin: float | str | None = None,
        align: Literal["none", "eyes", "arcface"] | None = None,
        stretch: bool = False,
        head: float | None = None,
        eye_line: float | None = None,
        fit: Literal["pad", "shift", "error"] | None = None,
        fill: str | None = None,
        bgr: bool = False,
        **options: Any,
    ) -> list[Pixels]:
        """Each face, cut out as `mtcnn crop` does and with its defaults. `size` is a side, or
        (width, height). `faces` are what `detect_faces` or `detect` returned, or `detect`'s boxes
        alone; without them, faces are detected."""
        pixels, marks = _pixels_and_marks(self._detector(options), image, faces, bgr)
        framing = {
            "size": size if size is None or isinstance(size, Sequence) else (size, size),
            "margin": as_text(margin),
            "align": align,
            "stretch": stretch,
            "head": head,
            "eye_line": eye_line,
            "fit": fit,
            "fill": fill,
            "bgr": _is_bgr(image, bgr),
        }
        return [_shaped_like(image, crop) for crop in _native.crop(pixels, marks, framing)]

    def anonymize(
        self,
        image: Unencoded,
        faces: GivenFaces | None = None,
        *,
        method: Literal["blur", "pixelate", "solid"] | None = None,
        shape: Literal["ellipse", "box"] | None = None,
        grow: float | None = None,
        strength: float | None = None,
        bgr: bool = False,
        **options: Any,
    ) -> Pixels:
        """A copy with the faces hidden, as by `mtcnn anonymize`, but for any with `"keep": True`.
        It tries every turn, unless given `any_rotation=False`. A detector misses some faces."""
        detector = self._detector(options, for_anonymizing=True)
        marks = None if faces is None else marks_of(faces)
        masks = {"method": method, "shape": shape, "grow": grow, "strength": strength}
        pixels, hidden = hide(detector, image, marks, masks, _is_bgr(image, bgr))
        unfiltered = self._detector(options | _NO_FILTERS, for_anonymizing=True)
        if faces is None and unfiltered is not detector:
            [(found, _)] = find_all(unfiltered, image, bgr)
            if len(found) > hidden:
                message = f"select or min_confidence left {len(found) - hidden} found faces clear"
                warnings.warn(message, stacklevel=2)
        return _shaped_like(image, pixels)

    def measure(
        self,
        image: Unencoded,
        faces: GivenFaces | None = None,
        *,
        bgr: bool = False,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """Each face's `pose` (None without keypoints) and `sharpness`, as by `--measure`."""
        pixels, marks = _pixels_and_marks(self._detector(options), image, faces, bgr)
        return [
            {
                "pose": pose and dict(zip(("yaw", "pitch", "roll"), pose, strict=True)),
                "sharpness": sharpness,
            }
            for pose, sharpness in _native.measure(pixels, marks)
        ]


def _is_bgr(image: object, bgr: bool) -> bool:
    """A file or a PIL image knows its own order."""
    return bgr and hasattr(image, "__array__")


def _pixels_and_marks(
    detector: _native.Detector, image: Unencoded, faces: GivenFaces | None, bgr: bool
) -> tuple[Pixels, list[_native._Mark]]:
    pixels = load(detector, image)
    if faces is not None:
        return pixels, marks_of(faces)
    [(found, _)] = find_all(detector, pixels, _is_bgr(image, bgr))
    return pixels, [
        ((x, y, x2 - x, y2 - y), points, False) for (x, y, x2, y2), _, points, _ in found
    ]


def _shaped_like(image: object, result: Pixels) -> Pixels:
    keeps_axis = result.shape[2] > 1 or getattr(image, "ndim", None) == 3
    return result if keeps_axis else result[:, :, 0]
