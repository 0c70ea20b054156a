"""`Transform`, and the transforms that are made of others."""

from __future__ import annotations

import functools
import math
import operator
import weakref
from collections.abc import Sequence
from typing import Any

import rushlight

from ..core.geometry import Size
from ..core.tensor import Tensor
from . import constraints
from .utils import _sum_rightmost


class Transform:
    """A function from `domain` to `codomain`, with an inverse and a Jacobian's determinant.

    A subclass defines `_call`, `_inverse` and `log_abs_det_jacobian`. With `cache_size=1` it
    remembers its last pair of values, so that `inv` gives back the very tensor that went in.
    """

    bijective: Any = False
    domain: Any
    codomain: Any

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"cache_size must be 0 or 1, not {cache_size}")
        self._cache_size = cache_size
        self._inv: Any = None
        self._cached_x_y: tuple[Any, Any] = None, None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inv": None} if type(self._inv) is weakref.ref else vars(self)

    @property
    def event_dim(self) -> Any:
        """How many dimensions one value spans, where the domain and codomain agree."""
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError("Please use either .domain.event_dim or .codomain.event_dim")
        return self.domain.event_dim

    @property
    def inv(self) -> Any:
        """The inverse, whose own inverse is this."""
        inverse = self._inv and self._inv()
        if inverse is None:
            inverse = _InverseTransform(self)
            self._inv = weakref.ref(inverse)
        return inverse

    @property
    def sign(self) -> Any:
        """1 where a function of one number increases, and -1 where it decreases."""
        raise NotImplementedError(f"{type(self).__name__} has no sign")

    def with_cache(self, cache_size: int = 1) -> Any:
        """This transform, with another `cache_size`."""
        if cache_size == self._cache_size:
            return self
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        Transform.__init__(other, cache_size)
        return other

    def _key(self) -> Any:
        """What two transforms of one class must share to be equal."""
        return id(self)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and _same(self._key(), other._key())

    def __call__(self, x: Tensor) -> Any:
        if not self._cache_size:
            return self._call(x)
        if x is not self._cached_x_y[0]:
            self._cached_x_y = x, self._call(x)
        return self._cached_x_y[1]

    def _inv_call(self, y: Tensor) -> Any:
        if not self._cache_size:
            return self._inverse(y)
        if y is not self._cached_x_y[1]:
            self._cached_x_y = self._inverse(y), y
        return self._cached_x_y[0]

    def _call(self, x: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not implement _call")

    def _inverse(self, y: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not implement _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        """log |det dy/dx|, where `y` is the transform of `x`."""
        raise NotImplementedError(f"{type(self).__name__} does not implement log_abs_det_jacobian")

    def forward_shape(self, shape: Any) -> Any:
        """The shape of the result, from that of the argument."""
        return shape

    def inverse_shape(self, shape: Any) -> Any:
        """The shape of the argument, from that of the result."""
        return shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    equal = a == b
    return bool(equal.all() if isinstance(equal, Tensor) else equal)


class _InverseTransform(Transform):
    domain = property(lambda self: self._inv.codomain)
    codomain = property(lambda self: self._inv.domain)
    bijective = property(lambda self: self._inv.bijective)
    sign = property(lambda self: self._inv.sign)
    inv = property(lambda self: self._inv)

    def __init__(self, transform: Transform) -> None:
        super().__init__(transform._cache_size)
        self._inv = transform

    def with_cache(self, cache_size: int = 1) -> Any:
        return self._inv.with_cache(cache_size).inv

    def _key(self) -> Any:
        return self._inv

    def __call__(self, x: Tensor) -> Any:
        return self._inv._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return -self._inv.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Any) -> Any:
        return self._inv.inverse_shape(shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self._inv.forward_shape(shape)

    def __repr__(self) -> str:
        return f"_InverseTransform({self._inv!r})"


def widened(constraint: Any, event_dim: int) -> Any:
    """A constraint on values of `event_dim` dimensions, which is at least as many as it has."""
    extra = event_dim - constraint.event_dim
    return constraints.independent(constraint, extra) if extra > 0 else constraint


class ComposeTransform(Transform):
    """Each of `parts` in turn."""

    bijective = property(lambda self: all(part.bijective for part in self.parts))
    sign = property(lambda self: math.prod(part.sign for part in self.parts))

    def __init__(self, parts: list[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache(cache_size) for part in parts] if cache_size else parts

    def _ranks(self) -> list[int]:
        """How many dimensions one value spans, before each part and after the last."""
        ranks = [0]
        for part in self.parts:
            lacking = max(part.domain.event_dim - ranks[-1], 0)
            ranks = [rank + lacking for rank in ranks]
            ranks.append(ranks[-1] + part.codomain.event_dim - part.domain.event_dim)
        return ranks

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> Any:
        return widened(self.parts[0].domain, self._ranks()[0]) if self.parts else constraints.real

    @constraints.dependent_property(is_discrete=False)
    def codomain(self) -> Any:
        last = self.parts[-1].codomain if self.parts else constraints.real
        return widened(last, self._ranks()[-1])

    @property
    def inv(self) -> Any:
        inverse = self._inv and self._inv()
        if inverse is None:
            inverse = ComposeTransform([part.inv for part in reversed(self.parts)])
            self._inv, inverse._inv = weakref.ref(inverse), weakref.ref(self)
        return inverse

    def with_cache(self, cache_size: int = 1) -> Any:
        return self if cache_size == self._cache_size else ComposeTransform(self.parts, cache_size)

    def _key(self) -> Any:
        return self.parts

    def __call__(self, x: Tensor) -> Any:
        return functools.reduce(lambda value, part: part(value), self.parts, x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        terms = []
        for position, (part, rank) in enumerate(zip(self.parts, self._ranks()), 1):
            after = y if position == len(self.parts) else part(x)
            term = part.log_abs_det_jacobian(x, after)
            terms.append(_sum_rightmost(term, rank - part.domain.event_dim))
            x = after
        return functools.reduce(operator.add, terms) if terms else rushlight.zeros_like(x)

    def forward_shape(self, shape: Any) -> Any:
        return functools.reduce(lambda s, part: part.forward_shape(s), self.parts, shape)

    def inverse_shape(self, shape: Any) -> Any:
        return functools.reduce(lambda s, part: part.inverse_shape(s), self.parts[::-1], shape)

    def __repr__(self) -> str:
        return "ComposeTransform(\n    " + ",\n    ".join(map(repr, self.parts)) + "\n)"


class IndependentTransform(Transform):
    """`base_transform`, with some more of the last dimensions counted as one value."""

    bijective = property(lambda self: self.base_transform.bijective)
    sign = property(lambda self: self.base_transform.sign)

    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.base_transform = base_transform.with_cache(cache_size)
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    @constraints.dependent_property(is_discrete=False)
    def domain(self) -> Any:
        return constraints.independent(self.base_transform.domain, self.reinterpreted_batch_ndims)

    @constraints.dependent_property(is_discrete=False)
    def codomain(self) -> Any:
        return constraints.independent(self.base_transform.codomain, self.reinterpreted_batch_ndims)

    def _call(self, x: Tensor) -> Any:
        check_rank(x.shape, self.domain.event_dim)
        return self.base_transform(x)

    def _inverse(self, y: Tensor) -> Any:
        check_rank(y.shape, self.codomain.event_dim)
        return self.base_transform.inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        each = self.base_transform.log_abs_det_jacobian(x, y)
        return _sum_rightmost(each, self.reinterpreted_batch_ndims)

    def forward_shape(self, shape: Any) -> Any:
        return self.base_transform.forward_shape(shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self.base_transform.inverse_shape(shape)

    def __repr__(self) -> str:
        return f"IndependentTransform({self.base_transform!r}, {self.reinterpreted_batch_ndims})"


def check_rank(shape: Any, least: int) -> None:
    if len(shape) < least:
        raise ValueError(f"Too few dimensions on input: {Size(shape)} has fewer than {least}")


class _Piecewise(Transform):
    """A transform for each piece of a tensor along `dim`."""

    bijective = property(lambda self: all(t.bijective for t in self.transforms))
    _join: Any

    def __init__(self, tseq: Sequence[Transform], dim: int = 0, cache_size: int = 0) -> None:
        if not all(isinstance(t, Transform) for t in tseq):
            raise AssertionError("All elements of tseq must be Transform instances")
        super().__init__(cache_size)
        self.transforms = [t.with_cache(cache_size) if cache_size else t for t in tseq]
        self.dim = dim

    def _pieces(self, x: Tensor) -> Sequence[Tensor]:
        raise NotImplementedError

    def _check_length(self, x: Tensor, length: int) -> None:
        if x.size(self.dim) != length:
            raise AssertionError(f"dim {self.dim} must have size {length}, not {x.size(self.dim)}")

    def _call(self, x: Tensor) -> Any:
        return self._join([t(p) for t, p in zip(self.transforms, self._pieces(x))], self.dim)

    def _inverse(self, y: Tensor) -> Any:
        return self._join([t.inv(p) for t, p in zip(self.transforms, self._pieces(y))], self.dim)

    def _terms(self, x: Tensor, y: Tensor) -> list[Tensor]:
        triples = zip(self.transforms, self._pieces(x), self._pieces(y))
        return [t.log_abs_det_jacobian(a, b) for t, a, b in triples]


class StackTransform(_Piecewise):
    """One of `tseq` for each slice along `dim`."""

    domain = property(lambda s: constraints.stack([t.domain for t in s.transforms], s.dim))
    codomain = property(lambda s: constraints.stack([t.codomain for t in s.transforms], s.dim))
    _join = staticmethod(rushlight.stack)

    def _pieces(self, x: Tensor) -> Any:
        self._check_length(x, len(self.transforms))
        return x.unbind(self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return rushlight.stack(self._terms(x, y), self.dim)


class CatTransform(_Piecewise):
    """One of `tseq` for each run along `dim`, of the given `lengths`."""

    event_dim = property(lambda self: max(t.event_dim for t in self.transforms))
    length = property(lambda self: sum(self.lengths))
    _join = staticmethod(rushlight.cat)

    def __init__(
        self,
        tseq: Sequence[Transform],
        dim: int = 0,
        lengths: Sequence[int] | None = None,
        cache_size: int = 0,
    ) -> None:
        super().__init__(tseq, dim, cache_size)
        self.lengths = [1] * len(tseq) if lengths is None else list(lengths)
        if len(self.lengths) != len(tseq):
            raise AssertionError(f"CatTransform needs a length for each of {len(tseq)} transforms")

    @property
    def domain(self) -> Any:
        return constraints.cat([t.domain for t in self.transforms], self.dim, self.lengths)

    @property
    def codomain(self) -> Any:
        return constraints.cat([t.codomain for t in self.transforms], self.dim, self.lengths)

    def _pieces(self, x: Tensor) -> Any:
        self._check_length(x, self.length)
        return x.split(self.lengths, self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        pairs = zip(self.transforms, self._terms(x, y))
        terms = [_sum_rightmost(term, self.event_dim - t.event_dim) for t, term in pairs]
        dim = self.dim % x.ndim - x.ndim + self.event_dim
        return rushlight.cat(terms, dim) if dim < 0 else sum(terms)
