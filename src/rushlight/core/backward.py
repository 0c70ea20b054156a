"""`backward` and `grad`: they check their arguments and start the engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .dispatch import release
from .engine import run_backward
from .graph import Edge
from .history import edge_of
from .state import local
from .tensor import Tensor, wrap

Tensors = Tensor | Sequence[Tensor]


def listed(name: str, tensors: Any) -> list[Tensor]:
    if type(tensors) is Tensor and tensors._rl_level is None:
        return [tensors]
    if hasattr(tensors, "_rl_stand_in"):  # a GradientEdge, which is a tuple
        tensors = [tensors]
    elif isinstance(tensors, dict):
        tensors = tensors.values()
    found = (
        list(tensors)
        if isinstance(tensors, Iterable) and not isinstance(tensors, Tensor)
        else [tensors]
    )
    for position, t in enumerate(found):
        if not isinstance(t, Tensor):
            if not hasattr(t, "_rl_stand_in"):
                raise TypeError(f"all of `{name}` must be Tensors, but got {type(t).__name__}")
            found[position] = t._rl_stand_in()
    return [t if t._rl_level is None else release(t) for t in found]


def _seed(position: int, output: Tensor, given: Any) -> Tensor:
    if given is None:
        if output.numel() != 1:
            raise RuntimeError(
                "grad can be implicitly created only for scalar outputs, "
                f"but this one has shape {list(output.shape)}"
            )
        if not output._rl_dtype.is_floating_point:
            raise RuntimeError(
                "grad can be implicitly created only for real scalar outputs "
                f"but got {output.dtype}"
            )
        if local.state.plain and output._rl_array is not None and output._rl_plain:
            array = output._rl_array.copy()
            array.fill(1)
            return wrap(array, output._rl_shape, output._rl_dtype)
        return output.new_ones(output._rl_shape)
    if not isinstance(given, Tensor):
        raise TypeError(f"gradients can be either Tensors or None, but got {type(given).__name__}")
    if given._rl_shape != output._rl_shape:
        raise RuntimeError(
            f"Mismatch in shape: grad_output[{position}] has a shape of {given.shape} and "
            f"output[{position}] has a shape of {output.shape}."
        )
    if given._rl_dtype.is_complex != output._rl_dtype.is_complex:
        raise RuntimeError(
            "For complex Tensors, both grad_output and output are required to have the same dtype. "
            f"Mismatch in dtype: grad_output[{position}] has a dtype of {given.dtype} and "
            f"output[{position}] has a dtype of {output.dtype}."
        )
    return given


def _starting_points(outputs: Any, gradients: Any) -> tuple[list[Edge | None], list[Tensor]]:
    outputs = listed("outputs", outputs)
    if gradients is None:
        gradients = [None] * len(outputs)
    gradients = list(gradients) if isinstance(gradients, list | tuple) else [gradients]
    if len(gradients) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(gradients)} gradients")
    roots = [edge_of(t) if t._rl_requires_grad else None for t in outputs]
    if None in roots:
        raise RuntimeError(
            f"element {roots.index(None)} of tensors does not require grad and does not have a "
            "grad_fn"
        )
    return roots, list(map(_seed, range(len(outputs)), outputs, gradients))


def _targets(name: str, inputs: list[Tensor]) -> list[Edge | None]:
    if not inputs:
        raise RuntimeError(f"`inputs` argument to `{name}()` cannot be empty.")
    if not all(t._rl_requires_grad for t in inputs):
        raise RuntimeError("One of the differentiated Tensors does not require grad")
    return list(map(edge_of, inputs))


def _check_one_history(tensors: list[Tensor]) -> None:
    """Inside a transform, refuse to differentiate what no single history connects."""
    levels = {t._rl_level for t in tensors}
    for level in levels - {None}:
        if not level.keeps_history:
            raise RuntimeError(
                f"autograd.grad cannot differentiate the tensors of a running {level.name}. "
                f"Use torch.func.grad there, or call it on what {level.name} returns."
            )
        if len(levels) > 1:
            raise RuntimeError(
                f"autograd.grad cannot connect a tensor of {level.name} with one from outside its "
                "function. Pass that tensor as an argument, or clone it inside."
            )


def backward(
    tensors: Tensors,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradients of `tensors` to the `grad` of each leaf, or of each of `inputs`."""
    if levels := local.state.levels:
        raise RuntimeError(
            f"backward() called inside a function transform ({levels[-1].name}) is not supported. "
            "Use torch.func.grad there, or call backward() on what the transform returns."
        )
    roots, seeds = _starting_points(tensors, grad_tensors)
    targets = None
    if inputs is not None:
        inputs = listed("inputs", inputs)
        targets = _targets("backward", inputs)
        for t in inputs:
            t.retain_grad()
    keep = create_graph if retain_graph is None else retain_graph
    run_backward(roots, seeds, keep, create_graph, targets)


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    *,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """`autograd.grad` for one set of `grad_outputs`."""
    if not only_inputs:
        raise NotImplementedError("grad: only_inputs=False is not supported")
    if materialize_grads and allow_unused is False:
        raise ValueError(
            "Expected allow_unused to be True or not passed when materialize_grads=True"
        )
    outputs, inputs = listed("outputs", outputs), listed("inputs", inputs)
    _check_one_history([*outputs, *inputs])
    roots, seeds = _starting_points(outputs, grad_outputs)
    keep = create_graph if retain_graph is None else retain_graph
    grads = run_backward(
        roots, seeds, keep, create_graph, _targets("grad", inputs), accumulate=False
    )
    for position, (t, found) in enumerate(zip(inputs, grads)):
        if found is None and materialize_grads:
            grads[position] = t.new_zeros(t.shape).requires_grad_(create_graph)
        elif found is None and not allow_unused:
            raise RuntimeError(
                f"The differentiated Tensor at index {position} appears to not have been used in "
                "the graph. Set allow_unused=True if this is the desired behavior."
            )
    return tuple(grads)
