"""The steps from random weights to ONNX files. Each leaves a file, and is skipped once it has."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from .fit import Round, fit, load_network
from .mining import mine
from .networks import ONET, PNET, RNET, Network
from .pool import Pool
from .sampler import Sampler
from .store import Store

RANDOM_SQUARES_PER_PHOTO = {"pnet": 300, "rnet": 30, "onet": 15}


@dataclass(frozen=True)
class Mining:
    name: str
    pnet: str
    rnet: str | None = None


STEPS: tuple[Round | Mining, ...] = (
    Round("pnet-1", PNET, 5000, 512, (8e-3, 0), ("random",)),
    Round("onet-1", ONET, 3000, 128, (4e-3, 4e-3), ("random",)),
    Mining("mine-1", "pnet-1"),
    Round("pnet-2", PNET, 10000, 512, (5e-3, 0), ("random", "mine-1.windows"), "pnet-1"),
    Round("rnet-1", RNET, 9000, 256, (5e-3, 5e-4), ("mine-1.proposals",)),
    Round("onet-2", ONET, 7000, 128, (3.5e-3, 3e-3), ("mine-1.proposals",), "onet-1"),
    Mining("mine-2", "pnet-2", "rnet-1"),
    Round("rnet-2", RNET, 14000, 256, (3e-3, 0), ("mine-2.proposals", "mine-2.refined"), "rnet-1"),
    Round("onet-3", ONET, 22000, 160, (2.5e-3, 0), ("mine-2.refined",), "onet-2", 0.5),
    Round("onet-4", ONET, 3000, 160, (7e-4, 0), ("mine-2.refined",), "onet-3", 0.5, 5),
)
FINAL_ROUNDS = ("pnet-2", "rnet-2", "onet-4")


@dataclass
class Run:
    store: Store
    work: Path
    seed: int
    device: torch.device
    length: float  # multiplies every round's steps

    def do(self, step: Round | Mining) -> None:
        rng = np.random.default_rng([self.seed, zlib.crc32(step.name.encode())])
        if isinstance(step, Mining):
            self._mine(step, rng)
        elif not (self.work / f"{step.name}.pt").exists():
            pool = Pool.joined([self._pool(name, step, rng) for name in step.pools])
            plan = replace(step, steps=max(round(step.steps * self.length), 1))
            sampler = Sampler(self.store, step.design, pool, step.size_bias, step.focus)
            fit(plan, sampler, self.work, self.seed, self.device)

    def network(self, name: str) -> Network:
        design = next(s.design for s in STEPS if isinstance(s, Round) and s.name == name)
        return load_network(design, self.work / f"{name}.pt", self.device)

    def _mine(self, step: Mining, rng: np.random.Generator) -> None:
        done = self.work / f"{step.name}.done"
        if not done.exists():
            rnet = self.network(step.rnet) if step.rnet else None
            for kind, pool in mine(self.store, self.network(step.pnet), rnet, rng).items():
                pool.save(self.work / f"{step.name}.{kind}.npz")
            done.touch()

    def _pool(self, name: str, step: Round, rng: np.random.Generator) -> Pool:
        if name != "random":
            mined = Pool.load(self.work / f"{name}.npz")
            # On a small data set the earlier stages may let no background through.
            if mined.has_background():
                return mined
        return Pool.random(self.store, RANDOM_SQUARES_PER_PHOTO[step.design.name], rng)
