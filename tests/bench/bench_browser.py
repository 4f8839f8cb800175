"""How quickly the browser answers, how much memory a file costs, and that it rests when it is idle."""

from __future__ import annotations

import fcntl
import os
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trees
from harness import DATA, PROGRAM, ROUNDS, race, row


class Session:
    """Reads the terminal's raw bytes, since emulating a screen would take longer than drawing it."""

    def __init__(self, *words: str | Path) -> None:
        self.fd, far_end = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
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
def session(*words: str | Path) -> Iterator[Session]:
    opened = Session(*words)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.fd)


def time_row(work: str, milliseconds: float, limit: int) -> None:
    row(work, f"{milliseconds:.1f} ms", "", "", f"{limit} ms", milliseconds <= limit)


def first_frame() -> None:
    times = []
    for _ in range(4 * ROUNDS):
        with session(trees.tiny(1_000_000)) as browser:
            times.append((browser.wait_for("quit") - browser.started) * 1000)
    time_row("First frame, over 1,000,000 files", statistics.median(times), 50)


def key_to_paint() -> None:
    folder = DATA / "endless"
    folder.mkdir(exist_ok=True)
    for number in range(200):
        with (folder / f"f{number}").open("wb") as sparse:
            sparse.truncate(1 << 34)
    with session(folder) as browser:
        browser.wait_for("left")
        times = []
        for _ in range(500):
            times += [browser.milliseconds("?", "any other key"), browser.milliseconds("x", "problems")]
            time.sleep(0.01)
    time_row("Key to paint while every core hashes, 99th percentile", statistics.quantiles(times, n=100)[98], 16)


def one_huge_folder() -> None:
    with session(trees.tiny(100_000, 100_000)) as browser:
        browser.wait_for("d000/")
        time_row("One folder of 100,000 files: open", browser.milliseconds("l", "f0000020"), 100)
        # Only changed characters are sent, so ^L asks for the whole screen.
        time_row("The same: jump to the end", browser.milliseconds("G\f", "f0099999"), 100)
        time_row("The same: filter", browser.milliseconds("/4242\r\f", "f0014242"), 100)


def memory_and_idling() -> None:
    names = 1_000_000 * len("f0000000.bin\0")
    with session(trees.tiny(1_000_000)) as browser:
        browser.wait_for("is good")
        browser.drain(1)
        each = (browser.peak_bytes() - names) / 1_000_000
        row("Browser's peak memory a file, beyond names, of 1,000,000", f"{each:.0f} B", "", "", "200 B", each <= 200)
        before = browser.wakings()
        browser.drain(5)
        woken = browser.wakings() - before
        row("Times that any thread ran in 5 idle seconds", str(woken), "", "", "0", not woken)
    sizes = {str(count): f"{PROGRAM} verify -q {trees.tiny(count)}" for count in (100_000, 1_000_000)}
    tenth, whole = race(sizes, DATA).values()
    each = (whole.peak_bytes - names) / 1_000_000
    row("`verify`'s peak memory a file, likewise", f"{each:.0f} B", "", "", "200 B", each <= 200)
    growth = whole.seconds / tenth.seconds
    beside = f"100,000 in {tenth.seconds:.2f} s"
    row("`verify` of 1,000,000 files", f"{whole.seconds:.2f} s", beside, f"{growth:.1f}x", "12x", growth <= 12)


def main() -> None:
    first_frame()
    key_to_paint()
    one_huge_folder()
    memory_and_idling()
