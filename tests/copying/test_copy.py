"""What a copy keeps, says and refuses."""

import os
import random
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from archives import pack
from copies import POWERLESS, attributes, contents, copy, everything, has_staging, listed, results
from support import PROGRAM, digest, gnu_list, scale, sumsight, tool, trace, verify, wait_until, write

LARGE = random.Random(1).randbytes(700_000)
FILES = {"a.csv": b"id\n1\n", "empty": b"", "q1/deep/large.bin": LARGE, "q1/b.csv": b"id\n2\n"}
COPIED = dict.fromkeys(FILES, ("match", "copied"))


@pytest.fixture(autouse=True)
def usual_umask():
    mask = os.umask(0o022)
    yield
    os.umask(mask)


def test_two_copies_and_a_second_run():
    listed("source", FILES)
    result = copy("source", "one", "new/two", code=0)
    assert results(result) == COPIED and result.conclusion == "The copy is good: all 4 files match."
    assert result.records[-1]["destinations"] == [
        {"name": name, "place": os.path.abspath(name), "copied": 5} for name in ("one", "new/two")
    ]
    assert contents("one") == contents("new/two") == contents("source") and not has_staging("one")
    inodes = {path: path.stat().st_ino for path in Path("one").rglob("*")}
    assert results(copy("source", "one", code=0)) == dict.fromkeys(FILES, ("match", "present"))
    assert inodes == {path: path.stat().st_ino for path in Path("one").rglob("*")}


def test_a_listed_file_is_read_once_for_all_copies_and_the_manifest():
    listed("source", FILES)
    words = ["copy", "source", "one", "two", "--write-manifest", "one/MD5SUMS"]
    Path("trace").touch()  # each thread gets a file of its own
    code, _ = trace(["-ffy", "-etrace=read,pread64,preadv2"], words)
    reads = [line for log in Path().glob("trace.*") for line in log.read_text().splitlines()]
    sizes = [int(line.rpartition("= ")[2].split()[0]) for line in reads if "/source/q1/deep/large.bin>" in line]
    assert code == 0 and sum(size for size in sizes if size > 0) == len(LARGE)
    tool("md5sum", "--quiet", "-c", "MD5SUMS", cwd="one")
    assert Path("one/MD5SUMS").read_text().count("\n") == len(FILES) + 1


def test_times_modes_folders_and_links_are_kept():
    source = listed("source", FILES, **{"run.sh": "", "locked/only": "1", "private/key": "2"})
    (source / "nothing/here").mkdir(parents=True)
    links = {"latest": "a.csv", "chain": "./latest", "q1/up": "../a.csv", "shortcut": "q1/deep", "q1/top": ".."}
    for name, text in links.items():
        os.symlink(text, source / name)
    modes = {"run.sh": 0o775, "locked/only": 0o400, "locked": 0o555, "private": 0o700, "a.csv": 0o666, ".": 0o550}
    for name, mode in modes.items():
        (source / name).chmod(mode)
    for number, path in enumerate([source, *source.rglob("*")]):
        os.utime(path, ns=(0, (number - 3) * 10**17 + 123_456_789), follow_symlinks=False)
    for _ in range(2):
        result = copy("source", "copy", "--allow-unlisted", prefix=POWERLESS, code=0)
        assert (contents("copy"), attributes("copy")) == (contents("source"), attributes("source"))
        assert result.statuses == verify("source").statuses and not result.notices
    assert stat.S_IMODE(os.stat("copy").st_mode) == 0o750
    tool("chmod", "u+w", "copy/locked")
    os.remove("copy/locked/only")
    tool("chmod", "u-w", "copy/locked")
    copy("source", "copy", "--allow-unlisted", prefix=POWERLESS, code=0)
    assert attributes("copy") == attributes("source")


def test_a_deep_tree():
    write("source", {"d/" * depth + name: str(depth) for depth in range(200) for name in ("a", "e/f")})
    copy("source", "copy", code=0)
    assert (contents("copy"), attributes("copy")) == (contents("source"), attributes("source"))


def test_a_folder_that_was_there_is_not_opened_up():
    write("source", {"sub/a": "1"})
    write("copy", {"sub/mine": "2"})
    for folder in ("copy", "copy/sub"):
        os.chmod(folder, 0o700)
    copy("source", "copy", code=0)
    assert [stat.S_IMODE(os.stat(folder).st_mode) for folder in ("copy", "copy/sub")] == [0o700, 0o700]
    assert contents("copy") == {"sub/a": b"1", "sub/mine": b"2"}


def test_no_link_in_the_copy_leads_back_to_the_source():
    source = write("source", {"sub/a": "1", "left.tmp": "2", "../elsewhere": "3"})
    links = {"absolute": source.absolute() / "sub/a", "sub/round": "../../source/sub/a", "to-excluded": "left.tmp"}
    for name, text in (links | {"outside": "../elsewhere", "nowhere": "nothing"}).items():
        os.symlink(text, source / name)
    os.mkfifo("source/pipe")
    result = copy("source", "copy", "--exclude", "*.tmp", code=2)
    assert contents("copy") == {"sub/a": b"1", "absolute": "sub/a", "sub/round": "a", "to-excluded": b"2"}
    assert {path for path, status in result.statuses.items() if status != "match"} == {"outside", "nowhere"}
    assert sorted(result.notices["not-copied"]) == ["pipe", "to-excluded"]
    os.remove("source/nowhere")
    result = copy("source", "followed", "--follow-links", "--strict", code=3)
    assert contents("followed")["outside"] == b"3" and sorted(result.notices["not-copied"]) == ["outside", "pipe"]


@pytest.mark.parametrize("store", ["folder", "tar"])
def test_holes_stay_holes(store):
    with (write("source", {"dense": bytes(100_000)}) / "image").open("wb") as image:
        for offset in (3, 5_000_001):
            image.seek(offset)
            image.write(b"data" * 3000)
        image.truncate(12_000_005)
    if os.stat("source/image").st_blocks > 1000:
        pytest.skip("this file system has no holes")
    copy("source" if store == "folder" else pack("source", "x.tar", 'tar -Scf "$1" .'), "one", "two", code=0)
    assert contents("one") == contents("two") == contents("source")
    assert os.stat("one/image").st_blocks < 200 and os.stat("two/image").st_blocks < 200
    assert store == "tar" or os.stat("one/dense").st_blocks >= os.stat("source/dense").st_blocks


@pytest.mark.parametrize("name", ["x.tar.gz", "x.zip", "x.7z"])
def test_an_archive_gives_its_times_and_its_modes_less_the_umask(name):
    source = write("source", {"bin/run": "1", "secret/key": "2", "open": "3"})
    for path, mode in {"bin/run": 0o755, "secret/key": 0o400, "secret": 0o700, "open": 0o666}.items():
        (source / path).chmod(mode)
    for path in source.rglob("*"):
        os.utime(path, (1e9, 1e9))
    copy(pack("source", name), "copy", code=0)
    assert attributes("copy") == attributes("source") | {"open": ("-rw-r--r--", 10**18)}


def test_a_bad_source_is_copied_faithfully_and_blamed():
    os.remove(listed("source", FILES, **{"a.csv": "id\n9\n", "extra": "x"}) / "empty")
    result = copy("source", "copy", "--write-manifest", "list", code=1)
    assert contents("copy") == contents("source") and result.statuses == verify("source").statuses
    assert result.files["a.csv"]["reason"] == (
        "the source is bad: its sha256 differs from SHA256SUMS line 1; the copy equals the source"
    )
    assert results(result)["extra"] == ("unlisted", "copied") and not os.path.exists("list")


def test_only_a_source_with_no_list_is_its_own_list():
    result = copy(write("bare", FILES), "one", code=0)
    assert results(result) == COPIED
    assert result.conclusion == "The copy is good: all 4 files match. No checksum file vouches for the source itself."
    assert copy(listed("partly", FILES, extra="x"), "two", code=3).statuses["extra"] == "unlisted"
    assert copy(write("spoilt", {**FILES, "SHA256SUMS": "<html>Sign in</html>"}), "three", code=2)
    write(".", {"sums": gnu_list({"a.csv": "other"})})
    assert copy("bare", "four", "--sums", "sums", code=1).statuses["a.csv"] == "mismatch"


def test_one_file_is_judged_by_the_lists_beside_it():
    listed("source", FILES, extra="x", **{"q1/b.csv": "bad"})
    assert results(copy("source/a.csv", "copy", code=0)) == {"a.csv": ("match", "copied")}
    assert results(copy("source/extra", "copy", code=0)) == {"extra": ("match", "copied")}
    assert results(copy(pack("source", "x.zip") + "a.csv", "source/new", code=0)) == {"a.csv": ("match", "copied")}
    assert contents("copy") == {"a.csv": FILES["a.csv"], "extra": b"x"}
    write("source", {"a.csv": "id\n9\n"})
    assert results(copy("source/a.csv", "source/newer", code=1)) == {"a.csv": ("mismatch", "copied")}
    assert "own folder" in copy("source/a.csv", "source", code=2).err
    write("source", {"extra.md5": "12ab  extra\n", "plain.bin": "1"})
    assert copy("source/extra", "copy", code=2).statuses["extra.md5"] == "error"
    copy("source/plain.bin", "copy", "--write-manifest", "list", code=0)
    assert Path("list").read_text() == gnu_list({"plain.bin": "1"})


def test_a_dry_run_says_what_would_happen_and_writes_nothing():
    listed("top/source", FILES)
    write("top/copy", {"a.csv": "id\n7\n", "empty": ""})
    before = everything("top")
    words = ["top/source", "top/copy", "top/new", "--dry-run", "--write-manifest", "top/list"]
    result = copy(*words, code=1)
    assert results(result)["a.csv"] == ("mismatch", "differs") and not result.records[-1]["whole"]
    assert results(copy(*words[:2], "-n", "--repair", code=0)) == dict.fromkeys(FILES, ("skipped", "would-copy")) | {
        "SHA256SUMS": ("skipped", "would-copy"),
        "a.csv": ("skipped", "would-replace"),
        "empty": ("match", "present"),
    }
    text = sumsight("copy", *words, "--repair", code=0).out
    assert "a.csv: it would be replaced in top/copy; it would be copied to top/new" in text
    assert text.endswith("This was a dry run, and nothing was written.\n") and everything("top") == before


@pytest.mark.parametrize(
    ("destinations", "words"),
    [
        (["top/source"], "own folder"),
        (["top/good", "top/source/q1/new"], "inside the source"),
        (["top/link/new"], "inside the source"),
        (["top/none/../source/new"], "No such file"),
        (["top/one", "top/one/two"], "one is in the other"),
        (["top/file-for-folder"], "names collide there: q1;"),
        (["top/folder-for-file"], "names collide there: a.csv;"),
        (["top/link-for-folder"], "names collide there: q1;"),
        (["top"], "names collide there: source;"),
        (["top/file-for-folder/q1/below"], "Not a directory"),
        (["sftp://host/folder"], "must be a local folder"),
        ([], "at least one DEST"),
    ],
)
def test_refused_before_anything_is_written(destinations, words):
    listed("top/source", FILES | {"source/a.csv": "other"})
    write("top", {"file-for-folder/q1": "", "folder-for-file/a.csv/x": "", "link-for-folder/real/x": ""})
    os.symlink("source/q1", "top/link")
    os.symlink("real", "top/link-for-folder/q1")
    before = everything("top")
    result = sumsight("copy", "top/source", *destinations, "--repair", code=2)
    assert words in result.err and not result.out and everything("top") == before


def test_a_refused_destination_does_not_stop_the_others():
    listed("source", FILES)
    write("closed", {}).chmod(0o555)
    result = copy("source", "closed/copy", "good", "-o", "report.jsonl", prefix=POWERLESS, code=2)
    assert contents("good") == contents("source") and not result.out
    lines = sumsight("merge", "report.jsonl", code=2).out.splitlines()
    assert lines[-3].endswith("closed: Permission denied") and lines[-2].endswith("good: 5 copied and read back")
    assert lines[-1] == "The copy is NOT verified: nothing was copied to closed/copy."
    assert "Permission denied" in copy("source", "closed/copy", "--dry-run", prefix=POWERLESS, code=2).err
    assert "another command" in verify("good", "--recheck", "report.jsonl", code=2).err


def test_a_source_that_cannot_be_read_leaves_no_file(mount):
    listed("served", FILES | {"fails-read.bin": LARGE, "fails-list/x": "1"})
    result = copy(mount("served"), "copy", code=2)
    assert set(contents("copy")) == {*FILES, "SHA256SUMS"} and not has_staging("copy")
    assert result.files["fails-read.bin"]["reason"].startswith("in the source: cannot be read: Input/output error")
    assert result.statuses["fails-list"] == "error"


def test_a_source_that_stalls_is_given_up(mount):
    listed("top/served", {"hangs-read": "1", "other": "2"})
    words = [PROGRAM, "copy", mount("top/served"), "copy", "--timeout", "1", "-o", "report.jsonl"]
    with subprocess.Popen(words) as process:
        wait_until(Path("report.jsonl").exists)
        write("top", {"wake": ""})  # the kernel holds the process until its read is answered
    assert process.returncode == 2 and "hangs-read" not in contents("copy")
    assert "timed out" in sumsight("merge", "report.jsonl", code=2).out


def test_every_format_is_written_and_a_saved_report_reads_back():
    listed("source", FILES)
    write("copy", {"a.csv": "id\n7\n"})
    text = sumsight("copy", "source", "copy", "--format", "paths", code=1).out
    assert text == "a.csv\n"
    first = copy("source", "copy", code=1)
    Path("report").write_bytes(first.raw)
    assert sumsight("merge", "report", "--format", "jsonl", code=1).records == first.records
    check = first.files["a.csv"]["checks"][-1]
    assert check["algorithm"] == "blake3" and check["expected"] != check["actual"]
    assert "1 different" in sumsight("copy", "source", "copy", "--format", "html", code=1).out
    assert digest(FILES["a.csv"]) not in sumsight("copy", "source", "copy", "--format", "csv").out.splitlines()[1]


def random_tree(chance, folder):
    names = ["a", "B", "b", "é", "-x", "two words", "line\nbreak", os.fsdecode(b"\xff"), ".dot", "n" * 255]
    folders, files = [write(folder, {})], []
    for _ in range(60):
        path = chance.choice(folders) / chance.choice(names)
        kind = chance.random()
        if os.path.lexists(path) or len(str(path)) > 1500:
            continue
        if kind < 0.25:
            path.mkdir(chance.choice([0o755, 0o700, 0o750]))
            folders.append(path)
        elif kind < 0.4 and files:
            os.symlink(os.path.relpath(chance.choice(files + folders), path.parent), path)
        else:
            path.write_bytes(chance.randbytes(chance.choice([0, 1, 4096, 5000, 262_144, 300_001])))
            path.chmod(chance.choice([0o644, 0o600, 0o444, 0o777]))
            files.append(path)
    return files


@pytest.mark.parametrize("seed", range(scale(4, 100, sanitized=2)))
def test_random_trees_are_copied_and_repaired(seed):
    chance = random.Random(seed)
    files = random_tree(chance, "source")
    few_descriptors = ["prlimit", "--nofile=64"] * (seed % 2)
    copy("source", "one", "two", code=0, prefix=few_descriptors)
    assert (contents("two"), attributes("two")) == (contents("source"), attributes("source"))
    for path in chance.sample(files, 6):
        damaged = Path(chance.choice(["one", "two"]), *path.parts[1:])
        damaged.unlink()
        if chance.random() < 0.7:
            damaged.write_bytes(chance.choice([b"?", b"?" + path.read_bytes()[1:] + b"!" * (path.stat().st_size < 2)]))
    shutil.copytree("one", "before", symlinks=True)
    copy("source", "one", "two")
    assert contents("before").items() <= contents("one").items()
    copy("source", "one", "two", "--repair", code=0, prefix=few_descriptors)
    assert contents("one") == contents("two") == contents("source")
    assert attributes("one") == attributes("source")
