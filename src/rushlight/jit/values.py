"""The scalars and vectors that a kernel computes with.

Arithmetic on a `Value` emits an instruction and returns the `Value` of its result. Python numbers
and a kernel's float arguments are *weak*: they take the type of the value that they meet, as a
Python number does beside a tensor.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from .builder import KernelError, active


class Type(NamedTuple):
    """A type that registers hold. `kind` is b(ool), u(nsigned), i(nteger) or f(loat)."""

    kind: str
    bits: int

    @cache  # noqa: B019 (there are few types, and they live for ever)
    def llvm(self, lanes: int = 1) -> str:
        scalar = {32: "float", 64: "double"}[self.bits] if self.kind == "f" else f"i{self.bits}"
        return scalar if lanes == 1 else f"<{lanes} x {scalar}>"

    def suffix(self, lanes: int = 1) -> str:
        """How LLVM spells this type in the names of intrinsics."""
        scalar = f"{'f' if self.kind == 'f' else 'i'}{self.bits}"
        return scalar if lanes == 1 else f"v{lanes}{scalar}"


boolean = Type("b", 1)
uint8, uint16, uint32, uint64 = (Type("u", bits) for bits in (8, 16, 32, 64))
int8, int16, int32, int64 = (Type("i", bits) for bits in (8, 16, 32, 64))
float32, float64 = Type("f", 32), Type("f", 64)

Operand: TypeAlias = "Value | int | float"


def _arithmetic(
    floats: str | None, signed: str, unsigned: str = "", swap: bool = False
) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand) -> Value:
        if not isinstance(other, Value | int | float):
            return NotImplemented
        a, b = unify(other, self) if swap else unify(self, other)
        kind = a.type.kind
        opcode = floats if kind == "f" else signed if kind == "i" else unsigned or signed
        if not opcode:
            raise KernelError(f"this operator is not defined for {a.type}")
        compares = opcode.startswith(("fcmp", "icmp"))
        result = boolean if compares else a.type
        return emit(f"{opcode} {a.typed} {b.ref}", result, a.lanes, a.weak and not compares)

    return method


class Value:
    """A scalar, or a vector of `lanes` elements, in a register."""

    __slots__ = ("_register", "_scope", "lanes", "llvm", "type", "weak")
    __array_ufunc__ = None  # so that NumPy scalars defer to our reflected operators

    def __init__(self, register: str, type: Type, lanes: int = 1, weak: bool = False) -> None:
        self._register, self.type, self.lanes, self.weak = register, type, lanes, weak
        self._scope = active().scopes[-1] if register[0] == "%" else None
        self.llvm = type.llvm(lanes)

    @property
    def ref(self) -> str:
        scope = self._scope
        if scope is None or (scope.open and scope.function.current):
            return self._register
        return active().use(self._register, self.llvm, scope)

    @property
    def typed(self) -> str:
        """This value as the first of several operands."""
        return f"{self.llvm} {self.ref},"

    @property
    def argument(self) -> tuple[str, str]:
        return self.llvm, self.ref

    def to(self, type: Type) -> Value:
        """Convert as a C cast does. An integer result is arbitrary if it is out of range."""
        source = self.type
        if type == boolean and source != boolean:
            return self != 0
        if source.llvm() == type.llvm():
            return Value(self.ref, type, self.lanes)
        if source.kind == "f" and type.kind == "f":
            opcode = "fpext" if type.bits > source.bits else "fptrunc"
        elif type.kind == "f":
            opcode = "sitofp" if source.kind == "i" else "uitofp"
        elif source.kind == "f":
            whole = int64 if type.bits != 32 or type.kind == "u" else int32
            raw = self._cast("fptosi", whole)
            return emit(f"freeze {raw.llvm} {raw.ref}", whole, self.lanes).to(type)
        else:
            opcode = (
                "trunc" if type.bits < source.bits else "sext" if source.kind == "i" else "zext"
            )
        return self._cast(opcode, type)

    def view(self, type: Type) -> Value:
        """The same bits as another type of the same size."""
        return self._cast("bitcast", type)

    def regrouped(self, type: Type) -> Value:
        """The same bits as more or fewer lanes of another type."""
        lanes = self.lanes * self.type.bits // type.bits
        return emit(f"bitcast {self.llvm} {self.ref} to {type.llvm(lanes)}", type, lanes)

    def _cast(self, opcode: str, type: Type) -> Value:
        return emit(f"{opcode} {self.llvm} {self.ref} to {type.llvm(self.lanes)}", type, self.lanes)

    def spread(self, lanes: int) -> Value:
        """This scalar in every one of `lanes`."""
        if self.lanes == lanes:
            return self
        if self.lanes != 1:
            raise KernelError(f"vectors of {self.lanes} and {lanes} lanes do not combine")
        vector = self.type.llvm(lanes)
        if self._scope is None:
            return Value(f"splat ({self.llvm} {self.ref})", self.type, lanes, self.weak)
        first = active().let(f"insertelement {vector} poison, {self.typed} i32 0")
        shuffle = (
            f"shufflevector {vector} {first}, {vector} poison, <{lanes} x i32> zeroinitializer"
        )
        return emit(shuffle, self.type, lanes, self.weak)

    def pick(self, *lanes: int) -> Value:
        """The chosen lanes of this vector; a scalar if there is one."""
        if len(lanes) == 1:
            return emit(f"extractelement {self.typed} i32 {lanes[0]}", self.type)
        return shuffle(self, self, lanes)

    def __bool__(self) -> bool:
        raise KernelError("a value is not known while tracing: use when(), where(), & or |")

    def __neg__(self) -> Value:
        if self.type.kind != "f":
            return 0 - self
        return emit(f"fneg {self.llvm} {self.ref}", self.type, self.lanes, self.weak)

    def __pow__(self, exponent: Operand) -> Value:
        if isinstance(exponent, int) and 0 < exponent <= 4:
            return self if exponent == 1 else self * self ** (exponent - 1)
        return intrinsic("pow", self, exponent)

    def __rpow__(self, base: Operand) -> Value:
        return intrinsic("pow", base, self)

    def __invert__(self) -> Value:
        return self ^ (True if self.type == boolean else -1)

    def __abs__(self) -> Value:
        if self.type.kind == "f":
            return intrinsic("fabs", self)
        return select(self < 0, -self, self) if self.type.kind == "i" else self

    __add__, __radd__ = _arithmetic("fadd", "add"), _arithmetic("fadd", "add", swap=True)
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swap=True)
    __mul__, __rmul__ = _arithmetic("fmul", "mul"), _arithmetic("fmul", "mul", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", ""), _arithmetic("fdiv", "", swap=True)
    # These two are for sizes and positions: they truncate, and the divisor must not be zero.
    __floordiv__ = _arithmetic(None, "sdiv", "udiv")
    __rfloordiv__ = _arithmetic(None, "sdiv", "udiv", swap=True)
    __mod__ = _arithmetic(None, "srem", "urem")
    __and__ = __rand__ = _arithmetic(None, "and")
    __or__ = __ror__ = _arithmetic(None, "or")
    __xor__ = __rxor__ = _arithmetic(None, "xor")
    __lshift__ = _arithmetic(None, "shl")
    __rshift__ = _arithmetic(None, "ashr", "lshr")
    __lt__ = _arithmetic("fcmp olt", "icmp slt", "icmp ult")
    __le__ = _arithmetic("fcmp ole", "icmp sle", "icmp ule")
    __gt__ = _arithmetic("fcmp ogt", "icmp sgt", "icmp ugt")
    __ge__ = _arithmetic("fcmp oge", "icmp sge", "icmp uge")
    __eq__ = _arithmetic("fcmp oeq", "icmp eq")  # type: ignore[assignment]
    __ne__ = _arithmetic("fcmp une", "icmp ne")  # type: ignore[assignment]


def emit(instruction: str, type: Type, lanes: int = 1, weak: bool = False) -> Value:
    return Value(active().let(instruction), type, lanes, weak)


def constant(number: int | float, type: Type, weak: bool = False) -> Value:
    if type.kind == "f":
        if type.bits == 32:
            too_large = abs(number) >= 2.0**128 - 2.0**103
            number = (
                number * 1e999 if too_large else struct.unpack("f", struct.pack("f", number))[0]
            )
        text = "0x" + struct.pack(">d", number).hex()
    elif type == boolean:
        text = "true" if number else "false"
    else:
        half = 1 << (type.bits - 1)
        text = str((int(number) + half) % (2 * half) - half)
    return Value(text, type, weak=weak)


def as_value(operand: Operand, type: Type | None = None) -> Value:
    """`operand` in a register, converted to `type` if one is given."""
    if isinstance(operand, Value):
        return operand.to(type) if type else operand
    if not isinstance(operand, int | float):
        raise KernelError(f"a kernel cannot compute with {operand!r}")
    if type:
        return constant(operand, type)
    natural = (
        boolean if isinstance(operand, bool) else int64 if isinstance(operand, int) else float64
    )
    return constant(operand, natural, weak=True)


_KIND_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2}
_NUMBER_TYPES = {bool: boolean, int: int64, float: float64}


def unify(*operands: Operand) -> list[Value]:
    """Give the operands one type and one number of lanes."""
    best, lanes = (-1, False, 0), 1
    for operand in operands:
        if isinstance(operand, Value):
            own, weak, lanes = operand.type, operand.weak, max(lanes, operand.lanes)
        else:
            own, weak = _NUMBER_TYPES.get(operand.__class__) or as_value(operand).type, True
        if (rank := (_KIND_RANKS[own.kind], not weak, own.bits)) > best:
            best, type = rank, own
    unified = []
    for operand in operands:
        if not (isinstance(operand, Value) and operand.type == type and operand.weak != best[1]):
            operand = as_value(operand, type)
            operand.weak = not best[1]
        unified.append(operand if operand.lanes == lanes else operand.spread(lanes))
    return unified


def select(condition: Value, a: Operand, b: Operand) -> Value:
    condition, (x, y) = condition.to(boolean), unify(a, b)
    lanes = max(condition.lanes, x.lanes)
    x, y = x.spread(lanes), y.spread(lanes)
    return emit(f"select {condition.typed} {x.typed} {y.llvm} {y.ref}", x.type, lanes, x.weak)


def shuffle(a: Value, b: Value, lanes: Sequence[int]) -> Value:
    """The chosen lanes of two vectors laid end to end."""
    order = f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"
    return emit(f"shufflevector {a.typed} {b.typed} {order}", a.type, len(lanes))


def intrinsic(name: str, *operands: Operand) -> Value:
    """Call `llvm.<name>`, whose operands and result share a type."""
    values = unify(*operands)
    first = values[0]
    symbol = f"llvm.{name}.{first.type.suffix(first.lanes)}"
    result = active().call(symbol, first.llvm, *(value.argument for value in values))
    return Value(result, first.type, first.lanes, first.weak)


def lane_numbers(lanes: int, type: Type = int32) -> Value:
    """The vector 0, 1, 2, ..."""
    return Value(f"<{', '.join(f'{type.llvm()} {n}' for n in range(lanes))}>", type, lanes)


def transposed(vectors: list[Value]) -> list[Value]:
    """Transpose a square of vectors by swapping ever smaller blocks across the diagonal."""
    width = half = len(vectors)
    while half := half // 2:
        low = [width + j - half if j & half else j for j in range(width)]
        high = [width + j if j & half else j + half for j in range(width)]
        vectors = [
            shuffle(vectors[i & ~half], vectors[i | half], high if i & half else low)
            for i in range(width)
        ]
    return vectors


def evens_first(vectors: list[Value]) -> list[Value]:
    """The even lanes of an even number of vectors laid end to end, and then the odd lanes."""
    pairs, span = list(zip(vectors[::2], vectors[1::2])), 2 * vectors[0].lanes
    return [shuffle(a, b, range(odd, span, 2)) for odd in (0, 1) for a, b in pairs]
