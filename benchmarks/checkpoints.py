"""Measures saving and loading checkpoints, beside PyTorch, at equal durability.

    python benchmarks/checkpoints.py --reference PYTHON_WITH_TORCH [--subject PYTHON]

Our `save` syncs its file and its folder, so PyTorch's is followed by the same. Our `load` verifies
checksums and PyTorch's does not. Loads find the file in the page cache. Exits 1 if a figure misses
its target.
"""

import argparse
import json
import subprocess
import sys
import tempfile

#: How many times as fast as PyTorch, less a margin for the noise of a disk.
SPEED_TARGET = 0.95
#: Peak memory beyond the tensors themselves, as a share of their size.
MEMORY_TARGET = 0.10
STEPS = "save", "load"

# Each step runs in a process of its own, so that its peak memory is its own.
WORKER = """
import json, os, sys, time
module, step, path, sizes = sys.argv[1], sys.argv[2], sys.argv[3], json.loads(sys.stdin.read())
torch = __import__(module)

def resident(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line) * 1024

def save(state, path):
    torch.save(state, path)
    if module == "torch":
        for name in (path, os.path.dirname(path)):
            fd = os.open(name, os.O_RDONLY)
            os.fsync(fd)
            os.close(fd)

save({"warm": torch.ones(3)}, path + ".small")
torch.load(path + ".small")
if step == "save":
    import numpy
    state = {
        f"layer{n}.weight": torch.from_numpy(numpy.arange(n, n + size, dtype="int32").view("f"))
        for n, size in enumerate(sizes)
    }
before, start = resident("VmRSS"), time.perf_counter()
if step == "save":
    save(state, path)
else:
    state = torch.load(path)
    before += 4 * sum(sizes)
seconds = time.perf_counter() - start
assert [t.numel() for t in state.values()] == sizes
print(json.dumps([seconds, (resident("VmHWM") - before) / (4 * sum(sizes))]))
"""


def shapes(megabytes: int) -> dict[str, list[int]]:
    """Float32 element counts."""
    elements, width = megabytes << 18, 1000
    block = [3 * width**2, 3 * width, width**2, width, 4 * width**2, 4 * width, 4 * width**2, width]
    return {
        "one tensor": [elements],
        "transformer": block * max(round(elements / sum(block)), 1),
        "5,000 small": [256] * 5000,
    }


def measure(python: str, module: str, sizes: list[int], folder: str | None) -> list[list[float]]:
    """Seconds and extra memory, of a save and then of a load."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        commands = [[python, "-c", WORKER, module, step, f"{scratch}/a.pt"] for step in STEPS]
        return [
            json.loads(subprocess.check_output(command, input=json.dumps(sizes), text=True))
            for command in commands
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    parser.add_argument("--subject", default=sys.executable, help="a Python that has rushlight")
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", default="", help="a part of the names of the checkpoints to run")
    parser.add_argument("--folder", help="on the disk to measure; by default the temporary folder")
    args = parser.parse_args()
    name_of_torch = [args.reference, "-c", "import torch; print(torch.__name__)"]
    if subprocess.check_output(name_of_torch, text=True).strip() != "torch":
        parser.error("--reference must have the real PyTorch, but its `torch` is an alias")

    verdicts = []
    print(f"{'checkpoint':20}{'PyTorch, s':>12}{'subject, s':>12}{'ratio':>8}{'extra memory':>14}")
    for name, sizes in shapes(args.megabytes).items():
        if args.only not in name:
            continue
        sides = (args.reference, "torch"), (args.subject, "rushlight")
        rounds = [
            [measure(*side, sizes, args.folder) for side in sides] for _ in range(args.rounds)
        ]
        for number, step in enumerate(STEPS):
            theirs, ours = (min(pair[side][number][0] for pair in rounds) for side in (0, 1))
            extra = max(pair[1][number][1] for pair in rounds)
            large = sum(sizes) >= args.megabytes << 17  # or else it is mostly Python's objects
            verdicts.append(theirs / ours >= SPEED_TARGET and (not large or extra < MEMORY_TARGET))
            figures = f"{theirs:12.2f}{ours:12.2f}{theirs / ours:8.2f}"
            figures += f"{extra:14.1%}" if large else ""
            print(f"{f'{step} {name}':20}{figures}{'' if verdicts[-1] else '  short'}", flush=True)
    print(f"{sum(verdicts)}/{len(verdicts)} checkpoint targets met")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
