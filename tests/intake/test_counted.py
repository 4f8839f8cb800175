"""Intake checks record counts and content before it delivers."""

from intake.feeds import outcomes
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
