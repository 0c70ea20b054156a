"""The base class of optimizers."""

from __future__ import annotations

import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeAlias

from ..core.graph import RemovableHandle
from ..core.tensor import Tensor
from ..utils._foreach_utils import _group_tensors_by_device_and_dtype
from . import _checkpoints, _hooks
from ._hooks import Hook

__all__ = ["Optimizer", "register_optimizer_step_post_hook", "register_optimizer_step_pre_hook"]

ParamsT: TypeAlias = Iterable[Tensor] | Iterable[dict[str, Any]] | Iterable[tuple[str, Tensor]]
StateDict: TypeAlias = dict[str, Any]

_HOOK_TABLES = [
    f"_optimizer_{action}_{moment}_hooks"
    for action in ("step", "state_dict", "load_state_dict")
    for moment in ("pre", "post")
]


class _RequiredParameter:
    def __repr__(self) -> str:
        return "<required parameter>"

    def __reduce__(self) -> str:
        return "required"


#: The default of an option that every parameter group must give.
required = _RequiredParameter()


def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    """Like `Optimizer.register_step_pre_hook`, for every optimizer. It runs before their own."""
    return _hooks.register(_hooks.global_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    """Like `Optimizer.register_step_post_hook`, for every optimizer. It runs after their own."""
    return _hooks.register(_hooks.global_post_hooks, hook)


class Optimizer:
    """Holds groups of parameters, their options, and a state for each parameter.

    `params` yields tensors, (name, tensor) pairs, or dicts that each hold some of those under
    "params" beside options of their own. `defaults` supplies the options that a group omits.
    """

    #: Entries of the state that loading does not cast to their parameter's dtype.
    _SCALAR_STATE: ClassVar[tuple[str, ...]] = ("step",)
    #: Options that a group keeps when a loaded state dict lacks them.
    _KEPT_OPTIONS: ClassVar[tuple[str, ...]] = ("param_names",)

    _optimizer_step_pre_hooks: OrderedDict[int, Hook]
    _optimizer_step_post_hooks: OrderedDict[int, Hook]
    _optimizer_state_dict_pre_hooks: OrderedDict[int, Hook]
    _optimizer_state_dict_post_hooks: OrderedDict[int, Hook]
    _optimizer_load_state_dict_pre_hooks: OrderedDict[int, Hook]
    _optimizer_load_state_dict_post_hooks: OrderedDict[int, Hook]

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self._patch_step_function()
        if isinstance(params, Tensor):
            raise TypeError(
                "params argument given to the optimizer should be an iterable of Tensors or "
                "dicts, but got a single Tensor: put it in a list"
            )
        self.state: defaultdict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        groups: list[Any] = list(params)
        if not groups:
            raise ValueError("optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._patch_step_function()

    def __repr__(self) -> str:
        text = f"{type(self).__name__} ("
        for number, group in enumerate(self.param_groups):
            text += f"\nParameter Group {number}\n"
            text += "".join(f"    {key}: {group[key]}\n" for key in sorted(set(group) - {"params"}))
        return text + ")"

    profile_hook_step = staticmethod(_hooks.with_hooks)
    _group_tensors_by_device_and_dtype = staticmethod(_group_tensors_by_device_and_dtype)

    def _patch_step_function(self) -> None:
        """Make `step` run hooks. Optimizers that wrap another call this in place of `__init__`."""
        for table in _HOOK_TABLES:
            vars(self).setdefault(table, OrderedDict())
        cls: Any = type(self)
        if not getattr(cls.step, "hooked", False):
            cls.step = self.profile_hook_step(cls.step)
            cls.step.hooked = True

    def _accelerator_graph_capture_health_check(self) -> None:
        """Subclasses call this to refuse a step inside a GPU graph capture. The CPU has none."""

    _cuda_graph_capture_health_check = _accelerator_graph_capture_health_check

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters. `closure` recomputes the loss and its gradients."""
        raise NotImplementedError(f"{type(self).__name__} does not define step()")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop every parameter's gradient, or with `set_to_none=False` fill it with zeros."""
        for group in self.param_groups:
            for param in group["params"]:
                if set_to_none and param._rl_plain:
                    param._rl_grad = None
                elif set_to_none:
                    param.grad = None
                elif (grad := param.grad) is not None:
                    (grad.requires_grad_(False) if grad.is_leaf else grad.detach_()).zero_()

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Add a dict of "params" and options to `param_groups`, filling in the defaults."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, but got {type(param_group)}")
        params, names = _split_names(param_group["params"])
        for param in params:
            self._check_param(param)
        for name, default in self.defaults.items():
            if default is required and name not in param_group:
                raise ValueError(
                    "parameter group didn't specify a value of required optimization "
                    f"parameter {name}"
                )
        self._check_new_group(params, named=bool(names) or "param_names" in param_group)
        param_group["params"] = params
        if names:
            param_group["param_names"] = names
        for name, default in self.defaults.items():
            param_group.setdefault(name, default)
        self.param_groups.append(param_group)

    def _check_param(self, param: Any) -> None:
        if not isinstance(param, Tensor):
            raise TypeError(
                "optimizer can only optimize Tensors, but one of the params is "
                + type(param).__name__
            )
        if not (param.is_leaf or param.retains_grad or self.defaults.get("differentiable")):
            raise ValueError("can't optimize a non-leaf Tensor")

    def _check_new_group(self, params: list[Tensor], named: bool) -> None:
        others = [group for group in self.param_groups if group["params"]]
        if params and others and named != ("param_names" in others[0]):
            raise ValueError(
                "all optimizer param groups should be with/without names. cannot add param group "
                f"{'with' if named else 'without'} names to the optimizer"
            )
        distinct = set(map(id, params))
        if any(not distinct.isdisjoint(map(id, group["params"])) for group in others):
            raise ValueError("some parameters appear in more than one parameter group")
        if len(distinct) != len(params):
            warnings.warn(
                "optimizer contains a parameter group with duplicate parameters; each step will "
                "update such a parameter once for every time that it is listed",
                stacklevel=3,
            )

    def state_dict(self) -> StateDict:
        """The "state" and "param_groups", with numbers for parameters. Tensors are not copied."""
        for hook in list(self._optimizer_state_dict_pre_hooks.values()):
            hook(self)
        packed = _checkpoints.pack(self.param_groups, self.state)
        return self._filtered(packed, self._optimizer_state_dict_post_hooks)

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take a copy of the state and options that `state_dict()` returned, or change nothing."""
        saved = self._filtered(state_dict.copy(), self._optimizer_load_state_dict_pre_hooks)
        loaded = _checkpoints.unpack(
            saved, self.param_groups, self._SCALAR_STATE, self._KEPT_OPTIONS
        )
        before = dict(vars(self))
        try:
            self.__setstate__(loaded)
        except BaseException:
            vars(self).update(before)
            raise
        for hook in list(self._optimizer_load_state_dict_post_hooks.values()):
            hook(self)

    def _filtered(self, state_dict: StateDict, hooks: OrderedDict[int, Hook]) -> StateDict:
        for hook in list(hooks.values()):
            replaced = hook(self, state_dict)
            state_dict = state_dict if replaced is None else replaced
        return state_dict

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return (args, kwargs)."""
        return _hooks.register(self._optimizer_step_pre_hooks, hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return _hooks.register(self._optimizer_step_post_hooks, hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` before `state_dict` starts."""
        return _hooks.register(self._optimizer_state_dict_pre_hooks, hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` on each result. It may return a replacement."""
        return _hooks.register(self._optimizer_state_dict_post_hooks, hook, prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` before loading. It may return a replacement."""
        return _hooks.register(self._optimizer_load_state_dict_pre_hooks, hook, prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Call `hook(optimizer)` after loading."""
        return _hooks.register(self._optimizer_load_state_dict_post_hooks, hook, prepend)


def _split_names(given: Any) -> tuple[list[Any], list[str]]:
    """A group's parameters, and their names if it has any."""
    if isinstance(given, set):
        raise TypeError(
            "optimizer parameters need to be organized in ordered collections, but the order of "
            "a set changes between runs: use a list"
        )
    items = [given] if isinstance(given, Tensor) else list(given)
    names = [item[0] for item in items if isinstance(item, tuple)]
    if names and len(names) != len(items):
        raise ValueError(
            "all optimizer params should be with/without names. Some param names are missing"
        )
    return [item[1] for item in items] if names else items, names
