"""Checks are recorded, and trouble with the record never touches a check."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from archives import with_list, zip_of
from served import served
from support import PROGRAM, SANITIZED, digest, gnu_list, sumsight, verify, write

FILES = {"a": "1", "sub/b": "2"}
SIZE_PRAGMAS = ("page_count", "freelist_count", "page_size")


def delivery(name="d", **changes):
    return write(name, FILES | {"SHA256SUMS": gnu_list(FILES)} | changes)


def history(*words, **options):
    return sumsight("history", "--format", "jsonl", *words, code=0, **options).records


def places(*words):
    return [os.path.relpath(record["place"]) for record in history(*words)]


@pytest.fixture
def path(private_home):
    return private_home / ".local/state/sumsight/history.sqlite"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_each_check_is_listed_newest_first_as_its_report_ended(path):
    delivery(), delivery("bad", a="x"), delivery("extra", README="!")
    runs = [
        ("good", verify("d")),
        ("not-good", verify("bad")),
        ("partial", verify("d", "--sample", "1")),
        ("partial", verify("extra", "--allow-unlisted")),
        ("nothing-verified", verify("d/sub")),
        ("good-copy", sumsight("compare", "d", delivery("copy"), "--format", "jsonl")),
    ]
    assert history() == [{"exit": run.code, "outcome": outcome, **run.records[-1]} for outcome, run in runs[::-1]]
    line = sumsight("history", "bad", code=0).out
    assert re.fullmatch(r"\S+Z  NOT good +/\S+/bad  The delivery is NOT good: 1 file differs.\n", line)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert os.listdir(path.parent) == [path.name] and sorted(os.listdir("d")) == ["SHA256SUMS", "a", "sub"]


def test_waivers_notices_and_decisions_are_never_plain_good():
    sumsight("waive", delivery(a="x"), "a", "--reason", "known", code=0)
    verify("d", "--waivers", "--sign-off", "accepted", "--by", "Ada", "--note", "fine\x1b[2J", code=0)
    verify(write("case", {"A": "1", "SHA256SUMS": gnu_list({"a": "1"})}), code=0)
    assert [record["outcome"] for record in history()] == ["notices", "waived"]
    text = sumsight("history", "d").out
    assert "  accepted  " in text and "by Ada" in text and "fine" in text and "\x1b" not in text


def test_each_operand_is_a_check_of_its_own():
    verify(delivery(), delivery("bad", a="x"), code=1)
    assert [(Path(r["place"]).name, r["exit"], r["summary"]["match"]) for r in history()] == [
        ("bad", 1, 1),
        ("d", 0, 2),
    ]


def test_what_is_no_check_is_not_recorded(path):
    sumsight("manifest", delivery(), code=0)
    sumsight("verify", "nowhere", code=2)
    verify("d", "-o", "report.jsonl", "--no-history", code=0)
    verify("d", env={"SUMSIGHT_NO_HISTORY": "1"}, code=0)
    sumsight("merge", "report.jsonl", code=0)
    assert history() == [] and "no check is recorded" in sumsight("history", code=0).err
    assert not path.parent.exists()


def test_a_path_may_be_spelled_in_any_way_and_may_be_gone():
    odd = os.fsdecode(b"m/50%_\xff")
    for name in ("m/d", "m/d/inner", "m/d2", "m/d.old", odd):
        verify(delivery(name))
    write("m", {"drop.zip": zip_of(with_list(FILES))})
    verify("m/drop.zip/", code=0)
    verify("m/d2/a", "--expect", digest("1"), code=0)
    os.symlink("m/d", "link")
    for _ in ("there", "gone"):
        for spelling in ("m/d", "./m//d/", "m/d2/../d/.", "link", "link/", Path("m/d").absolute()):
            assert places(spelling) == ["m/d/inner", "m/d"], spelling
        assert places("m/drop.zip") == places("m/drop.zip/") == ["m/drop.zip"] and places("m/d2/a") == ["m/d2"]
        assert len(places(odd)) == 1 and len(places("/")) == len(places("m")) == 7 and places("m/e") == []
        shutil.rmtree("m", ignore_errors=True)


def test_a_check_is_found_by_the_path_that_verify_was_given():
    write(".", {"mail": gnu_list(FILES), "drop.zip": zip_of(with_list(FILES)), "x": "1", "y": "1"})
    delivery()
    for path, *options in (
        ["d/SHA256SUMS"],
        ["mail", "--root", "d"],
        ["drop.zip/SHA256SUMS"],
        ["x", "y", "--expect", digest("1")],
    ):
        run = verify(path, *options, code=0)
        assert [record["summary"] for record in history(path)] == [run.summary], path


def test_a_check_of_a_folder_above_is_listed_where_it_found_a_problem():
    verify(delivery("m/d"), delivery("m/clean"), code=0)
    verify(delivery("m/d", a="x").parent, code=1)
    assert places("m/d") == ["m", "m/d"] and places("m/clean") == ["m/clean"]


def test_a_server_is_recorded_without_its_password(path):
    with served("ftp") as server:
        server.put(FILES | {"SHA256SUMS": gnu_list(FILES)})
        verify(server.url, *server.options, code=0)
        with_password = re.sub(r"://([^@/]*@)?", "://user:hunter2@", server.url)
        verify(with_password, *server.options, code=2)
    assert len(history(server.url.rstrip("/") + "/.")) == len(history()) == 1
    assert b"hunter2" not in path.read_bytes() and "hunter2" not in sumsight("history", with_password, code=2).err


def test_nothing_is_written_into_a_tree_that_holds_the_state_folder():
    env = {"XDG_STATE_HOME": str(delivery().absolute() / "state")}
    for words in (["verify", "d"], ["verify", "d/a"], ["compare", "d", delivery("copy")], ["verify", "d"]):
        sumsight(*words, env=env, code=0)
    assert not Path("d/state").exists()


def outcome(**options):
    result = sumsight("verify", "d", **options)
    return result.code, result.out, result.err


DAMAGE = {
    "noise": (lambda path: path.write_bytes(b"\xaa" * 9000), "remove it to start a new one"),
    "cut": (lambda path: os.truncate(path, 5000), "is damaged"),
    "later": (lambda path: run_sql(path, "PRAGMA user_version = 2"), "from a newer release"),
    "foreign": (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a sumsight history"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_history_that_cannot_be_used_is_left_alone(path, kind):
    delivery(a="x")
    expected = outcome()
    damage, complaint = DAMAGE[kind]
    damage(path)
    before = path.read_bytes()
    assert outcome() == expected
    assert complaint in sumsight("history", code=2).err and path.read_bytes() == before


def test_no_other_trouble_shows_in_a_run(path):
    delivery()
    expected = outcome()
    assert outcome(env={"HOME": ""}) == outcome(env={"XDG_STATE_HOME": "/proc/none"}) == expected
    if not SANITIZED:  # a sanitizer writes a file of its own
        assert outcome(prefix=["prlimit", "--fsize=0"]) == expected  # as on a full disk
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert outcome(timeout=8) == expected
    assert len(history()) == 1
    path.unlink()
    os.mkfifo(path)
    assert outcome(timeout=8) == expected


def test_a_state_folder_on_a_stalled_or_read_only_mount(mount):
    delivery()
    expected, place = outcome(), mount(write("far", {}).absolute())
    assert outcome(env={"XDG_STATE_HOME": str(place)}) == expected
    env = {**os.environ, "XDG_STATE_HOME": str(place / "hangs-stat")}
    with subprocess.Popen([PROGRAM, "verify", "d"], env=env, stdout=subprocess.PIPE, text=True) as run:
        try:  # FUSE keeps a process from ending while it has a call open, but its output ends
            assert subprocess.check_output(["cat"], stdin=run.stdout, text=True, timeout=20) == expected[1]
        finally:
            Path("wake").touch()
    assert run.returncode == 0


def test_runs_that_end_at_once_take_turns():
    runs = [subprocess.Popen([PROGRAM, "verify", "-q", name]) for name in [delivery(f"d{n}") for n in range(4)]]
    assert [run.wait() for run in runs] == [0] * 4 and sorted(places()) == ["d0", "d1", "d2", "d3"]


def test_the_oldest_checks_go_first_but_not_sign_offs_or_the_latest_of_a_place(path):
    verify(delivery("signed"), "--sign-off", "accepted", code=0)
    verify(delivery("signed", README="!"), code=3)
    verify(delivery("once"), code=0)
    verify(delivery(), code=0)
    with closing(sqlite3.connect(path)) as database, database:
        columns = ", ".join(row[1] for row in database.execute("PRAGMA table_info(result)") if row[0] > 4)
        database.execute(
            f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1100)
            INSERT INTO result (token, key, superseded_by, {columns})
            SELECT 2 * i, key, token, {columns.replace("conclusion", "hex(zeroblob(8000))")}
            FROM n, result WHERE id = 4"""
        )
    verify("d", code=0)
    with closing(sqlite3.connect(path)) as database:
        pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in SIZE_PRAGMAS)
        assert 12 << 20 < (pages - free) * size <= 16 << 20
        assert database.execute("SELECT id FROM result ORDER BY id LIMIT 3").fetchall() == [(1,), (2,), (3,)]
        assert not database.execute("SELECT 1 FROM result WHERE id = 4").fetchall()
