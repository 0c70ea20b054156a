"""Muon (Jordan et al., 2024)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least
from ._staged import Batch, StagedOptimizer, check_lengths, check_suits, check_target, widened
from .optimizer import ParamsT
from .update_rules import as_option

__all__ = ["Muon", "muon"]

#: What multiplies the learning rate, given a matrix's rows and columns.
_ADJUSTMENTS: dict[str, Callable[[int, int], float]] = {
    "original": lambda rows, columns: math.sqrt(max(1, rows / columns)),
    "match_rms_adamw": lambda rows, columns: 0.2 * math.sqrt(max(rows, columns)),
}
_MOST_ITERATIONS = 99


def _adjustment(name: str | None) -> Callable[[int, int], float]:
    if name is not None and name not in _ADJUSTMENTS:
        raise ValueError(
            f"Adjust learning rate function {name} is not supported: use one of {[*_ADJUSTMENTS]}"
        )
    return _ADJUSTMENTS[name or "original"]


def _check_matrix(param: Tensor) -> None:
    if param.dim() != 2:
        raise ValueError(f"Muon only supports 2D parameters, but one has shape {list(param.shape)}")


def _orthogonalised(x: Tensor, coefficients: Sequence[float], steps: int, eps: float) -> Tensor:
    """Push the singular values towards 1, by a Newton-Schulz iteration of degree five."""
    if x.shape[0] > x.shape[1]:  # so that the Gram matrix is the smaller one
        return _orthogonalised(x.t(), coefficients, steps, eps).t()
    linear, cubic, quintic = coefficients
    x = x / x.norm().clamp_min(eps)
    for _ in range(steps):
        gram = x @ x.t()
        x = linear * x + (cubic * gram + quintic * (gram @ gram)) @ x
    return x


class _Update:
    """A checked step. The lists are parameters, gradients and running means."""

    def __init__(
        self, lists: Iterable[list[Tensor]], *, lr: Any, weight_decay: Any, momentum: Any,
        nesterov: bool, ns_coefficients: Sequence[float], ns_steps: int, eps: float,
        adjust_lr_fn: str | None,
    ) -> None:  # fmt: skip
        check_lengths("Muon", *lists)
        if not isinstance(ns_steps, int) or not 0 <= ns_steps <= _MOST_ITERATIONS:
            raise ValueError(f"Number of steps must be less than 100, and whole, not {ns_steps}")
        if len(ns_coefficients) != 3:
            raise ValueError(f"Coefficients must be a tuple of exactly 3 values: {ns_coefficients}")
        self.positions = list(zip(*lists))
        self.lr, self.weight_decay, self.momentum = map(as_option, (lr, weight_decay, momentum))
        self.nesterov, self.adjustment = nesterov, _adjustment(adjust_lr_fn)
        self.iteration = ns_coefficients, ns_steps, eps
        for param, grad, mean in self.positions:
            check_suits("Muon", param, grad)
            check_suits("Muon", param, mean)
            if param.is_complex():
                raise RuntimeError("Muon does not support complex parameters")
            _check_matrix(param)
            check_target("Muon", param)
            check_target("Muon", mean)

    def run(self) -> None:
        for param, grad, buffer in self.positions:
            if not param.numel():
                continue
            grad = widened(grad)
            mean = grad + self.momentum * (widened(buffer) - grad)
            ahead = grad + self.momentum * (mean - grad) if self.nesterov else mean
            move = self.lr * self.adjustment(*param.shape) * _orthogonalised(ahead, *self.iteration)
            param.copy_(widened(param) * (1 - self.lr * self.weight_decay) - move)
            buffer.copy_(mean)


class Muon(StagedOptimizer):
    """Steps each matrix by its gradient's running mean, made nearly orthogonal."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        check_at_least(0, "Learning rate", lr)
        check_at_least(0, "momentum", momentum)
        check_at_least(0, "weight decay", weight_decay)
        _adjustment(adjust_lr_fn)
        defaults = {
            "lr": lr, "weight_decay": weight_decay, "momentum": momentum, "nesterov": nesterov,
            "ns_coefficients": ns_coefficients, "eps": eps, "ns_steps": ns_steps,
            "adjust_lr_fn": adjust_lr_fn,
        }  # fmt: skip
        super().__init__(params, defaults)

    def _check_param(self, param: Any) -> None:
        super()._check_param(param)
        _check_matrix(param)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[_Update]:
        given = {key: group[key] for key in ("lr", "weight_decay", "momentum", "nesterov", "eps")}
        given |= {key: group[key] for key in ("ns_coefficients", "ns_steps", "adjust_lr_fn")}
        yield _Update((batch.params, batch.grads, batch.state("momentum_buffer")), **given)


def muon(
    params: list[Tensor], grads: list[Tensor], muon_momentum_bufs: list[Tensor], *,
    foreach: bool | None = None, lr: float | Tensor, weight_decay: float, momentum: float,
    nesterov: bool, ns_coefficients: tuple[float, float, float], ns_steps: int, eps: float,
    adjust_lr_fn: str | None, has_complex: bool,
) -> None:  # fmt: skip
    """One step of `Muon`, in place, on lists of tensors."""
    _Update(
        (params, grads, muon_momentum_bufs), lr=lr, weight_decay=weight_decay, momentum=momentum,
        nesterov=nesterov, ns_coefficients=ns_coefficients, ns_steps=ns_steps, eps=eps,
        adjust_lr_fn=adjust_lr_fn,
    ).run()  # fmt: skip
