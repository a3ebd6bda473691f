"""Filters, tests and lookups."""

from __future__ import annotations

import functools
from typing import Any, Callable

import jinja2
from ansible import template

from . import library
from .templar import Templar
from .values import Encoded, Engine, Variables

_HOOK = "understudy_hook"
_HOOK_TEMPLATE = "{{ understudy_hook() }}"
# The template's code for each class of environment. Compiling it takes longer than most filters do.
_hook_code: dict[type, Any] = {}


@functools.lru_cache(maxsize=None)
def _functions_in(kind: str, file: str) -> dict[str, Callable[..., Any]]:
    try:
        plugin = getattr(library.import_file(kind, file), f"{kind.title()}Module", None)
        return dict(getattr(plugin(), f"{kind}s")()) if plugin else {}
    except Exception as error:
        library.display.warning(f"Skipping {kind} plugin ({file}); an error occurred while loading: {error}")
        return {}


def _wanted_argument(function: Callable[..., Any]) -> str | None:
    """What a function is decorated to take before its input: `context`, `eval_context` or `environment`."""
    marks = {"contextfilter": "context", "evalcontextfilter": "eval_context", "environmentfilter": "environment"}
    old_mark = next((wanted for mark, wanted in marks.items() if getattr(function, mark, False)), None)
    return getattr(getattr(function, "jinja_pass_arg", None), "name", old_mark)


def _templar(engine: Engine) -> Any:
    """What a filter's helpers find in the library's context. Older libraries have none."""
    return Templar(loader=library.data_loader(None), variables=Variables(engine)) if library.MARKS_TRUST else None


def _compile_hook_once(environment: Any) -> None:
    """Holds for the environment's next compilation only, so that a plugin finds the environment as it always is."""

    def compile_hook(*args: Any, **kwargs: Any) -> Any:
        del environment.compile
        if type(environment) not in _hook_code:
            _hook_code[type(environment)] = environment.compile(*args, **kwargs)
        return _hook_code[type(environment)]

    environment.compile = compile_hook


def _in_template(engine: Engine, playbook_dir: list[Any], call: Callable[[Any], Any]) -> Encoded:
    """Calls `call` with the context of a template that Ansible's library is rendering.

    Only there does the environment have Ansible's filters and tests, and the context template its variables.
    """
    outcome: list[Encoded | Exception] = []

    def hook(context: Any) -> str:
        vars(context.environment).pop("compile", None)  # Older libraries render in a copy of the environment.
        try:
            outcome.append(Encoded(engine.encode(call(context))))
        except Exception as error:
            outcome.append(error)
        return ""

    variables = Variables(engine, {_HOOK: [], "playbook_dir": playbook_dir})
    templar = Templar(loader=library.data_loader(variables.get("playbook_dir")), variables=variables)
    pass_context = getattr(jinja2, "pass_context", None) or vars(jinja2)["contextfunction"]
    environment = (templar._engine if library.MARKS_TRUST else templar).environment
    environment.globals[_HOOK] = pass_context(hook)
    _compile_hook_once(environment)
    template.Templar.template(templar, engine.decode(_HOOK_TEMPLATE))
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def function(
    engine: Engine,
    kind: str,
    sources: list[list[str]],
    args: list[Any],
    kwargs: dict[str, Any],
    playbook_dir: list[Any],
) -> list[Any]:
    """A list that holds the result, or an empty one if no source has the function."""
    # All are loaded, so that a broken one is named whichever has the function.
    candidates = [_functions_in(kind, file).get(name) for file, name in sources]
    found = next(filter(None, candidates), None)
    if not found:
        return []
    if not getattr(found, "accept_args_markers", False):
        for undefined in (given for given in [*args, *kwargs.values()] if isinstance(given, jinja2.Undefined)):
            return [undefined]
    wanted = _wanted_argument(found)
    if not wanted:
        with library.template_context(_templar(engine)):
            return [Encoded(engine.encode(found(*args, **kwargs)))]

    def call(context: Any) -> Any:
        first = {"context": context, "eval_context": context.eval_ctx, "environment": context.environment}[wanted]
        return found(first, *args, **kwargs)

    return [_in_template(engine, playbook_dir, call)]


def lookup(engine: Engine, name: str, terms: list[Any], options: dict[str, Any]) -> Any:
    variables = Variables(engine)
    loader = library.data_loader(variables.get("playbook_dir"))
    plugin = library.plugin("lookup", name, loader=loader, templar=Templar(loader=loader, variables=variables))
    with library.template_context(plugin._templar):
        found = engine.encode(plugin.run(terms, variables=variables, **options))
    return [] if found is None else Encoded(found)
