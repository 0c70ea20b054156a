"""DTensor is not supported. These names exist for the libraries that import them."""

from .._refusals import refuse
from .device_mesh import DeviceMesh as DeviceMesh
from .device_mesh import init_device_mesh as init_device_mesh

refuse(
    globals(),
    "DTensor, and all distributed training",
    "DTensor Partial Placement Replicate Shard distribute_module distribute_tensor",
)
