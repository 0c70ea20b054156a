"""Runs a backward pass, in a loop. See Note [Node order]."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from operator import attrgetter
from typing import Any

from . import replay
from .accumulate import AccumulateGrad
from .anomalies import WATCHING, watched
from .graph import Edge, Grads, Node
from .history import OpNode
from .state import local
from .tensor import Tensor

_priority_of = attrgetter("_priority")


def run_backward(
    roots: Sequence[Edge | None],
    seeds: Sequence[Tensor],
    retain_graph: bool,
    create_graph: bool,
    targets: Sequence[Edge | None] | None = None,
    accumulate: bool = True,
) -> Grads:
    """Send `seeds` back from `roots`.

    With `targets`, only what leads to them runs. Their gradients are then either accumulated, or
    returned with no leaf's `grad` touched.
    """
    state = local.state
    outer, running = (state.grad_enabled, state.backward_pass), _Pass(roots, targets, accumulate)
    running.outer = state.backward_pass
    try:
        state.grad_enabled, state.backward_pass = create_graph, running
        grads = running.run(seeds, retain_graph)
        for callback in running.callbacks:
            callback()
        return grads
    finally:
        state.grad_enabled, state.backward_pass = outer
        if running.cleanup is not None:
            running.cleanup()


def current_pass() -> _Pass:
    running: _Pass | None = local.state.backward_pass
    if running is None:
        raise RuntimeError("Final callbacks can only be installed during backward pass.")
    return running


class _Pass:
    #: What to call however it ends.
    cleanup: Callable[[], None] | None = None
    #: The pass that started this one, as a reentrant checkpoint does.
    outer: _Pass | None = None

    def __init__(
        self, roots: Sequence[Edge | None], targets: Sequence[Edge | None] | None, accumulate: bool
    ) -> None:
        self.roots, self.targets, self.accumulate = roots, targets, accumulate
        self.waiting: dict[Node, Grads] = {}
        self.queue: list[tuple[int, Node]] = []
        self.callbacks: list[Callable[[], Any]] = []  # for when it has ended
        self.goals = {edge[0] for edge in targets or () if edge is not None}
        #: The nodes whose gradients matter, each with its edges that do. None means all.
        self.relevant = None if targets is None else _leading_to(self.goals, roots)

    def send(self, source: Node | None, edges: Iterable[Edge | None], grads: Sequence[Any]) -> None:
        waiting, position = self.waiting, -1
        for edge in edges:  # zip would cost as much as the rest of this loop
            position += 1
            if edge is None:
                continue
            grad = grads[position]
            node, index, shape, dtype = edge
            if grad is not None and (grad._rl_shape != shape or grad._rl_dtype is not dtype):
                grad = conform(source, grad, edge)
            held = waiting.get(node)
            if held is None:
                held = waiting[node] = [None] * node._count
                held[index] = grad
                heappush(self.queue, (node._priority, node))
            elif grad is not None:
                earlier = held[index]
                held[index] = grad if earlier is None else earlier + grad

    def run(self, seeds: Sequence[Tensor], retain_graph: bool) -> Grads:
        queue, waiting, relevant = self.queue, self.waiting, self.relevant
        arrived: dict[Node, Grads] = {}
        send, goals = self.send, self.goals
        send(None, self.roots, seeds)
        state = local.state
        native = replay.backward_loop() if relevant is None and state.plain else None
        while queue:
            if native and type(queue[0][1]) is OpNode:
                native(queue, waiting, bool(retain_graph), state)
                if not queue:
                    break
            node = heappop(queue)[1]
            grads = waiting.pop(node)
            edges = node._edges if relevant is None else relevant.get(node, ())
            usual = type(node) is OpNode and node._hooks is None
            if usual and (relevant is None or (edges and node not in goals and not WATCHING)):
                send(node, edges, node._backward(grads, edges))
                if not retain_graph:
                    node._release()
                continue
            # As in PyTorch, a sole root's hooks run even if it leads to no target.
            if relevant is not None and node not in relevant and len(self.roots) > 1:
                continue
            hooks = node._hooks
            if hooks is not None or type(node) is AccumulateGrad:
                _run_tensor_hooks(node, grads)
            if relevant is not None:
                if node in self.goals and not self.accumulate:
                    arrived[node] = list(grads)
                fills = self.accumulate and type(node) is AccumulateGrad and node in relevant
                if not (fills or any(edges)):
                    continue
            # No variable here may keep a gradient: a leaf takes over one that nothing else holds.
            if WATCHING:
                self.send(node, edges, watched(node, _backward_with_hooks, grads, edges))
            elif hooks is None:
                self.send(node, edges, node._backward(grads, edges))
            else:
                self.send(node, edges, _backward_with_hooks(node, grads, edges))
            if not retain_graph:
                node._release()
        return [
            arrived[edge[0]][edge[1]] if edge and edge[0] in arrived else None
            for edge in self.targets or ()
        ]


def _leading_to(goals: set[Node], roots: Sequence[Edge | None]) -> dict[Node, Any]:
    """The goals, and every node on a path from the roots to one, with its edges on such paths."""
    oldest = max((goal._priority for goal in goals), default=0)
    seen = {edge[0] for edge in roots if edge is not None}
    stack = list(seen)
    while stack:
        for edge in stack.pop()._edges:
            if edge is not None and edge[0]._priority <= oldest and edge[0] not in seen:
                seen.add(edge[0])
                stack.append(edge[0])
    relevant: dict[Node, Any] = dict.fromkeys(goals, ())
    for node in sorted(seen, key=_priority_of, reverse=True):
        edges, leads, strays = node._edges, False, False
        for edge in edges:
            if edge is not None:
                if edge[0] in relevant:
                    leads = True
                else:
                    strays = True
        if leads and strays:
            relevant[node] = [edge if edge and edge[0] in relevant else None for edge in edges]
        elif leads:
            relevant[node] = edges
    return relevant


def conform(source: Node | None, grad: Tensor, edge: Edge) -> Tensor:
    """Undo the broadcasting and promotion that the forward op applied to an input."""
    _, _, shape, dtype = edge
    if grad._rl_shape != shape:
        tail = grad._rl_shape[len(grad._rl_shape) - len(shape) :]
        if len(shape) > grad.ndim or any(a != b and a != 1 for a, b in zip(shape, tail)):
            raise RuntimeError(
                f"Function {source.name() if source else 'backward'} returned an invalid gradient "
                f"- got {list(grad.shape)} but expected shape compatible with {list(shape)}"
            )
        grad = grad.sum_to_size(shape)
    if grad._rl_dtype.is_complex and not dtype.is_complex:
        grad = grad.real
    return grad.to(dtype)


def _replacement(new: Any, old: Tensor | None) -> Tensor | None:
    """Check the gradient that a hook puts in place of another."""
    if new is not None and not isinstance(new, Tensor):
        raise TypeError(f"a hook must return a Tensor or None, not {type(new).__name__}")
    if new is not None and old is not None:
        if new.dtype is not old.dtype:
            raise RuntimeError(
                f"hook has changed the type of value from {old.dtype} to {new.dtype}"
            )
        if new.shape != old.shape:
            raise RuntimeError(
                f"hook has changed the size of value from {list(old.shape)} to {list(new.shape)}"
            )
    return new


def _run_tensor_hooks(node: Node, grads: Grads) -> None:
    tables = node._hooks.on_results if node._hooks else {}
    if type(node) is AccumulateGrad:
        extras = node.variable._rl_extras
        if extras is None or not extras.hooks:
            return
        tables = {0: extras.hooks}
    for index, table in tables.items():
        for hook in list(table.values()):
            new = None if grads[index] is None else hook(grads[index])
            if new is not None:
                grads[index] = _replacement(new, grads[index])
    for index, reference in node._hooks.retained.items() if node._hooks else ():
        t, grad = reference(), grads[index]
        if t is not None and grad is not None:
            t._rl_grad = grad.clone() if t._rl_grad is None else t._rl_grad + grad


def _replace_all(new: Any, old: Sequence[Tensor | None]) -> Grads:
    if new is None:
        return list(old)
    if not isinstance(new, tuple | list) or len(new) != len(old):
        raise RuntimeError(f"a node's hook must return None or {len(old)} gradients, not {new!r}")
    return list(map(_replacement, new, old))


def _backward_with_hooks(
    node: Node, grads: Grads, edges: Sequence[Edge | None]
) -> Sequence[Tensor | None]:
    hooks = node._attached()
    for hook in list(hooks.before.values()):
        grads = _replace_all(hook(tuple(grads)), grads)
    results = node._backward(grads, edges)
    if hooks.after:
        results = [
            None if grad is None or edge is None else conform(node, grad, edge)
            for grad, edge in zip(results, edges)
        ]
    for hook in list(hooks.after.values()):
        results = _replace_all(hook(tuple(results), tuple(grads)), results)
    return results
