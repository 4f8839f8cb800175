"""An entry for a file that is on disk only in parts."""

import gzip
import os
import random
import subprocess
import zipfile
from pathlib import Path

import pytest
from archives import tar_gz_of, zip_of
from support import PROGRAM, digest, gnu_list, sumsight, tool, verify, wait_until, write
from terminal import Terminal

WHOLE = random.Random(1).randbytes(2500)
LIST = {"SHA256SUMS": gnu_list({"big.tar": WHOLE})}
SIZED_LIST = {"manifest.csv": f"name,size,sha256\nbig.tar,{len(WHOLE)},{digest(WHOLE)}\n"}
NAMES = ["big.tar.001", "big.tar.002", "big.tar.003"]


def cut(content, names, size=1000):
    return {name: content[i * size : (i + 1) * size] for i, name in enumerate(names)}


PARTS = cut(WHOLE, NAMES)


def without(files, *names):
    return {name: content for name, content in files.items() if name not in names}


def flipped(content):
    return bytes([content[0] ^ 1]) + content[1:]


def all_are(status, names=NAMES):
    return dict.fromkeys(names, status)


@pytest.mark.parametrize(
    "words",
    [
        "-b 1000 - big.tar.",
        "-b 1000 - big.tar",
        "-b 1000 - big.tar.part",
        "-b 1000 - big.tar.part-",
        "-b 1000 -d - big.tar_part_",
        "-b 1000 -a 1 - big.tar.part_",
        "-b 1000 -d -a 4 - big.tar-",
        "-b 1000 --numeric-suffixes=1 - big.tar.",
        "-b 1000 -d --additional-suffix=.part - big.tar.",
        "-l 3 - big.tar.",
        "-b 3 - big.tar.",  # past big.tar.gz, and on to big.tar.zaaa
        "-b 20 -d - big.tar.",  # 89, 9000
        "-b 26 -d -a 2 - big.tar.",  # 89, 90
        "-b 9 -x - big.tar.",
    ],
)
def test_what_split_writes_is_joined(words):
    folder = write("d", LIST)
    tool("split", *words.split(), input=WHOLE, cwd=folder)
    result = verify("d", code=0)
    assert result.statuses == all_are("match", set(os.listdir("d")) - {"SHA256SUMS"})
    assert result.conclusion.startswith("The delivery is good")


@pytest.mark.parametrize(
    ("style", "first", "size"),
    [(".{:03}", 1, 2), (".part{}", 1, 200), (".Part{:02}", 0, 1000), (".{}", 1, 1000), (".chunk-{}-of-3", 1, 1000)],
)
def test_other_programs_numberings_are_joined(style, first, size):
    names = ["big.tar" + style.format(first + i) for i in range(-(-len(WHOLE) // size))]
    assert verify(write("d", LIST | cut(WHOLE, names, size)), code=0).statuses == all_are("match", names)


@pytest.mark.parametrize(
    "lists",
    [
        SIZED_LIST,
        {"big.tar.sha256": digest(WHOLE)},
        {"big.sha256": digest(WHOLE)},
        {"big.tar.md5": f"{digest(WHOLE, 'md5')}  /build/out/big.tar\n"},
        {"oddly-named.txt": gnu_list({"out/big.tar": WHOLE})},
    ],
)
def test_any_list_finds_the_parts_and_they_are_counted_once(lists):
    result = verify(write("d", lists | PARTS), code=0)
    assert result.statuses == all_are("match") and result.summary["match"] == 3
    assert result.files[NAMES[2]]["size"] == 500 and result.files[NAMES[2]]["checks"][0]["joined"]
    assert verify(f"d/{next(iter(lists))}", code=0).statuses == all_are("match")
    assert "2.4 KiB read" in sumsight("verify", "d").out


def test_a_split_compressed_file_is_joined_and_unpacked():
    names = ["big.tar.gz.aa", "big.tar.gz.ab", "big.tar.gz.ac"]
    assert verify(write("d", LIST | cut(gzip.compress(WHOLE), names)), code=0).statuses == all_are("match", names)


@pytest.mark.parametrize("name", NAMES)
def test_one_damaged_part_fails_them_all_with_no_cause(name):
    result = verify(write("d", LIST | PARTS | {name: flipped(PARTS[name])}), code=1)
    assert result.statuses == all_are("mismatch")
    assert not any("cause" in record for record in result.files.values())


@pytest.mark.parametrize("absent", NAMES[:2])
def test_a_hole_is_missing(absent):
    result = verify(write("d", LIST | without(PARTS, absent)), code=1)
    assert result.statuses == all_are("error") | {absent: "missing"}
    assert absent in result.files[NAMES[2]]["reason"]
    assert "SHA256SUMS line 1" in result.files[absent]["reason"]
    verify("d", "--ignore-missing", code=2)
    verify("d", "--sample", "1", code=1)


def test_absent_letters_and_promised_parts_are_missing():
    files = {"big.tar.partab": "1", "big.tar.partad": "2", "x.1of3": "1", "x.2of3": "2"}
    statuses = verify(write("d", files | {"SHA256SUMS": gnu_list({"big.tar": "", "x": ""})}), code=1).statuses
    assert [path for path in statuses if statuses[path] == "missing"] == ["big.tar.partaa", "big.tar.partac", "x.3of3"]


@pytest.mark.parametrize("lists", [LIST, SIZED_LIST])
@pytest.mark.parametrize("kept", [1, 2])
def test_a_lacking_last_part_is_named(lists, kept):
    result = verify(write("d", lists | without(PARTS, *NAMES[kept:])), code=1)
    assert result.statuses == all_are("mismatch", NAMES[:kept])
    for record in result.files.values():
        assert record.get("cause") == ("truncated" if lists is SIZED_LIST else None) and NAMES[kept] in record["reason"]


def test_a_full_last_part_is_no_evidence_of_a_cut():
    whole = WHOLE[:2000]
    files = cut(flipped(whole), NAMES[:2]) | {"SHA256SUMS": gnu_list({"big.tar": whole})}
    assert not verify(write("d", files), code=1).files[NAMES[0]].get("cause")


def test_a_cut_stream_is_evidence_of_a_lacking_last_part():
    whole = gzip.compress(WHOLE)
    files = cut(whole, ["x.gz.001", "x.gz.002"]) | {"SHA256SUMS": gnu_list({"x.gz": whole})}
    record = verify(write("d", files), code=1).files["x.gz.001"]
    assert record["cause"] == "truncated" and "x.gz.003" in record["reason"]


def test_a_lacking_part_zero_or_a_short_part_is_named():
    parts = cut(WHOLE, [f"big.tar.part0{i}" for i in range(5)], 600)
    result = verify(write("a", SIZED_LIST | without(parts, "big.tar.part00")), code=1)
    assert result.statuses == all_are("mismatch", parts) | {"big.tar.part00": "missing"}
    result = verify(write("unsized", LIST | without(parts, "big.tar.part00")), code=1)
    assert "big.tar.part00" in result.files["big.tar.part01"]["reason"]
    result = verify(write("b", LIST | parts | {"big.tar.part02": b"short"}), code=1)
    assert "big.tar.part02 is shorter" in result.files["big.tar.part00"]["reason"]


def test_a_part_must_also_meet_its_own_entry():
    own = {"MD5SUMS": gnu_list(PARTS, "md5")}
    assert len(verify(write("a", LIST | PARTS | own), code=0).files[NAMES[0]]["checks"]) == 2
    stale = {"MD5SUMS": gnu_list(PARTS | {NAMES[1]: "other"}, "md5")}
    assert verify(write("b", LIST | PARTS | stale), code=1).statuses == all_are("match") | {NAMES[1]: "mismatch"}
    wrong_whole = {"SHA256SUMS": gnu_list({"big.tar": "other"} | PARTS)}
    assert verify(write("c", PARTS | wrong_whole), code=1).statuses == all_are("mismatch")


def test_the_file_itself_comes_before_its_parts():
    assert verify(write("d", LIST | PARTS | {"big.tar": "damaged"}), code=1).statuses == all_are("unlisted") | {
        "big.tar": "mismatch"
    }


def test_two_series_are_ambiguous():
    result = verify(write("d", LIST | PARTS | {"big.tar.partaa": WHOLE}), code=2)
    assert "match" not in result.statuses.values()
    assert "big.tar.001 or big.tar.partaa" in result.files["big.tar"]["reason"]


@pytest.mark.parametrize(
    "endings",
    [".2021", ".2021 .2022", ".1", ".1 .2", ".01 .02", ".ac", ".partial", ".part", ".264", "001", ".bak", ".r00"],
)
def test_lookalikes_are_not_parts(endings):
    names = [f"data{ending}" for ending in endings.split()]
    files = cut(b"content", names, 4 if len(names) > 1 else 7)
    result = verify(write("d", files | {"SHA256SUMS": gnu_list({"data": "content"})}), code=1)
    assert result.statuses == all_are("unlisted", names) | {"data": "missing"}


def test_lookalikes_beside_real_parts_stay_out():
    parts = cut(WHOLE, ["big.tar.aa", "big.tar.ab", "big.tar.ac"])
    others = dict.fromkeys(["big.tar.db", "big.tar.2021", "big.tar.1", "big.tar.txt"], "x")
    assert verify(write("d", LIST | parts | others), code=3).statuses == all_are("match", parts) | all_are(
        "unlisted", others
    )


def test_excluded_and_linked_parts():
    write("d", LIST | PARTS)
    result = verify("d", "--exclude", "*.002", code=2)
    assert result.statuses == all_are("error", [NAMES[0], NAMES[2]]) and result.notices["excluded"] == [NAMES[1]]
    os.rename("d/big.tar.002", "elsewhere")
    os.symlink("../elsewhere", "d/big.tar.002")
    assert verify("d", code=2).statuses == all_are("error")
    assert verify("d", "--follow-links", code=0).statuses == all_are("match")
    os.remove("d/big.tar.002")
    os.mkfifo("d/big.tar.002")
    assert verify("d", code=2).statuses == all_are("error")


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads anything")
def test_an_unreadable_part_is_named():
    os.chmod(write("d", LIST | PARTS) / NAMES[1], 0)
    result = verify("d", code=2)
    assert result.statuses == all_are("error") and NAMES[1] in result.files[NAMES[0]]["reason"]


def test_one_part_as_an_operand_is_judged_by_the_whole():
    write("d", LIST | PARTS)
    assert verify("d/big.tar.001", code=0).statuses == {NAMES[0]: "match"}
    write("d", {NAMES[2]: flipped(PARTS[NAMES[2]])})
    assert verify("d/big.tar.001", code=1).statuses == {NAMES[0]: "mismatch"}


def test_samples_and_shards_take_a_split_file_as_one():
    write("d", PARTS | {"a": "1", "SHA256SUMS": gnu_list({"big.tar": WHOLE, "a": "1"})})
    seen = set()
    for seed in range(8):
        statuses = verify("d", "--sample", "1", "--seed", str(seed), code=0).statuses
        seen.add(tuple(statuses[name] for name in ("a", *NAMES)))
    assert seen == {("match", "skipped", "skipped", "skipped"), ("skipped", "match", "match", "match")}
    for index in "123":
        verify("d", "--shard", f"{index}/3", "-o", f"{index}.jsonl")
    merged = sumsight("merge", "--format", "jsonl", "1.jsonl", "2.jsonl", "3.jsonl", code=0)
    assert merged.files == verify("d").files


def test_a_recheck_sees_parts_that_came_or_went():
    write("d", PARTS | {"a": "bad", "SHA256SUMS": gnu_list({"big.tar": WHOLE, "a": "1"})})
    verify("d", "-o", "first.jsonl", code=1)
    write("d", {"a": "1"})
    assert verify("d", "--recheck", "first.jsonl", code=0).statuses == all_are("skipped") | {"a": "match"}
    write("d", {"big.tar.004": "more"})
    verify("d", "--recheck", "first.jsonl", code=1)
    os.remove("d/big.tar.004")
    os.remove("d/big.tar.003")
    assert NAMES[2] in verify("d", "--recheck", "first.jsonl", code=1).files[NAMES[0]]["reason"]


def test_resuming_reads_again_if_any_part_changed():
    files = PARTS | {"z": bytes(30_000)}
    write("d", files | {"SHA256SUMS": gnu_list({"big.tar": WHOLE, "z": files["z"]})})
    os.symlink("nowhere", "d/error")  # which keeps the journal
    verify("d", "--bwlimit", "12K", code=2)
    assert "read_at" in verify("d", "--resume", code=2).files[NAMES[0]]
    write("d", {NAMES[1]: flipped(PARTS[NAMES[1]])})
    assert verify("d", "--resume", code=1).statuses[NAMES[0]] == "mismatch"


def test_deep_looks_into_the_whole_and_not_the_parts():
    names = ["x.gz.001", "x.gz.002", "x.gz.003"]
    for folder, content, status in (("a", gzip.compress(WHOLE), "match"), ("b", gzip.compress(WHOLE)[:-9], "error")):
        write(folder, cut(content, names) | {"SHA256SUMS": gnu_list({"x.gz": content})})
        assert verify(folder, "--deep").statuses == all_are(status, names)


def test_a_written_manifest_has_each_parts_own_digest():
    verify(write("d", LIST | PARTS), "--write-manifest", "own.sha256", code=0)
    assert Path("own.sha256").read_text() == gnu_list(LIST | PARTS)


@pytest.mark.parametrize(
    ("files", "status"),
    [(LIST | PARTS, "match"), (PARTS | LIST, "match"), (LIST | PARTS | {NAMES[0]: WHOLE}, "mismatch")],
)
def test_parts_in_an_archive(files, status):
    write(".", {"drop.zip": zip_of(files, zipfile.ZIP_STORED), "drop.tar.gz": tar_gz_of(files)})
    assert verify("drop.zip/").statuses == verify("drop.tar.gz/").statuses == all_are(status)


@pytest.mark.parametrize("change", [None, NAMES[2], "big.tar.004", "big.tar"])
def test_the_browser_certifies_the_parts_only_as_they_still_are(change):
    with Terminal(write("d", LIST | PARTS)) as term:
        term.shows("is good", "part of big.tar", "sha256 of the joined parts")
        write("d", {change: "x"} if change else {})
        assert term.quit() == (2 if change else 0)


def test_a_part_that_changes_while_a_later_one_is_read_is_an_error():
    write("d", {NAMES[0]: "1", NAMES[1]: "2" * 3_000_000, "SHA256SUMS": gnu_list({"big.tar": "1" + "2" * 3_000_000})})
    with subprocess.Popen([PROGRAM, "verify", "d", "--bwlimit", "1M"], stdout=subprocess.PIPE) as process:
        wait_until(
            lambda: (
                NAMES[1].encode() in subprocess.run(["ls", "-l", f"/proc/{process.pid}/fd"], capture_output=True).stdout
            )
        )
        write("d", {NAMES[0]: "changed"})
        assert process.communicate()[0].count(b"big.tar.001: it changed") == 2
