"""What `rollout.yml` starts from, and what must be true of the hosts while it runs and once it has ended."""

from __future__ import annotations

import random
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fleet import HOSTS, Fleet

OLD_RELEASE, NEW_RELEASE = (random.Random(seed).randbytes(300_000) for seed in (1, 2))
OLD_SETTINGS = b"old\nend\n"
SETTINGS_END = "".join(f"setting {line}\n" for line in range(200)) + "end\n"
# As in Ansible, a loop goes on after an item that lost its connection, so the second may be done before the first.
MEMBERS = [b"zero\n", b"zero\none\n", b"zero\ntwo\n", b"zero\none\ntwo\n", b"zero\ntwo\none\n"]
BATCHES = [HOSTS[:2], HOSTS[2:8], HOSTS[8:14], HOSTS[14:]]
# How often each command runs on a host that nothing disturbs.
COMMANDS = {"drain": 1, "recover": 1, "restart": 1, "reload": 1, "await": 2, "serve": 1}
FILES = {".understudy", "log", "token", "serving", "members", "release", "settings"}
FILES |= {"running-release", "running-settings"}


class Violation(Exception):
    pass


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def reports(output: str) -> Iterator[tuple[str, str, str]]:
    """The task, the host and the line of each whole task's result."""
    task = ""
    for line in output.splitlines():
        if banner := re.match(r"(?:TASK|RUNNING HANDLER) \[(.*)\]", line):
            task = banner[1]
        elif result := re.match(r"(?:ok|changed|fatal|failed): \[(\w+)", line):
            yield task, result[1], line


class Rollout:
    """One rollout, from the old state of every host."""

    def __init__(self, fleet: Fleet, work: Path) -> None:
        self.fleet, self.work = fleet, work
        # By host and task: the attempts which the output said may have run, and which may thus be repeated.
        self.doubts: Counter[tuple[str, str]] = Counter()
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        for name in ("rollout.yml", "settings.j2"):
            shutil.copyfile(Path(__file__).with_name(name), work / name)
        (work / "release").write_bytes(NEW_RELEASE)
        (work / "inventory").write_text(fleet.inventory())
        for home in map(fleet.home, HOSTS):
            for path in home.iterdir():
                if path.name != ".understudy":
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
            for name, content in {"release": OLD_RELEASE, "settings": OLD_SETTINGS, "members": MEMBERS[0]}.items():
                (home / name).write_bytes(content)

    def new_settings(self, host: str) -> bytes:
        token = read(self.fleet.home(host) / "token").decode().strip()
        return f"host {host}\ntoken {token}\ndrained {token}\n{SETTINGS_END}".encode()

    def check_whole(self, host: str) -> None:
        """Each file has its old content or its new one. This holds at every moment."""
        home = self.fleet.home(host)
        # Read before the token, which is written first.
        found = {path: read(path) for path in (home / "settings", self.work / "collected" / host)}
        found |= {path: read(path) for path in (home / "release", home / "members")}
        settings = self.new_settings(host)
        allowed = [[OLD_SETTINGS, settings], [b"", settings], [OLD_RELEASE, NEW_RELEASE], MEMBERS]
        for (path, content), versions in zip(found.items(), allowed):
            if content not in versions:
                raise Violation(f"torn file: {path} has {len(content)} bytes, from {content[:60]!r}")

    def effects(self, host: str) -> dict[str, bool]:
        """By task, whether the host shows what it does."""
        home, settings = self.fleet.home(host), self.new_settings(host)
        log = read(home / "log").decode().split()
        return {task: log.count(task) >= count for task, count in COMMANDS.items()} | {
            "release": read(home / "release") == NEW_RELEASE,
            "configure": read(home / "settings") == settings,
            "enlist (item=one)": b"one\n" in read(home / "members"),
            "enlist (item=two)": b"two\n" in read(home / "members"),
            "restart": read(home / "running-release") == NEW_RELEASE,
            "reload": read(home / "running-settings") == settings,
            "collect": read(self.work / "collected" / host) == settings,
            "serve": (home / "serving").exists(),
        }

    def check_output(self, output: str, victims: set[str]) -> None:
        """What one invocation reported as done is done, and it blames no host that was left alone."""
        effects = {host: self.effects(host) for host in HOSTS}
        for task, host, line in reports(output):
            if line.startswith(("ok", "changed")):
                item = "".join(re.findall(r" \(item=\w+\)", line))
                if not effects[host].get(task + item, True):
                    raise Violation(f"false ok: '{task}' left no trace on {host}")
            elif task != "probe" or "non-zero return code" not in line:
                if host not in victims:
                    raise Violation(f"false failure: {line}")
                self.doubts[host, task] += 1
        for task, host in re.findall(r"task '(\w+)' was in flight on (\w+)", " ".join(output.split())):
            self.doubts[host, task] += 1

    def check_finished(self, killed_outright: set[str]) -> None:
        """After exit code 0, all is done, and nothing was done twice in silence."""
        announced = read(self.work / "announced").decode().split()
        for batch in BATCHES:
            count = sum(map(announced.count, batch))
            if not 1 <= count <= 1 + sum(self.doubts[host, "announce"] for host in batch):
                raise Violation(f"the run_once task ran {count} times in the batch of {batch[0]}")
        for host in HOSTS:
            if missing := [task for task, is_done in self.effects(host).items() if not is_done]:
                raise Violation(f"false ok: the run succeeded without {missing} on {host}")
            log = read(self.fleet.home(host) / "log").decode().split()
            for task, count in COMMANDS.items():
                if log.count(task) > count + self.doubts[host, task]:
                    raise Violation(f"silent repeat: '{task}' ran {log.count(task)} times on {host}")
            # A process that gets SIGKILL cannot tidy up.
            litter = {path.name for path in self.fleet.home(host).iterdir()} - FILES
            if litter and host not in killed_outright:
                raise Violation(f"temporary files on {host}: {litter}")
