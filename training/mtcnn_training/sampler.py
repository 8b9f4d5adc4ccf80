"""Draws training batches: jittered faces, the previous stage's near misses, and background."""

from dataclasses import dataclass

import numpy as np

from . import augment
from .geometry import MIRRORED_POINTS, boxes_of, overlap
from .networks import Design
from .pool import BACKGROUND, SMALLEST_FACE, Pool
from .store import Store

# Most labelled faces are tiny and most faces that matter are not, so larger ones are drawn more.
WEIGHT_BY_SIDE = ([12, 17, 25, 40, 64, 100], [0.15, 0.35, 0.8, 1.5, 2.5, 3.2])
# Spread of a jittered square's centre (in sides) and of its log size.
JITTER = {"pnet": (0.11, 0.19), "rnet": (0.11, 0.17), "onet": (0.065, 0.11)}
# Background is drawn in proportion to its last error. The ceiling keeps unlabelled faces, whose
# error never falls, from taking over.
UNSEEN_PRIORITY = 0.15
PRIORITY_FLOOR = 0.015
PRIORITY_CEILING = 0.4


@dataclass
class Batch:
    crops: np.ndarray  # faces first, then background
    labels: np.ndarray
    boxes: np.ndarray  # offsets, for the faces
    box_weights: np.ndarray
    points: np.ndarray  # from the crop's centre, in crop sides: five x, then five y
    point_weights: np.ndarray
    background: np.ndarray  # indices into Sampler.priorities


def _draw(cumulative: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right"))


class Sampler:
    def __init__(
        self, store: Store, design: Design, pool: Pool, size_bias: float, focus: float = 1
    ) -> None:
        self.store = store
        self.design = design
        self.pool = pool
        self.focus = focus
        photo = store.photo_of_face
        side = store.squares[:, 2]
        usable = ~store.ignored & (side >= SMALLEST_FACE) & ~store.held_aside[photo]
        portrait_weight = 1.4 * focus if design.is_last else 0.3
        by_side = np.interp(side, *WEIGHT_BY_SIDE) * (np.clip(side, 1, 90) / 50) ** size_bias
        weights = np.where(store.exhaustive[photo], by_side, portrait_weight) * usable
        self.face_odds = np.cumsum(weights)
        self.near = np.flatnonzero(pool.faces != BACKGROUND)
        near_faces = pool.faces[self.near]
        self.near_odds = np.cumsum(weights[near_faces] / np.bincount(near_faces)[near_faces])
        self.background = np.flatnonzero(pool.faces == BACKGROUND)
        self.priorities = np.full(len(self.background), UNSEEN_PRIORITY)
        self.refresh()

    def refresh(self) -> None:
        self.background_odds = np.cumsum(self.priorities)

    def report(self, background: np.ndarray, errors: np.ndarray) -> None:
        blended = 0.25 * self.priorities[background] + 0.75 * errors
        self.priorities[background] = np.clip(blended, PRIORITY_FLOOR, PRIORITY_CEILING)

    def batch(self, count: int, rng: np.random.Generator) -> Batch:
        store = self.store
        design = self.design
        pool = self.pool
        faces, face_squares = self._squares_on_faces(int(count * 0.55), rng)
        background = _draw(self.background_odds, count - len(faces), rng)
        entries = self.background[background]
        photos = np.concatenate([store.photo_of_face[faces], pool.photos[entries]])
        squares = np.concatenate([face_squares, _jittered(pool.squares[entries], 0.03, 0.04, rng)])

        tilted = rng.random(count) < np.where(store.exhaustive[photos], 0.17, 0.3)
        angle = np.radians(np.where(tilted, rng.uniform(-42, 42, count), rng.normal(0, 5, count)))
        mirror = rng.choice([-1.0, 1.0], count)
        stretch = np.exp(rng.normal(0, 0.04, count))
        cos = np.cos(angle)
        sin = np.sin(angle)
        axes = np.stack([cos * mirror * stretch, -sin, sin * mirror * stretch, cos], 1)
        axes = axes.reshape(-1, 2, 2) * (squares[:, 2] * design.context)[:, None, None]
        blurred = (rng.random(count) < 0.12) & (squares[:, 2] > 40) & (design.size > 12)
        crops = store.crops(photos, squares[:, :2], axes, design.size, blurred.astype(int))
        augment.occlude(crops, rng)
        if design.context > 1:
            augment.frame_tightly(crops, design.context, rng)

        n = len(faces)
        iou = overlap(boxes_of(face_squares), boxes_of(store.squares[faces]))
        labels = np.zeros(count)
        labels[:n] = np.interp(iou, design.ramp, (0, 1))
        to_crop = np.linalg.inv(axes[:n])
        boxes = self._box_offsets(faces, face_squares, to_crop)
        # Labels count from pixel centres. Mirroring them as if from corners would blur them.
        points = store.points[faces] + 0.5 - face_squares[:, None, :2]
        points = points @ to_crop.transpose(0, 2, 1) - 0.5 / (
            face_squares[:, None, 2:] * design.context
        )
        points = np.where(mirror[:n, None, None] < 0, points[:, MIRRORED_POINTS], points)
        is_portrait = ~store.exhaustive[photos[:n]]
        sharpness = np.interp(store.squares[faces, 2], (16, 48), (0.2, 1))
        point_weights = np.isfinite(points).all((1, 2)) * (iou > 0.45) * sharpness
        return Batch(
            crops,
            labels,
            boxes,
            (iou > 0.3) * np.where(is_portrait, 0.4, 1),
            np.nan_to_num(points).transpose(0, 2, 1).reshape(n, 10),
            point_weights * np.where(is_portrait, 2 * self.focus**0.5, 1),
            background,
        )

    def _squares_on_faces(
        self, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        proposed = count // 4 if len(self.near) else 0
        faces = _draw(self.face_odds, count - proposed, rng)
        is_portrait = ~self.store.exhaustive[self.store.photo_of_face[faces], None]
        steadiness = np.where(is_portrait, self.focus**0.4, 1)
        shift, zoom = (spread / steadiness for spread in JITTER[self.design.name])
        squares = _jittered(self.store.squares[faces], shift, zoom, rng)
        if proposed:
            near = self.near[_draw(self.near_odds, proposed, rng)]
            faces = np.concatenate([faces, self.pool.faces[near]])
            squares = np.concatenate([squares, _jittered(self.pool.squares[near], 0.03, 0.04, rng)])
        return faces, squares

    def _box_offsets(
        self, faces: np.ndarray, squares: np.ndarray, to_crop: np.ndarray
    ) -> np.ndarray:
        """Targets that land on the face once the cascade's 1-based arithmetic has applied them."""
        design = self.design
        target = self.store.squares[faces]
        centre = (to_crop @ (target[:, :2] - squares[:, :2])[:, :, None])[:, :, 0]
        side = squares[:, 2:] * design.context
        if design.next_context is None:
            # The bounds of the face's ellipse, as turned in the crop.
            extent = np.linalg.norm(to_crop * self.store.boxes[faces, None, 2:], axis=2)
            return np.hstack([centre - extent / 2 + 0.5 - 1 / side, centre + extent / 2 - 0.5])
        extent = target[:, 2:] * design.next_context / side
        low = centre - extent / 2 + 0.5
        high = centre + extent / 2 - 0.5
        if design.size == 12:
            # P's offsets count in 11 pixels, from a corner about 0.6 pixels into its window.
            return np.hstack([(low * 12 - 0.6) / 11, high * 12 / 11])
        return np.hstack([low, high])


def _jittered(
    squares: np.ndarray,
    shift: float | np.ndarray,
    zoom: float | np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    centres = squares[:, :2] + rng.normal(0, shift, (len(squares), 2)) * squares[:, 2:]
    return np.hstack([centres, squares[:, 2:] * np.exp(rng.normal(0, zoom, (len(squares), 1)))])
