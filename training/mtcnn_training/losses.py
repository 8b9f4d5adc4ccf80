"""What each network should have said. A score's target is how well its own box fits a face."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import boxes
from .views import Faces
from .worth import worth

# In a level's pixels: P answers for faces of these sizes, and must not for those outside the next.
ANSWERED = (4.2, 18.0)
TOLERATED = (3.0, 26.0)


class Ramp(NamedTuple):
    """The IoUs between which a target rises from 0 to 1."""

    low: float
    high: float

    def of(self, iou: Tensor) -> Tensor:
        return ((iou - self.low) / (self.high - self.low)).clamp(0, 1)


# A later stage can mend a rough box. The last one's is right from an IoU of a half.
ROUGH = Ramp(0.25, 0.55)
FINAL = Ramp(0.4, 0.6)


class Losses(NamedTuple):
    score: Tensor
    box: Tensor
    points: Tensor


class Marks(NamedTuple):
    """How each crop's box compares with the labels."""

    target: Tensor  # the score that it deserves
    is_counted: Tensor  # false beside a face that is ignored


def pick(values: Tensor, face: Tensor) -> Tensor:
    """From `[n, faces, ...]`, what `face`, of `[n]` or `[n, cells]`, chooses."""
    rows = torch.arange(len(face), device=face.device)
    return values[rows if face.ndim == 1 else rows[:, None], face]


def proposal_losses(
    logits: Tensor, found: Tensor, cells: Tensor, faces: Faces, pixels: Tensor
) -> Losses:
    """`logits` is `[n, cells]`, `found` has their boxes, and `cells` their centres."""
    sizes = boxes.side(faces.boxes)[:, None]
    offsets = (cells[None, :, None] - boxes.centre(faces.boxes)[:, None]).abs()
    distance = torch.maximum(offsets[..., 0], offsets[..., 1])
    answered = (sizes >= ANSWERED[0]) & (sizes <= ANSWERED[1]) & ~faces.ignored[:, None]
    tolerated = (sizes >= TOLERATED[0]) & (sizes <= TOLERATED[1])
    radius = (0.25 * sizes).clamp(min=2.6)
    nearness, face = torch.where(answered, distance / radius, 100).min(2)
    is_face = nearness < 1
    is_unsure = (tolerated & ~answered & (distance < 1.5 * radius)).any(2)

    wanted = pick(faces.boxes, face)
    target = ROUGH.of(boxes.iou(found.detach(), wanted)) * is_face
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    # Most cells are plain background, so they count by how wrong they are.
    weights = worth(boxes.side(wanted) / pixels[:, None]).sqrt()
    focus = torch.where(is_face, weights, logits.sigmoid().detach() * ~is_unsure)
    score = (entropy * focus).sum() / (weights * is_face).sum().clamp(min=1)
    return Losses(score, _box_loss(found, wanted, weights * (nearness < 1.3)), score * 0)


def mark(proposed: Tensor, found: Tensor, faces: Faces, ramp: Ramp) -> Marks:
    before = boxes.iou(proposed[:, None], faces.boxes)
    after = boxes.iou(found[:, None], faces.boxes)
    target = ramp.of((after * ~faces.ignored).amax(1))
    near_ignored = (torch.maximum(before, after) * faces.ignored).amax(1) > 0.25
    return Marks(target, ~near_ignored | (target > 0.5))


def crop_losses(
    outputs: Tensor, proposed: Tensor, sides: Tensor, pixels: Tensor, faces: Faces, marks: Marks
) -> Losses:
    """For crops of these sides around the `proposed` boxes, each with its own view's faces."""
    logits = outputs[:, 0]
    entropy = functional.binary_cross_entropy_with_logits(logits, marks.target, reduction="none")
    score = _weighted_mean(entropy, marks.is_counted.float())

    found = boxes.placed(outputs, boxes.centre(proposed), sides)
    before = boxes.iou(proposed[:, None], faces.boxes)
    nearness, face = (before * ~faces.ignored).max(1)
    wanted = pick(faces.boxes, face)
    box = _box_loss(found, wanted, Ramp(0.2, 0.35).of(nearness))
    if outputs.shape[1] == 5:
        return Losses(score, box, score * 0)

    offsets = outputs[:, 5:].view(-1, 2, 5).transpose(1, 2)
    points = boxes.centre(proposed)[:, None] + offsets * sides[:, None, None]
    misses = (points - pick(faces.points, face)) / boxes.side(wanted)[:, None, None]
    distances = (misses.square().sum(2) + 1e-5).sqrt().mean(1)
    sharpness = (boxes.side(wanted) / pixels / 60).clamp(max=1)
    weights = pick(faces.point_weights, face) * sharpness * (nearness > 0.4)
    return Losses(score, box, _weighted_mean(distances, weights))


def _box_loss(found: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    misses = (boxes.corners(found) - boxes.corners(wanted)) / boxes.side(wanted)[..., None]
    return _weighted_mean((misses.square() + 4e-4).sqrt().mean(-1), weights)


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return torch.where(weights > 0, values * weights, 0).sum() / weights.sum().clamp(min=1)
