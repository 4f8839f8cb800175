"""Mounting a folder through tests/tools/slowfs.c or another FUSE program."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


class NoFuse(Exception):
    """This machine does not let this user mount a FUSE file system."""


@contextmanager
def fuse_mount(program: Path, folder: Path, place: Path, *words: str) -> Iterator[Path]:
    place.mkdir(exist_ok=True)
    server = subprocess.Popen([program, folder, place, *words])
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


def slow_mount(build: Path, folder: Path, place: Path, milliseconds: int) -> AbstractContextManager[Path]:
    return fuse_mount(build / "tests/tools/slowfs", folder, place, str(milliseconds))
