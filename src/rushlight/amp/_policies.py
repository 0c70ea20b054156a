"""Which functions autocast converts the arguments of, and to what.

Note [Autocast]
While a thread has autocast on, the public functions listed here are diverted through `_casting`.
No other function, and none at other times, pays for it. The casts are ordinary ops, made before the
call reaches any layer of dispatch, so autograd, transforms and traces need not know of autocast.

Only users' calls are cast. What an op or a gradient rule calls in turn keeps its precision.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from ..core import arming, dtypes
from ..core.devices import CPU
from ..core.state import local
from ..core.tensor import Tensor

Policy = Callable[[Any, dict[str, Any]], dtypes.dtype | None]

# Each name stands for the function of that name in all of these.
_MODULES = ("rushlight", "rushlight.nn.functional", "rushlight.linalg", "rushlight.fft")
_LOWER = """
    addbmm addmm baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc conv_transpose1d
    conv_transpose2d conv_transpose3d inner linear matmul __matmul__ __rmatmul__ mm multi_dot
    multi_head_attention_forward prelu scaled_dot_product_attention tensordot vecdot
"""
_FLOAT32 = """
    adaptive_avg_pool3d adaptive_max_pool3d adaptive_max_pool3d_with_indices avg_pool3d
    binary_cross_entropy binary_cross_entropy_with_logits cdist cholesky cholesky_ex
    cholesky_inverse cholesky_solve cond cosine_embedding_loss cross_entropy ctc_loss eig eigh
    eigvals eigvalsh fft fft2 fftn fractional_max_pool2d fractional_max_pool2d_with_indices
    fractional_max_pool3d fractional_max_pool3d_with_indices geqrf grid_sample grid_sampler
    grid_sampler_2d grid_sampler_3d hfft hinge_embedding_loss householder_product huber_loss ifft
    ifft2 ifftn ihfft inv inv_ex inverse irfft irfft2 irfftn kl_div l1_loss lstsq lu lu_solve
    margin_ranking_loss matrix_rank max_pool3d max_unpool1d max_unpool2d max_unpool3d mse_loss
    multi_margin_loss multilabel_margin_loss nanquantile nll_loss orgqr ormqr pinverse
    poisson_nll_loss polar prod qr quantile rfft rfft2 rfftn smooth_l1_loss soft_margin_loss solve
    stft svd svdvals tensorinv tensorsolve trace triangular_solve triplet_margin_loss
    view_as_complex
"""
_WIDEST = "cat concat concatenate gru gru_cell index_copy lstm lstm_cell stack"


def _is_eligible(t: Any) -> bool:
    if not isinstance(t, Tensor):
        return False
    dtype = t._rl_dtype
    return dtype.is_floating_point and dtype is not dtypes.float64 and t.device is CPU


def _operands(args: Any, kwargs: dict[str, Any]) -> list[Tensor]:
    values = (*args, *kwargs.values())
    flat = (t for v in values for t in (v if isinstance(v, list | tuple) else (v,)))
    return list(filter(_is_eligible, flat))


def _lower(args: Any, kwargs: dict[str, Any]) -> dtypes.dtype:
    dtype: dtypes.dtype = local.state.autocast
    return dtype


def _float32(args: Any, kwargs: dict[str, Any]) -> dtypes.dtype:
    return dtypes.float32


def _widest(args: Any, kwargs: dict[str, Any]) -> dtypes.dtype | None:
    return dtypes.float32 if len({t._rl_dtype for t in _operands(args, kwargs)}) > 1 else None


def _for_einsum(args: Any, kwargs: dict[str, Any]) -> dtypes.dtype | None:
    """Lower only an equation that sums products, as only that one is a matrix product."""
    if len(_operands(args, kwargs)) < 2:
        return None
    if isinstance(args[0], str):
        inputs, arrow, output = args[0].partition("->")
        shared = {c for c in inputs if c.isalpha() and inputs.count(c) > 1}
        if not shared - set(output if arrow else ""):
            return None
    return _lower(args, kwargs)


def _for_pad(args: Any, kwargs: dict[str, Any]) -> dtypes.dtype | None:
    given = dict(zip(("input", "pad", "mode"), args)) | kwargs
    mode = given.get("mode")
    widened = mode == "replicate" or (mode == "reflect" and len(given.get("pad", ())) < 6)
    return dtypes.float32 if widened else None


def _cast_weight(t: Tensor, dtype: dtypes.dtype, copies: dict[Any, Any]) -> Tensor:
    """A leaf's copy serves until the leaf is written to, or the outermost block ends."""
    key, stamp = (id(t), dtype, local.state.grad_enabled), t._rl_counter[0]
    held = copies.get(key)
    if held is None or held[1] != stamp or held[2] is not t._rl_array:
        held = copies[key] = t, stamp, t._rl_array, t.to(dtype)
    copy: Tensor = held[3]
    return copy


def _cast(value: Any, dtype: dtypes.dtype, done: dict[int, Tensor]) -> Any:
    if type(value) is list or type(value) is tuple:
        return type(value)(_cast(item, dtype, done) for item in value)
    if not _is_eligible(value) or value._rl_dtype is dtype:
        return value
    # One tensor given twice comes back as one, since attention tests `query is key`.
    if id(value) not in done:
        state = local.state
        is_weight = value._rl_requires_grad and value._rl_edge is None and value._rl_view is None
        usual = value._rl_plain and state.tracking and not state.intercepted
        if is_weight and usual and state.cast_weights is not None:
            done[id(value)] = _cast_weight(value, dtype, state.cast_weights)
        else:
            done[id(value)] = value.to(dtype)
    return done[id(value)]


def _casting(entry: arming.Entry, policy: Policy) -> Callable[..., Any]:
    compute = entry.compute

    def call(*args: Any, **kwargs: Any) -> Any:
        casts = local.state.autocast is not None and kwargs.get("out") is None
        if casts and entry.serves_user(sys._getframe(1)) and (dtype := policy(args, kwargs)):
            done: dict[int, Tensor] = {}
            args = _cast(args, dtype, done)
            kwargs = {name: _cast(value, dtype, done) for name, value in kwargs.items()}
        return compute(*args, **kwargs)

    return call


@cache
def diversions() -> dict[arming.Entry, Callable[..., Any]]:
    """What does each listed function's work while autocast is on."""
    policies: dict[str, Policy] = {"einsum": _for_einsum, "pad": _for_pad}
    for names, policy in ((_LOWER, _lower), (_FLOAT32, _float32), (_WIDEST, _widest)):
        policies |= dict.fromkeys(names.split(), policy)
    spaces = [vars(Tensor), *(vars(importlib.import_module(name)) for name in _MODULES)]
    entries = (
        (arming.ENTRIES.get(space.get(name)), policy)
        for name, policy in policies.items()
        for space in spaces
    )
    return {entry: _casting(entry, policy) for entry, policy in entries if entry}
