"""What plugins see in place of the objects of Ansible's executor."""

from __future__ import annotations

import copy
import os
import uuid
from typing import Any

# The play that callback plugins were last told of, if any.
running_play: list[Any] = []


class Fields:
    """Holds the given fields. Any other that its class lists reads as None."""

    OPTIONAL = ""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(dict.fromkeys(self.OPTIONAL.split()), **fields)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        twin = copy.copy(self)
        twin.__dict__.update(
            {name: value.copy() for name, value in vars(self).items() if isinstance(value, (dict, list))}
        )
        return twin

    def serialize(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    dump_attrs = serialize


class Named(Fields):
    name: str

    def get_name(self, *args: Any, **kwargs: Any) -> str:
        return self.name

    def get_path(self) -> str:
        return str(vars(self).get("path", ""))

    def __str__(self) -> str:
        return self.name


class Role(Named):
    def __init__(self, name: str, path: str | None) -> None:
        super().__init__(name=name, _role_name=name, _role_path=path, _role_collection=None)


class Task(Named):
    OPTIONAL = """
        async_val become become_flags become_method become_user changed_when check_mode collections connection delay
        delegate_facts delegate_to diff failed_when ignore_errors ignore_unreachable loop loop_control loop_with no_log
        notify poll port register remote_user retries run_once throttle timeout until implicit _parent _ds _loader
    """
    action: str

    def __init__(self, role_path: str | None = None, role: str | None = None, **fields: Any) -> None:
        role = role or (role_path and os.path.basename(role_path))
        usual: dict[str, Any] = {
            "args": {},
            "tags": [],
            "when": [],
            "vars": {},
            "environment": [],
            "module_defaults": [],
        }
        usual.update(_uuid=str(uuid.uuid4()), resolved_action=fields.get("action"), path="", search_path=[])
        super().__init__(**{**usual, **fields}, _role=Role(role, role_path) if role else None)

    def get_name(self, include_role_fqcn: bool = True) -> str:
        name, role = self.name or self.action, vars(self)["_role"]
        return f"{role} : {name}" if role and not name.startswith(f"{role} : ") else name

    def get_search_path(self) -> list[str]:
        return list(vars(self)["search_path"])

    def get_vars(self) -> dict[str, Any]:
        return dict(vars(self)["vars"])

    def get_dep_chain(self) -> None:
        return None

    def __str__(self) -> str:
        return f"TASK: {self.get_name()}"

    __repr__ = __str__


class PlayContext(Fields):
    OPTIONAL = """
        become become_exe become_flags become_method become_pass become_user connection_user docker_extra_args
        network_os password private_key_file shell ssh_executable
    """
