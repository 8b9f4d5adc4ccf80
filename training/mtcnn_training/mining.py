"""Collects what the earlier stages let through, for the later ones to train on."""

import logging

import numpy as np

from . import cascade
from .networks import Network
from .pool import Pool
from .store import Store

# Looser than the final thresholds, so that each stage is ready for more than it will get.
PROPOSE_ABOVE = 0.35
REFINE_ABOVE = 0.15
MOST_PER_PHOTO = 400

log = logging.getLogger(__name__)


def mine(
    store: Store, pnet: Network, rnet: Network | None, rng: np.random.Generator
) -> dict[str, Pool]:
    """P's `windows` and `proposals`, and with an R network the `refined` ones."""
    found: dict[str, list[Pool]] = {}
    photos = store.fully_labelled(held_aside=False)
    for done, photo in enumerate(photos):
        # A new pyramid each time shows the networks windows that they have not seen.
        min_face = rng.uniform(19, 27) if rng.random() < 0.5 else rng.uniform(27, 45)
        proposals = cascade.propose(pnet, store, photo, PROPOSE_ABOVE, min_face)
        best = np.argsort(-proposals.scores)[:MOST_PER_PHOTO]
        squares = {"windows": proposals.windows[best], "proposals": proposals.squares[best]}
        if rnet:
            refined = cascade.refine(rnet, store, photo, squares["proposals"], REFINE_ABOVE)
            squares["refined"] = refined[0]
        for kind, candidates in squares.items():
            found.setdefault(kind, []).append(Pool.matched(store, photo, candidates))
        if done % 250 == 0:
            log.info("mining %d/%d: %s", done, len(photos), [len(s) for s in squares.values()])
    return {kind: Pool.joined(pools) for kind, pools in found.items()}
