"""Three ways to read a pickle: safely, with full trust, and only to list what it names."""

from __future__ import annotations

import io
import pickle
import struct
from _compat_pickle import IMPORT_MAPPING, NAME_MAPPING
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any, ClassVar

from ..core.tensor import Tensor
from . import _names
from ._allowed import trusted_by_name
from ._builders import DEFAULTS, Builders
from ._limits import Limits, Refused, check_depth
from ._source import quoted

# The opcodes that only push a constant, or move what is already on the stack.
_INERT = """
    PROTO MARK POP POP_MARK DUP NONE NEWTRUE NEWFALSE INT BININT BININT1 BININT2 LONG1
    LONG4 BINFLOAT BINSTRING SHORT_BINSTRING BINBYTES SHORT_BINBYTES BINBYTES8 BINUNICODE
    SHORT_BINUNICODE BINUNICODE8 EMPTY_TUPLE TUPLE TUPLE1 TUPLE2 TUPLE3 EMPTY_LIST EMPTY_DICT
    EMPTY_SET BINGET LONG_BINGET BINPUT LONG_BINPUT MEMOIZE GLOBAL STACK_GLOBAL BINPERSID
"""
_LONGEST_NAME = 1024


def _bounded_read(file: Any) -> Callable[[int], bytes]:
    """The file's `read`, but never asked for more than it has: it may allocate that much first."""
    if type(file) is io.BytesIO:
        return file.read
    start = file.tell()
    file.seek(0, io.SEEK_END)
    size = file.tell() - start
    file.seek(start)
    return lambda count: file.read(min(count, size))


class _Opcodes(dict[bytes, Callable[[Any], Any]]):
    def __missing__(self, code: bytes) -> Any:
        if not code:  # as also follows any read that came up short
            raise EOFError
        raise Refused(f"it is damaged, or has the unsupported pickle opcode {code!r}")


class SafeUnpickler(pickle._Unpickler):
    """The standard library's unpickler, less every opcode that could run code or hang."""

    steps: ClassVar[_Opcodes]
    # The base class has these, though its stub does not.
    proto: int
    pop_mark: Callable[[], list[Any]]

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._file, self.read, start = file, _bounded_read(file), file.tell()
        self.stack: list[Any] = []
        self.metastack: list[list[Any]] = []
        self.append = self.stack.append
        self._limits = Limits(lambda: file.tell() - start)
        self._builders = Builders(self._limits)
        self._users = trusted_by_name()
        # A trusted function may return an instance of a class that the file never names.
        self._builders.trusted = {id(value): value for value in self._users.values()}

    def load(self) -> Any:
        read, steps, stop = self.read, self.steps, pickle.STOP
        try:
            while (code := read(1)) != stop:
                steps[code](self)
        except (IndexError, struct.error, UnicodeDecodeError):
            if not read(1):  # an opcode's argument was cut short
                raise EOFError from None
            raise
        check_depth(self.stack[-1])
        return self.stack[-1]

    def readline(self) -> bytes:
        line: bytes = self._file.readline(_LONGEST_NAME)
        if not line.endswith(b"\n"):
            raise EOFError
        return line

    def find_class(self, module: str, name: str) -> Any:
        if (found := DEFAULTS.get((module, name))) is not None:
            return found
        if len(module) + len(name) > _LONGEST_NAME:
            raise Refused("the name of a global is too long")
        module, name = self._modern(module, name)
        dotted = f"{module}.{name}"
        if (module, name) in DEFAULTS:
            return DEFAULTS[module, name]
        if dotted in self._users:
            return self._users[dotted]
        if (part := _names.quantized(module).get((module, name))) is not None:
            if not issubclass(part, Tensor):  # those may be named, but not called
                self._builders.options[id(part)] = part
            return part
        return self._unknown(module, name)

    def _modern(self, module: str, name: str) -> tuple[str, str]:
        """Protocol 2 uses the names of Python 2."""
        if self.proto >= 3:
            return module, name
        return NAME_MAPPING.get((module, name), (IMPORT_MAPPING.get(module, module), name))

    def _unknown(self, module: str, name: str) -> Any:
        _names.check_supported(module, name)
        shown = quoted(f"{module}.{name}".removeprefix("builtins."))
        raise Refused(
            f"Unsupported global: GLOBAL {shown} was not an allowed global by default. If you "
            f"trust it, allow it with `torch.serialization.add_safe_globals([{shown}])` or "
            "`safe_globals`"
        )

    def _target(self, *kinds: type) -> Any:
        target = self.stack[-1]
        if type(target) not in kinds and id(type(target)) not in self._builders.trusted:
            raise Refused(f"it adds items to a {type(target).__name__}")
        return target

    def _pop(self, count: int) -> list[Any]:
        items = self.stack[-count:]
        if len(items) < count:
            raise pickle.UnpicklingError("stack underflow")
        del self.stack[-count:]
        return items

    def _extend(self, items: list[Any]) -> None:
        self._target(list).extend(items)

    def _assign(self, items: list[Any]) -> None:
        target, keys = self._target(dict, OrderedDict, Counter), items[::2]
        self._limits.check_keys(target, keys)
        for key, value in zip(keys, items[1::2], strict=True):
            target[key] = value

    def _add(self, items: list[Any]) -> None:
        target = self._target(set)
        self._limits.check_keys(target, items)
        target.update(items)

    def _push(self, value: Any) -> None:
        self.stack.append(value)  # `pop_mark` swaps the stack, so it is looked up last

    def _build(self) -> None:
        state = self.stack.pop()
        self._builders.build(self.stack[-1], state)


_CHECKED: dict[bytes, Callable[[SafeUnpickler], Any]] = {
    pickle.FRAME: lambda u: u.read(8),  # only a hint of how much to read at once
    pickle.APPEND: lambda u: u._extend(u._pop(1)),
    pickle.APPENDS: lambda u: u._extend(u.pop_mark()),
    pickle.SETITEM: lambda u: u._assign(u._pop(2)),
    pickle.SETITEMS: lambda u: u._assign(u.pop_mark()),
    pickle.ADDITEMS: lambda u: u._add(u.pop_mark()),
    pickle.FROZENSET: lambda u: u._push(u._builders.frozen(u.pop_mark())),
    pickle.BYTEARRAY8: lambda u: u._push(bytearray(u.read(int.from_bytes(u.read(8), "little")))),
    pickle.REDUCE: lambda u: u._push(u._builders.call(*u._pop(2))),
    pickle.NEWOBJ: lambda u: u._push(u._builders.new(*u._pop(2), kwargs={})),  # type: ignore[misc]
    pickle.NEWOBJ_EX: lambda u: u._push(u._builders.new(*u._pop(3))),
    pickle.BUILD: SafeUnpickler._build,
}
_INERT_CODES = [getattr(pickle, name) for name in _INERT.split()]
SafeUnpickler.steps = _Opcodes(
    {code: pickle._Unpickler.dispatch[code[0]] for code in _INERT_CODES} | _CHECKED
)


class _Nothing(Builders):
    def call(self, func: Any, args: Any) -> None:
        pass

    def new(self, cls: Any, args: Any, kwargs: Any) -> None:
        pass

    def build(self, target: Any, state: Any) -> None:
        pass


class Survey(SafeUnpickler):
    """Calls nothing, and collects the names that `SafeUnpickler` would refuse."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, encoding="latin1")
        self._builders = _Nothing(self._limits)
        self.refused: set[str] = set()

    def persistent_load(self, pid: Any) -> None:
        pass

    def _unknown(self, module: str, name: str) -> None:
        self.refused.add(f"{module}.{name}")

    def _discard(self, items: list[Any]) -> None:
        pass

    _extend = _assign = _add = _discard


def trusting_unpickler(module: Any) -> Any:
    """The unpickler of `pickle` or a module like it, taught our counterparts of PyTorch's names."""
    base: Any = getattr(module, "Unpickler", pickle.Unpickler)
    has_own_rules = base.find_class not in (
        pickle.Unpickler.find_class,
        pickle._Unpickler.find_class,
    )

    class Unpickler(base):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) in _names.ESSENTIALS:
                return _names.ESSENTIALS[module, name]
            if not _names.is_pytorchs(module):
                return super().find_class(module, name)
            if has_own_rules and _names.alias_is_on():
                return super().find_class(module, name)
            found = _names.find(module, name)
            if has_own_rules:  # it may mean to refuse this
                return super().find_class(found.__module__, found.__qualname__)
            return found

    return Unpickler
