"""The ledger's file and its commands."""

import csv
import gzip
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from intake.feeds import outcomes, reason
from support import SOURCE, digest, gnu_list, sumsight, write

FILES = {"a.csv": "alpha\n", "q1/b.csv": "bravo\n"}
KNOWN = dict.fromkeys(FILES, "known")


@pytest.fixture
def fed(feed):
    feed.publish(FILES)
    feed.run(code=0)
    feed.consume()
    return feed


@pytest.mark.parametrize("words", [["list"], ["log"], ["check"], ["export"], ["lookup", digest("")]])
def test_reading_never_creates_a_ledger(private_home, words):
    assert "no ledger" in sumsight("ledger", *words, code=2).err and not list(private_home.iterdir())


def test_the_log_has_every_run(fed):
    for _ in range(2):
        fed.run(code=0, env={"TZ": "Asia/Tokyo"})
    log = fed.rows("log")
    assert [entry["event"] for entry in log] == "start sidecar new new end start known known end start end".split()
    assert log[-1]["detail"].startswith("0 new, 2 known") and len({entry["run"] for entry in log}) == 3
    assert fed.sql(f"SELECT abs(strftime('%s') - strftime('%s', '{log[-1]['time']}')) < 600") == [(1,)]
    assert [entry["event"] for entry in fed.rows("log", "a.csv")] == ["new", "known"]
    assert not fed.rows("log", "--since", "2999")


def test_lookup(fed):
    write(".", {"copy": "alpha\n", "other": "other"})
    for word in ["copy", digest("alpha\n"), digest("alpha\n", "md5").upper(), digest("alpha\n", "sha1")]:
        assert [(row["feed"], row["path"]) for row in fed.rows("lookup", word)] == [("acme", "a.csv")]
    assert "not been taken" in fed.command("lookup", "other", code=1).err
    assert "neither" in fed.command("lookup", "deadbeef", code=2).err
    assert "no feed" in fed.command("lookup", "--feed", "acne", "copy", code=2).err


def test_forget(fed):
    assert "nothing was changed" in fed.command("forget", "--feed", "acme", "a.csv", "typo", code=2).err
    assert fed.take(code=0) == KNOWN
    fed.command("forget", "--feed", "acme", "a.csv", digest("bravo\n"), code=0)
    assert fed.take(code=0) == dict.fromkeys(FILES, "new")
    assert "no unfinished file" in fed.command("resolve", "--feed", "acme", "--again", "a.csv", code=2).err


@pytest.mark.parametrize(
    ("history", "fetched"),
    [
        (FILES, 0),
        (gnu_list(FILES, "md5"), 12),
        (gnu_list(FILES, "sha512").replace("\n", "\r\n\r\n").encode("utf-16"), 12),
        ("name;bytes;sha256\n" + "".join(f"{name};6;{digest(text).upper()}\n" for name, text in FILES.items()), 0),
    ],
)
def test_import(feed, history, fetched):
    write("history", history) if isinstance(history, dict) else write(".", {"history": history})
    assert "2 files imported" in feed.command("import", "--feed", "acme", "history", code=0).out
    assert "0 files imported" in feed.command("import", "--feed", "acme", "history", code=0).out
    feed.publish(FILES)
    assert feed.take("--dry-run", code=0) == KNOWN
    first = feed.run(code=0)
    assert outcomes(first) == KNOWN and first.summary["bytes_fetched"] == fetched and not feed.delivered()
    assert feed.run(code=0).summary["bytes_fetched"] == 0
    feed.command("check", code=0)


@pytest.mark.parametrize("line", ["{md5}  old name.csv\n", "{md5}\n"])
def test_an_imported_md5_is_known_under_any_name(feed, line):
    write(".", {"done.txt": "".join(line.format(md5=digest(text, "md5")) for text in FILES.values())})
    feed.command("import", "--feed", "acme", "done.txt", code=0)
    feed.publish({**FILES, "c.csv": "charlie"})
    assert feed.take(code=0) == {**dict.fromkeys(FILES, "duplicate"), "c.csv": "new"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("old.sfv", "a.csv 0badf00d\n", "128 bits"),
        ("old.md5", gnu_list(FILES, "md5") + "a" * 31 + "  c.csv\n", "line 3"),
        ("old.csv", "path,md5\nTotal,\n", "no checksums"),
    ],
)
def test_a_bad_import_changes_nothing(feed, name, text, message):
    write(".", {name: text})
    assert message in feed.command("import", "--feed", "acme", name, code=2).err and not feed.ledger.exists()


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_can_be_imported(fed, form):
    words = ["--format", form, "-o", f"acme.{form}"]
    fed.command("export", *words, code=0)
    assert "--force" in fed.command("export", *words, code=2).err
    fed.command("import", "--feed", "copy", f"acme.{form}", code=0)
    result = fed.run("--feed", "copy", code=0)
    assert outcomes(result) == KNOWN and result.summary["bytes_fetched"] == 0


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("algorithm", ["sha512", "sha3-256", "blake2b", "blake3"])
def test_an_export_keeps_history_that_has_only_the_vendors_digest(feed, form, algorithm):
    write("old", {"README": "read me\n", **FILES})
    sumsight("manifest", "old", "-a", algorithm, "--format", "bsd", "-o", "old.sums", code=0)
    feed.command("import", "--feed", "acme", "old.sums", code=0)
    feed.command("export", "--format", form, "-o", f"acme.{form}", code=0)
    feed.command("import", "--feed", "copy", f"acme.{form}", code=0)
    feed.publish({"README": "read me\n", **FILES})
    assert outcomes(feed.run("--feed", "copy", code=0)) == {"README": "known", **KNOWN}


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_with_a_digest_of_unpacked_content_can_be_imported(feed, form):
    write(feed.source, {"x.fna.gz": gzip.compress(b"ACGT"), "MD5SUMS": gnu_list({"x.fna": "ACGT"}, "md5")})
    feed.run(code=0)
    feed.consume()
    assert f"md5-unpacked:{digest('ACGT', 'md5')}" in feed.command("export", code=0).out
    feed.command("export", "--format", form, "-o", f"acme.{form}", code=0)
    feed.command("import", "--feed", "copy", f"acme.{form}", code=0)
    assert outcomes(feed.run("--feed", "copy", code=0)) == {"x.fna.gz": "known"}


def test_an_exported_name_is_no_formula(feed):
    feed.publish({"=1+1": "x"})
    feed.run(code=0)
    (row,) = csv.DictReader(feed.command("export", code=0).out.splitlines())
    assert row["path"].endswith("=1+1") and not row["path"].startswith("=") and row["sha256"] == digest("x")


def spoil_pages(feed):
    content = feed.ledger.read_bytes()
    feed.ledger.write_bytes(content[:8192] + b"\xa5" * (len(content) - 8192))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda feed: feed.sql("PRAGMA user_version = 99"), "newer release"),
        (lambda feed: feed.sql("PRAGMA application_id = 7"), "not a sumsight ledger"),
        (lambda feed: feed.ledger.write_text("no database " * 100), "damaged"),
        (lambda feed: feed.ledger.write_text(""), "no longer at"),
        (spoil_pages, "damaged"),
    ],
)
def test_an_unusable_ledger_is_left_alone(fed, spoil, message):
    spoil(fed)
    before = fed.ledger.read_bytes()
    assert message in reason(fed.run(*fed.notify, code=2)) and fed.told() == [("error", ".")]
    fed.command("check", code=2)
    assert fed.ledger.read_bytes() == before and not fed.delivered()


def test_a_locked_ledger(fed):
    fed.publish({**FILES, "c.csv": "charlie"})
    with closing(sqlite3.connect(fed.ledger, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked" in reason(fed.run("--timeout", "1", code=2)) and not fed.delivered()
    assert fed.take(code=0)["c.csv"] == "new"


def test_check_finds_a_bad_row(fed):
    assert "sound" in fed.command("check", code=0).out
    fed.sql("UPDATE file SET md5 = 'short' WHERE id = 2")
    assert "file 2 has a malformed digest" in fed.command("check", code=2).out


def test_the_manual_has_the_schema_and_its_query_works(fed):
    manual = Path(SOURCE, "assets/docs/ledger.md").read_text()
    columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.name NOT LIKE 'sqlite%'"
    assert all(f"`{word}`" in manual for pair in fed.sql(columns) for word in pair)
    assert fed.sql(re.search(r'"(SELECT[^"]*)"', manual)[1])[0][1:] == (2, 12)
    assert fed.sql("PRAGMA journal_mode") == [("delete",)]
