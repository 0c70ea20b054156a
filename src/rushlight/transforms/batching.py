"""`vmap`: runs each op once for a whole batch, which is held in the leading dimension."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..core.dispatch import release
from ..core.execute import map_results
from ..core.op import Op
from ..core.pytree import tree_flatten, tree_leaves, tree_map
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..ops.namespace import FUNCTIONS
from .levels import Level, Wrapper, check_tensors


class Vmap(Level):
    name = "vmap"

    def __init__(self, size: int, randomness: str) -> None:
        self.size, self.randomness = size, randomness

    def member_of(self, batch: Tensor) -> Any:
        strides = batch._rl_strides and batch._rl_strides[1:]
        return self.wrap(batch, Spec(batch._rl_shape[1:], batch.dtype, strides, batch._rl_offset))

    def batch_of(self, t: Any) -> Any:
        return t._rl_inner if self.owns(t) else t.expand(self.size, *t._rl_shape)

    def release(self, wrapper: Wrapper) -> Tensor:
        raise RuntimeError(
            "a batched tensor escaped from its vmap: return it from the mapped function instead "
            "of storing it elsewhere"
        )

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        batched = any(map(self.owns, op.tensors(args)))
        with self.suspended():
            if op.is_random:
                self._check_random(op, args, batched)
                batched = batched or self.randomness == "different"
            if not batched:
                return op.apply(*args)
            if op.mutates:
                return self._write(op, args)
            return map_results(self.member_of, self._batched(op, args))

    def _check_random(self, op: Op, args: Sequence[Any], batched: bool) -> None:
        if self.randomness == "error":
            raise RuntimeError(
                f"vmap: called random operation {op._opname} while in randomness error mode. "
                "Pass randomness='same' or randomness='different' to vmap."
            )
        if self.randomness == "same" and batched and not op.mutates:
            raise NotImplementedError(
                f"vmap: randomness='same' is not supported for {op._opname} on batched input"
            )

    def _batched(self, op: Op, args: Sequence[Any]) -> Any:
        if op.batch_rule is None:
            if op.compute_rule is not None:
                raise RuntimeError(
                    f"vmap: {op._opname} reads the values of a batched tensor, as item(), `if` and "
                    "boolean masks do, and each member would give another answer. Use torch.where."
                )
            raise NotImplementedError(f"vmap: {op} has no batching rule")
        if op.batches_operands:
            return op.batch_rule(*op.map_tensors(self.batch_of, args))
        owns = self.owns
        flags = [list(map(owns, arg)) if type(arg) is list else owns(arg) for arg in args]
        return op.batch_rule(self.size, flags, *op.map_tensors(self.unwrap, args))

    def _write(self, op: Op, args: Sequence[Any]) -> Any:
        """An in-place op is its pure form, copied back."""
        target, pure = args[0], op.functional
        assert pure is not None
        if not self.owns(target):
            raise RuntimeError(
                f"vmap: {op._opname} cannot write batched values into a tensor that is not "
                "batched. Use the out-of-place form, or make the target from a batched tensor, "
                "as with `x.new_zeros(...)`."
            )
        op.meta_rule(*args)
        if op.is_random and self.randomness == "same":
            if any(map(self.owns, op.tensors(args)[1:])):
                self._check_random(pure, args, True)
            one = FUNCTIONS["empty"](target.shape, dtype=target.dtype, device=target.device)
            new = pure.apply(one, *args[1:])
        else:
            # Autograd may save the old values, which the copy would overwrite.
            old = self.member_of(target._rl_inner.clone()) if local.state.grad_enabled else target
            new = self._batched(pure, [old, *args[1:]])
        target._rl_inner.copy_(new)
        target._rl_counter[0] += 1
        return target


def _dims_for(role: str, dims: Any, tree: Any) -> list[Any]:
    """One dim for each leaf of `tree`, from `dims`, which may stop short of the leaves."""
    try:
        spread = tree_map(lambda dim, subtree: tree_map(lambda _: dim, subtree), dims, tree)
    except ValueError:
        raise ValueError(
            f"vmap: {role}={dims!r} is not compatible with the structure {tree_flatten(tree)[1]}"
        ) from None
    leaves = tree_leaves(spread)
    if not all(dim is None or type(dim) is int for dim in leaves):
        raise ValueError(f"vmap: {role} must hold only integers and None, got {dims!r}")
    return leaves


def _batch_size(leaves: Sequence[Any], dims: Sequence[Any]) -> int:
    sizes = []
    for leaf, dim in zip(leaves, dims):
        if dim is None:
            continue
        if not isinstance(leaf, Tensor):
            raise ValueError(
                f"vmap: Got in_dim={dim} for an input of type {type(leaf).__name__}; use None"
            )
        if not -leaf.ndim <= dim < leaf.ndim:
            raise ValueError(f"vmap: Got in_dim={dim} for an input of shape {list(leaf.shape)}")
        sizes.append(leaf.shape[dim])
    if not sizes:
        raise ValueError("vmap: Expected at least one Tensor to vmap over")
    if any(size != sizes[0] for size in sizes):
        raise ValueError(
            f"vmap: Expected all tensors to have the same size in the mapped dimension, got {sizes}"
        )
    return sizes[0]


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """The function that applies `func` to each slice along `in_dims`, stacking on `out_dims`."""
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(f"vmap: randomness must be error, same or different, not {randomness!r}")
    if chunk_size is not None:
        raise NotImplementedError("vmap: chunk_size is not supported yet")

    @functools.wraps(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = tree_flatten(args)
        dims = _dims_for("in_dims", tuple(in_dims) if isinstance(in_dims, list) else in_dims, args)
        level = Vmap(_batch_size(leaves, dims), randomness)
        inputs = [
            t if dim is None else level.member_of(t.movedim(dim, 0) if dim else release(t))
            for t, dim in zip(leaves, dims)
        ]
        with level.running():
            result = func(*structure.unflatten(inputs), **kwargs)
            leaves, structure = tree_flatten(result)
            single = (
                isinstance(result, Tensor) and isinstance(out_dims, tuple) and len(out_dims) == 1
            )
            dims = _dims_for("out_dims", out_dims[0] if single else out_dims, result)
            leaves = [release(t) if isinstance(t, Tensor) else t for t in leaves]
            check_tensors("vmap", "outputs", [t for t, dim in zip(leaves, dims) if dim is not None])
        outputs = []
        for t, dim in zip(leaves, dims):
            if dim is None and level.owns(t):
                raise ValueError("vmap: out_dims is None for an output that is batched")
            batch = t if dim is None else level.batch_of(t)
            outputs.append(batch.movedim(0, dim) if dim else batch)
        return structure.unflatten(outputs)

    return mapped
