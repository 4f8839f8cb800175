"""Killing the program, and failing its system calls, with a consumer that empties the folder."""

import collections
import itertools
import platform
import random
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from intake.feeds import Feed, outcomes, reason
from support import needs_syncfs, scale, trace, wait_until

LARGE = b"bravo\n" * 50_000  # worth resuming, so it is downloaded under a name of its own
MANY = {f"f{number}": b"%d" % number for number in range(40)}  # enough to be synced together
FILES = {"a.csv": b"alpha\n", "q1/b.csv": LARGE, "twin.csv": b"alpha\n"}
ONCE = sorted(set(FILES.values()))
RENAMES = "?rename,?renameat,renameat2"
# Newer architectures have only the later form of these two calls.
RENAMEAT = "renameat2" if platform.machine() in ("riscv64", "loongarch64") else "renameat"
UNLINK = "unlinkat" if platform.machine() in ("aarch64", "riscv64", "loongarch64") else "unlink"
# SQLite writes with pwrite64, and commits by unlinking its journal.
STEPS = ["write", "fsync", RENAMEAT, "renameat2", UNLINK, "unlinkat", "mkdirat", *scale([], ["fdatasync", "pwrite64"])]
HANDLER = 'cat "$SUMSIGHT_FILE" >"handled/$SUMSIGHT_ID.$$"'


def traced(feed, *options, more=(), prefix=()):
    return trace(options, feed.words(*more), feed.folder, prefix)


def each_injection(feed, call, fault, *options, more=()):
    """Yields a fresh feed for each time that a run makes the call, after a run with the fault there."""
    feed.publish(FILES)
    for number in itertools.count(1):
        trial = Feed(feed.folder / str(number), feed.vendor)
        (trial.folder / "handled").mkdir(parents=True)
        code, calls = traced(trial, f"-einject={call}:{fault}:when={number}", *options, more=more)
        if code != -9 and not re.search(rf"{call}\(.*INJECTED|resumed.*INJECTED", calls):
            assert code == 0 and number > 1, "the injection never fired"
            return
        assert code in (-9, 0, 2)
        yield trial, code


def kill_at(feed, call, number):
    assert traced(feed, f"-einject={call}:signal=KILL:when={number}")[0] == -9


def finish(feed, eaten):
    feed.run(code=0)
    assert sorted([*eaten, *feed.consume().values()]) == ONCE
    assert not feed.staged("part") and not feed.staged("ready")
    assert feed.sql("SELECT state FROM file") == [("done",)] * len(ONCE)
    assert feed.sql("SELECT count(*) FROM log WHERE event = 'new'") == [(len(ONCE),)]


@pytest.mark.parametrize("call", STEPS)
@pytest.mark.in_memory
def test_killed_at_every_step(feed, call):
    for trial, _ in each_injection(feed, call, "signal=KILL"):
        finish(trial, trial.consume().values())


def test_killed_at_every_step_where_rename_cannot_refuse(feed):
    refused = []
    for trial, _ in each_injection(feed, RENAMEAT, "signal=KILL", "-einject=renameat2:error=EINVAL"):
        refused.append("EINVAL (Invalid argument) (INJECTED)" in (trial.folder / "trace").read_text())
        finish(trial, trial.consume().values())
    assert any(refused), "the injection never fired"


@pytest.mark.parametrize("call", ["renameat2", UNLINK, "wait4", *scale([], ["fsync"])])
@pytest.mark.in_memory
def test_killed_at_every_step_with_a_handler(feed, call, monkeypatch):
    for trial, _ in each_injection(feed, call, "signal=KILL", more=["--exec", HANDLER]):
        monkeypatch.chdir(trial.folder)
        doubts = trial.run("--exec", HANDLER).summary["in-doubt"]
        handled = collections.Counter(path.stem for path in Path("handled").iterdir())
        assert set(handled.values()) == {1} and len(handled) + doubts >= len(ONCE) and doubts <= 1
        assert sorted(trial.delivered().values()) == ONCE


@pytest.mark.parametrize(
    ("call", "error"),
    [("write", "ENOSPC"), ("fsync", "EIO"), (RENAMEAT, "ENOSPC"), ("renameat2", "EIO"), ("mkdirat", "ENOSPC")],
)
@pytest.mark.in_memory
def test_a_failing_disk_loses_nothing(feed, call, error):
    for trial, code in each_injection(feed, call, f"error={error}", "-f"):
        eaten = list(trial.consume().values())
        assert code or sorted(eaten) == ONCE
        recorded = trial.sql("SELECT size FROM file WHERE state = 'done'") if trial.ledger.exists() else []
        assert {size for (size,) in recorded} <= set(map(len, eaten))
        finish(trial, eaten)


@pytest.mark.parametrize(
    ("files", "staging"),
    [
        ({"a.csv": LARGE}, ["sync partial", "name it"]),
        ({"a.csv": "alpha"}, ["sync ready"]),
        ({"a.csv": LARGE, **MANY}, ["sync all", "sync staging", "name it"]),
    ],
    ids=["large", "small", "many"],
)
def test_each_step_is_durable_before_the_next(feed, files, staging):
    """A power cut keeps only what was synced, so the order of the syncs is what makes it safe."""
    if "sync all" in staging:
        needs_syncfs(feed.folder)
    feed.publish(files)
    code, calls = traced(feed, "-fy", f"-etrace=write,syncfs,fsync,fdatasync,?unlink,unlinkat,{RENAMES}")
    steps = {
        "write": r"write\(.*\.(part|ready)-",
        "sync partial": r"fsync\(.*\.part-",
        "sync ready": r"fsync\(.*\.ready-",
        "sync all": r"syncfs\(.*staging/\.\w+>",
        "name it": r"rename.*\.part-.*\.ready-",
        "sync staging": r"fsync\(.*staging/\.\w+>",
        "move": r'rename.*\.ready-.*"a\.csv"',
        "sync folder": r"fsync\(.*/inbox>",
        "sync ledger": r"sync\(.*ledger\.sqlite>",
        "commit": r"unlink.*sqlite-journal",
        "sync commit": rf"sync\(\d+<{re.escape(str(feed.folder))}>",
    }
    seen = [name for line in calls.splitlines() for name, pattern in steps.items() if re.search(pattern, line)]
    after_last_write = seen[len(seen) - seen[::-1].index("write") :]
    commit = ["sync commit", "sync ledger", "commit", "sync commit"]
    expected = [*staging, "sync staging", *commit, "move", "sync folder", "sync staging", *commit]
    assert code == 0 and after_last_write[: len(expected)] == expected


@pytest.mark.parametrize(
    ("options", "prefix", "tried"),
    [
        (["-einject=syncfs:error=EIO"], [], True),
        (["-einject=fstatfs:error=ENOSYS"], [], False),
        ([], ["setarch", platform.machine(), "--uname-2.6"], False),
    ],
    ids=["it fails", "unknown file system", "old kernel"],
)
def test_each_file_is_synced_where_syncfs_proves_nothing(feed, options, prefix, tried):
    needs_syncfs(feed.folder)
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("the kernel's version cannot be disguised here")
    feed.publish(MANY)
    code, calls = traced(feed, "-fy", "-etrace=syncfs,fsync,fstatfs", *options, prefix=prefix)
    assert code == 0 and feed.delivered() == MANY and ("syncfs(" in calls) == tried
    assert len(set(re.findall(r"fsync\(.*\.(?:ready|part)-(\w+)", calls))) == len(MANY)


@pytest.mark.parametrize(
    ("faults", "code"), [(["syncfs:signal=KILL"], -9), (["syncfs:error=EIO", "fsync:error=EIO"], 2)]
)
def test_a_batch_that_was_not_synced_is_not_recorded(feed, faults, code):
    needs_syncfs(feed.folder)
    feed.run(code=0)  # makes the folders
    feed.publish(MANY)
    assert traced(feed, "-f", *(f"-einject={fault}" for fault in faults))[0] == code
    assert not feed.delivered() and not feed.sql("SELECT * FROM file")
    feed.run(code=0)
    assert feed.delivered() == MANY and not feed.staged()


def test_a_failure_of_syncfs_holds_for_later_batches(feed):
    """It may have been that of a file which was fetched ahead, and is not reported again."""
    needs_syncfs(feed.folder)
    later = {f"h{name}": b"later " + content for name, content in MANY.items()}
    feed.publish({**MANY, "g": MANY["f0"], **later})  # a duplicate ends a batch
    code, calls = traced(feed, "-fy", "-etrace=syncfs,fsync", "-einject=syncfs:error=EIO:when=1")
    assert code == 0 and len(set(re.findall(r"fsync\(.*\.ready-(\w+)", calls))) == len(MANY) + len(later)


@pytest.mark.parametrize("fault", [[], ["-einject=syncfs:error=EIO:when=3"]])
def test_many_folders_are_synced_before_their_files_count_as_delivered(feed, fault):
    needs_syncfs(feed.folder)
    feed.publish({f"{name}/data": content for name, content in MANY.items()})
    code, calls = traced(feed, "-y", "-etrace=syncfs,fsync,fdatasync,mkdirat,renameat2", *fault)
    before_first_commit = calls.rpartition("mkdirat(")[2].partition("fdatasync(")[0]
    moves = calls[calls.index('"data"') :].partition("fdatasync(")[0]
    synced = set(re.findall(r"fsync\(.*/inbox/(f\d+)>", moves))
    assert code == 0 and "syncfs(" in before_first_commit and "syncfs(" in moves.rpartition("renameat2(")[2]
    assert (synced == set(MANY)) == bool(fault)


def test_files_that_are_synced_together_grant_no_more_than_at_the_source(feed):
    feed.publish(MANY)
    modes = {"f1": 0o400, "f2": 0o600, "f3": 0o440}
    for name, mode in modes.items():
        (feed.vendor / name).chmod(mode)
    feed.run(code=0)
    assert {name: (feed.to / name).stat().st_mode & 0o777 for name in modes} == modes


@pytest.fixture
def half_delivered(feed):
    """Both files are recorded as staged, and one has been moved and consumed."""
    feed.publish({"a": "alpha", "b": "bravo"})
    kill_at(feed, "renameat2", 4)  # after the witness, the marker and the first file
    assert feed.consume() == {"a": b"alpha"} and len(feed.staged("ready")) == 1
    return feed


def test_a_staged_file_outlives_its_source(half_delivered):
    feed = half_delivered
    feed.command("lookup", feed.vendor / "b", code=1)
    (feed.vendor / "b").unlink()
    assert feed.take("--dry-run", code=0) == feed.take(code=0) == {"a": "known", "b": "new"}
    assert feed.delivered() == {"b": b"bravo"}


def test_a_staged_file_that_was_damaged_is_fetched_again(half_delivered):
    half_delivered.staged("ready")[0].write_text("BRAVO")
    assert half_delivered.take(code=0) == {"a": "known", "b": "new"}
    assert half_delivered.delivered() == {"b": b"bravo"}


@pytest.mark.parametrize("wipe", ["rm -r inbox", "rm -r inbox/.sumsight-staging", "find inbox -type f -delete"])
def test_without_the_staging_folder_deliveries_are_in_doubt(half_delivered, wipe):
    feed = half_delivered
    subprocess.run(wipe.split(), check=True)
    for _ in range(2):
        assert feed.take(code=2) == {"a": "in-doubt", "b": "in-doubt"} and not feed.delivered()
    feed.command("resolve", "--feed", "acme", "--done", "a", code=0)
    feed.command("resolve", "--feed", "acme", "--again", "b", code=0)
    assert feed.take(code=0) == {"a": "known", "b": "new"} and feed.delivered() == {"b": b"bravo"}


def test_a_name_that_is_taken_at_the_last_moment(feed):
    feed.publish({"a": "alpha", "b": "bravo", "q/c": "charlie"})
    handler = 'echo "$SUMSIGHT_FILE" >>calls; [ -e inbox/b ] || echo mine >inbox/b; rmdir inbox/q; true'
    feed.run("--exec", handler, code=0)
    assert feed.delivered() == {"a": b"alpha", "b": b"mine\n", "b~2": b"bravo", "q/c": b"charlie"}
    assert Path("calls").read_text().splitlines()[1] == str(feed.to / "b~2")


def test_a_staged_file_that_is_taken_away_is_not_thought_delivered(feed):
    feed.publish({"a": "alpha", "b": "bravo"})
    for _ in range(2):
        assert feed.take("--exec", "rm -f inbox/.sumsight-staging/.*/.ready-*", code=2)["b"] == "in-doubt"


@pytest.mark.parametrize("spoiled", [False, True])
def test_a_download_is_resumed_and_hashed_whole(feed, spoiled):
    content = random.Random(1).randbytes(1 << 20)
    feed.publish({"big": content})
    with feed.running("--bwlimit", "100k"):
        part = wait_until(lambda: [path for path in feed.staged("part") if path.stat().st_size])[0]
    kept = part.stat().st_size
    if spoiled:
        part.write_bytes(bytes(kept))
    result = feed.run(code=0)
    assert result.summary["bytes_fetched"] == len(content) * (1 + spoiled) - kept
    assert feed.delivered() == {"big": content}


def test_a_file_too_large_for_the_disk_does_not_stop_the_others(feed):
    feed.publish({"big": bytes(2 << 20), "small": "small"})
    result = feed.run(prefix=["prlimit", f"--fsize={1 << 20}"], code=2)
    assert outcomes(result) == {"big": "error", "small": "new"} and "cannot write" in reason(result, "big")
    assert [row["path"] for row in feed.rows()] == ["small"] and not feed.staged()


def test_few_descriptors(feed):
    feed.publish({f"d{number % 40}/e/f{number}": str(number) for number in range(200)})
    assert feed.run(prefix=["prlimit", "--nofile=32"], code=0).summary["new"] == 200


def nibble(folder, seconds):
    """Takes files and removes empty folders for that long, while they are being delivered."""
    eaten, deadline = [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        for path in folder.glob("[!.]*/*"):
            eaten.append(path.read_bytes())
            path.unlink()
        for path in folder.glob("d*"):
            with suppress(OSError):
                path.rmdir()
        time.sleep(0.001)
    return eaten


def test_killed_at_random_moments(feed):
    chance = random.Random(6)
    files = {f"d{number % 3}/f{number}": chance.randbytes(chance.choice([9, 900, 200_000])) for number in range(24)}
    feed.publish({**files, "twin": files["d0/f0"]})
    started = time.monotonic()
    feed.run(code=0)
    span, kills = time.monotonic() - started, 0
    while kills < scale(30, 1000):
        shutil.rmtree(feed.to)
        feed.ledger.unlink()
        eaten, code = [], -9
        while code == -9:
            with feed.running() as process:
                eaten += nibble(feed.to, chance.uniform(0, span * 1.2))
            code = process.returncode
            kills += code == -9
            span *= 1.01 if code else 0.97  # follows the machine's load
            eaten += feed.consume().values()
        assert code == 0 and sorted(eaten) == sorted(files.values())
    feed.command("check", code=0)
