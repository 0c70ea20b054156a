"""The Kullback-Leibler divergence, by the classes of the two distributions."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import rushlight

from ..core.tensor import Tensor
from ._categories import Categorical, OneHotCategorical
from ._compound import Independent, TransformedDistribution
from ._derived import Gumbel, HalfNormal, Pareto
from ._matrices import LowRankMultivariateNormal, MultivariateNormal, _batch_mahalanobis, whitened
from ._positive import Beta, Dirichlet, Exponential, Gamma
from ._real import LOG_ROOT_TAU, Cauchy, Laplace, Normal, Uniform
from ._trials import Bernoulli, Binomial, ContinuousBernoulli, Geometric, Poisson
from .distribution import Distribution, ExponentialFamily
from .utils import _all_true, _sum_rightmost, euler_constant

__all__ = ["kl_divergence", "register_kl"]

Rule = Callable[[Any, Any], Any]
_KL_REGISTRY: dict[tuple[type, type], Rule] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """Decorate the function that gives `kl_divergence(p, q)` for these classes and subclasses."""
    for kind in (type_p, type_q):
        if not (isinstance(kind, type) and issubclass(kind, Distribution)):
            raise TypeError(f"Expected a Distribution subclass but got {kind}")

    def register(rule: Rule) -> Rule:
        _KL_REGISTRY[type_p, type_q] = rule
        _rule_for.cache_clear()
        return rule

    return register


@cache
def _rule_for(p: type, q: type) -> Rule:
    known = [pair for pair in product(p.__mro__, q.__mro__) if pair in _KL_REGISTRY]
    if not known:
        raise NotImplementedError(
            f"No KL(p || q) is implemented for p type {p.__name__} and q type {q.__name__}"
        )
    nearest_q = min(known, key=lambda pair: q.__mro__.index(pair[1]))
    if _KL_REGISTRY[nearest_q] is not _KL_REGISTRY[known[0]]:
        warnings.warn(
            f"Ambiguous kl_divergence({p.__name__}, {q.__name__}). Please "
            f"register_kl({known[0][0].__name__}, {nearest_q[1].__name__})",
            RuntimeWarning,
            stacklevel=3,
        )
    return _KL_REGISTRY[known[0]]


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean of `p.log_prob(x) - q.log_prob(x)` for x from `p`, for each of the batch."""
    kinds: Any = type(p), type(q)
    result: Tensor = _rule_for(*kinds)(p, q)
    return result


def _refuse(p: Any, q: Any, reason: str) -> NotImplementedError:
    return NotImplementedError(f"KL({type(p).__name__} || {type(q).__name__}) needs {reason}")


# Two of one kind


@register_kl(ExponentialFamily, ExponentialFamily)
def _bregman(p: Any, q: Any) -> Any:
    if type(p) is not type(q):
        raise _refuse(p, q, "a rule of its own, since the families differ")
    return q._log_normalizer(*q._natural_params) - p._tangent_plane(q._natural_params)


def _terms(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    """p log(p / q), also where either is 0."""
    log_ratio = log_ratio.where((p > 0) & (q > 0), 0.0)
    return (p * log_ratio).masked_fill((q == 0) & (p > 0), math.inf)


@register_kl(Bernoulli, Bernoulli)
def _one_trial(p: Any, q: Any) -> Any:
    hit, miss = (p._log_chance(*outcome) - q._log_chance(*outcome) for outcome in ((1, 0), (0, 1)))
    return _terms(p.probs, q.probs, hit) + _terms(1 - p.probs, 1 - q.probs, miss)


@register_kl(Binomial, Binomial)
def _(p: Any, q: Any) -> Any:
    if not _all_true(p.total_count >= q.total_count):
        raise _refuse(p, q, "q.total_count to be at most p.total_count")
    return (p.total_count * _one_trial(p, q)).masked_fill(p.total_count > q.total_count, math.inf)


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _(p: Any, q: Any) -> Any:
    return _terms(p.probs, q.probs, p.logits - q.logits).sum(-1)


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Any, q: Any) -> Any:
    a, b = p.concentration, q.concentration
    return q._log_normalizer(b) - p._log_normalizer(a) + ((a - b) * p._mean_logs()).sum(-1)


@register_kl(Normal, Normal)
def _normals(p: Any, q: Any) -> Any:
    ratio = p.scale / q.scale
    return (ratio**2 + ((p.loc - q.loc) / q.scale) ** 2 - 1) / 2 - ratio.log()


@register_kl(Cauchy, Cauchy)
def _(p: Any, q: Any) -> Any:
    return (((p.scale + q.scale) ** 2 + (p.loc - q.loc) ** 2) / (4 * p.scale * q.scale)).log()


@register_kl(Independent, Independent)
def _(p: Any, q: Any) -> Any:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise _refuse(p, q, "the same reinterpreted_batch_ndims")
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _(p: Any, q: Any) -> Any:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise _refuse(p, q, "the same transforms and event_shape")
    return kl_divergence(p.base_dist, q.base_dist)


register_kl(Beta, Beta)(lambda p, q: _dirichlets(p._dirichlet, q._dirichlet))
register_kl(HalfNormal, HalfNormal)(lambda p, q: _normals(p.base_dist, q.base_dist))
register_kl(Geometric, Geometric)(lambda p, q: -p.entropy() - q._log_chance(1, p.mean))
register_kl(Poisson, Poisson)(lambda p, q: p.rate.xlogy(p.rate / q.rate) - p.rate + q.rate)
register_kl(Bernoulli, Poisson)(lambda p, q: q.rate - p.probs.xlogy(q.rate) - p.entropy())


def _gaussians(p: Any, q: Any) -> Any:
    if p.event_shape != q.event_shape:
        raise ValueError(
            f"KL divergence needs one event shape, not {p.event_shape}, {q.event_shape}"
        )
    is_full, offset = isinstance(p, MultivariateNormal), p.loc - q.loc
    # The covariance of p is the square of `root`, plus `extra` on the diagonal.
    root, extra = (p._unbroadcasted_scale_tril, None) if is_full else (p._factor, p._diagonal)
    if isinstance(q, MultivariateNormal):
        factor = q._unbroadcasted_scale_tril
        spread = whitened(factor, root).square().sum((-2, -1)) + _batch_mahalanobis(factor, offset)
        precisions = None if is_full else q.precision_matrix.diagonal(0, -2, -1)
    else:
        explained = (q._correction @ root).square().sum((-2, -1))
        spread = (root.square().sum(-1) / q._diagonal).sum(-1) - explained + q._distances(offset)
        precisions = 1 / q._diagonal - q._correction.square().sum(-2)
    if extra is not None:
        spread = spread + (precisions * extra).sum(-1)
    return spread / 2 + q._log_total() - p.entropy()


for _pair in product((MultivariateNormal, LowRankMultivariateNormal), repeat=2):
    register_kl(*_pair)(_gaussians)


# The rest are -entropy(p) - E[q.log_prob(x)], from a few facts about p.


def _span(d: Any) -> tuple[Any, Any]:
    support = d.support
    return getattr(support, "lower_bound", -math.inf), getattr(support, "upper_bound", math.inf)


def _mean_log_between(low: Tensor, high: Tensor) -> Tensor:
    return (high.xlogy(high) - low.xlogy(low)) / (high - low) - 1


def _mean_log(p: Any) -> Any:
    """E[log x]"""
    if isinstance(p, Uniform):
        return _mean_log_between(p.low, p.high)
    if isinstance(p, Beta):
        return p._dirichlet._mean_logs()[..., 0]
    if isinstance(p, Pareto):
        return p.scale.log() + 1 / p.alpha
    return (p.concentration.digamma() if isinstance(p, Gamma) else -euler_constant) - p.rate.log()


def _mean_decay(p: Any, loc: Tensor, scale: Tensor) -> Any:
    """E[exp((loc - x) / scale)]"""
    if isinstance(p, Normal):
        return ((loc - p.loc) / scale + (p.scale / scale) ** 2 / 2).exp()
    if isinstance(p, Gumbel):
        return ((loc - p.loc) / scale + (1 + p.scale / scale).lgamma()).exp()
    if isinstance(p, Uniform):
        width = (p.high - p.low) / scale
        return ((loc - p.low) / scale).exp() * -(-width).expm1() / width
    shape = p.concentration if isinstance(p, Gamma) else 1
    return (loc / scale - shape * (1 / (p.rate * scale)).log1p()).exp()


def _mean_distance(p: Any, point: Tensor) -> Any:
    """E|x - point|, for a Laplace or normal p"""
    gap = (p.loc - point).abs()
    if isinstance(p, Laplace):
        return gap + p.scale * (-gap / p.scale).exp()
    z = gap / (p.scale * math.sqrt(2))
    return gap * z.erf() + p.scale * math.sqrt(2 / math.pi) * (-(z**2)).exp()


def _surprise(p: Any, q: Any) -> Any:
    """-E[q.log_prob(x)], wherever the support of q holds that of p"""
    if isinstance(q, Normal):
        return (
            (p.variance + (p.mean - q.loc) ** 2) / (2 * q.variance) + q.scale.log() + LOG_ROOT_TAU
        )
    if isinstance(q, Uniform):
        return q.entropy()
    if isinstance(q, Exponential):
        return q.rate * p.mean - q.rate.log()
    if isinstance(q, Gamma):
        a = q.concentration
        return q.rate * p.mean - (a - 1) * _mean_log(p) + a.lgamma() - a * q.rate.log()
    if isinstance(q, Gumbel):
        return (p.mean - q.loc) / q.scale + _mean_decay(p, q.loc, q.scale) + q.scale.log()
    if isinstance(q, Laplace):
        return _mean_distance(p, q.loc) / q.scale + (2 * q.scale).log()
    if isinstance(q, Pareto):
        return (q.alpha + 1) * _mean_log(p) - q.alpha.log() - q.alpha * q.scale.log()
    if isinstance(q, Beta):
        a, b = q.concentration1, q.concentration0
        logs = (a - 1) * _mean_log(p) + (b - 1) * _mean_log_between(1 - p.high, 1 - p.low)
        return q._log_normalizer(a, b) - logs
    return q._log_normalizer(q.logits) - p.mean * q.logits


def _by_moments(p: Any, q: Any) -> Any:
    divergence = _surprise(p, q) - p.entropy()
    (low, high), (least, most) = _span(p), _span(q)
    outside = rushlight.as_tensor((low < least) | (high > most), device=divergence.device)
    return divergence.masked_fill(outside, math.inf)


def _infinite(p: Any, q: Any) -> Any:
    """For a p that has values where q has none."""
    return p.mean.new_full(rushlight.broadcast_shapes(p.batch_shape, q.batch_shape), math.inf)


_UNIT = (Beta, ContinuousBernoulli)
_BOUNDED = (*_UNIT, Uniform)
_BOUNDED_BELOW = (*_BOUNDED, Exponential, Gamma, Pareto)
_FINITE: dict[type, tuple[type, ...]] = {
    Beta: (ContinuousBernoulli, Exponential, Gamma, Normal, Uniform),
    ContinuousBernoulli: (ContinuousBernoulli, Exponential, Normal, Uniform),
    Exponential: (Exponential, Gamma, Gumbel, Normal),
    Gamma: (Exponential, Gamma, Gumbel, Normal),
    Gumbel: (Gumbel, Normal),
    Laplace: (Laplace, Normal),
    Normal: (Gumbel, Laplace),
    Pareto: (Exponential, Gamma, Normal, Pareto),
    Uniform: (*_BOUNDED_BELOW, Gumbel, Normal),
}
for _ps, _qs in (
    (_UNIT, (Pareto,)),
    ((Exponential, Gamma), (*_BOUNDED, Pareto)),
    ((Gumbel, Laplace, Normal), _BOUNDED_BELOW),
    ((Pareto,), _BOUNDED),
    ((Poisson,), (Bernoulli, Binomial)),
):
    _KL_REGISTRY |= dict.fromkeys(product(_ps, _qs), _infinite)
_KL_REGISTRY |= {(p, q): _by_moments for p, qs in _FINITE.items() for q in qs}
