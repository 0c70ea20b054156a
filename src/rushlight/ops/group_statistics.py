"""The derivatives of the statistics that `native_group_norm` returns. `normalize` gives none."""

from __future__ import annotations

import math
from typing import Any

from ..core.op import Fused
from ..core.tensor import Spec, Tensor


def _grouped(x: Tensor, mean: Tensor) -> tuple[Tensor, int]:
    """`x` less its means, as (samples, groups, size), and a divisor for sums over that size."""
    size = math.prod(x.shape[1:]) // mean.shape[1]
    return x.reshape(*mean.shape, size) - mean.unsqueeze(2), max(size, 1)


def _on_ops(x: Tensor, mean: Tensor, invstd: Tensor) -> tuple[Tensor, Tensor]:
    deviation, size = _grouped(x, mean)
    drift = deviation.sum(2) / size
    var = (deviation * deviation).sum(2) / size - drift * drift
    # The added term is 0 and the factor is 1: they only carry the dependence on x.
    factor = (1 + (var - var.detach()) * invstd * invstd).rsqrt()
    return mean + (drift - drift.detach()), invstd * factor


#: Takes the constant statistics of `input`, and returns them as functions of it.
group_statistics = Fused(
    "group_statistics(Tensor input, Tensor mean, Tensor invstd) -> (Tensor, Tensor)",
    _on_ops,
    namespace="rushlight",
)


@group_statistics.meta
def _(x: Tensor, mean: Tensor, invstd: Tensor) -> tuple[Spec, Spec]:
    if mean.ndim != 2 or mean.shape != invstd.shape or mean.shape[:1] != x.shape[:1]:
        raise RuntimeError(
            f"group_statistics: statistics of shapes {list(mean.shape)} and {list(invstd.shape)} "
            f"do not fit input of shape {list(x.shape)}"
        )
    return Spec(mean._rl_shape, mean.dtype), Spec(mean._rl_shape, invstd.dtype)


@group_statistics.kernel
def _(results: Any, x: Any, mean: Any, invstd: Any) -> None:
    results[0][...], results[1][...] = mean, invstd


@group_statistics.joint_vjp("input")
def _(grads: Any, input: Tensor, out: Tensor, out1: Tensor) -> list[Tensor]:
    mean_grad, invstd_grad = (out.new_zeros(out.shape) if g is None else g for g in grads)
    deviation, size = _grouped(input, out)
    slope = invstd_grad * out1 * out1 * out1
    return [((mean_grad.unsqueeze(2) - slope.unsqueeze(2) * deviation) / size).reshape(input.shape)]
