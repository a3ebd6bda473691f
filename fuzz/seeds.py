"""Makes a target's first inputs from the repository's tests: seeds.py TARGET FOLDER."""

import json
import random
import re
import struct
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
MOST = 300

# What to cut out of the tests, for the targets that take a line or less.
EXCERPTS = {
    "host_pattern": r"(?:hosts: |--limit[ =])(.+)",
    "key_value": r"\w: (.*\w=.+)",
    "literal": r"[:=] ?([\[{(].+[\]})]|'.*'|[-\d.]+)$",
    "regex": r"(?:regex_\w+|match|search)\('(.+?)'",
    "template": r"(\{[{%].+[%}]\})",
}
MESSAGES = [
    {"kind": "hello", "version": 1},
    {"kind": "request", "request": {"module": "ping", "args": {"data": "x"}}, "offer": None},
    {"kind": "want_upload"},
    {"kind": "chunk"},
    {"kind": "end", "error": "gone"},
    {"kind": "done", "result": {"rc": 0, "lines": ["é", 1.5, None], "stat": {"exists": True}}},
    {"kind": "declined", "reason": "no"},
]


def contents(*globs: str) -> list[bytes]:
    paths = (
        path for top in ("tests", "filters/tests", "playbooks") for glob in globs for path in (ROOT / top).rglob(glob)
    )
    return [path.read_bytes() for path in paths if path.is_file()]


def seeds(target: str) -> list[bytes]:
    if target == "frames":
        frames = [
            struct.pack(">II", len(header), 2) + header + b"ab" for header in map(str.encode, map(json.dumps, MESSAGES))
        ]
        return [*frames, b"".join(frames)]
    if target == "journal":
        return contents("journal-1")
    if target == "ini_inventory":
        return contents("*.ini", "hosts", "inventory", "*.cfg")
    excerpts = re.findall(EXCERPTS[target].encode(), b"\n".join(contents("*.yml", "*.ini", "*.txt")), re.MULTILINE)
    return excerpts + (contents("*.j2") if target == "template" else [])


if __name__ == "__main__":
    found = sorted(set(seeds(sys.argv[1])))
    for number, seed in enumerate(random.Random(0).sample(found, min(MOST, len(found)))):
        Path(sys.argv[2], str(number)).write_bytes(seed)
