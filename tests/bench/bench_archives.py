"""Verifying inside an archive, beside unpacking it first, and beside a zip's own test."""

from __future__ import annotations

import os
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import trees
from harness import DATA, PROGRAM, Timing, dataset, race, ratio_row

# Smaller sizes are for trying the benchmark out.
TOTAL_MIB = int(os.environ.get("SUMSIGHT_BENCH_ARCHIVE_MIB", "1024"))
MEMBERS = 200_000 * TOTAL_MIB // 1024
UNPACKED = DATA / "unpacked"


def tables(folder: Path) -> None:
    """CSV files of 16 MiB, which gzip packs to about two fifths."""
    chance = random.Random(4)
    rows = [
        f"{n},customer {chance.randrange(10**6)},2031-{chance.randint(1, 12):02}-01,{chance.random():.6f}\n".encode()
        for n in range(400_000)
    ]
    for number in range(TOTAL_MIB // 16):
        chance.shuffle(rows)
        (folder / f"part{number:03}.csv").write_bytes(b"".join(rows)[: 16 * trees.MIB].ljust(16 * trees.MIB))


def packed(fill: Callable[[Path], None], commands: str) -> Callable[[Path], None]:
    def make(folder: Path) -> None:
        (files := folder / "files").mkdir()
        fill(files)
        subprocess.run(["sh", "-ec", commands], cwd=files, check=True)
        shutil.rmtree(files)

    return make


def large() -> Path:
    commands = f"""
        {PROGRAM} manifest . -a md5 -o ../MD5SUMS; {PROGRAM} manifest . -o SHA256SUMS; mv ../MD5SUMS .
        tar -czf ../first.tar.gz SHA256SUMS part*
        tar -czf ../last.tar.gz part* SHA256SUMS
        tar -czf ../md5.tar.gz part* MD5SUMS
        zip -q ../large.zip part* SHA256SUMS
    """
    return dataset(f"archives{TOTAL_MIB}", packed(tables, commands))


def many(most_bytes: int) -> Path:
    def fill(folder: Path) -> None:
        chance = random.Random(5)
        for number in range(MEMBERS):
            path = folder / f"d{number // 1000:03}" / f"f{number:07}.txt"
            path.parent.mkdir(exist_ok=True)
            path.write_text(chance.randbytes(chance.randint(1, most_bytes // 3)).hex(" "))

    commands = f"{PROGRAM} manifest . -o SHA256SUMS; zip -qr ../many.zip ."
    return dataset(f"zip{MEMBERS}-{most_bytes}", packed(fill, commands))


def matches(timing: Timing) -> list[str]:
    return sorted(line.split()[1] for line in timing.output.read_text().splitlines() if line.startswith("match "))


def clear_unpacked() -> None:
    shutil.rmtree(UNPACKED, ignore_errors=True)
    UNPACKED.mkdir()


def beside_unpacking(work: str, archive: str, unpack: str, check: str) -> None:
    commands = {"ours": f"{PROGRAM} verify {archive}/", "peer": f"{unpack} {UNPACKED} && cd {UNPACKED} && {check}"}
    ours, peer = race(commands, large(), before=clear_unpacked).values()
    if matches(ours) != sorted(line.removesuffix(": OK") for line in peer.output.read_text().splitlines()):
        raise SystemExit("the verdicts differ")
    ratio_row(f"{TOTAL_MIB:,} MiB {work}", ours, {f"{unpack.split()[0]}, {check.split()[0]}": peer}, 1.5)


def beside_unzip_test(most_bytes: int) -> None:
    ours, peer = race({"ours": f"{PROGRAM} verify many.zip/", "peer": "unzip -t many.zip"}, many(most_bytes)).values()
    tested = [line.split()[1] for line in peer.output.read_text().splitlines() if line.endswith(" OK")]
    if matches(ours) != sorted(name for name in tested if name.endswith(".txt")):
        raise SystemExit("the verdicts differ")
    ratio_row(f"A zip of {MEMBERS:,} files of up to {most_bytes:,} bytes", ours, {"unzip -t": peer}, 0.5)


def main() -> None:
    sha256 = "sha256sum -c SHA256SUMS"
    beside_unpacking("in a zip", "large.zip", "unzip -q large.zip -d", sha256)
    beside_unpacking("in a tar.gz, list first", "first.tar.gz", "tar -xzf first.tar.gz -C", sha256)
    beside_unpacking("in a tar.gz, list last", "last.tar.gz", "tar -xzf last.tar.gz -C", sha256)
    beside_unpacking("in a tar.gz, MD5 list last", "md5.tar.gz", "tar -xzf md5.tar.gz -C", "md5sum -c MD5SUMS")
    shutil.rmtree(UNPACKED)
    beside_unzip_test(4000)
    beside_unzip_test(100)
