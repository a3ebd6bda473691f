"""Work in a child process, in the foreground or the background."""

import atexit
import codecs
import json
import os
import select
import signal
import struct
import sys
import tempfile
import time
import traceback

from .wire import CHUNK, native

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterator, NoReturn

    from .wire import Json, Wire

MAX_OUTPUT = 100 << 20
# A job pays for each page that it touches, and Python 3's `signal` touches many to turn numbers into enums.
plain_signal = sys.modules.get("_signal", signal)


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


def supervise(work, request, time_limit, wire, receipt=None):
    # type: (Callable[[], object], Json, float | None, Wire | None, int | None) -> tuple[int | None, bytes, bytes]
    """Runs `work` in a child. Returns its status, or None if its time ran out, with its output and its errors.

    With the file of a `receipt`, the child goes on when the connection closes.
    """
    (out, child_out), (err, child_err) = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        if wire:
            wire.close()
        if receipt is not None:
            os.close(receipt)
        plain_signal.signal(plain_signal.SIGHUP, plain_signal.SIG_DFL)
        if time_limit is not None or receipt is not None:
            os.setsid()
        os.dup2(child_out, 1)
        os.dup2(child_err, 2)
        for end in (out, err, child_out, child_err):
            os.close(end)
        for name, value in request.get("environment") or []:
            os.environ[native(name)] = native(value)
        finish_child(work)
    os.close(child_out)
    os.close(child_err)
    deadline = None if time_limit is None else time.time() + time_limit
    output = {out: bytearray(), err: bytearray()}
    unfinished, ended, status = [out, err], 0, 0
    watched = [wire.input] if wire and receipt is None else []
    try:
        while not ended:
            ready = select.select(unfinished + watched, [], [], 0.05 if unfinished else 0.001)[0]
            if any(end in ready for end in watched) or (deadline is not None and time.time() > deadline):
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


def carry_bytes(error):
    # type: (Any) -> tuple[str, int]
    """Decodes a byte that is not UTF-8 as the private-use character that stands for it on the controller."""
    escapes = "".join("\\U0010ff%02x" % byte for byte in bytearray(error.object[error.start : error.end]))
    return escapes.encode("ascii").decode("unicode-escape"), error.end


CARRY = "understudy.carry"
codecs.register_error(CARRY, carry_bytes)


def as_text(rc, stdout, stderr):
    # type: (int | None, bytes, bytes) -> Json
    return {"rc": rc, "stdout": stdout.decode("utf-8", CARRY), "stderr": stderr.decode("utf-8", CARRY)}


def seconds(duration):
    # type: (Json | None) -> float | None
    return None if duration is None else float(duration["secs"] + duration["nanos"] / 1e9)


def parse_result(output):
    # type: (Any) -> Json
    """The JSON object among a module's output."""
    output = output[("\n" + output).index("\n{") :]
    result, end = json.JSONDecoder().raw_decode(output)
    junk = output[end:].strip()
    if junk:
        earlier = result.get("warnings") or []
        warning = "Module invocation had junk after the JSON data: " + junk
        result["warnings"] = (earlier if isinstance(earlier, list) else [earlier]) + [warning]
    return dict(result)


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
            record(dict(parse_result(text), **({"stderr": errors} if errors else {})))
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
