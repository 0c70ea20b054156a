"""Chooses the form of a normalization, and shapes arrays for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .. import buffers, casts
from ..pointwise import copy
from . import fused, reference, split
from .problem import Problem

# With fewer units than this, a large input is split so that every thread has work.
_FEW_UNITS, _LARGE = 8, 1 << 17


def _form(problem: Problem, x: np.ndarray, mask: Any) -> Any:
    if not problem.size or not casts.compiled(x.dtype):
        return reference
    if problem.positional:
        return fused
    few = problem.units[0] * problem.groups < _FEW_UNITS and problem.size > _LARGE
    return (
        split
        if few or problem.channels_last or mask is not None or problem.kind == "given"
        else fused
    )


def _shaped(problem: Problem, array: Any, spare: Any = None) -> Any:
    """`array` as (samples, channels, positions) in the problem's layout.

    If it has another, it is copied: into `spare`, a result that is then computed in place.
    """
    if array is None:
        return None
    samples, channels, positions = problem[1:4]
    if problem.channels_last:
        order = (0, *range(2, array.ndim), 1)
        array, spare = array.transpose(order), spare if spare is None else spare.transpose(order)
    if not array.flags.c_contiguous:
        spare = buffers.empty(array.shape, array.dtype) if spare is None else spare
        copy(spare, array)
        array = spare
    if problem.channels_last:
        return array.reshape(samples, positions, channels).swapaxes(1, 2)
    return array.reshape(samples, channels, positions)


def _flat(array: Any) -> Any:
    return array if array is None else array.ravel()


def _mask(problem: Problem, mask: Any) -> Any:
    return mask if mask is None else mask.ravel().reshape(problem.samples, 1, problem.positions)


def _store(targets: Any, values: Any) -> None:
    for target, value in zip(targets, values):
        if target is not None:
            casts.assign(target, value.reshape(target.shape))


def forward(
    problem: Problem,
    results: Any,
    x: Any,
    weight: Any,
    bias: Any,
    mask: Any,
    given: Any,
    eps: float,
) -> None:
    """Fill the results: the output, and each unit's mean, invstd and unbiased variance."""
    out, mean, invstd, variance = results
    form, weight, bias = _form(problem, x, mask), _flat(weight), _flat(bias)
    x, out = _shaped(problem, x, out), _shaped(problem, out)
    if form is fused:
        statistics = mean.ravel(), invstd.ravel(), variance.ravel()
        fused.normalize(problem.kind, x, weight, bias, out, statistics, problem.groups, eps)
    else:
        mask = _mask(problem, mask)
        _store(results[1:], form.forward(problem, x, weight, bias, mask, given, eps, out))


@cache
def rows_kernel(kind: str, dtype: np.dtype, weight: bool, bias: bool) -> Callable[..., None]:
    """Layer or RMS norm with no statistics, on contiguous arrays of one dtype.

    Call it with (rows, 1, width) input, the parameters that it has, the output, 1 and eps.
    """
    rows, vector = np.empty((2, 1, 2), dtype), np.empty(2, dtype)
    parameters = vector if weight else None, vector if bias else None
    return fused.normalize.specialise(kind, rows, *parameters, rows, None, 1, 0.0)


def backward(
    problem: Problem,
    results: Any,
    grad: Any,
    x: Any,
    weight: Any,
    mask: Any,
    mean: Any,
    invstd: Any,
) -> None:
    """Fill those of the input's, weight's and bias's gradients that are not None."""
    x_grad, *affine = results
    form, weight, mean, invstd = (
        _form(problem, x, mask),
        _flat(weight),
        mean.ravel(),
        invstd.ravel(),
    )
    grad = _shaped(problem, grad, x_grad)
    taken = x_grad is not None and np.may_share_memory(grad, x_grad)
    x, x_grad = _shaped(problem, x, None if taken else x_grad), _shaped(problem, x_grad)
    if form is not fused:
        wanted, mask = any(a is not None for a in affine), _mask(problem, mask)
        _store(affine, form.backward(problem, grad, x, weight, mask, mean, invstd, x_grad, wanted))
    elif problem.positional:
        # Enough tasks to share out, but few enough that their partial sums stay small.
        tasks = min(max(problem.samples // 256, min(problem.samples // 16, 4), 1), 64)
        shape = tasks, problem.positions
        runs = tuple([a if a is None else np.zeros(shape, a.dtype) for a in affine])
        sums = tuple([a if a is None else np.zeros(shape) for a in affine])
        fused.positional_gradients(
            problem.kind, grad, x, weight, mean, invstd, x_grad, runs, sums, tasks
        )
        _store(affine, [total if total is None else total.sum(0) for total in sums])
    else:
        shares = np.empty((2, problem.units[0], problem.channels))
        fused.channel_gradients(
            problem.kind, grad, x, weight, mean, invstd, x_grad, shares, problem.groups
        )
        _store(affine, shares.sum(1))
