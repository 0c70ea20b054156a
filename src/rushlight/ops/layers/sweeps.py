"""A recurrent layer's pass over sequences as one op each way: the short cut for a loop of steps.

Besides the ops that it spares, it takes each weight's gradient in one product, not one a step.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import ge
from typing import Any

from ...core import dtypes
from ...core.engine import run_backward
from ...core.history import edge_of
from ...core.op import Fused
from ...core.state import local, override
from ...core.tensor import Spec, Tensor, from_array
from ...kernels import casts
from ...kernels import recurrence as kernels
from .steps import State, step_by_step

_SMALLEST = 512  # gates in all; fewer are not worth compiling a kernel for


def _sizes(x: Tensor, sizes: Sequence[int] | None) -> tuple[int, ...]:
    """The rows of each step. A matrix that is not packed is one step."""
    if sizes is not None:
        return tuple(sizes)
    return x._rl_shape[-2:-1] * (x._rl_shape[0] if x.ndim == 3 else 1)


def _specs(
    x: Tensor, hidden: Tensor, cell: Any, w_input: Tensor, w_state: Tensor, b_input: Any,
    b_state: Any, sizes: Any, reverse: bool, mode: str,
) -> Any:  # fmt: skip
    """Those of the results, or None if no kernel takes these operands."""
    shape, dtype, state = x._rl_shape, x._rl_dtype, hidden._rl_shape
    if mode not in kernels.GATES or len(state) != 2 or (cell is None) == (mode == "LSTM"):
        return None
    if not (dtype is dtypes.float32 or dtype is dtypes.float64) or not casts.compiled(dtype._numpy):
        return None
    if len(shape) not in ((2, 3) if sizes is None else (2,)) or 0 in shape or 0 in state:
        return None
    steps, gates, rows = _sizes(x, sizes), kernels.GATES[mode] * state[1], x.numel() // shape[-1]
    if sum(steps) != rows or steps[0] != state[0] or not all(map(ge, steps, (*steps[1:], 1))):
        return None
    shapes = state, state, (gates, shape[-1]), (gates, state[1]), (gates,), (gates,)
    for t, wanted in zip((hidden, cell, w_input, w_state, b_input, b_state), shapes):
        if t is not None and (t._rl_shape != wanted or t._rl_dtype is not dtype):
            return None
    return (
        Spec(shape[:-1] + state[1:], dtype),
        Spec(state, dtype),
        None if cell is None else Spec(state, dtype),
        Spec((rows, gates), dtype),
        Spec((kernels.SAVED[mode], rows, state[1]), dtype),
    )


def _are_plain(*tensors: Tensor | None) -> bool:
    for t in tensors:
        if t is not None and (t._rl_array is None or not t._rl_plain):
            return False
    return local.state.unobserved and not local.state.tracer


def _on_ops(x: Tensor, hidden: Tensor, cell: Any, *rest: Any) -> Any:
    *weights, sizes, reverse, mode = rest
    start, alone = (hidden,) if cell is None else (hidden, cell), sizes is None and x.ndim == 2
    out, final = step_by_step(mode, x[None] if alone else x, sizes, start, weights, reverse)
    return out[0] if alone else out, final[0], None if cell is None else final[1], None, None


#: Returns each step's hidden state, the final hidden state and cell, and what the backward needs.
_sweep = Fused(
    "recurrent_sweep(Tensor input, Tensor hidden, Tensor? cell, Tensor w_input, Tensor w_state, "
    "Tensor? b_input, Tensor? b_state, int[]? sizes, bool reverse, str mode) "
    "-> (Tensor, Tensor, Tensor, Tensor, Tensor)",
    _on_ops,
    "rushlight",
)
_sweep.differentiable_results = 3


@_sweep.meta
def _(*args: Any) -> Any:
    specs = _specs(*args)
    if specs is None:
        given = [(t.dtype, list(t.shape)) for t in args[:7] if t is not None]
        raise RuntimeError(f"recurrent_sweep: no kernel takes a {args[-1]} with operands {given}")
    return specs


@_sweep.kernel
def _(results: Any, x: Any, hidden: Any, cell: Any, *rest: Any) -> None:
    *weights, sizes, reverse, mode = rest
    steps = x.shape[-2:-1] * (len(x) if x.ndim == 3 else 1) if sizes is None else tuple(sizes)
    start = (hidden,) if cell is None else (hidden, cell)
    kernels.sweep(mode, results, x, start, weights, steps, reverse)


def _back_through_steps(grads: Any, needs: Any, operands: Any, options: Any) -> Any:
    """The gradients from ops, which can be differentiated, batched and traced in turn."""
    create_graph = local.state.grad_enabled
    with override(grad_enabled=True):
        # Aliases keep the gradients apart where one operand is, or was computed from, another.
        own = [t.view_as(t) if needed else t for t, needed in zip(operands, needs)]
        pairs = zip(_on_ops(*own, *options), grads)
        roots, seeds = zip(*((edge_of(t), grad) for t, grad in pairs if grad is not None))
    targets = [edge_of(t) if needed else None for t, needed in zip(own, needs)]
    return run_backward(roots, seeds, create_graph, create_graph, targets, accumulate=False)


@_sweep.joint_vjp("input", "hidden", "cell", "w_input", "w_state", "b_input", "b_state")
def _(
    grads: Any, needs: Any, input: Tensor, hidden: Tensor, cell: Any, w_input: Tensor,
    w_state: Tensor, b_input: Any, b_state: Any, sizes: Any, reverse: bool, mode: str, out3: Tensor,
    out4: Tensor,
) -> Any:  # fmt: skip
    operands = input, hidden, cell, w_input, w_state, b_input, b_state
    given, specs = (*grads[:3], out3, out4), _specs(*operands, sizes, reverse, mode)
    fits = specs is not None and all(
        t is None or (t._rl_shape == spec.shape and t._rl_dtype is spec.dtype)
        for t, spec in zip(given, specs)
    )
    if local.state.grad_enabled or not (fits and _are_plain(*operands, *given)):
        return _back_through_steps(grads, needs, operands, (sizes, reverse, mode))
    arrays = [g if g is None else g._rl_array for g in grads[: 2 if cell is None else 3]]
    saved = input._rl_array, w_input._rl_array, w_state._rl_array, out3._rl_array, out4._rl_array
    found = kernels.sweep_back(mode, arrays, needs, *saved, _sizes(input, sizes), reverse)
    return [array if array is None else from_array(array) for array in found]


def whole_sweep(
    mode: str, x: Tensor, sizes: Any, start: State, weights: Sequence[Any], reverse: bool
) -> tuple[Tensor, State] | None:
    """`step_by_step` as one op, or None if it cannot be. A matrix without `sizes` is one step."""
    cell = start[1] if len(start) > 1 else None
    args: Any = x, start[0], cell, *weights, sizes and tuple(sizes), reverse, mode
    specs = _are_plain(x, *start, *weights) and _specs(*args)
    if not specs or specs[3].shape[0] * specs[3].shape[1] < _SMALLEST:
        return None
    results = _sweep.apply(*args)
    return results[0], results[1 : 1 + len(start)]
