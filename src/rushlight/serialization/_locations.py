"""`map_location`: where a storage goes, given the device that it was saved from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core import devices
from ..core.storage import UntypedStorage, storage_on
from ..ops.typed_storage import is_storage
from ._source import quoted


class LocationError(RuntimeError):
    """The fault is in `map_location`, or its absence, and not in the file."""


def location_tag(storage: Any) -> str:
    """The name of a storage's device, as checkpoints record it."""
    return str(storage.device)


def default_restore_location(storage: Any, location: str) -> Any:
    """The storage on the device that `location` names."""
    return storage.to(device=_device(location))


def _device(location: Any) -> devices.device:
    kind = str(location).partition(":")[0]
    if kind not in ("cpu", "meta"):
        which = (
            "a CUDA device but torch.cuda.is_available() is False"
            if kind == "cuda"
            else f"device '{quoted(kind)}', which rushlight does not have"
        )
        raise LocationError(
            f"Attempting to deserialize object on {which}. Pass `map_location='cpu'` to `load`, "
            "to put its tensors on the CPU."
        )
    return devices.CPU if kind == "cpu" else devices.META


class Locations:
    """The `map_location` of one load."""

    def __init__(self, rule: Any) -> None:
        if isinstance(rule, bytes):
            rule = rule.decode()
        if isinstance(rule, str):
            rule = devices.device(rule)
        if not (rule is None or isinstance(rule, devices.device | Mapping) or callable(rule)):
            raise TypeError(
                "map_location must be a device, a string, a dict or a function, not "
                f"{type(rule).__name__}"
            )
        self._rule = rule

    def device(self, location: str) -> devices.device:
        """The device for what has no storage to show to a function."""
        if callable(self._rule):
            return self.restore(UntypedStorage(device="cpu"), location).device
        if isinstance(self._rule, Mapping):
            return _device(self._rule.get(location, location))
        return _device(self._rule or location)

    def placeholder(self, location: str, nbytes: int) -> UntypedStorage | None:
        """A meta storage, if that is all that is wanted, so that nothing need be read."""
        if callable(self._rule) or self.device(location) is devices.CPU:
            return None
        return storage_on(None, nbytes, devices.META)

    def restore(self, storage: UntypedStorage, location: str) -> UntypedStorage:
        """What takes the place of a CPU storage that has just been read."""
        if not callable(self._rule):
            return storage
        moved = self._rule(storage, location)
        if moved is None:
            moved = default_restore_location(storage, location)
        if not is_storage(moved):
            raise LocationError(
                f"map_location must return a storage or None, not {type(moved).__name__}"
            )
        result: UntypedStorage = moved.untyped()
        return result
