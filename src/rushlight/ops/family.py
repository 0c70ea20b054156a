"""The pointwise family: from one formula and its slopes, every form and rule of an op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.derivative import parameter_names
from ..core.dtypes import BOOL, COMPLEX, FLOAT, INTEGER
from ..core.op import Op
from ..core.plans import Planner
from ..core.promotion import common_dtype, floating
from ..core.replay import replayed
from ..core.schema import number
from ..core.tensor import Spec, Tensor, spec_of
from ..jit import maths
from ..jit.vector_powers import QUICK_POWERS
from ..kernels import casts
from ..kernels import pointwise as kernels
from . import shortcuts
from .in_place import in_place
from .namespace import FUNCTIONS, function, method
from .repeated_writes import run_in_turns

ALL_KINDS = (BOOL, INTEGER, FLOAT, COMPLEX)
REAL_KINDS = (BOOL, INTEGER, FLOAT)
NUMBER_KINDS = (INTEGER, FLOAT, COMPLEX)
INEXACT_KINDS = (FLOAT, COMPLEX)
WHOLE_KINDS = (BOOL, INTEGER)

# Scalar arguments with these names are coefficients: they take no part in promotion.
_COEFFICIENTS = ("alpha", "beta", "value", "weight", "threshold")
# These are read as bool.
_MASKS = ("condition", "mask")
# The formulas that also compile for complex numbers.
_COMPLEX_ARITHMETIC = ("add", "sub", "mul", "div")
# Those whose kernels and NumPy forms give the same bits, so that either may serve.
_EXACT_UFUNCS = ("add", "sub", "mul", "div", "neg", "sqrt")
_EXACT_FORMULAS = ("rsqrt", "sigmoid_backward", "tanh_backward")
_QUICK_POWERS = {n: lambda x, f=power: f(x, maths.sqrt) for n, power in QUICK_POWERS.items()}
_BOOL = np.dtype(bool)


class Result(Enum):
    """The result's dtype, given the operands' common one."""

    SAME = 0
    FLOAT = 1  # integers compute in the default dtype
    BOOL = 2
    REAL = 3  # complex operands give their parts' dtype
    COMPLEX = 4  # real operands give the complex dtype with such parts


def result_layout(operands: Sequence[Any]) -> tuple[geometry.Shape, geometry.Shape | None]:
    """The broadcast shape of tensors and numbers, and the strides that follow their layouts."""
    tensors = [t for t in operands if isinstance(t, Tensor)]
    shape, contiguous = (), True  # type: tuple[geometry.Shape, bool]
    for t in tensors:
        shape = geometry.broadcast(shape, t._rl_shape) if shape else t._rl_shape
        contiguous = contiguous and t._rl_strides is None
    if contiguous:
        return shape, None
    if len(tensors) == len(operands) and all(t._rl_shape == shape for t in tensors):
        for format in (geometry.contiguous_format, geometry.channels_last):
            if all(t.is_contiguous(format) for t in tensors):
                return shape, geometry.format_strides(shape, format)
        first = tensors[0].stride()
        if geometry.is_dense(shape, first) and all(t.stride() == first for t in tensors):
            return shape, first
    strides = [geometry.expanded_strides(t._rl_shape, t.stride(), shape) for t in tensors]
    return shape, geometry.strides_in_order(shape, geometry.memory_order(shape, strides))


def _tensor_or_number(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return FUNCTIONS["as_tensor"](value)
    return value if isinstance(value, Tensor) else number(value)


class Family:
    """The overloads of one pointwise op. See `pointwise`."""

    def __init__(
        self,
        schemas: Sequence[str],
        formula: Callable[..., Any],
        ufunc: Callable[..., Any] | None,
        result: Result,
        kinds: Sequence[int],
        check: Callable[..., None] | None,
        compiled: bool,
        namespace: str,
    ) -> None:
        self.formula, self.ufunc, self.result = formula, ufunc, result
        self.kinds, self.check, self.compiled = kinds, check, compiled
        self.ops = [Op(f"{schema} -> Tensor", namespace=namespace) for schema in schemas]
        self.in_place_ops: list[Op] = []
        self.name = self.ops[0]._opname
        if formula.__name__ == "<lambda>":
            formula.__name__ = self.name
        arguments = self.ops[0]._schema.arguments
        #: How many arguments, from the first, the ufunc takes. The rest must be at their defaults.
        self.arity = sum(argument.type == "Tensor" for argument in arguments)
        self.defaults = tuple(argument.default_value for argument in arguments[self.arity :])
        keeps_floats = result in (Result.SAME, Result.FLOAT, Result.REAL) and FLOAT in kinds
        #: The dtypes that it both computes in and returns.
        self.usual = (dtypes.float32, dtypes.float64) if keeps_floats else ()
        self.masks = [argument.name in _MASKS for argument in arguments]

    def add_rules(self, op: Op, slopes: dict[str, Callable[..., Any]], holomorphic: bool) -> None:
        arguments = op._schema.arguments
        promoted = [
            n
            for n, argument in enumerate(arguments)
            if not self.masks[n]
            and (argument.type[0] == "T" or argument.type[:6] == "Scalar")
            and not (argument.type[0] == "S" and argument.name in _COEFFICIENTS)
        ]
        shaped = [n for n, mask in enumerate(self.masks) if mask or n in promoted]

        @op.meta
        def _(*args: Any) -> Spec:
            first = args[0]
            if self.check is None and isinstance(first, Tensor) and first._rl_dtype in self.usual:
                for n in shaped:  # the common case: nothing to promote, broadcast or reorder
                    t = args[n]
                    if not isinstance(t, Tensor) or t._rl_strides is not None:
                        break
                    if t._rl_dtype is not first._rl_dtype or t._rl_shape != first._rl_shape:
                        break
                else:
                    return Spec(first._rl_shape, first._rl_dtype, extra=(first._rl_dtype,))
            common = common_dtype([args[n] for n in promoted])
            if self.check is not None:
                self.check(common, *args)
            return self._spec(common, [args[n] for n in shaped if args[n] is not None])

        op.kernel(self._kernel)
        op.launcher(self._launcher)
        op.batch_partial(lambda size, batched, *args: _batch(op, promoted, batched, args))
        own = {a.name: slopes[a.name] for a in arguments if a.name in slopes and a.type[0] == "T"}
        if own:
            op.vjp(holomorphic, **own)
            op.jvp(lambda tangents, out, *args: _jvp(op, own, tangents, out, args))
        else:
            op.no_derivative()

    def dtypes_for(self, common: dtypes.dtype) -> tuple[dtypes.dtype, dtypes.dtype]:
        """The dtype that the formula runs in, and the result's."""
        if self.result is Result.FLOAT:
            common = floating(common)
        if common._category not in self.kinds:
            raise NotImplementedError(f"\"{self.name}_cpu\" not implemented for '{common._label}'")
        if self.result is Result.BOOL:
            return common, dtypes.bool_
        if self.result is Result.COMPLEX:
            return common._compute, common.to_complex()
        return common._compute, common.to_real() if self.result is Result.REAL else common

    def _spec(self, common: dtypes.dtype, operands: Sequence[Any]) -> Spec:
        compute, result = self.dtypes_for(common)
        shape, strides = result_layout(operands)
        return Spec(shape, result, strides, extra=(compute,))

    def _choices(self, out: np.ndarray, operands: Any, dtype: Any) -> tuple[Any, bool, bool, bool]:
        """Each operand's dtype; whether the ufunc serves, a kernel would pay, and one exists."""
        compute = dtype._compute._numpy
        types = [_BOOL if mask else compute for mask in self.masks]
        direct = self.ufunc is not None and tuple(operands[self.arity :]) == self.defaults
        least = kernels.LARGE if out.itemsize > 2 else kernels.MEDIUM
        worthwhile = out.size >= (least if direct else kernels.SMALL)
        if worthwhile and direct and self.prefer_ufunc is not None:
            worthwhile = not self.prefer_ufunc(dtype, *operands)
        compilable = self.compiled and (compute.kind != "b" or self.result is Result.BOOL)
        return types, direct, worthwhile, compilable

    def _launcher(self, out: np.ndarray, *args: Any) -> Any:
        *operands, dtype = args
        if dtype is not dtype._compute:
            return None
        types, direct, worthwhile, compilable = self._choices(out, operands, dtype)
        formula: Any = self.formula
        if worthwhile:
            return kernels.compiled_launch(formula, out, operands, types) if compilable else None
        if direct:
            launch = kernels.numpy_launch(self.ufunc, out, operands[: self.arity], types)  # type: ignore[arg-type]
        else:
            launch = kernels.numpy_launch(formula, out, operands, types)
        rest = [operand for operand in operands if type(operand) is not np.ndarray]
        if launch is None or not dtype.is_floating_point:
            return launch
        if self.name == "pow" and rest and rest[0] in _QUICK_POWERS:
            formula, rest = _QUICK_POWERS[rest[0]], []
        elif self.name not in (_EXACT_UFUNCS if direct else _EXACT_FORMULAS):
            return launch
        return kernels.compiled_when_hot(
            launch,
            out.size,
            lambda out, *arrays: kernels.compiled_launch(formula, out, [*arrays, *rest], types),
        )

    def _kernel(self, out: np.ndarray, *args: Any) -> None:
        if args[0] is out and run_in_turns(self._kernel, out, *args):
            return
        *operands, dtype = args
        compute = dtype._compute._numpy
        if dtype is not dtype._compute:  # a comparison sees its operands rounded to their dtype
            operands = [_rounded(operand, dtype._numpy) for operand in operands]
        types, direct, worthwhile, compilable = self._choices(out, operands, dtype)
        if worthwhile and compilable and kernels.run_compiled(self.formula, out, operands, types):
            return
        arithmetic = worthwhile and compute.kind == "c" and self.name in _COMPLEX_ARITHMETIC
        if arithmetic and kernels.run_arithmetic(self.formula, out, operands):
            return
        if not direct:
            kernels.run_numpy(self.formula, out, operands, types)
        elif isinstance(self.ufunc, np.ufunc) and out.dtype == compute:
            self.ufunc(*map(kernels.as_numpy_operand, operands[: self.arity], types), out=out)
        else:
            kernels.run_numpy(self.ufunc, out, operands[: self.arity], types)  # type: ignore[arg-type]

    def __call__(self, *args: Any) -> Tensor:
        """The op, as its public function."""
        result: Tensor = self.function(*args)
        return result

    function: Callable[..., Any]
    planner: Planner
    planned: Callable[..., Any]  # `function` with no keywords and no other short cut
    of_two: Callable[..., Any]  # `function` for exactly two tensors, which saves a call
    in_place: Callable[..., Any]
    takes_numbers: bool
    prefer_ufunc: Callable[..., bool] | None


def _rounded(operand: Any, dtype: np.dtype) -> Any:
    return casts.cast(np.asarray(operand), dtype)


def _batch(op: Op, promoted: list[int], batched: Sequence[Any], args: Sequence[Any]) -> Any:
    rank = max(t.ndim - bool(flag) for t, flag in zip(args, batched) if isinstance(t, Tensor))
    aligned = list(args)
    if any(batched[n] and args[n].ndim == 1 for n in promoted):
        # A batch of 0-dim tensors must promote as weakly as one of them does.
        samples = [
            args[n].new_empty(args[n].shape[1:2]) if batched[n] else args[n] for n in promoted
        ]
        common = common_dtype(samples)
        for n in promoted:
            aligned[n] = args[n].to(common) if isinstance(args[n], Tensor) else args[n]
    for n, t in enumerate(aligned):
        if batched[n] and t.ndim <= rank:
            aligned[n] = t.view(t.shape[:1] + (1,) * (rank + 1 - t.ndim) + t.shape[1:])
    return op.apply(*aligned)


def _jvp(op: Op, slopes: dict[str, Any], tangents: list[Any], out: Tensor, args: Any) -> Any:
    """A slope multiplies a tangent just as it does a gradient."""
    names = op._schema.names
    known = {"out": out, **dict(zip(names, args))}
    known |= {f"{name}_spec": spec_of(t) for name, t in known.items() if isinstance(t, Tensor)}
    total = None
    for name, slope in slopes.items():
        tangent = tangents[names.index(name)]
        if tangent is not None:
            known["grad"] = (
                tangent.to(out.dtype) if out.is_complex() or not tangent.is_complex() else tangent
            )
            term = slope(*[known[parameter] for parameter in parameter_names(slope)])
            total = term if total is None else total + term
    return total


def choose_overload(ops: Sequence[Op], args: Sequence[Any], kwargs: dict[str, Any]) -> Op:
    """The first overload that has a Tensor wherever, and only where, one was passed."""
    for op in ops if len(ops) > 1 else ():
        arguments = op._schema.arguments
        given = [*args, *[kwargs.get(argument.name) for argument in arguments[len(args) :]]]
        if all(
            value is None or isinstance(value, Tensor | np.ndarray) == (argument.type[0] == "T")
            for argument, value in zip(arguments, given)
            if argument.name != "alpha"
        ):
            return op
    return ops[0]


def _overloaded(ops: Sequence[Op], by_position: Any = None) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if by_position and not kwargs:
            return by_position(*args)
        if "input" in kwargs:
            kwargs["self"] = kwargs.pop("input")
        return choose_overload(ops, args, kwargs)(*args, **kwargs)

    return call


#: By name.
FAMILIES: dict[str, Family] = {}


def pointwise(
    schemas: str | Sequence[str],
    formula: Callable[..., Any],
    doc: str | None,
    /,
    *,
    ufunc: Callable[..., Any] | None = None,
    result: Result = Result.SAME,
    kinds: Sequence[int] = ALL_KINDS,
    check: Callable[..., None] | None = None,
    compiled: bool = True,
    prefer_ufunc: Callable[..., bool] | None = None,
    holomorphic: bool = True,
    numbers: bool = False,
    mutable: bool = True,
    aliases: Sequence[str] = (),
    operator: str = "",
    namespace: str = "aten",
    **slopes: Callable[..., Any],
) -> Family:
    """Define a pointwise op, with its in-place form, functions, methods and operators.

    `schemas` are its overloads without their result. `formula` takes their arguments, written
    with `jit.maths`. Without a `doc` the op is reachable only through `ops.aten`.

    ufunc       one NumPy call that does the same when the optional arguments are at their defaults
    kinds       the kinds of dtype that it computes in
    check       `check(common_dtype, *args)` refuses what else is invalid
    compiled    False if the formula runs only on NumPy arrays
    prefer_ufunc  `prefer_ufunc(dtype, *args)` is true where the formula calls the C library
                a lane at a time, which took 4 to 25 times as long as NumPy's AVX-512 loops
    numbers     whether the first overload takes Python numbers for tensors, as `add.Tensor` does
    mutable     whether there is an in-place form
    operator    such as "add", for `__add__`, `__radd__` and `__iadd__`
    slopes      a gradient rule for each differentiable argument. See Note [Gradient rules]
    """
    listed = [schemas] if isinstance(schemas, str) else schemas
    family = Family(listed, formula, ufunc, result, kinds, check, compiled, namespace)
    FAMILIES.setdefault(family.name, family)  # a later one, such as round.decimals, is a variant
    family.takes_numbers, family.prefer_ufunc = numbers, prefer_ufunc
    for argument in family.ops[0]._schema.arguments:
        if argument.type == "Tensor" and (numbers or (argument.name == "other" and listed[1:])):
            argument.convert = _tensor_or_number
    for op in family.ops:
        family.add_rules(op, slopes, holomorphic)
        if mutable and op._schema.arguments[0].type == "Tensor":
            family.in_place_ops.append(in_place(op, _IN_PLACE_NAMES.get(op.__name__)))

    reached = 1 if numbers else None  # `x + 1` is add.Tensor, as in PyTorch
    overloads = family.ops[:reached]
    family.planner = Planner(lambda args: choose_overload(overloads, args, {}))
    family.planned = replayed(family.planner.call, family.planner.learn)
    family.function = shortcuts.new_result(family, _overloaded(overloads, family.planned))
    forms = [("", family.function, family.ops[0], doc)]
    if mutable:
        family.in_place = shortcuts.in_place(family, _overloaded(family.in_place_ops[:reached]))
        forms.append(("_", family.in_place, family.in_place_ops[0], f"`{family.name}` in place."))
    for suffix, form, op, text in forms if doc else ():
        names = [name + suffix for name in (family.name, *aliases)]
        form.__name__ = form.__qualname__ = names[0]
        form.__doc__, form.schema = text, op._schema  # type: ignore[attr-defined]
        method(*names)(form)
        functions = [name for name in names if name not in _METHODS_ONLY]
        if functions and (not suffix or family.arity == 1):
            function(*functions, out=not suffix)(form)
    if operator:
        for name, form in shortcuts.operators(family, operator).items():
            method(name)(form)
    return family


# The unary in-place forms that PyTorch does not also offer as functions.
_METHODS_ONLY = (
    "absolute_",
    "bitwise_not_",
    "digamma_",
    "erfinv_",
    "lgamma_",
    "logical_not_",
    "sgn_",
    "sign_",
)
_IN_PLACE_NAMES = {
    "_conj_physical.default": "conj_physical_",
    "floor_divide.default": "floor_divide_.Tensor",
    "ldexp.Tensor": "ldexp_",
    "pow.Tensor_Tensor": "pow_.Tensor",
    "pow.Tensor_Scalar": "pow_.Scalar",
}


def _on_tensors(name: str, *operands: Any) -> Any:
    if name == "fma":
        return operands[0] * operands[1] + operands[2]
    if name in ("maximum", "minimum"):
        tensors = [t for t in operands if isinstance(t, Tensor)]
        if len(tensors) == 1:
            (bound,) = (value for value in operands if value is not tensors[0])
            return FUNCTIONS["clamp_min" if name == "maximum" else "clamp_max"](tensors[0], bound)
    return FUNCTIONS[name](*operands)


maths.on_tensors = _on_tensors
