"""First-class dims, as `functorch.dim`. docs/transforms.md describes them."""

from __future__ import annotations

from typing import Any

from .axes import cat, split, stack
from .dim import Dim, DimensionBindError, DimensionMismatchError, DimList, dimlists, dims
from .install import install as _install
from .subscripts import index
from .tensors import DimTensor as Tensor

__all__ = [
    "Dim", "DimList", "DimensionBindError", "DimensionMismatchError", "Tensor", "cat", "dimlists",
    "dims", "index", "softmax", "split", "stack",
]  # fmt: skip


def softmax(input: Any, dim: Any, *, dtype: Any = None) -> Any:
    """`input.softmax(dim)`."""
    return input.softmax(dim, dtype)


_install()
