"""What the five ops share.

Outside a trace each is plain Python on ops, which every transform sees through. Under tracing, its
bodies become tapes (see Note [Tapes]), and it passes down the levels whole: each transform's rule
restates it as control flow on transformed bodies, and the tracer makes one node of it.

The ops take flat arguments: tensors in lists, and bodies that return tuples. The last argument
lists the operands that every call of a body gets after its own inputs.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from ..autograd.function import Function
from ..core.pytree import tree_flatten, tree_leaves
from ..core.state import local, override
from ..core.tensor import Spec, Tensor, spec_of
from ..fx.graph_module import GraphModule
from ..transforms.batching import Vmap
from ..transforms.fake import FakeTensorMode
from ..transforms.higher_order import DispatchKey, HigherOrderOperator, Interpreter, Rule
from ..transforms.levels import TransformType, enters_dims, layers_of
from ..transforms.scopes import is_opaque_subclass
from ..transforms.tracing import ProxyTorchDispatchMode, Subtracer
from .guards import pure
from .tape import Recorder, Tape

Body = Callable[..., Any]
#: Tensors by their position among the arguments or the results. Those left out are zero.
Sparse = dict[int, Tensor]


def is_tracing() -> bool:
    state = local.state
    return bool(state.tracer) or any(isinstance(level, Recorder) for level in state.levels)


def lacks_data(t: Tensor) -> bool:
    """Whether `t` is fake or meta, under any wrappers."""
    bottom = layers_of(t)[-1]
    if local.state.fake_mode or bottom.device.type == "meta":
        return True
    return not bottom._rl_pending and bottom._rl_array is None and not is_opaque_subclass(bottom)


class _Restating(threading.local):
    #: Inside a rule, where the bodies are ours, and may return their inputs.
    depth = 0


_restating = _Restating()


@contextmanager
def _trusted() -> Iterator[None]:
    _restating.depth += 1
    try:
        yield
    finally:
        _restating.depth -= 1


class ControlFlow(HigherOrderOperator):
    """A subclass gives the rules, as methods that take the op's arguments."""

    #: What errors call it.
    who: ClassVar[str]
    #: For each argument that is a body: the name of its subgraph.
    bodies: ClassVar[dict[int, str]]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.py_impl(DispatchKey.CompositeExplicitAutograd)(self.eager)
        self.py_impl(FakeTensorMode)(lambda mode, *args: self.eager(*args))
        self.py_impl(ProxyTorchDispatchMode)(self._traced)
        self.py_impl(TransformType.Vmap)(self._batched)
        self.py_functionalize_impl(self._functionalized)
        self.py_autograd_impl(self._differentiated)

    def eager(self, *args: Any) -> tuple[Any, ...]:
        """Run it now. On tensors without data, run each body once for the results' shapes."""
        raise NotImplementedError

    def examples(self, *args: Any) -> list[tuple[Spec, Tensor]]:
        """The geometry of each of a body's own inputs, and the tensor that it comes from."""
        raise NotImplementedError

    def check(self, *args: Any) -> None:
        """Refuse tapes whose results do not fit."""

    def batch(self, batches: Batches, *args: Any) -> Sequence[Tensor]:
        """The results for a whole batch, with the batch as their first dimension."""
        raise NotImplementedError

    def pull_back(self, grads: Sparse, wanted: list[int], *args: Any) -> Sparse:
        """The gradients of the `wanted` tensors, counting through all those in the arguments."""
        raise NotImplementedError

    def push_forward(self, tangents: Sparse, *args: Any) -> Sparse:
        """The tangents of the results."""
        raise NotImplementedError

    def prepared(self, *args: Any) -> tuple[Any, ...]:
        """The arguments in the form that a trace holds."""
        return args

    def __call__(self, /, *args: Any) -> Any:
        state = local.state
        if not (state.intercepted or any(_has_dims(t) for arg in args for t in _items(arg))):
            return self.eager(*args)
        return enters_dims(self._enter)(*args)

    def _enter(self, *args: Any) -> Any:
        transforms = [level.transform for level in local.state.levels]
        if TransformType.Functionalize in transforms and not _restating.depth:
            args = tuple(
                pure(self.who, arg, "_cond_" in self.bodies[n]) if n in self.bodies else arg
                for n, arg in enumerate(args)
            )
        if is_tracing() and self.stays_whole(*args):
            args = self._closed(self.prepared(*args))
            with _trusted():
                return self._dispatch(*args)
        modes = local.state.modes
        if modes and not transforms and self._first(*type(modes[-1]).__mro__):
            return self._mode_rule(modes[-1], modes=modes[:-1])(*args)  # type: ignore[misc]
        return self.eager(*args)

    def stays_whole(self, *args: Any) -> bool:
        """Whether a trace holds this call as one node."""
        return True

    def _dispatch(self, /, *args: Any, **kwargs: Any) -> Any:
        if not (is_tracing() and self.stays_whole(*args)):  # a tape may be played outside a trace
            return self.eager(*args)
        return super()._dispatch(*args)

    def _whole_rule(self, tensors: list[Tensor]) -> Rule | None:
        # Users' modes without a rule, and subclasses, do not see what only the trace will hold.
        state = local.state
        if state.modes and not self._first(*type(state.modes[-1]).__mro__):
            with override(modes=()):
                return self._whole_rule(tensors) or self.eager
        return super()._whole_rule(tensors) or self.eager

    def _closed(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if all(isinstance(args[n], Tape) for n in self.bodies):
            return args
        recorder, examples, closed = Recorder(self.who), self.examples(*args), list(args)
        try:
            for position in self.bodies:
                closed[position] = recorder.record(args[position], examples, args[-1])
        finally:
            recorder.fake_mode.has_ended = True
        closed[-1] = tuple(original for _, original in recorder.captured)
        self.check(*closed)
        return tuple(closed)

    # The rules under tracing

    def _traced(self, mode: ProxyTorchDispatchMode, *args: Any) -> Any:
        if hasattr(mode.tracer, "control_flow"):  # `compile` has loops and branches of its own
            return mode.tracer.control_flow(self, *args)
        tracer, fake_mode = mode.tracer, FakeTensorMode(allow_non_fake_inputs=True)
        inner = {position: Subtracer(tracer) for position in self.bodies}
        lifted: list[Any] = []
        for position, subtracer in inner.items():
            inputs = [fake_mode.from_spec(spec_of(t), t) for t in args[position].inputs]
            for number, t in enumerate(inputs):
                subtracer.add_input(f"arg{number}_1", t)
            for value in lifted:
                subtracer.lift(value)
            settings = {"modes": (), "dual": None, "grad_enabled": False}
            with override(tracer=subtracer, fake_mode=fake_mode, **settings):
                subtracer.finish(args[position](*inputs))
            lifted = subtracer.lifted
        flat, nodes = list(args), list(args)
        flat[-1] = nodes[-1] = (*args[-1], *lifted)
        for position, subtracer in inner.items():
            for value in lifted[len(subtracer.lifted) :]:
                subtracer.lift(value)
            flat[position] = GraphModule(subtracer.root, subtracer.graph)
            nodes[position] = tracer.attribute(f"{self.bodies[position]}_", flat[position])
        with override(**settings):
            results = self.eager(*flat)
        tracer.track(results, tracer.create_proxy("call_function", self, tuple(nodes), {}))
        return results

    def _batched(self, interpreter: Interpreter, *args: Any) -> Any:
        draws = any(args[n].is_random for n in self.bodies) and interpreter.randomness() != "same"
        if not (draws or any(map(interpreter.is_wrapped, tree_leaves(args)))):
            with interpreter.lower():
                return self(*args)
        with interpreter.lower():
            results = self.batch(Batches(interpreter, args[-1]), *args)
        return interpreter.wrap_tensors(tuple(results))

    def _functionalized(self, interpreter: Interpreter, *args: Any) -> Any:
        values = list(interpreter.unwrap_tensors(args))
        for position in self.bodies:
            values[position] = interpreter.functionalize(args[position])
        with interpreter.redispatch_to_next():
            return interpreter.wrap_tensors(self(*values))

    def _differentiated(self, *args: Any) -> Any:
        call = _Call(self, args)
        return _Differentiated.apply(call, *call.tensors(args))


def _items(arg: Any) -> Sequence[Any]:
    return arg if isinstance(arg, tuple | list) else (arg,)


def _has_dims(t: Any) -> bool:
    return isinstance(t, Tensor) and t._rl_intercept is not None


class Batches:
    """Restates a call for a whole batch. Use it with the batch's level off."""

    def __init__(self, interpreter: Interpreter, operands: Sequence[Any]) -> None:
        self._interpreter = interpreter
        self._shared = [not interpreter.is_wrapped(t) for t in operands]
        self.operands = tuple(
            t if shared else self.of([t])[0] for t, shared in zip(operands, self._shared)
        )

    def of(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """Each tensor's batch."""
        return list(self._interpreter.unwrap_tensors(list(tensors)))

    def of_rows(self, xs: Sequence[Tensor]) -> list[Tensor]:
        """Likewise, with the batch inside each row."""
        return swapped(self.of(xs))

    def body(self, function: Body) -> Body:
        """`function` on a batch of each of its own inputs, and then on `operands`."""

        def run(*args: Tensor) -> tuple[Tensor, ...]:
            level = Vmap(self._interpreter.batch_size(), self._interpreter.randomness())
            shared = [False] * (len(args) - len(self._shared)) + self._shared
            members = [t if same else level.member_of(t) for t, same in zip(args, shared)]
            with level.running():
                results = function(*members)
            return tuple(map(level.batch_of, results))

        return run


def swapped(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [t.transpose(0, 1).contiguous() for t in tensors]


class _Call:
    """A call without its tensors, which autograd saves in its own way."""

    def __init__(self, op: ControlFlow, args: tuple[Any, ...]) -> None:
        leaves, self.structure = tree_flatten(args)
        self.op, self.is_random = op, any(args[n].is_random for n in op.bodies)
        self.others = [None if isinstance(leaf, Tensor) else leaf for leaf in leaves]

    def tensors(self, args: tuple[Any, ...]) -> list[Tensor]:
        return [leaf for leaf in tree_leaves(args) if isinstance(leaf, Tensor)]

    def args(self, tensors: Sequence[Tensor]) -> tuple[Any, ...]:
        given = iter(tensors)
        leaves = (next(given) if leaf is None else leaf for leaf in self.others)
        return tuple(self.structure.unflatten(leaves))

    def check_repeatable(self) -> None:
        if self.is_random:
            raise NotImplementedError(
                f"{self.op.who}: under tracing, its derivative runs the body again, so that body "
                "cannot draw random numbers. Draw them outside, and pass them in."
            )


def _present(values: Sequence[Any]) -> Sparse:
    return {n: t for n, t in enumerate(values) if t is not None and t.dtype._differentiable}


class _Differentiated(Function):
    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: Tensor) -> Any:
        ctx.call = call
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        with _trusted():
            results = tuple(call.op(*call.args(tensors)))
        ctx.count = len(results)
        return results

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        call, tensors, given = ctx.call, ctx.saved_tensors, _present(grads)
        wanted = [n for n, needed in enumerate(ctx.needs_input_grad[1:]) if needed]
        call.check_repeatable()
        with _trusted():
            found = call.op.pull_back(given, wanted, *call.args(tensors)) if given else {}
        return None, *map(found.get, range(len(tensors)))

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
        call = ctx.call
        call.check_repeatable()
        with _trusted():
            found = call.op.push_forward(_present(tangents), *call.args(ctx.saved_tensors))
        return tuple(map(found.get, range(ctx.count)))
