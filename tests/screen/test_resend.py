"""The key R, and what the other keys do with a resent file."""

from pathlib import Path

import pytest
from archives import with_list, zip_of
from support import gnu_list, sumsight, write
from terminal import ENTER, ESCAPE, Terminal

FILES = {"a.csv": "id\nfirst\n", "b.csv": "id\nsecond\n", "sub/c.csv": "id\nthird\n"}


def damaged(folder="d"):
    write("r", {"a.csv": FILES["a.csv"], "sub/c.csv": FILES["sub/c.csv"]})
    return write(folder, {"a.csv": "id\nwrong\n", "b.csv": FILES["b.csv"], "SHA256SUMS": gnu_list(FILES)})


@pytest.fixture
def term():
    with Terminal(damaged(), "--resend", "r", size=(100, 30)) as opened:
        yield opened.shows("The delivery is good")


def test_a_resend_is_added_kept_and_dropped():
    with Terminal(damaged(), size=(100, 30)) as term:
        term.shows("NOT good").press("R").shows("Resend for d:").press("../nowhere", ENTER).shows("cannot open")
        term.press("R", "../r", ENTER).says("a.csv", "match, resent")
        term.shows("The delivery is good: all 3 files match. 2 files came from the resend.")
        term.press("/a.csv", ENTER).shows("resent: /").press(ESCAPE, "r").says("a.csv", "match, resent")
        term.press("R", ENTER).says("a.csv", "mismatch")
        assert term.quit() == 1


def test_on_a_mount_it_is_for_the_delivery_on_screen():
    damaged("mount/one")
    damaged("mount/two")
    with Terminal("mount", size=(100, 30)) as term:
        term.shows("NOT good").is_on("one/").press(ENTER).says("a.csv", "mismatch")
        term.press("R").shows("Resend for one:").press("../../r", ENTER).shows("The delivery is good")
        term.press("h").is_on("one/").shows("The delivery is NOT good")


def test_the_resent_bytes_are_the_ones_shown(term):
    term.press("/a.csv", ENTER).lists("a.csv").press(ENTER).shows("first").press(ESCAPE).lists("a.csv")
    term.press("t").shows("first")


def test_rows_are_compared_with_the_resent_copy():
    files = {"a.csv": "id,city\n1,Lyon\n2,Graz\n", "b.csv": "id,city\n1,Turin\n2,Graz\n"}
    write("d", with_list(files) | {"a.csv": files["b.csv"]})
    with Terminal("d", "--resend", write("r", {"a.csv": files["a.csv"]}), size=(100, 30)) as term:
        term.shows("is good").is_on("a.csv").press("  d").shows("[ ] city").press(" ")
        term.shows("0 new, 1 changed, 0 deleted, 1 unchanged", "r/a.csv")


def test_the_ledger_records_the_resent_copy(term):
    term.press("L").shows("Record 3 matching files").press("acme", ENTER).shows("Create one?").press("y")
    assert term.shows("Recorded 3 files").quit() == 0
    with Terminal("r", size=(100, 30)) as again:
        again.until(lambda: "taken" in again.row("a.csv"))
    with Terminal("d", size=(100, 30)) as again:
        again.says("a.csv", "mismatch").until(lambda: "taken" in again.row("b.csv"))
        assert "taken" not in again.row("a.csv")


def test_exports_cover_the_resent_files(term):
    term.choose("e", "sha256sum").press("../ours", ENTER).shows("Exported")
    assert gnu_list(FILES) in Path("ours").read_text()
    term.choose("e", "can open again").press("../saved.jsonl", ENTER).shows("saved.jsonl").until(
        Path("saved.jsonl").exists
    )
    with Terminal("saved.jsonl", size=(100, 30)) as again:
        again.says("a.csv", "match, resent").shows("2 files came from the resend")


@pytest.mark.parametrize("change", [{"sub/c.csv": "changed"}, {"sub/late.csv": "new"}])
def test_a_change_in_the_resend_withdraws_the_result(term, change):
    write("r", change)
    assert term.quit() == 2
    assert "good" not in sumsight("history", "d").out.splitlines()[0]


def test_a_resent_archive_that_failed_is_not_good_inside():
    write("d", {"x.zip": "cut", "SHA256SUMS": gnu_list({"x.zip": "something else"})})
    write("r", {"x.zip": zip_of(with_list({"m.csv": "1"}))})
    with Terminal("d", "--resend", "r", size=(100, 30)) as term:
        term.says("x.zip", "mismatch, resent").press("G").is_on("x.zip").press(ENTER).says("m.csv", "match")
        term.shows("In x.zip").until(lambda: "good:" not in term.text or "NOT good" in term.text)
        term.press("h").says("x.zip", "mismatch, resent")
