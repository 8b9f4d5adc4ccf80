"""Builds the ONNX graphs that the Rust engine reads."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn


class Graph:
    """A chain of layers from the image, then heads. P's takes an image of any size."""

    def __init__(self, name: str, size: int) -> None:
        self.name = name
        self.any_size = name == "pnet"
        self.sides: list[int | str] = ["height", "width"] if self.any_size else [size] * 2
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

    def layer(
        self, number: int, source: str, conv: nn.Conv2d, norm: nn.BatchNorm2d, slopes: Tensor
    ) -> str:
        weight, bias = _folded(conv, norm)
        attributes = {"kernel_shape": list(conv.kernel_size)}
        if conv.stride != (1, 1):
            attributes["strides"] = list(conv.stride)
        if conv.padding != (0, 0):
            attributes["pads"] = [int(conv.padding[0])] * 4
        value = self.add("Conv", f"layer{number}", source, weight, bias, **attributes)
        return self.add("PRelu", f"prelu{number}", value, slopes[:, None, None])

    def dense_layer(
        self, number: int, source: str, conv: nn.Conv2d, norm: nn.BatchNorm2d, slopes: Tensor
    ) -> str:
        """For a kernel that covers all of its input."""
        weight, bias = _folded(conv, norm)
        flat = self.add("Flatten", "flat", source)
        value = self.add("Gemm", f"layer{number}", flat, weight.flatten(1), bias, transB=1)
        return self.add("PRelu", f"prelu{number}", value, slopes)

    def heads(self, source: str, weight: Tensor, bias: Tensor) -> list[onnx.ValueInfoProto]:
        """From rows for the logit, the box and perhaps the points, from the crop's middle."""
        # The file's convention: two classes, and points from the crop's corner.
        two_classes = torch.cat([weight[:1] * 0, weight[:1]]), torch.cat([bias[:1] * 0, bias[:1]])
        logits = self._head("logits", source, *two_classes)
        widths = {self.add("Softmax", "probability", logits, axis=1): 2}
        widths[self._head("box", source, weight[1:5], bias[1:5])] = 4
        if len(bias) > 5:
            widths[self._head("landmarks", source, weight[5:], bias[5:] + 0.5)] = 10
        cells = ["rows", "columns"] if self.any_size else []
        return [_value(name, width, *cells) for name, width in widths.items()]

    def _head(self, name: str, source: str, weight: Tensor, bias: Tensor) -> str:
        if self.any_size:
            kernel = weight[:, :, None, None]
            return self.add("Conv", name, source, kernel, bias, kernel_shape=[1, 1])
        return self.add("Gemm", name, source, weight, bias, transB=1)

    def save(
        self, outputs: list[onnx.ValueInfoProto], metadata: dict[str, float], folder: Path
    ) -> None:
        inputs = [_value("image", 3, *self.sides)]
        model = helper.make_model(
            helper.make_graph(self.nodes, self.name, inputs, outputs, self.weights),
            ir_version=7,
            producer_name="mtcnn-native",
            opset_imports=[helper.make_opsetid("", 13)],
        )
        entries = {f"mtcnn.{key}": f"{value:g}" for key, value in metadata.items()}
        helper.set_model_props(model, entries)
        onnx.checker.check_model(model)
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(model, folder / f"{self.name}.onnx")


def _folded(conv: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """The kernel and bias that do the normalisation too."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain


def _value(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])
