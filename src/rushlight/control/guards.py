"""Scopes that keep a body from doing harm: where it must be pure, and where it runs for some
members of a batch only."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.op import Op
from ..core.pytree import tree_leaves
from ..core.state import local, override
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ..transforms.scopes import Scope, is_opaque_subclass, may_be_differentiated
from .predicates import is_batched


class UnsupportedAliasMutationException(RuntimeError):
    """A body wrote to a tensor from outside it, or returned one, where that cannot be allowed."""

    @property
    def reason(self) -> str:
        return str(self)


def mutation(who: str, write: str, source: Tensor, where: str) -> Exception:
    return UnsupportedAliasMutationException(
        f"torch.{who} is mutating the input! {where}, its body may write only to tensors that it "
        f"made, but {write} writes to one from outside ({source.dtype}, shape "
        f"{list(source.shape)}). Write to a clone, and return that."
    )


class _Pure(Scope):
    def __init__(self, who: str) -> None:
        super().__init__()
        self.who = who

    def check_write(self, name: str, source: Tensor) -> None:
        raise mutation(self.who, name, source, "Under functionalize")


def pure(who: str, body: Callable[..., Any], may_alias: bool) -> Callable[..., Any]:
    """`body`, refusing to write to a tensor from outside or to return a view of an input."""

    def checked(*inputs: Any) -> Any:
        scope = _Pure(who)
        result = scope.call(body, inputs)
        for position, t in enumerate([] if may_alias else tree_leaves(result)):
            source = scope.source_of(t) if isinstance(t, Tensor) else None
            if source is not None and any(source is given for given in inputs):
                raise UnsupportedAliasMutationException(
                    f"torch.{who} is aliasing the input! Under functionalize, its body may not "
                    f"return an input or a view of one, as its result {position} is. Clone it."
                )
        return result

    return checked


# Integer and bool operands that an op refuses some values of, with a value that it always takes.
_POSITIONS = {"index": 0, "indices": 0, "target": 0}
_SAFE_VALUES: dict[str, dict[str, int]] = {
    **{name: {"other": 1} for name in ("div", "floor_divide", "remainder", "fmod")},
    "one_hot": {"self": 0},
    "require": {"ok": True},
}


class Masked(Scope):
    """Runs a body for a whole batch, though only those where `members` holds want it.

    The others' results are thrown away. They send no gradient back, not even NaN, and cannot fail
    on a bad index, a zero divisor or a matrix that does not factorize.
    """

    def __init__(self, who: str, members: Tensor) -> None:
        super().__init__()
        self.who, self.members = who, members
        self._grad_enabled = local.state.grad_enabled

    def enter(self, t: Tensor) -> Tensor:
        with override(grad_enabled=self._grad_enabled):  # its first use may be under no_grad
            if is_opaque_subclass(t) or not may_be_differentiated(t):
                return t
            return t.where(self.members, t.detach())

    def check_write(self, name: str, source: Tensor) -> None:
        raise mutation(self.who, name, source, "With a batched predicate")

    def apply(self, op: Op, args: list[Any]) -> Any:
        safe = _SAFE_VALUES.get(op._opname.rstrip("_"), _POSITIONS)
        for position, name in enumerate(op._schema.names):
            if name in safe:
                args[position] = self._made_safe(op, args[position], safe[name])
            elif name == "check_errors" and args[position] and self._may_fail(op, args[0]):
                identity = FUNCTIONS["eye"](*args[0].shape[-2:], dtype=args[0].dtype)
                args[0] = args[0].where(self.members, identity.to(args[0].device))
        return op.apply(*args)

    def _may_fail(self, op: Op, operand: Tensor) -> bool:
        """Whether `operand` could be refused on behalf of the other members alone."""
        # Only a trace runs a body that no member wants. Elsewhere what all share stays unbatched,
        # so that the body can still read it, or write it to a tensor that it made.
        state = local.state
        return is_batched(operand) or (bool(state.tracer or state.fake_mode) and not op.mutates)

    def _made_safe(self, op: Op, operand: Any, value: int) -> Any:
        if isinstance(operand, list):
            return [self._made_safe(op, item, value) for item in operand]
        kinds = (dtypes.bool_,) if value is True else (dtypes.int64, dtypes.int32)
        if isinstance(operand, Tensor) and operand.dtype in kinds and self._may_fail(op, operand):
            return operand.where(self.members, value)
        return operand


def active_masks() -> Sequence[Tensor]:
    """For each masked body that is running, the members that it runs for."""
    return [level.members for level in local.state.levels if isinstance(level, Masked)]


def where_wanted(pred: Tensor, masks: Sequence[Tensor]) -> Tensor:
    """`pred`, but false for the members that are here only because others are."""
    return functools.reduce(operator.and_, masks, pred)
