"""The compiled elementary functions against wider precision, over their whole range."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from rushlight import settings
from rushlight.jit import maths
from rushlight.jit.vector_exponentials import decay
from rushlight.jit.vector_maths import BOUNDS
from rushlight.kernels.pointwise import run_compiled

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no compiled forms")

COUNT = 100_000
STATED = [(name, dtype, bound) for name, row in BOUNDS.items() for dtype, bound in row.items()]
WIDER = {"float32": np.float64, "float64": np.longdouble}


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def compiled(formula, *operands):
    out = np.empty_like(operands[0])
    assert run_compiled(formula, out, operands, [out.dtype] * len(operands))
    return out


def edges(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 1.5, 2, 2.5, 3, 2**20]
    sizes += [0.5 / info.eps, 1 / info.eps, np.log(info.max), info.max, np.inf, np.nan]
    x = np.array(sizes, dtype)
    x = np.concatenate([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf)])
    return np.concatenate([x, -x])


def arguments(dtype, count=COUNT, seed=0):
    """Random bit patterns, the edges, dense runs at each scale, and multiples of pi / 2."""
    rng = np.random.default_rng(seed)
    patterns = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    runs = [rng.uniform(-reach, reach, count) for reach in (0.1, 1, 3, 11, 110, 760, 2**21)]
    turns = rng.integers(1, 2**20, count) * (math.pi / 2)
    near_one = 1 + rng.normal(0, 1e-3, count)
    return np.concatenate([patterns, edges(dtype), *runs, turns, near_one], dtype=dtype)


def exact(name, x):
    wide = x.astype(WIDER[x.dtype.name])
    if hasattr(np, name):
        return getattr(np, name)(wide)
    if name == "lgamma":  # `math`'s raises at the poles, and is inexact beside the zeros
        return compiled(maths.lgamma, wide)
    return np.vectorize(getattr(math, name))(wide)


def largest_error(got, want):
    """In ulp. Where the exact result is zero or rounds to no finite number, it must be matched."""
    rounded = want.astype(got.dtype)
    special = ~np.isfinite(rounded) | (want == 0)
    assert_identical(got[special], rounded[special])
    got, want, info = got[~special], want[~special], np.finfo(got.dtype)
    exponent = np.maximum(np.frexp(want)[1] - 1, info.minexp)
    return np.max(np.ldexp(abs(got - want), info.nmant - exponent))


def assert_identical(got, want):
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[got == 0]))


@pytest.mark.parametrize("name,dtype,bound", STATED)
def test_error_is_within_the_stated_bound(name, dtype, bound):
    if np.finfo(WIDER[dtype]).nmant < np.finfo(dtype).nmant + 10:
        pytest.skip("this platform has no wider float")
    x = arguments(dtype)
    assert largest_error(compiled(getattr(maths, name), x), exact(name, x)) <= bound


@pytest.mark.parametrize("dtype", WIDER)
@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "round", "sqrt"])
def test_exact_functions(name, dtype):
    x = np.concatenate([arguments(dtype, 5000), np.arange(-99, 99, 0.25, dtype)])
    assert_identical(compiled(getattr(maths, name), x), getattr(np, name)(x))


@pytest.mark.parametrize("dtype", WIDER)
def test_logarithms_of_powers_of_their_base_are_whole(dtype):
    n = np.arange(-126, 127)
    assert_identical(compiled(maths.log2, (2.0**n).astype(dtype)), n.astype(dtype))
    n = np.arange(11)
    assert_identical(compiled(maths.log10, (10**n).astype(dtype)), n.astype(dtype))


def test_float32_powers_are_within_one_ulp():
    rng = np.random.default_rng(0)
    special = [grid.ravel() for grid in np.meshgrid(edges("float32"), edges("float32"))]
    bases = np.concatenate([special[0], rng.lognormal(0, 2, COUNT)], dtype="float32")
    exponents = np.concatenate([special[1], rng.normal(0, 10, COUNT)], dtype="float32")
    want = np.power(bases.astype(float), exponents.astype(float))
    assert largest_error(compiled(maths.pow, bases, exponents), want) <= 1


@pytest.mark.parametrize("name,bound", [("atan2", 3), ("hypot", 1), ("fmod", 0)])
def test_float32_functions_of_two_arguments(name, bound):
    special = [grid.ravel() for grid in np.meshgrid(edges("float32"), edges("float32"))]
    x = arguments("float32", 10_000)
    others = [np.random.default_rng(0).permutation(x), np.roll(x, 1)]
    a, b = np.concatenate([special[0], x, x]), np.concatenate([special[1], *others])
    want = getattr(np, name)(a.astype(float), b.astype(float))
    assert largest_error(compiled(getattr(maths, name), a, b), want) <= bound


def test_a_huge_argument_leaves_its_neighbours_alone():
    x = np.linspace(1, 50, 64, dtype="float32")
    alone = compiled(maths.sin, x)
    x[::4] = 1e30
    assert_identical(compiled(maths.sin, x)[1::4], alone[1::4])


def test_the_docs_state_these_bounds():
    text = (Path(__file__).parents[2] / "docs" / "accuracy.md").read_text("utf-8")
    listed = {}
    for names, *cells in re.findall(r"^\| (`.*`) \| (.*) \| (.*) \|$", text, re.MULTILINE):
        row = {dtype: float(cell) for dtype, cell in zip(WIDER, cells) if cell[0].isdigit()}
        listed |= dict.fromkeys(re.findall(r"`(\w+)`", names), row)
    assert {name: listed.get(name) for name in BOUNDS} == BOUNDS


@pytest.mark.parametrize("dtype", WIDER)
def test_the_short_exponential_of_negative_numbers(dtype):
    x = -abs(arguments(dtype))
    want = exact("exp", x)
    assert largest_error(compiled(lambda x: decay(x, subnormal=True), x), want) <= 2
    usual = ~(want < 2 * np.finfo(dtype).tiny)
    assert largest_error(compiled(decay, x[usual]), want[usual]) <= 2
