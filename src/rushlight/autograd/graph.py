"""The backward graph."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from ..core.engine import current_pass
from ..core.graph import Node, RemovableHandle
from ..core.history import edge_of
from ..core.saved import saved_tensors_hooks
from ..core.state import local, override
from ..core.tensor import Tensor

__all__ = [
    "GradientEdge", "Node", "disable_saved_tensors_hooks", "get_gradient_edge", "increment_version",
    "register_multi_grad_hook", "save_on_cpu", "saved_tensors_hooks",
]  # fmt: skip


class GradientEdge(NamedTuple):
    """Where a tensor's gradient goes. `grad` and `backward` take it in place of the tensor."""

    node: Node
    output_nr: int
    ownership_token: Any = None

    def _rl_stand_in(self) -> Tensor:
        if not isinstance(self.ownership_token, Tensor):
            raise NotImplementedError("a GradientEdge must come from `get_gradient_edge(tensor)`")
        return self.ownership_token


def get_gradient_edge(tensor: Tensor) -> GradientEdge:
    """The tensor's present place in the graph, which holds none of its memory."""
    edge = edge_of(tensor) if tensor.requires_grad else None
    if edge is None:
        raise RuntimeError(
            "It is not possible to get the gradient edge for a Tensor that does not require "
            "gradients"
        )
    stand_in = tensor.detach().new_zeros(()).expand(tensor.shape).detach()
    stand_in._rl_edge, stand_in._rl_requires_grad = edge, True
    return GradientEdge(edge[0], edge[1], stand_in)


def increment_version(tensor: Tensor | Iterable[Tensor]) -> None:
    """Tell autograd of a write that it could not see, such as one through NumPy."""
    for t in [tensor] if isinstance(tensor, Tensor) else tensor:
        t._rl_counter[0] += 1


class save_on_cpu(saved_tensors_hooks):
    """In this block, autograd keeps what it saves on the CPU, as it does anyway."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(Tensor.detach, lambda t: t)


@contextmanager
def disable_saved_tensors_hooks(error_message: str) -> Iterator[None]:
    """In this block, `saved_tensors_hooks` raise RuntimeError with this message."""
    if local.state.saved_hooks is not None:
        raise RuntimeError(error_message)
    with override(hooks_refusal=error_message):
        yield


class _Handles(RemovableHandle):
    def __init__(self, handles: Sequence[RemovableHandle]) -> None:
        self.handles = handles

    def remove(self) -> None:
        for handle in self.handles:
            handle.remove()


def register_multi_grad_hook(
    tensors: Sequence[Tensor], fn: Callable[[Any], None], *, mode: str = "all"
) -> RemovableHandle:
    """Call `fn` once in each backward pass that reaches any of `tensors`.

    With "any", it gets the first gradient. With "all", it gets a list, as soon as each has one or
    else when the pass ends, with None for those that the pass did not reach.
    """
    if mode not in ("all", "any"):
        raise ValueError(f"Expects mode to be one of ('all', 'any') but got {mode}")
    count, wanted = len(tensors), [n for n, t in enumerate(tensors) if t.requires_grad]
    arrived = weakref.WeakKeyDictionary[Any, dict[int, Tensor]]()

    def report(grads: dict[int, Tensor]) -> None:
        if grads:
            found = [grads.pop(n, None) for n in range(count)]
            fn(found)

    def hook(position: int, grad: Tensor) -> None:
        running = current_pass()
        if running not in arrived:
            arrived[running] = {}
            if mode == "any":
                fn(grad)
            running.callbacks.append(partial(report, arrived[running]))
        if mode == "all":
            arrived[running][position] = grad
            if len(arrived[running]) == len(wanted):
                report(arrived[running])

    return _Handles([tensors[n].register_hook(partial(hook, n)) for n in wanted])
