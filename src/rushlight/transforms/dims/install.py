"""Connects dims to the rest of rushlight. A program that never imports them pays nothing."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from ...core.arming import ENTRIES
from ...core.subclasses import attach
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS, METHODS, sizes
from .. import levels
from . import axes, products, subscripts
from .arguments import dim_positions, taking_dims
from .dim import Dim
from .entering import run_transform
from .tensors import HasDims

_ordinary_expand, _ordinary_split = METHODS["expand"], METHODS["split"]


@functools.wraps(_ordinary_expand)
def _expand(input: Tensor, *shape: Any, size: Any = None) -> Any:
    target = sizes(shape, size)
    if axes.holds_dim(target):
        return axes.expand(input, target)
    return _ordinary_expand(input, target)


@functools.wraps(_ordinary_split)
def _split(input: Tensor, split_size: Any, dim: Any = 0) -> Any:
    if type(dim) is Dim or (type(split_size) is not int and axes.holds_dim(split_size)):
        return axes.split(input, split_size, dim)
    return _ordinary_split(input, split_size, dim)


def _aware(name: str, function: Any) -> Callable[..., Any] | None:
    """The form of a function or method for a tensor with dims, if it needs one."""
    positions = dim_positions(name, function)
    if positions is None or name == "split":
        return None
    aware = taking_dims(name, function, positions)
    return products.contracting(name, aware) if name in products.REDUCTIONS else aware


def _by_input(ordinary: Callable[..., Any], aware: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(ordinary)
    def call(*args: Any, **kwargs: Any) -> Any:
        if isinstance(args[0] if args else kwargs.get("input"), HasDims):
            return aware(*args, **kwargs)
        return ordinary(*args, **kwargs)

    return call


def install() -> None:
    with_dims: dict[str, Any] = {
        "_rl_intercept": staticmethod(products.intercept),
        "__mul__": products.times,
        "__rmul__": products.times,
        "order": axes.order,
    }
    with_dims |= {name: f for name, method in METHODS.items() if (f := _aware(name, method))}
    for name, member in with_dims.items():
        setattr(HasDims, name, member)

    # Only these bring a dim to a tensor that may have none. Users may hold the public objects.
    ENTRIES[Tensor.__getitem__].redirect(subscripts.getitem)
    ENTRIES[Tensor.__setitem__].redirect(subscripts.setitem)
    ENTRIES[Tensor.expand].redirect(_expand)
    ENTRIES[Tensor.split].redirect(_split)
    ENTRIES[FUNCTIONS["split"]].redirect(_split)
    attach("index", subscripts.index)

    linalg = sys.modules[__name__.partition(".")[0]].linalg
    for name, public in (*FUNCTIONS.items(), *((n, vars(linalg)[n]) for n in linalg.__all__)):
        entry = ENTRIES.get(public)
        if entry and (aware := _aware(name, entry.compute)):
            entry.redirect(_by_input(entry.compute, aware))
    levels.DIMS_HOOK.append(run_transform)
