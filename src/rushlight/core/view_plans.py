"""Makes a view from what an earlier call like it worked out. See Note [Plans] in `plans.py`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from . import replay
from .geometry import Shape, Size
from .history import record
from .plans import Plans
from .state import local
from .tensor import Tensor, own_storage
from .views import Origin, Steps, View

_MOST_PIECES = _MOST_STEPS = 16  # so that no plan is large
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
    if not 0 < len(steps) <= _MOST_STEPS:
        return None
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


def _ints(numbers: Any) -> tuple[int, ...] | None:
    if type(numbers) is not tuple:
        if type(numbers) is not Size and type(numbers) is not list:
            return None
        numbers = tuple(numbers)
    for item in numbers:
        if type(item) is not int:  # 2.0 and True equal ints, and are refused
            return None
    return numbers


def _key(x: Any, described: Any) -> Any:
    plain = type(x) is Tensor or (isinstance(x, Tensor) and x._rl_plain)
    if described is None or not (plain and local.state.plain) or x._rl_array is None:
        return None
    return x._rl_shape, x._rl_strides, x._rl_dtype, described


def _recipe(plans: Sequence[_Plan], x: Tensor, origin: Origin | None) -> replay.Recipe:
    results = [replay.result(p.shape, p.strides, x._rl_dtype, p.skip, p.steps) for p in plans]
    return replay.Recipe(tuple(results), origin=origin if local.state.grad_enabled else _NO_GRAD)


def planned_view(
    general: Callable[..., Tensor], describe: Callable[[Any], Any] = _ints
) -> Callable[[Any, Any], Tensor]:
    """`general(x, arguments)`, for a view that depends only on those and the layout of `x`.

    A plan is kept for a sequence of ints, or else for whatever `describe(arguments)` gives a key.
    """
    plans = Plans()

    def call(x: Any, arguments: Any) -> Tensor:
        key = _key(x, describe(arguments))
        if key is None:
            return general(x, arguments)
        plan = plans.get(key)
        if plan is None:
            out = general(x, arguments)
            plans.keep(key, _learn(x, out))
            return out
        if not local.state.grad_enabled:
            return _make(x, plan, _NO_GRAD)
        if not x._rl_requires_grad:
            return _make(x, plan, None)
        if len(plan.steps) > 1:  # each has a node
            return general(x, arguments)
        out, (op, rest) = _make(x, plan, None), plan.steps[0]
        record(op, (x, *rest), out)
        return out

    def learn(args: tuple[Any, ...]) -> tuple[replay.Recipe | None, Tensor]:
        out, x = call(*args), args[0]
        plan = plans.get(_key(x, describe(args[1])))
        if plan is None:
            return None, out
        recipe = _recipe([plan], x, None)
        if not (x._rl_requires_grad and local.state.grad_enabled):
            return recipe, out
        (op, rest), *others = plan.steps
        return None if others else replay.with_history(recipe, op, (None, *rest), [0], args), out

    return replay.replayed(call, learn)


def planned_pieces(general: Callable[..., Any]) -> Callable[[Any, Any], tuple[Tensor, ...]]:
    """`planned_view`, for a tuple of views that need no history."""
    plans = Plans()

    def key_of(x: Any, arguments: tuple[Any, ...]) -> Any:
        key = _key(x, _ints(arguments))
        return None if key is None or (x._rl_requires_grad and local.state.grad_enabled) else key

    def call(x: Any, arguments: tuple[Any, ...]) -> Any:
        key = key_of(x, arguments)
        if key is None:
            return general(x, *arguments)
        known = plans.get(key)
        if known is None:
            pieces = general(x, *arguments)
            if len(pieces) <= _MOST_PIECES:
                learnt = [_learn(x, piece) for piece in pieces]
                plans.keep(key, learnt if all(learnt) else None)
            return pieces
        origin = Origin.MULTIPLE if local.state.grad_enabled else _NO_GRAD
        return tuple([_make(x, plan, origin) for plan in known])

    def learn(args: tuple[Any, ...]) -> tuple[replay.Recipe | None, Any]:
        pieces, known = call(*args), plans.get(key_of(*args))
        recipe = _recipe(known, args[0], Origin.MULTIPLE)._replace(several=True) if known else None
        return recipe, pieces

    return replay.replayed(call, learn)
