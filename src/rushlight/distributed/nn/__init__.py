"""Collectives that gradients flow through."""

from . import functional as functional
from .functional import *  # noqa: F403
