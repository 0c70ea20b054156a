"""Runs an optimizer's hooks, and the global ones, around its step."""

from __future__ import annotations

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ..core import events
from ..core.graph import RemovableHandle, add_hook

Hook = Callable[..., Any]

global_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
global_post_hooks: OrderedDict[int, Hook] = OrderedDict()
#: Each optimizer and thread whose hooks have run for a step that is still going on.
_stepping: set[tuple[int, int]] = set()


def register(hooks: OrderedDict[int, Hook], hook: Hook, prepend: bool = False) -> RemovableHandle:
    handle = add_hook(hooks, hook)
    if prepend:
        hooks.move_to_end(handle.id, last=False)
    return handle


def with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a `step` method. When one such method calls another, only the outer runs the hooks."""

    @functools.wraps(step)
    def hooked_step(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        own_hooks = self._optimizer_step_pre_hooks or self._optimizer_step_post_hooks
        observed = own_hooks or global_pre_hooks or global_post_hooks or events.listeners
        if not observed or (id(self), threading.get_ident()) in _stepping:
            return step(self, *args, **kwargs)
        name = f"Optimizer.step#{type(self).__name__}.step"
        return events.timed(name, _run_with_hooks, step, self, (self, *args), kwargs)

    return hooked_step


def _run_with_hooks(step: Callable[..., Any], optimizer: Any, args: Any, kwargs: Any) -> Any:
    for hook in (*global_pre_hooks.values(), *optimizer._optimizer_step_pre_hooks.values()):
        replaced = hook(optimizer, args, kwargs)
        if isinstance(replaced, tuple) and len(replaced) == 2:
            args, kwargs = replaced
        elif replaced is not None:
            raise RuntimeError(
                f"{hook} must return None or a tuple of (new_args, new_kwargs), but got {replaced}."
            )
    key = id(optimizer), threading.get_ident()
    try:
        _stepping.add(key)
        result = step(*args, **kwargs)
    finally:
        _stepping.discard(key)
    for hook in (*optimizer._optimizer_step_post_hooks.values(), *global_post_hooks.values()):
        hook(optimizer, args, kwargs)
    return result
