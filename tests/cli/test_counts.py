"""Listed record counts beside the files' own."""

import csv
import gzip
import io
import json
import random
import shutil

import pytest
from archives import pack
from parquet_files import FEW_ORDERS, NO_ORDERS, ORDERS
from record_files import FORBIDDEN, PACKED_ENDINGS, counted, packed, table, zipped
from support import digest, sumsight, tool, verify, write

QUOTED = b'id,note\n1,"one\ntwo\nthree"\n2,"four\nfive"\n3,six'
SOUND = {f"{name}.csv": (table(rows), rows) for rows, name in enumerate("abc", 5)}
ONE_SHORT = {**SOUND, "d.csv": (table(8), 9)}


def judge(files, *words, code=None, **how):
    shutil.rmtree("d", ignore_errors=True)
    return verify(write("d", counted(files, **how)), *words, code=code)


def count_of(result, path):
    check = result.files[path]["checks"][0]
    return check.get("expected_records"), check.get("records"), check.get("counted")


def with_trailer(rows):
    return table(rows) + f"TRAILER,{rows}\n".encode()


def test_a_file_that_was_short_at_the_source_is_a_mismatch():
    result = judge({"a.csv": (table(5), 5), "b.csv": (table(3), 611)}, code=1)
    assert result.statuses == {"a.csv": "match", "b.csv": "mismatch"}
    assert result.files["b.csv"]["cause"] == "record-count"
    assert result.files["b.csv"]["reason"].startswith("it has 3 records where manifest.csv line 3 has 611; it matches")
    assert count_of(result, "a.csv") == (5, 5, "data-only") and count_of(result, "b.csv") == (611, 3, "data-only")
    assert result.summary["bytes_read"] == len(table(5) + table(3))


@pytest.mark.parametrize(
    ("body", "extra", "rule"),
    [
        (table, 0, "data-only"),
        (table, 1, "with-header"),
        (with_trailer, 0, "data-only"),
        (with_trailer, 2, "with-header-and-trailer"),
        (with_trailer, 1, "with-header"),
    ],
)
def test_one_rule_is_found_and_applied_to_every_file(body, extra, rule):
    files = {f"{name}.csv": (body(rows), rows + extra) for rows, name in enumerate("abc", 5)}
    assert {count_of(judge(files, code=0), name)[2] for name in files} == {rule}
    for wrong in (-1, 1):
        result = judge({**files, "d.csv": (body(20 + wrong), 20 + extra)}, code=1)
        assert [path for path, status in result.statuses.items() if status != "match"] == ["d.csv"]
        assert count_of(result, "d.csv") == (20 + extra, 20 + extra + wrong, rule)


def test_the_reports_say_which_rule_it_was():
    folder = write("d", counted({"a.csv": (table(5), 6), "b.csv": (table(7), 8)}))
    sentence = "Records were counted with the header in 2 files."
    assert sentence in sumsight("verify", folder, code=0).out
    assert sentence in sumsight("verify", folder, "--format", "html", code=0).out
    rows = list(csv.DictReader(io.StringIO(sumsight("verify", folder, "--format", "csv", code=0).out)))
    assert [(row["expected_records"], row["records"], row["counted"]) for row in rows][0] == ("6", "6", "with-header")


def test_of_two_files_that_disagree_the_shorter_is_blamed():
    result = judge({"a.csv": (table(5), 6), "b.csv": (table(7), 7)}, code=1)
    assert result.statuses == {"a.csv": "mismatch", "b.csv": "match"}
    assert "it would agree with the header, but the other files are not counted so" in result.files["a.csv"]["reason"]


def test_one_file_is_not_excused_by_an_unusual_rule():
    assert judge({"a.csv": (with_trailer(4), 5)}).statuses == {"a.csv": "mismatch"}
    assert judge({"a.csv": (QUOTED, 6)}).statuses == {"a.csv": "mismatch"}
    assert judge({"a.csv": (QUOTED, 3)}).statuses == {"a.csv": "match"}


def test_lines_are_counted_where_the_list_or_the_files_show_it():
    assert count_of(judge({"a.csv": (QUOTED, 7)}, heading="line_count", code=0), "a.csv")[2] == "all-lines"
    judge({"a.csv": (QUOTED + b"\n", 7), "b.csv": (QUOTED + b"\n4,x\n", 8)}, code=0)
    judge({"a.csv": (b"id,note\n" + b'1,"a\nb"\n' * 30, 61)}, code=0)
    judge({"a.csv": (b"<a>\n<b/>\n</a>\n", 4)}, heading="line_count", code=1)


def test_damaged_files_have_no_vote():
    files = counted({name: (table(rows), rows) for rows, name in enumerate(["a.csv", "b.csv", "c.csv"], 5)})
    result = verify(write("d", files | {"b.csv": table(5), "c.csv": table(6)}), code=1)
    assert result.statuses == {"a.csv": "match", "b.csv": "mismatch", "c.csv": "mismatch"}
    assert result.files["b.csv"]["reason"].endswith("; it has 5 records where manifest.csv line 3 has 6")


def test_lists_of_one_file_each_share_a_rule():
    for day, rows in enumerate([5, 6, 7, 8], 1):
        write(f"d/2031-03-0{day}", counted({"t.csv": (table(rows - (day == 3)), rows)}, name="t.ctl"))
    assert [path for path, status in verify("d").statuses.items() if status != "match"] == ["2031-03-03/t.csv"]


def test_two_lists_keep_their_own_rules():
    write("d/x", counted(SOUND))
    write("d/y", counted({"p.csv": (table(3), 4), "q.csv": (table(4), 5)}))
    verify("d", code=0)


def test_a_narrower_run_does_not_excuse_a_short_file():
    folder = write("d", counted(ONE_SHORT))
    assert verify("d/d.csv", code=1).statuses == {"d.csv": "mismatch"}
    write(".", {"first.jsonl": verify(folder, code=1).raw})
    assert verify(folder, "--recheck", "first.jsonl", code=1).statuses["d.csv"] == "mismatch"
    shards = {f"{n}.jsonl": verify(folder, "--shard", f"{n}/8").raw for n in range(1, 9)}
    merged = sumsight("merge", "--format", "jsonl", *(write("s", shards) / name for name in shards), code=1)
    assert merged.files == verify(folder).files


def test_a_recheck_reads_what_was_not_counted_before():
    write(".", {"first.jsonl": judge(ONE_SHORT, "--no-counts", code=0).raw})
    assert verify("d", "--recheck", "first.jsonl", code=1).statuses["d.csv"] == "mismatch"


@pytest.mark.parametrize("ending", PACKED_ENDINGS)
def test_packed_records_are_counted_in_the_one_read(ending):
    files = {f"a{ending}": (packed(ending, table(30_000)), 30_000), f"b{ending}": (packed(ending, table(9)), 40)}
    result = judge(files, code=1)
    assert result.statuses == {f"a{ending}": "match", f"b{ending}": "mismatch"}
    assert result.summary["bytes_read"] == sum(len(body) for body, _ in files.values())
    cut = files[f"a{ending}"][0][:-40]
    assert "cut or broken" in judge({f"a{ending}": (cut, 30_000)}, code=1).files[f"a{ending}"]["reason"]


def test_content_decides_how_a_file_is_unpacked():
    joined = gzip.compress(table(4)) + gzip.compress(table(3, header=""))
    mac = zipped({"in/": b"", "in/t.csv": table(5), "__MACOSX/in/._t.csv": b"\0\5"})
    judge(
        {"a.csv": (gzip.compress(table(6)), 6), "b.csv.gz": (table(2), 2), "c.gz": (joined, 7), "m.zip": (mac, 5)},
        code=0,
    )
    assert not verify("d").notices


def test_a_count_goes_with_its_entry_to_the_compressed_file():
    files = counted({"a.csv": (table(5), 5), "b.csv": (table(5), 50)})
    write(
        "d",
        {
            name + ".gz" * (name != "manifest.csv"): packed(".gz", body) if name != "manifest.csv" else body
            for name, body in files.items()
        },
    )
    assert verify("d").statuses == {"a.csv.gz": "match", "b.csv.gz": "mismatch"}


def test_json_lines_and_parquet_have_no_header():
    lines = "".join(json.dumps({"n": n, "text": "a\nb"}) + "\n" for n in range(9)).encode()
    files = {
        "o.parquet": ORDERS,
        "none.parquet": NO_ORDERS,
        "e.jsonl": (lines, 9),
        "p.parquet.gz": (gzip.compress(ORDERS.data), 611),
    }
    assert not judge(files | {"h.csv": (table(5), 6)}, code=0).notices
    result = judge({"o.parquet": (FEW_ORDERS.data, 4), "e.jsonl": (lines, 10), "cut.parquet": (ORDERS.data[:-9], 611)})
    assert {result.files[name]["cause"] for name in ("o.parquet", "e.jsonl", "cut.parquet")} == {"record-count"}


def with_padding(parquet, before_footer, in_footer):
    """An unknown field of Thrift's binary type goes in front of the footer's closing zero."""
    length = int.from_bytes(parquet[-8:-4], "little")
    size = bytes([in_footer & 127 | 128, in_footer >> 7 & 127 | 128, in_footer >> 14])
    footer = parquet[-8 - length : -9] + b"\xf8" + size + bytes(in_footer) + b"\0"
    return parquet[: -8 - length] + bytes(before_footer) + footer + len(footer).to_bytes(4, "little") + b"PAR1"


@pytest.mark.parametrize("digests", [True, False])
def test_a_long_parquet_footer_is_read(digests):
    body = with_padding(ORDERS.data, 4_000_000, 1_500_000)
    result = judge({"a.parquet": (body, 611), "b.parquet": (body, 612)}, digests=digests, code=1)
    assert count_of(result, "a.parquet")[1] == count_of(result, "b.parquet")[1] == 611
    assert digests or result.summary["bytes_read"] < len(body) / 2


def test_a_count_that_cannot_be_checked_is_a_notice():
    files = {
        "cube.nc": (b"CDF\x01" + bytes(range(256)), 12),
        "two.zip": (zipped({"a.csv": table(2), "b.csv": table(3)}), 5),
        "doc.xml": (b"<rows>\n<row/>\n<row/>\n</rows>\n", 2),
    }
    result = judge(files, code=0)
    assert sorted(result.notices["unused"]) == sorted(files) and "good" not in result.conclusion
    assert count_of(result, "cube.nc") == (12, None, None)
    verify("d", "--strict", code=3)


def test_one_low_number_for_files_of_any_length_is_a_placeholder():
    assert judge({"a.csv": (table(5), 0), "b.csv": (table(9), 0)}, code=0).notices == {"unused": ["a.csv", "b.csv"]}
    judge({"a.csv": (table(20), 10), "b.csv": (table(20), 10)}, code=1)
    judge({"a.csv": (table(5), 10), "b.csv": (table(20), 10)}, code=1)
    judge({"a.csv": (table(10), 10), "b.csv": (table(20), 10)}, code=1)


@pytest.mark.parametrize("name", ["a.csv", "a.dat"])
def test_an_error_page_has_not_the_listed_records(name):
    assert "an error page" in judge({name: (FORBIDDEN, 611)}, code=1).files[name]["reason"]


@pytest.mark.parametrize("body", [table(5)[:-6], b'id,note\n1,"a"\n2,"b"\n3,"c"\n4,"d"\n5,"e'])
def test_a_count_that_agrees_only_with_a_cut_record_is_a_notice(body):
    result = judge({"a.csv": (body, 5), "b.csv": (table(3)[:-1], 3)}, code=0)
    assert result.notices == {"suspect": ["a.csv"]} and "good" not in result.conclusion


def test_a_resumed_run_has_the_counts_of_the_files_that_it_does_not_read(private_home):
    files = counted(ONE_SHORT | {"e.csv": (table(2200), 2200)})
    folder = write("d", files)
    (folder / "error").symlink_to("nowhere")  # which keeps the journal
    first = verify(folder, "--bwlimit", "12K", "-j", "1", code=1)
    (journal,) = private_home.rglob("*.journal")
    text = journal.read_text()
    resumed = verify(folder, "--resume", code=1)
    assert resumed.statuses == first.statuses and "read_at" in resumed.files["d.csv"]
    assert count_of(resumed, "d.csv") == (9, 8, "data-only")
    # As earlier releases wrote it. Its lines have digests only, so the files are read for their counts.
    title, *lines = text.splitlines()
    bare = [line.split(" ", 1)[1].partition(" content:")[0] for line in lines]
    checks = [int(tool("xxhsum", "-H3", input=line.encode()).split()[-1], 16) >> 1 for line in bare]
    journal.write_text(title + "\n" + "".join(f"{check} {line}\n" for check, line in zip(checks, bare, strict=True)))
    older = verify(folder, "--resume", code=1)
    assert older.statuses == first.statuses and "no interrupted run" not in older.err


def test_counting_can_be_turned_off_and_the_scope_says_so():
    result = judge(ONE_SHORT, "--no-counts", code=0)
    assert not result.records[-1]["whole"] and result.notices == {"excluded": list(ONE_SHORT)}
    assert "Not checked: the record counts of 4 files." in result.conclusion


def test_counts_alone_verify_something_but_make_no_match():
    result = judge(SOUND, digests=False, code=3)
    assert set(result.statuses.values()) == {"unlisted"} and result.conclusion.startswith("Not fully verified")
    closing = "No damage found: 3 files have the listed number of records, but no checksum proved their content."
    assert verify("d", "--allow-unlisted", code=0).conclusion == closing
    verify("d", "--allow-unlisted", "--no-counts", code=3)
    shards = {f"{n}.jsonl": verify("d", "--allow-unlisted", "--shard", f"{n}/2").raw for n in (1, 2)}
    assert closing in sumsight("merge", *(write("s", shards) / name for name in shards), code=0).out


def test_a_count_that_was_not_checked_verifies_nothing():
    judge({"cube.nc": (b"CDF\x01" + bytes(range(256)), 12)}, "--allow-unlisted", digests=False, code=3)


def test_a_solid_archive_is_counted_in_its_first_pass():
    archive = pack(write("d", counted(ONE_SHORT)), "x.tar.gz")
    assert verify(archive, code=1).files == verify("d").files


def test_a_split_file_is_counted_whole():
    files = counted({"t.csv": (table(50), 60)})
    body = files.pop("t.csv")
    result = verify(write("d", files | {"t.csv.001": body[:300], "t.csv.002": body[300:]}), code=1)
    assert "it has 50 records" in result.files["t.csv.001"]["reason"]


def test_a_waiver_lapses_when_the_listed_count_changes():
    judge({"a.csv": (table(5), 50), "b.csv": (table(4), 4)}, code=1)
    sumsight("waive", "d", "a.csv", "--reason", "agreed by mail", code=0)
    verify("d", "--waivers", code=0)
    judge({"a.csv": (table(5), 500), "b.csv": (table(4), 4)}, "--waivers", code=1)


def test_a_resend_brings_the_lost_records():
    judge({"a.csv": (table(5), 5), "b.csv": (table(3), 9)}, digests=False, code=1)
    verify("d", "--allow-unlisted", "--resend", write("again", {"b.csv": table(9)}), code=0)


def test_a_resend_corrects_a_count():
    judge({"a.csv": (table(5), 5), "b.csv": (table(3), 9)}, code=1)
    again = write("again", counted({"b.csv": (table(3), 3)}, name="manifest_2.csv"))
    assert verify("d", "--resend", again, code=0).notices == {"superseded": ["b.csv"]}
    verify("d", "--resend", write("third", {"b.csv": table(3), "b.csv.md5": digest(table(3), "md5")}), code=1)


def test_the_note_gives_both_counts():
    note = sumsight("verify", write("d", counted(ONE_SHORT)), "--format", "note", code=1).out
    assert "Not the listed number of records" in note and "d.csv (expected 9 records, received 8)" in note


@pytest.mark.parametrize("name", ["manifest.csv", "manifest.jsonl"])
def test_a_manifest_gives_counts_that_are_read_back(name):
    files = {
        "t.csv": with_trailer(5),
        "g.csv.gz": packed(".gz", table(6)),
        "o.parquet": ORDERS.data,
        "README": "a\nb\n",
    }
    sumsight("manifest", write("d", files), "--counts", "-o", f"d/{name}", code=0)
    write("d", {"new.csv": table(2)})
    sumsight("manifest", "d", "--update", "-o", f"d/{name}", code=0)
    result = verify("d", code=0)
    counts = {path: count_of(result, path)[0] for path in result.files}
    assert counts == {"t.csv": 5, "g.csv.gz": 6, "o.parquet": 611, "README": None, "new.csv": 2} and not result.notices


def test_shards_of_a_manifest_keep_their_counts():
    folder = write("d", {"README": "a\n", **{name: body for name, (body, _) in SOUND.items()}})
    whole = sumsight("manifest", folder, "--counts", code=0).out
    assert f"a.csv,{len(table(5))},{digest(table(5))},5\n" in whole
    for n in (1, 2):
        sumsight("manifest", folder, "--counts", "--shard", f"{n}/2", "-o", f"{n}.jsonl", code=0)
    assert sumsight("merge", "1.jsonl", "2.jsonl", "--format", "csv", code=0).out == whole
    assert "cannot hold record counts" in sumsight("manifest", folder, "--counts", "-o", "MD5SUMS", code=2).err


def test_the_verdicts_do_not_depend_on_the_order_of_the_reads():
    chance = random.Random(3)
    files = {f"t{n}x.csv": (table(rows := chance.randint(3, 3000)), rows + (n % 7 < 3)) for n in range(70)}
    wrong = {name for name, (body, count) in files.items() if body.count(b"\n") == count}
    for jobs in ("1", "4"):
        assert {name for name, status in judge(files, "-j", jobs).statuses.items() if status != "match"} == wrong
