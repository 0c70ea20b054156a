"""A user's op, in the same table as ours. Its rules are Python functions of tensors."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from .. import ops
from ..core import dispatch
from ..core.events import timed
from ..core.execute import map_results
from ..core.op import Op
from ..core.schema import Schema
from ..core.state import local, override
from ..core.table import BUILT_IN, TABLE
from ..core.tensor import Tensor, spec_of
from ..ops.extensions import NO_CPP
from ..transforms.fake import FakeTensorMode
from ._batching import run_batched, whole_batch
from ._gradients import Gradients, is_differentiated

Rule = Callable[..., Any]
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
#: That of the vmap which has the op. A batching rule runs with its level off the stack.
_randomness = ContextVar("randomness", default="error")
_ALONE = {"levels": (), "modes": (), "tracer": None, "dual": None, "grad_enabled": False}


def split_name(qualified: str) -> tuple[str, str]:
    """The namespace, and the op's name with its overload."""
    if not (
        isinstance(qualified, str) and re.fullmatch(rf"{_NAME}::{_NAME}(\.{_NAME})?", qualified)
    ):
        raise ValueError(f'expected an op\'s name of the form "namespace::name", got {qualified!r}')
    namespace, _, name = qualified.partition("::")
    return namespace, name


def _check_schema(text: str, namespace: str, written: set[str] | None) -> None:
    if namespace in BUILT_IN:
        raise ValueError(f"{namespace} is a reserved namespace: define the op in one of your own")
    try:
        schema = Schema(text, namespace)
        names = [argument.name for argument in schema.arguments]
        well_formed = ") -> " in text and schema.returns is not None
    except (KeyError, TypeError, ValueError, IndexError, SyntaxError) as error:
        raise ValueError(f"cannot read the schema {text!r}: unsupported {error}") from None
    if not (well_formed and all(map(str.isidentifier, names)) and len({*names}) == len(names)):
        raise ValueError(f"cannot read the schema {text!r}: write `(Tensor x, int n) -> Tensor`")
    split_name(schema.name + (schema.overload_name and f".{schema.overload_name}"))
    taken = vars(vars(ops).get(namespace, ModuleType(""))).get(schema.name.partition("::")[2])
    if taken is not None and getattr(taken, "_namespace", None) != namespace:
        raise ValueError(f"`ops.{schema.name.replace('::', '.')}` is taken: choose another name")
    if written is not None and written != {names[position] for position in schema.written}:
        raise ValueError(f"mutates_args={sorted(written)} does not match the schema {text!r}")
    for argument in schema.arguments:
        if argument.type.startswith("Tensor") and argument.type.endswith("]?"):
            raise NotImplementedError(f"{schema.name}: optional lists of tensors are not supported")


class CustomOp(Op):
    """See docs/subclasses.md. Transforms and traces meet one that writes as its `functional`."""

    def __init__(self, schema: str, namespace: str, written: set[str] | None = None) -> None:
        schema = re.sub(r"\)\s*->\s*([^>]*)$", r") -> \1", schema.strip())
        _check_schema(schema, namespace, written)
        name, _, overload = schema.partition("(")[0].partition(".")
        earlier = getattr(getattr(TABLE[namespace], name, None), overload or "default", None)
        super().__init__(schema, namespace=namespace)
        if isinstance(
            file := vars(ops).get(namespace), ModuleType
        ):  # `ops.linear` is a file of ours
            setattr(file, self._opname, self.overloadpacket)
        # Autograd and writes are seen to above the layers that these would ask it of.
        self.mutates = self.is_view = self.differentiable = False
        self.kernels: dict[str, Rule] = {}  # for "cpu", or for "any" device
        self.fake: Rule | None = None
        self.vmap: Rule | None = None
        #: An implementation in other ops, which then needs no other rule.
        self.decomposition: Rule | None = None
        self.gradients = Gradients(self)
        self.meta(self._shapes)
        self.batch_partial(self._batched)
        if isinstance(earlier, UndefinedOp):  # its rules came first
            self.kernels, self.fake, self.vmap = earlier.kernels, earlier.fake, earlier.vmap
            self.decomposition = earlier.decomposition
            self.gradients.backward = earlier.gradients.backward
            self.gradients.setup_context = earlier.gradients.setup_context

    def call(self, rule: Rule, bound: Sequence[Any], *leading: Any) -> Any:
        """Call one of the user's functions, with the arguments as ATen presents them."""
        args, kwargs = self._schema.unbind(bound)
        return rule(*leading, *args, **kwargs)

    def results(self, out: Any) -> list[Any]:
        """One item for each of the schema's results."""
        return [out] if len(self._schema.returns) == 1 else list(out or ())

    def output(self, results: Sequence[Any]) -> Any:
        """The inverse of `results`."""
        return results[0] if len(results) == 1 else tuple(results) or None

    def apply(self, *args: Any) -> Any:
        if self.decomposition is not None:
            return self.call(self.decomposition, args)
        if any(result.alias for result in self._schema.returns):
            raise NotImplementedError(
                f"{self.name()}: a custom op cannot return its arguments or views of them, unless "
                "it is written in other ops (CompositeImplicitAutograd)"
            )
        state, tensors = local.state, self.tensors(args)
        has_dims = any(t._rl_intercept for t in tensors)
        differentiated = not has_dims and is_differentiated(tensors)
        if not self._schema.is_mutable:
            return self.gradients.run(args) if differentiated else self.dispatch(args)
        if differentiated or state.levels or state.tracer or has_dims:
            return self._write_back(args)
        out = self.dispatch(args)
        for t in self.written(args) if state.tracking else ():
            t._rl_counter[0] += 1  # it may have written through NumPy
        return out

    def dispatch(self, args: Sequence[Any]) -> Any:
        levels = local.state.levels
        if levels and levels[-1].batches:
            _randomness.set(levels[-1].randomness)
        return timed(self._schema.name, dispatch.run, self, args)

    def implementation(self, *args: Any) -> Any:
        kernel = self.kernels.get("cpu") or self.kernels.get("any")
        if kernel is None:
            raise NotImplementedError(
                f"Could not run '{self.name()}' with arguments from the 'CPU' backend: "
                "it has no kernel for the CPU"
            )
        with override(**_ALONE, tracking=True):
            out = self._checked(self.call(kernel, args), "implementation")
            held = list(self.tensors(args))
            return map_results(lambda t: _unshared(t, held), out)

    def _batched(self, size: int, batched: Sequence[Any], *args: Any) -> Any:
        return run_batched(self, size, _randomness.get(), batched, args)

    def _shapes(self, *args: Any) -> Any:
        tensors = self.tensors(args)
        if any(t._rl_level is not None for t in tensors):
            return None  # a transform only asks for checks, which the implementation will make
        if self.fake is None:
            if not self._schema.returns:
                return None
            raise RuntimeError(
                f"There was no fake impl registered for {self.name()}, so it cannot run on meta or "
                "fake tensors. Add one with `register_fake`."
            )
        modes = (getattr(t, "fake_mode", None) for t in tensors)
        mode = next(filter(None, modes), None) or FakeTensorMode(allow_non_fake_inputs=True)
        with override(**_ALONE), mode:
            out = self.call(self.fake, self.map_tensors(mode.from_tensor, args))
        return map_results(spec_of, self._checked(out, "fake impl"))

    def _checked(self, out: Any, who: str) -> Any:
        expected = self._schema.returns
        fits = len(expected) == 1 or (
            isinstance(out, tuple | list) and len(out) == len(expected) if expected else out is None
        )
        try:
            if not fits:
                raise TypeError
            pairs = zip(expected, self.results(out))
            return self.output([kind.convert(result) for kind, result in pairs])
        except TypeError:
            raise RuntimeError(
                f"{self.name()}: its {who} returned {type(out).__name__}, but its schema says "
                f"{self._schema.result_text}"
            ) from None

    def _write_back(self, args: Sequence[Any]) -> Any:
        results, count = self.pure.results(self.pure.apply(*args)), len(self._schema.returns)
        new = [t for r in results[count:] for t in (r if type(r) is list else [r]) if t is not None]
        for target, value in zip(self.written(args), new):
            target.copy_(value)
        return self.output(results[:count])

    @cached_property
    def pure(self) -> CustomOp:
        """For an op that writes: one that returns its results, and then the new values."""
        return _Pure(self)


def _overlap(a: Tensor, b: Tensor) -> bool:
    if a is b or (a._rl_storage is not None and a._rl_storage is b._rl_storage):
        return True
    # `from_numpy` gives the same memory a new storage.
    x, y = a._rl_array, b._rl_array
    return x is not None and y is not None and np.may_share_memory(x, y)


class UndefinedOp(CustomOp):
    """Holds the rules for an op with no definition, such as one from a compiled library."""

    replaceable = True

    def __init__(self, name: str, namespace: str) -> None:
        super().__init__(f"{name}() -> ()", namespace)
        self._schema = _UnknownSchema(f"{name}() -> ()", namespace)


class _UnknownSchema(Schema):
    def bind(self, *args: Any) -> Any:
        raise NotImplementedError(
            f"operator {self.name} does not exist: it has rules, but no definition. "
            f"If that is in a compiled library, it {NO_CPP}"
        )


def _unshared(t: Tensor, held: list[Tensor]) -> Tensor:
    """A result as the schema promises it: new memory, with no history."""
    if any(_overlap(t, other) for other in held):
        t = t.clone()
    elif t._rl_view is not None or t._rl_requires_grad:
        t = t.detach()
    held.append(t)
    return t


class _Pure(CustomOp):
    replaceable = True

    def __init__(self, writer: CustomOp) -> None:
        schema = writer._schema
        signature = str(schema).partition("(")[2].rpartition(") -> ")[0]
        signature = re.sub(r"Tensor\(\w+!\)", "Tensor", signature)
        kinds = [r.type for r in (*schema.returns, *(schema.arguments[n] for n in schema.written))]
        overload = schema.overload_name and f".{schema.overload_name}"
        super().__init__(
            f"{writer._opname}_functional{overload}({signature}) -> ({', '.join(kinds)})",
            writer.namespace,
        )
        self._writer = writer
        self.kernels["cpu"] = self._on_copies(lambda bound: writer.implementation(*bound))
        self.fake = self._on_copies(self._fake_results)

    def _batched(self, size: int, batched: Sequence[Any], *args: Any) -> Any:
        writer = self._writer
        if writer.vmap is None:
            return super()._batched(size, batched, *args)
        bound = self._with_copies(args)
        results = writer.results(writer._batched(size, batched, *bound))
        written = [(bound[n], batched[n]) for n in writer._schema.written]
        return self.output([*results, *(whole_batch(size, *pair) for pair in written)])

    def _with_copies(self, args: Sequence[Any]) -> list[Any]:
        written = self._writer._schema.written
        return [map_results(Tensor.clone, a) if n in written else a for n, a in enumerate(args)]

    def _fake_results(self, bound: Sequence[Any]) -> Any:
        writer = self._writer
        return writer.call(writer.fake, bound) if writer.fake else writer._shapes(*bound)

    def _on_copies(self, run: Callable[[Sequence[Any]], Any]) -> Rule:
        def rule(*args: Any, **kwargs: Any) -> Any:
            bound = self._with_copies(self._schema.bind(args, kwargs))
            written = self._writer._schema.written
            results = self._writer.results(run(bound))
            return self.output([*results, *(bound[position] for position in written)])

        return rule
