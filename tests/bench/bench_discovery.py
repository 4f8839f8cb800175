"""What it costs to find the checksum files, beside being handed the right one, and to be handed every file."""

from __future__ import annotations

import json
import random
import subprocess
from pathlib import Path

import trees
from harness import PROGRAM, ROUNDS, dataset, race, ratio_row, row

SMALL_TEXTS = 100_000


def with_list(folder: Path) -> None:
    subprocess.run([PROGRAM, "manifest", folder, "-o", folder / "SHA256SUMS"], check=True)


def small_files(folder: Path) -> None:
    trees.fill(folder, trees.small_sizes(100_000))
    with_list(folder)


def data_files(folder: Path) -> None:
    """Tables of 2 MiB with a column of digests, which is what looks most like a manifest."""
    chance = random.Random(3)
    rows = [{"name": f"customer {n}", "md5": chance.randbytes(16).hex()} for n in range(40_000)]
    texts = {
        "csv": "name,md5\n" + "".join(f"{r['name']},{r['md5']}\n" for r in rows),
        "json": json.dumps(rows[:30_000]),
    }
    for number in range(500):
        for extension, text in texts.items():
            (folder / f"part{number}.{extension}").write_text(text)
    with_list(folder)


def small_texts(folder: Path) -> None:
    """Every listed file's first bytes are tested, and text cannot be told from a list by its first few."""
    chance = random.Random(4)
    words = "the of delivery price quarter vendor total report. and, with 2031 12.5 north see\n".split(" ")

    def rows(count: int, with_digest: bool) -> list[dict[str, str]]:
        return [
            {"name": f"customer {n}", "email": f"c{n}@example.com", "balance": f"{chance.random() * 1000:.2f}"}
            | ({"md5": chance.randbytes(16).hex()} if with_digest else {})
            for n in range(count)
        ]

    def table(found: list[dict[str, str]]) -> str:
        return "".join(",".join(cells) + "\n" for cells in [found[0].keys(), *(one.values() for one in found)])

    kinds = [
        ("txt", lambda size: " ".join(chance.choices(words, k=size // 6))),
        ("csv", lambda size: table(rows(size // 36, False))),
        ("csv", lambda size: table(rows(size // 70, True))),
        ("json", lambda size: json.dumps(rows(size // 74, False))),
        ("json", lambda size: json.dumps(rows(size // 118, True))),
    ]
    for number, size in enumerate(trees.small_sizes(SMALL_TEXTS)):
        extension, text = kinds[number % len(kinds)]
        path = folder / f"d{number // 1000:03}" / f"f{number:07}.{extension}"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text(size))
    with_list(folder)


def one_folder(folder: Path) -> None:
    trees.fill(folder, trees.small_sizes(4000), per_folder=4000)
    with_list(folder / "d000")


def operands() -> None:
    commands = {"named": f"{PROGRAM} verify *.bin", "folder": f"{PROGRAM} verify .", "peer": "sha256sum -c SHA256SUMS"}
    named, whole, peer = race(commands, dataset("listed-flat", one_folder) / "d000", rounds=3 * ROUNDS).values()
    names = [line.split()[1] for line in named.output.read_text().splitlines()[:-2]]
    if names != [line.removesuffix(": OK") for line in peer.output.read_text().splitlines()]:
        raise SystemExit("the verdicts differ")
    ratio_row("4,000 small files, as a folder", whole, {"one sha256sum": peer}, 2)
    ratio_row("The same, each as an operand", named, {"one sha256sum": peer}, 2)


def main() -> None:
    for work, folder in (
        ("100,000 small files", dataset("listed-small", small_files)),
        ("100,000 small text, CSV and JSON files", dataset("listed-texts", small_texts)),
        ("1,000 CSV and JSON files of 2 MiB", dataset("listed-data", data_files)),
    ):
        commands = {"found": f"{PROGRAM} verify .", "given": f"{PROGRAM} verify SHA256SUMS"}
        found, given = race(commands, folder, rounds=3 * ROUNDS).values()
        if found.output.read_text().splitlines()[:-1] != given.output.read_text().splitlines()[:-1]:
            raise SystemExit("the verdicts differ")
        added = found.seconds / given.seconds - 1
        row(
            work,
            f"{found.seconds:.2f} s",
            f"given the list {given.seconds:.2f} s",
            f"{added:+.0%}",
            "+10%",
            added < 0.1,
        )
    operands()
