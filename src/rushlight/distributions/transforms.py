"""Invertible functions, with what it takes to carry a density through them."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.geometry import Size
from ..core.tensor import Tensor
from ..nn.functional import logsigmoid, pad, softplus
from . import constraints
from ._transform_bases import (
    CatTransform,
    ComposeTransform,
    IndependentTransform,
    StackTransform,
    Transform,
    check_rank,
    widened,
)
from ._transform_bases import _InverseTransform as _InverseTransform
from .distribution import Distribution
from .utils import _sum_rightmost, broadcast_all, tril_matrix_to_vec, vec_to_tril_matrix

__all__ = [
    "AbsTransform", "AffineTransform", "CatTransform", "ComposeTransform", "CorrCholeskyTransform",
    "CumulativeDistributionTransform", "ExpTransform", "IndependentTransform",
    "LowerCholeskyTransform", "PositiveDefiniteTransform", "PowerTransform", "ReshapeTransform",
    "SigmoidTransform", "SoftmaxTransform", "SoftplusTransform", "StackTransform",
    "StickBreakingTransform", "TanhTransform", "Transform", "identity_transform",
]  # fmt: skip

identity_transform = ComposeTransform([])


class _Fixed(Transform):
    """A transform with no parameters, so that all of its class are equal."""

    def _key(self) -> Any:
        return ()


class _Increasing(_Fixed):
    domain: Any = constraints.real
    bijective, sign = True, 1


def _inside_unit(p: Tensor) -> Tensor:
    limits = rushlight.finfo(p.dtype)
    return p.clamp(limits.tiny, 1 - limits.eps)


class ExpTransform(_Increasing):
    """y = exp(x)"""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Any:
        return x.exp()

    def _inverse(self, y: Tensor) -> Any:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return x


class SigmoidTransform(_Increasing):
    """y = 1 / (1 + exp(-x)), kept inside (0, 1)"""

    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Any:
        return _inside_unit(x.sigmoid())

    def _inverse(self, y: Tensor) -> Any:
        return _inside_unit(y).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return logsigmoid(x) + logsigmoid(-x)


class SoftplusTransform(_Increasing):
    """y = log(1 + exp(x))"""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Any:
        return softplus(x)

    def _inverse(self, y: Tensor) -> Any:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return logsigmoid(x)


def _log_tanh_slope(x: Tensor) -> Tensor:
    return logsigmoid(2 * x) + logsigmoid(-2 * x) + math.log(4)


class TanhTransform(_Increasing):
    """y = tanh(x). It rounds to ±1 early, so give it `cache_size=1`."""

    codomain = constraints.interval(-1.0, 1.0)

    def _call(self, x: Tensor) -> Any:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Any:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return _log_tanh_slope(x)


class AbsTransform(_Fixed):
    """y = |x|"""

    domain, codomain = constraints.real, constraints.positive

    def _call(self, x: Tensor) -> Any:
        return x.abs()

    def _inverse(self, y: Tensor) -> Any:
        return y


class _Broadcasting(Transform):
    bijective = True

    def forward_shape(self, shape: Any) -> Any:
        return rushlight.broadcast_shapes(shape, *(getattr(p, "shape", ()) for p in self._key()))

    inverse_shape = forward_shape


class PowerTransform(_Broadcasting):
    """y = x ** exponent"""

    domain = codomain = constraints.positive
    sign = property(lambda self: self.exponent.sign())

    def __init__(self, exponent: Tensor | float, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    def _key(self) -> Any:
        return (self.exponent,)

    def _call(self, x: Tensor) -> Any:
        return x**self.exponent

    def _inverse(self, y: Tensor) -> Any:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return (self.exponent * y / x).abs().log()


class AffineTransform(_Broadcasting):
    """y = loc + scale * x, for values that span `event_dim` dimensions"""

    domain = codomain = property(lambda self: widened(constraints.real, self._event_dim))

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.loc, self.scale, self._event_dim = loc, scale, event_dim

    @property
    def sign(self) -> Any:
        scale = self.scale
        return scale.sign() if isinstance(scale, Tensor) else (scale > 0) - (scale < 0)

    def _key(self) -> Any:
        return self.loc, self.scale

    def _call(self, x: Tensor) -> Any:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Any:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        scale = self.scale if isinstance(self.scale, Tensor) else x.new_full((), self.scale)
        each = scale.abs().log().expand(rushlight.broadcast_shapes(x.shape, scale.shape))
        return _sum_rightmost(each, self._event_dim)


class CumulativeDistributionTransform(Transform):
    """y = distribution.cdf(x)"""

    domain = property(lambda self: self.distribution.support)
    codomain = constraints.unit_interval
    bijective, sign = True, 1

    def __init__(self, distribution: Distribution, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.distribution = distribution

    def _call(self, x: Tensor) -> Any:
        return self.distribution.cdf(x)

    def _inverse(self, y: Tensor) -> Any:
        return self.distribution.icdf(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return self.distribution.log_prob(x)


def _with_tail(shape: Any, old: Size, new: Size) -> Size:
    check_rank(shape, len(old))
    cut = len(shape) - len(old)
    if tuple(shape[cut:]) != old:
        raise ValueError(f"Shape mismatch: expected {old} but got {shape[cut:]}")
    return Size((*shape[:cut], *new))


class ReshapeTransform(Transform):
    """Gives the last dimensions, which have `in_shape`, the shape `out_shape`."""

    domain = property(lambda self: constraints.independent(constraints.real, len(self.in_shape)))
    codomain = property(lambda self: constraints.independent(constraints.real, len(self.out_shape)))
    bijective = True

    def __init__(self, in_shape: Any, out_shape: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.in_shape, self.out_shape = Size(in_shape), Size(out_shape)
        if self.in_shape.numel() != self.out_shape.numel():
            raise ValueError("in_shape, out_shape have different numbers of elements")

    def _call(self, x: Tensor) -> Any:
        return x.reshape(self.forward_shape(x.shape))

    def _inverse(self, y: Tensor) -> Any:
        return y.reshape(self.inverse_shape(y.shape))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return x.new_zeros(_with_tail(x.shape, self.in_shape, Size()))

    def forward_shape(self, shape: Any) -> Any:
        return _with_tail(shape, self.in_shape, self.out_shape)

    def inverse_shape(self, shape: Any) -> Any:
        return _with_tail(shape, self.out_shape, self.in_shape)


class _ToSimplex(_Fixed):
    domain, codomain = constraints.real_vector, constraints.simplex
    _added = 0  # to the length of the vector

    def forward_shape(self, shape: Any) -> Any:
        check_rank(shape, 1)
        return Size((*shape[:-1], shape[-1] + self._added))

    def inverse_shape(self, shape: Any) -> Any:
        check_rank(shape, 1)
        return Size((*shape[:-1], shape[-1] - self._added))


class SoftmaxTransform(_ToSimplex):
    """y = softmax(x), which is not one to one."""

    def _call(self, x: Tensor) -> Any:
        return x.softmax(-1)

    def _inverse(self, y: Tensor) -> Any:
        return y.log()


class StickBreakingTransform(_ToSimplex):
    """Each number breaks a share off what is left of 1. Zeros give equal shares."""

    bijective, _added = True, 1

    @staticmethod
    def _log_pieces_left(x: Tensor) -> Tensor:
        return rushlight.arange(x.shape[-1], 0, -1, dtype=x.dtype, device=x.device).log()

    def _call(self, x: Tensor) -> Any:
        shares = _inside_unit((x - self._log_pieces_left(x)).sigmoid())
        return pad(shares, (0, 1), value=1) * pad((1 - shares).cumprod(-1), (1, 0), value=1)

    def _inverse(self, y: Tensor) -> Any:
        broken, left = y[..., :-1], y[..., 1:].flip(-1).cumsum(-1).flip(-1)
        left = left.clamp(min=rushlight.finfo(y.dtype).tiny)
        return broken.log() - left.log() + self._log_pieces_left(broken)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return (y[..., :-1].log() + logsigmoid(self._log_pieces_left(x) - x)).sum(-1)


class CorrCholeskyTransform(Transform):
    """From D (D - 1) / 2 numbers to the Cholesky factor of a correlation matrix of D rows.

    Along a row, each element is tanh(x) times the length that those before it have left.
    """

    domain, codomain = constraints.real_vector, constraints.corr_cholesky
    bijective = True

    @staticmethod
    def _squares_left(y: Tensor) -> Tensor:
        return y.square().flip(-1).cumsum(-1).flip(-1)

    def _call(self, x: Tensor) -> Any:
        eps = rushlight.finfo(x.dtype).eps
        shares = vec_to_tril_matrix(x.tanh().clamp(eps - 1, 1 - eps), diag=-1)
        left = pad((1 - shares[..., :-1] ** 2).sqrt().cumprod(-1), (1, 0), value=1)
        return (shares + rushlight.eye(left.shape[-1], dtype=x.dtype, device=x.device)) * left

    def _inverse(self, y: Tensor) -> Any:
        elements, left = (tril_matrix_to_vec(t, diag=-1) for t in (y, self._squares_left(y)))
        return (elements / left.sqrt()).atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor, intermediates: Any = None) -> Any:
        left = tril_matrix_to_vec(self._squares_left(y), diag=-1)
        return (left.log() / 2 + _log_tanh_slope(x)).sum(-1)

    def forward_shape(self, shape: Any) -> Any:
        check_rank(shape, 1)
        size = (1 + math.isqrt(1 + 8 * shape[-1])) // 2
        if size * (size - 1) != 2 * shape[-1]:
            raise ValueError("Input is not a flattened lower-diagonal number")
        return Size((*shape[:-1], size, size))

    def inverse_shape(self, shape: Any) -> Any:
        check_rank(shape, 2)
        if shape[-2] != shape[-1]:
            raise ValueError("Input is not square")
        return Size((*shape[:-2], shape[-1] * (shape[-1] - 1) // 2))


class LowerCholeskyTransform(_Fixed):
    """A matrix's lower triangle, with the exponentials of its diagonal."""

    domain: Any = constraints.independent(constraints.real, 2)
    codomain: Any = constraints.lower_cholesky

    def _call(self, x: Tensor) -> Any:
        return x.tril(-1) + x.diagonal(0, -2, -1).exp().diag_embed()

    def _inverse(self, y: Tensor) -> Any:
        return y.tril(-1) + y.diagonal(0, -2, -1).log().diag_embed()


class PositiveDefiniteTransform(LowerCholeskyTransform):
    """The matrix whose Cholesky factor `LowerCholeskyTransform` gives."""

    codomain = constraints.positive_definite

    def _call(self, x: Tensor) -> Any:
        factor = super()._call(x)
        return factor @ factor.mT

    def _inverse(self, y: Tensor) -> Any:
        return super()._inverse(rushlight.linalg.cholesky(y))
