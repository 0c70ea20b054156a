"""`scan`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ..transforms.levels import layers_of
from ..transforms.scopes import may_be_differentiated
from .base import Batches, Body, ControlFlow, Sparse, lacks_data, swapped
from .derivatives import between, differentiable, filled, pulled, pushed
from .trees import (
    Results,
    check_alike,
    check_callable,
    check_only_tensors,
    entangled,
    repeated,
    row_count,
    row_of,
    split_rows,
    whole,
)

_CARRIES = "`init` and the carry that `combine_fn` returns"


def stacked(rows: Sequence[Sequence[Tensor]]) -> list[Tensor]:
    return [FUNCTIONS["stack"](column).contiguous() for column in zip(*rows)]


def rows_of(t: Tensor) -> Iterable[Tensor]:
    # Indexing is quicker, but each row's gradient would then be as large as the whole.
    return t.unbind() if may_be_differentiated(t) else map(t.__getitem__, range(t._rl_shape[0]))


class Scan(ControlFlow):
    who, bodies = "scan", {0: "scan_combine_graph"}

    def eager(self, combine_fn: Body, init: Any, xs: Any, operands: Any) -> tuple[Any, ...]:
        length, count = row_count("scan", xs), len(init)
        if any(map(lacks_data, xs)):
            results = combine_fn(*init, *(t[0] for t in xs), *operands)
            check_alike("scan", _CARRIES, init, results[:count])
            results = entangled(results, results[:count])
            return *results[:count], *repeated(results[count:], length)
        carry, trips = init, []
        for row in zip(*map(rows_of, xs)):
            results = combine_fn(*carry, *row, *operands)
            carry = results[:count]
            trips.append(results[count:])
        return *carry, *stacked(trips)

    def prepared(self, combine_fn: Body, init: Any, xs: Any, operands: Any) -> tuple[Any, ...]:
        row_count("scan", xs)
        return combine_fn, [t.contiguous() for t in init], list(xs), operands

    def examples(self, combine_fn: Body, init: Any, xs: Any, operands: Any) -> list[Any]:
        return [*map(whole, init), *map(row_of, xs)]

    def check(self, combine_fn: Any, init: Any, xs: Any, operands: Any) -> None:
        check_alike("scan", _CARRIES, init, combine_fn.outputs[: len(init)])

    def batch(self, batches: Batches, combine_fn: Body, init: Any, xs: Any, _: Any) -> Any:
        body = batches.body(combine_fn)
        results = self(body, batches.of(init), batches.of_rows(xs), batches.operands)
        return *results[: len(init)], *swapped(results[len(init) :])

    def pull_back(self, grads: Sparse, wanted: list[int], *args: Any) -> Sparse:
        combine_fn, init, xs, operands = args
        count, rows_end = len(init), len(init) + len(xs)
        of_rows = [n for n in wanted if count <= n < rows_end]

        def noting(carry: Any, row: Any) -> Any:
            return list(combine_fn(*carry, *row, *operands)[:count]), carry

        def trip_back(known: Sparse, trip: Any) -> Any:
            carry, row, row_grads = trip
            given = between(known, 0, count) | row_grads
            found = pulled(combine_fn, [*carry, *row, *operands], given, [*known, *of_rows])
            carried = {n: found[n] if n < count else t + found[n] for n, t in known.items()}
            return carried, {n: found[n] for n in of_rows}

        carries = scan(noting, list(init), list(xs))[1] if init else []
        positions = [*differentiable(init), *(n for n in wanted if n >= rows_end)]
        start = filled(between(grads, 0, count), [*init, *xs, *operands], positions)
        trips = carries, list(xs), between(grads, count)
        carried, by_row = scan(trip_back, start, trips, reverse=bool(init))
        return {n: (carried | by_row)[n] for n in wanted}

    def push_forward(self, tangents: Sparse, *args: Any) -> Sparse:
        combine_fn, init, xs, operands = args
        count, rows_end = len(init), len(init) + len(xs)

        def trip(state: Any, item: Any) -> Any:
            (carry, known), (row, row_tangents) = state, item
            given = known | row_tangents | between(tangents, rows_end)
            results, found = pushed(combine_fn, [*carry, *row, *operands], given)
            return (list(results[:count]), between(found, 0, count)), between(found, count)

        start = list(init), filled(tangents, init, differentiable(init))
        (_, carried), by_row = scan(trip, start, (list(xs), between(tangents, count, rows_end)))
        return {**carried, **by_row}


scan_op = Scan("scan")


def scan(
    combine_fn: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any,
    *,
    dim: int = 0,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Run `carry, y = combine_fn(carry, x)` for each slice `x` of `xs` along `dim`.

    Returns the last carry, and the `y`s stacked along `dim`, or first if they have no such place.
    """
    check_callable("scan", combine_fn=combine_fn)
    if not isinstance(reverse, bool):
        raise RuntimeError(f"scan: `reverse` must be a bool, not {type(reverse).__name__}")
    rows, row_layout = split_rows("scan", xs, dim)
    row_count("scan", rows)
    carries, ys = Results("scan", _CARRIES), Results("scan", "the `y` of `combine_fn`", True)
    first = carries.flatten(init)
    layout, count = carries.layout, len(first)
    assert layout
    check_only_tensors("scan", "`init`", layout, allow_none=True)

    def flatten(result: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise RuntimeError("scan: `combine_fn` must return a pair, (carry, y)")
        return carries.flatten(result[0]) + ys.flatten(result[1])

    def body(*flat: Tensor) -> Any:
        return flatten(combine_fn(layout.build(flat[:count]), row_layout.build(flat[count:])))

    def body_of_tensors(carry: Tensor, x: Tensor) -> Any:
        """The usual case, at the cost of a plain loop."""
        result = combine_fn(carry, x)
        is_pair = type(result) is tuple and len(result) == 2 and ys.layout and ys.layout.is_tensor
        if is_pair and isinstance(result[0], Tensor) and isinstance(result[1], Tensor):
            return result
        return flatten(result)

    simple = layout.is_tensor and row_layout.is_tensor
    ordered = flipped(rows, reverse)
    versions = [_version(t) for t in ordered]
    results = scan_op(body_of_tensors if simple else body, first, ordered, ())
    for original, copy, version in zip(rows, ordered, versions):
        if reverse and _version(copy) != version:  # the body wrote to its rows
            original.copy_(copy.flip(0))
    place = dim % rows[0].ndim
    stacks = [
        y.movedim(0, place) if 0 < place < y.ndim else y for y in flipped(results[count:], reverse)
    ]
    return layout.build(results[:count]), ys.build(stacks)


def _version(t: Tensor) -> int:
    return layers_of(t)[-1]._rl_counter[0]


def flipped(tensors: Sequence[Tensor], reverse: bool) -> list[Tensor]:
    return [t.flip(0) if reverse else t for t in tensors]
