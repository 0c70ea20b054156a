"""What each thread has switched on: grad mode, transforms, modes and tracing."""

from __future__ import annotations

import threading
from typing import Any

from .. import settings

_SHORTCUTS = settings.SHORTCUTS and "ops" not in settings.DEBUG
#: An item for each open block of saved-tensor hooks in any thread, and one for anomaly detection
#: and for each compiled call. Quicker to test than a state.
HOOKS_IN_USE: list[None] = []
#: Empty until there is a subclass with a `__torch_dispatch__`, to offer composites to.
DISPATCHERS: list[None] = []


class State:
    """One thread's settings. Change the fields that `plain` depends on only through `override`."""

    __slots__ = (
        "autocast", "backward_pass", "cast_weights", "defers", "devices", "dispatching", "dual",
        "fake_mode", "function_modes", "grad_enabled", "hooks_refusal", "inference", "levels",
        "modes", "overriding", "plain", "profilers", "recorder", "saved_hooks", "substitutions",
        "tracer", "tracking",
    )  # fmt: skip

    def __init__(self) -> None:
        self.grad_enabled = True
        self.inference = False
        self.devices: tuple[Any, ...] = ()  # of `with device(...)`, innermost last
        self.levels: tuple[Any, ...] = ()  # transforms, innermost last
        self.dual: Any = None  # the level of forward_ad.dual_level
        self.tracking = True  # False below autograd, inside __torch_dispatch__
        self.modes: tuple[Any, ...] = ()  # users' dispatch modes, innermost last
        self.dispatching = True  # False where no subclass's __torch_dispatch__ is to be called
        self.function_modes: tuple[Any, ...] = ()  # innermost last
        self.overriding = 0  # whose __torch_function__ is switched off: see core/overriding.py
        self.tracer: Any = None
        self.fake_mode: Any = None
        self.recorder: Any = None  # of `compile`, which takes ops in place of their kernels
        self.profilers = 0
        self.saved_hooks: Any = None  # what packs the tensors that autograd saves
        self.hooks_refusal: str | None = None  # why there may be no such hooks
        self.backward_pass: Any = None  # the innermost that is running
        self.substitutions: tuple[Any, ...] = ()  # of `functional_call`, innermost last
        self.autocast: Any = None  # the lower dtype, while the CPU's autocast is on
        self.cast_weights: dict[Any, Any] | None = None  # autocast's copies of leaves
        #: Nothing but autograd is on, so plain tensors may take short cuts.
        self.plain = _SHORTCUTS
        #: The same but for the default mode of `compile`, whose recorder has short cuts of its own.
        self.defers = False

    @property
    def intercepted(self) -> bool:
        """Whether anything besides autograd needs to see each op."""
        return bool(self.levels or self.modes or self.dual or self.tracer or self.fake_mode)

    @property
    def unobserved(self) -> bool:
        """Whether nothing but autograd and `compile` is on, so any of our own ops may serve."""
        if self.plain or self.recorder is None:
            return self.plain
        others = self.levels or self.modes or self.dual or self.fake_mode
        return self.tracking and not others and self.tracer in (None, self.recorder)

    def update(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        alone = _SHORTCUTS and self.tracking and not (self.intercepted or self.profilers)
        self.plain, self.defers = alone and not self.recorder, alone and bool(self.recorder)


class _Local(threading.local):
    def __init__(self) -> None:
        self.state = State()


local = _Local()


def before_exposing(what: str) -> None:
    """Tell `compile`, which sees only ops, that memory may be written in some other way."""
    if (recorder := local.state.recorder) is not None:
        recorder.expose(what)


def before_reading(what: str) -> None:
    """Tell `compile` that values are about to reach Python."""
    if (recorder := local.state.recorder) is not None:
        recorder.read(what)


class override:
    """Sets fields of this thread's state for the length of a `with` block."""

    __slots__ = ("_fields", "_previous")

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def __enter__(self) -> None:
        state = local.state
        self._previous = {name: getattr(state, name) for name in self._fields}
        try:
            state.update(self._fields)
        except BaseException:  # Ctrl-C, which would skip __exit__
            state.update(self._previous)
            raise

    def __exit__(self, *_: object) -> None:
        try:
            local.state.update(self._previous)
        except BaseException:  # Ctrl-C, with only some fields put back
            local.state.update(self._previous)
            raise
