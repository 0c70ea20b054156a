"""Messages between a loader and one worker, over a socket that can also carry descriptors.

The loader's end never blocks. So a worker that is stuck, or dies in mid-message, cannot hang it.
"""

from __future__ import annotations

import array
import os
import socket
import struct
from collections import deque
from typing import Any

_LENGTH = struct.Struct("Q")
_CHUNK = 1 << 16
_MOST_DESCRIPTORS = 16
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


class Channel:
    """One end. `send` and `receive` wait only if the socket is a blocking one."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self.unsent = bytearray()
        self.messages: deque[Any] = deque()
        self.descriptors: deque[int] = deque()
        self._partial = bytearray()

    def send(self, data: bytes | memoryview, descriptor: int | None = None) -> None:
        """Send a pickle. Only a blocking end may send a descriptor with it."""
        self.unsent += _LENGTH.pack(len(data))
        self.unsent += data
        if descriptor is not None:
            rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [descriptor]))]
            del self.unsent[: self.socket.sendmsg([self.unsent], rights, _NO_SIGPIPE)]
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: self.socket.send(self.unsent, _NO_SIGPIPE)]
        except BlockingIOError:
            pass

    def receive(self) -> None:
        """Read once, adding whole pickles to `messages`. Raises EOFError if the peer is gone."""
        try:
            data, descriptors, flags, _ = socket.recv_fds(self.socket, _CHUNK, _MOST_DESCRIPTORS)
        except BlockingIOError:
            return
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            self.descriptors.append(descriptor)
        if flags & socket.MSG_CTRUNC:
            raise RuntimeError(
                "Too many open files: a DataLoader worker's batch cannot be received. Raise the "
                "limit with `ulimit -n`."
            )
        if not data:
            raise EOFError
        partial = self._partial
        partial += data
        while len(partial) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(partial)[0]
            if len(partial) < end:
                break
            self.messages.append(partial[_LENGTH.size : end])
            del partial[:end]

    def close(self) -> None:
        self.socket.close()
        self.messages.clear()
        while self.descriptors:
            os.close(self.descriptors.pop())
