"""The operands of a product as its kernels see them, and the writing of its result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from ...jit import maths
from ...jit.builder import active
from ...jit.elements import Element
from ...jit.language import (
    ELEMENTS,
    ArrayHeader,
    List,
    Operand,
    Pointer,
    Value,
    Variable,
    as_value,
    int64,
    lanes,
    when,
)

#: A formula of one operand, applied to each element of a product after its bias.
Activation: TypeAlias = Callable[[Any], Any] | None


def parts(size: Operand, part: Operand) -> Any:
    """How many parts cover `size`."""
    return (size + part - 1) // part


class Matrices(NamedTuple):
    """A batch of matrices. Steps are in bytes."""

    element: Element
    data: Value
    batch: Value
    rows: Value
    columns: Value
    batch_step: Value
    row_step: Value
    column_step: Value

    @classmethod
    def of(cls, array: Value, dtype: str) -> Matrices:
        """An array of up to three dimensions. Missing and single ones get a step of zero."""
        header, sizes, steps = ArrayHeader(array), [], []
        for back in (3, 2, 1):
            size, step, axis = Variable(1), Variable(0), header.ndim - back
            with when(axis >= 0):
                size.set(header.shape[axis])
                step.set(maths.where(size.get() == 1, 0, header.strides[axis]))
            sizes.append(size.get())
            steps.append(step.get())
        return cls(ELEMENTS[dtype], header.data, *sizes, *steps)

    @property
    def transposed(self) -> Matrices:
        return self._replace(
            rows=self.columns,
            columns=self.rows,
            row_step=self.column_step,
            column_step=self.row_step,
        )

    @property
    def has_dense_rows(self) -> Value:
        return (self.column_step == self.element.size) | (self.columns == 1)

    def unless(self, condition: Value, other: Matrices) -> Matrices:
        """These matrices, or else `other` if the condition holds."""
        fields = (maths.where(condition, b, a) for a, b in zip(self[1:], other[1:]))
        return Matrices(self.element, *fields)

    def at(self, n: Operand, row: Operand, column: Operand) -> Pointer:
        """An element, and its neighbours in memory."""
        offset = self.batch_step * n + self.row_step * row + self.column_step * column
        return Pointer(self.data + offset, self.element)


class Problem:
    """`out = activation(a @ b + bias)`, from the list [workspace, out, a, b] and perhaps a bias.

    `out` has dense rows, and the bias has those or one column. `a` and `b` have dense rows or dense
    columns. No size is zero. `then` is 0, or the address of a table that starts with that of an
    *epilogue*: a function to call on each finished block, while it is still in the cache.
    """

    def __init__(
        self, arrays: List, then: Value, dtype: str, out_dtype: str, activation: Activation
    ) -> None:
        self._then = then
        workspace = ArrayHeader(arrays[0])
        self.type = ELEMENTS[dtype].type
        self.workspace = Pointer(workspace.data, self.type)
        self.room = workspace.shape[0] // (self.type.bits // 8)
        self.a, self.b = (Matrices.of(arrays[n], dtype) for n in (2, 3))
        self.out = Matrices.of(arrays[1], out_dtype)
        self._bias = Matrices.of(arrays[arrays.length - 1], out_dtype)
        self._has_bias, self._activation = arrays.length > 4, activation

    def finish(self, top: Operand, rows: Operand, left: Operand, columns: Operand) -> None:
        """Hand a block that has been written to any epilogue."""
        with when(self._then != 0):
            builder, block = active(), (self._then, top, rows, left, columns)
            function = builder.let(f"inttoptr i64 {Pointer(self._then, int64)[0].ref} to ptr")
            arguments = ", ".join(f"i64 {as_value(n, int64).ref}" for n in block)
            builder.do(f"call void {function}({arguments})")

    def write(self, n: Value, row: Operand, left: Operand, count: Operand, sums: Pointer) -> None:
        """Finish `count` elements of a row of the result. This changes `sums`."""
        bias, target = self._bias.at(n, row, left), self.out.at(n, row, left)
        offset, varies = Variable(0, self.type), self._has_bias & (self._bias.column_step != 0)
        with when(self._has_bias):
            offset.set(maths.where(varies, 0, bias[0]))
        with when(varies):
            for c in lanes(count):
                sums[c] = sums[c] + bias[c]
        common = offset.get()
        for c in lanes(count):
            value = sums[c] + common
            target[c] = self._activation(value) if self._activation else value
