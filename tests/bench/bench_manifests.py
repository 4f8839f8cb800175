"""Sidecars beside a Python loop, and each format, --update, --recheck and merge beside the plainest run; diff."""

from __future__ import annotations

import hashlib
import re
import subprocess
import sys
from pathlib import Path

import trees
from harness import DATA, FRESH, PROGRAM, Timing, fresh_folders, race, ratio_row, row

WORK = DATA / "manifests"
SHARDS = 8
# A crash leaves its sidecars empty or partial.
LOOP = """
import hashlib, os
for folder, _, names in os.walk("."):
    for name in names:
        path = os.path.join(folder, name)
        with open(path, "rb") as data, open(path + ".sha256", "w") as sidecar:
            sidecar.write(f"{hashlib.sha256(data.read()).hexdigest()}  {name}\\n")
os.sync()
"""


def link_into(folder: Path, source: Path) -> None:
    subprocess.run(["sh", "-c", f"cp -al {source}/. {folder} && sync"], check=True)


def sidecars_in(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.sha256")}


def sidecars(count: int) -> None:
    source = trees.small(count)
    with fresh_folders(WORK) as make_fresh:

        def link_files() -> None:
            make_fresh()
            link_into(WORK / FRESH, source)

        commands = {
            "sumsight": f"{PROGRAM} manifest {FRESH} --format sidecars",
            "a Python loop and one sync": f"cd {FRESH} && {sys.executable} ../loop.py",
        }
        make_fresh()
        (WORK / "loop.py").write_text(LOOP)
        timings = race(commands, WORK, link_files, rounds=3)
        of_peer = sidecars_in(WORK / FRESH)
        if len(of_peer) != count or sidecars_in(max(WORK.glob("used*"))) != of_peer:
            raise SystemExit("the sidecars differ")
    ratio_row(f"--format sidecars, {count:,} files", timings.pop("sumsight"), timings, 1)


def rows_beside(plain: str, timings: dict[str, Timing], limit: float) -> None:
    base = timings.pop(plain).seconds
    for work, timing in timings.items():
        times = timing.seconds / base
        result = f"{times:.2f}x its time"
        row(work, f"{timing.seconds:.2f} s", f"{plain} {base:.2f} s", result, f"at most {limit:g}x", times <= limit)


def manifests(source: Path, listed: Path) -> None:
    manifest, own_list = f"{PROGRAM} manifest {source} -q --exclude SHA256SUMS", source / "SHA256SUMS"
    commands = {"manifest": manifest}
    for form in ("bsd", "csv", "jsonl"):
        commands[f"manifest --format {form}, 100,000 files"] = f"{manifest} --format {form}"
    update = f"tail -n +11 {listed} >{own_list} && {manifest} --update -o {own_list} && cat {own_list}"
    refresh = "manifest --refresh, 10 new among them"
    commands[refresh] = update.replace("--update", "--refresh")
    commands["manifest --update, 10 new among them"] = update
    timings = race(commands, WORK, rounds=3)
    digests = {line[:64] for line in listed.read_text().splitlines()}
    for work, timing in timings.items():
        if set(re.findall(r"\b[0-9a-f]{64}\b", timing.output.read_text())) != digests:
            raise SystemExit(f"the digests differ: {work}")
    # A refresh does all that manifest does, and also parses the list before and after.
    of_refresh = {"manifest": timings["manifest"], refresh: timings.pop(refresh)}
    rows_beside("manifest", timings, 1.5)
    rows_beside("manifest", of_refresh, 2)


def reports(source: Path) -> None:
    verify = f"{PROGRAM} verify {source}"
    for shard in range(1, SHARDS + 1):
        subprocess.run(f"{verify} -q --shard {shard}/{SHARDS} -o shard{shard}.jsonl", shell=True, cwd=WORK, check=True)
    subprocess.run(f"{verify} -q -o whole.jsonl", shell=True, cwd=WORK, check=True)
    commands = {"verify": f"{verify} -q"}
    for form in ("html", "jsonl", "csv"):
        commands[f"verify --format {form}, 100,000 files"] = f"{verify} --format {form}"
    commands[f"merge, {SHARDS} shards of those"] = f"{PROGRAM} merge shard*.jsonl --format csv"
    commands["verify --recheck, of a good report"] = f"{verify} -q --recheck whole.jsonl"
    timings = race(commands, WORK, codes=(0, 3), rounds=3)  # a recheck that reads nothing proves nothing
    *_, whole, merged, _ = (timing.output.read_text() for timing in timings.values())
    if merged != whole:
        raise SystemExit("the merged report differs")
    rows_beside("verify", timings, 2)


def diffs(count: int) -> None:
    """One file in a thousand has changed, and one folder is renamed. The lists are in no order."""
    digests = [hashlib.sha256(str(number).encode()).hexdigest() for number in range(count)]
    old = [f"{digest}  set{number % 997}/{digest[:12]}.dat\n" for number, digest in enumerate(digests)]
    new = [line[63::-1] + line[64:] if number % 1000 == 1 else line for number, line in enumerate(old)]
    (WORK / "old.sha256").write_text("".join(old))
    (WORK / "new.sha256").write_text("".join(new).replace("  set7/", "  moved/"))
    commands = {
        "sumsight": f"{PROGRAM} diff old.sha256 new.sha256",
        "diff of two sorts": "LC_ALL=C bash -c 'diff <(sort -k2 old.sha256) <(sort -k2 new.sha256)'",
    }
    timings = race(commands, WORK, codes=(1,), rounds=3)
    if f"0 added, 0 removed, {count // 1000:,} changed" not in timings["sumsight"].output.read_text():
        raise SystemExit("the changes are not those that were made")
    ratio_row(f"diff, {count:,} entries", timings.pop("sumsight"), timings, 1)


def main() -> None:
    source = trees.small()
    listed = trees.list_of(source, "sha256")
    sidecars(20_000)
    with fresh_folders(WORK) as make_fresh:
        make_fresh()
        link_into(WORK / FRESH, source)
        manifests(WORK / FRESH, listed)
        reports(WORK / FRESH)
        diffs(1_000_000)
