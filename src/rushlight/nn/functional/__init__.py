"""The functions that layers are made of. They hold no state."""

from .activations import *  # noqa: F403
from .attention import *  # noqa: F403
from .linear_maps import *  # noqa: F403
from .losses import *  # noqa: F403
from .normalization import *  # noqa: F403
from .padding import *  # noqa: F403
from .pooling import *  # noqa: F403
