"""Values, and derivatives against finite differences."""

import numpy as np
import pytest
from op_table import assert_close, samples, values

import rushlight as torch

STEP = 1e-6


@pytest.mark.parametrize("sample", [s for s in samples() if s.case.reference], ids=str)
def test_values_match_numpy(sample):
    inputs = sample.inputs(torch)
    before = [values(t) for t in inputs]
    expected = sample.case.reference(*before)
    assert_close(
        sample.call(torch, *inputs), expected if isinstance(expected, tuple) else [expected]
    )
    assert_close(inputs, before, 0)


def weighted(outputs):
    """One number that depends on every differentiable element."""
    total = torch.zeros((), dtype=torch.float64)
    for t in outputs:
        if t is not None and t.dtype.is_floating_point:
            weights = np.random.default_rng(t.numel()).uniform(0.5, 1.5, t.shape)
            total = total + (t * torch.tensor(np.array(weights))).sum()
    return total


def gradients(total, inputs):
    if not total.requires_grad:
        return [torch.zeros_like(t) for t in inputs]
    return torch.autograd.grad(total, inputs, create_graph=True, materialize_grads=True)


def check_slope(function, inputs, directions):
    """Compare the gradient of a scalar function with its finite difference along one direction."""

    def moved(distance):
        shifted = [(t + distance * d).detach().requires_grad_() for t, d in zip(inputs, directions)]
        return function(shifted).item()

    inputs = [t.requires_grad_() for t in inputs]
    grads = gradients(function(inputs), inputs)
    assert [(g.shape, g.dtype) for g in grads] == [(t.shape, t.dtype) for t in inputs]
    slope = sum((g * d).sum().item() for g, d in zip(grads, directions))
    assert slope == pytest.approx((moved(STEP) - moved(-STEP)) / (2 * STEP), rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("sample", samples(smooth=True), ids=str)
def test_first_and_second_gradients(sample):
    def first(inputs):
        return weighted(sample.call(torch, *inputs))

    def second(inputs):
        # Squaring makes the incoming gradient depend on the inputs too.
        total = first(inputs)
        return weighted(gradients(total * total, inputs))

    for function in (first, second):
        check_slope(function, sample.inputs(torch), sample.inputs(torch, seed=1))
