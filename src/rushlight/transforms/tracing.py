"""Records the ATen ops that a function runs."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ..core import geometry
from ..core.dispatch import below_tracing, release
from ..core.op import Op, composite
from ..core.pytree import tree_flatten
from ..core.state import local, override
from ..core.symbolic import Atom, ShapeEnv, SymInt
from ..core.tensor import Spec, Tensor
from .fake import FakeTensorMode
from .graph import Graph, Node


@composite("sym_size.int(Tensor self, int dim) -> SymInt")
def sym_size(x: Tensor, dim: int) -> Any:
    return x.size(dim)


class Tracer:
    """Builds a graph below autograd, so that a backward pass is recorded like anything else."""

    def __init__(self) -> None:
        self.graph, self.env = Graph(), ShapeEnv()
        self.constants: dict[str, Tensor] = {}
        #: For each symbol, the input and the dimension that it is the size of.
        self.origins: dict[Atom, tuple[int, int]] = {}
        self.inputs: list[Any] = []
        self._nodes: dict[Any, Node] = {}  # for tensors, atoms and the terms of sizes
        self._placeholders: list[Node] = []

    def add_input(self, name: str, value: Any) -> None:
        self._placeholders.append(self.graph.placeholder(name))
        self.inputs.append(value)
        if isinstance(value, Tensor):
            self._nodes[value] = self._placeholders[-1]

    def symbolic(self, t: Tensor) -> Spec:
        """The geometry of the next input, with a symbol for each size above 1."""
        sizes: list[Any] = list(t.shape)
        for dim, size in enumerate(sizes):
            if size > 1:
                sizes[dim] = self.env.symbol(f"s{len(self.origins)}", size)
                ((atom,),) = sizes[dim].terms
                self.origins[atom] = len(self.inputs), dim
        shape, order = tuple(sizes), geometry.memory_order(t.shape, [t.stride()])
        strides = None if t.is_contiguous() else geometry.strides_in_order(shape, order)
        return Spec(shape, t.dtype, strides)

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        out = below_tracing(op, args)
        if not isinstance(out, Tensor | tuple | list):
            raise RuntimeError(
                f"make_fx: {op._opname} reads the value of a traced tensor, which the graph would "
                "fix for every later input. Use torch.where in place of item() or `if`."
            )
        positional, keywords = op._schema.unbind(args)
        keywords = {key: self.argument(value) for key, value in keywords.items()}
        node = self.graph.call_function(op, self.argument(positional), keywords)
        if isinstance(out, Tensor):
            self._nodes[out] = node
        else:
            for index, t in enumerate(out):
                if t is not None:
                    self._nodes[t] = self.graph.call_function(operator.getitem, (node, index))
        return out

    def argument(self, value: Any) -> Any:
        """`value` with nodes in place of tensors and symbolic sizes."""
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self.argument, value))
        if isinstance(value, SymInt):
            return self._size(value)
        if not isinstance(value, Tensor):
            return value
        if value not in self._nodes:
            name = f"_tensor_constant{len(self.constants)}"
            self.constants[name], self._nodes[value] = value, self.graph.get_attr(name)
        return self._nodes[value]

    def _size(self, size: SymInt) -> Node:
        def combine(function: Callable[..., Any], operands: list[Any]) -> Any:
            return reduce(lambda a, b: self.graph.call_function(function, (a, b)), operands)

        key = frozenset(size.terms.items())
        if key not in self._nodes:
            products = [
                combine(operator.mul, [*map(self._atom, atoms), *[n] * (n != 1 or not atoms)])
                for atoms, n in size.terms.items()
            ]
            self._nodes[key] = combine(operator.add, products)
        return self._nodes[key]

    def _atom(self, atom: Atom) -> Node:
        if atom not in self._nodes:
            if atom.definition is None:
                position, dim = self.origins[atom]
                node = self.graph.call_function(sym_size, (self._placeholders[position], dim))
            else:
                node = self.graph.call_function(
                    atom.definition[0], self.argument(atom.definition[1:])
                )
            self._nodes[atom] = node
        return self._nodes[atom]


class Assumptions:
    """What a trace relied on about its inputs, which every later call must share."""

    def __init__(self, tracer: Tracer, structure: Any, symbolic: bool) -> None:
        self.structure, self.origins = structure, tracer.origins
        self.guards = list(tracer.env.guards.values())
        self.inputs = [
            _Shaped(value.shape if symbolic else None) if isinstance(value, Tensor) else value
            for value in tracer.inputs
        ]

    def check(self, args: tuple[Any, ...]) -> list[Any]:
        """The leaves of `args`, if the graph is valid for them."""
        leaves, structure = tree_flatten(args)
        if structure != self.structure:
            raise RuntimeError(f"the graph was traced for {self.structure}, not {structure}")
        for position, (traced, leaf) in enumerate(zip(self.inputs, leaves)):
            if not (traced.admits(leaf) if isinstance(traced, _Shaped) else _same(traced, leaf)):
                got = f"shape {list(leaf.shape)}" if isinstance(leaf, Tensor) else repr(leaf)
                raise RuntimeError(f"input {position} was traced as {traced!r}, but got {got}")
        for relation, size in self.guards:
            if not relation(self._evaluate(size, leaves), 0):
                sizes = {atom: leaves[n].shape[dim] for atom, (n, dim) in self.origins.items()}
                raise RuntimeError(
                    f"the trace relied on `{size} {_SYMBOLS[relation]} 0`, which does not hold for "
                    f"{sizes}. Trace the function again for these sizes."
                )
        return leaves

    def _evaluate(self, size: Any, leaves: list[Any]) -> Any:
        if not isinstance(size, SymInt):
            return size

        def value(atom: Atom) -> Any:
            if atom.definition is None:
                position, dim = self.origins[atom]
                return leaves[position].shape[dim]
            function, *operands = atom.definition
            return function(*(self._evaluate(operand, leaves) for operand in operands))

        return sum(reduce(operator.mul, map(value, atoms), n) for atoms, n in size.terms.items())


_SYMBOLS = {
    operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<=", operator.gt: ">",
    operator.ge: ">=",
}  # fmt: skip


def _same(traced: Any, given: Any) -> bool:
    return traced is given or (type(traced) is type(given) and (traced == given) is True)


class _Shaped:
    """A tensor input. In a symbolic trace, its rank and its sizes of 0 and 1 are fixed."""

    def __init__(self, shape: geometry.Shape | None) -> None:
        self.sizes = shape and [size if type(size) is int else None for size in shape]
        self.symbolic = shape is not None

    def admits(self, leaf: Any) -> bool:
        if not isinstance(leaf, Tensor) or not self.symbolic:
            return isinstance(leaf, Tensor)
        sizes = self.sizes or []
        return leaf.ndim == len(sizes) and all(
            a is None or a == b for a, b in zip(sizes, leaf.shape)
        )

    def __repr__(self) -> str:
        return f"a tensor of shape {self.sizes or []}" if self.symbolic else "a tensor"


def _input_names(function: Callable[..., Any], args: tuple[Any, ...]) -> list[str]:
    try:
        names = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        names = []
    names += names[-1:] * len(args) or ["arg"] * len(args)
    return [name for name, arg in zip(names, args) for _ in tree_flatten(arg)[0]]


def trace(
    function: Callable[..., Any], args: tuple[Any, ...], mode: str
) -> tuple[Tracer, Assumptions, Any]:
    """Run `function` on real, fake or symbolic inputs. The last result is the output structure."""
    if local.state.levels or local.state.tracer:
        raise NotImplementedError("make_fx inside a transform or a trace is not supported yet")
    tracer = Tracer()
    fake_mode = None if mode == "real" else FakeTensorMode(allow_non_fake_inputs=True)
    leaves, structure = tree_flatten(args)
    for name, leaf in zip(_input_names(function, args), leaves):
        if isinstance(leaf, Tensor):
            leaf = release(leaf)
            if fake_mode and mode == "symbolic":
                leaf = fake_mode.from_spec(tracer.symbolic(leaf), leaf)
            elif fake_mode:
                leaf = fake_mode.from_tensor(leaf)
            elif any(leaf is earlier for earlier in tracer.inputs):
                leaf = leaf.view_as(leaf)  # each placeholder needs a tensor of its own
        tracer.add_input(name, leaf)
    with override(tracer=tracer, fake_mode=fake_mode or local.state.fake_mode):
        outputs, output_structure = tree_flatten(function(*structure.unflatten(tracer.inputs)))
        results = tracer.argument([release(t) if isinstance(t, Tensor) else t for t in outputs])
    tracer.graph.output(results[0] if output_structure.is_leaf() else tuple(results))
    return tracer, Assumptions(tracer, structure, mode == "symbolic"), output_structure
