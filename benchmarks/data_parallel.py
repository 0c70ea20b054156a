"""Times data-parallel training on single-threaded ranks, and models it on more hosts.

    python benchmarks/data_parallel.py --reference PYTHON_WITH_TORCH

The work is the `model/transformer-train` workload, with one batch for each rank. Exits 1 if two
ranks are not 1.7 times as fast as one, or are slower than two of PyTorch's with gloo.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

ROUNDS = 3
TUNED_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}  # as in speed/
NETWORKS = {
    "1 Gbit/s": (1e9 / 8, 1e-4),
    "10 Gbit/s": (1e10 / 8, 3e-5),
    "100 Gbit/s": (1e11 / 8, 5e-6),
}


def typical(work: Callable[[], Any], count: int) -> float:
    times = []
    for _ in range(count + 2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def on_a_rank() -> None:
    import torch
    import torch.distributed as dist
    from torch import nn

    dist.init_process_group("gloo")
    blocks = [
        nn.TransformerEncoderLayer(256, 4, 1024, 0.0, "gelu", batch_first=True) for _ in range(4)
    ]
    model: Any = nn.Sequential(*blocks, nn.Flatten(0, 1))
    if dist.get_world_size() > 1:
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    x, labels = torch.randn(8, 128, 256), torch.arange(1024) % 256

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    one, every = torch.zeros(1), torch.zeros(sum(p.numel() for p in model.parameters()))
    figures = {"step": typical(step, 9), "bytes": every.nbytes}
    figures["small"] = typical(lambda: dist.all_reduce(one), 200)
    figures["large"] = typical(lambda: dist.all_reduce(every), 9)
    if dist.get_rank() == 0:
        print(json.dumps(figures), flush=True)
    dist.destroy_process_group()


def job(command: list[str], **environment: str) -> dict[str, float]:
    variables = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    done = subprocess.run([*command, __file__], env=variables, capture_output=True, text=True)
    if not done.stdout:  # the status says less, since gloo sometimes aborts as Python shuts down
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def modelled(one: float, two: dict[str, float], hosts: int, speed: float, latency: float) -> float:
    """The share of a perfect speed-up, if a ring reduces the gradients and none of it overlaps."""
    ring, rounds = 2 * (hosts - 1) / hosts, math.log2(hosts)
    local = max(two["step"] - two["large"], one)
    # Two buckets and the flags, each with a check before it.
    messages = 3 * two["small"] * rounds + 6 * latency * rounds + 4 * (hosts - 1) * latency
    return one / (local + ring * (two["large"] + two["bytes"] / speed) + messages)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True, help="a Python that has PyTorch")
    torchrun = [parser.parse_args().reference, "-m", "torch.distributed.run", "--standalone"]
    ours = [sys.executable, "-m", "rushlight", "run", "--nproc"]
    rounds = [
        (job([*ours, "1"]), job([*ours, "2"]), job([*torchrun, "--nproc-per-node=2"], **TUNED_HEAP))
        for _ in range(ROUNDS)
    ]
    scaling = statistics.median(2 * one["step"] / two["step"] for one, two, _ in rounds)
    lead = statistics.median(theirs["step"] / two["step"] for _, two, theirs in rounds)
    one, two, theirs = (
        {k: statistics.median(f[k] for f in side) for k in side[0]} for side in zip(*rounds)
    )
    print(f"two ranks: {scaling:.2f} times as fast as one, and {lead:.2f} times PyTorch with gloo")
    for name, side in (("one rank", one), ("two ranks", two), ("gloo", theirs)):
        print(
            f"{name:10} step {side['step'] * 1e3:.0f} ms; all_reduce of 4 bytes "
            f"{side['small'] * 1e6:.0f} us, of {side['bytes'] / 1e6:.1f} MB "
            f"{side['large'] * 1e3:.1f} ms"
        )
    print("modelled efficiency on 2, 8 and 64 hosts")
    for name, network in NETWORKS.items():
        print(
            f"{name:12}", *(f"{modelled(one['step'], two, n, *network):5.0%}" for n in (2, 8, 64))
        )
    return int(scaling < 1.7 or lead < 1)


if __name__ == "__main__":
    sys.exit(on_a_rank() if "RANK" in os.environ else main())
