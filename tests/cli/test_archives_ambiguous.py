"""Archives that the usual tools would unpack to other files or bytes than sumsight reads are never good."""

import gzip
import struct
import tarfile
import zlib

import pytest
from archives import saved, special, with_list
from support import as_bytes, gnu_list, verify

FILES = {"a": b"good\n", "b": b"evil\n"}
LIST = gnu_list(FILES).encode()


def tar_member(name, content=b"", kind=tarfile.REGTYPE, link="", **fields):
    """`fields` replace bytes of the header, as at_124=b"..." does from offset 124."""
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname = len(content), kind, link
    header = bytearray(info.tobuf(tarfile.USTAR_FORMAT))
    for field, value in (fields | {"at_148": b" " * 8}).items():
        header[int(field[3:]) : int(field[3:]) + len(value)] = value
    header[148:155] = b"%06o\0" % sum(header)
    return bytes(header) + content + bytes(-len(content) % 512)


def pax(*records):
    return tar_member("pax", b"".join(b"%03d %s\n" % (len(record) + 5, record) for record in records), b"x")


GOOD_A, GOOD_B, EVIL_A = tar_member("a", b"good\n"), tar_member("b", b"evil\n"), tar_member("a", b"evil\n")
TAR_ENDINGS = {
    "a folder with a size": GOOD_B + pax(b"size=1024") + tar_member("d", kind=tarfile.DIRTYPE) + EVIL_A,
    "two long names": tar_member("long", b"b\0", b"L") + pax(b"path=a") + GOOD_B,
    "an empty name": pax(b"path=") + GOOD_B,
    "a label with content": GOOD_B + tar_member("label", EVIL_A, b"V"),
    "an ACL under another name": tar_member("a", b"1000001\0", b"A") + GOOD_B,
    "two sizes": pax(b"SCHILY.realsize=5") + tar_member("b", b"evil\nmore"),
    "a size with letters": pax(b"size=5x") + tar_member("b", b"evil\nmore"),
    "a size after a NUL": GOOD_B + tar_member("d", kind=tarfile.DIRTYPE, at_124=b"\0" + b"1" * 11),
    "another volume": tar_member("b", b"evil\n", b"M"),
    "an unknown version": tar_member("b", b"evil\n", at_262=b"X", at_345=b"folder"),
    "a hard link to nothing": GOOD_B + tar_member("c", kind=tarfile.LNKTYPE),
    "a short sparse map": pax(b"GNU.sparse.size=9000", b"GNU.sparse.numblocks=1", b"GNU.sparse.map=512,5") + GOOD_B,
    "unaligned sparse data": pax(b"GNU.sparse.size=9", b"GNU.sparse.numblocks=2", b"GNU.sparse.map=0,2,6,3") + GOOD_B,
}


def tar_ending_in(members):
    return tar_member("SHA256SUMS", LIST) + GOOD_A + members + bytes(1024)


@pytest.mark.parametrize("ending", TAR_ENDINGS)
def test_tar_headers_that_programs_read_differently(ending):
    body = tar_ending_in(TAR_ENDINGS[ending])
    for place in (saved("x.tar", body), saved("x.tgz", gzip.compress(body))):
        assert "tar programs differ" in verify(place, code=2).files["."]["reason"]


def test_unusual_tar_headers_that_programs_agree_on():
    label, old_folder = tar_member("label", kind=b"V"), tar_member("d", kind=tarfile.DIRTYPE, at_124=b"00000010000")
    binary_size = tar_member("b", b"evil\n", at_124=b"\x80" + bytes(10) + b"\5")
    for members in (label + old_folder + binary_size, pax(b"size=5", b"path=b") + tar_member("c", b"evil\n")):
        verify(saved("x.tar", tar_ending_in(members)), code=0)


def test_only_the_path_of_a_folder_may_end_in_a_slash_or_dot():
    link = tar_member("c", b"evil\n") + tar_member("b", kind=tarfile.SYMTYPE, link="c/")
    for members in (link, tar_member("b/.", b"evil\n")):
        assert verify(saved("x.tar", tar_ending_in(members))).statuses["b"] != "match"


def zip_member(name, content, flags=0, extra=b"", host=3, attributes=0o100644 << 16):
    """Its local header with its content, and a function from its offset to its entry in the directory."""
    sizes = (len(content), len(content), len(name), len(extra))
    common = struct.pack("<5H3I2H", 20, flags, 0, 0, 33, zlib.crc32(content), *sizes)
    start = b"PK\1\2" + bytes([20, host]) + common + bytes(6)
    local = b"PK\3\4" + common + name + extra + content
    return local, lambda offset: start + struct.pack("<2I", attributes, offset) + name + extra


def end_record(count, size, offset, comment_length=0):
    return struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, count, count, size, offset, comment_length)


def zip_with(*members, gap=b"", end=end_record):
    body = directory = b""
    members = (zip_member(b"SHA256SUMS", LIST), zip_member(b"a", b"good\n"), *members)
    for local, entry in members:
        directory += entry(len(body))
        body += local
    return body + gap + directory + end(len(members), len(directory), len(body + gap))


def unicode_path(name, text):
    return struct.pack("<HHBI", 0x7075, 5 + len(text), 1, zlib.crc32(name)) + text


def zip64_end(moved_locator=0, narrow_offset=0xFFFFFFFF):
    def end(count, size, offset):
        record = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, offset)
        locator = struct.pack("<4sIQI", b"PK\6\7", 0, offset + size + moved_locator, 1)
        return record + locator + end_record(count, size, narrow_offset)

    return end


B, LINK = zip_member(b"b", b"evil\n"), 0o120777 << 16
ASI_LINK = struct.pack("<HHIHIHH", 0x756E, 14, 0, 0o120777, 0, 0, 0)


@pytest.mark.parametrize(
    "body, path, words",
    [
        (zip_with(B, zip_member(b"a\1", b"evil\n")), "a", "more than once"),
        (zip_with(B, zip_member(b"a;1", b"evil\n")), "a", "more than once"),
        (zip_with(zip_member(b"a", b"evil\n", extra=unicode_path(b"a", b"b"))), "a", "more than once"),
        (zip_with(zip_member(b"c", b"evil\n", 0x800, unicode_path(b"c", b"b"))), "b", "two names"),
        (
            zip_with(zip_member(b"c", b"evil\n", 0, unicode_path(b"c", b"b") + unicode_path(b"c", b"a"))),
            "b",
            "two names",
        ),
        (zip_with(zip_member(b"b", b"evil\n", host=0, attributes=8)), "b", "whether it is a file"),
        (zip_with(zip_member(b"b", b"evil\n", host=0, attributes=0x10)), "b", "whether it is a file"),
        (zip_with(zip_member(b"b", b"evil\n", attributes=0o40755 << 16)), "b", "whether it is a file"),
        (zip_with(zip_member(b"b", b"evil\n", host=16, attributes=LINK)), "b", "whether it is a file"),
        (zip_with(zip_member(b"b", b"a", host=19, attributes=LINK)), "b", "whether it is a file"),
        (zip_with(zip_member(b"b", b"evil\n", extra=ASI_LINK, attributes=0)), "b", "whether it is a file"),
        (zip_with(B, gap=bytes(200_000) + zip_member(b"a", b"evil\n")[0]), "b", "does not list"),
        (b"PK00" + zip_with() + zip_with(B), ".", "does not list"),
        (zip_with(B) + zip_with()[:-2] + b"\x09\0", ".", "more than one end"),
        (zip_with(B) + zip_with()[:100], ".", "more than one end"),
        (zip_with(B, end=zip64_end(moved_locator=-60)), ".", "more than one end"),
        (zip_with(B, end=zip64_end(narrow_offset=7)), ".", "more than one end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_zips_that_programs_read_differently(body, path, words):
    record = verify(saved("x.zip", body), code=2).files[path]
    assert record["status"] == "error" and words in record["reason"]


def test_unusual_zips_that_programs_agree_on():
    for body in (zip_with(B, gap=bytes(200_000)), b"PK\7\10" + zip_with(B), b"MZ" + zip_with(B, end=zip64_end())):
        verify(saved("x.zip", body), code=0)


@pytest.mark.parametrize("target", ["top", "other/../top", "second", "."])
def test_a_member_that_is_unpacked_through_a_link_may_replace_another(target):
    members = [(f"top/{name}", content) for name, content in with_list(FILES).items()]
    members += [
        ("other/x", ""),
        ("second", special(tarfile.SYMTYPE, "top")),
        ("link", special(tarfile.SYMTYPE, target)),
    ]
    path = "link/top/a" if target == "." else "link/a"
    place = saved("x.tar", [*members, (path, "evil")])
    assert verify(place + "top/", code=2).statuses == {"a": "error", "b": "match", path: "error"}


def test_a_member_with_two_names_is_an_error_outside_the_folder_too():
    twice_named = zip_member(b"c", b"evil\n", 0, unicode_path(b"c", b"c") + unicode_path(b"c", b"top/a"))
    top = [zip_member(b"top/" + name.encode(), as_bytes(content)) for name, content in with_list(FILES).items()]
    verify(saved("x.zip", zip_with(*top)) + "top/", code=0)
    verify(saved("x.zip", zip_with(*top, twice_named)) + "top/", code=2)
