"""What lets one kernel serve both memory formats.

Note [Blocks]
A kernel sees each array as dense *blocks*, indexed by (outer, *positions, inner). Channels-last
arrays have their channels inner, and are worked on a vector of channels at a time. In all others,
inner is 1, and outer counts the planes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ...jit.language import Lanes, Value, lanes, loop, vector_width
from .. import casts
from ..pointwise import MEDIUM, dense

F = TypeVar("F", bound=Callable[..., Any])

_TABLE_BYTES = 32 << 20
_TABLE_COUNT = 512
_tables: dict[Any, tuple[Any, int]] = {}


def remembered(build: F) -> F:
    """Keep the tuples of arrays that `build` makes, within one budget for all such functions."""

    @wraps(build)
    def look_up(*args: Any) -> Any:
        if (found := _tables.get((build, args))) is None:
            table = build(*args)
            found = table, sum(getattr(part, "nbytes", 0) for part in table)
            held = sum(size for _, size in list(_tables.values()))
            if held + found[1] > _TABLE_BYTES or len(_tables) >= _TABLE_COUNT:
                _tables.clear()
            if found[1] <= _TABLE_BYTES:
                _tables[build, args] = found
        return found[0]

    return cast(F, look_up)


def worth_compiling(*arrays: np.ndarray) -> bool:
    return max([array.size for array in arrays]) >= MEDIUM and casts.compiled(arrays[0].dtype)


def as_blocks(dims: int, out: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """A view of `out`, and the others in the same order in memory. See Note [Blocks].

    The last `dims` dimensions are positions, and `out` must be dense in one of the two formats.
    """
    arrays, order = (out, *others), (0, *range(2, dims + 2), 1)
    if out.ndim == dims + 2 and not all(array.flags.c_contiguous for array in arrays):
        turned = [array.transpose(order) for array in arrays]
        if not out.flags.c_contiguous or all(array.flags.c_contiguous for array in turned):
            return list(map(dense, turned))
    planes = math.prod(out.shape[:-dims])
    return [dense(array).reshape(planes, *array.shape[-dims:], 1) for array in arrays]


def flat_blocks(blocks: np.ndarray) -> np.ndarray:
    """Blocks with all their positions in one dimension."""
    return blocks.reshape(blocks.shape[0], math.prod(blocks.shape[1:-1]), blocks.shape[-1])


def tiles(count: Value, vectors: int = 4) -> Iterator[Sequence[Lanes]]:
    """`lanes`, several vectors at a time, so that they share the cost of the loops inside."""
    width = vector_width()
    whole = count - count % (vectors * width)
    for start in loop(0, whole, vectors * width):
        yield [Lanes(start + n * width, width) for n in range(vectors)]
    for index in lanes(whole, count):
        yield [index]
