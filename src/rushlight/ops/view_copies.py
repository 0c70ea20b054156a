"""For each view, such as `t`, the op that copies what it would show, such as `t_copy`."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..core.derivative import Derivative
from ..core.devices import contiguous_format
from ..core.op import Composite, Fused, Op, all_ops
from ..core.tensor import Spec, Tensor, on_storage
from ..kernels.pointwise import copy


def _copying(view: Op) -> Fused:
    signature = re.sub(r"Tensor\(a[^)]*\)", "Tensor", str(view._schema).partition("::")[2])
    op = Fused(
        view._opname + "_copy" + signature.removeprefix(view._opname),
        lambda *args: view.apply(*args).clone(memory_format=contiguous_format),
    )
    op.normalize_rule, op.differentiable = view.normalize_rule, view.differentiable
    known = view.derivative
    rules = dict(zip(known.names, known.rules)) if known else {}
    op.derivative = Derivative(op, rules, bool(known and known.holomorphic))

    @op.meta
    def _(x: Tensor, *rest: Any) -> Spec:
        window = view.meta_rule(x, *rest)
        return Spec(window.shape, window.dtype, extra=(x, window))

    @op.kernel
    def _(out: np.ndarray, *args: Any) -> None:
        x, window = args[-2:]
        copy(out, on_storage(x.untyped_storage(), window)._rl_array)

    return op


#: By view. One that returns several has none: each of its pieces is a view of another kind.
VIEW_COPIES = {
    op: _copying(op)
    for op in all_ops()
    if op.is_view and op.piece_rule is None and not isinstance(op, Composite)
}
