"""Where each thread stands. This much loads even in a program that only asks."""

import threading


class _Current(threading.local):
    compiling = False
    disabled = False


current = _Current()
