"""The operands and options of verify and manifest."""

import os
import re
from pathlib import Path

import pytest
from support import SOURCE, digest, gnu_list, sumsight, verify, write

FILES = {"a": "1", "sub/b": "22", "sub/c.tmp": "333"}
ALL = dict.fromkeys(FILES, "match")


@pytest.fixture(autouse=True)
def delivery(in_own_folder):
    write("d", FILES | {"SHA256SUMS": gnu_list(FILES)})


def test_the_demo_gives_its_verdicts_with_no_command_and_no_terminal():
    assert sumsight(SOURCE / "assets/demo", code=1).out == (SOURCE / "assets/demo.txt").read_text()


def test_jsonl_has_the_documented_shape():
    records = verify(write("d", {"a": "x"}), code=1).records
    assert records[0] == {
        "path": "a",
        "status": "mismatch",
        "size": 1,
        "reason": "its sha256 differs from SHA256SUMS line 1",
        "checks": [
            {"algorithm": "sha256", "expected": digest("1"), "actual": digest("x"), "sidecar": "SHA256SUMS", "line": 1}
        ],
    }
    counts = {"match": 2, "mismatch": 1, "missing": 0, "unlisted": 0, "error": 0, "skipped": 0, "bytes_read": 7}
    last = records[-1]
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", last["started"]) and last.pop("started") <= last.pop("finished")
    assert last == {
        "summary": counts,
        "version": 1,
        "command": "verify",
        "whole": True,
        "place": os.path.realpath("d"),
        "host": os.uname().nodename,
        "notices": [],
        "conclusion": "The delivery is NOT good: 1 file differs.",
    }


def test_a_checksum_file_reports_its_entries_and_no_other_list_counts():
    write("d", {"loose": "x", "stale.md5": gnu_list({"a": "old"}, "md5")})
    assert verify("d/SHA256SUMS", code=0).statuses == ALL
    os.rename("d/SHA256SUMS", "elsewhere.txt")
    assert verify("elsewhere.txt", "--root", "d", code=0).statuses == ALL
    assert verify("-", cwd="d", stdin=gnu_list(FILES).encode(), code=0).statuses == ALL


def test_a_data_file_is_judged_by_the_lists_beside_it():
    assert verify("d/a", code=0).statuses == {"a": "match"}
    assert verify(write("d", {"new": "n"}) / "new", code=3).statuses == {"new": "unlisted"}


@pytest.mark.parametrize(
    "spelling",
    [
        digest("1"),
        digest("1", "md5").upper(),
        "sha1:" + digest("1", "sha1"),
        " ".join(re.findall("....", digest("1"))),
        "xMpCOKC5I4INzFCab3WEmw==",
        digest("1", "sha3_256"),
    ],
)
def test_expect(spelling):
    assert verify("d/a", "--expect", spelling, code=0).statuses == {"a": "match"}
    assert verify("d/sub/b", "--expect", spelling, code=1).statuses == {"b": "mismatch"}
    verify("-", "--expect", spelling, stdin=b"1", code=0)


def test_sums_adds_a_list_from_elsewhere():
    write(".", {"mail": gnu_list({"new": "n"}, "md5"), "d/new": "n"})
    assert verify("d", "--sums", "mail", code=0).statuses == ALL | {"new": "match"}
    assert verify("d", "--sums", "-", stdin=Path("mail").read_bytes(), code=0).statuses == ALL | {"new": "match"}


def test_several_folders():
    write("e", {"x": "x", "x.md5": digest("y", "md5")})
    assert verify("d", "e", code=1).statuses == {f"d/{name}": "match" for name in FILES} | {"e/x": "mismatch"}


def test_allow_unlisted_does_not_pass_a_run_that_verified_nothing():
    verify(write("d", {"loose": "x"}), code=3)
    verify("d", "--allow-unlisted", code=0)
    verify("d/sub", "--allow-unlisted", code=3)


def test_ignore_missing_does_not_either():
    os.remove("d/a")
    assert "a" not in verify("d", "--ignore-missing", code=0).statuses
    verify(write("e", {"SHA256SUMS": gnu_list(FILES)}), "--ignore-missing", code=3)


@pytest.mark.parametrize("glob, left", [("*.tmp", ["a", "sub/b"]), ("sub", ["a"]), ("sub/b", ["a", "sub/c.tmp"])])
def test_exclude(glob, left):
    assert list(verify("d", "--exclude", glob, code=0).statuses) == left
    assert sumsight("manifest", "d", "--exclude", glob, "--exclude", "*SUMS").out == gnu_list(
        {n: FILES[n] for n in left}
    )


def test_quiet():
    assert sumsight("verify", "-q", "d", code=0).out == ""
    assert "match     " not in sumsight("verify", "--quiet", write("d", {"a": "x"}), code=1).out


def test_the_order_is_by_bytes_whatever_the_threads():
    files = {f"{folder}{n}": str(n) * n for n in range(300) for folder in ("", "x/", "x-", "X/")}
    runs = {sumsight("manifest", write("e", files), "-j", jobs).out for jobs in ("1", "2", "9")}
    assert runs == {gnu_list(dict(sorted(files.items())))}


def test_output_is_never_replaced_without_force():
    for command in ("verify", "manifest"):
        assert "--force" in sumsight(command, "d", "-o", "d/SHA256SUMS", code=2).err
    assert Path("d/SHA256SUMS").read_text() == gnu_list(FILES)
    sumsight("manifest", write("d", {"a": "new"}), "-o", "d/SHA256SUMS", "--force", code=0)
    assert Path("d/SHA256SUMS").read_text() == gnu_list(FILES | {"a": "new"})


def test_a_manifest_never_lists_itself_even_through_the_shell():
    sumsight(prefix=["sh", "-c", '"$0" manifest d/sub >d/sub/ours'], code=0)
    assert Path("d/sub/ours").read_text() == gnu_list({"b": "22", "c.tmp": "333"})


def test_a_manifest_with_an_unreadable_file_is_not_written():
    os.symlink("nowhere", "d/dangling")
    assert "dangling" in sumsight("manifest", "d", "-o", "list", code=2).err
    assert os.listdir() == ["d"]


def test_a_sidecar_beside_each_file_and_none_if_one_is_in_the_way():
    write("e", FILES | {"sub/b.md5": "the vendor's"})
    sumsight("manifest", "e", "--format", "sidecars", "-a", "md5", code=2)
    assert not Path("e/a.md5").exists()
    sumsight("manifest", "e", "--format", "sidecars", "-a", "md5", "--force", code=0)
    assert Path("e/sub/b.md5").read_text() == gnu_list({"b": "22"}, "md5")
    assert verify("e", code=0).statuses == ALL


@pytest.mark.parametrize("form", ["gnu", "bsd", "sfv", "hashdeep", "csv", "jsonl"])
def test_update_adds_new_files_and_leaves_entries_alone(form):
    sumsight("manifest", write("e", FILES), "--format", form, "-o", "e/CHECKSUMS", code=0)
    before = Path("e/CHECKSUMS").read_text()
    sumsight("manifest", write("e", {"a": "damaged", "new": "n"}), "--update", "-o", "e/CHECKSUMS", code=0)
    assert Path("e/CHECKSUMS").read_text().startswith(before)
    assert verify("e").statuses == ALL | {"a": "mismatch", "new": "match"}


def test_write_manifest_comes_from_the_same_read():
    listed = FILES | {"MD5SUMS": gnu_list(FILES, "md5")}
    result = verify(write("e", listed), "--write-manifest", "ours", code=0)
    assert result.summary["bytes_read"] == sum(map(len, listed.values()))
    assert Path("ours").read_text() == gnu_list(dict(sorted(listed.items())))
    assert "not written" in verify(write("e", {"a": "x"}), "--write-manifest", "second", code=1).err
    assert not Path("second").exists()


def test_recheck_reads_only_what_had_failed():
    verify(write("d", {"sub/b": "xx"}), "-o", "report", code=1)
    result = verify(write("d", {"sub/b": "22"}), "--recheck", "report", code=0)
    assert result.statuses == {"a": "skipped", "sub/b": "match", "sub/c.tmp": "skipped"}
    assert result.summary["bytes_read"] == 2


@pytest.mark.parametrize(
    "words, message",
    [
        (["verify", "absent"], "cannot open absent"),
        (["verify", "d", "--bogus"], "no option --bogus"),
        (["verify", "d", "--format", "xml"], "jsonl"),
        (["verify", "d", "--sample", "0"], "--sample"),
        (["verify", "d", "--shard", "3/2"], "--shard"),
        (["verify", "d/a", "--expect", "12345"], "not a whole digest"),
        (["verify", "d", "-o"], "needs a value"),
        (["manifest"], "needs a folder"),
        (["manifest", "d", "-a", "md7"], "md7"),
        (["manifest", "d", "-a", "md5", "--format", "sfv"], "crc32"),
        (["compare", "d", "d/../d"], "one and the same"),
    ],
)
def test_bad_usage(words, message):
    assert message in sumsight(*words, code=2).err


@pytest.mark.in_memory
def test_a_list_in_dev_shm_describes_its_own_folder():
    assert verify(Path("d/SHA256SUMS").absolute(), code=0).statuses == ALL
