"""Turns a body into a closed function, which a trace can hold and a transform can run again.

Note [Tapes]
A body's Python runs once, on fake tensors, while each op is written down above autograd, with its
grad mode. Custom Functions and inner control flow are written down whole. Playing the tape under a
transform is therefore the same as running the body under it, and cannot see a variable that the
program has since rebound. Whatever the body captured becomes a further argument.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..core.devices import contiguous_format
from ..core.op import Op
from ..core.pytree import tree_leaves, tree_map_only
from ..core.state import local, override
from ..core.tensor import Spec, Tensor
from ..transforms.custom.call import Call, Needs, Outcome
from ..transforms.scopes import StandIns, is_opaque_subclass
from .guards import mutation


class _Entry(NamedTuple):
    function: Callable[..., Any]
    args: Sequence[Any]
    grad_enabled: bool
    results: list[Any]


class Tape:
    """Call it with the body's own inputs, and then what was captured. It returns new tensors."""

    def __init__(self, inputs: list[Tensor], captured: list[tuple[Tensor, Tensor]]) -> None:
        self._inputs, self._captured = inputs, captured
        self.entries: list[_Entry] = []
        self.outputs: tuple[Tensor, ...] = ()
        self.is_random = False

    @property
    def inputs(self) -> list[Tensor]:
        """An example of each argument."""
        return [*self._inputs, *(fake for fake, _ in self._captured)]

    def __call__(self, *args: Tensor) -> tuple[Tensor, ...]:
        values = dict(zip(map(id, self.inputs), args, strict=True))
        grad_enabled = local.state.grad_enabled
        for entry in self.entries:
            given = tree_map_only(Tensor, lambda t: values.get(id(t), t), entry.args)
            with override(grad_enabled=grad_enabled and entry.grad_enabled):
                results = tree_leaves(entry.function(*given))
            values.update(zip(map(id, entry.results), results))
        return tuple(values[id(t)] for t in self.outputs)


def _place(t: Tensor) -> tuple[Any, ...]:
    return t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype


def _has_hooks(t: Tensor) -> bool:
    if t._rl_edge is not None:
        return t._rl_edge[0]._hooks is not None
    return bool(t._rl_extras and t._rl_extras.hooks)


class Recorder(StandIns):
    """Records the bodies of one call, which share what they capture."""

    def __init__(self, who: str) -> None:
        super().__init__()
        self.who = who
        self._tape: Tape
        self._by_counter: dict[int, list[Tensor]] = {}

    def record(
        self, body: Callable[..., Any], examples: Sequence[tuple[Spec, Tensor]], rest: Sequence[Any]
    ) -> Tape:
        """The tape of `body(*inputs, *rest)`. Each input has a geometry and a tensor's device."""
        inputs = [self._input(spec, like) for spec, like in examples]
        tape = self._tape = Tape(inputs, self.captured)
        rest = [self.resolve(t) if isinstance(t, Tensor) else t for t in rest]
        with override(**self.isolation()):
            result = self.call(body, [*inputs, *rest])
            outputs: list[Tensor] = []
            for position, t in enumerate(result if isinstance(result, tuple | list) else [result]):
                outputs.append(self._output(position, t, outputs))
        tape.outputs = tuple(outputs)
        if any(_has_hooks(t) for family in self._by_counter.values() for t in family):
            raise NotImplementedError(
                f"{self.who}: under tracing, its body cannot register backward hooks, which its "
                "derivative would not run. Use an autograd.Function, or trace under no_grad."
            )
        return tape

    def _input(self, spec: Spec, like: Tensor) -> Tensor:
        if is_opaque_subclass(like):
            raise NotImplementedError(
                f"{self.who}: under tracing, it cannot carry or loop over a {type(like).__name__}"
            )
        fake = self.stand_in(like, spec)
        # A carry may come to require gradients on a later trip.
        fake._rl_requires_grad = local.state.grad_enabled and like.dtype._differentiable
        return self._known(self.lend(fake, like))

    def _output(self, position: int, t: Any, earlier: list[Tensor]) -> Tensor:
        """A result in memory of its own, and in the one layout that every body agrees on."""
        if isinstance(t, Tensor) and t._rl_intercept is not None:
            with self.running():
                t = t.clone()  # which leaves the dims that the op's own arguments have entered
        if not isinstance(t, Tensor) or is_opaque_subclass(t):
            raise RuntimeError(
                f"{self.who}: under tracing, a body's results must be plain tensors, but result "
                f"{position} is a {type(t).__name__}"
            )
        shared = any(t._rl_counter is other._rl_counter for other in earlier)
        if shared or self.source_of(t) is not None or t._rl_strides is not None or t._rl_offset:
            with self.running():
                return t.clone(memory_format=contiguous_format)
        return t

    def _known(self, t: Tensor) -> Tensor:
        self._by_counter.setdefault(id(t._rl_counter), []).append(t)
        return t

    def enter(self, t: Tensor) -> Tensor:
        if is_opaque_subclass(t) and t._rl_requires_grad and local.state.grad_enabled:
            raise NotImplementedError(
                f"{self.who}: under tracing, it cannot differentiate a {type(t).__name__}"
            )
        return self._known(super().enter(t))

    def resolve(self, t: Tensor) -> Tensor:
        if not self.knows(t):  # it may be what autograd saved in place of a result
            for known in self._by_counter.get(id(t._rl_counter), ()):
                if _place(known) == _place(t):
                    return known
        return super().resolve(t)

    def check_write(self, name: str, source: Tensor) -> None:
        raise mutation(self.who, name, source, "Under tracing")

    def apply(self, op: Op, args: list[Any]) -> Any:
        self._tape.is_random |= op.is_random
        if op.compute_rule is not None:
            raise RuntimeError(
                f"{self.who}: under tracing, its body cannot use {op._opname}, which reads the "
                f"values of a tensor (shape {list(op.tensors(args)[0].shape)}). In place of item() "
                "or `if`, use torch.cond or torch.where."
            )
        return self.apply_whole(op.apply, args)

    def apply_whole(self, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        grad_enabled, out = local.state.grad_enabled, function(*args)
        results = tree_leaves(out)
        self._tape.entries.append(_Entry(function, args, grad_enabled, results))
        self._tape.is_random |= any(isinstance(a, Tape) and a.is_random for a in tree_leaves(args))
        for t in results:
            if isinstance(t, Tensor):
                self._known(t)
        return out

    def call_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        self._tape.is_random |= any(getattr(arg, "is_random", False) is True for arg in args)
        return super().call_function(call, args, needs)
