"""The table of ops: `ops.<namespace>.<packet>.<overload>`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .op import Op


class Packet:
    """All the overloads of one op. Calling it picks the first that accepts the arguments."""

    def __init__(self, namespace: Namespace, name: str) -> None:
        self._space, self.__name__ = namespace, name
        self._namespace = namespace.name
        self._qualified_op_name = f"{namespace.name}::{name}"
        self._overloads: dict[str, Op] = {}

    def overloads(self) -> list[str]:
        """The names of the overloads."""
        self._space._complete()
        return list(self._overloads)

    def __iter__(self) -> Iterator[str]:
        return iter(self.overloads())

    def __getattr__(self, name: str) -> Op:
        if name.startswith("_") or not (name in self._overloads or name in self.overloads()):
            raise AttributeError(f"The underlying op of '{self}' has no overload name '{name}'")
        return self._overloads[name]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        refusals = []
        for op in map(self._overloads.__getitem__, self.overloads()):
            try:
                op._schema.bind(args, dict(kwargs))
            except TypeError as refusal:
                refusals.append(f"  {op._schema}: {refusal}")
            else:
                return op(*args, **kwargs)
        raise RuntimeError("\n".join([f"no overload of {self} takes these arguments:", *refusals]))

    def __str__(self) -> str:
        return f"{self._space.name}.{self.__name__}"

    def __repr__(self) -> str:
        return f"<OpOverloadPacket(op='{self}')>"

    def __reduce__(self) -> tuple[Any, ...]:
        return look_up, (self._space.name, self.__name__)


class Namespace:
    """Ops by name, as in `ops.aten.add.Tensor`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._packets: dict[str, Packet] = {}
        #: Defines the ops that only users name, once one of them may be wanted.
        self._complete: Callable[[], Any] = lambda: None

    def _add(self, op: Op) -> Packet:
        packet = self._packets.get(op._opname)
        if packet is None:
            packet = self._packets[op._opname] = Packet(self, op._opname)
        earlier = packet._overloads.get(op._overloadname)
        if earlier is not None and not earlier.replaceable:
            raise RuntimeError(f"{op} is already defined")
        packet._overloads[op._overloadname] = op
        return packet

    def _remove(self, op: Op) -> None:
        overloads = op.overloadpacket._overloads
        if overloads.get(op._overloadname) is op:
            del overloads[op._overloadname]
            if not overloads:
                del self._packets[op._opname]

    def __getattr__(self, name: str) -> Packet:
        if name not in self._packets and not name.endswith("__"):
            self._complete()
        if name not in self._packets:
            hint = ". Ops from libraries that use PyTorch's C++ interface cannot be loaded."
            raise AttributeError(
                f"rushlight has no op '{self.name}.{name}'{'' if self.name in BUILT_IN else hint}"
            )
        return self._packets[name]

    def __dir__(self) -> list[str]:
        self._complete()
        return list(self._packets)

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dir__())

    def __repr__(self) -> str:
        return f"<ops.{self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return look_up, (self.name,)


class _Table(dict[str, Namespace]):
    def __missing__(self, name: str) -> Namespace:
        return self.setdefault(name, Namespace(name))


#: The namespaces that users cannot define ops in.
BUILT_IN = ("aten", "rushlight")
TABLE = _Table()


def all_ops() -> list[Op]:
    """Our own ops, as far as they are loaded."""
    packets = (packet for name in BUILT_IN for packet in TABLE[name]._packets.values())
    return [op for packet in packets for op in packet._overloads.values()]


def look_up(namespace: str, *path: str) -> Any:
    found: Any = TABLE[namespace]
    for name in path:
        found = getattr(found, name)
    return found
