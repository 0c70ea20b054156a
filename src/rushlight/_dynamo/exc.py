"""Errors that programs catch around a compiler. Nothing raises them."""


class TorchDynamoException(RuntimeError):
    """A compiler failed."""


class Unsupported(TorchDynamoException):
    """A compiler could not follow the program."""
