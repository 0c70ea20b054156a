"""`while_loop`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.pytree import tree_flatten
from ..core.state import local, override
from ..core.symbolic import SymBool, SymInt
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ..transforms.levels import enters_dims
from .base import Batches, Body, ControlFlow, Sparse, lacks_data
from .branching import select
from .derivatives import between, differentiable, filled, pulled, pushed
from .guards import Masked, active_masks, where_wanted
from .predicates import as_predicate, holds_anywhere, is_batched
from .tape import Tape
from .trees import check_alike, check_callable, entangled, whole

_CARRIES = "`carried_inputs` and the results of `body_fn`"
_NUMBERS = (int, float, complex, SymInt, SymBool)


def _as_tensor(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    dtype = dtypes.int64 if isinstance(value, SymInt) else None
    made: Tensor = FUNCTIONS["full"](
        (), bool(value) if isinstance(value, SymBool) else value, dtype=dtype
    )
    return made


def _test(cond_fn: Body, *args: Any) -> Any:
    result = cond_fn(*args)
    result = result[0] if isinstance(result, tuple | list) and len(result) == 1 else result
    return as_predicate("while_loop", "the result of `cond_fn`", result)


def _has_no_one_value(pred: Tensor) -> bool:
    if pred._rl_array is not None and not local.state.fake_mode:
        return False
    return pred._rl_intercept is not None or lacks_data(pred) or is_batched(pred)


def _masked_trip(
    going: Tensor, cond_fn: Body, body_fn: Body, carry: Any, last: Any, operands: Any
) -> tuple[Tensor, list[Any], tuple[Tensor, ...]]:
    """One trip for the members that are `going`: which go on, with what, and each one's `last`."""
    new = Masked("while_loop", going).call(body_fn, [*carry, *operands])
    tensors = list(map(_as_tensor, new))
    check_alike("while_loop", _CARRIES, last, tensors)
    last = select(going, tensors, last)
    # Those still going have made the same trips, so a Python number is the same for them all.
    carry = [t if isinstance(value, Tensor) else value for value, t in zip(new, last)]
    with override(grad_enabled=False):  # no gradient passes through a test
        scope = Masked("while_loop", going)
    # A member that has stopped stays so, even if the test is random.
    return going & scope.call(_test, [cond_fn, *carry, *operands]), carry, last


class WhileLoop(ControlFlow):
    who = "while_loop"
    bodies = {0: "while_loop_cond_graph", 1: "while_loop_body_graph"}  # noqa: RUF012

    def __call__(self, /, cond_fn: Body, *rest: Any) -> Any:
        masks = active_masks()
        if not masks or isinstance(cond_fn, Tape):
            return super().__call__(cond_fn, *rest)

        def test(*args: Any) -> Any:  # the other members might never finish
            return where_wanted(_as_tensor(_test(cond_fn, *args)), masks)

        return super().__call__(test, *rest)

    def eager(self, cond_fn: Body, body_fn: Body, carry: Any, operands: Any) -> tuple[Any, ...]:
        first = carry
        while True:
            pred = _test(cond_fn, *carry, *operands)
            if isinstance(pred, Tensor) and _has_no_one_value(pred):
                last = [_as_tensor(t).clone() for t in carry]
                return self._by_member(pred, cond_fn, body_fn, carry, last, operands)
            if not pred:
                break
            carry = body_fn(*carry, *operands)
        # A graph may go on to write to the results.
        return tuple(t.clone() if carry is first and isinstance(t, Tensor) else t for t in carry)

    def _by_member(
        self, going: Tensor, cond_fn: Body, body_fn: Body, carry: Any, last: Any, operands: Any
    ) -> tuple[Any, ...]:
        while going._rl_intercept is None:
            if lacks_data(going):
                return self._abstract(going, body_fn, last, operands)
            if not holds_anywhere(going):
                return tuple(last)
            going, carry, last = _masked_trip(going, cond_fn, body_fn, carry, last, operands)
        # The test has dims that the carry lacked.
        return tuple(enters_dims(self._by_member)(going, cond_fn, body_fn, carry, last, operands))

    def _abstract(self, pred: Tensor, body_fn: Body, carry: Any, operands: Any) -> tuple[Any, ...]:
        new = list(map(_as_tensor, body_fn(*carry, *operands)))
        check_alike("while_loop", _CARRIES, carry, new)
        return tuple(entangled(select(pred, new, carry), new))

    def prepared(self, cond_fn: Body, body_fn: Body, carry: Any, operands: Any) -> Any:
        carry = tuple(_as_tensor(t).contiguous() for t in carry)
        if isinstance(cond_fn, Tape) and isinstance(body_fn, Tape):
            return cond_fn, body_fn, carry, operands
        return (
            lambda *args: _as_tensor(_test(cond_fn, *args)),
            lambda *args: list(map(_as_tensor, body_fn(*args))),
            carry,
            operands,
        )

    def examples(self, cond_fn: Body, body_fn: Body, carry: Any, operands: Any) -> list[Any]:
        return list(map(whole, carry))

    def check(self, cond_fn: Any, body_fn: Any, carry: Any, operands: Any) -> None:
        check_alike("while_loop", _CARRIES, carry, body_fn.outputs)

    def batch(self, batches: Batches, cond_fn: Body, body_fn: Body, carry: Any, _: Any) -> Any:
        count = len(carry)

        def trip(going: Tensor, *args: Tensor) -> Any:
            now, operands = args[:count], args[count:]
            going, _, last = _masked_trip(going, cond_fn, body_fn, now, now, operands)
            return going, *last

        carry = batches.of(carry)
        start = [*batches.body(cond_fn)(*carry, *batches.operands), *carry]
        return self(lambda going, *_: going.any(), batches.body(trip), start, batches.operands)[1:]

    def pull_back(self, grads: Sparse, wanted: list[int], *args: Any) -> Sparse:
        # A graph has no room for a number of carries that is unknown until it runs, so each trip
        # back starts from the first carry again.
        cond_fn, body_fn, first, operands = args
        count, zero = len(first), first[0].new_zeros((), dtype=dtypes.int64)

        def run_while(test: Callable[..., Any]) -> Any:
            return while_loop(
                test, lambda n, c: (n + 1, body_fn(*c, *operands)), (zero, tuple(first))
            )

        def trip_back(n: Tensor, known: Sparse) -> Any:
            carry = run_while(lambda done, _: done < n - 1)[1]
            found = pulled(body_fn, [*carry, *operands], between(known, 0, count), list(known))
            return n - 1, {k: t if k < count else known[k] + t for k, t in found.items()}

        trips = run_while(lambda _, c: cond_fn(*c, *operands))[0]
        positions = [*differentiable(first), *(n for n in wanted if n >= count)]
        start = filled(grads, [*first, *operands], positions)
        found = while_loop(lambda n, _: n > 0, trip_back, (trips, start))[1]
        return {n: found[n] for n in wanted}

    def push_forward(self, tangents: Sparse, *args: Any) -> Sparse:
        cond_fn, body_fn, first, operands = args
        fixed = between(tangents, len(first))
        start = tuple(first), filled(tangents, first, differentiable(first))
        found: Sparse = while_loop(
            lambda carry, _: cond_fn(*carry, *operands),
            lambda carry, known: pushed(body_fn, [*carry, *operands], known | fixed),
            start,
        )[1]
        return found


while_loop_op = WhileLoop("while_loop")


def while_loop(
    cond_fn: Callable[..., Any], body_fn: Callable[..., Any], carried_inputs: Any
) -> Any:
    """Replace `carried_inputs` with `body_fn(*carried_inputs)` while `cond_fn` of them holds.

    A trace decides the number of trips when it runs, and under `vmap` each member stops on its own.
    """
    check_callable("while_loop", cond_fn=cond_fn, body_fn=body_fn)
    if not isinstance(carried_inputs, tuple | list):
        raise RuntimeError(
            "while_loop: `carried_inputs` must be a tuple or a list, not "
            f"{type(carried_inputs).__name__}"
        )
    leaves, structure = tree_flatten(tuple(carried_inputs))
    absent = [position for position, leaf in enumerate(leaves) if leaf is None]
    container: Any = getattr(carried_inputs, "_make", type(carried_inputs))

    def build(carry: Sequence[Any]) -> Any:
        carry = list(carry)
        for position in absent:
            carry.insert(position, None)
        return structure.unflatten(carry)

    def body(*carry: Any) -> list[Any]:
        nonlocal container
        result = body_fn(*build(carry))
        if not isinstance(result, tuple | list):  # the one thing that is carried, bare
            result, container = (result,), operator.itemgetter(0)
        try:
            new: list[Any] = structure.flatten_up_to(tuple(result))
        except ValueError:
            raise RuntimeError(
                f"while_loop: {_CARRIES} must have the same structure, but got {structure} and "
                f"{tree_flatten(result)[1]}"
            ) from None
        return _carried("the results of `body_fn`", new, absent)

    first = tuple(_carried("`carried_inputs`", leaves, absent))
    last = while_loop_op(lambda *carry: cond_fn(*build(carry)), body, first, ())
    return container(build(last))


def _carried(what: str, leaves: Sequence[Any], absent: Sequence[int]) -> list[Any]:
    """The leaves but those that are None from the start."""
    for position, leaf in enumerate(leaves):
        if position in absent:
            if leaf is not None:
                raise RuntimeError(
                    f"while_loop: {_CARRIES} must have the same structure, but their leaf "
                    f"{position} is None in one and of type {type(leaf).__name__} in the other"
                )
        elif not isinstance(leaf, (Tensor, *_NUMBERS)):
            raise RuntimeError(
                f"while_loop: {what} must hold only tensors and numbers, but its leaf {position} "
                f"is of type {type(leaf).__name__}"
            )
    return [leaf for leaf in leaves if leaf is not None]
