"""Chooses the thresholds, and calibrates the confidence, on the photos held aside."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..geometry import overlap
from ..labels import Photo
from . import cascade
from .cascade import Candidates
from .networks import Network
from .search import Search
from .store import read_halvings

LOOSEST = 0.01
# The score decides which of a face's boxes survives, so it is fitted again on its own survivors.
CALIBRATIONS = 3
# Keeps the fit finite on a few photos. On hundreds it changes nothing.
PRIOR_STRENGTH = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    """What may pass each stage, as a mean per photo. The crops set the speed."""

    refine_crops: float = 120
    output_crops: float = 32
    false_faces: float = 0.35


def tune(networks: list[Network], photos: list[Photo], search: Search, budget: Budget) -> Search:
    pnet, rnet, onet = networks
    images = [read_halvings(photo.path) for photo in photos]

    # Suppression takes the best first, so a higher threshold only shortens its list.
    search = replace(search, thresholds=(LOOSEST, LOOSEST, LOOSEST))
    proposals = [cascade.propose(pnet, image, search) for image in images]
    first = _threshold([each.logits[:, 0].sigmoid() for each in proposals], budget.refine_crops)
    refined = [
        cascade.refined(cascade.inspect(rnet, image, _above(each, first)), search)
        for image, each in zip(images, proposals, strict=True)
    ]
    second = _threshold([each.logits[:, 1].sigmoid() for each in refined], budget.output_crops)
    judged = [
        cascade.inspect(onet, image, _above(each, second))
        for image, each in zip(images, refined, strict=True)
    ]

    for _ in range(CALIBRATIONS):
        faces = [cascade.final(each, search)[0] for each in judged]
        evidence = torch.cat([cascade.evidence(each) for each in faces])
        real = torch.cat([is_real(*pair) for pair in zip(faces, photos, strict=True)])
        search = replace(search, score=_logistic_fit(evidence, real))

    real_count = 0
    false_confidences = []
    results = [cascade.final(each, search) for each in judged]
    for (found, confidences), photo in zip(results, photos, strict=True):
        false_confidences.append(confidences[~is_real(found, photo)])
    third = _threshold(false_confidences, budget.false_faces)
    for (found, confidences), photo in zip(results, photos, strict=True):
        real_count += int((is_real(found, photo) & (confidences > third)).sum())
    search = replace(search, thresholds=(first, second, third))
    log.info("%s finds %d faces in %d photos held aside", search, real_count, len(photos))
    return search


def is_real(found: Candidates, photo: Photo) -> Tensor:
    """By WIDER's protocol, which counts sizes inclusively."""
    inclusive = (0, 0, 1, 1)
    overlaps = overlap(found.rectangles()[:, None] + inclusive, photo.boxes[None] + inclusive)
    return torch.from_numpy(np.asarray((overlaps >= 0.5).any(1)))


def _above(candidates: Candidates, threshold: float) -> Candidates:
    return candidates.take(candidates.logits[:, -1] > cascade.logit(threshold))


def _threshold(scores: list[Tensor], per_photo: float) -> float:
    """The lowest threshold, in hundredths, that lets no more than this many through."""
    ranked = torch.cat(scores).sort(descending=True).values
    allowed = int(per_photo * len(scores))
    if allowed >= len(ranked):
        return LOOSEST
    return min(math.ceil(float(ranked[allowed]) * 100) / 100, 1 - LOOSEST)


def _logistic_fit(evidence: Tensor, real: Tensor) -> tuple[float, ...]:
    """The weights under which a confidence is the chance of being real."""
    evidence = evidence.double()
    prior = torch.tensor(Search().score, dtype=torch.float64)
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
    return tuple(round(weight, 3) for weight in weights.tolist())
