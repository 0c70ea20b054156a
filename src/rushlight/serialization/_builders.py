"""The calls that a `weights_only` load makes, each with the arguments that it may be given.

Being allowed by name is not enough: `bytearray(10**12)` is as harmful as any other call.
"""

from __future__ import annotations

import codecs
from collections import Counter, OrderedDict
from collections.abc import Callable
from enum import Enum
from types import MemberDescriptorType
from typing import Any

from .. import _tensor, _utils
from ..core import devices, dtypes
from ..core.generator import Generator
from ..core.geometry import Size
from ..core.tensor import Tensor
from ..kernels.twister import WORDS
from ..nn.parameter import Parameter
from ..ops.pickling import restore_state
from ._limits import Limits, Refused
from ._names import ESSENTIALS, REBUILDERS, Name, _get_layout
from ._source import quoted

#: What a file may name without `safe_globals`.
DEFAULTS: dict[Name, Any] = {
    **ESSENTIALS,
    **{("builtins", cls.__name__): cls for cls in (bytearray, bytes, complex, frozenset, set)},
    ("_codecs", "encode"): codecs.encode,
    ("collections", "Counter"): Counter,
    ("collections", "OrderedDict"): OrderedDict,
    ("torch.nn.parameter", "Parameter"): Parameter,
}


def _expect(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"expected a {kinds[0].__name__}, but found a {type(value).__name__}")
    return value


class Builders:
    """Makes the objects of one pickle. Those in `trusted` are called with anything."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.trusted: dict[int, Any] = {}
        #: The enums and plain dataclasses that describe how a tensor was quantized.
        self.options: dict[int, type] = {}

    def call(self, func: Any, args: Any) -> Any:
        self._limits.spend(len(_expect(args, tuple)))
        if builder := _BUILDERS.get(id(func)):
            return builder(self, *args)
        if id(func) in _CHECK_THEIR_OWN or id(func) in self.trusted:
            return func(*args)
        if id(func) in self.options:
            return self._option(func, *args)
        raise Refused(f"it calls {_name(func)}, which may be named but not called")

    def new(self, cls: Any, args: Any, kwargs: Any) -> Any:
        if id(cls) not in self.trusted:
            if kwargs:
                raise Refused(f"it passes keywords to {_name(cls)}")
            return self.call(cls, args)
        return cls.__new__(cls, *_expect(args, tuple), **_expect(kwargs, dict))

    def build(self, target: Any, state: Any) -> None:
        """Give an object its state."""
        kind = type(target)
        if kind is Generator:
            target.__setstate__(_expect(state, tuple))
        elif id(kind) in self.options and not isinstance(target, Enum):
            self._check_attributes(kind, _expect(state, dict))
            for value in state.values():
                if id(type(value)) not in self.options and not isinstance(value, dtypes.dtype):
                    _expect(value, int, bool, float, str, type(None))
            vars(target).update(state)
        elif kind is not OrderedDict and id(kind) not in self.trusted:
            raise Refused(
                f"it sets the state of a {kind.__name__}. If you trust that class, allow it with "
                "`torch.serialization.safe_globals`"
            )
        else:
            self._check_state(kind, state)
            restore_state(target, state)

    def _option(self, cls: Any, *args: Any) -> Any:
        if not issubclass(cls, Enum):
            return object.__new__(cls)
        (value,) = args
        return cls(self._sized(value, str) if type(value) is str else _expect(value, int))

    def _check_state(self, cls: type, state: Any) -> None:
        """Refuse attributes that would reach inside a tensor, or stand in for a method."""
        if hasattr(cls, "__setstate__"):
            # Its state may take any form, but a tensor's is likely to become its attributes.
            if issubclass(cls, Tensor) and isinstance(state, dict):
                self._check_attributes(cls, state)
            return
        attributes, slots = state if type(state) is tuple else (state, {})
        if attributes is not None:
            self._check_attributes(cls, _expect(attributes, dict))
        self._check_attributes(cls, _expect(slots, dict))
        for name in slots:
            if not isinstance(getattr(cls, name, None), MemberDescriptorType):
                raise Refused(f"it sets {quoted(name)}, which is no slot of a {cls.__name__}")

    def _check_attributes(self, cls: type, attributes: dict[Any, Any]) -> None:
        for name, value in dict.items(attributes):
            self._limits.spend(1 + (len(_expect(name, str)) >> 8))
            member, special = getattr(cls, name, None), name.startswith("__")
            if (
                name.startswith("_rl_")
                or (special and member is not None)
                or (callable(value) and (special or callable(member)))
            ):
                raise Refused(f"it sets the attribute {quoted(name)} of a {cls.__name__}")

    def _from_type(self, func: Any, cls: Any, args: Any, state: Any) -> Tensor:
        if not (isinstance(cls, type) and issubclass(cls, Tensor)):
            raise TypeError(f"a tensor's class cannot be {_name(cls)}")
        if func is _tensor._rebuild_from_type_v2:
            raise Refused("it gives one tensor two classes")
        self._check_state(cls, state)
        made = self.call(func, args)
        if not isinstance(made, Tensor):
            raise TypeError(f"expected a Tensor, but found a {type(made).__name__}")
        return _tensor._rebuild_from_type_v2(lambda: made, cls, (), state)

    def _parameter(self, data: Any, requires_grad: Any = True) -> Tensor:
        return _utils._rebuild_parameter(data, requires_grad, None)

    def _parameter_with_state(self, data: Any, requires_grad: Any, hooks: Any, state: Any) -> Any:
        parameter = self._parameter(data, requires_grad)
        self._check_state(type(parameter), state)
        restore_state(parameter, state)
        return parameter

    def _sized(self, value: Any, *kinds: type) -> Any:
        self._limits.spend(len(_expect(value, *kinds)))
        return value

    def _set(self, items: Any = ()) -> set[Any]:
        result: set[Any] = set()
        self._limits.check_keys(result, self._sized(items, list, tuple))
        result.update(items)
        return result

    def frozen(self, items: Any = ()) -> frozenset[Any]:
        return frozenset(self._set(items))

    def _ordered(self, pairs: Any = ()) -> OrderedDict[Any, Any]:
        result: OrderedDict[Any, Any] = OrderedDict()
        for pair in self._sized(pairs, list, tuple):  # only Python 2 passes any
            key, value = _expect(pair, list, tuple)
            self._limits.check_keys(result, [key])
            result[key] = value
        return result

    def _counter(self, counts: Any) -> Counter[Any]:
        result: Counter[Any] = Counter()
        self._limits.check_keys(result, self._sized(counts, dict))
        dict.update(result, counts)
        return result

    def _encode(self, text: Any, encoding: Any) -> bytes:
        if _expect(encoding, str) not in ("latin1", "latin-1"):
            raise Refused(f"it asks for the codec {quoted(encoding)}")
        encoded: bytes = self._sized(text, str).encode("latin1")
        return encoded

    def _bytearray(self, data: Any = b"", encoding: Any = None) -> bytearray:
        return bytearray(self._encode(data, encoding) if encoding else self._sized(data, bytes))

    def _generator(self, device: Any) -> Generator:
        self._limits.spend(WORDS)
        return Generator(_expect(device, devices.device))

    def _size(self, sizes: Any) -> Size:
        return Size([_expect(size, int) for size in self._sized(sizes, tuple, list)])

    def _device(self, kind: Any, index: Any = None) -> devices.device:
        if len(_expect(kind, str)) > 64 or not kind.isprintable():
            raise ValueError("a device's name is malformed")
        return devices.device(kind, _expect(index, int, type(None)))


def _name(value: Any) -> str:
    return value.__name__ if isinstance(value, type) else f"a {type(value).__name__}"


_BY_FUNCTION: dict[Any, Callable[..., Any]] = {
    Counter: Builders._counter,
    Generator: Builders._generator,
    OrderedDict: Builders._ordered,
    Parameter: Builders._parameter,
    Size: Builders._size,
    _get_layout: lambda _, name: _get_layout(_expect(name, str)),
    _tensor._rebuild_from_type_v2: Builders._from_type,
    _utils._rebuild_parameter_with_state: Builders._parameter_with_state,
    bytearray: Builders._bytearray,
    bytes: lambda _: b"",
    codecs.encode: Builders._encode,
    complex: lambda _, real, imag: complex(_expect(real, float), _expect(imag, float)),
    devices.device: Builders._device,
    frozenset: Builders.frozen,
    set: Builders._set,
}
# By identity, since hashing what a file offers as a function is itself a risk.
_BUILDERS = {id(func): builder for func, builder in _BY_FUNCTION.items()}
_CHECK_THEIR_OWN = frozenset(map(id, REBUILDERS))
