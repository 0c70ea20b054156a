"""A step that checks every group before it changes any, so that a refused one changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Protocol

from ..core import dtypes
from ..core.execute import check_no_repeats, check_writable
from ..core.state import local
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from .optimizer import Optimizer

#: How an optimizer behaved before it had these options, for checkpoints that lack them.
_FORMER_BEHAVIOUR = {
    "amsgrad": False, "capturable": False, "centered": False, "decoupled_weight_decay": False,
    "differentiable": False, "foreach": None, "fused": None, "maximize": False, "nesterov": False,
}  # fmt: skip


class Prepared(Protocol):
    """Work that has passed its checks."""

    def run(self) -> None: ...


class Batch:
    """The parameters of one group that have gradients, with their states."""

    def __init__(self, params: list[Tensor], grads: list[Any], states: list[Any]) -> None:
        self.params, self.grads, self.states = params, grads, states
        #: Entries made for this step. They join the state only once the whole step is accepted.
        self.fresh: list[tuple[int, str, Tensor]] = []

    def state(self, key: str, initial: Callable[[Tensor], Any] | None = None) -> list[Any]:
        """One entry of each parameter's state: at first `initial(param)`, or else zeros."""
        try:
            return list(map(itemgetter(key), self.states))
        except (KeyError, TypeError):
            return self.fill(key, initial)

    def fill(self, key: str, initial: Callable[[Tensor], Any] | None = None) -> list[Any]:
        """Like `state`, but slower, and an entry that is None counts as missing."""
        column = [state.get(key) if state else None for state in self.states]
        made: dict[int, Any] = {}  # a parameter that is listed twice has one state
        for position, param in enumerate(self.params):
            if column[position] is not None:
                continue
            if id(param) not in made:
                entry = made[id(param)] = (initial or FUNCTIONS["zeros_like"])(param)
                if entry is not None:
                    self.fresh.append((position, key, entry))
            column[position] = made[id(param)]
        return column

    def scalars(self, key: str, initial: float | Tensor = 0.0) -> list[Tensor]:
        """A 0-dim entry of each parameter's state, such as its step count."""
        return self.state(key, lambda param: scalar_state(initial))


def scalar_state(value: float | Tensor) -> Tensor:
    dtype = dtypes.float64 if dtypes.defaults.floating is dtypes.float64 else dtypes.float32
    if isinstance(value, Tensor):
        return value.reshape(()).to(dtype, copy=True)
    return FUNCTIONS["full"]((), value, dtype=dtype, device="cpu")


class StagedOptimizer(Optimizer):
    """An optimizer that gives each group's work as `_updates`."""

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Prepared]:
        """The prepared updates for one group, in the order that they run."""
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. Returns what `closure` does, if given."""
        state = local.state
        outer = state.grad_enabled
        try:  # unlike a `with` block, this leaves Ctrl-C no moment at which the mode stays changed
            state.grad_enabled = True
            loss = None if closure is None else closure()
            state.grad_enabled = bool(self.defaults.get("differentiable"))
            for update in list(self._prepared()):
                update.run()
        finally:
            state.grad_enabled = outer
        return loss

    def _prepared(self) -> Iterator[Prepared]:
        batches = []
        for group in self.param_groups:
            params = [param for param in group["params"] if param._rl_grad is not None]
            grads = [param._rl_grad for param in params]
            batches.append(Batch(params, grads, list(map(self.state.get, params))))
            yield from self._updates(group, batches[-1])
        for batch in batches:
            for position, key, entry in batch.fresh:
                self.state[batch.params[position]][key] = entry

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Also bring a checkpoint from an older PyTorch up to date."""
        super().__setstate__(state)
        for group in self.param_groups:
            for name, default in self.defaults.items():
                if name not in self._KEPT_OPTIONS:
                    group.setdefault(name, _FORMER_BEHAVIOUR.get(name, default))
            for entries in filter(None, map(self.state.get, group["params"])):
                for key in self._SCALAR_STATE:
                    if key in entries and not isinstance(entries[key], Tensor):
                        entries[key] = scalar_state(float(entries[key]))


def as_real(t: Tensor) -> Tensor:
    """Optimizers treat a complex element as two real ones."""
    return FUNCTIONS["view_as_real"](t) if t.is_complex() else t


def widened(t: Tensor) -> Tensor:
    """`t` in the dtype that it computes in, and safe to overwrite if autograd saves the result."""
    return t.to(t.dtype._compute, copy=local.state.grad_enabled)


def check_lengths(name: str, *lists: Sequence[Any]) -> None:
    for other in lists[1:]:
        if len(other) != len(lists[0]):
            raise RuntimeError(
                f"{name}: Tensor lists must have the same number of tensors, "
                f"got {len(lists[0])} and {len(other)}"
            )


def check_suits(name: str, param: Any, other: Any, shape: Sequence[int] | None = None) -> None:
    """Check a parameter's gradient or state, which by default has the parameter's shape."""
    for t in (param, other):
        if not isinstance(t, Tensor):
            raise RuntimeError(
                f"{name}: expected Tensors for a parameter, its gradient and its state, "
                f"but got {type(t).__name__}"
            )
    shape = param.shape if shape is None else tuple(shape)
    fits = other.dtype._category == param.dtype._category and other.dtype._differentiable
    if not fits or other.shape != shape or other.device != param.device:
        raise RuntimeError(
            f"{name}: a {param.dtype} parameter on {param.device} needs a gradient or state of "
            f"shape {list(shape)} to match, both floating or both complex, but got {other.dtype} "
            f"of shape {list(other.shape)} on {other.device}"
        )


def check_step(name: str, step: Any) -> None:
    if not isinstance(step, Tensor) or step.numel() != 1 or step.dtype is dtypes.bool_:
        raise RuntimeError(f"{name}: step counts must be singleton tensors, but got {step!r}")
    check_target(name, step)


def check_target(name: str, t: Tensor) -> None:
    """Refuse now what a write to `t` would refuse later."""
    check_writable(name, t)
    check_no_repeats(name, t)
    if local.state.grad_enabled and t.requires_grad and t.is_leaf:
        raise RuntimeError(
            f"{name}: a leaf Variable that requires grad is being used in an in-place "
            "operation. Update it inside `torch.no_grad()`, or update a clone."
        )
