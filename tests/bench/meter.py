"""Runs a command in throw-away namespaces, and counts the CPU time of every process that it starts."""

from __future__ import annotations

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

# What is written to these lands in the run's own folder.
OVERLAID = ("etc", "home", "opt", "root", "srv", "usr", "var")
# The seconds that a process gets to end by itself after the command. An idle `ssh` master does not.
GRACE = 1.0


@dataclass
class Job:
    command: list[str]
    folder: str
    environment: dict[str, str]
    layers: str  # a new folder, outside those that are overlaid
    log: str
    timeout: float


@dataclass
class Usage:
    status: int | None  # None if the time ran out
    wall_s: float
    cpu_s: float


def measure(job: Job, network: list[str] | None = None) -> Usage:
    """`network` is a command prefix that joins a network. Without it the job has only a loopback of its own."""
    namespaces = ["--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"]
    start = [*network, "unshare"] if network else ["unshare", "--net"]
    command = [*start, *namespaces, sys.executable, __file__]
    done = subprocess.run(command, input=json.dumps(asdict(job)), stdout=subprocess.PIPE, text=True, check=True)
    return Usage(**json.loads(done.stdout))


def isolate(layers: Path) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for name in filter(lambda name: Path("/", name).is_dir(), OVERLAID):
        upper, work = layers / name, layers / f"{name}.work"
        upper.mkdir(parents=True)
        work.mkdir()
        options = f"lowerdir=/{name},upperdir={upper},workdir={work}"
        subprocess.run(["mount", "-t", "overlay", "-o", options, "overlay", f"/{name}"], check=True)
    # The sockets of the machine's daemons are in /run.
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    subprocess.run(["mount", "-t", "sysfs", "-o", "ro", "sysfs", "/sys"], check=True)
    subprocess.run(["mount", "-o", "bind,ro", "/proc/sys", "/proc/sys"], check=True)


def reap_all() -> None:
    """Process 1 inherits each process that nobody waited for, and is charged its time by waiting."""
    patience = time.monotonic() + GRACE
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if time.monotonic() > patience:
                with suppress(ProcessLookupError):
                    os.kill(-1, signal.SIGKILL)  # every other process of these namespaces
            time.sleep(0.01)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    if os.getpid() != 1:
        sys.exit("meter.py runs only in the namespaces that `measure` makes")
    job = Job(**json.load(sys.stdin))
    with open(job.log, "w") as log, suppress(subprocess.TimeoutExpired):
        isolate(Path(job.layers))
        before, start, status = children_cpu(), time.perf_counter(), None
        status = subprocess.call(
            job.command,
            cwd=job.folder,
            env=job.environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            timeout=job.timeout,
        )
    wall = time.perf_counter() - start
    reap_all()
    json.dump(asdict(Usage(status, wall, children_cpu() - before)), sys.stdout)


if __name__ == "__main__":
    main()
