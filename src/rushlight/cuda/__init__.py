"""What programs ask of CUDA before they choose a device. There is no CUDA device."""

__all__ = ["device_count", "is_available", "manual_seed", "manual_seed_all"]


def is_available() -> bool:
    """Whether tensors can live on a CUDA device: False."""
    return False


def device_count() -> int:
    """The number of CUDA devices: 0."""
    return 0


def manual_seed(seed: int) -> None:
    """Seed the current CUDA device. With none, this only checks that `seed` is a number."""
    int(seed)


def manual_seed_all(seed: int) -> None:
    """Seed every CUDA device. With none, this only checks that `seed` is a number."""
    int(seed)
