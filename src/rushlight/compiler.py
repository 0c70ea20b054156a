"""What `torch.compiler` offers to programs that do not compile."""

__all__ = ["is_compiling", "is_dynamo_compiling", "is_exporting", "reset"]


def reset() -> None:
    """Forget every cached trace. Control flow caches none, so no call depends on an earlier one."""


def is_compiling() -> bool:
    """False: Python code always runs as it is written."""
    return False


is_dynamo_compiling = is_exporting = is_compiling
