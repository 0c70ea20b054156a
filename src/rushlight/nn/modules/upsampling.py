"""Layers that resize images."""

__all__: list[str] = []
