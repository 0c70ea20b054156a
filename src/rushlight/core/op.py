"""Ops: primitives, composites and fused ones. docs/extending.md says how to define one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..kernels.quiet import quiet
from . import dispatch
from .derivative import Derivative, Reads
from .devices import META
from .events import timed
from .execute import results_for, run_on_arrays
from .history import record
from .schema import Schema
from .state import DISPATCHERS, local
from .table import TABLE as TABLE
from .table import Packet as Packet
from .table import all_ops as all_ops
from .table import look_up as _look_up
from .tensor import Spec, Tensor, allocate
from .tracking import plain_view, track

F = TypeVar("F", bound=Callable[..., Any])


class Op:
    """A primitive: one overload of an ATen op, with all its rules.

    Calling it checks and normalises the arguments. `apply` takes them already in that form: all
    positional, in the schema's order. Every rule receives them so.
    """

    # Rarely set, so here: CPython gives an object with over 30 attributes a slower layout.
    same_rule: Callable[..., Any] | None = None
    launcher_rule: Callable[..., Any] | None = None
    #: What takes a call that has no keywords: see `plans.keep_recipes`.
    by_position: Callable[..., Any] | None = None
    checks_values = False
    inverse_rule: Callable[..., Tensor] | None = None
    #: For a composite that PyTorch's handlers never see: what runs when one is looking.
    shown_as: Callable[..., Any] | None = None
    #: Whether a later op may take its name.
    replaceable = False
    #: For a user's op: runs it on tensors that have data, in place of a kernel.
    implementation: Any = None

    def __init__(
        self,
        schema: str,
        *,
        namespace: str = "aten",
        random: bool = False,
        any_device: bool = False,
    ) -> None:
        self._schema = parsed = Schema(schema, namespace)
        self.namespace, self._opname = namespace, parsed.name.partition("::")[2]
        self._overloadname = parsed.overload_name or "default"
        self.__name__ = f"{self._opname}.{self._overloadname}"
        arguments = list(enumerate(parsed.arguments))
        self.tensor_positions = [n for n, a in arguments if a.type in ("Tensor", "Tensor?")]
        self.list_positions = [n for n, a in arguments if a.type in ("Tensor[]", "Tensor?[]")]
        alias = parsed.arguments[0].alias if arguments else ""
        self.mutates = "!" in alias
        self.is_view = bool(alias) and not self.mutates
        self.is_random = random
        #: Whether its operands may be on different devices.
        self.any_device = any_device
        self._makes_new = not alias

        self.normalize_rule: Callable[..., Sequence[Any]] | None = None
        self.meta_rule: Callable[..., Any] = self._no_shape_rule
        self.kernel_rule: Callable[..., Any] = self._no_kernel
        self.compute_rule: Callable[..., Any] | None = None
        self.derivative: Derivative | None = None
        self.jvp_rule: Callable[..., Any] | None = None
        self.batch_rule: Callable[..., Any] | None = None
        self.batches_operands = True
        self.piece_rule: Callable[..., tuple[Op, tuple[Any, ...]]] | None = None
        #: For an op that writes: the op that returns the new values instead.
        self.functional: Op | None = None
        self.differentiable = True
        self.node_name = "".join(map(str.capitalize, self._opname.split("_"))) + "Backward0"
        #: How many of several results, from the first, are differentiable. None means all.
        self.differentiable_results: int | None = None
        self.overloadpacket = TABLE[namespace]._add(self)

    # Calling

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not kwargs:
            if self.by_position is not None:
                return self.by_position(*args)
            if local.state.defers:
                return local.state.recorder.call(self, args)
        bound: Sequence[Any] = self._schema.bind(args, kwargs)
        if self.normalize_rule is not None:
            bound = self.normalize_rule(*bound)
        return self.apply(*bound)

    def bind(self, *args: Any) -> Sequence[Any]:
        """The arguments as `apply` takes them."""
        bound = self._schema.bind(args, {})
        return bound if self.normalize_rule is None else self.normalize_rule(*bound)

    def apply(self, *args: Any) -> Any:
        """Run the op on normalised arguments."""
        state = local.state
        if not state.plain:
            if state.defers:
                return state.recorder.apply(self, args)
            return timed(self._schema.name, dispatch.run, self, args)
        operands, wanted = list(args), False
        for position in self.tensor_positions:
            t = args[position]
            if isinstance(t, Tensor):
                array = operands[position] = t._rl_array
                if array is None or not t._rl_plain:
                    return dispatch.run(self, args)
                wanted = wanted or t._rl_requires_grad
        for position in self.list_positions:
            operands[position] = arrays = []
            for t in args[position]:
                if t is not None:
                    if t._rl_array is None or not t._rl_plain:
                        return dispatch.run(self, args)
                    wanted = wanted or t._rl_requires_grad
                arrays.append(t if t is None else t._rl_array)
        if not self._makes_new:
            if self.is_view and self.piece_rule is None:
                return plain_view(self, args, state.grad_enabled)
            return track(self, args, run_on_arrays, state.grad_enabled, None)
        spec = self.meta_rule(*args)
        if type(spec) is Spec and spec.device is not META:
            out = allocate(spec)
            quiet().run(self.kernel_rule, out._rl_array, *operands, *spec.extra)
        else:
            out = results_for(self, spec, operands)
        if wanted and state.grad_enabled:
            record(self, args, out)
        return out

    def decompose(self, /, *args: Any, **kwargs: Any) -> Any:
        """For a handler: run the op as other ops, or return NotImplemented if ATen would not."""
        return NotImplemented if self.shown_as is None else self(*args, **kwargs)

    def tensors(self, args: Sequence[Any]) -> list[Tensor]:
        """Every tensor among the arguments."""
        found = []
        for position in self.tensor_positions:
            if isinstance(t := args[position], Tensor):
                found.append(t)
        for position in self.list_positions:
            found += [t for t in args[position] if isinstance(t, Tensor)]
        return found

    def written(self, args: Sequence[Any]) -> list[Tensor]:
        """The tensors among the arguments that the op writes to."""
        found = [args[position] for position in self._schema.written]
        return [t for arg in found for t in (arg if type(arg) is list else [arg]) if t is not None]

    def map_tensors(self, function: Callable[[Any], Any], args: Sequence[Any]) -> list[Any]:
        """The arguments, with `function` of each tensor in its place."""
        mapped = list(args)
        for position in self.tensor_positions:
            if isinstance(args[position], Tensor):
                mapped[position] = function(args[position])
        for position in self.list_positions:
            mapped[position] = [t if t is None else function(t) for t in args[position]]
        return mapped

    # Rules

    def normalize(self, rule: F) -> F:
        """`rule(*args)` returns the arguments with dims wrapped and defaults resolved."""
        self.normalize_rule = rule
        return rule

    def meta(self, rule: F) -> F:
        """`rule(*args)` checks the call, and returns a `Spec` for each result. It reads no data."""
        self.meta_rule = rule
        return rule

    def kernel(self, rule: F) -> F:
        """`rule(out, *args)` fills the result or results. It gets arrays in place of tensors."""
        if self.kernel_rule != self._no_kernel:  # a launcher stands for the kernel that it replaces
            self.launcher_rule = None
        self.kernel_rule = rule
        return rule

    def launcher(self, rule: F) -> F:
        """`rule(out, *args)` gives the kernel, with its choices made, for every call like this one.

        That takes `out` and the array of each tensor, and keeps none. The rule may give None to
        leave a call to the kernel itself. See Note [Plans].
        """
        self.launcher_rule = rule
        return rule

    def compute(self, rule: F) -> F:
        """For results whose shape depends on data: `rule(*args)` returns an array or a number."""
        self.compute_rule, self._makes_new = rule, False
        return rule

    def vjp(self, holomorphic: bool = False, /, **rules: Callable[..., Any]) -> None:
        """A gradient rule for each named input. See Note [Gradient rules]."""
        self.derivative = Derivative(self, rules, holomorphic=holomorphic)

    def joint_vjp(self, *inputs: str, reads: Reads | None = None) -> Callable[[F], F]:
        """One gradient rule for all the named inputs. See Note [Gradient rules]."""

        def register(rule: F) -> F:
            self.derivative = Derivative(self, dict.fromkeys(inputs, rule), joint=True, reads=reads)
            return rule

        return register

    def jvp(self, rule: F) -> F:
        """`rule(tangents, out, *args)` returns the tangent of each result.

        `tangents` lines up with `args`, and holds None wherever there is no tangent.
        """
        self.jvp_rule = rule
        return rule

    def linear(self) -> None:
        """Declare that the op is linear in its differentiable inputs, so it is its own jvp."""

        def tangent_of(t: Any, tangent: Any) -> Any:
            if isinstance(t, list):
                return list(map(tangent_of, t, tangent))
            return t.new_zeros(t.shape) if tangent is None and isinstance(t, Tensor) else tangent

        def rule(tangents: list[Any], out: Any, *args: Any) -> Any:
            assert self.derivative
            replaced = list(args)
            for position in self.derivative.positions:
                replaced[position] = tangent_of(args[position], tangents[position])
            return self.apply(*replaced)

        self.jvp_rule = rule

    def no_derivative(self) -> None:
        """Declare that results never require gradients."""
        self.differentiable = False

    def batch(self, rule: F) -> F:
        """`rule(*args)` runs on a batch. Every tensor in and out has it as its first dimension."""
        self.batch_rule = rule
        return rule

    def batch_partial(self, rule: F) -> F:
        """Like `batch`, as `rule(size, batched, *args)`, with unbatched operands left as they are.

        `batched` lines up with `args`.
        """
        self.batch_rule, self.batches_operands = rule, False
        return rule

    def batch_same(self, rule: F, checks_values: bool = False) -> F:
        """For a random op: `rule(*args)` gives its result from draws that take no tensor.

        `vmap` can then share those draws. `checks_values` says that the kernel refuses some values
        of its operands, and that the last argument is the generator.
        """
        self.same_rule, self.checks_values = rule, checks_values
        return rule

    def inverse(self, rule: F) -> F:
        """For a view: `rule(source, new, *rest)` gives `source` with the view set to `new`."""
        self.inverse_rule = rule
        return rule

    def piece(self, rule: F) -> F:
        """For a list of views: `rule(index, *args)` returns the op and arguments that make one."""
        self.piece_rule = rule
        return rule

    def _no_shape_rule(self, *args: Any) -> Any:
        raise RuntimeError(
            f"{self._opname}: its result depends on the values of its input, "
            "and meta and fake tensors have no data"
        )

    def _no_kernel(self, *args: Any) -> None:
        raise NotImplementedError(f"{self} has no CPU kernel")

    @property
    def _overloadpacket(self) -> Packet:
        return self.overloadpacket

    def name(self) -> str:
        overload = self._schema.overload_name
        return self._schema.name + (overload and f".{overload}")

    def __str__(self) -> str:
        return f"{self.namespace}.{self.__name__}"

    def __repr__(self) -> str:
        return (
            f"<OpOverload(op='{self.namespace}.{self._opname}', overload='{self._overloadname}')>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _look_up, (self.namespace, self._opname, self._overloadname)


class Composite(Op):
    """An ATen op that is written with other ops, and so needs no rules.

    Dispatch modes and subclasses are offered it whole before it decomposes, unless it has a
    `shown_as`.
    """

    def __init__(self, schema: str, body: Callable[..., Any], namespace: str = "aten") -> None:
        super().__init__(schema, namespace=namespace)
        self.body = body
        self.shown_as = body if namespace == "rushlight" else None

    def apply(self, *args: Any) -> Any:
        if local.state.plain and (
            not DISPATCHERS or all(map(dispatch._is_plain, self.tensors(args)))
        ):
            return self.body(*args)
        return timed(self._schema.name, dispatch.run_composite, self, args)


class Fused(Composite):
    """A composite that also has a shape rule and a kernel, and perhaps a gradient rule.

    Its body serves wherever it lacks a rule: under transforms, in forward mode, and for gradients.
    A batching rule may return NotImplemented to leave a call to the body.
    """

    def apply(self, *args: Any) -> Any:
        state = local.state
        if not (state.levels or state.dual):
            if self.derivative is not None or not state.grad_enabled:
                return Op.apply(self, *args)
            if not any(dispatch.release(t)._rl_requires_grad for t in self.tensors(args)):
                return Op.apply(self, *args)
        elif self.batch_rule and state.levels and state.levels[-1].takes_whole(self):
            return Op.apply(self, *args)
        self.meta_rule(*args)
        return self.body(*args)


def composite(schema: str) -> Callable[[Callable[..., Any]], Composite]:
    """Define a `Composite` by its body, which takes the schema's arguments in order."""
    return lambda body: Composite(schema, body)
