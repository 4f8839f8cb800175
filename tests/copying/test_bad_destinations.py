"""Destinations that spoil, lose or refuse what is written, through tests/tools/badfs.c."""

import os
import subprocess
from pathlib import Path

import pytest
from copies import contents, copy, everything, has_staging, listed, replaced, results
from slow_mount import NoFuse, fuse_mount
from support import BUILD, PROGRAM, wait_until, write

PAGE = 4096
FILES = {"a.csv": b"id\n1\n", "q1/large.bin": b"large\n" * 100_000}


@pytest.fixture
def drive(tmp_path):
    """The folder "drive" is mounted, and "bad/stored" has what it really holds."""
    try:
        with fuse_mount(BUILD / "tests/tools/badfs", write("bad/stored", {}), tmp_path / "drive"):
            yield lambda flag: write("bad", {flag: ""})
    except NoFuse:
        pytest.skip("FUSE cannot be used here")


def test_spoiled_writes_are_caught_by_the_read_back(drive):
    spoiled = {"flipped": b"FLIP" * PAGE, "lost": b"LOSE" * PAGE, "q1/late": bytes(9_000_000) + b"FLIP" * PAGE}
    Path("drive/probe").write_bytes(spoiled["flipped"])
    assert Path("drive/probe").read_bytes() == spoiled["flipped"] != Path("bad/stored/probe").read_bytes()
    os.remove("drive/probe")
    listed("source", FILES | spoiled)
    result = copy("source", "drive", "good", code=1)
    assert results(result) == dict.fromkeys(FILES, ("match", "copied")) | dict.fromkeys(
        spoiled, ("mismatch", "differs")
    )
    assert result.files["lost"]["reason"].startswith("the copy is bad: what was read back from drive is not")
    assert set(contents("bad/stored")) == {*FILES, "SHA256SUMS"} and not has_staging("drive")
    assert contents("good") == contents("source")
    drive("sound")
    copy("source", "drive", code=0)
    assert contents("bad/stored") == contents("source")


def test_a_file_that_is_there_is_read_past_the_cache(drive):
    body = b"FLIP" * PAGE
    write("source", {"f": body})
    write("drive", {"f": body})
    assert results(copy("source", "drive", code=1)) == {"f": ("mismatch", "differs")}
    old = contents("bad/stored")
    assert results(copy("source", "drive", "--repair", code=1)) == {"f": ("mismatch", "differs")}
    assert contents("bad/stored") == old and not replaced("bad/stored")


@pytest.mark.parametrize("order", [["drive", "good"], ["good", "drive"], ["drive"]])
@pytest.mark.parametrize(("word", "error"), [(b"FULL", "No space left"), (b"PULL", "Input/output error")])
def test_a_full_or_pulled_drive_does_not_stop_the_other(drive, word, error, order):
    listed("source", FILES | {"q1/fatal": b"start\n" * 100_000 + word, "q2/small": word})
    result = copy("source", *order, code=2)
    assert error in result.files["q1/fatal"]["reason"] and "source" not in result.files["q1/fatal"]["reason"][:15]
    stored, source = contents("bad/stored"), contents("source")
    assert stored.items() <= source.items() and "q1/fatal" not in stored
    assert all(path in stored for path, status in result.statuses.items() if status == "match")
    assert len(order) == 1 or contents("good") == source
    Path("bad/pulled").unlink(missing_ok=True)
    drive("sound")
    copy("source", *order, code=0)
    assert contents("bad/stored") == source and not has_staging("bad/stored")


def test_too_little_space_is_refused_before_anything_is_written(drive):
    drive("small")
    write("source", {"one": b"1" * 700_000})
    with open("source/holes", "wb") as holes:
        holes.truncate(5_000_000)
    if os.stat("source/holes").st_blocks:
        os.remove("source/holes")
    result = copy("source", "drive/one", "drive/two", code=2)
    assert "too little space" in result.records[-1]["destinations"][1]["refused"] and os.listdir("drive") == ["one"]
    write("source", {"two": b"2" * 700_000})
    before = everything("bad/stored")
    assert "the copy needs 1.3 MiB, and 1.0 MiB is free" in copy("source", "drive/new", code=2).err
    assert everything("bad/stored") == before
    copy("source", "drive/one", code=0)


def test_names_that_the_file_system_takes_for_one_are_refused(drive):
    drive("fat")
    write("source", {"sub/Data.csv": "1", "sub/data.CSV": "2", "data.csv": "3"})
    result = copy("source", "drive/new/deep", code=2)
    assert "names collide there" in result.err and "sub/Data.csv and sub/data.CSV" in result.err
    assert not os.listdir("bad/stored")
    copy("source", "drive", "--exclude", "*.CSV", code=0)
    write("other", {"DATA.csv": "4"})
    assert results(copy("other", "drive", code=1)) == {"DATA.csv": ("mismatch", "differs")}


def test_where_there_are_no_links_or_modes_notices_say_so(drive):
    drive("fat")
    source = write("source", {"sub/a": "1", "read-only": "2"})
    (source / "read-only").chmod(0o444)
    os.symlink("sub/a", source / "to-file")
    os.symlink("..", source / "sub/to-folder")
    assert "read-only" in copy("source", "drive", "good", code=0).notices["not-copied"]
    result = copy("source", "drive", "good", code=0)
    assert sorted(result.notices["not-copied"]) == ["sub/to-folder", "to-file"] and "is good" not in result.conclusion
    assert contents("bad/stored") == {"sub/a": b"1", "read-only": b"2", "to-file": b"1"}
    assert contents("good") == contents("source")


def test_no_file_has_its_name_before_it_is_read_back(drive):
    """Meanwhile another copy comes and goes, and must not take this one's staged files for leftovers."""
    drive("stall")
    listed("source", FILES)
    with subprocess.Popen([PROGRAM, "copy", "-q", "source", "drive"]) as process:
        try:
            wait_until(lambda: sum(p.stat().st_size for p in Path("bad/stored").glob(".*/.*/.part-*")) > 600_000)
            assert not contents("bad/stored")
            Path("nothing/empty").mkdir(parents=True)
            copy("nothing", "drive", code=3)
        finally:
            os.remove("bad/stall")
    assert process.returncode == 0 and contents("drive") == contents("source") and not has_staging("drive")
