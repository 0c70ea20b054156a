"""How a trace is called: the structure of its arguments and results, and what it relied on."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from ...core.geometry import Shape
from ...core.pytree import tree_flatten
from ...core.symbolic import SYMBOLS, Atom, Guard, SymInt
from ...core.tensor import Tensor
from .layouts import Reliance, are_apart, sharing


class Signature:
    """Turns arguments into a graph's inputs, if the graph is valid for them, and outputs back."""

    def __init__(
        self,
        structure: Any,
        inputs: Sequence[Any],
        origins: dict[Atom, tuple[int, int]] | None,
        guards: Sequence[Guard],
        output_structure: Any,
        reliance: Reliance,
    ) -> None:
        """`origins` gives the input and dimension of each symbol; None if sizes are not checked."""
        self.strides = {n: inputs[n].stride() for n in reliance.strided}
        self.offsets = {n: inputs[n]._rl_offset for n in reliance.placed}
        self.written, self.sharing = reliance.written, sharing(inputs, reliance.written)
        self.structure, self.output_structure = structure, output_structure
        self.origins, self.guards = origins or {}, guards
        self.inputs = [
            _Shaped(None if origins is None else value.shape)
            if isinstance(value, Tensor)
            else value
            for value in inputs
        ]

    def check(self, args: tuple[Any, ...]) -> list[Any]:
        """The leaves of `args`."""
        try:  # which also puts a dict's items in the traced order
            leaves: list[Any] = self.structure.flatten_up_to(args)
        except ValueError:
            raise RuntimeError(
                f"the graph was traced for {self.structure}, not {tree_flatten(args)[1]}"
            ) from None
        for position, (traced, leaf) in enumerate(zip(self.inputs, leaves)):
            if not (traced.admits(leaf) if isinstance(traced, _Shaped) else _same(traced, leaf)):
                got = f"shape {list(leaf.shape)}" if isinstance(leaf, Tensor) else repr(leaf)
                raise RuntimeError(f"input {position} was traced as {traced!r}, but got {got}")
        for relation, size in self.guards:
            if not relation(self._evaluate(size, leaves), 0):
                sizes = {atom: leaves[n].shape[dim] for atom, (n, dim) in self.origins.items()}
                raise RuntimeError(
                    f"the trace relied on `{size} {SYMBOLS[relation]} 0`, which does not hold for "
                    f"{sizes}. Trace the function again for these sizes."
                )
        self._check_layouts(leaves)
        return leaves

    def _check_layouts(self, leaves: list[Any]) -> None:
        for position, traced in self.strides.items():
            t, strides = leaves[position], [self._evaluate(stride, leaves) for stride in traced]
            offset = self.offsets.get(position, t._rl_offset)
            moved = any(size > 1 and a != b for size, a, b in zip(t.shape, strides, t.stride()))
            if moved or offset != t._rl_offset:
                raise RuntimeError(
                    f"the trace relied on input {position} having strides {strides} and offset "
                    f"{offset}, but it has {list(t.stride())} and {t._rl_offset}"
                )
        given = sharing(leaves, self.written) if self.written else {}
        for pair in sorted(pair for pair, _ in given.items() ^ self.sharing.items()):
            if pair in self.sharing or not are_apart(*(leaves[n] for n in pair)):
                raise RuntimeError(
                    "the trace was functionalized, so it relied on how its inputs share memory, "
                    f"and that has changed for inputs {pair}. Trace the function again for these."
                )

    def restore(self, output: Any) -> Any:
        """What the traced function returns, for the graph's output."""
        return output if self.output_structure is None else self.output_structure.unflatten(output)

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


def _same(traced: Any, given: Any) -> bool:
    return traced is given or (type(traced) is type(given) and (traced == given) is True)


class _Shaped:
    """A tensor input. In a symbolic trace, its rank and its sizes of 0 and 1 are fixed."""

    def __init__(self, shape: Shape | None) -> None:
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
