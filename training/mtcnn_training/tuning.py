"""Chooses the thresholds, and calibrates the confidence, on the photos held aside."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from . import cascade
from .cascade import Candidates
from .geometry import iou
from .labels import Photo
from .networks import Network
from .search import Search
from .store import read_mipmaps

LOOSEST = 0.001
LOOSEST_SCAN = 0.05
# After each stage, a box is real from this IoU with a face. The next stage mends a rough one.
REAL_IOUS = (0.35, 0.4, 0.5)
# Weaker cells than so many would never be among the crops, and are slow to suppress.
MOST_CELLS_PER_CROP = 8
# The score decides which of a face's boxes survives, so it is fitted again on its own survivors.
FINAL_CALIBRATIONS = 3
# A large face is worth more than a speck in a crowd, so after each stage its odds are multiplied
# by this power of its size. Before O, that only decides which crops are looked at. After O, more
# would raise the AP of large faces, but pass hands and water as faces. R's is the highest, because
# R is worst at large faces.
SIZE_PREFERENCES = (0.6, 2.1, 0.35)
# In logits. That tilt overstates large faces and understates small ones, and only the first is a
# fault. So every confidence is lowered by this.
CAUTION = 0.3
# Programs written for any MTCNN pass these as P's and R's thresholds, so each stage's score is
# shifted until they are the right ones. Only the last score need be a chance.
CUSTOMARY_THRESHOLDS = (0.6, 0.7)
LEAST_OWN_WEIGHT = 0.05
# Keeps the fit finite on a few photos. On hundreds it changes nothing.
PRIOR_STRENGTH = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    """What may pass each stage, as a mean per photo. The crops set the speed."""

    refine_crops: float = 128
    output_crops: float = 28
    false_faces: float = 0.35


def tune(networks: list[Network], photos: list[Photo], search: Search, budget: Budget) -> Search:
    pnet, rnet, onet = networks
    images = [read_mipmaps(photo.path) for photo in photos]
    search = replace(search, thresholds=(LOOSEST_SCAN, LOOSEST, LOOSEST))

    cells = [cascade.scan(pnet, image, search) for image in images]
    search = _with_threshold(search, 0, cells, MOST_CELLS_PER_CROP * budget.refine_crops)
    candidates = [cascade.passing(each, search) for each in cells]
    for stage, (network, crops) in enumerate(
        [(rnet, budget.refine_crops), (onet, budget.output_crops)]
    ):
        search = _calibrated(search, candidates, photos)
        passed = [cascade.distinct(each, search) for each in candidates]
        search = _with_threshold(search, stage, passed, crops)
        search = _shifted(search, stage, CUSTOMARY_THRESHOLDS[stage])
        candidates = [
            cascade.inspect(network, image, cascade.distinct(each, search), search)
            for image, each in zip(images, candidates, strict=True)
        ]

    for _ in range(FINAL_CALIBRATIONS):
        search = _calibrated(search, candidates, photos)
    search = _with_bias(search, 2, -CAUTION)
    faces = [cascade.distinct(each, search) for each in candidates]
    pairs = list(zip(faces, photos, strict=True))
    false = [each.take(~is_real(each, photo)) for each, photo in pairs]
    search = _with_threshold(search, 2, false, budget.false_faces)
    found = sum(int(is_real(cascade.passing(each, search), photo).sum()) for each, photo in pairs)
    log.info("%s finds %d faces in %d photos held aside", search, found, len(photos))
    return search


def is_real(found: Candidates, photo: Photo) -> Tensor:
    """By WIDER's protocol, which counts sizes inclusively."""
    inclusive = (0, 0, 1, 1)
    ious = iou(found.rectangles()[:, None] + inclusive, photo.boxes[None] + inclusive)
    return torch.from_numpy(np.asarray((ious >= REAL_IOUS[found.stage]).any(1)))


def _calibrated(search: Search, candidates: list[Candidates], photos: list[Photo]) -> Search:
    """With a score for their stage that is the chance of being real, and no threshold yet."""
    stage = candidates[0].stage
    kept = [cascade.distinct(each, search) for each in candidates]
    evidence = torch.cat([cascade.evidence(each) for each in kept])
    real = torch.cat([is_real(*pair) for pair in zip(kept, photos, strict=True)])
    scores = list(search.scores)
    weights = _logistic_fit(evidence, real, Search().scores[stage])
    weights[-2] += SIZE_PREFERENCES[stage]
    # Over all sizes together, it must be the chance again.
    preferred = torch.stack([evidence.double() @ weights, evidence[:, -1].double()], 1)
    slope, bias = _logistic_fit(preferred, real, (1, 0))
    weights *= slope
    weights[-1] += bias
    # An untrained network may be worse than chance, but the engine divides by P's weight.
    weights[stage] = weights[stage].clamp(min=LEAST_OWN_WEIGHT)
    scores[stage] = tuple(round(weight, 3) for weight in weights.tolist())
    thresholds = list(search.thresholds)
    thresholds[stage] = LOOSEST
    return replace(search, scores=tuple(scores), thresholds=tuple(thresholds))


def _with_threshold(
    search: Search, stage: int, candidates: list[Candidates], per_photo: float
) -> Search:
    thresholds = list(search.thresholds)
    chances = [cascade.score(each, search).sigmoid() for each in candidates]
    thresholds[stage] = max(_threshold(chances, per_photo), thresholds[stage])
    return replace(search, thresholds=tuple(thresholds))


def _shifted(search: Search, stage: int, threshold: float) -> Search:
    """Passes the same candidates, at this threshold."""
    thresholds = list(search.thresholds)
    shift = cascade.logit(threshold) - cascade.logit(thresholds[stage])
    thresholds[stage] = threshold
    return replace(_with_bias(search, stage, shift), thresholds=tuple(thresholds))


def _with_bias(search: Search, stage: int, added: float) -> Search:
    scores = list(search.scores)
    *weights, bias = scores[stage]
    scores[stage] = (*weights, round(bias + added, 3))
    return replace(search, scores=tuple(scores))


def _threshold(scores: list[Tensor], per_photo: float) -> float:
    """The lowest threshold, to two figures, that lets no more than this many through."""
    ranked = torch.cat(scores).sort(descending=True).values
    allowed = int(per_photo * len(scores))
    if allowed >= len(ranked):
        return LOOSEST
    exact = float(ranked[allowed])
    digits = 1 - math.floor(math.log10(exact))
    return min(float(math.ceil(exact * 10**digits) / 10**digits), 0.99)


def _logistic_fit(evidence: Tensor, real: Tensor, guess: tuple[float, ...]) -> Tensor:
    """The weights under which a confidence is the chance of being real."""
    evidence = evidence.double()
    prior = torch.tensor(guess, dtype=torch.float64)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = evidence @ weights
        misfit = functional.binary_cross_entropy_with_logits(logits, real.double(), reduction="sum")
        total = misfit + PRIOR_STRENGTH / 2 * (weights - prior).square().sum()
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return weights.detach()
