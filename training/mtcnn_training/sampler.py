"""What the views are aimed at: mostly the faces that get missed, and the things taken for faces.

Most of a photo is easy, and teaches little. So each sample's result sets how soon it comes again.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from . import boxes
from .randomness import RandomGenerator
from .store import Store

# Of the views. The rest fall anywhere, which is how new mistakes are found.
FACE_SHARE = 0.58
MISTAKE_SHARE = 0.24
MOST_MISTAKES = 50_000
# Of the crops that O judges in a step, so many may become new mistakes.
NEW_MISTAKE_SHARE = 0.055
# Until the mistakes' difficulties add up to this, they get only part of their share.
ENOUGH_MISTAKES = 200
# A face that is always found is drawn as if it were this difficult, times its keypoints' weight.
LEAST_DIFFICULTY = 0.1
FIRST_DIFFICULTY = 0.3
# How much of a difficulty the latest sample replaces. One harsh view should not decide it.
FORGETTING = 0.5


class Aim(NamedTuple):
    """One of each for every view."""

    row: Tensor  # in `Sampler`
    photo: Tensor
    box: Tensor  # [n, 4], in the stored photo
    is_face: Tensor
    is_mistake: Tensor

    def is_aimed(self) -> Tensor:
        return self.is_face | self.is_mistake


class Sampler(nn.Module):
    """A row for every face, then for the mistakes, then a spare one that is never drawn."""

    photos: Tensor
    boxes: Tensor
    difficulties: Tensor

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.faces = len(store.boxes)
        self.spare_row = self.faces + MOST_MISTAKES
        self.least_difficulties = LEAST_DIFFICULTY * store.point_weights.clamp(min=1)
        device = store.boxes.device
        added = MOST_MISTAKES + 1
        photos = torch.repeat_interleave(store.face_counts)
        self.register_buffer("photos", torch.cat([photos, photos.new_zeros(added)]))
        self.register_buffer("boxes", torch.cat([store.boxes, store.boxes.new_ones(added, 4)]))
        self.register_buffer("difficulties", torch.zeros(len(self.boxes), device=device))
        self.difficulties[: self.faces] = FIRST_DIFFICULTY

    def draw(self, count: int) -> Aim:
        rng = RandomGenerator(count, self.boxes.device)
        difficulties = self.difficulties[: self.faces] + self.least_difficulties
        face_chances = (self.store.face_chances * difficulties).cumsum(0)
        face = _place(face_chances, rng.uniform(0, face_chances[-1]))
        mistake_chances = self.difficulties[self.faces : self.spare_row].cumsum(0)
        drawn = rng.uniform(0, mistake_chances[-1].clamp(min=ENOUGH_MISTAKES))
        mistake = self.faces + _place(mistake_chances, drawn)

        kind = rng.uniform(0, 1)
        is_face = kind < FACE_SHARE
        is_mistake = (kind > 1 - MISTAKE_SHARE) & (drawn < mistake_chances[-1])
        row = torch.where(is_face, face, torch.where(is_mistake, mistake, self.spare_row))
        any_photo = _place(self.store.chances, rng.uniform(0, 1))
        photo = torch.where(is_face | is_mistake, self.photos[row], any_photo)
        return Aim(row, photo, self.boxes[row], is_face, is_mistake)

    def grade(self, rows: Tensor, errors: Tensor, is_counted: Tensor) -> None:
        rows = torch.where(is_counted, rows, self.spare_row)
        self.difficulties[rows] = self.difficulties[rows].lerp(errors.nan_to_num(0), FORGETTING)

    def remember(self, photos: Tensor, found: Tensor, errors: Tensor) -> None:
        """The worst of these false faces replace the mistakes that are best learnt."""
        is_usable = found.isfinite().all(1) & (boxes.side(found) > 1)
        count = math.ceil(NEW_MISTAKE_SHARE * len(errors))
        worst = (errors.nan_to_num(0) * is_usable).topk(count)
        mistakes = self.difficulties[self.faces : self.spare_row]
        learnt = mistakes.topk(count, largest=False)
        rows = self.faces + learnt.indices
        rows = torch.where(worst.values > learnt.values, rows, self.spare_row)
        self.photos[rows] = photos[worst.indices]
        self.boxes[rows] = found[worst.indices].nan_to_num(1, 1, 1)
        self.difficulties[rows] = worst.values


def _place(cumulative: Tensor, drawn: Tensor) -> Tensor:
    return torch.searchsorted(cumulative, drawn, right=True).clamp(max=len(cumulative) - 1)
