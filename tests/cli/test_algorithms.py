"""Algorithms and spellings of digests beyond the usual ones, and Hadoop's CRC files."""

import hashlib
import random
import struct
import subprocess
import tarfile
import zlib

import pytest
from layouts import File
from support import PROGRAM, sumsight, tool, verify, wait_until, write
from text_deliveries import ABSENT, DAMAGED, ON_DISK, SOUND, THREE, VERDICTS, Run

pytestmark = pytest.mark.text_only

MAKERS = {
    "md4": ("CHECKSUMS", "rhash --md4"),
    "ed2k-link": ("links.txt", "rhash --ed2k-link"),
    "rhash-all": ("CHECKSUMS", "rhash -a"),
    "rhash-all-tagged": ("CHECKSUMS", "rhash -a --bsd"),
    "rhash-all-magnet": ("CHECKSUMS", "rhash -a --magnet"),
    "base32": ("CHECKSUMS", "rhash --sha256 --base32"),
    "base32-upper": ("CHECKSUMS", "rhash --sha1 --base32 --uppercase"),
    "base32-sfv": ("set.sfv", "rhash --base32"),
    "unpadded": ("CHECKSUMS", "rhash --sha384 --base64"),
    "sysv": ("CHECKSUMS", "sum -s"),
    "sysv-cksum": ("set.cksum", "cksum -a sysv"),
    "bsd-cksum": ("set.cksum", "cksum -a bsd"),
    "reversed": ("CHECKSUMS", "xxhsum --little-endian"),
    "reversed-32": ("CHECKSUMS", "xxhsum -H0 --little-endian"),
    "reversed-tagged": ("CHECKSUMS", "xxhsum -H2 --little-endian --tag"),
    "reversed-named": ("set.xxh64", "xxhsum --little-endian"),
    "universal": ("SHA256SUMS", "shasum -a 256 -U"),
}


def test_what_other_programs_write():
    source = write("source", {file.path: file.body for file in THREE})
    lists = {name: {path: tool(*command.split(), *VERDICTS, cwd=source)} for name, (path, command) in MAKERS.items()}
    for path in ("crc32.txt", "hashes.txt", "set.crc32", "out.txt"):
        lists[f"rclone-{path}"] = {path: tool("rclone", "-q", "hashsum", "crc32", source)}
    run = Run({name: ON_DISK | files for name, files in lists.items()})
    run.expect(dict.fromkeys(lists, VERDICTS))


def c4(file):
    number, digits = int(file.sha512, 16), ""
    for _ in range(88):
        number, digit = divmod(number, 58)
        digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"[digit] + digits
    return "c4" + digits


def blake2b(file, length):
    return hashlib.blake2b(file.body, digest_size=length).hexdigest()


def blocks(file, size):
    return -(-file.size // size)


SPELLINGS = {
    "c4": ("out.txt", lambda f: f"{c4(f)}  {f.path}"),
    "multihash-blake2b": ("CHECKSUMS", lambda f: f"90e40210{blake2b(f, 16)}  {f.path}"),
    "multihash-cut": ("CHECKSUMS", lambda f: f"1214{f.sha256[:40]}  {f.path}"),
    "blake2b-160": ("CHECKSUMS", lambda f: f"blake2b-160 ({f.path}) = {blake2b(f, 20)}"),
    "sha512-256": ("CHECKSUMS", lambda f: f"sha512/256 ({f.path}) = {f.sha512_256}"),
    "padding-lost": ("CHECKSUMS", lambda f: f"{f.b64('sha256').rstrip('=')}  {f.path}"),
    "tagged-unpadded": ("CHECKSUMS", lambda f: f"BLAKE2b ({f.path}) = {f.b64('blake2b').rstrip('=')}"),
    "crc32b": ("CHECKSUMS", lambda f: f"{zlib.crc32(f.body)} {f.size} {f.path}"),
    "crc32b-named": ("set.crc32b", lambda f: f"{zlib.crc32(f.body)} {f.size} {f.path}"),
    "bsd-unpadded": ("CHECKSUMS", lambda f: f"{f.bsdsum} {blocks(f, 1024)} {f.path}"),
}


def test_other_spellings():
    run = Run(
        {name: ON_DISK | {path: "".join(line(f) + "\n" for f in THREE)} for name, (path, line) in SPELLINGS.items()}
    )
    run.expect(dict.fromkeys(SPELLINGS, VERDICTS))
    assert run.files("multihash-cut")[SOUND.path]["checks"][0]["algorithm"] == "sha256-cut160"


def test_a_sum_counts_only_by_the_algorithm_that_its_blocks_fit():
    zeros = File("zeros", bytes(4096))  # both sums are 0
    lists = {
        "bsd-with-sysv-blocks": f"{SOUND.bsdsum} {blocks(SOUND, 512)} north.dat\n0 4 zeros\n",
        "sysv-with-bsd-blocks": f"{sum(SOUND.body) % 65535} {blocks(SOUND, 1024)} north.dat\n0 8 zeros\n",
    }
    run = Run(
        {name: {SOUND.path: SOUND.body, zeros.path: zeros.body, "CHECKSUMS": text} for name, text in lists.items()}
    )
    run.expect(dict.fromkeys(lists, {SOUND.path: "mismatch", "zeros": "match"}))


def test_ed2k_of_more_than_one_chunk_is_not_md4():
    files = {"a.bin": b"small", "b.bin": bytes(9728001)}
    write("d", {"CHECKSUMS": tool("rhash", "--ed2k", *files, cwd=write("d", files))})
    assert verify("d", code=0).files["b.bin"]["checks"][0]["algorithm"] == "ed2k"


def test_a_mode_of_shasum_is_not_mistaken_for_a_letter_of_a_name():
    named = {"USA.csv": SOUND.body, "SA.csv": "other", "SHA1SUMS": f"{SOUND.sha1} USA.csv\n"}
    bits = {"a.txt": "x", "SHA1SUMS": tool("shasum", "-0", "a.txt", cwd=write("source", {"a.txt": "y"}))}
    run = Run({"named": named, "bits": bits})
    run.expect(
        {"named": {"USA.csv": "match", "SA.csv": "unlisted"}, "bits": {"a.txt": "unlisted", "SHA1SUMS": "error"}}
    )


def test_what_is_only_checked_cannot_be_written():
    for name in ("sha256-cut128", "hadoop-crc"):
        assert "checked but not written" in sumsight("manifest", write("d", ON_DISK), "-a", name, code=2).err


def crcs(body, chunk=512):
    sums = (zlib.crc32(body[at : at + chunk]) for at in range(0, len(body), chunk))
    return b"crc\0" + struct.pack(">I", chunk) + b"".join(struct.pack(">I", value) for value in sums)


def test_hadoop_crc_files():
    large = random.Random(1).randbytes(3_000_001)
    whole = crcs(SOUND.body)
    cut = {f"cut{length}": {SOUND.path: SOUND.body, ".north.dat.crc": whole[:length]} for length in range(len(whole))}
    deliveries = {
        "three": ON_DISK | {f".{f.path}.crc": crcs(f.body) for f in THREE},
        "sizes": {"_SUCCESS": "", "._SUCCESS.crc": crcs(b""), "a": large, ".a.crc": crcs(large, 1000)},
        "short": {SOUND.path: large[:1024], ".north.dat.crc": crcs(large[:2000])},
        "no-chunks": {SOUND.path: SOUND.body, ".north.dat.crc": whole[:4] + bytes(4) + whole[8:]},
    }
    run = Run(deliveries | cut)
    broken = {SOUND.path: "unlisted", ".north.dat.crc": "error"}
    differs = {SOUND.path: "mismatch"}
    expected = {"three": VERDICTS, "sizes": {"_SUCCESS": "match", "a": "match"}, "short": differs, "no-chunks": broken}
    expected |= {f"cut{length}": broken if length % 4 or length < 8 else differs for length in range(len(whole))}
    run.expect(expected)
    assert "one of its 512-byte chunks differs" in run.files("three")[DAMAGED.path]["reason"]
    assert (
        "it has 2 chunks of 512 bytes where short/.north.dat.crc has CRCs for 4"
        in run.files("short")[SOUND.path]["reason"]
    )
    with tarfile.open("d.tar.gz", "w:gz") as archive:
        archive.add("d/three", ".")
    assert verify("d.tar.gz/").statuses == VERDICTS


def test_hadoop_crcs_and_cut_digests_are_resumed(private_home):
    files = {f"f{n:03}": f"{n:50000}".encode() for n in range(200)}
    lists = {f".{name}.crc": crcs(body) for name, body in files.items()}
    cut = "".join(f"1210{hashlib.sha256(body).hexdigest()[:32]}  {name}\n" for name, body in files.items())
    write("d", files | lists | {"CHECKSUMS": cut, "f000": ABSENT.body})
    with subprocess.Popen(
        [PROGRAM, "verify", "d", "--format", "jsonl", "--bwlimit", "3M", "-j", "1"], stdout=subprocess.DEVNULL
    ) as run:
        wait_until(lambda: any(path.read_text().count(" f ") > 20 for path in private_home.rglob("*.journal")))
        run.kill()
    resumed = verify("d", "--resume", code=1)
    assert resumed.statuses == dict.fromkeys(files, "match") | {"f000": "mismatch"}
    assert resumed.out.count("read_at") > 15 and resumed.summary["bytes_read"] < 50000 * 190
