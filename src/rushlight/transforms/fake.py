"""Fake tensors: a shape, dtype, strides and device, with no data."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..core.devices import META
from ..core.execute import map_results, run_without_data
from ..core.modes import is_traceable_wrapper_subclass
from ..core.op import Op
from ..core.state import local, override
from ..core.storage import UntypedStorage, storage_on
from ..core.tensor import Spec, Tensor, on_storage, spec_of, without_data
from .levels import layers_of

__all__ = [
    "DataDependentOutputException", "DynamicOutputShapeException", "FakeTensor", "FakeTensorMode",
    "is_fake", "maybe_get_fake_mode", "unset_fake_temporarily",
]  # fmt: skip


class DataDependentOutputException(RuntimeError):
    """The value of a fake tensor was asked for."""


class DynamicOutputShapeException(RuntimeError):
    """The shape of an op's result depends on the values of a fake tensor."""


class FakeTensor(Tensor):
    """A tensor that ops run only their shape rules on."""

    fake_mode: FakeTensorMode

    @property
    def fake_device(self) -> Any:
        return self.device

    @staticmethod
    def from_tensor(t: Tensor, fake_mode: FakeTensorMode) -> FakeTensor:
        fake: FakeTensor = fake_mode.from_tensor(t)
        return fake


class FakeTensorMode:
    """Inside its `with` block, new tensors are fake. Ops on those are fake outside it too."""

    shape_env = None
    #: Set when the trace that it served has ended. Its fakes must not swallow later, real work.
    has_ended = False

    def __init__(
        self,
        *,
        allow_fallback_kernels: bool = True,  # every op has a shape rule, so none falls back
        allow_non_fake_inputs: bool = False,
        shape_env: Any = None,
        static_shapes: bool | None = None,
    ) -> None:
        if shape_env is not None or static_shapes is False:
            raise NotImplementedError(
                "FakeTensorMode: symbolic sizes come only from make_fx(tracing_mode='symbolic')"
            )
        self.allow_non_fake_inputs = allow_non_fake_inputs
        self._storages = WeakKeyDictionary[UntypedStorage, tuple[UntypedStorage, list[int]]]()
        self._fakes = WeakValueDictionary[int, Any]()  # by the id of the original
        self._originals = WeakValueDictionary[int, Tensor]()

    def __enter__(self) -> Self:
        state = local.state
        _outer_modes().append(state.fake_mode)
        state.update({"fake_mode": self})
        return self

    def __exit__(self, *_: object) -> None:
        local.state.update({"fake_mode": _outer_modes().pop()})

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def _claim(self, t: Any) -> Any:
        t.fake_mode = self
        return t

    def from_spec(self, spec: Spec, like: Tensor) -> FakeTensor:
        """A fake leaf with the geometry `spec`, on the device of `like`."""
        fake: FakeTensor = self._claim(without_data(spec, like.device, FakeTensor))
        fake._rl_requires_grad = like._rl_requires_grad
        return fake

    def from_tensor(self, tensor: Tensor, *, static_shapes: bool | None = None) -> Any:
        """A fake like `tensor`, the same each time. Fakes share memory as originals do."""
        if not isinstance(tensor, Tensor):
            raise TypeError(f"from_tensor: expected a Tensor, not {type(tensor).__name__}")
        if isinstance(tensor, FakeTensor):
            return tensor
        key = id(tensor)
        fake = self._fakes.get(key) if self._originals.get(key) is tensor else None
        if fake is None or _geometry(fake) != _geometry(tensor):
            fake = self._fakes[key] = self._convert(tensor)
            self._originals[key] = tensor
        return fake

    def _convert(self, t: Any) -> Any:
        if is_traceable_wrapper_subclass(t):
            names, context = t.__tensor_flatten__()
            inner = {name: self.from_tensor(getattr(t, name)) for name in names}
            fake = type(t).__tensor_unflatten__(inner, context, t.shape, t.stride())
        else:
            real = t.untyped_storage()
            shared = storage_on(None, real._nbytes, real.device), [t._version]
            if real not in self._storages or self._storages[real][0]._nbytes != real._nbytes:
                self._storages[real] = shared
            storage, counter = self._storages[real]
            fake = self._claim(on_storage(storage, spec_of(t), FakeTensor))
            fake._rl_counter = counter
        fake._rl_requires_grad = t._rl_requires_grad
        take_history(fake, t)
        if getattr(t, "_rl_mark", None) == "_is_param" or getattr(t, "_is_param", False):
            fake._is_param = True
        return fake

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        tensors = op.tensors(args)
        for t in tensors:
            check_current(op._opname, t)
        real = [t for t in tensors if t._rl_array is not None]
        if op.compute_rule is not None and not op._schema.is_mutable:
            raise _reads_values(op, tensors[0])
        if real and not (self.allow_non_fake_inputs or op._opname == "lift_fresh"):
            raise RuntimeError(
                f"{op._opname}: Please convert all Tensors to FakeTensors first or instantiate "
                "FakeTensorMode with 'allow_non_fake_inputs'. Found a real tensor of shape "
                f"{list(real[0].shape)}"
            )
        out = run_without_data(op, op.map_tensors(self.from_tensor, args), FakeTensor)
        return args[0] if op.mutates else map_results(self._claim, out)


def check_current(name: str, t: Tensor) -> None:
    if isinstance(t, FakeTensor) and t.fake_mode.has_ended:
        raise RuntimeError(
            f"{name}: this fake tensor ({t.dtype}, shape {list(t.shape)}) was kept from a function "
            "or a body that was traced, where it only stood for values. Return it instead."
        )


def take_history(fake: Tensor, original: Tensor) -> None:
    """A fake for a tensor that is no leaf must be none, or autograd would refuse writes to it."""
    if original._rl_edge is not None and fake._rl_edge is None:
        source = without_data(spec_of(fake), META)
        source._rl_requires_grad = True
        blank = {"levels": (), "tracer": None, "modes": (), "fake_mode": None, "dual": None}
        with override(**blank, tracking=True, grad_enabled=True):
            fake._rl_edge = source.clone()._rl_edge


_threads = threading.local()


def _outer_modes() -> list[Any]:
    """What each of this thread's open blocks replaced. One mode may be open in several threads."""
    modes: list[Any] = vars(_threads).setdefault("modes", [])
    return modes


def _geometry(t: Tensor) -> tuple[Any, ...]:
    return t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype, t._rl_requires_grad


def _gives_number(op: Op) -> bool:
    return "Tensor" not in op._schema.result_text


def _reads_values(op: Op, t: Tensor) -> RuntimeError:
    operand = f"a fake tensor ({t.dtype}, shape {list(t.shape)}), which has no data"
    if _gives_number(op):
        return DataDependentOutputException(
            f"{op._opname}: cannot read the values of {operand}. In place of item() or `if`, use "
            "torch.cond or torch.where."
        )
    return DynamicOutputShapeException(
        f"{op._opname}: the shape of its result depends on the values of {operand}"
    )


def maybe_get_fake_mode(t: Any) -> FakeTensorMode | None:
    """The mode of a fake tensor, or of the one inside a transform's or a subclass's wrapper."""
    if not isinstance(t, Tensor):
        return None
    bottom: Any = layers_of(t)[-1]
    if is_traceable_wrapper_subclass(bottom):
        return maybe_get_fake_mode(getattr(bottom, bottom.__tensor_flatten__()[0][0]))
    return bottom.fake_mode if isinstance(bottom, FakeTensor) else None


def is_fake(x: Any) -> bool:
    return maybe_get_fake_mode(x) is not None


@contextmanager
def unset_fake_temporarily() -> Iterator[FakeTensorMode | None]:
    """Make real tensors for the length of a block."""
    mode = local.state.fake_mode
    with override(fake_mode=None):
        yield mode
