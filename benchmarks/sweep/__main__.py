"""Times the commonest ops at about a million elements, beside PyTorch in the same process.

    REF benchmarks/sweep [--only REGEX]

REF is a Python that has both. The targets: a geometric mean of 1, and no op 3 times slower.
"""

import argparse
import importlib
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import rushlight

# Each side's idle workers spin for a while, so a side runs all its cases before the other starts.
SETTLE_SECONDS = 0.25


def fastest(work: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.02:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regex for `area/op`")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    assert torch is not rushlight, "the reference must be the real PyTorch"
    cases = {}
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        for name, build in importlib.import_module(path.stem).CASES.items():
            if re.search(options.only, label := f"{path.stem.removeprefix('cases_')}/{name}"):
                cases[label] = build
    if not cases:
        parser.error(f"no case matches {options.only!r}")
    best = {m: dict.fromkeys(cases, float("inf")) for m in (torch, rushlight)}
    for _ in range(options.rounds):
        for m, times in best.items():
            time.sleep(SETTLE_SECONDS)
            for label, build in cases.items():
                function, args = build(m)
                times[label] = min(times[label], fastest(partial(function, *args)))
    print(f"{'op':40}{'PyTorch ms':>12}{'ours ms':>10}{'speed-up':>10}")
    ratios = [best[torch][label] / best[rushlight][label] for label in cases]
    for label, ratio in zip(cases, ratios):
        theirs, ours = best[torch][label] * 1e3, best[rushlight][label] * 1e3
        print(f"{label:40}{theirs:12.3f}{ours:10.3f}{ratio:10.2f}{'  short' * (ratio < 1 / 3)}")
    mean = statistics.geometric_mean(ratios)
    print(f"{len(ratios)} ops: geometric mean {mean:.2f}, slowest {min(ratios):.2f}")
    return int(mean < 1 or min(ratios) < 1 / 3)


if __name__ == "__main__":
    sys.exit(main())
