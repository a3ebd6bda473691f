"""Twenty hosts, all played by one sshd in namespaces of its own. A host is an address and a home folder."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HOSTS = [f"host{number:02}" for number in range(1, 21)]
SCRATCH_VARIABLE = "CHAOS_SCRATCH"
USER, UID, PORT = "chaos", 1000, 2222
SEARCH_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def scratch_folder() -> Path:
    """Starts this program again as process 1 of new namespaces, where this returns. Nothing outlives that process."""
    if os.getpid() == 1 and SCRATCH_VARIABLE in os.environ:
        return Path(os.environ[SCRATCH_VARIABLE])
    with tempfile.TemporaryDirectory(prefix="chaos") as scratch:
        overlays = {
            "/etc/passwd": f"{USER}:x:{UID}:{UID}::{scratch}:/bin/sh\n",
            "/etc/group": f"{USER}:x:{UID}:\n",
            "/etc/hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
            "/etc/ssh/ssh_config": f"UserKnownHostsFile {scratch}/known_hosts\nIdentityFile {scratch}/user_key\n",
        }
        steps = [["ip", "link", "set", "lo", "up"]]
        for target, text in overlays.items():
            source = Path(scratch, Path(target).name)
            source.write_text(text)
            steps.append(["mount", "--bind", str(source), target])
        steps.append(["exec", "unshare", f"--map-user={UID}", f"--map-group={UID}", sys.executable, *sys.argv])
        namespaces = ["--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = ["unshare", *namespaces, "sh", "-c", " && ".join(map(shlex.join, steps))]
        sys.exit(subprocess.call(command, env={"PATH": SEARCH_PATH, SCRATCH_VARIABLE: scratch}))


@dataclass
class Process:
    pid: int
    parent: int
    name: str
    home: str


def processes() -> list[Process]:
    """All but zombies."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError):
            name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
            state, parent, *_ = rest.split()
            home = ""
            with suppress(OSError):
                home = (
                    (b"\0" + Path(f"/proc/{pid}/environ").read_bytes())
                    .partition(b"\0HOME=")[2]
                    .split(b"\0")[0]
                    .decode()
                )
            if state != "Z":
                found.append(Process(int(pid), int(parent), name, home))
    return found


def kill(pids: list[int]) -> bool:
    """Whether any of them was still there."""
    has_landed = False
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            has_landed = True
    return has_landed


class Fleet:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.addresses = {host: f"127.0.1.{number}" for number, host in enumerate(HOSTS, 1)}
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], cwd=scratch, check=True)
        (scratch / "known_hosts").write_text(f"[127.*]:{PORT} {(scratch / 'host_key.pub').read_text()}")
        config = [f"ListenAddress 0.0.0.0:{PORT}", f"HostKey {scratch}/host_key", "KexAlgorithms curve25519-sha256"]
        config += ["AuthenticationMethods publickey", "MaxStartups 1000", "PidFile none", "StrictModes no"]
        for host, address in self.addresses.items():
            self.home(host).mkdir(parents=True)
            config += [f"Match LocalAddress {address}", f"SetEnv HOME={self.home(host)}"]
            config += [f"AuthorizedKeysFile {self.keys(host)}"]
        (scratch / "sshd_config").write_text("\n".join(config) + "\n")
        log = scratch / "sshd.log"
        command = [shutil.which("sshd") or "sshd", "-D", "-E", str(log), "-f", str(scratch / "sshd_config")]
        self.sshd = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        while not log.exists() or "listening" not in log.read_text():
            if self.sshd.poll() is not None:
                sys.exit(f"sshd did not start: see {log}")
            time.sleep(0.02)

    def home(self, host: str) -> Path:
        return self.scratch / "homes" / host

    def keys(self, host: str) -> Path:
        return self.scratch / f"{host}.keys"

    def inventory(self) -> str:
        lines = [f"{host} ansible_host={address} ansible_port={PORT}\n" for host, address in self.addresses.items()]
        return "[fleet]\n" + "".join(lines)

    def revive_all(self) -> None:
        for host in HOSTS:
            shutil.copyfile(self.scratch / "user_key.pub", self.keys(host))

    def kill_agent(self, host: str) -> bool:
        home = str(self.home(host))
        return kill([own.pid for own in processes() if own.home == home and own.name.startswith("agent-")])

    def kill_host(self, host: str) -> bool:
        """Ends all that runs there, with the sshd processes above it, and lets nobody in until it is revived."""
        self.keys(host).unlink(missing_ok=True)
        table = {process.pid: process for process in processes()}
        doomed = [process for process in table.values() if process.home == str(self.home(host))]
        for process in doomed:
            if process.parent in table and process.parent not in (1, self.sshd.pid):
                doomed.append(table[process.parent])
        return kill([process.pid for process in reversed(doomed)])

    def leftovers(self, patience: float) -> list[Process]:
        """What still runs, of the controller or on a host, when it has had time to leave."""
        deadline = time.monotonic() + patience
        while True:
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            left = [process for process in processes() if process.pid not in (1, self.sshd.pid)]
            if not left or time.monotonic() > deadline:
                return left
            time.sleep(0.005)
