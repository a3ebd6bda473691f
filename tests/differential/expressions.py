#!/usr/bin/env python3
"""Evaluate seeded random expressions under ansible-playbook and understudy, and list where they disagree.

An expression agrees when both engines give the same JSON, or both fail. No form may give an undefined value,
because that ends the whole playbook.
"""

import argparse
import json
import os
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
    "str": "word; ''; 'a,b'; ' 12 '; 'yes'; '/a/b.txt'; 'x\\ny'; 'é'; '1.10'; '<a & b>'; 'see www.a.org, or (b@c.io).'",
    "bool": "true; false; nope is defined",
    "list": "ports; names; []; [1, [2, none]]",
    "dict": "conf; {}; {'k': 'v'}; users[0]",
}
FORMS = {
    "int": "<int> + <int>; <int> // <int>; <int> % <int>; <str> | int; <float> | int; <list> | length; <int> | abs; "
    "<str>.find(<str>); <list> | sum; <str> | wordcount; 100 | random(seed=<str>); nope | default(<int>); "
    "<int> - <int>; <str> | int(5, 16); <str>.count(<str>); <list>.count(<int>); <bool> | int; <str> | length; "
    "<bool> | ternary(<int>, <int>); <dict>.get('b', <int>); [<int>, <int>] | max; <int> | round(-1); "
    "(<int> ~ 'K') | human_to_bytes; users | sum(attribute='id', start=<int>)",
    "float": "<int> / <int>; <float> * <int>; <float> | round(1); <str> | float; <float> // <float>; "
    "<float> % <int>; <float> - <float>; <float> | round(0, 'ceil'); <float> | abs; <int> | pow(2); <int> | log(2)",
    "str": "<str> ~ <int>; <str> | upper; <str> | title; <str> | trim; <str>[1:]; <str>[::-1]; <list> | join('-'); "
    "'%5s|%03d' % (<str>, <int>); '{:>6}{:.2f}'.format(<str>, <float>); <str> | b64encode; <str> | hash('md5'); "
    "<str> | regex_replace('[a-e]*', '-'); <str> | basename; <str> | quote; <dict> | to_json; <dict> | to_yaml; "
    "<list> | to_nice_yaml; <list> | to_nice_json; <str> | indent(2); <str> | comment; <str> | urlencode; "
    "<float> | string; <list> | string; <str> | truncate(9); <int> | human_readable; <str> | to_uuid; "
    "<str> if <bool> else <str>; <str> | center(9); <str> | regex_escape; <str> | wordwrap(7); "
    "<str> | capitalize; <str> | replace(<str>, <str>); <str> | dirname; <str> | normpath; <str> | urlize; "
    "[<str>, <str>] | path_join; <str> | striptags; <str> | urldecode; <dict> | urlencode; <str>.title(); "
    "<str>.zfill(6); <str>.strip('a '); <str> | b64encode | b64decode; <int> | filesizeformat; <str> * 2; "
    "'%r %e %x' | format(<list>, <float>, <int>); '{!r:^9}{:,}'.format(<str>, <int>); <dict> | pprint; "
    "<str> | e | e ~ ''; <dict> | tojson ~ ''; <dict> | xmlattr ~ ''; <str> | comment('xml'); <str> + <str>; "
    "'%F %T %j' | strftime(<int>, utc=true); <str> | default('none', true); <str> | win_basename; "
    "<str> | regex_replace('(?P<w>[a-z]+)', '<\\\\g<w>>'); <float> | type_debug",
    "bool": "<int> < <float>; <str> in <str>; <int> in <list>; not <list>; <str> | bool; <int> is even; "
    "<str> is match('[A-Z]'); <str> is version('1.9', '>'); <bool> and <bool>; <list> == <list>; <list> is any; "
    "<str> < <str>; <list> < <list>; <str> is search('[0-9]$'); <int> is divisibleby(<int>); <str> is lower; "
    "<str> is truthy(convert_bool=true); <str>.startswith(<str>); <str>.isdigit(); <str> is abs; <str> is url; "
    "<str> in <dict>; <dict> == <dict>; <list> is contains(<int>); <float> is number; <str> is escaped",
    "list": "<list> + <list>; <list> | sort; <list> | unique; <list> | flatten; <str>.split(); <list>[1:3]; "
    "<list> | reverse; <list> | map('string'); <list> | select; <list> | zip(<list>); <list> | batch(2); "
    "<dict> | dict2items; <dict> | dictsort; <str> | regex_findall('[a-z]'); <list> | shuffle(seed=5); "
    "users | selectattr('id', 'gt', <int>); users | map(attribute='name'); <list> | slice(2); <str> | splitext; "
    "<list> | reject('string'); <list> | zip_longest(<list>); <list>[:3] | product(<list>[:3]); <str> | list; "
    "<list>[:4] | combinations(2); <list> | flatten(1); <list> | sort(reverse=true); <str> | split(','); "
    "users | sort(attribute='id'); users | groupby('name') | map('list'); <str>.partition(<str>); "
    "<str>.splitlines(); <dict>.values() | list; <list> | map('int'); "
    "[<str> | regex_search('[A-Z].')]; <list> * 2; [<str>, <float>]",
    "dict": "<dict> | combine(<dict>); <dict> | combine(<dict>, recursive=true); dict(a=<int>); "
    "<dict> | to_json | from_json; <dict> | to_yaml | from_yaml; {'k': <list>}; <str> | urlsplit; "
    "<dict> | dict2items | items2dict; {<str>: <bool>}; users | rekey_on_member('name'); "
    "<dict> | combine({'k': <list>}, list_merge='append_rp')",
}


def generate(chance: random.Random, kind: str, depth: int) -> str:
    text = chance.choice((FORMS if depth > 0 else LEAVES)[kind].split("; "))
    for inner in FORMS:
        pieces = text.split(f"<{inner}>")
        text = pieces[0] + "".join(
            f"({generate(chance, inner, chance.randrange(depth))}){piece}" for piece in pieces[1:]
        )
    return text


def as_template(case: str) -> str:
    """A case that starts with a tag or a header is a whole template, and any other an expression."""
    return case if case.startswith(("{{", "{%", "{#", "#jinja2:")) else f"{{{{ ({case}) | to_json }}}}"


def evaluate(command: str, expressions: list[str]) -> list[str | None]:
    """The JSON of each expression, or None where it fails."""
    with tempfile.TemporaryDirectory() as folder:
        for index, expression in enumerate(expressions):
            Path(folder, f"{index}.j2").write_text(as_template(expression))
        # Under 2.18 the lookup survives a failure. 2.22 may raise one after the lookup, and then the loop does.
        answer = "{{ query('template', case ~ '.j2', errors='ignore', convert_data=false) | to_json }}"
        answers = Path(folder, "answers.json")
        loop = {"loop": list(range(len(expressions))), "loop_control": {"loop_var": "case"}}
        tasks = [
            {"debug": {"msg": answer}, **loop, "register": "ran", "ignore_errors": True},
            {"copy": {"dest": str(answers), "content": "{{ ran.results | to_json }}"}},
        ]
        play = {"hosts": "localhost", "gather_facts": False, "vars": VARIABLES, "tasks": tasks}
        playbook = Path(folder, "playbook.yml")
        playbook.write_text(json.dumps([play]))
        environment = {**os.environ, "ANSIBLE_JINJA2_EXTENSIONS": "jinja2.ext.do,jinja2.ext.loopcontrols"}
        done = subprocess.run(
            [command, playbook], stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment
        )
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        found = [[] if item.get("failed") else json.loads(item["msg"]) for item in json.loads(answers.read_text())]
        return [texts[0] if texts else None for texts in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--ansible", default="ansible-playbook")
    parser.add_argument("--release", choices=["2.18", "2.22"], default="2.18", help="that of --ansible")
    parser.add_argument("--understudy", default="target/debug/understudy")
    parser.add_argument("--expressions", type=Path, help="take those of a recording, in place of random ones")
    parser.add_argument("--record", type=Path, help="only write Ansible's answers, for the tests of filters/")
    options = parser.parse_args()
    os.environ["UNDERSTUDY_ANSIBLE"] = options.release
    chance = random.Random(options.seed)
    if options.expressions:
        expressions = [expression for expression, _ in json.loads(options.expressions.read_text())["cases"]]
    else:
        expressions = [generate(chance, chance.choice(list(FORMS)), 3) for _ in range(options.count)]
    expected = evaluate(options.ansible, expressions)
    if options.record:
        cases = ",\n".join(json.dumps(case) for case in zip(expressions, expected, strict=True))
        options.record.write_text(f'{{"variables": {json.dumps(VARIABLES)}, "cases": [\n{cases}\n]}}\n')
        return 0
    rows = zip(expressions, expected, evaluate(options.understudy, expressions), strict=True)
    differing = [row for row in rows if row[1] != row[2]]
    for expression, theirs, ours in differing:
        print(f"{expression}\n  ansible:    {theirs}\n  understudy: {ours}")
    print(f"{len(expressions) - len(differing)} of {len(expressions)} agree, {expected.count(None)} by failing")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
