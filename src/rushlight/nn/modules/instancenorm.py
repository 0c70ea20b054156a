"""Instance normalization."""

from __future__ import annotations

import warnings
from typing import Any

from ...core import dtypes
from ...core.tensor import Tensor
from ..functional import normalization as F
from .batchnorm import _averaging, _LazyNormBase, _NormBase

__all__ = [
    "InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d",
    "LazyInstanceNorm1d", "LazyInstanceNorm2d", "LazyInstanceNorm3d",
]  # fmt: skip


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def _rl_channel_dim(self, input: Tensor) -> int:
        return input.ndim - self._ranks[0]

    def _rl_refuse_channels(self, dim: int, size: int) -> None:
        if self.affine:
            raise ValueError(
                f"expected input's size at dim={dim} to match num_features "
                f"({self.num_features}), but got: {size}."
            )
        warnings.warn(
            f"input's size at dim={dim} does not match num_features: {size} and "
            f"{self.num_features}",
            stacklevel=4,
        )

    def forward(self, input: Tensor, mask: Tensor | None = None) -> Tensor:
        self._check_input_dim(input)
        batched = self._rl_channel_dim(input)
        if input._rl_shape[batched] != self.num_features:
            self._rl_refuse_channels(batched, input._rl_shape[batched])
        if not batched:
            input = input.unsqueeze(0)
            mask = mask.unsqueeze(0) if isinstance(mask, Tensor) else mask

        mean = var = count = None
        momentum, tracks = self.momentum, self.track_running_stats
        if tracks:
            mean, var = self.running_mean, self.running_var
        if momentum is None:  # the plain average of all batches, which alone needs their count
            count = self.num_batches_tracked if tracks and self.training else None
        mean, var, momentum, finish = _averaging(mean, var, momentum, count)
        use_input = self.training or not tracks
        out = F.instance_norm(
            input, mean, var, self.weight, self.bias, use_input, momentum, self.eps, mask=mask
        )
        finish()
        if count is not None and 0 not in input._rl_shape:
            count.add_(1 if mask is None else (mask.flatten(1).sum(1) > 1).any())
        return out if batched else out.squeeze(0)


class InstanceNorm1d(_InstanceNorm):
    """Normalizes each channel of each sample of (N, C, L) or (C, L) input."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Normalizes each channel of each sample of (N, C, H, W) or (C, H, W) input."""

    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Normalizes each channel of each sample of (N, C, D, H, W) or (C, D, H, W) input."""

    _ranks = (4, 5)


class LazyInstanceNorm1d(_LazyNormBase, _InstanceNorm):
    """Becomes an `InstanceNorm1d` with as many channels as its first input has."""

    cls_to_become = InstanceNorm1d
    _ranks = InstanceNorm1d._ranks


class LazyInstanceNorm2d(_LazyNormBase, _InstanceNorm):
    """Becomes an `InstanceNorm2d` with as many channels as its first input has."""

    cls_to_become = InstanceNorm2d
    _ranks = InstanceNorm2d._ranks


class LazyInstanceNorm3d(_LazyNormBase, _InstanceNorm):
    """Becomes an `InstanceNorm3d` with as many channels as its first input has."""

    cls_to_become = InstanceNorm3d
    _ranks = InstanceNorm3d._ranks
