"""Replaces every write with an op that returns new values.

A wrapper is a chain of views on a `_Memory`, replayed whenever that has changed. Each tensor from
outside, passed or captured, gets a memory when it is first used, and is written once at the end.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import geometry
from ...core.execute import check_batched_write, check_writable, map_results
from ...core.op import Op
from ...core.state import local, override
from ...core.tensor import Tensor, spec_of, without_data
from ...core.views import Steps, check_in_place, replay
from ...ops import aten
from ...ops.copies import copy
from ...ops.strided import (
    as_strided_op,
    may_overlap,
    overlay,
    strided_spec,
    with_window,
    without_repeats,
)
from ..levels import Wrapper, layers_of
from ..scopes import may_be_differentiated
from .base import Functional


class _Memory:
    """The present values of what would be one stretch of memory, always in its first layout."""

    def __init__(self, value: Tensor, outside: bool) -> None:
        self.value, self.spec = value, spec_of(value)
        self.outside = value if outside else None
        #: Memories of other outside tensors that may share elements with it.
        self.overlapping: list[_Memory] = []
        self.written = self.tracked = False
        #: The values before writes that autograd does not see, whose history the present ones keep.
        self.history: Tensor | None = None

    def bytes(self) -> tuple[Any, Any]:
        return self.spec.offset * self.spec.dtype.itemsize, self.spec.bytes_needed()

    def restore_history(self) -> None:
        old, self.history = self.history, None
        if old is not None and may_be_differentiated(old):
            with override(grad_enabled=False):
                constant = old.clone()  # which cancels the tangent too
            self.value = self.laid_out(self.value + (old - constant).where(old.isfinite(), 0))

    def laid_out(self, new: Tensor) -> Tensor:
        """`new` with this geometry, for which the views were chosen."""
        spec = self.spec
        if new.stride() == spec.stride() and new._rl_offset == spec.offset:
            return new
        if spec.offset == 0 and geometry.is_dense(spec.shape, spec.stride()):
            return copy(self.value, new)
        # With no offset named, a trace holds for a tensor that starts anywhere in its storage.
        new = without_repeats(new, spec)
        return aten.as_strided_scatter.default.apply(
            self.value, new, new._rl_shape, spec.stride(), None
        )


class WithoutWrites(Functional):
    def __init__(self) -> None:
        self._grad_enabled = local.state.grad_enabled
        self._outside: dict[int, Any] = {}  # the wrapper of each outside tensor, by its id
        self._by_storage: dict[Any, list[_Memory]] = {}

    def adopt(self, value: Tensor) -> Tensor:
        return self._member(value, _Memory(value, outside=False), ())

    def _member(self, value: Tensor, memory: _Memory, steps: Steps) -> Tensor:
        wrapper: Tensor = self.wrap(value)
        wrapper.__dict__.update(_rl_memory=memory, _rl_steps=steps, _rl_seen=memory.value)
        return wrapper

    def _lift(self, t: Tensor) -> Any:
        if self.owns(t):
            return t
        if id(t) not in self._outside:
            memory = _Memory(t, outside=True)
            self._outside[id(t)] = self._member(t, memory, ())
            self._meet_aliases(memory, layers_of(t)[-1].untyped_storage())
        return self._outside[id(t)]

    def _meet_aliases(self, memory: _Memory, storage: Any) -> None:
        neighbours = self._by_storage.setdefault(storage, [])
        start, stop = memory.bytes()
        for other in neighbours:
            other_start, other_stop = other.bytes()
            if start < other_stop and other_start < stop:
                memory.overlapping.append(other)
                other.overlapping.append(memory)
                if other.written:
                    self._show_write(other, memory)
        neighbours.append(memory)

    def beneath(self, wrapper: Wrapper) -> Tensor:
        memory: _Memory = wrapper._rl_memory  # type: ignore[attr-defined]
        return memory.value if memory.history is None else memory.history

    def unwrap(self, t: Any) -> Any:
        if not self.owns(t):
            return t
        if local.state.grad_enabled:
            t._rl_memory.restore_history()
        if t._rl_seen is not t._rl_memory.value:
            t._rl_seen = t._rl_memory.value
            # The result is kept, so it needs a history even if this read does not.
            with override(grad_enabled=self._grad_enabled or local.state.grad_enabled):
                t._rl_inner = replay(t._rl_steps, t._rl_seen)
        return t._rl_inner

    def value_of(self, t: Tensor) -> Tensor:
        value: Tensor = self.unwrap(self._lift(t))
        return value

    def before_exposing(self, t: Tensor) -> None:
        if any(memory.written for memory in self._by_storage.get(t._rl_storage, ())):
            raise RuntimeError(
                f"functionalize: the memory of this tensor ({t.dtype}, shape {list(t.shape)}) "
                "cannot be read directly, since writes reach it only when the function returns"
            )

    def before_rebinding(self, t: Tensor) -> None:
        if id(t) in self._outside:
            raise RuntimeError(
                "functionalize: cannot assign to the `data` of a tensor that it has used. Use "
                "`copy_` under `torch.no_grad()`."
            )

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        with self.suspended():
            wrappers = op.map_tensors(self._lift, args)
            if op.mutates:
                op.meta_rule(*args)
                self._write(op, wrappers)
                return args[0]
            out = op.apply(*op.map_tensors(self.unwrap, wrappers))
        if not op.is_view:
            return map_results(self.adopt, out)
        memory, steps = wrappers[0]._rl_memory, wrappers[0]._rl_steps
        if op.piece_rule is None:
            return self._member(out, memory, (*steps, (op, args[1:])))
        return [
            self._member(t, memory, (*steps, op.piece_rule(n, *args))) for n, t in enumerate(out)
        ]

    def _write(self, op: Op, wrappers: list[Any]) -> None:
        assert op.functional is not None
        target = wrappers[0]
        memory, steps = target._rl_memory, target._rl_steps
        if memory.value is memory.outside:
            check_writable(op._opname, memory.value)
            if any(map(may_be_differentiated, op.tensors(wrappers))):
                # Autograd may save the old values, which the last copy would overwrite.
                memory.value = memory.laid_out(memory.value.clone())
        new = op.functional.apply(*op.map_tensors(self.unwrap, wrappers)).to(target.dtype)
        detached = not all(view.differentiable for view, _ in steps)
        tracked = local.state.grad_enabled and not detached
        self._replace(memory, _with_view_set(memory, steps, new), tracked, detached)
        memory.written, memory.tracked = True, memory.tracked or tracked
        target._rl_counter[0] += 1
        for other in memory.overlapping:
            self._show_write(memory, other)

    def _replace(self, memory: _Memory, new: Tensor, tracked: bool, detached: bool) -> None:
        old = memory.value
        if detached and local.state.grad_enabled and may_be_differentiated(old):
            new = new.detach() + (old - old.detach()).where(old.isfinite(), 0)
        elif not tracked and memory.history is None:
            memory.history = old
        memory.value = memory.laid_out(new)

    def _show_write(self, written: _Memory, other: _Memory) -> None:
        if written.spec.dtype is not other.spec.dtype:
            raise NotImplementedError(
                f"functionalize: cannot write to a {written.spec.dtype} tensor that shares its "
                f"memory with a {other.spec.dtype} one. Pass one, and take the view inside."
            )
        if local.state.grad_enabled:
            other.restore_history()
        new = overlay(other.value, other.spec, written.value, written.spec)
        related = written.tracked and may_be_differentiated(written.value)
        self._replace(other, new, related, detached=not related)

    def finish(self) -> None:
        memories = [w._rl_memory for w in self._outside.values() if w._rl_memory.written]
        for memory in memories:
            check_batched_write("functionalize", memory.outside, [memory.value])
            if memory.tracked and may_be_differentiated(memory.value):
                check_in_place("functionalize", memory.outside)
        if memories and local.state.tracer:
            local.state.tracer.relies_on_aliasing = True
        for memory in memories:
            with override(grad_enabled=memory.tracked):
                target = without_repeats(memory.outside, memory.spec)
                target.copy_(without_repeats(memory.value, memory.spec))


def _with_view_set(memory: _Memory, steps: Steps, new: Tensor) -> Tensor:
    """The memory's values, with `new` in the view that `steps` lead to."""
    root, spec, invertible = memory.value, memory.spec, not may_overlap(memory.spec)
    sample = without_data(spec, root.device)
    for op, rest in steps:
        spec = op.meta_rule(sample, *rest) if op is not as_strided_op else strided_spec(spec, *rest)
        sample = without_data(spec, root.device)
        invertible = invertible and bool(op.inverse_rule) and op is not as_strided_op
        invertible = invertible and not may_overlap(spec)
    if not invertible:
        if spec.dtype is not root.dtype:
            raise NotImplementedError(
                "functionalize: cannot write through both a change of dtype and a view that "
                "overlaps itself or has freely chosen strides"
            )
        return with_window(root, new, spec)
    sources = [root]
    for step in steps[:-1]:
        sources.append(replay((step,), sources[-1]))
    for (op, rest), source in zip(reversed(steps), reversed(sources)):
        assert op.inverse_rule
        new = op.inverse_rule(source, new, *rest)
    return new
