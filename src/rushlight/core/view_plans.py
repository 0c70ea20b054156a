"""Makes a view from what an earlier call like it worked out. See Note [Plans] in `plans.py`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from .geometry import Shape, Size
from .history import record
from .plans import Plans
from .state import local
from .tensor import Tensor, own_storage
from .views import Origin, Steps, View

_MOST_PIECES = 16  # so that no plan is large
_NO_GRAD = Origin.NO_GRAD
_new, _ndarray = object.__new__, np.ndarray


class _Plan(NamedTuple):
    shape: Shape
    strides: Shape | None
    skip: int  # elements from the source's first to the view's
    byte_strides: Shape | None
    steps: Steps


def _learn(source: Tensor, out: Any) -> _Plan | None:
    """How `out` views `source`, if it does and has elements."""
    view, parent = out._rl_view, source._rl_view
    if view is None or out is source or out._rl_dtype is not source._rl_dtype:
        return None
    if out._rl_storage is not source._rl_storage or 0 in out._rl_shape:
        return None
    steps, chain, start = [], view.chain, None if parent is None else parent.chain
    while chain is not start:
        chain, step = chain
        steps.append(step)
    strides, size = out._rl_strides, out._rl_dtype.itemsize
    byte_strides = strides and tuple([stride * size for stride in strides])
    skip = out._rl_offset - source._rl_offset
    return _Plan(out._rl_shape, strides, skip, byte_strides, tuple(steps[::-1]))


def _make(x: Tensor, plan: _Plan, origin: Origin | None) -> Tensor:
    """`on_storage` and `tie` in one, without their calls."""
    shape, strides, skip, byte_strides, steps = plan
    storage, dtype, offset = x._rl_storage, x._rl_dtype, x._rl_offset + skip
    if storage is None:
        storage = own_storage(x)
    out = _new(Tensor)
    start = offset * dtype.itemsize
    out._rl_array = _ndarray(shape, dtype._numpy, storage._buffer, start, byte_strides)
    out._rl_shape, out._rl_strides, out._rl_offset = shape, strides, offset
    out._rl_dtype, out._rl_storage = dtype, storage
    out._rl_edge = out._rl_grad = out._rl_extras = None
    out._rl_counter = x._rl_counter
    parent = x._rl_view
    if parent is None:
        base, chain = x, None
    else:
        base, chain, origin = parent.base, parent.chain, origin or parent.origin
    for step in steps:
        chain = chain, step
    view = out._rl_view = _new(View)
    view.base, view.chain, view.origin = base, chain, origin
    view.version, view.own_requires_grad = base._rl_counter[0], False
    out._rl_requires_grad = base._rl_requires_grad
    members = storage._views
    members.append(ref(out))
    if len(members) > storage._prune_at:
        storage._prune()
    return out


def planned_view(
    general: Callable[..., Tensor], describe: Callable[[Any], Any] | None = None
) -> Callable[[Any, Any], Tensor]:
    """`general(x, arguments)`, for a view that depends only on those and the layout of `x`.

    A plan is kept for a sequence of ints, or else for whatever `describe(arguments)` gives a key.
    """
    plans = Plans()

    def call(x: Any, arguments: Any) -> Tensor:
        state = local.state
        plain = type(x) is Tensor or (isinstance(x, Tensor) and x._rl_plain)
        if not (plain and state.plain) or x._rl_array is None:
            return general(x, arguments)
        if describe is None:
            numbers = arguments
            if type(numbers) is not tuple:
                if type(numbers) is not Size and type(numbers) is not list:
                    return general(x, arguments)
                numbers = tuple(numbers)
            for item in numbers:
                if type(item) is not int:  # 2.0 and True equal ints, and are refused
                    return general(x, arguments)
            key = x._rl_shape, x._rl_strides, x._rl_dtype, numbers
        elif (described := describe(arguments)) is None:
            return general(x, arguments)
        else:
            key = x._rl_shape, x._rl_strides, x._rl_dtype, described
        plan = plans.get(key)
        if plan is None:
            out = general(x, arguments)
            plans.keep(key, _learn(x, out))
            return out
        if not state.grad_enabled:
            return _make(x, plan, _NO_GRAD)
        if not x._rl_requires_grad:
            return _make(x, plan, None)
        if len(plan.steps) > 1:  # each has a node
            return general(x, arguments)
        out, (op, rest) = _make(x, plan, None), plan.steps[0]
        record(op, (x, *rest), out)
        return out

    return call


def planned_pieces(general: Callable[..., Any]) -> Callable[[Any, Any], tuple[Tensor, ...]]:
    """`planned_view`, for a tuple of views that need no history."""
    plans = Plans()

    def call(x: Any, arguments: tuple[Any, ...]) -> Any:
        state = local.state
        plain = state.plain and isinstance(x, Tensor) and x._rl_plain and x._rl_array is not None
        if not plain or (state.grad_enabled and x._rl_requires_grad):
            return general(x, *arguments)
        for item in arguments:
            if type(item) is not int:
                return general(x, *arguments)
        key = x._rl_shape, x._rl_strides, x._rl_dtype, arguments
        known = plans.get(key)
        if known is None:
            pieces = general(x, *arguments)
            if len(pieces) <= _MOST_PIECES:
                learnt = [_learn(x, piece) for piece in pieces]
                plans.keep(key, learnt if all(learnt) else None)
            return pieces
        origin = Origin.MULTIPLE if state.grad_enabled else _NO_GRAD
        return tuple([_make(x, plan, origin) for plan in known])

    return call
