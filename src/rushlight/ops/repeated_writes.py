"""In-place pointwise ops on views whose elements share places, such as those of `unfold`.

Each element updates its place in turn, in the order of memory. So `frames.add_(x)` accumulates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import geometry


def _may_repeat(x: np.ndarray) -> bool:
    reach = 0
    for stride, size in sorted(zip(x.strides, x.shape)):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def run_in_turns(kernel: Callable[..., Any], out: np.ndarray, *args: Any) -> bool:
    """Run a pointwise kernel whose first operand is `out`, if its elements may share places."""
    if out.flags.forc or not _may_repeat(out):
        return False
    spread = [np.broadcast_to(x, out.shape) if type(x) is np.ndarray else x for x in args]
    strides = [x.strides for x in spread if type(x) is np.ndarray]
    axes = geometry.memory_order(out.shape, strides)[::-1]
    target = out.transpose(axes)
    operands = [x.transpose(axes) if type(x) is np.ndarray else x for x in spread]

    grid: Any = np.indices(target.shape, sparse=True)
    places = np.ravel(sum(index * stride for index, stride in zip(grid, target.strides)))
    order = np.argsort(places, kind="stable")
    # Where each place's run of elements starts and stops in `order`. A turn takes one from each.
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    stops = np.append(starts[1:], order.size)
    while starts.size:
        chosen = np.unravel_index(order[starts], target.shape)
        results = np.empty(starts.size, out.dtype)
        kernel(results, *(x[chosen] if type(x) is np.ndarray else x for x in operands))
        target[chosen] = results
        unfinished = starts + 1 < stops
        starts, stops = starts[unfinished] + 1, stops[unfinished]
    return True
