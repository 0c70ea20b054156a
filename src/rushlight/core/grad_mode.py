"""Switches for recording history, each a context manager and a decorator."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, Self, TypeVar, cast

from .state import State, local

F = TypeVar("F", bound=Callable[..., Any])


class _GradMode:
    _enabled: bool
    _inference: bool | None = None
    _outer: tuple[tuple[bool, bool], ...] = ()  # a stack, since one object may be re-entered

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and callable(args[0]):  # as a decorator without parentheses
            return cls()(args[0])
        return super().__new__(cls)

    def __enter__(self) -> None:
        state = local.state
        self._outer += ((state.grad_enabled, state.inference),)
        self._apply(state)

    def _apply(self, state: State) -> None:
        state.grad_enabled = self._enabled
        if self._inference is not None:
            state.inference = self._inference

    def __exit__(self, *_: object) -> None:
        state = local.state
        state.grad_enabled, state.inference = self._outer[-1]
        self._outer = self._outer[:-1]

    def clone(self) -> Self:
        """A switch like this one that has not been entered."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _outer=())
        return twin

    def __call__(self, function: F) -> F:
        if inspect.isgeneratorfunction(function):

            def wrapper(*args: Any, **kwargs: Any) -> Any:
                return (yield from self._drive(function(*args, **kwargs)))

        else:

            def wrapper(*args: Any, **kwargs: Any) -> Any:
                # Not a `with` block: Ctrl-C can land between its end and the start of __exit__.
                state = local.state
                outer = state.grad_enabled, state.inference
                try:
                    self._apply(state)
                    return function(*args, **kwargs)
                finally:
                    state.grad_enabled, state.inference = outer

        return cast(F, functools.wraps(function)(wrapper))

    def _drive(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Apply the mode while the generator runs, but not between its items."""
        resume: Callable[[Any], Any] = generator.send
        message: Any = None
        while True:
            try:
                with self.clone():
                    item = resume(message)
            except StopIteration as finished:
                return finished.value
            try:
                resume, message = generator.send, (yield item)
            except GeneratorExit:
                with self.clone():
                    generator.close()
                raise
            except BaseException as error:
                resume, message = generator.throw, error


class no_grad(_GradMode):
    """Record no history: results do not require gradients."""

    _enabled = False


class enable_grad(_GradMode):
    """Record history, even inside `no_grad`."""

    _enabled = True


class set_grad_enabled(_GradMode):
    """Turn recording on or off: at once, and until the end of the block if used with `with`."""

    _early = False

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled takes a bool, not {type(mode).__name__}")
        self._enabled = self.mode = mode
        super().__enter__()
        self._early = True

    def __enter__(self) -> None:
        if not self._early:
            super().__enter__()
        self._early = False

    def __call__(self, function: F) -> F:
        if self._early:
            self._early = False
            self.__exit__()
        return super().__call__(function)


class inference_mode(_GradMode):
    """Like `no_grad`. Its results are ordinary tensors, which autograd may use later."""

    def __init__(self, mode: bool = True) -> None:
        self._enabled, self._inference, self.mode = not mode, bool(mode), mode


def is_grad_enabled() -> bool:
    """Whether this thread records history."""
    return local.state.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Whether this thread is inside `inference_mode`."""
    return local.state.inference
