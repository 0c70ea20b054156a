"""What libraries ask before they compile."""


def is_compile_supported(device_type: str) -> bool:
    """Whether `compile` serves a kind of device."""
    return device_type == "cpu"
