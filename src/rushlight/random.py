"""Seeding, saving and restoring the default generator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .core.generator import Generator, default_generator
from .core.tensor import Tensor

__all__ = ["fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]


def manual_seed(seed: Any) -> Generator:
    """Restart the default generator from `int(seed)`, and return it."""
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Restart the default generator from an unpredictable seed, and return the seed."""
    return default_generator.seed()


def initial_seed() -> int:
    """The seed that the default generator started from."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's place in its stream, as a uint8 tensor."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Put the default generator at a place that `get_rng_state` gave."""
    default_generator.set_state(new_state)


@contextmanager
def fork_rng(
    devices: Iterable[Any] | None = None,
    enabled: bool = True,
    _caller: str = "fork_rng",
    _devices_kw: str = "devices",
    device_type: str | None = None,
) -> Iterator[None]:
    """Put the default generator back where it was when the block ends."""
    if not enabled or device_type == "meta":
        yield
        return
    accelerators = [] if devices is None or device_type == "cpu" else list(devices)
    if accelerators:
        raise RuntimeError(
            f"{_caller}: only the CPU has a generator, but `{_devices_kw}` is {accelerators}"
        )
    state = default_generator.__getstate__()
    try:
        yield
    finally:
        default_generator.__setstate__(state)
