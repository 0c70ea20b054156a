"""The norms' checks of their operands, with the errors that PyTorch gives."""

from __future__ import annotations

from ..core.execute import check_batched_write, check_no_repeats, check_writable
from ..core.geometry import Shape
from ..core.tensor import Tensor


def check_channels(name: str, x: Tensor, **vectors: Tensor | None) -> None:
    if len(x._rl_shape) < 2:
        raise RuntimeError(
            f"{name}: Expected at least 2 dimensions for input tensor but received {x.ndim}"
        )
    for role, vector in vectors.items():
        if vector is not None and vector._rl_shape != x._rl_shape[1:2]:
            raise RuntimeError(
                f"{name}: {role} should contain {x._rl_shape[1]} elements not {vector.numel()} "
                f"(its shape is {list(vector.shape)})"
            )


def check_dtype(name: str, x: Tensor, role: str, t: Tensor | None) -> None:
    if t is not None and t._rl_dtype is not x._rl_dtype and t._rl_dtype is not x._rl_dtype._compute:
        raise RuntimeError(
            f"{name}: mixed dtype (CPU): {role} is {t.dtype}, but the input is {x.dtype}"
        )


def check_running(name: str, x: Tensor, mask: Tensor | None, **statistics: Tensor | None) -> None:
    """Refuse now whatever would fail between moving one running statistic and the other."""
    for role, t in statistics.items():
        if t is None:
            continue
        check_dtype(name, x, role, t)
        if x._rl_level is not None or mask is not None:
            check_batched_write(f"{name}, to update {role},", t, (x, mask))
        if t._rl_strides is not None or t._rl_storage is not None or x._rl_storage is not None:
            check_no_repeats(name, t)
            check_writable(name, t)
            if t.device is not x.device:
                raise RuntimeError(f"{name}: {role} is on device {t.device}, not {x.device}")


def check_trailing(x: Tensor, shape: Shape, **parameters: Tensor | None) -> None:
    if not shape:
        raise RuntimeError(
            "Expected normalized_shape to be at least 1-dimensional, i.e., containing at least one "
            "element, but got normalized_shape = []"
        )
    for role, t in parameters.items():
        if t is not None and t._rl_shape != shape:
            raise RuntimeError(
                f"Expected {role} to be of same shape as normalized_shape, but got {role} of shape "
                f"{list(t.shape)} and normalized_shape = {list(shape)}"
            )
    if x._rl_shape[-len(shape) :] != shape:
        raise RuntimeError(
            f"Given normalized_shape={list(shape)}, expected input with shape "
            f"[*, {', '.join(map(str, shape))}], but got input of size{list(x.shape)}"
        )
