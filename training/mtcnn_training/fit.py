"""One round of training for one network, resumable from its checkpoint."""

import logging
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .augment import recolour
from .networks import Design, Network, network_input
from .optimizer import Optimizer
from .sampler import Batch, Sampler

CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 50
BOX_WEIGHT = 3.0
POINT_WEIGHT = 9.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Round:
    name: str
    design: Design
    steps: int
    batch: int
    rates: tuple[float, float]  # first and last learning rate
    pools: tuple[str, ...] = ()
    after: str | None = None  # the round whose weights this one starts from
    size_bias: float = 0  # favours large faces further, by this power of their side
    focus: float = 1  # above 1, portraits are drawn more, jittered less, and keypoints weigh more


def load_network(design: Design, checkpoint: Path, device: torch.device) -> Network:
    network = Network(design).to(device)
    network.load_state_dict(torch.load(checkpoint, map_location=device)["network"])
    return network.eval()


def fit(plan: Round, sampler: Sampler, work: Path, seed: int, device: torch.device) -> None:
    torch.manual_seed(seed)
    if plan.after:
        network = load_network(plan.design, work / f"{plan.after}.pt", device).train()
    else:
        network = Network(plan.design).to(device)
    optimizer = Optimizer(network)
    checkpoint = work / f"{plan.name}.checkpoint"
    first_step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        optimizer.restore(saved["optimizer"])
        sampler.priorities = saved["priorities"].cpu().numpy()
        first_step = saved["step"]

    history = []
    for step in range(first_step, plan.steps):
        if step % (CHECKPOINT_EVERY // 4) == 0:
            sampler.refresh()
        # Seeding each step makes a resumed run draw what an unbroken one would.
        rng = np.random.default_rng([seed, zlib.crc32(plan.name.encode()), step])
        batch = sampler.batch(plan.batch, rng)
        pixels = recolour(torch.from_numpy(batch.crops).to(device), rng)
        outputs = network(network_input(pixels))[:, 0, 0]
        losses = _losses(outputs, batch, POINT_WEIGHT * plan.focus)
        network.zero_grad()
        losses.sum().backward()  # type: ignore[no-untyped-call]
        rate = float(np.interp(step, (0, plan.steps), plan.rates))
        optimizer.step(rate * min(1, (step + 1) / WARM_UP_STEPS))
        network.keep_monotonic()
        errors = outputs[len(batch.boxes) :, 0].detach().sigmoid()
        sampler.report(batch.background, errors.cpu().numpy())
        history.append(losses.detach().cpu().numpy())

        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == plan.steps:
            state = {
                "network": network.state_dict(),
                "optimizer": optimizer.state(),
                "priorities": torch.from_numpy(sampler.priorities),
                "step": step + 1,
            }
            torch.save(state, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            means = np.mean(history, 0).round(4)
            log.info("%s %d/%d: class, box, points %s", plan.name, step + 1, plan.steps, means)
            history.clear()
    checkpoint.replace(work / f"{plan.name}.pt")


def _losses(outputs: Tensor, batch: Batch, point_weight: float) -> Tensor:
    def tensor(values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(outputs)

    def distance(found: Tensor, wanted: np.ndarray, weights: np.ndarray, beta: float) -> Tensor:
        each = functional.smooth_l1_loss(found, tensor(wanted), reduction="none", beta=beta)
        return (each.mean(1) * tensor(weights)).sum() / max(float(weights.sum()), 1)

    faces = outputs[: len(batch.boxes)]
    losses = [
        functional.binary_cross_entropy_with_logits(outputs[:, 0], tensor(batch.labels)),
        BOX_WEIGHT * distance(faces[:, 1:5], batch.boxes, batch.box_weights, 0.03),
    ]
    if outputs.shape[1] > 5:
        points = distance(faces[:, 5:], batch.points, batch.point_weights, 0.005)
        losses.append(point_weight * points)
    return torch.stack(losses)
