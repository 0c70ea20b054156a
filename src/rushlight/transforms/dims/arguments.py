"""Lets a function that takes an int for `dim` take first-class dims too.

Those dims become the leading positional dimensions for the call. What the function does to them
decides what comes back: a reduction removes them, a function that changes their length leaves them
positional, and any other gives them back as dims.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ...core.tensor import Tensor
from ...ops.namespace import write_out
from .axes import bind, holds_dim, order, spread
from .dim import Dim, DimList
from .tensors import axis_of, dims_of

_KEYWORDS = ("dim", "dims", "axis")
# These are about the order or number of positional dimensions, which `order` and indexing set.
_POSITIONAL_ONLY = frozenset({"permute", "squeeze", "unflatten", "unsqueeze"})
_RESIZING = frozenset(
    {"chunk", "gather", "index_select", "narrow", "split_with_sizes", "take_along_dim", "topk"}
)


def _parameters(function: Callable[..., Any]) -> tuple[tuple[str, ...], int]:
    """The named parameters, and how many may be positional. `inspect.signature` is far slower."""
    code = inspect.unwrap(function).__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], code.co_argcount


def dim_positions(name: str, function: Any) -> slice | None:
    """Where a function of one tensor takes dimensions among its further arguments, if it does."""
    if not inspect.isfunction(function) or name.rstrip("_") in _POSITIONAL_ONLY:
        return None
    names, positional = _parameters(function)
    found = next((n for n, parameter in enumerate(names) if parameter in _KEYWORDS), None)
    if found is None or names[0] not in ("input", "x"):
        return None
    if found < positional:
        return slice(found - 1, found)
    return slice(positional - 1, None)  # as in `flip(i, j)`


def _map_tensors(function: Callable[[Tensor], Any], result: Any) -> Any:
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)([_map_tensors(function, part) for part in result])
    return function(result) if isinstance(result, Tensor) else result


def taking_dims(name: str, function: Callable[..., Any], positions: slice) -> Callable[..., Any]:
    """`function`, which may be given first-class dims at `positions`."""
    reduces = "keepdim" in _parameters(function)[0]

    @functools.wraps(function)
    def call(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        keywords = [keyword for keyword in _KEYWORDS if keyword in kwargs]
        given = [*args[positions], *(kwargs[keyword] for keyword in keywords)]
        if not any(map(holds_dim, given)):
            return function(input, *args, **kwargs)
        dims = [dim for value in given for dim in spread(value) if isinstance(dim, Dim)]
        places = {dim: axis for axis, dim in enumerate(dims)}
        moved = order(input, *dims)

        def renumbered(value: Any) -> Any:
            if isinstance(value, list | tuple | DimList):
                return [renumbered(dim) for dim in spread(value)]
            if isinstance(value, Dim):
                return places[value]
            return len(dims) + axis_of(input, value) - len(dims_of(input))

        def operand(value: Any) -> Any:
            shares = not isinstance(value, Dim) and any(dim in places for dim in dims_of(value))
            return order(value, *dims) if shares else value

        def restored(t: Tensor) -> Any:
            if t is moved and name.endswith("_"):
                return input
            if t.ndim < moved.ndim or name in _RESIZING:
                return t
            return t.squeeze(tuple(places.values())) if reduces else bind(t, dict(enumerate(dims)))

        out = kwargs.pop("out", None)
        rest = list(map(operand, args))
        rest[positions] = map(renumbered, args[positions])
        named = {k: renumbered(v) if k in keywords else operand(v) for k, v in kwargs.items()}
        result = _map_tensors(restored, function(moved, *rest, **named))
        return result if out is None else write_out(name, out, result)

    return call
