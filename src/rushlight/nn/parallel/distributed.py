"""Training one model in several processes."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...core.devices import device
from ...core.pytree import tree_leaves
from ...core.state import local
from ...core.tensor import Tensor
from ..modules.module import Module
from ..parameter import is_lazy


def _find_tensors(output: Any) -> Iterator[Tensor]:
    for leaf in tree_leaves(output):
        if isinstance(leaf, Tensor):
            yield leaf
        elif dataclasses.is_dataclass(leaf) and not isinstance(leaf, type):
            fields = dataclasses.fields(leaf)
            yield from _find_tensors([getattr(leaf, field.name, None) for field in fields])
        elif isinstance(leaf, dict | list | tuple):  # of a subclass
            yield from _find_tensors(list(leaf.values() if isinstance(leaf, dict) else leaf))


class DistributedDataParallel(Module):
    """Calls `module`, and averages its gradients across the ranks during each backward pass.

    Every rank starts from the first one's parameters. Unused parameters are always found, so
    `find_unused_parameters`, `static_graph` and `gradient_as_bucket_view` change nothing.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        *,
        forward_sync_buffers: bool | None = None,
        **unsupported: Any,
    ) -> None:
        from ...distributed._groups import _member

        super().__init__()
        if named := [name for name, value in unsupported.items() if value]:
            raise NotImplementedError(f"DistributedDataParallel: {named[0]} is not supported")
        if device_ids or output_device is not None:
            raise ValueError(
                "DistributedDataParallel device_ids and output_device arguments only work with GPU "
                "modules: leave them out"
            )
        self.module, self.process_group, self.dim = module, _member(process_group), dim
        self.device_ids = self.output_device = None
        self.device, self.device_type, self.is_multi_device_module = device("cpu"), "cpu", False
        self.broadcast_buffers = (
            broadcast_buffers is not False and forward_sync_buffers is not False
        )
        self.find_unused_parameters, self.static_graph = find_unused_parameters, static_graph
        self.gradient_as_bucket_view = gradient_as_bucket_view
        self.bucket_bytes_cap = int((25 if bucket_cap_mb is None else bucket_cap_mb) * 2**20)
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self._forget()
        self._check_models(with_buffers=broadcast_buffers is not False)
        if init_sync:
            self._broadcast(module.named_parameters())
            self._broadcast(module.named_buffers() if broadcast_buffers is not False else ())
        self._prepare()

    def _forget(self) -> None:
        self._reducer: Any = None
        self._own_group: Any = None
        self._hook: Any = None
        self._trained: dict[int, Any] = {}

    def _shared(self, named: Any) -> list[tuple[str, Any]]:
        return [(name, t) for name, t in named if name not in self.parameters_to_ignore]

    def _check_models(self, with_buffers: bool) -> None:
        from ...distributed._objects import gathered

        module, ranks = self.module, self.process_group._ranks
        buffers = module.named_buffers() if with_buffers else ()
        named = self._shared([*module.named_parameters(), *buffers])
        if lazy := [name for name, t in named if is_lazy(t)]:
            raise RuntimeError(
                "Modules with uninitialized parameters can't be used with DistributedDataParallel: "
                f"call the module once, so that `{lazy[0]}` has a shape"
            )
        own = [
            f"`{name}` of shape {list(t.shape)} and {t.dtype}" + ", trained" * t.requires_grad
            for name, t in named
        ]
        first, *others = gathered(self.process_group, own)
        for rank, theirs in zip(ranks[1:], others):
            for a, b in itertools.zip_longest(first, theirs, fillvalue="nothing"):
                if a != b:
                    raise RuntimeError(
                        f"DDP expects same model across all ranks, but rank {ranks[0]} has {a} "
                        f"where rank {rank} has {b}"
                    )
        if not any(param.requires_grad for param in module.parameters()):
            raise RuntimeError(
                "DistributedDataParallel is not needed when a module doesn't have any parameter "
                "that requires a gradient."
            )

    def _broadcast(self, named: Any) -> None:
        from ...distributed._collectives import broadcast_all

        def parts(t: Any) -> list[Tensor]:
            if t._rl_array is not None or not hasattr(t, "__tensor_flatten__"):
                return [t]
            return [part for name in t.__tensor_flatten__()[0] for part in parts(getattr(t, name))]

        if tensors := [part for _, t in self._shared(named) for part in parts(t)]:
            broadcast_all(self.process_group, tensors, 0)

    def _prepare(self) -> None:
        """Make buckets for the parameters that are trained, unless they have them.

        One that is frozen keeps its place, since it may be thawed before the backward pass.
        """
        from ...distributed._groups import unwanted
        from ...distributed._reducer import Reducer

        named = self._shared(self.module.named_parameters())
        params = [t for _, t in named if t.requires_grad or id(t) in self._trained]
        trained = {id(t): (t._rl_dtype, t._rl_shape) for t in params}
        if trained != self._trained or self._reducer is None:
            if self._own_group is None:  # buckets go at times that differ between ranks
                self._own_group = self.process_group._duplicate()
                weakref.finalize(self, unwanted.append, self._own_group)
            old, self._trained = self._reducer, trained
            self._reducer = Reducer(params, self._own_group, self.bucket_bytes_cap)
            if old is not None:
                old.close()
                self._reducer._used = old._used
        self._reducer.hook = self._hook or self._reducer.hook

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        is_recomputing = local.state.backward_pass is not None
        if self.broadcast_buffers and self.require_forward_param_sync and not is_recomputing:
            self._broadcast(self.module.named_buffers())
        if local.state.grad_enabled:
            self._prepare()
        output = self.module(*inputs, **kwargs)
        syncs = local.state.grad_enabled and self.require_backward_grad_sync
        self.require_forward_param_sync = syncs
        if local.state.grad_enabled and (syncs or not is_recomputing):
            self._reducer.is_armed = syncs
        for t in _find_tensors(output) if syncs else ():
            if t.grad_fn is not None:
                self._reducer.watch(t)
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """In this block, gradients add up on each rank, until a later call's are averaged."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def register_comm_hook(self, state: Any, hook: Callable[..., Any]) -> None:
        """Have `hook(state, bucket)` give a future for each bucket's average."""
        if not callable(hook):
            raise TypeError("Communication hook must be callable.")
        self._hook = self.reducer.hook = partial(hook, state)

    @property
    def reducer(self) -> Any:
        """What averages the gradients."""
        self._prepare()
        return self._reducer

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(module: Any, names: Any) -> None:
        """Name what each rank is to keep to itself, before wrapping `module`."""
        module._ddp_params_and_buffers_to_ignore = names

    def _set_static_graph(self) -> None:
        self.static_graph = True

    def _get_ddp_logging_data(self) -> dict[str, Any]:
        """What libraries ask for as they finish."""
        return {"rank": self.process_group.rank(), "world_size": self.process_group.size()}

    def join(self, *args: Any, **kwargs: Any) -> Any:
        """Not supported."""
        raise NotImplementedError(
            "DistributedDataParallel.join is not supported: give every rank the same number of "
            "batches, as DistributedSampler does"
        )

    def __getstate__(self) -> dict[str, Any]:
        from ...distributed import group

        if self.process_group is not group.WORLD:
            raise RuntimeError("DDP Pickling/Unpickling are only supported with the default group")
        return super().__getstate__() | dict.fromkeys(
            ("process_group", "_reducer", "_own_group", "_hook")
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        from ...distributed._groups import _member

        super().__setstate__(state)
        self.process_group = _member(None)
        self._forget()
