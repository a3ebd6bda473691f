"""Connection plugins."""

from __future__ import annotations

import base64
import itertools
import json
import os
import re
import tempfile
from typing import Any

from . import library
from .stand_ins import PlayContext
from .values import Engine

_open: dict[int, Any] = {}
_numbers = itertools.count()


def configured(name: str, variables: str, context: dict[str, Any]) -> Any:
    """A plugin with its options set. It connects when it is first used."""
    verbosity = library.display.verbosity
    play_context = PlayContext(connection=name, executable="/bin/sh", verbosity=verbosity, timeout=10, **context)
    with open(os.devnull) as no_input:
        connection = library.plugin("connection", name, play_context, no_input)
    given = {key: value for key, value in context.items() if value is not None}
    connection.set_options(task_keys=given, var_options=json.loads(variables))
    connection._shell.set_options()
    return connection


def connect(engine: Engine, **plugin: Any) -> int:
    number = next(_numbers)
    _open[number] = configured(**plugin)
    return number


def run_command(engine: Engine, number: int, command: str, path: str | None, content: str | None) -> dict[str, Any]:
    if content:
        with tempfile.NamedTemporaryFile() as file:
            file.write(base64.b64decode(content))
            file.flush()
            _open[number].put_file(file.name, path)
    return _outcome(*_open[number].exec_command(command, sudoable=False))


def run_raw(engine: Engine, number: int, command: str, become: dict[str, Any] | None) -> dict[str, Any]:
    """The plugin itself answers the prompts of `become`, so it needs Ansible's become plugin."""
    connection = _open[number]
    if become:
        method = library.plugin("become", become.pop("method"))
        method.set_options(direct={key: value for key, value in become.items() if value is not None})
        connection.set_become_plugin(method)
        command = method.build_become_command(command, connection._shell)
    try:
        outcome = _outcome(*connection.exec_command(command, sudoable=True))
    finally:
        connection.set_become_plugin(None)
    outcome["stdout"] = re.sub(rb"\A\s*BECOME-SUCCESS-\w+\r?\n", b"", outcome["stdout"])
    return outcome


def _outcome(status: int | None, *streams: Any) -> dict[str, Any]:
    printed = (stream.read() if hasattr(stream, "read") else stream for stream in streams)
    stdout, stderr = (text.encode() if isinstance(text, str) else text for text in printed)
    return {"rc": status or 0, "stdout": stdout, "stderr": stderr}


def disconnect(engine: Engine, number: int) -> None:
    _open.pop(number).close()
