"""Device meshes are not supported. These names exist for the libraries that import them."""

from .._refusals import refuse

refuse(globals(), "distributed training", "DeviceMesh init_device_mesh")
