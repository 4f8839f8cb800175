"""The real program in a pseudo-terminal, with its screen kept by a terminal emulator."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time

import pyte
from support import PROGRAM

ENTER, ESCAPE, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
UP, DOWN, RIGHT, LEFT = "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD"
HOME, END, PAGE_UP, PAGE_DOWN, F1 = "\x1bOH", "\x1bOF", "\x1b[5~", "\x1b[6~", "\x1bOP"
FRAME_BEGIN, FRAME_END = b"\x1b[?2026h", b"\x1b[?2026l"


def control(letter):
    return chr(ord(letter) & 0x1F)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def mouse(button, row):
    """A press on a screen row, counted from 0. Button 0 is the left one, 64 and 65 are the wheel."""
    return f"\x1b[<{button};10;{row + 1}M" + (f"\x1b[<0;10;{row + 1}m" if button == 0 else "")


class Screen(pyte.Screen):
    """Adds the three controls that ncurses uses on an xterm and pyte lacks."""

    last = " "

    def draw(self, data):
        self.last = data[-1]
        super().draw(data)

    def repeat(self, count):
        super().draw(self.last * max(count, 1))

    def scroll(self, count, step, edge):
        row = self.cursor.y
        self.cursor.y = (self.margins or (0, self.lines - 1))[edge]
        for _ in range(max(count, 1)):
            step()
        self.cursor.y = row

    def scroll_up(self, count):
        self.scroll(count, self.index, 1)

    def scroll_down(self, count):
        self.scroll(count, self.reverse_index, 0)


class Stream(pyte.ByteStream):
    """Holds a frame back until its end has come, as a terminal with synchronized output does."""

    held = b""
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}

    def feed(self, data):
        data = self.held + data
        begin = data.rfind(FRAME_BEGIN)
        if begin < 0 or FRAME_END in data[begin:]:  # no frame is open, but the data may end within a FRAME_BEGIN
            begin = len(data) - next(n for n in range(len(FRAME_BEGIN), -1, -1) if data.endswith(FRAME_BEGIN[:n]))
        self.held = data[begin:]
        super().feed(data[:begin])


class Terminal:
    def __init__(self, *words, size=(80, 24), env=None, cwd=None):
        self.fd, self.far_end = os.openpty()
        self.screen = Screen(*size)
        self.stream = Stream(self.screen)
        self.raw = b""
        self.modes = termios.tcgetattr(self.far_end)
        self.resize(*size)
        # The browser leaves without waiting for its jobs, so a thread that one was about to join is no leak.
        sanitizer = {"TSAN_OPTIONS": f"{os.environ.get('TSAN_OPTIONS', '')}:report_thread_leaks=0"}
        self.process = subprocess.Popen(
            # The suite may be run as a background job, which ignores SIGINT, or under nohup.
            ["setsid", "--ctty", "env", "--default-signal=INT,HUP", PROGRAM, *map(os.fspath, words)],
            stdin=self.far_end,
            stdout=self.far_end,
            stderr=self.far_end,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", **sanitizer, **(env or {})},
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        while self.read(0):
            continue
        os.close(self.fd)
        os.close(self.far_end)
        assert b"Sanitizer" not in self.raw and b"runtime error" not in self.raw, self.raw[-6000:].decode("latin-1")

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def read(self, seconds):
        data = os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], seconds)[0] else b""
        self.raw += data
        self.stream.feed(data)
        return data

    @property
    def lines(self):
        cells = self.screen.buffer
        return [
            "".join(cells[y][x].data for x in range(self.screen.columns)).rstrip() for y in range(self.screen.lines)
        ]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def rows(self):
        """The list's rows, which lie between the headings and the detail pane."""
        lines = self.lines[2:]
        end = next((i for i, line in enumerate(lines) if line.startswith(("─", "- ", "--"))), len(lines))
        return [line for line in lines[:end] if line]

    @property
    def names(self):
        return [row[2:].split("  ")[0] for row in self.rows]

    @property
    def current(self):
        return next((row[2:].split("  ")[0] for row in self.rows if row.startswith(">")), None)

    def row(self, name):
        return next((row for row, shown in zip(self.rows, self.names, strict=True) if shown == name), "")

    def cell(self, text):
        """The first character of some text on the screen, with its colour and attributes."""
        y = next(y for y, line in enumerate(self.lines) if text in line)
        return self.screen.buffer[y][self.lines[y].index(text)]

    def press(self, *keys):
        os.write(self.fd, "".join(keys).encode())
        return self

    def choose(self, key, text):
        """Opens a menu with a key, and picks the item that has the text."""
        self.press(key).shows(text, "Up and Down choose")
        first, wanted = (next(y for y, line in enumerate(self.lines) if mark in line) for mark in ("│ > ", text))
        return self.press(DOWN * (wanted - first), ENTER)

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while self.read(0) or not condition():
            assert time.monotonic() < deadline, f"it never came; the screen is:\n{self.text}"
            self.read(0.02)
        return self

    def shows(self, *texts):
        return self.until(lambda: all(text in self.text for text in texts))

    def hides(self, text):
        return self.until(lambda: text not in self.text)

    def says(self, name, verdict):
        return self.until(lambda: f"  {verdict}" in self.row(name) or self.row(name).endswith(f" {verdict}"))

    def is_on(self, name):
        return self.until(lambda: self.current == name)

    def lists(self, *names):
        return self.until(lambda: self.names == list(names))

    def ended(self):
        """Waits for the exit status, and checks that the terminal was given back."""
        self.until(lambda: self.process.poll() is not None)
        while self.read(0.05):
            continue
        assert termios.tcgetattr(self.far_end) == self.modes
        for mode in (b"?1049", b"?2004", b"?2026"):
            assert self.raw.rfind(b"\x1b[" + mode + b"l") >= self.raw.rfind(b"\x1b[" + mode + b"h")
        return self.process.returncode

    def quit(self):
        return self.press("q").ended()

    @property
    def farewell(self):
        """What was printed after the screen was given back."""
        return self.raw.rsplit(b"\x1b[?1049l", 1)[-1].decode()
