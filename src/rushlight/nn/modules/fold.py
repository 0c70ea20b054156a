"""Layers that extract and combine sliding blocks."""

__all__: list[str] = []
