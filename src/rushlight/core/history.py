"""Records how tensors were computed."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .accumulate import leaf_edge
from .anomalies import WATCHING, note_origin
from .derivative import Plan
from .graph import Edge, Grads, Node, next_priority
from .state import HOOKS_IN_USE, local, override
from .tensor import Tensor, on_storage, spec_of, wrap
from .views import ViewWrite, check_rebase, share_requires_grad

if TYPE_CHECKING:
    from .op import Op


def edge_of(t: Tensor) -> Edge | None:
    """Where the gradients of a tensor that requires them go."""
    view = t._rl_view
    if view is None:
        return t._rl_edge or leaf_edge(t)
    refresh(t)
    return t._rl_edge or (leaf_edge(t) if view.own_requires_grad else None)


def refresh(t: Tensor) -> None:
    """Rebuild a view's history if its base has been written to. See Note [Stale views]."""
    view = t._rl_view
    if view is None or view.version == t._rl_counter[0]:
        return
    if t._rl_edge is not None or view.base._rl_requires_grad:
        check_rebase(t, direct=False)
        source = view.base
        for op, rest in view.steps:
            result = on_storage(source.untyped_storage(), op.meta_rule(source, *rest))
            record(op, (source, *rest), result)
            source = result
        if source._rl_edge is not None:
            set_edge(t, source._rl_edge)
        view.version = t._rl_counter[0]


def set_edge(t: Tensor, edge: Edge) -> None:
    """Give a tensor a new history. A retained gradient follows it."""
    old, extras = t._rl_edge, t._rl_extras
    if extras is not None and extras.retains_grad:
        if old is not None:
            old[0]._attached().retained.pop(old[1], None)
        edge[0]._attached().retained[edge[1]] = weakref.ref(t)
    t._rl_edge, t._rl_requires_grad = edge, True


def rebase(t: Tensor, edge: Edge) -> None:
    """Record that `t` was overwritten with the result that `edge` leads to."""
    view = t._rl_view
    base = t if view is None else view.base
    required = base._rl_requires_grad
    if view is not None:
        node = ViewWrite(edge_of(base) if required else None, edge, view)
        edge = (node, 0, base._rl_shape, base._rl_dtype)
    set_edge(base, edge)
    if not required:
        share_requires_grad(base)
    if view is not None:
        view.version = -1
        refresh(t)


def twin(t: Tensor) -> Tensor:
    """A tensor with the data and version of `t`, and no history."""
    state = local.state
    if t._rl_level is not None:
        other: Tensor = t._rl_level.twin(t)
    elif state.plain and t._rl_plain and t._rl_array is not None:
        if t._rl_storage is None:
            other = wrap(t._rl_array, t._rl_shape, t._rl_dtype)
            other._rl_strides = t._rl_strides
        else:
            other = on_storage(t._rl_storage, spec_of(t))
    elif state.defers and t._rl_pending:
        other = state.recorder.twin(t)
    elif state.tracer and t._rl_plain:  # the graph needs no node for it
        with override(levels=(), tracking=False, tracer=None):
            other = t.detach()
        state.tracer.share_node(other, t)
    else:
        with override(levels=(), tracking=False):
            other = t.detach()
    other._rl_counter = t._rl_counter
    if state.dual is not None:
        state.dual.share(other, t)
    return other


def overwritten(owner: str, role: str, t: Tensor, version: int) -> RuntimeError:
    return RuntimeError(
        "one of the variables needed for gradient computation has been modified by an inplace "
        f"operation: {owner} needs `{role}` ({t.dtype}, shape {list(t.shape)}), which is at "
        f"version {t._version}; expected version {version} instead. Use the out-of-place form of "
        "that update, or update a clone."
    )


def freed(node: Node) -> RuntimeError:
    return RuntimeError(
        f"Trying to backward through the graph a second time: the tensors that {node.name()} saved "
        "were freed by the first pass. Specify retain_graph=True on that pass."
    )


class OpNode(Node):
    """The backward of one call of a primitive."""

    __slots__ = ("_guards", "_plan", "_saved")

    _plan: Plan
    _saved: Any  # the values that the plan asks for; None once released
    _guards: Sequence[tuple[Tensor, int, str]]  # each saved tensor, with its version and role

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        plan, saved, grad = self._plan, self._saved, grads[0]
        if saved is None:
            raise freed(self)
        if self._guards:
            for t, version, role in self._guards:
                if t._rl_counter[0] != version:
                    raise overwritten(self.name(), role, t, version)
            if local.state.grad_enabled:
                saved = self._with_history(saved)
        if grad is None:
            if not (plan.takes_all_grads and any(g is not None for g in grads)):
                return [None] * len(edges)
        elif edges is self._edges and plan.all_rules and not grad._rl_dtype.is_complex:
            return plan.all_rules(grad, grads, saved)
        derivative = plan.derivative
        if derivative.joint and any(edges):
            rule, pick = next(filter(None, plan.calls))
            return rule(*pick((grad, grads, [edge is not None for edge in edges], None, *saved)))
        conjugate = grad is not None and grad._rl_dtype.is_complex and derivative.holomorphic
        values = (grad.conj() if conjugate else grad, grads, None, None) + saved  # type: ignore[union-attr]  # noqa: RUF005
        results: Grads = []
        calls, position = plan.calls, 0
        for edge in edges:  # zip would cost as much as the rest of this loop
            if edge is None:
                results.append(None)
            else:
                rule, pick = calls[position]
                results.append(rule(*pick(values)))
            position += 1  # noqa: SIM113
        return [g if g is None else g.conj() for g in results] if conjugate else results

    def _with_history(self, saved: tuple[Any, ...]) -> tuple[Any, ...]:
        """Saved results hold no reference to their node, which would be a cycle. Restore it."""
        restored, indices = list(saved), self._plan.results
        for place, index in enumerate(indices, len(saved) - len(indices)):
            t = saved[place]
            limit = self._plan.derivative.op.differentiable_results or self._count
            if t is not None and t._rl_dtype._differentiable and index < limit:
                t = restored[place] = twin(t)
                t._rl_edge, t._rl_requires_grad = (self, index, t._rl_shape, t._rl_dtype), True
        return tuple(restored)

    def _saved_result_changed(self) -> None:
        self._guards = [
            (t, t._version if role == "out" else version, role) for t, version, role in self._guards
        ]

    def _release(self) -> None:
        if self._guards:
            self._saved, self._guards = None, ()

    def name(self) -> str:
        return self._plan.derivative.op.node_name


class _Unsupported(Node):
    """Stands in for a derivative that an op lacks, so that only a backward pass fails."""

    def __init__(self, op: Op, edges: Sequence[Edge | None], count: int) -> None:
        self._op = op
        self._connect(edges, count)

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        raise NotImplementedError(f"the derivative for {self._op} is not implemented")


def _spec(value: Any) -> Any:
    if isinstance(value, Tensor):
        return spec_of(value)
    return list(map(_spec, value)) if type(value) is list else value


def plan_for(op: Op, args: Sequence[Any]) -> tuple[Plan | None, list[Edge | None]]:
    """The plan for the inputs that require gradients, and an edge for each input."""
    derivative, mask, wanted = op.derivative, 0, False
    edges: list[Edge | None] = []
    if derivative is None:
        return None, [edge_of(t) for t in op.tensors(args) if t._rl_requires_grad]
    for bit, position in derivative.inputs:
        t = args[position]
        if isinstance(t, Tensor) and t._rl_requires_grad:
            edge = t._rl_edge if t._rl_view is None and t._rl_edge else edge_of(t)
            # A view made under no_grad has its base's flag but no edge. Nothing is saved for it.
            mask, wanted = mask | bit if edge else mask, True
            edges.append(edge)
        elif type(t) is list:
            mask |= bit if any(item._rl_requires_grad for item in t) else 0
            edges += [edge_of(item) if item._rl_requires_grad else None for item in t]
        else:
            edges.append(None)
    return (derivative[mask], edges) if mask or wanted else (None, [])


def make_node(
    op: Op, plan: Plan | None, edges: list[Edge | None], args: Sequence[Any], results: Sequence[Any]
) -> Node:
    if plan is None:
        return _Unsupported(op, edges, len(results))
    node = OpNode()
    saved, guards = plan.pick_arguments(args if type(args) is tuple else tuple(args)), []
    for position, role in plan.guarded:
        t = args[position]
        if isinstance(t, Tensor):
            guards.append((t, t._rl_counter[0], role))
        elif type(t) is list:
            guards += [(item, item._rl_counter[0], role) for item in t if item is not None]
    if plan.saves_more:
        for position in plan.specs:
            saved += (_spec(args[position]),)
        for index in plan.results:
            t = results[index]
            if t is not None:
                t = twin(t)
                guards.append((t, t._rl_counter[0], "out"))
            saved += (t,)
    node._saved, node._guards = saved, guards
    node._plan, node._edges, node._count = plan, edges, len(results)
    node._hooks, node._priority = None, next_priority()
    if HOOKS_IN_USE:
        if WATCHING:
            note_origin(node)
        if guards and local.state.saved_hooks is not None:
            node = local.state.saved_hooks._pack_node(node)
        if local.state.recorder is not None:
            node = local.state.recorder.adopt(node, results)
    return node


def record(op: Op, args: Sequence[Any], out: Any) -> None:
    """Give the new results of an op their history."""
    if not op.differentiable:
        return
    single = isinstance(out, Tensor)
    if single and not out._rl_dtype._differentiable:
        return
    plan, edges = plan_for(op, args)
    if not edges:
        return
    if single:
        node = make_node(op, plan, edges, args, (out,))
        out._rl_edge, out._rl_requires_grad = (node, 0, out._rl_shape, out._rl_dtype), True
        return
    node = make_node(op, plan, edges, args, out)
    for index, t in enumerate(out[: op.differentiable_results]):
        if t is not None and t._rl_dtype._differentiable:
            t._rl_edge, t._rl_requires_grad = (node, index, t._rl_shape, t._rl_dtype), True
