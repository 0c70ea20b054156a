"""The parts of `DataLoader`. Libraries import `collate` and `worker` by PyTorch's paths."""

from . import collate as collate
from . import fetch as fetch
from . import worker as worker
