"""Ends child processes: when their parent asks, and when it dies without asking."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

#: Seconds between looks at a process. Its pipes stay open after its death if a child has them too.
CHECK_INTERVAL = 0.25
_PR_SET_PDEATHSIG = 1


class Tether:
    """Made by the thread that starts a child, which calls `fasten` so as to die with its parent."""

    def __init__(self, start_method: str) -> None:
        self.parent = None if start_method == "forkserver" else os.getpid()
        # Linux signals the child when the *thread* that started it ends.
        self.by_kernel = threading.current_thread() is threading.main_thread()

    def fasten(self, signal_number: int) -> None:
        if self.by_kernel and sys.platform == "linux":  # it works even if the child holds the GIL
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal_number))
        threading.Thread(target=self._watch, args=(signal_number,), daemon=True).start()

    def _watch(self, signal_number: int) -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        while self.parent in (None, os.getppid()) and not wait([parent.sentinel], CHECK_INTERVAL):
            pass
        os.kill(os.getpid(), signal_number)


def wait_for(processes: Sequence[BaseProcess], seconds: float) -> None:
    """Wait until all have ended, or `seconds` have passed."""
    deadline = time.monotonic() + seconds
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))


def kill(processes: Sequence[BaseProcess]) -> None:
    """End those that still run, and collect them all."""
    for process in processes:
        if process.is_alive():
            process.kill()
    for process in processes:
        process.join()


def signal_name(exit_code: int) -> str:
    """The signal that a negative exit code stands for."""
    try:
        return signal.Signals(-exit_code).name
    except ValueError:
        return f"<Unknown signal {-exit_code}>"
