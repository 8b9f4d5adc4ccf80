"""Random views of the photos: turned, scaled, mirrored and framed, with the faces in each.

A view stands for part of one pyramid level of an imagined photo. Its coordinates are that
level's pixels, from the middle of the view.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from . import boxes
from .geometry import MIRRORED_POINTS
from .randomness import RandomGenerator
from .sampler import Aim
from .store import Store

MOST_FACES_IN_VIEW = 48
# In a level's pixels. A level is half the last, so most faces are answered for at two.
SUBJECT_SIZES = (4.5, 17.0)
FINEST_STEP = 1.4
# A whole photo may be as small as a face. Otherwise only close-ups would be, and any
# photo would pass for one.
SMALLEST_PHOTO = 8
# In pixels: the smallest face that is shown enlarged, and the smallest that is shown lying down.
SMALLEST_ENLARGED = 32
SMALLEST_ROLLED = 24
FAR_AWAY = 1e4


class Views(NamedTuple):
    photo: Tensor
    origin: Tensor  # [n, 2], in the stored photo
    axes: Tensor  # [n, 2, 2], from the view to the stored photo
    step: Tensor  # stored pixels to one of the view's
    pixel: Tensor  # a pixel of the imagined photo, in the view's
    frame: Tensor  # [n, 4], the imagined photo's edges as a box
    subject: Tensor  # [n, 4], the box that it was aimed at, or that of an imagined face
    overturned: Tensor  # upside down, so that its faces are background
    censored: Tensor  # the subject is under a mosaic, and so is background

    def is_true_to_labels(self) -> Tensor:
        return ~(self.overturned | self.censored)


class Faces(NamedTuple):
    """The faces nearest the middle of each view. Spare places hold a box far away."""

    boxes: Tensor  # [n, faces, 4], clipped to the frame
    points: Tensor  # [n, faces, 5, 2]
    point_weights: Tensor
    ignored: Tensor


def draw_views(store: Store, aim: Aim, reach: float) -> Views:
    """The subject's centre is within `reach` of the middle."""
    rng = RandomGenerator(len(aim.photo), aim.photo.device)
    photo = aim.photo
    box = aim.box
    aimed = aim.is_aimed()

    size = store.pictures.layout[photo, 0, 1:].float()
    wanted_size = rng.log_uniform(*SUBJECT_SIZES)
    coarsest = (size.amin(1) / SMALLEST_PHOTO).clamp(min=2 * FINEST_STEP)
    any_step = FINEST_STEP * (coarsest / FINEST_STEP) ** rng.uniform(0, 1)
    step = torch.where(aimed, boxes.side(box) / wanted_size, any_step)
    step = torch.maximum(step, rng.uniform(FINEST_STEP, 2.2))
    subject_size = torch.where(aimed, boxes.side(box) / step, wanted_size)
    target = torch.where(aimed[:, None], boxes.centre(box), size * rng.uniform(0.1, 0.9, 2))

    # The first level is at half size. Some imagined photos are smaller than the stored ones.
    # That way the many large faces, masked ones among them, teach small faces too.
    shrunk = torch.where(rng.chance(0.35), rng.uniform(0, 3.5), 0)
    # Others are larger, and so as soft as video is. A speck that is enlarged is no longer a face.
    is_enlarged = rng.chance(0.2) & (~aim.is_face | (boxes.side(box) >= SMALLEST_ENLARGED))
    shrunk = torch.where(is_enlarged, rng.uniform(-2.5, 0), shrunk)
    pixel = 0.5 ** (step.log2() - shrunk).round().clamp(min=1)

    overturned = rng.chance(0.012) & (subject_size / pixel >= 32)
    rolled = rng.chance(0.13) & (subject_size / pixel >= SMALLEST_ROLLED)
    axes = _turns(rng, rolled, overturned) * step[:, None, None]
    place = rng.uniform(-reach, reach, 2)
    imagined_extent = torch.stack([0.8 * subject_size, subject_size], 1)
    extent = torch.where(aimed[:, None], boxes.extent(box) / step[:, None], imagined_extent)
    subject = torch.cat([place, extent], 1)
    origin = target - (axes * place[:, None]).sum(2)
    frame = _frames(rng, subject, subject_size / pixel, aimed)
    censored = rng.chance(0.025) & aim.is_face & (subject_size / pixel >= 16)
    return Views(photo, origin, axes, step, pixel, frame, subject, overturned, censored)


def _turns(rng: RandomGenerator, rolled: Tensor, overturned: Tensor) -> Tensor:
    degrees = torch.where(rng.chance(0.15), rng.uniform(-48, 48), rng.normal(7))
    degrees = torch.where(rng.chance(0.25), 0, degrees)
    degrees = torch.where(rolled, rng.sign() * rng.uniform(35, 100), degrees)
    degrees = torch.where(overturned, rng.sign() * rng.uniform(150, 180), degrees)
    cosine = (degrees * math.pi / 180).cos()
    sine = (degrees * math.pi / 180).sin()
    stretch = rng.normal(0.045).exp()
    across = torch.stack([cosine, sine], 1) * (stretch * rng.sign())[:, None]
    shear = rng.normal(0.05, 1)
    down = torch.stack([-sine, cosine], 1) / stretch[:, None] + shear * across
    return torch.stack([across, down], 2)


def _frames(rng: RandomGenerator, subject: Tensor, size_in_photo: Tensor, aimed: Tensor) -> Tensor:
    """Mostly no frame; else a close-up, or one edge through the face."""
    # From the face's centre to the left, top, right and bottom, in its own half sizes.
    tightness = rng.uniform(0.6, 1.35, 1)
    close_up = tightness * rng.normal(0.13, 4).exp()
    is_close_up = torch.where(aimed, rng.chance(0.09), rng.chance(0.2)) & (size_in_photo >= 48)
    reach = torch.where(is_close_up[:, None], close_up, 200)
    cut_edge = rng.uniform(0, 4, 1).long() == torch.arange(4, device=rng.device)
    is_cut = rng.chance(0.1) & (size_in_photo >= 24) & ~is_close_up
    reach = torch.where(cut_edge & is_cut[:, None], rng.uniform(-0.15, 0.8, 1), reach)
    low = boxes.centre(subject) - reach[:, :2] * boxes.extent(subject) / 2
    high = boxes.centre(subject) + reach[:, 2:] * boxes.extent(subject) / 2
    return torch.cat([(low + high) / 2, high - low], 1)


def in_stored_photo(views: Views, found: Tensor) -> Tensor:
    """A box from each view."""
    centres = views.origin + (views.axes * boxes.centre(found)[:, None]).sum(2)
    return torch.cat([centres, boxes.extent(found) * views.step[:, None]], 1)


def faces_in(store: Store, views: Views) -> Faces:
    places = torch.arange(max(store.most_faces, MOST_FACES_IN_VIEW), device=views.photo.device)
    exists = places < store.face_counts[views.photo, None]
    index = (store.first_face[views.photo, None] + places).clamp(max=len(store.boxes) - 1)
    offsets = boxes.centre(store.boxes[index]) - views.origin[:, None]
    # In a dense crowd, large faces are kept before small ones.
    distance = offsets.abs().amax(2) - 3 * boxes.side(store.boxes[index])
    nearest = (
        torch.where(exists, distance, math.inf).topk(MOST_FACES_IN_VIEW, largest=False).indices
    )
    index = index.gather(1, nearest)
    exists = exists.gather(1, nearest)

    inverse, mirrored = _inverted(views.axes)
    stored = store.boxes[index]
    centres = (inverse[:, None] * (boxes.centre(stored) - views.origin[:, None])[:, :, None]).sum(3)
    # A face is nearer an ellipse than a rectangle, and its box turns as an ellipse's would.
    extents = (inverse[:, None] * boxes.extent(stored)[:, :, None]).square().sum(3).sqrt()
    whole = torch.cat([torch.where(exists[..., None], centres, FAR_AWAY), extents], 2)
    clipped = boxes.intersection(whole, views.frame[:, None])
    visible = boxes.area(clipped) / boxes.area(whole)
    is_large = boxes.side(whole) >= 24 * views.pixel[:, None]
    is_censored = views.censored[:, None] & (boxes.iou(whole, views.subject[:, None]) > 0.5)
    absent = (visible < 0.1) | (views.overturned[:, None] & is_large) | is_censored
    nowhere = torch.cat([torch.full_like(centres, FAR_AWAY), torch.ones_like(extents)], 2)

    relative = store.points[index] - views.origin[:, None, None]
    points = (inverse[:, None, None] * relative[:, :, :, None]).sum(4)
    swapped = torch.stack([points[:, :, point] for point in MIRRORED_POINTS], 2)
    return Faces(
        boxes=torch.where(absent[..., None], nowhere, clipped),
        points=torch.where(mirrored[:, None, None, None], swapped, points),
        point_weights=store.point_weights[index],
        ignored=store.ignored[index] | (visible < 0.3) | views.overturned[:, None],
    )


def _inverted(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """The inverses of 2x2 matrices, and whether each mirrors."""
    a, b, c, d = matrices.flatten(1).unbind(1)
    determinant = a * d - b * c
    inverse = torch.stack([d, -b, -c, a], 1) / determinant[:, None]
    return inverse.view(-1, 2, 2), determinant < 0
