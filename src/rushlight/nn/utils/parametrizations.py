"""Orthogonality, and weight and spectral normalization, as parametrizations."""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar

from ...core.geometry import wrap_dim
from ...core.tensor import Tensor
from ...ops import weight_norm as ops
from ..functional.normalization import normalize
from ..modules.module import Module
from . import _power_iteration as power
from ._recomputed import weight_of
from .parametrize import register_parametrization

__all__ = ["orthogonal", "spectral_norm", "weight_norm"]

M = TypeVar("M", bound=Module)
_FIRST_ITERATIONS = 15  # as many as PyTorch takes, so that one seed gives the same layer


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return ops.weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return ops.norm_except_dim(weight, 2, self.dim), weight


def _rename_hook_keys(name: str, state: dict[str, Any], prefix: str, *rest: Any) -> None:
    """Accept what a module saved under `nn.utils.weight_norm`."""
    keys = f"{prefix}{name}_g", f"{prefix}{name}_v"
    if all(key in state for key in keys):
        for number, key in enumerate(keys):
            state[f"{prefix}parametrizations.{name}.original{number}"] = state.pop(key)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Train a magnitude and a direction in place of a weight.

    Each slice along `dim` has its own magnitude. With None or -1, the whole weight has one.
    """
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(partial(_rename_hook_keys, name))
    return module


class _SpectralNorm(Module):
    def __init__(
        self, weight: Tensor, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        super().__init__()
        power.check_iterations(n_power_iterations)
        self.n_power_iterations, self.eps = n_power_iterations, eps
        self.dim = wrap_dim(dim, weight.ndim)
        if weight.ndim > 1:
            matrix = power.as_matrix(weight, self.dim)
            u, v = power.random_directions(matrix, eps)
            power.iterate(matrix, u, v, _FIRST_ITERATIONS, eps)
            self.register_buffer("_u", u)
            self.register_buffer("_v", v)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim <= 1:  # a vector's one singular value is its norm
            return normalize(weight, dim=0, eps=self.eps)
        matrix = power.as_matrix(weight, self.dim)
        if self.training:
            power.iterate(matrix, self._u, self._v, self.n_power_iterations, self.eps)
        return weight / power.singular_value(matrix, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """Divide a weight by its largest singular value.

    It is seen as a matrix with `dim` for rows. Each read in training refines the estimate.
    """
    weight = weight_of(module, name, "spectral_norm")
    scaling = _SpectralNorm(weight, n_power_iterations, power.output_dim(module, dim), eps)
    return register_parametrization(module, name, scaling)


def orthogonal(
    module: M,
    name: str = "weight",
    orthogonal_map: str | None = None,
    *,
    use_trivialization: bool = True,
) -> M:
    """Keep a matrix, or each of a batch, orthogonal or unitary.

    The map is "matrix_exp" (the default if it is square or complex), "cayley" or "householder".
    Trivialization keeps one more square matrix, and usually makes training converge sooner.
    """
    from ._orthogonal import MAPS, _Orthogonal  # which loads `linalg`

    weight = weight_of(module, name, "orthogonal")
    if weight.ndim < 2:
        raise ValueError(
            f"Expected a matrix or batch of matrices. Got a tensor of {weight.ndim} dimensions."
        )
    if orthogonal_map is None:
        is_square = weight.shape[-2] == weight.shape[-1]
        orthogonal_map = "matrix_exp" if is_square or weight.is_complex() else "householder"
    if orthogonal_map not in MAPS:
        raise ValueError(f"orthogonal_map has to be one of {MAPS}. Got: {orthogonal_map}")
    parametrization = _Orthogonal(weight, orthogonal_map, use_trivialization)
    return register_parametrization(module, name, parametrization, unsafe=True)
