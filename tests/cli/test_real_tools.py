"""Lists made on the spot by other programs are read, and ours are accepted by them."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from support import scale, sumsight, tool, verify, write

pytestmark = pytest.mark.text_only

FILES = {"a b.csv": b"one\n" * 700, "sub/c.bin": bytes(range(256)) * 9, "z.txt": b""}
NAMES = "'a b.csv' sub/c.bin z.txt"
ODD = {
    "new\nline": "1",
    "back\\slash": "2",
    " lead": "3",
    "=1+1": "4",
    "-": "5",
    "*star": "6",
    "#hash": "7",
    ";semi": "8",
}

MAKERS = [
    *(
        f"{name}sum {flag} {NAMES}"
        for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "b2")
        for flag in ("", "--tag")
    ),
    *(
        f"{command} {NAMES}"
        for command in (
            "sha256sum -b",
            "sha256sum -z",
            "b2sum -l 256",
            "b2sum -l 160 --tag",
            "cksum",
            "sum",
            "cksum -a sm3",
        )
    ),
    *(
        f"rhash {flags} {NAMES}"
        for flags in (
            "--sfv",
            "--simple -M",
            "--simple -C -M --sha256",
            "--bsd --sha3-256 --sha3-224 --sha3-384 --sha3-512 "
            "--blake2s --blake2b --tiger --whirlpool --ripemd160 --crc32c",
            "--sha256 --base64",
            "--sha1 --base32 --bsd",
            "--sha3-512",
            "--uppercase --sha512",
        )
    ),
    "hashdeep -r .",
    "hashdeep -r -l -c md5,sha1,sha256,tiger,whirlpool .",
    "md5deep -r -l -z .",
    *(
        f"openssl dgst {flags} {NAMES}"
        for flags in ("-md5", "-sha256", "-sha512-256", "-sha3-384", "-blake2b512", "-r -sha1", "-c -sha256")
    ),
    *(f"gpg -q {flags} {NAMES}" for flags in ("--print-md SHA512", "--print-md SHA1", "--print-md MD5", "--print-mds")),
    f"b3sum {NAMES}",
    *(f"xxhsum {flags} {NAMES}" for flags in ("-H0", "-H1", "-H2", "-H3", "--tag -H1", "--tag -H2")),
    *(f"rclone -q hashsum {flags} ." for flags in ("md5", "sha1", "sha256", "crc32", "whirlpool", "md5 --base64")),
    "rclone -q lsjson -R --hash --hash-type md5 .",
    "rclone -q lsf -R --files-only --csv --format ph .",
]


@pytest.mark.parametrize("command", MAKERS)
def test_reads_what_it_writes(command):
    write("d", {"CHECKSUMS": tool("sh", "-c", command, cwd=write("d", FILES))})
    assert verify("d", code=0).statuses == dict.fromkeys(FILES, "match")
    write("d", {"sub/c.bin": b"\1" + FILES["sub/c.bin"][1:]})
    assert verify("d", code=1).statuses == dict.fromkeys(FILES, "match") | {"sub/c.bin": "mismatch"}


def test_magnet_links_which_have_no_folders():
    write("d", {"CHECKSUMS": tool("rhash", "--magnet", "-M", "-H", "a b.csv", "z.txt", cwd=write("d", FILES))})
    statuses = verify(write("d", {"z.txt": "z"})).statuses
    assert statuses == {"a b.csv": "match", "sub/c.bin": "unlisted", "z.txt": "mismatch"}


@pytest.mark.parametrize(
    "options, checker, files",
    [
        (["--format", "gnu"], "sha256sum --strict -c ../list", ODD),
        (["--format", "gnu", "-a", "md5"], "md5sum --strict -c ../list", ODD),
        (["--format", "gnu", "-a", "blake2b-256"], "b2sum --strict -c ../list", ODD),
        (["--format", "bsd"], "sha256sum --strict -c ../list", ODD),
        (["-a", "sha1,sha512,blake2b"], "cksum --strict -c ../list", ODD),
        (["-a", "SHA-256,sha3-256,crc32"], "rhash -c ../list", {}),
        (["-a", "blake3"], "b3sum -c ../list", {}),
        (["-a", "xxh128"], "xxhsum --strict -c ../list", {}),
        (
            ["--format", "sfv"],
            "rhash -c ../list",
            {name: "1" for name in ODD if name not in ("new\nline", "back\\slash")},
        ),
        (
            ["--format", "hashdeep", "-a", "md5,sha256"],
            "hashdeep -r -l -a -k ../list -- *",
            {"x,y": "1", "back\\slash": "2"},
        ),
    ],
)
def test_accepts_what_we_write(options, checker, files):
    sumsight("manifest", write("d", FILES | files), "-o", "list", *options, code=0)
    tool("sh", "-c", checker, cwd="d", stdin=subprocess.DEVNULL)
    write("d", {"z.txt": "changed"})
    assert subprocess.run(["sh", "-c", checker], cwd="d", capture_output=True).returncode


@pytest.mark.parametrize("form", ["sfv", "hashdeep"])
def test_a_name_that_a_format_cannot_hold_is_refused(form):
    result = sumsight("manifest", write("d", {"new\nline": "1"}), "--format", form, "-o", "list", code=2)
    assert "new\\nline" in result.err and not Path("list").exists()


def test_blake3_at_every_edge_of_its_tree():
    sizes = {
        max(0, 1024 * chunks + off)
        for chunks in (0, 1, 2, 3, 8, 16, 17, 31, 64, 255, 256, 1025, 9000)
        for off in (-1, 0, 1, 64)
    }
    chance = random.Random(3)
    files = {f"{size:09}": chance.randbytes(size) for size in sorted(sizes)}
    assert sumsight("manifest", "-a", "blake3", write("d", files), code=0).raw == tool("b3sum", *files, cwd="d")


@pytest.mark.parametrize("packer", ["gzip", "zstd -q --rm", "bzip2", "xz"])
def test_a_list_of_unpacked_content(packer):
    tool("sh", "-c", f"md5sum {NAMES} >MD5SUMS && echo more >>z.txt && {packer} {NAMES}", cwd=write("d", FILES))
    records = list(verify("d", code=1).files.values())
    assert [record["status"] for record in records] == ["match", "match", "mismatch"]
    assert "unpacked" in records[0]["reason"] and records[0]["checks"][0]["unpacked"]


PACKAGE_LISTS = sorted(path for path in Path("/var/lib/dpkg/info").glob("*.md5sums") if path.stat().st_size)


@pytest.mark.skipif(not PACKAGE_LISTS, reason="there is no dpkg database")
def test_debian_package_lists_get_the_verdicts_of_md5sum():
    words = {"OK": "match", "FAILED": "mismatch", "FAILED open or read": "missing"}
    for path in PACKAGE_LISTS[:: scale(len(PACKAGE_LISTS) // 12 + 1, 1)]:
        theirs = subprocess.run(["md5sum", "-c", path], cwd="/", capture_output=True).stdout
        pairs = (line.rsplit(": ", 1) for line in os.fsdecode(theirs).splitlines())
        expected = {name: words[word] for name, word in pairs}
        ours = verify(path, "--root", "/").statuses
        unreadable = {name for name in expected if os.path.lexists(f"/{name}") and not os.access(f"/{name}", os.R_OK)}
        assert {name: ours.get(name) for name in expected if name not in unreadable} == {
            name: status for name, status in expected.items() if name not in unreadable
        }, path
        assert len(ours) == len(expected)
