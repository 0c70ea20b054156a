"""A module's parameters, buffers and children: registering them, and reaching them by name.

Note [Member lookup]
Members live only in `_parameters`, `_buffers` and `_modules`, which libraries edit directly, so
reading `self.weight` falls to `__getattr__`. Python 3.11 gets there by building an AttributeError.
To spare that, the first successful lookup leaves a `_Shortcut` of that name on the module's class.
It holds no value, and reads the same dicts.
"""

from __future__ import annotations

import sys
from collections import OrderedDict
from typing import TYPE_CHECKING, Any

from ...core.tensor import Tensor
from ..parameter import Buffer, Parameter

if TYPE_CHECKING:
    from .module import Module

TABLES = ("_parameters", "_buffers", "_modules")
#: For each table, the hooks that see whatever any module puts in it.
REGISTRATION_HOOKS: dict[str, OrderedDict[int, Any]] = {name: OrderedDict() for name in TABLES}
_FAILED_LOOKUPS_ARE_SLOW = sys.version_info < (3, 12)


class _Shortcut:
    """See Note [Member lookup]. To subclasses of its owner, and on the class, it is invisible."""

    __slots__ = ("name", "owner")

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    def __get__(self, module: Any, cls: Any = None) -> Any:
        name = self.name
        if cls is self.owner and module is not None:
            fields = module.__dict__
            try:
                if name in (table := fields["_parameters"]):
                    return table[name]
                if name in (table := fields["_buffers"]):
                    return table[name]
                return fields["_modules"][name]
            except KeyError:
                pass
        if cls is None or not issubclass(cls, self.owner):  # a class that copied the owner's dict
            raise AttributeError(name)
        return getattr(super(self.owner, cls if module is None else module), name)


def _add_shortcut(cls: Any, name: str) -> None:
    taken = any(name in vars(k) and type(vars(k)[name]) is not _Shortcut for k in cls.__mro__)
    if not taken and not name.startswith("__"):
        type.__setattr__(cls, name, _Shortcut(cls, name))


def type_name(value: object) -> str:
    cls = type(value)
    return cls.__name__ if cls.__module__ == "builtins" else f"{cls.__module__}.{cls.__qualname__}"


class Members:
    """The part of `Module` that holds its members."""

    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    def __getattr__(self, name: str) -> Any:
        fields, cls = self.__dict__, type(self)
        for table in TABLES:
            if name in fields.get(table, ()):
                unaltered = cls.__getattr__ is Members.__getattr__
                if _FAILED_LOOKUPS_ARE_SLOW and unaltered and name.isidentifier():
                    _add_shortcut(cls, name)
                return fields[table][name]
        raise AttributeError(f"'{cls.__name__}' object has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        fields, is_tensor = self.__dict__, isinstance(value, Tensor)
        if is_tensor and isinstance(value, Parameter):
            self._rl_vacate(name, "_parameters")
            self.register_parameter(name, value)
        elif name in fields.get("_parameters", ()):
            _check_none(name, value, "parameter", "torch.nn.Parameter")
            self.register_parameter(name, None)
        elif isinstance(value, Members):
            self._rl_vacate(name, "_modules")
            self._rl_put("_modules", name, value)
        elif name in fields.get("_modules", ()):
            _check_none(name, value, "child module", "torch.nn.Module")
            self._rl_put("_modules", name, None)
        elif is_tensor and isinstance(value, Buffer):
            self._rl_vacate(name, "_buffers")
            self.register_buffer(name, value, value.persistent)
        elif name in fields.get("_buffers", ()):
            if not is_tensor:
                _check_none(name, value, "buffer", "torch.nn.Buffer, torch.Tensor")
            self._rl_put("_buffers", name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        for table in TABLES:
            if name in self.__dict__.get(table, ()):
                del self.__dict__[table][name]
                self._non_persistent_buffers_set.discard(name)
                return
        super().__delattr__(name)

    def __dir__(self) -> list[str]:
        cls = type(self)
        names = {name for name in dir(cls) if hasattr(cls, name)}  # which leaves out shortcuts
        names.update(self.__dict__, *(self.__dict__.get(table, ()) for table in TABLES))
        return sorted(name for name in names if not name[:1].isdigit())

    def _rl_put(self, table: str, name: str, member: Any) -> None:
        if hooks := REGISTRATION_HOOKS[table]:
            for hook in list(hooks.values()):
                if (replacement := hook(self, name, member)) is not None:
                    member = replacement
        self.__dict__[table][name] = member

    def _rl_check_initialised(self, table: str) -> None:
        if table not in self.__dict__:
            raise AttributeError(f"cannot assign {table[1:]} before Module.__init__() call")

    def _rl_vacate(self, name: str, table: str) -> None:
        """Drop whatever has this name outside `table`."""
        self._rl_check_initialised(table)
        fields = self.__dict__
        fields.pop(name, None)
        for other in TABLES:
            if other != table and name in fields[other]:
                del fields[other][name]
        self._non_persistent_buffers_set.discard(name)

    def _rl_check_name(self, name: str, table: str) -> None:
        self._rl_check_initialised(table)
        kind = table[1:-1]
        if not isinstance(name, str):
            raise TypeError(f"{kind} name should be a string. Got {type_name(name)}")
        if "." in name:
            raise KeyError(f'{kind} name can\'t contain ".", got: {name}')
        if not name:
            raise KeyError(f'{kind} name can\'t be empty string ""')
        if name not in self.__dict__[table] and hasattr(self, name):
            raise KeyError(f"attribute '{name}' already exists")

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter. None reserves the name."""
        self._rl_check_name(name, "_parameters")
        if not isinstance(param, Parameter):
            _check_none(name, param, "parameter", "torch.nn.Parameter")
        elif param.grad_fn is not None:
            raise ValueError(
                f"Cannot assign non-leaf Tensor to parameter '{name}'. Compute it in `forward`, "
                "or wrap it in a new Parameter."
            )
        if param is None:
            self._parameters[name] = None
        else:
            self._rl_put("_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add state that is not trained. Unless `persistent`, it stays out of the state dict."""
        self._rl_check_name(name, "_buffers")
        if not isinstance(tensor, Tensor):
            _check_none(name, tensor, "buffer", "torch.Tensor")
        self._rl_put("_buffers", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child. None reserves the name."""
        if module is not None and not isinstance(module, Members):
            raise TypeError(f"{type_name(module)} is not a Module subclass")
        self._rl_check_name(name, "_modules")
        self._rl_put("_modules", name, module)

    def register_module(self, name: str, module: Module | None) -> None:
        """Another name for `add_module`."""
        self.add_module(name, module)

    def get_submodule(self, target: str) -> Module:
        """The descendant at a dotted path. The empty path means this module."""
        found: Any = self
        for name in target.split(".") if target else ():
            found = _attribute(found, name)
            if not isinstance(found, Members):
                raise AttributeError(f"`{name}` is not an nn.Module")
        return found

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put `module` at a dotted path. If `strict`, it must replace one."""
        if not target:
            raise ValueError("Cannot set the submodule without a target name!")
        if not isinstance(module, Members):
            raise ValueError(f"`module` is not an nn.Module, found {type(module)}")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        path, _, name = target.rpartition(".")
        found = _attribute(self.get_submodule(path), name)
        if not isinstance(found, Parameter):
            raise AttributeError(f"`{name}` is not an nn.Parameter")
        return found

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        found = _attribute(owner, name)
        if name not in owner._buffers:
            raise AttributeError(f"`{name}` is not a buffer")
        return found


def _attribute(module: Any, name: str) -> Any:
    try:
        return getattr(module, name)
    except AttributeError:
        raise AttributeError(f"{module._get_name()} has no attribute `{name}`") from None


def _check_none(name: str, value: object, kind: str, wanted: str) -> None:
    if value is not None:
        raise TypeError(
            f"cannot assign '{type_name(value)}' as {kind} '{name}' ({wanted} or None expected)"
        )
