"""Each system call, thread start and allocation fails in turn. The answer is right, or it is an error."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from support import BUILD, THREAD_SANITIZED, digest, gnu_list, scale, sumsight, write

pytestmark = pytest.mark.in_memory

KINDS = ["open", "read", "stat", "readdir", "write", "fsync", "rename", "close", "thread", "allocation"]
FILES = {"a.csv": "a,1\n", "big.bin": bytes(range(256)) * 1200, "sub/b.csv": "b,2\n", "empty": ""}
OLD, NEW = "id,v\n1,a\n2,b\n3,c\n", "id,v\n1,a\n2,B\n4,d\n"
CHANGES = {"changed,2,B", "new,4,d"}
FAULTY = str(BUILD / "tests/tools/faulty_sumsight")
SCENES = {}


def scene(function):
    """A scene sets the stage, yields the command, is sent its result, and checks it."""
    SCENES[function.__name__] = function
    return function


def no_litter(*expected):
    assert {name for name in os.listdir() if name != "out"} == set(expected)


def whole_or_nothing(result, whole, earlier=None):
    text = Path("out").read_text() if os.path.exists("out") else None
    assert (result.code, text) == (0, whole) or (result.code == 2 and result.err and text in (earlier, whole))


def check_report(result, truth, code):
    """A fault may turn a verdict into an error, or hide a list; it may not give another verdict."""
    text = Path("out").read_text() if os.path.exists("out") else ""
    records = [json.loads(line) for line in text.splitlines()]
    got = {record["path"]: record["status"] for record in records[:-1]}
    assert not os.path.exists("out") or "summary" in records[-1]
    assert all(status in (truth.get(path), "error", "unlisted") for path, status in got.items()), got
    assert (got == truth and result.code == code) or (
        result.code in (2, code or 2) and ("error" in got.values() or result.err)
    ), got


def delivery():
    listed = {"inner/c": "3", "inner/unpacked.txt": "4"}
    manifest = json.dumps([{"path": name[6:], "md5": digest(body, "md5")} for name, body in listed.items()])
    files = FILES | {"inner/c": "3", "inner/unpacked.txt.gz": gzip.compress(b"4")}
    write("d", files | {"SHA256SUMS": gnu_list(FILES), "inner/manifest.json": manifest})
    return dict.fromkeys(files, "match")


@scene
def verify_good():
    truth = delivery()
    check_report((yield "verify d --format jsonl -o out"), truth, 0)
    no_litter("d")


@scene
def verify_damaged():
    truth = delivery() | {"a.csv": "mismatch", "big.bin": "mismatch", "sub/b.csv": "missing", "sub/c.csv": "unlisted"}
    os.rename(write("d", {"a.csv": "a,1\r\n", "big.bin": FILES["big.bin"][:-1] + b"?"}) / "sub/b.csv", "d/sub/c.csv")
    check_report((yield "verify d --deep --format jsonl -o out"), truth, 1)
    no_litter("d")


@scene
def verify_with_damage_that_only_an_oddly_named_list_shows():
    write("d", {"a": "1", "a.md5": digest("1", "md5"), "notes": gnu_list({"a": "2"})})
    assert (yield "verify d --allow-unlisted").code in (1, 2)


@scene
def verify_to_html():
    delivery()
    result = yield "verify d --format html -o out"
    page = Path("out").read_text() if os.path.exists("out") else None
    assert page is None or page.endswith("</html>\n")
    assert result.code == 2 or (result.code == 0 and all(name in page for name in FILES))


@scene
def manifest():
    write("d", FILES)
    result = yield "manifest d -o out"
    whole_or_nothing(result, gnu_list(dict(sorted(FILES.items()))))
    no_litter("d")


@scene
def manifest_to_a_pipe():
    write("d", FILES)
    result = yield "manifest d"
    assert (result.code == 2 and result.err) or (result.code, result.out) == (0, gnu_list(dict(sorted(FILES.items()))))


@scene
def manifest_update():
    earlier = gnu_list({"gone": "0", "a.csv": "what it was"})
    write("d", {"a.csv": "1", "b": "2"}), write(".", {"out": earlier})
    result = yield "manifest d --update -o out"
    whole_or_nothing(result, earlier + gnu_list({"b": "2"}), earlier)


@scene
def compare():
    write("source", FILES | {"lost": "5"}), write("copy", FILES | {"a.csv": "a,2\n"})
    truth = dict.fromkeys(FILES, "match") | {"a.csv": "mismatch", "lost": "missing"}
    check_report((yield "compare source copy --format jsonl -o out"), truth, 1)
    no_litter("source", "copy")


@scene
def rows_checksum():
    write(".", {"t.csv": "id,v\n1,a\n"})
    result = yield "rows checksum t.csv -o out"
    whole_or_nothing(result, f"id,v,checksum\n1,a,{digest('1a', 'md5')}\n")
    no_litter("t.csv")


@scene
def rows_changes():
    write(".", {"old.csv": OLD, "new.csv": NEW})
    sumsight("rows", "changes", "old.csv", "--key", "id", "--state", "state", code=1)
    result = yield "rows changes new.csv --key id --state state -o out"
    assert result.code == 1 or (result.code == 2 and result.err)
    written = os.path.exists("out")
    assert (
        set(Path("out").read_text().split()) == CHANGES | {"change,id,v", "deleted,3,"} if written else result.code == 2
    )
    # The state moves on only once the changes are out, so they are never lost.
    again = sumsight("rows", "changes", "new.csv", "--key", "id", "--state", "state")
    assert again.code == 0 if result.code == 1 else written or CHANGES <= set(again.out.split())


@scene
def rows_apply():
    write(".", {"old.csv": OLD, "new.csv": NEW})
    sumsight("rows", "apply", "old.csv", "--key", "id", "--into", "db", "--table", "t")
    result = yield "rows apply new.csv --key id --into db --table t"
    with closing(sqlite3.connect("db")) as database:
        values = "".join(row[0] for row in database.execute("SELECT v FROM t ORDER BY id"))
    assert values == "aBcd" or (values == "abc" and result.code == 2 and result.err)


def consume(taken):
    for path in Path("inbox").rglob("*") if os.path.exists("inbox") else ():
        if path.is_file() and not any(part.startswith(".") for part in path.parts):
            taken.append(path.read_bytes())
            path.unlink()


def take(first_run):
    """Whatever the faulty run does, it and one more deliver each good file once."""
    good, taken = {"a.csv": b"1", "sub/b.csv": b"2"}, []
    words = "intake vendor --feed f --to inbox --ledger ledger --settle 0 --format jsonl"
    if not first_run:
        good["earlier.csv"] = b"0"
        write("vendor", {"earlier.csv": b"0", "earlier.csv.md5": digest(b"0", "md5")})
        sumsight(*words.split(), code=0)
        consume(taken)
    write(
        "vendor",
        good | {"bad.csv": "3", "copy.csv": "1", "MD5SUMS": gnu_list(good | {"bad.csv": "", "copy.csv": "1"}, "md5")},
    )
    result = yield words
    consume(taken)
    assert result.code in (1, 2) and (result.err or result.out)
    outcomes = [record["outcome"] for record in sumsight(*words.split(), code=1).records[:-1]]
    consume(taken)
    assert sorted(taken) == sorted(good.values()) and set(outcomes) <= {"new", "known", "duplicate", "rejected"}


@scene
def intake_with_a_new_ledger():
    yield from take(True)


@scene
def intake_with_a_used_ledger():
    yield from take(False)


def numbers(kind):
    """Unless thorough, the first few calls of a kind and then ever fewer. The thread sanitizer gets fewest."""
    if scale(False, True):
        yield from count(1)
    number = 1
    while True:
        yield number
        number += 1 + number // (1 if THREAD_SANITIZED else 4 if kind == "allocation" else 12)


# The kinds of call that a scene never makes. Every other injection must fire.
NEVER_MADE = {
    "verify_with_damage_that_only_an_oddly_named_list_shows": {"fsync", "rename"},
    "manifest_to_a_pipe": {"fsync", "rename"},
    "rows_checksum": {"readdir", "thread"},
    "rows_changes": {"readdir", "thread"},
    "rows_apply": {"readdir", "rename", "thread"},
}


@pytest.mark.parametrize("name, kind", [(n, k) for n in SCENES for k in KINDS if k not in NEVER_MADE.get(n, ())])
def test_every_call_fails_in_turn(name, kind, tmp_path):
    witness = tmp_path / "witness"
    for number in numbers(kind):
        os.chdir(write(tmp_path / "stage", {}))
        play = SCENES[name]()
        fault = {"FAULT_KIND": kind, "FAULT_NUMBER": str(number), "FAULT_WITNESS": str(witness)}
        try:
            play.send(sumsight(*next(play).split(), env=fault, timeout=20, program=FAULTY))
        except StopIteration:
            pass
        except Exception as failure:
            raise AssertionError(f"with {kind} number {number} failing") from failure
        os.chdir(tmp_path)
        shutil.rmtree("stage")
        if not witness.exists():
            break
        witness.rmdir()
    assert number > 1, "the injection never fired"
