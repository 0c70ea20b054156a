"""Converts between an optimizer's groups and state, and the layout of a state dict."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from copy import copy, deepcopy
from typing import Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS

Groups = list[dict[str, Any]]


def pack(groups: Groups, state: Mapping[Any, Any]) -> dict[str, Any]:
    """A state dict, in which a parameter's position across all groups stands for it."""
    params = [param for group in groups for param in group["params"]]
    # A parameter that is listed twice goes by its first position.
    positions = {id(param): position for position, param in reversed(list(enumerate(params)))}
    return {
        "state": {
            positions[id(key)] if isinstance(key, Tensor) else key: value
            for key, value in state.items()
        },
        "param_groups": [
            {
                **{name: value for name, value in group.items() if name != "params"},
                "params": [positions[id(param)] for param in group["params"]],
            }
            for group in groups
        ],
    }


def unpack(
    saved: Mapping[str, Any], groups: Groups, scalars: Collection[str], kept: Collection[str]
) -> dict[str, Any]:
    """New `state` and `param_groups` for the parameters in `groups`, sharing nothing with `saved`.

    State entries named in `scalars` keep their dtype. Options named in `kept` survive from
    `groups` where `saved` lacks them.
    """
    if missing := [key for key in ("state", "param_groups") if key not in saved]:
        raise KeyError(f"loaded state dict lacks {missing}, so it is not an optimizer's")
    loaded = deepcopy(list(saved["param_groups"]))
    if len(loaded) != len(groups):
        raise ValueError(
            "loaded state dict has a different number of parameter groups: "
            f"{len(loaded)}, where the optimizer has {len(groups)}"
        )
    mismatches = [
        f"{len(new['params'])} against {len(old['params'])} in group {number}"
        for number, (new, old) in enumerate(zip(loaded, groups))
        if len(new["params"]) != len(old["params"])
    ]
    if mismatches:
        raise ValueError(
            "loaded state dict contains a parameter group that doesn't match the size of "
            f"optimizer's group: {', '.join(mismatches)}"
        )
    params: dict[Any, Tensor] = {}
    for new, old in zip(loaded, groups):
        params.update(zip(new["params"], old["params"]))
        new["params"] = old["params"]
        new.update({name: old[name] for name in kept if name in old and name not in new})
    state: defaultdict[Any, Any] = defaultdict(dict)
    for key, value in saved["state"].items():
        if key in params:
            state[params[key]] = _copy_for(params[key], value, scalars)
        else:
            # Wrappers keep entries of their own here, which may be keyed by the live parameters.
            state[key] = deepcopy(value, {id(param): param for param in params.values()})
    return {"state": state, "param_groups": loaded}


def _copy_for(param: Tensor, value: Any, scalars: Collection[str]) -> Any:
    """A copy of some state, with its tensors cast to suit their parameter."""
    if isinstance(value, Tensor):
        return _cast(param, value)
    if isinstance(value, dict):
        entries = copy(value)
        for key, entry in value.items():
            is_scalar = key in scalars and isinstance(entry, Tensor)
            entries[key] = entry.clone() if is_scalar else _copy_for(param, entry, scalars)
        return entries
    if type(value) in (list, tuple, deque):
        items = [_copy_for(param, item, scalars) for item in value]
        return deque(items, value.maxlen) if type(value) is deque else type(value)(items)
    return deepcopy(value)


def _cast(param: Tensor, value: Tensor) -> Tensor:
    dtype = param.dtype if param.is_floating_point() else value.dtype
    if param._rl_plain and value._rl_plain and value.shape == param.shape:
        # A fused step needs the state laid out as its parameter is.
        return FUNCTIONS["empty_like"](param, dtype=dtype).copy_(value)
    return value.to(device=param.device, dtype=dtype, copy=True)
