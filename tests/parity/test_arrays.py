"""Building, indexing, sorting and summarizing beside PyTorch: composites, kernels and refusals."""

import math

import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAN, INF = math.nan, math.inf


def noise(m, *shape, dtype="float32", seed=0):
    """Values with many ties."""
    whole = m.tensor(np.random.default_rng(seed).integers(-40, 40, shape))
    return (whole if "int" in dtype else whole * -0.25).to(getattr(m, dtype))


def holed(m, *shape, dtype="float32"):
    x = noise(m, *shape, dtype=dtype)
    if x.is_floating_point():
        x.view(-1)[5::9973], x.view(-1)[7::5003], x.view(-1)[9::7001] = NAN, INF, -INF
    return x


def places(m, low, high, *shape):
    return m.tensor(np.random.default_rng(1).integers(low, high, shape))


def flat(results):
    if isinstance(results, tuple | list):
        return [t for part in results for t in flat(part)]
    return [results]


def check(call, tolerance=1e-6):
    got, want = flat(call(rushlight)), flat(call(torch))
    assert [str(t.dtype) for t in got] == [str(t.dtype) for t in want]
    assert_close(got, want, tolerance)


COMPOSITES = {
    "logspace": lambda m: (m.logspace(-1, 2, 7, 3), m.logspace(0, m.tensor(3), 4, dtype=m.int64)),
    "out-dtype": lambda m: (
        m.linspace(0, 10, 4, out=m.empty(0, dtype=m.int64)),
        m.eye(2, out=m.empty(0, dtype=m.int32)),
        m.arange(0, 2.5, dtype=m.int64),
    ),
    "axis": lambda m: (
        noise(m, 1, 3).squeeze(axis=0).unsqueeze(axis=1).chunk(2, axis=0),
        noise(m, 3, 2).argsort(axis=0, stable=True).diff(axis=0).repeat_interleave(2, axis=1),
    ),
    "range": lambda m: m.range(1, 4, 0.5),
    "meshgrid": lambda m: m.meshgrid(noise(m, 2), noise(m, 3), noise(m), indexing="xy"),
    "products": lambda m: (
        m.cartesian_prod(noise(m, 2), noise(m, 3)),
        [m.combinations(m.arange(5), r, again) for r in (1, 3, 6) for again in (False, True)],
    ),
    "triangles": lambda m: [
        f(rows, 4, offset)
        for f in (m.tril_indices, m.triu_indices)
        for rows in (0, 2, 7)
        for offset in (-9, -1, 0, 2, 9)
    ],
    "vander": lambda m: (m.vander(noise(m, 3)), m.vander(m.arange(3), 4, True)),
    "blocks": lambda m: (m.block_diag(noise(m, 2, 3), m.arange(2)), m.diagflat(noise(m, 2, 2), 1)),
    "fill_diagonal_": lambda m: (
        [noise(m, rows, 3).fill_diagonal_(9, wrap) for rows in (2, 7, 9) for wrap in (False, True)],
        noise(m, 2, 2, 2).fill_diagonal_(9),
    ),
    "stacks": lambda m: [
        f([noise(m, *shape)] * 2)
        for f in (m.hstack, m.vstack, m.dstack, m.column_stack)
        for shape in ((), (2,), (2, 3))
    ],
    "splits": lambda m: (
        noise(m, 7).tensor_split(3),
        noise(m, 2, 7).hsplit([5, 2, -1]),
        m.split(noise(m, 5), split_size_or_sections=2),
    ),
    "turns": lambda m: [noise(m, 2, 3, 4).rot90(k, (2, 0)) for k in range(-1, 3)],
    "repeats": lambda m: (
        noise(m, 2, 3).tile(2),
        noise(m, 2, 3).repeat_interleave(2, 1),
        noise(m, 2, 2).repeat_interleave(m.tensor([0, 2, 1, 0])),
        m.repeat_interleave(m.tensor([2, 0, 1], dtype=m.int32)),
    ),
    "unravel_index": lambda m: m.unravel_index(m.tensor([0, 7, 23]), (2, 3, 4)),
    "copies": lambda m: (m.t_copy(noise(m, 2, 3)), m.unbind_copy(noise(m, 2, 3), 1)),
    "take-put": lambda m: (
        noise(m, 2, 3).t().take(m.tensor([[-1, 2]])),
        noise(m, 2, 3).t().put_(m.tensor([-1, 2, 2]), m.ones(3), accumulate=True),
    ),
    "index_reduce_": lambda m: [
        noise(m, 3, 2).index_reduce_(0, m.tensor([2, 2]), noise(m, 2, 2), how, include_self=False)
        for how in ("prod", "mean", "amin")
    ],
    "nonzero_static": lambda m: [m.eye(3).nonzero_static(size=n, fill_value=7) for n in (2, 5)],
    "unique": lambda m: [
        f(places(m, 0, 2, 12, 3), return_inverse=True, return_counts=True, dim=dim)
        for f in (m.unique, m.unique_consecutive)
        for dim in (None, 0, -1)
    ],
    "bincount": lambda m: m.bincount(m.tensor([3, 0, 3]), noise(m, 3), minlength=6),
    "histogramdd": lambda m: m.histogramdd(noise(m, 9, 2), [2, 3], density=True),
    "quantiles": lambda m: [
        f(holed(m, 2, 6).clamp(-20, 20), 0.3, 1, interpolation=how)
        for f in (m.quantile, m.nanquantile)
        for how in ("linear", "lower", "higher", "midpoint", "nearest")
    ],
    "calculus": lambda m: (
        noise(m, 2, 5).diff(2, prepend=noise(m, 2, 1)),
        m.gradient(noise(m, 4), spacing=(m.tensor([0.0, 1, 3, 7]),), edge_order=2),
        m.gradient(noise(m, 3, 4), spacing=0.5, edge_order=2),
        m.trapezoid(noise(m, 2, 4), noise(m, 4)),
        m.cumulative_trapezoid(noise(m, 4), dx=3),
    ),
    "summaries": lambda m: (noise(m, 2, 3).aminmax(dim=0), holed(m, 2, 3).nanmean(1)),
    "vmap-argwhere": lambda m: m.vmap(m.argwhere)(m.eye(3)),
    "vmap-sizes": lambda m: m.vmap(lambda x: x.bincount(minlength=4))(m.tensor([[0, 3], [1, 1]])),
}


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_composite_agrees(name):
    check(COMPOSITES[name], 1e-5)


# All are large enough for the compiled kernels, and ragged against their vectors and tasks.
SHAPES = [(37, 701), (8191, 3), (3, 67, 131), (40_003,)]
ALONG = {
    "sort": lambda x, d: (x.sort(dim=d, stable=True), x.sort(dim=d, descending=True, stable=True)),
    "topk": lambda x, d: [
        x.topk(k, d, largest).values for k in (2, x.shape[d] // 2) for largest in (True, False)
    ],
    "ranks": lambda x, d: (x.median(d), x.nanmedian(d).values, x.kthvalue(2, d).values),
    "extremes": lambda x, d: (x.amax(d), x.amin(d), x.argmax(d), x.min(d)),
    "running-extremes": lambda x, d: (x.cummax(d), x.cummin(d)),
    "sums": lambda x, d: (x.sum(d), x.clamp(-99, 99).nansum(d), (x > 0).sum(d), x.cumsum(d)),
    "copies": lambda x, d: (x.flip(d), x.movedim(d, 0).contiguous(), x.movedim(d, -1).contiguous()),
}


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("name", ALONG)
def test_a_kernel_agrees_along_every_dim(name, dtype):
    for shape in SHAPES:
        for dim in range(len(shape)):
            check(lambda m, s=shape, d=dim: ALONG[name](holed(m, *s, dtype=dtype), d))


@pytest.mark.parametrize("dtype", ["float64", "bfloat16", "uint8", "int32"])
@pytest.mark.parametrize("name", ["sort", "topk", "extremes", "copies"])
def test_a_kernel_agrees_in_other_dtypes(name, dtype):
    check(lambda m: ALONG[name](holed(m, 37, 701, dtype=dtype), 1))


def test_integers_too_far_apart_to_pack_are_sorted():
    check(lambda m: (noise(m, 3000, dtype="int64") * 2**57).sort(stable=True).indices)


@pytest.mark.parametrize("dim", [0, 1])
def test_long_scans_and_their_gradients_agree(dim):
    def call(m):
        x = (noise(m, 131, 203, dtype="float64") / 50 + 1).requires_grad_()
        results = x.cumprod(dim), x.logcumsumexp(dim)
        return results, [m.autograd.grad(t.sum(), x) for t in results]

    check(call, 1e-9)


@pytest.mark.parametrize("dim", [0, 1, 2])
def test_large_gathers_and_scatters_agree(dim):
    def call(m):
        x, source = noise(m, 9, 11, 301), noise(m, 9, 11, 301, seed=2)
        index, vector = places(m, 0, 9, 8, 11, 301), places(m, 0, 9, x.shape[dim])
        key = (*[slice(None)] * dim, vector - 9)
        return (
            x.gather(dim, index),
            x.scatter_add(dim, index, source),
            x.scatter_reduce(dim, index, source, "amin", include_self=False),
            x.index_select(dim, vector.int()),
            x.index_add(dim, vector, source),
            x.index_copy(dim, m.arange(x.shape[dim]).flip(0), source),
            x.transpose(0, 1)[key],
        )

    check(call)


def test_large_index_lists_and_searches_agree():
    def call(m):
        x, key = noise(m, 50, 60, 9), (places(m, -50, 50, 3000), places(m, -60, 60, 3000).flip(0))
        ordered = noise(m, 3, 77).sort().values
        return (
            x[key],
            x.index_put(key, noise(m, 9), accumulate=True),
            x.nonzero(),
            [m.searchsorted(ordered, holed(m, 3, 1031), right=right) for right in (False, True)],
            m.arange(3, 90_000, 3),
            m.linspace(-1, 5, 30_001),
        )

    check(call)


REFUSALS = {
    "rank": lambda m: noise(m, 3).kthvalue(4),
    "empty-median": lambda m: noise(m, 2, 0).median(1),
    "quantile": lambda m: noise(m, 3).quantile(m.tensor([1.5])),
    "negative-count": lambda m: m.tensor([1, -1]).bincount(),
    "negative-repeat": lambda m: m.repeat_interleave(m.tensor([2, -1])),
    "output_size": lambda m: m.repeat_interleave(m.tensor([2, 1]), output_size=2),
    "short-source": lambda m: noise(m, 3).masked_scatter(m.tensor(True), noise(m, 2)),
    "take": lambda m: noise(m, 2, 3).take(m.tensor([6])),
    "put_": lambda m: noise(m, 2, 3).t().put_(m.tensor([6]), m.ones(1)),
    "sorter": lambda m: m.searchsorted(m.ones(2), m.ones(1), sorter=m.tensor([0, 2])),
    "infinite-range": lambda m: m.tensor([0, INF]).histc(),
    "large-gather": lambda m: noise(m, 9).gather(0, places(m, -1, 9, 30_000)),
    "large-index_add": lambda m: noise(m, 9).index_add(0, places(m, 0, 10, 30_000), m.ones(30_000)),
    "out-is-input": lambda m: m.gather(x := noise(m, 2), 0, m.tensor([1, 0]), out=x),
    "reduce": lambda m: noise(m, 1).scatter_reduce(0, m.tensor([0]), m.ones(1), "median"),
    "unequal-sizes": lambda m: m.vmap(m.bincount)(m.tensor([[0], [1]])),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_pytorch_refuses_is_refused(name):
    with pytest.raises((RuntimeError, IndexError)) as refusal:
        REFUSALS[name](torch)
    with pytest.raises(refusal.type):
        REFUSALS[name](rushlight)


def test_a_refused_reduction_writes_nothing():
    x, index = rushlight.ones(3), rushlight.tensor([0, 3])
    with pytest.raises(IndexError):
        x.scatter_reduce_(0, index, rushlight.ones(2), "amax", include_self=False)
    assert x.tolist() == [1, 1, 1]
