"""Communication hooks for `DistributedDataParallel.register_comm_hook`."""

from __future__ import annotations

from typing import Any

from .._refusals import refuse
from ..core import dtypes
from ..core.tensor import Tensor
from ..futures import Future
from ._collectives import all_gather_into_tensor, all_to_all_single
from ._groups import get_world_size
from ._reducer import GradBucket, average

__all__ = ["allreduce_hook", "bf16_compress_hook", "fp16_compress_hook"]


def allreduce_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """Average a bucket, as happens with no hook."""
    return average(process_group, bucket)


def _compressed(group: Any, bucket: GradBucket, dtype: dtypes.dtype) -> Future[Tensor]:
    # MPI cannot add these types, so each rank adds up one part, and the parts are gathered.
    flat, ranks = bucket.buffer(), get_world_size(group)
    sent = flat.new_zeros(flat.numel() + -flat.numel() % ranks, dtype=dtype)
    sent[: flat.numel()] = flat
    parts = sent.new_empty(sent.shape)
    all_to_all_single(parts, sent, group=group)
    work = all_gather_into_tensor(sent, parts.view(ranks, -1).mean(0), group, async_op=True)
    return work.get_future().then(lambda _: flat.copy_(sent[: flat.numel()]))


def fp16_compress_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """Average a bucket in float16, which halves what is sent."""
    return _compressed(process_group, bucket, dtypes.float16)


def bf16_compress_hook(process_group: Any, bucket: GradBucket) -> Future[Tensor]:
    """The same in bfloat16."""
    return _compressed(process_group, bucket, dtypes.bfloat16)


refuse(globals(), "wrappers of hooks", "bf16_compress_wrapper fp16_compress_wrapper")
