"""What is read of a waiting file is kept, and content that can no longer be taken is told."""

import random
import re
from pathlib import Path

import pytest
from intake.feeds import LAST_MONTH, outcomes, reason
from support import digest, gnu_list

LARGE = random.Random(2).randbytes(400_000)


def told_once(feed, *words):
    feed.run(*feed.notify, *words)
    events = feed.told()
    feed.run(*feed.notify, *words)
    assert not feed.told()
    return events


@pytest.mark.parametrize("content", [b"small", LARGE, b""], ids=len)
def test_a_waiting_file_that_is_purged(feed, content):
    feed.put({"q/a.csv": content})
    feed.run(code=3)
    (feed.vendor / "q/a.csv").unlink()
    (feed.vendor / "q").rmdir()
    assert "lost q/a.csv" in feed.run("--dry-run", code=0).err
    assert told_once(feed) == [("lost", "q/a.csv")]
    assert [entry["event"] for entry in feed.rows("log", "q/a.csv")] == ["waiting", "lost"]


@pytest.mark.parametrize("later", [b"day two", b"two", b"a longer day two"])
@pytest.mark.parametrize("with_checksum", [False, True])
def test_a_waiting_file_that_is_overwritten(feed, later, with_checksum):
    feed.put({"latest.csv": "day one"})
    feed.run(code=3)
    feed.put({"latest.csv": later, **({"latest.csv.sha256": digest(later)} if with_checksum else {})}, LAST_MONTH + 9)
    assert [event for event in told_once(feed) if event[0] == "lost"] == [("lost", "latest.csv")]
    (entry,) = (entry for entry in feed.rows("log") if entry["event"] == "lost")
    assert Path(re.search(r"is in (.*)", entry["detail"])[1]).read_bytes() == b"day one"


def test_a_listed_file_that_is_overwritten_before_its_marker(feed):
    feed.publish({"a": "one"})
    feed.run("--ready-marker", "*.done", code=3)
    feed.publish({"a": "one and two"})
    assert told_once(feed, "--ready-marker", "*.done") == [("lost", "a")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"half", b"half and half"),
        (b"half\0\0\0\0", b"halfhalf"),
        (b"same", b"same"),
        (LARGE[:200_000], LARGE),
        (b"", b"x"),
    ],
    ids=["grown", "filled", "touched", "large", "begun"],
)
def test_an_upload_that_goes_on_is_no_loss(feed, before, after):
    feed.put({"a": before})
    feed.run(code=3)
    feed.put({"a": after}, LAST_MONTH + 9)
    assert told_once(feed) == []


def test_nor_is_a_file_that_is_moved_taken_or_left_out(feed):
    feed.put({"incoming/moved": "m", "taken": "t", "hidden": "h", "other.pdf": "o"})
    feed.run("--include", "taken", "--allow-unlisted", code=0)
    feed.run("--include", "[a-m]*", "--include", "taken", code=3)
    (feed.vendor / "incoming/moved").rename(feed.vendor / "moved")
    for name in ("taken", "other.pdf"):
        (feed.vendor / name).unlink()
    assert told_once(feed, "--exclude", "hidden", "--exclude", "*.pdf") == []
    (feed.vendor / "hidden").unlink()
    assert told_once(feed, "--exclude", "*.pdf") == [("lost", "hidden")]


def test_a_folder_that_cannot_be_listed_has_lost_nothing(sftp):
    sftp.options += ["--ssh-key", sftp.keys / "ed25519"]
    sftp.put({"q/a": "a"})
    sftp.run(code=3)
    (sftp.vendor / "q").chmod(0)
    sftp.run(*sftp.notify, code=2)
    assert sftp.told() == [("error", "q")]


def test_a_stale_checksum_does_not_hide_a_purge(feed):
    feed.publish({"a": "one"})
    feed.run(code=0)
    feed.put({"a": "two"})
    feed.run(code=1)
    (feed.vendor / "a").unlink()
    assert told_once(feed) == [("lost", "a")]


def test_a_dry_run_opens_no_data_file(feed, ftp_with):
    server = ftp_with()
    payload = {"a.csv": "a", "sample_manifest.csv": "sample,file\n"}
    feed.put(
        {**payload, "SHA256SUMS": gnu_list(payload), "unlisted.csv": "u", "user_hashes.csv": "h", "x.csv.gpg": "g"}
    )
    for words in ([], ["--allow-unlisted"]):
        assert feed.run("--dry-run", *words).summary["bytes_fetched"] == 0
    assert set(server.sent) == {"SHA256SUMS"}


def test_nothing_is_fetched_twice(any_source):
    feed, files = any_source, {"small": b"small", "large": LARGE}
    feed.put(files)
    first, idle = (feed.run(code=3).summary["bytes_fetched"] for _ in range(2))
    assert first >= 5 + 128 * 1024 and idle == 0
    feed.put({"small.sha256": digest("small")})
    last = feed.run("--allow-unlisted", code=0).summary
    assert first + last["bytes_fetched"] == 5 + len(LARGE) and last["list_bytes_fetched"] == 64
    assert feed.delivered() == files and not feed.staged() and not feed.sql("SELECT * FROM kept")


@pytest.fixture(params=["ftp", "sftp"])
def sends_once(request, feed, ftp_with, sftp_with):
    ftp_with(removes_what_it_sent=True) if request.param == "ftp" else sftp_with("removes")
    return feed


def test_a_server_that_removes_what_was_read(sends_once):
    feed = sends_once
    feed.put({"q/late.csv": "late", "never.csv": "never", "wrong.csv": "wrong"})
    assert set(feed.take(code=3).values()) == {"waiting"}
    feed.put({"q/late.csv.sha256": digest("late"), "wrong.csv.sha256": digest("right")})
    assert feed.take(*feed.notify, code=1) == {"q/late.csv": "new", "wrong.csv": "missing"}
    assert feed.told() == [("lost", "never.csv"), ("missing", "wrong.csv")]
    feed.put({"now.csv": "now"})
    assert feed.take("--allow-unlisted", code=0) == dict.fromkeys(["never.csv", "now.csv", "wrong.csv"], "new")
    assert feed.take("--allow-unlisted", code=0) == {} and not feed.staged()
    assert feed.delivered()["q/late.csv"] == b"late"


@pytest.mark.parametrize("second", ["first", "second"], ids=["closed by a duplicate", "closed by its size"])
def test_a_run_that_is_killed_in_a_handler_loses_no_later_file(sends_once, second):
    feed = sends_once
    files = {"1": "first", "2": second, "3": "third", "4": "x" * (33 << 20), "5": "fifth"}
    feed.publish(files)
    feed.run("--exec", "kill -9 $PPID", code=-9)
    feed.publish({}, files)
    feed.run("--exec", "true", "--exec-repeatable")
    assert set(feed.delivered()) == set(files) - ({"2"} if second == "first" else set())


def test_a_copy_that_was_made_too_early_is_not_delivered(feed):
    (feed.vendor / "a").write_text("half")
    feed.run(code=3)
    (feed.vendor / "a").unlink()
    assert feed.take("--allow-unlisted", "--settle", "30", code=0) == {}


def test_a_kept_copy_ends_in_the_quarantine(feed):
    feed.put({"a": "alpha"})
    feed.run(code=3)
    (feed.vendor / "a").unlink()
    feed.run(code=0)
    feed.sql("UPDATE kept SET gone_at = gone_at - 31 * 86400")
    feed.run(code=0)
    assert [path.read_text() for path in feed.to.glob(".sumsight-quarantine/*-a")] == ["alpha"] and not feed.staged()


@pytest.mark.parametrize("damage", ["ALPHA", "cut", None])
def test_a_damaged_copy_is_not_delivered(feed, damage):
    feed.put({"a": "alpha"})
    feed.run(code=3)
    (copy,) = feed.staged("kept")
    copy.write_text(damage) if damage else copy.unlink()
    feed.put({"a.sha256": digest("alpha")})
    assert feed.take(code=0) == {"a": "new"} and feed.delivered() == {"a": b"alpha"}


def test_a_list_that_comes_before_its_files_is_read_from_its_copy(feed):
    feed.put({"sent.txt": gnu_list({"a": "a"})})
    assert "no checksum" in reason(feed.run(code=3), "sent.txt")
    feed.put({"a": "a"})
    assert outcomes(feed.run(*feed.notify, code=0)) == {"a": "new"} and not feed.told() and not feed.staged()


def test_a_folders_marker_does_not_bring_back_what_was_withdrawn(feed):
    words = ["--allow-unlisted", "--ready-marker", "*.done"]
    feed.put({"draft.csv": "draft"})
    feed.run(*words, code=3)
    (feed.vendor / "draft.csv").unlink()
    feed.put({"final.csv": "the final one", "all.done": ""})
    assert feed.take(*words, code=0) == {"final.csv": "new"}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(("content", "events"), [("one", []), ("two", [("lost", "first")])])
def test_an_equal_size_and_time_do_not_make_a_rename(feed, listed, content, events):
    feed.put({"first": "one"})
    feed.run(code=3)
    (feed.vendor / "first").unlink()
    feed.put({"second": content, **({"second.md5": digest(content, "md5")} if listed else {})})
    assert told_once(feed) == events
