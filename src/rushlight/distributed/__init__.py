"""What programs ask before they train in several processes, which rushlight cannot do yet.

The other names exist for the libraries that import them.
"""

from enum import Enum
from typing import Any

from .._refusals import refuse
from . import device_mesh as device_mesh
from . import fsdp as fsdp
from . import tensor as tensor
from .device_mesh import DeviceMesh as DeviceMesh
from .device_mesh import init_device_mesh as init_device_mesh

__all__ = ["is_available", "is_initialized"]

_ADVICE = "Test `torch.distributed.is_available()` first."


def is_available() -> bool:
    """Whether process groups exist: False."""
    return False


def is_initialized() -> bool:
    """Whether this process has joined a group: False."""
    return False


is_gloo_available = is_mpi_available = is_nccl_available = is_available

ReduceOp = Enum("ReduceOp", "SUM AVG PRODUCT MIN MAX BAND BOR BXOR", start=0, module=__name__)

refuse(
    globals(),
    "distributed training",
    """
    ProcessGroup all_gather all_gather_into_tensor all_gather_object all_reduce
    all_to_all barrier broadcast broadcast_object_list destroy_process_group gather get_backend
    get_rank get_world_size init_process_group new_group recv reduce
    reduce_scatter scatter send
    """,
    _ADVICE,
)


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"module {__name__!r} has no attribute {name!r}: rushlight lacks distributed training. "
        + _ADVICE
    )
