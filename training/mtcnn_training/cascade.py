"""The cascade in PyTorch, for mining and for choosing thresholds. Squares exclude context."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from .geometry import boxes_of, suppress
from .networks import Network, network_input
from .store import HALVINGS, Store

SCALE_FACTOR = 0.709
MOST_PER_LEVEL = 700


@dataclass
class Proposals:
    windows: np.ndarray  # what P looked at
    squares: np.ndarray  # where it says the face is
    scores: np.ndarray


@torch.inference_mode()
def _run(network: Network, pixels: np.ndarray) -> np.ndarray:
    outputs = network(network_input(torch.from_numpy(pixels).to(network.scale.device)))
    outputs[..., 0].sigmoid_()
    return np.asarray(outputs.cpu().numpy())


def _moved(network: Network, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The next stage's square, truncated to whole pixels as the engine does it."""
    centre = (low + high) / 2
    half = (high - low).max(1, keepdims=True) / 2
    low = np.floor(centre - half)
    high = np.floor(centre + half)
    side = (high - low).mean(1, keepdims=True) / (network.design.next_context or 1)
    return np.hstack([(low + high) / 2, np.maximum(side, 4)])


def propose(
    pnet: Network, store: Store, photo: int, threshold: float, min_face: float = 20
) -> Proposals:
    size = store.sizes[photo]
    scale = 12 / min_face
    rows = [np.zeros((0, 7))]
    while size.min() * scale >= 12:
        halving = min(max(math.floor(-math.log2(scale)) - 1, 0), HALVINGS - 1)
        width, height = np.ceil(size * scale).astype(int).tolist()
        source = store.halvings[photo][halving]
        level = cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA)
        cells = _run(pnet, level[None])[0]
        y, x = np.nonzero(cells[..., 0] >= threshold)
        best = np.argsort(-cells[y, x, 0])[:MOST_PER_LEVEL]
        found = cells[y[best], x[best]]
        corner = 2.0 * np.stack([x[best], y[best]], 1)
        windows = np.hstack([corner + 6, np.full((len(found), 1), 12)]) / scale
        first = np.trunc((corner + 1) / scale)
        last = np.trunc((corner + 12) / scale)
        low = first - 1 + found[:, 1:3] * (last - first)
        high = last + found[:, 3:5] * (last - first)
        candidates = np.hstack([windows, _moved(pnet, low, high), found[:, :1]])
        rows.append(candidates[suppress(np.hstack([first, last - first + 1]), found[:, 0], 0.5)])
        scale *= SCALE_FACTOR
    table = np.concatenate(rows)
    return Proposals(table[:, :3], table[:, 3:6], table[:, 6])


def _inspect(network: Network, store: Store, photo: int, squares: np.ndarray) -> np.ndarray:
    """Each square's score and corners, in the photo's pixels."""
    if not len(squares):
        return np.zeros((0, 5))
    design = network.design
    side = squares[:, 2:] * design.context
    axes = side[:, :, None] * np.eye(2)
    crops = store.crops(np.full(len(squares), photo), squares[:, :2], axes, design.size)
    chunks = [_run(network, crops[i : i + 128])[:, 0, 0] for i in range(0, len(crops), 128)]
    outputs = np.concatenate(chunks)
    corners = np.hstack([squares[:, :2] - side / 2, squares[:, :2] + side / 2])
    return np.hstack([outputs[:, :1], corners + outputs[:, 1:5] * side])


def refine(
    rnet: Network, store: Store, photo: int, squares: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """The surviving squares and their scores."""
    found = _inspect(rnet, store, photo, squares)
    passed = found[:, 0] > threshold
    with_context = squares[passed] * (1, 1, rnet.design.context)
    found = found[passed][suppress(boxes_of(with_context), found[passed, 0], 0.7)]
    return _moved(rnet, found[:, 1:3], found[:, 3:]), found[:, 0]


def output(
    onet: Network, store: Store, photo: int, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The final boxes and their scores, best first, before any threshold."""
    found = _inspect(onet, store, photo, squares)
    low = found[:, 1:3] + 1
    boxes = np.hstack([low, found[:, 3:] - low])
    kept = suppress(np.add(boxes, (0, 0, 1, 1)), found[:, 0], 0.7, of_smaller=True)
    return boxes[kept], found[kept, 0]
