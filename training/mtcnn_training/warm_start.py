"""Networks to train further, from a model folder that `export` wrote."""

from collections import defaultdict
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from .labels import DataError
from .networks import DESIGNS, Layer, Network
from .sampler import Sampler
from .step import Step
from .store import Store

MEASURED_BATCHES = 40
# Where weight decay holds a kernel in a long round. Its size sets how far one step turns it.
USUAL_WEIGHT = 0.12


def warm_start(folder: Path, store: Store, batch: int) -> list[Network]:
    networks = [network.to(store.chances.device) for network in read_networks(folder)]
    layers = [layer for network in networks for layer in network.layers]
    moments: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def note(conv: nn.Module, _: object, output: Tensor) -> None:
        values = output.detach()
        moments[conv].append(torch.stack([values.mean((0, 2, 3)), values.square().mean((0, 2, 3))]))

    hooks = [layer.conv.register_forward_hook(note) for layer in layers]
    step = Step(store, Sampler(store), networks, batch)
    step.forwards = list(networks)
    for _ in range(MEASURED_BATCHES):
        step.run()
    for hook, layer in zip(hooks, layers, strict=True):
        hook.remove()
        mean, mean_square = torch.stack(moments[layer.conv]).mean(0)
        _unfold(layer, mean, (mean_square - mean.square()).clamp(min=0))
    return networks


@torch.no_grad()
def _unfold(layer: Layer, mean: Tensor, variance: Tensor) -> None:
    """Gives the normalisation back its statistics, and leaves the layer's result as it is."""
    norm = layer.norm
    assert norm.running_mean is not None and norm.running_var is not None
    gain = USUAL_WEIGHT / layer.conv.weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-8)
    layer.conv.weight.mul_(gain[:, None, None, None])
    norm.running_mean.copy_(mean * gain)
    norm.running_var.copy_(variance * gain.square())
    norm.weight.copy_((norm.running_var + norm.eps).sqrt() / gain)
    norm.bias.add_(mean)


@torch.no_grad()
def read_networks(folder: Path) -> list[Network]:
    """Their normalisation does nothing but add the bias."""
    networks = []
    for design in DESIGNS:
        path = folder / f"{design.name}.onnx"
        stored = onnx.load(path).graph.initializer
        weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in stored}
        network = Network(design).eval()
        try:
            _fill(network, weights)
        except (KeyError, RuntimeError) as error:
            raise DataError(f"{path}: its layers are not those of v2 ({error})") from error
        networks.append(network)
    return networks


def _fill(network: Network, weights: dict[str, Tensor]) -> None:
    for number, layer in enumerate(network.layers, 1):
        layer.conv.weight.copy_(weights[f"layer{number}.weight"].view(layer.conv.weight.shape))
        layer.norm.weight.fill_((1 + layer.norm.eps) ** 0.5)
        layer.norm.bias.copy_(weights[f"layer{number}.bias"])
        layer.slopes.copy_(weights[f"prelu{number}.weight"].flatten())
    rows = [weights["logits.weight"][1:], weights["box.weight"]]
    biases = [weights["logits.bias"][1:], weights["box.bias"]]
    if network.design.has_points:
        rows.append(weights["landmarks.weight"])
        biases.append(weights["landmarks.bias"] - 0.5)
    network.head.weight.copy_(torch.cat(rows).flatten(1) / network.scale[:, None])
    network.head.bias.copy_(torch.cat(biases) / network.scale)
