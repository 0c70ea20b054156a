"""Saved values that are computed again when the backward pass wants them."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from ..kernels import buffers
from ._pending import PendingStorage, deliver
from ._program import BYTE, cached_program
from ._steps import Graph, Map, Number, renamed


def check_versions(versions: Any, what: str) -> None:
    for counter, version in versions:
        if counter[0] != version:
            raise RuntimeError(
                "one of the variables needed for gradient computation has been modified by an "
                f"inplace operation: {what} needs a tensor that is at version {counter[0]}; "
                f"expected version {version} instead. Use the out-of-place form of that update, "
                "or update a clone."
            )


class Chain:
    """Steps that end in one buffer, with the slots that they are given and those that they make."""

    def __init__(self, steps: tuple[Map, ...], sizes: dict[int, int]) -> None:
        self.steps, self.result = steps, steps[-1].out.buffer
        self.sizes = {step.out.buffer: sizes[step.out.buffer] for step in steps}
        self.leaves = sorted({ref.buffer for s in steps for ref in s.reads} - self.sizes.keys())
        self.numbers = sorted({n.slot for s in steps for n in s.operands if type(n) is Number})

    def add_to(self, graph: Graph, slots: dict[int, int]) -> int:
        """Repeat it in a graph that has its leaves and numbers in `slots`. Returns its result."""
        slots = slots | {buffer: graph.buffer(size) for buffer, size in self.sizes.items()}
        graph.steps += [renamed(step, slots) for step in self.steps]
        return slots[self.result]


class Recomputed:
    """The owner of a storage that only autograd holds, once its inputs have been computed."""

    def __init__(
        self,
        storage: PendingStorage,
        chain: Chain,
        given: list[Any],
        counters: dict[int, list[int]],
    ) -> None:
        self._storage, self._chain, self._lock = weakref.ref(storage), chain, threading.Lock()
        self._given = {slot: given[slot] for slot in (*chain.leaves, *chain.numbers)}
        self._versions = [(counters[slot], counters[slot][0]) for slot in chain.leaves]

    def add_to(self, graph: Graph, slot_of: Any) -> int:
        check_versions(self._versions, "a compiled function's backward")
        chain, given = self._chain, self._given
        slots = {n: slot_of(given[n], c) for n, (c, _) in zip(chain.leaves, self._versions)}
        return chain.add_to(graph, slots | {n: graph.number(given[n]).slot for n in chain.numbers})

    def flush(self) -> None:
        with self._lock:
            if type(storage := self._storage()) is PendingStorage:
                graph = Graph()
                result = self.add_to(graph, lambda array, _: graph.slot(array))
                buffer = graph.given[result] = buffers.empty((graph.sizes[result],), BYTE)
                cached_program(graph, (result,)).run(graph.given)
                deliver(storage, buffer)
