"""Errors that programs catch around a compiler."""

from ..compiler._errors import TorchDynamoException as TorchDynamoException
from ..compiler._errors import Unsupported as Unsupported
