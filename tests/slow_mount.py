"""Mounting a folder through tests/tools/slowfs.c."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class NoFuse(Exception):
    """This machine does not let this user mount a FUSE file system."""


@contextmanager
def slow_mount(build: Path, folder: Path, place: Path, milliseconds: int) -> Iterator[Path]:
    place.mkdir(exist_ok=True)
    server = subprocess.Popen([build / "tests/tools/slowfs", folder, place, str(milliseconds)])
    try:
        while not os.path.ismount(place):
            if server.poll() is not None:
                raise NoFuse
            time.sleep(0.005)
        yield place
    finally:
        server.kill()  # which also frees whoever hangs in it
        server.wait()
        subprocess.run(["fusermount3", "-uzq", place])
