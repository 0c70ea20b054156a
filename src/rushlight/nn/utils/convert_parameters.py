"""A model's parameters as one vector."""

from __future__ import annotations

from collections.abc import Iterable

from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS

__all__ = ["parameters_to_vector", "vector_to_parameters"]


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The elements of all the parameters, end to end."""
    return FUNCTIONS["cat"]([t.reshape(-1) for t in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make each parameter share its stretch of `vec`."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"expected torch.Tensor, but got: {type(vec).__name__}")
    listed = list(parameters)
    sizes = [t.numel() for t in listed]
    if vec.size(0) < sum(sizes):
        raise RuntimeError(
            f"the parameters have {sum(sizes)} elements, but the vector has only {vec.size(0)}"
        )
    pieces = [piece.view_as(t) for piece, t in zip(vec.detach()[: sum(sizes)].split(sizes), listed)]
    for t, piece in zip(listed, pieces):
        t.data = piece
