"""L-BFGS (Liu and Nocedal, 1989)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..core.grad_mode import enable_grad, no_grad
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ._checks import check_at_least_zero
from ._line_search import StrongWolfe, Trial
from ._staged import as_real, check_suits, check_target, widened
from .optimizer import Optimizer, ParamsT

__all__ = ["LBFGS"]

#: A move whose product with the change of gradient is below this says nothing about curvature.
_LEAST_CURVATURE = 1e-10


class _Objective:
    """A closure, seen as a function of all the parameters laid end to end."""

    def __init__(self, params: list[Tensor], closure: Callable[[], Any]) -> None:
        self.params, self.closure = params, closure

    def evaluate(self) -> tuple[Any, Tensor]:
        with enable_grad():
            loss = self.closure()
        pieces = []
        for param in self.params:
            grad = FUNCTIONS["zeros_like"](param) if param.grad is None else param.grad
            check_suits("LBFGS", param, grad)
            pieces.append(widened(as_real(grad)).reshape(-1))
        return loss, FUNCTIONS["cat"](pieces)

    def move(self, direction: Tensor, length: float) -> None:
        targets = list(map(as_real, self.params))
        for target, piece in zip(targets, direction.split([t.numel() for t in targets])):
            target.add_(piece.view(target.shape), alpha=length)

    def probe(self, direction: Tensor, length: float) -> Trial:
        """Evaluate after a move, and move back."""
        origins = [param.clone() for param in self.params]
        try:
            self.move(direction, length)
            loss, grad = self.evaluate()
        finally:
            for param, origin in zip(self.params, origins):
                param.copy_(origin)
        return Trial(length, float(loss), grad, float(grad.dot(direction)))


def _largest(x: Tensor) -> float:
    return float(x.abs().max()) if x.numel() else 0.0


def _direction(state: dict[str, Any], grad: Tensor, history_size: int) -> Tensor:
    """Learn from the last move, and apply the estimate of the inverse Hessian to `-grad`."""
    if state["n_iter"] == 1:
        state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
        return -grad
    change = grad - state["prev_flat_grad"]
    move = state["d"].to(grad.dtype) * state["t"]
    curvature = change.dot(move)
    if curvature > _LEAST_CURVATURE:
        for key, latest in (("old_dirs", change), ("old_stps", move), ("ro", 1 / curvature)):
            state[key] = [*state[key], latest][-history_size:]
        state["H_diag"] = curvature / change.dot(change)
    # Loading casts the history to the first parameter's dtype, which may be narrower.
    history = [
        (change.to(grad.dtype), move.to(grad.dtype), float(inverse))
        for change, move, inverse in zip(state["old_dirs"], state["old_stps"], state["ro"])
    ]
    direction, shares = -grad, []
    for change, move, inverse in reversed(history):
        shares.append(float(move.dot(direction)) * inverse)
        direction.add_(change, alpha=-shares[-1])
    direction.mul_(state["H_diag"])
    for (change, move, inverse), share in zip(history, reversed(shares)):
        direction.add_(move, alpha=share - float(change.dot(direction)) * inverse)
    state.setdefault("al", [None] * history_size)  # scratch space in PyTorch's layout
    return direction


class LBFGS(Optimizer):
    """A quasi-Newton method that estimates curvature from its last `history_size` moves.

    A step makes up to `max_iter` moves and `max_eval` calls of its closure. `line_search_fn` is
    None for moves of length `lr`, or "strong_wolfe".
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        check_at_least_zero(lr=lr)
        defaults = {
            "lr": lr, "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad, "tolerance_change": tolerance_change,
            "history_size": history_size, "line_search_fn": line_search_fn,
        }  # fmt: skip
        super().__init__(params, defaults)
        self._only_group()

    def _only_group(self) -> dict[str, Any]:
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS doesn't support per-parameter options (parameter groups)")
        return self.param_groups[0]

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """Minimise the loss that `closure` returns and differentiates. Returns the first loss."""
        group = self._only_group()
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError(f"only 'strong_wolfe' is supported, not {group['line_search_fn']!r}")
        if group["history_size"] < 1:
            raise ValueError(f"Invalid history_size value: {group['history_size']}")
        with no_grad():
            for param in group["params"]:
                check_target("LBFGS", param)
            objective = _Objective(group["params"], closure)
            first_loss, grad = objective.evaluate()
            loss, owner = float(first_loss), group["params"][0]
            # A new dict, since `state_dict` hands out the old one.
            state = self.state[owner] = {"func_evals": 0, "n_iter": 0, **self.state[owner]}
            state["func_evals"] += 1
            if not _largest(grad) <= group["tolerance_grad"]:
                _descend(objective, loss, grad, state, group)
        return first_loss


def _descend(
    objective: _Objective, loss: float, grad: Tensor, state: dict[str, Any], group: dict[str, Any]
) -> None:
    allowed = state["func_evals"] - 1 + group["max_eval"]
    tolerance = group["tolerance_change"]
    for iteration in range(1, group["max_iter"] + 1):
        state["n_iter"] += 1
        direction = _direction(state, grad, group["history_size"])
        length = float(group["lr"])
        if state["n_iter"] == 1:  # nothing is known yet about the scale
            length *= min(1.0, float(1 / grad.abs().sum()))
        state.update(d=direction, t=length, prev_flat_grad=grad, prev_loss=loss)
        slope, reach = float(grad.dot(direction)), _largest(direction)
        if slope > -tolerance:
            return
        if group["line_search_fn"] is not None:
            start, retries = Trial(0.0, loss, grad, slope), allowed - state["func_evals"]
            line = StrongWolfe(partial(objective.probe, direction), start, reach, retries)
            state["t"], loss, grad, _ = line.search(length)
            state["func_evals"] += line.evaluations
        objective.move(direction, state["t"])
        if iteration == group["max_iter"]:
            return
        if group["line_search_fn"] is None:
            latest, grad = objective.evaluate()
            loss = float(latest)
            state["func_evals"] += 1
        stalled = reach * state["t"] <= tolerance or abs(loss - state["prev_loss"]) < tolerance
        if stalled or state["func_evals"] >= allowed or _largest(grad) <= group["tolerance_grad"]:
            return
