"""Distributions that are made from any others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight

from ..core.tensor import Tensor
from . import constraints
from ._categories import Categorical
from ._transform_bases import ComposeTransform, Transform, widened
from .distribution import Distribution, Expandable
from .utils import _sum_rightmost


def delegated(name: str, to: str = "base_dist") -> Any:
    return property(lambda self: getattr(getattr(self, to), name))


class Independent(Expandable):
    """`base_distribution`, with the last dimensions of its batch counted as part of one value."""

    arg_constraints: Any = {}
    mean, mode, variance, has_rsample = map(delegated, ("mean", "mode", "variance", "has_rsample"))

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        kept = len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        if kept < 0:
            raise ValueError(
                "Expected reinterpreted_batch_ndims <= len(base_distribution.batch_shape), actual "
                f"{reinterpreted_batch_ndims} vs {len(base_distribution.batch_shape)}"
            )
        self.base_dist, self.reinterpreted_batch_ndims = (
            base_distribution,
            reinterpreted_batch_ndims,
        )
        shape = base_distribution._extended_shape()
        super().__init__(shape[:kept], shape[kept:], validate_args)

    @property
    def _batched(self) -> Any:  # type: ignore[override]
        return {"base_dist": self.reinterpreted_batch_ndims}

    @property
    def has_enumerate_support(self) -> Any:
        return not self.reinterpreted_batch_ndims and self.base_dist.has_enumerate_support

    @constraints.dependent_property
    def support(self) -> Any:
        return widened(self.base_dist.support, len(self._event_shape))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            raise NotImplementedError("Enumeration over cartesian product is not implemented")
        return self.base_dist.enumerate_support(expand)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(Expandable):
    """The samples of `base_distribution`, passed through each of `transforms` in turn."""

    arg_constraints: Any = {}
    has_rsample = delegated("has_rsample")

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        parts = [transforms] if isinstance(transforms, Transform) else transforms
        if not (isinstance(parts, list) and all(isinstance(t, Transform) for t in parts)):
            raise ValueError(f"transforms must be a Transform or a list of them, not {transforms}")
        base, whole = base_distribution, ComposeTransform(parts)
        before, own_rank = base._extended_shape(), len(base.event_shape)
        rank_in, rank_out = whole.domain.event_dim, whole.codomain.event_dim
        if len(before) < rank_in:
            raise ValueError(
                f"base_distribution needs to have shape with size at least {rank_in}, but got "
                f"{before}."
            )
        after = whole.forward_shape(before)
        # A transform's parameters may make the batch larger, and each member needs its own draw.
        if (needed := whole.inverse_shape(after)) != before:
            base = base.expand(needed[: len(needed) - own_rank])
        self.base_dist = Independent(base, rank_in - own_rank) if rank_in > own_rank else base
        self.transforms = parts
        cut = len(after) - rank_out - max(own_rank - rank_in, 0)
        super().__init__(after[:cut], after[cut:], validate_args)

    @property
    def _batched(self) -> Any:  # type: ignore[override]
        return dict.fromkeys([*self.arg_constraints, "base_dist"], 0)

    @constraints.dependent_property(is_discrete=False)
    def support(self) -> Any:
        if not self.transforms:
            return self.base_dist.support
        return widened(self.transforms[-1].codomain, len(self._event_shape))

    def sample(self, sample_shape: Any = ()) -> Any:
        with rushlight.no_grad():
            return ComposeTransform(self.transforms)(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Any = ()) -> Any:
        return ComposeTransform(self.transforms)(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        y, rank = self._checked(value), len(self._event_shape)
        stretch: Any = 0.0
        for part in reversed(self.transforms):
            x, spare = part.inv(y), rank - part.codomain.event_dim
            stretch = stretch + _sum_rightmost(part.log_abs_det_jacobian(x, y), spare)
            y, rank = x, spare + part.domain.event_dim
        density: Tensor = self.base_dist.log_prob(y) - stretch
        return density

    def _facing(self, p: Tensor) -> Any:
        """A probability, or 1 minus it where the transforms reverse the order."""
        sign = ComposeTransform(self.transforms).sign
        return p if type(sign) is int and sign == 1 else 0.5 + sign * (p - 0.5)

    def cdf(self, value: Tensor) -> Any:
        return self._facing(self.base_dist.cdf(ComposeTransform(self.transforms).inv(value)))

    def icdf(self, value: Tensor) -> Any:
        return ComposeTransform(self.transforms)(self.base_dist.icdf(self._facing(value)))


class MixtureSameFamily(Expandable):
    """`mixture_distribution` picks along the last batch dimension of `component_distribution`."""

    arg_constraints: Any = {}
    _batched = {"_mixture_distribution": 0, "_component_distribution": 1}
    mixture_distribution = property(lambda self: self._mixture_distribution)
    component_distribution = property(lambda self: self._component_distribution)

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        mix, parts = mixture_distribution, component_distribution
        if not (isinstance(mix, Categorical) and isinstance(parts, Distribution)):
            raise ValueError("MixtureSameFamily takes a Categorical and then a Distribution")
        if parts.batch_shape[-1:] != (mix._num_events,):
            raise ValueError(
                f"`mixture_distribution` has {mix._num_events} categories, which must be the last "
                f"size of `component_distribution.batch_shape` ({parts.batch_shape})"
            )
        try:
            batch = rushlight.broadcast_shapes(mix.batch_shape, parts.batch_shape[:-1])
        except RuntimeError as error:
            raise ValueError(f"the two batch shapes are not compatible: {error}") from None
        self._mixture_distribution, self._component_distribution = mix, parts
        self._dim = -1 - len(parts.event_shape)  # of the components, in a sample of them all
        super().__init__(batch, parts.event_shape, validate_args)

    @constraints.dependent_property
    def support(self) -> Any:
        return constraints.MixtureSameFamilyConstraint(self._component_distribution.support)

    def _padded(self, t: Tensor) -> Tensor:
        return t.reshape(*t.shape, *[1] * len(self._event_shape))

    def _average(self, each: Tensor) -> Tensor:
        return (each * self._padded(self._mixture_distribution.probs)).sum(self._dim)

    @property
    def mean(self) -> Tensor:
        return self._average(self._component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        parts = self._component_distribution
        return self._average(parts.variance + (parts.mean - self.mean.unsqueeze(self._dim)) ** 2)

    def cdf(self, x: Tensor) -> Tensor:
        return self._average(self._component_distribution.cdf(x.unsqueeze(self._dim)))

    def log_prob(self, x: Tensor) -> Tensor:
        each = self._component_distribution.log_prob(self._checked(x).unsqueeze(self._dim))
        joint: Tensor = each + self._mixture_distribution.logits.log_softmax(-1)
        return joint.logsumexp(-1)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        mix, parts, batch = (
            self._mixture_distribution,
            self._component_distribution,
            self.batch_shape,
        )
        mix = mix if mix.batch_shape == batch else mix.expand(batch)
        if parts.batch_shape[:-1] != batch:
            parts = parts.expand((*batch, mix._num_events))
        chosen, each = mix.sample(sample_shape).unsqueeze(-1), parts.sample(sample_shape)
        positions = self._padded(chosen).expand(*chosen.shape, *self._event_shape)
        return each.gather(self._dim, positions).squeeze(self._dim)

    def __repr__(self) -> str:
        mix, parts = self._mixture_distribution, self._component_distribution
        return f"MixtureSameFamily(\n  {mix},\n  {parts})"
