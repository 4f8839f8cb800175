"""How often a compressed tar or a solid 7z is read, by the kernel's count of bytes."""

import os
import random
import time
from pathlib import Path

import pytest
from archives import pack, saved, zip_of
from support import gnu_list, sumsight, verify, write

MIB = 1 << 20
COUNTING = ["sh", "-c", '"$@"; code=$?; head -n 1 /proc/$$/io >&2; exit $code', "sh"]


def content(seed, size, random_bytes=MIB):
    return random.Random(seed).randbytes(min(random_bytes, size)).ljust(size, b"x")


def passes(archive, *words, **options):
    """The result, and how many times the archive was read. The program reads a little else."""
    result = sumsight(*words, "--format", "jsonl", prefix=COUNTING, **options)
    return result, int(result.err.split()[-1]) / os.path.getsize(archive)


def verified(members, *options, **more):
    return passes("x.tar.gz", "verify", saved("x.tar.gz", members), *options, **more)


# Too large to be kept in memory, and in the reverse of their names' order.
LARGE = {name: content(name, 17 * MIB) for name in "cba"}


@pytest.mark.parametrize("name, algorithm", [("MD5SUMS", "md5"), ("index.txt", "sha1")])
def test_once_when_the_list_comes_first(name, algorithm):
    small = {"text": "1\n2\n", "renamed": "r", "one": "1", "two": "2"}
    faults = {"text": "1\r\n2\r\n", "new name": "r", "one": "2", "two": "1"}
    listed = gnu_list({f"{path}.dat": body for path, body in (LARGE | small).items()}, algorithm)
    members = {f"{path}.dat": body for path, body in (LARGE | faults | {"unlisted": LARGE["a"]}).items()}
    result, count = verified({name: listed, **members}, code=1)
    causes = {path: record["cause"] for path, record in result.files.items() if "cause" in record}
    assert causes == {"text.dat": "line-endings", "renamed.dat": "renamed", "one.dat": "swapped", "two.dat": "swapped"}
    assert 0.99 < count < 1.2


def test_once_when_a_sha256_list_comes_last():
    assert verified(LARGE | {"SHA256SUMS": gnu_list(LARGE)}, code=0)[1] < 1.2
    assert passes("x.tar.gz", "verify", "x.tar.gz", code=0)[1] < 1.2


def test_twice_at_most_with_every_kind_of_fault():
    files = LARGE | {"huge": content(1, 65 * MIB), "gone": content(2, 17 * MIB)}
    members = LARGE | {"renamed": files["gone"], "huge": files["huge"][:-9000] + bytes(9000), "a": files["b"]}
    result, count = verified(members | {"MD5SUMS": gnu_list(files, "md5"), "last": "unlisted"}, code=1)
    causes = {path: record["cause"] for path, record in result.files.items() if "cause" in record}
    assert causes == {"a": "swapped", "huge": "zero-filled", "gone": "renamed"}
    assert count < 2.2


def many_files():
    return {f"f{number:03}": content(number, 400_000, 10_000) for number in range(200, 0, -1)}


def test_many_mismatches_and_sidecars_do_not_add_passes():
    files = many_files()
    members = [(name, body + b"!") for name, body in files.items()]
    members += [(f"{name}.md5", gnu_list({name: body}, "md5")) for name, body in files.items()]
    result, count = verified(members, code=1)
    assert result.statuses == dict.fromkeys(files, "mismatch") and count < 2.3


def test_a_solid_7z():
    write("d", LARGE | {"z.md5": gnu_list(LARGE | {"c": "other"}, "md5")})
    result, count = passes("x.7z", "verify", pack("d", "x.7z", '7zz a -bso0 -mx1 -ms=on "$1" .'), code=1)
    assert result.statuses == {"a": "match", "b": "match", "c": "mismatch"} and count < 2.3


def test_deep_reads_a_compressed_tar_once_for_both_lists():
    write("d", {})
    saved("d/x.tar.gz", {"MD5SUMS": gnu_list(LARGE, "md5"), **LARGE})
    write("d", {"SHA256SUMS": gnu_list({"x.tar.gz": Path("d/x.tar.gz").read_bytes()})})
    result, count = passes("d/x.tar.gz", "verify", "d", "--deep", code=0)
    assert len(result.statuses) == 4 and count < 1.2


def test_archives_inside_a_compressed_tar_do_not_add_passes():
    inner = {name: zip_of({"f": body, "SHA256SUMS": gnu_list({"f": body})}, 0) for name, body in many_files().items()}
    members = {f"{name}.zip": body for name, body in inner.items()}
    result, count = verified({"SHA256SUMS": gnu_list(members), **members}, "--deep", code=0)
    assert len(result.statuses) == 400 and count < 2.3


def test_a_long_listing_keeps_to_the_rate_limit_and_is_no_stall():
    files = {"a": content(1, 400_000)}
    place = saved("x.tar.gz", files | {"SHA256SUMS": gnu_list(files)})
    started = time.monotonic()
    result = verify(place, "--bwlimit", "200k", "--timeout", "1", code=0)
    assert time.monotonic() - started > 1.8 and result.summary["bytes_read"] >= os.path.getsize("x.tar.gz")


def test_a_comparison_does_not_add_passes():
    files = many_files()
    saved("source.tar.gz", {name: files[name][:-1] + b"!" for name in sorted(files)})
    result, count = passes("x.tar.gz", "compare", "source.tar.gz/", saved("x.tar.gz", files), code=1)
    assert result.statuses == dict.fromkeys(files, "mismatch") and count < 1 + 2.3
