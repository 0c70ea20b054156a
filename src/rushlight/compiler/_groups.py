"""A set of steps that one kernel can run, and the loops in which it runs them.

Note [Spaces]
Each step is first put in the order of its memory, so transposes vanish. A group then has one
*space*: a shape that every step is a reshape of. With a *width*, the last axis is a row, which
reductions run along, and a step may also have one element for each row. Every `Ref` becomes a
*port*, which is that window with strides in the space. Steps can share a kernel if each buffer that
they write is reached through one port alone: its values then pass in registers.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..core.geometry import Shape, expanded_strides
from ..kernels.fused import WIDEST, Node, Recipe
from ..kernels.pointwise import LARGE, join_neighbours
from ._limits import FEW, NARROWEST
from ._steps import Fold, Map, Number, Product, Ref

_MOST_STEPS, _MOST_PORTS = 64, 16


class _Member:
    """A step in the order of its memory. `refs` has those that it reads, and then its result."""

    def __init__(self, step: Map | Fold, order: list[int] | None = None) -> None:
        self.step = step
        leader, inner = (step.source, step.dims) if isinstance(step, Fold) else (step.out, ())
        dims = [dim for dim, size in enumerate(leader.shape) if size > 1]
        dims.sort(key=lambda dim: (dim in inner, -leader.strides[dim]))
        if order is not None and sorted(order) == sorted(dims) and order[-1:] == dims[-1:]:
            dims = order
        self.shape = tuple(leader.shape[dim] for dim in dims)
        self.size, self.refs = math.prod(self.shape), []
        self.width = math.prod(leader.shape[dim] for dim in inner) if inner else 0
        for ref in (*step.reads, step.out):
            strides = expanded_strides(ref.shape, ref.strides, leader.shape)
            self.refs.append(
                ref._replace(shape=self.shape, strides=tuple(strides[d] for d in dims))
            )

    def ports(self, space: Shape, width: int) -> list[Ref] | None:
        by_row = self.size != math.prod(space)
        if self.width not in (0, width) or (by_row and self.width):
            return None
        if by_row and self.size * width != math.prod(space):
            return None
        ports: Any = [ref.reshaped(space[:-1] if by_row else space) for ref in self.refs]
        if None in ports:
            return None
        return (
            [p._replace(shape=space, strides=(*p.strides, 0)) for p in ports] if by_row else ports
        )

    def spaces(self, size: int, width: int) -> Iterator[Shape]:
        """The spaces of this size that its own shape suggests."""
        if not width:
            yield self.shape
        elif self.size < size:
            yield (*self.shape, width)
        else:
            cuts = (n for n in range(len(self.shape)) if math.prod(self.shape[n:]) == width)
            if (cut := next(cuts, None)) is not None:
                yield (*self.shape[:cut], width)


class Kernel(NamedTuple):
    recipe: Recipe
    shape: Shape
    ports: list[Ref]
    numbers: list[int]  # their slots
    steps: list[Map | Fold]
    head: Product | None  # of which it is the epilogue


class Group:
    """It grows backwards: each step that joins runs before those that it has."""

    def __init__(self, step: Map | Fold) -> None:
        member = _Member(step)
        self.head: Product | None = None
        self._members, self._width = [member], member.width
        self._space = next(member.spaces(member.size, member.width))
        self._ports: list[Any] = [member.ports(self._space, self._width)]
        #: The buffers that it reads or writes.
        self.buffers = {ref.buffer for ref in member.refs}

    def add(self, step: Map | Fold) -> bool:
        if len(self._members) >= _MOST_STEPS:
            return False
        member = _Member(step)
        if self.head and any(
            ref.buffer == step.out.buffer for ref in (*self.head.reads, self.head.out)
        ):
            return False
        if self.head and any(ref.buffer == self.head.out.buffer for ref in step.reads):
            return False
        if self._fits(member):
            return self._joined(member)
        order = self._order_for(step.out) if isinstance(step, Map) else None
        if order and self._fits(turned := _Member(step, order)):
            return self._joined(turned)
        members, own = [member, *self._members], math.prod(self._space)
        size = max(member.size, own)
        width = member.width or self._width or (member.size != own) * size // min(member.size, own)
        if self.head or (width and (size % width or width > WIDEST)):
            return False
        if size > FEW and 0 < width < NARROWEST:
            return False
        spaces = {space: None for each in members[:3] for space in each.spaces(size, width)}
        return any(self._try(members, space, width) for space in spaces) and self._joined(member)

    def _order_for(self, out: Ref) -> list[int] | None:
        """The dims of a result in the order in which it is read here, if that is not its own."""
        port = next((p for own in self._ports for p in own if p.buffer == out.buffer), None)
        dims = {out.strides[dim]: dim for dim, size in enumerate(out.shape) if size > 1}
        return [dims[n] for n in port.strides if n in dims] if port else None

    def _joined(self, member: _Member) -> bool:
        self._members.insert(0, member)
        self.buffers.update(ref.buffer for ref in member.refs)
        return True

    def _fits(self, member: _Member) -> bool:
        """`_try` in the present space, where the other members have their ports already."""
        ports = member.ports(self._space, self._width)
        return ports is not None and self._settle([ports, *self._ports], self._space, self._width)

    def _try(self, members: list[_Member], space: Shape, width: int) -> bool:
        ports = [member.ports(space, width) for member in members]
        return None not in ports and self._settle(ports, space, width)

    def _settle(self, ports: list[Any], space: Shape, width: int) -> bool:
        written = {own[-1].buffer: own[-1] for own in ports}
        distinct = {port for own in ports for port in own}
        if any(written.get(port.buffer, port) != port for port in distinct):
            return False
        if len(distinct) - len(written) > _MOST_PORTS:
            return False
        self._ports, self._space, self._width = ports, space, width
        return True

    def add_head(self, product: Product) -> bool:
        """Become the epilogue of a product that is too large to stay in the cache anyway."""
        out = product.out
        if self.head or self._width or len(out.shape) != 2 or 1 in out.shape:
            return False
        if not LARGE <= math.prod(out.shape) == math.prod(self._space):
            return False
        ports: list[Any] = [member.ports(out.shape, 0) for member in self._members]
        if None in ports or {own[-1].buffer for own in ports} & {r.buffer for r in product.reads}:
            return False
        if any(port.buffer == out.buffer and port != out for own in ports for port in own):
            return False
        if any(own[-1].strides[-1] != 1 for own in ports):
            return False
        # Another matrix is read more quickly in a pass of its own than block by block.
        others = self.loads() - {out.buffer}
        if any(port.buffer in others and all(port.strides) for own in ports for port in own):
            return False
        self.head, self._ports, self._space = product, ports, out.shape
        return True

    def loads(self) -> set[int]:
        """The buffers whose earlier contents it reads."""
        loaded: set[int] = set()
        written: set[int] = set()
        for *sources, out in self._ports:
            loaded |= {port.buffer for port in sources} - written
            written.add(out.buffer)
        if self.head:
            loaded = loaded - {self.head.out.buffer} | {ref.buffer for ref in self.head.reads}
        return loaded

    def kernel(self, wanted: Collection[int]) -> Kernel:
        """The kernel that stores those of its results that are `wanted`."""
        nodes: list[Node] = []
        ports: dict[Ref, int] = {}
        current: dict[Ref, int] = {}
        numbers: list[int] = []

        def add(node: Node) -> int:
            nodes.append(node)
            return len(nodes) - 1

        def operand(value: Any, sources: Iterator[Ref]) -> int:
            if type(value) is Number:
                numbers.append(value.slot)
                return add(Node("number", len(numbers) - 1, value.dtype))
            if type(value) is not Ref:
                return add(Node("constant", value, type(value).__name__))
            if (port := next(sources)) not in current:
                number, uniform = ports.setdefault(port, len(ports)), not any(port.strides[-1:])
                current[port] = add(Node("load", number, port.dtype._numpy.name, (), uniform))
            return current[port]

        for member, (*read, out) in zip(self._members, self._ports):
            step, sources, dtype = member.step, iter(read), out.dtype._numpy.name
            if isinstance(step, Fold):
                node = Node("fold", step.name, dtype, (operand(step.source, sources),))
            else:
                operands = tuple(operand(value, sources) for value in step.operands)
                uniform = all(nodes[n].uniform for n in operands)
                node = Node("map", (step.formula, step.dtypes), dtype, operands, uniform)
            current[out] = add(node)
        results = {own[-1]: None for own in self._ports if own[-1].buffer in wanted}
        stores = tuple((ports.setdefault(port, len(ports)), current[port]) for port in results)
        windows, head = list(ports), self.head
        if head is None:
            windows = _merged(windows, self._space, bool(self._width))
        elif head.out.buffer not in wanted and head.out in ports:
            # The product may as well write where its epilogue will.
            fresh = (port for port in results if port.buffer not in self.loads())
            place = next((port for port in fresh if port[2:] == head.out[2:]), head.out)
            windows[ports[head.out]], head = place, head._replace(out=place)
        shape = windows[0].shape if windows else (1,)
        layouts: Any = tuple(
            (port.dtype._numpy.name, {0: "zero", 1: "unit"}.get(port.strides[-1], "any"))
            for port in windows
        )
        recipe = Recipe(len(shape), layouts, tuple(nodes), stores, bool(self._width))
        return Kernel(recipe, shape, windows, numbers, [m.step for m in self._members], head)


def _merged(ports: list[Ref], space: Shape, has_rows: bool) -> list[Ref]:
    """The ports with as few axes as will do, and at least one."""
    axes = [[size, *(port.strides[axis] for port in ports)] for axis, size in enumerate(space)]
    outer = len(axes) - has_rows
    axes = join_neighbours(axes[:outer]) + axes[outer:]
    shape, *strides = zip(*axes or [[1, *[0] * len(ports)]])
    return [port._replace(shape=shape, strides=own) for port, own in zip(ports, strides)]
