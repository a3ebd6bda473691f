#!/usr/bin/env python3
"""usage: check.py UNDERSTUDY

Runs molecule, ansible-runner and ARA through understudy's shims. They and ansible-core must be installed beside this
interpreter. What ansible-runner and ARA record must equal what they get from Ansible.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = Path(sys.executable).parent
TOTALS = ["ok", "changed", "dark", "failures", "skipped", "rescued", "ignored", "processed", "artifact_data"]
ARA_QUERIES = [
    "select name, status from playbooks",
    "select name from labels",
    "select name, status from plays",
    "select name, action, lineno, handler, status from tasks",
    "select name, ok, changed, failed, skipped from hosts",
    "select status, changed, ignore_errors from results",
    "select key, type from records",
    "select count(*) from files",
]


def shell(command, folder, path):
    environment = {**os.environ, "PATH": os.pathsep.join([*map(str, path), os.defpath]), "HOME": str(folder)}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, input="")


def job(folder, command, path):
    """The kinds of event for each task and host, and the totals."""
    shutil.copytree(HERE / "runner", folder)
    shell(command, folder, path)
    events = [json.loads(file.read_text()) for file in folder.glob("artifacts/**/job_events/*.json")]
    events = [event for event in events if event["event"] not in ("verbose", "warning", "deprecated")]
    data = [(event["event"], event["event_data"]) for event in events]
    kinds = Counter((kind, about.get("task"), about.get("host")) for kind, about in data)
    (totals,) = [{key: about[key] for key in TOTALS} for kind, about in data if kind == "playbook_on_stats"]
    return kinds, totals


def recorded_by_ara(folder, path):
    """What ARA's offline client puts in its database."""
    shutil.copytree(HERE / "ara", folder)
    ran = shell('eval "$(python -m ara.setup.env)" && ansible-playbook -i hosts site.yml --tags one', folder, path)
    assert ran.returncode == 0 and "WARNING]: Failure" not in ran.stderr, ran.stdout + ran.stderr
    database = sqlite3.connect(folder / ".ara/server/ansible.sqlite")
    return {query: sorted(database.execute(query)) for query in ARA_QUERIES}


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run([Path(sys.argv[1]).resolve(), "shims", scratch / "shims"], check=True, capture_output=True)
        ours = [scratch / "shims", TOOLS]
        run = "ansible-runner run . -p site.yml"
        piped = "ansible-runner transmit . -p site.yml | ansible-runner worker | ansible-runner process ."
        expected = job(scratch / "ansible", run, [TOOLS])
        for folder, command in (("run", run), ("piped", piped)):
            kinds, totals = job(scratch / folder, command, ours)
            assert (kinds, totals) == expected, (kinds - expected[0], expected[0] - kinds, totals, expected[1])
        molecule = shell("molecule test", shutil.copytree(HERE / "molecule", scratch / "molecule"), ours)
        assert molecule.returncode == 0, molecule.stdout + molecule.stderr
        expected, found = recorded_by_ara(scratch / "ara-ansible", [TOOLS]), recorded_by_ara(scratch / "ara", ours)
        assert found == expected, (found, expected)
    print("4 passed, 0 failed")


if __name__ == "__main__":
    main()
