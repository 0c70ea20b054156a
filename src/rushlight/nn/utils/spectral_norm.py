"""Spectral normalization by a hook. `parametrizations.spectral_norm` needs none."""

from __future__ import annotations

from typing import Any, TypeVar

from ...core.tensor import Tensor
from ..modules.module import Module
from . import _power_iteration as power
from ._recomputed import Recomputed

__all__ = ["SpectralNorm", "remove_spectral_norm", "spectral_norm"]

M = TypeVar("M", bound=Module)


class SpectralNorm(Recomputed):
    """The hook that `spectral_norm` adds."""

    label, suffixes = "spectral_norm", ("_orig", "_u", "_v")

    def __init__(
        self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        power.check_iterations(n_power_iterations)
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute_weight(self, module: Module, do_power_iteration: bool = False) -> Tensor:
        weight, u, v = self.sources(module)
        matrix = power.as_matrix(weight, self.dim)
        if do_power_iteration:  # this form starts from u
            power.iterate(matrix.t().conj(), v, u, self.n_power_iterations, self.eps)
        return weight / power.singular_value(matrix, u, v)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))


def _note_versions(module: Module, state: Any, prefix: str, metadata: dict[str, Any]) -> None:
    """PyTorch reads a state dict without this note as one of an older layout."""
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, SpectralNorm):
            metadata.setdefault("spectral_norm", {})[f"{hook.name}.version"] = 1


def spectral_norm(
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """Train `<name>_orig`, and use it divided by its largest singular value.

    It is seen as a matrix with `dim` for rows. Each call in training refines the estimate.
    """
    weight = SpectralNorm.replaceable(module, name)
    hook = SpectralNorm(name, n_power_iterations, power.output_dim(module, dim), eps)
    u, v = power.random_directions(power.as_matrix(weight, hook.dim), eps)
    delattr(module, name)
    module.register_parameter(f"{name}_orig", weight)
    module.register_buffer(f"{name}_u", u)
    module.register_buffer(f"{name}_v", v)
    # Until the first call this is the parameter's own memory, so that initialisers still reach it.
    setattr(module, name, weight.data)
    module.register_forward_pre_hook(hook)
    if _note_versions not in module._state_dict_hooks.values():
        module._register_state_dict_hook(_note_versions)
    return module


def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Undo `spectral_norm`, keeping the weight's present, normalized value."""
    SpectralNorm.remove_from(module, name)
    return module
