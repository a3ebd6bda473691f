"""Results that wait on the host for a controller that has gone, in the files that the agent's `receipt.rs` describes."""

import fcntl
import json
import os
import re
import signal

from .folders import private_folder, remove, remove_older

MYPY = False
if MYPY:
    from .wire import Json

EXPIRY = 7 * 86400


def prefix(name, parts):
    # type: (str, int) -> str
    return "-".join(name.split("-")[:parts]) + "-"


def detach():
    # type: () -> None
    """Keeps this process alive when the controller's terminal or process group goes."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if os.getpgrp() != os.getpid():
        os.setsid()


class Receipts(object):
    def __init__(self):
        # type: () -> None
        self.folder = None  # type: str | None
        self.own = []  # type: list[str]

    def files(self, start):
        # type: (str) -> list[str]
        if not self.folder:
            self.folder = private_folder("results")
            if self.folder:
                remove_older(self.folder, EXPIRY)
        folder = self.folder
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(start)] if folder else []

    def begin(self, name):
        # type: (str | None) -> int | None
        """The call's file, locked. None if the call has no name, or the host has no room for it."""
        if not name:
            return None
        detach()
        try:
            if not self.folder:
                self.files(name)
            if not self.folder or not re.match(r"[A-Za-z0-9-]+\Z", name):
                return None
            for old in [old for old in self.own if prefix(old, 2) == prefix(name, 2)]:
                if prefix(old, 3) != prefix(name, 3):
                    self.own.remove(old)
                    remove(os.path.join(self.folder, old))
            file = os.open(os.path.join(self.folder, name), os.O_WRONLY | os.O_CREAT, 0o600)
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file).st_size:  # ext4 writes a file out as it closes if it was ever truncated.
                os.ftruncate(file, 0)
        except EnvironmentError:
            return None
        self.own.append(name)
        return file

    def finish(self, file, kept):
        # type: (int | None, Json) -> None
        """A result that cannot be written counts as gone."""
        if file is None:
            return
        try:
            with os.fdopen(file, "w") as opened:
                json.dump(kept, opened)
        except EnvironmentError:
            pass

    def recover(self, name):
        # type: (str) -> Json
        found = {}  # type: Json
        for path in self.files(prefix(name, 2)):
            with open(path) as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                if os.path.basename(path) == name:
                    try:  # noqa: SIM105
                        found.update(json.load(file))
                    except ValueError:
                        pass
        return found

    def collect(self, run, keep):
        # type: (str, list[str]) -> None
        for path in self.files(run + "-"):
            if prefix(os.path.basename(path), 3)[:-1] not in keep:
                remove(path)
