"""Forward-mode differentiation with dual tensors, which carry a tangent beside their value."""

from __future__ import annotations

from contextlib import ContextDecorator
from typing import NamedTuple

from ..core.forward import DualLevel
from ..core.state import local
from ..core.tensor import Tensor
from ..ops.views import alias

__all__ = [
    "UnpackedDualTensor",
    "dual_level",
    "enter_dual_level",
    "exit_dual_level",
    "make_dual",
    "unpack_dual",
]


class UnpackedDualTensor(NamedTuple):
    """A dual tensor's two halves. `tangent` is None if it has none."""

    primal: Tensor
    tangent: Tensor | None


def enter_dual_level() -> int:
    """Start a round of forward mode in this thread, and return its number, which is 0."""
    if local.state.dual is not None:
        raise RuntimeError(
            "Nested forward mode AD is not supported by dual levels. Nest `torch.func.jvp` instead."
        )
    local.state.update({"dual": DualLevel()})
    return 0


def exit_dual_level(*, level: int | None = None) -> None:
    """End the round of forward mode. Its dual tensors become ordinary ones."""
    _open_level("exit_dual_level", level)
    local.state.update({"dual": None})


class dual_level(ContextDecorator):
    """A block, or a function, within which dual tensors can be made and used."""

    def __enter__(self) -> int:
        return enter_dual_level()

    def __exit__(self, *_: object) -> None:
        exit_dual_level()


def _open_level(name: str, level: int | None) -> DualLevel:
    dual: DualLevel | None = local.state.dual
    if dual is None:
        raise RuntimeError(f"{name}: no level exists; call it inside `with dual_level():`")
    if level not in (None, 0):
        raise RuntimeError(f"{name}: invalid level {level}; the only open level is 0")
    return dual


def _check_operand(name: str, role: str, t: object) -> None:
    if not isinstance(t, Tensor):
        raise TypeError(f"{name}: `{role}` must be a Tensor, not {type(t).__name__}")
    if t._rl_intercept is not None:
        raise NotImplementedError(f"{name}: `{role}` has first-class dims; `order` them first")
    if t._rl_level is not None and t._rl_level.active:
        raise NotImplementedError(
            f"{name} is not supported on the tensors of a function transform. "
            "Use `torch.func.jvp` there."
        )


def _view_with(dual: DualLevel, t: Tensor, tangent: Tensor | None) -> Tensor:
    """A view of `t` that has this tangent instead of its own."""
    view: Tensor = alias.apply(t)
    dual.attach(view, tangent)
    return view


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """A view of `tensor` that carries `tangent`. Writing to it never changes `tangent` itself."""
    dual = _open_level("make_dual", level)
    for role, t in (("primal", tensor), ("tangent", tangent)):
        _check_operand("make_dual", role, t)
        if not t.dtype._differentiable:
            raise ValueError(f"Expected {role} to be floating point or complex, but got: {t.dtype}")
        if dual.tangent_of(t) is not None:
            raise RuntimeError(
                f"make_dual: the {role} already has a forward gradient at the same level"
            )
    if (tangent.shape, tangent.device) != (tensor.shape, tensor.device):
        raise RuntimeError(
            "make_dual: the tangent has a different size or device than the primal: "
            f"{list(tangent.shape)} on {tangent.device}, "
            f"not {list(tensor.shape)} on {tensor.device}"
        )
    return _view_with(dual, tensor, tangent.to(tensor.dtype))


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """A view of `tensor` without a tangent, and its tangent."""
    if local.state.dual is None and level is None:
        return UnpackedDualTensor(tensor, None)
    dual = _open_level("unpack_dual", level)
    _check_operand("unpack_dual", "tensor", tensor)
    return UnpackedDualTensor(_view_with(dual, tensor, None), dual.tangent_of(tensor))
