#!/usr/bin/env python3
"""Write small random playbooks, and check that understudy runs each as ansible-core 2.18, or 2.22, does.

Each becomes a conformance case, recorded from Ansible. One that differs stays in --cases DIR, from where it can be
copied to tests/conformance/cases.
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Part = dict[str, Any]

CHECK = Path(__file__).resolve().parent.parent / "conformance" / "check"
HANDLERS = ["first", "second", "third"]
DEEPEST = 3


class Writer:
    """The files of one case."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.hosts = [f"n{number}" for number in range(1, self.random.randint(2, 6) + 1)]
        self.files: dict[str, Any] = {}
        self.roles: list[str] = []
        self.count = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, kind: str) -> str:
        self.count += 1
        return f"{kind}{self.count}"

    def some_hosts(self, most: int) -> str:
        chosen = self.random.sample(self.hosts, self.random.randint(1, min(most, len(self.hosts))))
        return f"inventory_hostname in {sorted(chosen)}"

    def condition(self) -> Any:
        return self.random.choice(
            [
                self.some_hosts(4),
                f"not {self.some_hosts(2)}",
                "mark is defined",
                "mark is not defined",
                "last is not defined or last is not skipped",
                [self.some_hosts(5), "level | default(0) | int < 3"],
                True,
                False,
            ]
        )

    def action(self) -> Part:
        shown = self.random.choice(
            [
                "{{ ansible_play_hosts }} {{ ansible_play_batch }}",
                "{{ mark | default('-') }} {{ level | default('-') }} {{ item | default('-') }}",
                "{{ last.changed | default('-') }} {{ last.failed | default('-') }} {{ last.skipped | default('-') }}",
                "{{ ansible_failed_task.name | default('-') }} {{ role_name | default('-') }}",
            ]
        )
        actions: list[tuple[int, Part]] = [
            (8, {"debug": {"msg": f"is {shown}"}}),
            (3, {"debug": {"msg": "notifies"}, "changed_when": self.some_hosts(4), "notify": self.topic()}),
            (3, {"set_fact": {"mark": self.name("mark")}}),
            (3, {"fail": {}, "when": self.some_hosts(2)}),
            (1, {"debug": {"msg": "judged"}, "failed_when": self.some_hosts(1)}),
            (1, {"debug": {"msg": "{{ missing }}"}, "when": self.some_hosts(1)}),
            (1, {"debug": {"msg": "again"}, "until": f"not {self.some_hosts(1)}", "retries": 2, "delay": 0}),
            (2, {"raw": "true"}),
        ]
        return self.random.choices([action for _, action in actions], [weight for weight, _ in actions])[0]

    def topic(self) -> str:
        return self.random.choice([*HANDLERS, "topic"])

    def task(self) -> Part:
        task = self.action()
        extras: list[tuple[float, str, Any]] = [
            (0.25, "when", self.condition()),
            (0.15, "loop", self.random.choice([[], [1], ["a", "b"]])),
            (0.2, "register", "last"),
            (0.1, "ignore_errors", True),
            (0.1, "ignore_unreachable", True),
            (0.08, "run_once", True),
            (0.03, "any_errors_fatal", True),
            (0.1, "tags", ["slow"]),
        ]
        return {**{key: value for odds, key, value in extras if self.chance(odds)}, **task}

    def meta(self) -> Part:
        action = self.random.choice(["flush_handlers"] * 4 + ["end_host"] * 2 + ["end_batch", "end_play"])
        return {"meta": action, **({} if action == "flush_handlers" else {"when": self.some_hosts(2)})}

    def block(self, depth: int) -> Part:
        block: Part = {"block": self.tasks(depth)}
        block.update({section: self.tasks(depth, 2) for section in ("rescue", "always") if self.chance(0.5)})
        return self.with_inherited(block)

    def with_inherited(self, part: Part) -> Part:
        if self.chance(0.3):
            part["when"] = self.condition()
        if self.chance(0.3):
            part["vars"] = {"level": self.random.randint(1, 4)}
        return part

    def inclusion(self, depth: int) -> Part:
        how = self.random.choice(["include", "import"])
        if self.chance(0.3):
            part: Part = {f"{how}_role": {"name": self.role(depth)}}
        else:
            file = f"{self.name('tasks')}.yml"
            self.files[file] = self.tasks(depth)
            part = {f"{how}_tasks": file}
        if how == "include" and self.chance(0.3):
            part["loop"] = ["x", "y"]
        return self.with_inherited(part)

    def role(self, depth: int) -> str:
        if self.roles and self.chance(0.4):
            return self.random.choice(self.roles)
        name = self.name("role")
        self.files[f"roles/{name}/tasks/main.yml"] = self.tasks(depth, 2)
        if self.chance(0.4):
            self.files[f"roles/{name}/{self.random.choice(['vars', 'defaults'])}/main.yml"] = {"level": self.count % 5}
        if self.roles and self.chance(0.4):
            self.files[f"roles/{name}/meta/main.yml"] = {"dependencies": [self.random.choice(self.roles)]}
        self.roles.append(name)
        return name

    def tasks(self, depth: int, most: int = 3) -> list[Part]:
        def entry() -> Part:
            if depth < DEEPEST and self.chance(0.35):
                return self.random.choice([self.block, self.inclusion])(depth + 1)
            return self.meta() if self.chance(0.08) else self.task()

        return [{"name": self.name("step"), **entry()} for _ in range(self.random.randint(1, most))]

    def handlers(self) -> list[Part]:
        handlers: list[Part] = [{"name": name, "debug": {"msg": "{{ ansible_play_batch }}"}} for name in HANDLERS]
        for handler in self.random.sample(handlers, 2):
            handler["listen"] = "topic"
        if self.chance(0.3):
            # Not an earlier handler: that can take Ansible's hosts out of step (docs/compatibility.md).
            handlers[1].update(changed_when=True, notify=self.random.choice([["third"], "third"]))
        if self.chance(0.2):
            self.random.choice(handlers)["failed_when"] = self.some_hosts(1)
        return handlers

    def play(self) -> Part:
        play: Part = {"name": self.name("play"), "hosts": "all", "gather_facts": False}
        extras: list[tuple[float, str, Any]] = [
            (0.5, "serial", self.random.choice([1, 2, 3, "50%", [1, 2], [2, "60%"]])),
            (0.35, "max_fail_percentage", self.random.choice([0, 25, 33, 49, 50, 100])),
            (0.15, "any_errors_fatal", True),
            (0.15, "force_handlers", True),
            (0.1, "order", "reverse_sorted"),
        ]
        play.update({key: value for odds, key, value in extras if self.chance(odds)})
        play.update({section: self.tasks(2, 2) for section in ("pre_tasks", "post_tasks") if self.chance(0.25)})
        if self.chance(0.25):
            play["roles"] = [self.role(2) for _ in range(self.random.randint(1, 2))]
        return {**play, "tasks": self.tasks(0, 4), "handlers": self.handlers()}

    def write(self, folder: Path) -> None:
        plays = [self.play() for _ in range(self.random.randint(1, 3))]
        if self.chance(0.25):
            self.files["imported.yml"] = [plays.pop()]
            plays.append(self.with_inherited({"import_playbook": "imported.yml"}))
        self.files["playbook.yml"] = plays
        lost = self.random.choice(self.hosts) if self.chance(0.35) else None
        ways = {True: "ansible_host=127.0.0.1 ansible_port=@CLOSED_PORT@", False: "ansible_connection=local"}
        texts = {name: json.dumps(content, indent=1) + "\n" for name, content in self.files.items()}
        texts["inventory"] = "".join(f"{host} {ways[host == lost]}\n" for host in self.hosts)
        # With more forks, the order of Ansible's includes is a race. Ours must give the same result with any number.
        texts["args"] = "ANSIBLE_FORKS=1" + (" --skip-tags slow\n" if self.chance(0.2) else "\n")
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def compare(cases: Path, options: argparse.Namespace) -> int:
    names = [f"generated-{seed}" for seed in range(options.seed, options.seed + options.count)]
    recording = "expected.json" if options.release == "2.18" else f"expected-{options.release}.json"
    unrecorded = [name for name in names if not (cases / name / recording).exists()]
    for name in unrecorded:
        Writer(int(name.partition("-")[2])).write(cases / name)
    check = [sys.executable, str(CHECK), "--cases", str(cases), "--oracle", options.release]
    if unrecorded:
        subprocess.run([*check, "--record", *unrecorded, "--", options.ansible], check=True, stdout=subprocess.DEVNULL)
    return max(subprocess.call([*check, *names, "--", options.understudy, "--forks", forks]) for forks in ("1", "5"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--understudy", required=True, metavar="PROGRAM")
    parser.add_argument("--ansible", required=True, metavar="PROGRAM", help="ansible-playbook of that release")
    parser.add_argument("--release", choices=["2.18", "2.22"], default="2.18", help="of ansible-core (default: 2.18)")
    parser.add_argument("--seed", type=int, default=1, help="that of the first playbook (default: 1)")
    parser.add_argument("--count", type=int, default=300, help="how many playbooks (default: 300)")
    parser.add_argument("--cases", type=Path, metavar="DIR", help="keep the cases here, and reuse those recorded")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return compare(options.cases or Path(scratch), options)


if __name__ == "__main__":
    sys.exit(main())
