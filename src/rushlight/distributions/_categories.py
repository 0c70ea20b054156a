"""Distributions over a fixed set of categories."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core.tensor import Tensor
from . import constraints
from ._trials import Binomial, one_of
from .distribution import Distribution, Expandable
from .utils import lazy_property, logits_to_probs, probs_to_logits


class Categorical(Expandable):
    """A position along the last dimension of `probs` or `logits`. Neither need be normalised."""

    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _batched = {"probs": 1, "logits": 1}
    has_enumerate_support = True
    _param = property(lambda self: getattr(self, self._given))
    param_shape = property(lambda self: self._param.shape)
    mean = variance = property(lambda self: self._param.new_full(self.batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        ((self._given, given),) = one_of(probs, logits).items()
        if given.ndim < 1:
            raise ValueError(f"`{self._given}` parameter must be at least one-dimensional.")
        if probs is None:
            self.logits = given - given.logsumexp(-1, True)
        else:
            self.probs = given / given.sum(-1, True)
        self._num_events = given.shape[-1]
        super().__init__(given.shape[:-1], (), validate_args)

    @lazy_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs)

    @lazy_property
    def probs(self) -> Tensor:
        return logits_to_probs(self.logits)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> Any:
        return constraints.integer_interval(0, self._num_events - 1)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        if not math.prod(sample_shape):
            return self.probs.new_empty(self._extended_shape(sample_shape), dtype=rushlight.int64)
        rows = self.probs.detach().reshape(-1, self._num_events)
        drawn = rows.multinomial(math.prod(sample_shape), replacement=True)
        return drawn.t().reshape(self._extended_shape(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        shape = rushlight.broadcast_shapes(self._checked(value).shape, self._batch_shape)
        positions = value.long().expand(shape).unsqueeze(-1)
        return self.logits.expand(*shape, -1).gather(-1, positions).squeeze(-1)

    def entropy(self) -> Tensor:
        least = rushlight.finfo(self.logits.dtype).min
        return -(self.probs * self.logits.clamp(min=least)).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(
            rushlight.arange(self._num_events, device=self._param.device), expand
        )


class OverCategories(Expandable):
    """A distribution of vectors, with an element for each category of a `Categorical`."""

    arg_constraints = Categorical.arg_constraints
    _batched = {"_categorical": 0}
    probs = property(lambda self: self._categorical.probs)
    logits = property(lambda self: self._categorical.logits)
    _param = property(lambda self: self._categorical._param)
    param_shape = property(lambda self: self._param.shape)

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._categorical = Categorical(probs, logits, validate_args)
        Distribution.__init__(self, self.param_shape[:-1], self.param_shape[-1:], False)
        self._validate_args = self._categorical._validate_args

    def _one_hot(self, positions: Tensor) -> Tensor:
        each = rushlight.arange(self._event_shape[0], device=positions.device)
        return (positions.unsqueeze(-1) == each).to(self._param.dtype)


class OneHotCategorical(OverCategories):
    """`Categorical`, as a vector with a 1 at the chosen position."""

    support = constraints.one_hot
    has_enumerate_support = True
    mean = property(lambda self: self.probs)
    mode = property(lambda self: self._one_hot(self._categorical.mode))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self._one_hot(self._categorical.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._categorical.log_prob(self._checked(value).argmax(-1))

    def entropy(self) -> Tensor:
        return self._categorical.entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        like = self._param
        rows = rushlight.eye(self._event_shape[0], dtype=like.dtype, device=like.device)
        return self._enumerated(rows, expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """`OneHotCategorical`, whose `rsample` passes its gradient straight to `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(OverCategories):
    """How often each category comes up in `total_count` draws."""

    mean = property(lambda self: self.total_count * self.probs)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("inhomogeneous total_count is not supported")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        return constraints.multinomial(self.total_count)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        drawn = self._categorical.sample((self.total_count, *sample_shape)).movedim(0, -1)
        counts = drawn.new_zeros(self._extended_shape(sample_shape))
        return counts.scatter_add(-1, drawn, rushlight.ones_like(drawn)).to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        ways = (self._checked(value).sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1)
        unused = (value == 0) & (self.logits == -math.inf)
        return ways + (value * self.logits.where(~unused, 0.0)).sum(-1)

    def entropy(self) -> Tensor:
        n, each = self.total_count, Binomial(self.total_count, self.probs, validate_args=False)
        counts = each.enumerate_support(False)
        orders = (each.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return n * self._categorical.entropy() - math.lgamma(n + 1) + orders
