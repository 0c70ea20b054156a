"""The two ways in which a trace ends early."""


class TorchDynamoException(RuntimeError):
    """Compiling failed."""


class Unsupported(TorchDynamoException):
    """With `fullgraph=True`, the function does something that a graph cannot repeat."""


class Declined(BaseException):
    """The function can be compiled, but only in the default mode. Users' code must not catch it."""


def refusal(problem: str) -> Unsupported:
    return Unsupported(
        f"compile(fullgraph=True): the function {problem}. Without fullgraph, it can be compiled."
    )
