#!/usr/bin/env python3
"""Compares each native module with Ansible's own: in check mode, on a first run and on a second.

    UNDERSTUDY_PYTHON=/venv/bin/python tests/differential/modules.py target/debug/understudy [GLOB...]

The interpreter must have ansible-core 2.18. Each engine runs the cases of `modules.yml` as root, in
throw-away namespaces with a copy-on-write system and only a loopback network. Ours gets no Python, so a
declined task shows as a difference. COMPARED_COLLECTIONS is the folder of collections that only Ansible gets.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# Keys whose presence is compared, but not their value: it differs between any two runs.
VOLATILE = {"start", "end", "delta", "atime", "mtime", "ctime", "inode", "dev", "version", "date", "elapsed"}
# Keys that show how a module works inside.
PRIVATE = {"invocation", "exception"}
PATTERNS = [
    (re.compile(r"\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~"), ".<backup>"),
    (re.compile(r"[\w/.-]*/(ansible-tmp-|ansible-local-|ansible-moduletmp-|\.understudy-)[\w/.-]*"), "<temporary>"),
    (re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}"), "<time>"),
    (re.compile(r"random_\w{8}"), "random_<name>"),
]


def normalise(value: Any, ignored: set[str], loose: set[str]) -> Any:
    if isinstance(value, dict):
        # Ansible lists mounts in the order that its threads finish.
        value.get("ansible_mounts", []).sort(key=lambda mount: mount["mount"])
        return {
            normalise(key, ignored, loose): "<any>" if key in loose else normalise(item, ignored, loose)
            for key, item in value.items()
            if key not in ignored
        }
    if isinstance(value, list):
        return [normalise(item, ignored, loose) for item in value]
    if isinstance(value, str):
        for pattern, replacement in PATTERNS:
            value = pattern.sub(replacement, value)
    return value


def differences(theirs: Any, ours: Any, path: str) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys()):
            yield from differences(theirs.get(key, "<absent>"), ours.get(key, "<absent>"), f"{path}.{key}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours)):
            yield from differences(pair[0], pair[1], f"{path}[{index}]")
    elif theirs != ours:
        yield f"{path}: Ansible {theirs!r:.300}, ours {ours!r:.300}"


def observe(python: str, command: list[str], host_python: str, cases: dict[str, Any], agent: str | None = None) -> Any:
    """What an engine returns and leaves, by pass and by case."""
    with tempfile.TemporaryDirectory() as scratch:
        job = json.dumps({"command": command, "host_python": host_python, "cases": cases, "agent": agent})
        sandbox = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", python, "-B"]
        done = subprocess.run(
            [*sandbox, str(HERE / "sandbox.py"), scratch], input=job, stdout=subprocess.PIPE, text=True, check=True
        )
    return json.loads(done.stdout)


def load_cases(python: str, globs: list[str]) -> dict[str, Any]:
    convert = "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)"
    cases = json.loads(subprocess.check_output([python, "-c", convert, str(HERE / "modules.yml")]))
    return {name: case for name, case in cases.items() if any(fnmatch.fnmatch(name, glob) for glob in globs)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("understudy", type=Path)
    parser.add_argument("globs", nargs="*", default=["*"], help="the cases to run")
    parser.add_argument("--reference", type=Path, help="keep Ansible's answers in this file, and reuse them")
    parser.add_argument("--agent", metavar="COMMAND", help="serve our tasks by this agent, such as one under qemu-user")
    parser.add_argument("--sample", type=int, help="run only this many of the cases")
    parser.add_argument("--seed", default="", help="chooses the sample")
    options = parser.parse_args()
    python = os.environ.get("UNDERSTUDY_PYTHON")
    if not python or os.geteuid() != 0:
        print("skipped: this needs root, and UNDERSTUDY_PYTHON set to an interpreter with ansible-core 2.18")
        return 0

    cases = load_cases(python, options.globs)
    collections = os.environ.get("COMPARED_COLLECTIONS")
    if not collections:
        print("skipped: the modules of collections need COMPARED_COLLECTIONS")
        cases = {name: case for name, case in cases.items() if not any("." in key for key in case["task"])}
    if options.sample:
        chosen = random.Random(options.seed).sample(list(cases), min(options.sample, len(cases)))
        cases = {name: case for name, case in cases.items() if name in chosen}
    if options.reference and options.reference.exists():
        theirs = json.loads(options.reference.read_text())
    else:
        settings = [f"ANSIBLE_COLLECTIONS_PATH={os.path.abspath(collections)}"] if collections else []
        theirs = observe(python, ["env", *settings, python, "-m", "ansible", "playbook"], "/usr/bin/python3", cases)
        if options.reference:
            options.reference.write_text(json.dumps(theirs))
    ours = observe(python, [str(options.understudy.resolve())], "/no/python", cases, options.agent)

    failed = 0
    for name, case in cases.items():
        ignored, loose = PRIVATE | set(case.get("ignore", [])), VOLATILE | set(case.get("loose", []))
        found = list(differences(normalise(theirs[name], ignored, loose), normalise(ours[name], ignored, loose), name))
        failed += bool(found)
        print(*found, sep="\n", end="\n" if found else "")
    print(f"{len(cases) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
