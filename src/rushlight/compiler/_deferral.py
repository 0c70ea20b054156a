"""The default mode: Python runs as it always does, while large tensor work is put off and fused.

It sits below autograd, the transforms and all modes, in place of the kernels. So all of those
behave as in eager mode, and an op's checks fail at the line that called it.
"""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Sequence
from sys import getrefcount
from typing import Any

import numpy as np

from ..core import devices
from ..core.execute import run_on_arrays
from ..core.geometry import contiguous_strides
from ..core.graph import Edge, Grads, Node
from ..core.history import OpNode, edge_of
from ..core.op import Op
from ..core.state import HOOKS_IN_USE, local
from ..core.storage import UntypedStorage
from ..core.tensor import Spec, Tensor, spec_of
from ..kernels import buffers
from ._lists import Run
from ._lowering import is_certain, lower, rule_for
from ._pending import DEFERRED, Deferred, Saved, deliver, pending_storage, root_of, settle, shell
from ._program import BYTE, Bounded, Program, cached_program
from ._recomputing import Chain, Recomputed
from ._reports import Report
from ._simplifying import recomputable
from ._steps import Graph, Ref

#: Elements from which an op is put off. On fewer, that costs more than fusing saves.
SMALLEST = 1 << 16
# Pending work holds its inputs, which eager mode might have freed by now.
_MOST_BYTES, _MOST_STEPS = 1 << 29, 2048

CHAINS = Bounded()


def _is_private(storage: UntypedStorage) -> bool:
    """Whether memory that came from NumPy, or was shown to it, has no array left but ours."""
    holders = [storage._buffer, *(t._rl_array for t in storage._tensors())]
    box = [root_of(holders[0])]  # type: ignore[arg-type]
    if box[0].base is not None or not box[0].flags.owndata:
        return False
    views = len({id(array) for array in holders if array.base is box[0]})  # type: ignore[union-attr]
    direct = sum(array is box[0] for array in holders)
    return getrefcount(box[0]) == _ONE_HOLDER + views + 2 * direct


_ONE_HOLDER = (lambda box: getrefcount(box[0]))([object()])


class Deferral:
    """One thread's pending work, for the length of a compiled call or of a backward pass."""

    def __init__(self, report: Report, phase: str) -> None:
        self.report, self._phase, self._lock = report, phase, threading.RLock()
        #: Whether anything was put off.
        self.served = False
        self._lists = Run(report.joined)
        self._clear()

    def _clear(self) -> None:
        self._graph, self._bytes = Graph(), 0
        self._storages: dict[int, weakref.ref[Any]] = {}
        self._slots: dict[Any, int] = {}  # of each array that is read, and each `Recomputed`
        self._roots: set[int] = set()
        self._versions: list[tuple[list[int], int]] = []
        self._saved: dict[int, tuple[list[int], list[weakref.ref[Node]]]] = {}

    def start(self) -> None:
        HOOKS_IN_USE.append(None)
        local.state.update({"recorder": self})

    def stop(self) -> None:
        local.state.update({"recorder": None})
        HOOKS_IN_USE.pop()
        self.flush()

    # Recording

    def run(self, op: Op, args: Sequence[Any], tensors: list[Tensor]) -> Any:
        """The op's result, or NotImplemented if it is to run now."""
        waits, size = False, 0 if tensors else SMALLEST
        for t in tensors:
            if type(t) in DEFERRED:
                waits = True
            elif t._rl_array is None:
                return NotImplemented
            else:
                size = max(size, t._rl_array.size)
        if self._lists.roots and not op.is_view:
            real = (t._rl_array for t in tensors if type(t) not in DEFERRED)
            if any(id(root_of(array)) in self._lists.roots for array in real):
                self._lists.flush()
        if op.is_view and waits:
            return self._view(op, args)
        if is_certain(op) if waits else size >= SMALLEST and rule_for(op):
            with self._lock:
                if (result := self._defer(op, args, tensors, waits)) is not NotImplemented:
                    return result
        if op._schema.written:
            for t in op.written(args):
                if id(root_of(t._rl_array)) in self._roots:
                    self._flush_graph()
        if waits:
            for t in tensors:
                settle(t._rl_storage)  # type: ignore[arg-type]
        return run_on_arrays(op, args) if op.implementation is None else NotImplemented

    def run_each(self, formula: Callable[..., Any], operands: Sequence[Any], in_place: bool) -> Any:
        """The same for a `_foreach_` op."""
        self._flush_graph()
        self.served = True
        return self._lists.add(formula, operands, in_place)

    def _view(self, op: Op, args: Sequence[Any]) -> Any:
        specs, storage = op.meta_rule(*args), args[0]._rl_storage
        if type(specs) is Spec:
            return shell(Deferred, storage, specs)
        return [shell(Deferred, storage, spec) for spec in specs]

    def _defer(self, op: Op, args: Sequence[Any], tensors: list[Tensor], waits: bool) -> Any:
        if op.mutates and self._own_slot(args[0]) is None:
            return NotImplemented
        specs = op.meta_rule(*args)
        first = specs if type(specs) is Spec else next(filter(None, specs), None)
        if first is None or first.device is devices.META:
            return NotImplemented
        if not (waits or math.prod(first.shape) >= SMALLEST):
            return NotImplemented
        if not all(map(self._admit, tensors)):
            return NotImplemented
        operands = op.map_tensors(self._ref, args)
        if op.mutates:
            result, out = args[0], operands[0]
        elif type(specs) is Spec:
            result, out = self._new(specs)
        else:
            made = [self._new(spec) if spec else (None, None) for spec in specs]
            result, out = type(specs)([t for t, _ in made]), [ref for _, ref in made]
        lower(self._graph, op, out, operands, first.extra)
        self.served = True
        if self._bytes > _MOST_BYTES or len(self._graph.steps) > _MOST_STEPS:
            self.flush()
        return result

    def _new(self, spec: Spec) -> tuple[Tensor, Ref]:
        ref = self._graph.new(spec)
        nbytes = self._graph.sizes[ref.buffer]
        storage = pending_storage(self, ref.buffer, nbytes)
        self._storages[ref.buffer], self._bytes = weakref.ref(storage), self._bytes + nbytes
        return shell(Deferred, storage, spec), ref

    def _own_slot(self, t: Tensor) -> int | None:
        if type(t) in DEFERRED:
            owner, slot = t._rl_storage.link  # type: ignore[union-attr]
            return slot if owner is self else None
        return None

    def _admit(self, t: Tensor) -> bool:
        """Whether nothing could write to it unseen before it is read."""
        storage: Any = t._rl_storage
        if type(t) in DEFERRED and (storage.link[0] is self or type(storage.link[0]) is Recomputed):
            return True
        array = t._rl_array
        if storage is None or storage._resizable or id(root_of(array)) in self._roots:
            return bool(array.flags.aligned)
        del array
        return _is_private(storage) and t._rl_array.flags.aligned

    def _input(self, array: np.ndarray, counter: list[int]) -> int:
        if (slot := self._slots.get(id(array))) is None:
            slot = self._slots[id(array)] = self._graph.slot(array)
            self._roots.add(id(root_of(array)))
            self._versions.append((counter, counter[0]))
        return slot

    def _ref(self, t: Tensor) -> Ref:
        shape, dtype = t._rl_shape, t._rl_dtype
        strides = t._rl_strides or contiguous_strides(shape)
        if type(t) not in DEFERRED:
            return Ref(self._input(t._rl_array, t._rl_counter), 0, shape, strides, dtype)
        owner, slot = t._rl_storage.link  # type: ignore[union-attr]
        if owner is not self:
            if owner not in self._slots:
                self._slots[owner] = owner.add_to(self._graph, self._input)
            slot = self._slots[owner]
        return Ref(slot, t._rl_offset * dtype.itemsize, shape, strides, dtype)

    def adopt(self, node: Node, results: Sequence[Any]) -> Node:
        """Take a new autograd node: note what it saves, and have its backward fused too."""
        if type(node) is not OpNode or not any(type(t) in DEFERRED for t in results):
            return node
        twins = {}
        for t, _, _ in node._guards:
            if type(t) in DEFERRED:
                slot = self._own_slot(t)
                twin = twins[id(t)] = shell(Saved, t._rl_storage, spec_of(t))  # type: ignore[arg-type]
                twin._rl_counter, twin._rl_extras = t._rl_counter, t._rl_extras
                twin._rl_edge = edge_of(t) if t._rl_requires_grad else None
                twin._rl_requires_grad = twin._rl_edge is not None
            else:
                slot = self._slots.get(id(t._rl_array))
            if slot is not None:
                self._saved.setdefault(slot, (t._rl_counter, []))[1].append(weakref.ref(node))
        if twins and local.state.dual is None:
            node._saved = tuple([twins.get(id(value), value) for value in node._saved])
            node._guards = [(twins.get(id(t), t), *rest) for t, *rest in node._guards]  # type: ignore[misc]
        node.__class__ = self.report.node_class(_FusedNode)
        return node

    def expose(self, what: str) -> None:
        """Memory is about to be reached other than by an op."""
        self.flush()

    suspend = expose

    def read(self, what: str) -> None:
        """Values are about to be read, which of itself computes any that are pending."""
        self._lists.flush()

    # Running

    def flush(self) -> None:
        self._flush_graph()
        self._lists.flush()

    def _flush_graph(self) -> None:
        with self._lock:
            graph = self._graph
            if not graph.given:
                return
            if any(counter[0] != version for counter, version in self._versions):
                raise RuntimeError(
                    "compile: a tensor was overwritten, as by another thread, while work that "
                    "reads it was put off. Wrap the call that writes in torch.compiler.disable."
                )
            alive = {slot: s for slot, held in self._storages.items() if (s := held()) is not None}
            chains = self._recomputable(alive)
            live, given = tuple([slot for slot in alive if slot not in chains]), graph.given.copy()
            for slot in live:
                given[slot] = buffers.empty((graph.sizes[slot],), BYTE)
            if live:
                self._run(cached_program(graph, live), given)
            counters = {slot: counter for slot, (counter, _) in self._saved.items()}
            for slot, storage in alive.items():
                if slot in chains:
                    storage.link = Recomputed(storage, chains[slot], given, counters), None
                else:
                    deliver(storage, given[slot])
            self._clear()

    def _run(self, program: Program, given: list[Any]) -> None:
        self.report.ran(self._phase, program)
        program.run(given)

    def _recomputable(self, alive: dict[int, Any]) -> dict[int, Chain]:
        graph = self._graph
        saved = [
            slot
            for slot, (_, nodes) in self._saved.items()
            if (slot in alive or slot not in graph.sizes) and any(node() for node in nodes)
        ]
        unseen = [
            slot
            for slot in saved
            if slot in alive and all(type(t) is Saved for t in alive[slot]._tensors())
        ]
        if not unseen:
            return {}

        def find() -> dict[int, Chain]:
            found = recomputable(graph.steps, unseen, saved, graph.sizes)
            return {slot: Chain(steps, graph.sizes) for slot, steps in found.items()}

        return CHAINS.find((tuple(graph.steps), tuple(saved), tuple(unseen)), find)


class _FusedNode(OpNode):
    """From its first such node on, a backward pass is put off and fused like a compiled call."""

    __slots__ = ()
    report: Callable[[], Report | None]

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        state = local.state
        if state.recorder is None and state.backward_pass and not (state.tracer or state.fake_mode):
            deferral = Deferral(type(self).report() or Report(), "backward")
            deferral.start()
            state.backward_pass.cleanup = deferral.stop
        return OpNode._backward(self, grads, edges)
