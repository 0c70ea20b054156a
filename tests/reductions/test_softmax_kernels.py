"""The compiled softmax kernels, against the formulas in float64."""

import math

import numpy as np
import pytest

import rushlight as torch

TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}


def wide(t):
    return t.detach().double().numpy()


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", [(2001, 1), (300, 7), (4, 10, 83), (3, 9001), (5, 3)])
def test_forward_and_backward(shape, dtype, log):
    rng = np.random.default_rng(0)
    x, grad = (torch.tensor(rng.normal(size=shape)).to(getattr(torch, dtype)) for _ in range(2))
    x = (x - 20).requires_grad_()  # so that a zero from a masked lane would be the maximum
    y = x.log_softmax(-1) if log else x.softmax(-1)
    y.backward(grad)

    p, g, tolerance = np.exp(wide(x)), wide(grad), TOLERANCES[dtype]
    p /= p.sum(-1, keepdims=True)
    np.testing.assert_allclose(
        wide(y), np.log(p) if log else p, rtol=tolerance, atol=tolerance / 99
    )
    slope = g - p * g.sum(-1, keepdims=True) if log else p * (g - (g * p).sum(-1, keepdims=True))
    np.testing.assert_allclose(wide(x.grad), slope, atol=tolerance * abs(slope).max())


@pytest.mark.parametrize("width", [5, 1001])
def test_values_that_are_not_finite(width):
    x = np.full((4, width), -math.inf, np.float32)
    x[0, -2:], x[1, 0], x[2, 1] = 1e30, math.nan, math.inf
    y = wide(torch.tensor(x).softmax(1))
    assert y[0].tolist() == [0] * (width - 2) + [0.5, 0.5]
    assert np.isnan(y[1:]).all()


def test_strided_input_and_expanded_gradient():
    x = torch.tensor(np.random.default_rng(0).normal(size=(70, 50)), requires_grad=True)
    x.t().log_softmax(1).sum().backward()
    np.testing.assert_allclose(wide(x.grad), wide(1 - 70 * x.softmax(0)), atol=1e-12)
