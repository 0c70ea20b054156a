"""The classes of `torch.ops`, under PyTorch's names."""

from .core.op import Namespace as _OpNamespace  # noqa: F401
from .core.op import Op as OpOverload
from .core.op import Packet as OpOverloadPacket

__all__ = ["OpOverload", "OpOverloadPacket"]
