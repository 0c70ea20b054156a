"""The gamma distribution, and those that are made from it."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.tensor import Tensor
from ..ops.rejection import _sample_dirichlet, _standard_gamma
from ..ops.sampling import _exponential
from . import constraints
from .distribution import Distribution, Expandable, ExponentialFamily
from .utils import broadcast_all

Parameter = Tensor | float


def log_beta(a: Tensor, b: Tensor) -> Tensor:
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def _above_zero(x: Tensor) -> Tensor:
    """Samples that have underflowed, at the least normal number, with their gradients kept."""
    tiny = rushlight.finfo(x.dtype).tiny
    return x.where(x >= tiny, x + (tiny - x.detach()))


class Exponential(Expandable, ExponentialFamily):
    """The wait for an event that happens `rate` times in each unit of time."""

    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    rate: Tensor
    mean = stddev = property(lambda self: self.rate.reciprocal())
    mode = property(lambda self: rushlight.zeros_like(self.rate))
    variance = property(lambda self: self.rate**-2)
    _natural_params = property(lambda self: (-self.rate,))
    _mean_carrier_measure = 0

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._take(validate_args, rate=rate)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return _exponential(self._blank(sample_shape, self.rate)) / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        return self.rate.log() - self.rate * self._checked(value)

    def cdf(self, value: Tensor) -> Tensor:
        return -(-self.rate * self._checked(value)).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return -(-value).log1p() / self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return -(-natural_params[0]).log()


class Gamma(Expandable, ExponentialFamily):
    """A density in proportion to x ** (concentration - 1) * exp(-rate * x)."""

    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    _batched = {"concentration": 0, "rate": 0}
    support = constraints.nonnegative
    has_rsample = True
    concentration: Tensor
    rate: Tensor
    mean = property(lambda self: self.concentration / self.rate)
    mode = property(lambda self: (self.concentration - 1).clamp(min=0) / self.rate)
    variance = property(lambda self: self.concentration / self.rate**2)
    _natural_params = property(lambda self: (self.concentration - 1, -self.rate))
    _mean_carrier_measure = 0

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        self._take(validate_args, concentration=concentration, rate=rate)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        shapes = self.concentration.expand(self._extended_shape(sample_shape))
        return _above_zero(_standard_gamma(shapes) / self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        a, rate = self.concentration, self.rate
        value = self._checked(rushlight.as_tensor(value, dtype=rate.dtype, device=rate.device))
        return (a - 1).xlogy(value) - rate * value + a * rate.log() - a.lgamma()

    def cdf(self, value: Tensor) -> Tensor:
        return self.concentration.igamma(self.rate * self._checked(value))

    def entropy(self) -> Tensor:
        a = self.concentration
        return a + a.lgamma() - (a - 1) * a.digamma() - self.rate.log()

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        a, rate = natural_params[0] + 1, -natural_params[1]
        return a.lgamma() - a * rate.log()


class Chi2(Gamma):
    """The sum of the squares of `df` normal numbers."""

    arg_constraints = {"df": constraints.positive}
    df = property(lambda self: 2 * self.concentration)

    def __init__(self, df: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)


class FisherSnedecor(Expandable):
    """The F distribution: the ratio of two chi-squared numbers, each over its `df`."""

    arg_constraints = {"df1": constraints.positive, "df2": constraints.positive}
    support = constraints.positive
    has_rsample = True
    df1: Tensor
    df2: Tensor

    def __init__(self, df1: Parameter, df2: Parameter, validate_args: bool | None = None) -> None:
        self._take(validate_args, df1=df1, df2=df2)

    @property
    def mean(self) -> Tensor:
        n = self.df2.where(self.df2 > 2, math.nan)
        return n / (n - 2)

    @property
    def mode(self) -> Tensor:
        m, n = self.df1, self.df2
        return ((m - 2) * n / (m * (n + 2))).where(m > 2, math.nan)

    @property
    def variance(self) -> Tensor:
        m, n = self.df1, self.df2.where(self.df2 > 4, math.nan)
        return 2 * (n / (n - 2)) ** 2 * (m + n - 2) / (m * (n - 4))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        above, below = (
            Gamma(df / 2, df, False).rsample(sample_shape) for df in (self.df1, self.df2)
        )
        return _above_zero(above / below)

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.df1 / 2, self.df2 / 2
        odds = self._checked(value) * (a / b)
        return a * odds.log() - (a + b) * odds.log1p() - value.log() - log_beta(a, b)


class Dirichlet(Expandable, ExponentialFamily):
    """Vectors of probabilities, with a density in proportion to Π x ** (concentration - 1)."""

    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    _batched = {"concentration": 1}
    support = constraints.simplex
    has_rsample = True
    mean = property(lambda self: self.concentration / self.concentration.sum(-1, True))
    _natural_params = property(lambda self: (self.concentration,))

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        if concentration.ndim < 1:
            raise ValueError("`concentration` parameter must be at least one-dimensional.")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    @property
    def variance(self) -> Any:
        return self.mean * (1 - self.mean) / (self.concentration.sum(-1, True) + 1)

    @property
    def mode(self) -> Tensor:
        a = self.concentration
        excess = (a - 1).clamp(min=0)
        corner = rushlight.arange(a.shape[-1], device=a.device) == a.argmax(-1, True)
        return corner.to(a.dtype).where((a < 1).all(-1, True), excess / excess.sum(-1, True))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return _sample_dirichlet(self.concentration.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        a = self.concentration
        return (a - 1).xlogy(self._checked(value)).sum(-1) - self._log_normalizer(a)

    def _mean_logs(self) -> Tensor:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()

    def entropy(self) -> Tensor:
        a = self.concentration
        return self._log_normalizer(a) - ((a - 1) * self._mean_logs()).sum(-1)

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        (a,) = natural_params
        return a.lgamma().sum(-1) - a.sum(-1).lgamma()


class Beta(Expandable, ExponentialFamily):
    """A density in proportion to x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)."""

    arg_constraints = dict.fromkeys(("concentration1", "concentration0"), constraints.positive)
    _batched = {"_dirichlet": 0}
    support = constraints.unit_interval
    has_rsample = True
    concentration1 = property(lambda self: self._dirichlet.concentration[..., 0])
    concentration0 = property(lambda self: self._dirichlet.concentration[..., 1])
    mean = property(lambda self: self._dirichlet.mean[..., 0])
    mode = property(lambda self: self._dirichlet.mode[..., 0])
    variance = property(lambda self: self._dirichlet.variance[..., 0])
    _natural_params = property(lambda self: (self.concentration1, self.concentration0))

    def __init__(
        self,
        concentration1: Parameter,
        concentration0: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        pair = rushlight.stack(broadcast_all(concentration1, concentration0), -1)
        self._dirichlet = Dirichlet(pair, validate_args=False)
        Distribution.__init__(self, pair.shape[:-1], (), validate_args)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(rushlight.stack([self._checked(value), 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return log_beta(*natural_params)
