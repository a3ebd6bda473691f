"""Values on their way to and from the engine, and the mappings that are read from it on demand."""

from __future__ import annotations

import datetime
import json
import types
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence, Set
from typing import Any

import jinja2
from ansible import errors, template

from .channel import Conversation
from .library import MARKS_TRUST
from .repeats import Repeats

if MARKS_TRUST:
    from ansible._internal._datatag._tags import VaultedValue
    from ansible._internal._templating._jinja_common import UndefinedMarker
    from ansible._internal._templating._utils import Omit
else:
    from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode
    from ansible.utils.unsafe_proxy import AnsibleUnsafeText

_ERRORS = {
    "undefined": errors.AnsibleUndefinedVariable,
    "unreachable": errors.AnsibleConnectionFailure,
    "failed": errors.AnsibleError,
}
# The types that JSON has, and that carry no mark. Where trust is marked, a `str` may lack it.
_PLAIN = {type(None), bool, int, float} | (set() if MARKS_TRUST else {str})
_repeats = Repeats()


def looks_like_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


class Encoded:
    """A value that was encoded early, while its generators and lazy containers could be read."""

    def __init__(self, content: Any) -> None:
        self.content = content


class Engine:
    """The engine, as one call sees it."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._trusts_all = False

    def read_as_written(self, content: bytes) -> Any:
        """Also trusts text that has no braces, which an action may evaluate as an expression. That is slower."""
        self._trusts_all = True
        try:
            return self.decode(json.loads(content))
        finally:
            self._trusts_all = False

    def ask(self, question: str, *given: Any) -> Any:
        outcome, content = self._conversation.exchange_unparsed([question, *map(self.encode, given)])
        if outcome != "value":
            raise _ERRORS[outcome](json.loads(content))
        return self.read(content)

    def read(self, content: bytes) -> Any:
        return _repeats.value_of(content, lambda text: self.decode(json.loads(text.decode())))

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [item if type(item) in _PLAIN else self.decode(item) for item in value]
        if isinstance(value, str) and MARKS_TRUST and (self._trusts_all or looks_like_template(value)):
            return template.trust_as_template(value)
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "dict":
            items = self.decode(content)
            return dict(zip(items[::2], items[1::2]))
        if tag == "unsafe":
            return content if MARKS_TRUST else AnsibleUnsafeText(content)
        if tag == "vaulted":
            return _vaulted(*content)
        if tag == "omit":
            return Omit if MARKS_TRUST else "<<Omit>>"
        if tag == "bytes":
            return content.encode("utf-8", "surrogateescape")
        if tag == "timedelta":
            return datetime.timedelta(microseconds=content)
        if tag == "tuple":
            return tuple(self.decode(content))
        if tag == "lazy":
            return LazyMapping(self, content)
        if tag == "undefined":
            return _undefined(content)
        return getattr(datetime, tag).fromisoformat(content)

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if type(value) is Encoded:
            return value.content
        if isinstance(value, jinja2.Undefined):
            return {"undefined": value._undefined_hint or f"'{value._undefined_name}' is undefined"}
        if isinstance(value, (bool, int, float)):
            return value
        if MARKS_TRUST and value is Omit:
            return {"omit": None}
        if envelope := _envelope_of(value):
            return {"vaulted": [str(value), envelope]}
        if isinstance(value, str):
            return {"unsafe": value} if _is_unsafe(value) else value
        if isinstance(value, (bytes, bytearray)):
            return {"unsafe": bytes(value).decode("utf-8", "surrogateescape")}
        if isinstance(value, datetime.date):
            return {"timestamp": value.isoformat()}
        if isinstance(value, datetime.timedelta):
            return {"timedelta": value // datetime.timedelta.resolution}
        if isinstance(value, LazyMapping) and value.engine is self:
            return {"lazy": value.number}
        if isinstance(value, Mapping):
            return {"dict": [self.encode(part) for pair in value.items() for part in pair]}
        if isinstance(value, tuple):
            return {"tuple": [self.encode(item) for item in value]}
        if isinstance(value, Iterable) and not hasattr(value, "__ENCRYPTED__") and not _has_own_text(value):
            return [self.encode(item) for item in value]
        return self.encode(str(value))


def _has_own_text(value: Any) -> bool:
    """Whether it stands for more than its items, as a network does for its addresses."""
    return not isinstance(value, (Sequence, Set, Iterator)) and type(value).__str__ is not object.__str__


def _undefined(hint: str) -> Any:
    if not MARKS_TRUST:
        return getattr(template, "AnsibleUndefined", jinja2.StrictUndefined)(hint=hint)
    return UndefinedMarker(hint=hint, _no_template_source=True)


def _vaulted(text: str, envelope: str) -> Any:
    """A decrypted `!vault` value, in the form that Ansible's YAML dumper writes encrypted."""
    if MARKS_TRUST:
        return VaultedValue(ciphertext=envelope).tag(text)
    sealed = AnsibleVaultEncryptedUnicode(envelope.encode())
    sealed.vault = types.SimpleNamespace(decrypt=lambda *_, **__: text.encode(), is_encrypted=lambda _: True)
    return sealed


def _envelope_of(value: Any) -> str | None:
    if MARKS_TRUST:
        tag = VaultedValue.get_tag(value) if isinstance(value, str) else None
        return tag.ciphertext if tag else None
    return value._ciphertext.decode() if isinstance(value, AnsibleVaultEncryptedUnicode) else None


def _is_unsafe(text: str) -> bool:
    if MARKS_TRUST:
        return looks_like_template(text) and not template.is_trusted_as_template(text)
    return hasattr(text, "__UNSAFE__")


class LazyMapping(Mapping):  # type: ignore[type-arg]
    """`hostvars`, or one host's part of it."""

    def __init__(self, engine: Engine, number: int) -> None:
        self.engine = engine
        self.number = number
        self._found: dict[Any, list[Any]] = {}

    def __getitem__(self, key: Any) -> Any:
        if key not in self._found:
            self._found[key] = self.engine.ask("entry", self, key)
        if not self._found[key]:
            raise KeyError(key)
        return self._found[key][0]

    def raw_get(self, key: Any) -> Any:
        """Ansible's gives a host's variables as they were written. These are templated already."""
        return self[key]

    def __iter__(self) -> Iterator[Any]:
        yield from self.engine.ask("keys", self)

    def __len__(self) -> int:
        return len(self.engine.ask("keys", self))

    def __deepcopy__(self, memo: Any) -> LazyMapping:
        return self

    def __repr__(self) -> str:
        return repr(dict(self))


class Variables(MutableMapping):  # type: ignore[type-arg]
    """A task's variables as they were written. What a plugin changes here stays here."""

    def __init__(self, engine: Engine, known: dict[str, list[Any]] | None = None) -> None:
        """`known` holds answers that need not be asked for: a list of the value, or an empty one if there is none."""
        self.engine = engine
        self.is_changed = False
        self._found = known or {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._found:
            self._found[name] = self.engine.ask("variable", name)
        if not self._found[name]:
            raise KeyError(name)
        return self._found[name][0]

    def __setitem__(self, name: str, value: Any) -> None:
        self._found[name], self.is_changed = [value], True

    def __delitem__(self, name: str) -> None:
        self._found[name], self.is_changed = [], True

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*self.engine.ask("variable_names"), *self._found])
        return (name for name in names if self._found.get(name, True))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def copy(self) -> Variables:
        twin = Variables(self.engine)
        twin.is_changed, twin._found = self.is_changed, dict(self._found)
        return twin

    def __deepcopy__(self, memo: Any) -> Variables:
        return self.copy()

    def __or__(self, other: Mapping[str, Any]) -> Variables:
        merged = self.copy()
        merged.update(other)
        return merged
