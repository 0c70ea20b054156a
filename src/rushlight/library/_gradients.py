"""A custom op's derivatives. Each call is one of a custom Function, which transforms know."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..autograd.function import Function
from ..core.state import local
from ..core.tensor import Tensor
from ..transforms.custom.call import Call, as_results, run_function
from ..transforms.differentiate import vjp

if TYPE_CHECKING:
    from ._op import CustomOp


def is_differentiated(tensors: Sequence[Tensor]) -> bool:
    """Whether the innermost of autograd and the transforms may want a derivative of the call."""
    state = local.state
    if state.levels and getattr(state.levels[-1], "dual", None) is not None:
        return True
    if state.levels and not state.levels[-1].keeps_history:
        return False
    if not (state.levels or state.tracking):
        return False
    recording = state.grad_enabled and any(t._rl_requires_grad for t in tensors)
    return recording or (state.dual is not None and not state.levels)


def _flat(values: Sequence[Any]) -> list[Any]:
    """The values with each list of tensors spread out."""
    return [item for value in values for item in (value if type(value) is list else [value])]


def _lengths(values: Sequence[Any]) -> list[int | None]:
    return [len(value) if type(value) is list else None for value in values]


def _nested(flat: Sequence[Any], lengths: Sequence[int | None]) -> list[Any]:
    items: Iterator[Any] = iter(flat)
    return [next(items) if n is None else [next(items) for _ in range(n)] for n in lengths]


class Gradients:
    """The rules that `register_autograd` gives."""

    def __init__(self, op: CustomOp) -> None:
        self.op = op
        self.backward: Callable[..., Any] | None = None
        self.setup_context: Callable[..., Any] | None = None

    @cached_property
    def function(self) -> type[Function]:
        return type(f"{self.op.namespace}_{self.op._opname}", (Function,), {})

    def run(self, args: Sequence[Any]) -> Any:
        call = _Call(self, _lengths(args))
        flat, _ = run_function(
            Call(self.function, call.forward, call.backward, call.jvp), _flat(args)
        )
        return self.op.output(_nested(flat, call.results))


class _Call:
    """One call's rules, on flat arguments and results. It must hold no tensor."""

    def __init__(self, rules: Gradients, arguments: list[int | None]) -> None:
        self.op, self.rule, self.setup_context = rules.op, rules.backward, rules.setup_context
        self.arguments = arguments
        self.results: list[int | None] = []

    def _as_user_sees(self, ctx: Any, rule: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        flat, schema = ctx.needs_input_grad, self.op._schema
        nested = zip(_nested(flat, self.arguments), schema.arguments)
        ctx.needs_input_grad = tuple(need for need, argument in nested if not argument.kwarg_only)
        try:
            return rule(*args, **kwargs)
        finally:
            ctx.needs_input_grad = flat

    def forward(self, ctx: Any, *flat: Any) -> Any:
        op, args = self.op, _nested(flat, self.arguments)
        out = op.dispatch(args)
        if self.setup_context is not None:
            given = [list(value) if type(value) is tuple else value for value in args]
            pairs = list(zip(op._schema.arguments, given))
            named = {"inputs": tuple(value for a, value in pairs if not a.kwarg_only)}
            if keywords := {a.name: value for a, value in pairs if a.kwarg_only}:
                named["keyword_only_inputs"] = keywords  # type: ignore[assignment]
            self._as_user_sees(ctx, self.setup_context, ctx, *named.values(), out)
        ctx.save_for_forward(*(t if isinstance(t, Tensor) else None for t in flat))
        self.constants = [None if isinstance(t, Tensor) else t for t in flat]
        self.results = _lengths(op.results(out))
        return tuple(_flat(op.results(out)))

    def backward(self, ctx: Any, *grads: Any) -> Any:
        name = self.op.name()
        if self.rule is None:
            raise RuntimeError(
                f"Trying to backward through {name} but no autograd formula was registered. "
                "Add one with `register_autograd`. An op that writes can have none."
            )
        found = as_results(self._as_user_sees(ctx, self.rule, ctx, *_nested(grads, self.results)))
        arguments = self.op._schema.arguments
        left_out = arguments[len(found) :]
        if len(found) > len(arguments) or any(a.type.startswith("Tensor") for a in left_out):
            raise RuntimeError(
                f"the backward of {name} returned an incorrect number of gradients (expected "
                f"{sum(not a.kwarg_only for a in arguments)}, got {len(found)})"
            )
        flat: list[Any] = []
        for argument, length, grad in zip(
            arguments, self.arguments, (*found, *[None] * len(left_out))
        ):
            if length is None or grad is None:
                flat += [grad] * (1 if length is None else length)
            elif isinstance(grad, list | tuple) and len(grad) == length:
                flat += grad
            else:
                raise RuntimeError(
                    f"the backward of {name} must return a list of {length} gradients for "
                    f"'{argument.name}'"
                )
        return tuple(flat)

    def jvp(self, ctx: Any, *tangents: Any) -> Any:
        """The backward is linear in its gradients, so its own backward gives the tangents."""
        values = [c if t is None else t for t, c in zip(ctx.saved_tensors, self.constants)]
        moving = [n for n, tangent in enumerate(tangents) if tangent is not None]
        kept: list[bool] = []

        def compute(*primals: Tensor) -> Any:
            given = dict(zip(moving, primals))
            args = _nested([given.get(n, value) for n, value in enumerate(values)], self.arguments)
            flat = _flat(self.op.results(self.op.apply(*args)))
            kept[:] = [isinstance(t, Tensor) and t.dtype._differentiable for t in flat]
            return [t for t, keep in zip(flat, kept) if keep]

        outs, pull = vjp(compute, *(values[n] for n in moving))
        _, push = vjp(pull, [t.new_zeros(t.shape) for t in outs])
        pushed = iter(push(tuple(tangents[n] for n in moving))[0])
        return tuple(next(pushed) if keep else None for keep in kept)
