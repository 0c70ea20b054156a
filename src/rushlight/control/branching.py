"""`cond`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.state import local
from ..core.symbolic import SymBool
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from .base import Batches, Body, ControlFlow, Sparse, is_tracing, lacks_data
from .derivatives import pulled, pushed
from .guards import Masked, active_masks, where_wanted
from .predicates import as_predicate, holds_anywhere, is_batched
from .trees import Results, as_flat, check_alike, check_callable, split

_BRANCHES = "the results of `true_fn` and `false_fn`"


def select(pred: Tensor, chosen: Sequence[Tensor], others: Sequence[Tensor]) -> tuple[Tensor, ...]:
    return tuple(a.where(pred, b) for a, b in zip(chosen, others))


class Cond(ControlFlow):
    who, bodies = "cond", {1: "true_graph", 2: "false_graph"}

    def eager(self, pred: Any, true_fn: Body, false_fn: Body, operands: Any) -> tuple[Any, ...]:
        pred = as_predicate("cond", "`pred`", pred)
        true_fn, false_fn = as_flat(true_fn), as_flat(false_fn)
        if isinstance(pred, SymBool):
            pred = (
                FUNCTIONS["empty"]((), dtype=dtypes.bool_) if local.state.fake_mode else pred.hint
            )
        if not isinstance(pred, Tensor):
            return tuple((true_fn if pred else false_fn)(*operands))
        abstract = lacks_data(pred)
        if not is_batched(pred):
            if not abstract:
                return tuple((true_fn if pred else false_fn)(*operands))
            results = [true_fn(*operands), false_fn(*operands)]
        else:
            branches = [(true_fn, pred), (false_fn, ~pred)]
            if not (abstract or is_tracing()):
                masks = active_masks()
                wanted = [pair for pair in branches if holds_anywhere(where_wanted(pair[1], masks))]
                branches = wanted or branches
            results = [Masked("cond", mask).call(branch, operands) for branch, mask in branches]
        check_alike("cond", _BRANCHES, results[0], results[-1])
        return tuple(t.contiguous() for t in select(pred, results[0], results[-1]))

    def stays_whole(self, pred: Any, *rest: Any) -> bool:
        # Members that disagree need both branches, and a constant needs only one.
        return isinstance(pred, SymBool) or (isinstance(pred, Tensor) and not is_batched(pred))

    def prepared(self, pred: Any, *rest: Any) -> tuple[Any, ...]:
        return as_predicate("cond", "`pred`", pred), *rest

    def examples(self, *args: Any) -> list[Any]:
        return []

    def check(self, pred: Any, true_fn: Any, false_fn: Any, operands: Any) -> None:
        check_alike("cond", _BRANCHES, true_fn.outputs, false_fn.outputs)

    def batch(self, batches: Batches, pred: Any, true_fn: Body, false_fn: Body, _: Any) -> Any:
        return self(pred, batches.body(true_fn), batches.body(false_fn), batches.operands)

    def pull_back(self, grads: Sparse, wanted: list[int], pred: Any, *rest: Any) -> Sparse:
        *branches, operands = rest
        first = isinstance(pred, Tensor)
        wanted = [n - first for n in wanted]
        found = cond(pred, *(lambda f=f: pulled(f, operands, grads, wanted) for f in branches))
        return {n + first: grad for n, grad in found.items()}

    def push_forward(self, tangents: Sparse, pred: Any, *rest: Any) -> Sparse:
        *branches, operands = rest
        tangents = {n - isinstance(pred, Tensor): t for n, t in tangents.items()}
        found: Sparse = cond(
            pred, *(lambda f=f: pushed(f, operands, tangents)[1] for f in branches)
        )
        return found


cond_op = Cond("cond")


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], operands: Any = ()
) -> Any:
    """`true_fn(*operands)` if `pred` holds, and otherwise `false_fn(*operands)`.

    Unlike `if`, it keeps both branches in a trace, and under `vmap` each member takes its own.
    """
    check_callable("cond", true_fn=true_fn, false_fn=false_fn)
    if not isinstance(operands, tuple | list):
        raise RuntimeError(
            f"cond: `operands` must be a tuple or a list, not {type(operands).__name__}"
        )
    (tensors, layout), results = split(tuple(operands)), Results("cond", _BRANCHES)

    def flat(branch: Callable[..., Any]) -> Body:
        return lambda *given: results.flatten(branch(*layout.build(given)))

    return results.build(cond_op(pred, flat(true_fn), flat(false_fn), tuple(tensors)))
