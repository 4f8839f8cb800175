"""A mount that hangs holds up neither the keys nor the other files."""

import os
import termios
from contextlib import contextmanager

from support import gnu_list, sumsight, write
from terminal import ENTER, Terminal

FILES = {f"f{n}": str(n) for n in range(50)}


@contextmanager
def browsing(place):
    """The kernel does not let a process end while the mount owes it an answer."""
    with Terminal(place) as term:
        try:
            yield term
        finally:
            write(".", {"wake": ""})


def test_files_that_hang(mount):
    files = FILES | {"a-hangs-read": "1", "b-hangs-open": "2"}
    with browsing(mount(write("d", files | {"SHA256SUMS": gnu_list(files)}))) as term:
        term.shows("50 match", "2 pending", "Waiting for", "-hangs-").press("G").says("f49", "match")
        term.press("q").until(lambda: "2 files left unread" in term.farewell)
        assert termios.tcgetattr(term.far_end) == term.modes


def test_a_folder_that_hangs(mount):
    files = FILES | {"hangs-list/x": "1"}
    with browsing(mount(write("d", files | {"SHA256SUMS": gnu_list(files)}))) as term:
        term.shows("Waiting for hangs-list").press("?").shows("Type to filter").press("?")
        term.shows("50 match", "2 error", "Waiting for hangs-list", "does not answer")
        write(".", {"wake": ""})
        term.shows("is good: all 51 files")


def test_a_checksum_file_that_hangs(mount):
    files = FILES | {"SHA256SUMS": gnu_list(FILES), "hangs-read.md5": gnu_list({"f1": "other"}, "md5")}
    with browsing(mount(write("d", files))) as term:
        term.shows("50 match", "1 error", "Waiting for hangs-read.md5")
        write(".", {"wake": ""})
        term.shows("49 match", "NOT good")


def test_what_cannot_be_examined_again_is_no_success(mount):
    with browsing(mount(write("d", FILES | {"SHA256SUMS": gnu_list(FILES)}))) as term:
        term.shows("is good")
        write(".", {"stall": ""})
        term.choose("e", "can open again").press(os.path.abspath("saved"), ENTER).shows("Exported")
        assert "Not confirmed" in sumsight("merge", "saved", code=3).out
        term.press("q").until(lambda: "Not confirmed: 50 files match" in term.farewell)
        write(".", {"wake": ""})
        assert term.ended() == 3
