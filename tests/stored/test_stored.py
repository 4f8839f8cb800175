"""What a release stored opens whole in this one.

Each folder here was written by the release that it is named after, and is never changed. In 0.1.0/intake, one file was
imported, two were delivered, the handler of day3.csv failed, and the run was killed with day4.csv staged.
"""

import json
import os
import re
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from support import SOURCE, digest, gnu_list, sumsight, tool, verify, write

STORED = SOURCE / "tests/stored/0.1.0"


def copy_of(name):
    shutil.copytree(STORED / name, ".", dirs_exist_ok=True)
    tool("chmod", "-R", "u+w", ".")


def records_in(path):
    return [json.loads(line) for line in (STORED / path).read_text().splitlines()]


@pytest.mark.parametrize("command", ["export", "log"])
def test_the_ledger_has_every_row(command):
    copy_of("intake")
    sumsight("ledger", "check", "--ledger", "ledger.sqlite", code=0)
    rows = sumsight("ledger", command, "--ledger", "ledger.sqlite", "--format", "jsonl", code=0).records
    stored = records_in(f"intake/{command}.jsonl")
    assert Path("ledger.sqlite").read_bytes() == (STORED / "intake/ledger.sqlite").read_bytes()
    assert stored and [{key: row[key] for key in old} for row, old in zip(rows, stored, strict=True)] == stored


def test_the_feed_goes_on_and_delivers_nothing_twice():
    copy_of("intake")
    with closing(sqlite3.connect("ledger.sqlite")) as ledger, ledger:  # as if it had always been in this folder
        ledger.execute("UPDATE file SET delivered_as = replace(delivered_as, '/srv/acme', ?)", [os.getcwd()])
    os.remove("inbox/day1.csv")
    words = ["intake", "vendor", "--feed", "acme", "--to", "inbox", "--format", "jsonl", "--settle", "0"]
    assert "ledger" in sumsight(*words, "--ledger", "another.sqlite", code=2).out
    before = Path("ledger.sqlite").read_bytes()
    assert sumsight(*words, "--ledger", "ledger.sqlite", "--dry-run", code=0).summary["new"] == 2
    assert Path("ledger.sqlite").read_bytes() == before
    for more in (["--dry-run"], []):
        assert "--feed acme" in sumsight(*words, "--ledger", "ledger.sqlite", "--feed", "Acme", *more, code=2).err
    result = sumsight(*words, "--ledger", "ledger.sqlite", "--exec", 'echo "$SUMSIGHT_NAME" >>handled', code=0)
    assert {path for path, record in result.files.items() if record["outcome"] == "new"} == {"day3.csv", "day4.csv"}
    assert Path("handled").read_text().split().count("day3.csv") == 1
    assert sorted(map(str, Path("inbox").rglob("*.csv"))) == ["inbox/day3.csv", "inbox/day4.csv", "inbox/q1/day2.csv"]
    assert Path("inbox/day4.csv").read_text() == "4,figs\n"
    idle = sumsight(*words, "--ledger", "ledger.sqlite", code=0).summary
    assert (idle["new"], idle["bytes_fetched"]) == (0, 0)


def test_the_update_of_the_ledger_keeps_every_row_and_is_all_or_nothing():
    def contents():
        with closing(sqlite3.connect("ledger.sqlite")) as ledger:
            tables = [name for (name,) in ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            rows = {table: ledger.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
            return ledger.execute("PRAGMA user_version").fetchone()[0], rows

    copy_of("intake")
    _, old = contents()
    words = ["ledger", "forget", "--ledger", "ledger.sqlite", "--feed", "acme", "no such file"]
    for number in (1, 8):
        kill = ["strace", "-qqo/dev/null", f"-einject=pwrite64:signal=KILL:when={number}"]
        sumsight(*words, prefix=kill, code=-9)
        assert contents() == (1, old)
    sumsight(*words, code=2)
    version, new = contents()
    for table, rows in old.items():
        assert [later[: len(row)] for row, later in zip(rows, new[table], strict=True)] == rows
    assert version == 2
    sumsight("ledger", "check", "--ledger", "ledger.sqlite", code=0)


@pytest.mark.parametrize("name, code", [("verify", 1), ("sample", 0), ("one-file", 0), ("compare", 1)])
def test_a_report_has_every_line(name, code):
    merged = sumsight("merge", STORED / f"reports/{name}.jsonl", "--format", "jsonl", code=code).records
    *rows, last = records_in(f"reports/{name}.jsonl")
    assert merged[:-1] == rows and merged[-1]["summary"] == last["summary"] and merged[-1]["command"] == last["command"]


def test_shards_merge():
    merged = sumsight("merge", *STORED.glob("reports/shard-*"), "--format", "jsonl", code=1).records
    assert merged[:-1] == records_in("reports/verify.jsonl")[:-1]
    rows = [row for n in (1, 2) for row in records_in(f"reports/manifest-{n}.jsonl")[:-1]]
    listed = "".join(f"{row['sha256']}  {row['path']}\n" for row in sorted(rows, key=lambda row: row["path"]))
    assert sumsight("merge", *STORED.glob("reports/manifest-*"), code=0).out == listed != ""


def xxh3(data, bits=64):
    return int(re.search(rb"[0-9a-f]{16,}", tool("xxhsum", "-H3" if bits == 64 else "-H2", input=data))[0], 16)


def restamped(line, folder, name):
    """A journal knows a file by its inode and times, which no copy keeps. All else in the line stays."""
    check, rest = line.split(" ", 1)
    assert int(check) == xxh3(rest.encode()) >> 1
    found = os.stat(folder / name)
    facts = (found.st_size, *divmod(found.st_mtime_ns, 10**9), *divmod(found.st_ctime_ns, 10**9), found.st_ino)
    side, _, tail = rest.split(" ", 2)
    rest = f"{side} {xxh3(struct.pack('6q', *facts)) | 1:x} {tail}"
    return f"{xxh3(rest.encode()) >> 1} {rest}\n"


def test_the_journal_is_resumed(private_home):
    def journal_name(folder):
        identity = f"{folder}\n\n0 0 0/0"
        return f"{xxh3(identity.encode(), 128):032x}.journal"

    files = {"b c.txt": "two", "a.txt": "one"}
    folder = write("d", files | {"MD5SUMS": gnu_list(files, "md5")}).resolve()
    heading, *lines = (STORED / "journal" / journal_name("/srv/acme/big")).read_text().splitlines()
    text = f"{heading}\n" + "".join(restamped(line, folder, name) for line, name in zip(lines, files, strict=True))
    write(private_home / ".local/state/sumsight", {journal_name(folder): text})
    result = verify("d", "--resume", code=0)
    assert result.summary["bytes_read"] == 0
    for name, body in files.items():
        assert result.files[name]["read_at"] and result.files[name]["checks"][0]["actual"] == digest(body, "md5")


def test_the_row_state_and_the_one_before_it():
    copy_of("rows")
    write(".", {"february.csv": "id,name,city\n4,Di,Leeds\n2,Bo,Turin\n1,Ada,Lyon\n"})
    words = ["rows", "changes", "february.csv", "--key", "id", "--state", "customers.state", "--dry-run"]
    assert "0 new, 0 changed, 0 deleted, 3 unchanged" in sumsight(*words, code=0).err
    assert sumsight(*words, "--again", code=1).out.split()[1:] == [
        "new,4,Di,Leeds",
        "changed,2,Bo,Turin",
        "deleted,3,,",
    ]
