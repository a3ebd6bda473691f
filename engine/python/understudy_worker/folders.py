"""The folders on the host that are this user's alone, beside the agent's file."""

import os
import stat
import time


def is_private(folder):
    # type: (str) -> bool
    try:
        if not os.path.lexists(folder):
            os.mkdir(folder, 0o700)
        found = os.lstat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def private_folder(name):
    # type: (str) -> str | None
    user, home = os.geteuid(), os.environ.get("HOME", "")
    candidates = ["%s/understudy-%d" % (parent, user) for parent in ("/var/tmp", "/tmp", "/dev/shm")]
    if os.path.exists(home) and os.stat(home).st_uid == user:
        candidates.insert(0, os.path.join(home, ".understudy"))
    for folder in candidates:
        if is_private(folder) and is_private(os.path.join(folder, name)):
            return os.path.join(folder, name)
    return None


def remove(path):
    # type: (str) -> None
    try:  # noqa: SIM105
        os.unlink(path)
    except OSError:
        pass


def remove_older(folder, seconds):
    # type: (str, int) -> None
    for path in [os.path.join(folder, name) for name in os.listdir(folder)]:
        try:
            if os.path.getmtime(path) < time.time() - seconds:
                remove(path)
        except OSError:  # Another worker was first.
            continue
