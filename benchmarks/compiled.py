"""Times `compile` against our own eager mode, and its first call against PyTorch's.

    python benchmarks/compiled.py [--reference PYTHON_WITH_TORCH]

Each speed-up is the median, over several rounds, of a ratio of two times taken back to back.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bandwidth import ratio

import rushlight as torch
from rushlight import nn
from rushlight.control import scan
from rushlight.nn import functional as F

# Building the workload makes its first call, and its step the first backward.
FIRST_CALL = """
import time, registry, workloads
workload = registry.WORKLOADS["compile/gated-norm-train"]
start = time.perf_counter()
workload.build(**workload.options)()
print(time.perf_counter() - start)
"""
Wrap = Callable[[Any], Any]


def first_call(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        cold = {**os.environ, "RUSHLIGHT_CACHE_DIR": cache, "TORCHINDUCTOR_CACHE_DIR": cache}
        folder = Path(__file__).with_name("speed")
        command = [*command, "-c", FIRST_CALL]
        return float(subprocess.check_output(command, cwd=folder, env=cold | {"TMPDIR": cache}))


def gated_norm(wrap: Wrap) -> Any:
    x, gate, grad = torch.randn(3, 2048, 1024).unbind()

    @wrap
    def block(x: Any) -> Any:
        y = x * torch.sigmoid(1.702 * x) * gate + x
        return y * torch.rsqrt(y.pow(2).mean(-1, keepdim=True) + 1e-6)

    return lambda: block(x.detach().requires_grad_()).backward(grad)


class Block(nn.Module):
    """A decoder layer as language models spell it: RMS norm, rotary positions and a gated MLP."""

    def __init__(self, width: int, length: int) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.gate, self.up = nn.Linear(width, 3 * width), nn.Linear(width, 3 * width)
        self.down, self.scales = nn.Linear(3 * width, width), nn.Parameter(torch.ones(2, width))
        angles = torch.arange(length)[:, None] * torch.rand(32).repeat(2)
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def norm(self, x: Any, which: int) -> Any:
        return self.scales[which] * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))

    def rotate(self, x: Any) -> Any:
        return x * self.cos + torch.cat([-x[..., 32:], x[..., :32]], -1) * self.sin

    def forward(self, x: Any) -> Any:
        q, k, v = (
            t.unflatten(2, (-1, 64)).transpose(1, 2) for t in self.qkv(self.norm(x, 0)).chunk(3, 2)
        )
        mixed = F.scaled_dot_product_attention(self.rotate(q), self.rotate(k), v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        y = self.norm(x, 1)
        return x + self.down(F.silu(self.gate(y)) * self.up(y))


def transformer(make: Callable[[], nn.Module]) -> Callable[[Wrap], Any]:
    def build(wrap: Wrap) -> Any:
        model = wrap(nn.Sequential(*(make() for _ in range(4)), nn.Flatten(0, 1)))
        x, labels = torch.randn(8, 128, 256), torch.arange(1024) % 256
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

        def step() -> None:
            optimizer.zero_grad()
            F.cross_entropy(model(x), labels).backward()
            optimizer.step()

        return step

    return build


def recurrence(step: Callable[[Any, Any, Any], Any]) -> Callable[[Wrap], Any]:
    def build(wrap: Wrap) -> Any:
        xs, weight = torch.randn(1000, 4, 32), torch.randn(32, 32) / 8
        run = wrap(lambda xs: scan(lambda h, x: (h := step(h, x, weight), h.clone()), xs[0], xs))
        return lambda: run(xs)

    return build


def lion(wrap: Wrap) -> Any:
    params, grads, moments = ([torch.randn(589_824) for _ in range(48)] for _ in range(3))

    @wrap
    def step() -> None:
        updates = torch._foreach_lerp(moments, grads, 0.1)
        torch._foreach_sign_(updates)
        torch._foreach_mul_(params, 0.999)
        torch._foreach_add_(params, updates, alpha=-1e-4)
        torch._foreach_lerp_(moments, grads, 0.01)

    return step


CASES = {
    "gated norm, both passes": gated_norm,
    "nn.TransformerEncoderLayer, training": transformer(
        lambda: nn.TransformerEncoderLayer(256, 4, 1024, 0.0, "gelu", batch_first=True)
    ),
    "decoder of plain ops, training": transformer(lambda: Block(256, 128)),
    "scan of 1,000 gated steps": recurrence(lambda h, x, _: h * x.sigmoid() + x.tanh()),
    "scan of 1,000 steps with a product": recurrence(lambda h, x, w: (h @ w + x).tanh()),
    "Lion on foreach ops": lion,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", help="a Python that has PyTorch, and a C++ compiler")
    parser.add_argument("--only", default="", help="part of a case's name")
    args = parser.parse_args()
    print(f"{'times as fast as eager mode':40}{'default':>9}{'fullgraph':>11}")
    for name, build in CASES.items():
        if args.only in name:
            eager, modes = build(lambda f: f), (torch.compile, torch.compile(fullgraph=True))
            default, captured = (ratio(eager, build(mode)) for mode in modes)
            print(f"{name:40}{default:9.2f}{captured:11.2f}", flush=True)
    if args.reference:
        theirs = first_call([os.path.abspath(args.reference)])
        ours = first_call([sys.executable, "-m", "rushlight", "run"])
        print(f"first call: {ours:.2f} s, and PyTorch's {theirs:.1f} s ({theirs / ours:.0f} times)")


if __name__ == "__main__":
    main()
