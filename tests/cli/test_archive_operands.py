"""Archives on the command line: as folders, as files, and as things that cannot be written to."""

import os
import random
from pathlib import Path

import pytest
from archives import tar_gz_of, with_list, zip_of
from support import digest, gnu_list, sumsight, verify, write

FILES = {"a.csv": "1\n", "sub/b.csv": "2\n"}
MATCHES = dict.fromkeys(FILES, "match")
GOOD = zip_of(with_list(FILES))


@pytest.mark.parametrize("name, content", [("drop.zip", GOOD), ("drop.tar.gz", tar_gz_of(with_list(FILES)))])
def test_an_archive_that_nothing_covers_is_looked_into(name, content):
    write("d", {name: content, "SHA256SUMS": gnu_list({"other": "x"}), "other": "x"})
    result = verify(f"d/{name}", code=0)
    assert result.statuses == MATCHES and "nothing beside" in result.err
    assert result.records[-1]["place"] == os.path.realpath(f"d/{name}")


@pytest.mark.parametrize(
    "beside, status, code",
    [
        ({"SHA256SUMS": gnu_list({"drop.zip": GOOD})}, "match", 0),
        ({"drop.zip.sha256": digest("another")}, "mismatch", 1),
        ({"from the vendor": gnu_list({"drop.zip": "another"})}, "mismatch", 1),
        ({"drop.zip.sha256": digest(GOOD)[:-3]}, "unlisted", 2),
    ],
)
def test_a_list_beside_it_comes_first_even_if_it_is_broken(beside, status, code):
    write("d", {"drop.zip": GOOD, **beside})
    assert verify("d/drop.zip", code=code).statuses["drop.zip"] == status
    assert verify("d/drop.zip/", code=0).statuses == MATCHES


@pytest.mark.parametrize("content", [zip_of(FILES), b"<html>403 Forbidden</html>", b""])
def test_one_with_no_list_stays_a_file(content):
    write("d", {"drop.zip": content})
    result = verify("d/drop.zip", code=3)
    assert result.statuses == {"drop.zip": "unlisted"} and not result.err
    assert result.records[-1]["place"] == os.path.realpath("d")
    assert result.records[-1]["operands"]["paths"] == ["d/drop.zip"]


def test_each_of_several_archives_is_judged_in_its_own_way():
    write(".", {"covered.zip": GOOD, "covered.zip.sha256": digest(GOOD), "open.zip": GOOD, "bare.zip": zip_of(FILES)})
    assert verify("covered.zip", "open.zip", "bare.zip", code=3).statuses == {
        "covered.zip": "match",
        "open.zip/a.csv": "match",
        "open.zip/sub/b.csv": "match",
        "bare.zip": "unlisted",
    }


def test_archives_with_no_list_stay_with_the_files_beside_them():
    write("d", {"bare.zip": zip_of(FILES), **with_list({"a.csv": "1"})})
    assert verify("d/bare.zip", "d/a.csv", code=3).statuses == {"a.csv": "match", "bare.zip": "unlisted"}


def test_a_given_digest_or_list_is_about_the_file_itself():
    write(".", {"d/drop.zip": GOOD, "list": gnu_list({"drop.zip": "another"})})
    assert verify("d/drop.zip", "--expect", digest(GOOD), code=0).statuses == {"drop.zip": "match"}
    assert verify("d/drop.zip", "--sums", "list", code=1).statuses == {"drop.zip": "mismatch"}


def test_one_member_as_an_operand():
    write(".", {"drop.zip": zip_of({**with_list(FILES), "loose": "x"}), "list": gnu_list(FILES)})
    one = verify("drop.zip/a.csv", code=0)
    assert one.statuses == {"a.csv": "match"} and "Not checked: any other file" in one.conclusion
    assert verify("drop.zip/SHA256SUMS", code=0).statuses == MATCHES
    assert verify("drop.zip/loose", "--expect", digest("y"), code=1).statuses == {"loose": "mismatch"}
    assert verify("list", "--root", "drop.zip/", code=0).statuses == MATCHES
    assert verify("drop.zip/sub", code=3).statuses == {"b.csv": "unlisted"}
    assert sumsight("manifest", "drop.zip/sub/b.csv", code=0).out == gnu_list({"b.csv": FILES["sub/b.csv"]})
    assert verify("drop.zip/nowhere", code=2).statuses == {".": "error"}


def test_compare_takes_an_archive_on_either_side():
    write(".", {"drop.zip": zip_of(FILES), "drop.tar.gz": tar_gz_of(FILES)})
    write("copy", {**FILES, "a.csv": "9\n"})
    for pair in (("drop.zip/", "copy"), ("copy", "drop.tar.gz/")):
        assert sumsight("compare", *pair, "--format", "jsonl", code=1).statuses == {**MATCHES, "a.csv": "mismatch"}
    assert "The copy is good" in sumsight("compare", "drop.zip/", "drop.tar.gz/", code=0).out
    assert "one and the same" in sumsight("compare", "drop.zip/", "./drop.zip/sub/../", code=2).err
    for other in ("copy", "drop.tar.gz/"):
        assert "a slash after" in sumsight("compare", "drop.zip", other, code=2).err


def test_a_manifest_of_an_archive():
    write(".", {"drop.zip": zip_of(FILES), "list": gnu_list({"a.csv": FILES["a.csv"]}, "sha3_256")})
    assert sumsight("manifest", "drop.zip/", code=0).out == gnu_list(FILES)
    assert sumsight("manifest", "drop.zip", code=0).out == gnu_list({"drop.zip": Path("drop.zip").read_bytes()})
    sumsight("manifest", "drop.zip/", "--update", "-o", "list", code=0)
    assert Path("list").read_text() == gnu_list(FILES, "sha3_256")


def test_a_cut_archive_gives_no_manifest_and_no_good_copy():
    files = {"a": "1", "b": random.Random(1).randbytes(200_000), "c": "3"}
    write(".", {"cut.tar.gz": tar_gz_of(files)[:100_000], "copy/a": "1"})
    sumsight("manifest", "cut.tar.gz/", "-o", "list", code=2)
    assert not Path("list").exists()
    assert "is NOT" in sumsight("compare", "cut.tar.gz/", "copy", "--ignore-missing", code=2).out


@pytest.mark.parametrize(
    "words",
    [
        ["verify", "drop.zip/", "-o", "drop.zip/report.html"],
        ["verify", "drop.zip/", "--write-manifest", "drop.zip/MD5SUMS"],
        ["manifest", "drop.zip/", "-o", "drop.zip/SHA256SUMS", "--update"],
        ["manifest", "drop.zip/", "--format", "sidecars"],
        ["manifest", "drop.zip/", "--format", "bagit"],
    ],
)
def test_nothing_is_written_into_an_archive(words):
    write(".", {"drop.zip": GOOD})
    assert "an archive" in sumsight(*words, code=2).err
    assert os.listdir() == ["drop.zip"] and Path("drop.zip").read_bytes() == GOOD


def test_shards_and_rechecks_know_their_archive():
    write(".", {"drop.zip": zip_of({**with_list(FILES), "a.csv": "9\n"}), "other.zip": GOOD})
    for index in (1, 2):
        sumsight("verify", "drop.zip/", "--shard", f"{index}/2", "-o", f"{index}.jsonl")
    sumsight("merge", "1.jsonl", "2.jsonl", "-o", "all.jsonl", code=1)
    assert verify("drop.zip", "--recheck", "all.jsonl", code=1).statuses["a.csv"] == "mismatch"
    assert "is a report on" in verify("other.zip/", "--recheck", "all.jsonl", code=2).err


@pytest.mark.parametrize("name, pack", [("drop.zip", zip_of), ("drop.tar.gz", tar_gz_of)])
def test_one_that_is_cut_before_its_list_is_an_error(name, pack):
    files = {"a": random.Random(1).randbytes(200_000)}
    write(".", {name: pack(files | {"SHA256SUMS": gnu_list(files)})[:100_000]})
    assert "cut short" in verify(name, code=2).files["."]["reason"]
