"""MinIO behind a relay that makes a round trip take 50 ms, beside rclone and s5cmd with their defaults."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trees
from bench_intake import listed
from harness import DATA, FRESH, PROGRAM, ROUNDS, Timing, dataset, fresh_folders, race, ratio_row
from minio_server import BUCKET, MINIO, REGION, Minio, minio_server
from s3_signatures import environment_with

ROUND_TRIP_MS = 50
PART = 8 * trees.MIB  # as the AWS CLI uploads
WORK = DATA / "buckets"
BUILD = Path(__file__).resolve().parents[2] / "build"
PEERS = BUILD / "peers/bin"  # Debian has no s5cmd, and an rclone that predates its faster downloads


@dataclass
class Bucket:
    minio: Minio
    endpoint: str  # the relay's

    def command(self, words: str) -> str:
        """No setting of the user's can send it elsewhere."""
        settings = {**environment_with(), "AWS_REGION": REGION, "HOME": str(WORK)}
        return f"env -i {' '.join(f'{name}={value}' for name, value in settings.items())} {words}"

    def sumsight(self, command: str, prefix: str, folder: Path | str) -> str:
        return self.command(f"{PROGRAM} {command} --endpoint-url {self.endpoint} s3://{BUCKET}/{prefix} {folder}")

    def rclone(self, command: str, prefix: str, folder: Path | str) -> str:
        options = f"--config /dev/null --s3-provider Minio --s3-env-auth --s3-endpoint {self.endpoint}"
        return self.command(f"{PEERS}/rclone {command} {options} :s3:{BUCKET}/{prefix} {folder}")

    def s5cmd(self, prefix: str, folder: str) -> str:
        options = f"--log error --endpoint-url {self.endpoint}"
        return self.command(f"{PEERS}/s5cmd {options} cp 's3://{BUCKET}/{prefix}/*' {folder}/")


def install(program: Path, *packages: str) -> None:
    if program.exists():
        return
    if not shutil.which("micromamba"):
        raise SystemExit(f"install {' and '.join(packages)} from conda-forge in {program.parents[1]}")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", program.parents[1], "-c", "conda-forge", *packages], check=True
    )


@contextmanager
def distant_bucket() -> Iterator[Bucket]:
    install(MINIO, "minio-server")
    install(PEERS / "s5cmd", "s5cmd", "rclone")
    subprocess.run(["make", "-s", "-C", BUILD, "tests/tools/relay"], check=True)
    DATA.mkdir(parents=True, exist_ok=True)
    with minio_server(DATA) as minio:
        words = [f"{BUILD}/tests/tools/relay", str(minio.port), str(ROUND_TRIP_MS)]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as relay:
            try:
                assert relay.stdout
                yield Bucket(minio, f"http://127.0.0.1:{int(relay.stdout.readline())}")
            finally:
                relay.kill()


def memory_row(work: str, ours: Timing, peers: Mapping[str, Timing]) -> None:
    beside = ", ".join(f"{name} {timing.peak_bytes >> 20} MiB" for name, timing in peers.items())
    print(f"| {work}, memory | {ours.peak_bytes >> 20} MiB | {beside} | | | |", flush=True)


def copy(bucket: Bucket, work: str, source: Path) -> None:
    """sumsight also checks the list and the bucket's checksums, syncs its copy and reads it back."""
    bucket.minio.put_folder(source, source.name, "crc32", PART)
    target = f"{FRESH}/copy"
    contenders = {
        "sumsight": bucket.sumsight("copy -q", source.name, target),
        "rclone": bucket.rclone("copy -q", source.name, target),
        "s5cmd": bucket.s5cmd(source.name, target),
    }
    with fresh_folders(WORK) as make_fresh:

        def check_last_copy() -> None:
            if (WORK / FRESH).exists() and subprocess.run(["diff", "-rq", source, WORK / target]).returncode:
                raise SystemExit(f"a copy differs: {work}")

        def prepare() -> None:
            check_last_copy()
            make_fresh()
            subprocess.run("find used* -size +1M -delete 2>/dev/null; sync", shell=True, cwd=WORK)

        timings = race(contenders, WORK, prepare, rounds=min(ROUNDS, 3))
        check_last_copy()
    ours = timings.pop("sumsight")
    ratio_row(f"`copy` of {work}", ours, timings, 1)
    memory_row(f"`copy` of {work}", ours, timings)


def compare(bucket: Bucket, work: str, folder: Path, checksum: str | None) -> None:
    prefix, paths = f"{folder.name}-{checksum or 'etag'}", sorted(folder.rglob("*.bin"))
    bucket.minio.put_folder(folder, prefix, checksum, PART)
    contenders = {
        "sumsight": bucket.sumsight("compare", prefix, folder),
        "rclone": bucket.rclone("check -q --download --combined -", prefix, folder),
    }
    with fresh_folders(WORK) as make_fresh:
        make_fresh()
        timings = race(contenders, WORK, rounds=min(ROUNDS, 3))
    ours = timings.pop("sumsight")
    equal = [f"= {path.relative_to(folder)}" for path in paths]
    if f"{len(paths)} match" not in ours.output.read_text():
        raise SystemExit(f"sumsight did not find every file equal: {work}")
    if sorted(timings["rclone"].output.read_text().splitlines()) != equal:
        raise SystemExit(f"rclone did not find every file equal: {work}")
    ratio_row(f"`compare` of {work}", ours, timings, 5)
    memory_row(f"`compare` of {work}", ours, timings)


def main(large_mib: int = 1024, small_count: int = 2000, compared_mib: int = 128) -> None:
    large = listed(f"bucket-large{large_mib}", [large_mib * trees.MIB])
    small = listed(f"bucket-small{small_count}", trees.small_sizes(small_count))
    parted = dataset(f"bucket-parts{compared_mib}", lambda folder: trees.fill(folder, [compared_mib * trees.MIB] * 16))
    with distant_bucket() as bucket:
        copy(bucket, f"one object of {large_mib:,} MiB", large)
        copy(bucket, f"{small_count:,} small objects", small)
        compare(bucket, f"16 x {compared_mib} MiB in parts, by ETag", parted, None)
        compare(bucket, f"16 x {compared_mib} MiB in parts, by composite CRC32", parted, "crc32")
