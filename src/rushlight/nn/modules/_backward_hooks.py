"""Runs a module's backward hooks, from nodes placed around one call of its `forward`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ...autograd.function import Function
from ...core.state import local
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS

Hook = Callable[..., Any]
Grads = tuple[Any, ...]


class BackwardHookFunction(Function):
    """Passes tensors on through one node, which therefore has all their gradients at once."""

    generate_vmap_rule = True

    @staticmethod
    def forward(*tensors: Tensor) -> tuple[Tensor, ...]:
        return tensors

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Grads:
        return grads

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Grads:
        return tuple(t if t is None else t.view_as(t) for t in tangents)


def _watched(values: tuple[Any, ...], change: Callable[[Grads], Grads]) -> tuple[Any, ...] | None:
    """`values`, whose gradients will go through `change`. None if there will be none."""
    count = len(values)
    places = [n for n, t in enumerate(values) if isinstance(t, Tensor) and t.requires_grad]
    if not (places and local.state.grad_enabled):
        return None

    def on_gradients(grads: Grads, _: Grads) -> Grads:
        by_place = dict(zip(places, grads))
        changed = change(tuple(map(by_place.get, range(count))))
        return tuple(changed[place] for place in places)

    passed = BackwardHookFunction.apply(*(values[place] for place in places))
    passed[0].grad_fn.register_hook(on_gradients)
    replaced = dict(zip(places, passed))
    items = [replaced.get(place, value) for place, value in enumerate(values)]
    return getattr(values, "_make", type(values))(items)


def _chained(kind: str, hooks: Sequence[Hook], module: Any, grads: Grads, *more: Grads) -> Grads:
    for hook in hooks:
        if (changed := hook(module, grads, *more)) is None:
            continue
        if len(changed) != len(grads):
            raise RuntimeError(
                f"{kind} returned an invalid number of {'grad_input' if more else 'grad_output'}, "
                f"got {len(changed)}, but expected {len(grads)}"
            )
        grads = tuple(changed)
    return grads


class Bracket:
    """The full backward hooks and pre-hooks of one call."""

    def __init__(self, module: Any, pre_hooks: list[Hook], hooks: list[Hook]) -> None:
        self.module, self.pre_hooks, self.hooks = module, pre_hooks, hooks
        #: Held from when the backward pass reaches the outputs until it reaches the inputs.
        self.grad_outputs: Grads | None = None

    def open(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        watched = _watched(args, self._at_inputs) if self.hooks else None
        self.reaches_inputs = watched is not None
        self.inputs = [
            (t.shape, t.dtype, t.device) if isinstance(t, Tensor) else None for t in args
        ]
        return args if watched is None else watched

    def close(self, output: Any) -> Any:
        if isinstance(output, Tensor):
            return (_watched((output,), self._at_outputs) or (output,))[0]
        if isinstance(output, tuple):
            return _watched(output, self._at_outputs) or output
        warnings.warn(
            "For backward hooks to be called, module output should be a Tensor or a tuple of "
            f"Tensors but received {type(output)}",
            stacklevel=4,
        )
        return output

    def _at_outputs(self, grads: Grads) -> Grads:
        grads = _chained("Backward pre hook", self.pre_hooks, self.module, grads)
        if self.reaches_inputs:
            self.grad_outputs = grads
            return grads
        nothing = (None,) * len(self.inputs)
        changed = _chained("Backward hook", self.hooks, self.module, nothing, grads)
        if any(grad is not None for grad in changed):
            raise RuntimeError(
                "Backward hook for Modules where no input requires gradient should always return "
                "None or None for all gradients."
            )
        return grads

    def _at_inputs(self, grads: Grads) -> Grads:
        grad_outputs, self.grad_outputs = self.grad_outputs, None
        if grad_outputs is None:  # as in a second derivative that does not pass the outputs
            return grads
        grads = tuple(  # as in PyTorch, every tensor has one
            FUNCTIONS["zeros"](spec[0], dtype=spec[1], device=spec[2])
            if grad is None and spec is not None
            else grad
            for grad, spec in zip(grads, self.inputs)
        )
        return _chained("Backward hook", self.hooks, self.module, grads, grad_outputs)


def hook_last_node(module: Any, hooks: list[Hook], output: Any) -> None:
    """The older kind of hook, which sees only the last op that made the first output."""
    while isinstance(output, dict | tuple | list) and output:
        output = next(iter(output.values() if isinstance(output, dict) else output))
    if isinstance(output, Tensor) and output.grad_fn is not None:
        warnings.warn(
            "Using a non-full backward hook, which sees only the last op of the module, is "
            "deprecated: use register_full_backward_hook.",
            FutureWarning,
            stacklevel=4,
        )
        for hook in hooks:
            output.grad_fn.register_hook(lambda *grads, hook=hook: hook(module, *grads))
