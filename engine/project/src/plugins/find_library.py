"""Says where this interpreter finds Ansible's library, without importing it.

The fields are parted by NUL, since importing `json` takes as long as starting Python.
"""

import os
import sys

# Run with -c, Python would first search the working folder, where anyone's `ansible` may lie.
sys.path[:] = [folder for folder in sys.path if folder]


def main() -> None:
    for folder in sys.path:
        package = os.path.join(folder, "ansible")
        release = os.path.join(package, "release.py")
        if os.path.isfile(release):
            with open(release, encoding="utf-8") as lines:
                version = next(line.split("=")[1].strip("'\" \n") for line in lines if line.startswith("__version__"))
            holders = [entry for entry in sys.path if os.path.isdir(os.path.join(entry, "ansible_collections"))]
            sys.stdout.buffer.write(os.fsencode("\0".join([sys.executable, package, version, *holders])))
            return


main()
