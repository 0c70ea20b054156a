"""Applies a function to independent rows: batched, in chunks of bounded memory, where that gives
a loop's result, and otherwise in a loop."""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence
from typing import Any

from ..core.devices import contiguous_format
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..ops import aten
from ..ops.namespace import FUNCTIONS
from ..transforms.batching import Vmap
from ..transforms.levels import Wrapper, layers_of
from ..transforms.scopes import Scope
from .base import Body, lacks_data
from .scanning import rows_of, stacked
from .trees import repeated

#: The most memory that one chunk's temporaries may hold at once.
CHUNK_BYTES = 32 << 20
_EMPTY = aten.empty.memory_format


class _Abandon(BaseException):
    """Ends a batched attempt, which has changed nothing. A body's `except` cannot catch it."""

    def __init__(self, level: _Chunk, rows: int = 0) -> None:
        self.level, self.rows = level, rows


def _history(untracked: Any) -> Any:
    def read(row: Wrapper) -> Any:
        if row._rl_level.active and any(layer._rl_requires_grad for layer in layers_of(row)):
            raise _Abandon(row._rl_level)
        return untracked

    return property(read)


class _Row(Wrapper):
    """A member of a batch has no history of its own, to show or to hang a hook on."""

    requires_grad, grad_fn = _history(False), _history(None)


class _Chunk(Vmap):
    """Gives up before an op that it cannot batch, or that would take too much memory."""

    def __init__(self, size: int) -> None:
        super().__init__(size, "error")  # a loop draws its random numbers in another order
        self._live: list[tuple[weakref.ref[Tensor], int]] = []
        self._held = 0

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        if op is _EMPTY:  # to be filled, as a lazy module's parameters are
            raise _Abandon(self)
        try:
            return super().run(op, args)
        except Exception:  # if the fault is the body's, the loop will meet it again
            raise _Abandon(self) from None

    def _check(self, op: Op, args: Sequence[Any]) -> None:
        specs = op.meta_rule(*args)
        if op.is_view:
            return
        needed = _bytes(specs) if type(specs) is Spec else sum(map(_bytes, filter(None, specs)))
        for t in op.tensors(
            args
        ):  # the rule may copy an expanded one, or a shared one for each row
            if 0 in (t._rl_strides or ()) if self.owns(t) else op.batches_operands:
                needed += _bytes(t)
        self._make_room(needed)

    def _make_room(self, needed: int) -> None:
        if (self._held + needed) * self.size > CHUNK_BYTES:
            self._live = [pair for pair in self._live if pair[0]() is not None]
            self._held = sum(size for _, size in self._live)
        if (self._held + needed) * self.size > CHUNK_BYTES:
            raise _Abandon(self, min(CHUNK_BYTES // (2 * (self._held + needed)), self.size // 2))

    def before_exposing(self, t: Tensor) -> None:
        raise _Abandon(self)  # NumPy may write to it

    def member_of(self, batch: Tensor) -> Any:
        member = super().member_of(batch)
        member.__class__ = _Row
        return member

    def _new_member(self, batch: Tensor) -> Any:
        member = super()._new_member(batch)
        self._live.append((weakref.ref(member._rl_inner), _bytes(member)))
        self._held += self._live[-1][1]
        return member

    def release(self, wrapper: Wrapper) -> Tensor:
        raise RuntimeError(
            "this tensor was kept from inside the body of a map, which runs once for many rows. "
            "Return it from the body instead, or use a Python loop."
        )


def _bytes(t: Tensor | Spec) -> int:
    return math.prod(t.shape) * t.dtype.itemsize


class _Harmless(Scope):
    """Gives up before a write that a loop would repeat, and a second attempt too."""

    def __init__(self, chunk: _Chunk) -> None:
        super().__init__()
        self.chunk = chunk

    def check_write(self, name: str, source: Tensor) -> None:
        raise _Abandon(self.chunk)


def _batched(level: _Chunk, function: Body, xs: Sequence[Tensor], operands: Any) -> list[Tensor]:
    scope = _Harmless(level)
    with level.running():
        results = scope.call(function, [*map(level.member_of, xs), *operands])
    if any(t._rl_intercept is not None for t in results):
        raise _Abandon(level)
    if len(results) == 1 and level.owns(results[0]) and scope.source_of(results[0]) is None:
        return [level.batch_of(results[0]).contiguous()]
    return [level.batch_of(t).clone(memory_format=contiguous_format) for t in results]


def over_rows(function: Body, xs: Sequence[Tensor], operands: Sequence[Any]) -> tuple[Tensor, ...]:
    """The stacked results of `function(*row, *operands)`."""
    length = xs[0]._rl_shape[0]
    if any(map(lacks_data, xs)):
        return tuple(repeated(function(*(t[0] for t in xs), *operands), length))
    # A member of a batch is of no class of its own, so a subclass would not see its rows' calls.
    overrides = any(type(t) is not Tensor and t.__torch_function__ for t in xs)
    parts, done, size = [], 0, 1 if overrides else length
    while size > 1 and done < length:
        level = _Chunk(min(size, length - done))
        chunk = [t if level.size == length else t.narrow(0, done, level.size) for t in xs]
        try:
            parts.append(_batched(level, function, chunk, operands))
            done += level.size
        except _Abandon as signal:
            if signal.level is not level:
                raise
            size = signal.rows
        except Exception:  # such as from `numpy()`, or the body's own, which the loop will raise
            size = 0
    if done < length:
        rest = zip(*(rows_of(t[done:] if done else t) for t in xs))
        parts.append(stacked([function(*row, *operands) for row in rest]))
    return tuple(parts[0] if len(parts) == 1 else map(FUNCTIONS["cat"], zip(*parts)))
