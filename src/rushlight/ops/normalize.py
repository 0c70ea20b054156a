"""The one primitive behind every normalization, and its backward.

See `kernels.norms` for the kinds. `groups` counts the groups of channels, or for layer and RMS norm
the trailing dimensions that are normalized. Callers give the errors that PyTorch does; the shape
rules here are the last guard before the kernels.
"""

from __future__ import annotations

import math
from typing import Any

from ..core import dtypes, geometry
from ..core.geometry import Shape
from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels.norms import launch
from ..kernels.norms.problem import Problem

_POSITIONAL = ("layer", "rms")
_KINDS = ("batch", "group", "given", *_POSITIONAL)


def _describe(x: Tensor, kind: str, groups: int) -> tuple[Problem, Shape | None, Shape, Shape]:
    """The problem, the result's strides, and the shapes of a parameter and of a statistic."""
    shape, dtype = x._rl_shape, x._rl_dtype
    if not dtype.is_floating_point or dtype.itemsize < 2:
        raise NotImplementedError(f"\"{kind}_norm\" not implemented for '{dtype._label}'")
    if kind in _POSITIONAL and 0 < groups <= len(shape):
        outer, inner = shape[:-groups], shape[-groups:]
        problem = Problem(kind, math.prod(outer), 1, math.prod(inner), 1, False)
        return problem, None, inner, outer + (1,) * groups
    if (
        kind not in _KINDS[:3]
        or len(shape) < 2
        or (kind == "group" and (groups < 1 or shape[1] % groups))
    ):
        raise RuntimeError(
            f"normalize: {kind!r} with {groups} groups does not fit shape {list(shape)}"
        )
    strides = geometry.format_strides(shape, geometry.suggest_format(shape, x._rl_strides))
    positions, groups = math.prod(shape[2:]), groups if kind == "group" else shape[1]
    problem = Problem(
        kind, shape[0], shape[1], positions, groups, strides is not None or positions == 1
    )
    return problem, strides, shape[1:2], (shape[0], groups) if kind == "group" else shape[1:2]


def _check(x: Tensor, shape: Shape, **tensors: Tensor | None) -> None:
    for name, t in tensors.items():
        if t is None:
            continue
        if t._rl_shape != shape:
            raise RuntimeError(
                f"normalize: expected {name} of shape {list(shape)}, got {list(t.shape)}"
            )
        if t._rl_dtype is not x._rl_dtype and t._rl_dtype is not x._rl_dtype._compute:
            raise RuntimeError(
                f"mixed dtype (CPU): expected {name} to have scalar type "
                f"{x._rl_dtype._compute._label} or that of the input, {x._rl_dtype._label}, "
                f"but found {t._rl_dtype._label}"
            )


def check_mask(x: Tensor, mask: Tensor | None, kind: str) -> None:
    if mask is None:
        return
    wanted = x._rl_shape[:1] + x._rl_shape[2:]
    if kind in _POSITIONAL or mask._rl_dtype is not dtypes.bool_ or mask._rl_shape != wanted:
        raise RuntimeError(
            f"a norm's mask must be a bool tensor of shape {list(wanted)}, which is the input's "
            f"without its channels, but got {mask.dtype} of shape {list(mask.shape)}"
        )


class _Grouped:
    """The same computation written with ops, which transforms and higher derivatives use."""

    def __init__(self, x: Tensor, mask: Tensor | None, kind: str, groups: int) -> None:
        self.problem, self.strides, self.parameter_shape, self.statistic_shape = _describe(
            x, kind, groups
        )
        _, samples, channels, positions, groups, _ = self.problem
        self.x, self.compute = x, x.dtype._compute
        self.shape = samples, groups, channels // groups if groups else 0, positions
        self.dims = (0, 2, 3) if self.problem.across_samples else (2, 3)
        self.keep = mask if mask is None else mask.reshape(samples, 1, 1, positions)
        self.size: Any = math.prod(self.shape[dim] for dim in self.dims)
        if self.keep is not None:
            self.size = (self.keep.sum(self.dims, True) * self.shape[2]).to(self.compute)

    def masked(self, t: Tensor) -> Tensor:
        return t if self.keep is None else t.where(self.keep, 0.0)

    def data(self, t: Tensor) -> Tensor:
        return self.masked(t.to(self.compute).reshape(self.shape))

    def mean(self, t: Tensor) -> Tensor:
        size = max(self.size, 1) if self.keep is None else self.size.clamp_min(1)
        return self.masked(t).sum(self.dims, True) / size

    def statistic(self, t: Tensor) -> Tensor:
        return t.detach().to(self.compute).reshape(*self.problem.units, 1, 1)

    def parameter(self, t: Tensor) -> Tensor:
        return t.reshape(self.shape[3:] if self.problem.positional else (*self.shape[1:3], 1))

    def deviation(self, x: Tensor, pivot: Tensor) -> Tensor:
        """`x` less its mean, by way of a constant near that mean, so that nothing cancels."""
        if self.problem.kind == "rms":
            return x
        return x - pivot if self.problem.kind == "given" else (x - pivot) - self.mean(x - pivot)

    def standardized(self, mean: Tensor, invstd: Tensor) -> tuple[Tensor, Tensor]:
        """The normalized input and the inverse deviation, from the statistics that were saved."""
        invstd = self.statistic(invstd)
        deviation = self.deviation(self.data(self.x), self.statistic(mean))
        if self.problem.kind != "given":
            # The saved value is a constant. This factor is 1, and restores its dependence on x.
            var = self.mean(deviation * deviation)
            invstd = invstd * (1 + (var - var.detach()) * invstd * invstd).rsqrt()
        return deviation * invstd, invstd

    def like_input(self, t: Tensor) -> Tensor:
        format = geometry.suggest_format(self.x._rl_shape, self.strides)
        return self.masked(t).reshape(self.x.shape).to(self.x.dtype).contiguous(format)


def _forward_on_ops(
    x: Tensor,
    weight: Any,
    bias: Any,
    mask: Any,
    mean: Any,
    var: Any,
    kind: str,
    groups: int,
    eps: float,
) -> tuple[Tensor, ...]:
    grouped = _Grouped(x, mask, kind, groups)
    data = grouped.data(x)
    if kind == "given":
        mean, var = grouped.statistic(mean), grouped.statistic(var)
        deviation, unbiased = data - mean, var.clone()
    else:
        mean = grouped.mean(data.detach())
        deviation = grouped.deviation(data, mean)
        var = grouped.mean(deviation * deviation)
        unbiased = var * grouped.size / (grouped.size - 1)
    flat = var + eps == 0
    invstd = (var + eps).masked_fill(flat, 1).rsqrt().masked_fill(flat, 0)
    y = deviation * invstd
    y = y if weight is None else y * grouped.parameter(weight)
    y = y if bias is None else y + grouped.parameter(bias)
    statistics = mean.new_zeros(mean.shape) if kind == "rms" else mean.clone(), invstd, unbiased
    return grouped.like_input(y), *(t.detach().reshape(grouped.statistic_shape) for t in statistics)


#: Returns the output, and each unit's mean, inverse deviation and unbiased variance.
normalize = Fused(
    "normalize(Tensor input, Tensor? weight, Tensor? bias, Tensor? mask, Tensor? mean, Tensor? "
    "var, "
    "str kind, SymInt groups, float eps) -> (Tensor, Tensor, Tensor, Tensor)",
    _forward_on_ops,
    namespace="rushlight",
)
normalize.differentiable_results = 1


@normalize.meta
def _(
    x: Tensor,
    weight: Any,
    bias: Any,
    mask: Any,
    mean: Any,
    var: Any,
    kind: str,
    groups: int,
    eps: float,
) -> tuple[Spec, ...]:
    problem, strides, parameter_shape, statistic_shape = _describe(x, kind, groups)
    _check(x, parameter_shape, weight=weight, bias=bias, running_mean=mean, running_var=var)
    check_mask(x, mask, kind)
    if not (mean is None) == (var is None) == (kind != "given"):
        raise RuntimeError(
            "normalize: a mean and a variance go with the kind 'given', and no other"
        )
    statistic = Spec(statistic_shape, x._rl_dtype._compute)
    return (
        Spec(x._rl_shape, x._rl_dtype, strides, extra=(problem,)),
        statistic,
        statistic,
        statistic,
    )


@normalize.kernel
def _(
    results: Any, x: Any, weight: Any, bias: Any, mask: Any, mean: Any, var: Any,
    kind: str, groups: int, eps: float, problem: Problem,
) -> None:  # fmt: skip
    launch.forward(
        problem, results, x, weight, bias, mask, None if mean is None else (mean, var), eps
    )


@normalize.batch_partial
def _(size: int, batched: list[bool], x: Tensor, *rest: Any) -> Any:
    # For layer and RMS norm the batch is one more leading dimension.
    fits = rest[5] in _POSITIONAL and not any(batched[1:])
    return normalize.apply(x, *rest) if fits else NotImplemented


@normalize.joint_vjp("input", "weight", "bias")
def _(
    grad: Tensor, needs: list[bool], input: Tensor, weight: Any, mask: Any, out1: Tensor,
    out2: Tensor, kind: str, groups: int,
) -> Any:  # fmt: skip
    return normalize_backward.apply(
        grad, input, weight, mask, out1, out2, kind, groups, tuple(needs)
    )


def _backward_on_ops(
    grad: Tensor, x: Tensor, weight: Any, mask: Any, mean: Tensor, invstd: Tensor, kind: str,
    groups: int, needs: tuple[bool, ...],
) -> tuple[Tensor | None, ...]:  # fmt: skip
    grouped = _Grouped(x, mask, kind, groups)
    grad, x_grad = grouped.data(grad), None
    unit, invstd = grouped.standardized(mean, invstd)
    if needs[0]:
        g = grad if weight is None else grad * grouped.parameter(weight)
        if kind != "given":
            g = g - unit * grouped.mean(g * unit) - (0 if kind == "rms" else grouped.mean(g))
        x_grad = grouped.like_input(g * invstd)
    dims, shape = (0, 1, 2) if kind in _POSITIONAL else (0, 3), grouped.parameter_shape
    weight_grad = (grad * unit).sum(dims).reshape(shape) if needs[1] else None
    return x_grad, weight_grad, grad.sum(dims).reshape(shape) if needs[2] else None


#: Returns the wanted gradients of the input, the weight and the bias, the last two unrounded.
normalize_backward = Fused(
    "normalize_backward(Tensor grad, Tensor input, Tensor? weight, Tensor? mask, Tensor mean, "
    "Tensor invstd, str kind, SymInt groups, bool[3] output_mask) -> (Tensor, Tensor, Tensor)",
    _backward_on_ops,
    namespace="rushlight",
)


@normalize_backward.meta
def _(
    grad: Tensor, x: Tensor, weight: Any, mask: Any, mean: Tensor, invstd: Tensor, kind: str,
    groups: int, needs: tuple[bool, ...],
) -> tuple[Spec | None, ...]:  # fmt: skip
    problem, strides, parameter_shape, statistic_shape = _describe(x, kind, groups)
    _check(x, parameter_shape, weight=weight)
    _check(x, statistic_shape, mean=mean, invstd=invstd)
    check_mask(x, mask, kind)
    if (grad._rl_shape, grad._rl_dtype, len(needs)) != (x._rl_shape, x._rl_dtype, 3):
        raise RuntimeError(
            f"a norm's backward takes three flags and a gradient like its input, {x.dtype} of "
            "shape "
            f"{list(x.shape)}, but got {len(needs)} and {grad.dtype} of shape {list(grad.shape)}"
        )
    parameter = Spec(parameter_shape, x._rl_dtype._compute, extra=(problem,))
    specs = Spec(x._rl_shape, x._rl_dtype, strides, extra=(problem,)), parameter, parameter
    return tuple([spec if needed else None for spec, needed in zip(specs, needs)])


@normalize_backward.batch_partial
def _(
    size: int, batched: list[bool], grad: Tensor, x: Tensor, weight: Any, mask: Any, mean: Tensor,
    invstd: Tensor, kind: str, groups: int, needs: tuple[bool, ...],
) -> Any:  # fmt: skip
    if kind not in _POSITIONAL or batched[2]:
        return NotImplemented
    grad, x, mean, invstd = (
        t if batched[n] else t.expand(size, *t.shape)
        for n, t in ((0, grad), (1, x), (4, mean), (5, invstd))
    )
    operands = grad, x, weight, None, mean, invstd, kind, groups
    x_grad = normalize_backward.apply(*operands, (True, False, False))[0] if needs[0] else None
    # The kernel would sum the parameters' gradients over the members too.
    compute, leading = x._rl_dtype._compute, tuple(range(1, x.ndim - groups))

    def total(t: Tensor) -> Tensor:
        return t.sum(leading) if leading else t

    grad, weight_grad = grad.to(compute, copy=not leading), None
    if needs[1] and local.state.plain and x._rl_plain and not x._rl_requires_grad:
        # Nothing will differentiate this, so the statistics may stay constants.
        weight_grad = total(grad * (x if kind == "rms" else x - mean) * invstd)
    elif needs[1]:
        unit = _Grouped(x, None, kind, groups).standardized(mean, invstd)[0]
        weight_grad = total(grad * unit.reshape(x._rl_shape))
    return x_grad, weight_grad, total(grad) if needs[2] else None


@normalize_backward.kernel
def _(
    results: Any, grad: Any, x: Any, weight: Any, mask: Any, mean: Any, invstd: Any, kind: str,
    groups: int, needs: tuple[bool, ...], problem: Problem | None = None,
) -> None:  # fmt: skip
    if problem is not None:
        launch.backward(problem, results, grad, x, weight, mask, mean, invstd)
