"""Times matrix products as a share of this CPU's peak, which a loop of multiply-adds measures.

    python benchmarks/products.py

Each share is the median, over several rounds, of a ratio of two rates taken back to back.
"""

import statistics
import time
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

import rushlight as torch
from rushlight.jit.language import Array, Lanes, Value, kernel, loop, parallel
from rushlight.kernels.products import tiles

ROUNDS, STEPS = 7, 100_000
CASES = [  # rows, depth, columns, and which operands are stored transposed
    (1024, 1024, 1024, "b"),
    (2048, 2048, 2048, ""),
    (1024, 768, 3072, "b"),
    (3072, 1024, 768, "a"),
    (128, 768, 3072, "b"),
    (32, 768, 3072, "b"),
    (256, 256, 256, ""),
    (4096, 64, 64, ""),
]


@kernel
def multiply_adds(sums: Array, steps: Value) -> Value:
    """Keep a register tile busy, with no loads. Returns the arithmetic of one task's step."""
    width, across = tiles.register_lanes(sums.type), tiles.vectors()
    for task in parallel(sums.shape[0], steps * sums.shape[0]):
        tile = tiles.Tile(sums.type, tiles.ROWS, across)
        places = [Lanes(task * 0 + n * width, width) for n in range(tiles.ROWS * across)]
        for place, total in zip(places, chain(*tile.sums)):
            total.set(sums[task, place])
        factor, vector = sums[task, 0], sums[task, places[1]]
        for _ in loop(steps):
            tile.add_outer([factor] * tiles.ROWS, [vector] * across)
        for place, total in zip(places, chain(*tile.values())):
            sums[task, place] = total
    return steps * 0 + 2 * width * across * tiles.ROWS


def rate(work: Callable[[], Any], operations: int) -> float:
    times = []
    for _ in range(max(3, min(50, int(1e10 / operations)))):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return operations / min(times) / 1e9


def operand(rows: int, columns: int, dtype: torch.dtype, transposed: bool) -> torch.Tensor:
    matrix = torch.randn(rows, columns, dtype=dtype)
    return matrix.t().contiguous().t() if transposed else matrix


def compare(case: tuple[int, int, int, str], dtype: torch.dtype) -> None:
    rows, depth, columns, transposed = case
    a = operand(rows, depth, dtype, "a" in transposed)
    b = operand(depth, columns, dtype, "b" in transposed)
    sums = np.zeros((8 * torch.get_num_threads(), 1024), "d" if dtype is torch.float64 else "f")
    operations = multiply_adds(sums, 1) * STEPS * len(sums)
    pairs = [
        (
            rate(lambda: a @ b, 2 * rows * depth * columns),
            rate(lambda: multiply_adds(sums, STEPS), operations),
        )
        for _ in range(ROUNDS)
    ]
    found, peak = map(statistics.median, zip(*pairs))
    share = statistics.median(x / y for x, y in pairs)
    name = f"{rows} x {depth} x {columns} {transposed and transposed + '.T'}"
    print(f"{dtype!s:15}{name:24}{found:7.0f} of {peak:4.0f} GFLOP/s {share:5.0%}", flush=True)


def main() -> None:
    for case in CASES:
        compare(case, torch.float32)
    for dtype in (torch.float64, torch.bfloat16, torch.float16):
        compare(CASES[0], dtype)


if __name__ == "__main__":
    main()
