"""The named tuples that ops with several results return. It is also `torch.return_types`."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.tensor import Tensor

__all__ = ["max", "min", "sort", "topk"]


class Selection(NamedTuple):
    """Elements chosen along a dimension, and where they were."""

    values: Tensor
    indices: Tensor

    def __repr__(self) -> str:
        fields = f"values={self.values!r},\nindices={self.indices!r}"
        return f"torch.return_types.{type(self).__name__}(\n{fields})"


def _selection(name: str) -> Any:
    return type(name, (Selection,), {"__slots__": (), "__module__": __name__})


max, min, sort, topk = map(_selection, __all__)
