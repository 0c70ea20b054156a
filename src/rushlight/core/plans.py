"""Runs an op from what an earlier call like it worked out.

Note [Plans]
Checking arguments, running a shape rule and choosing a kernel take several times as long as the
arithmetic on a small tensor. They depend only on the layouts of the tensors and on the other
arguments, which a model repeats at every step. So the first such call takes the general route, and
leaves a *plan* for the rest. A call that fails leaves none, and so fails alike every time. Plans
serve only plain tensors with data, whose sizes are never symbolic, and they hold no tensor.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ..kernels import buffers
from ..kernels.quiet import quiet
from . import devices, dtypes, replay
from .execute import map_results
from .geometry import Shape, Size
from .history import record
from .state import local
from .tensor import Spec, Tensor, allocate, lies_in_rows, wrap

if TYPE_CHECKING:
    from .op import Op

#: A kernel with its choices made: it takes the result's array, and then that of each tensor.
Launch: TypeAlias = Callable[..., Any]

_MOST_PLANS = 512  # for each function
#: The arguments that are keys as they stand.
_CONSTANTS = frozenset({type(None), str, dtypes.dtype, devices.memory_format, devices.device})
_SIMPLE = _CONSTANTS | {int, bool, float, tuple, list, Size}
_defaults = dtypes.defaults


class Plans(dict[Any, Any]):
    """A bounded table of plans. Sizes that keep changing empty it now and then."""

    __slots__ = ()

    def keep(self, key: Any, plan: Any) -> None:
        if plan is not None:
            if len(self) >= _MOST_PLANS:
                self.clear()
            self[key] = plan


class _Plan(NamedTuple):
    launch: Launch
    empty: Callable[..., np.ndarray] | None  # None if the result is not laid out in rows
    shape: Shape
    strides: Shape | None
    dtype: dtypes.dtype
    op: Op
    bound: list[Any]  # the arguments of `apply`, with None for tensors and lists of them
    places: list[int]  # of those


def kernel_launch(op: Op, operands: Sequence[Any]) -> Launch:
    """The op's kernel, with all that is not an array among its `operands` fixed."""
    kernel = op.kernel_rule
    places = [n for n, operand in enumerate(operands) if type(operand) is np.ndarray]
    fixed = [None if n in places else operand for n, operand in enumerate(operands)]
    if places == list(range(len(places))):
        rest = tuple(fixed[len(places) :])
        return (lambda *arrays: kernel(*arrays, *rest)) if rest else kernel

    def launch(out: Any, *arrays: np.ndarray) -> None:
        given = fixed.copy()
        for place, array in zip(places, arrays):
            given[place] = array
        kernel(out, *given)

    return launch


def _array_of(t: Tensor) -> Any:
    return t._rl_array


def _learn(op: Op, args: tuple[Any, ...], count: int) -> tuple[_Plan | None, Any]:
    """Run a call, and give its plan too if its `count` tensors reach the kernel as they are."""
    bound = op.bind(*args)
    tensors = op.tensors(bound)
    places = [n for n in op.tensor_positions if isinstance(bound[n], Tensor)]
    as_passed = all(n < len(args) and bound[n] is args[n] for n in places)
    if not as_passed or len(tensors) != count:
        return None, op.apply(*bound)
    spec = op.meta_rule(*bound)
    if type(spec) is not Spec or spec.device is devices.META:
        return None, op.apply(*bound)
    out, places = allocate(spec), places + op.list_positions
    operands, array = (*op.map_tensors(_array_of, bound), *spec.extra), out._rl_array
    launch = op.launcher_rule and quiet().run(op.launcher_rule, array, *operands)
    launch = launch or kernel_launch(op, operands)
    quiet().run(launch, array, *map(_array_of, tensors))
    if local.state.grad_enabled and any(t._rl_requires_grad for t in tensors):
        record(op, bound, out)
    empty = buffers.allocator(array.nbytes) if lies_in_rows(spec) else None
    rest = [None if n in places else arg for n, arg in enumerate(bound)]
    return _Plan(launch, empty, spec.shape, out._rl_strides, spec.dtype, op, rest, places), out


def _described(args: tuple[Any, ...]) -> tuple[Any, list[np.ndarray], bool] | None:
    """A call's key, its arrays, and whether any tensor requires gradients, if a plan may serve."""
    state = local.state
    if not state.plain:
        return None
    key: tuple[Any, ...] = (_defaults.floating, state.devices)
    arrays, wanted = [], False
    for t in args:
        kind = type(t)
        if kind is Tensor or (kind not in _SIMPLE and isinstance(t, Tensor) and t._rl_plain):
            if (array := t._rl_array) is None:
                return None
            key += (t._rl_dtype, t._rl_shape, t._rl_strides)
            arrays.append(array)
            wanted = wanted or t._rl_requires_grad
        elif kind is int or kind is bool or kind is float:
            key += (kind, t or str(t))  # 0.0 equals -0.0
        elif kind in _CONSTANTS:
            key += (kind, t)
        elif kind is tuple or kind is list or kind is Size:
            key += (kind, len(t))
            for item in t:
                if type(item) is int:
                    key += (item,)
                elif type(item) is bool:
                    key += (bool, item)
                elif isinstance(item, Tensor) and item._rl_plain and item._rl_array is not None:
                    key += (item._rl_dtype, item._rl_shape, item._rl_strides)
                    arrays.append(item._rl_array)
                    wanted = wanted or item._rl_requires_grad
                else:
                    return None
        else:
            return None
    return key, arrays, wanted and state.grad_enabled


def _recipe(plan: _Plan, args: tuple[Any, ...], wanted: bool) -> replay.Recipe:
    result = replay.new_result(Spec(plan.shape, plan.dtype, plan.strides))
    recipe = replay.Recipe((result,), plan.launch, getattr(plan.launch, "listed", []))
    return replay.with_history(recipe, plan.op, plan.bound, plan.places, args) if wanted else recipe


class Planner:
    """Calls an op, or the one chosen for its arguments, all given by position.

    The op makes one new tensor, and its rules read no setting but the default dtype and device.
    If it takes a list of tensors, it takes no other tensor, and has a `launcher`.
    """

    __slots__ = ("_choose", "_plans")

    def __init__(self, choose: Op | Callable[[tuple[Any, ...]], Op]) -> None:
        self._choose: Any = choose
        self._plans = Plans()

    def call(self, *args: Any) -> Any:
        found = _described(args)
        plan = found and self._plans.get(found[0])
        if found is None or plan is None:
            op = self._choose if hasattr(self._choose, "bind") else self._choose(args)
            if found is None:
                return op(*args)
            plan, out = _learn(op, args, len(found[1]))
            self._plans.keep(found[0], plan)
            return out
        launch, empty, shape, strides, dtype, op, bound, places = plan
        if empty is None:
            out = allocate(Spec(shape, dtype, strides))
        else:
            out = wrap(empty(shape, dtype._numpy), shape, dtype)
            out._rl_strides = strides
        quiet().run(launch, out._rl_array, *found[1])
        if found[2]:
            record(op, replay.filled(bound, places, args), out)
        return out

    def learn(self, args: tuple[Any, ...]) -> tuple[replay.Recipe | None, Any]:
        """A `replay.Learn`."""
        found, out = _described(args), self.call(*args)
        plan = found and self._plans.get(found[0])
        return (_recipe(plan, args, found[2]) if found and plan else None), out


def planned(choose: Op | Callable[[tuple[Any, ...]], Op]) -> Callable[..., Any]:
    """A `Planner` as a function."""
    planner = Planner(choose)
    return replay.replayed(planner.call, planner.learn)


def recipe_for(op: Op, args: tuple[Any, ...], bound: Sequence[Any]) -> replay.Recipe | None:
    """For a call with `args` that has just succeeded, and that reached the op's rules as `bound`.

    The op makes one new tensor or a tuple of them, and takes no list of tensors.
    """
    found = _described(args)
    places = [n for n in op.tensor_positions if isinstance(bound[n], Tensor)]
    if found is None or len(found[1]) != len(places):
        return None
    if not all(n < len(args) and bound[n] is args[n] for n in places):
        return None
    if found[2] and op.derivative is None:  # a fused op then runs its body
        return None
    specs = op.meta_rule(*bound)
    several = type(specs) is not Spec
    first = next(filter(None, specs), None) if several else specs
    if first is None or first.device is devices.META or type(specs) is list:
        return None
    operands = (*op.map_tensors(_array_of, bound), *first.extra)
    launch = None
    if op.launcher_rule is not None:
        launch = op.launcher_rule(map_results(lambda s: allocate(s)._rl_array, specs), *operands)
    launch = launch or kernel_launch(op, operands)
    results = tuple([spec and replay.new_result(spec) for spec in (specs if several else [specs])])
    recipe = replay.Recipe(results, launch, getattr(launch, "listed", []), several=several)
    rest = [None if n in places else arg for n, arg in enumerate(bound)]
    return replay.with_history(recipe, op, rest, places, args) if found[2] else recipe


def keep_recipes(op: Op) -> None:
    """Have the hot calls of an op replayed, whether they come through `apply` or not.

    Its rules may read only the layouts of its tensors, its other arguments and the default dtype.
    """
    apply = op.apply

    def call(*args: Any) -> Any:
        return op.apply(*op.bind(*args))

    def learn_apply(args: tuple[Any, ...]) -> tuple[replay.Recipe | None, Any]:
        out = apply(*args)
        return recipe_for(op, args, args), out

    def learn_call(args: tuple[Any, ...]) -> tuple[replay.Recipe | None, Any]:
        out = apply(*(bound := op.bind(*args)))
        return recipe_for(op, args, bound), out

    op.apply = replay.replayed(apply, learn_apply)  # type: ignore[method-assign]
    op.by_position = replay.replayed(call, learn_call)
