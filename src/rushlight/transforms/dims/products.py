"""Delays a product of tensors with dims, so that a sum of it can be a matrix product.

Note [Delayed products]
Nothing tells us before an operand is overwritten, so a delayed product keeps copies of its
operands, and is delayed only if they are smaller than it is. `(a * b).sum(k)` needs no copies,
since no other code runs between the two calls.
"""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from ...core import dtypes, geometry
from ...core.op import TABLE, Op
from ...core.promotion import common_dtype
from ...core.state import local, override
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS, METHODS
from .axes import spread
from .bytecode import method_called_at_once
from .entering import Levels, run_op
from .tensors import DimTensor, axis_of, data_of, dims_of, union_of_dims, with_dims

REDUCTIONS = ("sum", "mean")
_MUL = TABLE["aten"].mul.Tensor
# A loop that multiplies again and again must not hold on to all of its operands.
_MOST_FACTORS = 6
_SETTINGS = ("grad_enabled", "inference", "levels", "saved_hooks")


class Factor(NamedTuple):
    """An ordinary tensor and a label for each axis: a dim's id, or a negative position."""

    data: Tensor
    labels: tuple[int, ...]

    def grouped(self, *groups: Sequence[int]) -> Tensor:
        """The data with one axis for each group of labels, of size 1 where it lacks them."""
        sizes = dict(zip(self.labels, self.data._rl_shape))
        axes = [self.labels.index(label) for group in groups for label in group if label in sizes]
        data = self.data if axes == sorted(axes) else self.data.permute(axes)
        shape = tuple(math.prod([sizes.get(label, 1) for label in group]) for group in groups)
        return data if shape == data._rl_shape else data.reshape(shape)

    def summed_to(self, wanted: Collection[int]) -> Factor:
        axes = [axis for axis, label in enumerate(self.labels) if label not in wanted]
        if not axes:
            return self
        return Factor(self.data.sum(axes), tuple(n for n in self.labels if n in wanted))


def _multiply(a: Factor, b: Factor, labels: Sequence[int]) -> Factor:
    present = [label for label in labels if label in a.labels or label in b.labels]
    groups = [[label] for label in present]
    return Factor(a.grouped(*groups) * b.grouped(*groups), tuple(present))


def _contract_pair(a: Factor, b: Factor, wanted: set[int], sizes: dict[int, int]) -> Factor:
    """The product of two factors, summed over every label that is not wanted."""
    a, b = a.summed_to(wanted.union(b.labels)), b.summed_to(wanted.union(a.labels))
    shared = [label for label in a.labels if label in b.labels]
    batch = [label for label in shared if label in wanted]
    inner = [label for label in shared if label not in wanted]
    rows = [label for label in a.labels if label not in shared]
    columns = [label for label in b.labels if label not in shared]
    if not inner or not (rows or columns):
        return _multiply(a, b, list(sizes)).summed_to(wanted)
    leading = [batch] if batch else []
    data = a.grouped(*leading, rows, inner) @ b.grouped(*leading, inner, columns)
    labels = (*batch, *rows, *columns)
    shape = tuple(sizes[label] for label in labels)
    return Factor(data if shape == data._rl_shape else data.view(shape), labels)


def _contract(factors: Sequence[Factor], kept: Sequence[int], sizes: dict[int, int]) -> Factor:
    """Sum a product down to the labels `kept`, always taking the pair with the smallest result."""
    left = list(factors)

    def wanted(pair: tuple[int, int]) -> set[int]:
        return set(kept).union(*(f.labels for n, f in enumerate(left) if n not in pair))

    def result_size(pair: tuple[int, int]) -> int:
        labels = wanted(pair) & {*left[pair[0]].labels, *left[pair[1]].labels}
        return math.prod([sizes[label] for label in labels])

    while len(left) > 1:
        first, second = pair = min(itertools.combinations(range(len(left)), 2), key=result_size)
        left[first] = _contract_pair(left[first], left[second], wanted(pair), sizes)
        del left[second]
    return left[0]


def _settings() -> dict[str, Any]:
    state = local.state
    return {name: getattr(state, name) for name in _SETTINGS}


class Product(DimTensor):
    """A product that is computed when its values are needed. See Note [Delayed products]."""

    _rl_factors: list[Factor]  # emptied once it is computed
    _rl_sizes: dict[int, int]  # by label, in the order of its axes
    _rl_settings: dict[str, Any]  # those under which it was asked for

    @functools.cached_property
    def _rl_data(self) -> Tensor:  # type: ignore[override]
        labels, settings = list(self._rl_sizes), dict(self._rl_settings)
        settings["levels"] = tuple(level for level in settings["levels"] if level.active)
        if settings["saved_hooks"] is not local.state.saved_hooks:
            settings["saved_hooks"] = None  # a checkpoint must count the same saves on each run
        with override(**settings, modes=(), tracer=None, fake_mode=None):
            data = functools.reduce(lambda a, b: _multiply(a, b, labels), self._rl_factors).data
            if not with_dims(data, self._rl_dims).is_contiguous():
                data = data.contiguous()  # as it has been saying that it is
        self._rl_factors = []
        return data

    @property
    def _rl_requires_grad(self) -> bool:  # type: ignore[override]
        tensors = [factor.data for factor in self._rl_factors] or [self._rl_data]
        return any(t._rl_requires_grad for t in tensors)

    def _rl_sum(self, dims: Sequence[Any], mean: bool) -> Any:
        sizes, labels = self._rl_sizes, list(self._rl_sizes)
        summed = {labels[axis_of(self, dim)] for dim in dims}
        if len(summed) < len(dims):
            raise ValueError(f"a dimension appears more than once in {dims}")
        kept = [label for label in labels if label not in summed]
        data = _contract(self._rl_factors, kept, sizes).grouped(*([label] for label in kept))
        if mean:
            data = data / math.prod([sizes[label] for label in summed])
        total = with_dims(data, [dim for dim in self._rl_dims if id(dim) not in summed])
        return total.contiguous()


def _pending(t: Any) -> list[Factor]:
    """The factors of a delayed product, if more may join them now."""
    if type(t) is Product and len(t._rl_factors) < _MOST_FACTORS and t._rl_settings == _settings():
        return t._rl_factors
    return []


def _factor(t: Tensor, dtype: dtypes.dtype, copy: bool) -> Factor:
    data = data_of(t).to(dtype, copy=True) if copy else data_of(t).to(dtype)
    return Factor(data, (*map(id, dims_of(t)), *range(-t.ndim, 0)))


def _unstretched(factor: Factor, sizes: dict[int, int]) -> Factor:
    """A factor without the axes of size 1 that broadcasting stretches."""
    shape = factor.data._rl_shape
    labels = tuple(label for label, size in zip(factor.labels, shape) if size == sizes[label])
    if len(labels) == len(shape):
        return factor
    return Factor(factor.data.view([sizes[label] for label in labels]), labels)


def _delay(a: Any, b: Any, summed_at_once: bool) -> Product | None:
    """The delayed product of two operands, or None if it is better computed now."""
    if type(b) in (int, float) and _pending(a) and a._rl_dtype.itemsize >= 4:
        if common_dtype([a, b]) is not a._rl_dtype:
            return None
        b = FUNCTIONS["full"]((), b, dtype=a._rl_dtype, device=a.device)
    if not (isinstance(a, Tensor) and isinstance(b, Tensor) and a.device is b.device):
        return None
    dtype, state = common_dtype([a, b]), local.state
    if not (dtype._differentiable or dtype is dtypes.int64):
        return None  # a sum of these is wider than their matrix product
    if not summed_at_once and (state.modes or state.dual or state.tracer or state.fake_mode):
        return None  # these may be over by the time that it is computed

    dims, shape = tuple(union_of_dims((a, b))), geometry.broadcast(a._rl_shape, b._rl_shape)
    if state.levels and Levels(dims).enclosing:
        return None  # an operand may already vary along that dim, as a member of its level
    sizes = {id(dim): dim.size for dim in dims} | dict(zip(range(-len(shape), 0), shape))
    parts = [(t, _pending(t) if t._rl_dtype is dtype else []) for t in (a, b)]
    if not summed_at_once:
        copied = [data_of(t).numel() for t, pending in parts if not pending]
        if sum(copied) >= math.prod(sizes.values()):
            return None

    product = object.__new__(Product)
    product._rl_describe(shape, dtype, a.device)
    product._rl_dims, product._rl_sizes, product._rl_settings = dims, sizes, _settings()
    product._rl_factors = [
        _unstretched(factor, sizes)
        for t, pending in parts
        for factor in pending or [_factor(t, dtype, copy=not summed_at_once)]
    ]
    return product


def intercept(op: Op, args: Sequence[Any]) -> Any:
    """Run any op that has an operand with dims."""
    product = _delay(args[0], args[1], summed_at_once=False) if op is _MUL else None
    return run_op(op, args) if product is None else product


def times(input: Tensor, other: Any) -> Any:
    """`input * other` and `other * input`."""
    caller = sys._getframe(1)
    if method_called_at_once(caller.f_code, caller.f_lasti) in REDUCTIONS:
        product = _delay(input, other, summed_at_once=True)
        if product is not None:
            return product
    return METHODS["__mul__"](input, other)


def contracting(name: str, reduce: Callable[..., Any]) -> Callable[..., Any]:
    """`reduce`, which is `sum` or `mean`, taking a delayed product without computing it."""

    @functools.wraps(reduce)
    def call(input: Any, *args: Any, **kwargs: Any) -> Any:
        if type(input) is Product and input._rl_factors:
            given = [*args, *kwargs.values()]
            only_dims = len(given) == 1 and kwargs.keys() <= {"dim", "axis"}
            dims = spread(given[0]) if only_dims and given[0] is not None else []
            if dims and (name == "sum" or input._rl_dtype._differentiable):
                return input._rl_sum(dims, name == "mean")
        return reduce(input, *args, **kwargs)

    return call
