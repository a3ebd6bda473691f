"""Ansible's library, with the differences between its releases smoothed over."""

from __future__ import annotations

import base64
import contextlib
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import ansible
from ansible import context, release
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as loaders
from ansible.utils import collection_loader
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display

from .channel import current

VERSION = tuple(int(part) for part in release.__version__.split(".")[:2])
# From then on text is a template only if it is marked as trusted. Before, it was unless marked as unsafe.
MARKS_TRUST = VERSION >= (2, 19)

display = Display()
# Ansible's loaders were not written for threads.
loading = threading.RLock()

_LOADERS = {"modules": "module", "doc_fragments": "fragment"}
_UNSET_OPTIONS = """
    become_password_file become_user connection_password_file module_path private_key_file remote_user scp_extra_args
    sftp_extra_args ssh_common_args ssh_extra_args start_at_task subset timeout version
"""
_SWITCHES = """
    ask_pass ask_vault_pass become become_ask_pass check diff flush_cache force_handlers listhosts listtags listtasks
    step syntax
"""
_LISTS = "args extra_vars inventory skip_tags vault_ids vault_password_files"
_vault_secrets: list[tuple[str, Any]] = []
_loaded_files: dict[str, ModuleType] = {}

if VERSION >= (2, 15):
    loaders.init_plugin_loader()


def loader_of(kind: str) -> Any:
    return getattr(loaders, f"{_LOADERS.get(kind, kind)}_loader")


def _set_command_line(options: dict[str, Any]) -> None:
    """Fills `context.CLIARGS` as ansible-playbook does, with `options` over the defaults."""
    defaults = {
        **dict.fromkeys(_UNSET_OPTIONS.split()),
        **dict.fromkeys(_SWITCHES.split(), False),
        **dict.fromkeys(_LISTS.split(), ()),
        "become_method": "sudo",
    }
    context.CLIARGS = CLIArgs({**defaults, **options, "tags": options.get("tags") or ["all"]})


class _VaultPassword(vault.VaultSecret):  # type: ignore[misc]
    """One of the run's vault passwords, which the engine hands over when it is first needed."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self._index = index
        self._password = b""

    @property
    def bytes(self) -> Any:
        if not self._password:
            self._password = base64.b64decode(current.conversation.exchange(["vault_password", self._index])[1])
        return self._password


def _set_vault_labels(labels: list[str]) -> None:
    _vault_secrets[:] = [(label, _VaultPassword(index)) for index, label in enumerate(labels)]
    if MARKS_TRUST and not vault.VaultSecretsContext.current(optional=True):
        vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(_vault_secrets))


def configure(
    folders: dict[str, list[str]], collections: list[str], command_line: dict[str, Any], vault_labels: list[str]
) -> None:
    """Has Ansible's loaders search where the engine does."""
    display.verbosity = command_line["verbosity"]
    _set_command_line(command_line)
    _set_vault_labels(vault_labels)
    with loading:
        for kind, paths in folders.items():
            for path in paths:
                loader_of(kind).add_directory(path)
        playbook_folders = [os.path.dirname(path) for path in collections]
        if VERSION >= (2, 10):
            collection_loader.AnsibleCollectionConfig.playbook_paths = playbook_folders
        else:
            collection_loader.set_collection_playbook_paths(playbook_folders)


def plugin(kind: str, name: str, *args: Any, **kwargs: Any) -> Any:
    """An instance of a plugin, with its documented options known."""
    with loading:
        found = loader_of(kind).get(
            name.replace("ansible.builtin.", "") if VERSION < (2, 10) else name, *args, **kwargs
        )
    if found is None:
        raise LookupError(f"Ansible {release.__version__} cannot load the {kind} plugin {name}")
    return found


def name_of(kind: str, file: str) -> str:
    """The name under which a loader finds this very file."""
    parts = os.path.splitext(file)[0].split(os.sep)
    in_collection = _collection_part(parts)
    if in_collection:
        return ".".join(in_collection[1:3] + in_collection[5:])
    return f"ansible.builtin.{parts[-1]}" if _is_builtin(kind, file) else parts[-1]


def import_file(kind: str, file: str) -> ModuleType:
    with loading:
        if file not in _loaded_files:
            _loaded_files[file] = _import_file(kind, file)
        return _loaded_files[file]


def _import_file(kind: str, file: str) -> ModuleType:
    parts = os.path.splitext(file)[0].split(os.sep)
    in_collection = _collection_part(parts)
    if in_collection or _is_builtin(kind, file):
        return importlib.import_module(".".join(in_collection or ["ansible.plugins", kind, parts[-1]]))
    unique = f"{parts[-1]}_{len(_loaded_files)}" if MARKS_TRUST else f"{len(_loaded_files)}_{parts[-1]}"
    spec = importlib.util.spec_from_file_location(f"ansible.plugins.{kind}.{unique}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _collection_part(parts: list[str]) -> list[str]:
    tails = (parts[at:] for at, part in enumerate(parts) if part == "ansible_collections")
    return next((tail for tail in tails if tail[3:4] == ["plugins"]), [])


def _is_builtin(kind: str, file: str) -> bool:
    return any(os.path.dirname(file) == os.path.join(package, "plugins", kind) for package in ansible.__path__)


@contextlib.contextmanager
def template_context(templar: Any) -> Iterator[None]:
    """From 2.19 on, a plugin that a template calls expects to find that template's engine."""
    if not MARKS_TRUST:
        yield
        return
    from ansible._internal._templating import _engine, _jinja_common, _utils

    options = _engine.TemplateOptions.DEFAULT
    # The outer context stands for the task's template, so that the plugin's own calls are not the top level.
    with _utils.TemplateContext(template_value=None, templar=templar._engine, options=options):
        with _jinja_common.JinjaCallContext(accept_lazy_markers=False):
            yield


def _watch_secrets() -> Any:
    if VERSION < (2, 22):
        return None
    from ansible.module_utils._internal._secrets import _secret_masker

    return _secret_masker.track_new_secrets()


_secrets = _watch_secrets()
_known_secrets: list[str] = []


def learn_secrets() -> None:
    """Has the library mask the engine's secrets too, since it writes its warnings and its log by itself."""
    if not _secrets:
        return
    from ansible.module_utils.secrets import register_secrets

    known = current.conversation.exchange(["known_secrets", len(_known_secrets)])[1]
    if isinstance(known, list) and known:
        _known_secrets[:] = known
        register_secrets(known)


def new_secrets() -> list[str]:
    """Those that plugins have registered since the last call."""
    return sorted(_secrets.flush()) if _secrets else []


def summaries(result: dict[str, Any]) -> tuple[list[Any], list[Any], Any]:
    """A result's warnings, deprecations and error, as the objects that callbacks get from 2.19 on."""
    if not MARKS_TRUST:
        return [], [], None
    from ansible.module_utils._internal import _messages

    def listed(key: str) -> list[Any]:
        found = result.get(key) or []
        return found if isinstance(found, list) else [found]

    def event(note: Any) -> Any:
        return _messages.Event(msg=str(note.get("msg") if isinstance(note, dict) else note))

    error = "Task failed: " + str(result.get("msg", "")).removeprefix("Task failed: ")
    has_error = result.get("exception") and "results" not in result
    return (
        [_messages.WarningSummary(event=event(warning)) for warning in listed("warnings")],
        [_messages.DeprecationSummary(event=event(note)) for note in listed("deprecations")],
        _messages.ErrorSummary(event=event(error)) if has_error else None,
    )


def data_loader(folder: str | None) -> Any:
    loader = DataLoader()
    loader.set_vault_secrets(_vault_secrets)
    if folder:
        loader.set_basedir(folder)
    return loader
