"""Weight normalization by a hook. `parametrizations.weight_norm` is the form that needs none."""

from __future__ import annotations

from typing import TypeVar

from ...core.tensor import Tensor
from ...ops import weight_norm as ops
from ..modules.module import Module
from ..parameter import Parameter
from ._recomputed import Recomputed

__all__ = ["WeightNorm", "remove_weight_norm", "weight_norm"]

M = TypeVar("M", bound=Module)


class WeightNorm(Recomputed):
    """The hook that `weight_norm` adds."""

    label, suffixes = "weight_norm", ("_v", "_g")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def compute_weight(self, module: Module) -> Tensor:
        return ops.weight_norm(*self.sources(module), self.dim)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Train a magnitude `<name>_g` and a direction `<name>_v` in place of a parameter.

    Each slice along `dim` has its own magnitude. With None or -1, the whole weight has one.
    """
    weight, hook = WeightNorm.replaceable(module, name), WeightNorm(name, dim)
    magnitude = ops.norm_except_dim(weight, 2, hook.dim)
    delattr(module, name)
    module.register_parameter(f"{name}_g", Parameter(magnitude, weight.requires_grad))
    module.register_parameter(f"{name}_v", Parameter(weight, weight.requires_grad))
    setattr(module, name, hook.compute_weight(module))
    module.register_forward_pre_hook(hook)
    return module


def remove_weight_norm(module: M, name: str = "weight") -> M:
    """Undo `weight_norm`, keeping the weight's present value."""
    WeightNorm.remove_from(module, name)
    return module
