"""Filters, tests and lookups."""

from __future__ import annotations

import functools
from typing import Any, Callable

import jinja2

from . import library
from .values import Engine, Templar, Variables


@functools.lru_cache(maxsize=None)
def _functions_in(kind: str, file: str) -> dict[str, Callable[..., Any]]:
    try:
        plugin = getattr(library.import_file(kind, file), f"{kind.title()}Module", None)
        return dict(getattr(plugin(), f"{kind}s")()) if plugin else {}
    except Exception as error:
        library.display.warning(f"Skipping {kind} plugin ({file}); an error occurred while loading: {error}")
        return {}


def _first_argument(function: Callable[..., Any], engine: Engine) -> list[Any]:
    """What Jinja would pass before the input, to a function that is decorated to ask for it."""
    marks = {"contextfilter": "context", "evalcontextfilter": "eval_context", "environmentfilter": "environment"}
    old_mark = next((wanted for mark, wanted in marks.items() if getattr(function, mark, False)), None)
    wanted = getattr(getattr(function, "jinja_pass_arg", None), "name", old_mark)
    if not wanted:
        return []
    environment = jinja2.Environment()
    variables: Any = Variables(engine)
    context = environment.from_string("").new_context(variables, shared=True)
    return [{"context": context, "eval_context": context.eval_ctx, "environment": environment}[wanted]]


def function(engine: Engine, kind: str, sources: list[list[str]], args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
    """A list that holds the result, or an empty one if no source has the function."""
    # All are loaded, so that a broken one is named whichever has the function.
    candidates = [_functions_in(kind, file).get(name) for file, name in sources]
    found = next(filter(None, candidates), None)
    return [found(*_first_argument(found, engine), *args, **kwargs)] if found else []


def lookup(engine: Engine, name: str, terms: list[Any], options: dict[str, Any]) -> Any:
    variables = Variables(engine)
    loader = library.data_loader(variables.get("playbook_dir"))
    plugin = library.plugin("lookup", name, loader=loader, templar=Templar(loader=loader, variables=variables))
    found = plugin.run(terms, variables=variables, **options)
    return [] if found is None else found
