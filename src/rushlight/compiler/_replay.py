"""A trace as two programs, forward and backward, behind its guards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..core import geometry
from ..core.engine import run_backward
from ..core.graph import Edge, Grads, Node
from ..core.history import edge_of, freed
from ..core.state import local, override
from ..core.storage import storage_on
from ..core.tensor import Spec, Tensor, allocate, on_storage
from ..core.views import replay
from ..kernels import buffers
from ..kernels.buffers import BYTE
from ._errors import Declined
from ._lowering import copied
from ._program import Program
from ._recomputing import Chain, check_versions
from ._reports import Report
from ._simplifying import recomputable, without_dead
from ._steps import Graph, Ref, has_effects, renamed, writes
from ._structures import builder, layout
from ._tracing import Cut, Trace, base_of, settings


def _spec(ref: Ref) -> Spec:
    strides = None if ref.strides == geometry.contiguous_strides(ref.shape) else ref.strides
    return Spec(ref.shape, ref.dtype, strides, ref.offset // ref.dtype.itemsize)


def _fills(ref: Ref, sizes: dict[int, int]) -> bool:
    """Whether a window is the whole of its buffer."""
    dense = not ref.offset and geometry.is_dense(ref.shape, ref.strides)
    return dense and _spec(ref).bytes_needed() == sizes.get(ref.buffer)


def _firsts(tensors: Sequence[Tensor]) -> list[int]:
    """For each tensor, the first place at which it comes."""
    places: dict[int, int] = {}
    return [places.setdefault(id(t), n) for n, t in enumerate(tensors)]


class Replay:
    def __init__(self, trace: Trace, report: Report) -> None:
        captured, sources = trace.graph, trace.sources
        self.guards, self._report, self._build = trace.guards, report, trace.build
        self.backward_guards = trace.backward_guards
        self._objects = trace.objects  # whose ids are in the key
        self._count = len(sources) - len(trace.guards.sources)  # of those in the arguments
        self._layouts, self._paths = trace.layouts[self._count :], trace.paths
        self._firsts, self._pinned = _firsts(sources), trace.pinned
        self._inputs = list(captured.inputs.items())
        self._written = [captured.inputs[slot] for slot in captured.written]
        self._bumps = [(position, trace.bumps[position]) for position in self._written]
        graph = self._graph = Graph()
        graph.given, graph.sizes, graph.steps = captured.given, captured.sizes, captured.steps

        refs = [captured.ref(t) for t in trace.outputs]
        shared = Counter(ref.buffer for ref in refs)
        self._outputs = [
            (ref.buffer, _spec(ref), shared[ref.buffer] == 1 and _fills(ref, graph.sizes))
            for ref in refs
        ]
        known = [*trace.outputs, *sources]
        self._results = []
        for t in trace.results:
            base, steps = base_of(t, sources)
            tracked = not (steps and t._rl_view.origin and t._rl_view.origin.name == "NO_GRAD")  # type: ignore[union-attr]
            self._results.append(
                (next(n for n, k in enumerate(known) if k is base), steps, tracked)
            )

        forward = trace.forward_steps
        self.is_repeatable = not (self._written or any(s.op.is_random for s in _calls(forward)))
        self._homes: dict[int, tuple[int, int]] = {}
        self._seeds = {position: (ref.buffer, _spec(ref)) for position, ref in trace.seeds.items()}
        self._kept_bytes, self._kept_slot = 0, graph.slot()
        self._saved: list[tuple[int, int]] = []  # a slot, and its place among outputs and sources
        self._grads: dict[int, tuple[int, Spec]] = {}
        if trace.seeds:
            self._plan_backward(trace, [ref.buffer for ref in refs])
        self._forward = Program(
            graph, forward, {*shared, *captured.written, *self._homes}, self._homes
        )
        report.ran("forward", self._forward)

    def _plan_backward(self, trace: Trace, outputs: list[int]) -> None:
        graph, made = self._graph, trace.forward_buffers
        for position, ref in trace.grads.items():
            taken = ref.buffer in made or any(ref.buffer == b for b, _ in self._grads.values())
            if taken or not _fills(ref, graph.sizes):
                strides = geometry.dense_strides_like(ref.shape, _spec(ref).strides)
                ref = copied(graph, ref, graph.new(Spec(ref.shape, ref.dtype, strides)))
            self._grads[position] = ref.buffer, _spec(ref)
        steps = without_dead(graph.steps, [buffer for buffer, _ in self._grads.values()])
        if any(r.buffer in made or r.buffer not in graph.sizes for s in steps for r in writes(s)):
            raise Declined("has a backward that writes to what it is given")
        inputs = trace.graph.inputs
        saved = {r.buffer for s in steps for r in s.reads if r.buffer in made or r.buffer in inputs}
        chains = recomputable(trace.forward_steps, saved & made, saved, made)
        graph.steps = []
        again = {buffer: Chain(chain, graph) for buffer, chain in chains.items()}
        slots = {buffer: chain.repeat(graph, chain.leaves) for buffer, chain in again.items()}
        graph.steps += [renamed(step, slots) for step in steps]
        for buffer in sorted(saved - chains.keys()):
            if buffer in inputs:
                self._saved.append((buffer, len(outputs) + inputs[buffer]))
            elif buffer in outputs:
                self._saved.append((buffer, outputs.index(buffer)))
            else:
                self._homes[buffer] = self._kept_slot, self._kept_bytes
                self._kept_bytes += buffers.padded(graph.sizes[buffer])

    @cached_property
    def _backward(self) -> Program:
        saved = [slot for slot, _ in self._saved]
        live = {*(buffer for buffer, _ in self._grads.values()), *saved}
        program = Program(self._graph, self._graph.steps, live, self._homes)
        self._report.ran("backward", program)
        return program

    def sources(self, tensors: list[Tensor]) -> list[Tensor] | None:
        """All the tensors for a call that has these arguments, if the guards hold."""
        if not self.guards.holds():
            return None
        found = self.guards.tensors()
        if list(map(layout, found)) != self._layouts:
            return None
        sources = tensors + found
        if _firsts(sources) != self._firsts:
            return None
        return sources if all(sources[n] is t for n, t in self._pinned.items()) else None

    def change(self) -> str:
        """Why `sources` gave none."""
        if path := self.guards.change():
            return f"{path} changed"
        for t, old, path in zip(self.guards.tensors(), self._layouts, self._paths[self._count :]):
            if layout(t) != old:
                return f"the layout of {path} changed"
        return "its tensors are other objects, or are each other"

    def is_safe(self, sources: list[Tensor]) -> bool:
        """Whether each tensor that is written can be, and overlaps no other that the graph uses."""
        if not self._written:
            return True
        arrays = {n: sources[n]._rl_array for _, n in self._inputs}
        spans = sorted((*np.lib.array_utils.byte_bounds(a), n) for n, a in arrays.items() if a.size)
        written, end, written_end = set(self._written), 0, 0
        for start, stop, n in spans:
            if start < (end if n in written else written_end):
                return False
            end, written_end = max(end, stop), max(written_end, stop * (n in written))
        return all(arrays[n].flags.writeable for n in written)

    def run(self, sources: list[Tensor], again: Callable[[], Any]) -> Any:
        given, outputs = self._graph.given.copy(), []
        for slot, position in self._inputs:
            given[slot] = sources[position]._rl_array
        shared: dict[int, Tensor] = {}
        for slot, spec, is_whole in self._outputs:
            if is_whole:
                t = allocate(spec)
                given[slot] = t._rl_array
            elif slot in shared:
                t = on_storage(shared[slot].untyped_storage(), spec)
                t._rl_counter = shared[slot]._rl_counter
            else:
                buffer = given[slot] = buffers.empty((self._graph.sizes[slot],), BYTE)
                t = shared[slot] = on_storage(storage_on(buffer, buffer.nbytes), spec)
            outputs.append(t)
        if self._seeds:
            given[self._kept_slot] = buffers.empty((self._kept_bytes,), BYTE)
        for position, bump in self._bumps:
            sources[position]._rl_counter[0] += bump
        self._forward.run(given)
        known = outputs + sources
        if self._seeds:
            node = CompiledFunctionBackward(self, given, known, again)
            for position in self._seeds:
                t = outputs[position]
                t._rl_edge, t._rl_requires_grad = (node, position, t._rl_shape, t._rl_dtype), True
        results = [_viewed(known[n], *how) if how[0] else known[n] for n, *how in self._results]
        return self._build(results)

    def pull_back(self, saved: dict[int, np.ndarray], grads: Grads) -> list[Tensor]:
        given = self._graph.given.copy()
        for slot, array in saved.items():
            given[slot] = array
        for position, (slot, spec) in self._seeds.items():
            grad = grads[position]
            if grad is None or grad._rl_strides != spec.strides or not grad._rl_array.flags.aligned:
                grad = allocate(spec).zero_() if grad is None else allocate(spec).copy_(grad)
            given[slot] = grad._rl_array
        results = []
        for slot, spec in self._grads.values():
            results.append(allocate(spec))
            given[slot] = results[-1]._rl_array
        self._backward.run(given)
        return results


def _calls(steps: Any) -> list[Any]:
    blocks = [s for step in steps for block in getattr(step, "blocks", ()) for s in block]
    own = [step for step in steps if hasattr(step, "op") and has_effects(step)]
    return own + (_calls(blocks) if blocks else [])


def _viewed(base: Tensor, steps: Any, tracked: bool) -> Tensor:
    with override(grad_enabled=tracked):
        return replay(steps, base)


class CompiledFunctionBackward(Node):
    """The backward of one replay."""

    def __init__(
        self, replayed: Replay, given: list[Any], known: list[Tensor], again: Callable[[], Any]
    ) -> None:
        count = len(replayed._outputs)
        self._replay, self._sources, self._settings = replayed, known[count:], settings()
        self._again: Any = again
        slots = [replayed._kept_slot, *(slot for slot, _ in replayed._saved)]
        self._saved: Any = {slot: given[slot] for slot in slots}
        self._versions = [(c := known[n]._rl_counter, c[0]) for _, n in replayed._saved]
        self._all_versions = [t._rl_counter[0] for t in self._sources]
        self._connect([edge_of(self._sources[n]) for n in replayed._grads], count)

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        if self._saved is None:
            raise freed(self)
        check_versions(self._versions, self.name())
        if all(grad is None for grad in grads):
            return [None] * len(edges)
        if (guards := self._replay.backward_guards) and not guards.holds():
            raise NotImplementedError(
                f"compile(fullgraph=True): {guards.change()} has changed since the forward pass, "
                "and a hook or a custom Function may read it in the backward pass, which is "
                "already traced. Compile it without fullgraph."
            )
        state = local.state
        if (
            state.grad_enabled
            or state.intercepted
            or not all(g is None or g._rl_plain for g in grads)
        ):
            return self._on_ops(grads)
        return self._replay.pull_back(self._saved, grads)

    def _on_ops(self, grads: Grads) -> Grads:
        """For a backward that is itself differentiated or transformed: run the function again."""
        replayed, sources, cut = self._replay, self._sources, Cut(passable=True)
        now = replayed.sources(sources[: replayed._count])
        unchanged = now is not None and all(a is b for a, b in zip(now, sources))
        if not (replayed.is_repeatable and unchanged):
            raise NotImplementedError(
                "compile(fullgraph=True): create_graph and transforms of a backward pass run the "
                "function again, but it draws at random, writes to its inputs, or reads values "
                "that have since changed. Compile it without fullgraph."
            )
        counters = [t._rl_counter for t in sources]
        check_versions(zip(counters, self._all_versions), self.name())
        wanted, create_graph = [sources[n] for n in replayed._grads], local.state.grad_enabled
        fields = dict(zip(("grad_enabled", "inference", "autocast", "devices"), self._settings))
        try:
            for t in wanted:
                cut.add(t)
            results: list[Tensor] = []
            with override(levels=(), **fields):
                builder(self._again(), results, ())
            targets = list(map(edge_of, wanted))
            bases = {n: base_of(t, sources)[0] for t, (n, *_) in zip(results, replayed._results)}
        finally:
            cut.mend()
        seeds = {n: grad for n, grad in enumerate(grads) if grad is not None}
        roots = [edge_of(bases[n]) for n in seeds]
        return run_backward(roots, [*seeds.values()], True, create_graph, targets, False)

    def _release(self) -> None:
        self._saved = self._again = None
        self._sources = []
