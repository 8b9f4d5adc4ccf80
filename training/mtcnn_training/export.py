"""Writes one of the first model's networks, in format 1."""

from pathlib import Path

import torch

from .graph import Graph
from .networks import Network


@torch.no_grad()
def export(network: Network, threshold: float, folder: Path) -> None:
    graph = Graph(network.design.name, network.design.size)
    value = "image"
    for number, layer in enumerate(network.layers, 1):
        is_dense = not graph.any_size and number == len(network.layers)
        add_layer = graph.dense_layer if is_dense else graph.layer
        value = add_layer(number, value, layer.conv, layer.norm, layer.prelu.weight)
        if layer.pool:
            window = [layer.pool] * 2
            value = graph.add(
                "MaxPool", f"pool{number}", value, kernel_shape=window, strides=[2, 2], ceil_mode=1
            )
    weight = network.head.weight * network.scale[:, None]
    outputs = graph.heads(value, weight, network.head.bias * network.scale)
    graph.save(outputs, {"format": 1, "threshold": threshold}, folder)
