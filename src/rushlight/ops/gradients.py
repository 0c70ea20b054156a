"""The attributes and methods of `Tensor` that concern autograd."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ..core import backward as passes
from ..core.graph import Node, RemovableHandle, add_hook
from ..core.history import refresh
from ..core.state import local
from ..core.tensor import Tensor
from ..core.views import share_requires_grad
from .namespace import attribute, method


def _get_requires_grad(input: Tensor) -> bool:
    """Whether gradients are computed for this tensor."""
    return input._rl_requires_grad


def _set_requires_grad(input: Tensor, value: bool) -> None:
    if not isinstance(value, bool):
        raise RuntimeError(f"requires_grad must be a bool, not {type(value).__name__}")
    if input.grad_fn is not None:
        raise RuntimeError(
            "you can only change requires_grad flags of leaf variables. "
            "Use `detach()` for a tensor that takes no part in differentiation."
        )
    if value and not input._rl_dtype._differentiable:
        raise RuntimeError(
            "only Tensors of floating point and complex dtype can require gradients, not "
            f"{input.dtype}"
        )
    view = input._rl_view
    if view is None:
        input._rl_requires_grad = value
        share_requires_grad(input)
    else:
        view.own_requires_grad = value
        input._rl_requires_grad = value or view.base._rl_requires_grad


method("requires_grad")(property(_get_requires_grad, _set_requires_grad))


@method()
def requires_grad_(input: Tensor, requires_grad: bool = True) -> Tensor:
    """Set `requires_grad`, and return this tensor."""
    if not (requires_grad is True and input.grad_fn is not None):
        _set_requires_grad(input, requires_grad)
    return input


def _get_grad(input: Tensor) -> Tensor | None:
    """The gradient that backward passes have accumulated here."""
    grad = input._rl_grad
    if grad is None and input._rl_edge is not None and not input.retains_grad:
        warnings.warn(
            "The .grad attribute of a Tensor that is not a leaf Tensor is being accessed. "
            "Backward passes fill it only after `retain_grad()`.",
            stacklevel=2,
        )
    return grad


def _set_grad(input: Tensor, grad: Tensor | None = None) -> None:
    if grad is not None:
        if not isinstance(grad, Tensor):
            raise TypeError(
                f"assigned grad expected to be a Tensor or None, not {type(grad).__name__}"
            )
        if grad is input:
            raise RuntimeError("can't assign Variable as its own grad")
        for what in ("dtype", "device", "shape"):
            if getattr(grad, what) != getattr(input, what):
                raise RuntimeError(
                    f"attempting to assign a gradient of {what} '{getattr(grad, what)}' to a "
                    "tensor "
                    f"of {what} '{getattr(input, what)}'"
                )
    input._rl_grad = grad


method("grad", "_grad")(property(_get_grad, _set_grad, _set_grad))


@attribute
def grad_fn(input: Tensor) -> Node | None:
    """The node that sends gradients back from this tensor; None for a leaf."""
    refresh(input)
    return None if input._rl_edge is None else input._rl_edge[0]


@attribute
def is_leaf(input: Tensor) -> bool:
    """Whether this tensor has no history."""
    return input.grad_fn is None


@attribute
def output_nr(input: Tensor) -> int:
    """Which result of `grad_fn` this tensor is."""
    return 0 if input._rl_edge is None else input._rl_edge[1]


@attribute
def _base(input: Tensor) -> Tensor | None:
    return None if input._rl_view is None else input._rl_view.base


@method()
def _is_view(input: Tensor) -> bool:
    return input._rl_view is not None


@attribute
def retains_grad(input: Tensor) -> bool:
    """Whether this tensor keeps its gradient although it is not a leaf."""
    return input._rl_extras is not None and input._rl_extras.retains_grad


@method()
def retain_grad(input: Tensor) -> None:
    """Have backward passes fill `grad`, although this tensor is not a leaf."""
    if not input._rl_requires_grad:
        raise RuntimeError("can't retain_grad on Tensor that has requires_grad=False")
    if input.retains_grad:
        return
    if input._rl_view is not None and input._rl_view.origin and input._rl_edge is None:
        return  # a view made under no_grad is a leaf for good
    node = input.grad_fn
    if node is not None:
        input._rl_more().retains_grad = True
        node._attached().retained[input.output_nr] = weakref.ref(input)


def _check_hookable(t: Tensor) -> None:
    if not t._rl_requires_grad:
        raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")


@method()
def register_hook(input: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Call `hook(grad)` whenever this tensor's gradient is computed. It may return another."""
    _check_hookable(input)
    node = input.grad_fn
    if node is not None:
        return add_hook(node._attached().on_results.setdefault(input.output_nr, {}), hook)
    extras = input._rl_more()
    if extras.hooks is None:
        extras.hooks = {}
    return add_hook(extras.hooks, hook)


@method()
def register_post_accumulate_grad_hook(
    input: Tensor, hook: Callable[[Tensor], None]
) -> RemovableHandle:
    """Call `hook(tensor)` each time a backward pass has updated this leaf's `grad`."""
    _check_hookable(input)
    if input.grad_fn is not None:
        raise RuntimeError("post accumulate grad hooks cannot be registered on non-leaf tensors")
    extras = input._rl_more()
    if extras.accumulated_hooks is None:
        extras.accumulated_hooks = {}
    return add_hook(extras.accumulated_hooks, hook)


@method()
def backward(
    input: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Add the gradient of this tensor to the `grad` of each leaf that it came from."""
    passes.backward(input, gradient, retain_graph, create_graph, inputs=inputs)


@method()
def detach_(input: Tensor) -> Tensor:
    """Forget this tensor's history, making it a leaf that requires no gradient."""
    if input._rl_view is not None:
        raise RuntimeError("Can't detach views in-place. Use detach() instead.")
    input._rl_edge, input._rl_requires_grad = None, False
    share_requires_grad(input)
    dual: Any = local.state.dual
    if dual is not None:
        dual.attach(input, None)
    return input
