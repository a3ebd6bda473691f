"""Says where this interpreter finds Ansible's library, without importing it."""

import sys

# Run with -c, Python would first search the working folder, where anyone's `json.py` may lie.
sys.path[:] = [folder for folder in sys.path if folder]


def main() -> None:
    import json
    import os

    for folder in sys.path:
        package = os.path.join(folder, "ansible")
        release = os.path.join(package, "release.py")
        if os.path.isfile(release):
            with open(release, encoding="utf-8") as lines:
                version = next(line.split("=")[1].strip("'\" \n") for line in lines if line.startswith("__version__"))
            holders = [entry for entry in sys.path if os.path.isdir(os.path.join(entry, "ansible_collections"))]
            found = {"python": sys.executable, "package": package, "version": version, "collection_paths": holders}
            print(json.dumps(found))
            return


main()
