"""Trades time for memory: activations are dropped, and computed again for the backward pass."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any

from ..amp import _switches as autocast
from ..core.generator import default_generator
from ..core.history import overwritten, twin
from ..core.saved import Packed, saved_tensors_hooks
from ..core.state import local, override
from ..core.tensor import Tensor
from ..random import fork_rng
from ..transforms.custom.call import flatten
from ..transforms.levels import enters_dims

__all__ = [
    "CheckpointError", "checkpoint", "checkpoint_sequential", "get_device_states",
    "noop_context_fn", "set_checkpoint_early_stop", "set_device_states",
]  # fmt: skip

_Context = AbstractContextManager[Any]
_early_stop: ContextVar[bool | None] = ContextVar("early_stop", default=None)


class CheckpointError(RuntimeError):
    """A checkpointed function did something else when it ran again."""


class _Enough(BaseException):
    """Ends a second run at its last saved tensor. Users' `except Exception` must let it pass."""


class _Recomputing(saved_tensors_hooks):
    _recomputes = True


def _same(t: Tensor) -> Tensor:
    return t


class _Slot:
    """Stands for one saved tensor, and holds it from its recomputation until it is read."""

    __slots__ = ("__weakref__", "description", "tensor")

    def __init__(self, t: Tensor) -> None:
        self.description = _describe(t)
        self.tensor: Tensor | None = None


def _describe(t: Tensor) -> tuple[Any, ...]:
    return t._rl_shape, t.dtype, t.device


class _Arguments:
    """A checkpoint's arguments. Hooks around it, such as another checkpoint's, pack the tensors."""

    def __init__(self, arguments: Any) -> None:
        leaves, self.structure = flatten(arguments)
        hooks = local.state.saved_hooks
        # One tensor given twice comes back as one, since attention layers test `query is key`.
        packed = {id(t): t for t in leaves if hooks and type(t) is Tensor}
        by_id = {key: Packed(t, hooks) for key, t in packed.items()}
        self.leaves = [by_id.get(id(t), t) for t in leaves]
        self.versions = [(t, t._version) for t in self.leaves if isinstance(t, Tensor)]

    def restore(self) -> Any:
        for t, version in self.versions:
            if t._version != version:
                raise overwritten("checkpoint", "input", t, version)
        packed = dict.fromkeys(t for t in self.leaves if isinstance(t, Packed))
        by_id = {id(t): t.unpack("checkpoint", "input") for t in packed}
        return self.structure.unflatten(by_id.get(id(t), t) for t in self.leaves)


class _Checkpoint:
    """One checkpoint, with all that it takes to run its function again."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Any,
        context: _Context,
        *,
        preserve_rng_state: bool,
        early_stop: bool,
        compares: bool,
    ) -> None:
        self.function, self.context = function, context
        self.early_stop, self.compares = early_stop, compares
        self.random_state = default_generator.__getstate__() if preserve_rng_state else None
        state = local.state
        self.devices, self.dual, self.substitutions = state.devices, state.dual, state.substitutions
        self.autocast = autocast.current()
        self.arguments = _Arguments(arguments)
        self.slots: list[weakref.ref[_Slot]] = []
        self.finished = False

    def pack(self, t: Tensor) -> _Slot:
        slot = _Slot(t)
        self.slots.append(weakref.ref(slot))
        return slot

    def unpack(self, slot: _Slot) -> Tensor:
        if slot.tensor is None:
            self._run_again()
        t, slot.tensor = slot.tensor, None
        assert t is not None
        return t

    def _run_again(self) -> None:
        found: list[Tensor] = []

        def keep(t: Tensor) -> Tensor:
            found.append(twin(t))
            if self.early_stop and len(found) == len(self.slots):
                raise _Enough
            return found[-1]

        with ExitStack() as stack:
            # The backward pass may be running under a transform, which the first run never saw.
            settings = {"devices": self.devices, "dual": self.dual, "inference": False}
            stack.enter_context(override(levels=(), grad_enabled=True, **settings))
            stack.enter_context(autocast.restored(self.autocast))
            args, kwargs = self.arguments.restore()
            if self.random_state is not None:
                stack.enter_context(fork_rng())
                default_generator.__setstate__(self.random_state)
            for context in (*self.substitutions, self.context, _Recomputing(keep, _same)):
                stack.enter_context(context)
            with suppress(_Enough):
                self.function(*args, **kwargs)
        self._fill(found)

    def _fill(self, found: list[Tensor]) -> None:
        if len(found) < len(self.slots) or (self.finished and len(found) > len(self.slots)):
            raise CheckpointError(
                "checkpoint: A different number of tensors was saved during the original forward "
                f"({len(self.slots)}) and recomputation ({len(found)}). The function must do the "
                "same each time."
            )
        live = [(slot, t) for reference, t in zip(self.slots, found) if (slot := reference())]
        for slot, t in live:
            if self.compares and slot.description != _describe(t):
                raise CheckpointError(
                    "checkpoint: Recomputed values have different metadata than during the forward "
                    f"pass: {_describe(t)}, not {slot.description}. The function must do the same "
                    "each time."
                )
        for slot, t in live:
            slot.tensor = t


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """The accelerators that hold any of `args`, and the states of their generators: none."""
    return [], []


def set_device_states(
    devices: Sequence[int], states: Sequence[Tensor], *, device_type: str | None = None
) -> None:
    """Restore what `get_device_states` gave."""
    if len(devices) or len(states):
        raise RuntimeError("set_device_states: there is no accelerator whose state could be set")


def noop_context_fn() -> tuple[_Context, _Context]:
    """The default `context_fn` of `checkpoint`."""
    return nullcontext(), nullcontext()


@contextmanager
def set_checkpoint_early_stop(enable: bool) -> Iterator[None]:
    """Override `early_stop` for the checkpoints made in this block."""
    token = _early_stop.set(enable)
    try:
        yield
    finally:
        _early_stop.reset(token)


@enters_dims
def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], tuple[_Context, _Context]] = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping only its inputs for the backward pass, which reruns it.

    Both values of `use_reentrant` give the same, full behaviour. Inside a function transform it
    gives the same results but keeps the activations.
    """
    if debug:
        raise NotImplementedError("checkpoint: debug=True is not supported")
    if determinism_check not in ("default", "none"):
        raise ValueError(
            f"determinism_check should be 'default' or 'none', but got {determinism_check!r}"
        )
    first, again = context_fn()
    if local.state.grad_enabled and not local.state.levels:
        forced = _early_stop.get()
        frame = _Checkpoint(
            function,
            (args, kwargs),
            again,
            preserve_rng_state=preserve_rng_state,
            early_stop=early_stop if forced is None else forced,
            compares=determinism_check == "default",
        )
        with _Recomputing(frame.pack, frame.unpack), first:
            result = function(*args, **kwargs)
        frame.finished = True
        return result
    with first:
        return function(*args, **kwargs)


def _chained(functions: Sequence[Callable[[Any], Any]]) -> Callable[[Any], Any]:
    def run(value: Any) -> Any:
        for function in functions:
            value = function(value)
        return value

    return run


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    *,
    preserve_rng_state: bool = True,
) -> Any:
    """Apply `functions` in turn, in `segments` runs, of which all but the last are checkpoints."""
    steps = list(functions)
    if not 1 <= segments <= len(steps):
        raise ValueError(
            f"checkpoint_sequential: cannot cut {len(steps)} functions into {segments} segments"
        )
    length = len(steps) // segments
    last = length * (segments - 1)
    for start in range(0, last, length):
        segment = _chained(steps[start : start + length])
        input = checkpoint(segment, input, preserve_rng_state=preserve_rng_state)
    return _chained(steps[last:])(input)
