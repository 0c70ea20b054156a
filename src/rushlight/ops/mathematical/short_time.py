"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

import importlib
import warnings
from typing import Any

from ...core.schema import integer
from ...core.tensor import Tensor
from ..checks import check_tensor, require
from ..complex_numbers import view_as_real
from ..namespace import FUNCTIONS, public

_UNCOVERED = (
    "istft: window overlap add min is 0, so some samples cannot be recovered. Use center=True, a "
    "shorter hop, or a window that is nowhere zero."
)


def _fft() -> Any:
    """The transforms load on first use."""
    return importlib.import_module(".fourier", __package__)


def _padded(x: Tensor, *margins: int) -> Tensor:
    padded: Tensor = FUNCTIONS["constant_pad_nd"](x, margins) if any(margins) else x
    return padded


def _framing(
    name: str, x: Tensor, n_fft: int, hop: int | None, width: int | None, window: Tensor | None
) -> tuple[int, int]:
    """The checked hop and window length."""
    check_tensor(name, x)
    if window is not None:
        check_tensor(name, window, "window")
    if integer(n_fft) < 1:
        raise RuntimeError(f"{name}: expected 0 < n_fft, but got n_fft={n_fft}")
    hop, width = integer(n_fft // 4 if hop is None else hop), n_fft if width is None else width
    if hop < 1:
        raise RuntimeError(f"{name}: expected hop_length > 0, but got hop_length={hop}")
    if not 0 < integer(width) <= n_fft:
        raise RuntimeError(f"{name}: expected 0 < win_length <= n_fft, but got win_length={width}")
    if window is None:
        warnings.warn(
            f"A window was not provided, so {name} uses a rectangular one, which leaks between "
            "frequencies. Pass a window such as `hann_window`, or `ones` to silence this.",
            stacklevel=4,
        )
    elif window.shape != (width,):
        raise RuntimeError(
            f"{name}: expected a 1D window tensor of size equal to win_length={width}, "
            f"but got window with size {list(window.shape)}"
        )
    return hop, width


def _centred(window: Tensor | None, width: int, n_fft: int, like: Tensor) -> Tensor:
    window = like.new_ones(width, dtype=like.dtype.to_real()) if window is None else window
    return _padded(window, (n_fft - width) // 2, (n_fft - width + 1) // 2)


def _extended(x: Tensor, margin: int, mode: str) -> Tensor:
    n = x.shape[-1]
    if mode == "constant":
        return _padded(x, margin, margin)
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"stft: Unrecognised padding mode {mode}")
    if n < {"reflect": margin + 1, "replicate": 1, "circular": margin}[mode]:
        raise RuntimeError(
            f"stft: Padding size should be less than the corresponding input dimension, but got "
            f"{mode} padding of {margin} for {n} samples"
        )
    if mode == "reflect":
        ends = [x.narrow(-1, start, margin).flip(-1) for start in (1, n - margin - 1)]
    elif mode == "replicate":
        ends = [x.narrow(-1, end, 1).expand(*x.shape[:-1], margin) for end in (0, n - 1)]
    else:
        ends = [x.narrow(-1, start, margin) for start in (n - margin, 0)]
    extended: Tensor = FUNCTIONS["cat"]([ends[0], x, ends[1]], -1)
    return extended


@public()
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The spectra of overlapping frames of a signal, with shape ([batch,] frequencies, frames)."""
    hop, width = _framing("stft", input, n_fft, hop_length, win_length, window)
    is_complex = input.is_complex() or (window is not None and window.is_complex())
    if return_complex is None and not is_complex:
        raise RuntimeError("stft requires the return_complex parameter be given for real inputs")
    if not input.dtype._differentiable:
        raise RuntimeError(
            f"stft: expected a tensor of floating point or complex values, not {input.dtype}"
        )
    if input.ndim not in (1, 2):
        raise RuntimeError(f"stft: expected a 1D or 2D tensor, not shape {list(input.shape)}")
    if is_complex and onesided:
        raise RuntimeError("stft: Cannot have onesided output if window or input is complex")
    if center and align_to_window is not None:
        raise RuntimeError("stft align_to_window should only be set when center = false.")
    x = _extended(input, n_fft // 2, pad_mode) if center else input
    if align_to_window:
        x = _padded(x, (n_fft - width) // 2, (n_fft - width) // 2)
    if n_fft > x.shape[-1]:
        raise RuntimeError(f"stft: expected 0 < n_fft <= {x.shape[-1]}, but got n_fft={n_fft}")
    frames = x.unfold(-1, n_fft, hop) * _centred(window, width, n_fft, x)
    fft = _fft()
    scaling = fft.BY_ROOT if normalized else fft.UNSCALED
    if is_complex:
        spectra = fft.c2c(frames, [-1], scaling, True)
    else:
        spectra = fft.r2c(frames, [-1], scaling, onesided is None or onesided)
    result: Tensor = spectra.transpose(-1, -2)
    return result if return_complex or return_complex is None else view_as_real(result)


def _overlap_added(frames: Tensor, hop: int) -> Tensor:
    """Each frame is cut into hops, and the nth hops of all frames are added in one step."""
    *batch, count, width = frames.shape
    steps = (width + hop - 1) // hop
    if steps > 16:
        size = [*batch, width + hop * (count - 1)]
        starts, within = (FUNCTIONS["arange"](n, device=frames.device) for n in (count, width))
        places = (starts[:, None] * hop + within).flatten()
        return frames.new_zeros(size).index_add(-1, places, frames.flatten(-2))
    total = None
    for n, piece in enumerate(frames.split(hop, -1)):
        placed = _padded(piece, 0, hop - piece.shape[-1], n, steps - 1 - n)
        total = placed if total is None else total + placed
    assert total is not None
    return total.flatten(-2).narrow(-1, 0, width + hop * (count - 1))


@public()
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft`, with the same arguments, is nearest to `input`."""
    hop, width = _framing("istft", input, n_fft, hop_length, win_length, window)
    if not input.is_complex():
        raise RuntimeError(
            "istft requires a complex-valued input tensor matching the output from stft with "
            f"return_complex=True, not {input.dtype}"
        )
    if input.ndim not in (2, 3) or not input.numel():
        raise RuntimeError(
            f"istft: expected a 2D or 3D tensor that is not empty, not shape {list(input.shape)}"
        )
    onesided = input.shape[-2] != n_fft if onesided is None else onesided
    if input.shape[-2] != (needed := n_fft // 2 + 1 if onesided else n_fft):
        raise RuntimeError(
            f"istft: expected the frequency dimension to have size {needed} for n_fft={n_fft} and "
            f"onesided={onesided}, but got {input.shape[-2]}"
        )
    if hop > width:
        raise RuntimeError(f"istft: expected 0 < hop_length <= win_length, not {hop} and {width}")
    if return_complex and onesided:
        raise RuntimeError("istft: Cannot have onesided output if window or input is complex")
    if window is not None and window.is_complex() and not return_complex:
        raise RuntimeError("istft: Complex windows are incompatible with return_complex=False")
    if length is not None and integer(length) < 0:
        raise RuntimeError(f"istft: length must not be negative, but is {length}")

    fft, spectra = _fft(), input.transpose(-1, -2)
    scaling = fft.BY_ROOT if normalized else fft.BY_COUNT
    if return_complex:
        frames = fft.c2c(spectra, [-1], scaling, False)
    else:
        frames = fft.c2r(spectra.narrow(-1, 0, n_fft // 2 + 1), [-1], scaling, n_fft)
    window = _centred(window, width, n_fft, input)
    start = n_fft // 2 if center else 0
    kept = slice(start, (-start or None) if length is None else start + length)
    signal = _overlap_added(frames * window, hop)[..., kept]
    envelope = _overlap_added(window.square().expand(input.shape[-1], n_fft), hop)[kept]
    signal = signal / require(envelope, ~(envelope.detach().abs() < 1e-11), _UNCOVERED)
    return _padded(signal, 0, 0 if length is None else length - signal.shape[-1])
