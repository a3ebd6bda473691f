"""Large values that the engine sends again and again, such as a host's facts. Copying beats decoding them anew."""

from __future__ import annotations

import threading
from typing import Any, Callable

# The sizes of JSON that are worth keeping, and how much is kept in all.
SIZES = range(512, 1 << 20)
CAPACITY = 8 << 20
# What these tags stand for belongs to one call.
_TIED_TO_A_CALL = (b'{"lazy":', b'{"undefined":', b'{"vaulted":')


def _copier(value: Any) -> Callable[[], Any] | None:
    """What makes a deep copy, without visiting what cannot change. `None` if nothing in the value can."""
    if not isinstance(value, (dict, list, tuple)):
        return None
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    nested = [(key, copy) for key, item in entries if (copy := _copier(item))]
    shallow: Callable[[], Any] = (list(value) if isinstance(value, tuple) else value).copy

    def deep() -> Any:
        twin = shallow()
        for key, copy in nested:
            twin[key] = copy()
        return twin

    if isinstance(value, tuple):
        return (lambda: tuple(deep())) if nested else None
    return deep if nested else shallow


class Repeats:
    def __init__(self) -> None:
        # `None` for JSON that has come only once.
        self._copiers: dict[bytes, Callable[[], Any] | None] = {}
        self._size = 0
        self._adding = threading.Lock()

    def value_of(self, text: bytes, decode: Callable[[bytes], Any]) -> Any:
        """A value that no other caller has, since a plugin may change what it gets."""
        if len(text) not in SIZES:
            return decode(text)
        copy = self._copiers.get(text)
        if copy:
            return copy()
        value = decode(text)
        if any(tag in text for tag in _TIED_TO_A_CALL):
            return value
        with self._adding:
            if text in self._copiers:
                copy = self._copiers[text] = _copier(value) or (lambda: value)
                return copy()
            if self._size + len(text) > CAPACITY:
                self._copiers, self._size = {}, 0
            self._copiers[text] = None
            self._size += len(text)
        return value
