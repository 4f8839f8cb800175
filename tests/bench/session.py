"""The browser in a pseudo-terminal."""

from __future__ import annotations

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import PROGRAM


class Session:
    """Reads the terminal's raw bytes, since emulating a screen would take longer than drawing it."""

    def __init__(self, *words: str | Path, columns: int) -> None:
        self.fd, far_end = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
        env = {**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8", "XDG_STATE_HOME": "/proc/none"}
        self.started = time.perf_counter()
        self.process = subprocess.Popen([PROGRAM, *words], stdin=far_end, stdout=far_end, stderr=far_end, env=env)
        os.close(far_end)

    def wait_for(self, text: str) -> float:
        seen = b""
        while text.encode() not in seen:
            if not select.select([self.fd], [], [], 120)[0]:
                raise SystemExit(f"the browser never showed {text!r}")
            seen = seen[-100:] + os.read(self.fd, 1 << 16)
        return time.perf_counter()

    def milliseconds(self, keys: str, text: str) -> float:
        pressed = time.perf_counter()
        os.write(self.fd, keys.encode())
        return (self.wait_for(text) - pressed) * 1000

    def drain(self, seconds: float) -> None:
        while select.select([self.fd], [], [], seconds)[0]:
            os.read(self.fd, 1 << 16)

    def wakings(self) -> int:
        statuses = (path.read_text() for path in Path(f"/proc/{self.process.pid}/task").glob("*/status"))
        return sum(int(line.split()[1]) for text in statuses for line in text.splitlines() if "ctxt_switches" in line)

    def peak_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


@contextmanager
def session(*words: str | Path, columns: int = 120) -> Iterator[Session]:
    opened = Session(*words, columns=columns)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.fd)
