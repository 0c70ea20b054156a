"""Complex numbers: their parts as views, conjugates, and making them from real ones.

Conjugation and negation are never deferred, so no tensor has a conjugate or negative bit.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import FLOAT
from ..core.tensor import Spec, Tensor
from .checks import check_tensor
from .family import INEXACT_KINDS, Family, Result, pointwise
from .namespace import FUNCTIONS, function, method, public, write_out
from .views import view_op

_PART_DTYPES = (dtypes.float16, dtypes.float32, dtypes.float64)

_view_as_real = view_op("view_as_real()")
_view_as_real.vjp(self=lambda grad: _paired(grad))
_view_as_real.batch(_view_as_real.apply)
_view_as_real.inverse(lambda source, new: _paired(new))


@_view_as_real.meta
def _(x: Tensor) -> Spec:
    if not x._rl_dtype.is_complex:
        raise RuntimeError(f"view_as_real is only supported for complex tensors, not {x.dtype}")
    strides = (*(2 * stride for stride in x.stride()), 1)
    return Spec((*x._rl_shape, 2), x._rl_dtype.to_real(), strides, 2 * x._rl_offset)


_view_as_complex = view_op("view_as_complex()")
_view_as_complex.vjp(self=lambda grad: _view_as_real.apply(grad))
_view_as_complex.jvp(lambda tangents, out, x: _paired(tangents[0]))
_view_as_complex.inverse(lambda source, new: _view_as_real.apply(new))


def _obstacle(x: Tensor) -> str | None:
    """What keeps the pairs in the last dimension from being seen as complex numbers."""
    *outer, last = x.stride()
    if last != 1:
        return "a last dimension with stride 1"
    if any(stride % 2 and size != 1 for size, stride in zip(x._rl_shape, outer)):
        return "a stride divisible by 2 for all but last dimension"
    return "a storage_offset divisible by 2" if x.storage_offset() % 2 else None


def _check_pairs(shape: tuple[int, ...], dtype: dtypes.dtype) -> None:
    if dtype not in _PART_DTYPES:
        raise RuntimeError(
            "view_as_complex is only supported for half, float and double tensors, "
            f"but got a tensor of scalar type: {dtype._label}"
        )
    if not shape or shape[-1] != 2:
        raise RuntimeError(
            f"view_as_complex: Tensor must have a last dimension of size 2, not shape {list(shape)}"
        )


@_view_as_complex.meta
def _(x: Tensor) -> Spec:
    _check_pairs(x._rl_shape, x._rl_dtype)
    if needed := _obstacle(x):
        raise RuntimeError(
            f"view_as_complex: Tensor must have {needed}, but has strides {list(x.stride())} and "
            f"offset {x._rl_offset}. View a contiguous clone instead."
        )
    strides = tuple(stride // 2 for stride in x.stride()[:-1])
    return Spec(x._rl_shape[:-1], x._rl_dtype.to_complex(), strides, x._rl_offset // 2)


@_view_as_complex.batch
def _(x: Tensor) -> Tensor:
    _check_pairs(x._rl_shape[1:], x._rl_dtype)
    return _view_as_complex.apply(x)


def _paired(x: Tensor) -> Tensor:
    """`view_as_complex`, or a copy where the layout allows no view."""
    paired: Tensor = _complex(*x.unbind(-1)) if _obstacle(x) else _view_as_complex.apply(x)
    return paired


@function()
def view_as_real(input: Tensor) -> Tensor:
    """A view with each complex number as a pair in a new last dimension."""
    return _view_as_real(input)


@function()
def view_as_complex(input: Tensor) -> Tensor:
    """A view with each pair in the last dimension as one complex number."""
    return _view_as_complex(input)


@function()
def real(input: Tensor) -> Tensor:
    """A view of the real parts. A real tensor is its own."""
    return view_as_real(input).select(-1, 0) if check_tensor("real", input).is_complex() else input


@function()
def imag(input: Tensor) -> Tensor:
    """A view of the imaginary parts."""
    if not check_tensor("imag", input).is_complex():
        raise RuntimeError(
            f"imag is not implemented for tensors with non-complex dtypes, such as {input.dtype}"
        )
    return view_as_real(input).select(-1, 1)


@public()
def isreal(input: Tensor) -> Tensor:
    """Whether each element has no imaginary part."""
    if check_tensor("isreal", input).is_complex():
        return imag(input) == 0
    return FUNCTIONS["ones_like"](input, dtype=dtypes.bool_)


def _assign(part: Tensor, value: Any) -> None:
    if isinstance(value, Tensor):
        part.copy_(value)
    else:
        part.fill_(value)


method()(property(real, lambda t, value: _assign(real(t), value)))
method()(property(imag, lambda t, value: _assign(imag(t), value)))

_conj_physical = pointwise(
    "_conj_physical(Tensor self)",
    np.conjugate,
    None,
    ufunc=np.conjugate,
    kinds=INEXACT_KINDS,
    compiled=False,
    holomorphic=False,
    self=lambda grad: grad.conj(),
)


@public(out=True)
def conj_physical(input: Tensor) -> Tensor:
    """The complex conjugate. A real tensor is its own."""
    return _conj_physical(input) if check_tensor("conj_physical", input).is_complex() else input


@public()
def conj_physical_(input: Tensor) -> Tensor:
    """`conj_physical` in place."""
    if check_tensor("conj_physical_", input).is_complex():
        _conj_physical.in_place(input)
    return input


@public()
def conj(input: Tensor) -> Tensor:
    """The complex conjugate, as a copy. A real tensor is its own."""
    return conj_physical(input)


@public("is_conj", "is_neg")
def is_conj(input: Tensor) -> bool:
    """Whether a conjugation or negation is pending, which it never is."""
    check_tensor("is_conj", input)
    return False


@public("resolve_conj", "resolve_neg")
def resolve_conj(input: Tensor) -> Tensor:
    """`input` itself, since no conjugation or negation is ever pending."""
    return check_tensor("resolve_conj", input)


def _join(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    # Not real + 1j * imag, which turns an infinite imaginary part into a NaN real one.
    out = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, 1j))
    out.real, out.imag = real, imag
    return out


def _check_parts(common: dtypes.dtype, a: Tensor, b: Tensor) -> None:
    if a.dtype not in _PART_DTYPES or b.dtype not in _PART_DTYPES:
        raise RuntimeError(
            "Expected both inputs to be Half, Float or Double tensors but got "
            f"{a.dtype._label} and {b.dtype._label}"
        )
    if a.dtype is not b.dtype:
        raise RuntimeError(
            f"Expected object of scalar type {a.dtype._label} but got scalar type "
            f"{b.dtype._label} for second argument"
        )


_complex: Family = pointwise(
    "complex(Tensor real, Tensor imag)",
    _join,
    None,
    result=Result.COMPLEX,
    kinds=(FLOAT,),
    check=_check_parts,
    compiled=False,
    holomorphic=False,
    mutable=False,
    real=lambda grad: grad.real,
    imag=lambda grad: grad.imag,
)
_complex.ops[0].linear()


def _delivered(name: str, out: Tensor | None, result: Tensor) -> Tensor:
    if isinstance(out, Tensor) and out.dtype is not result.dtype:
        raise RuntimeError(
            f"Expected object of scalar type {result.dtype._label} but got scalar type "
            f"{out.dtype._label} for argument 'out'"
        )
    return result if out is None else write_out(name, out, result)


@function("complex")
def from_parts(real: Tensor, imag: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`real + 1j * imag`."""
    return _delivered("complex", out, _complex(real, imag))


@function()
def polar(abs: Tensor, angle: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`abs * exp(1j * angle)`."""
    _check_parts(abs.dtype, abs, angle)
    return _delivered("polar", out, _complex(abs * angle.cos(), abs * angle.sin()))


def _angle(x: np.ndarray) -> Any:
    return np.angle(x) if x.dtype.kind == "c" else np.where(x < 0, math.pi, np.where(x == x, 0, x))


def _over(numerator: Tensor, z: Tensor) -> Tensor:
    """`numerator / z`, and zero at zero."""
    at_zero = z == 0
    return (numerator / z.masked_fill(at_zero, 1)).masked_fill(at_zero, 0)


def _angle_gradient(grad: Tensor, self: Tensor) -> Tensor:
    return _over(grad * 1j, conj(self)) if self.is_complex() else grad.new_zeros(grad.shape)


_angle_of = pointwise(
    "angle(Tensor self)",
    _angle,
    None,
    result=Result.REAL,
    kinds=INEXACT_KINDS,
    compiled=False,
    holomorphic=False,
    mutable=False,
    self=_angle_gradient,
)
_angle_of.ops[0].jvp(
    lambda tangents, out, x: (
        _over(tangents[0], x).imag if x.is_complex() else out.new_zeros(out.shape)
    )
)


@public(out=True)
def angle(input: Tensor) -> Tensor:
    """The argument of each complex number, in radians: pi for a negative real one."""
    inexact = check_tensor("angle", input).dtype._differentiable
    return _angle_of(input if inexact else input.to(dtypes.defaults.floating))
