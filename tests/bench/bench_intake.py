"""First runs beside cp or rclone with sha256sum, runs with nothing new, and many equal files."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import trees
from harness import DATA, FRESH, PROGRAM, ROUNDS, dataset, fresh_folders, race, ratio_row, row
from intake.servers import USER, openssh, public_folder

WORK = DATA / "intake"
INTAKE = f"{PROGRAM} intake --feed bench --to inbox --ledger ledger.sqlite"


def listed(name: str, sizes: list[int]) -> Path:
    def make(folder: Path) -> None:
        trees.fill(folder, sizes)
        subprocess.run([PROGRAM, "manifest", folder, "-o", folder / "SHA256SUMS"], check=True)

    return dataset(f"intake-{name}", make)


def start_afresh() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    os.sync()


def first_pull(work: str, source: Path, count: int, keys: Path, port: int) -> None:
    ssh = f"--ssh-config /dev/null --ssh-key {keys}/ed25519 --known-hosts {keys}/known_hosts"
    login = f"--config /dev/null --sftp-host 127.0.0.1 --sftp-port {port} --sftp-user {USER}"
    # Otherwise rclone has the server hash each file as well, which a vendor's SFTP account does not allow.
    rclone = f"rclone copy -q {login} --sftp-key-file {keys}/ed25519 --sftp-disable-hashcheck :sftp:{source} inbox"
    commands = {
        "sumsight": f"{INTAKE} {ssh} sftp://{USER}@127.0.0.1:{port}{source}",
        "rclone and sha256sum": f"{rclone} && cd inbox && sha256sum -c SHA256SUMS",
    }
    timings = race(commands, WORK, start_afresh)
    ours, peer = (timing.output.read_text().splitlines() for timing in timings.values())
    taken = {line.split()[1] for line in ours if line.startswith("new ")}
    if taken != {line.removesuffix(": OK") for line in peer} or len(taken) != count:
        raise SystemExit(f"the results differ: {work}")
    ratio_row(work, timings.pop("sumsight"), timings, 1)


def age(folder: Path) -> None:
    """Makes the files look at rest."""
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))


def unlisted(name: str, sizes: list[int]) -> Path:
    def make(folder: Path) -> None:
        trees.fill(folder, sizes)
        age(folder)

    return dataset(f"intake-unlisted-{name}", make)


def from_folder(work: str, source: Path, rounds: int = ROUNDS) -> None:
    commands = {
        "sumsight": f"{INTAKE} {source}",
        "cp, sha256sum -c and sync": f"cp -r {source} inbox && cd inbox && sha256sum -c SHA256SUMS && sync",
    }
    with fresh_folders(WORK) as make_fresh:
        timings = race(
            {name: f"cd {FRESH} && {line}" for name, line in commands.items()}, WORK, make_fresh, rounds=rounds
        )
    ours, peer = (timing.output.read_text().splitlines() for timing in timings.values())
    taken = [line.split()[1] for line in ours if line.startswith("new ")]
    if not taken or taken != [line.removesuffix(": OK") for line in peer]:
        raise SystemExit(f"the results differ: {work}")
    ratio_row(work, timings.pop("sumsight"), timings, 1)


def nothing_new_unlisted(work: str, name: str, sizes: list[int]) -> None:
    source = unlisted(name, sizes)
    start_afresh()
    commands = {
        "intake": f"{INTAKE} --allow-unlisted --format jsonl {source}",
        "manifest": f"{PROGRAM} manifest {source}",
    }
    subprocess.run(commands["intake"], shell=True, cwd=WORK, check=True, stdout=subprocess.DEVNULL)
    os.sync()
    ours, manifest = race(commands, WORK).values()
    *records, last = map(json.loads, ours.output.read_text().splitlines())
    known = [f"{record['sha256']}  {record['path']}" for record in records if record["outcome"] == "known"]
    if known != manifest.output.read_text().splitlines() or last["summary"]["bytes_fetched"] != sum(sizes):
        raise SystemExit(f"the results differ: {work}")
    times = ours.seconds / manifest.seconds
    beside = f"sumsight manifest {manifest.seconds:.2f} s"
    row(work, f"{ours.seconds:.2f} s", beside, f"{times:.2f}x its time", "at most 2x", times <= 2)


def add_history(ledger: Path, rows: int) -> None:
    """Files of the same feed that have left the source, each with its name and its entry in the log."""
    with closing(sqlite3.connect(ledger)) as db:
        db.executescript(f"""
            PRAGMA cache_size = -1000000;
            BEGIN;
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
            INSERT INTO file (feed, name, size, sha256, sha1, md5, taken_at, origin, state, has_handler)
            SELECT 1, 'old/' || i, i, lower(hex(randomblob(32))), lower(hex(randomblob(20))),
                   lower(hex(randomblob(16))), '2030-01-01T00:00:00Z', 'intake', 'done', 0 FROM n;
            INSERT INTO sighting (feed, name, file, listed, outcome, told)
            SELECT 1, name, id, sha256 || ' ', 'known', '' FROM file WHERE name LIKE 'old/%';
            INSERT INTO log (time, feed, event, name, sha256)
            SELECT taken_at, 1, 'new', name, sha256 FROM file WHERE name LIKE 'old/%';
            COMMIT;""")


def nothing_new() -> None:
    source = listed("quiet", trees.small_sizes(10_000))
    start_afresh()
    commands = {name: f"cd {name} && {INTAKE} {source}" for name in ("small", "large")}
    for name, command in commands.items():
        (WORK / name).mkdir()
        subprocess.run(f"{command} -q", shell=True, cwd=WORK, check=True)
    add_history(WORK / "large/ledger.sqlite", 990_000)
    os.sync()
    small, large = race(commands, WORK).values()
    if any("0 new, 10,000 known; 0 B" not in timing.output.read_text() for timing in (small, large)):
        raise SystemExit("a run over an unchanged source found something")
    row("Nothing new among 10,000 listed files", f"{small.seconds:.2f} s", "", "", "1 s", small.seconds < 1)
    beside, growth = f"10,000 rows {small.seconds:.2f} s", f"{large.seconds / small.seconds:.2f}x"
    row(
        "The same, with 1,000,000 rows in the ledger",
        f"{large.seconds:.2f} s",
        beside,
        growth,
        "1 s",
        large.seconds < 1,
    )


def equal_files() -> None:
    def make(folder: Path) -> None:
        for number in range(4000):
            (folder / f"day{number}.csv").write_text("no rows today\n")
        subprocess.run([PROGRAM, "manifest", folder, "-o", folder / "SHA256SUMS"], check=True)

    sources = {"equal": dataset("intake-equal", make), "distinct": listed("distinct", [14] * 4000)}
    commands = {name: f"{INTAKE} --identity name {source}" for name, source in sources.items()}
    equal, distinct = race(commands, WORK, start_afresh).values()
    if any("4,000 new" not in timing.output.read_text() for timing in (equal, distinct)):
        raise SystemExit("not every file was delivered")
    growth = equal.seconds / distinct.seconds
    work, beside = "4,000 equal files under --identity name", f"distinct ones {distinct.seconds:.2f} s"
    row(work, f"{equal.seconds:.2f} s", beside, f"{growth:.2f}x", "at most 2x", growth < 2)


def main() -> None:
    small, several = trees.small_sizes(10_000), [64 * trees.MIB] * 8
    from_folder("From a folder, 10,000 small files", listed("quiet", small))
    from_folder("The same, one file of 512 MiB", listed("one", [512 * trees.MIB]), 3)
    from_folder("The same, 8 files of 64 MiB", listed("several", several), 3)
    nothing_new_unlisted("--allow-unlisted, nothing new among 10,000 small files", "small", small)
    nothing_new_unlisted("The same, 8 files of 64 MiB", "several", several)
    with public_folder() as keys, openssh(keys) as port:
        first_pull("First pull over SFTP, 20 files of 50 MiB", listed("large", [50 * trees.MIB] * 20), 20, keys, port)
        first_pull("The same, 2,000 small files", listed("small", trees.small_sizes(2000)), 2000, keys, port)
    nothing_new()
    equal_files()
    shutil.rmtree(WORK)
