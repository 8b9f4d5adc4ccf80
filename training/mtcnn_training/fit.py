"""One round of training, resumable from its checkpoint."""

import logging
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .networks import DESIGNS, Network
from .optimizer import Optimizer
from .sampler import Sampler
from .step import Step
from .store import Store
from .warm_start import warm_start

WARM_UP_STEPS = 200
CHECKPOINT_EVERY = 500
# For each stage: score, box, keypoints.
LOSS_WEIGHTS = ((1, 3, 0), (1, 3, 0), (1, 4, 36))
# Keeps small gradients above zero in half precision. Neither optimiser depends on their scale.
LOSS_SCALE = 256

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Round:
    steps: int = 100_000
    batch: int = 96  # views a step
    rate: float = 4e-3
    seed: int = 0
    start_from: Path | None = None  # a model folder

    def settings(self) -> dict[str, Any]:
        start = self.start_from and zlib.crc32((self.start_from / "onet.onnx").read_bytes())
        return asdict(self) | {"start_from": start}

    def rate_at(self, step: int) -> float:
        return self.rate * min((step + 1) / WARM_UP_STEPS, 1, 1.25 * (1 - step / self.steps))


def load_networks(checkpoint: Path, device: torch.device) -> list[Network]:
    networks = [Network(design).to(device).eval() for design in DESIGNS]
    nn.ModuleList(networks).load_state_dict(torch.load(checkpoint, map_location=device)["networks"])
    return networks


def fit(plan: Round, store: Store, result: Path) -> None:
    device = store.chances.device
    checkpoint = result.with_suffix(".checkpoint")
    torch.manual_seed(plan.seed)
    if checkpoint.exists():
        networks = load_networks(checkpoint, device)
    elif plan.start_from:
        networks = warm_start(plan.start_from, store, plan.batch)
    else:
        networks = [Network(design).to(device) for design in DESIGNS]
    together = nn.ModuleList(networks).train()
    optimizer = Optimizer(together)
    sampler = Sampler(store)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        optimizer.restore(saved["optimizer"])
        sampler.load_state_dict(saved["aims"])
        done = saved["step"]

    cascade = Step(store, sampler, networks, plan.batch)
    weights = torch.tensor(LOSS_WEIGHTS, device=device) * LOSS_SCALE

    def learn() -> Tensor:
        together.zero_grad()
        losses = cascade.run()
        torch.autograd.backward((losses * weights).sum())
        optimizer.step()
        return losses.detach()

    advance = _recorded(learn) if device.type == "cuda" else learn
    while done < plan.steps:
        steps = range(done, min(done + CHECKPOINT_EVERY, plan.steps))
        # Seeding at each checkpoint makes a resumed run draw what an unbroken one would.
        torch.manual_seed(zlib.crc32(f"{plan.seed} {done}".encode()))
        total = torch.zeros(weights.shape, device=device)
        for step in steps:
            optimizer.rate.fill_(plan.rate_at(step))
            total += advance()
        done = steps.stop
        state = {"networks": together.state_dict(), "optimizer": optimizer.state(), "step": done}
        torch.save(state | {"aims": sampler.state_dict()}, checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)
        means = (total / len(steps)).double().round(decimals=4).tolist()
        log.info("%d/%d: score, box, points of P, R, O %s", done, plan.steps, means)
    checkpoint.replace(result)


def _recorded(learn: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """A step as one CUDA graph. Launching its kernels one by one takes longer than running them."""
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    # These steps compile and tune. The learning rate is still zero.
    aside = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    aside.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(aside):
        for _ in range(3):
            learn()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=aside):
        losses = learn()

    def replay() -> Tensor:
        graph.replay()
        return losses

    return replay
