"""Zeroing chosen elements of a parameter, and keeping them zero through training.

Pruning `weight` renames it to `weight_orig`, and adds the buffer `weight_mask`. `weight` is then
their product, which is computed again before each call of the module.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from ....core.tensor import Tensor
from ...modules.module import Module
from ..convert_parameters import parameters_to_vector
from ._base import BasePruningMethod, PruningContainer, method_on
from ._methods import (
    CustomFromMask,
    Identity,
    L1Unstructured,
    LnStructured,
    RandomStructured,
    RandomUnstructured,
)

__all__ = [
    "BasePruningMethod", "CustomFromMask", "Identity", "L1Unstructured", "LnStructured",
    "PruningContainer", "RandomStructured", "RandomUnstructured", "custom_from_mask",
    "global_unstructured", "identity", "is_pruned", "l1_unstructured", "ln_structured",
    "random_structured", "random_unstructured", "remove",
]  # fmt: skip

M = TypeVar("M", bound=Module)


def identity(module: M, name: str) -> M:
    """Add a mask that prunes nothing."""
    Identity.apply(module, name)
    return module


def random_unstructured(module: M, name: str, amount: float) -> M:
    """Prune elements at random. An int `amount` is a count, and a float a share of those left."""
    RandomUnstructured.apply(module, name, amount)
    return module


def l1_unstructured(
    module: M, name: str, amount: float, importance_scores: Tensor | None = None
) -> M:
    """Prune the elements, or those whose scores are, nearest to zero."""
    L1Unstructured.apply(module, name, amount, importance_scores=importance_scores)
    return module


def random_structured(module: M, name: str, amount: float, dim: int) -> M:
    """Prune slices along `dim` at random."""
    RandomStructured.apply(module, name, amount, dim)
    return module


def ln_structured(
    module: M, name: str, amount: float, n: Any, dim: int, importance_scores: Tensor | None = None
) -> M:
    """Prune the slices along `dim` that have the least `n`-norm."""
    LnStructured.apply(module, name, amount, n, dim, importance_scores=importance_scores)
    return module


def custom_from_mask(module: M, name: str, mask: Tensor) -> M:
    """Prune wherever `mask` is zero."""
    CustomFromMask.apply(module, name, mask)
    return module


def global_unstructured(
    parameters: Iterable[tuple[Module, str]],
    pruning_method: Any,
    importance_scores: dict[tuple[Module, str], Tensor] | None = None,
    **kwargs: Any,
) -> None:
    """Prune several (module, name) pairs as if they were one tensor."""
    if not isinstance(parameters, Iterable):
        raise TypeError("global_unstructured(): parameters is not an Iterable")
    if not isinstance(importance_scores, dict | None):
        raise TypeError("global_unstructured(): importance_scores must be of type dict")
    method, given = pruning_method(**kwargs), importance_scores or {}
    if method.PRUNING_TYPE != "unstructured":
        raise TypeError(
            'Only "unstructured" PRUNING_TYPE supported for the `pruning_method`. Found method '
            f"{pruning_method} of type {method.PRUNING_TYPE}"
        )
    weights = {(module, name): getattr(module, name) for module, name in parameters}
    scores = parameters_to_vector(given.get(key, t) for key, t in weights.items())
    before = parameters_to_vector(
        getattr(module, f"{name}_mask", t.new_ones(t.shape))
        for (module, name), t in weights.items()
    )
    masks = PruningContainer(method).compute_mask(scores, before)
    for (key, t), mask in zip(weights.items(), masks.split([t.numel() for t in weights.values()])):
        custom_from_mask(*key, mask.view(t.shape))


def remove(module: M, name: str) -> M:
    """Make a pruned tensor an ordinary parameter again. Its zeros stay, but are no longer held."""
    key, method = method_on(module, name)
    if method is None:
        raise ValueError(
            f"Parameter '{name}' of module {module} has to be pruned before pruning can be removed"
        )
    method.remove(module)
    del module._forward_pre_hooks[key]
    return module


def is_pruned(module: Module) -> bool:
    """Whether any tensor of the module or its descendants is pruned."""
    hooks = (hook for layer in module.modules() for hook in layer._forward_pre_hooks.values())
    return any(isinstance(hook, BasePruningMethod) for hook in hooks)
