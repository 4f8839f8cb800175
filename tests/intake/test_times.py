"""Times cause reads and waits, and never show that a file is known."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from intake.feeds import LAST_MONTH, outcomes, set_time
from support import digest, gnu_list, wait_until

DAY = 86400


def with_md5(name, content):
    return {name: content, f"{name}.md5": digest(content, "md5")}


def fetched(feed, *more):
    return feed.run(*more, code=0).summary["bytes_fetched"]


@pytest.mark.parametrize("later", [20, DAY, -DAY])
def test_an_overwrite_of_the_same_size_is_read(any_source, later):
    feed = any_source
    feed.put(with_md5("latest.csv", "monday"))
    feed.run(code=0)
    feed.put({"latest.csv": "friday"}, LAST_MONTH + later)
    assert feed.take(code=1) == {"latest.csv": "rejected"}
    feed.put({"latest.csv.md5": digest("friday", "md5")})
    assert feed.take(code=0) == {"latest.csv": "new"} and fetched(feed) == 0


def test_a_touched_file_is_read_once(feed):
    feed.put(with_md5("a", "alpha"))
    feed.run(code=0)
    set_time(feed.vendor / "a", LAST_MONTH + 1)
    assert [fetched(feed), fetched(feed)] == [5, 0] and list(feed.delivered()) == ["a"]


@pytest.mark.parametrize("start", [LAST_MONTH, 1000 * DAY - 1800], ids=["recent", "old"])
@pytest.mark.needs("a clock that moves")
def test_a_moved_clock_causes_no_read_and_hides_no_change(any_source, start):
    feed = any_source
    feed.put(with_md5("a", "alpha") | with_md5("b", "bravo") | {"waits": "w"}, start)
    feed.run(code=3)
    for shift in (3600, -7200):
        for path in feed.vendor.iterdir():
            set_time(path, path.stat().st_mtime + shift)
        assert feed.run(*feed.notify, code=3).summary["bytes_fetched"] == 0 and not feed.told()
    for path in feed.vendor.iterdir():
        set_time(path, path.stat().st_mtime + 3600)
    feed.put({"a": "ALPHA"}, LAST_MONTH + DAY)
    assert feed.take(code=1)["a"] == "rejected"


@pytest.mark.parametrize("added_to_list", [None, "", "\n"])
def test_a_job_that_rewrites_every_file_is_no_clock(feed, added_to_list):
    files = {"a": "alpha", "b": "bravo"}
    feed.put({**files, "SHA256SUMS": gnu_list(files)})
    feed.run(code=0)
    feed.put({"a": "ALPHA", "b": "BRAVO"}, LAST_MONTH + DAY)
    if added_to_list is not None:
        feed.put({"SHA256SUMS": gnu_list(files) + added_to_list}, LAST_MONTH + DAY)
    assert feed.take(code=1) == {"a": "rejected", "b": "rejected"}


def test_nor_is_one_that_writes_the_stale_checksum_again(feed):
    feed.put(with_md5("a", "alpha"))
    feed.run(code=0)
    feed.put({**with_md5("a", "alpha"), "a": "ALPHA"}, int(time.time()))
    assert feed.take(code=1) == {"a": "rejected"}


def test_with_no_checksum_any_new_time_is_read(feed):
    feed.put({"a": "alpha", "b": "bravo", **with_md5("c", "c")})
    feed.run("--allow-unlisted", code=0)
    feed.put({"a": "ALPHA", "b": "BRAVO", **with_md5("c", "c")}, LAST_MONTH + 3600)
    assert feed.take("--allow-unlisted", "--skip-unchanged", code=0) == {"a": "new", "b": "new", "c": "known"}


@pytest.mark.parametrize("commands", ["SIZE MDTM", "SIZE"])
def test_a_listing_that_gets_coarser_causes_no_read(feed, ftp_with, commands):
    server = ftp_with(facts="", commands=commands)
    feed.put(with_md5("a", "alpha") | {"b": "bravo"})
    words = ["--allow-unlisted", "--skip-unchanged"]
    feed.run(*words, code=0)
    server.list_time = "%b %d  %Y"
    assert fetched(feed, *words) == fetched(feed, *words) == 0
    feed.put({"a": "ALPHA"}, LAST_MONTH + DAY)
    assert feed.take(*words, code=1)["a"] == "rejected"


def test_a_correction_within_the_minute(ftp):
    words = ["--allow-unlisted", "--skip-unchanged"]
    ftp.put({"a": "alpha"})
    ftp.run(*words, code=0)
    ftp.sql("UPDATE sighting SET since = since - 9999")
    assert fetched(ftp, *words) == 0
    ftp.put({"a": "ALPHA"}, LAST_MONTH + 9)
    assert ftp.take(code=3) == {"a": "waiting"}
    assert ftp.take(*words, code=0) == {"a": "new"} and fetched(ftp, *words) == 0


def test_with_no_exact_time_a_recent_minute_is_not_trusted(feed, ftp_with):
    ftp_with(facts="", commands="SIZE")
    words, minute = ["--allow-unlisted", "--skip-unchanged"], int(time.time()) // 60 * 60
    feed.put({"a": "alpha"}, minute)
    feed.run(*words, code=0)
    feed.put({"a": "ALPHA"}, minute + 9)
    feed.sql("UPDATE sighting SET since = since - 9999")
    assert feed.take(*words, code=0) == {"a": "new"} and fetched(feed, *words) == 0


def is_pausing(process):
    """Only the program's own threads count, since a sanitizer has one that always sleeps."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # a thread may end meanwhile
        return any(
            "nanosleep" in (thread / "wchan").read_text()
            for thread in Path(f"/proc/{process.pid}/task").iterdir()
            if thread.name == str(process.pid) or (thread / "comm").read_text() == "sumsight-worker\n"
        )


def outcomes_after(feed, change, *words):
    """Makes the change while a run waits for a file to settle."""
    with feed.running("--allow-unlisted", *words) as process:
        wait_until(lambda: is_pausing(process))
        change()
        records = map(json.loads, process.stdout.read().splitlines())
    return {record["path"]: record["outcome"] for record in records if "path" in record}


def test_a_preallocated_file_that_is_filled_during_the_wait(any_source):
    feed, now = any_source, int(time.time())
    feed.put({"big": b"data" * 600 + bytes(1600)}, now)
    assert outcomes_after(feed, lambda: feed.put({"big": b"data" * 1000}, now + 1), "--settle", "2") == {
        "big": "waiting"
    }
    assert feed.take("--allow-unlisted", *feed.notify, code=0) == {"big": "new"}
    assert feed.delivered() == {"big": b"data" * 1000} and not feed.told()


def test_a_file_that_changes_during_its_download(any_source):
    feed = any_source
    feed.put({"big": bytes(300_000)})
    with feed.running("--allow-unlisted", "--bwlimit", "400k") as process:
        wait_until(lambda: any(path.stat().st_size for path in feed.staged("kept")))
        with (feed.vendor / "big").open("r+b") as file:
            file.write(b"filled")
        assert b'"waiting"' in process.stdout.readline()
    assert not feed.delivered()


def test_with_no_times_two_reads_must_agree(feed, sftp_with):
    sftp_with("no-times", "no-sizes")
    feed.put({"a": "half", "b": "whole"})
    with feed.running("--allow-unlisted", "--settle", "2") as process:
        wait_until(lambda: sum(path.stat().st_size for path in feed.staged("kept")) == 9)
        # The first read is over only when its copy is closed. Until then it would take in the new bytes too.
        list_descriptors = ["ls", "-l", f"/proc/{process.pid}/fd"]
        wait_until(lambda: b".kept-" not in subprocess.run(list_descriptors, capture_output=True).stdout)
        feed.put({"a": "half and half"})
        assert process.wait() == 3 and feed.delivered() == {"b": b"whole"}


def test_the_usual_wait_is_a_minute_from_the_last_change(feed):
    feed.settle = []
    feed.put({"old": "old"})
    feed.put({"recent": "half"}, time.time() - 57)
    found = outcomes_after(feed, lambda: feed.put({"recent": "half and half"}, time.time()))
    assert found == {"old": "new", "recent": "waiting"}


def test_a_file_long_at_rest_is_not_waited_for(any_source):
    any_source.put({"a": "alpha"})
    any_source.put({"b": "bravo"}, time.time())
    assert any_source.take("--allow-unlisted", "--settle", "1h", code=3) == {"a": "new", "b": "waiting"}


@pytest.mark.parametrize("behind", [7200, 400 * DAY])
def test_a_server_whose_clock_is_behind_makes_no_upload_look_old(feed, sftp_with, behind):
    sftp_with()
    words, there = ["--allow-unlisted", "--settle", "1h"], time.time() - behind
    feed.run(*words, code=0)
    feed.put({"yesterday": "whole"}, there - DAY)
    feed.put({"today": "half"}, there)
    assert feed.take(*words, code=3) == {"yesterday": "new", "today": "waiting"}


def test_robocopy_dates_an_unfinished_file_in_1980(feed):
    feed.put({"a": bytes(100)}, 315532800 + DAY)
    assert outcomes(feed.run("--allow-unlisted", "--settle", "1h", code=3)) == {"a": "waiting"}
    os.utime(feed.vendor / "a", (LAST_MONTH, LAST_MONTH))
    assert feed.take("--allow-unlisted", "--settle", "1h", code=0) == {"a": "new"}
