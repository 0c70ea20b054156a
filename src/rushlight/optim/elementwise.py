"""The step that all optimizers with an elementwise rule share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

from ..core import dtypes
from ..core.grad_mode import enable_grad
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from .optimizer import Optimizer
from .update_rules import Update, run_all


class Batch:
    """The parameters of one group that have gradients, with their states."""

    def __init__(self, params: list[Tensor], grads: list[Any], states: list[Any]) -> None:
        self.params, self.grads, self.states = params, grads, states
        #: Entries made for this step. They join the state only once the whole step is accepted.
        self.fresh: list[tuple[int, str, Tensor]] = []

    def state(self, key: str, initial: Callable[[Tensor], Tensor] | None = None) -> list[Tensor]:
        """One entry of each parameter's state: at first `initial(param)`, or else zeros."""
        try:
            return list(map(itemgetter(key), self.states))
        except (KeyError, TypeError):
            pass
        column = [state and state.get(key) for state in self.states]
        for position, (param, entry) in enumerate(zip(self.params, column)):
            if not isinstance(entry, Tensor) and not entry:
                column[position] = (initial or FUNCTIONS["zeros_like"])(param)
                self.fresh.append((position, key, column[position]))
        return column

    def steps(self) -> list[Tensor]:
        return self.state("step", lambda param: scalar_state(0.0))


def scalar_state(value: float) -> Tensor:
    """A 0-dim entry of the state, such as a step count."""
    wide = dtypes.defaults.floating is dtypes.float64
    return FUNCTIONS["full"](
        (), value, dtype=dtypes.float64 if wide else dtypes.float32, device="cpu"
    )


class ElementwiseOptimizer(Optimizer):
    """Checks every group before it changes any, so that a refused step changes nothing."""

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        """The prepared updates for one group, in the order that they run."""
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. Returns what `closure` does, if given."""
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        run_all(self._prepared(), self.defaults.get("differentiable", False))
        return loss

    def _prepared(self) -> Iterator[Update]:
        batches = []
        for group in self.param_groups:
            params = [param for param in group["params"] if param._rl_grad is not None]
            grads = [param._rl_grad for param in params]
            batches.append(Batch(params, grads, list(map(self.state.get, params))))
            yield from self._updates(group, batches[-1])
        for batch in batches:
            for position, key, entry in batch.fresh:
                self.state[batch.params[position]][key] = entry


def unless_zero(value: Any) -> Any:
    """None in place of zero, so that a rule can leave a term out."""
    return None if not isinstance(value, Tensor) and value == 0 else value


def check_at_least_zero(**values: Any) -> None:
    """Refuse a negative option, by the name that PyTorch's message gives it."""
    for name, value in values.items():
        if isinstance(value, Tensor) and value.numel() != 1:
            raise ValueError(f"Tensor {name} must be 1-element")
        if not value >= 0:
            label = {"lr": "learning rate", "eps": "epsilon value"}.get(name, f"{name} value")
            raise ValueError(f"Invalid {label}: {value}")


def check_betas(betas: Any) -> None:
    if len(betas) != 2:
        raise ValueError(f"betas must be a pair, not {betas}")
    for index, beta in enumerate(betas):
        if isinstance(beta, Tensor) and beta.numel() != 1:
            raise ValueError(f"Tensor betas[{index}] must be 1-element")
        if not 0 <= beta < 1:
            raise ValueError(f"Invalid beta parameter at index {index}: {beta}")
