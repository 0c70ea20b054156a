"""Adafactor (Shazeer and Stern, 2018)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ..core import dtypes
from ..core.tensor import Tensor
from ._checks import check_at_least, check_pair
from ._staged import (
    Batch,
    StagedOptimizer,
    check_lengths,
    check_step,
    check_suits,
    check_target,
    widened,
)
from .elementwise import is_zero, run_scaled
from .formulas import maximum, minimum, sqrt
from .optimizer import ParamsT
from .update_rules import as_option

__all__ = ["Adafactor", "adafactor"]


def _row_shape(param: Tensor) -> tuple[int, ...]:
    return (*param.shape[:-1], 1)


def _column_shape(param: Tensor) -> tuple[int, ...]:
    return (*param.shape[:-2], 1, param.shape[-1])


def _root_mean_square(x: Tensor) -> Tensor:
    return x.norm() / math.sqrt(max(x.numel(), 1))


def _average_into(average: Tensor, latest: Tensor, weight: Any) -> Tensor:
    before = widened(average)
    after = before + weight * (latest - before)
    average.copy_(after)
    return after


class _Update:
    """A checked step. The lists are parameters, gradients, rows, columns, variances and steps."""

    def __init__(self, lists: Iterable[list[Any]], **options: Any) -> None:
        check_lengths("Adafactor", *lists)
        self.positions = list(zip(*lists))
        self.options = {name: as_option(value) for name, value in options.items()}
        for param, grad, rows, columns, variance, step in self.positions:
            check_suits("Adafactor", param, grad)
            if param.is_complex():
                raise RuntimeError("Adafactor does not support complex parameters")
            check_target("Adafactor", param)
            check_step("Adafactor", step)
            state = [(variance, tuple(param.shape))]
            if param.dim() > 1:
                state = [(rows, _row_shape(param)), (columns, _column_shape(param))]
            for entry, shape in state:
                check_suits("Adafactor", param, entry, shape)
                check_target("Adafactor", entry)

    def run(self) -> None:
        for tensors in self.positions:
            _update_one(*tensors, **self.options)


def _update_one(
    param: Tensor, grad: Tensor, rows: Tensor, columns: Tensor, variance: Tensor, step: Tensor, *,
    lr: Any, beta2_decay: Any, eps1: Any, eps2: Any, d: Any, weight_decay: Any, maximize: bool,
) -> None:  # fmt: skip
    count = as_option(step.add_(1))
    if not param.numel():
        return
    eps1 = dtypes.finfo(param.dtype).eps if eps1 is None else eps1
    value, grad = widened(param), widened(grad)
    square, weight = grad * grad, count**beta2_decay
    if param.dim() > 1:
        rows = _average_into(rows, square.mean(-1, keepdim=True), weight)
        columns = _average_into(columns, square.mean(-2, keepdim=True), weight)
        estimate = rows / maximum(rows.mean(-2, keepdim=True), eps1) * columns
    else:
        estimate = _average_into(variance, square, weight)
    move = grad / sqrt(maximum(estimate, eps1 * eps1))
    rate = maximum(_root_mean_square(value), eps2) * minimum(lr, 1 / sqrt(count))
    rate = rate / maximum(_root_mean_square(move) / d, 1.0)
    if not is_zero(weight_decay):
        value = value * (1 - lr * weight_decay)
    param.copy_(value + (rate if maximize else -rate) * move)


class Adafactor(StagedOptimizer):
    """Scales the gradient as RMSprop does, but keeps only row and column means for a matrix."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        check_at_least(0, "Learning rate", lr)
        if not beta2_decay <= 0:
            raise ValueError(f"beta2_decay should be <= 0 but is: {beta2_decay}")
        check_pair("eps", eps)
        check_at_least(0, "epsilon1", 0 if eps[0] is None else eps[0])
        check_at_least(0, "epsilon2", eps[1])
        check_at_least(1, "Clipping threshold d", d)
        check_at_least(0, "weight_decay", weight_decay)
        defaults = {
            "lr": lr, "beta2_decay": beta2_decay, "eps": eps, "d": d, "weight_decay": weight_decay,
            "foreach": foreach, "maximize": maximize,
        }  # fmt: skip
        super().__init__(params, defaults)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[_Update]:
        steps = batch.scalars("step")
        state = (
            batch.fill("row_var", lambda p: p.new_zeros(_row_shape(p)) if p.dim() > 1 else None),
            batch.fill("col_var", lambda p: p.new_zeros(_column_shape(p)) if p.dim() > 1 else None),
            batch.fill("variance", lambda p: None if p.dim() > 1 else p.new_zeros(p.shape)),
        )
        given = {key: group[key] for key in ("lr", "beta2_decay", "d", "weight_decay", "maximize")}
        given["eps1"], given["eps2"] = group["eps"]
        yield _Update((batch.params, batch.grads, *state, steps), **given)


def adafactor(
    params: list[Tensor], grads: list[Tensor], row_vars: list[Tensor | None],
    col_vars: list[Tensor | None], variances: list[Tensor | None], state_steps: list[Tensor],
    foreach: bool | None = None, grad_scale: Tensor | None = None, found_inf: Tensor | None = None,
    has_complex: bool = False, *, d: float, lr: float | Tensor, beta2_decay: float,
    weight_decay: float, eps1: float | None, eps2: float, maximize: bool,
) -> None:  # fmt: skip
    """One step of `Adafactor`, in place, on lists of tensors."""
    update = _Update(
        (params, grads, row_vars, col_vars, variances, state_steps), lr=lr, beta2_decay=beta2_decay,
        eps1=eps1, eps2=eps2, d=d, weight_decay=weight_decay, maximize=maximize,
    )  # fmt: skip
    run_scaled(update, grads, grad_scale, found_inf)
