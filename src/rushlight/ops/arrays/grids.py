"""Grids, tables of positions and special matrices."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

from ...core import dtypes, geometry
from ...core.promotion import promote_types
from ...core.schema import converter, integer
from ...core.tensor import Tensor
from ..checks import check_tensors
from ..creation import Dtype, arange, empty_strided, full, leaf
from ..joining import cat, stack
from ..namespace import function, method, public, sizes


@function()
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Views of the vectors, each stretched over the grid of them all. "xy" swaps the first two."""
    vectors = sizes(tensors)
    check_tensors("meshgrid", *vectors)
    if not vectors:
        raise RuntimeError("meshgrid expects a non-empty TensorList")
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(
            f'torch.meshgrid: indexing must be one of "xy" or "ij", but received: {indexing}'
        )
    for t in vectors:
        if t.ndim > 1:
            raise RuntimeError(
                f"torch.meshgrid: Expected 0D or 1D tensor in the tensor list, not {list(t.shape)}"
            )
        if t.dtype is not vectors[0].dtype:
            raise RuntimeError("meshgrid expects all tensors to have the same dtype")
    places = list(range(len(vectors)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    shape = [vectors[place].numel() for place in places]
    return tuple(
        t.view([t.numel()] + [1] * (len(shape) - 1 - place)).expand(shape)
        for t, place in zip(vectors, places)
    )


def _check_vectors(name: str, *tensors: Tensor) -> None:
    check_tensors(name, *tensors)
    for t in tensors:
        if t.ndim != 1:
            raise RuntimeError(f"{name}: Expect a 1D vector, but got shape {list(t.shape)}")


@function()
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each way to take one element from each vector, as `itertools.product` gives."""
    _check_vectors("cartesian_prod", *tensors)
    if len(tensors) == 1:
        return tensors[0]
    return stack(meshgrid(*tensors), -1).flatten(0, -2)


@function()
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` elements of a vector, as `itertools.combinations` gives."""
    _check_vectors("combinations", input)
    if integer(r) < 0:
        raise RuntimeError(f"combinations: Expect a non-negative number, but got {r}")
    if r == 0:
        return input.new_empty(0)
    # Choices that may repeat, from a shorter vector, are strict ones less 0, 1, 2...
    size = input.shape[0] if with_replacement else max(input.shape[0] - r + 1, 0)
    chosen, count = arange(size, device=input.device).unsqueeze(1), size
    for taken in range(1, r):
        count = count * (size + taken) // (taken + 1)
        options = size - chosen[:, -1]
        parents = options.repeat_interleave(output_size=count)
        following = arange(count, device=input.device) + (size - options.cumsum(0))[parents]
        chosen = cat([chosen[parents], following.unsqueeze(1)], 1)
    return input[chosen if with_replacement else chosen + arange(r, device=input.device)]


def _triangle(
    name: str, rows: int, columns: int, offset: int, dtype: Dtype | None, options: dict[str, Any]
) -> Tensor:
    rows, columns, offset = map(integer, (rows, columns, offset))
    for what, size in (("row", rows), ("col", columns)):
        if size < 0:
            raise RuntimeError(f"{name}: {what} must be non-negative, got {size}")
    # The lower triangle's rows grow by one element each, until they are full.
    lower = name == "tril_indices"
    first = offset + lower

    def clipped_sum(most: int) -> int:
        """The sum of 0, 1, ..., `most - 1`, with none above `columns`."""
        rising = max(min(most, columns), 0)
        return rising * (rising - 1) // 2 + max(most - columns, 0) * columns

    below = clipped_sum(first + rows) - clipped_sum(first)
    count = below if lower else rows * columns - below
    edges = (arange(rows, **options) + first).clamp(0, columns)
    lengths = edges if lower else columns - edges
    row = lengths.repeat_interleave(output_size=count)
    ends = edges if lower else columns
    column = arange(count, **options) + (ends - lengths.cumsum(0))[row]
    return stack([row, column]).to(dtype or dtypes.int64)


@function()
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: Dtype | None = None, **options: Any
) -> Tensor:
    """The rows and the columns of the elements on and below a diagonal of such a matrix."""
    return _triangle("tril_indices", row, col, offset, dtype, options)


@function()
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: Dtype | None = None, **options: Any
) -> Tensor:
    """The rows and the columns of the elements on and above a diagonal of such a matrix."""
    return _triangle("triu_indices", row, col, offset, dtype, options)


@function()
def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    """For each dimension of `shape`, the coordinates of the given flat positions."""
    check_tensors("unravel_index", indices)
    if indices.dtype._category != dtypes.INTEGER:
        raise TypeError(f"expected 'indices' to be integer dtype, but got {indices.dtype}")
    extents = converter("SymInt[1]")(shape)
    if any(size < 0 for size in extents):
        raise ValueError(f"'shape' cannot have negative values, but got {tuple(extents)}")
    rest, coordinates = indices.long(), []
    for size in reversed(extents):
        quotient = rest // size
        coordinates.append(rest - quotient * size)
        rest = quotient
    return tuple(reversed(coordinates))


@function()
def empty_permuted(size: Sequence[int], physical_layout: Sequence[int], **options: Any) -> Tensor:
    """An uninitialised tensor whose dimensions lie in memory in this order, outermost first."""
    if len(size) != len(physical_layout):
        raise RuntimeError(
            "Number of dimensions in size does not match the length of the physical_layout: "
            f"{list(size)} and {list(physical_layout)}"
        )
    if sorted(physical_layout) != list(range(len(size))):
        repeats = len(set(physical_layout)) < len(size)
        problem = "Duplicate dim not allowed" if repeats else "Dimension out of range"
        raise RuntimeError(f"empty_permuted: {problem} in {list(physical_layout)}")
    strides = geometry.strides_in_order(tuple(size), physical_layout[::-1])
    return empty_strided(size, strides, **options)


@function("range", out=True)
def inclusive_range(
    start: Any,
    end: Any,
    step: Any = 1,
    *,
    dtype: Dtype | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """Deprecated: `arange`, but with `end` included, and floating by default."""
    warnings.warn("torch.range is deprecated: use torch.arange, which omits `end`.", stacklevel=2)
    if step == 0 or (end - start) * step < 0:
        raise RuntimeError(f"range: steps of {step} never lead from {start} to {end}")
    steps = arange(int((end - start) / step) + 1, dtype=dtypes.float64, **options)
    return leaf((steps * step + start).to(dtype or dtypes.defaults.floating), requires_grad)


@function()
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """The matrix whose columns are the first `N` powers of a vector, the highest first."""
    check_tensors("vander", x)
    if x.ndim != 1:
        raise RuntimeError(f"vander: x must be a one-dimensional tensor, not {list(x.shape)}")
    count = x.shape[0] if N is None else N
    if count < 0:
        raise RuntimeError(f"vander: N must be non-negative, not {count}")
    column = x.unsqueeze(1)
    factors = cat([column.new_ones(column.shape), column.expand(-1, count)], 1)
    powers = factors[:, :count].cumprod(1)
    return powers if increasing else powers.flip(1)


@function()
def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix with the given ones along its diagonal, and zeros elsewhere."""
    check_tensors("block_diag", *tensors)
    if not tensors:
        return full((1, 0), 0.0)
    for position, t in enumerate(tensors):
        if t.ndim > 2:
            raise RuntimeError(
                "torch.block_diag: Input tensors must have 2 or fewer dimensions. "
                f"Input {position} has {t.ndim} dimensions"
            )
    dtype = reduce(promote_types, [t.dtype for t in tensors])
    blocks = [t.to(dtype).view((1,) * (2 - t.ndim) + t._rl_shape) for t in tensors]
    zero, bands = blocks[0].new_zeros(()), []
    left, right = 0, sum(block.shape[1] for block in blocks)
    for block in blocks:
        height, width = block.shape
        right -= width
        bands.append(cat([zero.expand(height, left), block, zero.expand(height, right)], 1))
        left += width
    return cat(bands)


@public()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the elements of `input` along a diagonal."""
    check_tensors("diagflat", input)
    return input.flatten().diag_embed(offset)


@method()
def fill_diagonal_(input: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    """Fill the main diagonal. With `wrap`, it starts again after a gap in a tall matrix."""
    if input.ndim < 2:
        raise RuntimeError(f"fill_diagonal_: dimensions must larger than 1, not {input.ndim}")
    if input.ndim > 2 and any(size != input.shape[0] for size in input.shape):
        raise RuntimeError(
            "fill_diagonal_: all dimensions of input must be of equal length, not "
            f"{list(input.shape)}"
        )
    if wrap and input.ndim == 2:
        period = input.shape[1] + 1
        whole = input.shape[0] // period
        input[: whole * period].unflatten(0, (whole, period)).diagonal(0, 1, 2).fill_(fill_value)
        input[whole * period :].diagonal().fill_(fill_value)
        return input
    diagonal = input
    while diagonal.ndim > 1:
        diagonal = diagonal.diagonal()
    diagonal.fill_(fill_value)
    return input
