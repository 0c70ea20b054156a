"""Turns an elementwise update, stated once as a formula, into a one-pass optimizer step."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.execute import check_batched_write
from ..core.state import local
from ..core.tensor import Tensor
from ..core.tensor_lists import Survey, scalars_into
from ..kernels.multi_tensor import Recipe
from ..ops.multi_tensor import compiled, kernel_dtype, launch
from ..ops.namespace import FUNCTIONS
from ._staged import as_real, check_lengths, check_step, check_suits, check_target, widened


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
        columns = [c if c is None or type(c) is list else list(c) for c in lists]
        return Update(self.formula, columns, options, stochastic_rounding)


def update_rule(formula: Callable[..., Any]) -> UpdateRule:
    """Decorate a formula to make it an `UpdateRule`."""
    return UpdateRule(formula)


def _is_readable(t: Tensor) -> bool:
    """Whether a tensor may be replaced by its value, with nothing losing track of it."""
    state = local.state
    tracked = t._rl_requires_grad and state.grad_enabled
    return t._rl_array is not None and t._rl_plain and not (tracked or state.intercepted)


def as_option(value: Any) -> Any:
    """An option as a formula sees it on ops: a number, unless something must track it."""
    if isinstance(value, tuple):
        raise TypeError(f"an option cannot be a tuple: pass each of {value} under its own name")
    if not isinstance(value, Tensor):
        return value.item() if isinstance(value, np.generic) else value
    if value.numel() != 1:
        raise ValueError(f"an option must be a Tensor of 1 element, not shape {list(value.shape)}")
    # A copy, because autograd may save it and a later step may overwrite the original.
    return value.item() if _is_readable(value) else value.reshape(()).to(dtypes.float64, copy=True)


@functools.lru_cache(maxsize=1024)
def _kernel(
    dtype: dtypes.dtype,
    formula: Callable[..., Any],
    present: tuple[bool, ...],
    names: tuple[str, ...],
    roles: tuple[tuple[str, Any], ...],
    stochastic: bool,
) -> Any:
    lists = [
        ("list", sum(present[:n])) if kept else ("fixed", None) for n, kept in enumerate(present)
    ]
    count, kinds = sum(present), [kind for kind, _ in roles]
    recipe = Recipe(formula, (*lists, *roles), names, (dtype._name,) * count, (0, *range(2, count)))
    each = np.dtype(np.float64) if "each" in kinds else None
    return compiled(recipe, each, (float,) * kinds.count("all"), stochastic)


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
        self.options, self.each, self.numbers = options, {}, []  # type: Any, Any, list[float]
        roles: Any = []
        for name, value in options.items():
            if type(value) is not float and value is not None and type(value) is not bool:
                value = options[name] = value if isinstance(value, list) else as_option(value)
            if type(value) is float or type(value) is int:
                roles.append(("all", len(self.numbers)))
                self.numbers.append(float(value))
            elif isinstance(value, list):
                roles.append(("each", len(self.each)))
                self.each[name] = value if type(value) is list else list(value)
            elif value is None or isinstance(value, bool | str):
                roles.append(("fixed", value))
        #: Where the kernel finds each option; None if one has no value that a kernel could read.
        self.roles = tuple(roles) if len(roles) == len(options) else None
        check_lengths(formula.__name__, *self.lists, *self.each.values())
        self.sequel: Update | None = None
        self.surveys: list[Survey] = []
        self.kernels: list[Any] = []
        self.rest: Sequence[int] = range(self.count)
        if self.count:
            self._plan_launches()
        for position in self.rest:
            self._check(position)
        if self.stochastic and dtypes.float16 in self._param_dtypes():
            raise NotImplementedError("stochastic_rounding serves bfloat16, not float16 parameters")

    def then(self, sequel: Update) -> Update:
        """Follow each position's update with the same position of `sequel`, as a loop would."""
        if not (self.surveys and sequel.surveys):
            for update in (self, sequel):
                update.surveys, update.rest = [], range(self.count)
        self.sequel = sequel
        return self

    def _param_dtypes(self) -> list[dtypes.dtype]:
        return [s.types[0] for s in self.surveys] + [self.lists[0][n].dtype for n in self.rest]

    def _plan_launches(self) -> None:
        params = self.lists[0]
        if self.roles is None:
            return
        usual = kernel_dtype(params[0])
        self._survey(usual)
        if not self.surveys or self.surveys[0].skipped:
            for dtype in dict.fromkeys(map(kernel_dtype, params)):
                self._survey(None if dtype is usual else dtype)
        if not self.surveys:
            return
        remaining = set(self.surveys[0].skipped_positions())
        for survey in self.surveys[1:]:
            remaining.intersection_update(survey.skipped_positions())
        tracked = local.state.grad_enabled and (
            any(survey.requires_grad for survey in self.surveys)
            or any(getattr(v, "requires_grad", False) for each in self.each.values() for v in each)
        )
        if tracked or self._order_matters(remaining) or not self._read_each(0):
            self.surveys = []
            return
        self.rest = sorted(remaining)
        # Compiled now, so that a faulty formula fails before anything is written.
        present = tuple([column is not None for column in self.columns])
        call = self.formula, present, tuple(self.options), self.roles
        self.kernels = [_kernel(s.types[0], *call, self._rounds(s.types[0])) for s in self.surveys]

    def _rounds(self, dtype: dtypes.dtype) -> bool:
        return self.stochastic and dtype is dtypes.bfloat16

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
        self.values = np.empty((len(self.each), self.count))
        for k, (name, column) in enumerate(self.each.items()):
            if scalars_into(self.values[k], column, increment if name == "step" else 0):
                continue
            numbers = [as_option(value) for value in column]
            if name == "step" or not all(isinstance(number, int | float) for number in numbers):
                return False
            self.values[k] = numbers
        return True

    def _check(self, position: int) -> None:
        name, tensors = self.formula.__name__, [column[position] for column in self.lists]
        for t in tensors:
            check_suits(name, tensors[0], t)
        sources = [*tensors, *self.options.values(), *(c[position] for c in self.each.values())]
        for j in self.written:
            check_target(name, tensors[j])
            if local.state.levels:
                check_batched_write(name, tensors[j], sources)
        if "step" in self.each:
            check_step(name, self.each["step"][position])
        for column in self.each.values():
            as_option(column[position])

    def run(self) -> None:
        """Update the parameters and the state."""
        if self.surveys:
            self._read_each(1)
        for survey, native in zip(self.surveys, self.kernels):
            scalars = [self.values, *self.numbers] if self.each else [*self.numbers]
            if self._rounds(survey.types[0]):
                scalars.append(int(FUNCTIONS["randint"](2**32, (), device="cpu")))
            survey.bump_versions()
            launch(native, survey, *scalars)
        for position in self.rest:
            self._run_on_ops(position)
            if self.sequel and not self.surveys:
                self.sequel._run_on_ops(position)
        if self.sequel and self.surveys:
            self.sequel.run()

    def _options_at(self, position: int) -> dict[str, Any]:
        if self.surveys:  # the steps are already counted
            return self.options | dict(zip(self.each, self.values[:, position].tolist()))
        own = {name: as_option(column[position]) for name, column in self.each.items()}
        if "step" in own:
            own["step"] = own["step"] + 1
        return self.options | own

    def _run_on_ops(self, position: int) -> None:
        tensors = [None if column is None else as_real(column[position]) for column in self.columns]
        inputs = [t if t is None else widened(t) for t in tensors]
        results = self.formula(*inputs, **self._options_at(position))
        results = [r for r in results if r is not None] if isinstance(results, tuple) else [results]
        targets = [t for t in (tensors[0], *tensors[2:]) if t is not None]
        # A result may be one of the inputs, which an earlier write would change.
        results = [r.clone() if any(r is t for t in tensors) else r for r in results]
        for target, result in list(zip(targets, results, strict=True)):
            if not isinstance(result, Tensor):
                result = FUNCTIONS["full_like"](target, result, dtype=target.dtype._compute)
            if self._rounds(target.dtype):
                result = _round_at_random(result.float().expand(target.shape))
            target.copy_(result)
        if "step" in self.each and not self.surveys:
            self.each["step"][position].add_(1)


def _round_at_random(x: Tensor) -> Tensor:
    """Move float32 values to the bfloat16 value below or above, keeping their derivatives."""
    exact = x.detach()
    noise = FUNCTIONS["randint"](2**16, x.shape, dtype=dtypes.int32, device=x.device)
    shift = ((exact.view(dtypes.int32) + noise) & -(2**16)).view(dtypes.float32) - exact
    return x + shift.where(shift.isfinite(), 0.0)
