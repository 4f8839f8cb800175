"""A proved copy beside rsync and rclone, each followed by its own check of the content."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

import trees
from bench_intake import listed
from harness import DATA, FRESH, PROGRAM, ROUNDS, fresh_folders, race, ratio_row

WORK = DATA / "copy"
MIB = trees.MIB


DROP = "sync && echo 1 >/proc/sys/vm/drop_caches"


def commands(source: Path, copies: list[str]) -> dict[str, str]:
    rclone = "rclone -q --config /dev/null"

    def each(command: str) -> str:
        return " && ".join(f"{command} {source}/ {copy}" for copy in copies)

    return {
        "sumsight": f"{PROGRAM} copy -q {source} {' '.join(copies)}",
        "rsync": f"{each('rsync -a')} && {DROP} && {each('rsync -ac')}",
        "rclone": f"{each(rclone + ' copy')} && {each(rclone + ' check')}",
    }


def compare(work: str, source: Path, copy_count: int = 1, is_cached: bool = True) -> None:
    copies = [f"{FRESH}/copy{number}" for number in range(copy_count)]
    contenders = commands(source, copies)
    unchecked = list(contenders)
    with fresh_folders(WORK) as make_fresh:

        def prepare() -> None:
            """Checks each contender's first copy, and makes room where files are large."""
            if (WORK / copies[-1]).exists() and unchecked:
                name = unchecked.pop(0)
                if subprocess.run(["diff", "-rq", source, WORK / copies[-1]]).returncode:
                    raise SystemExit(f"the copy by {name} differs: {work}")
            make_fresh()
            subprocess.run("find used* -size +1M -delete 2>/dev/null; sync", shell=True, cwd=WORK)
            subprocess.run(f"tar -cf - -C {source} . | cat >/dev/null" if is_cached else DROP, shell=True, check=True)

        timings = race(contenders, WORK, prepare, rounds=max(ROUNDS, 2))
    ours = timings.pop("sumsight")
    for name, timing in timings.items():
        ratio_row(work, ours, {name: timing}, 2)
    print(f"| {work}, memory | {ours.peak_bytes >> 20} MiB | rsync {timings['rsync'].peak_bytes >> 20} MiB | | | |")


def main() -> None:
    if not os.access("/proc/sys/vm/drop_caches", os.W_OK):
        raise SystemExit("dropping the cache needs root")
    large, small = listed("copy-large", [128 * MIB] * 8), listed("copy-small", trees.small_sizes(20_000))
    compare("8 x 128 MiB with SHA256SUMS", large)
    compare("8 x 128 MiB with SHA256SUMS, not cached", large, is_cached=False)
    compare("8 x 128 MiB with SHA256SUMS, to two folders", large, copy_count=2)
    compare("1 x 1 GiB with no list", trees.single())
    compare("20,000 small with SHA256SUMS", small)
    compare("20,000 small with no list, not cached", trees.small(20_000), is_cached=False)
