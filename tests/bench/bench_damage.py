"""One bad byte in a large file, beside `rhash -c`: the whole run, and the time until the browser shows the verdict."""

from __future__ import annotations

import hashlib
import random
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import PROGRAM, ROUNDS, dataset, race, row
from session import session
from trees import MIB

SIZE = 512 * MIB


def noise() -> bytes:
    return random.Random(3).randbytes(8 * MIB)


def table() -> bytes:
    chance = random.Random(4)
    return "".join(
        f"{n},{chance.getrandbits(96):x},{chance.random()},customer {n % 977}\n" for n in range(100_000)
    ).encode()


def packed(tool: str) -> Callable[[], bytes]:
    return lambda: subprocess.run([tool, "-c"], input=table(), stdout=subprocess.PIPE, check=True).stdout


def delivery(name: str, block: Callable[[], bytes]) -> Path:
    """A folder with the damaged file, and beside it the lists of the sound file and of the damaged one."""

    def make(folder: Path) -> None:
        piece = block()
        content = bytearray(piece * (SIZE // len(piece)))
        for list_name in ("SHA256SUMS", "checksums.txt"):
            (folder / list_name).write_text(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        content[len(content) * 9 // 10 + 1000] ^= 1
        (folder / "as-it-is.sha256").write_text(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        (folder / "data").mkdir()
        (folder / "data" / name).write_bytes(content)

    return dataset(f"damage-{name}", make)


def seconds_until(text: str, folder: Path, list_name: str) -> float:
    with session(folder / "data", "--sums", folder / list_name) as browser:
        return browser.wait_for(text) - browser.started


def contest(work: str, folder: Path, list_name: str) -> None:
    commands = {"sumsight": f"{PROGRAM} verify . --sums ../{list_name}", "rhash": "rhash --sha256 -c ../SHA256SUMS"}
    ours, peer = race(commands, folder / "data", codes=(1,)).values()
    if "1 mismatch" not in ours.output.read_text() or "ERR" not in peer.output.read_text():
        raise SystemExit(f"the damage was not found: {work}")
    ratio = ours.seconds / peer.seconds
    row(
        work,
        f"{ours.seconds:.2f} s",
        f"rhash -c {peer.seconds:.2f} s",
        f"{ratio:.2f}x the time",
        "2x at most",
        ratio <= 2,
    )
    pairs = [
        (seconds_until("1 mismatch", folder, list_name), seconds_until("1 match", folder, "as-it-is.sha256"))
        for _ in range(ROUNDS)
    ]
    damaged, sound = (statistics.median_low(times) for times in zip(*pairs, strict=True))
    result = f"{damaged / sound:.2f}x the time"
    row(
        "Its verdict on the screen",
        f"{damaged:.2f} s",
        f"a sound file {sound:.2f} s",
        result,
        "1.1x at most",
        damaged <= 1.1 * sound,
    )


def main() -> None:
    for kind, folder in (("binary", delivery("f.bin", noise)), ("CSV", delivery("f.csv", table))):
        contest(f"512 MiB of {kind}, no algorithm named", folder, "checksums.txt")
        contest(f"512 MiB of {kind}, SHA-256 named", folder, "SHA256SUMS")
    for tool, ending in (("xz", "xz"), ("bzip2", "bz2"), ("gzip", "gz"), ("zstd", "zst")):
        contest(f"512 MiB of {tool}", delivery(f"f.csv.{ending}", packed(tool)), "SHA256SUMS")
