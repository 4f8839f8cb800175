"""A result says what it covers, in the same words in every report."""

import copy
import csv
import html
import io
import json
import os
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
from support import SOURCE, digest, gnu_list, sumsight, tool, verify, write

FILES = {"a": "1", "f4.csv": "4", "sub/b": "22"}


@pytest.fixture(autouse=True)
def delivery(in_own_folder):
    write("d", FILES | {"SHA256SUMS": gnu_list(FILES)})


def compare(*words, **options):
    return sumsight("compare", "--format", "jsonl", *words, **options)


def conclusion_in_every_report(*words, code=0):
    saved = sumsight(*words, "--format", "jsonl", code=code)
    Path("saved").write_bytes(saved.raw)
    for command in (words, ["merge", "saved"]):
        text, table, page = (sumsight(*command, "--format", form, code=code).out for form in ("text", "csv", "html"))
        rows = list(csv.DictReader(io.StringIO(table)))
        assert text.splitlines()[-1] == rows[-1]["conclusion"] == saved.conclusion
        assert [row["path"] for row in rows] == list(saved.files)
        assert f">{saved.conclusion}</h1>" in html.unescape(page)
        for notice in saved.records[-1]["notices"]:
            for report in (text, rows[-1]["notices"], html.unescape(page)):
                assert notice["text"] in report and notice["paths"][0] in report
    assert sumsight("merge", "saved", "--format", "jsonl", code=code).raw == saved.raw
    return saved


def test_only_a_whole_run_with_no_notice_is_good():
    saved = conclusion_in_every_report("verify", "d", "--exclude", "nothing", "--ignore-missing", "--strict")
    assert saved.conclusion == "The delivery is good: all 3 files match." and saved.records[-1]["whole"]


@pytest.mark.parametrize(
    "words", [["d/a"], ["d/SHA256SUMS"], ["d", "--sample", "1", "--seed", "1"], ["d/a", "--expect", digest("1")]]
)
def test_a_narrower_run_is_not_whole(words):
    saved = conclusion_in_every_report("verify", *words)
    assert not saved.records[-1]["whole"] and "good" not in saved.conclusion


@pytest.mark.parametrize(
    "damage, option, paths",
    [
        ({"f4.csv": "x"}, ["--exclude", "f4*"], ["f4.csv"]),
        ({"sub/b": "x"}, ["--exclude", "sub"], ["sub", "sub/b"]),
        ({"loose": "x"}, ["--exclude", "loose"], ["loose"]),
        ({"more.md5": gnu_list({"gone": ""}, "md5")}, ["--exclude", "gone"], ["gone"]),
        ({"more.md5": gnu_list({"gone": ""}, "md5")}, ["--ignore-missing"], ["gone"]),
        ({"old.md5": gnu_list({"a": "old"}, "md5")}, ["--ignore-sidecar", "old*"], ["old.md5"]),
    ],
)
def test_what_an_option_leaves_out_is_named(damage, option, paths):
    saved = conclusion_in_every_report("verify", write("d", damage), *option, "--strict")
    assert saved.notices == {"excluded": paths} and not saved.records[-1]["whole"] and "good" not in saved.conclusion
    assert f"Options<td>{' '.join(option)}" in sumsight("merge", "saved", "--format", "html").out
    quiet = sumsight("verify", "d", "--quiet", *option, code=0)
    assert quiet.out == "" and paths[0] in quiet.err


def test_notices_are_few():
    files = {f"f{n:03}": str(n) for n in range(300)}
    lists = {
        f"{name}.csv": f"path,md5,old_md5\n{name.upper()},{digest(body, 'md5')},{digest('', 'md5')}\n"
        for name, body in files.items()
    }
    notices = verify(write("e", files | lists), code=0).records[-1]["notices"]
    assert [(n["kind"], n["count"], len(n["paths"])) for n in notices] == [
        ("unused", 300, 100),
        ("relocated", 300, 100),
    ]
    page = sumsight("verify", write("e", {"f000": "x"}), "--format", "html", code=1).out
    order = [page.index(words) for words in ("<h2>Problems", "<h2>Notices", "<h2>Checksum files (300)")]
    assert order == sorted(order) and page[order[2] :].split("\n")[1].startswith("<details>")


def test_notices_are_only_about_the_files_asked_for():
    write("d", {"loose": "l", "more.md5": gnu_list({"LOOSE": "l"}, "md5")})
    assert not verify("d/a", "--strict", code=0).notices and verify("d/loose", "--strict", code=3).notices


def test_only_checksum_files_are_set_aside():
    write("d", {"old/MD5SUMS": gnu_list({"data": "stale"}, "md5"), "old/data": "new"})
    result = verify("d", "--ignore-sidecar", "old/*", code=3)
    assert result.statuses["old/data"] == "unlisted" and result.notices == {"excluded": ["old/MD5SUMS"]}
    sumsight(*"intake d --feed f --to in --settle 0 --allow-unlisted --ignore-sidecar old/*".split(), code=0)
    assert os.listdir("in/old") == ["data"]


def test_a_report_written_over_a_listed_file():
    sumsight("verify", "d", "--format", "jsonl", "-o", "d/a", "--force")
    assert json.loads(Path("d/a").read_text().splitlines()[-1])["notices"][0]["paths"] == ["a"]


def test_a_saved_report_keeps_its_time_and_place():
    text = verify("d").out.replace(os.uname().nodename, "elsewhere").replace('":"20', '":"19')
    page = sumsight("merge", "-", "--format", "html", stdin=text.encode(), code=0).out
    assert "Host<td>elsewhere" in page and "Finished<td>19" in page and os.path.realpath("d") in page
    page = sumsight("merge", SOURCE / "tests/stored/0.1.0/reports/one-file.jsonl", "--format", "html", code=0).out
    assert all(f"{fact}<td>unknown" in page for fact in ("Place", "Scope", "Finished", "Host")) and "good" not in page


@pytest.mark.parametrize("options", [[], ["--allow-unlisted"]])
def test_an_operand_in_which_nothing_was_verified(options):
    write("down", {"stray": "s"} if options else {})
    assert (
        "Nothing was verified in down."
        in conclusion_in_every_report("verify", "d", "down", *options, code=3).conclusion
    )
    for index in (1, 2):
        verify("d", "down", *options, "--shard", f"{index}/2", "-o", f"s{index}")
    assert "in down." in sumsight("merge", "s1", "s2", code=3).out


def shard(folder, index, *options):
    verify(folder, "--shard", f"{index}/2", "-o", f"s{index}", "--force", *options)


def test_shards_must_have_seen_the_same_files():
    shard("d", 1)
    tool("cp", "-a", "d", "twin")
    shard("twin", 2)
    assert "two different folders" in sumsight("merge", "s1", "s2", code=2).err
    before = os.stat("d/a")
    os.utime(write("d", {"a": "x"}) / "a", ns=(before.st_atime_ns, before.st_mtime_ns))
    shard("d", 2)
    assert "changed" in sumsight("merge", "s1", "s2", code=2).err


def test_shards_merge_across_mount_points():
    shard("d", 1, "--exclude", "f4*")
    os.rename("d", "mounted")
    shard("mounted", 2, "--exclude", "f4*")
    merged, whole = sumsight("merge", "s1", "s2", "--format", "jsonl", code=0), verify("mounted", "--exclude", "f4*")
    assert (merged.conclusion, merged.records[-1]["notices"]) == (whole.conclusion, whole.records[-1]["notices"])


def test_recheck_trusts_a_report_only_for_its_own_files():
    verify(write("d", {"a": "x"}), "-o", "report", code=1)
    shutil.copytree(write("d", {"a": "1"}), "other")
    assert "not on" in verify("other", "--recheck", "report", code=2).err
    assert "another command" in compare("other", "d", "--recheck", "report", code=2).err
    write("d", {"new": "damaged", "SHA256SUMS": gnu_list(FILES | {"f4.csv": "5", "new": "n"})})
    statuses = verify("d", "--recheck", "report", code=1).statuses
    assert statuses == {"a": "match", "f4.csv": "mismatch", "new": "mismatch", "sub/b": "skipped"}


@pytest.mark.parametrize("how, options", [("-al", []), ("-as", ["--follow-links"])])
def test_a_copy_made_of_links_proves_nothing(how, options):
    tool("cp", how, os.path.abspath("d"), "copy")
    assert all("proves nothing" in r["reason"] for r in compare("d", "copy", *options, code=2).files.values())


def test_what_a_copy_does_not_hold():
    os.symlink("a", "d/link"), os.mkfifo("d/pipe"), os.mkdir("d/empty")
    tool("cp", "-a", "d", "copy")
    assert compare("d", "copy", code=0).conclusion == "The copy is good: all 5 files match."
    os.remove("copy/link"), os.remove("copy/pipe"), os.rmdir("copy/empty"), write("copy", {"link": "1"})
    saved = conclusion_in_every_report("compare", "d", "copy")
    assert sorted(saved.notices["not-copied"]) == ["empty", "link", "pipe"] and "good" not in saved.conclusion
    compare("d", "copy", "--strict", code=3)
    write("copy", {"f4.csv": "x", "f4.extra": "x"})
    assert compare("d", "copy", "--exclude", "f4*", code=0).notices["excluded"] == ["f4.csv", "f4.extra"]


def zipped(comment=b""):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.txt", "text " * 100)
        archive.comment = comment
    return out.getvalue()


def with_field(offset, value):
    """A zip with one field changed in its local and its central header."""
    body = bytearray(zipped())
    for at in (offset, body.index(b"PK\1\2") + offset + 2):
        body[at : at + 2] = struct.pack("<H", value)
    return bytes(body)


def deep(files, *options, **more):
    return verify(write("e", files | {"SHA256SUMS": gnu_list(files)}), "--deep", *options, **more)


def test_deep_says_what_it_could_not_check():
    files = {"deflate64.zip": with_field(8, 9), "locked.zip": with_field(6, 1), "x.7z": b"7z\xbc\xaf\x27\x1c\0\4"}
    assert sorted(deep(files, code=0).notices["unused"]) == list(files)
    files = {f"{n}.zip": with_field(8, 9) for n in range(8)}
    shutil.rmtree("e")
    whole = deep(files).records[-1]["notices"]
    shard("e", 1, "--deep"), shard("e", 2, "--deep")
    assert sumsight("merge", "s1", "s2", "--format", "jsonl", "--strict", code=3).records[-1]["notices"] == whole


def test_deep_passes_unusual_but_sound_archives():
    frame = tool("zstd", "-c", input=b"text")
    files = {f"{n}.zst": struct.pack("<II", 0x184D2A50 + n, 2) + b"xx" + frame for n in (0, 1, 15)}
    files |= {f"{size}.zip": zipped(b"c" * size) for size in (30000, 65535)}
    assert "is good" in deep(files, code=0).conclusion
    body = zipped(b"c" * 30000)
    assert deep({"30000.zip": body[:40] + b"?" + body[41:]}).statuses["30000.zip"] == "error"


def test_our_own_rate_limit_is_no_stall():
    files = {"big": bytes(300_000)}
    verify(write("e", files | {"SHA256SUMS": gnu_list(files)}), "--bwlimit", "100k", "--timeout", "1", code=0)


def test_a_long_archive_check_is_no_stall():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("zeros", bytes(20 << 20))
        first, member = archive.filelist[0], out.getvalue()
        for _ in range(60):  # the same member again, without packing it again
            archive.filelist.append(copy.copy(first))
            archive.filelist[-1].header_offset = out.tell()
            archive.start_dir += out.write(member)
    deep({"slow.zip": out.getvalue()}, "--timeout", "1", code=0)


def test_an_algorithm_that_openssl_lacks_is_an_error_on_its_file():
    write(".", {"none.cnf": "openssl_conf = init\n[init]\nproviders = list\n[list]\nnull = on\n[on]\nactivate = 1\n"})
    env = {"OPENSSL_CONF": os.path.abspath("none.cnf")}
    write("d", {"s": "3", "s.sha3-256": digest("3", "sha3_256"), "w": "x", "hashes.txt": gnu_list({"w": "y"})})
    result = verify("d", env=env, code=1)
    assert result.statuses == dict.fromkeys(FILES, "match") | {"s": "error", "w": "mismatch"}
    assert "OpenSSL lacks" in result.files["s"]["reason"]
    assert "OpenSSL lacks" in sumsight("manifest", "d", "-a", "sha3-256", env=env, code=2).err


def test_many_operands_list_their_folder_once():
    files = {f"{n}.csv": f"id,md5\n{n},{digest(str(n), 'md5')}\n" for n in range(200)}
    write("e", files | {"SHA256SUMS": gnu_list(files)})
    tracer = ["strace", "-fo", os.path.abspath("trace"), "-e", "trace=getdents64"]
    result = verify(*files, cwd="e", prefix=tracer, env={"ASAN_OPTIONS": "detect_leaks=0"}, code=0)
    assert len(result.files) == 200 and 0 < Path("trace").read_text().count("getdents64(") < 10


@pytest.mark.parametrize(
    "name, start", [("r.html", "<!DOCTYPE"), ("r.CSV", "path,"), ("r.jsonl", '{"path"'), ("r.txt", "3 match")]
)
def test_the_name_of_a_report_picks_its_format(name, start):
    sumsight("verify", "d", "-q", "-o", name, code=0)
    assert Path(name).read_text().startswith(start) and "The delivery is good" in Path(name).read_text()
    sumsight("verify", "d", "-o", name, "--force", "--format", "text", code=0)
    assert Path(name).read_text().startswith("match ")
