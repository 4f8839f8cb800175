"""Awkward deliveries, at their full size and at a tenth of it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import DATA, PROGRAM, dataset, race, row

EMPTY = hashlib.sha256().hexdigest()


def spelled(number: int) -> str:
    return "".join(
        letter.upper() if number >> bit & 1 else letter for bit, letter in enumerate("abcdefghijklmnopqrstuv")
    )


def listed(name: Callable[[int], str], on_disk: int, count: int, folder: Path) -> None:
    """A list of `count` entries, of which one in `on_disk` is there."""
    with (folder / "SHA256SUMS").open("w") as out:
        for number in range(count):
            out.write(f"{EMPTY}  {name(number)}\n")
            if on_disk and number % on_disk == 0:
                (folder / name(number)).parent.mkdir(exist_ok=True)
                (folder / name(number)).touch()


def one_sidecar_each(count: int, folder: Path) -> None:
    for number in range(count):
        (folder / f"part{number}.csv").touch()
        (folder / f"part{number}.sha256").write_text(EMPTY)


CASES: dict[str, tuple[int, Callable[[int, Path], None]]] = {
    "entries, all missing": (1_000_000, partial(listed, "part{}.csv".format, 0)),
    "entries with one base name": (1_000_000, partial(listed, "d{}/data.csv".format, 10)),
    "entries that differ only in letter case": (1_000_000, partial(listed, spelled, 10)),
    "one-file sidecars in one folder": (100_000, one_sidecar_each),
    "entries in one list": (10_000_000, partial(listed, "part{}.csv".format, 1000)),
}


def main() -> None:
    for number, (work, (count, make)) in enumerate(CASES.items()):
        folders = [dataset(f"awkward{number}-{size}", partial(make, size)) for size in (count // 10, count)]
        commands = {folder.name: f"{PROGRAM} verify -q {folder} >/dev/null" for folder in folders}
        tenth, whole = race(commands, DATA, codes=(0, 1), rounds=3).values()
        slower, larger = whole.seconds / tenth.seconds, whole.peak_bytes / tenth.peak_bytes
        shown = [f"{timing.seconds:.2f} s, {timing.peak_bytes >> 20} MiB" for timing in (whole, tenth)]
        row(
            f"{count:,} {work}",
            shown[0],
            f"a tenth: {shown[1]}",
            f"{slower:.1f}x, {larger:.1f}x",
            "12x",
            max(slower, larger) <= 12,
        )
