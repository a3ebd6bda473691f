#!/usr/bin/env python3
"""Print the options of Ansible's own filters, tests and lookups, for filters/tests/option_names.json.

Run it with the Python that has ansible-core. An option counts if the docs or the function's signature name it.
"""

import importlib
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

MODULES = {"filter": "core encryption mathstuff urls urlsplit", "test": "core files mathstuff uri"}
GIVEN_BY_JINJA = {"environment", "env", "eval_ctx", "context"}


def documented(options: dict[str, Any] | None) -> set[str]:
    """Names that start with an underscore are positional."""
    names = {alias for name, spec in (options or {}).items() for alias in [name, *spec.get("aliases", [])]}
    return {name for name in names if not name.startswith("_")}


def keywords(function: Callable[..., Any]) -> set[str]:
    try:
        parameters = [it for it in inspect.signature(function).parameters.values() if it.name not in GIVEN_BY_JINJA]
    except ValueError:
        return set()
    return {it.name for it in parameters[1:] if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)}


def of_functions(kind: str, plugins: Path) -> dict[str, set[str]]:
    functions = dict(getattr(importlib.import_module(f"jinja2.{kind}s"), f"{kind.upper()}S"))
    for name in MODULES[kind].split():
        module = importlib.import_module(f"ansible.plugins.{kind}.{name}")
        functions.update(getattr(getattr(module, f"{kind.title()}Module")(), f"{kind}s")())
    found = {name: keywords(function) for name, function in functions.items()}
    for page in plugins.glob(f"{kind}/*.yml"):
        if page.stem in found:
            found[page.stem] |= documented(yaml.safe_load(page.read_text())["DOCUMENTATION"].get("options"))
    return found


def of_lookups(plugins: Path) -> dict[str, set[str]]:
    names = [file.stem for file in plugins.glob("lookup/[a-z]*.py")]
    pages = {name: importlib.import_module(f"ansible.plugins.lookup.{name}").DOCUMENTATION for name in names}
    return {name: documented(yaml.safe_load(page).get("options")) for name, page in pages.items()}


def main() -> None:
    plugins = Path(importlib.import_module("ansible.plugins").__path__[0])
    kinds = {kind: of_functions(kind, plugins) for kind in MODULES} | {"lookup": of_lookups(plugins)}
    sections = []
    for kind, found in kinds.items():
        rows = [f'  "{name}": {json.dumps(sorted(options))}' for name, options in sorted(found.items()) if options]
        sections.append(f'"{kind}": {{\n' + ",\n".join(rows) + "\n}")
    print("{" + ",\n".join(sections) + "}")


if __name__ == "__main__":
    main()
