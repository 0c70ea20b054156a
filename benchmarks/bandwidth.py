"""Times memory-bound work against a plain copy, and long lists against short ones.

    python benchmarks/bandwidth.py

Each figure is the median, over several rounds, of a ratio of two times taken back to back.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import rushlight as torch
from rushlight import nn

ROUNDS = 9
Work = Callable[[], Any]


def fastest(work: Work) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def ratio(work: Work, baseline: Work) -> float:
    return statistics.median(fastest(work) / fastest(baseline) for _ in range(ROUNDS))


def stepper(kind: str, count: int, size: int, **options: Any) -> Work:
    params = [torch.ones(size, requires_grad=True) for _ in range(count)]
    for param in params:
        param.grad = torch.full_like(param, 0.01)
    return getattr(torch.optim, kind)(params, lr=1e-3, **options).step


def optimizers() -> None:
    count, size = 48, 589_824
    stream = torch.ones(count * size * 2)
    arrays = list(stream.chunk(2))

    def update() -> None:  # reads two arrays and writes one of them back
        arrays[0].add_(arrays[1])

    seconds = min(fastest(update) for _ in range(ROUNDS))
    print(f"bandwidth of x += y: {3 * 4 * count * size / seconds / 1e9:.1f} GB/s")
    # With how many arrays each step reads, and how many it writes.
    for kind, options, passes in [
        ("AdamW", {}, 4 + 3),
        ("SGD", {"momentum": 0.9}, 3 + 2),
        ("RMSprop", {}, 3 + 2),
    ]:
        share = passes / 3 / ratio(stepper(kind, count, size, **options), update)
        print(f"{kind:8} step on {count} x {size}: {share:.0%} of that")


def list_lengths() -> None:
    for count in (1_000, 10_000, 100_000):
        step = stepper("AdamW", count, 16)
        tensors = [torch.ones(16) for _ in range(count)]
        each = [
            min(fastest(work) for _ in range(3)) / count * 1e6
            for work in (step, lambda tensors=tensors: torch._foreach_add_(tensors, 1.0))
        ]
        print(
            f"{count:7} tensors: AdamW {each[0]:.2f} us each, _foreach_add_ {each[1]:.2f} us each"
        )


def norm_multiples(layer: nn.Module, x: torch.Tensor) -> list[float]:
    """The forward and the backward, as multiples of the time to copy the input."""
    target, grad = torch.empty_like(x), x.flip(0).contiguous().as_strided(x.shape, x.stride())
    out = layer(x.requires_grad_())
    inputs = [x, *layer.parameters()]
    passes = lambda: layer(x), lambda: torch.autograd.grad(out, inputs, grad, retain_graph=True)
    source = x.detach()
    return [ratio(work, lambda: target.copy_(source)) for work in passes]


def norms() -> None:
    images, rows = torch.randn(32, 64, 56, 56), torch.randn(8192, 768)
    last = images.contiguous(memory_format=torch.channels_last)
    print(f"{'multiples of a copy':34}{'forward':>9}{'backward':>9}")
    for name, layer, x in [
        ("batch, evaluation", nn.BatchNorm2d(64).eval(), images),
        ("batch, evaluation, channels-last", nn.BatchNorm2d(64).eval(), last),
        ("batch, evaluation, (N, C)", nn.BatchNorm1d(768).eval(), rows),
        ("batch", nn.BatchNorm2d(64), images),
        ("batch, channels-last", nn.BatchNorm2d(64), last),
        ("batch, (N, C)", nn.BatchNorm1d(768), rows),
        ("instance", nn.InstanceNorm2d(64, affine=True), images),
        ("group", nn.GroupNorm(8, 64), images),
        ("group, channels-last", nn.GroupNorm(8, 64), last),
        ("layer", nn.LayerNorm(768), rows),
        ("rms", nn.RMSNorm(768), rows),
    ]:
        forward, backward = norm_multiples(layer, x.detach())
        print(f"{name:34}{forward:9.2f}{backward:9.2f}", flush=True)


if __name__ == "__main__":
    optimizers()
    list_lengths()
    norms()
