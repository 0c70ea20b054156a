"""Windows of `M` points. They are symmetric, or with `sym=False` periodic, for spectra."""

from __future__ import annotations

from collections.abc import Iterable

from ..core import devices, dtypes
from ..core.tensor import Tensor
from ..ops.creation import Device
from ..ops.mathematical import windows as shapes

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine",
    "general_hamming", "hamming", "hann", "kaiser", "nuttall",
]  # fmt: skip


def _window(
    name: str,
    shape: shapes.Shape,
    M: int,
    sym: bool,
    dtype: dtypes.dtype | None,
    layout: devices.layout,
    device: Device | None,
    requires_grad: bool,
) -> Tensor:
    dtype = dtype or dtypes.defaults.floating
    if M < 0:
        raise ValueError(f"{name} requires non-negative window length, got M={M}")
    if layout is not devices.strided:
        raise ValueError(f"{name} is implemented for strided tensors only, got: {layout}")
    if dtype not in (dtypes.float32, dtypes.float64):
        raise ValueError(f"{name} expects float32 or float64 dtypes, got: {dtype}")
    return shapes.window(name, shape, M, not sym, dtype, layout, device, requires_grad)


def bartlett(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A triangle that reaches zero at both ends."""
    return _window("bartlett", shapes.triangle, M, sym, dtype, layout, device, requires_grad)


def blackman(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Blackman's sum of three cosines."""
    shape = shapes.cosines(shapes.BLACKMAN)
    return _window("blackman", shape, M, sym, dtype, layout, device, requires_grad)


def cosine(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Half a period of a sine."""
    return _window("cosine", shapes.sine, M, sym, dtype, layout, device, requires_grad)


def exponential(
    M: int,
    *,
    center: float | None = None,
    tau: float = 1.0,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A decay by a factor of e in each `tau` samples from `center`."""
    if not tau > 0:
        raise ValueError(f"Tau must be positive, got: {tau} instead.")
    if sym and center is not None:
        raise ValueError("Center must be None for symmetric windows")
    shape = shapes.decay(center, tau)
    return _window("exponential", shape, M, sym, dtype, layout, device, requires_grad)


def gaussian(
    M: int,
    *,
    std: float = 1.0,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A bell with a standard deviation of `std` samples."""
    if not std > 0:
        raise ValueError(f"Standard deviation must be positive, got: {std} instead.")
    return _window("gaussian", shapes.bell(std), M, sym, dtype, layout, device, requires_grad)


def general_cosine(
    M: int,
    *,
    a: Iterable[float],
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A sum of cosines with the weights `a`, whose signs alternate."""
    if not isinstance(a, Iterable):
        raise TypeError(f"Coefficients must be a list/tuple, not {type(a).__name__}")
    if not (weights := list(a)):
        raise ValueError("Coefficients cannot be empty")
    shape = shapes.cosines(weights)
    return _window("general_cosine", shape, M, sym, dtype, layout, device, requires_grad)


def general_hamming(
    M: int,
    *,
    alpha: float = 0.54,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`alpha`, less a cosine of height `1 - alpha`."""
    shape = shapes.cosines([alpha, 1 - alpha])
    return _window("general_hamming", shape, M, sym, dtype, layout, device, requires_grad)


def hamming(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A raised cosine that ends at 0.08."""
    shape = shapes.cosines([0.54, 0.46])
    return _window("hamming", shape, M, sym, dtype, layout, device, requires_grad)


def hann(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A raised cosine that ends at zero."""
    shape = shapes.cosines(shapes.HANN)
    return _window("hann", shape, M, sym, dtype, layout, device, requires_grad)


def kaiser(
    M: int,
    *,
    beta: float = 12.0,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Kaiser's window, which narrows as `beta` grows."""
    if not beta >= 0:
        raise ValueError(f"beta must be non-negative, got: {beta} instead.")
    shape = shapes.kaiser(beta)
    return _window("kaiser", shape, M, sym, dtype, layout, device, requires_grad)


def nuttall(
    M: int,
    *,
    sym: bool = True,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Nuttall's sum of four cosines."""
    shape = shapes.cosines([0.3635819, 0.4891775, 0.1365995, 0.0106411])
    return _window("nuttall", shape, M, sym, dtype, layout, device, requires_grad)
