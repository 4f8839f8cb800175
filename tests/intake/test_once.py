"""What is taken, what is skipped and what waits."""

import gzip
import os
import re
import shutil
import threading
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest
from intake.feeds import LAST_MONTH, outcomes, reason, snapshot
from support import digest, gnu_list, sumsight, trace, wait_until, write

FILES = {"a.csv": b"alpha\n", "b.csv": b"bravo\n", "q1/c.csv": b"charlie\n"}


def every(outcome, files=FILES):
    return dict.fromkeys(files, outcome)


def replace_unnoticeably(path, content):
    before = path.stat()
    assert len(content) == before.st_size
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@contextmanager
def growing(path):
    stop = threading.Event()

    def append():
        with path.open("ab", buffering=0) as file:
            while not stop.wait(0.005):
                file.write(b"more\n")

    writer = threading.Thread(target=append)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
def test_a_second_run_fetches_nothing(feed, algorithm):
    feed.publish(FILES, algorithm=algorithm)
    source = snapshot(feed.vendor)
    first = feed.run(code=0)
    assert outcomes(first) == every("new") and first.summary["bytes_fetched"] == 20
    assert feed.consume() == FILES
    second = feed.run(code=0)
    assert outcomes(second) == every("known") and second.summary["bytes_fetched"] == 0
    assert not feed.delivered() and not feed.staged() and snapshot(feed.vendor) == source
    row = feed.rows()[0]
    assert [row[name] for name in ("md5", "sha1", "sha256")] == [
        digest("alpha\n", a) for a in ("md5", "sha1", "sha256")
    ]
    assert row.get("digest") == ("sha512:" + digest("alpha\n", "sha512") if algorithm == "sha512" else None)


@pytest.mark.parametrize(
    "sidecar",
    [
        {"a.csv.md5": digest("alpha\n", "md5").upper() + "\r\n"},
        {"sent.txt": gnu_list({"a.csv": "alpha\n"}, "sha3_256").replace("\n", "\r\n").encode("utf-16")},
        {"manifest.csv": f"\ufeffFile;Size;SHA256\r\n\r\n.\\A.CSV;6;{digest('alpha' + chr(10))}\r\n".encode()},
    ],
)
def test_sidecars_are_read_as_verify_reads_them(feed, sidecar):
    write(feed.vendor, {"a.csv": "alpha\n", **sidecar})
    assert feed.take(code=0) == {"a.csv": "new"}
    assert feed.run(code=0).summary["bytes_fetched"] == 0
    (feed.vendor / "a.csv").unlink()
    if "sent.txt" not in sidecar:
        assert list(feed.take(code=0).values()) == ["known"]
    assert {entry["path"] for entry in feed.rows("log") if entry["event"] == "sidecar"} == set(sidecar)


def test_a_digest_of_the_unpacked_content(feed):
    feed.publish({"a.csv.gz": gzip.compress(b"alpha\n")}, {"a.csv": "alpha\n"})
    assert feed.take(code=0) == {"a.csv.gz": "new"}
    assert feed.run(code=0).summary["bytes_fetched"] == 0


def test_a_short_checksum_never_saves_a_download(feed):
    write(feed.vendor, {"a.csv": "alpha\n", "all.sfv": f"a.csv {zlib.crc32(b'alpha' + bytes([10])):08x}\n"})
    assert feed.take(code=0) == {"a.csv": "new"}
    again = feed.run(code=0)
    assert outcomes(again) == {"a.csv": "known"} and again.summary["bytes_fetched"] == 6


def test_new_bytes_under_an_old_name_size_and_time(feed):
    feed.publish({"a.csv": "alpha\n"})
    feed.run(code=0)
    replace_unnoticeably(feed.vendor / "a.csv", b"ALPHA\n")
    assert feed.take(code=0) == {"a.csv": "known"}
    assert feed.take("--refetch", code=1) == feed.take(code=1) == {"a.csv": "rejected"}
    feed.publish({}, {"a.csv": "ALPHA\n"})
    assert feed.take(code=0) == {"a.csv": "new"}
    assert feed.delivered() == {"a.csv": b"alpha\n", "a~2.csv": b"ALPHA\n"}


def test_a_stale_sidecar_does_not_hide_another_size(feed):
    feed.publish({"a.csv": "alpha\n"})
    feed.run(code=0)
    write(feed.vendor, {"a.csv": "alpha, longer\n"})
    assert feed.take(code=1) == {"a.csv": "rejected"}


def test_a_digest_pasted_into_the_wrong_line_hides_nothing(feed):
    feed.publish({"a.csv": "alpha\n"})
    feed.run(code=0)
    feed.publish({"b.csv": "bravo\n"}, dict.fromkeys(["a.csv", "b.csv", "c.csv"], "alpha\n"))
    assert feed.take(code=1) == {"a.csv": "known", "b.csv": "rejected", "c.csv": "missing"}


def test_duplicates(feed):
    feed.publish({"a.csv": "one", "b.csv": "one"})
    assert feed.take(code=0) == {"a.csv": "new", "b.csv": "duplicate"}
    second = feed.run(code=0)
    assert outcomes(second) == every("known", ["a.csv", "b.csv"]) and second.summary["bytes_fetched"] == 0
    for content, outcome in [("two", "new"), ("one", "duplicate"), ("one", "known"), ("two", "duplicate")]:
        feed.publish({"a.csv": content, "b.csv": "one"})
        assert feed.take(code=0)["a.csv"] == outcome
    assert sorted(feed.delivered().values()) == [b"one", b"two"]


def test_identity_by_name_is_remembered(feed):
    feed.publish({"mon.csv": "one", "tue.csv": "one"})
    assert feed.take("--identity", "name", code=0) == {"mon.csv": "new", "tue.csv": "new"}
    for content, outcome in [("two", "new"), ("one", "new"), ("one", "known")]:
        feed.publish({"mon.csv": content, "tue.csv": "one"})
        assert feed.take("--refetch", code=0) == {"mon.csv": outcome, "tue.csv": "known"}
    assert len(feed.delivered()) == 4


def test_feeds_are_apart(feed):
    feed.publish(FILES)
    feed.run(code=0)
    assert feed.take("--feed", "other", "--to", "elsewhere", code=0) == every("new")


def test_purged_and_missing(feed):
    feed.publish(FILES)
    feed.run(code=0)
    for name in FILES:
        (feed.vendor / name).unlink()
    (feed.vendor / "q1").rmdir()
    feed.publish({}, {**FILES, "b.csv": "changed", "d.csv": "never there"})
    assert feed.take(code=1) == {"a.csv": "known", "b.csv": "missing", "d.csv": "missing", "q1/c.csv": "known"}


def test_a_purged_sidecar_that_is_still_listed_is_not_missed(feed):
    files = {"a.csv": "a", "a.csv.md5": digest("a", "md5")}
    feed.publish(files)
    assert feed.take(code=0) == {"a.csv": "new"}
    for name in files:
        (feed.vendor / name).unlink()
    assert feed.take(code=0) == {"a.csv": "known"}


def test_a_list_is_validated_by_the_list_above_it(feed):
    inner = gnu_list({"a": "a", "b": "b"}, "md5")
    feed.publish({"q1/a": "a", "q1/MD5SUMS": gnu_list({"a": "a"}, "md5")}, {"q1/MD5SUMS": inner})
    assert feed.take(code=1) == {"q1/a": "new", "q1/MD5SUMS": "rejected"}
    write(feed.vendor, {"q1/b": "b", "q1/MD5SUMS": inner})
    for fetched, outcome in [(1, "new"), (0, "known")]:
        result = feed.run(code=0)
        assert outcomes(result) == {"q1/a": "known", "q1/b": outcome} and result.summary["bytes_fetched"] == fetched
    assert set(feed.delivered()) == {"q1/a", "q1/b"} and not feed.staged()
    assert [entry["event"] for entry in feed.rows("log", "q1/MD5SUMS")] == ["rejected", "sidecar"]


def test_a_list_that_lists_itself(feed):
    feed.publish({"a": "a"}, {"a": "a", "SHA256SUMS": ""})
    assert feed.take(code=0) == {"a": "new"}


def test_a_bag(feed):
    tags = {"bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n", "bag-info.txt": "A: b\n"}
    tags["manifest-sha256.txt"] = gnu_list({"data/a": "a"})
    write(feed.vendor, {"data/a": "a", **tags, "tagmanifest-sha256.txt": gnu_list(tags)})
    assert feed.take(code=0) == {"data/a": "new"}
    write(feed.vendor, {"bag-info.txt": "A: changed\n"})
    assert feed.take(code=1) == {"data/a": "known", "bag-info.txt": "rejected"}


def test_a_rejected_file_is_kept_and_taken_once_mended(feed):
    feed.publish({"a.csv": "one\r\ntwo\r\n", "b.csv": "bravo"}, {"a.csv": "one\ntwo\n", "b.csv": "BRAVO"})
    rejected = feed.run(code=1).files["a.csv"]
    assert (rejected["outcome"], rejected["cause"]) == ("rejected", "line-endings")
    kept = Path(rejected["file"])
    assert kept.parent == feed.to / ".sumsight-quarantine" and kept.read_bytes() == b"one\r\ntwo\r\n"
    assert "cause: line-endings" in Path(f"{kept}.why").read_text()
    assert not feed.delivered() and not feed.rows()
    write(feed.vendor, {"a.csv": "one\ntwo\n"})
    replace_unnoticeably(feed.vendor / "b.csv", b"BRAVO")
    assert feed.take(code=0) == {"a.csv": "new", "b.csv": "new"}


def test_unlisted_files(feed):
    write(feed.vendor, {"a.csv": "alpha\n", "empty": ""})
    waiting = feed.run(code=3)
    assert outcomes(waiting) == every("waiting", ["a.csv", "empty"]) and waiting.summary["bytes_fetched"] == 6
    assert feed.take("--allow-unlisted", code=0) == {"a.csv": "new", "empty": "new"}
    assert feed.run("--allow-unlisted", code=0).summary["bytes_fetched"] == 6
    assert feed.run("--allow-unlisted", "--skip-unchanged", code=0).summary["bytes_fetched"] == 0
    replace_unnoticeably(feed.vendor / "a.csv", b"ALPHA\n")
    assert feed.take("--allow-unlisted", code=0)["a.csv"] == "new"


def test_files_that_are_read_on_every_run_are_not_copied_again(feed):
    feed.put({**FILES, "list.sfv": f"a.csv {zlib.crc32(FILES['a.csv']):08x}\n"})
    feed.run("--allow-unlisted", code=0)
    code, calls = trace(["-fy", "-etrace=write,/read"], feed.words("--allow-unlisted"))
    assert code == 0 and all(f"vendor/{name}>" in calls for name in FILES)
    assert not re.search(r"write\(.*\.(part|ready)-", calls)
    replace_unnoticeably(feed.vendor / "a.csv", b"ALPHA\n")
    replace_unnoticeably(feed.vendor / "b.csv", b"BRAVO\n")
    assert feed.take("--allow-unlisted", code=1) == {"a.csv": "rejected", "b.csv": "new", "q1/c.csv": "known"}


def test_an_unlisted_file_is_written_once_and_delivered_under_its_only_name(feed):
    feed.put({"a.csv": "alpha\n"})
    code, calls = trace(["-fy", "-etrace=write"], feed.words("--allow-unlisted"))
    assert code == 0 and calls.count('"alpha\\n"') == 1
    assert (feed.to / "a.csv").stat().st_nlink == 1 and not feed.staged()


def test_an_unchanged_file_is_delivered_for_an_earlier_version_that_is_to_be_taken_again(feed):
    feed.options += ["--allow-unlisted", "--identity", "name"]
    for day, content in enumerate(["one", "two", "one"]):
        feed.put({"a.csv": content}, LAST_MONTH + day * 86400)
        feed.run(code=0)
    feed.consume()
    feed.sql("UPDATE file SET state = 'again' WHERE id = 1")
    assert feed.take(code=0) == {"a.csv": "new"} and feed.delivered() == {"a.csv": b"one"}


def test_a_change_that_was_only_seen_is_not_unchanged(feed):
    write(feed.vendor, {"a.csv": "alpha\n"})
    os.utime(feed.vendor / "a.csv", (1, 1))
    feed.run("--allow-unlisted", code=0)
    write(feed.vendor, {"a.csv": "ALPHA\n"})
    assert feed.take(code=3) == {"a.csv": "waiting"}
    assert feed.take("--allow-unlisted", "--skip-unchanged", code=0) == {"a.csv": "new"}


@pytest.mark.parametrize("listed", [{}, {"a.csv": "what it will be"}])
def test_a_growing_file_waits(feed, listed):
    write(feed.vendor, {"a.csv": "start\n", **({"SHA256SUMS": gnu_list(listed)} if listed else {})})
    with growing(feed.vendor / "a.csv"):
        assert feed.take("--allow-unlisted", "--settle", "1", code=3) == {"a.csv": "waiting"}
    assert not feed.delivered() and not feed.staged()


def test_a_long_settling_spans_runs(feed):
    write(feed.vendor, {"a.csv": "alpha\n"})
    for _ in range(2):
        assert feed.take("--allow-unlisted", "--settle", "10m", code=3) == {"a.csv": "waiting"}
    feed.sql("UPDATE sighting SET since = since - 700")
    assert feed.take("--allow-unlisted", "--settle", "10m", code=0) == {"a.csv": "new"}


def test_a_broken_sidecar_lets_nothing_through_as_unlisted(feed):
    write(feed.vendor, {"x/a.csv": "a", "x/SHA256SUMS": "", "b.csv": "b", "b.csv.md5": "<html>", "c.csv": "c"})
    assert feed.take("--allow-unlisted", code=2) == {
        "x/SHA256SUMS": "error",
        "x/a.csv": "waiting",
        "b.csv.md5": "error",
        "b.csv": "waiting",
        "c.csv": "new",
    }


def test_ready_markers(feed):
    files = {"d1/a": "a", "d1/deep/b": "b", "d2/c": "c", "d3/d": "d"}
    feed.publish(files, {**files, "d2/late": "late"})
    write(feed.vendor, {"d1/all.done": "", "d3.done": "finished\n"})
    expected = {"d1/a": "new", "d1/deep/b": "new", "d2/c": "waiting", "d2/late": "waiting", "d3/d": "new"}
    assert feed.take("--ready-marker", "*.done", code=3) == expected
    write(feed.vendor, {"d2/x.fin": ""})
    later = feed.take("--ready-marker", "*.done", "--ready-marker", "*.fin", code=1)
    assert (later["d2/c"], later["d2/late"]) == ("new", "missing")
    assert set(feed.delivered()) == set(files)


def test_include_and_exclude(feed):
    feed.publish({**FILES, "notes.txt": "n"}, {**FILES, "gone.txt": "g"})
    assert feed.take("--include", "*.csv", "--exclude", "q1", code=0) == every("new", ["a.csv", "b.csv"])


def test_natural_order_across_batches(feed):
    names = [f"part{number}.csv" for number in range(1, 600)]
    feed.publish({name: name for name in reversed(names)})
    assert list(feed.run(code=0).files) == names == [row["path"] for row in feed.rows()]


def test_nothing_is_overwritten(feed):
    long = "é" * 120 + ".tar.gz"
    files = {"a.csv": "a", "a~2.csv": "b", long + "x" * 8: "c", "folder": "d", "link": "e"}
    feed.publish(files)
    mine = {"a.csv": b"mine", long + "x" * 8: b"mine", "folder/x": b"mine"}
    write(feed.to, mine)
    (feed.to / "link").symlink_to(feed.folder / "outside")
    assert feed.take(code=0) == every("new", files)
    assert mine.items() <= feed.delivered().items() and not (feed.folder / "outside").exists()
    assert sorted(feed.delivered().values()) == [b"a", b"b", b"c", b"d", b"e", b"mine", b"mine", b"mine"]


def test_a_link_in_the_destination_is_not_followed(feed):
    feed.publish(FILES)
    write(feed.to, {})
    (feed.to / "q1").symlink_to(write(feed.folder / "outside", {}))
    assert "in the way" in reason(feed.run(code=2), "q1/c.csv")
    assert not list((feed.folder / "outside").iterdir()) and len(feed.rows()) == 2
    (feed.to / "q1").unlink()
    assert feed.take(code=0)["q1/c.csv"] == "new"


def test_entries_and_links_do_not_lead_outside(feed):
    write(feed.folder, {"secret": "secret"})
    feed.publish(
        {"a.csv": "a", ".sumsight-ledger": "x"}, {"a.csv": "a", "../secret": "secret", ".sumsight-ledger": "x"}
    )
    (feed.vendor / "link").symlink_to("../secret")
    os.mkfifo(feed.vendor / "pipe")
    found = feed.take("--allow-unlisted")
    assert found.pop("a.csv") == "new" and set(found) == {"../secret", "link", ".sumsight-ledger"}
    assert set(found.values()) <= {"error", "missing"} and feed.delivered() == {"a.csv": b"a"}


def test_a_dry_run_changes_nothing(feed):
    feed.publish({**FILES, "twin.csv": "alpha\n"})
    words = ["--dry-run", "--exec", "touch ran", *feed.notify]
    before = snapshot(feed.folder)
    assert feed.take(*words, code=0) == {**every("new"), "twin.csv": "duplicate"}
    assert snapshot(feed.folder) == before
    feed.run(code=0)
    feed.publish({"b.csv": "other", "u": "u"}, {**FILES, "b.csv": "other", "twin.csv": "alpha\n", "m": "m"})
    before = snapshot(feed.folder)
    predicted = feed.take(*words, code=1)
    assert snapshot(feed.folder) == before and predicted == feed.take(code=1)


def test_a_second_run_leaves_at_once(feed):
    feed.publish({"big": bytes(1 << 20)})
    with feed.running("--bwlimit", "1k") as first:
        wait_until(lambda: feed.staged("part"))
        assert f"process {first.pid} " in reason(feed.run(code=2))
        assert "in use" in feed.command("forget", "--feed", "acme", "big", code=2).err
        assert feed.take("--feed", "other", code=0) == {"big": "new"}


def test_the_folder_refuses_another_ledger(feed, private_home):
    feed.publish(FILES)
    words = ["intake", feed.vendor, "--feed", "acme", "--to", feed.to]
    assert sumsight(*words, code=0).out.splitlines()[0] == "new       a.csv"
    feed.consume()
    usual = private_home / ".local/share/sumsight/ledger.sqlite"
    refused = sumsight(*words, *feed.notify, env={"XDG_DATA_HOME": str(feed.folder / "data")}, code=2)
    assert f"--ledger {usual}" in refused.err and feed.told() == [("error", ".")]
    assert not feed.delivered() and not (feed.folder / "data").exists()
    shutil.move(usual, feed.ledger)
    assert "no longer at" in sumsight(*words, code=2).err
    assert feed.take(code=0) == every("known")
    shutil.copy(feed.ledger, "copy")
    assert f"--ledger {feed.ledger}" in reason(feed.run("--ledger", "copy", code=2))
    feed.command("import", "--ledger", "third", "--feed", "x", feed.vendor / "SHA256SUMS", code=0)
    assert "another ledger" in reason(feed.run("--ledger", "third", code=2))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--to", "vendor/in"], "inside the source"),
        (["--ledger", "vendor/db"], "inside the source"),
        (["--to", ""], "--to"),
        (["--exec", " "], "--exec"),
        (["--max-wait", "soon"], "--max-wait"),
        (["--format", "html"], "no format"),
        (["--feed", "a\nb"], "feed's name"),
        (["extra"], "use: sumsight intake"),
    ],
)
def test_bad_usage(feed, words, message):
    feed.publish(FILES)
    before = snapshot(feed.folder)
    assert message in feed.run(*words, code=2).err and snapshot(feed.folder) == before


def test_text_is_safe_on_a_terminal(feed):
    write(feed.vendor, {"a\x1b[2J\nb": "x"})
    shown = feed.run("--format", "text", code=3).out
    assert "\x1b" not in shown and shown.splitlines()[1:] == ["0 new, 1 waiting; 1 B fetched"]
    assert "\x1b" not in feed.command("log", code=0).out
    assert feed.run("--format", "text", "--quiet", code=3).out == ""
