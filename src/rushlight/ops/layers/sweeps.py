"""A recurrent layer's pass over a sequence as one op each way: the short cut for a loop of steps.

Besides the ops that it spares, it takes the weight's gradient in one product, not one a step.
"""

from __future__ import annotations

from typing import Any

from ...core import dtypes
from ...core.op import Fused
from ...core.state import local
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ...kernels import recurrence as kernels
from ..linear import linear
from ..namespace import FUNCTIONS

_SMALLEST = 512  # gates in all; fewer are not worth compiling a kernel for


def _has_kernel(dtype: dtypes.dtype) -> bool:
    return dtype in (dtypes.float32, dtypes.float64) and casts.compiled(dtype._numpy)


def applies(fresh: Tensor, *others: Tensor | None) -> bool:
    dtype = fresh._rl_dtype
    alike = all(t is None or (t._rl_plain and t._rl_dtype is dtype) for t in (fresh, *others))
    return local.state.plain and alike and _has_kernel(dtype) and fresh.numel() >= _SMALLEST


def _shapes(mode: str, fresh: Tensor, weight: Tensor) -> dict[str, tuple[int, ...]]:
    if mode not in kernels.GATES or fresh.ndim != 3 or weight.ndim != 2:
        raise RuntimeError(f"no kernel sweeps a {mode} over an input of shape {list(fresh.shape)}")
    (steps, batch, _), width, parts = fresh._rl_shape, weight._rl_shape[1], kernels.STATES[mode]
    gates = kernels.GATES[mode] * width
    return {
        "gates": (steps, batch, gates), "start": (parts, batch, width), "weight": (gates, width),
        "states": (parts, steps + 1, batch, width), "bias": (gates,),
    }  # fmt: skip


def _specs(mode: str, fresh: Tensor, weight: Tensor, others: Any, *results: str) -> Any:
    """Check each (role, tensor) of `others`, and give the spec of each role in `results`."""
    shapes, dtype = _shapes(mode, fresh, weight), fresh._rl_dtype
    for role, t in (("gates", fresh), ("weight", weight), *others):
        fits = t is None or (t._rl_shape == shapes[role] and t._rl_dtype is dtype)
        if not (fits and _has_kernel(dtype)):
            raise RuntimeError(
                f"{mode}: expected the {role} to be float32 or 64 like the input, and of shape "
                f"{list(shapes[role])}, but got {t.dtype} {list(t.shape)}"
            )
    return tuple(Spec(shapes[role], dtype) for role in results)


def _by_gate(mode: str, projection: Tensor) -> Any:
    return projection.chunk(kernels.GATES[mode], -1)


def _sweep_on_ops(fresh: Tensor, start: Tensor, weight: Tensor, bias: Any, mode: str) -> Any:
    states, kept, stack = [start.unbind(0)], [], FUNCTIONS["stack"]
    for step in fresh.unbind(0):
        kept.append(linear(states[-1][0], weight, bias))
        a, b = _by_gate(mode, step), _by_gate(mode, kept[-1])
        states.append(tuple(kernels.next_state(mode, a, b, states[-1])))
    return stack([stack(part) for part in zip(*states)]), stack(kept)


def _sweep_back_on_ops(
    grads: Tensor, fresh: Tensor, kept: Tensor, states: Tensor, weight: Tensor, mode: str
) -> Any:
    stack, cat = FUNCTIONS["stack"], FUNCTIONS["cat"]
    *earlier, carried = grads.unbind(1)
    to_fresh, to_kept = [], []
    for grad, a, b, state in reversed(list(zip(earlier, fresh, kept, states.unbind(1)))):
        first, second, back = kernels.step_gradients(
            mode, _by_gate(mode, a), _by_gate(mode, b), state.unbind(0), carried.unbind(0)
        )
        to_fresh.append(cat(first, -1))
        to_kept.append(cat(second, -1))
        carried = grad + stack([back[0] + to_kept[-1] @ weight, *back[1:]])
    return stack(to_fresh[::-1]), stack(to_kept[::-1]), carried


#: Returns the state before the first step and after each, and the projected hidden states.
sweep = Fused(
    "recurrent_sweep(Tensor fresh, Tensor start, Tensor weight, Tensor? bias, str mode) "
    "-> (Tensor, Tensor)",
    _sweep_on_ops,
    "rushlight",
)
_sweep_back = Fused(
    "recurrent_sweep_backward(Tensor grads, Tensor fresh, Tensor kept, Tensor states, "
    "Tensor weight, str mode) -> (Tensor, Tensor, Tensor)",
    _sweep_back_on_ops,
    "rushlight",
)
sweep.differentiable_results = 1
sweep.kernel(kernels.sweep)
_sweep_back.kernel(kernels.sweep_back)


@sweep.meta
def _(fresh: Tensor, start: Tensor, weight: Tensor, bias: Any, mode: str) -> Any:
    return _specs(mode, fresh, weight, [("start", start), ("bias", bias)], "states", "gates")


@_sweep_back.meta
def _(grads: Tensor, fresh: Tensor, kept: Tensor, states: Tensor, weight: Tensor, mode: str) -> Any:
    others = [("states", grads), ("gates", kept), ("states", states)]
    return _specs(mode, fresh, weight, others, "gates", "gates", "start")


@sweep.joint_vjp("fresh", "start", "weight", "bias")
def _(
    grad: Tensor, needs: Any, fresh: Tensor, weight: Tensor, bias: Any, mode: str, out: Tensor,
    out1: Tensor,
) -> Any:  # fmt: skip
    hidden = out[0, :-1]
    # The saved projections have no history, which a second derivative needs.
    kept = linear(hidden, weight, bias) if local.state.grad_enabled else out1
    to_fresh, to_kept, to_start = _sweep_back.apply(grad, fresh, kept, out, weight, mode)
    rows = to_kept.flatten(0, 1)
    to_weight = rows.t() @ hidden.flatten(0, 1) if needs[2] else None
    return to_fresh, to_start, to_weight, rows.sum(0) if needs[3] else None
