"""How quickly the browser answers, how much memory a file costs, and that it rests when it is idle."""

from __future__ import annotations

import statistics
import time
from functools import partial
from pathlib import Path

import trees
from harness import DATA, PROGRAM, ROUNDS, dataset, race, row
from session import session

FRAME_END = "\x1b[?2026l"


def time_row(work: str, milliseconds: float, limit: int, beside: str = "") -> None:
    row(work, f"{milliseconds:.1f} ms", beside, "", f"{limit} ms", milliseconds <= limit)


def first_frame() -> None:
    times = []
    for _ in range(4 * ROUNDS):
        with session(trees.tiny(1_000_000)) as browser:
            times.append((browser.wait_for("quit") - browser.started) * 1000)
    time_row("First frame, over 1,000,000 files", statistics.median(times), 50)


def key_to_paint() -> None:
    folder = DATA / "endless"
    folder.mkdir(exist_ok=True)
    for number in range(200):
        with (folder / f"f{number}").open("wb") as sparse:
            sparse.truncate(1 << 34)
    with session(folder) as browser:
        browser.wait_for("left")
        times = []
        for _ in range(500):
            times += [browser.milliseconds("?", "Type to filter"), browser.milliseconds("?", "Verdict")]
            time.sleep(0.01)
    time_row("Key to paint while every core hashes, 99th percentile", statistics.quantiles(times, n=100)[98], 16)


def looking_at_files() -> None:
    """Each key is timed until content is painted that the screen did not have before."""
    folder = DATA / "endless-tables"
    folder.mkdir(exist_ok=True)
    for number in range(200):
        word = ("xxxxxx", "yyyyyy")[number % 2]
        with (folder / f"f{number}.csv").open("w") as sparse:
            sparse.write(f"id,word,price\n0,{word},1\n" + "".join(f"{n},some words,{n / 7}\n" for n in range(2000)))
            sparse.seek(100 << 30)
            sparse.write("\n1,zzzzzz,1\n")
    with session(folder, columns=200) as browser:
        browser.wait_for("left")
        for work, there, back in (
            ("The same, until the preview has followed", ("j", "yyyyyy"), ("k", "xxxxxx")),
            ("The same, opening and closing a table of 100 GiB", ("\r", "offset"), ("q", "quit")),
            ("The same, between its start and its end", ("G", "zzzzzz"), ("g", "xxxxxx")),
        ):
            if there[0] == "G":
                browser.milliseconds("\r", "offset")
            times = []
            for _ in range(200):
                times += [browser.milliseconds(*there), browser.milliseconds(*back)]
                time.sleep(0.01)
            time_row(work, statistics.quantiles(times, n=100)[98], 16, f"median {statistics.median(times):.1f} ms")


def one_huge_folder() -> None:
    folder = trees.tiny(100_000, 100_000)
    beside = f"ls {race({'ls': 'ls d000'}, folder)['ls'].seconds * 1000:.0f} ms"
    with session(folder) as browser:
        browser.wait_for("d000/")
        time_row("One folder of 100,000 files: first open", browser.milliseconds("l", "f0000020"), 100, beside)
        # Only changed characters are sent, so ^L asks for the whole screen.
        time_row("The same: jump to the end", browser.milliseconds("G\f", "f0099999"), 100)
        time_row("The same: filter", browser.milliseconds("/4242x", "searches"), 100)


def list_missing_files(prefix: str, folder: Path) -> None:
    (folder / "SHA256SUMS").write_text("".join(f"{'1' * 64}  {prefix}part-{n}.csv\n" for n in range(100_000)))


def finding() -> None:
    """Each key is timed to the end of its frame. The rows of a list that is being built come in a later one."""
    keys = "pg  GnNsssuu/12\t3\r\rppGNNnn"
    folders = {
        "100,000 files in one folder": trees.tiny(100_000, 100_000),
        "100,000 problems": dataset("missing", partial(list_missing_files, "")),
        "100,000 files in a lost folder": dataset("lost", partial(list_missing_files, "q3/")),
    }
    for work, folder in folders.items():
        times: list[list[float]] = [[] for _ in keys]
        with session(folder) as browser:
            browser.wait_for("good")
            for _ in range(ROUNDS):
                for key, of_key in zip(keys, times, strict=True):
                    browser.drain(0.15)
                    of_key.append(browser.milliseconds(key, FRAME_END))
        medians = [statistics.median(of_key) for of_key in times]
        time_row(f"Slowest key to find, sort or mark: {work}", max(medians), 16)


def leaving() -> None:
    """The tree is examined again first, and exit 0 says that there was time for all of it."""
    for count in (100_000, 1_000_000):
        with session(trees.tiny(count)) as browser:
            browser.wait_for("is good")
            milliseconds = browser.milliseconds("q", "left unread")
            code = browser.process.wait()
        result = "not confirmed" if code else "confirmed"
        row(f"Leaving {count:,} files", f"{milliseconds:.0f} ms", "", result, "1 s", milliseconds <= 1000)


def memory_and_idling() -> None:
    names = 1_000_000 * len("f0000000.bin\0")
    with session(trees.tiny(1_000_000)) as browser:
        browser.wait_for("is good")
        browser.drain(1)
        each = (browser.peak_bytes() - names) / 1_000_000
        row("Browser's peak memory a file, beyond names, of 1,000,000", f"{each:.0f} B", "", "", "200 B", each <= 200)
        before = browser.wakings()
        browser.drain(5)
        woken = browser.wakings() - before
        row("Times that any thread ran in 5 idle seconds", str(woken), "", "", "0", not woken)
    sizes = {str(count): f"{PROGRAM} verify -q {trees.tiny(count)}" for count in (100_000, 1_000_000)}
    tenth, whole = race(sizes, DATA).values()
    each = (whole.peak_bytes - names) / 1_000_000
    row("`verify`'s peak memory a file, likewise", f"{each:.0f} B", "", "", "200 B", each <= 200)
    growth = whole.seconds / tenth.seconds
    beside = f"100,000 in {tenth.seconds:.2f} s"
    row("`verify` of 1,000,000 files", f"{whole.seconds:.2f} s", beside, f"{growth:.1f}x", "12x", growth <= 12)


def main() -> None:
    first_frame()
    key_to_paint()
    looking_at_files()
    one_huge_folder()
    finding()
    leaving()
    memory_and_idling()
