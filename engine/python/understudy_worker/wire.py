"""The agent's frames, as `understudy_modules::wire` defines them."""

import json
import os
import struct
import sys

MYPY = False
if MYPY:
    from typing import Any

    Json = dict[str, Any]

MAGIC = b"\x01understudy-wire\x02"
CHUNK = 64 << 10


def native(text):
    # type: (Any) -> str
    """Text as the `str` of this Python."""
    return text if isinstance(text, str) else text.encode("utf-8")


class Wire(object):
    """Frames to and from the controller. The standard streams are left pointing at nothing."""

    def __init__(self):
        # type: () -> None
        self.input, self.output = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        os.close(nothing)

    def read(self, size):
        # type: (int) -> bytes
        parts = []
        while size:
            parts.append(os.read(self.input, min(size, 1 << 20)) or sys.exit(0))
            size -= len(parts[-1])
        return b"".join(parts)

    def write(self, data):
        # type: (bytes) -> None
        view = memoryview(data)
        while len(view):
            view = view[os.write(self.output, view) :]

    def receive(self):
        # type: () -> tuple[Json, bytes]
        header, body = struct.unpack(">II", self.read(8))
        return json.loads(self.read(header).decode("utf-8")), self.read(body)

    def send(self, header, body=b""):
        # type: (Json, bytes) -> None
        encoded = json.dumps(header).encode("ascii")
        self.write(struct.pack(">II", len(encoded), len(body)) + encoded + body)

    def close(self):
        # type: () -> None
        os.close(self.input)
        os.close(self.output)
