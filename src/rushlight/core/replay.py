"""Hands the plans of a busy program to native code.

Note [Replay]
Even with a plan, Python takes two or three microseconds to describe a call, make the result and
record its history. Once a program has made enough calls to repay the compiling, each planned
function becomes the builtin of `native_replay.py`. That describes its arguments as bytes, at least
as finely as a plan's key does, and follows the *recipe* kept under them: a plan, with all that
depends on grad mode decided. Any other call goes to the Python form, which is the reference.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .. import settings
from ..jit import loader
from ..kernels import buffers
from . import dtypes
from .derivative import Plan
from .geometry import Shape, contiguous_strides
from .history import plan_for, record
from .tensor import Spec, Tensor, allocate, lies_in_rows

if TYPE_CHECKING:
    from .op import Op
    from .views import Origin, Steps

#: Gives the recipe for calls with such arguments, if they can have one, and the result of this one.
Learn: TypeAlias = Callable[[tuple[Any, ...]], "tuple[Recipe | None, Any]"]

# Calls after which to compile, if LLVM is loaded anyway and if it is not.
_HOT, _HOT_WITHOUT_LLVM = 1 if settings.PRECOMPILING else 4_000, 48_000
_MOST_RECIPES = 1024  # for each function
#: What a node saves: a constant, an argument, an argument's spec, or the result.
CONSTANT, ARGUMENT, SPEC, RESULT = range(4)
#: The places in `Result.numbers`. Sizes follow, and then any strides, in bytes.
NDIM, SKIP, SKIP_BYTES, STRIDED, SIZES = range(5)


class Result(NamedTuple):
    """A tensor to make."""

    shape: Shape
    strides: Shape | None
    dtype: dtypes.dtype
    numpy_dtype: np.dtype
    numbers: np.ndarray
    steps: Steps  # for a view
    allocate: Callable[[], Tensor] | None = (
        None  # for a new tensor, unless NumPy's allocator serves
    )


class Saved(NamedTuple):
    kind: int
    value: Any  # the constant, or the argument's place
    role: str


class History(NamedTuple):
    """The node to make."""

    plan: Plan
    sources: tuple[int | None, ...]  # for each edge, the place of the argument that needs it
    saved: tuple[Saved, ...]


class Recipe(NamedTuple):
    results: tuple[Any, ...]  # each a `Result`, or None for one of several that is not wanted
    launch: Callable[..., Any] | None = None  # None for views of the first argument
    listed: list[Any] = []  # noqa: RUF012 (see `kernels.pointwise.listed_launch`)
    origin: Origin | None = None
    several: bool = False  # whether they make a tuple, and their arrays a list for `launch`
    record: Callable[..., None] | None = None  # `record(out, *args)`, if gradients are wanted
    history: History | None = None  # the same, where native code can do it
    constants: Any = None  # the key holds their addresses, which must not be used again


def result(
    shape: Shape, strides: Shape | None, dtype: dtypes.dtype, skip: int = 0, steps: Steps = ()
) -> Result:
    """A new tensor that lies in rows, or with `steps`, a view `skip` elements into its source."""
    apart = [stride * dtype.itemsize for stride in strides] if steps and strides else []
    numbers = [len(shape), skip, skip * dtype.itemsize, bool(apart), *shape, *apart]
    return Result(shape, strides, dtype, dtype._numpy, np.array(numbers, np.int64), steps)


def new_result(spec: Spec) -> Result:
    shape, strides, dtype = spec.shape, spec.strides, spec.dtype
    made = result(shape, None if strides == contiguous_strides(shape) else strides, dtype)
    if lies_in_rows(spec) and buffers.allocator(spec.bytes_needed()) is np.empty:
        return made
    return made._replace(allocate=partial(allocate, Spec(shape, dtype, strides)))


def filled(bound: Sequence[Any], places: Sequence[int], args: Sequence[Any]) -> list[Any]:
    """`bound`, with the tensors, or lists of them, that `args` has in these places."""
    given = list(bound)
    for place in places:
        t = args[place]
        given[place] = t if isinstance(t, Tensor) else list(t)
    return given


def with_history(
    recipe: Recipe, op: Op, bound: Sequence[Any], places: Sequence[int], args: Sequence[Any]
) -> Recipe:
    """`recipe`, recording `op` on the arguments `bound`, of which `places` come from the call."""
    if not (op.differentiable and (recipe.several or recipe.results[0].dtype._differentiable)):
        return recipe
    recipe = recipe._replace(record=lambda out, *args: record(op, filled(bound, places, args), out))
    if op.derivative is None or op.list_positions or recipe.several:
        return recipe
    plan, edges = plan_for(op, filled(bound, places, args))
    sources = [
        n if n in places and args[n]._rl_requires_grad else None for n in op.derivative.positions
    ]
    if plan is None or any((n is None) != (edge is None) for n, edge in zip(sources, edges)):
        return recipe
    if any(n not in places for n in plan.specs) or plan.results not in ([], [0]):
        return recipe
    names = op._schema.names
    saved = [
        Saved(ARGUMENT, n, names[n]) if n in places else Saved(CONSTANT, bound[n], "")
        for n in plan.pick_arguments(tuple(range(len(bound))))
    ]
    saved += [Saved(SPEC, n, "") for n in plan.specs]
    saved += [Saved(RESULT, None, "out") for _ in plan.results]
    return recipe._replace(history=History(plan, tuple(sources), tuple(saved)))


def _constants(values: Sequence[Any]) -> list[Any]:
    return [
        _constants(value) if isinstance(value, tuple | list) else value
        for value in values
        if not isinstance(value, Tensor)
    ]


class Function(NamedTuple):
    """What the builtin of one planned function is bound to."""

    known: tuple[Any, ...]
    recipes: dict[bytes, Any]  # True for a call that has been seen once, None if it has no recipe
    fallback: Callable[..., Any]
    learn: Callable[..., Any]  # takes the key, and then the arguments


_waiting: list[tuple[Any, Callable[..., Any], Learn]] = []
_calls = 0
_native: Any = None


def _warming(fallback: Callable[..., Any], *args: Any) -> Any:
    global _calls
    _calls += 1
    if not _calls % _HOT and (_calls >= _HOT_WITHOUT_LLVM or loader.is_in_use()):
        switch_on()
    return fallback(*args)


def _switch(call: Any, fallback: Callable[..., Any], learn: Learn) -> None:
    recipes: dict[bytes, Any] = {}

    def learning(key: bytes, *args: Any) -> Any:
        if key not in recipes:  # sizes and numbers that keep changing are not worth a recipe
            if len(recipes) >= _MOST_RECIPES:
                recipes.clear()
            recipes[key] = True
            return fallback(*args)
        recipe, out = learn(args)
        recipes[key] = recipe and recipe._replace(constants=_constants(args))
        return out

    bind, known = _native
    call.__setstate__((bind(Function(known, recipes, fallback, learning)), (), None, None))


def switch_on() -> None:
    """Have every planned function replay natively from now on."""
    global _native
    if not (_waiting and loader.available()):
        return
    from . import native_replay

    _native = _native or native_replay.compiled()
    while _waiting:
        try:
            waiting = _waiting.pop()
        except IndexError:  # another thread took it
            return
        _switch(*waiting)


@cache
def _compiled_loop() -> Callable[..., None]:
    from . import native_engine

    return native_engine.compiled()


def backward_loop() -> Callable[..., None] | None:
    """The builtin of `native_engine.py`, once the program is busy."""
    return _compiled_loop() if _native else None


def replayed(fallback: Callable[..., Any], learn: Learn) -> Callable[..., Any]:
    """`fallback`, a function of positional arguments, with its hot calls replayed natively."""
    if not (settings.JIT and settings.SHORTCUTS):
        return fallback
    call = partial(_warming, fallback)  # which can be given another function later
    _waiting.append((call, fallback, learn))
    if _native:
        switch_on()
    return call
