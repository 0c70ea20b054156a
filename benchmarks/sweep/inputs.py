"""Inputs that are the same for both frameworks. `m` is the namespace of either."""

from typing import Any

import numpy as np

MILLION = (1024, 1024)


def noise(m: Any, *shape: int, seed: int = 0) -> Any:
    values = np.random.default_rng(seed).standard_normal(shape or MILLION, dtype=np.float32)
    return m.tensor(values)


def positive(m: Any, *shape: int, seed: int = 0) -> Any:
    return noise(m, *shape, seed=seed).abs() + 0.1


def positions(m: Any, limit: int, *shape: int, seed: int = 0) -> Any:
    return m.tensor(np.random.default_rng(seed).integers(limit, size=shape or MILLION))
