"""Applies an elementwise op at each position of some lists.

The fast path is one launch. The slow path is a loop of single-tensor ops, which every transform
already understands. Both check the whole call before the first write.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.execute import check_batched_write, check_writable, common_device
from ..core.history import record
from ..core.op import Op
from ..core.state import local
from ..core.tensor import Spec, Tensor, allocate, without_data, wrap
from ..core.tensor_lists import Survey
from ..core.tracking import Write, check_write
from ..kernels import buffers, casts
from ..kernels.multi_tensor import Recipe
from .multi_tensor import compiled, kernel_dtype, launch

#: Gives the op for one position's arguments.
Chooser = Callable[[Sequence[Any]], Op]


def _at(operands: Sequence[Any], position: int) -> list[Any]:
    return [each[position] if type(each) in (list, tuple) else each for each in operands]


def _check_lengths(operands: Sequence[Any]) -> int:
    count = len(next(each for each in operands if type(each) is list))
    if not count:
        raise RuntimeError("Tensor list must have at least one tensor.")
    for each in operands:
        if type(each) is list and len(each) != count:
            raise RuntimeError(
                f"Tensor lists must have the same number of tensors, got {count} and {len(each)}"
            )
        if type(each) is tuple and len(each) != count:
            raise RuntimeError(
                "Tensor list must have same number of elements as scalar list, "
                f"got {count} and {len(each)}"
            )
    return count


def apply_each(
    choose: Chooser,
    formula: Callable[..., Any] | None,
    operands: Sequence[Any],
    in_place: bool,
    own_dtypes: Sequence[int] = (),
    arithmetic: bool = True,
) -> Any:
    """The results, or None if they overwrite the first list.

    An operand is a list of tensors, a tuple of numbers, or one thing for all positions. The lists
    at `own_dtypes` need not share the dtype of the rest. Without a `formula` there is no fast path,
    and complex lists have one only if it is plain `arithmetic`.
    """
    count = _check_lengths(operands)
    joins = formula and local.state.recorder and not (own_dtypes or local.state.tracer)
    if joins and (results := _joined(choose, formula, operands, in_place)) is not NotImplemented:
        return results
    fast = formula and _Launch.plan(choose, formula, operands, in_place, own_dtypes, arithmetic)
    if fast:
        return fast.overwrite() if in_place else fast.produce()
    calls = [
        (op := choose(args), op.bind(*args)) for args in map(_at, [operands] * count, range(count))
    ]
    if not in_place:
        return [op.apply(*args) for op, args in calls]
    for op, args in calls:
        common_device(op, op.tensors(args))
        op.meta_rule(*args)
        check_writable(op._opname, args[0])
        check_batched_write(op._opname, args[0], op.tensors(args))
        check_write(op, args, local.state.grad_enabled)
    for op, args in calls:
        op.apply(*args)
    return None


def _joined(choose: Chooser, formula: Any, operands: Sequence[Any], in_place: bool) -> Any:
    """Offer a call to `compile`, which joins it to its neighbours or gives NotImplemented."""
    call = _Launch(choose(_at(operands, 0)), formula, operands, dtypes.float32)
    dtype = kernel_dtype(call.lists[0][0])
    if dtype is None or not dtype.is_floating_point or call.single:
        return NotImplemented
    call.dtype, call.leader, call.types = dtype, call.lists[0], (dtype,) * len(call.lists)
    if any(
        not isinstance(each[0], Tensor) or each[0]._rl_dtype is not dtype for each in call.lists
    ):
        return NotImplemented
    if not call._keeps_dtype():
        return NotImplemented
    return local.state.recorder.run_each(formula, operands, in_place)


def _extremes(numbers: tuple[Any, ...]) -> list[Any]:
    """Those of a list of real numbers that an op could refuse, or promote for."""
    kinds = set(map(type, numbers))
    alike: Any = (
        [numbers] if len(kinds) == 1 else [[n for n in numbers if type(n) is k] for k in kinds]
    )
    return [extreme(group) for group in alike for extreme in (min, max)]


class _Launch:
    """A call that qualifies for the fast path."""

    def __init__(
        self, op: Op, formula: Callable[..., Any], operands: Sequence[Any], dtype: dtypes.dtype
    ) -> None:
        self.op, self.formula, self.operands, self.dtype = op, formula, operands, dtype
        self.lists = [each for each in operands if type(each) is list]
        self.single = [each for each in operands if isinstance(each, Tensor)]

    @classmethod
    def plan(
        cls,
        choose: Chooser,
        formula: Callable[..., Any],
        operands: Sequence[Any],
        in_place: bool,
        own_dtypes: Sequence[int],
        arithmetic: bool,
    ) -> _Launch | None:
        shared = [
            each for n, each in enumerate(operands) if type(each) is list and n not in own_dtypes
        ]
        dtype = kernel_dtype(shared[0][0], arithmetic) if shared else None
        if dtype is None:
            return None
        self = cls(choose(_at(operands, 0)), formula, operands, dtype)
        self.leader = shared[0]
        self.types = tuple(
            each[0]._rl_dtype if n in own_dtypes else dtype
            for n, each in enumerate(operands)
            if type(each) is list
        )
        if (
            not all(t is dtype or casts.compiled(t._numpy) for t in self.types)
            or not self._keeps_dtype()
        ):
            return None
        self.survey = Survey(self.lists, self.types, (0,) if in_place else ())
        if self.survey.skipped:
            return None
        if in_place and (self.survey.interferes() or any(map(self.survey.writes_to, self.single))):
            return None
        # Beside a 0-dim tensor, a 0-dim operand of another dtype would promote.
        widens = any(t._rl_dtype is not dtype for t in self.single)
        return (
            None if widens and not in_place and not all(t._rl_shape for t in self.leader) else self
        )

    def _keeps_dtype(self) -> bool:
        """Whether every position is a valid call whose result has the lists' dtype."""
        for t in self.single:
            if t._rl_array is None or not t._rl_plain or t._rl_shape or t.is_complex():
                return False
        varying = {n: each for n, each in enumerate(self.operands) if type(each) is tuple}
        numbers = [*self.operands, *(number for each in varying.values() for number in each)]
        if any(type(n) is complex or (type(n) is int and n >= 2**63) for n in numbers):
            return False
        types = iter(self.types)
        sample = [
            without_data(Spec((1,), next(types)), self.leader[0].device)
            if type(each) is list
            else one
            for each, one in zip(self.operands, _at(self.operands, 0))
        ]
        trials = [
            [*sample[:n], e, *sample[n + 1 :]] for n in varying for e in _extremes(varying[n])
        ]
        pure = self.op.functional or self.op
        return all(
            pure.meta_rule(*pure.bind(*args)).dtype is self.dtype for args in trials or [sample]
        )

    def _tracked(self) -> bool:
        wanted = self.survey.requires_grad or any(t._rl_requires_grad for t in self.single)
        return bool(wanted) and local.state.grad_enabled

    def _run(self, survey: Survey) -> None:
        kind = float if self.dtype._differentiable else int
        roles: list[tuple[str, Any]] = []
        rows: list[Any] = []
        numbers: list[Any] = []
        for each in self.operands:
            if type(each) is list:
                roles.append(("list", sum(role == "list" for role, _ in roles)))
            elif type(each) is tuple:
                roles.append(("each", len(rows)))
                rows.append(each)
            elif isinstance(each, Tensor | int | float):
                roles.append(("all", len(numbers)))
                numbers.append(kind(each._rl_array.item() if isinstance(each, Tensor) else each))
            else:
                roles.append(("fixed", each))
        names = tuple(dtype._name for dtype in survey.types)
        recipe = Recipe(self.formula, tuple(roles), (), names, survey.written)
        varying = [np.array(rows, kind)] if rows else []
        native = compiled(recipe, np.dtype(kind) if rows else None, (kind,) * len(numbers), False)
        launch(native, survey, *varying, *numbers)

    def _calls(self) -> list[Sequence[Any]]:
        return [self.op.bind(*_at(self.operands, n)) for n in range(len(self.leader))]

    def _strides(self, position: int) -> Any:
        return self.op.meta_rule(*self.op.bind(*_at(self.operands, position))).strides

    def produce(self) -> list[Tensor]:
        dtype, leader = self.dtype, self.leader
        shapes = [t._rl_shape for t in leader if t._rl_strides is None]
        arrays = iter(buffers.empties(shapes, dtype._numpy))
        results = [
            wrap(next(arrays), t._rl_shape, dtype)
            if t._rl_strides is None
            else allocate(Spec(t._rl_shape, dtype, self._strides(n)))
            for n, t in enumerate(leader)
        ]
        self._run(Survey([*self.lists, results], (*self.types, self.dtype), (len(self.lists),)))
        if self._tracked():
            for args, out in zip(self._calls(), results):
                record(self.op, args, out)
        return results

    def overwrite(self) -> None:
        if not self._tracked():
            self._run(self.survey)
            self.survey.bump_versions()
            return
        writes = [Write(self.op, args, True) for args in self._calls()]
        self._run(self.survey)
        for write in writes:
            write.finish()

    leader: list[Tensor]
    types: tuple[dtypes.dtype, ...]
    survey: Survey
