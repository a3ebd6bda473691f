"""Serves the engine's calls. Most get a thread of their own."""

from __future__ import annotations

import contextlib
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
from .channel import Channel, Conversation, Output, current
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


def outcome_of(engine: Engine, operation: str, arguments: Any) -> list[Any]:
    try:
        return ["value", engine.encode(OPERATIONS[operation](engine, **engine.decode(arguments)))]
    except (errors.AnsibleUndefinedVariable, jinja2.UndefinedError) as error:
        return ["undefined", str(error)]
    except errors.AnsibleConnectionFailure as error:
        return ["unreachable", str(error)]
    except errors.AnsibleError as error:
        return ["failed", str(error)]
    except BaseException as error:
        library.display.vvv(traceback.format_exc())
        return ["failed", f"{type(error).__name__}: {error}"]


def serve() -> None:
    engine = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Ctrl-C is the engine's to handle. This process leaves when the socket closes.
    signal.signal(signal.SIGINT, lambda *_: None)
    channel = Channel(engine)
    sys.stdout = io.TextIOWrapper(cast(BinaryIO, Output()), "utf-8", "replace", write_through=True)
    conversations: dict[int, Conversation] = {}

    for_main_thread: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def converse(number: int, operation: str, arguments: Any) -> None:
        conversation = current.conversation = conversations[number]
        library.learn_secrets()
        outcome = outcome_of(Engine(conversation), operation, arguments)
        secrets = library.new_secrets()
        if secrets:
            conversation.exchange(["secrets", secrets])
        del conversations[number], current.conversation
        conversation.finish(outcome)

    def listen() -> None:
        try:
            for number, message in channel.messages():
                if number in conversations:
                    conversations[number].answers.put(message)
                    continue
                conversations[number] = Conversation(channel, number)
                if message[0] in ON_MAIN_THREAD:
                    for_main_thread.put((number, *message))
                else:
                    threading.Thread(target=converse, args=(number, *message), daemon=True).start()
        finally:
            for_main_thread.put(None)
            for conversation in list(conversations.values()):
                conversation.answers.put(["failed", "the engine has ended"])

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        for call in iter(for_main_thread.get, None):
            converse(*call)
