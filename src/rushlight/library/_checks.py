"""`opcheck`: whether an op does what its schema and rules say."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.execute import map_results
from ..core.grad_mode import no_grad
from ..core.pytree import tree_leaves
from ..core.tensor import Tensor
from ..transforms.fake import FakeTensorMode
from ._definitions import find
from ._op import CustomOp


class OpCheckError(Exception):
    """An op that `opcheck` found fault with."""


def _run_on_copies(op: CustomOp, args: Sequence[Any]) -> tuple[list[Any], Any]:
    with no_grad():
        copies = op.map_tensors(Tensor.clone, args)
        return copies, op.apply(*copies)


def _schema(op: CustomOp, args: Sequence[Any]) -> None:
    copies, _ = _run_on_copies(op, args)
    for argument, before, after in zip(op._schema.arguments, args, copies):
        for old, new in zip(tree_leaves(before), tree_leaves(after)):
            read = isinstance(old, Tensor) and not argument.is_write
            if read and not ((old == new) | ((old != old) & (new != new))).all():
                raise RuntimeError(
                    f"Argument {argument.name} is not defined as mutable but was mutated"
                )


def _autograd(op: CustomOp, args: Sequence[Any]) -> None:
    wanted = any(t.requires_grad for t in op.tensors(args)) and not op._schema.is_mutable
    if wanted and not (op.gradients.backward or op.decomposition):
        raise RuntimeError("an input requires gradients, but the op has no `register_autograd`")


def _fake(op: CustomOp, args: Sequence[Any]) -> None:
    def geometry(t: Any) -> Any:
        strides = [stride for size, stride in zip(t.shape, t.stride()) if size > 1]
        return f"{t.dtype} of shape {list(t.shape)} and strides {strides if t.numel() else []}"

    copies, real = _run_on_copies(op, args)
    with no_grad(), FakeTensorMode(allow_non_fake_inputs=True) as mode:
        fake = op.apply(*op.map_tensors(mode.from_tensor, copies))
    found, promised = (map_results(geometry, out) for out in (real, fake))
    if found != promised:
        raise RuntimeError(f"the op gives {found}, but its fake impl gives {promised}")


_CHECKS: dict[str, Callable[[CustomOp, Sequence[Any]], None]] = {
    "test_schema": _schema,
    "test_autograd_registration": _autograd,
    "test_faketensor": _fake,
}


def opcheck(
    op: Any,
    args: Sequence[Any],
    kwargs: dict[str, Any] | None = None,
    *,
    test_utils: str | Sequence[str] = tuple(_CHECKS),
    raise_exception: bool = True,
) -> dict[str, Any]:
    """Run checks on one call. Returns "SUCCESS" or the error for each. It checks no gradient."""
    found = find(op)
    names = [test_utils] if isinstance(test_utils, str) else test_utils
    if unknown := [name for name in names if name not in _CHECKS]:
        raise NotImplementedError(f"opcheck: {unknown} is not supported; it has {list(_CHECKS)}")
    bound, report = found._schema.bind(tuple(args), dict(kwargs or {})), dict[str, Any]()
    for name in names:
        try:
            _CHECKS[name](found, bound)
            report[name] = "SUCCESS"
        except Exception as error:
            if raise_exception:
                raise OpCheckError(f"opcheck({found}): {name} failed with {error}") from error
            report[name] = error
    return report
