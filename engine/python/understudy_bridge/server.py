"""Serves the engine's calls. Most run on a thread apart."""

from __future__ import annotations

import contextlib
import contextvars
import gc
import io
import os
import queue
import signal
import socket
import sys
import threading
import traceback
from typing import Any, BinaryIO, Callable, cast

import jinja2
from ansible import errors

from . import actions, caches, callbacks, connections, functions, library, sources
from .channel import ENDED, Answer, Channel, Conversation, Output, current, receive_lines
from .values import Engine

OPERATIONS: dict[str, Callable[..., Any]] = {
    "configure": lambda engine, **settings: library.configure(**settings),
    "function": functions.function,
    "lookup": functions.lookup,
    "action": actions.action,
    "inventory": sources.inventory,
    "variables": sources.variables,
    "cached_facts": caches.load,
    "cache_facts": caches.store,
    "load_callbacks": callbacks.load,
    "callback": callbacks.send,
    "connect": connections.connect,
    "run_command": connections.run_command,
    "run_raw": connections.run_raw,
    "disconnect": connections.disconnect,
}
# Ansible runs these on its main thread, the only one that may set signal handlers or has an event loop.
ON_MAIN_THREAD = {"load_callbacks", "callback", "inventory"}


def outcome_of(engine: Engine, operation: str, arguments: bytes) -> list[Any]:
    read = engine.read_as_written if operation == "action" and library.MARKS_TRUST else engine.read
    try:
        return ["value", engine.encode(OPERATIONS[operation](engine, **read(arguments)))]
    except (errors.AnsibleUndefinedVariable, jinja2.UndefinedError) as error:
        return ["undefined", str(error)]
    except errors.AnsibleConnectionFailure as error:
        return ["unreachable", str(error)]
    except errors.AnsibleError as error:
        return ["failed", str(error)]
    except BaseException as error:
        library.display.vvv(traceback.format_exc())
        return ["failed", f"{type(error).__name__}: {error}"]


def converse(conversation: Conversation, operation: str, arguments: bytes) -> list[Any]:
    current.conversation = conversation
    library.learn_secrets()
    outcome = outcome_of(Engine(conversation), operation, arguments)
    secrets = library.new_secrets()
    if secrets:
        conversation.exchange(["secrets", secrets])
    del current.conversation
    return outcome


def serve_line(line: socket.socket) -> None:
    """Serves one call after another. This thread reads their answers itself, so no other has to wake for each."""
    channel = Channel(line)
    messages = channel.messages()
    with line, contextlib.suppress(ConnectionError):
        for number, operation, arguments in messages:
            conversation = Conversation(channel, number, lambda: next(messages, (0, *ENDED))[1:])
            conversation.finish(contextvars.Context().run(converse, conversation, operation, arguments))


def serve_shared(channel: Channel) -> None:
    """Serves any number of calls at once, each on a new thread or on this one."""
    answers: dict[int, queue.SimpleQueue[Answer]] = {}
    for_main_thread: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def serve_call(number: int, operation: str, arguments: bytes) -> None:
        conversation = Conversation(channel, number, answers[number].get)
        conversation.finish(converse(conversation, operation, arguments))
        del answers[number]

    def listen() -> None:
        try:
            for number, word, content in channel.messages():
                if number in answers:
                    answers[number].put((word, content))
                    continue
                answers[number] = queue.SimpleQueue()
                if word in ON_MAIN_THREAD:
                    for_main_thread.put((number, word, content))
                else:
                    threading.Thread(target=serve_call, args=(number, word, content), daemon=True).start()
        finally:
            for_main_thread.put(None)
            for waiting in list(answers.values()):
                waiting.put(ENDED)

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        for call in iter(for_main_thread.get, None):
            serve_call(*call)


def serve() -> None:
    # What was imported stays for good, so the collector need not look through it.
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    engine = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Ctrl-C is the engine's to handle. This process leaves when the socket closes.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.stdout = io.TextIOWrapper(cast(BinaryIO, Output()), "utf-8", "replace", write_through=True)
    for line in receive_lines(engine):
        threading.Thread(target=serve_line, args=(line,), daemon=True).start()
    serve_shared(Channel(engine))
