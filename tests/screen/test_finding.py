"""Finding one's way: names that tell rows apart, folded folders, searching, and changing what is checked."""

import gzip
import json
import os
import random
import re
import subprocess
import uuid
from pathlib import Path

import pytest
from archives import with_list, zip_of
from gpg_home import gpg_home
from support import digest, gnu_list, scale, sumsight, tool, write
from terminal import DOWN, ENTER, ESCAPE, TAB, Terminal, control, pasted

Q3 = {f"q3/part{n}.csv": f"row {n}\n" for n in range(1, 5)}


def delivery(listed, there):
    return write("d", {**there, "SHA256SUMS": gnu_list(listed)})


def export(term, name="report.jsonl"):
    """The lines of a report on the marks, or on the folder."""
    term.choose("e", "can open again").press(os.path.abspath(name), ENTER).shows("Exported")
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def bytes_read(term):
    return export(term)[-1]["summary"]["bytes_read"]


def test_hive_partitions_show_what_differs():
    days = [(3, 7), (3, 8), (4, 7)]
    names = [f"year=2031/month={m:02}/day={d:02}/part-00000-{uuid.UUID(int=1)}.snappy.parquet" for m, d in days]
    with Terminal(delivery(dict.fromkeys(names, "a"), dict.fromkeys(names, "b"))) as term:
        term.shows("NOT good", "Type").press("p").until(lambda: len(term.rows) == 3).hides("Type")
        for name, (month, day) in zip(term.names, days, strict=True):
            assert f"month={month:02}/day={day:02}/part-" in name and name.endswith(".parquet")


def test_names_that_differ_in_the_middle_take_the_room_of_the_type_first():
    names = [f"ACME_daily_extract_{region}_customers.csv" for region in ("east", "west")]
    with Terminal(write("d", dict.fromkeys(names, "1"))) as term:
        term.lists(*names).shows("Size").hides("Type").resize(50, 24)
        term.until(lambda: [re.findall("east|west", name) for name in term.names] == [["east"], ["west"]])
        term.shows("…")


def confusable_paths(chance):
    """Each is another of them with one small change."""
    parts = [
        "year=2031",
        "day=07",
        "x" * 40,
        "日本語のファイル",
        "caf\u00e9",
        str(uuid.UUID(int=chance.getrandbits(128))),
    ]
    paths = ["/".join("-".join(chance.sample(parts, 2)) for _ in range(chance.randint(1, 3)))]
    while len(paths) < 25:
        path = chance.choice(paths)
        at = chance.randrange(len(path))
        changes = [path[:at] + chance.choice("01x語") + path[at:], path.replace("\u00e9", "e\u0301", 1), path + " "]
        paths += {chance.choices(changes, [8, 1, 1])[0]} - set(paths)
    return paths


@pytest.mark.parametrize("seed", range(scale(4, 200)))
def test_no_two_rows_look_the_same(seed):
    chance = random.Random(seed)
    paths = confusable_paths(chance)
    with Terminal(write("d", dict.fromkeys(paths, "1")), size=(chance.randint(40, 130), 45)) as term:
        term.shows("Nothing was").press("/", TAB).shows("whole tree").hides("still listing")
        term.until(lambda: len(term.rows) >= len(paths))
        for view in ("search", "end of the search"):
            looks = [re.sub(r"  .*", "", row[2:]) for row in term.rows]
            assert len(set(looks)) == len(looks), f"{view}:\n{term.text}"
            term.press(ENTER if view == "search" else "", "G").until(lambda: term.rows[-1].startswith(">"))


def test_a_lost_folder_is_one_row_that_stands_for_its_files():
    listed = {**Q3, "a": "a", "z": "z"}
    with Terminal(delivery(listed, {"a": "x", "z": "x"})) as term:
        term.shows("2 mismatch  4 missing").lists("q3/", "a", "SHA256SUMS", "z").says("q3/", "4 missing")
        term.press("n").is_on("a").press("NN").is_on("z").press("n").is_on("q3/")
        term.press("p").lists("q3/", "a", "z").shows("2 mismatch  4 missing", "the folder is not there")
        term.press(ENTER).lists(*Q3).press("j ").shows("1 marked").press("h").is_on("q3/")
        assert term.row("q3/").startswith(">+")
        term.press(" ").shows("4 marked")
        assert [line["path"] for line in export(term) if "status" in line] == list(Q3)
        term.press(ESCAPE).hides("marked").press("/part2").lists("q3/part2.csv").press(ESCAPE).lists("q3/", "a", "z")
        term.press("gw").shows("4 files").press("late", ENTER).says("q3/", "4 waived")


def test_a_renamed_folder():
    moved = {name.replace("q3/", "Q3-final/"): text for name, text in Q3.items()}
    with Terminal(delivery(Q3, moved)) as term:
        term.shows("NOT good").press("p").lists("q3/").shows("q3/  renamed to Q3-final/").says("q3/", "4 missing")
        term.press("u").lists("q3/", "Q3-final/").says("Q3-final/", "4 no checksum")
        write("d", {"Q3-final/part2.csv": "other"})
        term.press("r").shows("q3/  3 of them found in Q3-final/").hides("renamed to")


def test_a_lost_partition_shows_its_new_name_and_is_found_by_its_old_one():
    listed = {f"events/year=2031/month=02/{name}": name for name in ("a.csv", "b.csv")}
    with Terminal(delivery(listed, {name.replace("=02", "=2"): text for name, text in listed.items()})) as term:
        term.shows("NOT good").press("p").until(lambda: re.search("renamed to .*/month=2/ ", term.text))
        term.press("/", TAB, "month=02").shows("whole tree").lists(*listed)


def test_the_help_has_a_command_line_for_viewing_a_file():
    with Terminal(write("d", {"a.gz": "1"})) as term:
        term.is_on("a.gz").press("?").shows("$ gzip -dc <")


@pytest.mark.parametrize(
    "there, options",
    [
        ({"q3/part1.csv": Q3["q3/part1.csv"]}, []),
        ({"Q3/part1.csv": Q3["q3/part1.csv"]}, []),
        ({"q3/sub/other": "x"}, []),
        ({"q3/part1.csv": "x"}, ["--exclude", "part1.csv"]),
    ],
)
def test_a_folder_that_is_partly_there_is_not_folded(there, options):
    with Terminal(delivery(Q3, there), *options) as term:
        term.shows("NOT good").press("p").until(lambda: any(name.endswith("3/part4.csv") for name in term.names))


def test_emptied_folders_fold_also_in_a_saved_report_unless_that_is_partial():
    listed = {**Q3, "Q3/a": "a", "Q3/z": "z", "q03/b": "b", "q03/y": "y"}
    os.makedirs(delivery(listed, {}) / "q3/empty")
    sumsight("verify", "d", "-o", "whole.jsonl", code=1)
    sumsight("verify", "d", "-o", "partial.jsonl", "--exclude", "part1.csv", code=1)
    for place, folded in [("whole.jsonl", True), ("partial.jsonl", False)]:
        with Terminal(place) as term:
            term.shows("NOT good").press("p").shows("problems only")
            assert sorted(term.names) == ["Q3/", "q03/", "q3/"] if folded else "q3/part2.csv" in term.names


def test_unlisted_files_and_notices_among_the_problems():
    there = {"sub/Prices": "1", "sub/README": "r", "x.tmp": "", "y.tmp": ""}
    with Terminal(delivery({"sub/prices": "1"}, there), "--exclude", "*.tmp") as term:
        term.shows("2 notices").press("p").shows("There are no problems").press("u").until(lambda: len(term.rows) == 3)
        term.is_on("sub/README").press(" ").shows("1 marked", "notice excluded", "x.tmp", "y.tmp")
        term.press(" ", "k", ENTER).shows("Notice", "1 marked").press(ESCAPE).hides("Notice")
        term.press("w", "just a readme", ENTER).says("sub/README", "no checksum, waived")
        term.press("G").shows("letter case").press(ENTER).is_on("Prices")


def test_searching_the_whole_tree_reads_nothing_and_leaves_the_scope():
    listed = {"a": "a", "one/gone/needle1": "1", "one/gone/needle2": "2"}
    there = {"a": "a", "one/x": "x", "two/deep/.Needle.csv": "n" * 999, "two/deep/z": ""}
    with Terminal(cwd=write("d", {**there, "a.sha256": digest("a"), "one/SHA256SUMS": gnu_list(listed)})) as term:
        term.shows("2 folders left unread").press("/needle").shows("Filter this folder", "Tab searches the whole tree")
        term.press(TAB).shows("Search the whole tree").lists("two/deep/.Needle.csv").hides("still listing")
        term.shows("1 match  0 mismatch  0 missing", "2 folders left unread")
        assert "no checksum" not in term.text
        term.press(TAB).shows("Filter this folder", "No name here").press(TAB, control("u"), "deep/z")
        term.lists("two/deep/z").press(ENTER, ENTER).is_on("z").until(lambda: "d/two/deep" in term.lines[0])


def test_a_hit_in_a_lost_folder_and_marks_in_a_search():
    with Terminal(delivery({**Q3, "sub/sub.csv": "s"}, {"sub/sub.csv": "s"})) as term:
        term.shows("NOT good").press("/", TAB, "sub", ENTER).lists("sub/", "sub/sub.csv").press("  ").shows("2 marked")
        assert [line["path"] for line in export(term) if "status" in line] == ["sub/sub.csv"]
        term.press(ESCAPE).lists("q3/", "sub/", "SHA256SUMS").hides("marked")
        term.press("/", TAB, "part3", ENTER).lists("q3/part3.csv").press(ENTER).lists(*Q3).is_on("q3/part3.csv")


def test_a_list_too_long_for_the_main_thread():
    listed = {f"file{n}": str(n) for n in range(2500)}
    with Terminal(delivery(listed | Q3, {})) as term:
        term.shows("2,504 missing").press("p").shows("1/2,501").is_on("q3/").press("N").is_on("file2499")
        term.press("/", "2498").lists("file2498").press(ESCAPE).shows("/2,501").is_on("file2498")
        term.press("pp" * 5, "p").shows("1/2,502").press("/q4", TAB, TAB, TAB).shows("No name in the whole tree")


def test_v_takes_the_row_and_then_the_whole_folder():
    files = {"one/x/a": "a", "three/c": "c", "two/b": "b"}
    with Terminal(cwd=delivery(files, files)) as term:
        term.shows("3 folders left unread").press("v").says("one/", "1 match").shows("2 folders left", "Press v again")
        term.press("G", "k ", "gv").says("two/", "1 match").shows("1 folder left unread (three)")
        term.press("v").shows("The delivery is good").press("v").shows("covered already")


@pytest.mark.parametrize("steps, read", [("jr", 10), ("r", 100), ("  r", 110), ("jr,r", 1110), ("jr,jkr", 10)])
def test_r_takes_the_marks_or_the_row_and_then_the_whole_folder(steps, read):
    files = {"sub/c": "c" * 100, "a": "a" * 10, "b": "b" * 1000}
    with Terminal(delivery(files, files)) as term:
        term.shows("is good")
        for count, keys in enumerate(steps.split(","), 1):
            write("d", {f"new{count}": ""})  # which shows when the run has started again
            term.press(keys).says(f"new{count}", "no checksum").shows(f"3 files match, but {count} ha")
        assert bytes_read(term) == read


def test_a_pasted_digest_counts_until_its_own_file_is_verified_again():
    with Terminal(write("d", with_list({"a": "1", "b": "2"}))) as term:
        term.shows("is good").press(pasted(digest("other", "md5"))).says("a", "mismatch")
        write("d", {"new": ""})
        term.press("jr").says("new", "no checksum").shows("NOT good").says("a", "mismatch")
        term.press("kr").shows("without the digest that you gave").says("a", "match")


def test_a_search_goes_on_past_a_folder_that_hangs(mount):
    with Terminal(cwd=mount(write("d", {"a/hangs-list/x": "", "b/deep/needle": ""}))) as term:
        try:
            term.is_on("a/").press("/needle", TAB).lists("b/deep/needle").shows("still listing")
            term.press(ENTER, ENTER).is_on("needle")
        finally:
            write(".", {"wake": ""})


def test_r_asks_before_it_reads_a_large_folder_again(mount):
    os.truncate(write("d", {"huge": "", "huge.md5": "0" * 32}) / "huge", 200 << 30)
    with Terminal(mount("d", milliseconds=50), "--bwlimit", "1M") as term:
        term.says("huge", "reading").press("r").shows("Press r again").hides("200.0 GiB")
        term.press("r").shows("Read this whole folder again, 200.0 GiB?")


@pytest.mark.parametrize("enter, source", [("", "../source"), ("l", "../../source/sub")])
def test_esc_leaves_a_comparison_whose_failure_still_counts(enter, source):
    files = {"sub/a": "1" * 50, "sub/b": "2" * 50}
    write("source", {**with_list(files), "sub/b": "3" * 50})
    with Terminal(write("d", with_list(files))) as term:
        term.shows("The delivery is good").press(enter, "C", source, ENTER).shows("The copy is NOT good")
        term.press(" /b", ENTER).shows("1 marked", "/b").press(ESCAPE).hides("  /b").press(ESCAPE).hides("marked")
        term.shows("comparing").press(ESCAPE).shows("The delivery is good", "still count in the exit status")
        term.hides("comparing").press("h" if enter else "")
        assert bytes_read(term) == 100
        assert term.quit() == 1
    assert "The copy is NOT good" in term.farewell and "The delivery is good" in term.farewell


def test_a_comparison_that_is_repeated_replaces_the_first():
    files = with_list({"a": "1"})
    with Terminal(write("d", files)) as term:
        term.shows("is good").press("C", write("source", {**files, "a": "2"}).absolute().as_posix(), ENTER)
        term.shows("The copy is NOT good").press(ESCAPE).shows("The delivery is good")
        term.press("C", write("source", files).absolute().as_posix(), ENTER).shows("The copy is good")
        assert term.quit() == 0


def test_leaving_a_comparison_finishes_the_ordinary_run_with_what_both_have_read():
    files = {"small": "s" * 1000}
    for folder in ("d", "source"):
        os.truncate(write(folder, {**with_list(files), "huge": "", "huge.md5": "0" * 32}) / "huge", 200 << 30)
    with Terminal("d", "--bwlimit", "10M") as term:
        term.says("small", "match").press("C", "../source", ENTER).shows("comparing").says("small", "match")
        term.press(ESCAPE).shows("was not finished, and does not count").says("small", "match").says("huge", "reading")
        assert term.quit() == 3 and "copy" not in term.farewell


def test_going_up_keeps_the_verdict_on_the_folder_without_counting_it():
    write("top", {"loose": "x", "acme/sub/b": "x", "acme/a": "1", "acme/MD5SUMS": gnu_list({"a": "1"}, "md5")})
    with Terminal(cwd="top/acme") as term:
        term.says("a", "match").press("h").says("acme/", "partly: 1 match").shows("0 match", "As a delivery of its own")
        term.press("l").is_on("sub/").press("v").shows("1 no checksum").press("h").says("acme/", "1 no checksum")
        term.shows("0 match  0 mismatch", "Not finished").press("v").shows("1 match  0 mismatch")


def test_an_archive_shows_what_is_inside_beside_its_own_verdict():
    good, bad = zip_of(with_list({"a": "1"})), zip_of({**with_list({"a": "1"}), "a": "2"})
    with Terminal(delivery({"bad.zip": bad, "good.zip": "another"}, {"bad.zip": bad, "good.zip": good})) as term:
        term.says("bad.zip", "match").press(ENTER).says("a", "mismatch").press("h").is_on("bad.zip")
        term.until(lambda: re.search("inside: 1 mismatch +match", term.row("bad.zip")))
        term.press(DOWN, ENTER).says("a", "match").press("h").shows("1 match  1 mismatch")
        term.until(lambda: re.search("inside: 1 match +mismatch", term.row("good.zip")))


def test_the_totals_inside_an_archive_do_not_outlive_it():
    write("d", {"drop.zip": zip_of(with_list({"a": "1"})), "other": ""})
    with Terminal("d") as term:
        term.says("drop.zip", "no checksum").press(ENTER).says("a", "match").press("h").shows("inside: 1 match")
        write("d", {"drop.zip": zip_of({**with_list({"a": "1"}), "a": "22"})})
        term.press("jr").shows("changed since it was opened").hides("inside:").press("kr").shows("inside: 1 mismatch")


def test_r_on_the_folder_just_left_verifies_it_again():
    with Terminal(write("top/acme", {**with_list({"a": "1"}), "a": "2"})) as term:
        term.shows("NOT good").press("h").says("acme/", "1 mismatch")
        write("top/acme", {"a": "1"})
        term.press("r").says("acme/", "1 match").shows("0 match  0 mismatch", "of its own: The delivery is good")
        assert term.quit() in (0, 3) and "NOT good" not in term.farewell  # 3 if the parent is still being listed


def test_deep_looks_into_files_that_were_read_before():
    files = {"cut.gz": gzip.compress(random.Random(1).randbytes(5000))[:-9], "plain": "p" * 77}
    with Terminal(write("d", with_list(files))) as term:
        term.shows("is good").press("D").shows("NOT").until(lambda: "deep" in term.lines[0])
        assert export(term)[-1]["options"] == ["--deep"]
        term.press("D").shows("is good")
        assert export(term, "again.jsonl")[-1]["summary"]["bytes_read"] == len(files["cut.gz"])


def test_a_keyring_is_used_without_reading_the_files_again():
    write("d", {**with_list({"a": "1"}), "b": "2", "b.sha256": digest("2")})
    with gpg_home() as home:
        tool("gpg", "--homedir", home, "--batch", "-ab", "d/SHA256SUMS", stderr=subprocess.DEVNULL)
        tool("gpg", "--homedir", home, "--batch", "-o", "vendor.gpg", "--export", stderr=subprocess.DEVNULL)
    with Terminal("d") as term:
        term.shows("is good").press("K", "../ven", TAB).shows("../vendor.gpg").press(ENTER).says("b.sha256", "error")
        term.shows("signed by Operator", "NOT verified")
        last = export(term)[-1]
        assert last["summary"]["bytes_read"] == 0 and re.fullmatch("--keyring .*vendor.gpg", *last["options"])
        term.press("K", control("u"), ENTER).shows("is good")


def test_a_list_that_is_set_aside_is_reported_as_on_the_command_line():
    stale = {"old[1].md5": gnu_list({"a": "0"}, "md5"), "sub/old[1].md5": gnu_list({"b": "2"}, "md5")}
    write("d", {**with_list({"a": "1"}), "sub/b": "2", **stale})
    with Terminal("d") as term:
        term.says("a", "mismatch").press("jjX").says("old[1].md5", "set aside").shows("No damage in the 2 files read")
        ours = export(term)[-1]
        assert term.quit() == 0 and "good" not in term.farewell
    theirs = sumsight("verify", "d", "--format", "jsonl", *ours["options"][0].split(" ", 1), code=0).out
    assert ours["notices"] and ours["notices"] == json.loads(theirs.splitlines()[-1])["notices"] and not ours["whole"]


def test_a_list_that_was_asked_for_is_not_set_aside():
    with Terminal(write("d", with_list({"a": "1"})), "--sums", "d/SHA256SUMS") as term:
        term.shows("is good").press("GX").shows("asked for by name")


def test_a_covered_list_is_used_and_can_be_set_aside():
    with Terminal(write("d", with_list({"a": "1", "sent.txt": gnu_list({"a": "0", "gone": ""}, "md5")}))) as term:
        term.says("a", "mismatch").says("gone", "missing").says("sent.txt", "match")
        term.press("/sent", ENTER).is_on("sent.txt").press("X").shows("No damage in the 2 files read")
        assert term.quit() == 0
