"""Work that the worker does once, so that each job's process finds it done."""

import gc
import locale
import mmap
import sys
import types

from .importer import BASIC
from .wire import native

MYPY = False
if MYPY:
    from typing import Any

# Python 3.10 and newer list them. Other packages may act on the task's environment as they are imported.
STANDARD = getattr(sys, "stdlib_module_names", frozenset())  # type: frozenset[str]
REPORT_SIZE = 16 << 10


def import_ahead(names):
    # type: (list[str]) -> None
    gc.disable()
    for name in names:
        try:
            __import__(name)
        except BaseException:  # The job meets the error again, and reports it.
            continue
    # Keeps the collector from touching, and so copying, the pages that children share.
    getattr(gc, "freeze", gc.collect)()
    gc.enable()


class Deferred(types.ModuleType):
    """Stands for a module, and imports it when it is first used."""

    def __getattr__(self, name):
        # type: (str) -> Any
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(__import__(self.__name__), name)


def import_distro():
    # type: () -> None
    """`basic` imports `distro`, whose command line alone needs these. `logging` would add work to every fork."""
    deferred = [Deferred(name) for name in ("argparse", "logging") if name not in sys.modules]
    sys.modules.update((module.__name__, module) for module in deferred)
    import_ahead(["ansible.module_utils.distro"])
    for module in deferred:
        if sys.modules.get(module.__name__) is module:
            del sys.modules[module.__name__]


def rehearse(basic):
    # type: (Any) -> None
    """Fills the caches of the functions without effects that every module calls."""
    # The C library keeps a locale's files once it has read them.
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "")
    locale.setlocale(locale.LC_ALL, before)
    given = {"text": "a", "number": "1", "switch": True, "items": ["b"], "table": {"c": 1.5}}
    kinds = {"text": "path", "number": "int", "switch": "bool", "items": "list", "table": "dict"}
    for _ in range(10):  # Python specialises a function after its eighth call.
        # A library that leaves masking to the controller deprecates these, and each module would inherit the warning.
        if not hasattr(basic, "_secrets"):
            basic.jsonify(basic.remove_values(dict(given, count=1, nothing=None), set()))
            basic.heuristic_log_sanitize("a", set())
        basic.ModuleArgumentSpecValidator({name: {"type": kind} for name, kind in kinds.items()}).validate(given)


class Warmth(object):
    def __init__(self):
        # type: () -> None
        # Shared memory, because a module may close or reuse any file descriptor.
        self.report = mmap.mmap(-1, REPORT_SIZE)
        self.imports = {}  # type: dict[str, list[str]]
        self.ready = set()  # type: set[str]

    def before(self, module):
        # type: (str) -> None
        """Imports `basic`, the module's package, and what its first job needed of the standard library."""
        if module in self.ready:
            return
        if BASIC not in sys.modules:
            import_distro()
            import_ahead([BASIC])
            try:
                rehearse(sys.modules[BASIC])
            except Exception:  # Not every version of the library has those functions.
                pass
        package = native(module.rpartition(".")[0])
        if package not in sys.modules:
            import_ahead([package])
        if module in self.imports:
            import_ahead(self.imports[module])
            self.ready.add(module)

    def tell_imports(self, module, count_before):
        # type: (str, int) -> None
        """Called in the job's process, with the number of modules that it started with."""
        # Only the first job tells, because touching every name copies many of the pages that it shares.
        if STANDARD and module not in self.imports:
            names = [name for name in list(sys.modules)[count_before:] if name.partition(".")[0] in STANDARD]
            report = " ".join(names).encode("ascii", "replace") + b"\0"
            if len(report) <= REPORT_SIZE:
                self.report[: len(report)] = report

    def after(self, module):
        # type: (str) -> None
        if module not in self.imports:
            self.imports[module] = str(self.report[: self.report.find(b"\0")].decode("ascii")).split()
            self.report[:1] = b"\0"
