"""The tiled kernels of attention against its definition in ops."""

import math
import tracemalloc

import numpy as np
import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn, settings
from rushlight.kernels.attention import launch
from rushlight.nn import functional as F
from rushlight.ops import tiled_attention

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no kernels")


def noise(*shape, seed=0, dtype=torch.float32):
    return torch.tensor(np.random.default_rng([seed, *shape]).normal(size=shape)).to(dtype)


def operands(batch, heads, shared, targets, sources, depth, features, dtype=torch.float32):
    """As models make them: with the heads interleaved."""
    sizes = (targets, heads, depth), (sources, shared, depth), (sources, shared, features)
    return [
        noise(batch, *size, seed=n, dtype=dtype).transpose(1, 2).requires_grad_()
        for n, size in enumerate(sizes)
    ]


def with_gradients(call, inputs):
    torch.manual_seed(0)
    out = call()
    inputs = [t for t in inputs if t is not None and t.requires_grad]
    grad = noise(*out.shape, seed=9, dtype=out.dtype)
    return [out, *torch.autograd.grad(out, inputs, grad), torch.rand(2)]


@pytest.fixture
def both_ways(monkeypatch):
    """The results of a call with the kernels, and without."""

    def run(call):
        monkeypatch.setattr(tiled_attention, "_SMALLEST", 1)
        tiled = call()
        monkeypatch.setattr(tiled_attention, "_SMALLEST", math.inf)
        return tiled, call()

    return run


@pytest.fixture
def agrees(both_ways):
    def check(q, k, v, mask=None, tolerance=2e-5, **options):
        def call():
            return F.scaled_dot_product_attention(q, k, v, mask, **options)

        tiled, whole = both_ways(lambda: with_gradients(call, (q, k, v, mask)))
        assert_close(tiled, whole, tolerance)
        assert tiled[0].is_contiguous() == whole[0].is_contiguous()
        return tiled

    return check


SIZES = [
    (1, 1, 1, 1, 1, 1, 1),
    (2, 3, 3, 7, 5, 3, 3),
    (2, 4, 2, 67, 101, 17, 9),
    (1, 2, 1, 130, 33, 8, 70),
    (1, 1, 1, 300, 410, 5, 5),  # in several rounds
    (1, 1, 1, 20, 20, 300, 300),
    (2, 6, 2, 1, 600, 64, 64),
    (1, 2, 2, 5, 260, 21, 235),
]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
@pytest.mark.parametrize("causal", [False, True])
def test_any_size(agrees, sizes, causal):
    out, *_ = agrees(*operands(*sizes), is_causal=causal, enable_gqa=True)
    assert "Flash" in out.grad_fn.name()


@pytest.mark.parametrize(
    "shape", [(2, 4, 70, 200), (2, 1, 1, 200), (70, 200), (4, 1, 200), (70, 1)]
)
def test_an_added_mask_and_its_gradient(agrees, shape):
    mask = noise(*shape)
    mask = mask.masked_fill(mask > 1, -math.inf).requires_grad_()
    agrees(*operands(2, 4, 2, 70, 200, 8, 8), mask, 1e-4, enable_gqa=True, scale=0.2)


@pytest.mark.parametrize("targets", [3, 40])
@pytest.mark.parametrize("causal", [False, True])
def test_a_query_that_sees_nothing_gives_zeros(agrees, targets, causal):
    mask = noise(2, 1, targets, 300) > 0
    mask[:, :, 1] = False
    mask[:, :, 2, :290] = False
    out, to_query, *_ = agrees(*operands(2, 2, 2, targets, 300, 8, 8), mask, is_causal=causal)
    assert not out[:, :, 1].any()
    assert not to_query[:, :, 1].any()


def test_a_row_of_the_lowest_number_is_uniform(agrees):
    mask = torch.zeros(20, 20)
    mask[3] = torch.finfo(torch.float32).min
    q, k, v = operands(1, 2, 2, 20, 20, 8, 8)
    out, *_ = agrees(q, k, v, mask.requires_grad_())
    assert_close([out[:, :, 3]], [v.mean(2)], 1e-6)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-12), (torch.bfloat16, 3e-2)])
def test_other_dtypes(agrees, dtype, tolerance):
    for targets in 2, 37:
        agrees(*operands(1, 2, 2, targets, 110, 20, 20, dtype), tolerance=tolerance)


@pytest.mark.parametrize(
    "shapes",
    [
        [(9, 4), (11, 4), (11, 5)],
        [(3, 9, 4), (11, 4), (11, 5)],
        [(9, 4), (2, 3, 11, 4), (2, 3, 11, 5)],
        [(2, 1, 3, 9, 4), (1, 2, 1, 11, 4), (1, 2, 1, 11, 4)],
    ],
    ids=str,
)
def test_operands_broadcast(agrees, shapes):
    q, k, v = (noise(*shape, seed=n).requires_grad_() for n, shape in enumerate(shapes))
    agrees(q, k, v, noise(11) > -1)


def test_odd_strides_and_addresses(agrees):
    q = noise(1, 2, 8, 19).mT.requires_grad_()
    k = noise(1, 1, 23, 1).expand(1, 2, 23, 8).requires_grad_()
    v = torch.frombuffer(bytearray(1 + 4 * 368), dtype=torch.float32, offset=1).view(1, 2, 23, 8)
    agrees(q, k, v.copy_(noise(1, 2, 23, 8)).requires_grad_())


@pytest.mark.parametrize("targets", [2, 20])
@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("role", range(3))
def test_what_is_not_finite_spreads(both_ways, targets, value, role):
    given = operands(1, 2, 2, targets, 120, 8, 8)
    given[role].detach()[0, 0, 1, 2] = value
    tiled, whole = both_ways(lambda: F.scaled_dot_product_attention(*given))
    assert not tiled.isfinite().all()
    assert_close([tiled], [whole], 1e-5)


@pytest.mark.parametrize("in_bands", [False, True])
def test_dropout_takes_the_same_draws(agrees, monkeypatch, in_bands):
    if in_bands:
        monkeypatch.setattr(launch, "_FEW_KEYS", 0)
        monkeypatch.setattr(launch, "_BAND", 1)
    agrees(*operands(2, 2, 1, 150, 203, 3, 2), dropout_p=0.3, is_causal=True, enable_gqa=True)


def test_one_query_with_no_gradient(both_ways):
    q, k, v = operands(2, 4, 2, 1, 300, 16, 16)
    with torch.no_grad():
        results = both_ways(
            lambda: F.scaled_dot_product_attention(
                q, k, v, noise(2, 1, 1, 300) > 0, enable_gqa=True
            )
        )
        with pytest.raises(RuntimeError):
            F.scaled_dot_product_attention(q, k, v)
    assert_close(results[:1], results[1:], 1e-5)


def test_a_second_derivative(both_ways):
    q, k, v = operands(1, 2, 1, 9, 40, 4, 4)

    def penalty():
        out = F.scaled_dot_product_attention(q, k, v, None, 0.2, True, enable_gqa=True)
        grads = torch.autograd.grad(out.square().sum(), (q, k, v), create_graph=True)
        return sum(grad.square().sum() for grad in grads)

    assert_close(*both_ways(lambda: with_gradients(penalty, (q, k, v))), 1e-3)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("second", [False, True])
def test_self_attention_in_a_layer(both_ways, batch_first, second):
    torch.manual_seed(0)
    layer = nn.MultiheadAttention(12, 3, 0.2, batch_first=batch_first)
    x = (noise(2, 10, 12) if batch_first else noise(10, 2, 12)).requires_grad_()
    mask, padding = noise(10, 10).requires_grad_(), noise(2, 10) > 1

    def call():
        out = layer(x, x, x, padding, False, mask)[0]
        return torch.autograd.grad(out.square().sum(), x, create_graph=True)[0] if second else out

    tiled, whole = both_ways(lambda: with_gradients(call, (x, mask, layer.in_proj_weight)))
    assert_close(tiled, whole, 1e-4)


def test_threads_do_not_change_the_bits(set_threads):
    given, results = operands(1, 1, 1, 400, 400, 16, 16), []
    for count in 1, 3:
        set_threads(count)
        results.append(with_gradients(lambda: F.scaled_dot_product_attention(*given), given))
    assert all(map(torch.equal, *results))


def test_memory_is_linear():
    given = operands(1, 1, 1, 3000, 3000, 4, 4)

    def step():
        with_gradients(lambda: F.scaled_dot_product_attention(*given, is_causal=True), given)

    step()
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 // 4
