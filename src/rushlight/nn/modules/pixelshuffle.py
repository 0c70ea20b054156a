"""Layers that move values between channels and positions."""

__all__: list[str] = []
