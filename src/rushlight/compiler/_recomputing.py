"""Saved values that are computed again when the backward pass wants them."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Sequence
from typing import Any

from ..kernels import buffers
from ..kernels.buffers import BYTE
from ._pending import PendingStorage, deliver
from ._program import cached_program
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

    traffic = 0  # in eager mode, which keeps the value

    def __init__(self, steps: tuple[Map, ...], graph: Graph) -> None:
        self.steps, self.result = steps, steps[-1].out.buffer
        self.sizes = {step.out.buffer: graph.sizes[step.out.buffer] for step in steps}
        self.leaves = sorted({ref.buffer for s in steps for ref in s.reads} - self.sizes.keys())
        numbers = (n.slot for step in steps for n in step.operands if type(n) is Number)
        self.numbers = {slot: graph.given[slot] for slot in numbers}

    def add_to_graph(self, graph: Graph, slots: Sequence[int]) -> None:
        """Repeat it in a graph that has these slots for its leaves, and then for its result."""
        places = dict(zip((*self.leaves, self.result), slots))
        places |= {b: graph.buffer(size) for b, size in self.sizes.items() if b != self.result}
        places |= {slot: graph.number(value).slot for slot, value in self.numbers.items()}
        graph.steps += [renamed(step, places) for step in self.steps]

    def repeat(self, graph: Graph, leaves: Sequence[int]) -> int:
        """The same, into a new buffer."""
        result = graph.buffer(self.sizes[self.result])
        self.add_to_graph(graph, (*leaves, result))
        return result


class Recomputed:
    """The owner of a storage that only autograd holds, once its inputs have been computed."""

    def __init__(
        self,
        storage: PendingStorage,
        chain: Chain,
        given: list[Any],
        saved: dict[int, tuple[list[int], Any]],
    ) -> None:
        self._storage, self.chain, self._lock = weakref.ref(storage), chain, threading.Lock()
        self._arrays = [given[slot] for slot in chain.leaves]
        self._versions = [(saved[slot][0], saved[slot][0][0]) for slot in chain.leaves]

    def leaves(self) -> list[tuple[Any, list[int]]]:
        """The array and the version counter of each."""
        check_versions(self._versions, "a compiled function's backward")
        return [(array, counter) for array, (counter, _) in zip(self._arrays, self._versions)]

    def flush(self) -> None:
        with self._lock:
            if type(storage := self._storage()) is PendingStorage:
                graph = Graph()
                result = self.chain.repeat(graph, [graph.slot(a) for a, _ in self.leaves()])
                buffer = graph.given[result] = buffers.empty((graph.sizes[result],), BYTE)
                cached_program(graph, (result,)).run(graph.given)
                deliver(storage, buffer)
