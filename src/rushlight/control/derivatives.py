"""Derivatives of a flat function, for some of its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..core.tensor import Tensor
from ..transforms.differentiate import jvp, vjp
from .base import Body, Sparse


def differentiable(tensors: Sequence[Tensor]) -> list[int]:
    return [n for n, t in enumerate(tensors) if t.dtype._differentiable]


def filled(known: Sparse, tensors: Sequence[Tensor], positions: Iterable[int]) -> Sparse:
    """What is known at each position, or else zeros like the tensor there."""
    return {
        n: known[n] if n in known else tensors[n].new_zeros(tensors[n].shape) for n in positions
    }


def between(values: Sparse, start: int, stop: int | None = None) -> Sparse:
    return {n: t for n, t in values.items() if n >= start and (stop is None or n < stop)}


def _with(args: Sequence[Any], changed: Sparse) -> list[Any]:
    return [changed.get(n, arg) for n, arg in enumerate(args)]


def pulled(function: Body, args: Sequence[Any], grads: Sparse, wanted: Sequence[int]) -> Sparse:
    """The gradients of the `wanted` arguments, from those of the results."""

    def chosen(varied: Sparse) -> Sparse:
        results = function(*_with(args, varied))
        return {n: results[n] for n in grads}

    found: Sparse = vjp(chosen, {n: args[n] for n in wanted})[1](grads)[0]
    return found


def pushed(
    function: Body, args: Sequence[Any], tangents: Sparse
) -> tuple[Sequence[Tensor], Sparse]:
    """The results, and the tangents of those that can have any."""
    primals = {n: args[n] for n in tangents}
    results, found = jvp(
        lambda varied: tuple(function(*_with(args, varied))), (primals,), (tangents,)
    )
    return results, {n: found[n] for n in differentiable(results)}
