"""Archives that are cut, damaged, ambiguous or too large are never good, and never lead outside."""

import gzip
import lzma
import os
import random
import resource
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from archives import archive_of, pack, saved, special, tar_of, with_list, zip_of
from support import PROGRAM, SANITIZED, Result, gnu_list, scale, sumsight, verify, wait_until, write

FILES = {name: random.Random(name).randbytes(20_000).hex() for name in ("a", "b", "sub/c", "z")}
LISTED = with_list(FILES)
NAMES = ["x.zip", "x.tar", "x.tar.gz", "x.tar.bz2", "x.tar.xz", "x.7z"]


def body_of(name, members=LISTED):
    if name != "x.7z":
        return archive_of(name, members)
    pack(write("d", members), name)
    return Path(name).read_bytes()


def changed(body, offset, new):
    return body[:offset] + new + body[offset + len(new) :]


def flipped(body, offset):
    return changed(body, offset, bytes([body[offset] ^ 4]))


def reason(place, path, *options):
    record = verify(place, *options, code=2).files[path]
    assert record["status"] == "error"
    return record["reason"]


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_archive_is_an_error_and_nothing_is_missing(name):
    body = body_of(name)
    write(".", {"outside": gnu_list(FILES)})
    for length in (40, len(body) // 3, len(body) * 2 // 3, len(body.rstrip(b"\0")) - 1):
        for options in ([], ["--ignore-missing"], ["--sums", "outside"]):
            statuses = verify(saved(name, body[:length]), *options, code=2).statuses
            assert statuses["."] == "error" and set(statuses.values()) <= {"match", "error"}


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz"])
def test_files_before_the_cut_are_judged(name):
    body = body_of(name, LISTED | {"a": "wrong"})
    files = verify(saved(name, body[: len(body) // 2]), code=1).files
    assert [files[path]["status"] for path in FILES] == ["mismatch", "match", "error", "error"]
    assert "stops early" in files["."]["reason"] and "stops early" in files["sub/c"]["reason"]
    assert "past the damage" in files["z"]["reason"]


def test_a_cut_archive_is_an_error_from_every_side():
    tar = tar_of({f"top/{path}": content for path, content in LISTED.items()} | {"later": "x" * 9000})
    place = saved("x.tar", tar[: tar.index(b"later")])  # between two members
    assert "stops early" in reason(place + "top/", ".")
    assert "stops early" in reason(place + "later/", ".")
    write("d", {f"top/{path}": content for path, content in LISTED.items()})
    sumsight("compare", place, "d", code=2)
    sumsight("compare", write("d", {"later": "x" * 9000}), place, code=2)
    sumsight("manifest", place, "-o", "list", code=2)
    assert not os.path.exists("list")


@pytest.mark.parametrize("name", NAMES)
def test_a_flipped_bit_never_hides_a_change(name):
    """It may be harmless, as in a time. Otherwise it is an error; only a plain tar cannot tell it from a mismatch."""
    body, chance = body_of(name), random.Random(1)
    offsets = [chance.randrange(len(body)) for _ in range(scale(8, 300))]
    codes = set()
    for offset in offsets + [len(body) - chance.randrange(1, 300) for _ in range(scale(8, 300))]:
        result = verify(saved(name, flipped(body, offset)))
        codes.add(result.code)
        assert result.code or result.statuses == dict.fromkeys(FILES, "match")
        assert name == "x.tar" or not {"mismatch", "missing"} & set(result.statuses.values()), offset
    assert codes - {0}


def test_the_crc_of_a_gzip_stream_is_checked():
    body = body_of("x.tar.gz")
    assert "gzip stream is damaged" in reason(saved("x.tgz", flipped(body, len(body) - 6)), ".")
    assert "gzip stream is damaged" in reason(saved("x.tgz", body + b"junk"), ".")


def test_a_tar_ends_at_its_end_mark():
    tar = tar_of(LISTED)
    assert "data after its end mark" in reason(saved("x.tar", tar + tar_of({"a": "replaced"})), ".")
    header = tar.index(b"sub/c\0")
    assert "past the damage" in reason(saved("x.tar", changed(tar, header, bytes(1024))), "z")
    assert "zeros" in reason(saved("x.tar", tar[:header] + bytes(5 << 20)), ".")


def test_what_is_not_an_archive():
    assert "nor a zip" in verify(saved("x.csv", b"1,2\n"), code=2).err
    assert "is empty" in verify(saved("x.zip", b""), code=2).err
    assert "no usable directory" in reason(saved("x.zip", b"<html>403</html>"), ".")
    assert "no tar archive" in reason(saved("x.csv.gz", gzip.compress(b"1,2\n" * 999)), ".")


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz"])
@pytest.mark.parametrize("path", ["../outside", "/outside", "sub/../../outside", "C:/outside", ".."])
def test_a_name_that_leads_outside_is_an_error(name, path):
    write(".", {"outside": "1"})
    place = saved(name, {"a": "1", path: "1", "SHA256SUMS": gnu_list({"a": "1"})})
    assert sorted(verify(place, code=2).statuses.values()) == ["error", "match"]
    statuses = verify(saved(name, {path: "1", "SHA256SUMS": gnu_list({path: "1"})})).statuses
    assert "match" not in statuses.values() and "error" in statuses.values()


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz"])
@pytest.mark.parametrize("other", ["a", "./a", "a/", "a/b", "/a", "../a", "x/../a"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_name_that_another_member_may_replace_is_an_error(name, other, order):
    content = special(tarfile.DIRTYPE) if other == "a/" and name != "x.zip" else "1"
    members = [("a", "1"), (other, content)][::order]
    assert verify(saved(name, [*members, ("SHA256SUMS", gnu_list({"a": "1"}))]), code=2).statuses["a"] == "error"


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
@pytest.mark.parametrize("options", [[], ["--follow-links"]])
def test_no_link_leads_out_of_an_archive(name, options):
    write(".", {"outside/f": "1"})
    targets = {"up": "../outside/f", "absolute": os.path.abspath("outside/f"), "folder": "../outside"}
    targets |= {"via": "folder/f", "loop": "loop"}
    listed = gnu_list(dict.fromkeys(["up", "absolute", "folder/f", "via", "loop"], "1"))
    members = {link: special(tarfile.SYMTYPE, target) for link, target in targets.items()}
    assert set(verify(saved(name, members | {"SHA256SUMS": listed}), *options, code=2).statuses.values()) == {"error"}


def test_hard_links_and_devices():
    write(".", {"outside": "1"})
    members = {"up": special(tarfile.LNKTYPE, "../outside"), "none": special(tarfile.LNKTYPE, "outside")}
    members |= {"fifo": special(tarfile.FIFOTYPE), "null": special(tarfile.CHRTYPE)}
    for content in ("1", ""):
        place = saved("x.tar", members | {"SHA256SUMS": gnu_list(dict.fromkeys(members, content))})
        assert verify(place, code=2).statuses == dict.fromkeys(members, "error")


def test_a_member_below_a_link_is_an_error():
    members = [("real/f", "1"), ("link", special(tarfile.SYMTYPE, "real")), ("link/f", "replaces real/f")]
    assert "both a folder" in reason(saved("x.tar", [*members, ("SHA256SUMS", gnu_list({"real/f": "1"}))]), "link")


@pytest.mark.parametrize(
    "name, command, path",
    [
        ("x.zip", 'zip -q "$1" SHA256SUMS && zip -qr -P secret "$1" a b sub z', "a"),
        ("x.zip", '7zz a -bso0 -psecret -mem=AES256 "$1" .', "a"),
        ("x.7z", '7zz a -bso0 -mx1 -psecret "$1" .', "a"),
        ("x.7z", '7zz a -bso0 -mx1 -psecret -mhe "$1" .', "."),
    ],
)
def test_encrypted_members(name, command, path):
    assert "is encrypted" in reason(pack(write("d", LISTED), name, command), path)


@pytest.mark.parametrize("name, option, path", [("x.zip", "-mm=Deflate64", "a"), ("x.7z", "-m0=Deflate64", ".")])
def test_a_method_that_is_not_supported_is_named(name, option, path):
    assert "Deflate64" in reason(pack(write("d", LISTED), name, f'7zz a -bso0 {option} "$1" .'), path)


ONE = {"a": "content", "SHA256SUMS": gnu_list({"a": "content"})}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_wrong_crc_is_an_error_though_the_content_matches(method):
    body = zip_of(ONE, method)
    assert "own CRC" in reason(saved("x.zip", flipped(flipped(body, 14), body.index(b"PK\1\2") + 16)), "a")


@pytest.mark.parametrize("field", [0, 6, 8, 14, 18, 22, 26, 28, 30])
def test_a_local_header_must_agree_with_the_directory(field):
    body = zip_of(ONE)
    reason(saved("x.zip", changed(body, field, bytes([body[field] ^ 1]))), "a")


def test_a_data_descriptor_must_agree_with_the_directory():
    pack(write("d", ONE), "x.zip", 'zip -q - a SHA256SUMS | cat >"$1"')
    body = Path("x.zip").read_bytes()
    assert "disagree" in reason(saved("x.zip", flipped(body, body.index(b"PK\7\10") + 4)), "a")


def rewritten(members, edit):
    """A zip whose directory was made from an edited list of its entries."""
    with zipfile.ZipFile("x.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        edit(archive.filelist)
    return "x.zip/"


def test_members_must_not_overlap():
    def point_b_at_a(entries):
        entries[1].header_offset = 0

    def point_b_into_a(entries):
        entries[1].header_offset = 31

    files = {"a": "1", "b": "1"}
    assert "overlaps" in reason(rewritten(files | {"SHA256SUMS": gnu_list(files)}, point_b_at_a), "b")
    files["a"] = zip_of({"b": "1"}, zipfile.ZIP_STORED)
    place = rewritten(files | {"SHA256SUMS": gnu_list(files)}, point_b_into_a)
    assert verify(place, code=2).statuses == {"a": "error", "b": "error"}


@pytest.mark.parametrize("hidden, path", [(0, "."), (2, "a"), (4, ".")])
def test_a_member_that_the_directory_leaves_out(hidden, path):
    members = {"first": "", "a": "content", "second": "", "folder/": "", "third": "", "SHA256SUMS": ONE["SHA256SUMS"]}
    assert reason(rewritten(members, lambda entries: entries.pop(hidden)), path)


def test_a_cut_zip_is_not_taken_for_the_zip_inside_it():
    inner = zip_of(ONE)
    body = zip_of({"inner.zip": inner, "more": "x" * 999}, zipfile.ZIP_STORED)
    assert "cut short" in reason(saved("x.zip", body[: body.index(inner) + len(inner) + 100]), ".")


def test_a_split_zip():
    pack(write("d", {"a": random.Random(1).randbytes(100_000)}), "x.zip", 'zip -q -s 64k "$1" a')
    assert "split" in reason("x.zip/", ".")


def bytes_read_by(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz"])
def test_an_archive_that_changes_during_the_run(name):
    files = {"big": random.Random(1).randbytes(3 << 20)}
    place = saved(name, {"SHA256SUMS": gnu_list(files), **files})
    command = [PROGRAM, "verify", place, "--format", "jsonl", "--bwlimit", "2M"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: bytes_read_by(process) > 500_000)
        with open(name, "r+b") as archive:
            archive.write(Path(name).read_bytes()[:1])
        output = process.stdout.read()
    result = Result(process.returncode, output, "")
    assert result.code == 2 and {"changed while" in record["reason"] for record in result.files.values()} == {True}


def capped():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def past_limit(name, body):
    result = verify(saved(name, body), code=2, preexec_fn=capped, timeout=60)
    assert "limit" in result.out + result.err
    return result.out + result.err


def test_the_limit_on_expansion_is_met_without_unpacking():
    info = tarfile.TarInfo("zeros")
    info.size = 1 << 40
    assert "unpacks to more" in past_limit("x.tgz", gzip.compress(info.tobuf()) + gzip.compress(bytes(1 << 24)) * 50)

    def claim_a_terabyte(entries):
        entries[0].file_size = 1 << 40

    assert "unpacks to more" in past_limit("x.zip", Path(rewritten(ONE, claim_a_terabyte)).read_bytes())
    write("d", {"sparse": ""})
    os.truncate("d/sparse", 1 << 40)
    assert "sparse file" in past_limit("x.tar", Path(pack("d", "x.tar", 'tar -Scf "$1" sparse')).read_bytes())


@pytest.mark.parametrize("before", [b"", tar_of({"a": "a" * 512})[:1024]], ids=["first", "later"])
def test_the_limit_on_the_map_of_a_sparse_file(before):
    info = tarfile.TarInfo("sparse")
    info.size = 1 << 32
    info.pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0", "GNU.sparse.realsize": "10"}
    start = gzip.compress(before + info.tobuf() + b"1000000000\n")
    assert "headers of a member" in past_limit("x.tgz", start + gzip.compress(b"0\n" * 500_000, 1) * 500)


def seven_zip_number(number):
    return b"\xff" + struct.pack("<Q", number)


def seven_zip_of(directory, is_packed, stated_size=0):
    """A 7z that is nothing but a directory."""
    packed = b""
    if is_packed:
        packed = lzma.compress(directory, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0}])
        sizes = seven_zip_number(len(packed)), seven_zip_number(stated_size or len(directory))
        directory = b"\x17\6\0\1\x09%b\0\7\x0b\1\0\1\x21\x21\1\x10\x0c%b\0\0" % sizes
    place = struct.pack("<2QI", len(packed), len(directory), zlib.crc32(directory))
    return b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(place)) + place + packed + directory


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(
    "directory",
    [b"\1\5%b", b"\1\4\6\0%b", b"\1\4\7\x0b%b", b"\1\4\7\x0b\1\0\1\1\0\x0c\0\0\x08\x0d%b"],
    ids=["files", "packed streams", "blocks", "files in a block"],
)
def test_what_a_7z_announces_is_limited_before_memory_is_taken(directory, is_packed):
    assert "more files and folders" in past_limit(
        "x.7z", seven_zip_of(directory % seven_zip_number(99_000_000), is_packed)
    )


def test_the_limit_on_the_directory_of_a_7z():
    assert "directory is larger" in past_limit("x.7z", seven_zip_of(b"\1\5\1", True, 1 << 35))


def test_a_member_cannot_exceed_the_size_that_it_declares():
    body = zip_of({"a": bytes(1 << 24), "SHA256SUMS": gnu_list({"a": bytes(9)})})
    for start in (14, body.index(b"PK\1\2") + 16):
        body = changed(changed(body, start, struct.pack("<I", zlib.crc32(bytes(9)))), start + 8, struct.pack("<I", 9))
    assert "damaged" in reason(saved("x.zip", body), "a")


@pytest.mark.text_only
def test_the_limits_on_members_and_names():
    deep_paths = {f"{number}/" + "a/" * 3000 + "f": "" for number in range(400)}
    assert "more files and folders" in past_limit("x.zip", zip_of(deep_paths))
    assert "longer than" in past_limit("x.tar.gz", {"n" * 70_000: ""})


@pytest.mark.skipif(SANITIZED, reason="libarchive converts a name with one intercepted call for each character")
@pytest.mark.text_only
def test_the_limit_on_all_names_together():
    one = gzip.compress(tar_of({"n" * 60_000: ""}).rstrip(b"\0").ljust(61_440, b"\0"))
    assert "names in the archive" in past_limit("x.tgz", one * 3000)


def test_the_limit_on_nesting():
    body = zip_of(ONE)
    for _ in range(4):
        body = zip_of({"x.zip": body} | {"SHA256SUMS": gnu_list({"x.zip": body})})
    place = saved("x.zip", body)
    verify(place * 4, code=0)
    assert "nested past the limit of 4" in verify(place * 5, code=2).err
    assert "nested past the limit of 4" in reason(".", "/".join(["x.zip"] * 5), "--deep")


def with_global_header(fields, members, before=b""):
    header = tarfile.TarInfo.create_pax_global_header(fields)
    return before.rstrip(b"\0").ljust(-(-len(before.rstrip(b"\0")) // 512) * 512, b"\0") + header + tar_of(members)


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz"])
@pytest.mark.parametrize("padding", [1, 3400, 130_000, 300_000])
def test_a_global_header_that_renames_members(name, padding):
    """GNU tar would unpack b over a. The padding moves the header across the blocks that are read."""
    first = {"a": "a" * padding}
    before, comment = tar_of({"SHA256SUMS": gnu_list(first | {"b": "b"}), **first}), {"comment": "c" * padding}
    packed = gzip.compress if name.endswith("gz") else bytes
    result = verify(saved(name, packed(with_global_header(comment | {"path": "a"}, {"b": "b"}, before))), code=2)
    assert "global header" in result.files["."]["reason"] and "match" not in result.statuses.values()
    verify(saved(name, packed(with_global_header(comment, {"b": "b"}, before))), code=0)
