"""Connection plugins."""

from __future__ import annotations

import base64
import itertools
import json
import os
import tempfile
from typing import Any

from . import library
from .stand_ins import PlayContext
from .values import Engine

_open: dict[int, Any] = {}
_numbers = itertools.count()


def connect(engine: Engine, name: str, variables: str, context: dict[str, Any]) -> int:
    verbosity = library.display.verbosity
    play_context = PlayContext(connection=name, executable="/bin/sh", verbosity=verbosity, timeout=10, **context)
    with open(os.devnull) as no_input:
        connection = library.plugin("connection", name, play_context, no_input)
    connection.set_options(task_keys=context, var_options=json.loads(variables))
    connection._shell.set_options()
    number = next(_numbers)
    _open[number] = connection
    return number


def run_command(engine: Engine, number: int, command: str, path: str | None, content: str | None) -> dict[str, Any]:
    if content:
        with tempfile.NamedTemporaryFile() as file:
            file.write(base64.b64decode(content))
            file.flush()
            _open[number].put_file(file.name, path)
    _, *printed = _open[number].exec_command(command, sudoable=False)
    return dict(zip(("stdout", "stderr"), (stream.read() if hasattr(stream, "read") else stream for stream in printed)))


def disconnect(engine: Engine, number: int) -> None:
    _open.pop(number).close()
