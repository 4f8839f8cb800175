"""A mount that hangs holds up neither the keys nor the other files."""

import termios

from support import gnu_list, write
from terminal import Terminal

FILES = {f"f{n}": str(n) for n in range(50)}


def test_files_that_hang(mount):
    files = FILES | {"a-hangs-read": "1", "b-hangs-open": "2"}
    with Terminal(mount(write("d", files | {"SHA256SUMS": gnu_list(files)}))) as term:
        term.shows("50 match", "2 pending", "Waiting for", "-hangs-").press("G").says("f49", "match")
        term.press("q").until(lambda: "2 files left unread" in term.farewell)
        assert termios.tcgetattr(term.far_end) == term.modes


def test_a_folder_that_hangs(mount):
    files = FILES | {"hangs-list/x": "1"}
    with Terminal(mount(write("d", files | {"SHA256SUMS": gnu_list(files)}))) as term:
        term.shows("Waiting for hangs-list").press("l").shows("Listing...").press("h", "?").shows("Keys")
        term.press("xq").until(lambda: "the listing unfinished" in term.farewell)
