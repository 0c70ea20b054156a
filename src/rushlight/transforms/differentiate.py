"""`grad`, `vjp` and `jvp`: levels that give their wrappers a history or tangents of their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..core.dispatch import release
from ..core.engine import run_backward
from ..core.execute import map_results
from ..core.forward import DualLevel
from ..core.history import edge_of
from ..core.op import Op
from ..core.pytree import tree_flatten, tree_map_only
from ..core.state import local, override
from ..core.tensor import Tensor
from ..core.tracking import track
from .custom.call import (
    Call,
    Crossing,
    Needs,
    Outcome,
    as_results,
    differentiate,
    like_output,
    run_function,
)
from .custom.recording import among
from .levels import Level, TransformType, Wrapper, check_tensors, enters_dims

Argnums = int | tuple[int, ...]


class Differentiate(Level):
    """Passes ops on its wrappers through the same autograd layer as plain tensors."""

    keeps_history = True

    def __init__(self, name: str, dual: DualLevel | None = None) -> None:
        self.name, self.dual = name, dual
        self.transform = TransformType.Grad if dual is None else TransformType.Jvp
        # `grad` records even inside no_grad, which still holds for the levels outside it.
        self.outer_grad_enabled = dual is not None or local.state.grad_enabled

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        if (op.is_view or op.mutates) and not self.owns(args[0]):
            if any(map(self._varies, op.tensors(args))):
                raise self._outside_write(op._opname)
            return self._pass_down(op, args)
        lifted = op.map_tensors(self._lift, args)
        return track(op, lifted, self._below, local.state.grad_enabled, self.dual)

    def call_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        lifted = [self._lift(t) if isinstance(t, Tensor) else t for t in args]
        constants = [t for t, arg in zip(lifted, args) if t is not arg]
        varies = any(map(self._varies, args))

        def compute(ctx: Any) -> Any:
            def wrap(value: Tensor) -> Any:
                # This level could not follow writes between two wrappers of the same memory.
                return self.wrap(value.clone() if crossing.aliases_input(value) else value)

            with self._outside():
                crossing = Crossing(lifted, self.unwrap)
                output, notes = run_function(call, crossing.args, ctx.needs_input_grad)
                results = [crossing.up(t, wrap) for t in as_results(output)]
            assert notes is not None
            notes.map(crossing.up).write(ctx)
            ctx._rl_transformed = True
            if varies and any(among(t, constants) for t in ctx._rl_dirty):
                raise self._outside_write(call.function.__name__)
            return like_output(output, results)

        output, notes = differentiate(
            call, lifted, needs, compute, local.state.grad_enabled, self.dual
        )

        def given(t: Any) -> Any:
            return t._rl_inner if among(t, constants) else t

        return like_output(output, list(map(given, as_results(output)))), notes and notes.map(given)

    def twin(self, wrapper: Wrapper) -> Tensor:
        other = super().twin(wrapper)
        if self.dual is not None:
            self.dual.share(other, wrapper)
        return other

    def _outside_write(self, name: str) -> RuntimeError:
        return RuntimeError(
            f"{self.name}: {name} would write a differentiated value into a tensor from outside "
            "the function. Pass that tensor as an argument, or clone it."
        )

    def _outside(self) -> override:
        return self.suspended(grad_enabled=local.state.grad_enabled and self.outer_grad_enabled)

    def takes_whole(self, op: Op) -> bool:
        return self.dual is None and op.derivative is not None

    def _varies(self, t: Tensor) -> bool:
        if not self.owns(t):
            return False
        if self.dual is not None:
            return self.dual.tangent_of(t) is not None
        return t._rl_requires_grad and local.state.grad_enabled

    def _lift(self, t: Tensor) -> Any:
        """A tensor from outside is a constant here, but writes to it must still be noticed."""
        if self.owns(t):
            return t
        constant = self.wrap(t)
        constant._rl_counter = t._rl_counter
        return constant

    def _pass_down(self, op: Op, args: Sequence[Any]) -> Any:
        state = local.state
        levels, grad_enabled = state.levels, state.grad_enabled
        try:  # `_outside`, which would take as long as a small op does
            state.update({"levels": levels[:-1]})
            state.grad_enabled = grad_enabled and self.outer_grad_enabled
            return op.apply(*op.map_tensors(self.unwrap, args))
        finally:
            state.levels, state.plain, state.grad_enabled = levels, False, grad_enabled

    def _below(self, op: Op, args: Sequence[Any]) -> Any:
        out = self._pass_down(op, args)
        return args[0] if op.mutates else map_results(self.wrap, out)

    def wrap_inputs(self, tree: Any) -> tuple[list[Tensor], Any]:
        leaves, structure = tree_flatten(tree)
        wrappers = [self.wrap(t) for t in check_tensors(self.name, "inputs", leaves)]
        for t in wrappers:
            if not t.dtype._differentiable:
                raise RuntimeError(
                    f"{self.name}: only Tensors of floating point and complex dtype can be "
                    f"differentiated, not {t.dtype}"
                )
        return wrappers, structure

    def split_aux(self, result: Any, has_aux: bool) -> tuple[Any, tuple[Any, ...]]:
        """The result to differentiate, and a tuple of the auxiliary one, unwrapped, if any."""
        if not has_aux:
            return result, ()
        if not isinstance(result, tuple) or len(result) != 2:
            raise RuntimeError(
                f"{self.name}: with has_aux=True the function must return a tuple (output, aux)"
            )
        return result[0], (tree_map_only(Tensor, self.unwrap, result[1]),)


def check_like(name: str, role: str, tree: Any, structure: Any, models: Sequence[Tensor]) -> Any:
    """The leaves of `tree`, if it matches the models in structure and shapes."""
    leaves, own = tree_flatten(tree)
    if own != structure:
        raise RuntimeError(f"{name}: expected {role} with the structure {structure}, got {own}")
    for t, model in zip(check_tensors(name, role, leaves), models):
        if t.shape != model.shape:
            raise RuntimeError(
                f"{name}: expected {role} of shape {list(model.shape)}, got {list(t.shape)}"
            )
    return leaves


def reverse_mode(
    name: str, func: Callable[..., Any], primals: tuple[Any, ...], has_aux: bool
) -> Any:
    level = Differentiate(name)
    inputs, input_structure = level.wrap_inputs(primals)
    targets = [edge_of(t.requires_grad_()) for t in inputs]
    with level.running(grad_enabled=True):
        result, aux = level.split_aux(func(*input_structure.unflatten(inputs)), has_aux)
        leaves, structure = tree_flatten(result)
        outputs = check_tensors(name, "outputs", leaves)
        roots = [edge_of(t) if level.owns(t) and t.requires_grad else None for t in outputs]
    outputs = list(map(level.unwrap, outputs))

    def pull_back(cotangents: Any, retain_graph: bool = True, create_graph: Any = None) -> Any:
        # The level is over, so saved wrappers stand for the tensors of the levels outside it.
        seeds = check_like(name, "cotangents", cotangents, structure, outputs)
        recording = local.state.grad_enabled if create_graph is None else create_graph
        grads = run_backward(roots, seeds, retain_graph, recording, targets, accumulate=False)
        return input_structure.unflatten(
            release(t).new_zeros(t.shape) if g is None else release(g)
            for t, g in zip(inputs, grads)
        )

    return structure.unflatten(outputs), pull_back, *aux


@enters_dims
def vjp(func: Callable[..., Any], *primals: Any, has_aux: bool = False) -> Any:
    """`func(*primals)`, and a function from cotangents of that to a gradient for each primal."""
    return reverse_mode("vjp", func, primals, has_aux)


def choose_arguments(
    name: str, func: Callable[..., Any], argnums: Argnums, args: Sequence[Any], kwargs: Any
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """`func` as a function of the arguments `argnums` alone, and those arguments."""
    numbers = argnums if isinstance(argnums, tuple) else (argnums,)
    if not numbers or not all(type(n) is int and -len(args) <= n < len(args) for n in numbers):
        raise RuntimeError(f"{name}: argnums={argnums!r} for {len(args)} positional inputs")
    positions = [n % len(args) for n in numbers]
    if len(set(positions)) < len(positions):
        raise RuntimeError(f"{name}: argnums elements must be unique, got {argnums}")

    def of_chosen(*chosen: Any) -> Any:
        replaced = dict(zip(positions, chosen))
        return func(*(replaced.get(n, arg) for n, arg in enumerate(args)), **kwargs)

    return of_chosen, tuple(args[n] for n in positions)


def grad_and_value(
    func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Like `grad`, but the new function returns `(gradient, what func returned)`."""

    @functools.wraps(func)
    @enters_dims
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        of_chosen, primals = choose_arguments("grad", func, argnums, args, kwargs)
        value, pull_back, *aux = reverse_mode("grad", of_chosen, primals, has_aux)
        if not isinstance(value, Tensor) or value.ndim:
            got = f"shape {list(value.shape)}" if isinstance(value, Tensor) else type(value)
            raise RuntimeError(f"grad: Expected f(*args) to return a scalar Tensor, got {got}")
        grads = pull_back(value.new_ones(()), retain_graph=False)
        return grads if isinstance(argnums, tuple) else grads[0], (value, *aux) if aux else value

    return differentiated


def grad(
    func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the gradient of scalar `func` for the arguments `argnums`."""
    with_value = grad_and_value(func, argnums, has_aux)

    @functools.wraps(func)
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        gradient, value = with_value(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return differentiated


@enters_dims
def jvp(
    func: Callable[..., Any],
    primals: tuple[Any, ...],
    tangents: tuple[Any, ...],
    *,
    strict: bool = False,
    has_aux: bool = False,
) -> Any:
    """`func(*primals)`, and its derivative in the direction of `tangents`."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: Expected primals to be a tuple, got {type(primals).__name__}")
    return forward_mode("jvp", func, primals, tangents, has_aux, strict)


def forward_mode(
    name: str,
    func: Callable[..., Any],
    primals: tuple[Any, ...],
    tangents: Any,
    has_aux: bool,
    strict: bool = False,
) -> Any:
    dual = DualLevel()
    level = Differentiate(name, dual)
    inputs, input_structure = level.wrap_inputs(primals)
    for t, tangent in zip(inputs, check_like(name, "tangents", tangents, input_structure, inputs)):
        dual.attach(t, level.wrap(tangent.to(t.dtype)))
    with level.running():
        result, aux = level.split_aux(func(*input_structure.unflatten(inputs)), has_aux)
        leaves, structure = tree_flatten(result)
        outputs = check_tensors(name, "outputs", leaves)
        found = [dual.tangent_of(t) if level.owns(t) else None for t in outputs]
    if strict and any(tangent is None for tangent in found):
        raise RuntimeError("jvp: an output is independent of the inputs, and strict=True")
    outputs = list(map(level.unwrap, outputs))
    pushed = [
        t.new_zeros(t.shape) if d is None else level.unwrap(d) for t, d in zip(outputs, found)
    ]
    return structure.unflatten(outputs), structure.unflatten(pushed), *aux
