"""The templar that plugins get."""

from __future__ import annotations

import collections
import re
from typing import Any

from ansible import template

from .library import MARKS_TRUST
from .values import LazyMapping, Variables, looks_like_template

_LOADS_FILE = re.compile(r"\{%[-+]?\s*(include|import|from|extends)\b")


def _accept_variables_in_templates() -> None:
    """From 2.19 on the library's templates take their variables only as a dict, and ours are read on demand."""
    from ansible._internal._templating import _jinja_bits

    layers_of = _jinja_bits._flatten_and_lazify_vars

    class Templated(collections.ChainMap):  # type: ignore[type-arg]
        def __getitem__(self, name: str) -> Any:
            value = super().__getitem__(name)
            return value if isinstance(value, LazyMapping) else next(iter(layers_of({name: value})))[name]

    def layers(mapping: Any) -> Any:
        if isinstance(mapping, Variables):
            return [Templated(mapping)]
        return [mapping] if isinstance(mapping, Templated) else layers_of(mapping)

    _jinja_bits._flatten_and_lazify_vars = layers


if MARKS_TRUST:
    _accept_variables_in_templates()


def _settings_of(environment: Any) -> list[Any]:
    """All that a plugin may change in a Jinja environment, but for where it looks for files."""
    # Ansible's tables of filters and tests cannot be listed, but they keep their functions in dicts.
    parts = (part for holder in (environment, environment.filters, environment.tests) for part in vars(holder).values())
    return [dict(part) if isinstance(part, dict) else part for part in parts]


def _loads_file(value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(map(_loads_file, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_LOADS_FILE.search(value))


class Templar(template.Templar):  # type: ignore[misc]
    """Has the engine do the templating, unless a plugin brings its own variables, options or environment."""

    # The environment's settings when a plugin could first change them. Newer libraries make it only on demand.
    _settings: list[Any] | None = None

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not MARKS_TRUST:
            self._settings = _settings_of(self.environment)

    if MARKS_TRUST:

        @property
        def environment(self) -> Any:
            self._settings = self._settings or _settings_of(self._engine.environment)
            return super().environment

    def _is_as_given(self) -> bool:
        if MARKS_TRUST and self._overrides != type(self._overrides).DEFAULT:
            return False
        return not self._settings or self._settings == _settings_of((self._engine if MARKS_TRUST else self).environment)

    def template(self, variable: Any, *args: Any, **options: Any) -> Any:
        variables = self.available_variables if MARKS_TRUST else self._available_variables
        has_own_variables = not isinstance(variables, Variables) or variables.is_changed
        if args or options or has_own_variables or not self._is_as_given() or _loads_file(variable):
            return super().template(variable, *args, **options)
        if isinstance(variable, str):
            return variables.engine.ask("template", variable) if looks_like_template(variable) else variable
        return variables.engine.ask("template", variable) if isinstance(variable, (dict, list, tuple)) else variable
