"""Every pointwise family's compiled form agrees with its NumPy form."""

import numpy as np
import pytest

import rushlight as torch
from rushlight import settings
from rushlight.kernels import pointwise
from rushlight.ops.family import FAMILIES

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no compiled forms")

aten = torch.ops.aten
ROWS, COLUMNS = 7, 4099  # a row is more than one piece, and ends in a masked tail
TOLERANCE = {
    torch.float32: 2e-5, torch.float64: 1e-12, torch.float16: 2e-3, torch.bfloat16: 2e-2,
    torch.int64: 0, torch.int8: 0, torch.uint8: 0, torch.bool: 0,
}  # fmt: skip
EDGES = [0.0, -0.0, 1, -1, 0.5, 2.5, -3, np.inf, -np.inf, np.nan]
NUMBERS = {"min": 0, "max": 2, "negative_slope": 0.25, "self_is_result": False}


def operand(rng, dtype, shape, nonzero):
    if dtype.is_floating_point:
        values = np.where(
            rng.random(shape) < 0.1, rng.choice(EDGES, shape), rng.normal(0, 2, shape)
        )
    else:
        values = rng.integers(0, 2, shape) if dtype is torch.bool else rng.integers(-9, 70, shape)
        values = np.where(values == 0, 1, values) if nonzero else values
    return torch.tensor(values).to(dtype)


def arguments(op, dtype, layout, given):
    rng, found = np.random.default_rng(0), []
    nonzero = op.overloadpacket in (aten.div, aten.floor_divide, aten.remainder, aten.fmod)
    for argument in op._schema.arguments:
        own = torch.bool if argument.name in ("condition", "mask") else dtype
        if argument.name in given or not argument.type.startswith("Tensor"):
            usual = "none" if argument.type == "str" else 1 if dtype is torch.bool else 2
            found.append((NUMBERS | given).get(argument.name, usual))
        elif layout == "dense":
            found.append(operand(rng, own, (ROWS, COLUMNS), nonzero))
        elif len(found) % 2:
            found.append(operand(rng, own, (ROWS, 1), nonzero))
        else:
            found.append(operand(rng, own, (ROWS, COLUMNS, 2), nonzero).select(-1, 1))
    return found


def compare(monkeypatch, op, dtype, layout, **given):
    args = arguments(op, dtype, layout, given)
    with monkeypatch.context() as patch:
        patch.setattr(pointwise, "run_compiled", lambda *args: False)
        try:
            expected = op(*args)
        except RuntimeError as refusal:
            if dtype.is_floating_point and "not implemented for" not in str(refusal):
                raise
            with pytest.raises(type(refusal)):
                op(*args)
            return
    monkeypatch.setattr(FAMILIES[op._opname], "prefer_ufunc", None)
    actual = op(*args)
    assert (actual.dtype, actual.stride()) == (expected.dtype, expected.stride())
    tolerance = TOLERANCE.get(actual.dtype, 0)
    got, want = ((t.double() if tolerance else t).numpy() for t in (actual, expected))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    assert tolerance or np.array_equal(got, want)


@pytest.mark.parametrize("dtype", TOLERANCE, ids=str)
@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.compiled])
def test_each_family(monkeypatch, name, dtype):
    # Loads and stores are the same for every formula, so a few dtypes cover the other layout.
    for layout in ("dense", "strided") if dtype in (torch.float32, torch.int64) else ("dense",):
        compare(monkeypatch, FAMILIES[name].ops[0], dtype, layout)


VARIANTS = [
    *((aten.pow.Tensor_Scalar, {"exponent": n}) for n in (0, 2, 3, 5, 0.5, -0.5, -1, -2, 1.7)),
    (aten.pow.Scalar, {"self": 2}),
    (aten.clamp.Tensor, {}),
    (aten.clamp.default, {"min": None}),
    (aten.div.Tensor_mode, {"rounding_mode": "floor"}),
    (aten.div.Tensor_mode, {"rounding_mode": "trunc"}),
    (aten.div.Scalar_mode, {"rounding_mode": "trunc", "other": -1}),
    (aten.remainder.Scalar, {"other": -3}),
    (aten.bitwise_left_shift.Scalar_Tensor, {"self": 3}),
    (aten.round.decimals, {"decimals": 1}),
    (aten.gelu.default, {"approximate": "tanh"}),
    (aten.gelu_backward.default, {"approximate": "tanh"}),
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int64], ids=str)
@pytest.mark.parametrize("op,given", VARIANTS, ids=str)
def test_other_overloads(monkeypatch, op, given, dtype):
    compare(monkeypatch, op, dtype, "dense", **given)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_complex_arithmetic(name, dtype):
    real, imag = np.random.default_rng(0).normal(size=(2, ROWS, 2 * COLUMNS))
    z = (real + 1j * imag).astype(dtype)
    a = z[:, :COLUMNS]
    for b in (z[0, COLUMNS:], z[:, :1], z[:, ::2], 2.5, 2j):
        other = torch.from_numpy(b) if isinstance(b, np.ndarray) else b
        got = getattr(torch, name)(torch.from_numpy(a), other).numpy()
        want = getattr(np, name)(a, b)
        np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps, strict=True)


@pytest.mark.parametrize("width", [2048, 2051])
def test_a_result_too_large_for_the_cache(width):
    """Its aligned vectors may be stored past the cache, and the others as usual."""
    rows, row = np.arange(1600, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    result = torch.from_numpy(rows) * torch.from_numpy(row)
    assert np.array_equal(result.numpy(), rows * row)
