"""Products and look-ups on int8, float8 and int4 tensors.

At the level of ATen a quantized tensor is just its values, so autograd and the transforms need no
rules for it. Inputs are quantized a level above, where a call of a layer is still whole.
"""

from __future__ import annotations

import math
from typing import Any

from ..autograd import Function
from ..core import dtypes
from ..core.arming import ENTRIES
from ..core.overriding import ORDINARY
from ..core.state import local
from ..core.tensor import Tensor
from ..nn import functional as F
from ..nn.functional.linear_maps import padding_row
from ..ops import quantized as ops
from ..ops.advanced_indexing import POSITION_DTYPES
from ..ops.namespace import FUNCTIONS
from ._handlers import FUNCTIONS as HANDLERS
from ._handlers import as_usual
from ._operators import aten, handles
from ._tensors import QuantizedTensor

_AUTOCAST_FROM = (dtypes.float32, dtypes.bfloat16, dtypes.float16)
#: Our own classes that have been seen to give `F.linear` to `_linear`.
_HANDLED_HERE: set[type] = set()
HANDLERS.assumptions.append(_HANDLED_HERE)


def _product(x: Tensor, w: Any, bias: Tensor | None, transpose: bool, dynamic: bool) -> Any:
    """`x @ w + bias`, or with `w` transposed."""
    along_rows = transpose != bool(w.transposed)
    rounding = w.activation_dtype if dynamic and along_rows else None
    scale_dims = 1 if w.activations_per_row else len(x._rl_shape)
    fused = bias is None or bias._rl_shape == (w._rl_shape[not transpose],)
    codes = w.qdata
    if x._rl_requires_grad and codes._rl_counter is not w._rl_counter:
        # Autograd saves the codes in place of `w`, and must notice a write to that.
        codes = codes.detach()
        codes._rl_counter = w._rl_counter
    out = ops.planned_matmul(
        x, codes, w.scale, w.zero_point, bias if fused else None, along_rows, rounding, scale_dims
    )
    return out if fused else out + bias


class _WeightGradient(Function):
    """Passes on `x @ w.T`, and gives `w` the gradient that its values would get."""

    generate_vmap_rule = True

    @staticmethod
    def forward(product: Tensor, x: Tensor, w: Tensor) -> Tensor:
        return product.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        rows = (t.reshape(math.prod(t.shape[:-1]), t.shape[-1]) for t in (grad, *ctx.saved_tensors))
        return grad, None, next(rows).t() @ next(rows)

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *others: Any) -> Tensor:
        return tangent


def _has_no_tangent(w: Any) -> bool:
    """Whether `w` is quantized, and forward mode would lose nothing if its parts stood for it."""
    return isinstance(w, QuantizedTensor) and getattr(w._rl_extras, "tangent", None) is None


def _layer(x: Any, w: Any, bias: Any, transpose: bool) -> Any:
    """`_product` as a layer computes it, or None to leave these arguments to ATen's ops."""
    usual = isinstance(x, Tensor) and (bias is None or isinstance(bias, Tensor))
    if not (usual and _has_no_tangent(w)):
        return None
    if (lower := local.state.autocast) and x._rl_dtype in _AUTOCAST_FROM:
        x = x.to(lower)
    out = _product(x, w, bias, transpose, True)
    if w._rl_requires_grad and local.state.grad_enabled:
        return _WeightGradient.apply(out, x, w if transpose else w.t())
    return out


def _linear_arguments(input: Any, weight: Any, bias: Any = None) -> tuple[Any, Any, Any]:
    return input, weight, bias


@QuantizedTensor.implements(F.linear)
def _linear(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    cls = types[0]
    if cls.__module__ == "rushlight.quant" and HANDLERS[cls].get(func) is _linear:
        _HANDLED_HERE.add(cls)
    out = _layer(*_linear_arguments(*args, **kwargs), True)
    return as_usual(func, types, args, kwargs) if out is None else out


def _plain_linear(args: tuple[Any, ...]) -> Any:
    """`_linear`, for a weight-only layer that needs no gradient. Finding it takes ten calls."""
    if len(args) != 3:
        return None
    (x, w, bias), state = args, local.state
    if type(w) not in _HANDLED_HERE or type(x) is not Tensor or not state.plain or state.autocast:
        return None
    if bias is not None and (type(bias) not in ORDINARY or not isinstance(bias, Tensor)):
        return None
    if w.transposed or w.activation_dtype or x._rl_requires_grad or not _has_no_tangent(w):
        return None
    if w._rl_requires_grad or (bias is not None and bias._rl_shape != w._rl_shape[:1]):
        return None
    scale_dims = 1 if w.activations_per_row else len(x._rl_shape)
    return ops.planned_matmul(x, w.qdata, w.scale, w.zero_point, bias, True, None, scale_dims)


ENTRIES[F.linear].shortcut = _plain_linear


@QuantizedTensor.implements([FUNCTIONS["matmul"], Tensor.matmul])
def _(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    out = _layer(args[0], args[1], None, False) if len(args) == 2 and not kwargs else None
    return as_usual(func, types, args, kwargs) if out is None else out


@handles(aten.mm.default)
def _mm(a: Tensor, b: Tensor) -> Any:
    if len(a._rl_shape) != 2 or len(b._rl_shape) != 2:
        return None
    if isinstance(b, QuantizedTensor):
        return _product(a, b, None, False, False)
    return _product(b.t(), a, None, True, False).t().contiguous()


@handles(aten.addmm.default)
def _(bias: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any) -> Any:
    if not any(isinstance(t, QuantizedTensor) for t in (a, b)) or (out := _mm(a, b)) is None:
        return None
    out = out if alpha == 1 else out * alpha
    return out if beta == 0 else out.add(bias.to(out.dtype).expand(out.shape), alpha=beta)


def _rows(w: Any, dim: int, index: Tensor) -> Any:
    if not isinstance(w, QuantizedTensor) or dim != bool(w.transposed):
        return None
    return ops.dequantize.apply(*w._parts, index, w._rl_dtype)


def _plain_look_up(
    input: Any,
    weight: Any,
    padding_idx: Any = None,
    max_norm: Any = None,
    norm_type: Any = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Any:
    """`F.embedding` as one op, or None to leave these arguments to `index_select`."""
    if not (isinstance(input, Tensor) and input._rl_dtype in POSITION_DTYPES):
        return None
    if not _has_no_tangent(weight) or weight._rl_requires_grad:
        return None
    padding_row(padding_idx, weight._rl_shape[0])  # checks it
    return _rows(weight, 0, input) if max_norm is None else None


@QuantizedTensor.implements(F.embedding)
def _(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    out = _plain_look_up(*args, **kwargs)
    return as_usual(func, types, args, kwargs) if out is None else out


@QuantizedTensor.implements(F.embedding_bag)
def _(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """Pools a table of just the rows that are named, unless that would be the larger."""
    (input, weight), padding_idx = args, kwargs["padding_idx"]
    few = isinstance(input, Tensor) and isinstance(weight, Tensor) and input.numel() < len(weight)
    rows = _plain_look_up(input, weight, None, kwargs["max_norm"]) if few else None
    if rows is None:
        return as_usual(func, types, args, kwargs)
    count, table = input.numel(), rows.reshape(input.numel(), weight._rl_shape[1])
    places = FUNCTIONS["arange"](count, dtype=input.dtype, device=input.device).view(input.shape)
    if padding_idx is not None:
        is_padding = input == padding_row(padding_idx, len(weight))
        table, places = F.pad(table, (0, 0, 0, 1)), places.masked_fill(is_padding, count)
        kwargs = kwargs | {"padding_idx": count}
    return as_usual(func, types, (places, table), kwargs)


@handles(aten.index_select.default)
def _(w: Tensor, dim: int, index: Tensor) -> Any:
    rows = _rows(w, dim, index)
    return rows if rows is None or dim == 0 else rows.t().contiguous()


@handles(aten.index.Tensor)
def _(w: Tensor, indices: list[Any]) -> Any:
    if len(indices) != 1 or indices[0].dtype not in POSITION_DTYPES:
        return None
    index, size = indices[0], w._rl_shape[0]
    return _rows(w, 0, (index + size).where((index < 0) & (index >= -size), index))
