"""Serves a transformer from gunicorn's pre-forked workers, on PyTorch and on rushlight, under load.

    python benchmarks/serving.py --reference PYTHON_WITH_TORCH_RUSHLIGHT_AND_GUNICORN

The model is built and run once before the fork. Each worker has one thread, and every reply is
checked against PyTorch's. The cold start is from launching the server to its first reply.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

LENGTHS = range(8, 129, 8)
WORKERS, CLIENTS = 2, 4


def application() -> Callable[..., list[bytes]]:
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_num_threads(1)
    layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = nn.Sequential(nn.Embedding(1000, 256), nn.TransformerEncoder(layer, 4)).eval()

    @torch.inference_mode()
    def answer(length: int) -> float:
        return model(torch.arange(length)[None] * 7)[0, -1, 0].item()

    def respond(request: dict[str, Any], start: Callable[..., Any]) -> list[bytes]:
        start("200 OK", [])
        return [str(answer(int(request["PATH_INFO"][1:]))).encode()]

    answer(max(LENGTHS))
    return respond


def ask(port: int, length: int) -> float:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", f"/{length}")
        return float(connection.getresponse().read())
    finally:
        connection.close()


@contextmanager
def server(python: list[str], cache: str) -> Iterator[tuple[int, int]]:
    """Its port and process number. The socket listens from the start, so early requests wait."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--preload --workers {WORKERS} --log-level error --bind fd://{listener.fileno()}"
        process = subprocess.Popen(
            [*python, "-m", "gunicorn", *options.split(), "serving:application()"],
            cwd=Path(__file__).parent,
            env=os.environ | {"RUSHLIGHT_CACHE_DIR": cache},
            pass_fds=[listener.fileno()],
        )
        try:
            yield listener.getsockname()[1], process.pid
        finally:
            process.terminate()
            process.wait()


def mebibytes(pid: int) -> float:
    """Of a process and its children, counting shared pages once."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
    return int(own) / 1024 + sum(mebibytes(int(child)) for child in children)


def load(port: int, expected: dict[int, float], seconds: float) -> tuple[float, float]:
    """Requests a second, and the milliseconds within which 99% were answered."""

    def client(_: int) -> list[float]:
        waits = []
        while time.perf_counter() < start + seconds:
            for length in LENGTHS:
                asked, reply = time.perf_counter(), ask(port, length)
                waits.append(time.perf_counter() - asked)
                if abs(reply - expected.setdefault(length, reply)) > 1e-3:
                    sys.exit(f"the reply for {length} tokens is {reply}, not {expected[length]}")
        return waits

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        waits = [wait for some in pool.map(client, range(CLIENTS)) for wait in some]
    return len(waits) / (time.perf_counter() - start), 1e3 * statistics.quantiles(waits, n=100)[98]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", required=True)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    theirs = [os.path.abspath(options.reference)]
    ours = [*theirs, "-m", "rushlight", "run"]
    sides = {"PyTorch": theirs, "rushlight, cold cache": ours, "rushlight, warm cache": ours}
    figures: dict[str, list[tuple[float, ...]]] = {name: [] for name in sides}
    expected: dict[int, float] = {}
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as cache:
            for name, python in sides.items():
                start = time.perf_counter()
                with server(python, cache) as (port, pid):
                    ask(port, min(LENGTHS))
                    first = time.perf_counter() - start
                    rates = load(port, expected, options.seconds)
                    figures[name].append((first, *rates, mebibytes(pid)))
    print(f"{'':22}{'start, s':>12}{'requests/s':>12}{'99%, ms':>12}{'MiB':>12}")
    for name, rows in figures.items():
        print(f"{name:22}", *(f"{statistics.median(column):11.2f}" for column in zip(*rows)))


if __name__ == "__main__":
    main()
