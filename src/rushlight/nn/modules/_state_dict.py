"""A module's state as a flat dict of tensors, and back.

Note [Loading is all or nothing]
For an ordinary module, loading is checked first, and its writes wait until the whole model has
passed, which costs no memory. Users' code (an override, a hook, a tensor subclass) expects each
write to happen at once and may fail at any point, so what it can see is backed up and then written.
"""

from __future__ import annotations

import copy
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from ...core.grad_mode import no_grad
from ...core.graph import RemovableHandle
from ...core.tensor import Tensor
from ..parameter import Parameter, is_lazy
from ._hooks import Hook, HookTable, register
from ._members import Members

_EXTRA_STATE = "_extra_state"
_ASSIGN = "assign_to_params_buffers"
Write = Callable[[], Any]


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


class _WithModule:
    """A hook that gets its module first. Unlike a closure, it follows the module through a copy."""

    def __init__(self, hook: Hook, module: Any) -> None:
        self.hook, self.module = hook, module

    def __call__(self, *args: Any) -> Any:
        return self.hook(self.module, *args)


class StateDict(Members):
    """The part of `Module` that saves and loads it."""

    #: Saved in the state dict's `_metadata`, so that a class can read its older layouts.
    _version: int = 1
    _state_dict_hooks: HookTable
    _state_dict_pre_hooks: HookTable
    _load_state_dict_pre_hooks: HookTable
    _load_state_dict_post_hooks: HookTable

    def get_extra_state(self) -> Any:
        """Override this, with `set_extra_state`, to save any object in the state dict."""
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state()")

    def set_extra_state(self, state: Any) -> None:
        """Override this to restore what `get_extra_state` returned."""
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state()")

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before saving."""
        return register(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """After saving, `hook(module, state_dict, prefix, local_metadata)` may edit the dict."""
        return register(self._state_dict_hooks, partial(_returning_none, "state_dict", hook))

    def _register_state_dict_hook(self, hook: Hook) -> RemovableHandle:
        """Like `register_state_dict_post_hook`, but the hook may return another dict."""
        return register(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Before loading, call `hook` with the module and `_load_from_state_dict`'s arguments."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(
        self, hook: Hook, with_module: bool = False
    ) -> RemovableHandle:
        bound = _WithModule(hook, self) if with_module else hook
        return register(self._load_state_dict_pre_hooks, bound)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)`, which may edit those lists, after loading."""
        return register(self._load_state_dict_post_hooks, hook)

    def state_dict(
        self, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """Every parameter and persistent buffer by its dotted name, detached but not copied."""
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        metadata = {"version": self._version}
        if hasattr(destination, "_metadata"):
            destination._metadata[prefix[:-1]] = metadata
        for hook in list(self._state_dict_pre_hooks.values()):
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                inner = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=inner, keep_vars=keep_vars)
        for hook in list(self._state_dict_hooks.values()):
            if (replacement := hook(self, destination, prefix, metadata)) is not None:
                destination = replacement
        return destination

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """Add this module's own state, without its children's."""
        for name, t in _own_state(self).items():
            destination[prefix + name] = t if keep_vars else t.detach()
        if _overrides(self, "get_extra_state"):
            destination[prefix + _EXTRA_STATE] = self.get_extra_state()

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy `state_dict` into this module, or with `assign` adopt its tensors.

        If `strict`, the keys must match exactly. When it raises, the module is as it was.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        loading = _Loading(getattr(state_dict, "_metadata", None) or {}, assign)
        state = OrderedDict(state_dict)
        for key in [key for key in state if not isinstance(key, str)]:
            loading.keys.unexpected_keys.append(key)
            del state[key]
        try:
            loading.visit(self, state, "")
            loading.raise_mismatches(type(self).__name__, strict)
        except BaseException:
            for restore in reversed(loading.backups):
                restore()
            raise
        loading.write(back_up=False)
        return loading.keys

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own state, without its children's, and add mismatches to the lists."""
        reports = missing_keys, unexpected_keys, error_msgs
        for hook in list(self._load_state_dict_pre_hooks.values()):
            hook(state_dict, prefix, local_metadata, strict, *reports)
        for key, write in _plan(self, state_dict, prefix, local_metadata, strict, *reports):
            try:
                write()
            except Exception as error:
                error_msgs.append(f'While copying the parameter named "{key}": {error}')


def _returning_none(stage: str, hook: Hook, *args: Any) -> None:
    if hook(*args) is not None:
        raise RuntimeError(f"{stage} post-hook must return None, and edit its argument in place")


def _overrides(module: StateDict, method: str) -> bool:
    return method in vars(module) or getattr(type(module), method) is not getattr(StateDict, method)


def _own_state(module: StateDict) -> dict[str, Tensor]:
    skipped = module._non_persistent_buffers_set
    buffers = {name: t for name, t in module._buffers.items() if name not in skipped}
    return {name: t for name, t in {**module._parameters, **buffers}.items() if t is not None}


def _plan(
    module: StateDict,
    state: dict[str, Any],
    prefix: str,
    metadata: dict[str, Any],
    strict: bool,
    missing: list[str],
    unexpected: list[str],
    errors: list[str],
) -> Iterator[tuple[str, Write]]:
    """The writes that load a module's own state, by key. Mismatches are added to the lists."""
    own: dict[str, Any] = _own_state(module)
    assign = metadata.get(_ASSIGN, False)
    if _overrides(module, "set_extra_state"):
        own[_EXTRA_STATE] = None
    for name, target in own.items():
        key = prefix + name
        # A module with a lazy tensor is not ordinary, so it has a backup by now.
        if is_lazy(target) and isinstance(state.get(key), Tensor):
            if is_lazy(state[key]):
                continue
            target.materialize(state[key].shape)
        if key not in state:
            missing += [key] if strict else []
        elif target is None:
            yield key, partial(module.set_extra_state, state[key])
        elif problem := _problem(key, target, state[key], assign):
            errors.append(problem)
        elif assign:
            yield key, partial(_adopt, module, name, target, state[key])
        else:
            yield key, partial(_overwrite, target, state[key])
    for key in state if strict else ():
        if key.startswith(prefix):
            name, dot, _ = key[len(prefix) :].partition(".")
            if (module._modules.get(name) is None) if dot else (name not in own):
                unexpected.append(key)


def _problem(key: str, target: Tensor, source: Any, assign: bool) -> str | None:
    """Why `source` cannot be loaded into `target`."""
    copying = f'While copying the parameter named "{key}"'
    if not isinstance(source, Tensor):
        return f"{copying}, expected torch.Tensor from checkpoint but received {type(source)}"
    if source.shape != target.shape and (source.shape, target.shape) != ((1,), ()):
        return (
            f"size mismatch for {key}: copying a param with shape {source.shape} from checkpoint, "
            f"the shape in current model is {target.shape}."
        )
    if assign:
        if target.requires_grad and not source.dtype._differentiable:
            return f"{copying}: it requires gradients, which a tensor of {source.dtype} cannot"
    elif target.device.type == "meta":
        if source.device.type != "meta":
            warnings.warn(
                f"for {key}: copying from a non-meta parameter in the checkpoint to a meta "
                "parameter in the current model, which is a no-op. Pass `assign=True` to adopt it.",
                stacklevel=2,
            )
    elif source.device.type == "meta":
        return f"{copying}: Cannot copy out of meta tensor; no data!"
    return None


def _overwrite(target: Tensor, source: Tensor) -> None:
    with no_grad():
        target.copy_(source if source.ndim == target.ndim else source[0])


def _adopt(module: StateDict, name: str, target: Tensor, source: Tensor) -> None:
    if source.ndim != target.ndim:
        source = source[0]
    if name in module._parameters:
        if not isinstance(source, Parameter) or source.requires_grad != target.requires_grad:
            source = Parameter(source, target.requires_grad)
    elif isinstance(source, Parameter):
        source = source.detach()  # so that a buffer stays a buffer
    setattr(module, name, source)


def _is_ordinary(module: StateDict, state: dict[str, Any], prefix: str) -> bool:
    """Whether loading runs no user's code, and cannot fail once it has been checked."""
    methods = "_load_from_state_dict", "set_extra_state"
    if module._load_state_dict_pre_hooks or any(_overrides(module, name) for name in methods):
        return False
    for name, t in _own_state(module).items():
        if not (t._rl_plain and getattr(state.get(prefix + name), "_rl_plain", True)):
            return False
        if t._rl_array is not None and not (t._rl_array.flags.writeable and all(t.stride())):
            return False
    return True


def _backup(module: StateDict) -> Write:
    """A function that restores a module's own state to what it is now."""
    tables = [(table, dict(table.items())) for table in (module._parameters, module._buffers)]
    own: Any = _own_state(module).values()
    copies = [(t, t._version, t.detach().clone()) for t in own if not is_lazy(t)]
    blanks = [(t, type(t), t._rl_blank()) for t in own if is_lazy(t)]
    has_extra = _overrides(module, "get_extra_state") and _overrides(module, "set_extra_state")
    extra = copy.deepcopy(module.get_extra_state()) if has_extra else None

    def restore() -> None:
        for table, items in tables:
            table.clear()
            table.update(items)
        for t, version, values in copies:
            if t.shape != values.shape or t.dtype is not values.dtype:
                t.data = values
            elif t._version != version:
                _overwrite(t, values)
        for t, cls, blank in blanks:
            if not is_lazy(t):
                t.data, t.__class__ = blank, cls
        if has_extra:
            module.set_extra_state(extra)

    return restore


class _Loading:
    """One call of `load_state_dict`. See Note [Loading is all or nothing]."""

    def __init__(self, metadata: Mapping[str, Any], assign: bool) -> None:
        self.metadata, self.assign = metadata, assign
        self.keys = _IncompatibleKeys([], [])
        self.errors: list[str] = []
        self.waiting: list[tuple[StateDict, list[tuple[str, Write]]]] = []
        self.backups: list[Write] = []

    def visit(self, module: StateDict, state: dict[str, Any], prefix: str) -> None:
        metadata = dict(self.metadata.get(prefix[:-1], {}))
        metadata.pop(_ASSIGN, None)
        if self.assign:
            metadata[_ASSIGN] = True
        missing, unexpected = self.keys
        arguments = state, prefix, metadata, True, missing, unexpected, self.errors
        if _is_ordinary(module, state, prefix):
            self.waiting.append((module, list(_plan(module, *arguments))))
        else:
            self.backups.append(_backup(module))
            module._load_from_state_dict(*arguments)

        by_child: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in state.items():
            if key.startswith(prefix):
                by_child[key[len(prefix) :].partition(".")[0]][key] = value
        for name, child in module._modules.items():
            if child is not None:
                self.visit(child, by_child[name.partition(".")[0]], f"{prefix}{name}.")

        for hook in list(module._load_state_dict_post_hooks.values()):
            self.write(back_up=True)
            _returning_none("load_state_dict", hook, module, self.keys)

    def write(self, back_up: bool) -> None:
        for module, writes in self.waiting:
            if back_up:
                self.backups.append(_backup(module))
            for _, write in writes:
                write()
        self.waiting.clear()

    def raise_mismatches(self, name: str, strict: bool) -> None:
        lines = [
            f"{kind} key(s) in state_dict: " + ", ".join(f'"{key}"' for key in keys) + ". "
            for kind, keys in zip(("Missing", "Unexpected"), self.keys)
            if strict and keys
        ]
        if lines or self.errors:
            heading = f"Error(s) in loading state_dict for {name}:"
            raise RuntimeError("\n\t".join([heading, *lines, *self.errors]))
