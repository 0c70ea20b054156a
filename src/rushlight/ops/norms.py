"""ATen's entry points for batch, instance, layer, group and RMS norm, all on `normalize`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..core import dtypes
from ..core.geometry import Shape
from ..core.grad_mode import no_grad
from ..core.op import composite
from ..core.state import local
from ..core.tensor import Tensor
from .group_statistics import group_statistics
from .namespace import publish_op
from .norm_checks import check_channels, check_dtype, check_running, check_trailing
from .norm_shortcuts import move_towards
from .normalize import normalize, normalize_backward


class Backend(NamedTuple):
    """One library's norms. All but layer norm take a mask as an optional last argument."""

    #: What `_batch_norm_impl_index` reports. 1 and 2 are reserved for accelerators' libraries.
    number: int
    batch_norm: Callable[..., Any]
    batch_norm_backward: Callable[..., Any]
    instance_norm: Callable[..., Any]
    layer_norm: Callable[..., Any]
    group_norm: Callable[..., Any]


def choose_backend(x: Tensor, cudnn_enabled: bool) -> Backend:
    """The backend for one call, which its backward reuses. Only the native one exists."""
    return NATIVE


def _track(running: Sequence[Any], seen: Sequence[Tensor], momentum: float, valid: Any) -> None:
    """Move running statistics towards a batch's, where the tensor `valid` holds if there is one."""
    for held, new in zip(running, seen):
        if held is not None and not (valid is None and move_towards(held, new, momentum)):
            _move(held, new, momentum, valid)


@no_grad()
def _move(held: Tensor, new: Tensor, momentum: float, valid: Any) -> None:
    moved = held.to(new.dtype).lerp(new, momentum)
    held.copy_(moved if valid is None else moved.where(valid, held))


def _with_running(
    x: Tensor, weight: Any, bias: Any, mask: Any, mean: Any, var: Any, eps: float
) -> Any:
    if any(t._rl_requires_grad for t in (mean, var)) and local.state.grad_enabled:
        raise RuntimeError("a norm is not differentiable with respect to its running statistics")
    return normalize.apply(x, weight, bias, mask, mean, var, "given", 0, eps)


def run_batch_norm(
    x: Tensor, weight: Any, bias: Any, running_mean: Any, running_var: Any, training: bool,
    momentum: float, eps: float, mask: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    """The output, the mean and the inverse deviation."""
    if x._rl_shape == (0,):  # PyTorch takes this as having no channels
        rest = weight, bias, running_mean, running_var, training, momentum, eps, mask
        out, mean, invstd = run_batch_norm(x.unsqueeze(0), *rest)
        return out.squeeze(0), mean, invstd
    running = {"running_mean": running_mean, "running_var": running_var}
    check_channels("batch_norm", x, **running, weight=weight, bias=bias)
    if not training:
        for role, statistic in running.items():
            if statistic is None:
                raise RuntimeError(f"{role} must be defined in evaluation mode")
        return _with_running(x, weight, bias, mask, running_mean, running_var, eps)[:3]
    check_running("batch_norm", x, mask, **running)
    out, mean, invstd, var = normalize.apply(x, weight, bias, mask, None, None, "batch", 0, eps)
    if 0 not in x._rl_shape:
        valid = None if mask is None else mask.sum() > 1
        _track((running_mean, running_var), (mean, var), momentum, valid)
    return out, mean, invstd


_BATCH = (
    "Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, "
    "bool training, float momentum, float eps"
)
_SAVED = "Tensor? weight, Tensor? running_mean, Tensor? running_var, Tensor? save_mean"
_THREE = "(Tensor, Tensor, Tensor)"


def _as_native(results: Sequence[Tensor], *vectors: Any) -> tuple[Tensor, ...]:
    """A `native_` op's results. Its statistics are float32 only if some operand is.

    Only the copies that it returns are rounded: its own backward has the float32 ones.
    """
    out, mean, invstd = results
    dtype = out._rl_dtype
    if mean._rl_dtype is dtype or any(t is not None and t._rl_dtype is not dtype for t in vectors):
        return out, mean, invstd
    return out, mean.to(dtype), invstd.to(dtype)


def _with_saved(results: Sequence[Tensor], training: bool) -> tuple[Tensor, ...]:
    """ATen's results, in which evaluation saves no statistics."""
    out, mean, invstd = results
    return (out, mean, invstd) if training else (out, mean.new_empty(0), invstd.new_empty(0))


@composite(f"native_batch_norm({_BATCH}) -> {_THREE}")
def native_batch_norm(x: Tensor, *rest: Any) -> tuple[Tensor, ...]:
    return _as_native(_with_saved(run_batch_norm(x, *rest), training=rest[4]), *rest[:4])


@composite(
    f"_batch_norm_impl_index({_BATCH}, bool cudnn_enabled) -> (Tensor, Tensor, Tensor, Tensor, int)"
)
def batch_norm_impl_index(x: Tensor, *rest: Any) -> tuple[Any, ...]:
    backend = choose_backend(x, rest[-1])
    results = _with_saved(backend.batch_norm(x, *rest[:-1]), training=rest[4])
    return *results, x.new_empty(0, dtype=dtypes.uint8), backend.number


@composite(f"batch_norm({_BATCH}, bool cudnn_enabled) -> Tensor")
def batch_norm(x: Tensor, *rest: Any) -> Tensor:
    return choose_backend(x, rest[-1]).batch_norm(x, *rest[:-1])[0]


def _backward(
    grad: Tensor, x: Tensor, weight: Any, like: Any, mean: Tensor, invstd: Tensor, kind: str,
    groups: int, needs: Any,
) -> tuple[Any, ...]:  # fmt: skip
    """The three gradients, with the last two in the dtype of `like`, if that is given."""
    x_grad, *affine = normalize_backward(grad, x, weight, None, mean, invstd, kind, groups, needs)
    dtype = (x if like is None else like).dtype
    return x_grad, *(t if t is None else t.to(dtype) for t in affine)


@composite(
    f"native_batch_norm_backward(Tensor grad_out, Tensor input, {_SAVED}, Tensor? save_invstd, "
    f"bool train, float eps, bool[3] output_mask) -> {_THREE}"
)
def native_batch_norm_backward(
    grad: Tensor, x: Tensor, weight: Any, running_mean: Any, running_var: Any, mean: Any,
    invstd: Any, train: bool, eps: float, needs: Any,
) -> tuple[Any, ...]:  # fmt: skip
    if not train:
        check_dtype("native_batch_norm_backward", x, "running_var", running_var)
        mean = running_mean
        invstd = (
            running_var if running_var is None else (running_var.to(x.dtype._compute) + eps).rsqrt()
        )
    if mean is None or invstd is None:
        needed = "save_mean and save_invstd" if train else "running_mean and running_var"
        raise RuntimeError(
            f"native_batch_norm_backward: {needed} must be defined when train={train}"
        )
    return _backward(grad, x, weight, weight, mean, invstd, "batch" if train else "given", 0, needs)


@composite(
    f"_batch_norm_impl_index_backward(int impl_index, Tensor input, Tensor grad_output, {_SAVED}, "
    "Tensor? save_var_transform, bool train, float eps, bool[3] output_mask, Tensor reservedSpace)"
    f" -> {_THREE}"
)
def batch_norm_impl_index_backward(backend: int, x: Tensor, grad: Tensor, *rest: Any) -> Any:
    if backend not in _BACKENDS:
        raise RuntimeError(f"Unsupported impl_index in _batch_norm_impl_index_backward: {backend}")
    return _BACKENDS[backend].batch_norm_backward(grad, x, *rest[:-1])


@composite(
    "batch_norm_update_stats(Tensor input, Tensor? running_mean, Tensor? running_var, "
    "float momentum) -> (Tensor, Tensor)"
)
def batch_norm_update_stats(x: Tensor, running_mean: Any, running_var: Any, momentum: float) -> Any:
    name, running = (
        "batch_norm_update_stats",
        {"running_mean": running_mean, "running_var": running_var},
    )
    check_channels(name, x, **running)
    check_running(name, x, None, **running)
    _, mean, _, var = normalize.apply(x.detach(), None, None, None, None, None, "batch", 0, 0.0)
    size = x.shape[0] * math.prod(x.shape[2:])
    if size:
        _track((running_mean, running_var), (mean, var), momentum, None)
    return mean, var * ((size - 1) / size) if size > 1 else var.new_zeros(var.shape)


def run_instance_norm(
    x: Tensor, weight: Any, bias: Any, running_mean: Any, running_var: Any, use_input_stats: bool,
    momentum: float, eps: float, mask: Tensor | None = None,
) -> Tensor:  # fmt: skip
    running = {"running_mean": running_mean, "running_var": running_var}
    check_channels("instance_norm", x, **running, weight=weight, bias=bias)
    if not use_input_stats:
        if running_mean is None or running_var is None:
            raise RuntimeError(
                "Expected running_mean and running_var to be defined when use_input_stats is false"
            )
        return _with_running(x, weight, bias, mask, running_mean, running_var, eps)[0]
    check_running("instance_norm", x, mask, **running)
    groups = x._rl_shape[1] or 1
    out, mean, _, var = normalize.apply(x, weight, bias, mask, None, None, "group", groups, eps)
    if (running_mean is not None or running_var is not None) and 0 not in x._rl_shape:
        if mask is None:
            seen, valid = [mean.mean(0), var.mean(0)], None
        else:  # only the samples with a variance count
            usable = mask.reshape(x.shape[0], -1).sum(1, True) > 1
            seen = [t.where(usable, 0.0).sum(0) / usable.sum() for t in (mean, var)]
            valid = usable.any()
        _track((running_mean, running_var), seen, momentum, valid)
    return out


@composite(
    f"instance_norm({_BATCH.replace('training', 'use_input_stats')}, bool cudnn_enabled) -> Tensor"
)
def instance_norm(x: Tensor, *rest: Any) -> Tensor:
    return choose_backend(x, rest[-1]).instance_norm(x, *rest[:-1])


@composite(
    "native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, "
    f"float eps) -> {_THREE}"
)
def native_layer_norm(x: Tensor, shape: Shape, weight: Any, bias: Any, eps: float) -> Any:
    check_trailing(x, shape, weight=weight, bias=bias)
    results = normalize.apply(x, weight, bias, None, None, None, "layer", len(shape), eps)
    return _as_native(results[:3], weight, bias)


@composite(
    "layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? bias=None, "
    "float eps=1e-05, bool cudnn_enable=True) -> Tensor"
)
def layer_norm(x: Tensor, shape: Shape, weight: Any, bias: Any, eps: float, cudnn: bool) -> Any:
    return choose_backend(x, cudnn).layer_norm(x, shape, weight, bias, eps)[0]


@composite(
    "native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, "
    f"Tensor mean, Tensor rstd, Tensor? weight, Tensor? bias, bool[3] output_mask) -> {_THREE}"
)
def native_layer_norm_backward(
    grad: Tensor,
    x: Tensor,
    shape: Shape,
    mean: Tensor,
    rstd: Tensor,
    weight: Any,
    bias: Any,
    needs: Any,
) -> Any:
    check_trailing(x, shape, weight=weight, bias=bias)
    check_dtype("native_layer_norm_backward", x, "bias", bias)
    like = bias if weight is None else weight
    return _backward(grad, x, weight, like, mean, rstd, "layer", len(shape), needs)


@composite(
    "rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None)"
    " -> Tensor"
)
def rms_norm(x: Tensor, shape: Shape, weight: Any, eps: float | None) -> Any:
    check_trailing(x, shape, weight=weight)
    dtype = x._rl_dtype
    if eps is None:
        eps = 2.0**-52 if dtype._compute.to_real() is dtypes.float64 else 2.0**-23
    if dtype.is_complex:
        dims = tuple(range(-len(shape), 0))
        y = x * ((x * x).mean(dims, True) + eps).rsqrt()
        return y if weight is None else y * weight
    if weight is not None and weight._rl_dtype is not dtype:
        weight = weight.to(dtype._compute)
    return normalize.apply(x, weight, None, None, None, None, "rms", len(shape), eps)[0]


def run_group_norm(
    x: Tensor, groups: int, weight: Any, bias: Any, eps: float, mask: Tensor | None = None
) -> Any:
    """The output, the mean and the inverse deviation."""
    check_channels("group_norm", x)
    if groups <= 0:
        raise RuntimeError(f"Expected num groups to be greater than 0, got {groups}")
    if x._rl_shape[1] % groups:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input of "
            f"shape {list(x.shape)} and num_groups={groups}"
        )
    for role, t in (("weight", weight), ("bias", bias)):
        if t is not None and t._rl_shape != x._rl_shape[1:2]:
            raise RuntimeError(
                f"Expected {role} to be a vector of size equal to the number of channels in input, "
                f"but got {role} of shape {list(t.shape)} and input of shape {list(x.shape)}"
            )
    return normalize.apply(x, weight, bias, mask, None, None, "group", groups, eps)[:3]


@composite(
    "group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, "
    "float eps=1e-05, bool cudnn_enabled=True) -> Tensor"
)
def group_norm(x: Tensor, groups: int, weight: Any, bias: Any, eps: float, cudnn: bool) -> Any:
    return choose_backend(x, cudnn).group_norm(x, groups, weight, bias, eps)[0]


def _as_sizes(x: Tensor, samples: int, channels: int, positions: int) -> Tensor:
    if min(samples, channels, positions) < 0:
        raise RuntimeError(
            f"native_group_norm: N, C and HxW cannot be negative, but got {samples}, {channels} "
            f"and {positions}"
        )
    fits = x.shape[:2] == (samples, channels) and math.prod(x.shape[2:]) == positions
    return x if fits else x.reshape(samples, channels, positions)


_SIZES = "SymInt N, SymInt C, SymInt HxW, int group"


@composite(
    f"native_group_norm(Tensor input, Tensor? weight, Tensor? bias, {_SIZES}, float eps)"
    f" -> {_THREE}"
)
def native_group_norm(
    x: Tensor, weight: Any, bias: Any, n: int, c: int, positions: int, groups: int, eps: float
) -> Any:
    shaped = _as_sizes(x, n, c, positions)
    out, *statistics = run_group_norm(shaped, groups, weight, bias, eps)
    out = out if out.shape == x.shape else out.reshape(x.shape)
    return _as_native((out, *group_statistics.apply(shaped, *statistics)), weight, bias)


@composite(
    "native_group_norm_backward(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, "
    f"Tensor? weight, {_SIZES}, bool[3] output_mask) -> {_THREE}"
)
def native_group_norm_backward(
    grad: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, weight: Any, n: int, c: int,
    positions: int, groups: int, needs: Any,
) -> Any:  # fmt: skip
    grad, shaped = (_as_sizes(t, n, c, positions) for t in (grad, x))
    x_grad, *affine = _backward(grad, shaped, weight, weight, mean, rstd, "group", groups, needs)
    return x_grad if x_grad is None else x_grad.reshape(x.shape), *affine


NATIVE = Backend(
    0,
    run_batch_norm,
    native_batch_norm_backward.apply,
    run_instance_norm,
    native_layer_norm.apply,
    run_group_norm,
)
_BACKENDS = {NATIVE.number: NATIVE}

for _op, _doc in [
    (batch_norm, "Normalize each channel over the batch, or by its running statistics."),
    (instance_norm, "Normalize each channel of each sample."),
    (layer_norm, "Normalize over the trailing dimensions."),
    (group_norm, "Normalize each sample's groups of channels."),
    (rms_norm, "Divide by the root mean square of the trailing dimensions."),
    (native_batch_norm, "`batch_norm`, with the mean and inverse deviation of a training batch."),
    (native_layer_norm, "`layer_norm`, with the mean and inverse deviation."),
    (native_group_norm, "`group_norm`, with the mean and inverse deviation."),
    (batch_norm_update_stats, "Update running statistics; return the mean and biased variance."),
    (batch_norm_impl_index, "`native_batch_norm`, with a reserve and the backend's index."),
]:
    publish_op(_op, _doc)
