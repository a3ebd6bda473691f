"""Reads a package from standard input, and runs its `server.serve`. Python 2.7 or 3 gets this file with -c."""

import sys

# With -c, Python would first search the working folder, where anyone's `json.py` may lie.
sys.path[:] = [folder for folder in sys.path if folder]


def main(name, size):
    # type: (str, int) -> None
    import gc

    gc.disable()  # Importing makes many objects and little garbage. `serve` turns the collector on again.
    import json
    import os
    import types

    # The shell that started us must not get what is meant for us, so the other end waits for this.
    if name == "understudy_worker":
        os.write(1, b"understudy:" + b"python")
    text = b""
    while len(text) < size:
        text += os.read(0, size - len(text)) or sys.exit(1)
    package = sys.modules[name] = types.ModuleType(name)
    package.__path__ = []
    for file, source in json.loads(text.decode("utf-8")):
        module = types.ModuleType(str(name + "." + file))
        module.__package__ = name
        sys.modules[module.__name__] = package.__dict__[file] = module
        exec(compile(source, "<" + module.__name__ + ">", "exec"), module.__dict__)
    package.server.serve()


main(sys.argv.pop(1), int(sys.argv.pop(1)))
