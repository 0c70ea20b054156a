"""Resampling and shuffling images."""

__all__: list[str] = []
