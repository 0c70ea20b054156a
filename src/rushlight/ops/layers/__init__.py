"""The ops behind the rarer layers and losses.

`import rushlight` leaves out `alignment`, `bags`, `recurrence` and `sweeps`: see `entry_points`.
"""

from . import distances, embedding, entry_points, losses, piecewise, regression, smooth  # noqa: F401
