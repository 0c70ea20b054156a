"""The parts of a floating-point number: its sign, its exponent and its neighbours."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.dtypes import FLOAT
from ...core.op import Op
from ...core.tensor import Spec, Tensor, spec_like
from ...jit import maths
from ...kernels import casts
from .. import return_types
from ..arithmetic import with_scalar
from ..comparison import where
from ..family import REAL_KINDS, Family, Result, pointwise
from ..namespace import public
from ..repeated_writes import run_in_turns
from ..signs import flat

copysign = pointwise(
    with_scalar("copysign"),
    maths.copysign,
    "The size of `input` with the sign of `other`, whose zeros have signs too.",
    ufunc=np.copysign,
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self, out: grad * (self.sign() * out.sign()),
    other=flat,
)


def _check_real(common: dtypes.dtype, x: Tensor) -> None:
    if common.is_complex:
        raise NotImplementedError("signbit is not implemented for complex tensors.")


signbit = pointwise(
    "signbit(Tensor self)",
    lambda x: np.signbit(x) if x.dtype.kind == "f" else x < 0,
    "Whether each element is negative, counting -0.",
    result=Result.BOOL,
    check=_check_real,
    compiled=False,
    mutable=False,
)


def _check_step(common: dtypes.dtype, x: Tensor, values: Tensor) -> None:
    if common.is_complex:
        raise RuntimeError("heaviside is not yet implemented for complex tensors.")
    if x.dtype is not values.dtype:
        raise RuntimeError(
            "heaviside is not yet implemented for tensors with different dtypes: "
            f"got {x.dtype} and {values.dtype}"
        )


heaviside = pointwise(
    "heaviside(Tensor self, Tensor values)",
    lambda x, values: maths.where(x > 0, True, maths.where(x == 0, values, False)),
    "The step function: 1 where `input` is positive, `values` where it is zero, and otherwise 0.",
    kinds=REAL_KINDS,
    check=_check_step,
    self=flat,
    values=lambda grad, self: where(self == 0, grad, 0),
)

nextafter = pointwise(
    "nextafter(Tensor self, Tensor other)",
    np.nextafter,
    "The neighbour of `input` in the direction of `other`.",
    ufunc=np.nextafter,
    kinds=(FLOAT,),
    compiled=False,
    self=lambda grad, self, other: where(self != other, grad, 0),
    other=flat,
)


def _step(out: np.ndarray, a: np.ndarray, b: np.ndarray, compute: dtypes.dtype) -> None:
    """In the result's own dtype: a step in float32 would round back to a half type's `a`."""
    if not (a is out and run_in_turns(_step, out, a, b, compute)):
        np.nextafter(casts.cast(a, out.dtype), casts.cast(b, out.dtype), out)


for _op in (*nextafter.ops, *nextafter.in_place_ops):
    _op.kernel(_step)

_FARTHEST = 4096  # a shift that takes any float64 to zero or infinity


def _shifted(x: np.ndarray, exponent: np.ndarray) -> Any:
    """Exact for whole exponents, even if the power alone would overflow."""
    if x.dtype.kind == "c":
        return x * np.exp2(exponent)
    whole = np.where(np.isfinite(exponent), np.trunc(exponent), 0)
    shift = np.clip(whole, -_FARTHEST, _FARTHEST).astype(np.int32)
    return np.ldexp(x * np.exp2(exponent - whole), shift)


_ldexp: Family = pointwise(
    "ldexp.Tensor(Tensor self, Tensor other)",
    _shifted,
    None,
    result=Result.FLOAT,
    compiled=False,
    self=lambda grad, other: _ldexp(grad, other),
    other=lambda grad, out: grad * out * math.log(2),
)


@public(out=True)
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """`input * 2 ** other`."""
    return _ldexp(input, other)


@public()
def ldexp_(input: Tensor, other: Tensor) -> Tensor:
    """`ldexp` in place."""
    result: Tensor = _ldexp.in_place(input, other)
    return result


_FloatParts = return_types._define("frexp", "mantissa exponent")
_frexp = Op("frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)")
_frexp.differentiable_results = 1
_frexp.vjp(self=lambda grad, out1: _ldexp(grad, -out1))
_frexp.jvp(lambda tangents, out, x: (_ldexp(tangents[0], -out[1]), None))
_frexp.batch(_frexp.apply)


@_frexp.meta
def _(x: Tensor) -> tuple[Spec, Spec]:
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"torch.frexp() only supports floating-point dtypes, not {x.dtype}")
    mantissa = spec_like(x)
    return mantissa, Spec(mantissa.shape, dtypes.int32, mantissa.strides)


@_frexp.kernel
def _(outs: tuple[np.ndarray, np.ndarray], x: np.ndarray) -> None:
    for out, part in zip(outs, np.frexp(casts.widened(x))):
        casts.assign(out, np.asarray(part))


@public(out=True)
def frexp(input: Tensor) -> Any:
    """`(mantissa, exponent)` with `input = mantissa * 2 ** exponent`, and sizes in [1/2, 1)."""
    return _FloatParts(*_frexp(input))
