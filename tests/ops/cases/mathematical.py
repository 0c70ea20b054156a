import math

import numpy as np
from op_table import Case

import rushlight.fft
import rushlight.special

from .arithmetic import POSITIVE, written

ONE, TWO = [(2, 3)], [[(2, 1, 3), (2, 1)]]
REAL = ("float32", "float64", "bfloat16", "int64")
WIDE = ("float32", "float64", "complex128")
UNIT = (0.1, 0.9)
POLYNOMIALS = [name for name in rushlight.special.__all__ if "polynomial" in name]
WITHOUT_SLOPES = [name for name in rushlight.special.__all__ if "bessel" in name or "airy" in name]


def each(*names):
    """Several functions in one row, which keeps the table quick."""

    def call(m, *operands):
        found = [getattr(m, name, None) or getattr(m.special, name) for name in names]
        return tuple(function(*operands) for function in found)

    call.__name__ = "-".join(names)
    return call


def row(names, shapes, *references, **options):
    call = each(*names.split())
    reference = (lambda *arrays: tuple(f(*arrays) for f in references)) if references else None
    return Case(call.__name__, call, shapes, reference, **options)


def incomplete_gammas(m, x):
    shape = x.new_full((), 1.5)
    return m.igamma(shape, x), m.igammac(shape, x), m.special.zeta(2.5, x)


def polynomials(m, x):
    return tuple(getattr(m.special, name)(x, 3) for name in POLYNOMIALS)


def integers(m, a, b):
    a, b = (a * 20).long(), (b * 20).long()
    return m.gcd(a, b), m.lcm(a, b), m.signbit(a), m.isreal(a)


def real_spectra(m, x):
    parts = m.fft.rfft(x, 6), m.fft.ihfft2(x, norm="ortho"), m.fft.fftn(x)
    return tuple(map(m.view_as_real, parts))


def complex_spectra(m, a, b):
    z = m.complex(a, b)
    return m.view_as_real(m.fft.ifft(z, 3, 0)), m.fft.irfft2(z), m.fft.hfft(z, 5, norm="forward")


def short_time(m, x, window):
    spectra = m.stft(x, 6, 2, 5, window, return_complex=True)
    return m.view_as_real(spectra), m.istft(spectra * spectra, 6, 2, 5, window)


CASES = [
    row("exp2 asinh sinc", [(2, 3), ()], np.exp2, np.asinh, np.sinc),
    row("deg2rad rad2deg", ONE, np.deg2rad, np.rad2deg, dtypes=REAL),
    row("acosh", ONE, np.acosh, span=(1.2, 3)),
    row("atanh logit", ONE, np.atanh, lambda p: np.log(p / (1 - p)), span=UNIT),
    Case("logit-eps", written("logit_", 0.3), ONE, span=UNIT),
    row("erfinv ndtri entr", ONE, span=UNIT, dtypes=WIDE),
    row("ndtr log_ndtr erfcx", ONE, dtypes=WIDE),
    row("i0 i0e i1 i1e", [(2, 3), (0,)], dtypes=REAL),
    Case("mvlgamma", lambda m, a: a.mvlgamma(3), ONE, span=(1.5, 3), dtypes=("float32",)),
    Case("incomplete-gamma", incomplete_gammas, ONE, span=POSITIVE, dtypes=WIDE),
    row("logaddexp logaddexp2", TWO, np.logaddexp, np.logaddexp2, dtypes=WIDE),
    row("xlogy xlog1py", TWO, lambda x, y: x * np.log(y), lambda x, y: x * np.log1p(y), span=UNIT),
    row("hypot copysign fmax fmin", TWO, np.hypot, np.copysign, np.fmax, np.fmin, dtypes=REAL),
    row("ldexp float_power", TWO, lambda x, n: x * 2**n, np.power, span=POSITIVE),
    row("nextafter heaviside", TWO, np.nextafter, np.heaviside, dtypes=("float32", "bfloat16")),
    Case("frexp", lambda m, a: m.frexp(a * math.pi), ONE, lambda a: np.frexp(a * math.pi)),
    Case("gcd-lcm", integers, TWO, smooth=False, dtypes=REAL),
    Case("polynomials", polynomials, ONE, smooth=False, dtypes=WIDE),
    Case("bessel", each(*WITHOUT_SLOPES), ONE, span=POSITIVE, smooth=False, dtypes=("float32",)),
    Case("fft-of-real", real_spectra, [(3, 4)], strides=False, dtypes=WIDE),
    Case("fft-of-complex", complex_spectra, [[(2, 4), (2, 4)]], strides=False, dtypes=WIDE),
    Case("stft", short_time, [[(2, 9), (5,)]], span=POSITIVE, strides=False, dtypes=WIDE[:2]),
]
