"""`associative_scan`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.devices import contiguous_format
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from .base import Batches, Body, ControlFlow, Sparse, lacks_data, swapped
from .branching import cond_op
from .derivatives import pulled, pushed
from .rows import over_rows
from .scanning import flipped, scan_op
from .trees import (
    Results,
    check_alike,
    check_callable,
    entangled,
    repeated,
    row_count,
    row_of,
    split_rows,
)

_WHO, _ELEMENTS = "associative_scan", "a slice of `xs` and the result of `combine_fn`"


def _prefixes(combine: Callable[..., Sequence[Tensor]], xs: Sequence[Tensor]) -> Sequence[Tensor]:
    """Combine neighbours, scan those pairs, and fill in the rest: twice the work, in few calls."""
    length = xs[0].shape[0]
    if length < 2:
        return xs
    pairs = length // 2
    odd = _prefixes(combine, combine([t[: 2 * pairs : 2] for t in xs], [t[1::2] for t in xs]))
    even = [t[:1] for t in xs]
    if length > 2:
        later = combine([t[: (length - 1) // 2] for t in odd], [t[2::2] for t in xs])
        even = list(map(FUNCTIONS["cat"], zip(even, later)))
    woven = [FUNCTIONS["stack"]([a[:pairs], b], 1).flatten(0, 1) for a, b in zip(even, odd)]
    return [FUNCTIONS["cat"]([t, a[pairs:]]) if length % 2 else t for t, a in zip(woven, even)]


def _in_order(combine_fn: Body, count: int) -> Body:
    """The same function of (*xs, *operands) as a `scan`, which has derivatives."""

    def run(*args: Tensor) -> list[Tensor]:
        xs, start = args[:count], args[0].new_ones((), dtype=dtypes.bool_)

        def trip(is_first: Tensor, *rest: Tensor) -> Any:
            row = rest[count : 2 * count]
            total = cond_op(is_first, lambda: row, lambda: combine_fn(*rest), ())
            return is_first.new_zeros(()), *total, *total

        return list(scan_op(trip, [start, *(t[0] for t in xs)], xs, args[count:])[count + 1 :])

    return run


class AssociativeScan(ControlFlow):
    who, bodies = _WHO, {0: "associative_scan_combine_graph"}

    def eager(self, combine_fn: Body, xs: Any, operands: Any) -> tuple[Any, ...]:
        length = row_count(_WHO, xs)
        if any(map(lacks_data, xs)):
            row = [t[0] for t in xs]
            results = combine_fn(*row, *row, *operands)
            check_alike(_WHO, _ELEMENTS, row, results)
            return tuple(repeated(entangled(results, [*results, *row]), length))

        def combine(left: list[Tensor], right: list[Tensor]) -> Sequence[Tensor]:
            results = over_rows(combine_fn, [*left, *right], operands)
            check_alike(
                _WHO, _ELEMENTS, [row_of(t)[0] for t in left], [row_of(t)[0] for t in results]
            )
            return results

        results = _prefixes(combine, xs)
        return tuple(
            t.clone(memory_format=contiguous_format) if results is xs else t.contiguous()
            for t in results
        )

    def examples(self, combine_fn: Body, xs: Any, operands: Any) -> list[Any]:
        return [row_of(t) for t in xs] * 2

    def prepared(self, combine_fn: Body, xs: Any, operands: Any) -> tuple[Any, ...]:
        row_count(_WHO, xs)
        return combine_fn, [t.contiguous() for t in xs], operands

    def check(self, combine_fn: Any, xs: Any, operands: Any) -> None:
        check_alike(_WHO, _ELEMENTS, [row_of(t)[0] for t in xs], combine_fn.outputs)

    def batch(self, batches: Batches, combine_fn: Body, xs: Any, _: Any) -> Any:
        return swapped(self(batches.body(combine_fn), batches.of_rows(xs), batches.operands))

    def pull_back(self, grads: Sparse, wanted: list[int], *args: Any) -> Sparse:
        combine_fn, xs, operands = args
        return pulled(_in_order(combine_fn, len(xs)), [*xs, *operands], grads, wanted)

    def push_forward(self, tangents: Sparse, *args: Any) -> Sparse:
        combine_fn, xs, operands = args
        return pushed(_in_order(combine_fn, len(xs)), [*xs, *operands], tangents)[1]


associative_scan_op = AssociativeScan(_WHO)


def associative_scan(
    combine_fn: Callable[[Any, Any], Any],
    xs: Any,
    dim: int,
    reverse: bool = False,
    combine_mode: str = "pointwise",
) -> Any:
    """For each slice of `xs` along `dim`, all those up to it, reduced with `combine_fn`.

    `combine_fn` takes two slices, and must be associative. Both modes take any such function.
    """
    check_callable(_WHO, combine_fn=combine_fn)
    if combine_mode not in ("pointwise", "generic"):
        raise ValueError(f"{_WHO}: combine_mode must be pointwise or generic, not {combine_mode!r}")
    rows, layout = split_rows(_WHO, xs, dim)
    row_count(_WHO, rows)
    count, results = len(rows), Results(_WHO, _ELEMENTS)
    results.layout = layout

    def body(*flat: Tensor) -> Any:
        return results.flatten(combine_fn(layout.build(flat[:count]), layout.build(flat[count:])))

    scanned = flipped(associative_scan_op(body, flipped(rows, reverse), ()), reverse)
    return layout.build([t.movedim(0, dim) if dim else t for t in scanned])
