"""Killing a copy, and failing its calls. Nothing is lost, no match is false, and the next run finishes the job."""

import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from copies import attributes, contents, copy, has_staging, listed, replaced
from support import BUILD, PROGRAM, THREAD_SANITIZED, needs_syncfs, scale, sumsight, trace, wait_until, write

FAULTY = str(BUILD / "tests/tools/faulty_sumsight")
FILES = {
    "a.csv": b"id\n1\n",
    "q1/large.bin": b"large\n" * 60_000,
    "q1/damaged": b"sound",
    "q1/cut": b"whole",
    "kept": b"5",
}
OLD = {"q1/damaged": b"spoil", "q1/cut": b"wh", "kept": b"5", "mine": b"6"}
WORDS = ["copy", "source", "one", "two", "--repair", "--format", "jsonl"]


def make_source():
    os.symlink("a.csv", listed("source", FILES | {"link": FILES["a.csv"]}, link="") / "new")
    os.replace("source/new", "source/link")
    write("source", {"kept": b"rotten"})
    os.mkdir("source/nothing")


def start_afresh(old):
    for folder in ("one", "two"):
        shutil.rmtree(folder, ignore_errors=True)
    write("one", old)


def check_nothing_is_lost(old):
    source = contents("source")
    for name, content in contents("one").items():
        assert content in (source.get(name), old.get(name)), f"{name} is neither the old file nor the new"
    assert contents("two").items() <= source.items()
    assert set(old.items()) <= {*contents("one").items(), *replaced("one")}
    assert "kept" not in old or contents("one")["kept"] == old["kept"]


def finish(old, code):
    sumsight(*WORDS, code=code)
    check_nothing_is_lost(old)
    assert contents("one") == contents("source") | {name: old[name] for name in ("kept", "mine") if name in old}
    assert (contents("two"), attributes("two")) == (contents("source"), attributes("source"))
    assert not has_staging("one") and not has_staging("two")


def each_fault(kind, step, **more):
    """Yields the result of a run for each time that it makes such a call, with the fault there."""
    make_source()
    first = 1 + random.Random(kind).randrange(step)
    for number in itertools.count(first, step):
        start_afresh(OLD)
        fault = {"FAULT_KIND": kind, "FAULT_NUMBER": str(number), "FAULT_WITNESS": "witness", **more}
        done = subprocess.run([FAULTY, *WORDS], env=os.environ | fault, capture_output=True, timeout=60)
        assert b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr, done.stderr
        if not os.path.exists("witness"):
            assert done.returncode == 1 and number > first, "the injection never fired"
            return
        os.rmdir("witness")
        print(kind, number)
        yield done


@pytest.mark.parametrize("kind", ["write", "fsync", "rename", "change", "open"])
@pytest.mark.in_memory
def test_killed_at_every_step(kind):
    step = scale(4, 1, sanitized=16) if kind == "open" else scale(1, 1, sanitized=5)
    for done in each_fault(kind, step, FAULT_KILLS="1"):
        assert done.returncode == -9
        check_nothing_is_lost(OLD)
        finish(OLD, 1)


STEPS = {"open": 3, "read": 1, "stat": 3, "readdir": 3, "write": 1, "fsync": 1, "rename": 1, "change": 2, "close": 4}


@pytest.mark.parametrize(("kind", "step"), [*STEPS.items(), ("thread", 2), ("allocation", 60)])
@pytest.mark.in_memory
def test_every_call_fails_in_turn(kind, step):
    if kind == "allocation" and THREAD_SANITIZED:
        pytest.skip("the sanitizer's own threads cannot meet that")
    for done in each_fault(kind, scale(step, 1, sanitized=5 * step)):
        check_nothing_is_lost(OLD)
        assert done.returncode in (1, 2), done.stderr
        places = re.findall(rb'"place":"[^"]*/(one|two)"(?!,"refused")', done.stdout.rpartition(b'"destinations"')[2])
        for path in re.findall(rb'"path":"([^"]*)","status":"match"', done.stdout):
            assert path != b"kept"
            for place in places:
                assert Path(place.decode(), path.decode()).read_bytes() == Path("source", path.decode()).read_bytes()


def test_killed_at_random_moments():
    chance = random.Random(18)
    files = {f"d{n % 7}/f{n}": chance.randbytes(chance.choice([10, 5000, 5000, 400_000])) for n in range(90)}
    old = {name: b"?" + files[name][1:-1] + b"?" * chance.randint(1, 2) for name in chance.sample(sorted(files), 20)}
    listed("source", files)
    start_afresh(old)
    began = time.monotonic()
    finish(old, 0)
    seconds, kills = time.monotonic() - began, 0
    for _ in range(scale(4, 100, sanitized=2)):
        start_afresh(old)
        for share in (0.1, 0.5):
            with subprocess.Popen([PROGRAM, *WORDS], stdout=subprocess.DEVNULL) as process:
                try:
                    process.wait(chance.uniform(0, seconds * share))
                except subprocess.TimeoutExpired:
                    process.kill()
            kills += process.returncode == -9
            check_nothing_is_lost(old)
        finish(old, 0)
    assert kills


def test_ctrl_c_leaves_no_staged_file():
    write("source", {"large": bytes(20_000_000)})
    with subprocess.Popen([PROGRAM, "copy", "source", "copy", "--bwlimit", "2M"]) as process:
        wait_until(lambda: any(path.stat().st_size for path in Path("copy").glob(".*/.*/.part-*")))
        process.send_signal(signal.SIGTERM if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else signal.SIGINT)
    assert process.returncode < 0 and not os.listdir("copy")


@pytest.mark.parametrize("count", [1, 40])
def test_each_step_is_durable_before_the_next(count):
    """A power cut keeps only what was synced, so the order of the calls is what makes it safe."""
    if count > 1:
        needs_syncfs(".")
    write("source", {f"sub/f{number}": "data" for number in range(count)})
    calls = "write,fsync,syncfs,/fadvise64,pread64,?renameat,renameat2"
    code, log = trace(["-fy", f"-etrace={calls}"], ["copy", "source", "copy"])
    staged = re.search(r'"(\.part-\d+)", [^"]*"f0"', log)[1]
    steps = {
        "write": rf"write\(.*{staged}",
        "sync": rf"fsync\(.*{staged}" if count == 1 else r"syncfs\(",
        "drop": rf"fadvise.*{staged}.*DONTNEED",
        "read back": rf"pread64\(.*{staged}",
        "rename": rf"rename.*{staged}",
        "sync folder": r"fsync\(.*/copy/sub>",
        "report": r"write\(1<",
    }
    seen = [name for line in log.splitlines() for name, pattern in steps.items() if re.search(pattern, line)]
    assert code == 0 and seen == list(steps)


def test_a_failed_sync_is_never_a_match():
    write("source", {f"f{number}": "data" for number in range(40)})
    code, _ = trace(["-f", "-einject=syncfs,fsync:error=EIO"], ["copy", "source", write("copy", {}), "-q"])
    assert code == 2 and not contents("copy")
    copy("source", "copy", code=0)
