"""The `out=` argument of the functions in `special` and `fft`."""

from __future__ import annotations

from ...core.tensor import Tensor
from ..namespace import write_out


def deliver(name: str, out: Tensor | None, result: Tensor) -> Tensor:
    """`result`, or `out` with it written in."""
    return result if out is None else write_out(name, out, result)
