"""Servers behind a relay that makes a round trip take 150 ms. The times are mostly waits, so each is taken once."""

from __future__ import annotations

import hashlib
import os
import select
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import trees
from distant import DistantRelay
from harness import DATA, PROGRAM, Timing, race, ratio_row, row
from intake.servers import PASSWORD, USER, openssh, public_folder, run, vsftpd
from session import Session, session

ROUND_TRIP = 0.15
WORK = DATA / "distance"
INTAKE = f"{PROGRAM} intake --feed bench --to inbox --ledger ledger.sqlite"
LONG_AGO = 1_700_000_000


@dataclass
class Server:
    name: str
    home: Path
    relay: DistantRelay
    url: str  # of the home folder
    options: str
    remote: str  # the home folder in rclone's words, after its options

    def place(self, folder: Path) -> str:
        return f"{self.options} {self.url}/{folder.name}/"

    def rclone(self, command: str, folder: Path) -> str:
        return f"rclone {command} -q --config /dev/null {self.remote}{folder.name}"


@contextmanager
def distant(name: str) -> Iterator[Server]:
    with ExitStack() as stack:
        home = stack.enter_context(public_folder())
        relay = DistantRelay(stack, stack.enter_context(openssh(home) if name == "SFTP" else vsftpd(home)), ROUND_TRIP)
        if name == "SFTP":
            url = f"sftp://{USER}@127.0.0.1:{relay.port}{home}"
            options = f"--ssh-config /dev/null --ssh-key {home}/ed25519 --known-hosts {home}/known_hosts"
            # Otherwise rclone has the server hash each file, which a vendor's SFTP account does not allow.
            login = f"--sftp-user {USER} --sftp-key-file {home}/ed25519 --sftp-disable-hashcheck"
            remote = f"--sftp-host 127.0.0.1 --sftp-port {relay.port} {login} :sftp:{home}/"
        else:
            url, options = f"ftp://ftp@127.0.0.1:{relay.port}", f"--allow-cleartext --password-file {home}/passwords"
            login = f"--ftp-user ftp --ftp-pass={run('rclone', 'obscure', PASSWORD)}"
            remote = f"--ftp-host 127.0.0.1 --ftp-port {relay.port} {login} :ftp:"
        yield Server(name, home, relay, url, options, remote)


def delivery(server: Server, name: str, sizes: list[int], per_folder: int = 10_000, sidecars: bool = False) -> Path:
    folder = server.home / name
    folder.mkdir()
    trees.fill(folder, sizes, per_folder)
    digests = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(folder.rglob("*.bin"))}
    if sidecars:
        for path, digest in digests.items():
            Path(f"{path}.sha256").write_text(f"{digest}  {path.name}\n")
    else:
        lines = (f"{digest}  {path.relative_to(folder)}\n" for path, digest in digests.items())
        (folder / "SHA256SUMS").write_text("".join(lines))
    for path in folder.rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    run("chmod", "-R", "a+rX", folder)
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    return folder


def check(is_right: bool, work: str) -> None:
    if not is_right:
        raise SystemExit(f"the results differ: {work}")


def check_copies(folder: Path, work: str) -> None:
    def contents(top: Path) -> dict[Path, bytes]:
        return {path.relative_to(top): path.read_bytes() for path in top.glob("d*/*.bin")}

    check(contents(folder) == contents(WORK / "inbox") == contents(WORK / "peer"), work)


def timed(ours: str, peer: str) -> list[Timing]:
    return list(race({"ours": ours, "peer": peer}, WORK, rounds=1).values())


def idle_poll(server: Server, count: int) -> None:
    """rclone compares sizes and times, and reads nothing. sumsight reads every sidecar."""
    work = f"An idle poll over {server.name}, {count:,} files with a sidecar each"
    folder = delivery(server, "idle", trees.small_sizes(count), sidecars=True)
    intake = f"{INTAKE} {server.place(folder)}"
    server.relay.round_trip = 0
    subprocess.run(f"{intake} -q && cp -a {folder} peer", shell=True, cwd=WORK, check=True)
    # A run within two minutes of a file's first listing asks FTP for its exact time again; a later one does not.
    with closing(sqlite3.connect(WORK / "ledger.sqlite")) as db, db:
        db.execute("UPDATE sighting SET since = since - 3600, exact_time = NULL")
    server.relay.round_trip = ROUND_TRIP
    ours, peer = timed(intake, f"{server.rclone('copy', folder)} peer")
    check(f"0 new, {count:,} known; 0 B" in ours.output.read_text(), work)
    check_copies(folder, work)
    ratio_row(work, ours, {"rclone": peer}, 1)


def small_pull(server: Server) -> None:
    work = f"A first pull over {server.name}, 100 small files"
    folder = delivery(server, "small", trees.small_sizes(100))
    ours, peer = timed(f"{INTAKE} {server.place(folder)}", f"{server.rclone('copy', folder)} peer")
    check_copies(folder, work)
    ratio_row(work, ours, {"rclone": peer}, 2)


def large_pull(server: Server, mebibytes: int) -> None:
    work = f"A first pull over SFTP, one file of {mebibytes} MiB"
    folder = delivery(server, f"large{mebibytes}", [mebibytes * trees.MIB])
    (WORK / "peer/d000").mkdir(parents=True)
    login = f"-F /dev/null -i {server.home}/ed25519 -oUserKnownHostsFile={server.home}/known_hosts"
    sftp = f"sftp -q {login} -P {server.relay.port} {USER}@127.0.0.1:{folder}/d000/f0000000.bin peer/d000"
    ours, peer = timed(f"{INTAKE} {server.place(folder)}", sftp)
    check_copies(folder, work)
    ratio_row(work, ours, {"sftp": peer}, 3)


def screen_of(browser: Session) -> str:
    """Only changed characters are sent, so ^L asks for the whole screen."""
    os.write(browser.fd, b"\f")
    time.sleep(0.05)
    sent = b""
    while select.select([browser.fd], [], [], 0)[0]:
        sent += os.read(browser.fd, 1 << 16)
    return sent.decode(errors="replace")


def other_commands(server: Server, folders: int) -> None:
    """Beside rclone's comparison with a local copy, which downloads each file as these commands do."""
    count, folder = 2 * folders, delivery(server, "tree", trees.small_sizes(2 * folders), per_folder=2)
    work, place = f"over {server.name}, {count} files in {folders} folders", server.place(folder)
    sums = sorted((folder / "SHA256SUMS").read_text().splitlines())
    commands = {
        "rclone": f"{server.rclone('check', folder)} {folder} --download --exclude SHA256SUMS",
        "manifest": f"{PROGRAM} manifest --exclude SHA256SUMS {place}",
        "verify": f"{PROGRAM} verify {place}",
        "compare": f"{PROGRAM} compare --exclude SHA256SUMS {place} {folder}",
    }
    timings = race(commands, WORK, rounds=1)
    peer = timings.pop("rclone")
    for name, timing in timings.items():
        printed = timing.output.read_text()
        check(f"{count} match" in printed or sorted(printed.splitlines()) == sums, f"{name} {work}")
        ratio_row(f"`{name}` {work}", timing, {"rclone": peer}, 1)
    with session(*place.split()) as browser:
        first_rows = browser.wait_for("d000/") - browser.started
        os.write(browser.fd, b"F")
        while f"{count} match" not in screen_of(browser):
            check(time.perf_counter() < browser.started + 300, f"the browser {work}")
        seconds = time.perf_counter() - browser.started
    ours, ratio = f"{seconds:.2f} s, first rows {first_rows:.2f} s", peer.seconds / seconds
    row(f"The browser {work}", ours, f"rclone {peer.seconds:.2f} s", f"{ratio:.2f}x", "1x", ratio >= 1)


def main() -> None:
    with distant("SFTP") as server:
        idle_poll(server, 3680)
        large_pull(server, 100)
        large_pull(server, 400)
        other_commands(server, 100)
    with distant("FTP") as server:
        idle_poll(server, 100)
        small_pull(server)
        other_commands(server, 30)
    shutil.rmtree(WORK)
