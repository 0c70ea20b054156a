"""The two ways in which a trace ends early."""


class TorchDynamoException(RuntimeError):
    """Compiling failed."""


class Unsupported(TorchDynamoException):
    """With `fullgraph=True`, the function does something that a graph cannot repeat."""


class Declined(BaseException):
    """The function can be compiled, but only in the default mode. Users' code must not catch it."""


class Unsettled(Declined):
    """It fills a cache that is not the user's, so a later call may be traced."""

    def __init__(self, reason: str, is_filled: bool = False) -> None:
        super().__init__(reason)
        #: Whether the trace has filled it, so that the very next may succeed.
        self.is_filled = is_filled


def refusal(problem: str) -> Unsupported:
    return Unsupported(
        f"compile(fullgraph=True): the function {problem}. Without fullgraph, it can be compiled."
    )
