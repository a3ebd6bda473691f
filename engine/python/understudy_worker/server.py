"""Answers the controller until the connection closes."""

import gc
import os
import shutil
import site
import sys

from .importer import Importer, prepare_main, run_module
from .jobs import as_text, in_shell, seconds, start_in_background, supervise, timed_out
from .stand_in import StandIn
from .warmth import Warmth
from .wire import MAGIC, Wire, native

MYPY = False
if MYPY:
    from types import ModuleType

    from .wire import Json


def installed_packages():
    # type: () -> list[float | None]
    """Changes when a package comes or goes, which may change what importing `basic` would find."""
    times = []  # type: list[float | None]
    for place in sys.path + [sys.executable, getattr(site, "USER_SITE", None) or ""]:
        try:
            times.append(os.stat(place).st_mtime)
        except OSError:
            times.append(None)
    return times


class Worker(object):
    def __init__(self):
        # type: () -> None
        self.wire = Wire()
        self.importer = Importer()
        self.warmth = Warmth()
        self.mains = {}  # type: dict[str, ModuleType]
        self.packages = installed_packages()
        self.stand_in = StandIn(self.wire)
        sys.meta_path.insert(0, self.importer)

    def serve(self):
        # type: () -> None
        self.wire.write(MAGIC)
        cache_tag = getattr(getattr(sys, "implementation", None), "cache_tag", None)
        self.wire.send({"kind": "hello", "cache_tag": cache_tag, "python": sys.executable})
        try:
            while True:
                order, body = self.wire.receive()
                if order["kind"] == "job" and self.is_outdated(order):
                    return self.wire.send({"kind": "retired"})
                try:
                    answer = (self.run_job if order["kind"] == "job" else self.stand_in.answer)(order, body)
                except EnvironmentError as error:
                    answer = {"kind": "done", "result": {"failed": True, "msg": str(error)}}, b""
                self.wire.send(*answer)
        finally:
            for folder in self.stand_in.staged:
                shutil.rmtree(folder, True)

    def is_outdated(self, order):
        # type: (Json) -> bool
        names = [unit["name"] for unit in order["units"]]
        replaces_code = any(name in self.importer.sources and name in sys.modules for name in names)
        # Leaving would remove what was staged for this very job.
        return not self.stand_in.staged and (replaces_code or self.packages != installed_packages())

    def run_job(self, order, body):
        # type: (Json, bytes) -> tuple[Json, bytes]
        request, name = order["request"], order["module"]
        if order["units"]:
            self.importer.add(order["units"], body)
        if name:
            if name not in self.mains:
                self.mains[name] = prepare_main(self.importer, native(name))
            self.warmth.before(name)
        loaded = len(sys.modules)

        def work():
            # type: () -> None
            if not name:
                return in_shell(order["input"])
            try:
                run_module(self.importer, native(name), self.mains[name], order["input"].encode("utf-8"))
            finally:
                if not request.get("background"):
                    self.warmth.tell_imports(name, loaded)

        receipts = self.stand_in.receipts
        if request.get("background"):
            started = start_in_background(work, request, self.wire)
            receipts.finish(receipts.begin(order["receipt"]), {"result": started})
            return {"kind": "done", "result": started}, b""
        receipt = receipts.begin(order["receipt"])
        rc, stdout, stderr = supervise(work, request, seconds(request.get("timeout")), self.wire, receipt)
        if receipt is not None:
            receipts.finish(receipt, {"result": timed_out(request)} if rc is None else as_text(rc, stdout, stderr))
        if name:
            self.warmth.after(name)
        if rc is None:
            return {"kind": "done", "result": timed_out(request)}, b""
        return {"kind": "ran", "rc": rc, "stdout": len(stdout)}, stdout + stderr


def serve():
    # type: () -> None
    gc.enable()
    try:  # noqa: SIM105
        Worker().serve()
    except SystemExit:
        pass
    # Nothing is left to write, and taking Python apart costs more than a job.
    os._exit(0)
