"""Archives as folders in the browser."""

import json
import os
import random
from pathlib import Path

import pytest
from archives import tar_gz_of, with_list, zip_of
from support import digest, gnu_list, write
from terminal import DOWN, ENTER, TAB, Terminal, pasted

FILES = {"a.csv": "1\n", "b.csv": "2\n", "sub/c.csv": "3\n"}
GOOD = zip_of(with_list(FILES))
INSIDE = ["sub/", "a.csv", "b.csv", "SHA256SUMS"]


@pytest.mark.parametrize("name, pack", [("drop.zip", zip_of), ("drop.tar.gz", tar_gz_of)])
def test_enter_opens_an_archive_and_going_up_leaves_it(name, pack):
    archive = pack({**with_list(FILES), "b.csv": "9\n"})
    with Terminal(write("d", with_list({"before": "x", name: archive}))) as term:
        term.shows("The delivery is good").press(DOWN).is_on(name).press(ENTER).lists(*INSIDE)
        term.says("a.csv", "match").says("b.csv", "mismatch").shows(f"In {name}: The delivery is NOT good")
        assert f"d/{name}" in term.lines[0]
        term.press("n").is_on("b.csv").shows(digest("9\n"))
        term.press("g", ENTER).says("c.csv", "match").press("h").is_on("sub/")
        term.press("h").is_on(name).shows("The delivery is good: all 2 files match")
        assert term.quit() == 1
        assert f"d/{name}: 2 match, 1 mismatch" in term.farewell


def test_good_members_do_not_speak_for_the_folder_around_them():
    with Terminal(write("d", {"drop.zip": GOOD, "loose": "x"})) as term:
        term.says("drop.zip", "no checksum").press(ENTER).shows("In drop.zip: The delivery is good: all 3 files")
        term.press("h").shows("Nothing was verified")
        assert term.quit() == 3


def test_an_archive_that_failed_is_never_called_good():
    with Terminal(write("d", {"drop.zip": GOOD, "drop.zip.sha256": digest("another")})) as term:
        term.says("drop.zip", "mismatch").press(ENTER).says("a.csv", "match").shows("own verdict is mismatch")
        term.choose("e", "can open again").press(ENTER).shows("Exported 3 files")
        assert term.quit() == 1
        assert b"is good" not in term.raw
    assert json.loads(next(Path().glob("*report.jsonl")).read_text().splitlines()[-1])["whole"] is False


def test_archives_in_archives_and_typed_places():
    write("d", {"outer.tar.gz": tar_gz_of({"2031/inner.zip": GOOD})})
    with Terminal("d") as term:
        term.is_on("outer.tar.gz").press("o", "outer.tar.gz/2031/", ENTER).lists("inner.zip")
        term.says("inner.zip", "no checksum").press(ENTER).shows("In inner.zip: The delivery is good")
        term.press("o", "su", TAB).shows("Go to: sub/").press("c.csv", ENTER).is_on("c.csv")
        term.press("o", "../..", ENTER).lists("inner.zip")
        term.press("h").lists("2031/").press("h").lists("outer.tar.gz")


def test_going_up_from_a_link_to_an_archive_returns_to_the_link():
    write("d", {"old/drop.zip": GOOD})
    os.symlink("old/drop.zip", "d/latest.zip")
    with Terminal("d") as term:
        term.says("latest.zip", "no checksum").press(DOWN, ENTER).lists(*INSIDE)
        term.press("r").shows("is good").press("h").is_on("latest.zip")


def test_what_cannot_be_opened_says_why():
    cut = tar_gz_of(with_list({"a": "1", "b": random.Random(1).randbytes(200_000)}))[:100_000]
    with Terminal(write("d", {"cut.tar.gz": cut, "empty.zip": ""})) as term:
        term.says("empty.zip", "no checksum").press("G", ENTER).shows("the file is empty")
        term.press("g", ENTER).shows("error: ", "In cut.tar.gz: The delivery is NOT verified")
        assert term.quit() == 2


def test_paste_and_export_inside():
    write("d", {"drop.zip": zip_of(FILES)})
    with Terminal("d/drop.zip/", size=(160, 24)) as term:
        term.says("b.csv", "no checksum").press(pasted(gnu_list({"b.csv": "2\n"}, "md5"))).says("b.csv", "match")
        term.press("t").shows("only from local files")
        term.press("e", ENTER, os.path.abspath("d/drop.zip/list"), ENTER).shows(
            "nothing can be written into an archive"
        )
        term.press("e", ENTER).shows("drop.zip-SHA256SUMS").press(ENTER).shows("Exported 3 files")
    assert Path("drop.zip-SHA256SUMS").read_text() == gnu_list(FILES) and os.listdir("d") == ["drop.zip"]


@pytest.mark.parametrize("in_place", [False, True])
def test_an_archive_that_is_changed_after_it_was_read_is_not_good(in_place):
    write("d", {"drop.zip": GOOD})
    with Terminal("d/drop.zip") as term:
        term.shows("is good")
        if not in_place:
            os.remove("d/drop.zip")
        write("d", {"drop.zip": zip_of({**with_list(FILES), "a.csv": "9\n"})})
        assert term.quit() == 2
        assert "is good" not in term.farewell
