"""Times the same PyTorch programs on PyTorch and on rushlight, turn by turn, and prints the ratios.

    python benchmarks/speed --reference PYTHON_WITH_TORCH [--subject PYTHON] [--only REGEX]

Exits 1 if a workload fails, gives other values than PyTorch, or misses its target. A pretrained
model must also need no more memory, and both Pythons need transformers for it. With `--peers`, the
reference is a Python with ONNX Runtime, JAX and Optax.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

WORKER = str(Path(__file__).with_name("worker.py"))
SETTLE_SECONDS = 0.05  # lets the other runtime's threads stop spinning
NOISE = 0.95  # a ratio within 5% of its target meets it

# PyTorch runs with a heap that keeps its memory. With glibc's defaults, page faults make it up to
# six times slower and erratic, which would flatter us. rushlight runs with the defaults.
TUNED_HEAP = ["env", "MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={2**34}"]


class Runtime:
    """A fresh process for one workload, so that no earlier one has shaped its heap."""

    def __init__(self, command: list[str], suite: str = "pretrained") -> None:
        pipe, command = subprocess.PIPE, [*command, WORKER, suite]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, verb: str, name: str = "", options: dict[str, Any] | None = None) -> Any:
        assert self.process.stdin and self.process.stdout
        time.sleep(SETTLE_SECONDS)
        print(json.dumps([verb, name, options or {}]), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"the process ended with status {self.process.wait()}")
        answer = json.loads(line)
        if isinstance(answer, dict) and "error" in answer:
            raise RuntimeError(answer["error"])
        return answer


def agree(expected: list[float], actual: list[float], tolerance: float) -> bool:
    limit = tolerance * max(map(abs, expected))
    return all(abs(a - b) <= limit for a, b in zip(expected, actual, strict=True))


def measure(runtimes: list[Runtime], name: str, sizes: dict[str, Any], rounds: int) -> list[float]:
    """Both times from the round with the median ratio, since the machine's speed drifts."""
    expected, actual = (runtime.ask("build", name, sizes) for runtime in runtimes)
    if not agree(expected, actual, 3e-2 if re.search("bfloat16|quant/|int8", name) else 2e-3):
        raise RuntimeError("its values differ from the reference's")
    times = [[runtime.ask("time") for runtime in runtimes] for _ in range(rounds)]
    return sorted(times, key=lambda pair: pair[0] / pair[1])[rounds // 2]


def peak_memory(command: list[str], name: str, sizes: dict[str, Any]) -> float:
    """A whole process's most resident memory, in MiB."""
    with Runtime(command) as runtime:
        runtime.ask("build", name, sizes)
        return runtime.ask("memory") / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    parser.add_argument("--subject", default=sys.executable, help="a Python that has rushlight")
    parser.add_argument("--only", default="", help="a regex on workload names, such as norm/")
    parser.add_argument("--sizes", type=Path, help="JSON: {workload: {option: other value}}")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--control", action="store_true", help="PyTorch on both sides: the noise")
    parser.add_argument("--peers", action="store_true", help="time ONNX Runtime and JAX instead")
    parser.add_argument("--json", type=Path, help="where to record the speed-ups")
    args = parser.parse_args()

    reference = [*TUNED_HEAP, args.reference]
    subject = reference if args.control else [args.subject, "-m", "rushlight", "run"]
    sizes = json.loads(args.sizes.read_text()) if args.sizes else {}
    suite = "peers" if args.peers else "pretrained"  # which imports the other workloads
    with Runtime(reference, suite) as lister:
        if not args.peers and lister.ask("identify") != "torch":
            parser.error("--reference must have the real PyTorch, but its `torch` is an alias")
        targets = {n: t for n, t in sorted(lister.ask("list").items()) if re.search(args.only, n)}
    ratios, met, peer = {}, 0, "peer ms" if args.peers else "PyTorch ms"
    print(f"{'workload':34}{peer:>12}{'subject ms':>12}{'speed-up':>10}{'target':>8}")
    for name, target in targets.items():
        try:
            with Runtime(reference, suite) as first, Runtime(subject) as second:
                theirs, ours = measure([first, second], name, sizes.get(name, {}), args.rounds)
        except (RuntimeError, BrokenPipeError) as error:
            print(f"{name:34}  failed: {error}", flush=True)
            continue
        ratios[name] = theirs / ours
        holds = ratios[name] >= target * NOISE
        figures = f"{theirs * 1e3:12.3f}{ours * 1e3:12.3f}{ratios[name]:10.2f}{target or '':8}"
        if name.startswith("pretrained/") and not args.peers:
            # PyTorch's tuned heap would hold more, so this takes its default one.
            commands = [args.reference], subject
            theirs, ours = (peak_memory(c, name, sizes.get(name, {})) for c in commands)
            figures += f"  {theirs:.0f} and {ours:.0f} MiB"
            holds = holds and ours <= theirs
        met += holds
        print(f"{name:34}{figures}{'' if holds else '  short'}", flush=True)
    mean = math.prod(ratios.values()) ** (1 / len(ratios)) if ratios else 0
    print(f"{met}/{len(targets)} targets met, {len(ratios)} ran, geometric mean {mean:.2f}x")
    if args.json:
        args.json.write_text(json.dumps(ratios))
    return 0 if targets and met == len(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
