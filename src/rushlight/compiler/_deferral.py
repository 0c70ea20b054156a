"""The default mode: Python runs as it always does, while large tensor work is put off and fused.

It sits below autograd, the transforms and all modes, in place of the kernels. So all of those
behave as in eager mode, and an op's checks fail at the line that called it.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter, call, is_
from typing import Any

import numpy as np

from ..core import dispatch, dtypes
from ..core.execute import results_for, run_on_arrays
from ..core.graph import Edge, Grads, Node
from ..core.history import OpNode, edge_of, record
from ..core.op import Op
from ..core.state import HOOKS_IN_USE, local
from ..core.tensor import Tensor, on_storage
from ..core.tracking import track
from ..core.views import Origin, tie
from ..kernels import buffers
from ..kernels.buffers import BYTE
from ._ledger import Ledger
from ._lists import Run
from ._pending import (
    DEFERRED,
    Deferred,
    Saved,
    as_saved,
    deliver,
    is_private,
    pending,
    pending_storage,
    root_of,
    settle,
)
from ._recomputing import Recomputed
from ._records import PLANS, RECORDS, Plan, Record, describe, is_recordable, plan_for
from ._reports import Report

#: Elements from which an op is put off. On fewer, that costs more than fusing saves.
SMALLEST = 1 << 16
# Pending work holds its inputs, which eager mode might have freed by now.
_MOST_BYTES, _MOST_OPS = 1 << 29, 1024
_array_of = attrgetter("_rl_array")
_NO_GRAD, _defaults = Origin.NO_GRAD, dtypes.defaults


class Deferral:
    """One thread's pending work, for the length of a compiled call or of a backward pass."""

    def __init__(self, report: Report, ledger: Ledger, phase: str) -> None:
        self._report, self._ledger, self._phase = report, ledger, phase
        self._lock, self._lists = threading.RLock(), Run(self._joined)
        self._node_class = ledger.node_class = ledger.node_class or _node_class(report, ledger)
        self._clear()

    def _clear(self) -> None:
        self._log: list[tuple[Any, ...]] = []  # see Note [Records]
        self._given: list[Any] = []  # for each slot, the array that is read
        self._sizes: dict[int, int] = {}  # of the other slots
        self._bytes = 0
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

    # Short cuts, for when nothing but autograd is on

    def call(self, op: Op, args: tuple[Any, ...]) -> Any:
        """`op(*args)`."""
        key: list[Any] = [Op.bind, op, _defaults.floating, local.state.devices]
        tensors: list[Tensor] = []
        if not (type(op) is Op and _is_quick(op) and describe(args, key, tensors, op.is_view)):
            return op.apply(*op.bind(*args))
        if (known := RECORDS.get(tuple(key))) is not None:
            bound = known[0].copy()
            for place in known[1]:
                arg = args[place]
                bound[place] = list(arg) if place in op.list_positions else arg
            return self._tracked(known[2], bound, tensors)
        bound = list(op.bind(*args))
        places = [n for n in (*op.tensor_positions, *op.list_positions) if _in_order([bound[n]])]
        as_passed = all(n < len(args) and _is_same(bound[n], args[n]) for n in places)
        if not (as_passed and len(op.tensors(bound)) == len(tensors)):
            return op.apply(*bound)
        rest = [None if n in places else arg for n, arg in enumerate(bound)]
        known = RECORDS.keep(tuple(key), (rest, places, Record(op, bound)))
        return self._tracked(known[2], bound, tensors)

    def apply(self, op: Op, args: tuple[Any, ...]) -> Any:
        """`op.apply(*args)`."""
        tensors: list[Tensor] = []
        if _is_quick(op) and (known := self._record(op, args, tensors)) is not None:
            return self._tracked(known, args, tensors)
        return dispatch.run(op, args)

    def _tracked(self, known: Record, args: Sequence[Any], tensors: list[Tensor]) -> Any:
        op, grad_enabled = known.op, local.state.grad_enabled
        self._ledger.ops += 1
        if op.is_view:
            if known.several:
                return track(op, args, lambda *_: _views(known, args[0]), grad_enabled, None)
            source, out = args[0], _views(known, args[0])
            out._rl_counter = source._rl_counter
            if op.differentiable:
                tie(out, source, (op, tuple(args[1:])), None if grad_enabled else _NO_GRAD)
        else:
            if self._lists.roots:
                self._before_using(tensors)
            if (out := self._put_off(known, tensors)) is NotImplemented:
                out = results_for(op, known.specs, op.map_tensors(_array_of, args))
        if grad_enabled:
            for t in tensors:
                if t._rl_requires_grad:
                    record(op, args, out)
                    break
        return out

    def twin(self, t: Tensor) -> Tensor:
        """Another tensor on the memory of a pending one."""
        layout = t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype
        other: Tensor = pending(Deferred, t._rl_storage, *layout)
        return other

    # Recording

    def run(self, op: Op, args: Sequence[Any], tensors: list[Tensor]) -> Any:
        """The op's result, or NotImplemented if it is to run now."""
        if any(type(t) not in DEFERRED and t._rl_array is None for t in tensors):
            return NotImplemented
        self._ledger.ops += 1
        waiting = [t for t in tensors if type(t) in DEFERRED]
        if op.is_view:
            return _views(Record(op, args), args[0]) if waiting else NotImplemented
        if self._lists.roots:
            self._before_using(tensors)
        if is_recordable(op) and not (op.mutates and self._own_slot(args[0]) is None):
            if op.mutates:
                op.meta_rule(*args)  # which checks for overlaps
            ordered: list[Tensor] = []
            known = self._record(op, args, ordered)
            if known is None:
                known, ordered = Record(op, args), _in_order(args)
            if (result := self._put_off(known, ordered)) is not NotImplemented:
                return result
        if op._schema.written:
            for t in op.written(args):
                if id(root_of(t._rl_array)) in self._roots:
                    self._flush_graph()
        for t in waiting:
            settle(t._rl_storage)  # type: ignore[arg-type]
        return run_on_arrays(op, args) if op.implementation is None else NotImplemented

    def run_each(self, formula: Callable[..., Any], operands: Sequence[Any], in_place: bool) -> Any:
        """The same for a `_foreach_` op."""
        self._flush_graph()
        return self._lists.add(formula, operands, in_place)

    def _joined(self, ops: int, tensors: int, saved: int) -> None:
        self._report.joined(ops, tensors)
        self._ledger.saved += saved
        self._ledger.ops += ops * (1 + tensors // 8)

    def _before_using(self, tensors: list[Tensor]) -> None:
        real = (t._rl_array for t in tensors if type(t) not in DEFERRED)
        if any(id(root_of(array)) in self._lists.roots for array in real):
            self._lists.flush()

    def _record(self, op: Op, args: Sequence[Any], tensors: list[Tensor]) -> Record | None:
        key: list[Any] = [op, _defaults.floating, local.state.devices]
        if not describe(args, key, tensors, op.is_view):
            return None
        return RECORDS.get(tuple(key)) or RECORDS.keep(tuple(key), Record(op, args))

    def _put_off(self, known: Record, tensors: list[Tensor]) -> Any:
        if not (known.is_usable and (known.waits or known.size >= SMALLEST)):
            return NotImplemented
        with self._lock:
            entry: list[Any] = [known]
            waits = 0
            for t in tensors:
                if type(t) in DEFERRED:
                    owner, slot = t._rl_storage.link  # type: ignore[union-attr]
                    if owner is not self:
                        slot = self._recomputed(owner) if type(owner) is Recomputed else None
                    waits += 1
                elif (slot := self._slots.get(id(t._rl_array))) is None and self._admit(t):
                    slot = self._input(t._rl_array, t._rl_counter)
                if slot is None:
                    return NotImplemented
                entry.append(slot)
            if waits != known.waits:  # one has been computed since it was described
                return NotImplemented
            results = tensors[:1] if known.op.mutates else self._new(known, entry)
            self._log.append(tuple(entry))
            if self._bytes > _MOST_BYTES or len(self._log) > _MOST_OPS:
                self.flush()
        return known.several(results) if known.several else results[0]

    def _new(self, known: Record, entry: list[Any]) -> list[Any]:
        results, given = [], self._given
        for result in known.results:
            if result is not None:
                (spec, nbytes), slot = result, len(given)
                storage = pending_storage(self, slot, nbytes)
                given.append(None)
                entry.append(slot)
                self._sizes[slot], self._storages[slot] = nbytes, weakref.ref(storage)
                self._bytes += nbytes
                result = pending(
                    Deferred, storage, spec.shape, spec.strides, spec.offset, spec.dtype
                )
            results.append(result)
        return results

    def _own_slot(self, t: Tensor) -> int | None:
        if type(t) in DEFERRED:
            owner, slot = t._rl_storage.link  # type: ignore[union-attr]
            return slot if owner is self else None
        return None

    def _admit(self, t: Tensor) -> bool:
        """Whether nothing could write to it unseen before it is read."""
        storage = t._rl_storage
        if storage is None or storage._resizable or id(root_of(t._rl_array)) in self._roots:
            return bool(t._rl_array.flags.aligned)
        return is_private(storage) and t._rl_array.flags.aligned

    def _input(self, array: np.ndarray, counter: list[int]) -> int:
        if (slot := self._slots.get(id(array))) is None:
            slot = self._slots[id(array)] = len(self._given)
            self._given.append(array)
            self._roots.add(id(root_of(array)))
            self._versions.append((counter, counter[0]))
        return slot

    def _recomputed(self, owner: Recomputed) -> int:
        if (slot := self._slots.get(owner)) is None:
            chain, leaves = owner.chain, [self._input(*leaf) for leaf in owner.leaves()]
            slot = self._slots[owner] = len(self._given)
            self._given.append(None)
            self._sizes[slot] = chain.sizes[chain.result]
            self._log.append((chain, *leaves, slot))
        return slot

    def adopt(self, node: Node, results: Sequence[Any]) -> Node:
        """Take a new autograd node: note what it saves, and have its backward fused too."""
        if type(node) is not OpNode or DEFERRED.isdisjoint(map(type, results)):
            return node
        node.__class__ = self._node_class
        guards: Any = node._guards
        for position, (t, version, role) in enumerate(guards):
            slot = self._own_slot(t) if type(t) in DEFERRED else self._slots.get(id(t._rl_array))
            if slot is not None:
                self._saved.setdefault(slot, (t._rl_counter, []))[1].append(weakref.ref(node))
            if type(t) is not Deferred or local.state.dual is not None:
                continue
            if role == "out":  # which is the node's own already
                as_saved(t)
                continue
            twin = pending(
                Saved, t._rl_storage, t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype
            )
            twin._rl_counter, twin._rl_extras = t._rl_counter, t._rl_extras
            if t._rl_requires_grad:
                twin._rl_edge = edge_of(t)
                twin._rl_requires_grad = twin._rl_edge is not None
            node._saved = tuple([twin if value is t else value for value in node._saved])
            guards[position] = twin, version, role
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
            if not self._given:
                return
            for counter, version in self._versions:
                if counter[0] != version:
                    raise RuntimeError(
                        "compile: a tensor was overwritten, as by another thread, while work that "
                        "reads it was put off. Wrap the call that writes in torch.compiler.disable."
                    )
            alive = {slot: s for slot, held in self._storages.items() if (s := held()) is not None}
            plan = self._plan(alive)
            given = self._given + plan.more
            for slot in plan.live:
                given[slot] = buffers.empty((self._sizes[slot],), BYTE)
            if plan.program is not None:
                self._report.ran(self._phase, plan.program)
                plan.program.run(given)
            for slot, storage in alive.items():
                if slot in plan.chains:
                    storage.link = Recomputed(storage, plan.chains[slot], given, self._saved), None
                else:
                    deliver(storage, given[slot])
            self._ledger.saved += plan.saved
            self._clear()

    def _plan(self, alive: dict[int, Any]) -> Plan:
        saved = [
            slot
            for slot, (_, nodes) in self._saved.items()
            if (slot in alive or slot not in self._sizes) and any(map(call, nodes))
        ]
        unseen = [
            slot
            for slot in saved
            if slot in alive and {*map(type, alive[slot]._tensors())} <= {Saved}
        ]
        key = tuple(self._log), len(self._given), tuple(alive), tuple(saved), tuple(unseen)
        plan: Plan | None = PLANS.get(key)
        if plan is None:
            plan, scheduled = plan_for(self._log, key[1], self._sizes, *key[2:])
            self._ledger.steps += scheduled or len(self._log) // 8  # restating is the lesser part
            PLANS.keep(key, plan)
        return plan


@cache
def _is_quick(op: Op) -> bool:
    return not op.mutates and is_recordable(op)


def _is_same(bound: Any, given: Any) -> bool:
    if type(bound) is list and type(given) in (list, tuple):
        return len(bound) == len(given) and all(map(is_, bound, given))
    return bound is given


def _in_order(args: Sequence[Any]) -> list[Tensor]:
    items = (item for arg in args for item in (arg if type(arg) is list else [arg]))
    return [item for item in items if isinstance(item, Tensor)]


def _views(known: Record, source: Tensor) -> Any:
    storage, views = source.untyped_storage(), []
    for spec, _ in known.results:
        if type(source) in DEFERRED:
            views.append(
                pending(Deferred, storage, spec.shape, spec.strides, spec.offset, spec.dtype)
            )
        else:
            views.append(on_storage(storage, spec))
    return views if known.several else views[0]


class _FusedNode(OpNode):
    """From its first such node on, a backward pass is put off and fused like a compiled call."""

    __slots__ = ()
    owners: tuple[Callable[[], Any], Callable[[], Any]]

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        state = local.state
        if state.recorder is None and state.backward_pass and not (state.tracer or state.fake_mode):
            report, ledger = self.owners
            deferral = Deferral(report() or Report(), ledger() or Ledger(), "backward")
            deferral.start()
            state.backward_pass.cleanup = deferral.stop
        return OpNode._backward(self, grads, edges)


def _node_class(report: Report, ledger: Ledger) -> Any:
    """A subclass whose instances can find these, at no cost to each."""
    members = {"__slots__": (), "owners": (weakref.ref(report), weakref.ref(ledger))}
    return type(_FusedNode.__name__, (_FusedNode,), members)
