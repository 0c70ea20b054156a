"""The class of compiled modules, which libraries test for before they save or wrap a model."""

from ..nn.modules.module import Module


class OptimizedModule(Module):
    """Not supported."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("OptimizedModule: rushlight lacks TorchDynamo")
