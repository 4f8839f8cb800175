"""Intake checks record counts and content before it delivers."""

import pytest
from intake.feeds import outcomes, reason
from record_files import FORBIDDEN, counted, table
from support import write

SOUND = {f"{name}.csv": (table(rows), rows) for rows, name in enumerate("bcd", 5)}
SHORT = {"a.csv": (table(8), 9)}


def test_a_file_waits_for_its_sisters_to_show_the_rule(any_source):
    files = counted(SHORT | SOUND)
    write(any_source.vendor, files)
    result = any_source.run(code=1)
    assert outcomes(result) == {"a.csv": "rejected", **dict.fromkeys(SOUND, "new")}
    assert result.files["a.csv"]["cause"] == "record-count" and set(any_source.delivered()) == set(SOUND)
    assert result.summary["bytes_fetched"] == sum(len(body) for body, _ in (SHORT | SOUND).values())


def test_files_that_were_taken_before_show_the_rule(feed):
    write(feed.vendor, counted(SOUND))
    feed.run(code=0)
    write(feed.vendor, counted(SHORT | SOUND))
    assert feed.take(code=1)["a.csv"] == "rejected"


def test_a_short_file_stays_rejected_when_its_sisters_are_purged(feed):
    write(feed.vendor, counted(SHORT | SOUND))
    feed.run(code=1)
    for name in SOUND:
        (feed.vendor / name).unlink()
    assert feed.take(code=1)["a.csv"] == "rejected"
    write(feed.vendor, counted({"a.csv": (table(9), 9)}))
    assert feed.take(code=0)["a.csv"] == "new"


def test_a_handler_gets_each_counted_file_once_and_in_order(remote):
    files = {f"t{n}.csv": (table(n + 3), n + 4) for n in range(6)}
    write(remote.vendor, counted(files))
    remote.run("--exec", f"basename \"$SUMSIGHT_FILE\" >>'{remote.folder}/handled'", code=0)
    assert (remote.folder / "handled").read_text().split() == list(files)


def test_counts_without_checksums_need_allow_unlisted(feed):
    write(feed.vendor, counted(SHORT | SOUND, digests=False))
    assert set(feed.take(code=3).values()) == {"waiting"}
    assert feed.take("--allow-unlisted", code=1) == {"a.csv": "rejected", **dict.fromkeys(SOUND, "new")}
    assert feed.take("--allow-unlisted", "--no-counts", code=0)["a.csv"] == "new"


def test_a_suspect_file_is_notified_and_deep_rejects_it(feed):
    feed.publish({"a.csv": FORBIDDEN})
    assert feed.take("--deep", code=1) == {"a.csv": "rejected"}
    result = feed.run(*feed.notify, code=0)
    assert outcomes(result) == {"a.csv": "new"} and "suspect a.csv: an error page" in result.err
    assert feed.told() == [("suspect", "a.csv")]
    feed.run(*feed.notify, code=0)
    assert feed.told() == []


def test_an_unchecked_count_is_logged_and_other_columns_are_notified(feed):
    files = {f"p{n}.csv": (table(n, "a,b,c\n" if n == 1 else "day,site,reading\n"), n) for n in (1, 2, 3)}
    write(feed.vendor, counted(files | {"cube.nc": (b"CDF\x01" + bytes(99), 12)}))
    assert "unused cube.nc" in feed.run("--deep", *feed.notify, code=0).err
    assert feed.told() == [("suspect", "p1.csv")]


def publish_day(feed, day, rows, listed):
    """The vendor keeps only its latest file."""
    for path in feed.vendor.iterdir():
        path.unlink()
    write(feed.vendor, counted({f"t_{day}.csv": (table(rows), listed)}, name=f"t_{day}.ctl"))


def test_a_feed_remembers_that_its_vendor_leaves_out_the_header(feed):
    publish_day(feed, 1, 5, 5)
    feed.run(code=0)
    for day in (2, 3):
        publish_day(feed, day, 5 + day, 6 + day)
        assert "earlier files were not counted so" in reason(feed.run(code=1), f"t_{day}.csv")
    write(feed.vendor, counted({"other.csv": (table(2), 3)}, name="other.cnt"))
    assert feed.take(code=1) == {"other.csv": "new", "t_3.csv": "rejected"}
    assert feed.take("--no-counts", code=0)["t_3.csv"] == "new"
    publish_day(feed, 4, 20, 21)
    assert feed.take(code=0) == {"t_4.csv": "new"}


def test_a_rejection_ends_when_sisters_show_that_the_header_is_counted(feed):
    write(feed.vendor, counted({"a.csv": (table(5), 6), "b.csv": (table(7), 7)}))
    assert feed.take(code=1)["a.csv"] == "rejected"
    write(feed.vendor, counted({"a.csv": (table(5), 6), "b.csv": (table(6), 7)}))
    assert feed.take(code=0) == {"a.csv": "new", "b.csv": "new"}


def test_sisters_show_how_a_trailer_counts(feed):
    feed.publish({f"t{n}.csv": table(n + 3) + f"TRAILER,{n + 4}\n".encode() for n in range(4)})
    assert set(feed.take("--deep", "--bwlimit", "10M", code=0).values()) == {"new"}


@pytest.mark.parametrize("digests", [True, False])
def test_a_file_that_awaits_its_sisters_outlasts_a_failed_source(feed, ftp_with, digests):
    files = counted({name: (body, rows + 1) for name, (body, rows) in SOUND.items()}, digests=digests)
    write(feed.vendor, files)
    server = ftp_with(removes_what_it_sent=True)
    answer = server.answer

    def answer_until_sent(command, path):
        return ("421 Going down", None) if "b.csv" in server.sent else answer(command, path)

    server.answer = answer_until_sent
    feed.run("--allow-unlisted", "--retries", "0", code=2)
    assert not (feed.vendor / "b.csv").exists()
    server.answer = answer
    write(feed.vendor, {"manifest.csv": files["manifest.csv"]})
    feed.run("--allow-unlisted", code=0)
    assert feed.delivered() == {name: body for name, (body, _) in SOUND.items()} and not feed.staged()


def test_a_run_that_is_killed_in_a_handler_loses_no_sister(feed, ftp_with):
    rows = {"a.csv": 3, "b.csv": 3, "c.csv": 4, "d.csv": 5}
    files = counted({name: (table(count), count) for name, count in rows.items()})
    write(feed.vendor, files)
    ftp_with(removes_what_it_sent=True)
    feed.run("--exec", "kill -9 $PPID", code=-9)
    write(feed.vendor, {"manifest.csv": files["manifest.csv"]})
    feed.run("--exec", "true", "--exec-repeatable")
    assert set(feed.delivered()) == {"a.csv", "c.csv", "d.csv"}
