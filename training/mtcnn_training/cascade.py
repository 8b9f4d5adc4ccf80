"""The cascade as the engine runs it, step for step, for choosing how to search."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from . import boxes
from .context_prior import context_prior
from .geometry import MIRRORED_POINTS, suppress
from .networks import PNET, PNET_STRIDE, Network
from .search import Search

# The engine stops halving an image when a side is under twice this.
SMALLEST_SIDE = 24
# A box may be this much smaller than the smallest face that was asked for.
SIZE_SLACK = 1.5
# Beyond these, a face's size says no more about whether it is real.
SCORED_SIZES = (8, 128)
# A final box that lies this far inside a better one is part of the same face.
MOST_INSIDE = 0.8


@dataclass(frozen=True)
class Candidates:
    boxes: Tensor  # [n, 4]: centre and extent
    logits: Tensor  # [n, stages so far]
    points: Tensor  # [n, 5, 2], once O has placed them
    context_prior: Tensor  # [n], once the last duplicates are gone

    @property
    def stage(self) -> int:
        return self.logits.shape[1] - 1

    def take(self, index: Tensor) -> "Candidates":
        return Candidates(
            self.boxes[index], self.logits[index], self.points[index], self.context_prior[index]
        )

    def rectangles(self) -> np.ndarray:
        """x, y, width, height."""
        return torch.cat([boxes.corners(self.boxes)[:, :2], boxes.extent(self.boxes)], 1).numpy()

    def survivors(self, scores: Tensor, limit: float, *, of_smaller: bool = False) -> Tensor:
        kept = suppress(self.rectangles(), scores.numpy(), limit, of_smaller=of_smaller)
        return torch.from_numpy(kept)


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def resampled(
    mipmaps: list[np.ndarray], left: float, top: float, step: float, width: int, height: int
) -> Tensor:
    """A network's input `[3, height, width]`, whose pixels each cover `step` of the photo's."""
    level = 0
    while step >= 2 ** (level + 1) and level + 1 < len(mipmaps):
        if min(mipmaps[level].shape[:2]) < 2 * SMALLEST_SIDE:
            break
        level += 1
    source = torch.from_numpy(mipmaps[level])
    scale = 0.5**level
    rows, down = _taps(top * scale, step * scale, height, source.shape[0])
    columns, across = _taps(left * scale, step * scale, width, source.shape[1])
    first = int(columns.min())
    source = source[:, first : int(columns.max()) + 1, :3]
    blended = (source[rows] * down[:, :, None, None]).sum(1)
    pixels = (blended[:, columns - first] * across[:, :, None]).sum(2)
    return ((pixels - 127.5) / 128).permute(2, 0, 1)


def _taps(start: float, step: float, count: int, length: int) -> tuple[Tensor, Tensor]:
    centres = start + (np.arange(count) + 0.5) * step
    if step < 1:
        inside = (centres >= 0) & (centres <= length)
        centres = np.where(inside, centres.clip(0.5, length - 0.5), centres)
    window = max(step, 1)
    low = (centres - window / 2).clip(0, length)[:, None]
    high = (centres + window / 2).clip(0, length)[:, None]
    edges = np.floor(low) + np.arange(math.ceil(window) + 1)
    weights = (np.minimum(high, edges + 1) - np.maximum(low, edges)).clip(0) / window
    pixels = edges.clip(max=length - 1).astype(int)
    return torch.from_numpy(pixels), torch.from_numpy(weights).float()


def scales(shorter_side: int, search: Search) -> list[float]:
    smallest = search.level_faces[0]
    found = []
    scale = smallest / search.min_face
    while shorter_side * scale >= smallest:
        found.append(scale)
        scale *= search.scale_factor
    return found


@torch.inference_mode()
def scan(pnet: Network, mipmaps: list[np.ndarray], search: Search) -> Candidates:
    """The box of every cell that P passes."""
    height, width = mipmaps[0].shape[:2]
    # P sees past the border, so that a cell lies over every part of the level.
    border = math.ceil((PNET.size - PNET_STRIDE) / 2)
    found = [torch.zeros(0, 5)]
    for scale in scales(min(width, height), search):
        cells = [math.ceil(math.ceil(side * scale) / PNET_STRIDE) for side in (width, height)]
        size = [PNET.size + PNET_STRIDE * (count - 1) for count in cells]
        level = resampled(mipmaps, -border / scale, -border / scale, 1 / scale, *size)
        grid = pnet(level[None])[0]
        passed = grid[..., 0] >= _lowest_logit(search, 2 * search.level_faces[1] / scale)
        centres = (passed.nonzero().flip(1) * PNET_STRIDE - border + PNET.size / 2) / scale
        placed = boxes.placed(grid[passed], centres, torch.tensor(PNET.size / scale))
        found.append(torch.cat([placed, grid[passed][:, :1]], 1))
    rows = torch.cat(found)
    rows = rows[boxes.side(rows[:, :4]) >= search.min_face / SIZE_SLACK]
    no_points = torch.zeros(len(rows), 5, 2)
    return passing(Candidates(rows[:, :4], rows[:, 4:], no_points, torch.zeros(len(rows))), search)


def _lowest_logit(search: Search, largest_face: float) -> float:
    """What P must say for a face up to this size to pass."""
    weight, size_weight, bias = search.scores[0]
    sizes = np.log([SCORED_SIZES[0], np.clip(largest_face, *SCORED_SIZES)])
    return float((logit(search.thresholds[0]) - bias - (size_weight * sizes).max()) / weight)


@torch.inference_mode()
def inspect(
    network: Network, mipmaps: list[np.ndarray], before: Candidates, search: Search
) -> Candidates:
    """Every candidate as this network sees it, in the same order."""
    looks = _look(network, mipmaps, before.boxes)
    points = before.points
    if network.design.has_points:
        is_large = boxes.side(looks[:, 1:5]) >= search.mirror_size
        own = looks[:, 0]
        is_due = (own > -search.mirror_doubt) & ((own < search.mirror_doubt) | is_large)
        again = _look(network, mipmaps, looks[is_due, 1:5], is_mirrored=True)
        looks[is_due] = _mean(looks[is_due], again)
        points = looks[:, 5:].view(-1, 5, 2)
    logits = torch.cat([before.logits, looks[:, :1]], 1)
    return Candidates(looks[:, 1:5], logits, points, before.context_prior)


def _look(
    network: Network, mipmaps: list[np.ndarray], around: Tensor, *, is_mirrored: bool = False
) -> Tensor:
    """A row for each box: the logit, a new box, and any keypoints as x and y in turn."""
    size = network.design.size
    centres = boxes.centre(around)
    sides = network.design.crop_side(boxes.side(around))
    crops = [
        resampled(mipmaps, x - side / 2, y - side / 2, side / size, size, size)
        for (x, y), side in zip(centres.tolist(), sides.tolist(), strict=True)
    ]
    batch = torch.stack(crops) if crops else torch.zeros(0, 3, size, size)
    outputs = _mirrored_outputs(network, batch) if is_mirrored else _outputs(network, batch)
    offsets = torch.stack(outputs[:, 5:].tensor_split(2, 1), 2)
    points = centres[:, None] + offsets * sides[:, None, None]
    return torch.cat([outputs[:, :1], boxes.placed(outputs, centres, sides), points.flatten(1)], 1)


def _mean(first: Tensor, second: Tensor) -> Tensor:
    """Of two looks. That of their widths and heights is geometric."""
    mean = (first + second) / 2
    mean[:, 3:5] = (first[:, 3:5] * second[:, 3:5]).sqrt()
    return mean


def _outputs(network: Network, crops: Tensor) -> Tensor:
    return torch.cat([network(part)[:, 0, 0] for part in torch.split(crops, 64)])


def _mirrored_outputs(network: Network, crops: Tensor) -> Tensor:
    """What O says of the crops in a mirror, turned back."""
    seen = _outputs(network, crops.flip(3))
    logit, right, rest, x, y = torch.split(seen, [1, 1, 3, 5, 5], 1)
    return torch.cat([logit, -right, rest, -x[:, MIRRORED_POINTS], y[:, MIRRORED_POINTS]], 1)


def evidence(candidates: Candidates) -> Tensor:
    """What a stage's score weighs, for each of its candidates."""
    size = boxes.side(candidates.boxes).clamp(*SCORED_SIZES).log()[:, None]
    last = []
    if candidates.stage == 2:
        output_by_size = candidates.logits[:, 2:] * (size - math.log(SCORED_SIZES[0]))
        last = [output_by_size, candidates.context_prior[:, None]]
    return torch.cat([candidates.logits, *last, size, torch.ones_like(size)], 1)


def score(candidates: Candidates, search: Search) -> Tensor:
    """After the last stage that saw them, as a logit."""
    return evidence(candidates) @ torch.tensor(search.scores[candidates.stage], dtype=torch.float32)


def passing(candidates: Candidates, search: Search) -> Candidates:
    return candidates.take(score(candidates, search) > logit(search.thresholds[candidates.stage]))


def distinct(candidates: Candidates, search: Search) -> Candidates:
    """Those that pass, less their duplicates, best first."""
    limit = search.most_ious[candidates.stage]
    if candidates.stage < 2:
        passed = passing(candidates, search)
        # A network's own logit says how well it placed the box.
        return passed.take(passed.survivors(passed.logits[:, -1], limit))
    kept = candidates.take(candidates.survivors(score(candidates, search), limit))
    kept = kept.take(kept.survivors(score(kept, search), MOST_INSIDE, of_smaller=True))
    kept = passing(
        replace(kept, context_prior=context_prior(kept.boxes, kept.logits[:, 2].sigmoid())), search
    )
    kept = kept.take(score(kept, search).argsort(descending=True, stable=True))
    return kept.take(boxes.side(kept.boxes) >= search.min_face / SIZE_SLACK)


def detect(
    networks: list[Network], mipmaps: list[np.ndarray], search: Search
) -> tuple[Candidates, Tensor]:
    pnet, rnet, onet = networks
    proposals = distinct(scan(pnet, mipmaps, search), search)
    refined = distinct(inspect(rnet, mipmaps, proposals, search), search)
    faces = distinct(inspect(onet, mipmaps, refined, search), search)
    return faces, score(faces, search).sigmoid()
