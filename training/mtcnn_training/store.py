"""Every photo and its mipmaps in one tensor, and every face in a table, on the training device."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from .labels import DataError, Photo
from .worth import worth

MIPMAPS = 9
HELD_ASIDE_ONE_IN = 12
# A smaller face is learnt where it happens to be in view, but no view is aimed at it.
SMALLEST_SUBJECT = 9


@dataclass(frozen=True)
class Collection:
    """Photos of one kind, and how much of the training they get."""

    photos: list[Photo]
    share: float
    point_weight: float = 1
    # Whether views are aimed at its small faces as often as at its large ones.
    counts_sizes_alike: bool = False


def is_held_aside(photo: Photo) -> bool:
    return zlib.crc32(photo.path.name.encode()) % HELD_ASIDE_ONE_IN == 0


class Pictures(NamedTuple):
    pixels: Tensor  # red, green and blue in the low bytes of 32
    layout: Tensor  # [photo, mipmap, 3]: its first pixel, width and height


class Store(NamedTuple):
    pictures: Pictures
    chances: Tensor  # [photo], cumulative
    first_face: Tensor  # [photo]
    face_counts: Tensor
    most_faces: int
    boxes: Tensor  # [face, 4]: centre x, centre y, width, height
    points: Tensor  # [face, 5, 2]
    point_weights: Tensor  # [face], zero where there are none
    ignored: Tensor
    face_chances: Tensor  # [face], of being aimed at


def read_mipmaps(path: Path) -> list[np.ndarray]:
    """A photo as RGBA, then halved again and again as the engine does it."""
    data = np.fromfile(path, np.uint8)
    bgr = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if bgr is None:
        raise DataError(f"{path}: not an image that OpenCV can decode")
    mipmaps = [cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA)]
    while len(mipmaps) < MIPMAPS:
        height, width = mipmaps[-1].shape[:2]
        even = cv2.copyMakeBorder(mipmaps[-1], 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        mipmaps.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return mipmaps


def load_pictures(paths: list[Path], work: Path, device: torch.device, threads: int) -> Pictures:
    """On a CPU the pixels are a mapped file, which need not fit in memory."""

    def read(path: Path) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        mipmaps = read_mipmaps(path)
        pixels = np.concatenate([mipmap.view(np.int32).ravel() for mipmap in mipmaps])
        return pixels, [mipmap.shape[1::-1] for mipmap in mipmaps]

    file = work / "pixels.bin"
    layout_file = work / "layout.pt"
    if device.type == "cpu" and layout_file.exists():
        return _mapped(file, torch.load(layout_file))
    on_device = []
    sizes = []
    with ThreadPoolExecutor(threads) as pool, open(file, "wb") as mapped:
        for first in range(0, len(paths), 16 * threads):
            batch = list(pool.map(read, paths[first : first + 16 * threads]))
            sizes += [photo_sizes for _, photo_sizes in batch]
            for pixels, _ in batch:
                if device.type == "cpu":
                    mapped.write(pixels.data)
                else:
                    on_device.append(torch.from_numpy(pixels).to(device))
    sides = torch.tensor(sizes)
    areas = sides.prod(2, keepdim=True)
    starts = areas.flatten().cumsum(0).view_as(areas) - areas
    layout = torch.cat([starts, sides], 2).to(device)
    if device.type != "cpu":
        return Pictures(torch.cat(on_device), layout)
    torch.save(layout, layout_file)
    return _mapped(file, layout)


def _mapped(file: Path, layout: Tensor) -> Pictures:
    count = int(layout[:, :, 1:].prod(2).sum())
    return Pictures(torch.from_file(str(file), shared=True, size=count, dtype=torch.int32), layout)


def build(collections: list[Collection], work: Path, device: torch.device, threads: int) -> Store:
    """Leaves out the photos that are held aside."""
    photos: list[Photo] = []
    chances = []
    face_shares = []
    point_weights: list[float] = []
    for collection in collections:
        members = [photo for photo in collection.photos if not is_held_aside(photo)]
        # A crowd is drawn more often than a portrait, but far less often for each face.
        weights = np.array([(1 + _subjects(photo).sum()) ** 0.4 for photo in members])
        photos += members
        chances.append(collection.share * weights / weights.sum())
        face_shares += [_face_shares(photo, collection) for photo in members]
        point_weights += [collection.point_weight] * sum(len(photo.boxes) for photo in members)

    counts = np.array([len(photo.boxes) for photo in photos])
    boxes = np.concatenate([photo.boxes for photo in photos])
    points = np.concatenate([photo.points for photo in photos])
    ignored = np.concatenate([photo.ignored for photo in photos])
    has_points = np.isfinite(points).all((1, 2))
    photo_chances = np.concatenate(chances)
    cumulative = photo_chances.cumsum()

    def tensor(values: np.ndarray) -> Tensor:
        is_real = values.dtype.kind == "f"
        return torch.from_numpy(values.astype(np.float32) if is_real else values).to(device)

    return Store(
        pictures=load_pictures([photo.path for photo in photos], work, device, threads),
        chances=tensor(cumulative / cumulative[-1]),
        first_face=tensor(counts.cumsum() - counts),
        face_counts=tensor(counts),
        most_faces=int(counts.max()),
        boxes=tensor(np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:].clip(min=1)])),
        points=tensor(np.nan_to_num(points)),
        point_weights=tensor(has_points * np.array(point_weights, float)),
        ignored=tensor(ignored),
        face_chances=tensor(np.concatenate(face_shares) * np.repeat(photo_chances, counts)),
    )


def _subjects(photo: Photo) -> np.ndarray:
    return np.asarray(~photo.ignored & (photo.boxes[:, 2:].max(1) >= SMALLEST_SUBJECT))


def _face_shares(photo: Photo, collection: Collection) -> np.ndarray:
    subjects = _subjects(photo)
    sizes = torch.from_numpy(photo.boxes[:, 2:].max(1))
    worths = 1 if collection.counts_sizes_alike else worth(sizes).numpy()
    return np.asarray(subjects * worths / max(subjects.sum(), 1) ** 0.8)
