"""What the ops share that treat each channel of a sequence, image or volume alone."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.execute import map_results
from ..core.geometry import Shape
from ..core.op import Op
from ..core.tensor import Spec, Tensor

_LARGEST = 2**31 - 1  # of any setting, so that no position overflows


def each_dim(name: str, values: Shape, dims: int, least: int = 1) -> Shape:
    """A window's setting for each dimension, from one for all or one for each."""
    if len(values) not in (1, dims):
        raise RuntimeError(
            f"{name} must either be a single int, or a tuple of {dims} ints, but got {list(values)}"
        )
    for value in values:
        if value < least:
            wanted = "greater than zero" if least else "non-negative"
            raise RuntimeError(f"{name} must be {wanted}, but got {value}")
        if value > _LARGEST:
            raise RuntimeError(f"{name} must be below 2**31, but got {value}")
    return values * dims if len(values) == 1 else values


def check_kind(name: str, x: Tensor, kinds: Container[int]) -> None:
    if x._rl_dtype._category not in kinds:
        raise NotImplementedError(f"\"{name}\" not implemented for '{x._rl_dtype._label}'")


def check_planes(name: str, shape: Shape, dims: int) -> None:
    """Require channels and positions, none of them empty, and perhaps a batch before them."""
    ranked = len(shape) in (dims + 1, dims + 2)
    if ranked and all(size > 0 for size in shape[-dims - 1 :]):
        return
    cause = (
        "Expected input's non-batch dimensions to have positive length"
        if ranked
        else f"It takes a non-empty {dims + 1}D or {dims + 2}D tensor"
    )
    raise RuntimeError(
        f"{name}: Expected {dims + 1}D or {dims + 2}D (batch mode) tensor with optional 0 dim "
        f"batch size for input, but got: {list(shape)}. {cause}"
    )


def check_matches(role: str, t: Tensor, shape: Shape, dtype: dtypes.dtype) -> None:
    if t._rl_shape != shape or t._rl_dtype is not dtype:
        raise RuntimeError(
            f"Expected shape of {role} to be {list(shape)} and its dtype {dtype}, "
            f"but got {list(t.shape)} and {t.dtype}"
        )


def laid_out_like(x: Tensor, shape: Shape, dims: int, dtype: dtypes.dtype | None = None) -> Spec:
    """A result that is channels last if `x` is a batch that is."""
    if x._rl_strides is None or len(shape) != dims + 2:
        return Spec(shape, dtype or x._rl_dtype)
    format = geometry.suggest_format(x._rl_shape, x._rl_strides)
    return Spec(shape, dtype or x._rl_dtype, geometry.format_strides(shape, format))


def gradient_spec(grad: Tensor, x: Tensor, result: Shape, dims: int) -> Spec:
    """The gradient of `x`, given that of a result of that shape."""
    check_matches("grad_output", grad, result, x._rl_dtype)
    return laid_out_like(x, x._rl_shape, dims)


def compute_type(array: np.ndarray) -> np.dtype:
    if array.dtype.kind in "iu":
        return np.dtype(np.int64)
    return dtypes.from_numpy(array.dtype)._compute._numpy


def merged_call(op: Op, first: Tensor, *rest: Any) -> Any:
    """`op` with the first two dimensions of each tensor as one."""
    results = op.apply(*op.map_tensors(lambda t: t.flatten(0, 1), (first, *rest)))
    return map_results(lambda t: t.unflatten(0, first.shape[:2]), results)


def per_plane(schema: str, dims: int, namespace: str = "aten") -> Op:
    """An op that treats each plane alone, so that a batch of calls is one larger call."""
    op = Op(schema, namespace=namespace)

    @op.batch
    def _(first: Tensor, *rest: Any) -> Any:
        if first.ndim == dims + 2:
            return op.apply(first, *rest)
        check_planes(op._opname, first._rl_shape[1:], dims)
        return merged_call(op, first, *rest)

    return op
