"""Distributions on the real line, and the uniform one."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.tensor import Tensor
from ..ops.sampling import _cauchy
from . import constraints
from ._positive import Chi2
from .distribution import Expandable, ExponentialFamily
from .utils import _standard_normal, lazy_property

LOG_ROOT_TAU = math.log(math.tau) / 2
Parameter = Tensor | float


class _Located(Expandable):
    """A symmetric distribution that `loc` shifts and `scale` stretches."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    loc: Tensor
    scale: Tensor
    mean = mode = property(lambda self: self.loc)

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self._take(validate_args, loc=loc, scale=scale)

    def _standardised(self, value: Tensor) -> Tensor:
        return (self._checked(value) - self.loc) / self.scale


class Normal(_Located, ExponentialFamily):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale**2)
    _natural_params = property(lambda self: (self.loc / self.variance, -0.5 / self.variance))
    _mean_carrier_measure = 0

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return self.loc + _standard_normal(shape, self.loc.dtype, self.loc.device) * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -0.5 * self._standardised(value).square() - self.scale.log() - LOG_ROOT_TAU

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 * (self._standardised(value) * -math.sqrt(0.5)).erfc()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * (2 * value - 1).erfinv() * math.sqrt(2)

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + LOG_ROOT_TAU)

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        linear, quadratic = natural_params
        return (-math.pi / quadratic).log() / 2 - linear**2 / (4 * quadratic)


class Cauchy(_Located):
    """The ratio of two normal numbers, with median `loc` and half width `scale`."""

    mean = property(lambda self: rushlight.full_like(self.loc, math.nan))
    variance = property(lambda self: rushlight.full_like(self.loc, math.inf))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.loc + _cauchy(self._blank(sample_shape, self.loc)) * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standardised(value).square().log1p() - self.scale.log() - math.log(math.pi)

    def cdf(self, value: Tensor) -> Tensor:
        return self._standardised(value).atan() / math.pi + 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * ((value - 0.5) * math.pi).tan()

    def entropy(self) -> Tensor:
        return self.scale.log() + math.log(4 * math.pi)


class Laplace(_Located):
    """A density that falls exponentially on both sides of `loc`, by e in each `scale`."""

    variance = property(lambda self: 2 * self.scale**2)

    def _from_signed(self, u: Tensor) -> Tensor:
        return self.loc - self.scale * u.sign() * (-u.abs()).log1p()

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        eps = rushlight.finfo(self.loc.dtype).eps
        return self._from_signed(self._fractions(sample_shape, self.loc) * (2 - eps) + (eps - 1))

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standardised(value).abs() - (2 * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        z = self._standardised(value)
        return 0.5 - 0.5 * z.sign() * (-z.abs()).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self._from_signed(2 * value - 1)

    def entropy(self) -> Tensor:
        return 1 + (2 * self.scale).log()


class StudentT(_Located):
    """Student's t distribution with `df` degrees of freedom."""

    arg_constraints = {"df": constraints.positive, **_Located.arg_constraints}
    df: Tensor
    mean = property(lambda self: self.loc.masked_fill(self.df <= 1, math.nan))

    def __init__(
        self,
        df: Parameter,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self._take(validate_args, df=df, loc=loc, scale=scale)

    @property
    def variance(self) -> Tensor:
        df = self.df.where(self.df > 2, 3.0)
        finite = self.scale**2 * df / (df - 2)
        return finite.masked_fill(self.df <= 2, math.inf).masked_fill(self.df <= 1, math.nan)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        noise = _standard_normal(self._extended_shape(sample_shape), self.df.dtype, self.df.device)
        spread = Chi2(self.df, validate_args=False).rsample(sample_shape) / self.df
        return self.loc + self.scale * noise * spread.rsqrt()

    def _log_total(self) -> Tensor:
        half = self.df / 2
        return (
            self.scale.log() + (math.pi * self.df).log() / 2 + half.lgamma() - (half + 0.5).lgamma()
        )

    def log_prob(self, value: Tensor) -> Tensor:
        excess = self._standardised(value).square() / self.df
        return -(self.df + 1) / 2 * excess.log1p() - self._log_total()

    def entropy(self) -> Tensor:
        half = self.df / 2
        return self._log_total() + (half + 0.5) * ((half + 0.5).digamma() - half.digamma())


class Uniform(Expandable):
    """Every number from `low` up to `high` alike."""

    has_rsample = True
    low: Tensor
    high: Tensor
    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    variance = property(lambda self: (self.high - self.low) ** 2 / 12)

    def __init__(self, low: Parameter, high: Parameter, validate_args: bool | None = None) -> None:
        self._take(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> dict[str, Any]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        return constraints.interval(self.low, self.high)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(self._fractions(sample_shape, self.low))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self.low <= self._checked(value)) & (self.high > value)
        return (-self.entropy()).where(inside, -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        return ((self._checked(value) - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


class GeneralizedPareto(_Located):
    """The excess over the threshold `loc`, whose tail is the heavier for a higher concentration."""

    arg_constraints = {**_Located.arg_constraints, "concentration": constraints.real}
    concentration: Tensor

    def __init__(
        self,
        loc: Parameter,
        scale: Parameter,
        concentration: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        self._take(validate_args, loc=loc, scale=scale, concentration=concentration)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        end = self.loc - self.scale / self.concentration
        return constraints.interval(self.loc, end.where(self.concentration < 0, math.inf))

    @property
    def mean(self) -> Tensor:
        exists = self.concentration < 1
        return (self.loc + self.scale / (1 - self.concentration * exists)).where(exists, math.nan)

    @property
    def variance(self) -> Tensor:
        exists = self.concentration < 0.5
        c = self.concentration * exists
        return (self.scale**2 / ((1 - c) ** 2 * (1 - 2 * c))).where(exists, math.nan)

    def _bent(self, bend: Any, x: Tensor) -> Tensor:
        """bend(c x) / c, which is x where the concentration c is 0."""
        flat = self.concentration.abs() <= 1e-8
        c = self.concentration.masked_fill(flat, 1)
        return x.where(flat, bend(c * x) / c)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(self._fractions(sample_shape, self.loc))

    def log_survival_function(self, value: Tensor) -> Tensor:
        """The logarithm of `1 - cdf(value)`."""
        return -self._bent(Tensor.log1p, self._standardised(value))

    def log_cdf(self, value: Tensor) -> Tensor:
        """The logarithm of `cdf(value)`."""
        return self.cdf(value).log()

    def log_prob(self, value: Tensor) -> Tensor:
        return (1 + self.concentration) * self.log_survival_function(value) - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return -self.log_survival_function(value).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * self._bent(Tensor.expm1, -(-value).log1p())

    def entropy(self) -> Tensor:
        return self.scale.log() + self.concentration + 1


class VonMises(Expandable):
    """Angles around `loc`, the closer for a higher `concentration`. The variance is circular."""

    arg_constraints = {"loc": constraints.real, "concentration": constraints.positive}
    support = constraints.real
    loc: Tensor
    concentration: Tensor
    mean = mode = property(lambda self: self.loc)

    def __init__(
        self, loc: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self._take(validate_args, loc=loc, concentration=concentration)

    @lazy_property
    def variance(self) -> Any:
        special = rushlight.special
        return 1 - special.i1e(self.concentration) / special.i0e(self.concentration)

    def log_prob(self, value: Tensor) -> Tensor:
        height = self.concentration * ((self._checked(value) - self.loc).cos() - 1)
        return height - (math.tau * rushlight.special.i0e(self.concentration)).log()

    @rushlight.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Draw angles from -π up to π, by the rejection method of Best and Fisher (1979)."""
        shape, k = self._extended_shape(sample_shape), self.concentration.double()
        tau = 1 + (1 + 4 * k**2).sqrt()
        rho = (tau - (2 * tau).sqrt()) / (2 * k)
        r = (1 / k + k).where(k < 1e-5, (1 + rho**2) / (2 * rho))
        angles = k.new_full(shape, math.nan)
        waiting = r.isfinite().expand(shape)
        while waiting.any():
            turn, level, side = rushlight.rand((3, *shape), dtype=k.dtype, device=k.device)
            z = (math.pi * turn).cos()
            cosine = (1 + r * z) / (r + z)
            c = k * (r - cosine)
            accepted = (c * (2 - c) > level) | ((c / level).log() + 1 >= c) | (r == 1)
            angles = ((side - 0.5).sign() * cosine.acos()).where(accepted, angles)
            waiting = waiting & ~accepted
        return ((angles + math.pi + self.loc) % math.tau - math.pi).to(self.loc.dtype)
