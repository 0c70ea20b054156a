"""More names that libraries import once `is_available()` is true. Most refuse when used."""

from typing import Any

from .._refusals import refuse

refuse(globals(), "DTensor", "_StridedShard compute_local_shape_and_global_offset")
refuse(globals(), "PowerSGD", "PowerSGDState batched_powerSGD_hook powerSGD_hook")
refuse(globals(), "local SGD", "PostLocalSGDState post_localSGD_hook")
refuse(globals(), "functional collectives", "all_to_all_single_autograd wait_tensor")
refuse(
    globals(),
    "training on uneven inputs",
    "Join Joinable JoinHook",
    "Give every rank the same number of batches, as DistributedSampler does.",
)


def record(fn: Any, error_handler: Any = None) -> Any:
    """`fn` itself. PyTorch's launcher needs this to see a rank's traceback, and ours does not."""
    return fn


class ChildFailedError(Exception):
    """PyTorch's launcher raises it. Ours exits with the ranks' status."""
