#!/usr/bin/env python3
"""usage: keywords.py FOLDER

Writes conformance cases that give each keyword as a template, as text, undefined, `omit` and null. To compare:

    tests/conformance/check --cases FOLDER --record -- ansible-playbook
    tests/conformance/check --cases FOLDER -- target/debug/understudy
"""

import json
import sys
from pathlib import Path
from typing import Any

Task = dict[str, Any]

SAY: Task = {"debug": {"msg": "ran"}}
FAIL: Task = {"fail": {"msg": "no"}}
CHANGE: Task = {**SAY, "changed_when": True}
RAW: Task = {"raw": "true"}
LOOP: Task = {"debug": {"msg": "{{ item }}"}}
RETRY: Task = {**SAY, "until": False, "retries": 1, "delay": 0}
CLOSED: Task = {
    **RAW,
    "vars": {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": "@CLOSED_PORT@"},
}
SWITCH = (True, False)

# For each keyword: the values to try, and a task that shows its effect.
INHERITED: dict[str, tuple[tuple[Any, ...], Task]] = {
    "any_errors_fatal": (SWITCH, {**FAIL, "when": "inventory_hostname == 'n1'"}),
    "become": ((False,), SAY),
    "become_exe": (("sudo",), SAY),
    "become_flags": (("-n",), SAY),
    "become_method": (("sudo",), SAY),
    "become_user": (("nobody",), SAY),
    "check_mode": (SWITCH, RAW),
    "collections": ((["ansible.builtin"],), SAY),
    "connection": (("local",), SAY),
    "diff": (SWITCH, {"copy": {"content": "a\n", "dest": "out/never"}, "check_mode": True, "run_once": True}),
    "environment": (({"A": "b"},), SAY),
    "ignore_errors": (SWITCH, FAIL),
    "ignore_unreachable": (SWITCH, CLOSED),
    "module_defaults": (({"debug": {"msg": "default"}},), {"debug": None}),
    "name": (("named", 7), SAY),
    "no_log": (SWITCH, SAY),
    "port": ((22,), SAY),
    "remote_user": (("me",), SAY),
    "run_once": (SWITCH, SAY),
    "tags": (("never", ["never"]), SAY),
    "throttle": ((1,), SAY),
    "timeout": ((30,), SAY),
    "vars": (({"a": 1},), {"debug": {"var": "a"}}),
}
OF_BLOCKS = {
    "delegate_facts": (SWITCH, {"set_fact": {"a": 1}, "delegate_to": "n2"}),
    "delegate_to": (("n2",), SAY),
    "notify": (("told", ["told"]), CHANGE),
    "when": (SWITCH, SAY),
}
OF_TASKS = {
    "args": (({"msg": "given"},), {"debug": None}),
    "async": ((0,), SAY),
    "changed_when": (SWITCH, SAY),
    "delay": ((0,), RETRY),
    "failed_when": (SWITCH, SAY),
    "loop": (([1, 2],), LOOP),
    "loop_control": (({"label": "x"},), {**LOOP, "loop": [1]}),
    "poll": ((1,), SAY),
    "register": (("kept",), SAY),
    "retries": ((2,), RETRY),
    "until": (SWITCH, RETRY),
    "with_items": (([1, 2],), LOOP),
}
OF_LOOPS = {
    "break_when": (SWITCH, LOOP),
    "extended": (SWITCH, {"debug": {"msg": "{{ ansible_loop is defined }}"}}),
    "index_var": (("at",), {"debug": {"var": "at"}}),
    "label": (("shown",), LOOP),
    "loop_var": (("other",), {"debug": {"var": "other"}}),
    "pause": ((0,), LOOP),
}
OF_PLAYS = {
    "fact_path": (("/nowhere",), SAY),
    "force_handlers": (SWITCH, {"block": [{**CHANGE, "notify": "told"}, FAIL]}),
    "gather_facts": ((False,), SAY),
    "gather_subset": ((["min"],), SAY),
    "gather_timeout": ((5,), SAY),
    "hosts": (("n1", ["n1", "n2"]), SAY),
    "max_fail_percentage": ((10,), {**FAIL, "when": "inventory_hostname == 'n1'"}),
    "order": (("reverse_sorted",), {"debug": {"var": "ansible_play_hosts"}}),
    "serial": ((1, [1]), SAY),
    "strategy": (("linear",), SAY),
    "vars_files": ((["given.yml"],), {"debug": {"var": "from_file"}}),
}


def forms(values: tuple[Any, ...]) -> dict[str, tuple[Any, Any]]:
    """By name: what is written for the keyword, and the variable `given`."""
    found = {"undefined": ("{{ missing }}", None), "omit": ("{{ omit }}", None), "null": ("{{ given }}", None)}
    for at, value in enumerate(values):
        found[f"template{at}"] = ("{{ given }}", value)
        if isinstance(value, int):
            text = str(value).lower()
            found.update({f"text{at}": (text, None), f"templated-text{at}": ("{{ given }}", text)})
    return found


def play(level: str, keyword: str, written: Any, task: Task) -> Task:
    given = {keyword: written}
    tasks = {
        "play": task,
        "block": {"block": [task], **given},
        "task": {**task, **given},
        "loop": {**task, "loop": [1, 2], "loop_control": given},
    }
    return {
        "hosts": "all",
        "gather_facts": False,
        "tasks": [tasks[level], {"debug": {"msg": "{{ kept is defined }} {{ a is defined }}"}}],
        "handlers": [{"name": "told", **SAY}],
        **(given if level == "play" else {}),
    }


def main(folder: Path) -> None:
    levels = {
        "play": {**INHERITED, **OF_PLAYS},
        "block": {
            name: probe for name, probe in {**INHERITED, **OF_BLOCKS}.items() if name in OF_BLOCKS or probe[0] == SWITCH
        },
        "task": {**INHERITED, **OF_BLOCKS, **OF_TASKS},
        "loop": OF_LOOPS,
    }
    for level, keywords in levels.items():
        for keyword, (values, task) in keywords.items():
            for form, (written, given) in forms(values).items():
                case = folder / f"keyword-{level}-{keyword}-{form}".replace("_", "-")
                case.mkdir(parents=True, exist_ok=True)
                (case / "playbook.yml").write_text(json.dumps([play(level, keyword, written, task)], indent=1) + "\n")
                (case / "inventory").write_text("n1\nn2\n[all:vars]\nansible_connection=local\n")
                (case / "args").write_text(f"-e '{json.dumps({'given': given})}'\n")
                if keyword == "vars_files":
                    (case / "given.yml").write_text("from_file: 1\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
