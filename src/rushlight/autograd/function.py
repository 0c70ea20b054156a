"""Ops whose derivatives users write themselves."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, ClassVar

from ..core.grad_mode import no_grad
from ..core.graph import Edge, Grads, Node
from ..core.history import edge_of, set_edge
from ..core.state import local
from ..core.tensor import Tensor
from ._context import FunctionCtx
from ._recording import adopt_results, push_tangents, save

__all__ = ["Function", "FunctionCtx", "once_differentiable"]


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

    @classmethod
    def _gradient_rule(cls) -> Callable[..., Any]:
        if cls.vjp is Function.vjp:
            return cls.backward
        if cls.backward is not Function.backward:
            raise RuntimeError(
                f"Implementing both 'backward' and 'vjp' is not allowed, but {cls.__name__} does"
            )
        return cls.vjp

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and connect its results to the derivatives."""
        state = local.state
        if state.levels:
            raise NotImplementedError(
                f"{cls.__name__}: an autograd.Function cannot run under a function transform "
                f"({state.levels[-1].name}) yet"
            )
        takes_ctx = cls.setup_context is Function.setup_context
        if kwargs or not takes_ctx:
            args = _by_position(cls, takes_ctx, args, kwargs)

        ctx = cls._backward_cls()
        ctx._rl_is_tensor = [isinstance(arg, Tensor) for arg in args]
        ctx.needs_input_grad = tuple(isinstance(t, Tensor) and t._rl_requires_grad for t in args)
        recording = state.grad_enabled and state.tracking and any(ctx.needs_input_grad)
        tensors = [arg for arg in args if isinstance(arg, Tensor)] if recording else []
        ctx._connect([edge_of(t) if t._rl_requires_grad else None for t in tensors])
        dual = state.dual if state.tracking and state.dual and state.dual.enabled else None
        tangents = [dual.tangent_of(t) if dual and isinstance(t, Tensor) else None for t in args]

        try:
            with no_grad(), dual or nullcontext():
                output = cls.forward(ctx, *args) if takes_ctx else cls.forward(*args)
                if not takes_ctx:
                    cls.setup_context(ctx, args, output)
            returned = output if isinstance(output, tuple) else (output,)
            results = adopt_results(ctx, args, returned, recording)
            if dual and any(tangent is not None for tangent in tangents):
                push_tangents(ctx, dual, args, tangents, returned, results)
            if recording:
                save(ctx, args, results)
        finally:
            ctx._rl_to_save = ctx._rl_for_jvp = ctx._rl_dirty = ctx._rl_constant = ()
        if not isinstance(output, tuple):
            return results[0]
        return getattr(output, "_make", tuple)(results)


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


class Error(Node):
    """The history of a gradient that must not be differentiated."""

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        raise RuntimeError(
            "trying to differentiate twice a function that was marked with @once_differentiable"
        )


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` whose own derivative would be wrong, so that asking for it is an error."""

    @functools.wraps(fn)
    def wrapper(ctx: Any, *grads: Any) -> Any:
        with no_grad():
            output = fn(ctx, *grads)
        if not local.state.grad_enabled:
            return output
        # The results may depend on any gradient or input, so the error lies on the way to each.
        sources = [edge_of(t) for t in grads if isinstance(t, Tensor) and t._rl_requires_grad]
        if not sources:
            return output
        results = list(output) if isinstance(output, tuple) else [output]
        node = Error()
        node._connect([*sources, *ctx._edges], len(results))
        for index, t in enumerate(results):
            if isinstance(t, Tensor) and t.dtype._differentiable:
                results[index] = t = t.detach()
                set_edge(t, (node, index, t._rl_shape, t._rl_dtype))
        return tuple(results) if isinstance(output, tuple) else results[0]

    return wrapper
