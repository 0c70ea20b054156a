"""The table of workloads, which the programs for PyTorch and those for other peers each fill."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Workload:
    build: Callable[..., Callable[[], Any]]
    target: float
    options: dict[str, Any]


WORKLOADS: dict[str, Workload] = {}


def case(name: str, target: float, /, **options: Any) -> Callable[[Any], Any]:
    def register(build: Callable[..., Any]) -> Callable[..., Any]:
        WORKLOADS[name] = Workload(build, target, options)
        return build

    return register


def normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def token_ids(batch: int, length: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1000, 20_000, (batch, length))
