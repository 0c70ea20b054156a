"""One call of a custom Function, on its way down the stack of levels.

Note [Functions under transforms]
`forward` runs once, below every level that differentiates. Each of those gives the results a `ctx`
of its own, so the Function's `backward` and `jvp` are what it uses. What `forward` left in its
`ctx` travels back up as `Notes`, which each level restates with its own inputs and results.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeAlias

from ...core.dispatch import release
from ...core.forward import DualLevel
from ...core.grad_mode import no_grad
from ...core.history import edge_of
from ...core.pytree import tree_flatten, tree_leaves
from ...core.state import local
from ...core.tensor import Tensor
from ...ops.views import alias
from .context import FunctionCtx
from .recording import adopt_results, among, push_tangents, save

#: For each argument, whether a level above wants its gradient. None if none wants the notes.
Needs: TypeAlias = "tuple[bool, ...] | None"
Outcome: TypeAlias = "tuple[Any, Notes | None]"


class Call(NamedTuple):
    """A Function's rules. A level may pass down others, which wrap them."""

    function: Any
    forward: Callable[..., Any]  # always takes `ctx`
    backward: Callable[..., Any]
    jvp: Callable[..., Any]

    def new_context(self) -> FunctionCtx:
        ctx: FunctionCtx = self.function._backward_cls()
        ctx._rl_call = self
        return ctx


def flatten(tree: Any) -> tuple[list[Any], Any]:
    """Like `tree_flatten`, but a container without tensors stays whole, and so stays itself."""

    def is_leaf(node: Any) -> bool:
        return node is not tree and not any(isinstance(t, Tensor) for t in tree_leaves(node))

    return tree_flatten(tree, is_leaf)


def as_results(output: Any) -> tuple[Any, ...]:
    return output if isinstance(output, tuple) else (output,)


def like_output(output: Any, results: Sequence[Any]) -> Any:
    return getattr(output, "_make", tuple)(results) if isinstance(output, tuple) else results[0]


class Notes(NamedTuple):
    """All that `forward` left in its `ctx`."""

    saved: Sequence[Any]
    for_jvp: Sequence[Any]
    dirty: Sequence[Any]
    constant: Sequence[Any]
    attributes: Sequence[Any]  # the leaves of `structure`
    structure: Any

    @staticmethod
    def of(ctx: FunctionCtx) -> Notes:
        fields = {
            name: value
            for name, value in vars(ctx).items()
            if name == "_rl_materialize" or not name.startswith(("_rl_", "needs_input_grad"))
        }
        marked = ctx._rl_to_save, ctx._rl_for_jvp, ctx._rl_dirty, ctx._rl_constant
        return Notes(*marked, *flatten(fields))

    def write(self, ctx: FunctionCtx) -> None:
        ctx._rl_to_save, ctx._rl_for_jvp, ctx._rl_dirty, ctx._rl_constant = self[:4]
        vars(ctx).update(self.structure.unflatten(self.attributes))

    def map(self, function: Callable[..., Any], *others: Notes) -> Notes:
        """With `function` of each tensor, and of its counterparts in `others`, in its place."""
        fields = [
            [function(t, *rest) if isinstance(t, Tensor) else t for t, *rest in zip(*lists)]
            for lists in list(zip(self, *others))[:-1]
        ]
        return Notes._make((*fields, self.structure))

    def about(self, args: Sequence[Any], old: Sequence[Any], new: Sequence[Any]) -> Notes:
        """With `new` results in place of `old`. An input that was also returned stays the input."""
        renamed = {id(t): result for t, result in zip(old, new)}
        notes = self.map(lambda t: t if among(t, args) else renamed.get(id(t), t))
        return notes._replace(constant=[renamed.get(id(t), t) for t in self.constant])


def run_function(call: Call, args: Sequence[Any], needs: Needs = None) -> Outcome:
    """Hand a call to the innermost level, or else to ordinary autograd."""
    state = local.state
    args = tuple(release(t) if isinstance(t, Tensor) else t for t in args)
    if state.levels:
        outcome: Outcome = state.levels[-1].call_function(call, args, needs)
        return outcome
    dual = state.dual if state.tracking else None

    def compute(ctx: FunctionCtx) -> Any:
        with no_grad(), dual or nullcontext():
            return call.forward(ctx, *args)

    return differentiate(call, args, needs, compute, state.grad_enabled and state.tracking, dual)


def differentiate(
    call: Call,
    args: Sequence[Any],
    needs: Needs,
    compute: Callable[[FunctionCtx], Any],
    grad_enabled: bool,
    dual: DualLevel | None,
) -> Outcome:
    """Connect the output of `compute`, which also fills a `ctx`, to the call's derivatives."""
    ctx = call.new_context()
    ctx._rl_is_tensor = [isinstance(arg, Tensor) for arg in args]
    own = tuple(isinstance(t, Tensor) and t._rl_requires_grad for t in args)
    ctx.needs_input_grad = own if needs is None else tuple(map(max, own, needs))
    recording = grad_enabled and any(own)
    tensors = [arg for arg in args if isinstance(arg, Tensor)] if recording else []
    ctx._connect([edge_of(t) if t._rl_requires_grad else None for t in tensors])
    dual = dual if dual and dual.enabled else None
    tangents = [dual.tangent_of(t) if dual and isinstance(t, Tensor) else None for t in args]
    try:
        output = compute(ctx)
        ctx.needs_input_grad, returned = own, as_results(output)
        results = adopt_results(ctx, args, returned, recording)
        notes = None if needs is None else Notes.of(ctx).about(args, returned, results)
        if dual and any(tangent is not None for tangent in tangents):
            push_tangents(ctx, dual, args, tangents, returned, results)
        if recording:
            save(ctx, args, results)
    finally:
        ctx._rl_to_save = ctx._rl_for_jvp = ctx._rl_dirty = ctx._rl_constant = ()
    return like_output(output, results), notes


class Crossing:
    """Takes a call's arguments down through one level, and brings what comes back up.

    Make and use it while the level is suspended.
    """

    def __init__(self, args: Sequence[Any], unwrap: Callable[[Any], Any]) -> None:
        self.leaves, self.structure = flatten(tuple(args))
        #: For a tensor below, by id: itself, which keeps the id taken, and what it is above.
        self.pairs: dict[int, tuple[Tensor, Tensor]] = {}
        self.values = [self._lower(t, unwrap) if isinstance(t, Tensor) else t for t in self.leaves]
        self.args = self.structure.unflatten(self.values)

    def _lower(self, t: Tensor, unwrap: Callable[[Any], Any]) -> Tensor:
        value: Tensor = unwrap(release(t))
        if self.pairs.get(id(value), (value, t))[1] is not t:
            value = alias.apply(value)  # the notes must tell the two arguments apart
        self.pairs[id(value)] = value, t
        return value

    def aliases_input(self, value: Tensor) -> bool:
        return any(value._rl_counter is t._rl_counter for t in self.values if isinstance(t, Tensor))

    def up(self, value: Any, wrap: Callable[[Tensor], Tensor] | None = None) -> Any:
        """What a value is above. A tensor that is new here is wrapped, if `wrap` is given."""
        if wrap is not None and isinstance(value, Tensor) and id(value) not in self.pairs:
            self.pairs[id(value)] = value, wrap(value)
        return self.pairs.get(id(value), (value, value))[1]
