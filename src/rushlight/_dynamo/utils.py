"""What libraries ask before they compile."""


def is_compile_supported(device_type: str) -> bool:
    """Whether TorchDynamo can compile for a kind of device: False."""
    return False
