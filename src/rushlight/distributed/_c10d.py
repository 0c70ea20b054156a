"""`torch.distributed.distributed_c10d`, where libraries also look for the package's names."""

from . import *  # noqa: F403
from ._groups import ProcessGroup, resolve
from ._reducer import Reducer as Reducer


def _get_default_group() -> ProcessGroup:
    group: ProcessGroup = resolve(None)
    return group
