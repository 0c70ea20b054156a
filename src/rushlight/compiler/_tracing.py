"""Runs a function once, forward and backward, and checks that a graph can stand for it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

from ..core import dtypes
from ..core.engine import run_backward
from ..core.geometry import dense_strides_like
from ..core.graph import Edge, Grads, Node
from ..core.history import edge_of
from ..core.state import local, override
from ..core.tensor import Spec, Tensor
from ..nn.modules._hooks import EVERY, HOOK_TABLES
from ._capture import Capture, Traced
from ._errors import Declined, Unsettled, refusal
from ._steps import Ref
from ._structures import builder, describe, layout
from ._walking import Walk
from ._watching import Watch


def settings() -> tuple[Any, ...]:
    """The switches that decide what ops do."""
    state = local.state
    return (
        state.grad_enabled,
        state.inference,
        state.autocast,
        state.devices,
        dtypes.defaults.floating,
    )


class _Boundary(Node):
    def __init__(self, edge: Edge | None) -> None:
        self._connect([edge])

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        return grads


class Cut:
    """Until `mend`, a backward pass can end at each tensor, whatever it was computed from.

    Only if it is `passable` can a later pass go on from there.
    """

    def __init__(self, passable: bool) -> None:
        self._passable = passable
        self._before: dict[int, tuple[Any, ...]] = {}

    def add(self, t: Tensor) -> None:
        if t._rl_requires_grad and id(t) not in self._before:
            edge = edge_of(t)
            if self._passable or t._rl_edge or t._rl_view or (t._rl_extras and t._rl_extras.hooks):
                self._before[id(t)] = t, t._rl_edge, t._rl_view
                node = _Boundary(edge if self._passable else None)
                t._rl_edge, t._rl_view = (node, 0, t._rl_shape, t._rl_dtype), None

    def mend(self) -> None:
        for t, edge, view in self._before.values():
            t._rl_edge, t._rl_view = edge, view


def base_of(t: Tensor, sources: Sequence[Tensor]) -> tuple[Tensor, Any]:
    """The tensor that a result is a view of, and the steps from it."""
    view = t._rl_view
    if view is None or any(t is source for source in sources):
        return t, ()
    return view.base, view.steps


def _reaches_traced(things: list[Any]) -> bool:
    """Whether these containers or objects hold a tensor that has no values."""
    seen: set[int] = set()
    while things:
        thing = things.pop()
        if type(thing) is Traced:
            return True
        if not (id(thing) in seen or isinstance(thing, type | ModuleType | FunctionType | Tensor)):
            seen.add(id(thing))
            things += gc.get_referents(thing)
    return False


class Trace:
    """The outcome. `sources` has the arguments' tensors, and then those that the guards found."""

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self.sources: list[Tensor] = []
        self.paths: list[str] = []
        self.layouts: list[Any] = []
        #: The sources that must be the very same tensors.
        self.pinned: dict[int, Tensor] = {}
        #: The tensors of the result, and those that the graph makes for them.
        self.results: list[Tensor] = []
        self.outputs: list[Tensor] = []
        #: For some outputs, the window of their gradient; and for some sources, that of theirs.
        self.seeds: dict[int, Ref] = {}
        self.grads: dict[int, Ref] = {}
        self._cut, self._walk = Cut(passable=False), Walk(self._add_source)
        self._watch = Watch(self._walk, self._pin)
        self.graph = Capture(self.sources, lambda t: id(t) in self._watch.fresh)
        self.guards, self._versions = self._walk.guards, []  # type: Any, list[Any]
        tensors: list[Tensor] = []
        self.objects: list[Any] = []
        key, before = describe((args, kwargs), tensors, self.objects), settings()
        containers = [(c, c.copy()) for c in (*args, *kwargs.values()) if type(c) in (list, dict)]
        try:
            for position, t in enumerate(tensors):
                self._add_source(t, f"tensor argument {position}")
            self._run(function, args, kwargs)
        finally:
            self._check(before, key, (args, kwargs), containers)

    def _add_source(self, t: Tensor, path: str) -> None:
        self.layouts.append(layout(t))
        self.sources.append(t)
        self.paths.append(path)
        self._versions.append((t._rl_counter, t._rl_counter[0]))
        if (
            t._rl_level is not None
            or t._rl_intercept is not None
            or (t._rl_requires_grad and not t._rl_plain)
        ):
            raise Declined(f"is given a {type(t).__name__} as {path}")
        self._cut.add(t)

    def _pin(self, t: Tensor) -> str | None:
        position = next((n for n, source in enumerate(self.sources) if source is t), None)
        if position is None:
            return None
        self.pinned[position] = t
        return self.paths[position]

    def _run(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        walk, graph = self._walk, self.graph
        walk.add_names(HOOK_TABLES)
        walk.add_root(EVERY, "the global module hooks")
        walk.add_root(function, "self" if hasattr(function, "forward") else "the function")
        for position, thing in enumerate(self.objects):
            walk.add_root(thing, f"object argument {position}")
        with override(tracer=graph, recorder=graph), self._watch:
            result = function(*args, **kwargs)
            self.forward_steps, graph.steps = graph.steps, []
            self.forward_buffers = set(graph.sizes)
            self._take_result(result)
            self._watch.names.clear()
            self._differentiate()

    def _take_result(self, result: Any) -> None:
        self.build = builder(result, self.results, self._walk.seen)
        for t in self.results:
            base = base_of(t, self.sources)[0]
            if any(base is known for known in (*self.sources, *self.outputs)):
                continue
            if type(base) is not Traced or self.graph.ref(base).buffer not in self.graph.sizes:
                raise Declined(
                    f"returns a {base.__class__.__name__} that the graph did not compute"
                )
            if base._rl_requires_grad and base._rl_edge is None:
                raise Declined("returns a new leaf that requires gradients")
            self.outputs.append(base)
        for t in self.results:
            origin = t._rl_view and t._rl_view.origin
            if vars(t) and type(t) is Traced:
                raise Declined("returns a tensor with attributes")
            if origin and origin.name == "CUSTOM" and type(t) is Traced:
                raise Declined("returns a view that a custom Function made")

    def _differentiate(self) -> None:
        graph, seeds = self.graph, []
        roots = {n: edge_of(t) for n, t in enumerate(self.outputs) if t._rl_requires_grad}
        for position in roots:
            t = self.outputs[position]
            strides = dense_strides_like(t._rl_shape, t._rl_strides)
            spec = Spec(t._rl_shape, t._rl_dtype, strides)
            self.seeds[position] = Ref(graph.slot(), 0, spec.shape, spec.stride(), spec.dtype)
            seeds.append(graph.tensor(self.seeds[position]))
        if not roots:
            return
        wanted = {id(t): n for n, t in reversed([*enumerate(self.sources)]) if t._rl_requires_grad}
        targets = [edge_of(self.sources[n]) for n in wanted.values()]
        with override(autocast=None):
            grads = run_backward([*roots.values()], seeds, True, False, targets, accumulate=False)
        self.grads = {n: graph.ref(g) for n, g in zip(wanted.values(), grads) if g is not None}

    def _check(self, before: Any, key: Any, arguments: Any, containers: list[Any]) -> None:
        """Leave all as it was found, and refuse if that took any undoing."""
        walk, after = self._walk, settings()
        self._cut.mend()
        #: For each source, how far its version moved.
        self.bumps = [counter[0] - version for counter, version in self._versions]
        for counter, version in reversed(self._versions):
            counter[0] = version
        for cached in walk.caches:
            if _reaches_traced([cached]):
                cached.cache_clear()
        self.guards.seal()
        changes, packages = list(self.guards.changes()), tuple(walk.packages)
        changed = next((path for path, _ in changes if not path.startswith(packages)), None)
        for place, t in zip(self.guards.sources, walk.tensors):
            changed = changed or (None if place.get(place.owner, place.key) is t else place.path)
        for t, old, path in zip(self.sources, self.layouts, self.paths):
            if t._rl_requires_grad != old[4]:
                changed, t._rl_requires_grad = f"requires_grad of {path}", old[4]
        again: list[Tensor] = []
        if describe(arguments, again, []) != key or not all(map(is_, again, self.sources)):
            changed = "its arguments"
        if after != before:
            state, changed = local.state, "the grad mode, autocast or a default"
            state.grad_enabled, state.inference, state.autocast, state.devices = before[:4]
            dtypes.defaults.floating = before[4]
        if changed:
            walk.undo()
            for container, old in containers:
                container.clear()
                (container.extend if type(container) is list else container.update)(old)
            raise refusal(f"changes {changed}, which is a Python side effect") from None
        if spoilt := _reaches_traced([thing for _, thing in changes]):
            walk.undo()
        if failure := self._watch.failure or self.graph.failure:
            raise failure
        if changes:
            raise Unsettled(f"changes {changes[0][0]}", is_filled=not spoilt)
        walk.finish()
        names = self._watch.names
        #: For what the user's own code reads in the backward pass.
        self.backward_guards = self.guards.part(names) if names else None
