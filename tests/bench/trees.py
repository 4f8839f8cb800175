"""The folders that the benchmarks read. Each is made once, from a fixed seed."""

from __future__ import annotations

import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

from harness import DATA, PROGRAM, dataset

MIB = 1 << 20


def fill(folder: Path, sizes: Iterable[int], per_folder: int = 1000) -> None:
    chance = random.Random(1)
    for number, size in enumerate(sizes):
        path = folder / f"d{number // per_folder:03}" / f"f{number:07}.bin"
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as out:
            for start in range(0, size, 16 * MIB):
                out.write(chance.randbytes(min(size - start, 16 * MIB)))


def small_sizes(count: int) -> list[int]:
    chance = random.Random(2)
    return [chance.randint(512, 8192) for _ in range(count)]


def large() -> Path:
    return dataset("large", lambda folder: fill(folder, [16 * MIB] * 128))


def four() -> Path:
    return dataset("four", lambda folder: fill(folder, [128 * MIB] * 4))


def small(count: int = 100_000) -> Path:
    return dataset(f"small{count}", lambda folder: fill(folder, small_sizes(count)))


def single() -> Path:
    return dataset("single", lambda folder: fill(folder, [1024 * MIB]))


def mixed() -> Path:
    return dataset("mixed", lambda folder: fill(folder, [1024 * MIB, *[30 * MIB] * 20, *small_sizes(5000)]))


def tiny(count: int, per_folder: int = 1000) -> Path:
    """Empty files with a SHA-256 list, for when only their number matters."""

    def make(folder: Path) -> None:
        fill(folder, [0] * count, per_folder)
        subprocess.run([PROGRAM, "manifest", folder, "-o", folder / "SHA256SUMS"], check=True)

    return dataset(f"tiny{count}-{per_folder}", make)


def list_of(folder: Path, algorithm: str) -> Path:
    """A list of the folder, kept outside it."""
    path = DATA / f"{folder.name}.{algorithm}"
    if not path.exists():
        subprocess.run([PROGRAM, "manifest", "-a", algorithm, folder, "-o", path], check=True)
    return path
