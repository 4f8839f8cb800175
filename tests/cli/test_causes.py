"""Why a file fails, and --deep."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import digest, gnu_list, sumsight, tool, verify, write

NOISE = random.Random(1).randbytes(20000)
TEXT = NOISE.hex("\n", 20).encode() + b"\n"
PAGE = b"<html><head><title>403 Forbidden</title></head><body>No.</body></html>"


def zipped():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("t.txt"), TEXT)
    return out.getvalue()


def tarred():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("t.txt")
        member.size = len(TEXT)
        archive.addfile(member, io.BytesIO(TEXT))
    return out.getvalue()


PACKED = {
    "f.gz": gzip.compress(TEXT, mtime=0),
    "f.bz2": bz2.compress(TEXT),
    "f.xz": lzma.compress(TEXT),
    "f.zst": tool("zstd", "-c", input=TEXT),
    "f.zip": zipped(),
    "f.tar.gz": gzip.compress(tarred(), mtime=0),
}


def flipped(body, at):
    return body[:at] + bytes([body[at] ^ 4]) + body[at + 1 :]


def record_of(name, published, delivered):
    record = verify(write("d", {name: delivered, "SHA256SUMS": gnu_list({name: published})}), code=1).files[name]
    assert record["status"] == "mismatch"
    return record


CASES = [
    ("f.csv", TEXT, b"", "empty", "empty"),
    *((name, body, body[:9000], "truncated", "cut short") for name, body in PACKED.items()),
    ("f.zip", zipped(), PAGE, "error-page", "this is a 403 error page, not a zip archive"),
    ("f.csv", TEXT, b'<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>', "error-page", "NoSuchKey"),
    ("f.bin", NOISE, b'{"code": 401, "message": "token expired"}', "error-page", "401"),
    (
        "f.bin",
        NOISE,
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest(NOISE)}\nsize 20000\n",
        "lfs-pointer",
        "git lfs pull",
    ),
    ("f.csv", TEXT, TEXT.replace(b"\n", b"\r\n"), "line-endings", "CRLF is turned back into LF"),
    ("f.csv", TEXT.replace(b"\n", b"\r\n"), TEXT, "line-endings", "LF is turned back into CRLF"),
    ("f.csv", TEXT, PACKED["f.gz"], "compressed", "gunzip"),
    ("f.gz", PACKED["f.gz"], TEXT, "wrong-type", "ASCII text, not gzip"),
    ("f.bin", NOISE, NOISE[:9000] + bytes(11000), "zero-filled", "zeros"),
]


@pytest.mark.parametrize("name, published, delivered, cause, words", CASES, ids=[f"{c[3]}-{c[0]}" for c in CASES])
def test_cause(name, published, delivered, cause, words):
    record = record_of(name, published, delivered)
    assert record["cause"] == cause and words in record["reason"]
    assert f"[{cause}]" in sumsight("verify", "d").out


@pytest.mark.parametrize("name", [*PACKED, "f.csv", "f.tar"])
def test_a_flipped_bit_has_no_cause(name):
    body = PACKED.get(name, tarred() if name == "f.tar" else TEXT)
    for at in (0, 1, 300, len(body) // 2, len(body) - 9, len(body) - 1):
        assert "cause" not in record_of(name, body, flipped(body, at)), at


LARGE = random.Random(2).randbytes(9 << 20)
LARGE_TEXT = LARGE[: 5 << 20].hex("\n", 40).encode() + b"\n"


def large_packed(compress):
    """Streams of noise, one after another, since one long stream would take seconds to pack."""
    return compress(LARGE[: 1 << 18]) * 36


def verify_damaged(cases, list_name="SHA256SUMS"):
    listed = gnu_list({name: published for name, (published, _) in cases.items()})
    return verify(write("d", {name: delivered for name, (_, delivered) in cases.items()} | {list_name: listed}), code=1)


def test_causes_in_large_files():
    xz, bzip2, crlf = large_packed(lzma.compress), large_packed(bz2.compress), LARGE_TEXT.replace(b"\n", b"\r\n")
    cases = {
        "to-crlf.csv": (LARGE_TEXT, crlf, "line-endings"),
        "to-lf.csv": (crlf, LARGE_TEXT, "line-endings"),
        "ascii-mode.bin": (body := LARGE.replace(b"\r\n", b"..") + b"\r", body.replace(b"\n", b"\r\n"), "line-endings"),
        "zeros.bin": (LARGE, LARGE[: 3 << 20] + bytes(6 << 20), "zero-filled"),
        "few-zeros.bin": (LARGE, LARGE[:-5000] + bytes(5000), "zero-filled"),
        "packed.bin": (LARGE, gzip.compress(LARGE, 0), "compressed"),
        "cut.xz": (xz, xz[:-100_000], "truncated"),
        "cut.bz2": (bzip2, bzip2[:-100_000], "truncated"),
        "cut-after-marker.xz": (xz, xz[: len(xz) // 36 * 35 + 1000], "truncated"),
        "byte-in-marker.xz": (xz, xz[:-1] + b"!", None),
        "byte-in-marker.bz2": (bzip2, bzip2[:-7] + bytes([bzip2[-7] ^ 255]) + bzip2[-6:], None),
        "flipped.csv": (LARGE_TEXT, flipped(LARGE_TEXT, 5 << 20), None),
    }
    files = verify_damaged({name: case[:2] for name, case in cases.items()}).files
    assert {name: files[name].get("cause") for name in cases} == {name: case[2] for name, case in cases.items()}
    assert "6.0 MiB are zeros" in files["zeros.bin"]["reason"]


def test_a_large_damaged_file_is_read_little_more_than_once():
    """The list names no algorithm, and its sound entry shows which it is."""
    bodies = {"f.bin": LARGE, "f.xz": large_packed(lzma.compress)}
    for name, body in bodies.items():
        result = verify_damaged(
            {name: (body, flipped(body, 5 << 20)), "sound": (LARGE * 2, LARGE * 2)}, "checksums.txt"
        )
        assert result.statuses[name] == "mismatch" and "cause" not in result.files[name]
        assert result.summary["bytes_read"] < len(body) + 2 * len(LARGE) + (1 << 20)
        os.remove(f"d/{name}")


def test_large_files_by_an_unnamed_rare_algorithm():
    files = {"a": LARGE, "b": LARGE[1:], "c": LARGE[2:]}
    verify(write("d", files | {"checksums.txt": gnu_list(files, "blake2s")}), code=0)


def test_a_lone_unlabelled_digest_of_a_very_large_file():
    os.truncate(write("d", {"f": "start"}) / "f", 65 << 20)
    write("d", {"checksums.txt": tool("b3sum", "f", cwd="d")})
    verify("d", code=0)
    rare = digest(Path("d/f").read_bytes(), "sha3_256")
    record = verify(write("d", {"checksums.txt": f"{rare}  f\n"}), code=1).files["f"]
    assert "--expect sha3-256:DIGEST" in record["reason"]
    verify("d/f", "--expect", f"sha3-256:{rare}", code=0)


def test_shorter_than_its_listed_size():
    record = verify(write("d", {"f": "12", "manifest.csv": f"path,size,md5\nf,3,{digest('123', 'md5')}\n"})).files["f"]
    assert record["cause"] == "truncated" and "only 2 of the listed 3 bytes" in record["reason"]


def test_swapped_and_renamed():
    listed = gnu_list({"a": "first", "b": "second", "c": "third"})
    files = verify(write("d", {"a": "second", "b": "first", "new/c2": "third", "SHA256SUMS": listed}), code=1).files
    assert [(r["status"], r.get("cause"), r.get("other")) for r in files.values()] == [
        ("mismatch", "swapped", "b"),
        ("mismatch", "swapped", "a"),
        ("missing", "renamed", "new/c2"),
        ("unlisted", None, None),
    ]


def test_files_that_match_are_read_once():
    result = verify(write("d", PACKED | {"MD5SUMS": gnu_list(PACKED, "md5"), "SHA256SUMS": gnu_list(PACKED)}), code=0)
    assert result.summary["bytes_read"] == sum(map(len, PACKED.values()))


def test_deep_passes_sound_archives():
    files = PACKED | {"f.tar": tarred(), "two.gz": PACKED["f.gz"] * 2}
    verify(write("d", files | {"SHA256SUMS": gnu_list(files)}), "--deep", code=0)


BROKEN = [
    *((name, flipped(body, 5000)) for name, body in PACKED.items()),
    *((name, body[:9000]) for name, body in PACKED.items()),
    ("f.gz", flipped(PACKED["f.gz"], len(PACKED["f.gz"]) - 6)),
    ("f.tar", tarred()[:9000]),
    ("f.tar", flipped(tarred(), 20)),
    ("f.zip", PAGE),
]


@pytest.mark.parametrize("name, body", BROKEN, ids=[name for name, _ in BROKEN])
def test_deep_finds_what_was_broken_at_the_source(name, body):
    assert verify(write("d", {name: body}), "--deep", code=2).statuses == {name: "error"}
    assert name in sumsight("manifest", "d", "--deep", "-o", "list", code=2).err
    verify(write("d", {"SHA256SUMS": gnu_list({name: body})}), code=0)
    assert "broken at the source" in verify("d", "--deep", code=2).files[name]["reason"]
