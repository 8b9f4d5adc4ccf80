"""One batch through the whole cascade. Each stage trains on what the one before passes now."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import boxes, losses
from .looks import Looks, draw_looks
from .losses import Losses, Marks
from .networks import PNET, PNET_STRIDE, Network
from .randomness import RandomGenerator, draw_by_weight
from .render import render
from .sampler import Aim, Sampler
from .store import Store
from .views import Faces, Views, draw_views, faces_in, in_stored_photo
from .worth import harm, worth

CELLS_ACROSS = 10
VIEW_SIZE = PNET.size + PNET_STRIDE * (CELLS_ACROSS - 1)
# For each view in a batch.
REFINED = 3
OUTPUT_FACES = 0.8
OUTPUT_BACKGROUND = 0.7
# Added to the logarithm of a candidate's chance, to put it before all others.
FIRST = 20


class Scene(NamedTuple):
    aim: Aim
    views: Views
    looks: Looks
    faces: Faces


class Candidates(NamedTuple):
    view: Tensor
    boxes: Tensor
    logits: Tensor
    is_subject: Tensor  # the one that stands for what its view was aimed at

    def take(self, index: Tensor) -> "Candidates":
        return Candidates(*(values[index] for values in self))


@dataclass
class Step:
    store: Store
    sampler: Sampler
    networks: list[Network]
    batch: int

    def __post_init__(self) -> None:
        self.device = self.store.chances.device
        line = (torch.arange(CELLS_ACROSS) + (1 - CELLS_ACROSS) / 2) * PNET_STRIDE
        self.cells = torch.cartesian_prod(line, line).flip(1).to(self.device)
        # Run one by one, the many small operations take far longer than the convolutions.
        self.render = _fused(render)
        self.forwards = [_fused(network) for network in self.networks]
        self.proposal_losses = _fused(losses.proposal_losses)

    def run(self) -> Tensor:
        """`[stage, 3]`: score, box and keypoints."""
        aim = self.sampler.draw(self.batch)
        views = draw_views(self.store, aim, reach=0.42 * CELLS_ACROSS * PNET_STRIDE)
        scene = Scene(aim, views, draw_looks(views, aim.is_face), faces_in(self.store, views))
        first, proposals = self._propose(scene)
        second, refined, _ = self._inspect(1, scene, proposals, losses.ROUGH)
        chosen = self._for_output(scene, refined)
        third, judged, marks = self._inspect(2, scene, chosen, losses.FINAL)
        self._take_note(scene, chosen.logits, judged, marks)
        return torch.stack([torch.stack(stage) for stage in (first, second, third)])

    def _propose(self, scene: Scene) -> tuple[Losses, Candidates]:
        view = torch.arange(self.batch, device=self.device)
        middles = torch.zeros(self.batch, 2, device=self.device)
        sides = torch.full((self.batch,), float(VIEW_SIZE), device=self.device)
        grid = self.forwards[0](self._images(scene, view, middles, sides, VIEW_SIZE))
        outputs = grid.flatten(1, 2)
        found = boxes.placed(outputs, self.cells, torch.full_like(self.cells[:, 0], PNET.size))
        stage_losses = self.proposal_losses(
            outputs[..., 0], found, self.cells, scene.faces, scene.views.pixel
        )

        logits = grid.detach()[..., 0]
        # Peaks stand in for suppression. Lesser cells get through too, as they do in the engine.
        is_peak = logits == functional.max_pool2d(logits, 3, 1, 1)
        priority = 2 * logits.clamp(max=-0.5) + 4 * is_peak
        is_subject = _subject_cells(scene, found.detach(), logits.flatten(1)).flatten()
        sizes = boxes.side(found.detach()) / scene.views.pixel[:, None]
        priority += worth(sizes).log().view_as(priority)
        chosen = draw_by_weight(priority.flatten() + FIRST * is_subject, REFINED * self.batch)
        view_of_cell = view[:, None].expand(-1, len(self.cells)).flatten()
        cell_boxes = found.detach().flatten(0, 1)
        every_cell = Candidates(view_of_cell, cell_boxes, logits.flatten(), is_subject)
        return stage_losses, every_cell.take(chosen)

    def _inspect(
        self, stage: int, scene: Scene, candidates: Candidates, ramp: losses.Ramp
    ) -> tuple[Losses, Candidates, Marks]:
        design = self.networks[stage].design
        view = candidates.view
        proposed = _jittered(candidates.boxes)
        centres = boxes.centre(proposed)
        pixels = scene.views.pixel[view]
        sides = design.crop_side(boxes.side(proposed), pixels)
        images = self._images(scene, view, centres, sides, design.size)
        outputs = self.forwards[stage](images)[:, 0, 0]
        faces = Faces(*(values[view] for values in scene.faces))
        found = boxes.placed(outputs.detach(), centres, sides)
        marks = losses.mark(proposed, found, faces, ramp)
        stage_losses = losses.crop_losses(outputs, proposed, sides, pixels, faces, marks)
        return stage_losses, candidates._replace(boxes=found, logits=outputs.detach()[:, 0]), marks

    def _for_output(self, scene: Scene, refined: Candidates) -> Candidates:
        """Faces, the larger and harder the likelier, and the background that R likes best."""
        ious = boxes.iou(refined.boxes[:, None], scene.faces.boxes[refined.view])
        ignored = scene.faces.ignored[refined.view]
        nearness, face = (ious * ~ignored).max(1)
        is_face = nearness > 0.4
        is_background = ~is_face & ((ious * ignored).amax(1) < 0.25)
        size = boxes.side(refined.boxes) / scene.views.pixel[refined.view]
        point_weight = scene.faces.point_weights[refined.view, face]
        size_merit = worth(size).log()
        face_merit = size_merit + (1 + point_weight).log() / 2 - 0.25 * refined.logits.clamp(-1, 5)
        background_merit = 1.5 * refined.logits.clamp(max=0) + harm(size).log()
        face_merit += FIRST * (refined.is_subject & is_face)
        background_merit += FIRST * (refined.is_subject & is_background)
        faces = draw_by_weight(face_merit + 50 * is_face, round(OUTPUT_FACES * self.batch))
        background = draw_by_weight(
            background_merit + 50 * is_background, round(OUTPUT_BACKGROUND * self.batch)
        )
        return refined.take(torch.cat([faces, background]))

    def _take_note(self, scene: Scene, r_logits: Tensor, judged: Candidates, marks: Marks) -> None:
        """Tells the sampler what the cascade still gets wrong."""
        aim = Aim(*(values[judged.view] for values in scene.aim))
        views = Views(*(values[judged.view] for values in scene.views))
        chances = judged.logits.sigmoid()
        # A face that R turns down is lost, however sure O would have been.
        missed = 1 - torch.minimum(chances, r_logits.sigmoid()) * marks.target
        mistaken = chances * (1 - marks.target) * marks.is_counted
        mistaken *= harm(boxes.side(judged.boxes) / views.pixel).sqrt()
        errors = torch.where(aim.is_face, missed, mistaken)
        self.sampler.grade(aim.row, errors, judged.is_subject & views.is_true_to_labels())

        ious = boxes.iou(judged.boxes[:, None], scene.faces.boxes[judged.view])
        is_new = (ious.amax(1) < 0.25) & ~judged.is_subject & views.is_true_to_labels()
        stored = in_stored_photo(views, judged.boxes)
        self.sampler.remember(views.photo, stored, mistaken * is_new)

    def _images(self, scene: Scene, view: Tensor, centres: Tensor, sides: Tensor, size: int) -> Any:
        grain = torch.randn(size, size, device=self.device)
        return self.render(
            self.store.pictures, scene.views, scene.looks, view, centres, sides, grain
        )


def _subject_cells(scene: Scene, found: Tensor, logits: Tensor) -> Tensor:
    """`[view, cell]`: in each aimed view, P's best cell on the subject, however weak."""
    subject = boxes.intersection(scene.views.subject, scene.views.frame)
    fit = boxes.iou(found, subject[:, None]).clamp(max=0.45)
    best = (logits + 2 * FIRST * fit).argmax(1, keepdim=True)
    cells = torch.arange(logits.shape[1], device=logits.device)
    return (cells == best) & scene.aim.is_aimed()[:, None]


def _fused(function: Callable[..., Any]) -> Callable[..., Any]:
    # Every index is clamped already.
    return torch.compile(function, dynamic=False, options={"assert_indirect_indexing": False})


def _jittered(found: Tensor) -> Tensor:
    """The stage before places boxes better on its own training photos than it will on others."""
    rng = RandomGenerator(len(found), found.device)
    # After an overflow in half precision, a box must still name pixels that exist.
    found = found.nan_to_num(1, 1, 1)
    strength = torch.where(rng.chance(0.15, 1), 2.2, 0.8)
    centres = boxes.centre(found) + rng.normal(0.05, 2) * strength * boxes.side(found)[:, None]
    extents = boxes.extent(found) * (rng.normal(0.08, 1) * strength).exp()
    return torch.cat([centres, extents.clamp(min=0.5)], 1)
