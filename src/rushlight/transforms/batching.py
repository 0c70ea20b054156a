"""`vmap`: runs each op once for a whole batch, which is held in the leading dimension."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from ..core import dtypes
from ..core.dispatch import release
from ..core.execute import check_batched_write, map_results
from ..core.generator import Generator
from ..core.op import Op
from ..core.pytree import tree_flatten, tree_leaves, tree_map
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..ops.namespace import FUNCTIONS
from .custom.batched import call_batched
from .levels import Level, TransformType, Wrapper, check_tensors, enters_dims

_level_of = attrgetter("_rl_level")


def _batch_outermost(batch: Tensor) -> Tensor:
    """A new result, laid out so that each member is one stretch of memory, as it is in a loop.

    Otherwise the batch would lie between a member's dimensions, and `view` could not merge them.
    """
    shape, strides = batch._rl_shape, batch._rl_strides
    if strides is None or shape[0] < 2:
        return batch
    if not any(size > 1 and stride > strides[0] for size, stride in zip(shape, strides)):
        return batch
    order = [0, *sorted(range(1, len(shape)), key=lambda dim: -strides[dim])]
    return batch.permute(order).contiguous().permute([order.index(n) for n in range(len(order))])


class Vmap(Level):
    name, batches, transform = "vmap", True, TransformType.Vmap

    def __init__(self, size: int, randomness: str) -> None:
        self.size, self.randomness = size, randomness

    def member_of(self, batch: Tensor) -> Any:
        strides = batch._rl_strides and batch._rl_strides[1:]
        spec = Spec(batch._rl_shape[1:], batch._rl_dtype, strides, batch._rl_offset)
        member = self.wrap(batch, spec)
        member._rl_counter = batch._rl_counter
        return member

    def batch_of(self, t: Any) -> Any:
        return t._rl_inner if self.owns(t) else t.expand(self.size, *t._rl_shape)

    def release(self, wrapper: Wrapper) -> Tensor:
        raise RuntimeError(
            "a batched tensor escaped from its vmap: return it from the mapped function instead "
            "of storing it elsewhere"
        )

    def takes_whole(self, op: Op) -> bool:
        return True

    def call_function(self, call: Any, args: Sequence[Any], needs: Any) -> Any:
        return call_batched(self, call, args, needs)

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        batched = self in map(_level_of, op.tensors(args))
        if op.is_random:
            if self.randomness == "error":
                raise RuntimeError(
                    f"vmap: called random operation while in randomness error mode: {op._opname}. "
                    "Pass randomness='same' or randomness='different' to vmap."
                )
            if self.randomness == "same":
                return self._draw_alike(op, args) if batched else self.draw_once(op, args)
            batched = True
        state = local.state
        levels = state.levels
        try:  # `suspended`, which would take as long as a view does
            state.update({"levels": levels[:-1]})
            if not batched:
                return op.apply(*args)
            if op.mutates:
                return self._write(op, args)
            out = self._batched(op, args)
            if out is not NotImplemented:
                return map_results(self.member_of if op.is_view else self._new_member, out)
        finally:
            state.levels, state.plain = levels, False
        return op.body(*args)  # type: ignore[attr-defined]

    def _new_member(self, batch: Tensor) -> Any:
        return self.member_of(_batch_outermost(batch))

    def _batched(self, op: Op, args: Sequence[Any]) -> Any:
        if op.batch_rule is None:
            raise _refusal(op)
        self._check(op, args)
        if op.batches_operands:
            return op.batch_rule(*op.map_tensors(self.batch_of, args))
        owns = self.owns
        flags = [list(map(owns, arg)) if type(arg) is list else owns(arg) for arg in args]
        return op.batch_rule(self.size, flags, *op.map_tensors(self.unwrap, args))

    def _check(self, op: Op, args: Sequence[Any]) -> None:
        op.meta_rule(*args)  # so that a bad call fails as it does in a loop, with a member's shapes

    def _check_write(self, op: Op, args: Sequence[Any]) -> None:
        if op.is_random and self.randomness == "different" and not self.owns(args[0]):
            raise RuntimeError(
                "vmap: Cannot ask for different inplace randomness on an unbatched tensor, as "
                f"{op._opname} does. Make the target from a batched one, with `x.new_empty(...)`."
            )
        check_batched_write(op._opname, args[0], op.tensors(args))
        op.meta_rule(*args)

    def _write(self, op: Op, args: Sequence[Any]) -> Any:
        """An in-place op is its pure form, copied back."""
        self._check_write(op, args)
        target = old = args[0]
        if local.state.grad_enabled:  # autograd may save the old values, which the copy overwrites
            old = self.member_of(target._rl_inner.clone())
        assert op.functional is not None
        target._rl_inner.copy_(self._batched(op.functional, [old, *args[1:]]))
        return target

    def draw_once(self, op: Op, args: Sequence[Any]) -> Any:
        """Run a random op whose result all members share."""
        with self.suspended():
            return op.apply(*args)

    def _draw_alike(self, op: Op, args: Sequence[Any]) -> Any:
        """Run a random op on batched operands, with the same random numbers for each member."""
        pure = op.functional or op
        if pure.same_rule is None:
            raise NotImplementedError(f"vmap: {op} has no rule for randomness='same'")
        if op.mutates:
            self._check_write(op, args)
        else:
            op.meta_rule(*args)
        if pure.checks_values:
            # Only the kernel can refuse bad parameters. It draws from a generator of no account.
            with self.suspended():
                self._batched(pure, [*args[:-1], Generator()])
        out = pure.same_rule(*args)
        if op.mutates:
            return args[0].copy_(out)
        if self.owns(out):
            return out
        # Each member gets a copy of its own to write to, at every level that the operand has.
        always = op.tensors(args)[0].new_ones((), dtype=dtypes.bool_, device=out.device)
        return out.where(always, out)


class _Chunk(Vmap):
    """A part of a batch. With randomness="same", later parts reuse the draws of the first."""

    def __init__(self, size: int, randomness: str, first: _Chunk | None) -> None:
        super().__init__(size, randomness)
        self.draws: list[tuple[Op, Tensor]] = []
        self.earlier = None if first is None else iter(first.draws)

    def draw_once(self, op: Op, args: Sequence[Any]) -> Any:
        if self.earlier is None:
            out = super().draw_once(op, args)
            with self.suspended():
                self.draws.append((op, out.clone()))
            return out
        drawn_by, drawn = next(self.earlier, (None, None))
        if drawn_by is not op or drawn is None or drawn._rl_shape != op.meta_rule(*args).shape:
            raise RuntimeError(
                f"vmap: with randomness='same', every chunk must make the same random calls, but "
                f"this {op._opname} has no match in the first chunk"
            )
        with self.suspended():
            return args[0].copy_(drawn) if op.mutates else drawn.clone()


def _refusal(op: Op) -> Exception:
    if op.compute_rule is None:
        return NotImplementedError(f"vmap: {op} has no batching rule")
    if str(op._schema).endswith("Tensor"):
        return RuntimeError(
            "vmap: We do not support batching operators that can output dynamic shape, such as "
            f"{op._opname} or indexing by a batched mask. Use `where` or `masked_fill`."
        )
    return RuntimeError(
        f"vmap: {op._opname} reads the values of a batched tensor, and each member would give "
        "another answer. Instead of calling .item() on a Tensor, compute with the tensor, and "
        "instead of data-dependent control flow such as `if`, use torch.cond or torch.where."
    )


def _dims_for(role: str, dims: Any, tree: Any) -> list[Any]:
    """One dim for each leaf of `tree`, from `dims`, which may stop short of the leaves."""
    if dims is None or type(dims) is int:
        return [dims] * len(tree_leaves(tree))
    try:
        spread = tree_map(lambda dim, subtree: tree_map(lambda _: dim, subtree), dims, tree)
    except ValueError:
        raise ValueError(
            f"vmap: {role}_dims is not compatible with the structure of `{role}puts`: got "
            f"{dims!r} for {tree_flatten(tree)[1]}"
        ) from None
    return tree_leaves(spread)


def _batch_size(leaves: Sequence[Any], dims: Sequence[Any]) -> int:
    sizes = []
    for leaf, dim in zip(leaves, dims):
        if dim is None:
            continue
        if type(dim) is not int:
            problem = "an input but in_dim must be either an integer dimension or None"
        elif not isinstance(leaf, Tensor):
            problem = (
                f"an input but the input is of type {type(leaf)}. We cannot vmap over non-Tensor "
                "arguments: use None as its in_dim"
            )
        elif not -leaf.ndim <= dim < leaf.ndim:
            problem = f"some input, but that input is a Tensor of dimensionality {leaf.ndim}"
        else:
            sizes.append(leaf._rl_shape[dim])
            continue
        raise ValueError(f"vmap: Got in_dim={dim!r} for {problem}")
    if not sizes:
        got = "every in_dim is None" if leaves else "got no inputs"
        raise ValueError(f"vmap: Expected at least one Tensor to vmap over, but {got}")
    if any(size != sizes[0] for size in sizes):
        raise ValueError(
            "vmap: Expected all tensors to have the same size in the mapped dimension, got sizes "
            f"{sizes}"
        )
    return sizes[0]


def _run(
    level: Vmap,
    call: Callable[[list[Any]], Any],
    batches: list[Any],
    dims: list[Any],
    out_dims: Any,
) -> tuple[list[Any], list[Any], Any]:
    """Call on the members of `batches`: the leaves of the result, their dims, and its structure."""
    inputs = [t if dim is None else level.member_of(t) for t, dim in zip(batches, dims)]
    with level.running():
        result = call(inputs)
        leaves, structure = tree_flatten(result)
        single = isinstance(result, Tensor) and isinstance(out_dims, tuple) and len(out_dims) == 1
        dims = _dims_for("out", out_dims[0] if single else out_dims, result)
        leaves = [release(t) if isinstance(t, Tensor) else t for t in leaves]
        for t, dim in zip(leaves, dims):
            if dim is None and level.owns(t):
                raise ValueError(
                    "vmap: the function can not return a BatchedTensor when out_dim is None"
                )
            if dim is not None and not isinstance(t, Tensor):
                raise ValueError(
                    f"vmap: the function must only return Tensors, got type {type(t)}. Use None as "
                    "the out_dim of any other output."
                )
        check_tensors("vmap", "outputs", [t for t, dim in zip(leaves, dims) if dim is not None])
    return (
        [t if dim is None else level.batch_of(t) for t, dim in zip(leaves, dims)],
        dims,
        structure,
    )


def _run_in_chunks(
    size: int, chunk_size: int, randomness: str, call: Callable[[list[Any]], Any],
    batches: list[Any], dims: list[Any], out_dims: Any,
) -> tuple[list[Any], list[Any], Any]:  # fmt: skip
    first, parts = None, []
    for start in range(0, size, chunk_size):
        level = _Chunk(min(chunk_size, size - start), randomness, first)
        first = first or level
        chunk = [t if d is None else t.narrow(0, start, level.size) for t, d in zip(batches, dims)]
        parts.append(_run(level, call, chunk, dims, out_dims))
    _, dims, structure = parts[0]
    if any(part[2] != structure for part in parts):
        raise ValueError("vmap: the function must return the same structure for every chunk")
    columns = zip(*(part[0] for part in parts))
    joined = [c[0] if dim is None else FUNCTIONS["cat"](c) for c, dim in zip(columns, dims)]
    return joined, dims, structure


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """The function that applies `func` to each slice along `in_dims`, stacking on `out_dims`.

    A random op draws "different" numbers for each slice, or the "same" ones, or is an "error".
    `chunk_size` limits how many slices are computed at once, and so the memory that they take.
    """
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(
            "vmap: Only allowed values for randomness are 'error', 'different', or 'same', "
            f"not {randomness!r}"
        )
    if chunk_size is not None and not (isinstance(chunk_size, int) and chunk_size > 0):
        raise ValueError(f"vmap: chunk_size should be None or greater than 0, not {chunk_size!r}")

    @functools.wraps(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        if not isinstance(in_dims, int | tuple | list):
            raise ValueError(
                "vmap: expected `in_dims` to be int or a (potentially nested) tuple, "
                f"not {in_dims!r}"
            )
        if not all(dim is None or type(dim) is int for dim in tree_leaves(out_dims)):
            raise ValueError(
                f"vmap: `out_dims` must be an int, None or a collection of them, not {out_dims!r}"
            )
        leaves, structure = tree_flatten(args)
        dims = _dims_for("in", tuple(in_dims) if isinstance(in_dims, list) else in_dims, args)
        size = _batch_size(leaves, dims)
        batches = [
            t if dim is None else t.movedim(dim, 0) if dim else release(t)
            for t, dim in zip(leaves, dims)
        ]

        def call(inputs: list[Any]) -> Any:
            return func(*structure.unflatten(inputs), **kwargs)

        work = call, batches, dims, out_dims
        if chunk_size is None or size <= chunk_size:
            outputs, dims, result_structure = _run(Vmap(size, randomness), *work)
        else:
            outputs, dims, result_structure = _run_in_chunks(size, chunk_size, randomness, *work)
        return result_structure.unflatten(
            [t.movedim(0, dim) if dim else t for t, dim in zip(outputs, dims)]
        )

    return enters_dims(mapped)
