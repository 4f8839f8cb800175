"""The browser certifies only what it has read, and only as it still is."""

import html
import os
import random
import shutil
from pathlib import Path

import pytest
from support import SOURCE, gnu_list, scale, sumsight, tool, write
from terminal import DOWN, END, ENTER, ESCAPE, HOME, PAGE_DOWN, PAGE_UP, UP, Terminal, mouse, pasted

FILES = {"a": "1", "sub/c": "3"}


def delivery():
    return write("d", FILES | {"SHA256SUMS": gnu_list(FILES)})


def test_a_folder_that_was_never_entered_is_told():
    with Terminal(cwd=write(delivery(), {"sub/c": "x"})) as term:
        term.says("a", "match").shows("Not finished").choose("e", "for people").press("../page", ENTER, "y").shows(
            "Exported"
        )
        term.choose("e", "can open again").press("../saved", ENTER, "y").shows("saved")
        assert term.quit() == 3
    conclusion = "Not finished: 1 file matches. Not checked: 1 folder left unread (sub), with 1 listed file."
    assert "1 file and 1 folder left unread" in term.farewell and conclusion in term.farewell
    assert (
        conclusion in html.unescape(Path("page").read_text()) and conclusion in sumsight("merge", "saved", code=3).out
    )


def test_entering_every_folder_makes_the_check_whole():
    with Terminal(cwd=delivery()) as term:
        term.says("a", "match").press("l").shows("The delivery is good: all 2 files match.")
        assert term.quit() == 0


def replace_folder():
    os.rename("d", "old")
    shutil.copytree("old", "d")


CHANGES = {
    "changed": lambda: write("d", {"sub/c": "x"}),
    "removed": lambda: os.remove("d/sub/c"),
    "added": lambda: write("d", {"sub/new": "n"}),
    "added-folder": lambda: write("d", {"more/new": "n"}),
    "list-grew": lambda: write("d", {"SHA256SUMS": gnu_list(FILES | {"z": "z"})}),
    "outside-list-grew": lambda: write(".", {"mail": gnu_list(FILES | {"z": "z"})}),
    "folder-replaced": replace_folder,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("exports", [False, True])
def test_what_changes_afterwards_is_not_certified(change, exports):
    with Terminal(delivery(), "--sums", write(".", {"mail": gnu_list(FILES)}) / "mail") as term:
        term.shows("is good")
        CHANGES[change]()
        if exports:
            term.choose("e", "for people").press(os.path.abspath("page"), ENTER).shows("Exported", "NOT verified")
            assert "NOT verified" in Path("page").read_text() and " since " in Path("page").read_text()
        assert term.quit() == 2 and "NOT verified" in term.farewell


def test_a_change_in_the_source_of_a_comparison():
    tool("cp", "-r", delivery(), "source")
    with Terminal("d") as term:
        term.shows("is good").press("C", "../source", ENTER).shows("The copy is good")
        write("source", {"sub/c": "x"})
        assert term.quit() == 2


def test_our_own_exports_are_no_news():
    with Terminal(delivery()) as term:
        term.shows("is good").choose("e", "for people").press("report.html", ENTER).shows("Exported")
        term.choose("e", "can open again").press("report.jsonl", ENTER).shows("report.jsonl")
        term.shows("Exported")
        assert term.quit() == 0
    assert "The delivery is good" in sumsight("merge", "d/report.jsonl", code=0).out


def test_a_report_on_part_of_the_delivery():
    with Terminal(delivery()) as term:
        term.shows("is good").press("l").says("c", "match").choose("e", "can open again").press(
            "../../saved", ENTER
        ).shows("Exported")
    assert sumsight("merge", "saved", code=0).out.endswith("1 file read. Not checked: any other file.\n")


def test_a_report_made_before_the_end():
    os.truncate(write(delivery(), {"huge": "", "huge.md5": "0" * 32}) / "huge", 200 << 30)
    with Terminal("d", "--bwlimit", "10M") as term:
        term.shows("2 match").choose("e", "can open again").press("../saved", ENTER, "y").shows("Exported")
    merged = sumsight("merge", "saved", "--format", "jsonl", code=3)
    assert merged.statuses["huge"] == "skipped" and "1 file left unread" in merged.conclusion


# Esc closes whatever is open. The blank after it keeps it from starting a longer key.
CLOSE = ESCAPE + "\0"
KEYS = [*"jkgGlhpnNs.iI vraS?eyPMtd=x5%yuDX\tVzH|!wAKRLJb:$0fF", ENTER, ENTER, ENTER, CLOSE, CLOSE]
KEYS += [UP, DOWN, HOME, END, PAGE_UP, PAGE_DOWN, PAGE_DOWN, mouse(0, 4), mouse(65, 6)]
KEYS += [pasted("0" * 32), pasted("0" * 32 + "  east.csv"), pasted(gnu_list({"east.csv": "1", "new.csv": "2"}))]
# A slash in a prompt could name a place outside the test's folder, so it is typed only where none is open.
KEYS += [
    CLOSE * 2 + keys for keys in ("/", "/\te", "m" + CLOSE, "wreason\r", "Cq1\r", "Rq1\r", "oq1\r", "cSHA256SUMS\r")
]


def test_page_down_and_q_in_one_write():
    with Terminal(SOURCE / "assets/demo") as term:
        assert term.shows("NOT good").press(PAGE_DOWN, "q").ended() == 1


@pytest.mark.parametrize("seed", range(scale(12, 500)))
def test_bursts_of_keys(seed):
    """Under the sanitizers, leaving also checks for leaks."""
    chance = random.Random(seed)
    place = Path("x/" * 30, "demo")  # so that going up never leaves this test's own folder
    tool("chmod", "-R", "u+w", shutil.copytree(SOURCE / "assets/demo", place))
    size = chance.choice([(80, 24), (40, 9), (160, 50)])
    with Terminal(place, size=size, env={"PAGER": "true", "SHELL": "true"}) as term:
        term.shows("mismatch" if seed % 2 else "sumsight")
        for _ in range(6):
            term.press(*chance.choices(KEYS, k=chance.randint(1, 40))).read(0.03)
        # Keys that come while a pager or a shell has the terminal are theirs, so these may be needed again.
        term.until(lambda: term.process.poll() is not None or not term.press(CLOSE * 4, "q"))
        assert term.ended() in (1, 2, 3) and "left unread" in term.farewell
