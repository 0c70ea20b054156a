"""A few threads that share out the copying and checksumming of one save or load.

`concurrent.futures` would refuse work in an `atexit` handler, where programs do save.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ..jit.pool import thread_count

_MOST_HELPERS = 7  # by then memory or the disk is the limit


class Task:
    """Work that runs once, on whichever thread comes to it first."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work: Callable[[], Any] | None = work
        self.running = threading.Lock()
        self.value: Any = None
        self.error: Exception | None = None

    def run(self, wait: bool) -> None:
        if not self.running.acquire(wait):
            return
        try:
            if self.work is not None:
                self.value = self.work()
        except Exception as error:
            self.error = error
        finally:
            self.work = None
            self.running.release()


class Crew:
    """Runs tasks ahead of need. With no helpers, each runs when its result is asked for."""

    def __init__(self, alone: bool = False) -> None:
        self._wanted = 0 if alone else min(max(thread_count() - 1, 1), _MOST_HELPERS)
        self._helpers: list[threading.Thread] = []
        self._queue: SimpleQueue[Task | None] = SimpleQueue()

    def submit(self, work: Callable[[], Any]) -> Task:
        if len(self._helpers) < self._wanted:
            helper = threading.Thread(target=self._help, name="rushlight-checkpoint", daemon=True)
            try:
                helper.start()
                self._helpers.append(helper)
            except RuntimeError:  # Python is shutting down, or the process may have no more threads
                self._wanted = 0
        task = Task(work)
        if self._helpers:
            self._queue.put(task)
        return task

    def result(self, task: Task) -> Any:
        """What a task returned. While a helper has it, this thread does later ones."""
        with suppress(Empty):
            while task.running.locked() and (later := self._queue.get_nowait()):
                later.run(wait=False)
        task.run(wait=True)
        if task.error is not None:
            raise task.error
        value, task.value = task.value, None
        return value

    def _help(self) -> None:
        while task := self._queue.get():
            task.run(wait=False)

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Empty):
            while True:
                self._queue.get_nowait()
        for _helper in self._helpers:
            self._queue.put(None)
        for helper in self._helpers:
            helper.join()
