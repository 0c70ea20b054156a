"""`Module`, and walking its tree. Its other jobs each have a file, and a base class."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from ...core.tensor import Tensor
from ..parameter import Parameter, is_lazy
from ._conversion import Conversion
from ._global_hooks import *  # noqa: F403
from ._hooks import EVERY, HOOK_TABLES, Hooks, watch_rare_hooks
from ._members import TABLES
from ._state_dict import _EXTRA_STATE, StateDict
from ._state_dict import _IncompatibleKeys as _IncompatibleKeys

__all__ = ["Module"]

_HOOK_TABLES = (
    *HOOK_TABLES, "_state_dict_hooks", "_state_dict_pre_hooks", "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)  # fmt: skip

_EXTRA_STATE_KEY_SUFFIX = _EXTRA_STATE

# Libraries look for global hooks under these names.
_global_backward_hooks = EVERY._backward_hooks
_global_backward_pre_hooks = EVERY._backward_pre_hooks
_global_forward_hooks = EVERY._forward_hooks
_global_forward_pre_hooks = EVERY._forward_pre_hooks


def _empty_fields() -> dict[str, Any]:
    fields: dict[str, Any] = {"training": True, "_is_full_backward_hook": None}
    fields["_non_persistent_buffers_set"] = set()
    fields.update({name: {} for name in TABLES})
    fields.update({name: OrderedDict() for name in _HOOK_TABLES})
    return fields


def _addindent(text: str, spaces: int) -> str:
    """`text` with every line but the first indented."""
    return text.replace("\n", "\n" + " " * spaces)


def _dotted(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Module(Hooks, StateDict, Conversion):
    """A layer or a model. Subclasses assign parameters and modules to it, and define `forward`."""

    training: bool
    #: Whether `__init__` passes its arguments on to the next base class.
    call_super_init: bool = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            surplus = (
                f"got an unexpected keyword argument '{next(iter(kwargs))}'"
                if kwargs
                else f"takes 1 positional argument but {len(args) + 1} were given"
            )
            raise TypeError(f"{type(self).__name__}.__init__() {surplus}")
        self.__dict__.update(_empty_fields())
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_empty_fields(), **state)
        if self._backward_hooks or self._backward_pre_hooks:
            watch_rare_hooks()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__.copy()

    if not TYPE_CHECKING:  # so that a subclass may give it any signature

        def forward(self, *args: Any, **kwargs: Any) -> Any:
            """The computation. Call the module itself, so that its hooks run too."""
            raise NotImplementedError(
                f'Module [{type(self).__name__}] is missing the required "forward" function'
            )

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and its descendants, parents first, with their dotted names."""
        seen = set() if memo is None else memo
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(seen, _dotted(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and its descendants, parents first."""
        named = self.named_modules() if remove_duplicate else self.named_modules(None, "", False)
        return (module for _, module in named)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The direct children, each once, with their names."""
        seen = set()
        for name, child in self._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def children(self) -> Iterator[Module]:
        """The direct children, each once."""
        return (child for _, child in self.named_children())

    def _named_members(
        self,
        get_members_fn: Callable[[Module], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        owners: Iterable[tuple[str, Module]] = [(prefix, self)]
        if recurse:
            owners = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        seen: dict[int, Any] = {}  # it holds the members, so that no id is reused
        for path, owner in owners:
            for name, member in get_members_fn(owner):
                if member is not None and not (remove_duplicate and id(member) in seen):
                    seen[id(member)] = member
                    yield _dotted(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, with their dotted names."""
        return self._named_members(
            lambda module: module._parameters.items(), prefix, recurse, remove_duplicate
        )

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """The parameters, each once."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers, with their dotted names."""
        return self._named_members(
            lambda module: module._buffers.items(), prefix, recurse, remove_duplicate
        )

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """The buffers, each once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` on every module. Layers such as dropout read it."""
        if not isinstance(mode, bool):
            raise ValueError(f"training mode is expected to be boolean, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze or unfreeze every parameter."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop every parameter's gradient, or else fill it with zeros."""
        for parameter in self.parameters():
            grad = parameter._rl_grad
            if set_to_none or grad is None:
                parameter._rl_grad = None
            elif grad.requires_grad:
                parameter.grad = grad.detach().zero_()
            else:
                grad.zero_()

    def share_memory(self) -> Self:
        """Move every parameter, gradient and buffer to shared memory."""
        tensors = [*self.parameters(), *self.buffers()]
        if any(map(is_lazy, tensors)):
            raise RuntimeError(
                "Can't share memory on an uninitialized parameter or buffer. Call the module on "
                "an input first, or load a state dict into it."
            )
        for parameter in self.parameters():
            if parameter._rl_grad is not None:
                parameter._rl_grad.share_memory_()
        return self._apply(lambda t: t.share_memory_())

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Compile `forward` in place, with the arguments of `torch.compile`."""
        from ...compiler import compile

        forward = getattr(self.forward, "_torchdynamo_orig_callable", self.forward)
        self.__dict__["forward"] = compile(forward, *args, **kwargs)

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """Override this to show a layer's settings in its `repr`."""
        return ""

    def _rl_child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        extra, children = self.extra_repr(), self._rl_child_lines()
        if not children and "\n" not in extra:
            return f"{self._get_name()}({extra})"
        body = "\n".join([extra, *children] if extra else children)
        return f"{self._get_name()}(\n  {_addindent(body, 2)}\n)"
