"""Inventory and vars plugins."""

from __future__ import annotations

import functools
import os
from typing import Any

from ansible import errors

from . import library
from .values import Engine


def inventory(engine: Engine, name: str, alias: str, source: str, known: dict[str, Any]) -> dict[str, Any] | None:
    """What the plugin adds to `known`, both as an inventory script lists it. None if it does not take the source."""
    plugin = library.plugin("inventory", name)
    if not plugin.verify_file(source):
        return None
    # A plugin checks that the source's `plugin` key is one of its names.
    plugin._redirected_names = [alias, name, getattr(plugin, "NAME", name)]
    known_hosts = known.pop("_meta")["hostvars"]
    data = _inventory_data(known, known_hosts)
    data.current_source = source
    plugin.parse(data, library.data_loader(os.getcwd()), source, cache=True)
    if hasattr(plugin, "update_cache_if_changed") and hasattr(
        getattr(plugin, "_cache", None), "update_cache_if_changed"
    ):
        plugin.update_cache_if_changed()
    found: dict[str, Any] = {
        group.name: {
            "hosts": [host.name for host in group.hosts],
            "children": [child.name for child in group.child_groups],
            "vars": _added(group.vars, known.get(group.name, {}).get("vars", {})),
        }
        for group in data.groups.values()
    }
    found["all"]["hosts"] = list(data.hosts)
    hosts = {host.name: _added(host.vars, known_hosts.get(host.name, {})) for host in data.hosts.values()}
    found["_meta"] = {"hostvars": hosts}
    return found


def _inventory_data(groups: dict[str, Any], hosts: dict[str, Any]) -> Any:
    from ansible.inventory.data import InventoryData

    data = InventoryData()
    for name, variables in hosts.items():
        data.add_host(name)
        data.hosts[name].vars = dict(variables)
    for name, group in groups.items():
        data.groups[data.add_group(name)].vars = dict(group["vars"])
    for name, group in groups.items():
        for child in group["children"]:
            data.groups[name].add_child_group(data.groups[child])
        for host in group["hosts"]:
            data.groups[name].add_host(data.hosts[host])
    return data


def _added(now: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in now.items() if name not in before or before[name] is not value}


def variables(engine: Engine, name: str, is_enabled: bool, folder: str, are_hosts: bool, names: list[str]) -> Any:
    """What a vars plugin gives these hosts or groups. None if it has to be enabled, and is not."""
    from ansible.inventory.group import Group
    from ansible.inventory.host import Host

    plugin = _vars_plugin(name)
    if not is_enabled and getattr(plugin, "REQUIRES_ENABLED", getattr(plugin, "REQUIRES_WHITELIST", False)):
        return None
    entities = [Host(name) if are_hosts else Group(name) for name in names]
    if hasattr(plugin, "get_vars"):
        return plugin.get_vars(library.data_loader(folder), folder, entities) or {}
    old_method = getattr(plugin, "get_host_vars" if are_hosts else "get_group_vars", None)
    if not old_method:
        kind = "Cannot use v1 type" if hasattr(plugin, "run") else "Invalid"
        raise errors.AnsibleError(f"{kind} vars plugin {name} from {plugin._original_path}")
    library.display.deprecated(
        f"The vars plugin {name} from {plugin._original_path} is relying on the deprecated entrypoints "
        "'get_host_vars' and 'get_group_vars'. Give it a 'get_vars' method.",
        version="2.20",
    )
    return {key: value for name in names for key, value in old_method(name).items()}


@functools.lru_cache(maxsize=None)
def _vars_plugin(name: str) -> Any:
    return library.plugin("vars", name)
