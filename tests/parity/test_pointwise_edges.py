"""Pointwise ops at ties, poles, infinities and NaN, and their refusals, against PyTorch."""

import itertools

import numpy as np
import pytest
import torch
from op_table import values

import rushlight

EDGES = [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2, -2.5, -3, np.inf, -np.inf, np.nan]
WHOLE = [-128, -7, -2, -1, 1, 2, 3, 7, 8, 127]
UNARY = [
    "abs", "sign", "sgn", "angle", "floor", "ceil", "trunc", "round", "frac", "erf", "erfc",
    "lgamma", "digamma", "expm1", "log1p", "nan_to_num", "isnan", "isinf", "isfinite",
    "logical_not",
]  # fmt: skip
BINARY = ["maximum", "minimum", "pow", "atan2", "floor_divide", "remainder", "fmod", "logical_xor"]
ON_INTEGERS = [
    "pow", "floor_divide", "remainder", "fmod", "bitwise_left_shift", "bitwise_right_shift",
]  # fmt: skip
KINKED = {
    "abs": lambda a, b, c: a.abs(),
    "maximum": lambda a, b, c: a.maximum(b),
    "minimum": lambda a, b, c: a.minimum(b),
    "clamp": lambda a, b, c: a.clamp(0, 1),
    "clamp-crossed": lambda a, b, c: a.clamp(1, 0),
    "clamp-tensors": lambda a, b, c: a.clamp(b, c),
    "clamp_min": lambda a, b, c: a.clamp_min(b) + a.clamp_min(0),
    "clamp_max": lambda a, b, c: a.clamp_max(b) + a.clamp_max(0),
    "pow": lambda a, b, c: a**b,
    "pow-numbers": lambda a, b, c: a**0 + b**0.5 + 0**c,
    "atan2": lambda a, b, c: a.atan2(b),
}
REFUSALS = {
    "integer-by-zero": lambda m: m.tensor([1, 2]) // m.tensor([1, 0]),
    "remainder-by-zero": lambda m: m.tensor([1, 2]) % 0,
    "rounding-mode": lambda m: m.ones(2).div(2, rounding_mode="up"),
    "negative-power": lambda m: m.tensor([1, 2]) ** -1,
    "float-power-in-place": lambda m: m.tensor([1, 2]).pow_(0.5),
    "no-bounds": lambda m: m.ones(2).clamp(),
    "huge-bound": lambda m: m.ones(2, dtype=m.int8).clamp(max=300),
    "bitwise-float": lambda m: m.ones(2) & 1,
    "imag-of-real": lambda m: m.ones(2).imag,
    "odd-pairs": lambda m: m.view_as_complex(m.ones(2, 3)),
    "odd-stride": lambda m: m.view_as_complex(m.ones(2, 3).narrow(1, 0, 2)),
    "odd-offset": lambda m: m.view_as_complex(m.ones(3).narrow(0, 1, 2)),
    "complex-abs-in-place": lambda m: m.ones(2, dtype=m.complex64).abs_(),
    "unlike-parts": lambda m: m.complex(m.ones(2), m.ones(2).double()),
    "unlike-isclose": lambda m: m.isclose(m.ones(2), m.ones(2).double()),
    "negative-tolerance": lambda m: m.allclose(m.ones(2), m.ones(2), rtol=-1),
    "gelu-approximation": lambda m: m.ops.aten.gelu(m.ones(2), approximate="cubic"),
    "polygamma-order": lambda m: m.polygamma(-1, m.ones(2)),
}


def grids(m, numbers, count, dtype, repeats=1):
    columns = np.array(list(itertools.product(numbers, repeat=count)), dtype).T
    return [m.tensor(np.tile(column, repeats)) for column in columns]


def check(name, numbers, count, dtype, size):
    """Small tensors take the NumPy form, and large ones the compiled form."""
    repeats = size // len(numbers) ** count + 1
    got = values(getattr(rushlight, name)(*grids(rushlight, numbers, count, dtype, repeats)))
    want = np.tile(values(getattr(torch, name)(*grids(torch, numbers, count, dtype))), repeats)
    assert got.dtype == want.dtype
    np.testing.assert_allclose(got, want, rtol=3e-6 if dtype == "float32" else 1e-12)


@pytest.mark.parametrize("size", [0, 25_000])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", UNARY + BINARY)
def test_special_values(name, dtype, size):
    check(name, EDGES, 1 if name in UNARY else 2, dtype, size)


@pytest.mark.parametrize("size", [0, 25_000])
@pytest.mark.parametrize("name", ON_INTEGERS)
def test_integer_extremes(name, size):
    check(name, WHOLE, 2, "int8", size)


@pytest.mark.parametrize("name", KINKED)
def test_gradients_at_ties_and_zeros(name):
    def gradients(m):
        inputs = [t.requires_grad_() for t in grids(m, [-1, 0, 1, 2], 3, "float64")]
        grads = m.autograd.grad(KINKED[name](*inputs).sum(), inputs, materialize_grads=True)
        return [values(grad) for grad in grads]

    np.testing.assert_allclose(gradients(rushlight), gradients(torch))


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(name):
    with pytest.raises(RuntimeError) as theirs:
        REFUSALS[name](torch)
    with pytest.raises(theirs.type):
        REFUSALS[name](rushlight)


@pytest.mark.parametrize("length", [12, 9000])
def test_a_write_to_overlapping_frames_updates_each_place_in_turn(length):
    def run(m):
        signal = m.arange(length, dtype=m.float64)
        frames = signal.unfold(0, 6, 2)
        frames.add_(m.arange(6.0)).neg_().clamp_min_(-m.arange(len(frames))[:, None] * 3.0)
        return values(signal)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # its threads would race
    try:
        np.testing.assert_array_equal(run(rushlight), run(torch))
    finally:
        torch.set_num_threads(threads)


def test_a_float_beyond_int32_converts_as_in_pytorch():
    numbers = [3e9, -1e12, np.inf, np.nan]
    assert rushlight.tensor(numbers).int().tolist() == torch.tensor(numbers).int().tolist()
