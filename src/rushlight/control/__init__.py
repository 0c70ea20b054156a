"""Control flow that every transform can see into. docs/control-flow.md describes it."""

from ..transforms.higher_order import OPERATORS
from .associative import associative_scan, associative_scan_op
from .branching import cond, cond_op
from .guards import UnsupportedAliasMutationException
from .looping import while_loop, while_loop_op
from .mapping import map, map_impl
from .scanning import scan, scan_op

__all__ = [
    "OPERATORS", "UnsupportedAliasMutationException", "associative_scan", "associative_scan_op",
    "cond", "cond_op", "map", "map_impl", "scan", "scan_op", "while_loop", "while_loop_op",
]  # fmt: skip
