"""The agent's commands and file transfers, for hosts where the agent cannot run."""

import errno
import hashlib
import os
import shutil
import tempfile

from .jobs import as_text, in_shell, replace_file, seconds, supervise, timed_out
from .receipts import Receipts
from .wire import CHUNK, native

MYPY = False
if MYPY:
    from typing import Iterator

    from .wire import Json, Wire


class StandIn(object):
    def __init__(self, wire):
        # type: (Wire) -> None
        self.wire = wire
        self.staged = []  # type: list[str]
        self.receipts = Receipts()

    def answer(self, order, body):
        # type: (Json, bytes) -> tuple[Json, bytes]
        """Answers a request that is meant for the agent."""
        request = order["request"]
        handler = getattr(self, request["module"].replace("understudy.", "serve_"), None)
        if not handler or not request["module"].startswith("understudy."):
            return {"kind": "declined", "reason": "only the agent can do this, and it cannot run on the host"}, b""
        upload = self.receive_upload() if order["offer"] and not order["offer"]["inline"] else iter([body])
        try:
            return {"kind": "done", "result": handler(request, upload)}, b""
        finally:
            for _ in upload:  # What is left unread would be taken for the next request.
                pass

    def receive_upload(self):
        # type: () -> Iterator[bytes]
        self.wire.send({"kind": "want_upload"})
        while True:
            header, chunk = self.wire.receive()
            if header.get("error"):
                raise IOError(header["error"])
            if header["kind"] == "end":
                return
            yield chunk

    def serve_exec(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        with tempfile.TemporaryFile() as given:
            given.writelines(upload)
            given.seek(0)

            def work():
                # type: () -> None
                os.dup2(given.fileno(), 0)
                in_shell(request["args"]["command"], request["args"].get("executable") or "/bin/sh")

            receipt = self.receipts.begin(request["args"].get("_understudy_receipt"))
            ran = supervise(work, request, seconds(request.get("timeout")), self.wire, receipt)
        result = timed_out(request) if ran[0] is None else as_text(*ran)
        self.receipts.finish(receipt, {"module": request["module"], "result": result})
        return result

    def serve_recover(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        return self.receipts.recover(request["args"]["name"])

    def serve_collect(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        self.receipts.collect(request["args"]["run"], request["args"]["keep"])
        return {}

    def serve_stage(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        folder = tempfile.mkdtemp(prefix="understudy-")
        self.staged.append(folder)
        path = os.path.join(folder, os.path.basename(native(request["args"].get("name") or "source")))
        replace_file(path, upload)
        return {"folder": folder, "path": path}

    def serve_unstage(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        folder = native(request["args"]["folder"])
        if folder in self.staged:
            self.staged.remove(folder)
            shutil.rmtree(folder, True)
        return {}

    def serve_put(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        replace_file(os.path.abspath(os.path.expanduser(native(request["args"]["path"]))), upload)
        return {}

    def serve_get(self, request, upload):
        # type: (Json, Iterator[bytes]) -> Json
        try:
            file = open(os.path.expanduser(native(request["args"]["path"])), "rb")  # noqa: SIM115
        except IOError as error:
            problem = {errno.ENOENT: "missing", errno.EISDIR: "directory"}.get(error.errno or 0, "unreadable")
            return {"failed": True, "msg": str(error), "problem": problem}
        with file:
            digest = hashlib.sha1()
            for chunk in iter(lambda: file.read(CHUNK), b""):
                digest.update(chunk)
            is_wanted = digest.hexdigest() != request["args"].get("unless_checksum")
            if is_wanted:
                file.seek(0)
                for chunk in iter(lambda: file.read(CHUNK), b""):
                    self.wire.send({"kind": "chunk"}, chunk)
                self.wire.send({"kind": "end", "error": None})
        return {"checksum": digest.hexdigest(), "sent": is_wanted}
