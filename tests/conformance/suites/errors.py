"""Invalid calls raise the exception class, or the message, that torch raises."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..bridge import Bridge
from ..case import Case, Entry, Sampling
from .opinfo import Call, OpInfo, Sample, cpu_dtypes, draw, main_call, op_entries


def entries(*, check_message: bool) -> list[Entry]:
    return op_entries(partial(_cases, check_message), lambda op: op.error_inputs_func)


def _cases(check_message: bool, info: OpInfo, sampling: Sampling) -> Iterator[Case]:
    call = main_call(info)
    sampling.reseed(info.full_name)
    errors = sampling.thin(list(info.error_inputs_func(info, "cpu")))
    for index, error in errors:
        expectation = _Expectation(call, error, check_message)
        inputs = Sample.of(error.sample_input).inputs
        yield Case(f"error {index}", inputs, expectation.run, expectation.reference)
    if errors:  # an op that rejects everything earns nothing
        valid = draw(info, sampling, cpu_dtypes(info)[0])[0]
        yield Case("a valid call", valid.inputs, partial(_accept, call))


def _accept(call: Call, side: Bridge, inputs: Any) -> None:
    call(side.m, *inputs[0], **inputs[1])


class _Expectation:
    def __init__(self, call: Call, error: Any, check_message: bool) -> None:
        self._call = call
        self._kind = error.error_type.__name__
        self._pattern = error.error_regex
        self._check_message = check_message
        self._wanted = f"{self._kind} {self._pattern if check_message else ''}".strip()
        self._may_be_unimplemented = False

    def reference(self, side: Bridge, inputs: Any) -> dict[str, str]:
        raised = self._raised(side, inputs)
        self._may_be_unimplemented = isinstance(raised, NotImplementedError)
        if not (self._right_class(raised) and re.search(self._pattern, str(raised))):
            raise ValueError("torch does not raise this error on the CPU")
        return {"raises": self._wanted}

    def run(self, side: Bridge, inputs: Any) -> dict[str, str]:
        raised = self._raised(side, inputs)
        if raised is None:
            return {"raises": "nothing"}
        message = str(raised).replace(f"{side.m.__name__}.", "torch.")  # as in torch.int64
        worded = not self._check_message or re.search(self._pattern, message)
        if worded and self._right_class(raised):
            return {"raises": self._wanted}
        return {"raises": f"{type(raised).__name__}: {str(raised)[:100]}"}

    def _raised(self, side: Bridge, inputs: Any) -> Exception | None:
        try:
            _accept(self._call, side, inputs)
        except Exception as error:  # its class is what is scored
            return error
        return None

    def _right_class(self, raised: Exception | None) -> bool:
        # NotImplementedError is a RuntimeError, but marks a gap, not a checked input.
        if isinstance(raised, NotImplementedError) and not self._may_be_unimplemented:
            return False
        return any(kind.__name__ == self._kind for kind in type(raised).__mro__)
