"""Weighs what the default mode saves against what it costs, so that it is never much the slower.

It counts bytes and ops, and reads no clock, so a program makes the same choices on every run.
"""

from __future__ import annotations

from typing import Any

#: The bytes that a kernel could have moved while an op is put off, and while a step is scheduled.
OP, STEP = 1 << 18, 1 << 21
_TRIAL, _REST = 2, 256  # calls before the first verdict, and in eager mode after a bad one
_MOST_SAVED = 12  # calls whose gains may pay for later losses


class Ledger:
    """For the calls of one function on arguments of about one size, with their backward passes."""

    def __init__(self) -> None:
        #: The bytes that fusing has saved, and the ops and steps that it cost, since the last call.
        self.saved = self.ops = self.steps = 0
        self._balance = self._calls = self._rest = 0
        #: The class of the autograd nodes that these calls make.
        self.node_class: Any = None

    @property
    def is_open(self) -> bool:
        return not self._rest

    def next_call(self) -> bool:
        """Whether to put off the work of a call that is starting."""
        if self._rest:
            self._rest -= 1
            return not self._rest and self.next_call()
        gain = self.saved - OP * self.ops
        balance = most = _MOST_SAVED * gain
        if self._calls > _TRIAL:  # the first may set up state, and build their programs only once
            balance = min(self._balance + gain - STEP * self.steps, max(most, self._balance))
        self._balance, self._calls = balance, self._calls + 1
        self.saved = self.ops = self.steps = 0
        if self._calls > _TRIAL and balance < 0 < OP:
            self._calls, self._rest = 0, _REST
        return not self._rest
