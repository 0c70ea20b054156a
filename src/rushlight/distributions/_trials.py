"""Distributions of counts, and of trials that succeed or fail."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.tensor import Tensor
from ..nn.functional import binary_cross_entropy_with_logits, logsigmoid
from . import constraints
from ._positive import Gamma
from .distribution import Expandable, ExponentialFamily
from .utils import (
    _all_true,
    broadcast_all,
    clamp_probs,
    lazy_property,
    logits_to_probs,
    probs_to_logits,
)

Parameter = Tensor | float


def one_of(probs: Any, logits: Any) -> dict[str, Any]:
    if (probs is None) == (logits is None):
        raise ValueError("Either `probs` or `logits` must be specified, but not both.")
    return {"logits": logits} if probs is None else {"probs": probs}


class Trials(Expandable):
    """A distribution that is given the chance of a success as `probs` or as `logits`."""

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    _param = property(lambda self: getattr(self, self._given))
    param_shape = property(lambda self: self._param.shape)

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args)

    def _take_chance(self, probs: Any, logits: Any, validate_args: Any, **counts: Any) -> None:
        given = one_of(probs, logits)
        (self._given,) = given
        self._take(validate_args, **given, **counts)
        for name in counts:
            setattr(self, name, getattr(self, name).to(self._param.dtype))

    @lazy_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs, is_binary=True)

    @lazy_property
    def probs(self) -> Tensor:
        return logits_to_probs(self.logits, is_binary=True)

    def _log_chance(self, successes: Any, failures: Any) -> Tensor:
        """Of one sequence of outcomes. An impossible outcome that never happens costs nothing."""
        least = rushlight.finfo(self.logits.dtype).min
        hit, miss = (logsigmoid(z).clamp(min=least) for z in (self.logits, -self.logits))
        return successes * hit + failures * miss


class Bernoulli(Trials, ExponentialFamily):
    """1 with probability `probs`, and otherwise 0."""

    support = constraints.boolean
    has_enumerate_support = True
    mean = property(lambda self: self.probs)
    variance = property(lambda self: self.probs * (1 - self.probs))
    _natural_params = property(lambda self: (self.probs.logit(),))
    _mean_carrier_measure = 0

    @property
    def mode(self) -> Any:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return rushlight.bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast_all(self.logits, self._checked(value))
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return -self._log_chance(self.probs, 1 - self.probs)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(self._param.new_tensor([0, 1]), expand)

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return -logsigmoid(-natural_params[0])


class Geometric(Trials):
    """The number of failures before the first success."""

    support = constraints.nonnegative_integer
    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: rushlight.zeros_like(self.probs))
    variance = property(lambda self: self.mean / self.probs)

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        if self._validate_args and probs is not None and not _all_true(self.probs > 0):
            raise ValueError(
                f"Expected parameter probs of distribution {self!r} to be positive but found "
                f"invalid values:\n{self.probs}"
            )

    def sample(self, sample_shape: Any = ()) -> Tensor:
        p = self.probs.detach()
        u = self._fractions(sample_shape, p).clamp(min=rushlight.finfo(p.dtype).tiny)
        return (u.log() / (-p).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        p = self.probs
        harmless = (p == 1) & (self._checked(value) == 0)
        return value * (-p).where(~harmless, 0.0).log1p() + p.log()

    def entropy(self) -> Tensor:
        return -self._log_chance(1, self.mean)


class Binomial(Trials):
    """The number of successes in `total_count` trials."""

    arg_constraints = {"total_count": constraints.nonnegative_integer, **Trials.arg_constraints}
    has_enumerate_support = True
    total_count: Tensor
    mean = property(lambda self: self.total_count * self.probs)
    mode = property(lambda s: ((s.total_count + 1) * s.probs).floor().minimum(s.total_count))
    variance = property(lambda self: self.mean * (1 - self.probs))

    def __init__(
        self,
        total_count: Parameter = 1,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args, total_count=total_count)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> Any:
        return constraints.integer_interval(0, self.total_count)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        count, chance = (t.detach().expand(shape) for t in (self.total_count, self.probs))
        return rushlight.binomial(count, chance)

    def log_prob(self, value: Tensor) -> Tensor:
        n, failures = self.total_count, self.total_count - self._checked(value)
        ways = (n + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return ways + self._log_chance(value, failures)

    def entropy(self) -> Tensor:
        logs = self.log_prob(self.enumerate_support(False))
        return -(logs.exp() * logs).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        n = int(self.total_count.max())
        if self.total_count.min() != n:
            raise NotImplementedError("Inhomogeneous total count not supported here")
        values = rushlight.arange(n + 1, dtype=self._param.dtype, device=self._param.device)
        return self._enumerated(values, expand)


class NegativeBinomial(Trials):
    """The number of successes before `total_count` failures."""

    arg_constraints = {
        "total_count": constraints.nonnegative,
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer
    total_count: Tensor
    mean = property(lambda self: self.total_count * self.logits.exp())
    mode = property(lambda s: ((s.total_count - 1) * s.logits.exp()).floor().clamp(min=0))
    variance = property(lambda self: self.mean / (-self.logits).sigmoid())

    def __init__(
        self,
        total_count: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args, total_count=total_count)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        rates = Gamma(self.total_count, (-self.logits).exp(), validate_args=False)
        return rushlight.poisson(rates.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        n = self.total_count
        trials = n + self._checked(value)
        ways = (trials.lgamma() - (value + 1).lgamma() - n.lgamma()).masked_fill(trials == 0, 0)
        return ways + self._log_chance(value, n)


class Poisson(Expandable, ExponentialFamily):
    """The number of independent events, when `rate` are expected."""

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Tensor
    mean = variance = property(lambda self: self.rate)
    mode = property(lambda self: self.rate.floor())
    _natural_params = property(lambda self: (self.rate.log(),))

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._take(validate_args, rate=rate)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return rushlight.poisson(self.rate.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        rate, value = broadcast_all(self.rate, self._checked(value))
        return value.xlogy(rate) - rate - (value + 1).lgamma()

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return natural_params[0].exp()


class ContinuousBernoulli(Trials, ExponentialFamily):
    """A density from 0 to 1, in proportion to probs ** x * (1 - probs) ** (1 - x).

    Its formulas are 0 / 0 at probs = 0.5, so series serve between the two `lims`.
    """

    support = constraints.unit_interval
    has_rsample = True
    _natural_params = property(lambda self: (self.logits,))
    _mean_carrier_measure = 0

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._lims = lims
        if probs is not None:
            self.probs = clamp_probs(self.probs)

    @lazy_property
    def probs(self) -> Tensor:
        return clamp_probs(self.logits.sigmoid())

    def _either(self, formula: Any, series: Any, logits: Tensor | None = None) -> Tensor:
        """A function of the logits, in float64, since the formulas cancel near the limits too."""
        logits = self.logits if logits is None else logits
        z, p = logits.double(), logits.detach().sigmoid()
        near = (p > self._lims[0]) & (p <= self._lims[1])
        return series(z).where(near, formula(z.masked_fill(near, 1))).to(logits.dtype)

    @property
    def mean(self) -> Tensor:
        return self._either(lambda z: 0.5 / (z / 2).tanh() + 0.5 - 1 / z, lambda z: 0.5 + z / 12)

    @property
    def variance(self) -> Tensor:
        return self._either(
            lambda z: z**-2 - (2 * (z / 2).sinh()) ** -2, lambda z: 1 / 12 - z**2 / 240
        )

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return self._either(
            lambda z: z.clamp(min=0) + (-(-z.abs()).expm1() / z.abs()).log(),
            lambda z: z / 2 + z**2 / 24,
            *natural_params,
        )

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(self._fractions(sample_shape, self._param))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(value) * self.logits - self._log_normalizer(self.logits)

    def cdf(self, value: Tensor) -> Tensor:
        x = self._checked(value).clamp(0, 1)
        return self._either(
            lambda z: (z * x).expm1() / z.expm1(), lambda z: x - z * x * (1 - x) / 2
        )

    def icdf(self, value: Tensor) -> Tensor:
        u = value
        return self._either(
            lambda z: (u * z.expm1()).log1p() / z, lambda z: u + z * u * (1 - u) / 2
        )

    def entropy(self) -> Tensor:
        return self._log_normalizer(self.logits) - self.mean * self.logits
