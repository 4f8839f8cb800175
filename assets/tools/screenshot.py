"""Runs the browser on the demo delivery, and puts its screen in the README's picture and in the manual.

Usage: /usr/bin/python3 assets/tools/screenshot.py
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from html import escape
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path += [str(ASSETS.parent / "tests"), str(ASSETS.parent / "tests/screen")]

from terminal import ENTER, ESCAPE, Terminal  # noqa: E402

COLUMNS, LINES, WIDTH, HEIGHT, MARGIN = 140, 24, 9, 19, 10
MANUAL_COLUMNS = 106  # too few for the preview
INK, PAPER = "#d8dadf", "#1b1d22"


def draw_run(x: int, y: int, cells: list[Any]) -> str:
    """Every character is given its place, so that the picture holds in any font."""
    style, left, top = cells[0], MARGIN + x * WIDTH, MARGIN + y * HEIGHT
    ink = INK if style.fg == "default" else f"#{style.fg}"
    block = f'<rect x="{left}" y="{top}" width="{len(cells) * WIDTH}" height="{HEIGHT}" fill="{ink}"/>'
    shown = [(left + i * WIDTH, cell.data) for i, cell in enumerate(cells) if cell.data != " "]
    if style.data == "█" or not shown:
        return block if shown or style.reverse else ""
    looks = ' font-weight="bold"' * style.bold + ' text-decoration="underline"' * style.underscore
    places, text = " ".join(str(at) for at, _ in shown), escape("".join(letter for _, letter in shown))
    letters = f'<text x="{places}" y="{top + 14}" fill="{PAPER if style.reverse else ink}"{looks}>{text}</text>'
    return block + letters if style.reverse else letters


def picture(screen: Any) -> str:
    size = f'width="{COLUMNS * WIDTH + 2 * MARGIN}" height="{LINES * HEIGHT + 2 * MARGIN}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', f'<rect {size} rx="6" fill="{PAPER}"/>']
    for y in range(LINES):
        x = 0
        for _, run in groupby((screen.buffer[y][at] for at in range(COLUMNS)), key=itemgetter(slice(1, None))):
            cells = list(run)
            parts.append(draw_run(x, y, cells))
            x += len(cells)
    return "\n".join([*filter(None, parts), "</svg>\n"])


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        delivery = shutil.copytree(ASSETS / "demo", Path(home) / "deliveries/acme")
        os.environ.pop("NO_COLOR", None)
        environment = {"HOME": home, "XDG_STATE_HOME": f"{home}/state", "LC_ALL": "C.UTF-8"}
        with Terminal(delivery, size=(COLUMNS, LINES), env=environment) as term:
            term.shows("NOT good").press("/notes", ENTER).is_on("notes.txt").press("w", "not data", ENTER)
            term.shows("Waived 1 file").press(ESCAPE).shows("west.csv").press("Gk").is_on("south.csv").shows("units")
            term.until(lambda: all(re.search("text|folder|HTML|missing", row) for row in term.rows[:11]))
            (ASSETS / "screen.svg").write_text(picture(term.screen))
            term.resize(MANUAL_COLUMNS, LINES)
            term.hides("units").shows("q quit", "1 other file is waived")
            capture = f"<!-- screen -->\n```\n{term.text}\n```\n<!-- /screen -->"
    manual = ASSETS / "docs/browser.md"
    manual.write_text(re.sub("<!-- screen -->.*<!-- /screen -->", lambda _: capture, manual.read_text(), flags=re.S))


if __name__ == "__main__":
    main()
