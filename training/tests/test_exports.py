"""What `torch.onnx.export` makes of networks laid out as facenet-pytorch's, read by the command."""

import os
import subprocess

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

# For each convolution: its width, its kernel, and its pool.
DESIGNS = {
    "pnet": (12, [(10, 3, 2), (16, 3, None), (32, 3, None)], None, (2, 4)),
    "rnet": (24, [(28, 3, 3), (48, 3, 3), (64, 2, None)], 128, (2, 4)),
    "onet": (48, [(32, 3, 3), (64, 3, 3), (64, 3, 2), (128, 2, None)], 256, (2, 4, 10)),
}
EXPORTERS = {
    "script": {"dynamo": False},
    "script, operator set 11": {"dynamo": False, "opset_version": 11},
    "script, any batch": {"dynamo": False, "input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}},
    "dynamo": {"dynamo": True, "external_data": False},
}


class Network(nn.Module):
    def __init__(self, convolutions, dense, heads):
        super().__init__()
        self.trunk = nn.Sequential()
        channels = 3
        for width, kernel, pool in convolutions:
            self.trunk.extend([nn.Conv2d(channels, width, kernel), nn.PReLU(width)])
            if pool:
                self.trunk.append(nn.MaxPool2d(pool, 2, ceil_mode=True))
            channels = width
        self.dense = dense and nn.Sequential(nn.Linear(9 * channels, dense), nn.PReLU(dense))
        self.heads = nn.ModuleList(
            nn.Linear(dense, width) if dense else nn.Conv2d(channels, width, 1) for width in heads
        )

    def forward(self, x):
        x = self.trunk(x)
        if self.dense:
            x = self.dense(x.permute(0, 3, 2, 1).contiguous().view(x.shape[0], -1))
        classes, *others = (head(x) for head in self.heads)
        return (*others, classes.softmax(1))


def export(folder, **options):
    """Returns each network's test input and its outputs."""
    torch.manual_seed(0)
    samples = {}
    for name, (side, *design) in DESIGNS.items():
        network = Network(*design).eval()
        image = torch.randn(1, 3, side, side)
        torch.onnx.export(network, (image,), folder / f"{name}.onnx", verbose=False, **options)
        samples[name] = image, network(image)
    return samples


def convert(folder):
    command = [os.environ["MTCNN_BINARY"], "model", "export", "--model", folder]
    return subprocess.run([*command, "-o", folder / "ours"], capture_output=True, text=True)


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_an_exported_network_is_read_as_pytorch_runs_it(exporter, tmp_path):
    samples = export(tmp_path, **EXPORTERS[exporter])
    assert convert(tmp_path).stderr == ""
    for name, (image, (*others, classes)) in samples.items():
        session = onnxruntime.InferenceSession(tmp_path / "ours" / f"{name}.onnx")
        ours = session.run(None, {"image": image.numpy()})
        for found, expected in zip(ours, [classes, *others], strict=True):
            np.testing.assert_allclose(found, expected.detach(), atol=1e-5)


def test_external_data_is_named(tmp_path):
    export(tmp_path, dynamo=True, external_data=True)
    assert 'external data, in "pnet.onnx.data"' in convert(tmp_path).stderr
