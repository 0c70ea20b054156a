"""Replaces every view with a copy. It runs under the level that removes writes.

A wrapper has the geometry that its tensor would have had, for which later ops were chosen.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.op import Op
from ...core.tensor import Spec, Tensor, spec_of
from ...ops import aten
from ...ops.strided import as_strided_op, overlay, window_on
from ...ops.view_copies import VIEW_COPIES
from .base import Functional


def _lies_as(t: Tensor, spec: Spec) -> bool:
    return t.stride() == spec.stride() and t._rl_offset == spec.offset


class WithoutViews(Functional):
    def takes_whole(self, op: Op) -> bool:
        return False  # a trace would take a fused op apart, into views among other things

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        if op.piece_rule is not None:
            pieces = (op.piece_rule(n, *args) for n in range(len(op.meta_rule(*args))))
            return [view.apply(args[0], *rest) for view, rest in pieces]
        if op is aten.as_strided_scatter.default and self.owns(args[0]):
            return self._scatter(op, *args)
        with self.suspended():
            if op.is_view:
                return self._view(op, args)
            values = op.map_tensors(self.unwrap, args)
            if op.mutates and self.owns(args[0]):  # the last write to part of an expanded input
                target = args[0]
                window = target.shape, target.stride(), target._rl_offset
                values[0] = self.unwrap(target._rl_base).as_strided(*window)
            out = op.apply(*values)
        if op.mutates:
            return args[0]
        if op.compute_rule is not None or not any(map(self.owns, op.tensors(args))):
            return out
        specs = op.meta_rule(*args)
        if isinstance(out, Tensor):
            return self._as(out, specs)
        return type(out)([t if t is None else self._as(t, spec) for t, spec in zip(out, specs)])

    def _as(self, value: Tensor, spec: Spec, base: Tensor | None = None) -> Any:
        if base is None and _lies_as(value, spec):
            return value
        wrapper = self.wrap(value, spec)
        wrapper._rl_base = base
        return wrapper

    def _view(self, op: Op, args: Sequence[Any]) -> Any:
        source, *rest = args
        base = getattr(source, "_rl_base", None) if self.owns(source) else None
        base = source if base is None else base
        if op is as_strided_op:  # it may show any element of the base
            offset = source._rl_offset if rest[2] is None else rest[2]
            spec, value = op.meta_rule(base, *rest[:2], offset), self.unwrap(base)
            if base._rl_dtype is not source._rl_dtype:
                raise NotImplementedError("functionalize: as_strided after a change of dtype")
            same = _lies_as(value, spec_of(base))
            value, *rest = (
                (value, *rest[:2], offset) if same else window_on(value, spec_of(base), spec)
            )
        else:
            spec, value = op.meta_rule(*args), self.unwrap(source)
            if not _lies_as(value, spec_of(source)):
                value = value.contiguous()  # on which every view is possible
        return self._as(VIEW_COPIES[op].apply(value, *rest), spec, base)

    def _scatter(self, op: Op, x: Any, source: Tensor, size: Any, stride: Any, offset: Any) -> Any:
        window = Spec(size, x._rl_dtype, stride, x._rl_offset if offset is None else offset)
        with self.suspended():
            values = self.unwrap(x), spec_of(x), self.unwrap(source), window
            return self._as(self.transformed(overlay)(*values), spec_of(x))
