"""Restates ops as steps. What has no rule here, or whose rule declines, calls its own kernel."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias

from ..core import dtypes
from ..core.geometry import Shape, contiguous_strides
from ..core.op import Op
from ..core.table import TABLE
from ..core.tensor import Spec
from ..jit import maths
from ..jit.vector_powers import QUICK_POWERS
from ..kernels.fused import WIDEST
from ..kernels.pointwise import LARGE, identity
from ..ops.family import Family
from ._limits import NARROWEST, all_compiled, is_compiled, rows_of
from ._norms import lower_norm
from ._steps import Call, Fold, Graph, Listed, Map, Product, Ref, refs_in

#: `rule(graph, out, *args)` takes what the op's kernel does. It adds steps, or returns False.
Rule: TypeAlias = Callable[..., bool]

_MOST_PIECES = 8  # of a `cat` whose operands are written straight to their places

#: Ops without a rule whose kernels neither fail on values nor draw at random.
_CERTAIN = frozenset(
    """
    _softmax _softmax_backward_data _log_softmax _log_softmax_backward_data flip
    constant_pad_nd cumsum argmax argmin all any linalg_vector_norm
    convolution convolution_backward normalize_backward affine_activation scale_kept
    avg_pool2d avg_pool2d_backward _adaptive_avg_pool2d _adaptive_avg_pool2d_backward
    max_pool2d_with_indices lift_fresh eye arange linspace
    tiled_attention tiled_attention_backward packed_attention packed_attention_backward
    """.split()  # noqa: SIM905
)


def _number(graph: Graph, value: Any, compute: dtypes.dtype) -> Any:
    """A number as a formula that computes in this dtype takes it, or None if it cannot."""
    if type(value) not in (int, float, bool):
        return None
    if compute.is_floating_point:
        return graph.number(float(value))
    value = bool(value) if compute is dtypes.bool_ else value
    return graph.number(int(value)) if -(2**63) <= value < 2**63 else None


@cache
def _power(exponent: float) -> Callable[[Any], Any]:
    def pow(x: Any) -> Any:
        return QUICK_POWERS[exponent](x, maths.sqrt)

    return pow


def _pointwise(family: Family, graph: Graph, out: Ref, *args: Any) -> bool:
    *given, compute = args
    if not (compute is compute._compute and is_compiled(compute) and all_compiled(out, *given)):
        return False
    if compute is dtypes.bool_ and family.result.name != "BOOL":
        return False
    formula, name = family.formula, compute._numpy.name
    if family.name == "pow" and compute.is_floating_point and type(given[0]) is Ref:  # noqa: SIM102
        if type(given[1]) in (int, float) and given[1] in QUICK_POWERS:
            formula, given = _power(given[1]), given[:1]
    operands = []
    for position, value in enumerate(given):
        if type(value) is int and value == 1 and position >= family.arity:  # as in `alpha=1`
            value = 1.0 if compute.is_floating_point else 1
        elif not (type(value) in (Ref, str) or value is None):  # noqa: SIM102
            if (value := _number(graph, value, compute)) is None:
                return False
        operands.append(value)
    names = tuple(["bool" if mask else name for mask in family.masks[: len(operands)]])
    graph.steps.append(Map(formula, tuple(operands), names, out))
    return True


def _innermost(ref: Ref) -> int | None:
    dims = [dim for dim, size in enumerate(ref.shape) if size > 1 and ref.strides[dim]]
    return min(dims, key=ref.strides.__getitem__) - len(ref.shape) if dims else None


def copy_step(source: Ref, out: Ref) -> Map:
    return Map(identity, (source,), (source.dtype._numpy.name,), out)


def _copy(graph: Graph, out: Ref, source: Ref, *_: Any) -> bool:
    # The op's own kernel transposes by blocks, where a fused one would gather.
    transposes = _innermost(source) not in (None, _innermost(out)) and math.prod(out.shape) >= LARGE
    if transposes or not all_compiled(out, source):
        return False
    graph.steps.append(copy_step(source, out))
    return True


def _fill(graph: Graph, out: Ref, value: Any) -> bool:
    if not all_compiled(out) or (number := _number(graph, value, out.dtype)) is None:
        return False
    graph.steps.append(Map(identity, (number,), (out.dtype._compute._numpy.name,), out))
    return True


def _join(stacks: bool, graph: Graph, out: Ref, pieces: list[Ref], dim: int, *_: Any) -> bool:
    if len(pieces) > _MOST_PIECES or any(0 in piece.shape for piece in pieces):
        return False
    if not all_compiled(out, *pieces) or any(piece.dtype is not out.dtype for piece in pieces):
        return False
    strides, offset = out.strides[:dim] + out.strides[dim + stacks :], out.offset
    for piece in pieces:
        graph.steps.append(
            copy_step(piece, Ref(out.buffer, offset, piece.shape, strides, out.dtype))
        )
        offset += (1 if stacks else piece.shape[dim]) * out.strides[dim] * out.dtype.itemsize
    return True


def _scatter(graph: Graph, out: Ref, x: Ref, source: Ref, dim: int, *bounds: int) -> bool:
    """`slice_scatter` is a `cat` of what comes before, the source, and what comes after."""
    start, stop, step = bounds
    if step != 1:
        return False
    pieces = [x.narrowed(dim, 0, start), source, x.narrowed(dim, stop, x.shape[dim])]
    return _join(False, graph, out, [piece for piece in pieces if piece.shape[dim]], dim)


def _scatter_one(graph: Graph, out: Ref, x: Ref, source: Ref, dim: int, index: int) -> bool:
    piece: Any = source.reshaped((*x.shape[:dim], 1, *x.shape[dim + 1 :]))
    index %= x.shape[dim]
    return piece is not None and _scatter(graph, out, x, piece, dim, index, index + 1, 1)


def _fold(name: str, graph: Graph, out: Ref, x: Ref, dims: Shape, *_: Any) -> bool:
    floats = x.dtype.is_floating_point and out.dtype in (x.dtype, x.dtype._compute)
    shape = rows_of(x, dims) if floats and all_compiled(x) else None
    if shape is not None and (kept := out.reshaped(shape)) is not None:
        graph.steps.append(Fold(name, x, dims, kept))
        return True
    if name == "sum" and _sum_by_product(graph, out, x, dims):
        return True
    if name != "sum" or not floats or len(dims) < 2 or out.dtype is not out.dtype._compute:
        return False
    # Each row's sum fuses with what computes it, and few are left to add.
    if not all_compiled(x) or (shape := rows_of(x, dims[-1:])) is None:
        return False
    partial_sums = graph.new(Spec(shape, out.dtype))
    graph.steps.append(Fold(name, x, dims[-1:], partial_sums))
    _sum_by_kernel(graph, out, partial_sums, dims)
    return True


def _sum_by_product(graph: Graph, out: Ref, x: Ref, dims: Shape) -> bool:
    """A sum of rows, as for the gradient of a bias or a scale: a row of ones times the matrix."""
    if not (x.dtype is out.dtype is x.dtype._compute and x.dtype.is_floating_point):
        return False
    count, width = math.prod(x.shape[: len(dims)]), math.prod(x.shape[len(dims) :])
    if dims != tuple(range(len(dims))) or count > WIDEST or width < NARROWEST:
        return False
    matrix, row = x.reshaped((count, width)), out.reshaped((1, width))
    if count * width < LARGE or matrix is None or row is None or matrix.strides[1] != 1:
        return False
    ones = graph.new(Spec((1, count), x.dtype))
    return _fill(graph, ones, 1.0) and _product(graph, row, ones, matrix)


def _sum_by_kernel(graph: Graph, out: Ref, x: Ref, dims: Shape) -> None:
    if _sum_by_product(graph, out, x, dims):
        return
    shape = tuple(1 if dim in dims else size for dim, size in enumerate(x.shape))
    op = TABLE["aten"].sum.dim_IntList
    graph.steps.append(Call(op, out.reshaped(shape), (x, dims, True, None), None, ""))


def _product(graph: Graph, out: Any, a: Any, b: Any, bias: Ref | None = None) -> bool:
    if out is None or a is None or not (out.dtype.is_floating_point and all_compiled(out)):
        return False
    graph.steps.append(Product(a, b, bias, out))
    return True


def _addmm(graph: Graph, out: Ref, bias: Ref, a: Ref, b: Ref, beta: Any, alpha: Any) -> bool:
    return beta == 1 == alpha and _product(graph, out, a, b, bias)


def _matrix(x: Ref) -> Any:
    return x.reshaped((math.prod(x.shape[:-1]), x.shape[-1]))


def _affine(graph: Graph, out: Ref, x: Ref, weight: Ref, bias: Ref | None) -> bool:
    return _product(graph, _matrix(out), _matrix(x), weight.transposed, bias)


def _affine_backward(graph: Graph, outs: Any, grad: Ref, x: Any, weight: Any, bias: bool) -> bool:
    rows = _matrix(grad)
    if rows is None or (x is not None and _matrix(x) is None) or not all_compiled(grad):
        return False
    if weight is not None:
        _product(graph, _matrix(outs[0]), rows, weight)
    if x is not None:
        _product(graph, outs[1], rows.transposed, _matrix(x))
    if bias:
        _sum_by_kernel(graph, outs[2], rows, (0,))
    return True


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("clone", "_to_copy"), _copy),
    **dict.fromkeys(("mm", "bmm"), _product),
    "copy": lambda graph, out, x, source, _: _copy(graph, out, source),
    "_unsafe_view": lambda graph, out, x, *_: _copy(graph, out.reshaped(x.shape), x),
    "fill": lambda graph, out, x, value: _fill(graph, out, value),
    "zero": lambda graph, out, x: _fill(graph, out, 0),
    "scalar_tensor": lambda graph, out, value, *_: _fill(graph, out, value),
    **{
        form.format(name): lambda graph, out, *args: _fill(graph, out, args[-1])
        for name in ("zeros", "ones", "full")
        for form in ("{}", "{}_like", "new_{}")
    },
    "cat": partial(_join, False),
    "stack": partial(_join, True),
    "slice_scatter": _scatter,
    "select_scatter": _scatter_one,
    "sum.default": lambda graph, out, x, _: _fold("sum", graph, out, x, tuple(range(len(x.shape)))),
    **{name: partial(_fold, name) for name in ("sum", "amax", "amin")},
    "addmm": _addmm,
    "affine": _affine,
    "affine_backward": _affine_backward,
    "normalize": lower_norm,
}
_EMPTY = ("empty", "empty_like", "new_empty", "empty_strided", "new_empty_strided")


@cache
def rule_for(op: Op) -> Rule | None:
    """An op that has a rule is also certain."""
    family = getattr(op.kernel_rule, "__self__", None)
    if isinstance(family, Family):
        return partial(_pointwise, family) if family.compiled else None
    pure = op.functional or op
    if op.namespace not in ("aten", "rushlight") or (op.mutates and pure._opname == "addmm"):
        return None
    return _RULES.get(pure.__name__) or _RULES.get(pure._opname)


@cache
def is_certain(op: Op) -> bool:
    """Whether nothing shows when the op's kernel runs, or whether it does, but its results."""
    family = isinstance(getattr(op.kernel_rule, "__self__", None), Family)
    listed = op._opname in _CERTAIN and op.namespace in ("aten", "rushlight")
    return family or listed or rule_for(op) is not None


def frozen(value: Any) -> Any:
    return Listed(map(frozen, value)) if type(value) is list else value


def overlaps_itself(ref: Ref) -> bool:
    extent = 1
    for stride, size in sorted(zip(ref.strides, ref.shape)):
        if size > 1 and stride < extent:
            return True
        extent += (size - 1) * stride
    return False


def lower(
    graph: Graph, op: Op, out: Any, args: Sequence[Any], extra: tuple[Any, ...], origin: Any = None
) -> None:
    """Add the steps of an op. `out` is a `Ref`, or a list of them, and so is each tensor."""
    if op._opname in _EMPTY:
        return
    args = [*map(frozen, args), *extra]
    if op.mutates:
        args[1:] = [_apart(graph, arg, out) for arg in args[1:]]
    out, rule = frozen(out), rule_for(op)
    is_empty = any(0 in ref.shape for ref in refs_in((out, *args)))
    plain = rule is not None and not is_empty and not (op.mutates and overlaps_itself(out))
    if not (plain and rule(graph, out, *args)):  # type: ignore[misc]
        zeros = str([arg for arg in args if type(arg) in (float, complex) and not arg])
        graph.steps.append(Call(op, out, tuple(args), origin, zeros))


def _apart(graph: Graph, arg: Any, target: Ref) -> Any:
    """An operand that a write to `target` cannot change before it is read."""
    if type(arg) is Listed:
        return Listed(_apart(graph, item, target) for item in arg)
    if type(arg) is not Ref or arg.buffer != target.buffer:
        return arg
    return copied(graph, arg, graph.new(Spec(arg.shape, arg.dtype, contiguous_strides(arg.shape))))


def copied(graph: Graph, source: Ref, out: Ref) -> Ref:
    """Add the steps that copy `source` into `out`, which lies elsewhere."""
    lower(graph, TABLE["aten"].clone.default, out, (source, None), ())
    return out
