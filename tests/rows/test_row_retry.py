"""`rows changes --state` in a handler that is retried."""

import os
import random
import shutil
from itertools import count
from pathlib import Path

import pytest
from rows.tables import FEBRUARY, JANUARY, deliver, numbered, parsed
from support import BUILD, digest, scale, sumsight, write

pytestmark = pytest.mark.in_memory

MARCH = "id,name,city\n5,Ed,Porto\n4,Di,York\n2,Bo,Ulm\n1,Ada,Lyon\n3,Cy,Bern\n"
CHANGES = "change,id,name,city\nnew,5,Ed,Porto\nchanged,2,Bo,Turin\ndeleted,3,,\n"


def handle(run_id, table, *words, code=1):
    return deliver(table, *words, env={"SUMSIGHT_ID": run_id}, code=code)


@pytest.fixture(autouse=True)
def january():
    handle("jan", JANUARY)


def test_every_retry_repeats_the_changes():
    for _ in range(4):
        result = handle("feb", FEBRUARY)
        assert result.out == CHANGES and "1 new, 1 changed, 1 deleted, 2 unchanged" in result.err
    assert handle("feb", FEBRUARY, "--dry-run").out == deliver(FEBRUARY, "--again").out == CHANGES
    handle("another", FEBRUARY, code=0)
    deliver(FEBRUARY, code=0)
    assert handle("feb", FEBRUARY).out == CHANGES


def test_the_first_delivery_is_repeated_too():
    assert handle("jan", JANUARY).out.count("\nnew,") == 4


def test_the_rows_may_come_in_another_order_and_form():
    handle("feb", FEBRUARY)
    header, *rows = FEBRUARY.replace(",", ";").splitlines(keepends=True)
    assert sorted(handle("feb", header + "".join(rows[::-1])).out.split()) == sorted(CHANGES.split())


@pytest.mark.parametrize("words", [[], ["--partial"]])
def test_a_handler_with_several_files(words):
    first = [handle("zip", FEBRUARY, *words).out]
    for _ in range(3):
        outputs = [handle("zip", table, *words).out for table in (FEBRUARY, MARCH)]
        assert outputs[: len(first)] == first and "changed,2,Bo,Ulm" in outputs[1]
        first = outputs
    handle("next", MARCH, code=0)


def test_a_retry_after_a_later_delivery_undoes_nothing():
    handle("feb", FEBRUARY)
    march = handle("mar", MARCH).out
    result = handle("feb", FEBRUARY, "-q")
    assert result.out == "change,id,name,city\nnew,5,Ed,Porto\n" and "left out 2 changes" in result.err
    assert handle("mar", MARCH).out == march
    handle("apr", MARCH, code=0)


@pytest.mark.parametrize("seed", range(scale(6, 200)))
def test_whichever_loads_fail_the_consumer_ends_on_the_newest_rows(seed):
    rng = random.Random(seed)
    shutil.rmtree("state.runs")
    os.remove("state")
    loaded, waiting = {}, {}
    for day in range(8):
        if day < 7:
            newest = {str(key): rng.choice("abc") for key in rng.sample(range(12), 8)}
            waiting[str(day)] = "id,v\n" + "".join(f"{key},{value}\n" for key, value in newest.items())
        for run_id in rng.sample(list(waiting), len(waiting)):
            result = handle(run_id, waiting[run_id], "--max-deleted", "100%", code=None)
            assert result.code < 2
            if day == 7 or rng.random() < 0.4:
                del waiting[run_id]
                loaded |= {key: value for _, key, value in parsed(result.out)[1:]}
    assert {key: value for key, value in loaded.items() if value} == newest


@pytest.mark.parametrize("kind", ["rename", "fsync", "write"])
def test_a_failure_at_any_step_loses_no_change(kind, tmp_path_factory):
    saved = tmp_path_factory.mktemp("saved") / "copy"
    shutil.copytree(".", saved)
    for number in count(1):
        os.chdir(shutil.copytree(saved, saved.parent / str(number)))
        fault = {"FAULT_KIND": kind, "FAULT_NUMBER": str(number), "FAULT_WITNESS": os.path.abspath("witness")}
        deliver(FEBRUARY, code=None, env=fault | {"SUMSIGHT_ID": "feb"}, program=BUILD / "tests/tools/faulty_sumsight")
        assert handle("feb", FEBRUARY).out == handle("feb", FEBRUARY).out == CHANGES
        handle("next", FEBRUARY, code=0)
        if not os.path.exists("witness"):
            break
    assert number > 1


def test_many_changes_in_little_memory():
    old = numbered(40_000)
    handle("old", old, "--max-deleted", "100%")
    new = old.replace("7,name", "7x,name").replace("of 5", "of five")
    assert handle("new", new, "--memory", "100K").out == handle("new", new, "--memory", "100K").out


def test_keys_are_kept_while_retries_go_on_and_then_expire():
    handle("feb", FEBRUARY)
    for path in Path("state.runs").iterdir():
        os.utime(path, (0, 0))
    handle("feb", FEBRUARY)
    handle("mar", MARCH)
    assert len(os.listdir("state.runs")) == 2
    assert "new,5" in handle("feb", FEBRUARY).out
    assert "30 days" in handle("jan", JANUARY, code=2).err


def test_the_keys_are_as_private_as_the_table():
    shutil.rmtree("state.runs")
    os.chmod("new.csv", 0o600)
    handle("feb", FEBRUARY)
    assert [path.stat().st_mode & 0o777 for path in Path("state.runs").iterdir()] == [0o600]


def test_under_intake():
    write("vendor", {"feb.csv": FEBRUARY, "feb.csv.md5": digest(FEBRUARY, "md5")})
    handler = f'"{BUILD}/sumsight" rows changes "$SUMSIGHT_FILE" --key id --state {os.getcwd()}/state'
    handler += f" >{os.getcwd()}/delta; test -e {os.getcwd()}/up"
    words = ["intake", "vendor", "--feed", "f", "--to", "in", "--ledger", "l.db", "--settle", "0", "--exec", handler]
    assert sumsight(*words).code and sumsight(*words).code
    Path("up").touch()
    Path("delta").unlink()
    sumsight(*words, code=0)
    assert Path("delta").read_text() == CHANGES
