"""Cache plugins, for facts. They were written for one thread, so they run under the loaders' lock."""

from __future__ import annotations

import functools
from typing import Any

from . import library
from .values import Engine


@functools.lru_cache(maxsize=None)
def _cache(name: str) -> Any:
    return library.plugin("cache", name)


def load(engine: Engine, name: str, host: str) -> Any:
    with library.loading:
        return _cache(name).get(host) if _cache(name).contains(host) else None


def store(engine: Engine, name: str, host: str, facts: dict[str, Any] | None) -> None:
    with library.loading:
        if facts is not None:
            _cache(name).set(host, facts)
        elif _cache(name).contains(host):
            _cache(name).delete(host)
