"""Each route of the Fourier kernels against NumPy in float64."""

import numpy as np
import pytest

import rushlight as torch
from rushlight import settings
from rushlight.kernels import fourier

TOLERANCE = {"float32": 2e-6, "float64": 4e-15}
# Every radix, the shortest and longest signals, ragged last groups, and lengths that are split.
ROWS = [
    (3001, 16),
    (17, 4096),
    (67, 420),
    (3, 21, 441),
    (50, 1250),
    (1, 65536),
    (3, 9000),
    (5, 6075),
]


def signal(shape, dtype, is_complex):
    parts = np.random.default_rng(0).standard_normal((2, *shape)).astype(dtype)
    return parts[0] + 1j * parts[1] if is_complex else parts[0]


def check(name, x, *args, **options):
    got = getattr(torch.fft, name)(torch.from_numpy(x), *args, **options).numpy()
    if "dim" in options:
        options["axes" if name[-1] in "2n" else "axis"] = options.pop("dim")
    want = getattr(np.fft, name)(x.astype(np.result_type(x, 1.0, float)), *args, **options)
    assert (got.shape, got.real.dtype) == (want.shape, x.real.dtype)
    assert abs(got - want).max() <= TOLERANCE[x.real.dtype.name] * abs(want).max()


@pytest.fixture
def compiled_only(monkeypatch):
    if settings.JIT:
        monkeypatch.delattr(fourier, "_by_numpy")


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("shape", ROWS, ids=str)
def test_rows(compiled_only, shape, dtype):
    n, x = shape[-1], signal(shape, dtype, True)
    check("fft", x)
    check("ifft", x, norm="ortho")
    check("rfft", x.real, norm="forward")
    check("irfft", x[..., : n // 2 + 1], n)


@pytest.mark.parametrize("shape", [(2, 490, 37), (100, 8, 33), (1, 2048, 16)], ids=str)
def test_columns(compiled_only, shape):
    check("fft", signal(shape, "float32", True), dim=1)


def test_several_axes(compiled_only):
    x = signal((20, 45, 64), "float32", True)
    check("ifftn", x.T)
    check("fftn", x.real)
    check("irfft2", x)


@pytest.mark.parametrize("shape", [(40, 1021), (10_000, 3), (1, 30_011)], ids=str)
def test_lengths_that_no_butterfly_serves(shape):
    for name in ("fft", "rfft", "irfft"):
        check(name, signal(shape, "float64", name != "rfft"))


def test_a_signal_is_not_affected_by_its_neighbours():
    x = torch.from_numpy(signal((100, 256), "float32", False))
    before = torch.fft.rfft(x)
    x[::2] = float("nan")
    assert torch.equal(torch.fft.rfft(x)[1::2], before[1::2])
