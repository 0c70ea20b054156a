"""Memory as a kernel sees it: pointers, NumPy arrays, and lists of arrays.

Nothing here checks an index. Callers check sizes before they launch a kernel.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from .builder import KernelError, active
from .control import Lanes, Variable, when
from .elements import Element, element_of
from .values import Operand, Type, Value, as_value, boolean, constant, emit, int32, int64

#: How an array's last dimension lies: neighbours, one element repeated, or any stride.
Spacing: TypeAlias = Literal["unit", "zero", "any"]
Index: TypeAlias = "Value | int | Lanes"

# The hardware stops prefetching at the end of each page. Asking for inputs and outputs this far
# ahead made a large copy a fifth faster on Skylake, where non-temporal stores gained nothing.
# On Zen it is the other way round.
_AHEAD = 2048
#: The bytes from which a result would not stay in Zen's last cache beside its operands.
STREAMED = 12 << 20
_ORDER = "seq_cst, align 8"


class Pointer:
    """Elements at `address`, `stride` bytes apart. Indexing by `Lanes` moves a vector."""

    def __init__(
        self,
        address: Value,
        element: Element | Type,
        spacing: Spacing = "unit",
        stride: Operand = 0,
    ) -> None:
        self.address, self.spacing = address, spacing
        self.element = element if isinstance(element, Element) else element_of(element)
        self.stride = {"unit": self.element.size, "zero": 0, "any": stride}[spacing]

    @property
    def type(self) -> Type:
        """The type that loads give."""
        return self.element.type

    def at(self, index: Operand) -> Pointer:
        """The pointer `index` elements further on."""
        return Pointer(self.address + index * self.stride, self.element, self.spacing, self.stride)

    def _place(self, index: Operand) -> str:
        builder = active()
        start = builder.let(f"inttoptr i64 {self.address.ref} to ptr")
        offset = as_value(index * self.stride, int64)
        return builder.let(f"getelementptr i8, ptr {start}, {offset.llvm} {offset.ref}")

    def _masked(self, verb: str, index: Lanes) -> tuple[str, list[tuple[str, str]]]:
        """The intrinsic that moves the live lanes, with its address, alignment and mask."""
        width, vector = index.width, self.element.stored.suffix(index.width)
        mask = index.mask if index.mask is not None else constant(True, boolean).spread(width)
        if self.spacing == "unit":
            name, place = f"{verb}.{vector}.p0", ("ptr", self._place(index.start))
        else:
            verb = {"load": "gather", "store": "scatter"}[verb]
            name = f"{verb}.{vector}.v{width}p0"
            place = (f"<{width} x ptr>", self._place(index.positions))
        return f"llvm.masked.{name}", [place, ("i32", "1"), mask.argument]

    def __getitem__(self, index: Index) -> Value:
        stored = self.element.stored
        if not isinstance(index, Lanes):
            raw = emit(f"load {stored.llvm()}, ptr {self._place(index)}, align 1", stored)
        elif self.spacing == "zero":
            return self[0].spread(index.width)
        elif self.spacing == "unit" and index.mask is None:
            place = self._place(index.start)
            raw = emit(
                f"load {stored.llvm(index.width)}, ptr {place}, align 1", stored, index.width
            )
        else:
            symbol, arguments = self._masked("load", index)
            vector = stored.llvm(index.width)
            loaded = active().call(symbol, vector, *arguments, (vector, "zeroinitializer"))
            raw = Value(loaded, stored, index.width)
        return self.element.widen(raw)

    def __setitem__(self, index: Index, value: Operand) -> None:
        raw = self.element.narrow(as_value(value, self.type))
        if not isinstance(index, Lanes):
            if raw.lanes != 1:
                raise KernelError("a vector cannot be stored in one element")
            active().do(f"store {raw.typed} ptr {self._place(index)}, align 1")
        elif self.spacing == "unit" and index.mask is None:
            place = self._place(index.start)
            active().do(f"store {raw.spread(index.width).typed} ptr {place}, align 1")
        else:
            symbol, arguments = self._masked("store", index)
            active().call(symbol, "void", raw.spread(index.width).argument, *arguments)

    def stream(
        self, index: Lanes, value: Operand, total: Operand, ahead: Operand | None = None
    ) -> None:
        """Store part of a result of `total` elements, past the caches if that is quicker.

        The locked instructions that end every parallel loop make such stores visible.
        """
        size = self.element.size * index.width
        is_zen = active().target.is_zen
        if not is_zen or self.spacing != "unit" or index.mask is not None or size < 32:
            self[index] = value
            self.prefetch(index, ahead)
            return
        raw = self.element.narrow(as_value(value, self.type)).spread(index.width)
        aligned = (self.address + index.start * self.stride) & min(size, 64) - 1 == 0
        place, past = self._place(index.start), aligned & (total * self.stride >= STREAMED)
        with when(past):
            hint = "!nontemporal !{i32 1}"
            active().do(f"store {raw.typed} ptr {place}, align {min(size, 64)}, {hint}")
            active().do('call void asm sideeffect "", ""()')  # or LLVM merges the two stores
        with when(~past):
            active().do(f"store {raw.typed} ptr {place}, align 1")
            self.prefetch(index, ahead)

    def prefetch(self, index: Index, ahead: Operand | None = None, cache: int = 1) -> None:
        """Start fetching what lies `ahead` bytes past an element, into that level of `cache`.

        Any address is safe. With no distance, it is for a loop that runs straight through memory.
        """
        if ahead is None:
            if active().target.is_zen:
                return
            ahead = _AHEAD
        if self.spacing == "unit":
            start = index.start if isinstance(index, Lanes) else index
            place = Pointer(self.address + ahead, self.element)._place(start)
            hints = ("i32", "0"), ("i32", str(4 - cache)), ("i32", "1")  # data, for reading
            active().call("llvm.prefetch.p0", "void", ("ptr", place), *hints)

    def atomic_get(self, index: Operand) -> Value:
        return emit(f"load atomic i64, ptr {self._place(index)} {_ORDER}", int64)

    def atomic(self, operation: Literal["add", "xchg"], index: Operand, value: Operand) -> Value:
        """Update an int64 indivisibly, and return its old value."""
        place, operand = self._place(index), as_value(value, int64)
        return emit(f"atomicrmw {operation} ptr {place}, i64 {operand.ref} {_ORDER}", int64)


def scratch(type: Type, count: int) -> Pointer:
    """Uninitialised room for `count` elements on this thread's stack."""
    slot = active().stack_slot(f"[{count} x {type.llvm()}]")
    return Pointer(emit(f"ptrtoint ptr {slot} to i64", int64), type)


class ArrayHeader:
    """The fields of a NumPy array object, at the places that NumPy's ABI fixes."""

    def __init__(self, address: Value) -> None:
        self._fields = Pointer(address + object.__basicsize__, int64)

    @property
    def data(self) -> Value:
        return self._fields[0]

    @property
    def ndim(self) -> Value:
        return Pointer(self._fields.at(1).address, int32)[0].to(int64)

    @property
    def shape(self) -> Pointer:
        return Pointer(self._fields[2], int64)

    @property
    def strides(self) -> Pointer:
        """In bytes."""
        return Pointer(self._fields[3], int64)

    @property
    def dtype(self) -> Value:
        """The address of the dtype object."""
        return self._fields[5]

    @property
    def flags(self) -> Value:
        return Pointer(self._fields.at(6).address, int32)[0]


class Array:
    """An array argument. Giving all indices but the last makes a `Pointer` to that row."""

    def __init__(self, address: Value, element: Element, ndim: int, spacing: Spacing) -> None:
        header = ArrayHeader(address)
        self.element, self.type, self.spacing = element, element.type, spacing
        self.data = header.data
        self.shape = tuple(header.shape[axis] for axis in range(ndim))
        self.strides = tuple(header.strides[axis] for axis in range(ndim))

    def row(self, *indices: Operand) -> Pointer:
        if len(indices) != max(len(self.shape) - 1, 0):
            raise KernelError(f"{len(indices) + 1} indices for {len(self.shape)} dimensions")
        address = self.data
        for index, stride in zip(indices, self.strides):
            address = address + stride * index
        return Pointer(address, self.element, self.spacing, self.strides[-1] if self.shape else 0)

    def _locate(self, index: Index | tuple[Index, ...]) -> tuple[Pointer, Index]:
        plain = isinstance(index, Lanes) or not isinstance(index, tuple)
        *outer, last = (index,) if plain else index  # type: ignore[misc]
        return self.row(*outer), last  # type: ignore[return-value]

    def __getitem__(self, index: Index | tuple[Index, ...]) -> Value:
        row, last = self._locate(index)
        return row[last]

    def __setitem__(self, index: Index | tuple[Index, ...], value: Operand) -> None:
        row, last = self._locate(index)
        row[last] = value


class List:
    """A Python list argument. It is only valid while the GIL is held: outside parallel loops."""

    def __init__(self, address: Value) -> None:
        fields = Pointer(address + object.__basicsize__, int64)
        self.address, self.length = address, fields[0]
        self._items = Pointer(fields[1], int64)

    def __getitem__(self, index: Operand) -> Value:
        """The address of an item."""
        return self._items[as_value(index, int64)]

    def item_or(self, index: Value, default: Value) -> Value:
        """The address of an item, or `default` if the list is too short."""
        item = Variable(default)
        with when(index < self.length):
            item.set(self[index])
        return item.get()


def python_api(name: str, *arguments: Operand) -> Value:
    """Call a function of Python's C API whose arguments and result are pointers or integers."""
    words = (as_value(argument, int64).argument for argument in arguments)
    return Value(active().call(name, "i64", *words), int64)


def type_of(address: Value) -> Value:
    """The address of a Python object's type."""
    return Pointer(address + object.__basicsize__, int64)[-1]
