"""`special`, `fft` and the windows: accuracy against SciPy, and edges against PyTorch."""

import functools
import sys

import numpy as np
import pytest
import scipy.special
import torch
from op_table import assert_close, values

import rushlight
from rushlight.kernels import forms

RNG = np.random.default_rng(0)
SCALES, MIDDLE = np.exp(RNG.uniform(-30, 30, 3000)), RNG.uniform(-3, 3, 3000)
RANGES = {
    "i0e": [SCALES, MIDDLE],
    "i1e": [SCALES, MIDDLE],
    "i0": [MIDDLE * 20],
    "i1": [MIDDLE * 20],
    "erfcx": [SCALES, MIDDLE],
    "log_ndtr": [-SCALES, MIDDLE],
    "erfinv": [np.tanh(MIDDLE * 2.5), 1 / (SCALES + 2)],
    "ndtri": [RNG.uniform(0, 1, 3000), np.exp(-RNG.uniform(0, 80, 3000))],
    "digamma": [SCALES + 2, 1 / (SCALES + 1)],
}
EDGES = [0.0, -0.0, 0.25, -0.25, 1, -1, 2, -3, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", RANGES)
def test_the_stated_accuracy(monkeypatch, name, dtype, compiled):
    if not compiled:
        monkeypatch.setattr(forms, "run_compiled", lambda *args: False)
    x = np.concatenate(RANGES[name], dtype=dtype)[:: 1 if compiled else 5]
    got = getattr(rushlight.special, name)(rushlight.tensor(x)).numpy()
    assert got.dtype == dtype
    want = getattr(scipy.special, name)(x.astype(float))
    np.testing.assert_allclose(got, want, rtol=16 * np.finfo(dtype).eps)


UNARY = "acosh asinh atanh exp2 sinc logit signbit erfinv i0 i0e i1 i1e erfcx entr ndtr ndtri"
UNARY += " log_ndtr spherical_bessel_j0"
BINARY = "copysign fmax fmin heaviside hypot logaddexp logaddexp2 nextafter xlogy xlog1py"


@pytest.mark.parametrize("repeats", [1, 2500])
@pytest.mark.parametrize("name", (f"{UNARY} {BINARY}").split())
def test_special_values(name, repeats):
    grid = np.meshgrid(*[np.float32(EDGES)] * (2 if name in BINARY.split() else 1))

    def run(m, repeats):
        function = getattr(m, name, None) or getattr(m.special, name)
        return values(function(*(m.tensor(np.tile(x.ravel(), repeats)) for x in grid)))

    want = np.tile(run(torch, 1), repeats)
    floor = 1e-7 if name.startswith("logaddexp") else 0  # where two terms cancel
    np.testing.assert_allclose(run(rushlight, repeats), want, rtol=2e-6, atol=floor)


@pytest.mark.parametrize("kind", "tuvw")
def test_chebyshev_polynomials_of_high_degree(kind):
    def run(m):
        x = m.tensor([-1.001, -1, -0.7, 0, 0.2, 1, 1.001], dtype=m.float64)
        degrees = m.tensor([[-1], [0], [256], [257], [300]])
        return [getattr(m.special, f"chebyshev_polynomial_{kind}")(x, degrees)]

    assert_close(run(rushlight), run(torch))


def slopes(function, *numbers):
    inputs = [rushlight.tensor(x, dtype=rushlight.float64, requires_grad=True) for x in numbers]
    return [grad.item() for grad in rushlight.autograd.grad(function(*inputs), inputs)]


def test_limits_that_a_plain_formula_loses():
    special = rushlight.special
    assert slopes(rushlight.xlogy, 0.0, 0.0) == slopes(special.xlog1py, 0.0, -1.0) == [0, 0]
    assert slopes(special.log_ndtr, -1e10) == pytest.approx([1e10])
    assert slopes(special.i1, 0.0) == slopes(special.i1e, 0.0) == pytest.approx([0.5])
    assert slopes(rushlight.func.grad(rushlight.sinc), 0.0) == pytest.approx([-(np.pi**2) / 3])
    assert rushlight.polygamma(1, rushlight.tensor(-2.0)) == np.inf
    assert rushlight.ldexp(rushlight.tensor(2.0**-100), rushlight.tensor(200)) == 2.0**100
    assert rushlight.kaiser_window(3, False, 1000.0).tolist() == [0, 1, 0]


def test_a_function_that_needs_scipy_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    with pytest.raises(ImportError, match=r"special.bessel_j0 needs SciPy.*rushlight\[scipy\]"):
        rushlight.special.bessel_j0(rushlight.ones(1))


def wave(m, *shape):
    return m.arange(np.prod(shape), dtype=m.float64).square().sin().view(shape)


def spectrogram(m, n_fft=8, **options):
    options.setdefault("window", m.hamming_window(options.get("win_length", n_fft)).double())
    return m.stft(wave(m, 2, 90), n_fft, return_complex=True, **options)


def restored(m, n_fft, hop, **options):
    window = m.hamming_window(n_fft, dtype=m.float64)
    return m.istft(spectrogram(m, n_fft, window=window), n_fft, hop, window=window, **options)


def with_window(name, *args):
    def call(m):
        make = functools.partial(getattr(m, f"{name}_window"), dtype=m.float64)
        return m.cat([make(n, periodic, *args) for n in (0, 1, 2, 7) for periodic in (True, False)])

    return call


CALLS = {
    **{name: with_window(name) for name in ("bartlett", "blackman", "hamming", "hann", "kaiser")},
    "hamming-weights": with_window("hamming", 0.6, 0.3),
    "kaiser-beta": with_window("kaiser", 3.0),
    **{
        f"stft-{mode}": functools.partial(spectrogram, pad_mode=mode, normalized=True)
        for mode in ("constant", "reflect", "replicate", "circular")
    },
    "stft-aligned": lambda m: spectrogram(m, win_length=4, center=False, align_to_window=True),
    "istft-short-hop": lambda m: restored(m, 40, 2),
    "istft-ragged-hop": lambda m: restored(m, 9, 4, length=30, normalized=True),
    "istft-longer": lambda m: restored(m, 8, 2, length=200, center=False),
    "fftfreq": lambda m: m.cat([m.fft.fftfreq(n, 0.1, dtype=m.float64) for n in (0, 1, 4, 5)]),
    "rfftfreq": lambda m: m.fft.rfftfreq(5, out=m.empty(0, dtype=m.float64)),
    "fft-out": lambda m: m.fft.fft(wave(m, 4), out=m.empty(0, dtype=m.complex128)),
    "fftn-no-dims": lambda m: m.fft.fftn(wave(m, 4), dim=()),
    "special-out": lambda m: m.special.ndtr(wave(m, 4), out=m.empty(0, dtype=m.float64)),
    "xlogy-numbers": lambda m: m.xlogy(2, wave(m, 4) + 2) + m.xlogy_(wave(m, 4), 0.1),
    "gcd_": lambda m: m.gcd_(m.tensor([12, -18, 0]), m.tensor(8)),
}


@pytest.mark.filterwarnings("ignore:The length of signal")
@pytest.mark.parametrize("name", CALLS)
def test_agrees_with_pytorch(name):
    got, want = CALLS[name](rushlight), CALLS[name](torch)
    assert str(got.dtype) == str(want.dtype)
    assert_close([got], [want], 1e-6 if name.startswith("stft") else 1e-9)


REFUSALS = {
    "fft-no-points": lambda m: m.fft.fft(m.ones(4), 0),
    "fft-norm": lambda m: m.fft.fft(m.ones(4), norm="both"),
    "fft-half": lambda m: m.fft.fft(m.ones(4).half()),
    "fft-list": lambda m: m.fft.fft([1.0]),
    "fft-dim": lambda m: m.fft.fft(m.ones(4), dim=1),
    "rfft-complex": lambda m: m.fft.rfft(m.ones(4) * 1j),
    "irfft-one-point": lambda m: m.fft.irfft(m.ones(1)),
    "fftn-repeated": lambda m: m.fft.fftn(m.ones(4, 4), dim=(0, -2)),
    "fftn-sizes": lambda m: m.fft.fftn(m.ones(4, 4), (2,), (0, 1)),
    "fftn-rank": lambda m: m.fft.fftn(m.ones(4), (2, 2)),
    "stft-short": lambda m: spectrogram(m, 100, center=False),
    "stft-reflection": lambda m: spectrogram(m, 200),
    "stft-hop": lambda m: spectrogram(m, hop_length=0),
    "stft-window": lambda m: spectrogram(m, window=m.ones(3)),
    "istft-real": lambda m: m.istft(m.ones(5, 3), 8, window=m.ones(8)),
    "istft-uncovered": lambda m: m.istft(spectrogram(m), 8, 8, window=m.hann_window(8)),
    "window-length": lambda m: m.hann_window(-1),
    "window-dtype": lambda m: m.hann_window(4, dtype=m.int64),
    "mvlgamma-order": lambda m: m.ones(2).mvlgamma(0),
    "float_power_": lambda m: m.ones(2).float_power_(2),
    "gcd-floats": lambda m: m.gcd(m.ones(2), m.ones(2)),
    "frexp-integers": lambda m: m.tensor([1]).frexp(),
    "igamma-shape-slope": lambda m: m.ones(()).requires_grad_().igamma(m.ones(())).backward(),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(name):
    with pytest.raises((RuntimeError, TypeError, IndexError)) as theirs:
        REFUSALS[name](torch)
    with pytest.raises(theirs.type):
        REFUSALS[name](rushlight)
