"""Communication between processes, on MPI. See docs/distributed.md."""

import os
from typing import Any

from .._refusals import refuse
from . import device_mesh as device_mesh
from . import fsdp as fsdp
from . import nn as nn
from . import tensor as tensor
from ._collectives import (
    all_gather,
    all_gather_into_tensor,
    all_reduce,
    all_to_all,
    all_to_all_single,
    broadcast,
    gather,
    reduce,
    reduce_scatter,
    reduce_scatter_tensor,
    scatter,
)
from ._groups import (
    Backend,
    GroupMember,
    ProcessGroup,
    barrier,
    default_pg_timeout,
    destroy_process_group,
    get_backend,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_initialized,
    monitored_barrier,
    new_group,
    new_subgroups,
    new_subgroups_by_enumeration,
)
from ._library import DistBackendError, DistError, DistNetworkError, DistStoreError, is_available
from ._messages import ReduceOp
from ._objects import (
    all_gather_object,
    broadcast_object_list,
    gather_object,
    recv_object_list,
    scatter_object_list,
    send_object_list,
)
from ._pairs import P2POp, batch_isend_irecv, irecv, isend, recv, send
from ._progress import Work
from ._reducer import GradBucket
from .device_mesh import DeviceMesh as DeviceMesh
from .device_mesh import init_device_mesh as init_device_mesh

__all__ = [
    "Backend", "DistBackendError", "DistError", "DistNetworkError", "DistStoreError",
    "GradBucket", "GroupMember", "P2POp",
    "ProcessGroup", "ReduceOp", "Work", "all_gather", "all_gather_into_tensor", "all_gather_object",
    "all_gather_single", "all_reduce", "all_to_all", "all_to_all_single", "barrier",
    "batch_isend_irecv", "broadcast", "broadcast_object_list", "default_pg_timeout",
    "destroy_process_group", "gather", "gather_object", "get_backend",
    "get_default_backend_for_device", "get_global_rank", "get_group_rank", "get_node_local_rank",
    "get_process_group_ranks", "get_rank", "get_world_size", "group", "init_process_group", "irecv",
    "is_available", "is_backend_available", "is_gloo_available", "is_initialized",
    "is_mpi_available", "is_nccl_available", "is_torchelastic_launched", "isend",
    "monitored_barrier", "new_group", "new_subgroups", "new_subgroups_by_enumeration", "recv",
    "recv_object_list", "reduce", "reduce_scatter", "reduce_scatter_single",
    "reduce_scatter_tensor", "scatter", "scatter_object_list", "send", "send_object_list",
]  # fmt: skip

all_gather_single, reduce_scatter_single = all_gather_into_tensor, reduce_scatter_tensor
_all_gather_base, _reduce_scatter_base = all_gather_into_tensor, reduce_scatter_tensor
reduce_op = ReduceOp
is_gloo_available = is_mpi_available = is_available


def is_nccl_available() -> bool:
    """False: that is for GPUs."""
    return False


is_ucc_available = is_xccl_available = is_nccl_available


def is_backend_available(backend: str) -> bool:
    """Whether `init_process_group` takes this name."""
    return is_available() and Backend(backend) in (Backend.GLOO, Backend.MPI)


def get_default_backend_for_device(device: Any) -> str:
    """The backend to ask for."""
    if (kind := str(device).partition(":")[0]) != "cpu":
        raise ValueError(f"Default backend not registered for device : {kind}")
    return Backend.GLOO


def is_torchelastic_launched() -> bool:
    """Whether a launcher has set the variables that `torchrun` does."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    """This process's number among those of its host."""
    if (rank := os.environ.get("LOCAL_RANK", fallback_rank)) is None:
        raise RuntimeError("LOCAL_RANK is not in the environment, and there is no fallback_rank")
    return int(rank)


refuse(
    globals(),
    "key-value stores",
    "FileStore HashStore PrefixStore Store TCPStore",
    "MPI finds the ranks: leave out `store`.",
)
