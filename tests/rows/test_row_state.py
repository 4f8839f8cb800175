"""`rows changes` against a saved state."""

import fcntl
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from rows.tables import DELTA, FEBRUARY, JANUARY, deliver, numbered, snapshot
from support import PROGRAM, SOURCE, THREAD_SANITIZED, wait_until

FROM_STATE = DELTA.replace("3,Cy,Zürich", "3,,")
COMMAND = [PROGRAM, "rows", "changes", "new.csv", "--key", "id", "--state", "state"]


@pytest.fixture
def january():
    deliver(JANUARY)
    return snapshot()


def test_the_first_run_and_the_next_ones():
    first = deliver(JANUARY).out
    assert first.splitlines()[1:] == [f"new,{line}" for line in JANUARY.splitlines()[1:]]
    assert deliver(JANUARY, "--again").out == first
    assert deliver(FEBRUARY).out == FROM_STATE
    deliver(FEBRUARY, code=0)


def test_a_state_of_version_1_stays_readable():
    Path("state").write_bytes((SOURCE / "tests/fuzz/corpus/rows_state/january").read_bytes())
    assert deliver(FEBRUARY).out == FROM_STATE


def test_a_dry_run_changes_nothing(january):
    assert deliver(FEBRUARY, "--dry-run").out == FROM_STATE and snapshot() == january


def test_again_repeats_the_last_comparison(january):
    deliver(FEBRUARY)
    after = snapshot()
    assert deliver(FEBRUARY, "--again").out == deliver(FEBRUARY, "--again").out == FROM_STATE
    assert snapshot() == after


def test_a_run_with_no_changes_keeps_the_previous_state(january):
    deliver(FEBRUARY)
    previous = snapshot()["state.previous"]
    deliver(FEBRUARY, code=0)
    assert snapshot()["state.previous"] == previous and deliver(FEBRUARY, "--again").out == FROM_STATE


def test_the_stored_states_of_version_1_move_on():
    for name in ("state", "state.previous"):
        Path(name).write_bytes((SOURCE / f"tests/stored/0.1.0/rows/customers.{name}").read_bytes())
    february = "id,name,city\n4,Di,Leeds\n2,Bo,Turin\n1,Ada,Lyon\n"
    deliver(february, code=0)
    assert deliver(february, "--again").out.split()[1:] == ["new,4,Di,Leeds", "changed,2,Bo,Turin", "deleted,3,,"]
    for _ in range(2):
        assert deliver(february + "5,Ed,Ulm\n", env={"SUMSIGHT_ID": "a"}).out.split()[1:] == ["new,5,Ed,Ulm"]
    assert Path("state").read_bytes().startswith(b"sumsight rows state 2 ")


def test_again_needs_an_earlier_run():
    assert "no comparison to repeat" in deliver(JANUARY, "--again", code=2).err


def test_a_partial_delivery_keeps_the_other_rows(january):
    deliver("id,name,city\n2,Bo,Turin\n5,Ed,Porto\n", "--partial")
    assert deliver(FEBRUARY).out == "change,id,name,city\ndeleted,3,,\n"


def test_a_deleted_row_shows_each_part_of_its_key():
    deliver('b,v,a\n"x,""y",1,é\nk,2,k\n', key="b,a")
    assert deliver("A,B,V\nk,k,2\n", key="a,b").out == 'change,A,B,V\ndeleted,é,"x,""y",\n'


def test_an_empty_delivery(january):
    for table in ("", "id,name,city\n"):
        assert "--max-deleted" in deliver(table, code=2).err and snapshot() == january
    assert deliver("", "--max-deleted", "100%").out == "change,id\n" + "".join(f"deleted,{n}\n" for n in "1234")
    assert deliver(JANUARY).out.count("new,") == 4


@pytest.mark.parametrize(
    "table, words, message",
    [
        (JANUARY, "--key name", "another key; only this run has name:string"),
        (JANUARY, "--ignore city", "other columns; only the state has city:string; choose"),
        (JANUARY.replace("city", "town"), "", "the state has city:string; only this run has town:string"),
        (JANUARY, "--column id:integer", "id:integer"),
        (JANUARY, "--trim", "other options"),
        (JANUARY + "1,Al,Ulm\n", "", "line 2 and line 6"),
    ],
)
def test_a_refused_run_leaves_the_state(january, table, words, message):
    result = deliver(table, *words.split(), code=2)
    assert message in result.err and not result.raw and snapshot() == january


def test_damage_anywhere_is_noticed(january):
    sound = january["state"]
    for at in range(0, len(sound), 7):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            Path("state").write_bytes(damaged)
            assert "state file" in deliver(JANUARY, code=2).err and Path("state").read_bytes() == damaged
    Path("state").write_bytes(sound.replace(b"state 2", b"state 3"))
    assert "another version" in deliver(JANUARY, code=2).err


@pytest.mark.parametrize("name", ["state", "state.previous"])
def test_another_file_is_never_replaced(name):
    Path(name).write_text(JANUARY)
    assert name in deliver(JANUARY, code=2).err and snapshot() == {name: JANUARY.encode()}


def test_one_run_at_a_time(january):
    with open("state") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another run" in deliver(FEBRUARY, code=2).err


def test_a_linked_and_private_state_stays_so(january):
    os.rename("state", "real")
    os.symlink("real", "state")
    os.chmod("real", 0o600)
    deliver(FEBRUARY)
    assert Path("state").is_symlink()
    assert [os.stat(name).st_mode & 0o777 for name in ("real", "real.previous")] == [0o600, 0o600]


def test_a_failed_write_leaves_the_state(january):
    assert "No space left" in deliver(FEBRUARY, "-o", "/dev/full", code=2).err and snapshot() == january
    result = deliver(FEBRUARY, code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
    assert "cannot write state" in result.err and not result.raw and snapshot() == january


def test_standard_output_as_a_file(january):
    Path("new.csv").write_text(FEBRUARY)
    for name, code in [("/dev/full", 2), ("out", 1)]:
        with open(name, "w") as out:
            assert subprocess.run(COMMAND, stdout=out, stderr=subprocess.PIPE).returncode == code
    assert Path("out").read_text() == FROM_STATE


@pytest.mark.parametrize("ending", [signal.SIGPIPE, signal.SIGTERM])
def test_a_run_that_is_cut_off_leaves_the_state(january, ending):
    Path("new.csv").write_text(numbered(20_000))
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"change,id,name,city\n"
        process.stdout.close() if ending == signal.SIGPIPE else process.terminate()
        if THREAD_SANITIZED and ending == signal.SIGTERM:
            process.stdout.read()  # that sanitizer runs no signal handler until a blocked fwrite has returned
        assert process.wait() == -ending
    assert snapshot() == january


def test_a_delivery_that_changes_meanwhile_is_an_error(january):
    Path("new.csv").write_text(numbered(20_000))
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(lambda: process.stdout.peek(1))
        with open("new.csv", "a") as delivery:
            delivery.write("late,row,\n")
        assert b"changed while it was being read" in process.communicate()[1] and process.returncode == 2
    assert snapshot() == january


def test_few_descriptors_are_enough(january):
    words = ["--memory", "1", "-o", "out", "-j", "8"]
    deliver(numbered(100_000), *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)))
    assert Path("out").read_text().count("\n") == 100_001
