"""Where a leaf's gradients end up."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from sys import getrefcount
from typing import Any

from ..forking import lock_that_forks_wait_for
from . import geometry
from .graph import Edge, Grads, Node
from .state import local
from .tensor import Tensor

#: Passes in several threads may reach one leaf, and kernels release the GIL.
_lock = lock_that_forks_wait_for()


class AccumulateGrad(Node):
    """Adds gradients to the `grad` of its `variable`."""

    __slots__ = ("variable",)

    def __init__(self, variable: Tensor) -> None:
        self.variable = variable
        self._connect(())

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        leaf = self.variable
        if grads[0] is not None and leaf._rl_requires_grad:
            with _lock:
                accumulate(leaf, grads)
            extras = leaf._rl_extras
            if extras is not None and extras.accumulated_hooks:
                for hook in list(extras.accumulated_hooks.values()):
                    if hook(leaf) is not None:
                        raise RuntimeError("Tensor post accumulate grad hooks should return None.")
        return ()


def leaf_edge(leaf: Tensor) -> Edge:
    extras = leaf._rl_extras or leaf._rl_more()
    node = extras.accumulator and extras.accumulator()
    if node is None:
        node = AccumulateGrad(leaf)
        extras.accumulator = weakref.ref(node)
    return node, 0, leaf._rl_shape, leaf._rl_dtype


def _holders(box: list[Any]) -> int:
    return getrefcount(box[0])


_ONE_HOLDER = _holders([object()])


def _is_ours_alone(grads: list[Any]) -> bool:
    """Whether nothing but the list can reach the gradient or its memory, so it needs no copy."""
    if _holders(grads) != _ONE_HOLDER or grads[0].__class__ is not Tensor:
        return False
    grad = grads[0]
    storage, view = grad._rl_storage, grad._rl_view
    if storage is None:
        return _holders([grad._rl_counter]) == _ONE_HOLDER + 1
    if view is not None and _holders([view.base]) != _ONE_HOLDER + 1:
        return False
    members = 1 if view is None else 2
    return storage._resizable and _holders([storage]) == _ONE_HOLDER + members + 1


def accumulate(leaf: Tensor, grads: list[Any]) -> None:
    """Add `grads[0]` to `leaf.grad`. A first gradient gets the leaf's layout."""
    state, held = local.state, leaf._rl_grad
    if held is not None:
        if state.grad_enabled:
            leaf._rl_grad = held + grads[0]
        else:
            held.add_(grads[0])
        return
    shape, strides = leaf._rl_shape, leaf._rl_strides
    if strides is not None and not geometry.is_dense(shape, strides):
        strides = None
    unshared = not state.grad_enabled and _is_ours_alone(grads)
    grad = grads[0]
    if unshared and not grad._rl_requires_grad and _lies_like(grad, strides):
        grad._rl_view = None
        leaf._rl_grad = grad
        return
    wanted = strides or geometry.contiguous_strides(shape)
    leaf._rl_grad = grad.new_empty_strided(shape, wanted).copy_(grad)


def _lies_like(grad: Tensor, strides: geometry.Shape | None) -> bool:
    if grad._rl_strides == strides:
        return True
    wanted = strides or geometry.contiguous_strides(grad._rl_shape)
    pairs = zip(grad._rl_shape, grad.stride(), wanted)
    return all(own == other or (size == 1 and own != 0) for size, own, other in pairs)
