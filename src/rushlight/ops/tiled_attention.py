"""Attention as one op each way: the short cut that never holds the whole matrix of weights.

`tiled` takes operands as `kernels.attention` describes them. `packed` takes the one projection
that self-attention makes of its input, and so spares the views of it, and joining their gradients.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.generator import default_generator
from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor, allocate, from_array, wrap
from ..kernels import buffers, casts
from ..kernels.twister import LOCK, WORDS
from .attention_weights import shared_heads, weights_of
from .namespace import FUNCTIONS

_SMALLEST = 1024  # multiply-adds for the scores; fewer are not worth compiling a kernel for
_OPTIONS = "Tensor? mask, Tensor? drawn, float scale, bool causal, float drop"


@cache
def _kernels() -> Any:
    from ..kernels.attention import launch

    return launch


def applies(first: Tensor, *others: Tensor | None) -> bool:
    """Whether there is a kernel, and nothing but autograd can see the call."""
    state = local.state
    if not state.unobserved and state.intercepted:
        return False
    for t in (first, *others):
        if t is not None and not t._rl_is_concrete():
            return False
    return casts.compiled_float(first._rl_dtype._numpy)


def pays(products: int, drop: float) -> bool:
    # The draws are made outside any op, where a graph would keep the first ones for ever.
    return products >= _SMALLEST and 0 <= drop < 1 and not (drop and local.state.tracer)


def _fits(q: Any, k: Any, v: Any, dtype: dtypes.dtype, mask: Tensor | None) -> bool:
    """Whether the kernels take operands of these shapes."""
    if not (len(q) == len(k) == len(v) == 4 and k[:3] == v[:3] and q[0] == k[0] and q[3] == k[3]):
        return False
    if 0 in q or 0 in v or q[1] % k[1]:
        return False
    if mask is None:
        return True
    shape, kind = mask._rl_shape, mask._rl_dtype
    return (
        len(shape) == 4
        and shape[0] in (1, q[0]) and shape[1] in (1, q[1])
        and shape[2] in (1, q[2]) and shape[3] in (1, k[2])
        and (kind is dtypes.bool_ or kind is dtype or kind is dtypes.float32)
    )  # fmt: skip


def _stats_spec(
    shapes: Any, dtype: dtypes.dtype, mask: Any, drawn: Any, drop: float, *alike: Tensor
) -> Spec:
    """Check the operands of any op here. This is the last guard before the kernels."""
    q, k, v = shapes
    fits = casts.compiled_float(dtype._numpy) and _fits(q, k, v, dtype, mask) and 0 <= drop < 1
    if fits and drawn is not None:
        known = drawn._rl_shape in ((WORDS + 1,), (*q[:3], -(-k[2] // 32)))
        fits = known and drawn._rl_dtype is dtypes.int32 and drawn.is_contiguous()
    if not fits or any(t._rl_dtype is not dtype for t in alike):
        raise RuntimeError(f"tiled attention: no kernel takes {dtype} operands of shapes {shapes}")
    return Spec((*q[:2], 2, q[2]), dtype._compute)


def _check_saved(grad: Tensor, out: Tensor, stats: Tensor, shape: Any, spec: Spec) -> None:
    given = grad._rl_shape, out._rl_shape, stats._rl_shape, stats._rl_dtype
    if given != (shape, shape, spec.shape, spec.dtype):
        raise RuntimeError(f"tiled attention: the gradient and saved results do not fit: {given}")


def _mask_spec(mask: Any, needed: bool, dtype: dtypes.dtype) -> Spec | None:
    return Spec(mask._rl_shape, dtype) if needed and mask is not None else None


def _outline(t: Tensor) -> np.ndarray:
    """An array of its shape and dtype, for which `compile` need not compute its values."""
    if t._rl_pending:
        return np.broadcast_to(np.empty((), t._rl_dtype._numpy), t._rl_shape)
    array: np.ndarray = t._rl_array
    return array


def _draw(q: np.ndarray, v: np.ndarray, drop: float) -> Tensor | None:
    if not drop:
        return None
    with LOCK:
        return from_array(_kernels().draw(default_generator._stream, q, v, drop))


def _factors(drawn: Tensor, weights: Tensor, drop: float) -> Tensor:
    """What dropout multiplies the weights by."""
    kept = _kernels().kept_weights(drawn._rl_array, weights._rl_shape, drop)
    return from_array(kept).to(weights.dtype) / (1 - drop)


def _weights_on_ops(q: Tensor, k: Tensor, mask: Any, scale: float, causal: bool) -> Tensor:
    weights, blind = weights_of(q, k, mask, causal, scale)
    return weights if blind is None else weights.masked_fill(blind, 0)


def _widened(q: Tensor, *others: Tensor) -> list[Tensor]:
    return [shared_heads(t.to(q.dtype._compute), q.shape[1]) for t in (q, *others)]


def _on_ops(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, drawn: Any, scale: float, causal: bool,
    drop: float, like_query: bool = False,
) -> Any:  # fmt: skip
    q, k, v = _widened(query, key, value)
    weights = _weights_on_ops(q, k, mask, scale, causal)
    weights = weights if drawn is None else weights * _factors(drawn, weights, drop)
    return weights.matmul(v).to(query.dtype), None


def _backward_on_ops(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor, stats: Tensor, mask: Any,
    drawn: Any, scale: float, causal: bool, drop: float, needs: Any,
) -> Any:  # fmt: skip
    q, k, v, grad = _widened(query, key, value, grad)
    weights = used = _weights_on_ops(q, k, mask, scale, causal)
    slopes = grad.matmul(v.mT)
    if drawn is not None:
        factors = _factors(drawn, weights, drop)
        used, slopes = weights * factors, slopes * factors
    slopes = weights * (slopes - (weights * slopes).sum(-1, True))

    def by_group(t: Tensor) -> Tensor:
        return t.unflatten(1, (key.shape[1], -1)).sum(2)

    return (
        slopes.matmul(k) * scale if needs[0] else None,
        by_group(slopes.mT.matmul(q)) * scale if needs[1] else None,
        by_group(used.mT.matmul(grad)) if needs[2] else None,
        slopes.sum_to_size(mask.shape) if needs[3] else None,
    )


#: Returns the result, and what the backward needs of each query. `like_query` lays it out so.
tiled = Fused(
    f"tiled_attention(Tensor query, Tensor key, Tensor value, {_OPTIONS}, bool like_query) "
    "-> (Tensor, Tensor)",
    _on_ops,
    "rushlight",
)
#: Returns the wanted gradients of the query, key, value and mask, unrounded.
_tiled_backward = Fused(
    "tiled_attention_backward(Tensor grad, Tensor query, Tensor key, Tensor value, Tensor out, "
    f"Tensor stats, {_OPTIONS}, bool[4] needs) -> (Tensor, Tensor, Tensor, Tensor)",
    _backward_on_ops,
    "rushlight",
)


def strides_like(t: Tensor) -> Any:
    """Dense strides in the order of those of `t`, with neighbouring features."""
    if t._rl_strides is None or t._rl_strides[-1] != 1:
        return None
    strides = geometry.dense_strides_like(t._rl_shape, t._rl_strides)
    return strides if strides and strides[-1] == 1 else None


@tiled.meta
def _(
    q: Tensor, k: Tensor, v: Tensor, mask: Any, drawn: Any, scale: float, causal: bool, drop: float,
    like_query: bool,
) -> Any:  # fmt: skip
    dtype = q._rl_dtype
    stats = _stats_spec((q._rl_shape, k._rl_shape, v._rl_shape), dtype, mask, drawn, drop, k, v)
    shape = q._rl_shape[:3] + v._rl_shape[3:]
    return Spec(
        shape, dtype, strides_like(q) if like_query and shape == q._rl_shape else None
    ), stats


@tiled.kernel
def _(results: Any, q: Any, k: Any, v: Any, mask: Any, drawn: Any, *options: Any) -> None:
    _kernels().forward(*results, q, k, v, mask, drawn, options[:3])


@tiled.joint_vjp("query", "key", "value", "mask")
def _(
    grad: Tensor, needs: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, drawn: Any,
    scale: float, causal: bool, drop: float, out: Tensor, out1: Tensor,
) -> Any:  # fmt: skip
    options = mask, drawn, scale, causal, drop
    return _tiled_backward.apply(grad, query, key, value, out, out1, *options, tuple(needs))


@_tiled_backward.meta
def _(
    grad: Tensor, q: Tensor, k: Tensor, v: Tensor, out: Tensor, stats: Tensor, mask: Any,
    drawn: Any, scale: float, causal: bool, drop: float, needs: Any,
) -> Any:  # fmt: skip
    shapes = q._rl_shape, k._rl_shape, v._rl_shape
    spec = _stats_spec(shapes, q._rl_dtype, mask, drawn, drop, k, v, grad, out)
    _check_saved(grad, out, stats, shapes[0][:3] + shapes[2][3:], spec)
    specs = [
        Spec(t._rl_shape, spec.dtype, strides_like(t)) if needed else None
        for t, needed in zip((q, k, v), needs)
    ]
    return *specs, _mask_spec(mask, needs[3], spec.dtype)


@_tiled_backward.kernel
def _(
    results: Any, grad: Any, q: Any, k: Any, v: Any, out: Any, stats: Any, mask: Any, drawn: Any,
    *options: Any,
) -> None:  # fmt: skip
    _kernels().backward(results, grad, q, k, v, mask, drawn, out, stats, options[:3])


def attend(
    q: Tensor, k: Tensor, v: Tensor, mask: Any, scale: float, causal: bool, drop: float,
    like_query: bool,
) -> Tensor:  # fmt: skip
    """Attention on operands that `applies` accepts and that have the kernels' shapes."""
    drawn = _draw(_outline(q), _outline(v), drop) if drop else None
    out: Tensor = tiled.apply(q, k, v, mask, drawn, scale, causal, drop, like_query)[0]
    return out


def directly(
    q: Any, k: Any, v: Any, mask: Any, drop: Any, causal: Any, scale: Any, grouped: Any
) -> Tensor | None:
    """The result for a call that has the kernels' shapes as it stands, or None for any other.

    Generating text makes one for each layer and token, so without gradients it goes past the ops.
    """
    state, wanted = local.state, False
    if not (state.plain and type(q) is type(k) is type(v) is Tensor and type(causal) is bool):
        return None
    for t in (q, k, v) if mask is None else (q, k, v, mask):
        if type(t) is not Tensor or t._rl_array is None:
            return None
        wanted = wanted or t._rl_requires_grad
    shape, dtype, keys, values = q._rl_shape, q._rl_dtype, k._rl_shape, v._rl_shape
    if not (k._rl_dtype is v._rl_dtype is dtype and _fits(shape, keys, values, dtype, mask)):
        return None
    if scale is None:
        scale = shape[3] ** -0.5
    usual = type(scale) is float and type(drop) in (int, float) and (grouped or shape[1] == keys[1])
    if not (
        usual and pays(q._rl_array.size * keys[2], drop) and casts.compiled_float(dtype._numpy)
    ):
        return None
    like_query = shape[3] == values[3] and not (drop or (mask is not None and mask.requires_grad))
    if drop or (wanted and state.grad_enabled):
        return attend(q, k, v, mask, scale, causal, float(drop), like_query)
    shape = shape[:3] + values[3:]
    if like_query and shape[2] > 1:
        out = allocate(Spec(shape, dtype, strides_like(q)))
    else:
        out = wrap(buffers.empty(shape, dtype._numpy), shape, dtype)
    operands = q._rl_array, k._rl_array, v._rl_array, mask if mask is None else mask._rl_array
    _kernels().forward(out._rl_array, None, *operands, None, (scale, causal, 0.0))
    return out


def _unpacked(x: Any, roles: int, heads: int, batch_first: bool) -> Any:
    """An array or tensor of `roles` projections as (roles, batch, heads, length, features)."""
    x = x.reshape(*x.shape[:2], roles, heads, -1)
    order = (2, 0, 3, 1, 4) if batch_first else (2, 1, 3, 0, 4)
    return x.transpose(order) if isinstance(x, np.ndarray) else x.permute(order)


def _repacked(parts: Any, batch_first: bool) -> Tensor:
    order = (1, 3, 0, 2, 4) if batch_first else (3, 1, 0, 2, 4)
    joined: Tensor = FUNCTIONS["stack"](parts).permute(order).flatten(2)
    return joined


def _packed_on_ops(x: Tensor, heads: int, batch_first: Any, *options: Any) -> Any:
    out, _ = _on_ops(*_unpacked(x, 3, heads, batch_first[0]), *options)
    return _repacked([out], batch_first[1]), None


def _packed_backward_on_ops(
    grad: Tensor, x: Tensor, out: Tensor, stats: Tensor, heads: int, batch_first: Any, *rest: Any
) -> Any:
    *options, needs_mask = rest
    operands = *_unpacked(grad, 1, heads, batch_first[1]), *_unpacked(x, 3, heads, batch_first[0])
    needs = True, True, True, needs_mask
    *parts, to_mask = _tiled_backward.body(*operands, out, stats, *options, needs)
    return _repacked(parts, batch_first[0]), to_mask


#: The input and the result are (length, batch, features), each unless `batch_first` says.
packed = Fused(
    f"packed_attention(Tensor input, int heads, bool[2] batch_first, {_OPTIONS}) "
    "-> (Tensor, Tensor)",
    _packed_on_ops,
    "rushlight",
)
_packed_backward = Fused(
    "packed_attention_backward(Tensor grad, Tensor input, Tensor out, Tensor stats, int heads, "
    f"bool[2] batch_first, {_OPTIONS}, bool needs_mask) -> (Tensor, Tensor)",
    _packed_backward_on_ops,
    "rushlight",
)
tiled.differentiable_results = packed.differentiable_results = 1
tiled.node_name = packed.node_name = "ScaledDotProductFlashAttentionForCpuBackward0"


def _packed_specs(
    x: Tensor, heads: int, batch_first: Any, mask: Any, drawn: Any, drop: float, *alike: Tensor
) -> tuple[Spec, Spec]:
    shape = x._rl_shape
    each: tuple[int, ...] = ()
    if len(shape) == 3 and heads > 0 and shape[2] % (3 * heads) == 0:
        batch, length = shape[:2] if batch_first[0] else shape[1::-1]
        each = batch, heads, length, shape[2] // (3 * heads)
    stats = _stats_spec((each,) * 3, x._rl_dtype, mask, drawn, drop, *alike)
    outer = shape[:2] if batch_first[0] == batch_first[1] else shape[1::-1]
    return Spec((*outer, shape[2] // 3), x._rl_dtype), stats


@packed.meta
def _(
    x: Tensor, heads: int, batch_first: Any, mask: Any, drawn: Any, scale: float, causal: bool,
    drop: float,
) -> Any:  # fmt: skip
    return _packed_specs(x, heads, batch_first, mask, drawn, drop)


@packed.kernel
def _(
    results: Any, x: Any, heads: int, batch_first: Any, mask: Any, drawn: Any, *options: Any
) -> None:
    out, parts = (
        _unpacked(results[0], 1, heads, batch_first[1]),
        _unpacked(x, 3, heads, batch_first[0]),
    )
    _kernels().forward(out[0], results[1], parts[0], parts[1], parts[2], mask, drawn, options)


@packed.joint_vjp("input", "mask")
def _(
    grad: Tensor, needs: Any, input: Tensor, heads: int, batch_first: Any, mask: Any, drawn: Any,
    scale: float, causal: bool, drop: float, out: Tensor, out1: Tensor,
) -> Any:  # fmt: skip
    options = heads, batch_first, mask, drawn, scale, causal, drop
    return _packed_backward.apply(grad, input, out, out1, *options, needs[1])


@_packed_backward.meta
def _(
    grad: Tensor, x: Tensor, out: Tensor, stats: Tensor, heads: int, batch_first: Any, mask: Any,
    drawn: Any, scale: float, causal: bool, drop: float, needs_mask: bool,
) -> Any:  # fmt: skip
    result, spec = _packed_specs(x, heads, batch_first, mask, drawn, drop, grad, out)
    _check_saved(grad, out, stats, result.shape, spec)
    return Spec(x._rl_shape, spec.dtype), _mask_spec(mask, needs_mask, spec.dtype)


@_packed_backward.kernel
def _(
    results: Any, grad: Any, x: Any, out: Any, stats: Any, heads: int, batch_first: Any, mask: Any,
    drawn: Any, *options: Any,
) -> None:  # fmt: skip
    totals, parts = (_unpacked(t, 3, heads, batch_first[0]) for t in (results[0], x))
    grad, out = (_unpacked(t, 1, heads, batch_first[1])[0] for t in (grad, out))
    _kernels().backward((*totals, results[1]), grad, *parts, mask, drawn, out, stats, options[:3])


def attend_to_self(
    x: Tensor, heads: int, batch_first: Any, mask: Any, causal: bool, drop: float
) -> Tensor:
    """`packed` attention, on operands that `applies` accepts."""
    drawn, scale = None, 1 / math.sqrt(x._rl_shape[2] // (3 * heads))
    if drop:
        q, _, v = _unpacked(_outline(x), 3, heads, batch_first[0])
        drawn = _draw(q, v, drop)
    out: Tensor = packed.apply(x, heads, batch_first, mask, drawn, scale, causal, drop)[0]
    return out
