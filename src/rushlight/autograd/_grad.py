"""`autograd.grad`, which runs one backward pass or a batch of them."""

from __future__ import annotations

from typing import Any

from ..core import backward as passes
from ..core.tensor import Tensor


def grad(
    outputs: passes.Tensors,
    inputs: passes.Tensors,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradients of `outputs` with respect to `inputs`. No `grad` attribute changes.

    With `is_grads_batched`, `grad_outputs` and the results have a batch as their first dimension.
    """
    options = retain_graph, create_graph, only_inputs, allow_unused
    if not is_grads_batched:
        return passes.grad(
            outputs, inputs, grad_outputs, *options, materialize_grads=materialize_grads
        )
    from ..transforms.batching import vmap

    seeds = list(grad_outputs) if isinstance(grad_outputs, list | tuple) else [grad_outputs]
    shapes = [list(t.shape) if isinstance(t, Tensor) else t for t in seeds]
    if not all(isinstance(t, Tensor) and t.ndim and len(t) == len(seeds[0]) for t in seeds):
        raise RuntimeError(
            "If `is_grads_batched=True`, each of `grad_outputs` must be a Tensor with the batch as "
            f"its first dimension, but their shapes are {shapes}"
        )
    used: list[bool] = []

    def one_pass(seeds: list[Tensor]) -> list[Tensor]:
        grads = passes.grad(outputs, inputs, seeds, *options, materialize_grads=materialize_grads)
        used.extend(t is not None for t in grads)
        return [t for t in grads if t is not None]

    found = iter(vmap(one_pass)(seeds))
    return tuple(next(found) if present else None for present in used)
