"""b shows the changes between two lists, and U refreshes one."""

import os
from pathlib import Path

from support import digest, gnu_list, write
from terminal import ENTER, ESCAPE, Terminal

FILES = {"edited": "1", "rotten": "2", "sound": "3"}


def age(seconds, *names):
    for name in names:
        os.utime(Path("d", name), (0, Path("d", name).stat().st_mtime - seconds))


def test_the_older_of_two_marked_lists_is_the_old_one():
    write("d", {"a.sha256": gnu_list({"new\x1b": "1"}), "b.sha256": gnu_list({"old": "1"}), "c.md5": "0" * 32})
    age(100, "b.sha256")
    with Terminal("d") as term:
        term.says("old", "missing").press("/.sha", ENTER).lists("a.sha256", "b.sha256").press("  ").shows(
            "b diff"
        ).press("b")
        term.shows("From b.sha256 to a.sha256", "1 file differs.", "renamed   old -> new\\x1b")
        term.press(ESCAPE).hides("differs.").press(ESCAPE).shows("c.md5")


def test_a_refresh_asks_with_its_changes_and_keeps_rot_out():
    write("d", FILES | {"edited": "one", "rotten": "9", "SHA256SUMS": gnu_list(FILES)})
    age(200, "rotten", "sound")
    age(100, "SHA256SUMS")
    with Terminal("d") as term:
        term.says("edited", "mismatch").press("jj").is_on("SHA256SUMS")
        term.press("U").shows("Write these changes?", "changed   edited", "kept      rotten").press("jx", ENTER)
        term.hides("Write these changes?")
        assert Path("d/SHA256SUMS").read_text() == gnu_list(FILES)
        term.press("U").shows("Write these changes?").press("y").shows("The list was refreshed")
        assert Path("d/SHA256SUMS").read_text() == gnu_list(FILES | {"edited": "one"})
        term.says("edited", "match").says("rotten", "mismatch")
        term.press("U").shows("may have rotted", "any other key closes")


def test_closing_the_dialog_stops_the_reading_and_frees_the_list():
    write("d", {"big": "x" * 5_000_000, "SHA256SUMS": gnu_list({"big": ""})})
    with Terminal("d", "--bwlimit", "100k") as term:
        term.says("SHA256SUMS", "checksum file").press("G", "U").shows("Reading every file").press(ESCAPE)
        term.hides("Reading every file")
        write("d", {"big": ""})
        term.press("U").shows("No changes.")


def test_a_table_is_refreshed_by_the_columns_that_it_was_read_with():
    def table(files):
        return "MD5;File Name\r\n" + "".join(f"{digest(body, 'md5')};{name}\r\n" for name, body in files.items())

    write("d", {"a.txt": "1", "b.txt": "2", "manifest.csv": table({"a.txt": "1"})})
    with Terminal("d") as term:
        term.says("a.txt", "match").press("G", "U").shows("added     b.txt").press("y").says("b.txt", "match")
    assert Path("d/manifest.csv").read_bytes().decode() == table({"a.txt": "1", "b.txt": "2"})
