"""The mean of two models' weights. If one was trained on from the other, it can beat both."""

import tempfile
from pathlib import Path

import torch

from .export import export
from .networks import Network
from .search import Search
from .warm_start import read_networks


@torch.no_grad()
def halfway(start: Path, trained: list[Network]) -> list[Network]:
    """Between the networks in a model folder and those that were trained on from them."""
    networks = read_networks(start)
    for network, other in zip(networks, _folded(trained), strict=True):
        for weights, other_weights in zip(network.parameters(), other.parameters(), strict=True):
            weights.lerp_(other_weights, 0.5)
    return networks


def _folded(networks: list[Network]) -> list[Network]:
    """As a model folder holds them. A kernel's size is arbitrary until its normalisation is in."""
    with tempfile.TemporaryDirectory() as folder:
        export(networks, Search(), Path(folder))
        return read_networks(Path(folder))
