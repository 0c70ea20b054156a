"""Normalization in NumPy, in float64. The signatures are those of `split`."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import casts
from .problem import Problem, inverse_deviation


class _Grouped:
    """Arithmetic on arrays seen as (samples, groups, channels of a group, positions)."""

    def __init__(self, problem: Problem, mask: Any) -> None:
        self.problem = problem
        width = problem.channels // max(problem.groups, 1)
        self.shape = problem.samples, problem.groups, width, problem.positions
        self.axes = (0, 2, 3) if problem.across_samples else (2, 3)
        self.keep = np.broadcast_to(True if mask is None else mask[:, None], self.shape)
        self.size = self.keep.sum(self.axes, keepdims=True)

    def data(self, array: np.ndarray) -> np.ndarray:
        return self.masked(array.astype(np.float64).reshape(self.shape))

    def masked(self, array: Any) -> np.ndarray:
        return np.where(self.keep, array, 0.0)

    def mean(self, array: Any) -> Any:
        return self.masked(array).sum(self.axes, keepdims=True) / np.maximum(self.size, 1)

    def statistic(self, array: np.ndarray) -> np.ndarray:
        return array.astype(np.float64).reshape(*self.problem.units, 1, 1)

    def parameter(self, array: Any, default: float) -> Any:
        if array is None:
            return default
        return array.astype(np.float64).reshape(
            -1 if self.problem.positional else (*self.shape[1:3], 1)
        )

    def centre(self, x: np.ndarray, mean: Any) -> tuple[Any, Any]:
        """`x` less its mean, and that mean, refined from a rounded one."""
        drift = self.mean(x - mean) if self.problem.kind not in ("rms", "given") else 0.0
        return x - mean - drift, mean + drift


def forward(
    problem: Problem, x: Any, weight: Any, bias: Any, mask: Any, given: Any, eps: float, out: Any
) -> tuple[Any, Any, Any]:
    grouped = _Grouped(problem, mask)
    x = grouped.data(x)
    if given is None:
        rough = np.zeros(grouped.size.shape) if problem.kind == "rms" else grouped.mean(x)
        deviation, mean = grouped.centre(x, rough)
        variance = grouped.mean(deviation * deviation)
        unbiased = variance * grouped.size / np.maximum(grouped.size - 1, 0)
    else:
        mean, variance = map(grouped.statistic, given)
        deviation, unbiased = x - mean, variance
    invstd = inverse_deviation(variance, eps)
    y = deviation * invstd * grouped.parameter(weight, 1.0) + grouped.parameter(bias, 0.0)
    casts.assign(out, grouped.masked(y).reshape(out.shape))
    return mean, invstd, unbiased


def backward(
    problem: Problem,
    grad: Any,
    x: Any,
    weight: Any,
    mask: Any,
    mean: Any,
    invstd: Any,
    x_grad: Any,
    affine: bool,
) -> Any:
    grouped = _Grouped(problem, mask)
    grad, invstd = grouped.data(grad), grouped.statistic(invstd)
    unit = grouped.centre(grouped.data(x), grouped.statistic(mean))[0] * invstd
    if x_grad is not None:
        g = grad * grouped.parameter(weight, 1.0)
        if problem.kind != "given":
            g = (
                g
                - unit * grouped.mean(g * unit)
                - (0 if problem.kind == "rms" else grouped.mean(g))
            )
        casts.assign(x_grad, grouped.masked(g * invstd).reshape(x_grad.shape))
    axes = (0, 1, 2) if problem.positional else (0, 3)
    return (grad * unit).sum(axes), grad.sum(axes)
