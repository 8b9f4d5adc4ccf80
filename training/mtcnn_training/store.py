"""Decoded photos and their halvings in one mapped file, so that any crop is cheap."""

import zlib
from pathlib import Path

import cv2
import numpy as np

from .geometry import squares_of
from .labels import DataError, Photo

HALVINGS = 6
HELD_ASIDE_ONE_IN = 12


def build(photos: list[Photo], folder: Path) -> None:
    layout = np.zeros((len(photos), HALVINGS, 3), np.int64)
    with open(folder / "pixels.bin", "wb") as pixels:
        for index, photo in enumerate(photos):
            image = _read_rgb(photo.path)
            for level in range(HALVINGS):
                layout[index, level] = pixels.tell(), *image.shape[:2]
                pixels.write(image.tobytes())
                height, width = (max(side // 2, 1) for side in image.shape[:2])
                even = image[: 2 * height, : 2 * width]
                image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    name_hashes = np.array([zlib.crc32(p.path.name.encode()) for p in photos])
    exhaustive = np.array([p.exhaustive for p in photos])
    held_aside = name_hashes % HELD_ASIDE_ONE_IN == 0
    if not (held_aside & exhaustive).any():
        held_aside[0] = True
    np.savez(
        folder / "index.partial.npz",
        layout=layout,
        exhaustive=exhaustive,
        held_aside=held_aside,
        first_face=np.cumsum([0] + [len(p.boxes) for p in photos]),
        boxes=np.concatenate([p.boxes for p in photos]),
        points=np.concatenate([p.points for p in photos]),
        ignored=np.concatenate([p.ignored for p in photos]),
    )
    (folder / "index.partial.npz").replace(folder / "index.npz")


def _read_rgb(path: Path) -> np.ndarray:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise DataError(f"{path}: not an image that OpenCV can decode")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


class Store:
    """Photos by index, and all their faces in flat arrays."""

    def __init__(self, folder: Path) -> None:
        index = np.load(folder / "index.npz")
        pixels = np.asarray(np.memmap(folder / "pixels.bin", np.uint8, "r"))
        self.halvings: list[list[np.ndarray]] = [
            [pixels[start : start + h * w * 3].reshape(h, w, 3) for start, h, w in levels]
            for levels in index["layout"].tolist()
        ]
        self.sizes: np.ndarray = index["layout"][:, 0, :0:-1]
        self.exhaustive: np.ndarray = index["exhaustive"]
        self.held_aside: np.ndarray = index["held_aside"]
        self.first_face: np.ndarray = index["first_face"]
        self.boxes: np.ndarray = index["boxes"]
        self.points: np.ndarray = index["points"]
        self.ignored: np.ndarray = index["ignored"]
        self.squares = squares_of(self.boxes)
        self.photo_of_face = np.repeat(np.arange(len(self.sizes)), np.diff(self.first_face))

    def faces_in(self, photo: int) -> slice:
        return slice(self.first_face[photo], self.first_face[photo + 1])

    def fully_labelled(self, *, held_aside: bool) -> np.ndarray:
        return np.flatnonzero(self.exhaustive & (self.held_aside == held_aside))

    def crops(
        self,
        photos: np.ndarray,
        centres: np.ndarray,
        axes: np.ndarray,
        size: int,
        coarser: np.ndarray | int = 0,
    ) -> np.ndarray:
        """Crop point u in [-0.5, 0.5]^2 shows the photo at centre + axes @ u, black outside.

        A shrinking crop is warped at twice its size and halved, which is close to area resampling.
        """
        step = np.hypot(axes[:, 0, 0], axes[:, 1, 0]) / size
        level = np.floor(np.log2(np.maximum(step / 1.4, 1))).astype(int) + coarser
        level = np.minimum(level, HALVINGS - 1)
        shrink = 0.5**level
        warped = np.where(step * shrink > 1.4, 2 * size, size)
        linear = axes * (shrink / warped)[:, None, None]
        origin = centres * shrink[:, None] - 0.5 - linear.sum(2) * ((warped - 1) / 2)[:, None]
        matrices = np.concatenate([linear, origin[:, :, None]], 2)
        out = np.empty((len(photos), size, size, 3), np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for i, (photo, k, side) in enumerate(
            zip(photos.tolist(), level.tolist(), warped.tolist(), strict=True)
        ):
            crop = cv2.warpAffine(self.halvings[photo][k], matrices[i], (side, side), flags=flags)
            out[i] = crop if side == size else cv2.resize(crop, (size, size))
        return out
