"""Files that a destination has already."""

import gzip
import os
import stat
from pathlib import Path

import pytest
from copies import POWERLESS, contents, copy, has_staging, listed, replaced, results
from support import digest, gnu_list, sumsight, verify, write

FILES = {"a.csv": b"id\n1\n", "q1/b.csv": b"id\n2\n", "q1/c.csv": b"id\n3\n"}
DAMAGE = {"a.csv": b"id\n7\n", "q1/b.csv": b"id\n"}


def damaged_copy():
    listed("source", FILES)
    copy("source", "copy", code=0)
    for name, content in DAMAGE.items():
        before = os.stat(f"copy/{name}")
        write("copy", {name: content})
        os.utime(f"copy/{name}", ns=(before.st_atime_ns, before.st_mtime_ns))
    write("copy", {"mine": "kept"})


def test_a_file_that_differs_is_left_alone():
    damaged_copy()
    before = contents("copy")
    result = copy("source", "copy", "other", code=1)
    assert results(result) == {**dict.fromkeys(DAMAGE, ("mismatch", "differs")), "q1/c.csv": ("match", "copied")}
    assert result.files["a.csv"]["reason"] == (
        "the copy is bad: what copy has differs from the source, and was left alone; --repair replaces it; "
        "the copy in other equals the source"
    )
    assert contents("copy") == before and contents("other") == contents("source")


def test_repair_keeps_every_old_file():
    damaged_copy()
    result = copy("source", "copy", "--repair", code=0)
    assert results(result) == {**dict.fromkeys(DAMAGE, ("match", "replaced")), "q1/c.csv": ("match", "present")}
    assert contents("copy") == contents("source") | {"mine": b"kept"} and not has_staging("copy")
    kept = Path(result.files["a.csv"]["reason"].rpartition(" ")[2])
    assert kept.read_bytes() == DAMAGE["a.csv"] and stat.S_IMODE(kept.parent.stat().st_mode) == 0o700
    write("copy", {"a.csv": "again", "SHA256SUMS": gnu_list({"gone": "1"})})
    copy("source", "copy", "--repair", code=0)
    assert [content for path, content in replaced("copy") if path == "a.csv"] == [DAMAGE["a.csv"], b"again"]


def test_the_old_files_are_set_aside_with_a_notice():
    damaged_copy()
    os.remove("copy/mine")
    write("copy", {"SHA256SUMS": gnu_list({"gone": "1"})})
    copy("source", "copy", "--repair", code=0)
    assert "The copy is good" in sumsight("compare", "source", "copy", code=0).out
    for words in (["verify", "copy"], ["copy", "copy", "further"], ["compare", "copy", "further"]):
        result = sumsight(*words, "--format", "jsonl", code=0)
        assert result.notices == {"set-aside": [".sumsight-replaced"]} and "is good" not in result.conclusion
    assert not os.path.exists("further/.sumsight-replaced")
    assert not verify("copy", "--strict", code=3).records[-1]["whole"]
    hidden = listed("hidden", {".sumsight-replaced/x": "1", "a": "2"}, **{".sumsight-replaced/x": "9"})
    assert verify(hidden, code=1).statuses[".sumsight-replaced/x"] == "mismatch"
    assert copy(hidden, "new").code in (1, 2)


def test_a_file_that_matches_a_list_is_never_replaced_by_one_that_does_not():
    good, bad, worse = b"id\n1\n", b"id\n2\n", b"id\n333\n"
    lists = {
        "SHA256SUMS": gnu_list(dict.fromkeys(["plain", "longer", "both-bad", "packed", "split", "linked"], good)),
        "rare.sum": f"{digest(good, 'sha3_256')}  rare\n",
    }
    names = ["plain", "longer", "rare", "real"]
    write("copy", {**dict.fromkeys(names, good), "both-bad": worse, "packed.gz": gzip.compress(good)})
    write("copy", {"split.001": good[:3], "split.002": good[3:]})
    os.symlink("real", "copy/linked")
    write("source", {**lists, **dict.fromkeys(["plain", "rare", "both-bad", "linked"], bad), "longer": worse})
    write("source", {"packed.gz": gzip.compress(bad), "split.001": bad[:3], "split.002": bad[3:]})
    before = contents("copy")
    dry = copy("source", "copy", "--repair", "--dry-run", code=1)
    result = copy("source", "copy", "--repair", code=1)
    assert contents("copy") == before | {name: text.encode() for name, text in lists.items()} | {"both-bad": bad}
    assert replaced("copy") == [("both-bad", worse)] and not has_staging("copy")
    assert set(result.statuses.values()) == {"mismatch"}
    assert result.files["plain"]["reason"].startswith("the source is bad")
    assert result.files["plain"]["reason"].endswith("was left alone, since it matches the list")
    assert [path for path, (_, what) in results(dry).items() if what == "would-replace"] == ["both-bad"]


def test_a_list_that_only_the_destination_has_protects_too():
    write("source", FILES)
    copy("source", "copy", "--write-manifest", "copy/SHA256SUMS", code=0)
    write("source", {"a.csv": "id\n9\n"})
    write("copy", {"q1/b.csv": "id\n9\n"})
    result = copy("source", "copy", "--repair", code=1)
    assert "since it matches SHA256SUMS there" in result.files["a.csv"]["reason"]
    assert FILES.items() <= contents("copy").items() and replaced("copy") == [("q1/b.csv", b"id\n9\n")]
    copy("source", "copy", "--repair", "--ignore-sidecar", "SHA256SUMS", code=0)
    assert Path("copy/a.csv").read_text() == "id\n9\n"


def test_a_damaged_list_does_not_replace_a_sound_one():
    listed("copy", FILES)
    listed("source", FILES, SHA256SUMS=gnu_list(FILES)[:-40])
    assert "could not be judged" in copy("source", "copy", "--repair", code=1).files["SHA256SUMS"]["reason"]
    assert Path("copy/SHA256SUMS").read_text() == gnu_list(FILES)


@pytest.mark.parametrize("source", ["source", "source/a.csv"])
def test_a_broken_list_keeps_unlisted_files_from_replacing_any(source):
    write("source", {"a.csv": "rotten", "SHA256SUMS": "<html>Sign in</html>", "new": "1"})
    write("copy", FILES)
    result = copy(source, "copy", "--repair", code=1)
    assert "is broken" in result.files["a.csv"]["reason"] and "match" not in result.statuses.values()
    assert result.statuses["SHA256SUMS"] == "error" and not replaced("copy")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_source_is_no_copy(link):
    source = listed("source", FILES).absolute()
    link(source / "a.csv", write("copy", {}) / "a.csv")
    assert copy("source", "copy").statuses["a.csv"] in ("error", "mismatch")
    assert results(copy("source", "copy", "--repair", code=0))["a.csv"] == ("match", "replaced")
    assert not os.path.samefile("source/a.csv", "copy/a.csv") and contents("copy") == contents("source")


def test_a_link_is_as_good_as_what_it_leads_to():
    source = write("source", {"v1/a": "1", "v2/a": "2"})
    os.symlink("v2", source / "latest")
    os.symlink("v1/a", source / "first")
    os.symlink("v1", write("copy", {"v1/a": "9"}) / "latest")
    result = copy("source", "copy", code=1)
    assert {path for path, status in result.statuses.items() if status == "match"} == {"v2/a"}
    copy("source", "copy", "--repair", code=0)
    assert contents("copy") == contents("source") and replaced("copy") == [("latest", "v1"), ("v1/a", b"9")]


def test_a_file_that_cannot_be_read_is_an_error_until_it_is_repaired():
    listed("source", FILES)
    (listed("copy", FILES) / "a.csv").chmod(0)
    assert "Permission denied" in copy("source", "copy", prefix=POWERLESS, code=2).files["a.csv"]["reason"]
    assert results(copy("source", "copy", "--repair", prefix=POWERLESS, code=0))["a.csv"] == ("match", "replaced")
