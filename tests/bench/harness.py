"""Timing commands beside their peers, and printing the ratios."""

from __future__ import annotations

import itertools
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAM = os.environ.get("SUMSIGHT", str(Path(__file__).resolve().parents[2] / "build/sumsight"))
DATA = Path(os.environ.get("SUMSIGHT_BENCH_DATA", "/var/tmp/sumsight-bench"))
ROUNDS = int(os.environ.get("SUMSIGHT_BENCH_ROUNDS", "5"))
FRESH = "fresh"
CORES = len(os.sched_getaffinity(0))


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: Path  # what the last round wrote to standard output


def run_once(command: str, folder: Path, output: Path, codes: tuple[int, ...] = (0,)) -> Timing:
    """Runs a shell command under GNU time, since a child of Python inherits Python's peak memory."""
    usage = DATA / "usage"
    with output.open("wb") as out:
        started = time.perf_counter()
        done = subprocess.run(["time", "-qo", usage, "-f", "%U %S %M", "sh", "-c", command], cwd=folder, stdout=out)
        seconds = time.perf_counter() - started
    if done.returncode not in codes:
        raise SystemExit(f"exit {done.returncode} from: {command}")
    user, system, peak_kib = usage.read_text().split()
    return Timing(seconds, float(user) + float(system), int(peak_kib) * 1024, output)


def race(
    commands: Mapping[str, str],
    folder: Path,
    before: Callable[[], object] = lambda: None,
    codes: tuple[int, ...] = (0,),
    rounds: int = ROUNDS,
) -> dict[str, Timing]:
    """The median round of each command. They take turns, so that a noisy moment hits all alike."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(rounds):
        for number, (name, command) in enumerate(commands.items()):
            before()
            runs[name].append(run_once(command, folder, DATA / f"output{number}", codes))
    medians = {name: statistics.median_low(run.seconds for run in runs[name]) for name in runs}
    return {name: next(run for run in runs[name] if run.seconds == medians[name]) for name in runs}


def dataset(name: str, make: Callable[[Path], object]) -> Path:
    """A folder that `make` fills once, and that later runs use again."""
    folder, finished = DATA / name, DATA / f"{name}.made"
    if not finished.exists():
        subprocess.run(["rm", "-rf", folder], check=True)
        folder.mkdir(parents=True)
        make(folder)
        os.sync()
        finished.touch()
    return folder


@contextmanager
def fresh_folders(top: Path) -> Iterator[Callable[[], None]]:
    """Yields a function that makes top/FRESH an empty folder. What was there is only moved aside until the end,
    since a file system can be much slower at making files just after many were removed."""
    numbers = itertools.count()

    def make_fresh() -> None:
        if (top / FRESH).exists():
            (top / FRESH).rename(top / f"used{next(numbers)}")
        (top / FRESH).mkdir(parents=True)
        os.sync()

    subprocess.run(["rm", "-rf", top], check=True)
    try:
        yield make_fresh
    finally:
        subprocess.run(["rm", "-rf", top], check=True)


def row(work: str, ours: str, peer: str, result: str, target: str, met: bool) -> None:
    print(f"| {work} | {ours} | {peer} | {result} | {target} | {'met' if met else 'MISSED'} |", flush=True)


def ratio_row(work: str, ours: Timing, peers: Mapping[str, Timing], target: float) -> None:
    best = min(peers, key=lambda name: peers[name].seconds)
    ratio = peers[best].seconds / ours.seconds
    peer = f"{best} {peers[best].seconds:.2f} s"
    row(work, f"{ours.seconds:.2f} s", peer, f"{ratio:.2f}x", f"{target:g}x", ratio >= target)
