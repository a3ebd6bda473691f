"""Action plugins. Whatever one does to its host goes back through the engine."""

from __future__ import annotations

import base64
import copy
import functools
import sys
import traceback
from collections.abc import Mapping
from typing import Any

import jinja2
from ansible import errors
from ansible.plugins import loader as loaders

from . import connections, library
from .stand_ins import Fields, PlayContext, Task, running_play
from .templar import Templar
from .values import Engine, Variables

_PAUSE = " && sleep 0'"


class Connection:
    """The task's host. Commands already run as the `become` user, so the plugin sees no `become`."""

    become = socket_path = _new_stdin = None
    connected = _connected = has_pipelining = allow_executable = True
    always_pipeline_modules = has_native_async = supports_persistence = force_persistence = False
    module_implementation_preferences = ("",)

    def __init__(self, engine: Engine, context: Any, plugin: dict[str, Any] | None) -> None:
        self.engine = engine
        self._plugin = plugin
        self._play_context = context
        self.transport = self._load_name = self.ansible_name = context.connection
        self._remote_is_local = False
        self._shell = library.plugin("shell", "sh")
        self._shell.set_options(var_options={"ansible_remote_tmp": context.remote_tmp})

    @functools.cached_property
    def _options(self) -> dict[str, Any]:
        usual = dict(self._play_context.serialize(), host=self._play_context.remote_addr, pipelining=True)
        return {**usual, **self.engine.ask("connection_options")}

    @property
    def docker_cmd(self) -> str:
        return str(self._options["docker_executable"])

    def get_option(self, name: str, hostvars: Any = None) -> Any:
        if name not in self._options and self._plugin:
            return connections.configured(**self._plugin).get_option(name)
        return self._options[name]

    def set_option(self, name: str, value: Any) -> None:
        self._options[name] = value

    def is_pipelining_enabled(self, wrap_async: bool = False) -> bool:
        return True

    def exec_command(self, cmd: Any, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        # The library ends each command so, against a race in `ssh`. The shell's own `:` saves a process.
        if isinstance(cmd, str) and cmd.endswith(_PAUSE):
            cmd = cmd[: -len(_PAUSE)] + " && :'"
        result = self._ask("execute", cmd, base64.b64encode(in_data).decode() if in_data else None)
        stdout, stderr = (result[name].encode("utf-8", "surrogateescape") for name in ("stdout", "stderr"))
        return result["rc"], stdout, stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        self._ask("put_file", in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        self._ask("fetch_file", in_path, out_path)

    def _ask(self, question: str, *given: Any) -> Any:
        result = self.engine.ask(question, *given)
        if result.get("failed"):
            raise errors.AnsibleError(result.get("msg"))
        return result

    def reset(self) -> None:
        """The engine opens a new connection by itself when the old one is gone."""

    close = _connect = reset


class RunningTask(Task):
    """The task of an action plugin. Keywords that few plugins read are asked for when one is."""

    OPTIONAL = "implicit loop_control _parent _ds _loader"

    def __init__(self, engine: Engine, **fields: Any) -> None:
        super().__init__(_engine=engine, _environment=copy.deepcopy(fields["environment"]), **fields)
        for name in ("tags", "when", "path"):
            delattr(self, name)

    def _complete(self) -> None:
        if "_engine" in vars(self):
            vars(self).update({**vars(self).pop("_engine").ask("task_keywords"), **vars(self)})

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            self._complete()
        return object.__getattribute__(self, name)

    def get_path(self) -> str:
        return str(self.path)

    def serialize(self) -> dict[str, Any]:
        self._complete()
        return super().serialize()

    dump_attrs = serialize


def _changed_environment(plugin: Any) -> dict[str, Any] | None:
    """What the task came with is templated already, and may hold a host's text. Only a plugin's additions are not."""
    layers, given = plugin._task.environment or [], getattr(plugin._task, "_environment", [{}])
    if layers == given:
        return None
    merged = {}
    for layer in filter(None, layers if isinstance(layers, list) else [layers]):
        for name, value in (layer if isinstance(layer, Mapping) else plugin._templar.template(layer)).items():
            merged[name] = value if given[0].get(name) == value else plugin._templar.template(value)
    return merged


def _execute_module(
    self: Any,
    module_name: str | None = None,
    module_args: Any = None,
    tmp: Any = None,
    task_vars: Any = None,
    persist_files: bool = False,
    delete_remote_tmp: Any = None,
    wrap_async: bool = False,
    ignore_unknown_opts: bool = False,
) -> Any:
    name = module_name or self._task.action
    arguments = dict(self._task.args if module_args is None else module_args)
    if ignore_unknown_opts and name == "ansible.legacy.stat":
        arguments.pop("get_size", None)  # Only the module for Windows has it.
    is_swapped = not hasattr(self._connection, "engine")
    if is_swapped and self._connection.transport != "local":
        raise errors.AnsibleError(
            f"a plugin may swap its connection only for a local one, not {self._connection.transport}"
        )
    keywords = self._task if library.VERSION >= (2, 14) else self._play_context
    how = {name: getattr(keywords, name) for name in ("check_mode", "diff", "no_log")}
    how.update(environment=_changed_environment(self), is_background=wrap_async, is_on_controller=is_swapped)
    engine = self._play_context._engine if is_swapped else self._connection.engine
    result = engine.ask("run_module", name, arguments, how)
    library.learn_secrets()
    for stream in ("stdout", "stderr"):
        if isinstance(result.get(stream), str):
            result.setdefault(f"{stream}_lines", result[stream].splitlines())
    return result


def _register_host_variables(self: Any, variables: dict[str, Any], layer: Any = None) -> None:
    vars(self).setdefault("_understudy_variables", {})[getattr(layer, "name", "REGISTER_VARS")] = variables


def _with_host_variables(result: Any, plugin: Any) -> Any:
    """Hands the engine what the plugin has registered: facts as a module's, and the rest as variables."""
    layers = dict(vars(plugin).get("_understudy_variables", {}))
    if "CACHEABLE_FACT" in layers:
        result["ansible_facts"] = {**result.get("ansible_facts", {}), **layers.pop("CACHEABLE_FACT")}
    if layers:
        weakest_first = (layers.get(name, {}) for name in ("INCLUDE_VARS", "EPHEMERAL_FACT", "REGISTER_VARS"))
        result["_ansible_variables"] = {name: value for layer in weakest_first for name, value in layer.items()}
    return result


def _enclosing_block() -> Any:
    """For a plugin that climbs to the play that its callback saw. It checks the class, which it has thus imported."""
    module = sys.modules.get("ansible.playbook.play")
    if not (module and running_play):
        return None
    play = module.Play()
    play.name, play._uuid = running_play[0].name, running_play[0]._uuid
    return Fields(_play=play, _parent=None, _role=None)


def action(engine: Engine, file: str, shared: dict[str, Any], task: dict[str, Any], context: dict[str, Any]) -> Any:
    with library.loading:
        # Only now, because the import is slow. It must come before a plugin's own, which may override the method.
        from ansible.plugins.action import ActionBase

        ActionBase._execute_module = _execute_module
        ActionBase.register_host_variables = _register_host_variables
    variables = Variables(engine)
    loader = library.data_loader(variables.get("playbook_dir"))
    connection_plugin = context.pop("connection_plugin")
    if task["collections"] and not {"ansible.builtin", "ansible.legacy"} & set(task["collections"]):
        task["collections"].append("ansible.legacy")  # Ansible's loaders search only what is listed.
    play_context = PlayContext(executable="/bin/sh", pipelining=True, _engine=engine, **shared, **context)
    plugin = library.plugin(
        "action",
        library.name_of("action", file),
        task=RunningTask(engine, **shared, **task),
        connection=Connection(engine, play_context, connection_plugin),
        play_context=play_context,
        loader=loader,
        templar=Templar(loader=loader, variables=variables),
        shared_loader_obj=loaders,
    )
    plugin._task._parent = _enclosing_block()
    try:
        return _with_host_variables(plugin.run(task_vars=variables), plugin)
    except (errors.AnsibleActionFail, errors.AnsibleActionSkip) as ending:
        outcome = "failed" if isinstance(ending, errors.AnsibleActionFail) else "skipped"
        details = getattr(ending, "result_contribution" if library.MARKS_TRUST else "result", {})
        return {outcome: True, "msg": str(ending), **details}
    except (errors.AnsibleError, jinja2.UndefinedError):
        raise
    except Exception as error:
        message = f"Unexpected failure during module execution: {error}"
        return {"failed": True, "msg": message, "exception": traceback.format_exc(), "stdout": ""}
    finally:
        plugin.cleanup()
        loader.cleanup_all_tmp_files()
