"""Special functions. SciPy serves Airy's, Bessel's J, Y and K, `zeta` and the incomplete gamma."""

from __future__ import annotations

from collections.abc import Sequence

from .core import dtypes
from .core.tensor import Tensor
from .ops import elementary, rounding
from .ops import special as _shared
from .ops.mathematical import logarithms
from .ops.mathematical import special_functions as _own
from .ops.mathematical.results import deliver
from .ops.namespace import FUNCTIONS, publish_module

__all__ = [
    "airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "chebyshev_polynomial_t",
    "chebyshev_polynomial_u", "chebyshev_polynomial_v", "chebyshev_polynomial_w", "digamma", "entr",
    "erf", "erfc", "erfcx", "erfinv", "exp2", "expit", "expm1", "gammainc", "gammaincc", "gammaln",
    "hermite_polynomial_h", "hermite_polynomial_he", "i0", "i0e", "i1", "i1e",
    "laguerre_polynomial_l", "legendre_polynomial_p", "log1p", "log_ndtr", "log_softmax", "logit",
    "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0",
    "modified_bessel_k1", "multigammaln", "ndtr", "ndtri", "polygamma", "psi", "round",
    "scaled_modified_bessel_k0", "scaled_modified_bessel_k1", "shifted_chebyshev_polynomial_t",
    "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy",
    "zeta",
]  # fmt: skip


def airy_ai(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The Airy function Ai."""
    return deliver("airy_ai", out, _own.airy_ai(x))


def bessel_j0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The Bessel function of the first kind, of order 0."""
    return deliver("bessel_j0", out, _own.bessel_j0(input))


def bessel_j1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The Bessel function of the first kind, of order 1."""
    return deliver("bessel_j1", out, _own.bessel_j1(input))


def bessel_y0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The Bessel function of the second kind, of order 0."""
    return deliver("bessel_y0", out, _own.bessel_y0(input))


def bessel_y1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The Bessel function of the second kind, of order 1."""
    return deliver("bessel_y1", out, _own.bessel_y1(input))


def chebyshev_polynomial_t(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Chebyshev's polynomial of the first kind, of degree `n`."""
    return deliver("chebyshev_polynomial_t", out, _own.POLYNOMIALS["chebyshev_polynomial_t"](x, n))


def chebyshev_polynomial_u(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Chebyshev's polynomial of the second kind, of degree `n`."""
    return deliver("chebyshev_polynomial_u", out, _own.POLYNOMIALS["chebyshev_polynomial_u"](x, n))


def chebyshev_polynomial_v(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Chebyshev's polynomial of the third kind, of degree `n`."""
    return deliver("chebyshev_polynomial_v", out, _own.POLYNOMIALS["chebyshev_polynomial_v"](x, n))


def chebyshev_polynomial_w(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Chebyshev's polynomial of the fourth kind, of degree `n`."""
    return deliver("chebyshev_polynomial_w", out, _own.POLYNOMIALS["chebyshev_polynomial_w"](x, n))


def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The derivative of `gammaln`."""
    return deliver("digamma", out, _shared.digamma(input))


def entr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`-input * log(input)`: 0 at 0, and `-inf` below."""
    return deliver("entr", out, _own.entr(input))


def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The error function."""
    return deliver("erf", out, _shared.erf(input))


def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 - erf(input)`, accurate for large inputs."""
    return deliver("erfc", out, _shared.erfc(input))


def erfcx(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(input ** 2) * erfc(input)`, without overflow."""
    return deliver("erfcx", out, _own.erfcx(input))


def erfinv(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `erf`."""
    return deliver("erfinv", out, _shared.erfinv(input))


def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """2 to the power of each element."""
    return deliver("exp2", out, elementary.exp2(input))


def expit(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return deliver("expit", out, FUNCTIONS["sigmoid"](input))


def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""
    return deliver("expm1", out, elementary.expm1(input))


def gammainc(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The regularised lower incomplete gamma function of shape `input`, at `other`."""
    return deliver("gammainc", out, _shared.igamma(input, other))


def gammaincc(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 - gammainc(input, other)`, accurate in the upper tail."""
    return deliver("gammaincc", out, _shared.igammac(input, other))


def gammaln(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The logarithm of the gamma function's absolute value."""
    return deliver("gammaln", out, _shared.lgamma(input))


def hermite_polynomial_h(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """The physicists' Hermite polynomial of degree `n`."""
    return deliver("hermite_polynomial_h", out, _own.POLYNOMIALS["hermite_polynomial_h"](x, n))


def hermite_polynomial_he(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """The probabilists' Hermite polynomial of degree `n`."""
    return deliver("hermite_polynomial_he", out, _own.POLYNOMIALS["hermite_polynomial_he"](x, n))


def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return deliver("i0", out, _shared.i0(input))


def i0e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(-abs(input)) * i0(input)`."""
    return deliver("i0e", out, _own.i0e(input))


def i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
    return deliver("i1", out, _shared.i1(input))


def i1e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(-abs(input)) * i1(input)`."""
    return deliver("i1e", out, _own.i1e(input))


def laguerre_polynomial_l(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Laguerre's polynomial of degree `n`."""
    return deliver("laguerre_polynomial_l", out, _own.POLYNOMIALS["laguerre_polynomial_l"](x, n))


def legendre_polynomial_p(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """Legendre's polynomial of degree `n`."""
    return deliver("legendre_polynomial_p", out, _own.POLYNOMIALS["legendre_polynomial_p"](x, n))


def log1p(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`log(1 + input)`, accurate near 0."""
    return deliver("log1p", out, elementary.log1p(input))


def log_ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`log(ndtr(input))`, accurate in both tails."""
    return deliver("log_ndtr", out, _own.log_ndtr(input))


def log_softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`log(softmax(input, dim))`, without underflow."""
    result: Tensor = FUNCTIONS["log_softmax"](input, dim, dtype=dtype)
    return result


def logit(input: Tensor, eps: float | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `expit`. Given `eps`, `input` is first kept that far inside 0 and 1."""
    return deliver("logit", out, logarithms.logit(input, eps))


def logsumexp(
    input: Tensor, dim: int | Sequence[int], keepdim: bool = False, *, out: Tensor | None = None
) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, without overflow."""
    return deliver("logsumexp", out, FUNCTIONS["logsumexp"](input, dim, keepdim))


def modified_bessel_i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return deliver("modified_bessel_i0", out, _own.modified_bessel_i0(input))


def modified_bessel_i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
    return deliver("modified_bessel_i1", out, _own.modified_bessel_i1(input))


def modified_bessel_k0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the second kind, of order 0."""
    return deliver("modified_bessel_k0", out, _own.modified_bessel_k0(input))


def modified_bessel_k1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the second kind, of order 1."""
    return deliver("modified_bessel_k1", out, _own.modified_bessel_k1(input))


def multigammaln(input: Tensor, p: int, *, out: Tensor | None = None) -> Tensor:
    """The logarithm of the gamma function of dimension `p`."""
    return deliver("multigammaln", out, _shared.mvlgamma(input, p))


def ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The standard normal distribution function."""
    return deliver("ndtr", out, _own.ndtr(input))


def ndtri(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `ndtr`."""
    return deliver("ndtri", out, _own.ndtri(input))


def polygamma(n: int, input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return deliver("polygamma", out, _shared.polygamma(n, input))


def psi(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The derivative of `gammaln`."""
    return deliver("psi", out, _shared.digamma(input))


def round(input: Tensor, *, decimals: int = 0, out: Tensor | None = None) -> Tensor:
    """The nearest number with `decimals` places. Halves go to the even neighbour."""
    return deliver("round", out, rounding.round(input, decimals=decimals))


def scaled_modified_bessel_k0(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(x) * modified_bessel_k0(x)`."""
    return deliver("scaled_modified_bessel_k0", out, _own.scaled_modified_bessel_k0(x))


def scaled_modified_bessel_k1(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(x) * modified_bessel_k1(x)`."""
    return deliver("scaled_modified_bessel_k1", out, _own.scaled_modified_bessel_k1(x))


def shifted_chebyshev_polynomial_t(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """`chebyshev_polynomial_t(2 * x - 1, n)`."""
    return deliver(
        "shifted_chebyshev_polynomial_t",
        out,
        _own.POLYNOMIALS["shifted_chebyshev_polynomial_t"](x, n),
    )


def shifted_chebyshev_polynomial_u(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """`chebyshev_polynomial_u(2 * x - 1, n)`."""
    return deliver(
        "shifted_chebyshev_polynomial_u",
        out,
        _own.POLYNOMIALS["shifted_chebyshev_polynomial_u"](x, n),
    )


def shifted_chebyshev_polynomial_v(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """`chebyshev_polynomial_v(2 * x - 1, n)`."""
    return deliver(
        "shifted_chebyshev_polynomial_v",
        out,
        _own.POLYNOMIALS["shifted_chebyshev_polynomial_v"](x, n),
    )


def shifted_chebyshev_polynomial_w(
    x: Tensor | float, n: Tensor | float, *, out: Tensor | None = None
) -> Tensor:
    """`chebyshev_polynomial_w(2 * x - 1, n)`."""
    return deliver(
        "shifted_chebyshev_polynomial_w",
        out,
        _own.POLYNOMIALS["shifted_chebyshev_polynomial_w"](x, n),
    )


def sinc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""
    return deliver("sinc", out, elementary.sinc(input))


def softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`."""
    result: Tensor = FUNCTIONS["softmax"](input, dim, dtype=dtype)
    return result


def spherical_bessel_j0(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`sin(x) / x`, and 1 at 0."""
    return deliver("spherical_bessel_j0", out, _own.spherical_bessel_j0(x))


def xlog1py(input: Tensor | float, other: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0, unless `other` is NaN."""
    return deliver("xlog1py", out, _own.xlog1py(input, other))


def xlogy(input: Tensor | float, other: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0, unless `other` is NaN."""
    return deliver("xlogy", out, logarithms.xlogy(input, other))


def zeta(input: Tensor | float, other: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    """Hurwitz's zeta function: the sum of `(k + other) ** -input` over k from 0."""
    return deliver("zeta", out, _own.zeta(input, other))


publish_module(__name__)
