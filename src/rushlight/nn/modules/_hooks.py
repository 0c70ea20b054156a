"""Calling a module, and the hooks that run around its `forward`.

Note [Rare hooks]
Few programs have backward hooks or global ones, and every call of every layer would pay for a look
at their tables. So `__call__` starts out blind to them, and the first one to be registered, or
unpickled, swaps its code for code that looks. The function object stays the same, for the classes
that have bound it under another name.
"""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ...core.graph import RemovableHandle

Hook = Callable[..., Any]
HookTable = OrderedDict[int, Any]

HOOK_TABLES = (
    "_backward_pre_hooks", "_backward_hooks", "_forward_hooks", "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called", "_forward_pre_hooks", "_forward_pre_hooks_with_kwargs",
)  # fmt: skip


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
    _is_full_backward_hook: bool | None = None
    _backward_hooks: HookTable
    _backward_pre_hooks: HookTable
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

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when the outputs' gradients are known.

        It may return other gradients.
        """
        watch_rare_hooks()
        return register(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when the inputs' gradients are known.

        These line up with the positional arguments and the outputs. It may return another
        `grad_input`. Neither inputs nor outputs may then be changed in place.
        """
        return self._rl_add_backward_hook(hook, prepend, True)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """The deprecated kind of backward hook, which sees only the last op of `forward`."""
        return self._rl_add_backward_hook(hook, False, False)

    def _rl_add_backward_hook(self, hook: Hook, prepend: bool, full: bool) -> RemovableHandle:
        if self._backward_hooks and self._is_full_backward_hook is not full:
            raise RuntimeError(
                "Cannot use both regular backward hooks and full backward hooks on a single "
                "Module, or globally. Please use only one of them."
            )
        watch_rare_hooks()
        handle = register(self._backward_hooks, hook, prepend)
        self._is_full_backward_hook = full
        return handle


#: Holds the hooks that every module runs.
EVERY = Hooks()
vars(EVERY).update({name: OrderedDict() for name in HOOK_TABLES})


def _call_watchfully(self: Hooks, /, *args: Any, **kwargs: Any) -> Any:
    if _has_hooks(self) or _has_hooks(EVERY):
        return _call_with_hooks(self, args, kwargs)
    return self.forward(*args, **kwargs)


def _has_hooks(owner: Hooks) -> Any:
    forward = owner._forward_hooks or owner._forward_pre_hooks
    return forward or owner._backward_hooks or owner._backward_pre_hooks


def watch_rare_hooks() -> None:
    """See Note [Rare hooks]."""
    Hooks._call_impl.__code__ = _call_watchfully.__code__


def _listed(module: Hooks, table: str) -> list[Any]:
    """(owner, key, hook) for each, global ones first. It is a copy: a hook may remove hooks."""
    return [(owner, *entry) for owner in (EVERY, module) for entry in getattr(owner, table).items()]


def _backward_hooks(module: Hooks) -> tuple[Any, Callable[[Any], None]]:
    """What brackets the call for the full hooks, if any, and what attaches the others."""
    from ._backward_hooks import Bracket, hook_last_node

    before = [hook for *_, hook in _listed(module, "_backward_pre_hooks")]
    after = _listed(module, "_backward_hooks")
    full = [hook for owner, _, hook in after if owner._is_full_backward_hook]
    rest = [hook for owner, _, hook in after if not owner._is_full_backward_hook]
    bracket = Bracket(module, before, full) if before or full else None
    return bracket, lambda output: hook_last_node(module, rest, output) if rest else None


def _call_with_hooks(module: Hooks, args: Any, kwargs: dict[str, Any]) -> Any:
    output, started = None, set()
    bracket, attach = None, None
    if any(owner._backward_hooks or owner._backward_pre_hooks for owner in (module, EVERY)):
        bracket, attach = _backward_hooks(module)

    def run_after(owner: Hooks, key: int, hook: Hook) -> Any:
        started.add(key)
        if key in owner._forward_hooks_with_kwargs:
            return hook(module, args, kwargs, output)
        return hook(module, args, output)

    try:
        for _, key, hook in _listed(module, "_forward_pre_hooks"):
            args, kwargs = _run_before(module, key, hook, args, kwargs)
        args = bracket.open(args) if bracket else args
        output = module.forward(*args, **kwargs)
        for entry in _listed(module, "_forward_hooks"):
            if (replacement := run_after(*entry)) is not None:
                output = replacement
    except Exception:
        for owner, key, hook in _listed(module, "_forward_hooks"):
            if key in owner._forward_hooks_always_called and key not in started:
                try:
                    run_after(owner, key, hook)
                except Exception as error:
                    warnings.warn(
                        "a forward hook with always_call=True raised an exception that was "
                        f"silenced, since the call had already failed: {error}",
                        stacklevel=3,
                    )
        raise
    output = bracket.close(output) if bracket else output
    if attach:
        attach(output)
    return output


def _run_before(module: Hooks, key: int, hook: Hook, args: Any, kwargs: Any) -> tuple[Any, Any]:
    if key not in module._forward_pre_hooks_with_kwargs:
        result = hook(module, args)
        if result is None:
            return args, kwargs
        return result if isinstance(result, tuple) else (result,), kwargs
    result = hook(module, args, kwargs)
    if result is None:
        return args, kwargs
    if not (isinstance(result, tuple) and len(result) == 2):
        raise RuntimeError(
            "forward pre-hook must return None or a tuple of (new_args, new_kwargs), "
            f"but got {result}."
        )
    return result
