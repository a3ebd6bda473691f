"""Action plugins. Whatever one does to its host goes back through the engine."""

from __future__ import annotations

import base64
import sys
import traceback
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

    become = None
    socket_path = None
    connected = _connected = has_pipelining = allow_executable = True
    always_pipeline_modules = has_native_async = supports_persistence = force_persistence = False
    module_implementation_preferences = ("",)

    def __init__(self, engine: Engine, context: Any, plugin: dict[str, Any] | None) -> None:
        self.engine = engine
        self._plugin = plugin
        self._play_context = context
        self.transport = self._load_name = self.ansible_name = context.connection
        self._remote_is_local = False
        self._options = dict(context.serialize(), host=context.remote_addr, pipelining=True)
        self._shell = library.plugin("shell", "sh")
        self._shell.set_options(var_options={"ansible_remote_tmp": context.remote_tmp})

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


def _execute_module(self: Any, module_name: str | None = None, module_args: Any = None, *_: Any, **how: Any) -> Any:
    name = module_name or self._task.action
    arguments = dict(self._task.args if module_args is None else module_args)
    if how.get("ignore_unknown_opts") and name == "ansible.legacy.stat":
        arguments.pop("get_size", None)  # Only the module for Windows has it.
    result = self._connection.engine.ask("run_module", name, arguments)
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
    play_context = PlayContext(executable="/bin/sh", pipelining=True, **shared, **context)
    plugin = library.plugin(
        "action",
        library.name_of("action", file),
        task=Task(**shared, **task),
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
