"""`map`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.tensor import Tensor
from .base import Batches, Body, ControlFlow, Sparse, swapped
from .derivatives import between, pulled, pushed
from .rows import over_rows
from .scanning import scan_op
from .trees import Results, as_flat, check_callable, row_count, row_of, split, split_rows


class Map(ControlFlow):
    who, bodies = "map", {0: "body_graph"}

    def eager(self, f: Body, xs: Any, operands: Any) -> tuple[Any, ...]:
        row_count("map", xs)
        return over_rows(as_flat(f), xs, operands)

    def examples(self, f: Body, xs: Any, operands: Any) -> list[Any]:
        row_count("map", xs)
        return [row_of(t) for t in xs]

    def batch(self, batches: Batches, f: Body, xs: Any, _: Any) -> Any:
        return swapped(self(batches.body(f), batches.of_rows(xs), batches.operands))

    def pull_back(self, grads: Sparse, wanted: list[int], *args: Any) -> Sparse:
        f, xs, operands = args
        if max(wanted) >= len(xs):  # a running total needs no gradient of an operand for each row
            return scan_op.pull_back(grads, wanted, f, [], xs, operands)
        found: Sparse = map(
            lambda item: pulled(f, [*item[0], *operands], item[1], wanted), (list(xs), grads)
        )
        return found

    def push_forward(self, tangents: Sparse, *args: Any) -> Sparse:
        f, xs, operands = args
        fixed = between(tangents, len(xs))
        found: Sparse = map(
            lambda item: pushed(f, [*item[0], *operands], item[1] | fixed)[1],
            (list(xs), between(tangents, 0, len(xs))),
        )
        return found


map_impl = Map("map_impl")


def map(f: Callable[..., Any], xs: Any, *args: Any) -> Any:
    """The results of `f(x, *args)`, stacked, for each row `x` of `xs`.

    Where it can, `f` runs once for many rows, as under `vmap`.
    """
    check_callable("map", f=f)
    (rows, row_layout), (operands, layout) = split_rows("map", xs), split(args)
    count, results = len(rows), Results("map", "the result of `f`", stacked=True)

    def body(*flat: Tensor) -> Any:
        return results.flatten(f(row_layout.build(flat[:count]), *layout.build(flat[count:])))

    return results.build(map_impl(body, rows, tuple(operands)))
