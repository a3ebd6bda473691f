"""The socket to the engine. Each frame belongs to a numbered conversation."""

from __future__ import annotations

import io
import json
import os
import queue
import socket
import struct
import threading
from typing import Any, Iterator

# `current.conversation` is the one that this thread serves.
current = threading.local()


class Channel:
    def __init__(self, engine: socket.socket) -> None:
        self._engine = engine
        self._writing = threading.Lock()

    def send(self, number: int, body: bytes) -> None:
        header = b"%d" % number
        with self._writing:
            self._engine.sendall(struct.pack(">II", len(header), len(body)) + header + body)

    def messages(self) -> Iterator[tuple[int, Any]]:
        incoming = self._engine.makefile("rb")
        while len(sizes := incoming.read(8)) == 8:
            header, body = struct.unpack(">II", sizes)
            yield int(incoming.read(header)), json.loads(incoming.read(body))


class Conversation:
    """One call by the engine, during which a plugin may ask questions."""

    def __init__(self, channel: Channel, number: int) -> None:
        self._channel = channel
        self._number = number
        self._asking = threading.Lock()
        self.answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.is_over = False
        self._unfinished_line = ""

    def show(self, text: str) -> None:
        """The engine shows whole lines, and adds their last newline itself."""
        lines, newline, self._unfinished_line = (self._unfinished_line + text).rpartition("\n")
        if newline:
            self.say(["output", lines])

    def finish(self, outcome: list[Any]) -> None:
        self.show("\n" if self._unfinished_line else "")
        self.is_over = True
        self.say(outcome)

    def say(self, message: list[Any]) -> None:
        text = json.dumps(message, ensure_ascii=False)
        self._channel.send(self._number, text.encode("utf-8", "replace"))

    def exchange(self, message: list[Any]) -> Any:
        with self._asking:
            if self.is_over:
                raise RuntimeError("a plugin used the variables of a task that has ended")
            self.say(message)
            return self.answers.get()


class Output(io.BufferedIOBase):
    """Standard output. It goes through the engine, which keeps it in order with its own."""

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return os.isatty(1)

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        if not hasattr(current, "conversation"):
            return os.write(1, data)
        current.conversation.show(bytes(data).decode("utf-8", "replace"))
        return len(data)
