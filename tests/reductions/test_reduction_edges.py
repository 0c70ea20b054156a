"""Accuracy, ties, zeros and refusals of the reductions."""

import math
import pickle

import numpy as np
import pytest

import rushlight as torch


def gradient(function, values):
    x = torch.tensor(values, requires_grad=True)
    function(x).sum().backward()
    return x.grad.tolist()


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("dim", [None, 0, 1])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_long_norms_are_accurate(order, dim, dtype):
    x = torch.tensor(np.random.default_rng(0).uniform(-1, 2, (30_001, 37))).to(dtype)
    exact = (abs(x.double().numpy()) ** order).sum(dim) ** (1 / order)
    got = torch.linalg.vector_norm(x, order, dim, dtype=torch.float32)
    np.testing.assert_allclose(got.numpy(), exact, rtol=1e-6)


@pytest.mark.parametrize("count", [4, 40_000])
@pytest.mark.parametrize("size", [1e30, 1e-30, 0])
def test_a_norm_fits_although_its_square_does_not(count, size):
    norm = torch.full((count,), float(size)).norm().item()
    assert norm == pytest.approx(size * math.sqrt(count), rel=1e-6, abs=0)


@pytest.mark.parametrize("order", [0, 0.5, 1, 1.5, 2, 3, -1, math.inf, -math.inf])
def test_a_norm_has_no_slope_at_zero(order):
    assert gradient(lambda x: x.norm(order), [0.0, 0.0]) == [0, 0]


def test_variance_far_from_zero():
    x = (1e6 + np.random.default_rng(0).normal(size=1001) / 8).astype(np.float32)
    assert torch.tensor(x).var().item() == pytest.approx(x.astype(float).var(ddof=1), rel=1e-6)


def test_variance_without_freedom_warns():
    with pytest.warns(UserWarning, match="degrees of freedom"):
        assert math.isnan(torch.ones(1).var().item())


def test_gradients_at_ties_and_zeros():
    assert gradient(torch.max, [1.0, 3.0, 3.0]) == [0, 0.5, 0.5]
    assert gradient(torch.amin, [1.0, math.nan]) == [0, 1]
    assert gradient(lambda x: x.max(0).values, [1.0, 3.0, 3.0]) == [0, 1, 0]
    assert gradient(torch.std, [2.0, 2.0]) == [0, 0]
    assert gradient(torch.prod, [2.0, 0.0, 3.0]) == [0, 6, 0]


def test_sorting_is_stable_with_nan_largest():
    x = torch.tensor([1.0, math.nan, 1.0, -2.0])
    assert x.argsort().tolist() == [3, 0, 2, 1]
    assert x.argsort(descending=True).tolist() == [1, 0, 2, 3]
    assert torch.cat([x, torch.zeros(99)]).topk(3).indices.tolist() == [1, 0, 2]


def test_named_results():
    result = torch.tensor([1, 5]).max(0)
    assert isinstance(result, torch.return_types.max)
    assert repr(result) == "torch.return_types.max(\nvalues=tensor(5),\nindices=tensor(1))"
    assert pickle.loads(pickle.dumps(result)).indices.item() == 1
    out = torch.empty(0), torch.empty(0, dtype=torch.int64)
    assert torch.sort(torch.tensor([2.0, 1.0]), out=out).indices is out[1]
    assert out[1].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("call", "error", "phrase"),
    [
        (lambda: torch.ones(0, 2).max(), RuntimeError, "reduction dim to be specified"),
        (lambda: torch.ones(0, 2).argmin(0), IndexError, "non-zero size"),
        (lambda: torch.ones(2).topk(3), RuntimeError, "k out of range"),
        (lambda: torch.ones(2).cfloat().sort(), RuntimeError, "no order"),
        (lambda: torch.arange(2).softmax(0), NotImplementedError, "Long"),
        (lambda: torch.arange(2).norm(), RuntimeError, "floating point or complex"),
        (lambda: torch.ones(0).norm(math.inf), RuntimeError, "identity"),
        (lambda: torch.ones(2).norm("nuc"), RuntimeError, "nuc"),
        (lambda: torch.linalg.norm(torch.ones(2, 2), 3), RuntimeError, "Order 3 not supported"),
    ],
)
def test_refusals(call, error, phrase):
    with pytest.raises(error, match=phrase):
        call()
