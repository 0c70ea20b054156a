"""The kinds of transform, and which of them are running."""

from __future__ import annotations

from typing import NamedTuple

from ..core.state import local
from ..transforms.higher_order import TransformType as TransformType


class CInterpreter(NamedTuple):
    transform: TransformType

    def key(self) -> TransformType:
        return self.transform


def get_interpreter_stack() -> list[CInterpreter] | None:
    """The running transforms, outermost first, or None."""
    kinds = (level.transform for level in local.state.levels)
    return [CInterpreter(kind) for kind in kinds if kind] or None
