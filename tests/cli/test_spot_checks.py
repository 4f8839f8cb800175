"""compare, samples, resuming and shards."""

import json
import os
import random
import subprocess
from collections import Counter
from fractions import Fraction
from math import comb
from pathlib import Path

import pytest
from support import PROGRAM, gnu_list, sumsight, tool, verify, wait_until, write

FILES = {f"d{n % 3}/f{n:03}": f"content {n}" for n in range(200)}


def listed(files=FILES):
    return write("d", files | {"SHA256SUMS": gnu_list(files)})


def compare(*words, **options):
    return sumsight("compare", "--format", "jsonl", *words, **options)


def test_compare_goes_by_content_never_by_times():
    big = random.Random(1).randbytes(700_000)
    write("source", {"same": "s", "big": big, "short": "1234", "gone": "g", "old": "moved", "x.md5": "not a list"})
    write(
        "copy",
        {
            "same": "s",
            "big": big[:600_001] + b"!" + big[600_002:],
            "short": "12",
            "new/name": "moved",
            "x.md5": "not a list",
        },
    )
    os.utime("copy/same", (1, 1))
    os.utime("copy/big", ns=(0, os.stat("source/big").st_mtime_ns))
    files = compare("source", "copy", code=1).files
    assert {name: (r["status"], r.get("offset"), r.get("other")) for name, r in files.items()} == {
        "big": ("mismatch", 600_001, None),
        "gone": ("missing", None, None),
        "new/name": ("unlisted", None, None),
        "old": ("missing", None, "new/name"),
        "same": ("match", None, None),
        "short": ("mismatch", 2, None),
        "x.md5": ("match", None, None),
    }
    assert compare("source/big", "copy/big", code=1).records[0]["offset"] == 600_001
    compare("source/same", "copy/same", code=0)


def test_compare_drops_the_cached_pages_of_the_copy_only():
    write("source", {"f": "1"}), write("copy", {"f": "1"})
    tracer = ["strace", "-fyo", "trace", "-e", "trace=fdatasync,/fadvise"]
    compare("source", "copy", prefix=tracer, env={"ASAN_OPTIONS": "detect_leaks=0"}, code=0)
    trace = Path("trace").read_text()
    assert trace.index("fdatasync") < trace.index("DONTNEED") and "copy/f" in trace and "source/f" not in trace


def read_in(result):
    return {name for name, status in result.statuses.items() if status == "match"}


def test_the_same_seed_gives_the_same_sample():
    first = verify(listed(), "--sample", "20", code=0)
    seed = str(first.summary["sample"]["seed"])
    assert seed in first.err and len(read_in(first)) == 20 and first.summary["skipped"] == 180
    assert read_in(verify("d", "--sample", "10%", "--seed", seed)) == read_in(first)
    assert read_in(verify("d", "--sample", "20", "--seed", seed + "1")) != read_in(first)
    assert len(read_in(compare(write("source", FILES), write("copy", FILES), "--sample", "7", code=0))) == 7


@pytest.mark.text_only
def test_samples_are_uniform():
    listed()
    picks = Counter(
        name for seed in range(100) for name in read_in(verify("d", "--sample", "50%", "--seed", str(seed)))
    )
    spread = sum((picks[name] - 50) ** 2 / 25 for name in FILES)
    assert 140 < spread < 270  # chi-squared with 199 degrees of freedom, to about one in a thousand


def test_a_sample_still_checks_every_presence_and_size():
    sumsight("manifest", write("d", FILES), "--format", "csv", "-o", "d/manifest.csv")
    os.remove("d/d0/f000")
    statuses = verify(write("d", {"d1/f001": "short"}), "--sample", "1", "--seed", "1", code=1).statuses
    assert (statuses["d0/f000"], statuses["d1/f001"]) == ("missing", "mismatch")


def test_a_sample_never_claims_the_whole():
    text = sumsight("verify", listed(), "--sample", "50", "--seed", "1", code=0).out
    assert "no damage in 50 of 200 files: with 95% confidence fewer than 5.1% are damaged (at most 10)" in text
    assert "is good" not in text


@pytest.mark.parametrize("size, damaged", [(1, 0), (10, 0), (190, 0), (199, 0), (40, 30), (150, 100), (5, 200)])
def test_the_bound_is_the_exact_hypergeometric_one(size, damaged):
    listed()
    write("d", dict.fromkeys(list(FILES)[:damaged], "x"))
    sample = verify("d", "--sample", str(size), "--seed", "4").summary["sample"]

    def chance(bad):
        return Fraction(
            sum(comb(bad, k) * comb(200 - bad, size - k) for k in range(sample["failed"] + 1)), comb(200, size)
        )

    assert sample["damaged_at_most"] == max(bad for bad in range(201) if chance(bad) > Fraction(1, 20))


@pytest.mark.parametrize("words", [["verify", "d"], ["manifest", "d"], ["compare", "source", "d"]], ids=lambda w: w[0])
def test_a_killed_run_is_resumed(words, private_home):
    files = {f"f{n:03}": f"{n:20000}" for n in range(900)}
    write("source", files)
    write(listed(files), {"f000": "x" * 20000})
    words = [*words, "--format", "jsonl"]
    with subprocess.Popen([PROGRAM, *words, "--bwlimit", "3M", "-j", "1"], stdout=subprocess.DEVNULL) as run:
        wait_until(lambda: any(path.read_text().count(" f ") > 50 for path in private_home.rglob("*.journal")))
        run.kill()
    journal = next(private_home.rglob("*.journal"))
    kept = journal.read_bytes()
    before = os.stat("d/f001")
    write("d", {"f001": "y" * 20000})
    os.utime("d/f001", ns=(before.st_atime_ns, before.st_mtime_ns))

    whole = sumsight(*words)
    assert "read_at" not in whole.out and not journal.exists()
    journal.write_bytes(kept[:-7])
    resumed = sumsight(*words, "--resume", code=whole.code)
    assert not journal.exists()
    if words[0] == "manifest":
        assert resumed.raw == whole.raw
    else:
        assert resumed.statuses == whole.statuses and resumed.statuses["f001"] == "mismatch"
        assert "read_at" in resumed.out and resumed.summary["bytes_read"] < whole.summary["bytes_read"]


def shards(*words, count=4):
    command = [
        "parallel",
        "--will-cite",
        "-q",
        PROGRAM,
        *words,
        "--format",
        "jsonl",
        "--shard",
        f"{{}}/{count}",
        "-o",
        "s{}",
        "--force",
    ]
    subprocess.run([*command, ":::", *map(str, range(1, count + 1))], stdin=subprocess.DEVNULL)
    return [f"s{index}" for index in range(1, count + 1)]


def test_merged_shards_equal_one_run():
    write(listed(), {"d0/f000": "x", "loose": "l", "bad.md5": ""})
    os.remove("d/d1/f001")
    merged, whole = sumsight("merge", "--format", "jsonl", *shards("verify", "d"), code=1), verify("d", code=1)
    assert merged.records[:-1] == whole.records[:-1]
    assert merged.summary | {"bytes_read": 0} == whole.summary | {"bytes_read": 0}
    assert sumsight("merge", *shards("manifest", "d"), code=0).raw == sumsight("manifest", "d").raw


def test_a_report_of_many_blocks_is_read_in_order():
    rows = [f'{{"path":"f{number:05}","status":"unlisted","size":{number}}}\n' for number in range(9000)]
    verify(write("d", {"a": "1"}), "-o", "one.jsonl", code=3)
    summary = Path("one.jsonl").read_text().splitlines(keepends=True)[-1].replace('"unlisted":1', '"unlisted":9000')
    write(".", {"whole": "".join([*rows, summary])})
    assert sumsight("merge", "whole", "--format", "jsonl", code=3).records[:-1] == list(map(json.loads, rows))
    other = '{"path":"x","status":"skipped","size":1,"other_shard":true'
    for line, complaint in (
        (other, "line 4001 is cut short"),
        (other + "}", "add up"),
        (summary, "line 4002 comes after"),
    ):
        write(".", {"damaged": "".join([*rows[:4000], line.rstrip() + "\n", *rows[4000:], summary])})
        assert complaint in sumsight("merge", "damaged", code=2).err


def test_merge_refuses_shards_that_do_not_make_a_whole():
    names = shards("verify", listed())
    assert "absent" in sumsight("merge", *names[1:], code=2).err
    assert "repeated" in sumsight("merge", *names, "s2", code=2).err
    lines = Path("s1").read_bytes().splitlines(keepends=True)
    for damaged in (lines[:-1], lines[1:], [*lines[:-1], lines[-1][:30]]):
        write(".", {"cut": b"".join(damaged)})
        assert "cut short" in sumsight("merge", "cut", *names[1:], code=2).err
    verify("d", "--shard", "1/4", "--exclude", "zzz", "-o", "other")
    assert "options" in sumsight("merge", "other", *names[1:], code=2).err
    tool("sed", "-i", "1s/^..../0000/", "d/SHA256SUMS")
    verify("d", "--shard", "1/4", "-o", "later")
    assert "checksum files" in sumsight("merge", "later", *names[1:], code=2).err
