"""Whole runs on each kernel."""

import hashlib
import os
import random
import zlib
from pathlib import Path

import pytest
from support import digest, gnu_list, scale, sumsight, tool, verify, write

FLAGS = Path("/proc/cpuinfo").read_text().split()
KERNELS = ["none", "portable:always", "scalar:always", ""]
NEEDS = {"avx2": "avx2", "avx512": "avx512bw", "sha": "sha_ni"}
KERNELS += [f"{name}:always" for name, flag in NEEDS.items() if flag in FLAGS]
ALGORITHMS = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]


@pytest.fixture(params=KERNELS)
def kernel(request, monkeypatch):
    monkeypatch.setenv("SUMSIGHT_KERNEL", request.param)
    return request.param


def test_version_names_the_kernel(kernel):
    assert kernel.split(":")[0] in sumsight("--version", code=0).out.split("\nkernel: ")[1]


def test_an_unknown_kernel_is_refused():
    assert "portable" in sumsight("--version", env={"SUMSIGHT_KERNEL": "warp"}, code=2).err


def test_files_of_mixed_sizes(kernel):
    chance = random.Random(5)
    sizes = [0, 55, 56, 64, 111, 112, 128, 1024, 1025, 2048, 16384, 262143, 262144, 262145, 524288, 3 << 20]
    sizes += [chance.randrange(20000) for _ in range(100)] + [chance.randrange(1 << 18, 1 << 19) for _ in range(40)]
    files = {f"f{n:03}": chance.randbytes(size) for n, size in enumerate(sizes)}
    folder = write("d", files)
    rows = sumsight("manifest", folder, "-a", ",".join([*ALGORITHMS, "blake3"]), "--format", "jsonl", code=0).files
    blake3 = tool("b3sum", "--no-names", *files, cwd=folder).decode().split()
    for (name, content), expected in zip(files.items(), blake3, strict=True):
        assert [rows[name][a] for a in ALGORITHMS] == [digest(content, a) for a in ALGORITHMS]
        assert rows[name]["blake3"] == expected


@pytest.mark.parametrize("size", [16 << 20, (16 << 20) + 1, (70 << 20) + 12345])
def test_cores_share_one_file(size):
    content = random.Random(size).randbytes(size)
    write("d", {"f": content})
    row = sumsight("manifest", "d", "-a", "blake3,crc32", "--format", "jsonl", "-j", "3", code=0).files["f"]
    assert row["crc32"] == f"{zlib.crc32(content):08x}"
    assert row["blake3"] == tool("b3sum", "--no-names", "d/f").decode().strip()


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_few_large_files_share_a_thread(threads):
    chance = random.Random(6)
    files = {f"f{n}": chance.randbytes(chance.randrange(2 << 20, 6 << 20)) for n in range(5)}
    rows = sumsight(
        "manifest", write("d", files), "-a", "sha256,sha1", "--format", "jsonl", "-j", threads, code=0
    ).files
    for name, content in files.items():
        assert (rows[name]["sha256"], rows[name]["sha1"]) == (digest(content), digest(content, "sha1"))


def etag(content, part):
    parts = [hashlib.md5(content[at : at + part]).digest() for at in range(0, len(content), part)]
    return f"{hashlib.md5(b''.join(parts)).hexdigest()}-{len(parts)}"


def etag_list(files, part):
    return "key,etag\n" + "".join(f"{name},{etag(content, part)}\n" for name, content in files.items())


@pytest.mark.parametrize("part, threads", [(1 << 16, "1"), (100_003, "3"), (1 << 20, "2")])
def test_the_parts_of_an_etag_side_by_side(part, threads):
    """Each file is checked alone, when its parts fill the lanes, and then with the others."""
    chance = random.Random(part)
    whole = (9 << 20) // part * part
    files = {f"f{rest}": chance.randbytes(whole + rest) for rest in (0, 1, 64, 65, 50_000)}
    write("d", files | {"manifest.csv": etag_list(files, part)})
    options = ["--part-size", str(part), "-j", threads]
    for name, content in files.items():
        assert verify(f"d/{name}", *options, code=0).summary["bytes_read"] == len(content)
    verify("d", *options, code=0)
    for at in (0, 300_000, 5 * part, whole - 65, whole - 1):
        write("d", {"f0": files["f0"][:at] + bytes([files["f0"][at] ^ 1]) + files["f0"][at + 1 :]})
        assert verify("d/f0", *options, code=1).statuses == {"f0": "mismatch"}


def test_an_etag_that_fits_several_part_sizes():
    content = random.Random(7).randbytes(24 << 20)
    for part in (8 << 20, 10_000_000, 10 << 20):
        verify(write("d", {"f": content, "manifest.csv": etag_list({"f": content}, part)}), code=0)


def test_a_read_error_in_one_lane(kernel, mount):
    files = {f"f{n}": bytes([n]) * 600_000 for n in range(20)} | {"f7-fails-read": bytes(600_000)}
    statuses = verify(mount(write("d", files | {"MD5SUMS": gnu_list(files, "md5")})), code=2).statuses
    assert statuses == dict.fromkeys(files, "match") | {"f7-fails-read": "error"}


def test_a_file_whose_length_in_bits_needs_two_words(kernel):
    """Over 4 GiB when thorough."""
    if not scale(not kernel, True):
        pytest.skip("one kernel, unless thorough")
    size, algorithms = scale(513, 4097) << 20, scale(["md5"], ["md5", "sha1", "sha256", "sha512"])
    for name in "ab":
        os.truncate(write("d", {name: "start"}) / name, size)
    rows = sumsight(
        "manifest", "d", "-j", "1", "-a", ",".join(algorithms), "--format", "jsonl", code=0, timeout=900
    ).files
    for algorithm in algorithms:
        with open("d/a", "rb") as file:
            assert rows["a"][algorithm] == rows["b"][algorithm] == hashlib.file_digest(file, algorithm).hexdigest()
