"""A compiled function, which chooses for each call how to run it."""

from __future__ import annotations

import functools
import math
import sys
import warnings
import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any

from ..core.state import local
from ..core.tensor import Tensor
from ..forking import lock_that_forks_break
from ..jit import loader
from ._deferral import Deferral
from ._errors import Declined, Unsettled, Unsupported
from ._ledger import Ledger
from ._program import PROGRAMS, Bounded
from ._records import PLANS, RECORDS
from ._replay import Replay
from ._reports import Report
from ._state import current
from ._structures import describe
from ._tracing import Trace, settings

_MOST_TRACES, _MOST_ALIKE = 64, 8  # of one function, and of those for equal arguments
_ENDLESS = 16  # traces, after which it warns if most calls have needed one
_MOST_UNSETTLED = 8  # calls in a row that fill a cache

_every: weakref.WeakSet[Compiled] = weakref.WeakSet()
_tracing = lock_that_forks_break()  # a trace borrows the history of the tensors that it finds


class _Traces(Bounded):
    most = _MOST_TRACES


class Compiled:
    def __init__(self, function: Callable[..., Any], fullgraph: bool) -> None:
        if not hasattr(function, "forward"):
            functools.update_wrapper(self, function, updated=())
        self.__wrapped__, self._fullgraph = function, fullgraph
        self._torchdynamo_orig_callable = function  # where libraries look for it
        self._reset()
        _every.add(self)

    def _reset(self) -> None:
        self._report, self._traces, self._ledgers = Report(), _Traces(), _Traces()
        self._unsettled = 0
        self._traced, self._warned, self._last_key = 0, False, None

    def _rl_wrapped(self) -> Any:
        return self.__wrapped__

    def __get__(self, owner: Any, cls: Any = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __reduce__(self) -> Any:
        module = sys.modules.get(self.__module__)
        if getattr(module, getattr(self, "__qualname__", ""), None) is self:
            return self.__qualname__
        return rebuild, (self.__wrapped__, self._fullgraph)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        state, outer = local.state, current.compiling
        if state.tracer or state.fake_mode or current.disabled or not loader.available():
            return self.__wrapped__(*args, **kwargs)
        try:
            current.compiling = True
            observed = state.intercepted or state.function_modes or state.saved_hooks
            if self._fullgraph and state.tracking and not observed:
                return self._replayed(args, kwargs)
            return self._deferred(args, kwargs)
        finally:
            current.compiling = outer

    def _deferred(self, args: Any, kwargs: Any) -> Any:
        calls, state = self._report.calls, local.state
        if state.recorder is not None:
            calls["inside another compiled function"] += 1
            return self.__wrapped__(*args, **kwargs)
        size = sum(
            math.prod(t._rl_shape) for t in (*args, *kwargs.values()) if isinstance(t, Tensor)
        )
        ledger = self._ledgers.find(
            (size.bit_length(), len(state.levels), state.grad_enabled), Ledger
        )
        # A checkpoint must go the same way when it runs again.
        if not (ledger.is_open if state.saved_hooks else ledger.next_call()):
            calls["in eager mode, since fusing saved less than it cost"] += 1
            return self.__wrapped__(*args, **kwargs)
        calls["with their tensor work put off and fused"] += 1
        deferral = Deferral(self._report, ledger, "forward")
        try:
            deferral.start()
            return self.__wrapped__(*args, **kwargs)
        finally:
            deferral.stop()

    def _replayed(self, args: Any, kwargs: Any) -> Any:
        if local.state.recorder is not None:
            local.state.recorder.flush()
        tensors: list[Tensor] = []
        key: Any = (
            settings(),
            describe((args, kwargs) if kwargs else args, tensors, []),
            bool(kwargs),
        )
        alike = self._traces.get(key, ())
        for replay in alike:
            if type(replay) is str:
                return self._deferred(args, kwargs)
            if (sources := replay.sources(tensors)) is not None:
                break
        else:
            self._note_trace(key, alike[0].change() if alike else None)
            try:
                with _tracing:
                    trace = self._trace(args, kwargs)
                    replay, sources = Replay(trace, self._report), trace.sources
            except Unsupported:
                raise
            except Unsettled as unsettled:
                self._unsettled += 1
                reason, key = str(unsettled), key if self._unsettled > _MOST_UNSETTLED else None
            except Declined as declined:
                reason = str(declined)
            except Exception as error:  # if it is the function's own, eager mode raises it again
                reason = f"could not be traced ({type(error).__name__}: {error})"
            else:
                reason, self._unsettled = "", 0
            if reason:
                result = self._deferred(args, kwargs)
                self._report.reasons.append(f"not captured: it {reason}")
                replay = reason
            kept: list[Any] = [] if key is None else self._traces.find(key, list)
            kept[:] = [replay, *kept[: _MOST_ALIKE - 1]]
            if reason:
                return result
        if not replay.is_safe(sources):
            return self._deferred(args, kwargs)
        self._report.calls["replayed"] += 1
        return replay.run(sources, lambda: self.__wrapped__(*args, **kwargs))

    def _trace(self, args: Any, kwargs: Any) -> Trace:
        try:
            return Trace(self.__wrapped__, args, kwargs)
        except Unsettled as unsettled:
            if not unsettled.is_filled:
                raise
        return Trace(self.__wrapped__, args, kwargs)

    def _note_trace(self, key: Any, cause: str | None) -> None:
        report, last = self._report, self._last_key
        if cause is None and last is not None:
            if last == key:
                cause = "the last could not be kept"
            elif last[1:] == key[1:]:
                cause = "the grad mode, autocast or a default changed"
            else:
                cause = f"its arguments changed: {_difference(last[1:], key[1:])}"
        self._last_key, self._traced = key, self._traced + 1
        report.reasons.append(f"trace {self._traced}: {cause or 'the first call'}")
        endless = self._traced >= _ENDLESS and 2 * self._traced > report.calls["replayed"]
        if endless and not self._warned:
            self._warned = True
            warnings.warn(
                f"compile(fullgraph=True): {self._name()} has been traced {self._traced} times, "
                f"most recently because {cause}. Pass a number that changes as a tensor, or "
                "compile it without fullgraph.",
                stacklevel=4,
            )

    def _name(self) -> str:
        return getattr(self.__wrapped__, "__qualname__", type(self.__wrapped__).__name__)

    def _explain(self) -> str:
        mode = "fullgraph" if self._fullgraph else "the default mode"
        return "\n".join([f"{self._name()}, compiled in {mode}", *self._report.lines()])

    def __repr__(self) -> str:
        return f"<compiled {self._name()}>"


def reset() -> None:
    PROGRAMS.clear()
    PLANS.clear()
    RECORDS.clear()
    for compiled in list(_every):
        compiled._reset()


def rebuild(function: Callable[..., Any], fullgraph: bool) -> Compiled:
    """A pickled one. Users' files name this function: keep its path and arguments for ever."""
    return Compiled(function, fullgraph)


def _difference(old: Any, new: Any) -> str:
    """The innermost part in which two keys differ."""
    if (
        type(old) is type(new) is tuple
        and len(old) == len(new)
        and not all(type(n) is int for n in old)
    ):
        return next((_difference(a, b) for a, b in zip(old, new) if a != b), "none")
    return f"{old} became {new}"
