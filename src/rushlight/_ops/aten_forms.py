"""ATen's names for what rushlight does with other ops, loaded when a user first misses one.

Handlers' tables can list them, and programs can call them. Each is its public function, so modes
and subclasses are shown its parts. A real op of the same name takes its place.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import fft, linalg, special  # noqa: F401 (their primitives load on first use)
from ..core.arming import hide
from ..core.op import TABLE, Composite
from ..core.schema import Schema
from ..core.tensor import Tensor
from ..nn import functional as F
from ..ops.namespace import FUNCTIONS

hide(__name__)

_VIEW, _PIECES, _WRITE = "Tensor(a) self", "Tensor(a -> *) self", "Tensor(a!) self"
_DTYPE = "ScalarType? dtype=None"
_FACTORY = f"*, {_DTYPE}, Layout? layout=None, Device? device=None, bool? pin_memory=None"
_TO = "bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None"
_CLOSE = "Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False"
_SPREAD = "Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False"
_INDEX = "int dim, Tensor index"

#: Their results follow from their first arguments, unless given.
_SCHEMAS = [
    *(f"{name}(Tensor self)" for name in ("all", "any", "argwhere", "conj_physical", "square")),
    *(f"{name}({_VIEW})" for name in ("conj", "ravel", "resolve_conj", "resolve_neg", "squeeze")),
    *(f"{name}({_VIEW})" for name in ("imag", "real")),
    *(f"{name}({_WRITE})" for name in ("detach_", "square_", "squeeze_", "t_")),
    *(f"{name}({_VIEW}, Tensor other)" for name in ("expand_as", "reshape_as", "view_as")),
    *(f"{name}(Tensor self, Tensor other)" for name in ("matmul", "max.other", "min.other")),
    *(f"{name}.dim(Tensor self, int dim, bool keepdim=False)" for name in ("all", "any")),
    *(f"{name}.int(Tensor self, int dim, {_DTYPE})" for name in ("log_softmax", "softmax")),
    *(f"{name}(Tensor self, SymInt diagonal=0)" for name in ("tril", "triu")),
    *(f"{name}_({_WRITE}, SymInt diagonal=0)" for name in ("tril", "triu")),
    *(f"{name}(Tensor self, bool unbiased=True)" for name in ("std", "var")),
    *(f"{name}.dim({_SPREAD})" for name in ("std", "var")),
    *(f"is_{name}(Tensor self) -> bool" for name in ("complex", "floating_point", "nonzero")),
    *(
        f"conv{n}d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[{n}] stride={[1] * n}, "
        f"SymInt[{n}] padding={[0] * n}, SymInt[{n}] dilation={[1] * n}, SymInt groups=1)"
        for n in (1, 2, 3)
    ),
    f"allclose({_CLOSE}) -> bool",
    f"arange(Scalar end, {_FACTORY})",
    f"arange.start(Scalar start, Scalar end, {_FACTORY})",
    "argsort(Tensor self, int dim=-1, bool descending=False)",
    f"as_strided_({_WRITE}, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None)",
    "baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1)",
    "broadcast_tensors(Tensor[] tensors) -> Tensor[]",
    f"broadcast_to({_VIEW}, SymInt[] size)",
    f"chunk({_PIECES}, int chunks, int dim=0)",
    f"contiguous({_VIEW}, *, MemoryFormat memory_format=contiguous_format)",
    "diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1)",
    "diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1)",
    "dim(Tensor self) -> int",
    "dot(Tensor self, Tensor tensor)",
    "dropout(Tensor input, float p, bool train)",
    f"eye(SymInt n, {_FACTORY})",
    f"eye.m(SymInt n, SymInt m, {_FACTORY})",
    f"fill_.Tensor({_WRITE}, Tensor value)",
    f"flatten.using_ints({_VIEW}, int start_dim=0, int end_dim=-1)",
    f"index_copy(Tensor self, {_INDEX}, Tensor source)",
    f"index_copy_({_WRITE}, {_INDEX}, Tensor source)",
    f"index_fill.int_Scalar(Tensor self, {_INDEX}, Scalar value)",
    f"index_fill_.int_Scalar({_WRITE}, {_INDEX}, Scalar value)",
    "is_contiguous(Tensor self) -> bool",
    "is_contiguous.memory_format(Tensor self, MemoryFormat memory_format) -> bool",
    "is_pinned(Tensor self, Device? device=None) -> bool",
    "is_same_size(Tensor self, Tensor other) -> bool",
    f"isclose({_CLOSE})",
    "item(Tensor self) -> Scalar",
    "linear(Tensor input, Tensor weight, Tensor? bias=None)",
    f"linspace(Scalar start, Scalar end, int steps, {_FACTORY})",
    "masked_fill.Tensor(Tensor self, Tensor mask, Tensor value)",
    f"masked_fill_.Tensor({_WRITE}, Tensor mask, Tensor value)",
    "masked_select(Tensor self, Tensor mask)",
    f"movedim.int({_VIEW}, int source, int destination)",
    "mse_loss(Tensor self, Tensor target, int reduction=Mean)",
    "mv(Tensor self, Tensor vec)",
    f"narrow({_VIEW}, int dim, SymInt start, SymInt length)",
    "numel(Tensor self) -> int",
    "outer(Tensor self, Tensor vec2)",
    f"prod(Tensor self, *, {_DTYPE})",
    f"reshape({_VIEW}, SymInt[] shape)",
    f"resize_({_WRITE}, SymInt[] size, *, MemoryFormat? memory_format=None)",
    f"scatter.value(Tensor self, {_INDEX}, Scalar value)",
    f"scatter_.value({_WRITE}, {_INDEX}, Scalar value)",
    f"set_.source_Tensor({_WRITE}, Tensor source)",
    "size.int(Tensor self, int dim) -> int",
    "sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)",
    f"split.Tensor({_PIECES}, SymInt split_size, int dim=0)",
    f"squeeze.dim({_VIEW}, int dim)",
    f"squeeze_.dim({_WRITE}, int dim)",
    "stride.int(Tensor self, int dim) -> int",
    f"to.device({_VIEW}, Device device, ScalarType dtype, {_TO})",
    f"to.dtype({_VIEW}, ScalarType dtype, {_TO})",
    f"to.dtype_layout({_VIEW}, {_FACTORY}, {_TO})",
    f"to.other({_VIEW}, Tensor other, {_TO})",
    f"transpose_({_WRITE}, int dim0, int dim1)",
    "type_as(Tensor self, Tensor other)",
    f"unflatten.int({_VIEW}, int dim, SymInt[] sizes)",
    f"unsqueeze_({_WRITE}, int dim)",
    "where.ScalarOther(Tensor condition, Tensor self, Scalar other)",
    "where.ScalarSelf(Tensor condition, Scalar self, Tensor other)",
]


def _mse_loss(x: Tensor, target: Tensor, reduction: int) -> Any:
    return F.mse_loss(x, target, reduction=("none", "mean", "sum")[reduction])


def _to(x: Tensor, *rest: Any) -> Tensor:
    return x.to(*rest[:-3], non_blocking=rest[-3], copy=rest[-2], memory_format=rest[-1])


#: Those that are not their namesakes called with the same arguments.
_BODIES: dict[str, Callable[..., Any]] = {
    "is_pinned": lambda x, device: False,
    "is_same_size": lambda x, other: x.shape == other.shape,
    "linear": F.linear,
    "mse_loss": _mse_loss,
    "to.device": _to,
    "to.dtype": _to,
    "to.dtype_layout": lambda x, dtype, layout, device, pin, *rest: _to(x, device, dtype, *rest),
    "to.other": _to,
}


class _Form(Composite):
    replaceable = True

    def __init__(self, schema: str) -> None:
        super().__init__(schema, _BODIES.get(schema.partition("(")[0], self._call_namesake))
        self.shown_as = self.body

    def _call_namesake(self, *bound: Any) -> Any:
        args, kwargs = self._schema.unbind(bound)
        result = (FUNCTIONS.get(self._opname) or getattr(Tensor, self._opname))(*args, **kwargs)
        if isinstance(result, tuple):
            return list(result) if self._schema.result_text.endswith("[]") else tuple(result)
        return result


def _with_result(schema: str) -> str:
    if ") -> " in schema:
        return schema
    results = {_VIEW: "Tensor(a)", _PIECES: "Tensor(a)[]", _WRITE: "Tensor(a!)"}
    return f"{schema} -> {next((r for first, r in results.items() if first in schema), 'Tensor')}"


for _text in map(_with_result, _SCHEMAS):
    _schema = Schema(_text, "aten")
    _packet = TABLE["aten"]._packets.get(_schema.name.partition("::")[2])
    if _packet is None or (_schema.overload_name or "default") not in _packet._overloads:
        _Form(_text)
