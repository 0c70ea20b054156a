"""Times whole epochs of `DataLoader`, beside PyTorch's.

    python benchmarks/loading.py --reference PYTHON_WITH_TORCH [--subject PYTHON] [--only REGEX]

The loop reads every batch, and both sides must see the same ones. Exits 1 if a ratio misses its
target.
"""

import argparse
import importlib
import json
import re
import subprocess
import sys
import time
from typing import Any, NamedTuple

ROUNDS = 3
SECONDS = 0.3  # for each case in a round, or one epoch if that is longer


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


def measure(torch: Any, case: Case) -> tuple[float, float]:
    """The fastest epoch's seconds, and a sum that depends on the order of the first one."""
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
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        for x, _ in loader:
            if case.workers:  # or else shared memory would never be mapped in
                x.numpy().ravel()[::1024].sum()
        times.append(time.perf_counter() - start)
    return min(times), check


def run(python: str, module: str, only: str) -> dict[str, list[float]]:
    command = [python, __file__, "--reference", python, "--only", only, "--measure", module]
    return json.loads(subprocess.check_output(command))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    parser.add_argument("--subject", default=sys.executable, help="a Python that has rushlight")
    parser.add_argument("--control", action="store_true", help="PyTorch on both sides: the noise")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    args = parser.parse_args()
    cases = {name: case for name, case in CASES.items() if re.search(args.only, name)}
    if not cases:
        parser.error(f"no case matches {args.only!r}")
    if args.measure:
        torch = importlib.import_module(args.measure)
        if torch.__name__ != args.measure:
            parser.error("--reference must have the real PyTorch, but its `torch` is an alias")
        print(json.dumps({name: measure(torch, case) for name, case in cases.items()}))
        return 0

    reference = (args.reference, "torch")
    sides = (reference, reference if args.control else (args.subject, "rushlight"))
    rounds = [[run(*side, args.only) for side in sides] for _ in range(args.rounds)]
    met = 0
    print(f"{'ms an epoch':30}{'PyTorch':>10}{'subject':>10}{'ratio':>8}{'target':>8}")
    for name, case in cases.items():
        theirs, ours = (min(pair[side][name][0] for pair in rounds) for side in (0, 1))
        agree = len({results[name][1] for pair in rounds for results in pair}) == 1
        verdict = "  wrong" if not agree else "  short" if theirs / ours < case.target else ""
        met += not verdict
        figures = f"{1e3 * theirs:10.1f}{1e3 * ours:10.1f}{theirs / ours:8.1f}{case.target:8}"
        print(f"{name:30}{figures}{verdict}")
    print(f"{met}/{len(cases)} loading targets met")
    return 0 if met == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
