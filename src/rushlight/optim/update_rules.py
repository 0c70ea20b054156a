"""Turns an elementwise update, stated once as a formula, into a one-pass optimizer step."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.execute import check_no_repeats, check_writable
from ..core.state import local, override
from ..core.tensor import Tensor
from ..core.tensor_lists import Survey, scalars_into
from ..kernels.multi_tensor import Recipe, multi_tensor_apply_kernel
from ..ops.multi_tensor import kernel_dtype, launch
from ..ops.namespace import FUNCTIONS


class UpdateRule:
    """A formula `rule(param, grad, *state, **options)` that returns `(param, *state)`.

    Call it with a list of tensors for each positional argument, or None for a state that is not
    kept, and it updates the parameters and the state in place. An option may be:

    - a number or a 0-dim tensor, which may change from call to call;
    - a list of those, one for each parameter;
    - a bool, a string or None, which the formula may branch on with `if`.

    The option `step` is a list of 0-dim tensors. Each is incremented, and the formula sees the new
    count. `stochastic_rounding=True` rounds bfloat16 results up or down at random, without bias.
    """

    def __init__(self, formula: Callable[..., Any]) -> None:
        self.formula = formula
        functools.update_wrapper(self, formula)

    def __call__(self, *lists: Sequence[Tensor] | None, **options: Any) -> None:
        self.prepare(*lists, **options).run()

    def prepare(
        self, *lists: Sequence[Tensor] | None, stochastic_rounding: bool = False, **options: Any
    ) -> Update:
        """Check a call without changing anything. `run()` on the result carries it out."""
        if len(lists) < 2 or lists[0] is None or lists[1] is None:
            raise TypeError("an update rule takes a list of parameters and a list of gradients")
        columns = [None if tensors is None else list(tensors) for tensors in lists]
        return Update(self.formula, columns, options, stochastic_rounding)


def update_rule(formula: Callable[..., Any]) -> UpdateRule:
    """Decorate a formula to make it an `UpdateRule`."""
    return UpdateRule(formula)


def run_all(updates: Iterable[Update], differentiable: bool = False) -> None:
    """Prepare every update, and only then run them."""
    with override(grad_enabled=differentiable):
        for update in list(updates):
            update.run()


def _is_readable(t: Tensor) -> bool:
    """Whether a tensor may be replaced by its value, with nothing losing track of it."""
    state = local.state
    tracked = t._rl_requires_grad and state.grad_enabled
    return t._rl_array is not None and t._rl_plain and not (tracked or state.intercepted)


def _scalar(value: Any) -> Any:
    """An option as the formula sees it on ops."""
    if not isinstance(value, Tensor):
        return value.item() if isinstance(value, np.generic) else value
    if value.numel() != 1:
        raise ValueError(f"an option must be a Tensor of 1 element, not shape {list(value.shape)}")
    return value.item() if _is_readable(value) else value.reshape(()).double()


class Update:
    """One checked call of a rule: a launch for each dtype, and ops for what no kernel can take."""

    def __init__(
        self,
        formula: Callable[..., Any],
        columns: list[Any],
        options: dict[str, Any],
        stochastic_rounding: bool,
    ) -> None:
        self.formula, self.columns, self.stochastic = formula, columns, stochastic_rounding
        self.lists = [column for column in columns if column is not None]
        self.written = (0, *range(2, len(self.lists)))
        self.count = len(columns[0])
        self.options = {
            name: list(value) if isinstance(value, list | tuple) else _scalar(value)
            for name, value in options.items()
        }
        self.each = {name: value for name, value in self.options.items() if type(value) is list}
        for column in (*self.lists, *self.each.values()):
            if len(column) != self.count:
                raise RuntimeError(
                    f"{formula.__name__}: Tensor lists must have the same number of tensors, "
                    f"got {self.count} and {len(column)}"
                )
        self.surveys: list[Survey] = []
        self.rest: Sequence[int] = range(self.count)
        if self.count:
            self._plan_launches()
        for position in self.rest:
            self._check(position)

    def _plan_launches(self) -> None:
        params = self.lists[0]
        if any(isinstance(value, Tensor | complex) for value in self.options.values()):
            return
        usual = kernel_dtype(params[0])
        self._survey(usual)
        if not self.surveys or self.surveys[0].skipped:
            for dtype in dict.fromkeys(map(kernel_dtype, params)):
                self._survey(None if dtype is usual else dtype)
        if not self.surveys:
            return
        remaining = set.intersection(*[set(s.skipped_positions()) for s in self.surveys])
        tracked = local.state.grad_enabled and any(s.requires_grad for s in self.surveys)
        if tracked or self._order_matters(remaining) or not self._read_each(0):
            self.surveys = []
            return
        self.rest = sorted(remaining)
        for survey in self.surveys:  # so that a faulty formula fails before anything is written
            recipe, numbers = self._recipe(survey)
            seed = 0 if self.stochastic else None
            multi_tensor_apply_kernel.specialise(
                recipe, survey.table, self.values, numbers, seed, 0
            )

    def _survey(self, dtype: dtypes.dtype | None) -> None:
        if dtype is not None and dtype.is_floating_point:
            self.surveys.append(Survey(self.lists, (dtype,) * len(self.lists), self.written))

    def _order_matters(self, rest: set[int]) -> bool:
        """Whether tensors share memory, so that only the order of a loop gives a loop's result."""
        if any(survey.interferes() for survey in self.surveys):
            return True
        if not rest and len(self.surveys) == 1:
            return False
        launch_of = dict.fromkeys(range(self.count), -1)
        for number, survey in enumerate(self.surveys):
            launch_of |= dict.fromkeys(launch_of.keys() - survey.skipped_positions(), number)
        owners: dict[Any, int] = {}
        return any(
            owners.setdefault(t.untyped_storage(), launch_of[n]) != launch_of[n]
            for column in self.lists
            for n, t in enumerate(column)
            if isinstance(t, Tensor)
        )

    def _read_each(self, increment: int) -> bool:
        """Gather the options that vary by parameter. False if one is not a plain number."""
        self.values = np.empty((len(self.each), self.count)) if self.each else None
        for row, (name, column) in zip(self.values if self.each else (), self.each.items()):  # type: ignore[arg-type]
            if scalars_into(row, column, increment if name == "step" else 0):
                continue
            numbers = [_scalar(value) for value in column]
            if name == "step" or not all(isinstance(number, int | float) for number in numbers):
                return False
            row[:] = numbers
        return True

    def _recipe(self, survey: Survey) -> tuple[Recipe, tuple[float, ...]]:
        places = iter(range(len(self.lists)))
        arguments: list[tuple[str, Any]] = [
            ("fixed", None) if column is None else ("list", next(places)) for column in self.columns
        ]
        numbers: list[float] = []
        for name, value in self.options.items():
            if type(value) is list:
                arguments.append(("each", list(self.each).index(name)))
            elif value is None or isinstance(value, bool | str):
                arguments.append(("fixed", value))
            else:
                arguments.append(("all", len(numbers)))
                numbers.append(float(value))
        names = (survey.types[0]._name,) * len(self.lists)
        recipe = Recipe(self.formula, tuple(arguments), tuple(self.options), names, self.written)
        return recipe, tuple(numbers)

    def _check(self, position: int) -> None:
        name, tensors = self.formula.__name__, [column[position] for column in self.lists]
        steps = [self.each["step"][position]] if "step" in self.each else []
        for t in (*tensors, *steps):
            if not isinstance(t, Tensor):
                raise RuntimeError(
                    f"{name}: expected Tensors for parameter {position}, its gradient, its state "
                    f"and its step count, but got {type(t).__name__}"
                )
        param = tensors[0]
        for t in tensors:
            fits = t.dtype._category == param.dtype._category and t.dtype._differentiable
            if not fits or t.shape != param.shape or t.device != param.device:
                raise RuntimeError(
                    f"{name}: parameter {position} is {param.dtype} of shape {list(param.shape)} on "
                    f"{param.device}, but its gradient or state is {t.dtype} of shape "
                    f"{list(t.shape)} on {t.device}; all must match, and be floating or complex"
                )
        for t in (*[tensors[j] for j in self.written], *steps):
            check_writable(name, t)
            check_no_repeats(name, t)
            if local.state.grad_enabled and t.requires_grad and t.is_leaf:
                raise RuntimeError(
                    f"{name}: a leaf Variable that requires grad is being used in an in-place "
                    "operation. Update it inside `torch.no_grad()`, or update a clone."
                )
        for column in self.each.values():
            _scalar(column[position])

    def run(self) -> None:
        if self.surveys:
            self._read_each(1)
        for survey in self.surveys:
            seed = int(FUNCTIONS["randint"](2**32, (), device="cpu")) if self.stochastic else None
            recipe, numbers = self._recipe(survey)
            survey.bump_versions()
            launch(recipe, survey, self.values, numbers, seed)
        for position in self.rest:
            self._run_on_ops(position)

    def _run_on_ops(self, position: int) -> None:
        options = dict(self.options)
        for name, column in self.each.items():
            if name == "step" and not self.surveys:
                column[position].add_(1)
            options[name] = _scalar(column[position])
        tensors = [
            None if column is None else _as_real(column[position]) for column in self.columns
        ]
        # Autograd may save what the formula reads, which is about to be overwritten.
        recording = local.state.grad_enabled
        inputs = [t if t is None else t.to(t.dtype._compute, copy=recording) for t in tensors]
        results = self.formula(*inputs, **options)
        results = [r for r in results if r is not None] if isinstance(results, tuple) else [results]
        targets = [t for t in (tensors[0], *tensors[2:]) if t is not None]
        # A result may be one of the inputs, which an earlier write would change.
        results = [r.clone() if any(r is t for t in tensors) else r for r in results]
        for target, result in list(zip(targets, results, strict=True)):
            if self.stochastic and target.dtype is dtypes.bfloat16:
                result = _round_at_random(result)
            target.copy_(result)


def _as_real(t: Tensor) -> Tensor:
    return FUNCTIONS["view_as_real"](t) if t.is_complex() else t


def _round_at_random(x: Tensor) -> Tensor:
    x = x.float()
    noise = FUNCTIONS["randint"](2**16, x.shape, dtype=dtypes.int32, device=x.device)
    rounded = ((x.view(dtypes.int32) + noise) & -(2**16)).view(dtypes.float32)
    return rounded.where(rounded.isfinite() & x.isfinite(), x)
