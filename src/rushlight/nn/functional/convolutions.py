"""Transposed convolutions, and sliding blocks."""

__all__: list[str] = []
