"""The base classes of distributions."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import rushlight

from ..core.geometry import Size
from ..core.tensor import Tensor
from . import constraints
from .utils import _all_true, broadcast_all, lazy_property

__all__ = ["Distribution"]


def _unknown(what: str) -> Any:
    def refuse(self: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not implement {what}")

    return refuse


class Distribution:
    """A batch of distributions. A sample has `sample_shape + batch_shape + event_shape`."""

    has_rsample: Any = False
    has_enumerate_support: Any = False
    _validate_args = __debug__

    arg_constraints: Any = property(_unknown("arg_constraints"), doc="Each parameter's set.")
    support: Any = property(_unknown("support"), doc="The set that samples lie in.")
    mean: Any = property(_unknown("mean"), doc="The expected value.")
    mode: Any = property(_unknown("mode"), doc="The likeliest value.")
    variance: Any = property(_unknown("variance"), doc="The variance of each element.")

    def __init__(
        self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if not self._validate_args:
            return
        for name, allowed in self._declared("arg_constraints", {}).items():
            is_lazy = isinstance(getattr(type(self), name, None), lazy_property)
            if constraints.is_dependent(allowed) or (is_lazy and name not in vars(self)):
                continue
            value = getattr(self, name)
            if not _all_true(allowed.check(value)):
                raise ValueError(
                    f"Expected parameter {name} ({_described(value)}) of distribution {self!r} to "
                    f"satisfy the constraint {allowed!r}, but found invalid values:\n{value}"
                )

    def _declared(self, name: str, otherwise: Any) -> Any:
        try:
            return getattr(self, name)
        except NotImplementedError:
            return otherwise

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Choose whether distributions check their parameters, and the values given to them."""
        if value not in (True, False):
            raise ValueError(f"set_default_validate_args takes a bool, not {value!r}")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Size:
        """The shape of the batch of distributions."""
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        """The shape of one value."""
        return self._event_shape

    @property
    def stddev(self) -> Any:
        """The standard deviation of each element."""
        return self.variance.sqrt()

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        """The same distributions in a larger batch, which shares their parameters' memory."""
        return _unknown("expand")(self)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Draw values, with no history."""
        with rushlight.no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """Draw values that are differentiable in the parameters."""
        return _unknown("rsample")(self)

    def sample_n(self, n: int) -> Tensor:
        """The older form of `sample((n,))`."""
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density, or the probability, of each value."""
        return _unknown("log_prob")(self)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of at most `value`."""
        return _unknown("cdf")(self)

    def icdf(self, value: Tensor) -> Tensor:
        """The inverse of `cdf`."""
        return _unknown("icdf")(self)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible value, along a first dimension, for each of the batch if `expand`."""
        return _unknown("enumerate_support")(self)

    def entropy(self) -> Tensor:
        """The entropy, in nats."""
        return _unknown("entropy")(self)

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""
        return self.entropy().exp()

    def _extended_shape(self, sample_shape: Any = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _validate_sample(self, value: Any) -> None:
        if not isinstance(value, Tensor):
            raise ValueError("The value argument to log_prob must be a Tensor")
        shape, whole = value.shape, self._extended_shape()
        if shape[max(len(shape) - len(self._event_shape), 0) :] != self._event_shape:
            raise ValueError(
                f"The right-most size of value must match event_shape: {shape} vs "
                f"{self._event_shape}."
            )
        if any(a != b and 1 not in (a, b) for a, b in zip(shape[::-1], whole[::-1])):
            raise ValueError(
                f"Value is not broadcastable with batch_shape+event_shape: {shape} vs {whole}."
            )
        support = self._declared("support", None)
        if support is not None and not _all_true(support.check(value)):
            raise ValueError(
                f"Expected value argument ({_described(value)}) to be within the support "
                f"({support!r}) of the distribution {self!r}, but found invalid values:\n{value}"
            )

    def _checked(self, value: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _get_checked_instance(self, cls: type, _instance: Any = None) -> Any:
        if _instance is not None:
            return _instance
        if type(self).__init__ is not cls.__init__:  # type: ignore[misc]
            raise NotImplementedError(
                f"Subclass {type(self).__name__} of {cls.__name__} that defines a custom __init__ "
                "method must also define a custom .expand() method."
            )
        return object.__new__(type(self))

    def __repr__(self) -> str:
        held = [
            (k, vars(self)[k]) for k in self._declared("arg_constraints", {}) if k in vars(self)
        ]
        parts = [f"{name}: {t if t.numel() == 1 else t.shape}" for name, t in held]
        return f"{type(self).__name__}({', '.join(parts)})"


def _described(value: Tensor) -> str:
    return f"{type(value).__name__} of shape {tuple(value.shape)}"


class Expandable(Distribution):
    """A distribution whose `expand` follows from `_batched`."""

    #: The attributes, tensors or distributions, whose first dimensions are the batch. Each comes
    #: with the number of its further dimensions. By default they are the parameters.
    _batched: ClassVar[dict[str, int]] = {}

    def _take(self, validate_args: bool | None, **parameters: Any) -> None:
        """Set up a distribution of numbers, whose parameters broadcast against each other."""
        tensors = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, tensors))
        Distribution.__init__(self, tensors[0].shape, (), validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        ours = next(c for c in type(self).__mro__ if c.__module__.startswith(f"{__package__}."))
        new: Self = self._get_checked_instance(ours, _instance)
        batched = self._batched or dict.fromkeys(self.arg_constraints, 0)
        for name, value in vars(self).items():
            if name in batched:
                shape = value.batch_shape if isinstance(value, Distribution) else value.shape
                value = value.expand((*batch_shape, *shape[len(shape) - batched[name] :]))
                vars(new)[name] = value
            elif not isinstance(getattr(type(self), name, None), lazy_property):
                vars(new).setdefault(name, value)
        new._batch_shape = Size(batch_shape)
        return new

    def _blank(self, sample_shape: Any, like: Tensor) -> Tensor:
        return like.new_empty(self._extended_shape(sample_shape))

    def _fractions(self, sample_shape: Any, like: Tensor) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return rushlight.rand(shape, dtype=like.dtype, device=like.device)

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        values = values.view(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(-1, *self._extended_shape()) if expand else values


class ExponentialFamily(Distribution):
    """A density of the form exp(<t(x), θ> - F(θ) + k(x)).

    Given θ, F and the mean of k, it derives the entropy and the KL divergence.
    """

    _natural_params: Any = property(_unknown("_natural_params"))
    _mean_carrier_measure: Any = property(_unknown("_mean_carrier_measure"))

    def _log_normalizer(self, *natural_params: Any) -> Tensor:
        return _unknown("_log_normalizer")(self)

    def _tangent_plane(self, point: Any) -> Tensor:
        """F's tangent plane at these natural parameters, evaluated at `point`."""
        own = tuple(self._natural_params)
        height, pull_back = rushlight.func.vjp(self._log_normalizer, *own)
        for slope, here, there in zip(pull_back(rushlight.ones_like(height)), own, point):
            rise = slope * (there - here)
            extra = here.ndim - len(self._batch_shape)
            height = height + (rise.flatten(-extra).sum(-1) if extra > 0 else rise)
        result: Tensor = height
        return result

    def entropy(self) -> Tensor:
        origin = [0] * len(self._natural_params)
        return self._tangent_plane(origin) - self._mean_carrier_measure
