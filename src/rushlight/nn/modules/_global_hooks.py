"""Hooks on every module at once, for debuggers and profilers. They run before a module's own."""

from __future__ import annotations

from ...core.graph import RemovableHandle
from . import _members
from ._hooks import EVERY, Hook, register, watch_rare_hooks

__all__ = [
    "register_module_backward_hook", "register_module_buffer_registration_hook",
    "register_module_forward_hook", "register_module_forward_pre_hook",
    "register_module_full_backward_hook", "register_module_full_backward_pre_hook",
    "register_module_module_registration_hook", "register_module_parameter_registration_hook",
]  # fmt: skip


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_forward_pre_hook`, for every module."""
    watch_rare_hooks()
    return EVERY.register_forward_pre_hook(hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`register_forward_hook`, for every module."""
    watch_rare_hooks()
    return EVERY.register_forward_hook(hook, with_kwargs=with_kwargs, always_call=always_call)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_pre_hook`, for every module."""
    return EVERY.register_full_backward_pre_hook(hook)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """`register_full_backward_hook`, for every module."""
    return EVERY.register_full_backward_hook(hook)


def register_module_backward_hook(hook: Hook) -> RemovableHandle:
    """`register_backward_hook`, for every module."""
    return EVERY.register_backward_hook(hook)


def register_module_parameter_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, parameter)` as any module gains one. It may return another."""
    return register(_members.REGISTRATION_HOOKS["_parameters"], hook)


def register_module_buffer_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, buffer)` as any module gains one. It may return another."""
    return register(_members.REGISTRATION_HOOKS["_buffers"], hook)


def register_module_module_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, child)` as any module gains one. It may return another."""
    return register(_members.REGISTRATION_HOOKS["_modules"], hook)
