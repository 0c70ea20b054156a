"""Choosing among implementations of `scaled_dot_product_attention`.

There is one here, and it serves for each of PyTorch's.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(Enum):
    """PyTorch's implementations."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4

    def __int__(self) -> int:
        return self.value


@contextmanager
def sdpa_kernel(
    backends: list[SDPBackend] | SDPBackend, set_priority: bool = False
) -> Iterator[None]:
    """Allow only these implementations in a `with` block. All of them give the same results."""
    listed = backends if isinstance(backends, list | tuple) else [backends]
    if not all(isinstance(backend, SDPBackend) for backend in listed):
        raise AssertionError(
            f"Backend must be an instance of SDPBackend or a list of them, not {backends!r}"
        )
    yield
