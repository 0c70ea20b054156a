"""Results that arrive later."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

__all__ = ["Future", "collect_all", "wait_all"]

T = TypeVar("T")


class Future(Generic[T]):
    """A result or an exception, which is set once. Callbacks run on the thread that sets it."""

    def __init__(self, *, devices: Any = None) -> None:
        self._lock, self._done = threading.Lock(), threading.Event()
        self._callbacks: list[Callable[[Future[T]], Any]] = []
        self._result: Any = None
        self._error: BaseException | None = None
        #: Does the work that it waits for, if a waiting thread can.
        self._drive: Callable[[], Any] | None = None

    def _settle(self, result: Any, error: BaseException | None) -> None:
        with self._lock:
            if self.done():
                raise RuntimeError("Future can only be marked completed once.")
            self._result, self._error, self._drive = result, error, None
            callbacks, self._callbacks = self._callbacks, []
            self._done.set()
        for callback in callbacks:
            callback(self)

    def set_result(self, result: T) -> None:
        self._settle(result, None)

    def set_exception(self, result: BaseException) -> None:
        self._settle(None, result)

    def done(self) -> bool:
        return self._done.is_set()

    def value(self) -> T:
        """The result, which must have been set."""
        if not self.done():
            raise RuntimeError("value() needs a Future that has completed: use wait()")
        if self._error is not None:
            raise self._error
        result: T = self._result
        return result

    def wait(self) -> T:
        """The result, once there is one."""
        if (drive := self._drive) is not None:
            drive()
        self._done.wait()
        return self.value()

    def _when_done(self, callback: Callable[[Future[T]], Any]) -> None:
        with self._lock:
            if not self.done():
                self._callbacks.append(callback)
                return
        callback(self)

    def then(self, callback: Callable[[Future[T]], Any]) -> Future[Any]:
        """A future for `callback(self)`, which is called once this is done."""
        following: Future[Any] = Future()
        following._drive = self._drive

        def follow(_: Any) -> None:
            try:
                result = callback(self)
            except BaseException as error:
                following.set_exception(error)
                if isinstance(error, KeyboardInterrupt):
                    raise
            else:
                following.set_result(result)

        self._when_done(follow)
        return following

    def add_done_callback(self, callback: Callable[[Future[T]], Any]) -> None:
        """`then`, with what the callback returns or raises dropped."""
        self.then(callback)


def collect_all(futures: list[Future[Any]]) -> Future[list[Future[Any]]]:
    """A future for this list, once all in it are done."""
    collected: Future[Any] = Future()
    left = iter(futures)

    def advance(_: Any = None) -> None:
        for future in left:
            if not future.done():
                return future._when_done(advance)
        errors = [future._error for future in futures if future._error is not None]
        collected._settle(futures, errors[0] if errors else None)

    def drive() -> None:
        for future in futures:
            if (own := future._drive) is not None:
                own()

    collected._drive = drive
    advance()
    return collected


def wait_all(futures: list[Future[Any]]) -> list[Any]:
    """The result of each."""
    return [future.wait() for future in futures]
