"""An archive as a folder gets the verdicts of the folder that it unpacks to."""

import gzip
import os
import random
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from archives import PACKERS, pack, saved, special, tar_of, with_list, zip_of
from support import SOURCE, gnu_list, sumsight, verify, write

FILES = {"a.csv": "1,2\n" * 50, "empty": "", "sub/naïve é.bin": random.Random(1).randbytes(700_000)}
LISTED = with_list(FILES)
ALL_MATCH = dict.fromkeys(FILES, "match")


def verdicts(result):
    return result.code, result.files, result.notices


@pytest.mark.parametrize("name", PACKERS)
def test_the_demo_gets_the_same_verdicts_and_causes(name):
    demo = SOURCE / "assets/demo"
    assert verdicts(verify(pack(demo, name))) == verdicts(verify(demo))


@pytest.mark.parametrize("name", PACKERS)
def test_names_do_not_depend_on_the_locale(name):
    files = FILES | {"long/" * 40 + "名" * 80: "x", "100%\\x": "y"}
    place = pack(write("d", files | {"list.txt": gnu_list(files, "sha512")}), name)
    assert verify(place, env={"LANG": "C"}, code=0).statuses == dict.fromkeys(files, "match")


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz", "x.7z"])
def test_a_folder_inside_is_a_place(name):
    pack(write("d", {f"top/2031/{path}": content for path, content in LISTED.items()} | {"other": "x"}), name)
    assert verify(f"{name}/top/2031/", code=0).statuses == ALL_MATCH
    assert verify(f"{name}/top/./2031/../2031", code=0).statuses == ALL_MATCH
    assert "has no folder top/2032" in verify(f"{name}/top/2032/", code=2).files["."]["reason"]
    assert "leads out of the archive" in verify(f"{name}/../d/", code=2).err


@pytest.mark.parametrize("outer", ["o.zip", "o.tar", "o.tar.gz"])
@pytest.mark.parametrize("inner", ["x.zip", "x.tar", "x.tar.gz", "x.7z"])
def test_an_archive_inside_an_archive(outer, inner):
    pack(write("d", {f"top/{path}": content for path, content in LISTED.items()}), inner)
    saved(outer, {"before": "x", f"named.zip/{inner}": Path(inner).read_bytes(), "after": "y"})
    assert verify(f"{outer}/named.zip/{inner}/top/", code=0).statuses == ALL_MATCH


def test_a_folder_inside_may_be_named_like_an_archive():
    place = saved("o.zip", {f"x.tar/{path}": content for path, content in LISTED.items()})
    assert verify(place + "x.tar/", code=0).statuses == ALL_MATCH


@pytest.mark.parametrize("method", ["Copy", "Deflate", "BZip2", "LZMA", "PPMd", "XZ"])
def test_zip_methods(method):
    place = pack(write("d", LISTED | {"a.csv": FILES["a.csv"]}), "x.zip", f'7zz a -bso0 -mm={method} "$1" .')
    assert verify(place, code=0).statuses == ALL_MATCH


def without_utf8_flag(body):
    body = bytearray(body)
    for signature, offset in ((b"PK\3\4", 7), (b"PK\1\2", 9)):
        at = -1
        while (at := body.find(signature, at + 1)) >= 0:
            body[at + offset] &= ~8
    return bytes(body)


def with_unicode_path(legacy, name, content, listed):
    info = zipfile.ZipInfo(legacy)
    field = struct.pack("<BI", 1, zlib.crc32(legacy.encode())) + name.encode()
    info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile("made.zip", "w") as archive:
        archive.writestr(info, content)
        archive.writestr("SHA256SUMS", listed)
    return Path("made.zip").read_bytes()


def test_names_from_old_and_careless_zip_tools():
    listed = gnu_list({"sub/Müller.csv": "1"})
    bodies = [
        zip_of({"sub\\M?ller.csv": "1", "SHA256SUMS": listed}, system=0).replace(b"M?ller", b"M\x81ller"),
        without_utf8_flag(zip_of({"sub/Müller.csv": "1", "SHA256SUMS": listed}, system=0)),
        zip_of({"sub\\": "", "sub\\Müller.csv": "1", "SHA256SUMS": listed}),
        with_unicode_path("sub/M_ller.csv", "sub/Müller.csv", "1", listed),
    ]
    for body in bodies:
        assert verify(saved("x.zip", body), code=0).statuses == {"sub/Müller.csv": "match"}


def test_unusual_but_sound_archives():
    tar = tar_of(LISTED)
    bodies = {
        "comment.zip": zip_of(LISTED, comment=b"PK\5\6" + b"c" * 65531),
        "padded.zip": zip_of(LISTED) + bytes(100),
        "self-extracting.zip": b"MZ" + bytes(999) + zip_of(LISTED),
        "members.tgz": b"".join(gzip.compress(tar[at : at + 70_001], 1) for at in range(0, len(tar), 70_001)),
        "named-wrongly.bin": gzip.compress(tar, 1),
    }
    for name, body in bodies.items():
        assert verify(saved(name, body), code=0).statuses == ALL_MATCH
    assert verify(pack(write("d", LISTED), "v7.tar", 'tar --format=v7 -cf "$1" .'), code=0).statuses == ALL_MATCH
    twice = pack("d", "twice.tgz", 'tar -czf "$1" SHA256SUMS .')
    assert verify(twice, code=0).statuses == ALL_MATCH


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz"])
def test_an_empty_archive_is_an_empty_folder(name):
    assert verdicts(verify(saved(name, {}))) == verdicts(verify(write("d", {})))


def test_what_macos_adds_is_unlisted_as_it_would_be_on_disk():
    extras = {"__MACOSX/._a.csv": b"\0\5\x16\7", "._SHA256SUMS": b"\0\5\x16\7"}
    for name in ("x.zip", "x.tar.gz"):
        place = saved(name, extras | LISTED)
        assert verify(place, code=3).statuses == ALL_MATCH | dict.fromkeys(extras, "unlisted")
        verify(place, "--exclude", "._*", code=0)


@pytest.mark.parametrize("options", ["--format=gnu", "--format=pax", "--format=pax --sparse-version=0.0 -z"])
def test_sparse_files(options):
    files = {"holes": bytes(100_000) + b"data" + bytes(300_000), "hole": bytes(50_000), "z": "after"}
    write("d", {"MD5SUMS": gnu_list(files, "md5"), "z": "after", "hole": ""})
    os.truncate("d/hole", 50_000)
    with open("d/holes", "wb") as out:
        out.seek(100_000), out.write(b"data"), out.truncate(400_004)
    place = pack("d", "x.tar", f'tar -S {options} -cf "$1" hole holes z MD5SUMS')
    assert os.path.getsize("x.tar") < 50_000
    assert verify(place, code=0).statuses == dict.fromkeys(files, "match")


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz", "x.7z"])
def test_links_inside_are_judged_as_on_disk(name):
    listed = {"a": "1", "hard": "1", "soft": "1", "chain": "1", "wrong": "2", "linked/b": "2", "gone": "3"}
    write("d", {"a": "1", "sub/b": "2", "SHA256SUMS": gnu_list(listed)})
    os.link("d/a", "d/hard")
    for link, target in {"soft": "a", "chain": "linked/../soft", "wrong": "a", "linked": "sub", "gone": "no"}.items():
        os.symlink(target, f"d/{link}")
    os.symlink("..", "d/sub/up")
    place = pack("d", name, PACKERS[name].replace("-snl", "-snl -snld") if name == "x.7z" else None)
    assert verdicts(verify(place)) == verdicts(verify("d"))


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_a_list_from_outside(name):
    write(".", {"list": gnu_list(FILES, "sha1")})
    assert verify(saved(name, FILES), "--sums", "list", code=0).statuses == ALL_MATCH


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_a_tar_keeps_the_bytes_of_its_names(form):
    files = {"e\u0301": "decomposed", "\u00e9": "composed", "latin\udce9": "not UTF-8"}
    links = {"soft": special(tarfile.SYMTYPE, "e\u0301"), "hard": special(tarfile.LNKTYPE, "e\u0301")}
    write("d", files | dict.fromkeys(links, "decomposed"))
    sumsight("compare", "d", saved("x.tar", tar_of(files | links, form)), code=0)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz", "x.7z"])
def test_manifest_compare_and_sample(name):
    place = pack(write("d", LISTED), name)
    assert sumsight("manifest", place, "-a", "sha1", code=0).out == sumsight("manifest", "d", "-a", "sha1").out
    sample = ["--sample", "1", "--seed", "5"]
    assert verify(place, *sample).statuses == verify("d", *sample).statuses
    sumsight("compare", place, "d", code=0)
    write("d", {"a.csv": FILES["a.csv"][:-1] + "!"})
    for sides in ((place, "d"), ("d", place)):
        record = sumsight("compare", *sides, "--format", "jsonl", code=1).files["a.csv"]
        assert (record["status"], record["offset"]) == ("mismatch", 199)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_a_bag_in_a_top_folder(name):
    sumsight("manifest", write("d/bag", {f"data/{path}": body for path, body in FILES.items()}), "--format", "bagit")
    assert verify(pack("d", name), code=0).files == verify("d").files
    os.remove(name), os.remove("d/bag/data/a.csv")
    assert verdicts(verify(pack("d", name), code=1)) == verdicts(verify("d"))
