"""The sockets to the engine. Each frame belongs to a numbered conversation."""

from __future__ import annotations

import array
import io
import json
import os
import re
import socket
import struct
import threading
from typing import Any, Callable, Iterator, Tuple

# `current.conversation` is the one that this thread serves.
current = threading.local()

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode

# An answer's word, and its content as JSON.
Answer = Tuple[str, bytes]
ENDED = "failed", b'"the engine has ended"'

# Python holds a byte that is not UTF-8 as a surrogate, and the engine as one of the last private-use characters.
_CARRIERS = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_CARRIER = re.compile(rb"\xf4\x8f[\xbe\xbf].")


def _with_carriers(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.translate(_CARRIERS).encode("utf-8", "replace")


def _with_surrogates(content: bytes) -> bytes:
    return _CARRIER.sub(lambda found: b"\\udc%x" % (ord(found[0].decode()) & 0xFF), content)


def receive_lines(engine: socket.socket) -> list[socket.socket]:
    """The sockets that carry one conversation at a time. They come with one byte."""
    lines = array.array("i")
    for _, _, data in engine.recvmsg(1, socket.CMSG_SPACE(255 * lines.itemsize))[1]:
        lines.frombytes(data)
    for line in lines:
        os.set_inheritable(line, False)
    return [socket.socket(fileno=line) for line in lines]


class Channel:
    def __init__(self, engine: socket.socket) -> None:
        self._engine = engine
        self._writing = threading.Lock()

    def send(self, number: int, body: bytes) -> None:
        header = b"%d" % number
        with self._writing:
            self._engine.sendall(struct.pack(">II", len(header), len(body)) + header + body)

    def messages(self) -> Iterator[tuple[int, str, bytes]]:
        """Each message's conversation, its word, and its content as JSON."""
        incoming = self._engine.makefile("rb", 64 << 10)
        while len(sizes := incoming.read(8)) == 8:
            header, body = struct.unpack(">II", sizes)
            number = int(incoming.read(header))
            word, _, content = incoming.read(body).partition(b" ")
            yield number, word.decode(), _with_surrogates(content)


class Conversation:
    """One call by the engine, during which a plugin may ask questions."""

    def __init__(self, channel: Channel, number: int, receive: Callable[[], Answer]) -> None:
        self._channel = channel
        self._number = number
        self._asking = threading.Lock()
        self._receive = receive
        self.is_over = False
        self._unfinished_line = ""

    def show(self, text: str) -> None:
        """The engine shows whole lines, and adds their last newline itself."""
        lines, newline, self._unfinished_line = (self._unfinished_line + text).rpartition("\n")
        if newline:
            self.say(["output", lines])

    def finish(self, outcome: list[Any]) -> None:
        self.show("\n" if self._unfinished_line else "")
        with self._asking:  # A thread that the plugin left behind may await an answer, and must get it first.
            self.is_over = True
        self.say(outcome)

    def say(self, message: list[Any]) -> None:
        self._channel.send(self._number, _with_carriers(_to_json(message)))

    def exchange(self, message: list[Any]) -> Any:
        word, content = self.exchange_unparsed(message)
        return word, json.loads(content)

    def exchange_unparsed(self, message: list[Any]) -> Answer:
        with self._asking:
            if self.is_over:
                raise RuntimeError("a plugin used the variables of a task that has ended")
            self.say(message)
            return self._receive()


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
