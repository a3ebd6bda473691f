"""Reads the `understudy_bridge` package from standard input, and runs it."""

import sys

# Run with -c, Python would first search the working folder, where anyone's `json.py` may lie.
sys.path[:] = [folder for folder in sys.path if folder]


def main() -> None:
    import json
    import os
    import socket
    import struct
    import types

    engine = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    size, _ = struct.unpack(">II", engine.recv(8, socket.MSG_WAITALL))
    package = sys.modules["understudy_bridge"] = types.ModuleType("understudy_bridge")
    package.__path__ = []
    for name, source in json.loads(engine.recv(size, socket.MSG_WAITALL)):
        module = sys.modules[f"understudy_bridge.{name}"] = types.ModuleType(f"understudy_bridge.{name}")
        module.__package__ = package.__name__
        setattr(package, name, module)
        exec(compile(source, f"<understudy_bridge.{name}>", "exec"), module.__dict__)
    package.server.serve(engine)


main()
