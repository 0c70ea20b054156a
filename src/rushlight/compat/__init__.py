"""Lets programs written for PyTorch find rushlight under PyTorch's names."""

from rushlight.compat.finder import install

__all__ = ["install", "load_ipython_extension"]


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext rushlight` runs."""
    install()
