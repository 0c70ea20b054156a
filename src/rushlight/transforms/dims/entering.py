"""Runs an op, or a whole transform, inside one vmap level for each dim of its arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from ...core.execute import map_results
from ...core.op import Op
from ...core.pytree import tree_flatten, tree_map
from ...core.state import local, override
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from ..batching import Vmap
from ..scopes import StandIns
from .axes import bind, with_every
from .dim import Dim
from .tensors import DimTensor, HasDims, arranged, data_of, dims_of, union_of_dims, with_dims


class DimLevel(Vmap):
    """The level of one dim."""

    def __init__(self, dim: Dim) -> None:
        super().__init__(dim.size, "different")
        self.dim = dim

    def position(self) -> Tensor:
        """Each member's place in the batch."""
        with override(levels=(), fake_mode=None, tracer=None):
            return self.member_of(FUNCTIONS["arange"](int(self.size), device="cpu"))


class Levels:
    """The levels for some dims, outermost first.

    A dim that an enclosing transform has entered keeps that level, so that it stays the same dim.
    """

    def __init__(self, dims: Iterable[Dim], join_enclosing: bool = True) -> None:
        stack = local.state.levels if join_enclosing else ()
        #: The levels that a recording has set aside.
        self.hidden = stack[0].hidden if stack and isinstance(stack[0], StandIns) else ()
        self.enclosing = {
            level.dim: level for level in (*self.hidden, *stack) if isinstance(level, DimLevel)
        }
        self.own = {dim: DimLevel(dim) for dim in dims if dim not in self.enclosing}

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            for level in self.own.values():
                stack.enter_context(level.running())
            yield

    def member(self, t: Any, written: bool = False) -> Any:
        """`t` as these levels see it."""
        if not isinstance(t, HasDims):
            return t
        dims = set(t._rl_dims)
        outer = [level for dim, level in self.enclosing.items() if dim in dims]
        inner = [level for dim, level in self.own.items() if dim in dims]
        data = arranged(t, [level.dim for level in outer + inner])
        if outer and (data._rl_level is not None or outer[0] in self.hidden):
            # Outer levels cannot get beneath a transform's wrapper, so each member picks a copy.
            if written:
                raise NotImplementedError(
                    f"cannot write along the dim {outer[0].dim!r} inside a transform whose "
                    "arguments have that dim. Use the out-of-place form."
                )
            data, outer = data[tuple(level.position() for level in outer)], []
        for level in outer + inner:
            data = level.member_of(data)
        return data

    def result(self, t: Any) -> Any:
        """The tensor with dims that a value of these levels stands for."""
        dims = []
        for level in reversed(self.own.values()):
            if level.owns(t):
                t = level.batch_of(t)
                dims.append(level.dim)
        return with_dims(t, reversed(dims))

    def looped(self, t: Tensor) -> Any:
        """Like `result`, for a value that may have dims already, or be the same along some."""
        out, dims = self.result(data_of(t)), dict(enumerate(dims_of(t)))
        return with_every(bind(out, dims) if dims else out, self.own)


def _check_write(op: Op, target: Tensor, dims: Iterable[Dim]) -> None:
    if isinstance(target, Dim):
        raise RuntimeError(f"{op._opname}: the Dim {target!r} cannot be written to")
    own = set(dims_of(target))
    if strays := [dim for dim in dims if dim not in own]:
        raise RuntimeError(
            f"{op._opname} cannot write values with the dims {strays} into a tensor that lacks "
            "them. Use the out-of-place form, reduce those dims, or index the target with them."
        )


def run_op(op: Op, args: Sequence[Any]) -> Any:
    dims = union_of_dims(op.tensors(args))
    if op.compute_rule is not None:
        raise RuntimeError(
            f"{op._opname} reads the values of a tensor with the dims {list(dims)}, as item(), "
            "`if` and boolean masks do, and each position would give another answer. Use "
            "torch.where, or make the dims positional with `order`."
        )
    levels = Levels(dims, join_enclosing=not op.is_view)
    target = args[0] if op.mutates and isinstance(args[0], Tensor) else None
    if target is not None:
        _check_write(op, target, levels.own)
    members = op.map_tensors(lambda t: levels.member(t, t is target), args)
    with levels.running():
        out = op.apply(*members)
    return map_results(levels.result, out) if target is None else target


def run_transform(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Call `function` as if once for each position along the dims of its arguments."""
    leaves, structure = tree_flatten((args, kwargs))
    dims = union_of_dims(t for t in leaves if isinstance(t, DimTensor))
    if not dims:
        return function(*args, **kwargs)
    levels = Levels(dims)
    args, kwargs = structure.unflatten(
        levels.member(t) if isinstance(t, DimTensor) else t for t in leaves
    )
    return _call_inside(levels, function, args, kwargs)


def _call_inside(levels: Levels, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    def leave(value: Any) -> Any:
        if isinstance(value, Tensor):
            return levels.looped(value)
        if not callable(value):
            return value

        # A closure such as vjp's has saved values of these levels, so it goes back into them.
        @functools.wraps(value)
        def inside(*args: Any, **kwargs: Any) -> Any:
            return _call_inside(levels, run_transform, (value, args, kwargs), {})

        return inside

    with levels.running():
        result = function(*args, **kwargs)
    return tree_map(leave, result)
