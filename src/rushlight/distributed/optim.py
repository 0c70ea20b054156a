"""An optimizer whose state is shared out among the ranks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._refusals import refuse
from ..core.tensor import Tensor
from ..optim.optimizer import Optimizer
from ._collectives import broadcast_all
from ._groups import _member, get_global_rank
from ._objects import gather_object

__all__ = ["ZeroRedundancyOptimizer"]

_OWN = ("params", "param_names")


def _copy_options(sources: list[dict[str, Any]], targets: list[dict[str, Any]]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.update({name: value for name, value in source.items() if name not in _OWN})


class ZeroRedundancyOptimizer(Optimizer):
    """Each rank runs `optimizer_class` on its share of the parameters, and sends the others those.

    Its state dict is that of a plain `optimizer_class`, so it loads at any world size.
    """

    def __init__(
        self,
        params: Any,
        optimizer_class: Callable[..., Optimizer],
        process_group: Any = None,
        parameters_as_bucket_view: bool = False,
        overlap_with_ddp: bool = False,
        **defaults: Any,
    ) -> None:
        if overlap_with_ddp:
            raise NotImplementedError("ZeroRedundancyOptimizer: overlap_with_ddp is not supported")
        self.process_group = group = _member(process_group)
        self.rank, self.world_size = group.rank(), group.size()
        self._shares: list[list[Tensor]] = [[] for _ in range(self.world_size)]
        self._own_groups: list[dict[str, Any]] = []
        self._consolidated: list[Any] | None = None
        self.optim: Any = None
        super().__init__(params, defaults)
        self.optim = optimizer_class(self._own_groups, **defaults)
        _copy_options(self.optim.param_groups, self.param_groups)
        self.defaults = self.optim.defaults

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Add a group on every rank. Each parameter goes to the rank that has least so far."""
        super().add_param_group(param_group)
        loads, own = [sum(t.numel() for t in share) for share in self._shares], set()
        for param in sorted(param_group["params"], key=lambda t: -t.numel()):
            rank = loads.index(min(loads))
            loads[rank] += param.numel()
            self._shares[rank].append(param)
            own |= {id(param)} if rank == self.rank else set()
        group = {"params": [param for param in param_group["params"] if id(param) in own]}
        _copy_options([param_group], [group])
        self._own_groups.append(group) if self.optim is None else self.optim.add_param_group(group)

    def step(self, closure: Callable[[], Any] | None = None, **kwargs: Any) -> Any:
        """Update this rank's parameters, and take the others' from their ranks."""
        _copy_options(self.param_groups, self.optim.param_groups)
        loss = self.optim.step(**kwargs) if closure is None else self.optim.step(closure, **kwargs)
        _copy_options(self.optim.param_groups, self.param_groups)
        for rank, share in enumerate(self._shares):
            broadcast_all(self.process_group, share, rank)
            for param in share if rank != self.rank else ():
                param._rl_counter[0] += 1
        self._consolidated = None
        return loss

    def _numbers(self) -> list[int]:
        """For each of this rank's parameters, its number among them all."""
        every = (param for group in self.param_groups for param in group["params"])
        numbers = {id(param): number for number, param in enumerate(every)}
        return [
            numbers[id(param)] for group in self.optim.param_groups for param in group["params"]
        ]

    def consolidate_state_dict(self, to: int = 0) -> None:
        """Gather the state on one rank, for its `state_dict`. Every rank must call this."""
        numbers, group = self._numbers(), self.process_group
        own = {numbers[n]: state for n, state in self.optim.state_dict()["state"].items()}
        every = [None] * self.world_size if self.rank == to else None
        gather_object(own, every, get_global_rank(group, to), group)
        self._consolidated = every

    def state_dict(self) -> dict[str, Any]:
        """The whole state, on the rank where it was consolidated since the last step."""
        if self._consolidated is None:
            raise RuntimeError(
                "Optimizer state has not been consolidated on this rank. Call "
                "`consolidate_state_dict(to=rank)` on all ranks after the last step."
            )
        states = {number: state for own in self._consolidated for number, state in own.items()}
        return super().state_dict() | {"state": dict(sorted(states.items()))}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Take this rank's part of a whole state."""
        saved, sizes = state_dict["param_groups"], [len(g["params"]) for g in self.param_groups]
        if [len(group["params"]) for group in saved] != sizes:
            raise ValueError(
                "loaded state dict has parameter groups that don't match the optimizer's, whose "
                f"sizes are {sizes}"
            )
        keys, states = [key for group in saved for key in group["params"]], state_dict["state"]
        own = {n: states[keys[k]] for n, k in enumerate(self._numbers()) if keys[k] in states}
        groups = self.optim.state_dict()["param_groups"]
        _copy_options(saved, groups)
        self.optim.load_state_dict({"state": own, "param_groups": groups})
        _copy_options(self.optim.param_groups, self.param_groups)
        self._consolidated = None


refuse(globals(), "local SGD", "PostLocalSGDOptimizer")
