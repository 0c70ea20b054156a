"""Whole derivatives, from products with every unit vector."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..core.pytree import tree_flatten, tree_leaves
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from .batching import vmap
from .differentiate import Argnums, check_like, choose_arguments, forward_mode, reverse_mode
from .levels import check_tensors, enters_dims

Product = Callable[[list[Tensor]], Sequence[Tensor]]


def _unit_vectors(models: Sequence[Tensor], start: int, stop: int) -> list[Tensor]:
    """A range of the unit vectors of the space of all `models`, with a batch for each model."""
    batches, offset = [], 0
    for t in models:
        batch = FUNCTIONS["zeros"](stop - start, t.numel(), dtype=t.dtype, device=t.device)
        if offset < stop and start < offset + t.numel():
            batch.diagonal(start - offset).fill_(1)
        batches.append(batch.view(stop - start, *t.shape))
        offset += t.numel()
    return batches


def matrix_of(
    product: Product,
    models: Sequence[Tensor],
    chunk_size: int | None = None,
    randomness: str = "error",
) -> list[list[Tensor]]:
    """A linear map on tensors like `models`, as blocks.

    Block `[i][j]` has the shape of model `i`, then that of result `j`. Chunks of one unit vector
    run without `vmap`.
    """
    sizes = [t.numel() for t in models]
    total, chunks = sum(sizes), []
    step = chunk_size or total or 1
    for start in range(0, total or 1, step):
        vectors = _unit_vectors(models, start, min(start + step, total))
        if chunk_size == 1 and total:
            chunks.append([t.unsqueeze(0) for t in product([v[0] for v in vectors])])
        else:
            chunks.append(vmap(product, randomness=randomness)(vectors))
    # `cat` also gives each block memory of its own, which an expanded constant lacks.
    wholes = [FUNCTIONS["cat"](pieces) for pieces in zip(*chunks)]
    blocks, start = [], 0
    for t, size in zip(models, sizes):
        rows = wholes if size == total else [whole.narrow(0, start, size) for whole in wholes]
        blocks.append([row.reshape((*t.shape, *row.shape[1:])) for row in rows])
        start += size
    return blocks


def input_last(block: Tensor, input: Tensor) -> Tensor:
    """A block that forward mode gave, with its output's dimensions in front."""
    return block.permute([*range(input.ndim, block.ndim), *range(input.ndim)])


def _real_leaves(name: str, role: str, tree: Any) -> tuple[list[Tensor], Any]:
    leaves, structure = tree_flatten(tree)
    if not leaves:
        raise RuntimeError(f"{name}: Expected at least one Tensor among the {role}")
    leaves = check_tensors(name, role, leaves)
    for position, t in enumerate(leaves):
        if t.dtype.is_complex:
            raise RuntimeError(
                f"{name}: Expected all {role} to be real but received complex tensor at flattened "
                f"index {position}"
            )
    return leaves, structure


def _arranged(blocks: Any, outputs: Any, inputs: Any, argnums: Argnums) -> Any:
    """Blocks by output and input, as a tree like the inputs for each leaf of the outputs."""
    rows = (inputs.unflatten(row) for row in blocks)
    return outputs.unflatten(row if isinstance(argnums, tuple) else row[0] for row in rows)


def jacrev(
    func: Callable[..., Any],
    argnums: Argnums = 0,
    *,
    has_aux: bool = False,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """The function that gives the Jacobian of `func` by reverse mode, `chunk_size` rows at once."""
    if chunk_size is not None and (type(chunk_size) is not int or chunk_size <= 0):
        raise ValueError(f"jacrev: `chunk_size` should be greater than 0, got {chunk_size!r}")

    @functools.wraps(func)
    @enters_dims
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        of_chosen, primals = choose_arguments("jacrev", func, argnums, args, kwargs)
        _, input_structure = _real_leaves("jacrev", "inputs", primals)
        result, pull_back, *aux = reverse_mode("jacrev", of_chosen, primals, has_aux)
        outputs, structure = _real_leaves("jacrev", "outputs", result)
        blocks = matrix_of(
            lambda seeds: tree_leaves(pull_back(structure.unflatten(seeds))), outputs, chunk_size
        )
        found = _arranged(blocks, structure, input_structure, argnums)
        return (found, *aux) if has_aux else found

    return jacobian


def jacfwd(
    func: Callable[..., Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    *,
    randomness: str = "error",
) -> Callable[..., Any]:
    """The function that gives the Jacobian of `func` by forward mode, all columns at once."""

    @functools.wraps(func)
    @enters_dims
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        of_chosen, primals = choose_arguments("jacfwd", func, argnums, args, kwargs)
        inputs, input_structure = _real_leaves("jacfwd", "inputs", primals)
        structures: list[Any] = []
        aux_leaves: list[Any] = []

        def push(tangents: list[Tensor]) -> list[Tensor]:
            directions = input_structure.unflatten(tangents)
            _, pushed, *aux = forward_mode("jacfwd", of_chosen, primals, directions, has_aux)
            columns, structure = _real_leaves("jacfwd", "outputs", pushed)
            aux_leaves[:], aux_structure = tree_flatten(aux)
            structures[:] = structure, aux_structure
            # With randomness="different", each column has auxiliary values of its own.
            return [*columns, *(t for t in aux_leaves if isinstance(t, Tensor))]

        blocks = matrix_of(push, inputs, randomness=randomness)
        structure, aux_structure = structures
        count = structure.num_leaves
        rows = [map(input_last, row, inputs) for row in list(zip(*blocks))[:count]]
        found = _arranged(rows, structure, input_structure, argnums)
        if not has_aux:
            return found
        widest = max(range(len(inputs)), key=lambda n: inputs[n].numel())
        firsts = (block[(0,) * inputs[widest].ndim] for block in blocks[widest][count:])
        aux = aux_structure.unflatten(
            next(firsts) if isinstance(t, Tensor) else t for t in aux_leaves
        )
        return found, *aux

    return jacobian


def hessian(func: Callable[..., Any], argnums: Argnums = 0) -> Callable[..., Any]:
    """The function that gives the Hessian of `func`, by forward mode over reverse mode."""
    return jacfwd(jacrev(func, argnums), argnums)


@enters_dims
def linearize(func: Callable[..., Any], *primals: Any) -> tuple[Any, Callable[..., Any]]:
    """`func(*primals)`, and its `jvp` there as a function of tangents, which never runs `func`."""
    leaves, input_structure = tree_flatten(primals)
    inputs = check_tensors("linearize", "inputs", leaves)

    def push(*tangents: Tensor) -> Any:
        directions = input_structure.unflatten(tangents)
        result, pushed = forward_mode("linearize", func, primals, directions, False)
        return [t for t in tree_leaves(pushed) if t.dtype._differentiable], result

    # A pull-back replays only the linear part of a computation, transposed. Two make the original.
    zeros = tuple(t.new_zeros(t.shape) for t in inputs)
    pushed, transposed, result = reverse_mode("linearize", push, zeros, True)
    _, linear = reverse_mode("linearize", transposed, (pushed,), False)
    outputs, structure = tree_flatten(result)

    def jvp_fn(*tangents: Any) -> Any:
        given = check_like("linearize", "tangents", tangents, input_structure, inputs)
        found = iter(linear(tuple(given))[0])
        return structure.unflatten(
            next(found) if t.dtype._differentiable else t.new_zeros(t.shape) for t in outputs
        )

    return result, jvp_fn
