"""--deep uses the lists inside archives."""

import shutil
from pathlib import Path

import pytest
from archives import archive_of, pack, with_list, zip_of
from support import SOURCE, gnu_list, sumsight, verify, write

FILES = {"a.csv": "1", "sub/b.csv": "2"}
GOOD = with_list(FILES)
BAD = GOOD | {"a.csv": "wrong"}


def listed(archives):
    return write("d", archives | {"SHA256SUMS": gnu_list(archives)})


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz", "x.7z"])
def test_members_get_the_verdicts_of_the_unpacked_folder(name):
    shutil.copytree(SOURCE / "assets/demo", f"unpacked/in/{name}")
    pack(SOURCE / "assets/demo", str(write("d/in", {}) / name))
    ours, theirs = verify("d", "--deep", code=1), verify("unpacked", "--deep")
    assert (ours.files, ours.notices) == (theirs.files, theirs.notices)


def test_the_archive_keeps_its_own_verdict():
    listed({"good.zip": zip_of(GOOD), "bad.zip": zip_of(BAD), "plain.zip": zip_of(FILES), "doc.xlsx": zip_of(BAD)})
    assert set(verify("d", code=0).statuses) == {"good.zip", "bad.zip", "plain.zip", "doc.xlsx"}
    statuses = verify("d", "--deep", code=1).statuses
    assert [path for path in statuses if statuses[path] != "match"] == ["bad.zip/a.csv"] and len(statuses) == 8


def test_an_archive_that_only_its_own_list_covers():
    result = verify(write("d", {"x.zip": zip_of(GOOD)}), "--deep", code=0)
    assert list(result.statuses) == ["x.zip/a.csv", "x.zip/sub/b.csv"] and "is good" in result.conclusion
    assert verify(write("d", {"y.zip": zip_of(FILES)}), "--deep", code=3).statuses["y.zip"] == "unlisted"
    assert "e/x.zip/a.csv" in verify("d", shutil.copytree("d", "e"), "--deep").statuses


def test_entries_never_lead_out_of_the_archive_or_into_it():
    inner = zip_of({"f": "1", "SHA256SUMS": gnu_list({"f": "1", "../a.csv": "1", "a.csv": "1"})})
    result = verify(write("d", FILES | {"x.zip": inner, "MD5SUMS": gnu_list({"x.zip/f": "1"}, "md5")}), "--deep")
    assert "match" not in result.statuses.values() and result.statuses["x.zip/a.csv"] == "missing"


def test_damage_is_an_error_on_the_archive():
    body = archive_of("x.tar", GOOD)
    files = verify(listed({"x.tar": body[: body.index(b"sub/b.csv\0")]}), "--deep", code=2).files
    assert [record["status"] for record in files.values()] == ["error", "match", "error"]
    assert "broken at the source" in files["x.tar"]["reason"]
    body = Path(pack(write("e", FILES), "x.7z")).read_bytes()
    assert verify(write("f", {"x.7z": body[:-9]}), "--deep", code=2).statuses == {"x.7z": "error"}


def test_notices_and_options_reach_inside():
    listed({"x.zip": zip_of({"SHA256SUMS": gnu_list(FILES), "A.CSV": "1", "junk": ""})})
    result = verify("d", "--deep", "--ignore-missing", "--exclude", "junk", code=0)
    assert {kind: sorted(paths) for kind, paths in result.notices.items()} == {
        "excluded": ["x.zip/junk", "x.zip/sub/b.csv"],
        "relocated": ["x.zip/A.CSV"],
    }
    assert not result.records[-1]["whole"]
    assert verify("d", "--deep", "--exclude", "x.zip/[js]*", code=0).notices["excluded"]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_recheck_does_not_pass_over_an_archive_whose_member_failed(is_split):
    body = zip_of(BAD)
    files = {"x.zip.001": body[:99], "x.zip.002": body[99:]} if is_split else {"x.zip": body}
    write("d", files | {"SHA256SUMS": gnu_list({"x.zip": body})})
    verify("d", "--deep", "-o", "first", code=1)
    assert verify("d", "--deep", "--recheck", "first", code=1).statuses["x.zip/a.csv"] == "mismatch"


def test_shards_join_to_the_whole():
    listed({f"{number}.zip": zip_of(GOOD | {f"junk{number}": ""}) for number in range(6)})
    for junk in [f"junk{number}" for number in range(6)] + ["junk*", "*.zip/junk*"]:
        options = ["d", "--deep", "--allow-unlisted", "--exclude", junk]
        for index in (1, 2):
            verify(*options, "--shard", f"{index}/2", "-o", f"s{index}", "--force")
        merged, whole = sumsight("merge", "s1", "s2", "--format", "jsonl"), verify(*options, code=0)
        assert merged.records[-1]["whole"] is False
        assert (merged.files, merged.notices, merged.conclusion) == (whole.files, whole.notices, whole.conclusion)


def test_a_manifest_has_the_archive_and_not_its_members():
    write("d", {"x.zip": zip_of(GOOD)})
    verify("d", "--deep", "--write-manifest", "list", code=0)
    assert Path("list").read_text() == gnu_list({"x.zip": zip_of(GOOD)}) == sumsight("manifest", "d", "--deep").out
