"""Chooses the default thresholds on the photos held aside."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from . import cascade
from .geometry import overlap
from .networks import Network
from .store import Store

LOOSEST = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    """What may pass each stage, as a mean per photo."""

    refine_crops: float = 500
    output_crops: float = 100
    false_faces: float = 0.35


def _threshold(scores: list[np.ndarray], per_photo: float) -> float:
    """The lowest threshold, in thousandths, that lets no more than this many through."""
    ranked = np.sort(np.concatenate(scores))[::-1]
    allowed = int(per_photo * len(scores))
    if allowed >= len(ranked):
        return LOOSEST
    return max(math.ceil(float(ranked[allowed]) * 1000) / 1000, LOOSEST)


def choose_thresholds(store: Store, networks: list[Network], budget: Budget) -> list[float]:
    pnet, rnet, onet = networks
    photos = store.fully_labelled(held_aside=True)
    proposals = [cascade.propose(pnet, store, photo, 0.3) for photo in photos]
    first = max(_threshold([p.scores for p in proposals], budget.refine_crops), 0.3)
    refined = [
        cascade.refine(rnet, store, photo, found.squares[found.scores >= first], LOOSEST)
        for photo, found in zip(photos, proposals, strict=True)
    ]
    second = _threshold([scores for _, scores in refined], budget.output_crops)

    false_scores = []
    face_scores = []
    for photo, (squares, square_scores) in zip(photos, refined, strict=True):
        boxes, scores = cascade.output(onet, store, photo, squares[square_scores > second])
        span = store.faces_in(photo)
        # WIDER's protocol counts sizes inclusively.
        inclusive = (0, 0, 1, 1)
        hits = overlap(boxes[:, None] + inclusive, store.boxes[None, span] + inclusive) >= 0.5
        false_scores.append(scores[~hits.any(1)])
        counted = ~store.ignored[span] & (store.boxes[span, 3] >= 20)
        face_scores.append((hits * scores[:, None]).max(0, initial=0)[counted])
    third = _threshold(false_scores, budget.false_faces)

    faces = np.concatenate(face_scores)
    log.info(
        "thresholds %s find %d of the %d faces of 20 pixels and up in %d photos held aside",
        (first, second, third),
        (faces > third).sum(),
        len(faces),
        len(photos),
    )
    return [first, second, third]
