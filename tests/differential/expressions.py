#!/usr/bin/env python3
"""Evaluate seeded random expressions under ansible-playbook and understudy, and list where they disagree.

An expression agrees when both engines give the same JSON, or both fail.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

VARIABLES = {
    "word": "Hello big World",
    "ports": [3, 1, 2, 3],
    "names": ["b", "A", "c"],
    "conf": {"b": 1, "a": {"x": [1, 2]}},
    "users": [{"name": "x", "id": 2}, {"name": "y", "id": 1}],
}

# Each type's forms, leaves first. `<type>` stands for an expression of that type.
LEAVES = {
    "int": "0; 1; 7; -3; 1024; conf.b; ports[0]",
    "float": "2.5; 0.1; -1.5; 1e20",
    "str": "word; ''; 'a,b'; ' 12 '; 'yes'; '/a/b.txt'; 'x\\ny'; 'é'; '1.10'",
    "bool": "true; false; nope is defined",
    "list": "ports; names; []; [1, [2, none]]",
    "dict": "conf; {}; {'k': 'v'}; users[0]",
}
FORMS = {
    "int": "<int> + <int>; <int> // <int>; <int> % <int>; <str> | int; <float> | int; <list> | length; <int> | abs; "
    "<str>.find(<str>); <list> | sum; <str> | wordcount; 100 | random(seed=<str>); nope | default(<int>)",
    "float": "<int> / <int>; <float> * <int>; <float> | round(1); <str> | float; <float> // <float>; <float> % <int>",
    "str": "<str> ~ <int>; <str> | upper; <str> | title; <str> | trim; <str>[1:]; <str>[::-1]; <list> | join('-'); "
    "'%5s|%03d' % (<str>, <int>); '{:>6}{:.2f}'.format(<str>, <float>); <str> | b64encode; <str> | hash('md5'); "
    "<str> | regex_replace('[a-e]*', '-'); <str> | basename; <str> | quote; <dict> | to_json; <dict> | to_yaml; "
    "<list> | to_nice_yaml; <list> | to_nice_json; <str> | indent(2); <str> | comment; <str> | urlencode; "
    "<float> | string; <list> | string; <str> | truncate(9); <int> | human_readable; <str> | to_uuid; "
    "<str> if <bool> else <str>; <str> | center(9); <str> | regex_escape; <str> | wordwrap(7)",
    "bool": "<int> < <float>; <str> in <str>; <int> in <list>; not <list>; <str> | bool; <int> is even; "
    "<str> is match('[A-Z]'); <str> is version('1.9', '>'); <bool> and <bool>; <list> == <list>; <list> is any",
    "list": "<list> + <list>; <list> | sort; <list> | unique; <list> | flatten; <str>.split(); <list>[1:3]; "
    "<list> | reverse; <list> | map('string'); <list> | select; <list> | zip(<list>); <list> | batch(2); "
    "<dict> | dict2items; <dict> | dictsort; <str> | regex_findall('\\w'); <list> | shuffle(seed=5); "
    "users | selectattr('id', 'gt', <int>); users | map(attribute='name'); <list> | slice(2); <str> | splitext",
    "dict": "<dict> | combine(<dict>); <dict> | combine(<dict>, recursive=true); dict(a=<int>); "
    "<dict> | to_json | from_json; <dict> | to_yaml | from_yaml; {'k': <list>}; <str> | urlsplit",
}


def generate(chance: random.Random, kind: str, depth: int) -> str:
    text = chance.choice((FORMS if depth > 0 else LEAVES)[kind].split("; "))
    for inner in FORMS:
        pieces = text.split(f"<{inner}>")
        text = pieces[0] + "".join(
            f"({generate(chance, inner, chance.randrange(depth))}){piece}" for piece in pieces[1:]
        )
    return text


def evaluate(command: list[str], expressions: list[str]) -> list[str | None]:
    """The JSON of each expression, or None where it fails."""
    with tempfile.TemporaryDirectory() as folder:
        # A lookup with errors=ignore lets one task survive many failures.
        calls = []
        for index, expression in enumerate(expressions):
            Path(folder, f"{index}.j2").write_text(f"{{{{ ({expression}) | to_json }}}}")
            calls.append(f"{{{{ query('template', '{index}.j2', errors='ignore', convert_data=false) }}}}")
        answers = Path(folder, "answers.json")
        tasks = [{"set_fact": {"answers": calls}}, {"copy": {"dest": str(answers), "content": "{{ answers | to_json }}"}}]
        playbook = Path(folder, "playbook.yml")
        playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "vars": VARIABLES, "tasks": tasks}]))
        done = subprocess.run([*command, str(playbook)], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return [found[0] if found else None for found in json.loads(answers.read_text())]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--ansible", default="ansible-playbook")
    parser.add_argument("--understudy", default="target/debug/understudy")
    parser.add_argument("--record", type=Path, help="only write Ansible's answers, for the tests of filters/")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    expressions = [generate(chance, chance.choice(list(FORMS)), 3) for _ in range(options.count)]
    expected = evaluate([options.ansible], expressions)
    if options.record:
        cases = ",\n".join(json.dumps(case) for case in zip(expressions, expected, strict=True))
        options.record.write_text(f'{{"variables": {json.dumps(VARIABLES)}, "cases": [\n{cases}\n]}}\n')
        return 0
    rows = zip(expressions, expected, evaluate([options.understudy], expressions), strict=True)
    differing = [row for row in rows if row[1] != row[2]]
    for expression, theirs, ours in differing:
        print(f"{expression}\n  ansible:    {theirs}\n  understudy: {ours}")
    print(f"{len(expressions) - len(differing)} of {len(expressions)} agree")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
