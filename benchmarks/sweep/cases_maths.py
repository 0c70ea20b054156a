"""Pointwise ops, comparisons, casts and Fourier transforms."""

import operator
from typing import Any

from inputs import noise, positive


def _unary(name: str, make: Any = noise) -> Any:
    return lambda m: (getattr(m, name), (make(m),))


def _binary(name: str, make: Any = noise) -> Any:
    return lambda m: (getattr(m, name), (make(m), make(m, seed=1)))


def _cast(source: str, target: str) -> Any:
    return lambda m: (m.Tensor.to, (noise(m).to(getattr(m, source)), getattr(m, target)))


def _complex(m: Any, *shape: int) -> Any:
    return m.complex(noise(m, *shape), noise(m, *shape, seed=1))


def _spectrogram(m: Any) -> Any:
    window = m.hann_window(400)
    return lambda x: m.stft(x, 400, 160, window=window, return_complex=True), (
        noise(m, 8, 128_000),
    )


CASES = {
    **{name: _unary(name) for name in ("abs", "exp", "sin", "tanh", "erf", "round", "isnan")},
    **{name: _unary(name, positive) for name in ("log", "sqrt", "rsqrt", "lgamma", "digamma")},
    **{name: _binary(name) for name in ("add", "mul", "div", "maximum", "eq", "remainder")},
    **{name: _binary(name) for name in ("atan2", "logaddexp")},
    "pow": _binary("pow", positive),
    "square": lambda m: (operator.pow, (noise(m), 2)),
    "erfinv": lambda m: (m.erfinv, (noise(m).tanh(),)),
    "add_": lambda m: (m.Tensor.add_, (noise(m), noise(m, seed=1))),
    "mul by a number": lambda m: (operator.mul, (noise(m), 0.5)),
    "add a row": lambda m: (operator.add, (noise(m), noise(m, 1024))),
    "mul by a column": lambda m: (operator.mul, (noise(m), noise(m, 1024, 1))),
    "add bfloat16": lambda m: (operator.add, (noise(m).bfloat16(), noise(m, seed=1).bfloat16())),
    "gt a number": lambda m: (operator.gt, (noise(m), 0)),
    "and of masks": lambda m: (operator.and_, (noise(m) > 0, noise(m, seed=1) > 0)),
    "where": lambda m: (m.where, (noise(m, seed=2) > 0, noise(m), noise(m, seed=1))),
    "masked_fill": lambda m: (m.masked_fill, (noise(m), noise(m, seed=1) > 0, -1e9)),
    "clamp": lambda m: (m.clamp, (noise(m), -1, 1)),
    "to float16": _cast("float32", "float16"),
    "to bfloat16": _cast("float32", "bfloat16"),
    "from float16": _cast("float16", "float32"),
    "from int64": _cast("int64", "float32"),
    "complex mul": lambda m: (operator.mul, (_complex(m), _complex(m))),
    "complex abs": lambda m: (m.abs, (_complex(m),)),
    "fft": lambda m: (m.fft.fft, (_complex(m),)),
    "fft of one signal": lambda m: (m.fft.fft, (_complex(m, 1 << 20),)),
    "rfft": lambda m: (m.fft.rfft, (noise(m),)),
    "irfft": lambda m: (m.fft.irfft, (_complex(m, 1024, 513),)),
    "fft2": lambda m: (m.fft.fft2, (_complex(m),)),
    "stft": _spectrogram,
}
