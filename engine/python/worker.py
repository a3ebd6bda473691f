"""Runs Ansible's modules on a host, on Python 2.7 or 3.

The worker keeps the code that it was sent, imports `basic` once, and forks for each job, so that no job sees
what another did. It also answers the agent's file requests, for hosts where the agent cannot run.
"""

import atexit
import errno
import gc
import hashlib
import json
import marshal
import os
import select
import shutil
import signal
import site
import struct
import sys
import tempfile
import time
import traceback
import types

if sys.version_info[0] >= 3:
    from importlib.machinery import ModuleSpec
    from importlib.util import MAGIC_NUMBER

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterator, NoReturn

    Json = dict[str, Any]

MAGIC = b"\x01understudy-wire\x02"
CHUNK = 64 << 10
MAX_OUTPUT = 100 << 20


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


class Importer(object):
    """Imports the code that the controller sent, in place of any Ansible on the host."""

    def __init__(self):
        # type: () -> None
        self.sources = {}  # type: dict[str, bytes]
        self.compiled = {}  # type: dict[str, Any]
        self.packages = set()  # type: set[str]

    def add(self, units, body):
        # type: (list[Json], bytes) -> None
        at = 0
        for unit in units:
            name, middle = native(unit["name"]), at + unit["source"]
            self.sources[name], at = body[at:middle], middle + unit["bytecode"]
            self.compiled.pop(name, None)
            parts = name.split(".")
            self.packages.update(".".join(parts[:end]) for end in range(1, len(parts) + unit["is_package"]))
            if unit["bytecode"] and body[middle : middle + 4] == MAGIC_NUMBER:
                self.compiled[name] = marshal.loads(body[middle + 16 : at])
        for unit in units:
            try:
                self.get_code(native(unit["name"]))
            except Exception:  # The job that imports it meets the error again, and reports it.
                continue

    def get_filename(self, name):
        # type: (str) -> str
        return name.replace(".", "/") + ("/__init__.py" if name in self.packages else ".py")

    def get_source(self, name):
        # type: (str) -> str
        return native(self.sources.get(name, b"").decode("utf-8", "replace"))

    def get_code(self, name):
        # type: (str) -> Any
        if name not in self.compiled:
            # A name that no file has keeps tracebacks from quoting one in the working folder.
            file = os.path.join(os.devnull, self.get_filename(name))
            self.compiled[name] = compile(self.sources.get(name, b""), file, "exec", dont_inherit=True)
        return self.compiled[name]

    def is_package(self, name):
        # type: (str) -> bool
        return name in self.packages

    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        return self if name in self.sources or name in self.packages else None

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        loader = self.find_module(name)
        return loader and ModuleSpec(name, loader, is_package=name in self.packages)

    def create_module(self, spec):
        # type: (Any) -> None
        return None

    def exec_module(self, module):
        # type: (types.ModuleType) -> None
        module.__file__ = os.path.join(os.devnull, self.get_filename(module.__name__))
        exec(self.get_code(module.__name__), module.__dict__)

    def load_module(self, name):
        # type: (str) -> types.ModuleType
        """Python 2's way to import."""
        module = sys.modules.setdefault(name, types.ModuleType(name))
        module.__dict__["__loader__"] = self
        if name in self.packages:
            module.__path__ = []
        try:
            self.exec_module(module)
        except BaseException:
            sys.modules.pop(name, None)
            raise
        return sys.modules[name]

    def write_out(self):
        # type: () -> str
        """Saves all code in a folder, for a module that starts itself again under another Python."""
        folder = tempfile.mkdtemp(prefix="understudy-")
        atexit.register(shutil.rmtree, folder, True)
        for name in sorted(self.packages.union(self.sources)):
            if name in self.packages:
                os.mkdir(os.path.join(folder, *name.split(".")))
            with open(os.path.join(folder, self.get_filename(name)), "wb") as file:
                file.write(self.sources.get(name, b""))
        return folder


def run_module(importer, name, arguments):
    # type: (Importer, str, bytes) -> None
    basic = __import__("ansible.module_utils.basic", fromlist=["basic"])
    basic.__dict__.update(_ANSIBLE_ARGS=arguments, _ANSIBLE_PROFILE="legacy")
    package = name.rpartition(".")[0]
    __import__(package)
    main = types.ModuleType("__main__")
    sys.argv = [os.path.join(os.devnull, importer.get_filename(name))]
    main.__dict__.update(__file__=sys.argv[0], __package__=package, __loader__=importer, _module_fqn=name)
    importer.sources["__main__"] = importer.sources[name]
    if b"respawn" in importer.sources[name]:
        main.__dict__["_modlib_path"] = importer.write_out()
    # Python 2 empties a module that nothing refers to, and this one is running.
    sys.modules["understudy_worker"], sys.modules["__main__"] = sys.modules["__main__"], main
    exec(importer.get_code(name), main.__dict__)


def finish_child(work):
    # type: (Callable[[], object]) -> NoReturn
    """Runs `work` as if it were a whole program, and ends the process."""
    status = 1
    try:
        try:
            work()
            status = 0
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                status = leaving.code or 0
            else:
                sys.stderr.write("%s\n" % (leaving.code,))
        except BaseException:
            traceback.print_exc()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def supervise(work, request, time_limit, wire):
    # type: (Callable[[], object], Json, float | None, Wire | None) -> tuple[int | None, bytes, bytes]
    """Runs `work` in a child. Returns its status, or None if its time ran out, with its output and its errors."""
    (out, child_out), (err, child_err) = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        if wire:
            wire.close()
        if time_limit is not None:
            os.setsid()
        os.dup2(child_out, 1)
        os.dup2(child_err, 2)
        for end in (out, err, child_out, child_err):
            os.close(end)
        os.environ.update((native(name), native(value)) for name, value in request.get("environment") or [])
        finish_child(work)
    os.close(child_out)
    os.close(child_err)
    deadline = None if time_limit is None else time.time() + time_limit
    output = {out: bytearray(), err: bytearray()}
    unfinished, ended, status = [out, err], 0, 0
    try:
        while not ended:
            ready = select.select(unfinished + ([wire.input] if wire else []), [], [], 0.05 if unfinished else 0.001)[0]
            if (wire and wire.input in ready) or (deadline is not None and time.time() > deadline):
                os.kill(child if deadline is None else -child, signal.SIGKILL)
                os.waitpid(child, 0)
                return None, b"", b""
            unfinished = [end for end in unfinished if end not in ready or collect(end, output[end])]
            # A daemon that the job left behind may hold the pipes open for ever.
            ended, status = os.waitpid(child, os.WNOHANG if unfinished or deadline else 0)
        for end in unfinished:
            while select.select([end], [], [], 0)[0] and collect(end, output[end]) == CHUNK:
                pass
    finally:
        os.close(out)
        os.close(err)
    rc = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return rc, bytes(output[out]), bytes(output[err])


def collect(end, output):
    # type: (int, bytearray) -> int
    data = os.read(end, CHUNK)
    if len(output) < MAX_OUTPUT:
        output.extend(data)
    return len(data)


def seconds(duration):
    # type: (Json | None) -> float | None
    return None if duration is None else float(duration["secs"] + duration["nanos"] / 1e9)


def start_in_background(work, request, wire):
    # type: (Callable[[], object], Json, Wire) -> Json
    """Starts a job that outlives the connection, and leaves its result where `async_status` looks."""
    folder = os.path.expanduser(native(request["background"]["folder"]))
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700)
    job = "j%d.%d" % (struct.unpack(">Q", os.urandom(8))[0] % 10**12, os.getpid())
    path = os.path.join(folder, job)

    def record(result):
        # type: (Json) -> None
        replace_file(path, iter([json.dumps(result).encode("ascii")]))

    def watch():
        # type: () -> None
        wire.close()
        os.setsid()
        if os.fork():
            return
        rc, stdout, stderr = supervise(work, request, seconds(request["background"]["time_limit"]), None)
        text, errors = stdout.decode("utf-8", "replace"), stderr.decode("utf-8", "replace")
        try:
            record(json.JSONDecoder().raw_decode(text[("\n" + text).index("\n{") :])[0])
        except ValueError:
            problem = "Timeout exceeded" if rc is None else "The module printed no result"
            record({"failed": 1, "msg": problem, "data": text, "stderr": errors, "ansible_job_id": job})

    started = {"started": 1, "finished": 0, "ansible_job_id": job}
    record(started)
    child = os.fork()
    if not child:
        finish_child(watch)
    os.waitpid(child, 0)
    return dict(started, failed=0, changed=True, results_file=path)


def replace_file(path, chunks):
    # type: (str, Iterator[bytes]) -> None
    with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), delete=False) as file:
        for chunk in chunks:
            file.write(chunk)
    os.rename(file.name, path)


def timed_out(request):
    # type: (Json) -> Json
    limit = request["timeout"]["secs"] if request.get("timeout") else 0
    message = "The %s action failed to execute in the expected time frame (%d) and was terminated"
    return {"failed": True, "msg": message % (request["module"], limit), "timedout": {"period": limit}}


def in_shell(command, executable="/bin/sh"):
    # type: (Any, Any) -> None
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvp(native(executable), [native(executable), "-c", native(command)])


def installed_packages():
    # type: () -> list[float | None]
    """Changes when a package comes or goes, which may change what importing `basic` would find."""
    places = sys.path + [sys.executable, getattr(site, "USER_SITE", None) or ""]
    return [os.path.getmtime(place) if os.path.exists(place) else None for place in places]


class Worker(object):
    def __init__(self):
        # type: () -> None
        self.wire = Wire()
        self.importer = Importer()
        self.packages = installed_packages()
        self.staged = []  # type: list[str]
        sys.meta_path.insert(0, self.importer)

    def serve(self):
        # type: () -> None
        self.wire.write(MAGIC)
        self.wire.send({"kind": "hello", "cache_tag": getattr(getattr(sys, "implementation", None), "cache_tag", None)})
        try:
            while True:
                order, body = self.wire.receive()
                if order["kind"] == "job" and self.is_outdated(order):
                    return self.wire.send({"kind": "retired"})
                try:
                    answer = self.run_job(order, body) if order["kind"] == "job" else self.stand_in(order, body)
                except EnvironmentError as error:
                    answer = {"kind": "done", "result": {"failed": True, "msg": str(error)}}, b""
                self.wire.send(*answer)
        finally:
            for folder in self.staged:
                shutil.rmtree(folder, True)

    def is_outdated(self, order):
        # type: (Json) -> bool
        replaces_code = any(unit["name"] in self.importer.sources and unit["name"] in sys.modules for unit in order["units"])
        # Leaving would remove what was staged for this very job.
        return not self.staged and (replaces_code or self.packages != installed_packages())

    def run_job(self, order, body):
        # type: (Json, bytes) -> tuple[Json, bytes]
        request, name = order["request"], order["module"]
        self.importer.add(order["units"], body)
        if name and "ansible.module_utils.basic" not in sys.modules:
            try:
                __import__("ansible.module_utils.basic")
            except BaseException:  # The job meets the error again, and reports it.
                pass
            # Keeps the collector from touching, and so copying, the pages that children share.
            getattr(gc, "freeze", gc.collect)()

        def work():
            # type: () -> None
            if name:
                run_module(self.importer, native(name), order["input"].encode("utf-8"))
            else:
                in_shell(order["input"])

        if request.get("background"):
            return {"kind": "done", "result": start_in_background(work, request, self.wire)}, b""
        rc, stdout, stderr = supervise(work, request, seconds(request.get("timeout")), self.wire)
        if rc is None:
            return {"kind": "done", "result": timed_out(request)}, b""
        return {"kind": "ran", "rc": rc, "stdout": len(stdout)}, stdout + stderr

    def stand_in(self, order, body):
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

            rc, stdout, stderr = supervise(work, request, seconds(request.get("timeout")), self.wire)
        if rc is None:
            return timed_out(request)
        return {"rc": rc, "stdout": stdout.decode("utf-8", "replace"), "stderr": stderr.decode("utf-8", "replace")}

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
            file = open(os.path.expanduser(native(request["args"]["path"])), "rb")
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


Worker().serve()
