"""The short cut for pointwise ops on plain, contiguous float tensors.

It goes from the method to one NumPy call or kernel. The general route costs several times as much
as the arithmetic on small tensors, so these functions are flat on purpose.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.dtypes import float32, float64, int64
from ..core.history import edge_of, make_node, record
from ..core.replay import replayed
from ..core.schema import NUMBERS
from ..core.state import local
from ..core.tensor import Tensor, wrap
from ..jit import loader
from ..kernels import buffers
from ..kernels.pointwise import LARGE, SMALL, prepare_alike
from ..kernels.quiet import quiet

if TYPE_CHECKING:
    from ..core.op import Op
    from .family import Family

Form = Callable[..., Any]
_MISSING: Any = object()
_new = object.__new__


def _is_exact(number: Any) -> bool:
    """Whether it is an int that a float holds. The general route rounds or refuses any other."""
    return type(number) is int and -(2**53) <= number <= 2**53


def _call_and_limit(family: Family, defaults: tuple[Any, ...]) -> tuple[Form, int] | None:
    """What gives the result for float arrays, and the size up to which to use it."""
    if not family.usual or any(family.masks) or family.arity > 2:
        return None
    if family.ufunc is not None:
        return family.ufunc, LARGE
    if not all(type(value) in (int, float) for value in defaults):
        return None
    formula, numbers = family.formula, tuple(map(float, defaults))
    return (lambda *arrays: formula(*arrays, *numbers)), SMALL


def _on_large(family: Family, defaults: tuple[Any, ...]) -> Form:
    """What gives the result for arrays beyond the limit, of which the first has its shape."""
    direct = family.compiled and all(type(n) in (int, float) for n in defaults)
    op, formula = family.ops[0], family.formula
    numbers = tuple(map(float, defaults)) if direct else ()

    def call(dtype: Any, *operands: Any) -> np.ndarray:
        x, last = operands[0], operands[-1]
        out = buffers.empty(x.shape, x.dtype)
        alike = type(last) is np.ndarray and last.shape == x.shape and loader.available()
        if direct and alike and not (family.prefer_ufunc and family.prefer_ufunc(dtype, *operands)):
            native, geometry = prepare_alike(formula, x.dtype, x.size, len(operands), len(numbers))
            native([out, *operands], geometry, *numbers)
        else:
            quiet().run(op.kernel_rule, out, *operands, *defaults, dtype)
        return out

    return call


def _recorder(op: Op, defaults: tuple[Any, ...]) -> Callable[..., None]:
    """`record` for a float result of one or two operands, as `remember(out, *operands)`."""
    derivative = op.derivative
    if derivative is None or derivative.positions not in ([0], [0, 1]):
        return lambda out, *operands: record(op, operands + defaults, out)
    has_second = len(derivative.positions) == 2

    def remember(out: Tensor, *operands: Any) -> None:
        a, b = operands[0], operands[-1]
        first = second = None
        if a._rl_requires_grad:
            first = (a._rl_view is None and a._rl_edge) or edge_of(a)
        if has_second and isinstance(b, Tensor) and b._rl_requires_grad:
            second = (b._rl_view is None and b._rl_edge) or edge_of(b)
        if not (first or second):
            return record(op, operands + defaults, out)
        plan = derivative[(3 if first else 2) if second else 1]
        edges = [first, second] if has_second else [first]
        node = make_node(op, plan, edges, operands + defaults, (out,))
        out._rl_edge, out._rl_requires_grad = (node, 0, out._rl_shape, out._rl_dtype), True

    return remember


def with_numbers(family: Family, *numbers: float) -> Form:
    """A function of the op's two tensors, with its other arguments fixed."""
    quick = _binary(family, lambda a, b: family.planner.call(a, b, *numbers), numbers)
    return _replayed(family, quick, numbers)


def _replayed(family: Family, quick: Form, numbers: tuple[float, ...] = ()) -> Form:
    """`quick`, which equals the op for tensors and numbers, with Note [Replay] for those."""

    def learn(args: tuple[Any, ...]) -> Any:
        if all(isinstance(arg, Tensor) or type(arg) in (int, float) for arg in args):
            return family.planner.learn(args + numbers)
        return None, quick(*args)

    return replayed(quick, learn)


def _as_method(call: Form) -> Form:
    def binary(input: Tensor, other: Any) -> Any:
        return call(input, other)

    return binary


def _binary(family: Family, fallback: Form, defaults: tuple[Any, ...]) -> Form:
    """A function of exactly two operands."""
    found = _call_and_limit(family, defaults)
    if found is None:
        return fallback
    (call, limit), op = found, family.ops[0]
    takes_numbers, remember = family.takes_numbers, _recorder(op, defaults)
    large = _on_large(family, defaults)

    def binary(input: Tensor, other: Any) -> Any:
        state, dtype = local.state, input._rl_dtype
        if (
            state.plain
            and (dtype is float32 or dtype is float64)
            and input._rl_strides is None
            and (x := input._rl_array) is not None
            and (type(input) is Tensor or input._rl_plain)
        ):
            y, shape, wanted = None, input._rl_shape, input._rl_requires_grad
            if type(other) is Tensor or (isinstance(other, Tensor) and other._rl_plain):
                fits = other._rl_shape == shape or not other._rl_shape
                if fits and other._rl_dtype is dtype and other._rl_strides is None:
                    y, wanted = other._rl_array, wanted or other._rl_requires_grad
            elif takes_numbers and (type(other) is float or _is_exact(other)):
                y = other
            if y is not None:
                out = _new(Tensor)  # `wrap`, without the call
                z = quiet().run(call, x, y) if x.size < limit else large(dtype, x, y)
                out._rl_array = z if shape else np.asarray(z)
                out._rl_shape, out._rl_dtype, out._rl_counter = shape, dtype, [0]
                out._rl_offset, out._rl_requires_grad = 0, False
                out._rl_strides = out._rl_storage = out._rl_edge = None
                out._rl_grad = out._rl_view = out._rl_extras = None
                if wanted and state.grad_enabled:
                    remember(out, input, other)
                return out
        return fallback(input, other)

    return binary


def new_result(family: Family, general: Form) -> Form:
    found = _call_and_limit(family, family.defaults)
    if found is None:
        family.of_two = family.planned
        return general
    (call, limit), op, defaults = found, family.ops[0], family.defaults
    remember, large = _recorder(op, defaults), _on_large(family, defaults)
    planned, in_python = family.planned, family.planner.call

    def of_one(input: Any) -> Any:
        state = local.state
        plain = type(input) is Tensor or (isinstance(input, Tensor) and input._rl_plain)
        if state.plain and plain:
            x, dtype, shape = input._rl_array, input._rl_dtype, input._rl_shape
            is_float = dtype is float32 or dtype is float64
            if is_float and input._rl_strides is None and x is not None:
                z = quiet().run(call, x) if x.size < limit else large(dtype, x)
                out = wrap(z if shape else np.asarray(z), shape, dtype)
                if input._rl_requires_grad and state.grad_enabled:
                    remember(out, input)
                return out
        return in_python(input)

    quick = _replayed(family, of_one if family.arity == 1 else _binary(family, in_python, defaults))

    def unary(input: Any, *rest: Any, **options: Any) -> Any:
        if options:
            return general(input, *rest, **options)
        return planned(input, *rest) if rest else quick(input)

    def binary(*args: Any, **options: Any) -> Any:
        if len(args) == 2 and not options and isinstance(args[0], Tensor):
            return quick(*args)
        return general(*args, **options)

    family.of_two = planned if family.arity == 1 else quick
    return unary if family.arity == 1 else binary


def in_place(family: Family, general: Form) -> Form:
    ufunc = family.ufunc
    if (
        not isinstance(ufunc, np.ufunc)
        or family.arity != 2
        or _call_and_limit(family, family.defaults) is None
    ):
        return general
    takes_numbers, counts = family.takes_numbers, ufunc is np.add  # as in `step += 1`

    def binary(input: Any, other: Any = _MISSING, *rest: Any, **options: Any) -> Any:
        state = local.state
        if state.plain and isinstance(input, Tensor) and input._rl_plain and not (rest or options):
            x, dtype = input._rl_array, input._rl_dtype
            is_float = dtype is float32 or dtype is float64
            if is_float and input._rl_strides is None and x is not None and x.size < LARGE:
                y, wanted = None, input._rl_requires_grad
                if isinstance(other, Tensor):
                    apart = other._rl_storage is None or other._rl_storage is not input._rl_storage
                    alike = other._rl_dtype is dtype and other._rl_shape == input._rl_shape
                    if apart and alike and other._rl_plain:
                        y, wanted = other._rl_array, wanted or other._rl_requires_grad
                elif takes_numbers and (type(other) is float or _is_exact(other)):
                    y = other
                if y is not None and not (wanted and state.grad_enabled) and x.flags.writeable:
                    quiet().run(ufunc, x, y, x)
                    input._rl_counter[0] += 1
                    return input
            elif counts and dtype is int64 and type(other) is int and x is not None:
                in_range = abs(other) < 2**63
                if in_range and not x.ndim and x.flags.writeable:
                    ufunc(x, other, x)
                    input._rl_counter[0] += 1
                    return input
        if other is _MISSING:
            return general(input, **options)
        return general(input, other, *rest, **options)

    return binary


_OPERANDS = (Tensor, *NUMBERS, np.generic, np.ndarray)
_COMMUTATIVE = ("add", "mul", "and", "or", "xor")


def operators(family: Family, name: str) -> dict[str, Form]:
    """Python's special methods for the family. They decline operands that they do not know."""
    function = family.planned
    if family.arity == 1:
        return {f"__{name}__": family.function}

    def direct(self: Tensor, other: Any) -> Tensor:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    def reflected(self: Tensor, other: Any) -> Tensor:
        return function(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    def augmented(self: Tensor, other: Any) -> Tensor:
        return family.in_place(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    if family.result.name == "BOOL":
        return {f"__{name}__": direct}
    quick = _binary(family, direct, family.defaults)
    if quick is not direct:
        quick = _as_method(_replayed(family, quick))
    swapped = quick if name in _COMMUTATIVE else reflected
    return {f"__{name}__": quick, f"__r{name}__": swapped, f"__i{name}__": augmented}
