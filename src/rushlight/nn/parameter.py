"""The tensors that a module registers when they are assigned to it."""

from __future__ import annotations

import copy
from typing import Any, NoReturn, Self

from ..core.tensor import Tensor, on_storage, spec_of
from ..ops.namespace import FUNCTIONS

__all__ = [
    "Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter",
    "UninitializedTensorMixin", "is_lazy",
]  # fmt: skip


class _Marked(type):
    """Lets a tensor of any class count as a `Parameter` or a `Buffer`, by carrying a mark."""

    def __instancecheck__(cls, instance: object) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        mark = cls.__dict__.get("_rl_mark")
        return mark is not None and isinstance(instance, Tensor) and getattr(instance, mark, False)


def _detached(name: str, data: Tensor | None) -> Any:
    if data is None:
        return FUNCTIONS["empty"](0)
    if not isinstance(data, Tensor):
        raise TypeError(f"{name}(): argument 'data' must be Tensor, not {type(data).__name__}")
    leaf = data.detach()
    ordinary = data.__class__ is Tensor or issubclass(type(data), Parameter) or data._rl_level
    if type(leaf) is not type(data) and not ordinary:
        raise RuntimeError(
            f"Creating a {name} from an instance of type {type(data).__name__} requires that "
            f"detach() returns an instance of the same type, but it returned {type(leaf).__name__}"
        )
    return leaf


class Parameter(Tensor, metaclass=_Marked):
    """A leaf that shares the memory of `data`, and that a module lists among its parameters.

    A tensor subclass keeps its own class, and `isinstance` still finds it to be a `Parameter`.
    """

    __slots__ = ()
    _rl_mark = "_is_param"

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Parameter:
        leaf = _detached("Parameter", data).requires_grad_(requires_grad)
        if leaf.__class__ is Tensor:
            leaf.__class__ = cls
        else:
            leaf._is_param = True
        return leaf

    def __repr__(self) -> str:  # type: ignore[override]
        return f"Parameter containing:\n{super().__repr__()}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        # A subclass's constructor may take other arguments, so its state is copied instead.
        twin = memo[id(self)] = _rebuild(type(self), self.detach().clone(), self.requires_grad, {})
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.detach(), self.requires_grad, vars(self))


def _rebuild(
    cls: type[Parameter], data: Tensor, requires_grad: bool, attributes: dict[str, Any]
) -> Parameter:
    parameter = Parameter.__new__(cls, data, requires_grad)
    vars(parameter).update(attributes)
    return parameter


class Buffer(Tensor, metaclass=_Marked):
    """Marks `data` as a buffer of the module that it is assigned to.

    Unless it is `persistent`, it stays out of the state dict.
    """

    __slots__ = ()
    _rl_mark = "_is_buffer"
    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Buffer:
        leaf = _detached("Buffer", data).requires_grad_(data is not None and data.requires_grad)
        leaf._is_buffer, leaf.persistent = True, persistent
        return leaf


_ADVICE = "Call the module on an input first, or load a state dict into it."


class UninitializedTensorMixin(Tensor):
    """A tensor with a dtype and a device, but no shape or values until `materialize`."""

    __slots__ = ()
    cls_to_become: type[Tensor]

    @classmethod
    def _rl_new(cls, requires_grad: bool, device: Any, dtype: Any) -> Self:
        blank = FUNCTIONS["empty"](0, device=device, dtype=dtype)
        return Tensor._make_subclass(cls, blank, requires_grad)

    def _rl_blank(self) -> Tensor:
        """An ordinary, empty tensor of the same dtype and device."""
        return on_storage(self.untyped_storage(), spec_of(self))

    def _rl_like(self, other: Tensor, requires_grad: bool) -> Self:
        twin = self._rl_new(requires_grad, other.device, other.dtype)
        vars(twin).update(vars(self))
        return twin

    def materialize(self, shape: Any, device: Any = None, dtype: Any = None) -> None:
        """Become an ordinary tensor of this shape, with arbitrary values, as the same object."""
        device = self.device if device is None else device
        data = FUNCTIONS["empty"](shape, device=device, dtype=dtype or self.dtype)
        self.__class__ = self.cls_to_become  # type: ignore[assignment]
        self.data = data

    @classmethod
    def __torch_dispatch__(cls, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # Modules convert their tensors with these.
        if op._opname not in ("_to_copy", "empty_like"):
            cls._rl_refuse(op._opname)
        return args[0]._rl_like(op(args[0]._rl_blank(), *args[1:], **kwargs or {}), False)

    @staticmethod
    def _rl_refuse(name: str) -> NoReturn:
        raise ValueError(f"Attempted to use an uninitialized parameter in `{name}`. {_ADVICE}")

    @property
    def shape(self) -> NoReturn:
        raise RuntimeError(
            f"Can't access the shape of an uninitialized parameter or buffer. {_ADVICE}"
        )

    def numel(self) -> NoReturn:
        self._rl_refuse("numel")

    def detach(self) -> Self:
        return self._rl_like(self, False)

    def __repr__(self) -> str:  # type: ignore[override]
        return f"<{type(self).__name__}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._rl_like(self, self.requires_grad)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.requires_grad, self.device, self.dtype), vars(self) or None


class UninitializedParameter(UninitializedTensorMixin, Parameter):
    """A parameter of a lazy module, before its shape is known."""

    __slots__ = ()
    cls_to_become = Parameter

    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Self:
        return cls._rl_new(requires_grad, device, dtype)


class UninitializedBuffer(UninitializedTensorMixin):
    """A buffer of a lazy module, before its shape is known."""

    __slots__ = ()
    cls_to_become = Tensor
    persistent: bool

    def __new__(
        cls,
        requires_grad: bool = False,
        device: Any = None,
        dtype: Any = None,
        persistent: bool = True,
    ) -> Self:
        buffer: Any = cls._rl_new(requires_grad, device, dtype)
        buffer._is_buffer, buffer.persistent = True, persistent
        return buffer


def is_lazy(param: Any) -> bool:
    """Whether `param` is an uninitialized parameter or buffer."""
    return isinstance(param, UninitializedTensorMixin)
