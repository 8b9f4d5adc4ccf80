"""Candidate squares, each matched to a labelled face or known to be background."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .geometry import boxes_of, overlap
from .store import Store

BACKGROUND = -1
BACKGROUND_BELOW = 0.3
SMALLEST_FACE = 12


@dataclass
class Pool:
    photos: np.ndarray
    squares: np.ndarray
    faces: np.ndarray

    @staticmethod
    def matched(store: Store, photo: int, squares: np.ndarray) -> "Pool":
        """Drops the squares that lie on an ignored or tiny face."""
        span = store.faces_in(photo)
        faces = np.full(len(squares), BACKGROUND)
        usable = np.ones(len(squares), bool)
        if span.stop > span.start:
            iou = overlap(boxes_of(squares)[:, None], boxes_of(store.squares[span])[None])
            best = iou.max(1)
            nearest = iou.argmax(1) + span.start
            unclear = store.ignored[nearest] | (store.squares[nearest, 2] < SMALLEST_FACE)
            usable = ~(unclear & (best > 0.15))
            faces = np.where(best < BACKGROUND_BELOW, BACKGROUND, nearest)
        return Pool(np.full(usable.sum(), photo), squares[usable].astype(np.float32), faces[usable])

    @staticmethod
    def joined(pools: list["Pool"]) -> "Pool":
        return Pool(
            np.concatenate([p.photos for p in pools]),
            np.concatenate([p.squares for p in pools]),
            np.concatenate([p.faces for p in pools]),
        )

    @staticmethod
    def random(store: Store, per_photo: int, rng: np.random.Generator) -> "Pool":
        """Squares of every size, a quarter of them on or around a face."""
        pools = []
        for photo in store.fully_labelled(held_aside=False):
            size = store.sizes[photo]
            side = np.minimum(16 * np.exp(rng.exponential(1.0, (per_photo, 1))), size.min())
            squares = np.hstack([side / 2 + rng.random((per_photo, 2)) * (size - side), side])
            if len(faces := store.squares[store.faces_in(photo)]):
                near = faces[rng.integers(len(faces), size=per_photo // 4)]
                near[:, :2] += rng.normal(0, 0.5, (len(near), 2)) * near[:, 2:]
                near[:, 2] = np.maximum(near[:, 2] * np.exp(rng.normal(0, 0.7, len(near))), 14)
                squares[: len(near)] = near
            pools.append(Pool.matched(store, photo, squares))
        return Pool.joined(pools)

    @staticmethod
    def load(path: Path) -> "Pool":
        return Pool(**np.load(path))

    def has_background(self) -> bool:
        return bool((self.faces == BACKGROUND).any())

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, photos=self.photos, squares=self.squares, faces=self.faces)
        partial.replace(path)
