"""Derives an op's in-place form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.execute import check_no_partial_overlap, check_no_repeats
from ..core.op import Op
from ..core.promotion import check_castable
from ..core.tensor import Spec, Tensor


def in_place(
    pure: Op,
    name: str | None = None,
    overlap: bool = True,
    check: Callable[..., None] | None = None,
) -> Op:
    """The op that writes the result of `pure` into its first argument.

    It shares the rules of `pure`, whose kernel must allow `out` to be its first input. `name`, with
    the overload, is needed only where ATen's is not that of `pure` with an underscore. `overlap`
    is whether to refuse a target with repeated elements; `check(*args)` may refuse more.
    """
    own, _, signature = str(pure._schema).partition("::")[2].partition("(")
    base, dot, overload = own.partition(".")
    parameters = signature.rpartition(") -> ")[0].replace("Tensor ", "Tensor(a!) ", 1)
    schema = f"{name or f'{base}_{dot}{overload}'}({parameters}) -> Tensor(a!)"
    op = Op(schema, namespace=pure.namespace, random=pure.is_random, any_device=pure.any_device)
    for argument, original in zip(op._schema.arguments[1:], pure._schema.arguments[1:]):
        argument.convert = original.convert
    op.functional, op.normalize_rule, op.kernel_rule = pure, pure.normalize_rule, pure.kernel_rule

    @op.meta
    def check_write(target: Tensor, *rest: Any) -> Spec:
        spec: Spec = pure.meta_rule(target, *rest)
        if overlap:
            check_no_repeats(op._opname, target)
            for source in rest:
                check_no_partial_overlap(op._opname, target, source)
        if check is not None:
            check(target, *rest)
        check_castable(spec.dtype, target._rl_dtype)
        if spec.shape != target._rl_shape:
            raise RuntimeError(
                f"{op._opname}: output with shape {list(target.shape)} doesn't match the broadcast "
                f"shape {list(spec.shape)}"
            )
        return spec

    return op
