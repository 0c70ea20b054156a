"""The functions that layers are made of. They hold no state."""

from .losses import *  # noqa: F403
