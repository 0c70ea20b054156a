"""Checks derivatives against finite differences.

A complex number counts as two real ones throughout, so every Jacobian here is a real matrix. Its
rows belong to an output and its columns to an input. The full check compares every entry. The fast
one compares a single random projection, `v @ J @ u`.
"""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

from ..core.backward import grad
from ..core.dtypes import complex128, float64
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from . import forward_ad
from .function import Function

__all__ = ["GradcheckError", "gradcheck", "gradgradcheck"]

#: A Jacobian for each output and input, by their positions.
Jacobians = dict[tuple[int, int], Tensor]


class GradcheckError(RuntimeError):
    """A derivative failed its check."""


def _as_tuple(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, tuple | list) else (values,)


def _is_inexact(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype._differentiable


def _reals(t: Tensor | None, like: Tensor) -> Tensor:
    """The real numbers in `t`, as a new float64 vector. None stands for zeros."""
    t = like.new_zeros(like.shape) if t is None else t.detach()
    parts = [t.real, t.imag] if t.dtype.is_complex else [t]
    return FUNCTIONS["cat"]([part.reshape(-1).to(float64) for part in parts])


def _from_reals(values: Tensor, like: Tensor) -> Tensor:
    if like.dtype.is_complex:
        values = FUNCTIONS["complex"](*values.view(2, like.numel()).unbind())
    return values.reshape(like.shape).to(like.dtype)


def _random_like(like: Tensor, seed: int) -> Tensor:
    """Values of either sign and away from zero. The user's random stream is left alone."""
    source, count = random.Random(seed), like.numel() * (1 + like.dtype.is_complex)
    values = [source.choice((-1, 1)) * source.uniform(0.5, 1) for _ in range(count)]
    return _from_reals(FUNCTIONS["tensor"](values, dtype=float64), like)


def _vmap(function: Callable[..., Any]) -> Callable[..., Any]:
    batched: Callable[..., Any] = import_module("rushlight.func").vmap(function)
    return batched


class _Check:
    def __init__(
        self, func: Callable[..., Any], args: tuple[Any, ...], eps: float, atol: float, rtol: float
    ) -> None:
        self.func, self.args, self.eps, self.atol, self.rtol = func, args, eps, atol, rtol
        self.fast = False
        self.inputs = {
            n: t for n, t in enumerate(args) if isinstance(t, Tensor) and t.requires_grad
        }
        self.check_inputs()
        self.outputs = {n: t for n, t in enumerate(self.call(args)) if _is_inexact(t)}
        self.tracked = {n: t for n, t in self.outputs.items() if t.requires_grad}

    def check_inputs(self) -> None:
        if not self.inputs:
            raise ValueError("gradcheck expects at least one input tensor to require gradient")
        for position, t in self.inputs.items():
            if t.dtype not in (float64, complex128):
                warnings.warn(
                    f"Input #{position} requires gradient and is not a double precision floating "
                    f"point or complex, but {t.dtype}: finite differences will be too coarse.",
                    stacklevel=4,
                )
            if any(size > 1 and stride == 0 for size, stride in zip(t.shape, t.stride())):
                raise RuntimeError(
                    f"gradcheck: input {position} has a dimension with stride 0, so its elements "
                    "cannot be varied one at a time. Call `contiguous()` on it."
                )

    def call(self, args: Sequence[Any]) -> tuple[Any, ...]:
        return _as_tuple(self.func(*args))

    def directions(self, like: Tensor, seed: int) -> Iterator[Tensor]:
        """Each unit vector; or in fast mode, one random vector of length 1."""
        count = like.numel() * (1 + like.dtype.is_complex)
        if self.fast and count:
            direction = _random_like(like, seed)
            yield direction / _reals(direction, like).pow(2).sum().sqrt().item()
            return
        for position in range(count):
            unit = FUNCTIONS["zeros"](count, dtype=float64)
            unit.select(0, position).fill_(1)
            yield _from_reals(unit, like)

    def project(self, value: Tensor | None, like: Tensor, seed: int) -> Tensor:
        """The components of `value` along the directions of `like`."""
        reals = _reals(value, like)
        if self.fast and like.numel():
            return (reals * _reals(next(self.directions(like, seed)), like)).sum(0, keepdim=True)
        return reals

    def by_columns(self, push: Callable[[int, Tensor], dict[int, Any]]) -> Jacobians:
        """`push(position, direction)` gives each output's derivative along that direction."""
        jacobians = {}
        for i, t in self.inputs.items():
            pushed = [push(i, direction) for direction in self.directions(t, 2 * i)]
            for o, out in self.outputs.items() if pushed else ():
                columns = [self.project(column[o], out, 2 * o + 1) for column in pushed]
                jacobians[o, i] = FUNCTIONS["stack"](columns, 1)
        return jacobians

    def difference(self, position: int, direction: Tensor) -> dict[int, Tensor]:
        # The input itself is varied, since `func` may reach it another way, as a module does its
        # parameters. `data` leaves its version alone.
        data = self.inputs[position].data
        original, sides = data.clone(), []
        try:
            for step in (self.eps, -self.eps):
                data.copy_(original + direction * step)
                results = self.call(self.args)
                sides.append({o: results[o].detach().clone() for o in self.outputs})
        finally:
            data.copy_(original)
        return {o: (sides[0][o] - sides[1][o]) / (2 * self.eps) for o in self.outputs}

    def tangents(self, position: int, direction: Tensor) -> dict[int, Tensor | None]:
        varied = self.inputs[position]
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(varied.detach().clone(), direction)
            results = self.call([dual if arg is varied else arg for arg in self.args])
            return {o: forward_ad.unpack_dual(results[o]).tangent for o in self.outputs}

    def pull(self, outputs: Any, seeds: Any = None) -> tuple[Any, ...]:
        inputs = list(self.inputs.values())
        return grad(outputs, inputs, seeds, retain_graph=True, allow_unused=True)

    def by_rows(self) -> Jacobians:
        jacobians = {}
        for o, out in self.tracked.items():
            pulled = [self.pull(out, direction) for direction in self.directions(out, 2 * o + 1)]
            for (i, t), grads in zip(self.inputs.items(), zip(*pulled)):
                jacobians[o, i] = FUNCTIONS["stack"]([self.project(g, t, 2 * i) for g in grads])
        return jacobians

    def close(self, actual: Tensor, expected: Tensor) -> bool:
        within = (actual - expected).abs() <= self.atol + self.rtol * expected.abs()
        return bool(within.all())

    def compare(self, subject: str, analytical: Jacobians, numerical: Jacobians) -> None:
        for (o, i), expected in numerical.items():
            if (o, i) in analytical and not self.close(analytical[o, i], expected):
                raise GradcheckError(
                    f"{subject} mismatch for output {o} with respect to input {i},\n"
                    f"numerical:{expected}\nanalytical:{analytical[o, i]}"
                )

    def check_reverse(self, numerical: Jacobians, nondet_tol: float) -> None:
        if not self.tracked:
            for (o, i), expected in numerical.items():
                if not bool((expected == 0).all()):
                    raise GradcheckError(
                        f"Numerical gradient for function expected to be zero: output {o} does "
                        f"not require grad, but it depends on input {i}"
                    )
        first, second = self.by_rows(), self.by_rows()
        self.compare("Jacobian", first, numerical)
        for (o, i), jacobian in first.items():
            if not bool(((jacobian - second[o, i]).abs() <= nondet_tol).all()):
                raise GradcheckError(
                    f"Backward is not reentrant: two passes from output {o} to input {i} differ "
                    f"by more than nondet_tol={nondet_tol}"
                )
        seeds = [out.new_zeros(out.shape) for out in self.tracked.values()]
        if seeds and not _all_zero(self.pull(list(self.tracked.values()), seeds)):
            raise GradcheckError("backward not multiplied by grad_output")

    def check_undefined(self) -> None:
        """An absent gradient must have the effect of zeros, for all outputs or for any one."""
        outputs = list(self.tracked.values())
        choices = [outputs] + [[out] for out in outputs if len(outputs) > 1] if outputs else []
        for absent in choices:
            ends = [_DropGradient.apply(t) if any(t is a for a in absent) else t for t in outputs]
            try:
                grads = self.pull(ends, [t.new_zeros(t.shape) for t in ends])
            except (RuntimeError, TypeError, AttributeError) as error:
                raise GradcheckError(
                    f"Expected backward function to handle undefined output grads: {error}"
                ) from error
            if not _all_zero(grads):
                raise GradcheckError(
                    "Expected all input grads to be undefined or zero when all output grads are "
                    "undefined or zero"
                )

    def check_batched(self, subject: str, rule: Callable[[Tensor], Any], like: Tensor) -> None:
        """`rule` must give the same under `vmap` as in a loop."""

        def present(direction: Tensor) -> tuple[Tensor, ...]:
            return (direction, *(t for t in rule(direction) if t is not None))

        batch = [_random_like(like, seed) for seed in range(2)]
        try:
            together = _vmap(present)(FUNCTIONS["stack"](batch))
        except RuntimeError as error:
            raise GradcheckError(f"While computing batched {subject}, got: {error}") from error
        for actual, members in zip(together, zip(*map(present, batch))):
            expected = FUNCTIONS["stack"](members)
            if not self.close(actual.detach(), expected.detach()):
                raise GradcheckError(
                    f"batched {subject} differ from those of a loop,\n"
                    f"batched:{actual}\nloop:{expected}"
                )

    def check_batched_reverse(self) -> None:
        for out in self.tracked.values():
            self.check_batched("gradients", lambda seed, out=out: self.pull(out, seed), out)  # type: ignore[misc]

    def check_batched_forward(self) -> None:
        jvp = import_module("rushlight.func").jvp
        for t in self.inputs.values():

            def varying(value: Tensor, t: Tensor = t) -> tuple[Tensor, ...]:
                results = self.call([value if arg is t else arg for arg in self.args])
                return tuple(results[o] for o in self.outputs)

            def push(direction: Tensor, t: Tensor = t, varying: Any = varying) -> Any:
                return jvp(varying, (t.detach(),), (direction,))[1]

            self.check_batched("forward gradients", push, t)


def _all_zero(grads: Sequence[Tensor | None]) -> bool:
    return all(g is None or bool((g == 0).all()) for g in grads)


class _DropGradient(Function):
    @staticmethod
    def forward(ctx: Any, t: Tensor) -> Tensor:
        return t.clone()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> None:
        return None


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Whether the derivatives of `func` at `inputs` agree with central differences of step `eps`.

    Inputs that require gradients are varied, and should be of double precision. A failure raises
    `GradcheckError`, unless `raise_exception` is off. Gradients always have their inputs' dtypes,
    so `check_grad_dtypes` always passes; `masked` concerns only sparse tensors.
    """
    if not (check_forward_ad or check_backward_ad):
        raise AssertionError(
            "gradcheck needs at least one of check_forward_ad or check_backward_ad"
        )
    if check_batched_grad and not check_backward_ad:
        raise AssertionError("check_batched_grad=True requires check_backward_ad=True")
    if check_batched_forward_grad and not check_forward_ad:
        raise AssertionError("check_batched_forward_grad=True requires check_forward_ad=True")
    check = _Check(func, _as_tuple(inputs), eps, atol, rtol)
    check.fast = fast_mode
    try:
        numerical = check.by_columns(check.difference)
        if check_backward_ad:
            check.check_reverse(numerical, nondet_tol)
        if check_forward_ad:
            subject = "Jacobian computed with forward mode"
            check.compare(subject, check.by_columns(check.tangents), numerical)
        if check_backward_ad and check_undefined_grad:
            check.check_undefined()
        if check_batched_grad:
            check.check_batched_reverse()
        if check_batched_forward_grad:
            check.check_batched_forward()
    except GradcheckError:
        if raise_exception:
            raise
        return False
    return True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    gen_non_contig_grad_outputs: bool = False,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    fast_mode: bool = False,
    masked: bool = False,
) -> bool:
    """`gradcheck` of the gradients of `func`, as a function of `inputs` and `grad_outputs`.

    `grad_outputs` has a tensor for each output that requires gradients, and is random by default.
    """
    args = _as_tuple(inputs)
    varied = [isinstance(arg, Tensor) and arg.requires_grad for arg in args]

    def tracked_outputs(values: Sequence[Any]) -> list[Tensor]:
        return [t for t in _as_tuple(func(*values)) if _is_inexact(t) and t.requires_grad]

    def gradients(*values: Any) -> tuple[Tensor, ...]:
        # Forward mode passes duals that do not require gradients.
        sources = [t.requires_grad_() for t, wanted in zip(values, varied) if wanted]
        outputs, seeds = tracked_outputs(values[: len(args)]), values[len(args) :]
        return grad(outputs, sources, seeds, create_graph=True, materialize_grads=True)

    if grad_outputs is None:
        grad_outputs = [_random_like(out, seed) for seed, out in enumerate(tracked_outputs(args))]
        if gen_non_contig_grad_outputs:
            grad_outputs = [FUNCTIONS["stack"]([t, t], -1).select(-1, 0) for t in grad_outputs]
        grad_outputs = [t.detach().requires_grad_() for t in grad_outputs]
    return gradcheck(
        gradients,
        args + _as_tuple(grad_outputs),
        eps=eps,
        atol=atol,
        rtol=rtol,
        raise_exception=raise_exception,
        nondet_tol=nondet_tol,
        check_undefined_grad=check_undefined_grad,
        check_batched_grad=check_batched_grad,
        check_forward_ad=check_fwd_over_rev,
        check_backward_ad=check_rev_over_rev,
        fast_mode=fast_mode,
    )
