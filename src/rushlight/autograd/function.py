"""Ops whose derivatives users write themselves."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ..core.grad_mode import no_grad
from ..core.graph import Edge, Grads, Node
from ..core.history import edge_of, set_edge
from ..core.state import local
from ..core.tensor import Tensor
from ..transforms.custom.call import Call, as_results, like_output, run_function
from ..transforms.custom.context import FunctionCtx
from ..transforms.levels import DIMS_HOOK, enters_dims

__all__ = ["BackwardCFunction", "Function", "FunctionCtx", "InplaceFunction", "once_differentiable"]

BackwardCFunction = FunctionCtx


class Function:
    """An op with its own derivatives. Subclass it with static methods, and call `apply`.

    Define `forward(ctx, *args)`, or `forward(*args)` with `setup_context(ctx, inputs, output)`.
    Then define `backward` (or `vjp`) for reverse mode, and `jvp` for forward mode.
    """

    generate_vmap_rule = False
    _backward_cls: ClassVar[type[FunctionCtx]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._backward_cls = type(f"{cls.__name__}Backward", (FunctionCtx,), {"_forward_cls": cls})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(
            "Legacy autograd function with non-static forward method is not supported: "
            f"call `{type(self).__name__}.apply(...)` instead of an instance."
        )

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Compute the result, or a tuple of results. No history is recorded meanwhile."""
        raise NotImplementedError("You must implement the forward function of an autograd.Function")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """Fill `ctx`, for a `forward` that does not take it."""
        raise NotImplementedError("setup_context is not implemented")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """From a gradient for each result, return a gradient or None for each argument."""
        raise NotImplementedError(
            f"You must implement either the backward or vjp method of {ctx._forward_cls.__name__} "
            "to use it with backward mode AD"
        )

    vjp = backward

    @staticmethod
    def jvp(ctx: Any, *grad_inputs: Any) -> Any:
        """From a tangent for each argument, return a tangent or None for each result."""
        raise NotImplementedError(
            f"You must implement the jvp function of {ctx._forward_cls.__name__} "
            "to use it with forward mode AD"
        )

    @staticmethod
    def vmap(info: Any, in_dims: Any, *args: Any) -> Any:
        """From whole batches, return `(output, out_dims)`. Without it, `forward` is batched."""
        raise NotImplementedError("vmap is not implemented")

    @classmethod
    def _has(cls, rule: str) -> bool:
        return getattr(cls, rule) is not getattr(Function, rule)

    @classmethod
    def _forward_then_setup(cls, ctx: Any, *args: Any) -> Any:
        output = cls.forward(*args)
        cls.setup_context(ctx, args, output)
        return output

    @classmethod
    def _gradient_rule(cls, ctx: Any, *grads: Any) -> Any:
        if cls.vjp is Function.vjp:
            return cls.backward(ctx, *grads)
        if cls.backward is not Function.backward:
            raise RuntimeError(
                f"Implementing both 'backward' and 'vjp' is not allowed, but {cls.__name__} does"
            )
        return cls.vjp(ctx, *grads)

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and connect its results to the derivatives."""
        takes_ctx = cls.setup_context is Function.setup_context
        if kwargs or not takes_ctx:
            args = _by_position(cls, takes_ctx, args, kwargs)
        forward = cls.forward if takes_ctx else cls._forward_then_setup
        call = Call(cls, forward, cls._gradient_rule, cls.jvp)
        if DIMS_HOOK and any(isinstance(t, Tensor) and t._rl_intercept for t in args):
            return enters_dims(lambda *members: run_function(call, members)[0])(*args)
        return run_function(call, args)[0]


class InplaceFunction(Function):
    """An older base class, which adds only an attribute."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


def _by_position(
    function: type[Function], takes_ctx: bool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, ...]:
    """The arguments in the order of `forward`, which is the order of their gradients."""
    bound = inspect.signature(function.forward).bind(*[None] * takes_ctx, *args, **kwargs)
    # A `backward` that goes with `ctx` in `forward` may leave out trailing defaults.
    given = len(bound.args) if takes_ctx and not bound.kwargs else None
    bound.apply_defaults()
    if unplaced := sorted(kwargs.keys() & bound.kwargs.keys()):
        raise TypeError(f"{function.__name__}.apply does not support keyword-only {unplaced}")
    return bound.args[takes_ctx:given]


_TWICE = "trying to differentiate twice a function that was marked with @once_differentiable"


class Error(Node):
    """The history of a gradient that must not be differentiated."""

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        raise RuntimeError(_TWICE)


class _Final(Function):
    """The same for every transform: its first argument, with no derivative for any argument."""

    @staticmethod
    def forward(ctx: Any, result: Tensor, *sources: Any) -> Tensor:
        return result.clone()

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        raise RuntimeError(_TWICE)

    jvp = backward


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` whose own derivative would be wrong, so that asking for it is an error."""

    @functools.wraps(fn)
    def wrapper(ctx: Any, *grads: Any) -> Any:
        with no_grad():
            output = fn(ctx, *grads)
        results = list(as_results(output))
        if local.state.levels or ctx._rl_transformed:
            used = *grads, *ctx.saved_tensors
            results = [_Final.apply(t, *used) if isinstance(t, Tensor) else t for t in results]
            return like_output(output, results)
        if not local.state.grad_enabled:
            return output
        # The results may depend on any gradient or input, so the error lies on the way to each.
        sources = [edge_of(t) for t in grads if isinstance(t, Tensor) and t._rl_requires_grad]
        if not sources:
            return output
        node = Error()
        node._connect([*sources, *ctx._edges], len(results))
        for index, t in enumerate(results):
            if isinstance(t, Tensor) and t.dtype._differentiable:
                results[index] = t = t.detach()
                set_edge(t, (node, index, t._rl_shape, t._rl_dtype))
        return like_output(output, results)

    return wrapper
