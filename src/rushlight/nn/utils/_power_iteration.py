"""Estimating a weight's largest singular value from a pair of vectors that persist."""

from __future__ import annotations

from ...core.geometry import wrap_dim
from ...core.grad_mode import no_grad
from ...core.tensor import Tensor
from ..functional.normalization import normalize
from ..modules.module import Module


def check_iterations(count: int) -> None:
    if count <= 0:
        raise ValueError(
            f"Expected n_power_iterations to be positive, but got n_power_iterations={count}"
        )


def output_dim(module: Module, dim: int | None) -> int:
    """`dim`, or by default the dimension of the module's weight that runs over its outputs."""
    return int(getattr(module, "transposed", False) is True) if dim is None else dim


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    """One row for each index of `dim`."""
    return weight.movedim(wrap_dim(dim, weight.ndim), 0).unsqueeze(-1).flatten(1)


@no_grad()
def random_directions(matrix: Tensor, eps: float) -> list[Tensor]:
    """First guesses at the left and the right singular vector."""
    return [normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


@no_grad()
def iterate(matrix: Tensor, u: Tensor, v: Tensor, count: int, eps: float) -> None:
    """Improve `u` from `v`, then `v` from `u`, `count` times, in place."""
    for _ in range(count):
        u.copy_(normalize(matrix @ v, dim=0, eps=eps))
        v.copy_(normalize(matrix.t().conj() @ u, dim=0, eps=eps))


def singular_value(matrix: Tensor, u: Tensor, v: Tensor) -> Tensor:
    # Copies, since a second call may overwrite the vectors before this one's backward.
    return u.conj().clone() @ (matrix @ v.clone())
