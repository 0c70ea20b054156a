"""Device meshes are not supported. These names exist for the libraries that import them."""

from typing import Any

from .._refusals import refuse

DeviceMesh: Any
init_device_mesh: Any

refuse(globals(), "device meshes", "DeviceMesh init_device_mesh")
