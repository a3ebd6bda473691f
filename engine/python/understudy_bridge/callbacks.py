"""Callback plugins, and the objects that their methods take."""

from __future__ import annotations

import os
import sys
import uuid
from typing import Any

from ansible import context

from . import library, stand_ins
from .stand_ins import Fields, Named, Task
from .values import Engine

# Plugins store a play's id, so it must differ from run to run.
_RUN = uuid.uuid4()
_plugins: list[Any] = []
_tasks: dict[str, Task] = {}


class Host(Named):
    def __init__(self, name: str) -> None:
        super().__init__(name=name, address=name, vars={}, groups=[], _uuid=name)

    def get_vars(self) -> dict[str, Any]:
        return {"inventory_hostname": self.name}

    def __repr__(self) -> str:
        return self.name


class VariableManager:
    """Knows only the play's `vars`, its lists of hosts and the extra variables."""

    def __init__(self, play_vars: dict[str, Any], extra_vars: dict[str, Any], magic: dict[str, Any]) -> None:
        self.extra_vars = self._extra_vars = extra_vars
        self._variables = {**play_vars, **extra_vars, **magic}

    def get_vars(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {**self._variables, "vars": dict(self._variables)}


class Play(Named):
    OPTIONAL = "serial check_mode connection remote_user become"

    def __init__(
        self,
        path: str,
        extra_vars: dict[str, Any],
        files: list[str],
        magic: dict[str, Any],
        steps: list[str],
        **fields: Any,
    ) -> None:
        super().__init__(path=path, **fields)
        self._steps = steps
        self._uuid = str(uuid.uuid5(_RUN, path))
        self._variable_manager = VariableManager(fields["vars"], extra_vars, magic)
        self._loader = library.data_loader(os.path.dirname(path))
        self._loader._FILE_CACHE = _FileNames.fromkeys(files)
        stand_ins.running_play[:] = [self]

    def get_path(self) -> str:
        return str(vars(self)["path"])

    def get_tasks(self) -> list[list[Task]]:
        """The entries of the play's own lists of tasks, as one block. They have only their names."""
        return [[Task(name=name, action="") for name in self._steps]]

    def get_variable_manager(self) -> VariableManager:
        return self._variable_manager

    def get_loader(self) -> Any:
        return self._loader

    def get_vars(self) -> dict[str, Any]:
        return dict(vars(self)["vars"])


class Playbook(Fields):
    def get_loader(self) -> Any:
        return library.data_loader(vars(self)["_basedir"])


class Include(Task):
    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Ansible's default callback tells an include by its class, which it has thus imported."""
        return getattr(sys.modules.get("ansible.playbook.task_include"), "TaskInclude", Include)


class _FileNames(dict):  # type: ignore[type-arg]
    """Lists the files that the engine has read, yet makes the library's loader read each for itself."""

    def __contains__(self, name: object) -> bool:
        return self.get(name) is not None


class Result:
    def __init__(self, host: str, task: dict[str, Any], values: dict[str, Any]) -> None:
        self._host = self.host = Host(host)
        self._task = self.task = _task(task)
        self._result = self.result = values
        self._status = {key: values.pop(key, False) for key in ("failed", "skipped")}
        self._task_fields = self.task_fields = self.task.serialize()
        self.task_name = self.task.get_name()
        self.warnings, self.deprecations, self.exception = library.summaries(values)

    def _any(self, key: str) -> bool:
        items = self._result.get("results")
        results = [self._status, self._result, *(items if isinstance(items, list) else [])]
        return any(isinstance(result, dict) and result.get(key) for result in results)

    def is_changed(self) -> bool:
        return self._any("changed")

    def is_failed(self) -> bool:
        return self._any("failed")

    def is_unreachable(self) -> bool:
        return self._any("unreachable")

    def is_skipped(self) -> bool:
        return bool(self._status["skipped"])


class Stats:
    COUNTERS = ("ok", "failures", "dark", "changed", "skipped", "rescued", "ignored")

    def __init__(self, hosts: dict[str, list[int]], custom: dict[str, Any]) -> None:
        self.processed = dict.fromkeys(hosts, 1)
        self.custom = custom
        for at, counter in enumerate(self.COUNTERS):
            setattr(self, counter, {host: counts[at] for host, counts in hosts.items() if counts[at]})

    def summarize(self, host: str) -> dict[str, int]:
        return {name.replace("dark", "unreachable"): getattr(self, name).get(host, 0) for name in self.COUNTERS}


def _task(fields: dict[str, Any]) -> Task:
    """The same object for each event of one task, since plugins keep them as keys."""
    written = {key: fields[key] for key in ("when", "loop", "register", "tags", "ignore_errors") if fields[key]}
    kind = Include if fields.pop("is_include") else Task
    fresh = kind(**{**fields, "connection": fields["connection"] or context.CLIARGS["connection"]})
    vars(fresh)["_ds"] = {"name": fields["name"], fields["action"]: fields["args"], **written}
    task = _tasks.setdefault(fields["_uuid"], fresh)
    vars(task).update(vars(fresh))
    return task


def _included(task: dict[str, Any], file: str, hosts: list[str], variables: dict[str, Any]) -> Fields:
    return Fields(_task=_task(task), _filename=file, _hosts=[Host(h) for h in hosts], _args=variables, _vars=variables)


_BUILDERS: dict[str, Any] = {
    "plain": lambda value: value,
    "playbook": lambda fields: Playbook(**fields),
    "play": lambda fields: Play(tags=[], **fields),
    "task": _task,
    "host": Host,
    "result": lambda fields: Result(**fields),
    "included": lambda fields: _included(**fields),
    "stats": lambda fields: Stats(**fields),
}


def load(engine: Engine, stdout: str | None, enabled: list[str], found: list[str]) -> list[str]:
    """Loads the plugins that are to run, and returns the names of the methods that they define."""
    from ansible.plugins.callback import CallbackBase

    if stdout:
        _start(stdout)
    for name in dict.fromkeys([*found, *enabled]):
        try:
            kind = library.plugin("callback", name, class_only=True)
            needs_enabling = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
            if getattr(kind, "CALLBACK_TYPE", None) != "stdout" and (name in enabled or not needs_enabling):
                _start(name)
        except Exception as error:
            library.display.warning(f"Skipping callback '{name}', unable to load due to: {error}")
    classes = {kind for plugin in _plugins for kind in type(plugin).__mro__} - set(CallbackBase.__mro__)
    return sorted({name for owner in [*classes, *_plugins] for name in vars(owner)})


def _start(name: str) -> None:
    plugin = library.plugin("callback", name)
    if hasattr(plugin, "_init_callback_methods"):
        plugin._init_callback_methods()
    if hasattr(plugin, "set_options"):
        plugin.set_options()
    _plugins.append(plugin)


def send(engine: Engine, method: str, arguments: list[list[Any]], keywords: dict[str, Any]) -> None:
    for plugin in _plugins:
        for name in (method, "v2_on_any"):
            handler = getattr(plugin, name, None)
            if not handler or getattr(plugin, "disabled", False):
                continue
            try:
                # Plugins change the results that they are given.
                given = [_BUILDERS[kind](_copied(content)) for kind, content in arguments]
                # The base class shows that result's warnings. Under any other plugin, the console has.
                if getattr(plugin, "CALLBACK_TYPE", None) == "stdout":
                    plugin._current_task_result = next((it for it in given if isinstance(it, Result)), None)
                handler(*given, **keywords)
            except Exception as error:
                library.display.warning(f"Failure using method ({name}) in callback plugin ({plugin}): {error}")


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list) else value
