"""The code that the controller sent, and how a module is run from it."""

import atexit
import marshal
import json
import os
import shutil
import sys
import tempfile
import types

from .bytecode import BytecodeCache, compile_source
from .wire import native

if sys.version_info[0] >= 3:
    from importlib.machinery import ModuleSpec
    from importlib.util import MAGIC_NUMBER

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .wire import Json

BASIC = "ansible.module_utils.basic"


class Importer(object):
    """Imports the code that the controller sent, in place of any Ansible on the host."""

    def __init__(self):
        # type: () -> None
        self.sources = {}  # type: dict[str, bytes]
        self.compiled = {}  # type: dict[str, Any]
        self.packages = set()  # type: set[str]
        self.cache = BytecodeCache()

    def add(self, units, body):
        # type: (list[Json], bytes) -> None
        at = 0
        for unit in units:
            name, middle = native(unit["name"]), at + unit["source"]
            self.sources[name], at = body[at:middle], middle + unit["bytecode"]
            self.compiled.pop(name, None)
            parts = name.split(".")
            self.packages.update(".".join(parts[:end]) for end in range(1, len(parts) + unit["is_package"]))
            if unit["bytecode"] and body[middle : middle + 4] == MAGIC_NUMBER:
                self.compiled[name] = marshal.loads(body[middle + 16 : at])
        for unit in units:
            try:
                self.get_code(native(unit["name"]), self.cache.compile)
            except Exception:  # The job that imports it meets the error again, and reports it.
                continue

    def get_filename(self, name):
        # type: (str) -> str
        return name.replace(".", "/") + ("/__init__.py" if name in self.packages else ".py")

    def get_source(self, name):
        # type: (str) -> str
        return native(self.sources.get(name, b"").decode("utf-8", "replace"))

    def get_code(self, name, compiler=compile_source):
        # type: (str, Callable[[bytes, str], Any]) -> Any
        if name not in self.compiled:
            # A name that no file has keeps tracebacks from quoting one in the working folder.
            file = os.path.join(os.devnull, self.get_filename(name))
            self.compiled[name] = compiler(self.sources.get(name, b""), file)
        return self.compiled[name]

    def is_package(self, name):
        # type: (str) -> bool
        return name in self.packages

    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        return self if name in self.sources or name in self.packages else None

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        loader = self.find_module(name)
        return loader and ModuleSpec(name, loader, is_package=name in self.packages)

    def create_module(self, spec):
        # type: (Any) -> None
        return None

    def exec_module(self, module):
        # type: (types.ModuleType) -> None
        module.__file__ = os.path.join(os.devnull, self.get_filename(module.__name__))
        exec(self.get_code(module.__name__), module.__dict__)

    def load_module(self, name):
        # type: (str) -> types.ModuleType
        """Python 2's way to import."""
        module = sys.modules.setdefault(name, types.ModuleType(name))
        module.__dict__["__loader__"] = self
        if name in self.packages:
            module.__path__ = []
        try:
            self.exec_module(module)
        except BaseException:
            sys.modules.pop(name, None)
            raise
        return sys.modules[name]

    def write_out(self):
        # type: () -> str
        """Saves all code in a folder, for a module that starts itself again under another Python."""
        folder = tempfile.mkdtemp(prefix="understudy-")
        atexit.register(shutil.rmtree, folder, True)
        for name in sorted(self.packages.union(self.sources)):
            if name in self.packages:
                os.mkdir(os.path.join(folder, *name.split(".")))
            with open(os.path.join(folder, self.get_filename(name)), "wb") as file:
                file.write(self.sources.get(name, b""))
        return folder


def prepare_main(importer, name):
    # type: (Importer, str) -> types.ModuleType
    """The `__main__` of the module's jobs, before its code has run. Each job's process changes its own copy."""
    folders = []  # type: list[str]

    class Main(types.ModuleType):
        @property
        def _modlib_path(self):
            # type: () -> str
            if not folders:
                folders.append(importer.write_out())
            return folders[0]

    main = Main("__main__")
    file = os.path.join(os.devnull, importer.get_filename(name))
    main.__dict__.update(__file__=file, __package__=name.rpartition(".")[0], __loader__=importer, _module_fqn=name)
    return main


def run_module(importer, name, main, arguments):
    # type: (Importer, str, types.ModuleType, bytes) -> None
    modules, namespace = sys.modules, main.__dict__
    for needed in (BASIC, namespace["__package__"]):
        if needed not in modules:
            __import__(needed)
    modules[BASIC].__dict__.update(_ANSIBLE_ARGS=arguments, _ANSIBLE_PROFILE="legacy")
    masking = modules.get("ansible.module_utils._internal._secrets")
    if masking and b'"known_secrets"' in arguments:
        for secret in json.loads(arguments.decode("utf-8")).get("known_secrets", []):
            masking._secret_masker.register_secret_text(secret)
    sys.argv = [namespace["__file__"]]
    importer.sources["__main__"] = importer.sources[name]
    # Python 2 empties a module that nothing refers to, and the old `__main__` is still running.
    modules["understudy_starter"], modules["__main__"] = modules["__main__"], main
    exec(importer.get_code(name), namespace)
