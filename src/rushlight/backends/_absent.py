"""What the modules for absent devices have in common."""

from __future__ import annotations

from typing import Any, NoReturn


class NoDeviceError(RuntimeError, AssertionError):
    """PyTorch's CPU build raises one or the other of its bases, and programs catch either."""


def refusal(name: str) -> NoDeviceError:
    module = name.partition(".")[0]
    return NoDeviceError(
        f"torch.{name} needs a device that rushlight lacks: it has no {module.upper()} support, "
        f"and runs on the CPU. Test `torch.{module}.is_available()` first."
    )


def refusing(module: str, names: str) -> dict[str, Any]:
    """Stand-ins, by name, that raise when called. A capitalised one is a class."""

    def stand_in(name: str) -> Any:
        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise refusal(f"{module}.{name}")

        refuse.__name__ = refuse.__qualname__ = name
        members = {"__init__": refuse, "__module__": f"rushlight.{module}"}
        return type(name, (), members) if name[0].isupper() else refuse

    return {name: stand_in(name) for name in names.split()}


def is_available() -> bool:
    """Whether there is one: False."""
    return False


def device_count() -> int:
    """The number of such devices: 0."""
    return 0


def manual_seed(seed: int) -> None:
    """Seed the devices. With none, this only checks that `seed` is a number."""
    int(seed)


def seed() -> None:
    """Seed the devices, of which there are none, unpredictably."""


def empty_cache() -> None:
    """Free the idle memory of the devices, of which there are none."""


def memory_allocated(device: Any = None) -> int:
    """The bytes held on such a device: 0."""
    return 0
