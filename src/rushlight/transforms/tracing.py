"""Records the ATen ops that a function runs."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import reduce
from typing import Any

from ..core import geometry
from ..core.dispatch import below_tracing, release
from ..core.op import Composite, Op, composite
from ..core.pytree import tree_flatten
from ..core.state import local, override
from ..core.symbolic import Atom, ShapeEnv, SymBool, SymInt
from ..core.tensor import Spec, Tensor, spec_of
from ..ops import aten
from .fake import FakeTensorMode, check_current, maybe_get_fake_mode, take_history
from .graphs.graph import Graph
from .graphs.layouts import reliance_of
from .graphs.node import Node, map_aggregate
from .graphs.signature import Signature
from .lowering import lower
from .scopes import StandIns, is_opaque_subclass

Decompositions = Mapping[Op, Callable[..., Any]]


@composite("sym_size.int(Tensor self, int dim) -> SymInt")
def sym_size(x: Tensor, dim: int) -> Any:
    return x.size(dim)


class Attributes(dict[str, Any]):
    """What a graph's `get_attr` nodes name."""

    def register_module(self, name: str, module: Any) -> None:
        self[name] = module


class Tracer:
    """Builds a graph below autograd, so that a backward pass is recorded like anything else."""

    def __init__(self, decompositions: Decompositions | None = None) -> None:
        self.graph, self.root = Graph(), Attributes()
        self.decompositions = decompositions or {}
        self.inputs: list[Any] = []
        #: Set by `functionalize`, whose graph reads each input as the traced aliasing required.
        self.relies_on_aliasing = False
        self._nodes: dict[Any, Node] = {}  # for tensors, atoms and the terms of sizes
        self._placeholders: list[Node] = []
        self._examples = FakeTensorMode()
        self._speculative: set[Node] = set()

    def add_input(self, name: str, value: Any) -> Node:
        last = self._placeholders[-1] if self._placeholders else None
        with self.graph.inserting_after(last) if last else self.graph.inserting_before():
            node = self.graph.placeholder(name)
        self._placeholders.append(node)
        self.inputs.append(value)
        self.track(value, node)
        return node

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        if op in self.decompositions or op.namespace == "rushlight":
            out = self._decompose(op, args)
            if out is not NotImplemented:
                return out
        if op.compute_rule is not None and "Tensor" not in op._schema.result_text:
            t = op.tensors(args)[0]
            raise RuntimeError(
                f"make_fx: {op._opname} reads the value of a traced tensor ({t.dtype}, shape "
                f"{list(t.shape)}), which the graph would fix for every later input. Use "
                "torch.cond or torch.where in place of item() or `if`."
            )
        out = below_tracing(op, args)
        if op.mutates and args[0]._rl_requires_grad and not local.state.grad_enabled:
            # A graph has no grad modes, and this write must stay hidden from autograd.
            target = self.create_proxy("call_function", aten.detach.default, args[:1], {})
            self.create_proxy("call_function", op, *op._schema.unbind([target, *args[1:]]))
            return out
        return self._record(op, args, out)

    def _decompose(self, op: Op, args: Sequence[Any]) -> Any:
        with override(tracking=False):
            if op not in self.decompositions:
                return lower(self, op, args)
            positional, keywords = op._schema.unbind(args)
            return self.decompositions[op](*positional, **keywords)

    def run_composite(self, op: Composite, args: Sequence[Any]) -> Any:
        """Record as one node what ATen has as one op. Its parts stay if a derivative reads them."""
        if op in self.decompositions:
            positional, keywords = op._schema.unbind(args)
            if (out := self.decompositions[op](*positional, **keywords)) is not NotImplemented:
                return out
        given = op.tensors(args)
        if op.shown_as or op.is_view or op._schema.is_mutable or not given or op is sym_size:
            return op.body(*args)
        self.unwrap_proxy(given)
        start, out = self._last(), op.body(*args)
        parts = self._after(start)
        results = out if isinstance(out, tuple | list) else [out]
        aliases = any(
            t._rl_counter is r._rl_counter for t in given for r in results if isinstance(r, Tensor)
        )
        if aliases or not isinstance(results[0], Tensor) or any(node.is_impure() for node in parts):
            return out
        self._speculative.update(parts)
        return self._record(op, args, out)

    def run_whole(self, op: Op, *args: Any) -> Any:
        """Record a composite as one node."""
        if op in self.decompositions:
            return self._decompose(op, args)
        with override(tracer=None):
            out = op.apply(*args)
        return self._record(op, args, out)

    def speculate(self, compute: Callable[[], Any]) -> Any:
        """Trace a result whose nodes stay in the graph only if something comes to read it."""
        start, result = self._last(), compute()
        self._speculative.update(self._after(start))
        return result

    def _last(self) -> Node:
        return next(reversed(self.graph.nodes))

    def _after(self, node: Node) -> list[Node]:
        later = []
        while (node := node.next).op != "root":
            later.append(node)
        return later

    def _record(self, op: Op, args: Sequence[Any], out: Any) -> Any:
        self.track(out, self.create_proxy("call_function", op, *op._schema.unbind(args)))
        return out

    def create_proxy(
        self, kind: str, target: Any, args: Any, kwargs: Any, name: str | None = None
    ) -> Node:
        """A new node. Its arguments may be tensors, sizes and modules as well as nodes."""
        args, kwargs = self.unwrap_proxy((args, kwargs))
        return self.graph.create_node(kind, target, args, kwargs, name)

    def track(self, value: Any, node: Node) -> None:
        """Note that `node` gives `value`, which may be a nest of tensors."""
        node.meta["val"] = map_aggregate(value, self._example)
        if isinstance(value, Tensor):
            self._nodes[value] = node
        elif isinstance(value, tuple | list | dict):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if item is not None:
                    self.track(item, self.graph.call_function(operator.getitem, (node, key)))

    def share_node(self, twin: Tensor, t: Tensor) -> None:
        self._nodes[twin] = self._node_for(t)

    def _example(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return self._examples.from_spec(spec_of(value), value)

    def get_fresh_qualname(self, prefix: str) -> str:
        number = sum(name.startswith(prefix) for name in self.root)
        while f"{prefix}{number}" in self.root:
            number += 1
        return f"{prefix}{number}"

    def attribute(self, prefix: str, value: Any) -> Node:
        """A node that reads `value` from the graph's module."""
        name = next((name for name, held in self.root.items() if held is value), None)
        name = name or self.get_fresh_qualname(prefix)
        self.root[name] = value
        return self.graph.get_attr(name)

    def unwrap_proxy(self, value: Any) -> Any:
        """`value` with nodes in place of tensors, symbolic sizes and subgraphs."""
        return map_aggregate(value, self._node_for)

    def _node_for(self, value: Any) -> Any:
        if isinstance(value, SymInt):
            return self._size(value)
        if isinstance(value, SymBool):
            return self.create_proxy("call_function", value.function, value.operands, {})
        if isinstance(getattr(value, "graph", None), Graph) and not isinstance(value, Node):
            return self.attribute("subgraph_", value)
        if not isinstance(value, Tensor):
            return value
        if value not in self._nodes:
            self.track(value, self._free_tensor(value))
        return self._nodes[value]

    def _free_tensor(self, t: Tensor) -> Node:
        check_current("make_fx", t)
        return self.attribute("_param_constant" if t._rl_requires_grad else "_tensor_constant", t)

    def _size(self, size: SymInt) -> Node:
        def combine(function: Callable[..., Any], operands: list[Any]) -> Any:
            return reduce(lambda a, b: self.graph.call_function(function, (a, b)), operands)

        key = frozenset(size.terms.items())
        if key not in self._nodes:
            products = [
                [self._atom(size, atom) for atom in atoms] + [n] * (n != 1 or not atoms)
                for atoms, n in size.terms.items()
            ]
            self._nodes[key] = combine(operator.add, [combine(operator.mul, p) for p in products])
        return self._nodes[key]

    def _atom(self, size: SymInt, atom: Atom) -> Node:
        if atom not in self._nodes:
            self._nodes[atom] = self._derive(SymInt(size.env, {(atom,): 1}), atom)
        return self._nodes[atom]

    def _derive(self, size: SymInt, atom: Atom) -> Node:
        for value, node in zip(self.inputs, self._placeholders):
            for dim, own in enumerate(value._rl_shape if isinstance(value, Tensor) else ()):
                if isinstance(own, SymInt) and own.terms == size.terms:
                    return self.graph.call_function(sym_size, (node, dim))
        if atom.definition is None:
            return self._free_size(size)
        return self.create_proxy("call_function", atom.definition[0], atom.definition[1:], {})

    def _free_size(self, size: SymInt) -> Node:
        raise RuntimeError(f"make_fx: the symbolic size {size} belongs to another trace")

    def finish(self, output: Any) -> None:
        self.graph.output(self.unwrap_proxy(output))
        if self._speculative:
            self.graph.eliminate_dead_code(lambda node: node not in self._speculative)


class Subtracer(Tracer):
    """Traces a body. What it needs from the trace around it becomes further inputs."""

    def __init__(self, parent: Tracer) -> None:
        super().__init__(parent.decompositions)
        self.lifted: list[Any] = []

    def lift(self, value: Any) -> Node:
        self.lifted.append(value)
        return self.add_input(f"arg{len(self.inputs)}_1", value)

    _free_tensor = _free_size = lift  # type: ignore[assignment]


class ProxyTorchDispatchMode:
    """What a higher-order op's rule for tracing is registered under, and is given."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer


class _Symbols:
    def __init__(self) -> None:
        self.env = ShapeEnv()
        #: For each symbol, the input and the dimension that it is the size of.
        self.origins: dict[Atom, tuple[int, int]] = {}

    def geometry_of(self, position: int, t: Tensor) -> Spec:
        """The geometry of an input, with a symbol for each size above 1."""
        sizes: list[Any] = list(t.shape)
        for dim, size in enumerate(sizes):
            if type(size) is int and size > 1:
                sizes[dim] = self.env.symbol(f"s{len(self.origins)}", size)
                ((atom,),) = sizes[dim].terms
                self.origins[atom] = position, dim
        if not geometry.is_dense(t.shape, t.stride()):  # its strides do not follow from its sizes
            return Spec(tuple(sizes), t.dtype, t.stride(), t._rl_offset)
        shape, order = tuple(sizes), geometry.memory_order(t.shape, [t.stride()])
        strides = None if t.is_contiguous() else geometry.strides_in_order(shape, order)
        return Spec(shape, t.dtype, strides)


def _input_names(function: Callable[..., Any], args: tuple[Any, ...]) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names += [f"arg{position}" for position in range(len(names), len(args))]
    pairs = zip(names, (tree_flatten(arg)[0] for arg in args))
    return [f"{name}_{n + 1}" for name, leaves in pairs for n in range(len(leaves))]


def _plain(what: str, t: Tensor) -> Tensor:
    if is_opaque_subclass(t := release(t)):
        raise NotImplementedError(
            f"make_fx: {what} is a {type(t).__name__}, and a graph takes and gives only plain "
            "tensors. Use its inner tensors, or `order` its dims."
        )
    return t


def trace(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    mode: str,
    decompositions: Decompositions | None = None,
) -> Tracer:
    """Run `function` on real, fake or symbolic inputs."""
    state, tracer, symbols, scope = local.state, Tracer(decompositions), _Symbols(), StandIns()
    # Inside a transform or a trace, nothing may really run: the outer one would miss it.
    transformed, nested = bool(state.levels), bool(state.levels or state.tracer)
    leaves, structure = tree_flatten(args)
    for position, (name, leaf) in enumerate(zip(_input_names(function, args), leaves)):
        if isinstance(leaf, Tensor):
            leaf = given = _plain(f"input {position}", leaf)
            if mode == "symbolic":
                leaf = scope.stand_in(leaf, symbols.geometry_of(position, leaf))
            elif nested:
                leaf = scope.stand_in(leaf)
            elif mode == "fake":
                leaf = scope.fake_mode.from_tensor(leaf)
            if leaf is not given:
                take_history(leaf, given)
            if any(leaf is earlier for earlier in tracer.inputs):
                leaf = leaf.view_as(leaf)  # each placeholder needs a tensor of its own
            scope.lend(leaf, leaf)
        tracer.add_input(name, leaf)
    inputs = structure.unflatten(tracer.inputs)
    settings = {"tracer": tracer} | ({} if mode == "real" else {"fake_mode": scope.fake_mode})
    with override(**scope.isolation(**settings) if nested else settings), _ending(scope, tracer):
        result = scope.call(function, inputs) if transformed else function(*inputs)
        outputs, output_structure = tree_flatten(result)
        outputs = [_as_output(position, leaf) for position, leaf in enumerate(outputs)]
        if _is_plain_nest(result):
            outputs, output_structure = output_structure.unflatten(outputs), None
        tracer.finish(outputs)
    originals = {id(fake): original for fake, original in scope.captured}
    tracer.root.update({name: originals.get(id(t), t) for name, t in tracer.root.items()})
    reliance = reliance_of(list(tracer.graph.nodes))
    if not tracer.relies_on_aliasing:
        reliance.written.clear()
    origins = symbols.origins if mode == "symbolic" else None
    guards = list(symbols.env.guards.values())
    tracer.graph._signature = Signature(
        structure, tracer.inputs, origins, guards, output_structure, reliance
    )
    return tracer


def _as_output(position: int, leaf: Any) -> Any:
    if isinstance(leaf, Tensor):
        return _plain(f"result {position}", leaf)
    # Any other result is built into the graph, and so would the tensors be that it holds.
    slots = [getattr(leaf, name, None) for name in getattr(type(leaf), "__slots__", ())]
    items = leaf.values() if isinstance(leaf, dict) else leaf if isinstance(leaf, Set) else ()
    held = tree_flatten([*getattr(leaf, "__dict__", {}).values(), *slots, *items])[0]
    if not callable(leaf) and any(isinstance(t, Tensor) for t in held):
        raise RuntimeError(
            f"make_fx: result {position} is a {type(leaf).__name__}, whose tensors a graph cannot "
            "reach. Return them in a tuple, a list or a dict, or register it as a pytree node."
        )
    return leaf


@contextmanager
def _ending(scope: StandIns, tracer: Tracer) -> Iterator[None]:
    """Afterwards, take back the fake gradients that a traced `backward` left on real tensors."""
    try:
        yield
    finally:
        scope.fake_mode.has_ended = True
        for t in tracer.root.values():
            if isinstance(t, Tensor) and maybe_get_fake_mode(t._rl_grad) is scope.fake_mode:
                t._rl_grad = None


def _is_plain_nest(tree: Any) -> bool:
    """Whether a graph's output node can spell it."""
    if type(tree) in (tuple, list):
        return all(map(_is_plain_nest, tree))
    return bool(tree_flatten(tree)[1].is_leaf())
