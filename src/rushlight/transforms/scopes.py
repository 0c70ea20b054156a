"""Levels that wrap nothing. They know which tensors a function made, and which it only uses."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ..core.dispatch import release
from ..core.op import Op
from ..core.pytree import tree_leaves, tree_map_only
from ..core.state import local
from ..core.tensor import Spec, Tensor, spec_of
from .custom.call import Call, Needs, Outcome, run_function
from .fake import FakeTensorMode
from .levels import Level, layers_of


class Scope(Level):
    """Sees each op of one call. A tensor from outside, or a view of one, is *borrowed*."""

    name = "control flow"

    def __init__(self) -> None:
        self._made: dict[int, weakref.ref[Tensor]] = {}  # by id, which a later tensor may reuse
        #: By id: each borrowed tensor, and the tensor from outside whose memory it has.
        self._borrowed: dict[int, tuple[Tensor, Tensor]] = {}
        self._replaced: dict[int, tuple[Tensor, Tensor]] = {}

    def enter(self, t: Tensor) -> Tensor:
        """What stands for a tensor from outside. It is asked once for each."""
        return t

    def check_write(self, name: str, source: Tensor) -> None:
        """Told, before it happens, of a write to the memory of a tensor from outside."""

    def call(self, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        """Run `function`. Its tensor results are in this scope's terms."""
        with self.running():
            result = function(*args)
        if type(result) is list and all(isinstance(t, Tensor) for t in result):
            return list(map(self.resolve, result))
        return tree_map_only(Tensor, self.resolve, result)

    def lend(self, t: Tensor, source: Tensor) -> Tensor:
        self._borrowed[id(t)] = t, source
        return t

    def resolve(self, t: Tensor) -> Tensor:
        """`t`, or what stands for it. Call it while this level is off the stack."""
        key = id(t)
        if key in self._replaced:
            return self._replaced[key][1]
        if self.knows(t) or t._rl_intercept is not None:
            return t
        self._replaced[key] = t, self.lend(self.enter(release(t)), t)
        return self._replaced[key][1]

    def knows(self, t: Tensor) -> bool:
        key = id(t)
        return key in self._borrowed or key in self._replaced or self._has_made(t)

    def _has_made(self, t: Tensor) -> bool:
        made = self._made.get(id(t))
        return made is not None and made() is t

    def source_of(self, t: Tensor) -> Tensor | None:
        """The tensor from outside that a resolved one borrows from."""
        return self._borrowed.get(id(t), (None, None))[1]

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        state = local.state
        levels = state.levels
        try:  # `suspended`, which would take as long as a view does
            state.update({"levels": levels[:-1]})
            resolved = op.map_tensors(self.resolve, args)
            if op._schema.is_mutable:
                self._check_writes(op._opname, op.written(resolved))
            out = self.apply(op, resolved)
        finally:
            state.levels, state.plain = levels, False
        if op.mutates:
            return args[0]
        self._note(out, self.source_of(resolved[0]) if op.is_view else None)
        return out

    def apply(self, op: Op, args: list[Any]) -> Any:
        return op.apply(*args)

    def pass_down(self, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        """Run a higher-order op, or whatever else the levels below handle as a whole."""
        with self.suspended():
            resolved = tree_map_only(Tensor, self.resolve, tuple(args))
            out = self.apply_whole(function, resolved)
        given = [t for t in tree_leaves(resolved) if isinstance(t, Tensor)]
        for t in tree_leaves(out):
            if isinstance(t, Tensor) and id(t) not in self._borrowed:
                sources = (self.source_of(g) for g in given if g._rl_counter is t._rl_counter)
                self._note(t, next(sources, None))
        return out

    def apply_whole(self, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        return function(*args)

    def call_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        def forward(ctx: Any, *values: Any) -> Any:
            # It runs below the other levels, on other objects, so it needs a scope of its own.
            given = [t for t in tree_leaves(args) if isinstance(t, Tensor)]
            lowered = [t for t in tree_leaves(values) if isinstance(t, Tensor)]
            own = [low for low, t in zip(lowered, given) if self._has_made(t)]
            return _Watcher(self, own).call(call.forward, (ctx, *values))

        return self.pass_function(call._replace(forward=forward), args, needs)

    def pass_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        output, notes = self.pass_down(lambda *given: run_function(call, given, needs), args)
        # The levels above know their inputs in the notes by identity.
        given = {id(self.resolve(t)): t for t in tree_leaves(args) if isinstance(t, Tensor)}
        return output, notes and notes.map(lambda t: given.get(id(t), t))

    def takes_whole(self, op: Op) -> bool:
        return True

    def before_rebinding(self, t: Tensor) -> None:
        if not self._has_made(t):
            self.check_write("assigning to `data`", t)

    def _check_writes(self, name: str, targets: Sequence[Tensor]) -> None:
        for target in targets:
            if (source := self.source_of(target)) is not None:
                self.check_write(name, source)

    def _note(self, out: Any, source: Tensor | None) -> None:
        for t in out if isinstance(out, tuple | list) else [out]:
            if not isinstance(t, Tensor):
                continue
            if source is None:
                self._made[id(t)] = weakref.ref(t)
            else:
                self.lend(t, source)


class _Watcher(Scope):
    """Reports a custom Function's writes to the scope that called it."""

    def __init__(self, parent: Scope, own: Sequence[Tensor]) -> None:
        super().__init__()
        self.check_write = parent.check_write  # type: ignore[method-assign]
        self._note(own, None)


def is_opaque_subclass(t: Tensor) -> bool:
    """Whether only its `__torch_dispatch__` knows what it holds."""
    return t._rl_array is None and not t._rl_plain and t._rl_level is None


def may_be_differentiated(t: Tensor) -> bool:
    """Whether a gradient could flow to `t` or to its tangent, at any level."""
    state = local.state
    if not (t._rl_dtype._differentiable and state.grad_enabled):
        return False
    return state.dual is not None or any(
        layer._rl_requires_grad or getattr(layer._rl_level, "dual", None) is not None
        for layer in layers_of(t)
    )


class StandIns(Scope):
    """Gives a function a fake tensor for each from outside, so that no outer level sees it run."""

    def __init__(self) -> None:
        super().__init__()
        self.fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
        stack = local.state.levels
        #: The levels outside, which the function runs without.
        self.hidden: tuple[Level, ...] = (*getattr(stack[0], "hidden", ()), *stack) if stack else ()
        #: Each fake, with the tensor that it stands for.
        self.captured: list[tuple[Tensor, Tensor]] = []

    def stand_in(self, t: Tensor, spec: Spec | None = None) -> Tensor:
        fake = self.fake_mode.from_spec(spec or spec_of(t), t)
        fake._rl_requires_grad = t._rl_requires_grad or may_be_differentiated(t)
        return fake

    def enter(self, t: Tensor) -> Tensor:
        if is_opaque_subclass(t):  # its ops will come apart into those on its inner tensors
            return t
        self.captured.append((self.stand_in(t), t))
        return self.captured[-1][0]

    def isolation(self, **settings: Any) -> dict[str, Any]:
        """The state in which to run the function."""
        blank = {"levels": (), "tracer": None, "modes": (), "dual": None, "saved_hooks": None}
        return {**blank, "tracking": True, "fake_mode": self.fake_mode, **settings}
