"""The half of `modules.py` that runs inside the namespaces: it sets up the cases and runs one engine on them."""

from __future__ import annotations

import json
import os
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

import web_server

# Both engines see the cases at one path, so that their results can be compared as they are.
ROOT = Path("/mnt")
PASSES = {"check": ["--check", "--diff"], "first": ["--diff"], "second": []}


def isolate(scratch: Path) -> None:
    if os.getpid() != 1:
        sys.exit("this changes the system: run it through modules.py")
    for name in ("etc", "home", "usr", "var"):
        upper, work = scratch / name, scratch / f"{name}.work"
        upper.mkdir()
        work.mkdir()
        layers = f"lowerdir=/{name},upperdir={upper},workdir={work}"
        subprocess.run(["mount", "-t", "overlay", "-o", layers, "overlay", f"/{name}"], check=True)
    (scratch / "cases").mkdir()
    subprocess.run(["mount", "--bind", scratch / "cases", ROOT], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    subprocess.run(["mount", "-t", "sysfs", "sysfs", "/sys"], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    web_server.start_all(Path("/run/tls"))


def shell(script: str, folder: Path) -> str:
    return subprocess.run(["sh", "-ec", script], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def snapshot(folder: Path) -> dict[str, Any]:
    found = {}
    for path in folder.rglob("*"):
        status = path.lstat()
        content = None
        if path.is_symlink():
            content = os.readlink(path)
        elif path.is_file() and path.suffix not in (".tgz", ".deb", ".zip"):
            content = path.read_text(errors="replace")
        found[str(path.relative_to(folder))] = [stat.filemode(status.st_mode), status.st_uid, status.st_gid, content]
    return found


def playbook(cases: dict[str, Any]) -> list[dict[str, Any]]:
    tasks = [
        {
            **case["task"],
            "vars": {"d": str(ROOT / name), "web": "http://127.0.0.1:8080"},
            "register": f"r{number}",
            "ignore_errors": True,
        }
        for number, (name, case) in enumerate(cases.items())
    ]
    results = ", ".join(f"r{number}" for number in range(len(cases)))
    save = {"copy": {"content": "{{ [" + results + "] | to_json }}", "dest": "results.json"}, "check_mode": False}
    return [{"hosts": "all", "gather_facts": False, "tasks": [*tasks, {**save, "diff": False}]}]


def through_agent(command: str) -> dict[str, str]:
    """The settings that send local tasks to the agent that `command` starts: a `become` that changes no user."""
    folder = Path("/run/agents")
    folder.mkdir()
    (folder / f"agent-{os.uname().machine}").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    (folder / "become").write_text('#!/bin/sh\nuntil [ "$1" = /bin/sh ]; do shift; done\nexec "$@"\n')
    (folder / "become").chmod(0o755)
    return {
        "UNDERSTUDY_AGENTS": str(folder),
        "ANSIBLE_BECOME": "1",
        "ANSIBLE_BECOME_ALLOW_SAME_USER": "1",
        "ANSIBLE_BECOME_EXE": str(folder / "become"),
    }


def main() -> None:
    job = json.load(sys.stdin)
    cases = job["cases"]
    isolate(Path(sys.argv[1]))
    for name, case in cases.items():
        (ROOT / name).mkdir()
        shell(case.get("given", ""), ROOT / name)
    (ROOT / "play.yml").write_text(json.dumps(playbook(cases)))
    environment = {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": "/home",
        "LANG": "C.UTF-8",
        "ANSIBLE_PYTHON_INTERPRETER": job["host_python"],
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_REMOTE_TEMP": "/home/.ansible/tmp",
        **(through_agent(job["agent"]) if job["agent"] else {}),
    }
    seen: dict[str, dict[str, Any]] = {name: {} for name in cases}
    for label, flags in PASSES.items():
        command = [*job["command"], "-i", "localhost,", "-c", "local", "play.yml", *flags]
        done = subprocess.run(command, cwd=ROOT, env=environment, input="", capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
        for (name, case), result in zip(cases.items(), json.loads((ROOT / "results.json").read_text())):
            probed = shell(case.get("probe", ""), ROOT / name)
            seen[name][label] = {"result": result, "left": snapshot(ROOT / name), "probed": probed}
    json.dump(seen, sys.stdout)


if __name__ == "__main__":
    main()
