"""Helpers for writing distributions."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import rushlight

from ..core.tensor import Tensor

__all__ = [
    "broadcast_all", "clamp_probs", "lazy_property", "logits_to_probs", "probs_to_logits",
    "tril_matrix_to_vec", "vec_to_tril_matrix",
]  # fmt: skip

euler_constant = 0.5772156649015329


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors of one shape. A number takes the dtype and device of the first tensor."""
    tensors = [v for v in values if not isinstance(v, numbers.Number)]
    if not all(isinstance(v, Tensor) or hasattr(v, "__torch_function__") for v in tensors):
        raise ValueError(
            "Input arguments must all be instances of Number, torch.Tensor or objects "
            f"implementing __torch_function__, but got {[type(v).__name__ for v in values]}"
        )
    if len(tensors) < len(values):
        dtype, device = rushlight.get_default_dtype(), None
        if tensors:
            device = tensors[0].device
            # Beside an integer tensor, 0.5 must not become 0.
            if tensors[0].is_floating_point() or not any(isinstance(v, float) for v in values):
                dtype = tensors[0].dtype
        values = tuple(
            rushlight.tensor(v, dtype=dtype, device=device) if isinstance(v, numbers.Number) else v
            for v in values
        )
    return tuple(rushlight.broadcast_tensors(*values))


def clamp_probs(probs: Tensor) -> Tensor:
    """Probabilities, kept one epsilon away from 0 and 1."""
    eps = rushlight.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Probabilities from log odds if `is_binary`, or else from logarithms along the last dim."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The inverse of `logits_to_probs`, after `clamp_probs`."""
    p = clamp_probs(probs)
    return p.log() - (-p).log1p() if is_binary else p.log()


class lazy_property:
    """A property that is computed once, with its history even if first read under `no_grad`."""

    def __init__(self, wrapped: Callable[[Any], Any]) -> None:
        self.wrapped, self.__doc__ = wrapped, wrapped.__doc__

    def __get__(self, instance: Any, obj_type: Any = None) -> Any:
        if instance is None:
            return self
        with rushlight.enable_grad():
            value = vars(instance)[self.wrapped.__name__] = self.wrapped(instance)
        return value


def _triangle(size: int, diag: int, device: Any) -> Tensor:
    """The flat positions of a square matrix's lower triangle."""
    rows, columns = rushlight.tril_indices(size, size, diag, device=device)
    return rows * size + columns


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """The elements on and below a diagonal of each matrix, row by row."""
    size = mat.shape[-1]
    if not -size <= diag < size:
        raise ValueError(f"diag ({diag}) provided is outside [{-size}, {size - 1}].")
    return mat.flatten(-2).index_select(-1, _triangle(size, diag, mat.device))


def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    """The inverse of `tril_matrix_to_vec`, with zeros above."""
    count, size = vec.shape[-1], max(-diag, diag + 1)

    def held(n: int) -> int:
        return sum(min(max(row + diag + 1, 0), n) for row in range(n))

    while held(size) < count:
        size += 1
    if held(size) != count:
        raise ValueError(
            f"The size of last dimension is {count} which cannot be expressed as the lower "
            "triangular part of a square D x D matrix."
        )
    flat = vec.new_zeros(*vec.shape[:-1], size * size)
    return flat.index_copy(-1, _triangle(size, diag, vec.device), vec).unflatten(-1, (size, size))


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return value.sum(tuple(range(-dim, 0))) if dim else value


def _standard_normal(shape: Any, dtype: Any, device: Any) -> Tensor:
    return rushlight.randn(shape, dtype=dtype, device=device)


def _all_true(valid: Tensor) -> bool:
    """For checks: it looks through every transform, and passes a tensor that has no values."""
    while valid._rl_level is not None:
        valid = valid._rl_inner  # type: ignore[attr-defined]
    return valid._rl_array is None or bool(valid._rl_array.all())
