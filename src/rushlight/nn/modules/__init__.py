"""Layers and containers."""

from .module import *  # noqa: F403
