"""The autograd layer of dispatch: history, tangents, views and versions around one op.

Plain tensors and the wrappers of `grad` and `jvp` pass through this same code. `below` runs the
op on whatever lies underneath.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

from .forward import DualLevel
from .history import make_node, plan_for, rebase, record
from .tensor import Tensor, on_storage
from .views import Origin, check_in_place, tie

if TYPE_CHECKING:
    from .op import Op

Below: TypeAlias = "Callable[[Op, Sequence[Any]], Any]"
_NO_GRAD = Origin.NO_GRAD  # looking up an enum's member is slow
_requires_grad = attrgetter("_rl_requires_grad")


def track(
    op: Op, args: Sequence[Any], below: Below, grad_enabled: bool, dual: DualLevel | None
) -> Any:
    if dual is not None and not dual.enabled:
        dual = None
    if op.is_view:
        return _view(op, args, below, grad_enabled, dual)
    if op.mutates:
        return _write(op, args, below, grad_enabled, dual)
    wanted = grad_enabled and any(map(_requires_grad, op.tensors(args)))
    out = below(op, args)
    if wanted:
        record(op, args, out)
    if dual is not None:
        dual.propagate(op, args, out)
    return out


def plain_view(op: Op, args: Sequence[Any], grad_enabled: bool) -> Tensor:
    """The short cut for one view of a plain tensor."""
    source = args[0]
    out = on_storage(source.untyped_storage(), op.meta_rule(*args))
    out._rl_counter = source._rl_counter
    if op.differentiable:
        tie(out, source, (op, args[1:]), None if grad_enabled else _NO_GRAD)
        if grad_enabled and source._rl_requires_grad:
            record(op, args, out)
    return out


def _view(
    op: Op, args: Sequence[Any], below: Below, grad_enabled: bool, dual: DualLevel | None
) -> Any:
    source, out = args[0], below(op, args)
    if op.piece_rule is None:
        pieces = [(out, (op, args[1:]))]
        origin = None if grad_enabled else Origin.NO_GRAD
    else:
        pieces = [(piece, op.piece_rule(index, *args)) for index, piece in enumerate(out)]
        origin = Origin.MULTIPLE if grad_enabled else Origin.NO_GRAD
    for piece, step in pieces:
        piece._rl_counter = source._rl_counter
        has_data = piece._rl_pending or piece._rl_array is not None
        if not has_data and piece._rl_storage is not source.untyped_storage():
            piece._rl_storage = source.untyped_storage()
            piece._rl_storage._register(piece)
        if op.differentiable:
            tie(piece, source, step, origin)
            if dual is not None:
                dual.tie(piece, source, step)
    if grad_enabled and source._rl_requires_grad:
        record(op, args, out)
    return out


def check_write(op: Op, args: Sequence[Any], grad_enabled: bool) -> bool:
    """Whether an in-place op needs a history. It refuses one that autograd could not follow."""
    pure, target = op.functional, args[0]
    assert pure is not None
    if not (grad_enabled and pure.differentiable and target._rl_dtype._differentiable):
        return False
    if not any(map(_requires_grad, op.tensors(args))):
        return False
    check_in_place(op._opname, target)
    return True


class Write:
    """The history and version of an in-place op: make this before it runs, and finish it after."""

    __slots__ = ("edges", "plan", "pure", "saved", "target")

    def __init__(self, op: Op, args: Sequence[Any], grad_enabled: bool) -> None:
        assert op.functional is not None
        self.pure, self.target, self.saved = op.functional, args[0], args
        wanted = check_write(op, args, grad_enabled)
        self.plan, self.edges = plan_for(self.pure, args) if wanted else (None, [])
        if self.plan is not None and self.plan.saves_self:
            self.saved = (self.target.clone(), *args[1:])

    def finish(self) -> None:
        # Inputs are saved at the version that they were read at, so a backward pass notices if the
        # write has changed one. The result is saved at its new version.
        target = self.target
        node = (
            make_node(self.pure, self.plan, self.edges, self.saved, (target,))
            if self.edges
            else None
        )
        target._rl_counter[0] += 1
        if node is not None:
            node._saved_result_changed()
            rebase(target, (node, 0, target._rl_shape, target._rl_dtype))


def _write(
    op: Op, args: Sequence[Any], below: Below, recording: bool, dual: DualLevel | None
) -> Any:
    write = Write(op, args, recording)
    target, before = write.target, args
    tangents = None if dual is None else dual.tangents(write.pure, args)
    if tangents is not None:
        before = op.map_tensors(
            lambda t: t.clone() if t._rl_counter is target._rl_counter else t, args
        )
    below(op, args)
    write.finish()
    if dual is not None and tangents is not None:
        dual.overwrite(write.pure, tangents, before, target)
    return target
