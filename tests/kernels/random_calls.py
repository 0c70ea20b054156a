"""Calls that reach every kernel, on random shapes, strides and alignments.

    python tests/kernels/random_calls.py FIRST_SEED STOP_SEED [--cross-compile]

compares the kernels, against guard pages, with the NumPy forms in a second process.
"""

import argparse
import faulthandler
import gc
import importlib
import math
import os
import pickle
import pkgutil
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import rushlight as torch
from rushlight import kernels, nn, precompiling, quant
from rushlight.jit.kernel import Kernel

F = nn.functional
CALLS = []
TOLERANCES = {torch.float16: 2e-2, torch.bfloat16: 1e-1}


class Dice(random.Random):
    """Draws sizes and tensors. Each tensor's first and last elements are the ends of its buffer."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(self.getrandbits(64))
        self.dtype = self.choice([torch.float32] * 4 + [torch.float64, *TOLERANCES])
        self.wide = torch.float32 if self.dtype.itemsize == 2 else self.dtype
        self.is_plain = self.random() < 0.5  # most kernels are only for the usual layouts

    def shape(self, size, rank):
        """Sizes of any proportions, whose product is at least `size`."""
        cuts = sorted([0, 1, *(self.random() for _ in range(rank - 1))])
        sizes = [max(1, round(size ** (b - a))) for a, b in zip(cuts, cuts[1:])]  # noqa: RUF007
        sizes[-1] = -(-size // math.prod(sizes[:-1])) + self.randrange(3)
        return sizes

    def laid_out(self, values, last=False):
        order = list(range(values.ndim))
        if last:
            order.append(order.pop(1))
        elif not self.is_plain and self.random() < 0.4:
            self.shuffle(order)
        strides, step = [0] * values.ndim, values.itemsize
        for axis in reversed(order):
            if not self.is_plain and self.random() < 0.2:
                step += values.itemsize * self.randint(1, 2)
            strides[axis], step = step, step * values.shape[axis]
        span = sum((size - 1) * stride for size, stride in zip(values.shape, strides))
        skip = 0 if self.is_plain else self.choice([0, 0, 1, values.itemsize])
        memory = np.full(skip + span + values.itemsize, 0xFF, np.uint8)  # gaps read as NaN
        array = np.ndarray(values.shape, values.dtype, memory, skip, strides)
        array[...] = values
        return torch.from_numpy(array)

    def tensor(self, *shape, dtype=None, last=False, grad=False):
        values = torch.tensor(self.numbers.uniform(-2, 2, shape)).to(dtype or self.dtype)
        return self.laid_out(values.numpy(), last).requires_grad_(grad)

    def large(self, rank=0, **options):
        return self.tensor(*self.shape(26_000, rank or self.randint(1, 3)), **options)

    def positions(self, limit, *shape):
        return self.laid_out(self.numbers.integers(0, limit, shape))

    def images(self, least=4, channels=0, **options):
        channels = channels or self.choice([1, 3, 8, 17, 40])
        sizes = self.randint(least, least + 30), self.randint(least + 10, least + 40)
        batch = -(-3000 // (channels * math.prod(sizes))) + self.randrange(3)
        return self.tensor(batch, channels, *sizes, last=self.random() < 0.5, grad=True, **options)

    def with_gradients(self, out, *inputs):
        grad = self.tensor(*out.shape, dtype=out.dtype)
        return [out, *torch.autograd.grad(out, inputs, grad)]

    def through(self, function, *inputs):
        return self.with_gradients(function(*inputs), *inputs)


def call(function):
    CALLS.append(function)


@call
def pointwise(d):
    x = d.large()
    y = d.tensor(*[d.choice([1, size]) for size in x.shape])
    results = [x * y, x.tanh(), d.tensor(7).erf(), torch.where(x > y, x, y), x.double()]
    return [*results, x.add_(y), torch.arange(x.numel()), torch.linspace(0, 1, x.numel())]


@call
def reductions(d):
    x = d.large()
    dim = d.randrange(x.ndim)
    sums = [x.sum(dim), x.sum(), x.norm(dim=dim), x.to(d.wide).cumsum(dim)]
    return [*sums, x.amax(dim), *x.min(dim), x.argmax(), x.cummax(-1)[0], x.cummin(0)[0]]


@call
def copies(d):
    x = d.large(2)
    pieces = [d.tensor(5, d.randint(1, 40)) for _ in range(3)]
    joined = [torch.cat(pieces, 1) for _ in range(400)][-1]
    return [x.T.contiguous(), x.flip(1), x.flip(0), x.roll(3, 1), joined]


@call
def indexing(d):
    x, dim = d.large(2), d.randrange(2)
    where, table = d.positions(x.shape[dim], *x.shape), d.tensor(50, d.randint(64, 300), grad=True)
    rows, starts = d.positions(50, 700), torch.tensor([0, 0, 90, 699])
    results = [x.gather(dim, where), x.to(d.wide).scatter_add(dim, where, x.to(d.wide))]
    results += d.through(lambda w: F.embedding(rows, w), table)
    results += d.through(lambda w: F.embedding_bag(rows, w, starts), table)
    results.append(F.embedding_bag(rows, table.detach(), starts))
    batches = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(table.detach()[rows]), 600)
    return [*results, *next(iter(batches))]


@call
def searching(d):
    x, edges = d.tensor(d.randint(4, 30), d.randint(7000, 7100)), d.tensor(d.randint(1, 99))
    return [x.topk(d.randint(1, 5))[0], x.sort()[0], torch.bucketize(x, edges.sort()[0])]


@call
def products(d):
    results = []
    for rows in (1, d.randint(2, 12), d.randint(13, 70), d.randint(71, 300)):
        depth, columns = d.shape(d.choice([70_000 // rows, 70_000]), 2)
        a, b, bias = d.tensor(rows, depth), d.tensor(columns, depth), d.tensor(columns)
        results += [F.linear(a, b, bias), a @ d.tensor(depth, columns)]
    size, long = d.randint(1, 70), d.randint(70_000, 70_100)
    results.append(d.tensor(70, size, 40) @ d.tensor(70, 40, 71 - size))
    return [*results, d.tensor(long) @ d.tensor(long)]


@call
def convolutions(d):
    results = []
    for kind in ("any", "depthwise", "few", "wide", "pointwise"):
        groups = d.choice([1, 1, 2]) if kind == "any" else 1
        channels, filters = groups * d.randint(1, 40), groups * d.randint(1, 70)
        size, options = d.randint(1, 5), {"stride": d.randint(1, 2), "dilation": d.randint(1, 2)}
        if kind == "depthwise":
            groups = filters = channels
        elif kind == "few":
            channels, filters, options = d.randint(1, 3), d.randint(1, 6), {}
        elif kind == "wide":
            channels, filters, size, options = d.randint(48, 80), d.randint(48, 80), 3, {}
        elif kind == "pointwise":
            size = 1
        x, options = d.images(14, channels), options | {"padding": d.randrange(size)}
        w = d.tensor(filters, channels // groups, size, size, grad=True)
        bias = d.tensor(filters, grad=True)
        results += d.with_gradients(F.conv2d(x, w, bias, groups=groups, **options), x, w, bias)
    x, w = (torch.randn(*shape, requires_grad=True) for shape in ([4, 2, 9, 100], [2, 2, 3, 3]))
    results += d.through(F.conv2d, x[..., d.randrange(30) :].contiguous(), w)
    x = d.tensor(2, 5, *(d.randint(4, 12) for _ in range(3)), grad=True)
    return results + d.through(F.conv_transpose3d, x, d.tensor(5, 7, 2, 3, 2, grad=True))


@call
def pooling(d):
    x, size, stride = d.images(), d.randint(2, 4), d.randint(1, 3)
    target = d.randint(1, 50), d.randint(1, 50)
    mode = d.choice(["nearest", "bilinear", "bicubic"])
    results = d.through(lambda x: F.max_pool2d(x, size, stride, 1, ceil_mode=True), x)
    results += d.through(lambda x: F.avg_pool2d(x, size, stride, d.randrange(2)), x)
    results += d.through(lambda x: F.adaptive_max_pool2d(x, d.randint(1, 4)), x)
    results += d.through(lambda x: F.interpolate(x, target, mode=mode), x)
    results += d.through(lambda x: F.pad(x, (1, 3, 2, 0), "reflect"), x)
    x = d.images(dtype=d.wide)
    grid = d.tensor(len(x), *target, 2, dtype=d.wide, grad=True)
    sample = F.grid_sample(x, grid, "bilinear", d.choice(["zeros", "reflection"]), False)
    return results + d.with_gradients(sample, x, grid)


@call
def norms(d):
    results = []
    tall = d.tensor(2, d.randint(1, 5), 301, d.randint(250, 260), last=d.random() < 0.5, grad=True)
    for x in (d.images(), tall, d.tensor(d.randint(40, 999), d.randint(4, 70), grad=True)):
        w, b = (d.tensor(x.shape[1], grad=True) for _ in range(2))
        mean, var = d.tensor(len(w)), d.tensor(len(w)).abs() + 1
        results += d.with_gradients(F.batch_norm(x, mean, var, w, b, True), x, w, b)
        results += d.with_gradients(F.group_norm(x, 1, w, b), x, w, b)
        with torch.no_grad():
            results += [mean, var, F.batch_norm(x, mean, var, w, b)]
        w, b = (d.tensor(x.shape[-1], grad=True) for _ in range(2))
        results += d.with_gradients(F.layer_norm(x, w.shape, w, b), x, w, b)
        results += d.with_gradients(F.rms_norm(x, w.shape, w), x, w)
    return results


@call
def attention(d):
    results = []
    for queries in (d.randint(1, 4), d.randint(7, 150)):
        keys, width, options = d.randint(20, 300), d.randint(9, 70), {"enable_gqa": True}
        sizes = (4, queries, width), (2, keys, width), (2, keys, d.randint(1, 70))
        q, k, v = (d.tensor(2, *size, grad=True) for size in sizes)
        bias = d.tensor(queries, keys)
        options |= d.choice([{"is_causal": True}, {"attn_mask": bias}, {"attn_mask": bias > -1}])
        out = F.scaled_dot_product_attention(q, k, v, dropout_p=d.choice([0, 0.2]), **options)
        results += d.with_gradients(out, q, k, v)
    q, k = (d.tensor(1, 1, d.randint(n, n + 70), 8, grad=True) for n in (300, 2100))
    return results + d.through(
        lambda q, k: F.scaled_dot_product_attention(q, k, k, None, 0.1), q, k
    )


@call
def losses(d):
    x = d.large(2, grad=True)
    labels, dim = d.positions(x.shape[1], len(x)), d.randrange(2)
    results = d.through(lambda x: x.softmax(dim), x) + d.through(lambda x: x.log_softmax(~dim), x)
    results += d.through(lambda x: F.cross_entropy(x, labels, reduction="none"), x)
    results += d.through(lambda x: F.dropout(x, 0.3), x)
    steps, batch, length = d.randint(30, 60), d.randint(2, 9), d.randint(1, 12)
    x, labels = d.tensor(steps, batch, 20, dtype=d.wide, grad=True), d.positions(19, batch, length)
    lengths = [steps] * batch, [length] * batch
    return results + d.through(lambda x: F.ctc_loss(x.log_softmax(2), labels, *lengths, 19), x)


@call
def recurrence(d):
    layer = d.choice([nn.LSTM, nn.GRU, nn.RNN])(7, d.randint(9, 70), bidirectional=True)
    x = d.tensor(d.randint(9, 20), d.randint(7, 20), 7, dtype=d.wide, grad=True)
    return d.with_gradients(layer.to(d.wide)(x)[0], x, *layer.parameters())


@call
def lists(d):
    shapes = [d.shape(d.choice([1, 50, 40_000]), d.randint(1, 3)) for _ in range(5)]
    weights = [d.tensor(*shape, dtype=d.wide, grad=True) for shape in shapes]
    for weight in weights:
        weight.grad = d.tensor(*weight.shape, dtype=d.wide)
    torch.optim.AdamW(weights, fused=True).step()
    xs, ys = ([d.tensor(*shape) for shape in shapes] for _ in range(2))
    torch._foreach_lerp_(xs, ys, 0.25)
    return [*weights, *xs, *torch._foreach_norm(ys), *torch._foreach_mul(ys, 2.0)]


@call
def sampling(d):
    x = d.large(dtype=d.wide)
    draws = [x.uniform_().clone(), x.normal_().clone(), x.bernoulli_(0.3)]
    return [*draws, torch.randperm(x.numel()), torch.poisson(d.tensor(2500).double().abs())]


@call
def quantized(d):
    results = []
    for config in (
        quant.Int8WeightOnlyConfig(), quant.Int8DynamicActivationInt8WeightConfig(),
        quant.Float8WeightOnlyConfig(), quant.Int4WeightOnlyConfig(group_size=32),
    ):  # fmt: skip
        is_grouped = isinstance(config, quant.Int4WeightOnlyConfig)
        layer = nn.Linear(
            32 * d.randint(1, 9) if is_grouped else d.randint(16, 300), d.randint(16, 99)
        )
        quant.quantize_(layer, config)
        for rows in (1, d.randint(2, 6), d.randint(30, 70)):
            x = d.tensor(rows, layer.in_features, dtype=torch.float32, grad=True)
            with torch.no_grad():
                results += [layer(x), layer(x)]
            results += d.through(layer, x)
        results.append(layer.weight.dequantize())
    return results


@call
def algebra(d):
    def matrices(*shape):
        return d.tensor(*shape, dtype=torch.float64)

    size = d.randint(2, 4)
    tiny = matrices(1100, size, size) + 9 * torch.eye(size)
    results = [tiny @ tiny, torch.linalg.det(tiny), torch.linalg.inv(tiny)]
    size = d.randint(40, 200)
    square, right = matrices(size, size) + size * torch.eye(size), matrices(size, d.randint(1, 70))
    factors, pivots = torch.linalg.lu_factor(square)
    results += [factors, torch.linalg.lu_solve(factors, pivots, right), *torch.geqrf(square)]
    results.append(torch.linalg.lstsq(square[:, 9:], right, driver="gels")[0])
    results.append(torch.linalg.qr(d.tensor(size, size, dtype=torch.float32) + square.float())[1])
    a, b = (matrices(d.randint(100, 150), 9).requires_grad_() for _ in range(2))
    return results + d.through(lambda a, b: torch.cdist(a, b, 1), a, b)


@call
def fourier(d):
    length = d.choice([2, 4, 12, 60, 64, 250, 1024])
    x = d.tensor(26_000 // length + d.randrange(9), length, dtype=d.wide)
    return [torch.fft.rfft(x), torch.fft.ifft(torch.complex(x, x).T, dim=0)]


@call
def fused(d):
    def block(x, w, scale):
        y = (x @ w).tanh() * scale
        return y * (y * y).mean(-1, keepdim=True).add(1).rsqrt()

    x = d.tensor(d.randint(1, 300), d.randint(1, 99), dtype=d.wide, grad=True)
    w = d.tensor(x.shape[1], d.randint(1, 200), dtype=d.wide, grad=True)
    scale = d.tensor(w.shape[1], dtype=d.wide, grad=True)
    return d.through(torch.compile(block, fullgraph=d.random() < 0.5), x, w, scale)


def outcomes(seeds):
    for seed in seeds:
        for function in CALLS:
            label = f"{function.__name__}, seed {seed}"
            print(label, file=sys.stderr)  # the last is the one that crashed
            torch.manual_seed(seed)
            dice = Dice(label)
            yield label, dice.dtype, [t.detach().numpy() for t in function(dice)]


def kernels_not_run():
    for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
        importlib.import_module(module.name)
    idle = (k.function for k in gc.get_objects() if isinstance(k, Kernel) and not k._compiled)
    return sorted(f"{function.__module__}.{function.__name__}" for function in idle)


def differences(got, expected, tolerance):
    for number, (ours, theirs) in enumerate(zip(got, expected, strict=True)):
        ours, theirs = (array.astype(np.complex128) for array in (ours, theirs))
        error = np.abs(ours - theirs).max() / (1 + np.abs(theirs).max())
        if not error <= tolerance:
            yield f"result {number} is off by {error:.2g}"


def record(seeds, path):
    with open(path, "wb") as file:
        for _, _, arrays in outcomes(seeds):
            pickle.dump(arrays, file)


def problems(seeds):
    with tempfile.NamedTemporaryFile() as file:
        command = [sys.executable, __file__, str(seeds.start), str(seeds.stop), "--into", file.name]
        subprocess.run(command, env=os.environ | {"RUSHLIGHT_JIT": "0"}, check=True)
        for label, dtype, arrays in outcomes(seeds):
            least = 2e-4 if any(array.dtype.char in "fF" for array in arrays) else 1e-9
            tolerance = max(TOLERANCES.get(dtype, 0), least)
            for problem in differences(arrays, pickle.load(file), tolerance):
                yield f"{label}: {problem}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("seeds", type=int, nargs=2)
    parser.add_argument("--cross-compile", action="store_true")
    parser.add_argument("--into", help="only write the results to this file")
    options = parser.parse_args()
    if options.into:
        return record(range(*options.seeds), options.into)
    sys.path.append(str(Path(__file__).parents[1]))
    importlib.import_module("guard_pages").install()
    cross = importlib.import_module("cross_compiling")
    if options.cross_compile:
        cross.install()
        precompiling.compile_the_common_parts()
    faulthandler.enable()
    torch.set_num_threads(3)
    found = list(problems(range(*options.seeds)))
    idle = kernels_not_run()
    print(f"never ran: {', '.join(idle)}" if idle else "every kernel ran")
    for system, symbols in cross.checked.items():
        print(
            system,
            "needs",
            *sorted(name for name in symbols if not re.search("Py|_[0-9a-f]{16}", name)),
        )
    return "\n".join(found) or None


if __name__ == "__main__":
    sys.exit(main())
