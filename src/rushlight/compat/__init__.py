"""Lets programs written for PyTorch find rushlight under PyTorch's names."""

from rushlight.compat.finder import install

__all__ = ["install"]
