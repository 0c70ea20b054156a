"""Runs the module under test in a forked worker, so a crash costs one entry."""

import faulthandler
import importlib
import multiprocessing
import os
import signal
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

from .bridge import Bridge
from .case import Entry, Sampling
from .judge import Tally, score

_FORK = multiprocessing.get_context("fork")
_IMPORT_SECONDS = 60


class RunnerError(Exception):
    """Nothing can be scored."""


class _DiedError(Exception):
    pass


class _HungError(_DiedError):
    pass


class Worker:
    """Scores entries one by one, replacing its process whenever that dies.

    Only the worker imports the module, so its threads never cross a fork. Its own
    alarm ends it when it hangs, so it cannot outlive a runner that was killed.
    """

    def __init__(
        self, module: str, entries: Sequence[Entry], sampling: Sampling, timeout: int
    ) -> None:
        self._module = module
        self._entries = entries
        self._sampling = sampling
        self._timeout = timeout
        self._process: Any = None
        # Written by the worker before each case, read here when it dies.
        self._label: Any = _FORK.RawArray("c", 128)
        self._counts: Any = _FORK.RawArray("q", 3)

    def score(self, index: int) -> Tally:
        fresh = self._process is None
        if fresh:
            self._start()
        try:
            return self._ask(index)
        except _DiedError as death:
            if fresh or isinstance(death, _HungError):
                passed, failed, unusable = self._counts
                failure = f"{self._label.value.decode()}: {death}"
                return Tally(passed, failed + 1, unusable, failure)
        return self.score(index)  # an earlier entry may have done the damage

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self) -> None:
        self._pipe, far_end = _FORK.Pipe()
        self._process = _FORK.Process(target=self._serve, args=(far_end,))
        self._process.start()
        far_end.close()
        try:
            problem = self._ask(None)
        except _DiedError as death:
            problem = str(death)
        if problem:
            raise RunnerError(f"cannot import {self._module}: {problem}")

    def _ask(self, index: int | None) -> Any:
        try:
            if index is not None:
                self._pipe.send(index)
            while not self._pipe.poll(0.25) and self._process.is_alive():
                pass  # a child of the worker may hold the pipe open after its death
            if self._pipe.poll():
                return self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join(5)
        code = self._process.exitcode or 0
        self.stop()
        if code == -signal.SIGALRM:
            raise _HungError(f"hang (no result in {self._timeout} s)")
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        raise _DiedError(f"crash ({cause})")

    def _announce(self, label: str, tally: Tally) -> None:
        self._label.value = label.encode()[:127]
        self._counts[:] = tally.passed, tally.failed, tally.unusable
        signal.alarm(self._timeout)

    def _serve(self, pipe: Connection) -> None:
        self._pipe.close()
        os.dup2(2, 1)  # what the module prints stays out of the report
        faulthandler.disable()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(max(self._timeout, _IMPORT_SECONDS))
        try:
            subject = Bridge(importlib.import_module(self._module))
        except Exception as error:  # an import may raise anything
            pipe.send(" ".join(f"{type(error).__name__}: {error}".split()))
            return
        pipe.send(None)
        while True:
            signal.alarm(0)
            try:
                entry = self._entries[pipe.recv()]
            except EOFError:
                return
            self._announce("drawing samples", Tally())
            pipe.send(score(entry, self._sampling, subject, self._announce))
