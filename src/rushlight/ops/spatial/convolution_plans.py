"""A short cut for a plain convolution whose operands lie as they did in an earlier call.

A kernel evicts the interpreter from the cache, so checking and planning again would add a tenth to
each layer of a network that sees one image.
"""

from __future__ import annotations

from typing import Any

from ...core.history import record
from ...core.state import local
from ...core.tensor import Tensor, allocate
from ..convolution import convolve, kernels

_MOST_PLANS = 1024
_plans: dict[Any, Any] = {}


def _key(x: Tensor, w: Tensor, bias: Any, settings: tuple[Any, ...]) -> Any:
    """All that the checks and the plan depend on, or None if the call needs the general route."""
    key = [settings]
    for t in (x, w) if bias is None else (x, w, bias):
        if not (isinstance(t, Tensor) and t._rl_plain and t._rl_array is not None):
            return None
        key.append((t._rl_shape, t._rl_strides, t._rl_dtype))
    *spacing, groups = settings
    for values in (*spacing, (groups,)):
        if type(values) is not tuple or set(map(type, values)) != {int}:
            return None
    return tuple(key)


def convolve_plainly(x: Tensor, w: Tensor, bias: Any, *settings: Any) -> Any:
    """`convolve`, given its stride, padding, dilation and groups."""
    state = local.state
    key = _key(x, w, bias, settings) if state.plain else None
    if plan := _plans.get(key):
        spec, normalized, run, zeros = plan
        out, shifts = allocate(spec), zeros if bias is None else bias._rl_array
        run(out._rl_array, x._rl_array, w._rl_array, shifts)
        if state.grad_enabled and (
            x._rl_requires_grad
            or w._rl_requires_grad
            or (bias is not None and bias._rl_requires_grad)
        ):
            record(convolve, (x, w, bias, *normalized), out)
        return out
    args = convolve.bind(x, w, bias, *settings[:3], False, (0,), settings[3])
    out = convolve.apply(*args)
    if key is not None and key not in _plans and x._rl_array.size and out._rl_array.size:
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        found = kernels().prepared(out._rl_array, x._rl_array, w._rl_array, (*args[3:6], args[8]))
        _plans[key] = found and (convolve.meta_rule(*args), args[3:], *found)
    return out
