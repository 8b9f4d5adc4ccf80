"""Writes a network as the ONNX graph that the Rust engine reads."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from .networks import Layer, Network


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def add(
        self, operator: str, name: str, source: str, *weights: Tensor, **attributes: int | list[int]
    ) -> str:
        names = [f"{name}.{role}" for role in ("weight", "bias")[: len(weights)]]
        for weight, weight_name in zip(weights, names, strict=True):
            values = np.ascontiguousarray(weight.cpu().numpy())
            self.weights.append(numpy_helper.from_array(values, weight_name))
        node = helper.make_node(operator, [source, *names], [name])
        node.attribute.extend(helper.make_attribute(k, v) for k, v in attributes.items())
        self.nodes.append(node)
        return name

    def linear(self, name: str, source: str, weight: Tensor, bias: Tensor, *, flat: bool) -> str:
        if flat:
            return self.add("Gemm", name, source, weight.flatten(1), bias, transB=1)
        return self.add("Conv", name, source, weight, bias, kernel_shape=list(weight.shape[2:]))


def _with_norm_folded(layer: Layer) -> tuple[Tensor, Tensor]:
    norm = layer.norm
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return layer.conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain


def _heads(network: Network) -> dict[str, tuple[Tensor, Tensor]]:
    weight = (network.head.weight * network.scale[:, None])[:, :, None, None]
    bias = network.head.bias * network.scale
    # The file's convention: two classes, and points from the crop's corner.
    two_classes = torch.cat([weight[:1] * 0, weight[:1]]), torch.cat([bias[:1] * 0, bias[:1]])
    heads = {"logits": two_classes, "box": (weight[1:5], bias[1:5])}
    if network.design.is_last:
        heads["landmarks"] = weight[5:], bias[5:] + 0.5
    return heads


def _value(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])


@torch.no_grad()
def export(network: Network, threshold: float, folder: Path) -> None:
    design, graph, value = network.design, _Graph(), "image"
    any_size = design.name == "pnet"
    for number, layer in enumerate(network.layers, 1):
        flat = not any_size and number == len(network.layers)
        if flat:
            value = graph.add("Flatten", "flat", value)
        value = graph.linear(f"layer{number}", value, *_with_norm_folded(layer), flat=flat)
        slopes = layer.prelu.weight if flat else layer.prelu.weight[:, None, None]
        value = graph.add("PRelu", f"prelu{number}", value, slopes)
        if layer.pool:
            window = [layer.pool] * 2
            value = graph.add(
                "MaxPool", f"pool{number}", value, kernel_shape=window, strides=[2, 2], ceil_mode=1
            )
    outputs = []
    for name, (weight, bias) in _heads(network).items():
        head = graph.linear(name, value, weight, bias, flat=not any_size)
        if name == "logits":
            head = graph.add("Softmax", "probability", head, axis=1)
        outputs.append(_value(head, len(bias), *(["rows", "columns"] if any_size else [])))
    sides: list[int | str] = ["height", "width"] if any_size else [design.size] * 2
    inputs = [_value("image", 3, *sides)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, design.name, inputs, outputs, graph.weights),
        ir_version=7,
        producer_name="mtcnn-native",
        opset_imports=[helper.make_opsetid("", 13)],
    )
    helper.set_model_props(model, {"mtcnn.format": "1", "mtcnn.threshold": f"{threshold:g}"})
    onnx.checker.check_model(model)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / f"{design.name}.onnx")
