"""The named distributions that are transforms of others."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.tensor import Tensor
from ..nn.functional import logsigmoid
from . import constraints, transforms
from ._categories import Categorical, OverCategories
from ._compound import TransformedDistribution, delegated
from ._positive import Exponential, Gamma, log_beta
from ._real import Cauchy, Normal, Uniform
from ._trials import Trials
from .distribution import Distribution
from .transforms import AffineTransform, ExpTransform, PowerTransform
from .utils import broadcast_all, clamp_probs, euler_constant

Parameter = Tensor | float
_LOCATED = Normal.arg_constraints


def _positive(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, constraints.positive)


class LogNormal(TransformedDistribution):
    """Numbers whose logarithms are `Normal(loc, scale)`."""

    arg_constraints, support, has_rsample = _LOCATED, constraints.positive, True
    loc, scale = delegated("loc"), delegated("scale")
    mean = property(lambda self: (self.loc + self.scale**2 / 2).exp())
    mode = property(lambda self: (self.loc - self.scale**2).exp())
    variance = property(lambda self: (self.scale**2).expm1() * self.mean**2)

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    def entropy(self) -> Any:
        return self.base_dist.entropy() + self.loc


class LogisticNormal(TransformedDistribution):
    """Vectors of probabilities, which stick breaking makes from one fewer normal numbers."""

    arg_constraints, support, has_rsample = _LOCATED, constraints.simplex, True
    loc = property(lambda self: self.base_dist.base_dist.loc)
    scale = property(lambda self: self.base_dist.base_dist.scale)

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        base = Normal(loc, scale, validate_args)
        base = base if base.batch_shape else base.expand((1,))
        super().__init__(base, transforms.StickBreakingTransform(), validate_args)


class _Folded(TransformedDistribution):
    arg_constraints, support, has_rsample = _positive("scale"), constraints.nonnegative, True
    scale = delegated("scale")
    mode = property(lambda self: rushlight.zeros_like(self.scale))
    _unfolded: Any

    def __init__(self, scale: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(self._unfolded(0, scale, False), transforms.AbsTransform(), validate_args)

    def log_prob(self, value: Tensor) -> Tensor:
        doubled = self.base_dist.log_prob(self._checked(value)) + math.log(2)
        return doubled.where(value >= 0, -math.inf)

    def cdf(self, value: Tensor) -> Any:
        return 2 * self.base_dist.cdf(self._checked(value)) - 1

    def icdf(self, prob: Tensor) -> Any:
        return self.base_dist.icdf((prob + 1) / 2)

    def entropy(self) -> Any:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(_Folded):
    """The absolute value of `Normal(0, scale)`."""

    _unfolded = Normal
    mean = property(lambda self: self.scale * math.sqrt(2 / math.pi))
    variance = property(lambda self: self.scale**2 * (1 - 2 / math.pi))


class HalfCauchy(_Folded):
    """The absolute value of `Cauchy(0, scale)`."""

    _unfolded = Cauchy
    mean = variance = delegated("variance")


class Gumbel(TransformedDistribution):
    """The limit of the greatest of many numbers, with its mode at `loc`."""

    arg_constraints, support = _LOCATED, constraints.real
    mean = property(lambda self: self.loc + euler_constant * self.scale)
    mode = property(lambda self: self.loc)
    variance = property(lambda self: (math.pi * self.scale) ** 2 / 6)

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        limits, log = rushlight.finfo(self.loc.dtype), ExpTransform().inv
        base = Uniform(rushlight.full_like(self.loc, limits.tiny), 1 - limits.eps, False)
        steps = [log, AffineTransform(0, -1), log, AffineTransform(self.loc, -self.scale)]
        super().__init__(base, steps, validate_args)

    def log_prob(self, value: Tensor) -> Tensor:
        z = (self.loc - self._checked(value)) / self.scale
        return z - z.exp() - self.scale.log()

    def cdf(self, value: Tensor) -> Any:
        return (-((self.loc - self._checked(value)) / self.scale).exp()).exp()

    def entropy(self) -> Tensor:
        return self.scale.log() + (1 + euler_constant)


class Pareto(TransformedDistribution):
    """Numbers from `scale` up, whose tail falls as x ** -alpha."""

    arg_constraints = _positive("alpha", "scale")
    mode = property(lambda self: self.scale)

    def __init__(
        self, scale: Parameter, alpha: Parameter, validate_args: bool | None = None
    ) -> None:
        self.scale, self.alpha = broadcast_all(scale, alpha)
        steps = [ExpTransform(), AffineTransform(0, self.scale)]
        super().__init__(Exponential(self.alpha, False), steps, validate_args)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        return constraints.greater_than_eq(self.scale)

    @property
    def mean(self) -> Tensor:
        return self.alpha * self.scale / (self.alpha - 1).clamp(min=0)

    @property
    def variance(self) -> Tensor:
        a = self.alpha.clamp(min=2)
        return (self.scale / (a - 1)) ** 2 * a / (a - 2)

    def entropy(self) -> Tensor:
        return (self.scale / self.alpha).log() + 1 + 1 / self.alpha


class Weibull(TransformedDistribution):
    """Lifetimes, which pass x with probability exp(-(x / scale) ** concentration)."""

    arg_constraints, support = _positive("scale", "concentration"), constraints.positive
    mean = property(lambda self: self._moment(1))
    variance = property(lambda self: self._moment(2) - self._moment(1) ** 2)

    def __init__(
        self, scale: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self.scale, self.concentration = broadcast_all(scale, concentration)
        steps = [PowerTransform(1 / self.concentration), AffineTransform(0, self.scale)]
        super().__init__(Exponential(rushlight.ones_like(self.scale), False), steps, validate_args)

    def _moment(self, n: int) -> Tensor:
        return self.scale**n * (1 + n / self.concentration).lgamma().exp()

    @property
    def mode(self) -> Tensor:
        return self.scale * (1 - 1 / self.concentration) ** (1 / self.concentration)

    def entropy(self) -> Tensor:
        k = self.concentration
        return 1 + euler_constant * (1 - 1 / k) + (self.scale / k).log()


class Kumaraswamy(TransformedDistribution):
    """Like `Beta`, with the cdf 1 - (1 - x ** concentration1) ** concentration0."""

    arg_constraints = _positive("concentration1", "concentration0")
    support, has_rsample = constraints.unit_interval, True
    mean = property(lambda self: self._moment(1))
    variance = property(lambda self: self._moment(2) - self._moment(1) ** 2)

    def __init__(
        self,
        concentration1: Parameter,
        concentration0: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        a, b = self.concentration1, self.concentration0 = broadcast_all(
            concentration1, concentration0
        )
        steps = [PowerTransform(1 / b), AffineTransform(1.0, -1.0), PowerTransform(1 / a)]
        super().__init__(Uniform(rushlight.zeros_like(a), 1.0, False), steps, validate_args)

    def _moment(self, n: int) -> Tensor:
        return (
            self.concentration0 * log_beta(1 + n / self.concentration1, self.concentration0).exp()
        )

    @property
    def mode(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return (((a - 1) / (a * b - 1)) ** (1 / a)).where((a >= 1) & (b >= 1), math.nan)

    def entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return 1 - 1 / b + (1 - 1 / a) * ((b + 1).digamma() + euler_constant) - (a * b).log()


class InverseGamma(TransformedDistribution):
    """The reciprocal of `Gamma(concentration, rate)`."""

    arg_constraints = _positive("concentration", "rate")
    support, has_rsample = constraints.positive, True
    concentration, rate = delegated("concentration"), delegated("rate")
    mean = property(lambda self: self.rate / (self.concentration - 1).clamp(min=0))
    mode = property(lambda self: self.rate / (self.concentration + 1))
    variance = property(lambda self: self.mean**2 / (self.concentration - 2).clamp(min=0))

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        base = Gamma(concentration, rate, validate_args)
        super().__init__(base, PowerTransform(base.rate.new_full((), -1)), validate_args)

    def entropy(self) -> Any:
        a = self.concentration
        return a + self.rate.log() + a.lgamma() - (1 + a) * a.digamma()


class LogitRelaxedBernoulli(Trials):
    """The logit of a `RelaxedBernoulli`."""

    support, has_rsample = constraints.real, True

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Any = ()) -> Any:
        noise = clamp_probs(self._fractions(sample_shape, self._param)).logit()
        return (noise + clamp_probs(self.probs).logit()) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        z = self.logits - self._checked(value) * self.temperature
        return logsigmoid(z) + logsigmoid(-z) + broadcast_all(self.temperature, z)[0].log()


class ExpRelaxedCategorical(OverCategories):
    """The logarithm of a `RelaxedOneHotCategorical`."""

    support, has_rsample = constraints.real_vector, True

    def __init__(
        self,
        temperature: Parameter,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Any = ()) -> Any:
        waits = -clamp_probs(self._fractions(sample_shape, self._param)).log()
        return ((self.logits - waits.log()) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Any:
        count, scores = self._event_shape[0], self.logits - self._checked(value) * self.temperature
        log_heat = rushlight.as_tensor(self.temperature, dtype=scores.dtype).log()
        return scores.log_softmax(-1).sum(-1) + (count - 1) * log_heat + math.lgamma(count)


class _Relaxed(TransformedDistribution):
    has_rsample = True
    temperature, probs, logits = map(delegated, ("temperature", "probs", "logits"))
    _base: Any
    _squash: Any

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base: Distribution = self._base(temperature, probs, logits, validate_args)
        super().__init__(base, self._squash(), False)
        self._validate_args = base._validate_args


class RelaxedBernoulli(_Relaxed):
    """A smooth `Bernoulli`, whose samples near 0 and 1 as the `temperature` falls."""

    arg_constraints, support = Trials.arg_constraints, constraints.unit_interval
    _base, _squash = LogitRelaxedBernoulli, transforms.SigmoidTransform


class RelaxedOneHotCategorical(_Relaxed):
    """A smooth `OneHotCategorical`, also known as the Gumbel softmax."""

    arg_constraints, support = Categorical.arg_constraints, constraints.simplex
    _base, _squash = ExpRelaxedCategorical, ExpTransform
