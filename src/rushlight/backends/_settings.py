"""Settings of libraries that rushlight does not call. They only keep their values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def changed(settings: dict[str, Any], **chosen: Any) -> Iterator[None]:
    """Change some settings for a `with` block. One that is given as None stays as it is."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    before = {name: settings[name] for name in chosen}
    settings.update(chosen)
    try:
        yield
    finally:
        settings.update(before)


def switch(value: bool) -> tuple[Callable[[], bool], Callable[[bool], None]]:
    """The functions that read and write one setting."""

    def read() -> bool:
        """The value that was last set."""
        return value

    def write(enabled: bool) -> None:
        """Keep a value for a setting that has nothing to act on."""
        nonlocal value
        value = enabled

    return read, write
