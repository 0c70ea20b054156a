"""The ops behind the rarer layers and losses.

`import rushlight` leaves out `alignment`, `bags` and `recurrence`: see `entry_points`.
"""

from . import distances, embedding, entry_points, losses, piecewise, smooth  # noqa: F401
