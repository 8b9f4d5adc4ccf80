"""Writes the networks and their search as a model folder, in format 2."""

from pathlib import Path

import torch

from .graph import Graph
from .networks import Network
from .search import Search

LOGIT_KEYS = ("score_pnet", "score_rnet", "score_onet")


@torch.no_grad()
def export(networks: list[Network], search: Search, folder: Path) -> None:
    for stage, network in enumerate(networks):
        graph = Graph(network.design.name, network.design.size)
        value = "image"
        for number, layer in enumerate(network.layers, 1):
            is_dense = not graph.any_size and number == len(network.layers)
            add_layer = graph.dense_layer if is_dense else graph.layer
            value = add_layer(number, value, layer.conv, layer.norm, layer.slopes)
        weight = network.head.weight * network.scale[:, None]
        outputs = graph.heads(value, weight, network.head.bias * network.scale)
        graph.save(outputs, _metadata(stage, network, search), folder)


def _metadata(stage: int, network: Network, search: Search) -> dict[str, float]:
    design = network.design
    entries: dict[str, float] = {"format": 2, "size": design.size}
    entries["overlap"] = search.most_ious[stage]
    if stage == 0:
        entries["min_face"] = search.min_face
        entries["scale_factor"] = search.scale_factor
        entries["smallest_in_level"], entries["largest_in_level"] = search.level_faces
    else:
        entries["context"] = design.context
        entries["margin"] = design.margin
    score_keys = list(LOGIT_KEYS[: stage + 1])
    if stage == 2:
        entries["mirror_doubt"] = search.mirror_doubt
        entries["mirror_size"] = search.mirror_size
        score_keys += ["score_onet_by_size", "score_company"]
    score_keys += ["score_size", "score_bias"]
    entries.update(zip(score_keys, search.scores[stage], strict=True))
    # It comes last, so that the engine can tell a file that was cut off.
    entries["threshold"] = search.thresholds[stage]
    return entries
