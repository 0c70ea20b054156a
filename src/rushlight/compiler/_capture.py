"""Records every op of a function, on tensors that have no values, for `fullgraph=True`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ..core import devices
from ..core.dispatch import below_tracing
from ..core.geometry import contiguous_strides
from ..core.graph import Node
from ..core.op import Op
from ..core.state import local
from ..core.storage import storage_on
from ..core.tensor import Spec, Tensor
from . import _flow
from ._errors import Declined, Unsupported, refusal
from ._lowering import is_certain, lower
from ._pending import Valueless, pending
from ._steps import Graph, Ref
from ._watching import calling_line


class Traced(Valueless):
    __slots__ = ()

    def _rl_recast(self, cls: type) -> None:
        raise Declined(f"makes a {cls.__name__}")


class Capture(Graph):
    """It is both the thread's tracer, which control flow looks for, and its recorder."""

    relies_on_aliasing = False

    def __init__(self, sources: list[Tensor], is_fresh: Callable[[Tensor], bool]) -> None:
        super().__init__()
        self._sources, self._is_fresh = sources, is_fresh
        self._refs: dict[int, tuple[Ref, Tensor]] = {}
        #: For the slot of each tensor that is read: its place among the sources.
        self.inputs: dict[int, int] = {}
        #: The slots of the inputs that are written.
        self.written: set[int] = set()
        self.failure: Unsupported | None = None

    def refuse(self, problem: str) -> NoReturn:
        self.failure = refusal(problem)
        raise self.failure

    def read(self, what: str) -> NoReturn:
        self.refuse(
            f"needs a tensor's values in Python, for {what}. In place of item() or `if`, use "
            "torch.cond or torch.where"
        )

    expose = read

    def suspend(self, name: str) -> NoReturn:
        self.refuse(f"calls {name}(), which is marked with compiler.disable")

    def adopt(self, node: Node, results: Sequence[Any]) -> Node:
        return node

    def share_node(self, twin: Tensor, t: Tensor) -> None:
        if id(twin) not in self._refs:
            raise Declined(f"makes a {type(twin).__name__}")

    def run_composite(self, op: Any, args: Sequence[Any]) -> Any:
        return op.body(*args)

    def run_whole(self, op: Op, *args: Any) -> Any:
        return op.apply(*args)

    def speculate(self, compute: Callable[[], Any]) -> Any:
        return compute()

    def control_flow(self, operator: Any, *args: Any) -> Any:
        return _flow.record(self, operator, *args)

    def tensor(self, ref: Ref, storage: Any = None, offset: int = 0) -> Tensor:
        if storage is None:
            storage = storage_on(None, self.sizes.get(ref.buffer, 1 << 62))
        strides = None if ref.strides == contiguous_strides(ref.shape) else ref.strides
        t: Tensor = pending(Traced, storage, ref.shape, strides, offset, ref.dtype)
        self._refs[id(t)] = ref, t
        return t

    def ref(self, t: Tensor) -> Ref:
        if id(t) not in self._refs:
            self._refs[id(t)] = self._admit(t), t
        ref = self._refs[id(t)][0]
        if ref.shape != t._rl_shape:
            raise Declined("changes a tensor's shape in place")
        return ref

    def _admit(self, t: Tensor) -> Ref:
        array, sources = t._rl_array, self._sources
        if array is None or not array.flags.aligned:
            raise Declined("uses a tensor that has no data, or is not aligned")
        position = next((n for n, source in enumerate(sources) if source is t), None)
        if position is not None:
            self.inputs[slot := self.slot()] = position
        elif not self._is_fresh(t):
            self.refuse(
                f"reads a tensor of shape {list(t.shape)} from a place that cannot be guarded"
            )
        elif any(
            np.may_share_memory(array, source._rl_array)
            for source in sources
            if source._rl_array is not None
        ):
            raise Declined("reaches an input's memory by way of its storage")
        else:
            slot = self.slot(array)
        return Ref(slot, 0, t._rl_shape, t.stride(), t._rl_dtype)

    def _view(self, op: Op, source: Tensor, spec: Spec) -> Tensor:
        ref, size = self.ref(source), spec.dtype.itemsize
        start = source._rl_offset * source._rl_dtype.itemsize - ref.offset
        if ref.buffer not in self.sizes and op._opname == "as_strided":
            raise Declined("takes as_strided of an input, which depends on its storage")
        strides = spec.strides or contiguous_strides(spec.shape)
        view = Ref(ref.buffer, spec.offset * size - start, spec.shape, strides, spec.dtype)
        return self.tensor(view, source.untyped_storage(), spec.offset)

    def run(self, op: Op, args: Sequence[Any], tensors: list[Tensor] | None = None) -> Any:
        if tensors is None:  # as the tracer
            return below_tracing(op, args)
        if op.compute_rule is not None:
            self.read(f"{op._opname}, whose result depends on them")
        if op.implementation is not None:
            raise Declined(f"calls the custom op {op}")
        specs = op.meta_rule(*args)
        several = type(specs) is not Spec
        if op.is_view:
            views = [self._view(op, args[0], spec) for spec in (specs if several else [specs])]
            return views if several else views[0]
        first = next(filter(None, specs), None) if several else specs
        if first is None or first.device is devices.META:
            raise Declined("makes a meta tensor")
        operands = op.map_tensors(self.ref, args)
        if op.mutates:
            result, out = args[0], operands[0]
            self._check_write(out, tensors)
        elif several:
            out = [spec and self.new(spec) for spec in specs]
            result = type(specs)([ref and self.tensor(ref) for ref in out])
        else:
            result = self.tensor(out := self.new(specs))
        lower(self, op, out, operands, first.extra, None if is_certain(op) else calling_line())
        return result

    def _check_write(self, target: Ref, tensors: list[Tensor]) -> None:
        if target.buffer in self.sizes:
            return
        if target.buffer not in self.inputs:
            raise Declined("writes to memory that it shares with NumPy")
        if local.state.grad_enabled and any(t._rl_requires_grad for t in tensors):
            raise Declined("writes to an input in a way that autograd must follow")
        self.written.add(target.buffer)
