"""Times whole epochs of `DataLoader`, beside PyTorch's.

    python benchmarks/loading.py --reference PYTHON_WITH_TORCH [--subject PYTHON] [--only REGEX]

The two sides take turns, and must see the same batches. Exits 1 if a ratio misses its target.
"""

import argparse
import functools
import importlib
import json
import re
import subprocess
import sys
import time
from typing import Any, NamedTuple

ROUNDS = 7
SECONDS = 0.05  # for each turn, or one epoch if that is longer


class Case(NamedTuple):
    shape: tuple[int, ...]  # of the inputs. Each sample also has a label.
    batch_size: int
    target: float  # how many times as fast as PyTorch it must be
    dataset: str = "tensors"
    workers: int = 0
    persistent: bool = False


CASES = {
    "features 20, batch 32": Case((10_000, 20), 32, 3),
    "features 20, batch 1": Case((1_000, 20), 1, 3),
    "features 784, batch 128": Case((10_000, 784), 128, 3),
    "features 784, random_split": Case((10_000, 784), 128, 3, "split"),
    "images 3x32x32, batch 64": Case((4_000, 3, 32, 32), 64, 3),
    "images 3x224x224, batch 32": Case((256, 3, 224, 224), 32, 1),  # bound by memory on both sides
    "own dataset, tensors": Case((4_000, 784), 64, 1, "own tensors"),
    "own dataset, arrays": Case((4_000, 784), 64, 1, "own arrays"),
    "2 workers, features 20": Case((10_000, 20), 32, 3, workers=2),
    "2 workers, 3x32x32": Case((4_000, 3, 32, 32), 64, 1, workers=2),
    "2 persistent, 3x32x32": Case((4_000, 3, 32, 32), 64, 3, workers=2, persistent=True),
    "2 persistent, own 3x224x224": Case((256, 3, 224, 224), 32, 1, "own arrays", 2, True),
}


class Rows:
    """A dataset as users write them."""

    def __init__(self, inputs: Any, labels: list[int]) -> None:
        self.inputs, self.labels = inputs, labels

    def __getitem__(self, index: int) -> Any:
        return self.inputs[index], self.labels[index]

    def __len__(self) -> int:
        return len(self.labels)


@functools.lru_cache(maxsize=1)
def prepare(torch: Any, case: Case) -> tuple[Any, float]:
    """A loader, and a sum that depends on the order of its first epoch."""
    data = torch.utils.data
    torch.manual_seed(0)
    inputs, labels = torch.rand(case.shape), torch.arange(case.shape[0])
    dataset = data.TensorDataset(inputs, labels)
    if case.dataset == "split":
        dataset = data.random_split(dataset, [0.9, 0.1])[0]
    elif case.dataset != "tensors":
        dataset = Rows(inputs.numpy() if case.dataset == "own arrays" else inputs, labels.tolist())
    loader = data.DataLoader(
        dataset, case.batch_size, True, num_workers=case.workers, persistent_workers=case.persistent
    )
    check = sum(n * (x.flatten()[-1].item() + y[0].item()) for n, (x, y) in enumerate(loader))
    return loader, check


def measure(torch: Any, case: Case) -> tuple[float, float]:
    """The fastest epoch's seconds, and the loader's sum."""
    loader, check = prepare(torch, case)
    times: list[float] = []
    while sum(times) < SECONDS:
        began = time.perf_counter()
        for x, _ in loader:
            if case.workers:  # or else shared memory would never be mapped in
                x.numpy().ravel()[::1024].sum()
        times.append(time.perf_counter() - began)
    return min(times), check


def start(python: str, module: str) -> subprocess.Popen[str]:
    command = [python, __file__, "--reference", python, "--serve", module]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(side: Any, name: str) -> list[float]:
    time.sleep(0.01)  # for the other side's threads to stop spinning
    print(name, file=side.stdin, flush=True)
    return json.loads(side.stdout.readline() or sys.exit(f"{name}: the measurement failed"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    parser.add_argument("--subject", default=sys.executable, help="a Python that has rushlight")
    parser.add_argument("--control", action="store_true", help="PyTorch on both sides: the noise")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    args = parser.parse_args()
    cases = {name: case for name, case in CASES.items() if re.search(args.only, name)}
    if not cases:
        parser.error(f"no case matches {args.only!r}")
    if args.serve:
        torch = importlib.import_module(args.serve)
        if torch.__name__ != args.serve:
            parser.error("--reference must have the real PyTorch, but its `torch` is an alias")
        for line in sys.stdin:
            print(json.dumps(measure(torch, CASES[line.strip()])), flush=True)
        return 0

    met = 0
    print(f"{'ms an epoch':30}{'PyTorch':>10}{'subject':>10}{'ratio':>8}{'target':>8}")
    other = (args.reference, "torch") if args.control else (args.subject, "rushlight")
    with start(args.reference, "torch") as reference, start(*other) as subject:
        for name, case in cases.items():
            rounds = [(ask(reference, name), ask(subject, name)) for _ in range(args.rounds)]
            (theirs, their_sum), (ours, our_sum) = map(min, zip(*rounds, strict=True))
            verdict = "  short" if theirs / ours < case.target else ""
            verdict = verdict if our_sum == their_sum else "  wrong"
            met += not verdict
            figures = f"{1e3 * theirs:10.1f}{1e3 * ours:10.1f}{theirs / ours:8.1f}{case.target:8}"
            print(f"{name:30}{figures}{verdict}", flush=True)
    print(f"{met}/{len(cases)} loading targets met")
    return 0 if met == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
