"""Fake tensors: a shape, dtype, strides and device, with no data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self
from weakref import WeakKeyDictionary

from ..core.execute import map_results, run_without_data
from ..core.op import Op
from ..core.state import local
from ..core.storage import UntypedStorage, storage_on
from ..core.tensor import Spec, Tensor, on_storage, spec_of, without_data

__all__ = ["FakeTensor", "FakeTensorMode"]


class FakeTensor(Tensor):
    """A tensor that ops run only their shape rules on."""

    fake_mode: FakeTensorMode


class FakeTensorMode:
    """Inside its `with` block, new tensors are fake. Ops on those are fake outside it too."""

    def __init__(self, *, allow_non_fake_inputs: bool = False) -> None:
        self.allow_non_fake_inputs = allow_non_fake_inputs
        self._storages = WeakKeyDictionary[UntypedStorage, UntypedStorage]()
        self._outer: list[Any] = []

    def __enter__(self) -> Self:
        self._outer.append(local.state.fake_mode)
        local.state.update({"fake_mode": self})
        return self

    def __exit__(self, *_: object) -> None:
        local.state.update({"fake_mode": self._outer.pop()})

    def _claim(self, t: Any) -> Any:
        t.fake_mode = self
        return t

    def from_spec(self, spec: Spec, like: Tensor) -> FakeTensor:
        """A fake leaf with the geometry `spec`, on the device of `like`."""
        fake: FakeTensor = self._claim(without_data(spec, like.device, FakeTensor))
        fake._rl_requires_grad = like._rl_requires_grad
        return fake

    def from_tensor(self, tensor: Tensor) -> FakeTensor:
        """A fake leaf like `tensor`. The fakes of tensors that share memory share it too."""
        if isinstance(tensor, FakeTensor):
            return tensor
        real = tensor.untyped_storage()
        storage = self._storages.setdefault(real, storage_on(None, real._nbytes, real.device))
        fake: FakeTensor = self._claim(on_storage(storage, spec_of(tensor), FakeTensor))
        fake._rl_requires_grad = tensor._rl_requires_grad
        return fake

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        real = [t for t in op.tensors(args) if t._rl_array is not None]
        if real and not (self.allow_non_fake_inputs or op._opname == "lift_fresh"):
            raise RuntimeError(
                f"{op._opname}: Please convert all Tensors to FakeTensors first or instantiate "
                "FakeTensorMode with 'allow_non_fake_inputs'. Found a real tensor of shape "
                f"{list(real[0].shape)}"
            )
        out = run_without_data(op, op.map_tensors(self.from_tensor, args), FakeTensor)
        return args[0] if op.mutates else map_results(self._claim, out)
