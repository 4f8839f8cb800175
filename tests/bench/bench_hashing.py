"""Hashing, beside the best of the usual tools, each on all cores. Cold runs and the slow mount need root."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

import trees
from harness import CORES, DATA, PROGRAM, ROUNDS, Timing, dataset, race, row
from session import session
from slow_mount import slow_mount

PARTS = DATA / "parts"
LENGTHS = {"crc32": 8, "md5": 32, "sha1": 40, "sha256": 64, "sha512": 128, "blake3": 64}


def spread(tool: str, folder: Path) -> str:
    """Each process writes a file of its own, so that no lines are mixed."""
    count = sum(len(names) for _, _, names in os.walk(folder))
    share = min(max(count // (8 * CORES), 1), 2000)
    each = f'{tool} "$@" >{PARTS}/{tool.split()[0]}.$$'
    return f"find . -type f -print0 | xargs -0 -P {CORES} -n {share} sh -c '{each}' -"


def peers_for(algorithm: str, folder: Path) -> dict[str, str]:
    if algorithm == "blake3":
        return {"b3sum": "find . -type f -exec b3sum {} +"}
    peers = {"rhash": spread(f"rhash --{algorithm} --simple", folder)}
    if algorithm != "sha512":
        peers["rclone"] = f"rclone -q --config '' hashsum {algorithm} --checkers {2 * CORES} ."
    if algorithm != "crc32":
        peers["openssl"] = spread(f"openssl dgst -r -{algorithm}", folder)
        peers[f"{algorithm}sum"] = spread(f"{algorithm}sum", folder)
    if algorithm in ("md5", "sha1", "sha256"):
        peers["hashdeep"] = f"{algorithm}deep -j {CORES} -l -r ."
    return peers


def digests_in(text: str, algorithm: str) -> set[str]:
    return set(re.findall(rf"\b[0-9a-f]{{{LENGTHS[algorithm]}}}\b", text.lower()))


def check_equal(timings: dict[str, Timing], algorithm: str, listed: Path) -> None:
    for name, timing in timings.items():
        text = "".join(path.read_text() for path in (timing.output, *PARTS.glob(f"{name}.*")))
        if name != "verify" and digests_in(text, algorithm) != digests_in(listed.read_text(), algorithm):
            raise SystemExit(f"{name} gives other digests")


def browser_seconds(folder: Path, listed: Path, before: Callable[[], object], rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        before()
        with session(folder, "--sums", listed) as browser:
            times.append(browser.wait_for("good") - browser.started)
    return statistics.median_low(times)


def result_row(work: str, timings: dict[str, Timing], browser: float, peer: str, target: float) -> None:
    times = [timings["manifest"].seconds, timings["verify"].seconds, browser]
    ratios = [timings[peer].seconds / seconds for seconds in times]
    shown = [" / ".join(f"{value:.2f}" for value in values) for values in (times, ratios)]
    beside = f"{peer} {timings[peer].seconds:.2f} s"
    row(work, f"{shown[0]} s", beside, f"{shown[1]}x", f"{target:g}x", min(ratios) >= target)


def contest(
    work: str, folder: Path, algorithm: str, target: float, before: Callable[[], object] = lambda: None
) -> Timing:
    """One round picks the two best peers; those then take turns with us."""
    listed, peers = trees.list_of(folder, algorithm), peers_for(algorithm, folder)
    shutil.rmtree(PARTS, ignore_errors=True)
    PARTS.mkdir()
    ours = {"manifest": f"{PROGRAM} manifest -a {algorithm} .", "verify": f"{PROGRAM} verify -q . --sums {listed}"}
    race({"warm": ours["manifest"]}, folder, rounds=1)
    heat = race(peers, folder, before, rounds=1)
    check_equal(heat, algorithm, listed)
    finalists = sorted(peers, key=lambda name: heat[name].seconds)[:2]
    timings = race(ours | {name: peers[name] for name in finalists}, folder, before)
    check_equal(timings, algorithm, listed)
    best = min(finalists, key=lambda name: timings[name].seconds)
    result_row(work, timings, browser_seconds(folder, listed, before), best, target)
    return timings["manifest"]


def has_avx512() -> bool:
    return "avx512" in subprocess.check_output([PROGRAM, "--version"], text=True)


def etag(suffix: str, target: float) -> None:
    folder, listed, part = trees.single(), DATA / "single-etag.csv", 8 * trees.MIB
    path = next(folder.rglob("*.bin"))
    with path.open("rb") as file:
        parts = [hashlib.md5(block).digest() for block in iter(lambda: file.read(part), b"")]
    listed.write_text(f"key,etag\n{path.relative_to(folder)},{hashlib.md5(b''.join(parts)).hexdigest()}-{len(parts)}\n")
    ours, peer = race({"verify": f"{PROGRAM} verify -q . --sums {listed}", "md5sum": f"md5sum {path}"}, folder).values()
    times = [ours.seconds, browser_seconds(folder, listed, lambda: None)]
    shown = [" / ".join(f"{value:.2f}" for value in values) for values in (times, [peer.seconds / t for t in times])]
    work, beside = f"1 x 1 GiB, ETag of 128 parts{suffix}", f"md5sum {peer.seconds:.2f} s"
    row(work, f"{shown[0]} s", beside, f"{shown[1]}x", f"{target:g}x", peer.seconds >= target * max(times))


def by_kernel(suffix: str = "") -> None:
    """The work whose speed depends on the vector kernel. Each has a target without AVX-512, and one with it."""
    column = has_avx512()
    for algorithm, targets in (("sha256", (2, 2.6)), ("md5", (5.5, 8)), ("sha1", (2, 3.2)), ("sha512", (2, 3.5))):
        contest(f"128 x 16 MiB, {algorithm}{suffix}", trees.large(), algorithm, targets[column])
    contest(f"4 x 128 MiB, sha256{suffix}", trees.four(), "sha256", 1.8)
    for algorithm in ("md5", "sha256"):
        contest(f"100,000 small, {algorithm}{suffix}", trees.small(), algorithm, 2)
    etag(suffix, (3, 4)[column])


def one_file() -> None:
    for algorithm, target in (("md5", 1.05), ("sha256", 1.05), ("crc32", 1), ("blake3", 0.9)):
        timing = contest(f"1 x 1 GiB, {algorithm}", trees.single(), algorithm, target)
        if algorithm in ("crc32", "blake3"):
            busy = timing.cpu_seconds / timing.seconds
            row("The same: cores in use", f"{busy:.1f}", "", "", f"all {CORES}", busy > CORES * 0.75)


def drop_caches() -> None:
    """The programs themselves are read back in, so that it is only the data that is cold."""
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    for words in (
        [PROGRAM, "--version"],
        ["rhash", "-V"],
        ["openssl", "version"],
        ["rclone", "version"],
        ["md5deep", "-v"],
    ):
        subprocess.run(words, stdout=subprocess.DEVNULL, check=True)


def cold() -> None:
    warm = race({"warm": f"{PROGRAM} manifest -a md5 ."}, trees.large())["warm"]
    ours = contest("128 x 16 MiB, md5, cold", trees.large(), "md5", 1, drop_caches)
    direct = "find . -type f | xargs -P 8 -I{} dd if={} of=/dev/null bs=4M iflag=direct status=none"
    raw = race({"raw": direct}, trees.large(), drop_caches)["raw"]
    share = max(raw.seconds, warm.seconds) / ours.seconds
    row(
        "The same: share of the device's rate",
        f"{ours.seconds:.2f} s",
        f"dd, direct {raw.seconds:.2f} s",
        f"{share:.0%}",
        "90%",
        share >= 0.9,
    )
    contest("128 x 16 MiB, sha256, cold", trees.large(), "sha256", 1, drop_caches)
    contest("100,000 small, sha256, cold", trees.small(), "sha256", 1, drop_caches)


def slow(per_folder: int) -> None:
    """The mount answers one look-up at a time in each folder, so the layout matters."""
    folder = dataset(f"slow{per_folder}", lambda place: trees.fill(place, trees.small_sizes(2000), per_folder))
    listed = trees.list_of(folder, "sha256")
    build = Path(PROGRAM).parent
    subprocess.run(["make", "-s", "-C", build, "tests/tools/slowfs"], stdout=subprocess.DEVNULL, check=True)
    with slow_mount(build, folder, DATA / "mount", 5) as place:
        ours = {"manifest": f"{PROGRAM} manifest .", "verify": f"{PROGRAM} verify -q . --sums {listed}"}
        timings = race(ours | {"one sha256sum": "find . -type f -exec sha256sum {} +"}, place, drop_caches, rounds=1)
        browser = browser_seconds(place, listed, drop_caches, rounds=1)
    check_equal(timings, "sha256", listed)
    work = f"2,000 small in {2000 // per_folder} folders, 5 ms a call"
    result_row(work, timings, browser, "one sha256sum", 8)


def main() -> None:
    if has_avx512():
        os.environ["SUMSIGHT_KERNEL"] = "avx2"
        by_kernel(", without AVX-512")
        del os.environ["SUMSIGHT_KERNEL"]
    by_kernel()
    one_file()
    for algorithm in ("md5", "sha256"):
        contest(f"1 GiB + 20 x 30 MiB + 5,000 small, {algorithm}", trees.mixed(), algorithm, 1)
    if not os.geteuid():
        cold()
        slow(100)
        slow(1000)
