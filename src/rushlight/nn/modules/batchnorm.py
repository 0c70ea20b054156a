"""Batch normalization, and the state that it shares with instance normalization."""

from __future__ import annotations

from typing import Any

from ...core import dtypes
from ...core.execute import check_batched_write
from ...core.grad_mode import no_grad
from ...core.state import local
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from ..functional import normalization as F
from ..parameter import Parameter, UninitializedBuffer, UninitializedParameter, is_lazy
from .lazy import LazyModuleMixin
from .module import Module

__all__ = [
    "BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "LazyBatchNorm1d", "LazyBatchNorm2d",
    "LazyBatchNorm3d", "SyncBatchNorm",
]  # fmt: skip

_INITIAL = {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}


def add_affine(module: Module, shape: Any, weight: bool, bias: bool | None, **factory: Any) -> None:
    """Register a weight and a bias, each None unless wanted. `bias=None` leaves that name out."""
    for name, wanted in (("weight", weight), ("bias", bias)):
        if wanted is not None:
            value = Parameter(FUNCTIONS["empty"](shape, **factory)) if wanted and weight else None
            module.register_parameter(name, value)


@no_grad()
def reset_affine(module: Any) -> None:
    for name in ("weight", "bias"):
        if (parameter := getattr(module, name, None)) is not None:
            parameter.fill_(_INITIAL[name])


def _averaging(mean: Any, var: Any, momentum: float | None, count: Tensor | None) -> Any:
    """The statistics and momentum to pass to the norm, and what to call after it.

    A momentum of None asks for the plain average of all batches, which depends on their count.
    """
    if momentum is not None or count is None:
        return mean, var, momentum or 0.0, lambda: None
    if count._rl_array is not None and not local.state.intercepted:
        return mean, var, 1 / (count.item() + 1), lambda: None
    # The count cannot be read, so copies take the batch's statistics, and ops do the rest.
    for held in (mean, var):
        check_batched_write("batch_norm", held, [count])
    seen = mean.clone(), var.clone()

    def finish() -> None:
        for held, new in zip((mean, var), seen):
            held.lerp_(new, 1 / (count + 1).to(held.dtype))

    return *seen, 1.0, finish


class _NormBase(Module):
    _version = 2
    #: The ranks of input that it takes.
    _ranks: tuple[int, ...]

    weight: Any
    bias: Any
    running_mean: Any
    running_var: Any
    num_batches_tracked: Any

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        add_affine(self, num_features, bool(affine), bool(bias), device=device, dtype=dtype)
        for name, shape, kind in (
            ("running_mean", num_features, dtype),
            ("running_var", num_features, dtype),
            ("num_batches_tracked", (), dtypes.int64),
        ):
            buffer = FUNCTIONS["zeros"](shape, device=device, dtype=kind)
            self.register_buffer(name, buffer if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        """Forget every batch seen so far."""
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        """Return to the state of a new layer."""
        self.reset_running_stats()
        reset_affine(self)

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim not in self._ranks:
            wanted = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"expected {wanted} input (got {input.ndim}D input)")

    def _rl_channel_dim(self, input: Tensor) -> int:
        return 1

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )

    def _load_from_state_dict(
        self, state_dict: Any, prefix: str, local_metadata: Any, *rest: Any
    ) -> None:
        # Checkpoints before version 2 have no count of batches.
        key, count = prefix + "num_batches_tracked", self.num_batches_tracked
        if (
            local_metadata.get("version", 1) < 2
            and self.track_running_stats
            and key not in state_dict
        ):
            has_value = count is not None and not count.is_meta
            state_dict[key] = count if has_value else FUNCTIONS["tensor"](0, device="cpu")
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *rest)


class _LazyNormBase(LazyModuleMixin, _NormBase):
    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(0, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        for name in self._rl_vectors():
            kind = UninitializedParameter if name in self._parameters else UninitializedBuffer
            setattr(self, name, kind(device=device, dtype=dtype))

    def _rl_vectors(self) -> dict[str, Any]:
        return {name: t for name in _INITIAL if (t := getattr(self, name)) is not None}

    def reset_parameters(self) -> None:
        """Return to the state of a new layer, if it has a size by now."""
        if not self.has_uninitialized_params():
            super().reset_parameters()

    @no_grad()
    def initialize_parameters(self, input: Tensor, mask: Tensor | None = None) -> None:
        """Take the number of channels from `input`, unless a state dict has given it."""
        self._check_input_dim(input)
        vectors = self._rl_vectors()
        loaded = (t.numel() for t in vectors.values() if not is_lazy(t))
        self.num_features = next(loaded, input.shape[self._rl_channel_dim(input)])
        for name, t in vectors.items():
            if is_lazy(t):
                t.materialize((self.num_features,))
                t.fill_(_INITIAL[name])


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor, mask: Tensor | None = None) -> Tensor:
        self._check_input_dim(input)
        mean, var, momentum = self.running_mean, self.running_var, self.momentum
        if self.training and not self.track_running_stats:
            mean = var = None
        count = self.num_batches_tracked if self.training and self.track_running_stats else None
        if count is not None and mask is not None:
            check_batched_write("batch_norm, to update num_batches_tracked,", count, [mask])
        mean, var, momentum, finish = _averaging(mean, var, momentum, count)
        use_batch = self.training or (mean is None and var is None)
        out = F.batch_norm(
            input, mean, var, self.weight, self.bias, use_batch, momentum, self.eps, mask=mask
        )
        finish()
        # An empty batch counts, as in PyTorch, unless the count would dilute the plain average.
        if count is not None and (self.momentum is not None or 0 not in input._rl_shape):
            count.add_(1 if mask is None else mask.sum() > 1)
        return out


class BatchNorm1d(_BatchNorm):
    """Normalizes each channel of (N, C) or (N, C, L) input over the batch."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalizes each channel of (N, C, H, W) input over the batch."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Normalizes each channel of (N, C, D, H, W) input over the batch."""

    _ranks = (5,)


class LazyBatchNorm1d(_LazyNormBase, _BatchNorm):
    """Becomes a `BatchNorm1d` with as many channels as its first input has."""

    cls_to_become = BatchNorm1d
    _ranks = BatchNorm1d._ranks


class LazyBatchNorm2d(_LazyNormBase, _BatchNorm):
    """Becomes a `BatchNorm2d` with as many channels as its first input has."""

    cls_to_become = BatchNorm2d
    _ranks = BatchNorm2d._ranks


class LazyBatchNorm3d(_LazyNormBase, _BatchNorm):
    """Becomes a `BatchNorm3d` with as many channels as its first input has."""

    cls_to_become = BatchNorm3d
    _ranks = BatchNorm3d._ranks


class SyncBatchNorm(_BatchNorm):
    """Batch normalization of (N, C, ...) input over the batches of all a group's ranks."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        options = eps, momentum, affine, track_running_stats, device, dtype
        super().__init__(num_features, *options, bias=bias)
        self.process_group = process_group

    def forward(self, input: Tensor, mask: Tensor | None = None) -> Tensor:
        from ... import distributed

        if not (self.training and distributed.is_initialized()):
            return super().forward(input, mask)
        from ...distributed import _batch_norm, _groups

        if (group := _groups._member(self.process_group)).size() == 1:
            return super().forward(input, mask)
        self._check_input_dim(input)
        if input.shape[1] != self.num_features:
            raise RuntimeError(
                f"SyncBatchNorm: expected {self.num_features} channels, got {list(input.shape)}"
            )
        count, mean, var = found = _batch_norm.statistics(input, mask, group)
        if count == 1 and mask is None:
            raise ValueError("Expected more than 1 value per channel when training, on all ranks")
        out = _batch_norm.normalize(input, self.weight, self.bias, mask, found, self.eps, group)
        if self.track_running_stats and count > 1:
            self.num_batches_tracked.add_(1)
            momentum = 1 / int(self.num_batches_tracked) if self.momentum is None else self.momentum
            unbiased = var * count / (count - 1)
            for held, new in ((self.running_mean, mean), (self.running_var, unbiased)):
                held.lerp_(new.to(held.dtype), momentum)
        return out

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim < 2:
            raise ValueError(f"expected at least 2D input (got {input.ndim}D input)")

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """`module`, with each batch norm replaced by one of these that shares its tensors."""
        converted = module
        if isinstance(module, _BatchNorm):
            options = module.eps, module.momentum, module.affine, module.track_running_stats
            converted = cls(module.num_features, *options, process_group).train(module.training)
            converted._parameters.update(module._parameters)
            converted._buffers.update(module._buffers)
        for name, child in list(module.named_children()):
            converted.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return converted
