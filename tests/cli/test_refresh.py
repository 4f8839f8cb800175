"""manifest --refresh takes edits into a list, and never rot."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from gpg_home import gpg_home, is_signed
from layouts import SIGNATURE
from support import PROGRAM, digest, gnu_list, scale, sumsight, tool, wait_until, write

FILES = {"a": "1", "b": "22", "c": "333", "sub/d": "4", "sub/e": "5"}
LIST = Path("d/SHA256SUMS")
SECOND = 10**9
LISTED = 1_600_000_000 * SECOND + 500
BEFORE, AFTER = LISTED - 100 * SECOND, LISTED + 100 * SECOND


def put(files, at):
    write("d", files)
    for name in files:
        os.utime(Path("d", name), ns=(at, at))


def start(text=None, files=FILES, at=LISTED):
    put(files, BEFORE)
    put({LIST.name: text or gnu_list(files)}, at)


def refresh(*words, code, path=LIST, **options):
    result = sumsight("manifest", "d", "--refresh", "-o", path, *words, code=code, **options)
    return result.out.splitlines() + result.err.splitlines()


def identity(path=LIST):
    return path.read_bytes(), path.stat().st_ino, path.stat().st_mtime_ns


def test_edits_go_in_and_rot_stays_out_until_it_is_touched():
    start()
    before = identity()
    assert refresh(code=0)[-1] == "No changes." and not refresh("-q", code=0) and identity() == before
    put({"a": "edit"}, AFTER)
    put({"b": "23", "aa": "new", "SHA256SUMS.asc": SIGNATURE}, BEFORE)
    os.remove("d/c")
    os.rename("d/sub", "d/zub")
    assert [line.split(":")[0] for line in refresh(code=1)[:6]] == [
        "changed   a",
        "added     aa",
        "kept      b",
        "removed   c",
        "renamed   sub/ -> zub/ (2 files)",
        "1 added, 1 removed, 1 changed, 2 renamed, 1 kept, 0 unchanged",
    ]
    listed = {"a": "edit", "aa": "new", "b": "22", "zub/d": "4", "zub/e": "5"}
    assert LIST.read_text() == gnu_list(listed)
    before = identity()
    assert "touch it" in refresh(code=1)[-1] and identity() == before
    os.utime("d/b")
    assert "SHA256SUMS.asc was made for the earlier" in refresh(code=0)[-1]
    assert LIST.read_text() == gnu_list(listed | {"b": "23"})


@pytest.mark.parametrize(
    "listed_at, file_at",
    [
        (LISTED, LISTED),
        (LISTED - 500, LISTED + SECOND),  # the list is on FAT
        (LISTED, LISTED - 500 + 2 * SECOND),  # the file is
        (LISTED, 5 * LISTED),  # in the year 2223
    ],
)
def test_a_time_that_proves_no_edit_keeps_the_entry(listed_at, file_at):
    start(at=listed_at)
    put({"a": "9"}, file_at)
    assert refresh(code=1)[0].startswith("kept      a") and LIST.read_text() == gnu_list(FILES)


def test_an_edit_just_after_the_list_is_written_is_an_edit():
    script = '"$0" manifest d -o list; for n in 2 3 4; do echo $n >d/a; "$0" manifest d --refresh -o list; done'
    write("d", FILES)
    assert tool("sh", "-c", script, PROGRAM).count(b"changed   a") == 3


def test_a_time_that_was_ahead_all_along_proves_no_edit():
    put({"a": "rot"}, time.time_ns() + 3600 * SECOND)

    def is_written_later():
        LIST.write_text(gnu_list({"a": "1"}))
        return LIST.stat().st_mtime_ns > os.stat("d/a").st_ctime_ns

    wait_until(is_written_later)
    refresh(code=1)


def test_nor_does_a_copy_without_times_or_an_earlier_touch():
    start()
    put(FILES | {"a": "9"}, AFTER)
    assert "files that did not change are as new" in refresh(code=1)[0]
    start()
    put({"a": "1"}, AFTER)
    refresh(code=0)
    put({"a": "9"}, AFTER)
    refresh(code=1)
    assert LIST.read_text() == gnu_list(FILES)


def test_rot_is_kept_out_when_its_file_or_folder_has_moved():
    files = FILES | {"sub/f": "6"}
    put(files, BEFORE)
    table = Path("list.csv")
    sumsight("manifest", "d", "-o", table, code=0)
    expected = table.read_text().replace("sub/", "zub/").replace("\na,", "\nA,")
    os.rename("d/sub", "d/zub")
    os.remove("d/a")
    put({"zub/d": "longer", "A": "9"}, BEFORE)
    assert "2 kept" in refresh(code=1, path=table)[-2] and table.read_text() == expected


def test_rot_is_kept_out_when_the_list_spells_its_name_otherwise():
    start(gnu_list({"a": "1", "x%20y": "2", '"z z"': "3"}), {"a": "1", "x y": "8", "z z": "9"})
    refresh(code=1)
    assert LIST.read_text() == gnu_list({"a": "1", "x y": "2", "z z": "3"})


def test_what_was_not_read_is_not_removed():
    start()
    put({"new": "n"}, AFTER)
    before = identity()
    for name in ("sub/d", "sub/e", "c"):
        os.remove(f"d/{name}")
    os.utime("d/sub", ns=(BEFORE, BEFORE))
    os.mkfifo("d/c")
    lines = refresh(code=2)
    assert [line.split(":")[0] for line in lines if line.startswith("unknown")] == [
        f"unknown   {name}" for name in ("c", "sub/d", "sub/e")
    ]
    assert "not mounted" in lines[2] and identity() == before
    assert "stay as they are: c, sub/d" in refresh("--exclude", "sub", "--exclude", "c", code=0)[1]
    assert sorted(LIST.read_text().splitlines()) == sorted(gnu_list(FILES | {"new": "n"}).splitlines())

    outside = Path(shutil.move(LIST, "list"))
    before = identity(outside)
    shutil.rmtree("d")
    os.mkdir("d")
    assert "none of its files" in refresh(code=2, path=outside)[0] and identity(outside) == before


def test_an_unreadable_folder_leaves_the_list_alone():
    start()
    put({"new": "n"}, AFTER)
    os.chmod("d/sub", 0)
    lines = refresh(code=2, prefix=["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else [])
    os.chmod("d/sub", 0o700)
    assert "0 removed" in lines[-2] and LIST.read_text() == gnu_list(FILES)


@pytest.mark.parametrize(
    "head, line",
    [
        ("\ufeff", lambda name, body: f"{digest(body, 'md5').upper()} *./{name}\r\n"),
        ("# by Ann\r", lambda name, body: f"{digest(body)}  {name}\r"),
        ("", lambda name, body: f"{digest(body, 'sha3_256')}  {name}\n"),
        ("", lambda name, body: f"MD5 ({name}) = {digest(body, 'md5')}\nSHA1 ({name}) = {digest(body, 'sha1')}\n"),
    ],
)
def test_the_list_keeps_its_form(head, line):
    def text(files):
        return head + "".join(line(*file) for file in sorted(files.items()))

    path = Path("d/CHECKSUMS")
    put(FILES, BEFORE)
    put({path.name: text(FILES)}, LISTED)
    put({"b": "edit", "0": "first"}, AFTER)
    os.remove("d/a")
    refresh(code=0, path=path)
    assert path.read_bytes().decode() == text({"0": "first", "b": "edit", "c": "333", "sub/d": "4", "sub/e": "5"})


def test_comments_stay_and_an_unsorted_list_is_added_to_at_its_end():
    def text(b, more):
        return f"# top\n{gnu_list({'c': '333'})}\n# on b\n{gnu_list({'b': b} | more)}# end\n"

    start(text("22", {}), {"b": "22", "c": "333"})
    put({"b": "edit", "a": "1"}, AFTER)
    refresh(code=0)
    assert LIST.read_text() == text("edit", {"a": "1"})


@pytest.mark.parametrize(
    "text, cause",
    [
        (f'{{"path":"a","sha256":"{digest("1")}","mtime":5}}\n', 'the key "mtime"'),
        (f"path,size,sha256,modified\na,1,{digest('1')},2031-01-01\n", "not in a form"),
        ("# 1 files\n" + gnu_list({"a": "1"}), "cannot be written in its form"),
        (gnu_list({"a": "1", "../x": "2"}), "not a path within"),
        (gnu_list({"a": "1"}) + gnu_list({"a": "2"}), "more than once"),
    ],
)
def test_a_list_that_would_be_spoiled_is_refused(text, cause):
    start(text)
    assert cause in "\n".join(refresh(code=2)) and LIST.read_text() == text


def test_the_folder_above_is_not_taken_for_the_lists_own():
    start()
    assert "subfolder d/" in sumsight("manifest", ".", "--refresh", "-o", LIST, code=2).err


def test_a_list_that_is_lost_or_edited_meanwhile_is_not_written():
    put(FILES, BEFORE)
    assert "no list" in refresh(code=2)[0]
    start(files=FILES | {"big": "x" * 100_000})
    put({"new": "n"}, AFTER)
    words = [PROGRAM, "manifest", "d", "--refresh", "-o", LIST, "--bwlimit", "100k"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        wait_until(lambda: len(os.listdir(f"/proc/{run.pid}/task")) > 2)
        with LIST.open("a") as text:
            text.write("# a note\n")
        assert "has changed since it was read" in run.stderr.read()
    assert run.returncode == 2 and LIST.read_text().endswith("# a note\n")


@pytest.mark.parametrize(
    "name, options",
    [
        ("SHA256SUMS", []),
        ("x.jsonl", ["-a", "md5,crc32", "--counts"]),
        ("x.tsv", ["--columns", "path=File Name,size=Bytes,md5=MD5", "--crlf", "--base64", "--prefix", "out/put"]),
    ],
)
@pytest.mark.parametrize("seed", range(scale(2, 200)))
def test_a_refreshed_list_is_the_one_that_would_be_written_if_nothing_had_rotted(name, options, seed):
    chance = random.Random(seed)
    names = ["x.csv", "a b", 'say "hi"', "two\nlines", "caf\u00e9", "=1", "back\\slash", "#1.txt", "tab\there"]
    files = {f"{top}/{own}{n}": f"{top}{own}{n}\n" for top in "abcd" for n, own in enumerate(chance.sample(names, 7))}
    put(files, BEFORE)
    path = Path(name)
    sumsight("manifest", "d", "-o", path, *options, code=0)
    os.utime(path, ns=(LISTED, LISTED))
    rotten, *edited, gone, moved = chance.sample(sorted(name for name in files if name[0] != "d"), 6)
    put({name: "edit" + name for name in edited} | {f"{chance.choice('0bz')}/{own}": own for own in names}, AFTER)
    os.remove(f"d/{gone}")
    os.rename(f"d/{moved}", "d/moved")
    os.rename("d/d", f"d/{chance.choice('0c')}d")
    sumsight("manifest", "d", "-o", f"new-{name}", *options, code=0)
    put({rotten: files[rotten].upper()}, BEFORE)
    assert "1 removed, 3 changed, 8 renamed, 1 kept" in "".join(refresh(*options, code=1, path=path))
    assert path.read_bytes() == Path(f"new-{name}").read_bytes()


def test_coreutils_and_gpg_accept_a_refreshed_list():
    start()
    put({"back\\slash": "1x", "b": "edit"}, AFTER)
    with gpg_home() as home:
        refresh("--sign", env={"GNUPGHOME": home}, code=0)
        assert is_signed(home, LIST)
    tool("sha256sum", "--strict", "-c", LIST.name, cwd="d")
