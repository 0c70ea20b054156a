"""Calling a module, and the hooks that run around its `forward`."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NoReturn

from ...core.graph import RemovableHandle

Hook = Callable[..., Any]
HookTable = OrderedDict[int, Any]


def register(
    table: HookTable, hook: Hook, prepend: bool = False, *options: tuple[HookTable, bool]
) -> RemovableHandle:
    """Add `hook` to `table`, and its key to the table of each option that is chosen."""
    if not callable(hook):
        raise TypeError(f"a hook must be callable, but got {type(hook).__name__}")
    handle = RemovableHandle(table, extra_dict=[flags for flags, _ in options])
    table[handle.id] = hook
    table.move_to_end(handle.id, last=not prepend)
    for flags, chosen in options:
        if chosen:
            flags[handle.id] = True
    return handle


class Hooks:
    """The part of `Module` that calls it."""

    forward: Callable[..., Any]
    _forward_hooks: HookTable
    _forward_hooks_with_kwargs: HookTable
    _forward_hooks_always_called: HookTable
    _forward_pre_hooks: HookTable
    _forward_pre_hooks_with_kwargs: HookTable

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._forward_hooks or self._forward_pre_hooks:
            return _call_with_hooks(self, args, kwargs)
        return self.forward(*args, **kwargs)

    _call_impl = __call__

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`. It may return other arguments.

        `with_kwargs` makes it `hook(module, args, kwargs)`, which may return both.
        """
        option = self._forward_pre_hooks_with_kwargs, with_kwargs
        return register(self._forward_pre_hooks, hook, prepend, option)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after `forward`. It may return another output.

        `with_kwargs` makes it `hook(module, args, kwargs, output)`. With `always_call`, it runs
        even when the call raises.
        """
        return register(
            self._forward_hooks,
            hook,
            prepend,
            (self._forward_hooks_with_kwargs, with_kwargs),
            (self._forward_hooks_always_called, always_call),
        )

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> NoReturn:
        """Not supported."""
        raise NotImplementedError(
            "backward hooks on modules are not supported: call `register_hook` on a tensor, "
            "from a forward hook if need be"
        )

    register_backward_hook = register_full_backward_pre_hook = register_full_backward_hook


def _call_with_hooks(module: Hooks, args: Any, kwargs: dict[str, Any]) -> Any:
    output, started = None, set()

    def run_after(key: int, hook: Hook) -> Any:
        started.add(key)
        if key in module._forward_hooks_with_kwargs:
            return hook(module, args, kwargs, output)
        return hook(module, args, output)

    # The tables are copied, since a hook may add or remove hooks.
    try:
        for key, hook in list(module._forward_pre_hooks.items()):
            args, kwargs = _run_before(module, key, hook, args, kwargs)
        output = module.forward(*args, **kwargs)
        for key, hook in list(module._forward_hooks.items()):
            if (replacement := run_after(key, hook)) is not None:
                output = replacement
    except Exception:
        for key, hook in list(module._forward_hooks.items()):
            if key in module._forward_hooks_always_called and key not in started:
                try:
                    run_after(key, hook)
                except Exception as error:
                    warnings.warn(
                        "a forward hook with always_call=True raised an exception that was "
                        f"silenced, since the call had already failed: {error}",
                        stacklevel=3,
                    )
        raise
    return output


def _run_before(module: Hooks, key: int, hook: Hook, args: Any, kwargs: Any) -> tuple[Any, Any]:
    if key not in module._forward_pre_hooks_with_kwargs:
        result = hook(module, args)
        return args if result is None else result if isinstance(result, tuple) else (
            result,
        ), kwargs
    result = hook(module, args, kwargs)
    if result is None:
        return args, kwargs
    if not (isinstance(result, tuple) and len(result) == 2):
        raise RuntimeError(
            "forward pre-hook must return None or a tuple of (new_args, new_kwargs), "
            f"but got {result}."
        )
    return result
