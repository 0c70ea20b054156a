"""DTensor is not supported. These names exist for the libraries that import them.

Some fill tables with placements as they load, so those can be made.
"""

from dataclasses import dataclass

from ..._refusals import refuse
from ..device_mesh import DeviceMesh as DeviceMesh
from ..device_mesh import init_device_mesh as init_device_mesh


class Placement:
    """How a tensor would lie along one dimension of a mesh."""


@dataclass(frozen=True)
class Replicate(Placement):
    """Whole on every rank."""


@dataclass(frozen=True)
class Shard(Placement):
    """Split along `dim`."""

    dim: int


@dataclass(frozen=True)
class Partial(Placement):
    """In parts that are yet to be reduced."""

    reduce_op: str = "sum"


refuse(globals(), "DTensor", "DTensor distribute_module distribute_tensor")
