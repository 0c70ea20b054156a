"""Lists and dicts whose modules or parameters are registered."""

from __future__ import annotations

import itertools
import operator
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from typing import Any, Self

from ...core.tensor import Tensor
from ..parameter import Parameter
from ._members import type_name
from .module import Module

__all__ = ["Container", "ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


def _position(index: Any, length: int) -> int:
    if not -length <= (index := operator.index(index)) < length:
        raise IndexError(f"index {index} is out of range")
    return index % length


def _listed(owner: Module, items: Any) -> list[Any]:
    if not isinstance(items, Iterable) or isinstance(items, Tensor):
        raise TypeError(
            f"{type(owner).__name__}.extend should be called with an iterable, "
            f"but got {type(items).__name__}"
        )
    return list(items)


def _pairs(owner: Module, items: Any) -> list[tuple[str, Any]]:
    """The entries of what `update` was given."""
    name = type(owner).__name__
    if isinstance(items, Mapping | ModuleDict | ParameterDict):
        return list(items.items())
    if not isinstance(items, Iterable):
        raise TypeError(
            f"{name}.update should be called with an iterable of key/value pairs, "
            f"but got {type(items).__name__}"
        )
    pairs = [tuple(item) for item in items]
    for number, pair in enumerate(pairs):
        if len(pair) != 2:
            raise ValueError(
                f"{name} update sequence element #{number} has length {len(pair)}; 2 is required"
            )
    return pairs


class _ModuleSequence(Module):
    """What `Sequential` and `ModuleList` share."""

    def _rl_sliced(self, entries: list[tuple[str, Module]]) -> Self:
        raise NotImplementedError

    def _rl_name_at(self, index: int) -> str:
        return next(itertools.islice(self._modules, _position(index, len(self)), None))

    def _rl_renumber(self, modules: list[Module]) -> None:
        self._modules.clear()
        self._modules.update((str(number), module) for number, module in enumerate(modules))

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return self._rl_sliced(list(self._modules.items())[idx])
        return self._modules[self._rl_name_at(idx)]

    def __setitem__(self, idx: int, module: Module) -> None:
        setattr(self, self._rl_name_at(idx), module)

    def __delitem__(self, idx: int | slice) -> None:
        modules = list(self)
        del modules[idx if isinstance(idx, slice) else _position(idx, len(self))]
        self._rl_renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def append(self, module: Module) -> Self:
        """Add a module at the end."""
        free = (str(n) for n in itertools.count(len(self)) if str(n) not in self._modules)
        self.add_module(next(free), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add modules at the end."""
        for module in _listed(self, modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        """Add a module before `index`, and renumber them all."""
        if module is not None and not isinstance(module, Module):
            raise TypeError(f"{type_name(module)} is not a Module subclass")
        if not -len(self) <= index <= len(self):
            raise IndexError(f"Index out of range: {index}")
        modules = list(self)
        modules.insert(index, module)
        self._rl_renumber(modules)
        return self

    def pop(self, key: int | slice) -> Any:
        """Remove and return a module or a slice, and renumber the rest."""
        found = self[key]
        del self[key]
        return found


class Sequential(_ModuleSequence):
    """Calls its modules in order, each on the output of the last. An OrderedDict names them."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        named = len(args) == 1 and isinstance(args[0], dict)
        entries = args[0] if named else {str(number): module for number, module in enumerate(args)}
        for name, module in entries.items():
            self.add_module(name, module)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input

    def _rl_sliced(self, entries: list[tuple[str, Module]]) -> Self:
        return type(self)(OrderedDict(entries))

    def __add__(self, other: Sequential) -> Sequential:
        if not isinstance(other, Sequential):
            raise ValueError(
                f"add operator supports only objects of Sequential class, not {type(other)}"
            )
        return Sequential(*self, *other)

    def _rl_repeated(self, count: int) -> list[Module]:
        if not isinstance(count, int):
            raise TypeError(f"unsupported operand type(s) for *: {type(self)} and {type(count)}")
        if count <= 0:
            raise ValueError(f"Non-positive multiplication factor {count} for {type(self)}")
        return list(self) * count

    def __mul__(self, count: int) -> Sequential:
        return Sequential(*self._rl_repeated(count))

    __rmul__ = __mul__

    def __imul__(self, count: int) -> Self:
        return self.extend(self._rl_repeated(count)[len(self) :])


class ModuleList(_ModuleSequence):
    """A list of child modules."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _rl_sliced(self, entries: list[tuple[str, Module]]) -> Self:
        return type(self)([module for _, module in entries])

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def _rl_child_lines(self) -> list[str]:
        """Neighbours that look alike share a line."""
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            last = start + count - 1
            lines.append(
                f"({start}-{last}): {count} x {text}" if count > 1 else f"({start}): {text}"
            )
            start += count
        return lines


class _Dict(Module):
    """What `ModuleDict` and `ParameterDict` share."""

    def keys(self) -> KeysView[str]:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Any:
        raise NotImplementedError

    def __setitem__(self, key: str, value: Any) -> None:
        raise NotImplementedError

    def __delitem__(self, key: str) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: object) -> bool:
        return key in self.keys()

    def clear(self) -> None:
        """Remove everything."""
        for key in list(self):
            del self[key]

    def pop(self, key: str) -> Any:
        """Remove and return an entry."""
        found = self[key]
        del self[key]
        return found

    def update(self, entries: Any) -> None:
        """Add the entries of a mapping, or a sequence of pairs."""
        for key, value in _pairs(self, entries):
            self[key] = value


class ModuleDict(_Dict):
    """An ordered dict of child modules."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def __getitem__(self, key: str) -> Module:
        return self._modules[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def keys(self) -> KeysView[str]:
        return self._modules.keys()

    def values(self) -> Iterable[Module]:
        return self._modules.values()

    def items(self) -> Iterable[tuple[str, Module]]:
        return self._modules.items()


def _as_parameter(value: Any) -> Any:
    plain = isinstance(value, Tensor) and not isinstance(value, Parameter)
    return Parameter(value) if plain else value


def _summaries(entries: Iterable[tuple[Any, Any]], type_of: Callable[[Tensor], Any]) -> str:
    def summary(value: Any) -> str:
        if not isinstance(value, Tensor):
            return f"Object of type: {type(value).__name__}"
        kind = "Parameter" if isinstance(value, Parameter) else "Tensor"
        return f"{kind} containing: [{type_of(value)} of size {'x'.join(map(str, value.shape))}]"

    return "\n".join(f"  ({key}): {summary(value)}" for key, value in entries)


class ParameterList(Module):
    """A list whose tensors become parameters. It may hold other values too."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self._size))

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(list(self)[idx])
        return getattr(self, str(_position(idx, self._size)))

    def __setitem__(self, idx: int, param: Any) -> None:
        setattr(self, str(_position(idx, self._size)), _as_parameter(param))

    def __iadd__(self, values: Iterable[Any]) -> Self:
        return self.extend(values)

    def append(self, value: Any) -> Self:
        """Add a value at the end."""
        setattr(self, str(self._size), _as_parameter(value))
        self._size += 1
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        """Add values at the end."""
        for value in _listed(self, values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        return _summaries(enumerate(self), lambda t: t.dtype)


class ParameterDict(_Dict):
    """An ordered dict whose tensors become parameters. It may hold other values too."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, key, _as_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        delattr(self, key)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._keys)

    def keys(self) -> KeysView[str]:
        return self._keys.keys()

    def values(self) -> Iterable[Any]:
        return (self[key] for key in self._keys)

    def items(self) -> Iterable[tuple[str, Any]]:
        return ((key, self[key]) for key in self._keys)

    def update(self, entries: Any) -> None:
        """Add entries. Those of a plain mapping are sorted by key, which fixes the saved order."""
        if isinstance(entries, Mapping) and not isinstance(entries, OrderedDict):
            entries = [(key, entries[key]) for key in sorted(entries)]
        super().update(entries)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        """Remove and return the last entry."""
        if not self._keys:
            raise KeyError("popitem(): the ParameterDict is empty")
        key = next(reversed(self))
        return key, self.pop(key)

    def copy(self) -> ParameterDict:
        return ParameterDict(self)

    def fromkeys(self, keys: Iterable[str], default: Any = None) -> ParameterDict:
        return ParameterDict((key, default) for key in keys)

    def __or__(self, other: Any) -> ParameterDict:
        return self.copy().__ior__(other)

    def __ror__(self, other: Any) -> ParameterDict:
        return ParameterDict(other).__ior__(self)

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def extra_repr(self) -> str:
        return _summaries(self.items(), lambda t: t.type())


class Container(Module):
    """A module with the given children. It is deprecated, since any module can hold children."""

    def __init__(self, **kwargs: Module) -> None:
        super().__init__()
        warnings.warn("`nn.Container` is deprecated: use `nn.Module`.", FutureWarning, stacklevel=2)
        for name, child in kwargs.items():
            self.add_module(name, child)
