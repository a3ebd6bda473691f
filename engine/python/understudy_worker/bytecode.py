"""Compiled code that stays on the host, for a Python whose bytecode the controller does not have."""

import hashlib
import marshal
import os
import sys
import tempfile

from .folders import private_folder, remove, remove_older

MYPY = False
if MYPY:
    from typing import Any

EXPIRY = 30 * 86400
# Less source than this compiles as fast as its file is read.
MIN_SOURCE = 2 << 10
# A nearly full disk is left to the tasks.
MIN_FREE = 256 << 20


def compile_source(source, file):
    # type: (bytes, str) -> Any
    return compile(source, file, "exec", dont_inherit=True)


def seal(name, code):
    # type: (str, bytes) -> bytes
    """Stands before the code in its file. `marshal` may crash on a file that was cut short or damaged."""
    return hashlib.sha256(name.encode("ascii") + code).digest()


class BytecodeCache(object):
    def __init__(self):
        # type: () -> None
        self.is_swept = False

    def compile(self, source, file):
        # type: (bytes, str) -> Any
        # The folder is checked each time, since a task may have changed it.
        folder = len(source) >= MIN_SOURCE and not sys.dont_write_bytecode and private_folder("bytecode")
        if not folder:
            return compile_source(source, file)
        settings = repr((sys.version, sys.flags, sys.warnoptions, file))
        name = hashlib.sha256(settings.encode("utf-8") + source).hexdigest()
        try:
            with open(os.path.join(folder, name), "rb") as opened:
                found, kept = opened.read(32), opened.read()
                if os.fstat(opened.fileno()).st_uid == os.geteuid() and found == seal(name, kept):
                    return marshal.loads(kept)
        except EnvironmentError:
            pass
        code = compile_source(source, file)
        try:  # noqa: SIM105
            self.keep(folder, name, marshal.dumps(code))
        except EnvironmentError:
            pass
        return code

    def keep(self, folder, name, code):
        # type: (str, str, bytes) -> None
        if not self.is_swept:
            self.is_swept = True
            remove_older(folder, EXPIRY)
        disk = os.statvfs(folder)
        if disk.f_bavail * disk.f_frsize < MIN_FREE:
            return
        descriptor, part = tempfile.mkstemp(dir=folder)
        try:
            with os.fdopen(descriptor, "wb") as opened:
                opened.write(seal(name, code) + code)
            os.rename(part, os.path.join(folder, name))
        finally:
            remove(part)
