"""What checking record counts adds to hashing, and counting in gzip beside the usual pipeline."""

from __future__ import annotations

import hashlib
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import CORES, PROGRAM, dataset, race, ratio_row, row

VERIFY = f"{PROGRAM} verify --quiet --no-history ."
PLAIN = "{0},customer {1},2031-03-{2:02},{3:.6f}\n"
QUOTED = '"{0}","customer {1}, retail","2031-03-{2:02}","{3:.6f}"\n'


def tables(form: str, files: int, rows: int, gzipped: bool = False) -> Callable[[Path], None]:
    def make(folder: Path) -> None:
        chance = random.Random(7)
        lines = [form.format(n, chance.randrange(10**6), n % 28 + 1, chance.random()) for n in range(2 * rows)]
        entries = ["file,md5,records"]
        for number in range(files):
            path, count = folder / f"t{number}x.csv", rows + number % 7
            path.write_text("id,name,day,share\n" + "".join(chance.sample(lines, count)))
            if gzipped:
                subprocess.run(["gzip", path], check=True)
                path = path.with_suffix(".csv.gz")
            entries.append(f"{path.name},{hashlib.md5(path.read_bytes()).hexdigest()},{count}")
        (folder / "manifest.csv").write_text("\n".join(entries) + "\n")

    return make


def added_by_counting(work: str, folder: Path) -> None:
    times = race({"with": VERIFY, "without": f"{VERIFY} --no-counts 2>&1"}, folder)
    added = times["with"].seconds / times["without"].seconds - 1
    ours, peer = f"{times['with'].seconds:.2f} s", f"--no-counts {times['without'].seconds:.2f} s"
    row(work, ours, peer, f"{added:+.0%}", "15%", added <= 0.15)


def beside_zcat(work: str, folder: Path) -> None:
    each = "zcat $0 | wc -l; md5sum $0"
    peer = f"ls *.gz | xargs -P {CORES} -n 1 sh -c '{each}'"
    times = race({"ours": VERIFY, "zcat, wc and md5sum": peer}, folder)
    counted = sorted(
        int(line) - 1 for line in times["zcat, wc and md5sum"].output.read_text().splitlines() if " " not in line
    )
    listed = sorted(int(line.rpartition(",")[2]) for line in (folder / "manifest.csv").read_text().splitlines()[1:])
    if counted != listed:
        raise SystemExit("wc counts other records than are listed")
    ratio_row(work, times.pop("ours"), times, 2)


def main() -> None:
    added_by_counting("64 x 16 MiB, MD5", dataset("counts-plain", tables(PLAIN, 64, 400_000)))
    added_by_counting("The same, every field quoted", dataset("counts-quoted", tables(QUOTED, 64, 290_000)))
    added_by_counting("1 x 256 MiB", dataset("counts-one", tables(PLAIN, 1, 6_200_000)))
    added_by_counting("50,000 of 4 KiB", dataset("counts-small", tables(PLAIN, 50_000, 100)))
    beside_zcat("32 x 16 MiB in gzip", dataset("counts-gzip", tables(PLAIN, 32, 400_000, gzipped=True)))
    beside_zcat("1 x 256 MiB in gzip", dataset("counts-one-gzip", tables(PLAIN, 1, 6_200_000, gzipped=True)))
