"""The ops that only `special` offers. They load with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.dtypes import FLOAT
from ...core.tensor import Tensor
from ...jit import maths
from ...kernels import polynomials, special
from ...kernels.special import ROOT_HALF, from_scipy
from ..comparison import where
from ..family import Family, Result, pointwise
from ..special import no_slope, over_argument
from .logarithms import times_logarithm

_ROOT_TAU = math.sqrt(math.tau)


def _real(schemas: str | Sequence[str], formula: Callable[..., Any], /, **more: Any) -> Family:
    listed = [schemas] if isinstance(schemas, str) else schemas
    named = [f"special_{schema}" for schema in listed]
    return pointwise(
        named, formula, None, result=Result.FLOAT, kinds=(FLOAT,), mutable=False, **more
    )


xlog1py = times_logarithm(
    "special_xlog1py", ("", ".other_scalar", ".self_scalar"), maths.log1p, -1, None
)

entr = _real(
    "entr(Tensor self)",
    lambda x: maths.where(x < 0, -math.inf, maths.where(x == 0, 0, -x * maths.log(x))),
    self=lambda grad, self: grad * (-1 - self.log()),
)

erfcx = _real(
    "erfcx(Tensor self)",
    special.erfcx,
    self=lambda grad, self, out: grad * (2 * self * out - 2 / math.sqrt(math.pi)),
)

ndtr = _real(
    "ndtr(Tensor self)",
    special.ndtr,
    self=lambda grad, self: grad * ((-0.5 * self * self).exp() / _ROOT_TAU),
)

ndtri = _real(
    "ndtri(Tensor self)",
    special.ndtri,
    self=lambda grad, out: grad * ((0.5 * out * out).exp() * _ROOT_TAU),
)


def _log_ndtr_gradient(grad: Tensor, self: Tensor, out: Tensor) -> Any:
    """The density over the distribution function. Their logarithms cancel in the lower tail."""
    lower = self < 0
    scaled = 2 / erfcx(where(lower, self, 0) * -ROOT_HALF)
    direct = where(lower, 0, -0.5 * self * self - out).exp()
    return grad * (where(lower, scaled, direct) / _ROOT_TAU)


log_ndtr = _real("log_ndtr(Tensor self)", special.log_ndtr, self=_log_ndtr_gradient)

i0e: Family = _real(
    "i0e(Tensor self)",
    special.i0e,
    self=lambda grad, self, out: grad * (i1e(self) - self.sign() * out),
)

i1e: Family = _real(
    "i1e(Tensor self)",
    special.i1e,
    self=lambda grad, self, out: grad * (i0e(self) - self.sign() * out - over_argument(out, self)),
)

zeta: Family = _real(
    [
        "zeta(Tensor self, Tensor other)",
        "zeta.other_scalar(Tensor self, Scalar other)",
        "zeta.self_scalar(Scalar self, Tensor other)",
    ],
    from_scipy("zeta", "special.zeta"),
    compiled=False,
    self=no_slope("zeta"),
    other=lambda grad, self, other: grad * -self * zeta(self + 1, other),
)

# As in PyTorch, the rest have no derivatives.

modified_bessel_i0 = _real("modified_bessel_i0(Tensor self)", lambda x: special.i0(x))
modified_bessel_i1 = _real("modified_bessel_i1(Tensor self)", lambda x: special.i1(x))
spherical_bessel_j0 = _real(
    "spherical_bessel_j0(Tensor x)",
    lambda x: maths.where(x == 0, 1, maths.where(maths.isinf(x), 0, maths.sin(x) / x)),
)


def _by_scipy(name: str, scipy_name: str, argument: str = "self") -> Family:
    formula = from_scipy(scipy_name, f"special.{name}")
    return _real(f"{name}(Tensor {argument})", formula, compiled=False)


airy_ai = _by_scipy("airy_ai", "airy", "x")
bessel_j0, bessel_j1 = _by_scipy("bessel_j0", "j0"), _by_scipy("bessel_j1", "j1")
bessel_y0, bessel_y1 = _by_scipy("bessel_y0", "y0"), _by_scipy("bessel_y1", "y1")
modified_bessel_k0 = _by_scipy("modified_bessel_k0", "k0")
modified_bessel_k1 = _by_scipy("modified_bessel_k1", "k1")
scaled_modified_bessel_k0 = _by_scipy("scaled_modified_bessel_k0", "k0e", "x")
scaled_modified_bessel_k1 = _by_scipy("scaled_modified_bessel_k1", "k1e", "x")


def _polynomial(name: str, evaluate: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Family:
    def formula(x: Any, n: Any) -> np.ndarray:
        return polynomials.on_operands(evaluate, x, n)

    schemas = [
        f"{name}(Tensor x, Tensor n)",
        f"{name}.n_scalar(Tensor x, Scalar n)",
        f"{name}.x_scalar(Scalar x, Tensor n)",
    ]
    return _real(schemas, formula, compiled=False)


#: By their public names.
POLYNOMIALS = {name: _polynomial(name, form) for name, form in polynomials.FORMS.items()}
