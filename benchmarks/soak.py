"""Trains and serves on ever-changing shapes, and watches for growth. Exits 1 if there is any.

The first half of the run may still compile kernels and fill caches. The second must stay level.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from operator import gt
from typing import NamedTuple

import rushlight as torch
from rushlight import nn, quant
from rushlight.jit import loader
from rushlight.utils.data import DataLoader, TensorDataset

F = nn.functional
MOST_GROWTH = 1.03  # of resident memory, whose peak in each period depends on the shapes drawn
dice, rounds = random.Random(0), 0


def between(least: int, most: int) -> int:
    """The first rounds take the largest sizes, or a rare large draw would look like growth."""
    return dice.randint(least, most) if rounds > 2 else most


def trainer(model: nn.Module, batch: Callable[[], torch.Tensor]) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(model.parameters())

    def step() -> None:
        optimizer.zero_grad()
        out = model.train()(batch())
        out = (out[0] if isinstance(out, tuple) else out).flatten(0, -2)
        F.cross_entropy(out, torch.randint(out.shape[1], out.shape[:1])).backward()
        nn.utils.clip_grad_norm_(model.parameters(), between(50, 150) / 100)
        optimizer.param_groups[0]["lr"] = between(1, 10**6) * 1e-10
        optimizer.step()
        with torch.inference_mode():
            model.eval()(batch())

    return step


def tasks(folder: str) -> list[Callable[[], object]]:
    def images() -> torch.Tensor:
        return torch.randn(between(2, 8), 3, between(12, 64), between(12, 64))

    def tokens() -> torch.Tensor:
        return torch.randn(between(1, 8), between(1, 200), 64)

    def mlp() -> nn.Module:
        return nn.Sequential(nn.RMSNorm(64), nn.Linear(64, 256), nn.SiLU(), nn.Linear(256, 64))

    convnet = nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(32, 32, 3, groups=32), nn.GroupNorm(4, 32), nn.Conv2d(32, 48, 3), nn.GELU(),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(48, 10),
    )  # fmt: skip
    transformer, served = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True), mlp()
    quant.quantize_(served, quant.Int8WeightOnlyConfig())
    slopes = torch.vmap(torch.func.grad(lambda x: F.layer_norm(x, (64,)).sin().sum()))

    def generate() -> None:
        cache = tokens()[:1, None]
        for _ in range(between(1, 8)):
            new = F.scaled_dot_product_attention(served(cache[:, :, -1:]), cache, cache)
            cache = torch.cat([cache, new], 2)

    def save_and_load() -> None:
        torch.save(convnet.state_dict(), path := os.path.join(folder, "model.pt"))
        convnet.load_state_dict(torch.load(path, mmap=bool(between(0, 1))))

    def epoch() -> None:
        workers = int(between(0, 20) == 0)
        list(DataLoader(TensorDataset(tokens()[0]), between(1, 64), True, num_workers=workers))

    return [
        trainer(convnet, images), trainer(transformer, tokens), trainer(nn.LSTM(64, 32), tokens),
        *(trainer(torch.compile(mlp(), fullgraph=whole), tokens) for whole in (False, True)),
        torch.no_grad()(generate), lambda: slopes(tokens()), save_and_load, epoch,
    ]  # fmt: skip


class Held(NamedTuple):
    mebibytes: float
    kernels: int
    files: int
    threads: int


def held() -> Held:
    with open("/proc/self/statm") as file:
        _, pages, of_files, *_ = map(int, file.read().split())
    # The system may drop libraries' idle pages at any time, which would hide growth.
    resident = (pages - of_files) * os.sysconf("SC_PAGE_SIZE") / 2**20
    files, threads = (len(os.listdir(f"/proc/self/{name}")) for name in ("fd", "task"))
    return Held(resident, len(loader.LOADED), files, threads)


def main() -> int:
    global rounds
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    seconds, periods = parser.parse_args().minutes * 60, []
    with tempfile.TemporaryDirectory() as folder:
        work, start = tasks(folder), time.monotonic()
        print("minutes   rounds", *(f"{name:>9}" for name in Held._fields))
        for end in (seconds * n / 10 for n in range(1, 11)):
            most = held()
            while time.monotonic() - start < end:
                for task in work:
                    task()
                most, rounds = Held(*map(max, most, held())), rounds + 1
            periods.append(most)
            print(f"{end / 60:7.1f} {rounds:8}", *(f"{n:9.0f}" for n in most), flush=True)
    early, late = (Held(*map(max, *half)) for half in (periods[:5], periods[5:]))
    for label, count in Counter(loader.LOADED[early.kernels :]).items():
        print(f"compiled late: {count} of {label}")
    return int(late.mebibytes > MOST_GROWTH * early.mebibytes or any(map(gt, late[1:], early[1:])))


if __name__ == "__main__":
    sys.exit(main())
