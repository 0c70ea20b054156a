"""The kernels of softmax, cross entropy, GELU and dropout against their plainer forms."""

import math

import numpy as np
import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import settings
from rushlight.kernels import distributions, softmax
from rushlight.nn import functional as F
from rushlight.ops import cross_entropy, dropout

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no kernels")


def noise(*shape, dtype=torch.float32):
    return torch.tensor(np.random.default_rng(shape).normal(size=shape) * 3).to(dtype)


@pytest.fixture
def both_ways(monkeypatch):
    """A call's result and derivatives with the kernels, and without."""

    def run(module, threshold, call, x, second=False):
        for smallest in 1, math.inf:
            monkeypatch.setattr(module, threshold, smallest)
            torch.manual_seed(0)
            leaf = x.detach().requires_grad_()
            out = call(leaf)
            seed = noise(*out.shape, 1, dtype=out.dtype)[..., 0]
            results = [out, *torch.autograd.grad(out, leaf, seed, retain_graph=True)]
            if second:
                (first,) = torch.autograd.grad(out.square().sum(), leaf, create_graph=True)
                results += torch.autograd.grad(first.square().sum(), leaf)
            yield [*results, torch.rand(2)]

    return run


@pytest.mark.parametrize("call", [torch.softmax, torch.log_softmax])
@pytest.mark.parametrize(
    ("shape", "dim"),
    [((1, 1), 1), ((37, 5), 1), ((5, 700, 1), 1), ((3, 7, 300), 1), ((9, 3), 0), ((2, 1, 17), 1)],
    ids=str,
)
def test_softmax_along_any_axis(both_ways, call, shape, dim):
    for x in noise(*shape), noise(*shape[::-1]).permute(*reversed(range(len(shape)))):
        assert_close(*both_ways(softmax, "MEDIUM", lambda x: call(x, dim), x), 1e-4)


@pytest.mark.parametrize("call", [torch.softmax, torch.log_softmax])
@pytest.mark.parametrize("dim", [0, 1])
def test_softmax_of_what_is_not_finite(both_ways, call, dim):
    x = noise(20, 20)
    x[0, 0], x[1, 1], x[2, 2], x[3], x[:, 3] = math.nan, math.inf, -math.inf, -math.inf, -math.inf
    assert_close(*both_ways(softmax, "MEDIUM", lambda x: call(x, dim), x), 1e-4)


def test_softmax_keeps_subnormal_results():
    x = torch.zeros(2000, 2)
    x[:, 1] = -95
    assert x.softmax(1)[0, 1].item() == pytest.approx(math.exp(-95), rel=1e-3, abs=0)


@pytest.mark.parametrize("shape", [(37, 5), (3, 2100), (2, 7, 3, 5)], ids=str)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("option", [None, "weight", "label_smoothing"])
def test_cross_entropy(both_ways, shape, reduction, option):
    x = noise(*shape, dtype=torch.float64)
    labels = (torch.arange(x.numel() // shape[1]) % shape[1]).view(shape[:1] + shape[2:])
    options = {"weight": noise(shape[1], dtype=x.dtype).abs(), "label_smoothing": 0.2}
    chosen = {option: options[option]} if option else {}

    def call(x):
        return F.cross_entropy(x, labels, ignore_index=1, reduction=reduction, **chosen)

    assert_close(*both_ways(cross_entropy, "_SMALLEST", call, x, second=True), 1e-10)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_cross_entropy_of_what_is_not_finite(both_ways, value):
    x, labels = noise(4, 20), torch.tensor([0, 1, -100, 3])
    x[:3, 0] = value

    def call(x):
        return F.cross_entropy(x, labels, reduction="none")

    assert_close(*both_ways(cross_entropy, "_SMALLEST", call, x), 1e-5)


def test_gelu_is_accurate_in_the_lower_tail():
    x = torch.linspace(-12.5, 12.5, 200_001)
    exact = F.gelu(x.double()).numpy()
    ulps = abs(F.gelu(x).numpy() - exact) / np.spacing(abs(exact).astype(np.float32))
    assert (ulps <= 7 + x.numpy() ** 2).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("shape", [(1,), (3, 11), (7, 1201)], ids=str)
def test_dropout_has_the_bits_of_a_product_with_its_mask(both_ways, shape, dtype):
    x = noise(*shape, dtype=dtype)
    x.view(-1)[1::5] = math.inf
    assert_close(*both_ways(dropout, "_SMALLEST", lambda x: F.dropout(x, 0.3), x, second=True), 0)


def test_dropout_draws_in_the_order_of_memory(both_ways):
    whole = noise(5, 6, 7)
    for x in whole.permute(1, 2, 0), whole[:, ::2].mT, whole[:, :1].expand(5, 3, 7):
        assert_close(*both_ways(dropout, "_SMALLEST", lambda x: F.dropout(x, 0.3), x), 0)


@pytest.mark.parametrize("p", [0.0, 0.3, 1.0])
def test_many_trials_are_drawn_as_few_are(both_ways, p):
    def call(x):
        return x * torch.empty_like(x).bernoulli_(p)

    assert_close(*both_ways(distributions, "LARGE", call, noise(33, 70).t()), 0)


def test_dropout_of_a_channels_last_tensor_is_no_view():
    x, scale = noise(2, 8, 16, 16).to(memory_format=torch.channels_last), noise(1).requires_grad_()
    with torch.no_grad():
        out = F.dropout(x, 0.5)
    assert out._base is None and out.stride() == x.stride()
    total = out.sum().item()
    out.mul_(scale).sum().backward()
    assert scale.grad.item() == pytest.approx(total, abs=1e-2)
