"""Everything that a kernel is written with, apart from `maths`. See docs/kernels.md."""

from .control import (
    Lanes,
    Reduction,
    Sum,
    Variable,
    first_lanes,
    fold,
    lanes,
    loop,
    parallel,
    parallel_ranges,
    repeat_while,
    vector_width,
    when,
)
from .dot_products import dot, dot_types
from .elements import ELEMENTS
from .kernel import Fixed, kernel
from .memory import Array, ArrayHeader, List, Pointer, python_api, scratch, type_of
from .values import (
    Operand,
    Type,
    Value,
    as_value,
    boolean,
    float32,
    float64,
    int32,
    int64,
    shuffle,
    transposed,
)

__all__ = [
    "ELEMENTS", "Array", "ArrayHeader", "Fixed", "Lanes", "List", "Operand", "Pointer", "Reduction",
    "Sum", "Type", "Value", "Variable", "as_value", "boolean", "dot", "dot_types", "first_lanes",
    "float32", "float64", "fold", "int32", "int64", "kernel", "lanes", "loop", "parallel",
    "parallel_ranges", "python_api", "repeat_while", "scratch", "shuffle", "transposed", "type_of",
    "vector_width", "when",
]  # fmt: skip
