"""The browser's two row dialogs."""

import base64
import gzip
import os
import re
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import BUILD, digest, tool, write
from terminal import ENTER, ESCAPE, LEFT, PAGE_DOWN, PAGE_UP, RIGHT, TAB, Terminal, pasted

JANUARY = "id,name,city,seen\n01,Ada,Lyon,x\n02,Bo,Graz,x\n03,Cy,Porto,x\n"
FEBRUARY = "id,name,city,seen\n01,Ada,Turin,y\n02,Bo,Graz,y\n04,Di,Leeds,y\n"


@contextmanager
def browsing(files, **options):
    """Files listed later are newer."""
    write("d", files)
    for number, name in enumerate(files):
        os.utime(Path("d", name), (number, number))
    with Terminal("d", **options) as term:
        for name in files:
            term.says(name, "no checksum")
        yield term


@pytest.fixture
def checksums():
    with browsing({"jan.csv": JANUARY}) as term:
        yield term.press("t").shows("Checksum the rows of jan.csv", md5("01AdaLyonx"))


@pytest.fixture
def changes():
    with browsing({"jan.csv": JANUARY, "feb.csv": FEBRUARY}) as term:
        yield term.press("  d").shows("Changes from jan.csv to feb.csv", "Tick the fields that identify a row")


def md5(text):
    return digest(text, "md5")


def run_copied_command(term):
    term.press("y").shows("Copied the command")
    command = base64.b64decode(re.findall(rb"\x1b\]52;c;(.*?)\a", term.raw)[-1])
    return tool("bash", "-c", command + b"; test $? -lt 2", env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})


def test_ticks_choose_the_fields_and_their_order(checksums):
    checksums.shows("Fields: all").press("G ").shows(md5("01AdaLyon"), "--fields id,name,city")
    checksums.press("a").shows("Fields: all").press("a").shows("Tick the fields to hash")
    checksums.press("k g ").shows(md5("Lyon01"), "[2] id", "[1] city", "--fields city,id")
    checksums.press(RIGHT).shows(md5("Lyon1"), "--column id:integer")


def test_the_preview_follows_each_setting(checksums):
    checksums.press(TAB, RIGHT).shows(digest("01AdaLyonx", "sha1"), "--type sha1")
    checksums.press(LEFT * 4).shows(str(zlib.crc32(b"01AdaLyonx"))).press(RIGHT * 3, "j", ENTER)
    checksums.shows("-".join(map(str, bytes.fromhex(md5("01AdaLyonx")))), "--result-type string")
    checksums.press(LEFT, "j", ENTER, "<").shows(md5("<01AdaLyonx"))
    checksums.press(ENTER, "j", ENTER, pasted("|"), ENTER, "j", ENTER, ">", ENTER).shows(md5("<01|Ada|Lyon|x>"))
    checksums.press(ENTER, "?").shows(md5("<01|Ada|Lyon|x?")).press(ESCAPE).shows(md5("<01|Ada|Lyon|x>"))


def test_the_file_is_what_the_command_gives(checksums):
    checksums.press(" ", TAB, "jjj", ENTER, "'$(x)", ENTER).shows(md5("Ada'$(x)Lyon'$(x)x"))
    expected = run_copied_command(checksums)
    checksums.press("w").shows("Write to: jan-checksums.csv").press(ENTER).shows("Wrote d/jan-checksums.csv")
    assert Path("d/jan-checksums.csv").read_bytes() == expected
    checksums.press(TAB, "a", "w", ENTER).shows("exists. Replace it?").press(ENTER).shows("w write")
    assert Path("d/jan-checksums.csv").read_bytes() == expected
    checksums.press("w", ENTER).shows("Replace it?").press("y").shows("Wrote")
    assert md5("01'$(x)Ada'$(x)Lyon'$(x)x") in Path("d/jan-checksums.csv").read_text()
    checksums.press("q").hides("Settings").shows("jan.csv")


def test_odd_names_stay_text():
    with browsing({"it's.csv.gz": gzip.compress(b'a;b;"a,b";"c\x1b[2J"\n1;2;3;"\x1b]0;x\a"\n')}) as term:
        term.press("t").shows("Fields: all").press("G k ").shows(md5("12"))
        assert run_copied_command(term).endswith(f";{md5('12')}\n".encode())
        term.press("j ").shows(md5("12\x1b]0;x\a"))
        term.press("w").shows("it's-checksums.csv").press(ESCAPE).shows("w write")
        assert run_copied_command(term).endswith((md5("12\x1b]0;x\a") + "\n").encode())
        assert b"\x1b]0;x" not in term.raw


def test_a_bad_row_beyond_the_preview_leaves_no_file():
    with browsing({"t.csv": "a,b\n" + "1,2\n" * 500 + "3\n"}) as term:
        term.press("t").shows(md5("12")).press("w", ENTER).shows("Nothing was written", "line 502")
        assert os.listdir("d") == ["t.csv"]


def test_a_value_of_another_type_is_named(checksums):
    checksums.press("j", RIGHT).shows("line 2, column 2 (name)").press(LEFT).shows(md5("01AdaLyonx"))


def test_another_encoding():
    with browsing({"t.csv": "Größe\nZürich\n".encode("cp1252")}) as term:
        term.press("t").shows("not UTF-8").press(" w").shows("Tick a field first").press(TAB, "G", RIGHT)
        term.shows("Größe", md5("Zürich"), "--encoding windows-1252")


def test_the_keys_say_what_they_need():
    with Terminal(write("d", {"sub/a.csv": JANUARY})) as term:
        term.is_on("sub/").press("t").shows("Put the cursor on a CSV file").press("d").shows("Mark two CSV files")


def test_counts_and_changed_rows(changes):
    changes.press(" ").shows("1 new, 2 changed, 1 deleted, 0 unchanged", 'city was "Lyon", seen was "x"')
    changes.press("Gi").shows("1 new, 1 changed, 1 deleted, 1 unchanged", "--key id --ignore seen")
    changes.shows("changed  01,Ada,Turin,y", "new      04,Di,Leeds,y", "deleted  03,Cy,Porto,x")
    expected = run_copied_command(changes)
    changes.press("w", ENTER).shows("Wrote d/feb-changes.csv")
    assert Path("d/feb-changes.csv").read_bytes() == expected
    changes.press(TAB, ENTER).shows("Changes from feb.csv to jan.csv", "new      03,Cy,Porto,x")


def test_a_poor_key_is_explained(changes):
    changes.press("G ").shows("line 2 and line 3 have a duplicate key").press(" k ").shows("would delete 2 of 3")
    changes.press(TAB, "j", ENTER).shows("2 new, 1 changed, 2 deleted", "--max-deleted 100%")


def test_many_changes_scroll():
    files = {f"{side}.csv": "id,v\n" + "".join(f"{n},{side}\n" for n in range(2000)) for side in "ab"}
    with browsing(files) as term:
        term.press("  d").shows("Tick the").press(" ").shows("2,000 changed", "changed  0,b")
        term.press(PAGE_DOWN * 410).shows("changed  999,b", "There are more").press(PAGE_UP).hides("There are more")


def test_any_size_of_terminal(checksums):
    for size in [(1, 1), (12, 4), (20, 7), (30, 10), (200, 60)]:
        checksums.resize(*size)
        checksums.press(TAB).until(lambda: checksums.read(0.05) == b"")
    checksums.shows(md5("03CyPortox"), "Encoding")


def test_a_file_with_no_quoting_and_a_trailer():
    with browsing({"t.csv": 'id|name\n1|"Big Joe\n2|Al\n3|3"\nTRAILER|3\n'}) as term:
        term.press("t").shows("Problem", "--no-quotes").press(TAB + "Gkkk" + RIGHT).shows("looks like a trailer")
        term.press("k" + RIGHT).shows("--no-quotes --skip-trailer", md5('33"'))
        assert run_copied_command(term).decode().endswith(md5('33"') + "\n")


def test_writing_through_a_link_names_its_target(checksums):
    Path("far").write_text("old")
    os.symlink(os.path.abspath("far"), "out")
    checksums.press("w").shows("Write to:").press("\x15" + os.path.abspath("out") + ENTER).shows("out is a link to")
    checksums.press("y").shows("Wrote")
    assert Path("out").is_symlink() and md5("01AdaLyonx") in Path("far").read_text()
