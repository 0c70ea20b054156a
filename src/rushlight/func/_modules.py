"""Modules as functions of their parameters and buffers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.state import local
from ..core.tensor import Tensor
from ..nn.modules.batchnorm import _BatchNorm
from ..nn.modules.module import Module
from ..ops.namespace import FUNCTIONS

_ABSENT: Any = object()
#: Where a module keeps a member: the dict, and the key in it.
_Slot = tuple[dict[str, Any], str]


class _Substitution:
    """Puts values in modules' slots for the length of a block.

    A checkpoint made inside the block enters it again to recompute, and finds it in the state.
    """

    def __init__(self, entries: list[tuple[dict[str, Any], str, Any]]) -> None:
        self.entries = entries
        self.displaced: list[list[Any]] = []

    def __enter__(self) -> None:
        self.displaced.append([table.get(key, _ABSENT) for table, key, _ in self.entries])
        local.state.substitutions += (self,)
        for table, key, value in self.entries:
            table[key] = value

    def __exit__(self, *_: object) -> None:
        local.state.substitutions = local.state.substitutions[:-1]
        for (table, key, _value), own in zip(self.entries, self.displaced.pop()):
            if own is _ABSENT:
                table.pop(key, None)
            else:
                table[key] = own


def _members(module: Module) -> dict[str, _Slot]:
    """The slot of every parameter and buffer, under each of its names."""
    slots = {}
    for path, owner in module.named_modules(remove_duplicate=False):
        for table in (owner._parameters, owner._buffers):
            for key, member in table.items():
                if member is not None:
                    slots[f"{path}.{key}" if path else key] = table, key
    return slots


def _other_slot(module: Module, name: str) -> _Slot:
    """The slot of an unset member, or of a plain attribute, which need not exist yet."""
    path, _, key = name.rpartition(".")
    owner = module.get_submodule(path)
    for table in (owner._parameters, owner._buffers):
        if key in table:
            return table, key
    if hasattr(getattr(type(owner), key, None), "__set__"):
        raise TypeError(f"functional_call: `{name}` is a property. Replace what it is made from.")
    own = getattr(owner, key, None)
    if own is not None and not isinstance(own, Tensor):
        raise TypeError(f"functional_call: `{name}` is a {type(own).__name__}, not a Tensor")
    return vars(owner), key


def _merged(dicts: Sequence[Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for given in dicts:
        if not isinstance(given, Mapping):
            raise ValueError(
                "functional_call: Expected parameter_and_buffer_dicts to be a dict, or a "
                f"list/tuple of dicts, but got {type(given).__name__}"
            )
        if repeated := sorted(merged.keys() & given.keys()):
            raise ValueError(f"functional_call: {repeated} appeared in multiple dictionaries")
        merged.update(given)
    for name, value in merged.items():
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(f"functional_call: `{name}` is a {type(value).__name__}, not a Tensor")
    return merged


def _with_ties(values: dict[str, Any], slots: dict[str, _Slot]) -> dict[str, Any]:
    """`values`, and the same value for each other name of a tensor that it replaces."""
    names: dict[int, list[str]] = {}
    for name, (table, key) in slots.items():
        names.setdefault(id(table[key]), []).append(name)
    if len(names) == len(slots):
        return values
    tied = dict(values)
    for group in names.values():
        given = [values[name] for name in group if name in values]
        if any(value is not given[0] for value in given):
            raise ValueError(
                f"functional_call got multiple values for keys {sorted(group)}, which are tied. "
                "Consider using tie_weights=False"
            )
        if given:
            tied.update(dict.fromkeys(group, given[0]))
    return tied


def _check_complete(module: Module, values: dict[str, Any], slots: dict[str, _Slot]) -> None:
    problems = [
        f"{kind} key(s): {', '.join(map(repr, sorted(names)))}."
        for kind, names in (
            ("Unexpected", values.keys() - slots),
            ("Missing", slots.keys() - values),
        )
        if names
    ]
    if problems:
        heading = f"Error(s) in reparametrizing for {module._get_name()}:"
        raise RuntimeError("\n\t".join([heading, *problems]))


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call `module` with the given tensors in place of its members of those names.

    A member that the module assigns anew during the call is replaced in the dict that gave it.
    """
    if not isinstance(module, Module):
        raise TypeError(f"functional_call: expected a Module, got {type(module).__name__}")
    given: Any = parameter_and_buffer_dicts
    dicts = given if isinstance(given, list | tuple) else (given,)
    values, slots = _merged(dicts), _members(module)
    if tie_weights:
        values = _with_ties(values, slots)
    if strict:
        _check_complete(module, values, slots)
    entries = {
        name: (*(slots.get(name) or _other_slot(module, name)), value)
        for name, value in values.items()
    }
    args = () if args is None else args if isinstance(args, tuple) else (args,)
    with _Substitution(list(entries.values())):
        placed = [table[key] for table, key, _ in entries.values()]
        result = module(*args, **kwargs or {})
        for (name, (table, key, _)), before in zip(entries.items(), placed):
            if (now := table.get(key, before)) is not before:
                for source in dicts:
                    if name in source:
                        source[name] = now
    return result


def _stacked(what: str, states: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
    first, stacked = states[0], {}
    if any(state.keys() != first.keys() for state in states):
        raise RuntimeError(f"stack_module_state: Expected all models to have the same {what}")
    for name, model in first.items():
        members = [state[name] for state in states]
        if any(t.requires_grad != model.requires_grad for t in members):
            raise RuntimeError(
                f"stack_module_state: Expected {name} from each model to have the same "
                ".requires_grad"
            )
        stacked[name] = FUNCTIONS["stack"](members).detach().requires_grad_(model.requires_grad)
    return stacked


def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like models, each stacked into a new leaf, for `vmap`."""
    if not len(models):
        raise RuntimeError("stack_module_state: Expected at least one model, got 0.")
    if len({model.training for model in models}) > 1:
        raise RuntimeError(
            "stack_module_state: Expected all models to have the same training/eval mode."
        )
    if len({type(model) for model in models}) > 1:
        raise RuntimeError("stack_module_state: Expected all models to be of the same class.")
    return (
        _stacked("parameters", [dict(model.named_parameters()) for model in models]),
        _stacked("buffers", [dict(model.named_buffers()) for model in models]),
    )


def replace_all_batch_norm_modules_(root: Module) -> Module:
    """Make every batch norm in `root` use each batch's own statistics, and keep none."""
    for module in root.modules():
        if isinstance(module, _BatchNorm) and module.track_running_stats:
            module.running_mean = module.running_var = module.num_batches_tracked = None
            module.track_running_stats = False
    return root
