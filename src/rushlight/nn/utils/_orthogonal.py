"""The parametrization of a matrix with orthonormal columns, or rows if it is wide.

The original is the lower triangle of a tall matrix. That is either half of a skew matrix, which the
exponential and Cayley maps turn into a rotation, or a list of Householder reflections with each
column's sign on the diagonal. With trivialization (Lezcano-Casado, 2019), the result is taken
relative to a fixed orthogonal `base`, so that any value can be assigned.
"""

from __future__ import annotations

from ... import linalg
from ...core import dtypes
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from ..init import _orthonormal_columns
from ..modules.module import Module

MAPS = ("matrix_exp", "cayley", "householder")


def _identity(like: Tensor, *sizes: int) -> Tensor:
    return FUNCTIONS["eye"](*sizes, dtype=like.dtype, device=like.device)


def _is_wide(matrix: Tensor) -> bool:
    return matrix.shape[-2] < matrix.shape[-1]


def _reflected(tall: Tensor) -> Tensor:
    vectors = tall.tril(-1)
    product = linalg.householder_product(vectors, 2 / (1 + vectors.square().sum(-2)))
    return product * tall.detach().diagonal(0, -2, -1).sign().unsqueeze(-2)


def _rotated(tall: Tensor, kind: str) -> Tensor:
    rows, columns = tall.shape[-2:]
    half = FUNCTIONS["constant_pad_nd"](tall.tril(), (0, rows - columns))
    skew = half - half.mH
    if kind == "matrix_exp":
        return linalg.matrix_exp(skew)[..., :columns]
    one = _identity(tall, rows)
    return linalg.solve(one - skew / 2, (one + skew / 2)[..., :columns])


def _completed(tall: Tensor) -> Tensor:
    """An orthogonal square matrix whose first columns are those given, made orthonormal."""
    *batch, rows, columns = tall.shape
    if rows > columns:
        noise = tall.new_empty(*batch, rows, rows - columns).normal_()
        return _orthonormal_columns(FUNCTIONS["cat"]([tall, noise], -1))
    error = (tall.mH @ tall - _identity(tall, rows)).abs()
    within_rounding = (error <= 10 * rows * dtypes.finfo(error.dtype).eps).all()
    return tall.clone() if within_rounding else _orthonormal_columns(tall)


class _Orthogonal(Module):
    def __init__(self, weight: Tensor, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        if weight.is_complex() and orthogonal_map == "householder":
            raise ValueError("The householder parametrization does not support complex tensors.")
        self.shape, self.orthogonal_map = weight.shape, orthogonal_map
        if use_trivialization:
            self.register_buffer("base", None)

    def forward(self, original: Tensor) -> Tensor:
        tall, kind = original.mT if _is_wide(original) else original, self.orthogonal_map
        result = _reflected(tall) if kind == "householder" else _rotated(tall, kind)
        if "base" in self._buffers:
            result = self.base @ result
        return result.mT if _is_wide(original) else result

    def right_inverse(self, value: Tensor) -> Tensor:
        if value.shape != self.shape:
            raise ValueError(
                f"Expected a matrix or batch of matrices of shape {self.shape}. Got a tensor of "
                f"shape {value.shape}."
            )
        tall = value.mT if _is_wide(value) else value
        if "base" in self._buffers:
            self.base = _completed(tall)
            # Every map takes this to the identity.
            return -_identity(value, *value.shape[-2:]).expand(value.shape)
        if self.orthogonal_map != "householder":
            raise NotImplementedError(
                f"It is not possible to assign to the {self.orthogonal_map} parametrization when "
                "use_trivialization=False."
            )
        vectors, scales = FUNCTIONS["geqrf"](tall)
        diagonal = vectors.diagonal(0, -2, -1)
        # A scale of 0 stands for no reflection, but `forward` reflects every column.
        diagonal.copy_(diagonal.sign().where(scales != 0, -diagonal.sign()))
        return vectors.mT if _is_wide(value) else vectors
