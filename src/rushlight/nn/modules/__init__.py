"""Layers and containers."""

from .loss import *  # noqa: F403
from .module import *  # noqa: F403
