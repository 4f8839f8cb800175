"""Waivers and sign-off from the command line."""

import csv
import io
import os
import random
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from archives import with_list, zip_of
from gpg_home import gpg_home, is_signed
from support import digest, gnu_list, scale, sumsight, verify, write

LISTED = {"a.csv": "alpha\n", "stale.csv": "old\n", "gone.csv": "gone\n"}
FILES = {"a.csv": "alpha\n", "stale.csv": "new\n", "README": "hello\n", "SHA256SUMS": gnu_list(LISTED)}


def waive(*words, code=0, reason="agreed by mail"):
    return sumsight("waive", *words, "--reason", reason, code=code)


def waived(result):
    return {path for path, record in result.files.items() if "waived" in record}


@pytest.fixture
def accepted():
    waive(write("d", FILES), "stale.csv", "gone.csv", "README", "--by", "Operator")


@pytest.fixture
def database(private_home):
    return private_home / ".local/state/sumsight/waivers.sqlite"


def test_a_waived_file_keeps_its_status_and_the_result_is_never_good(accepted, database):
    result = verify("d", "--waivers", code=0)
    assert result.statuses == {"a.csv": "match", "stale.csv": "mismatch", "gone.csv": "missing", "README": "unlisted"}
    waiver = result.files["stale.csv"]["waived"]
    assert (waiver["reason"], waiver["by"], sorted(waiver)) == ("agreed by mail", "Operator", ["at", "by", "reason"])
    assert (result.conclusion, result.summary["waived"]) == ("Accepted with 3 exceptions: 1 file matches.", 3)
    for form in ("text", "html", "csv"):
        text = sumsight("verify", "d", "--waivers", "--format", form, code=0).out
        assert text.count("agreed by mail") == 3 and "Accepted with 3 exceptions" in text and "good" not in text
    assert "Accepted with 3 exceptions" in sumsight("verify", "d", "--waivers", "--quiet", code=0).out
    assert sumsight("verify", "d", "--waivers", "--format", "paths", code=0).out == ""
    assert sorted(os.listdir("d")) == sorted(FILES) and database.stat().st_mode & 0o077 == 0


def test_scripts_get_waivers_only_when_they_ask(accepted):
    assert not waived(verify("d", code=1))
    assert "waived" not in sumsight("d", code=1).out


def test_what_is_not_waived_still_fails():
    waive(write("d", FILES), "gone.csv")
    expected = "The delivery is NOT good: 1 file differs. 1 other file is waived."
    assert verify("d", "--waivers", code=1).conclusion == expected
    waive("d", "stale.csv")
    assert verify("d", "--waivers", code=3).conclusion.startswith("Not fully verified: 1 file matches, but 1 has no")


def test_waivers_alone_verify_nothing():
    waive(write("d", {"x": "x"}), "x")
    assert verify("d", "--waivers", code=3).conclusion.startswith("Nothing was verified")


@pytest.mark.parametrize(
    ("path", "change", "why"),
    [
        ("stale.csv", {"stale.csv": "wen\n"}, "the file has changed"),
        ("README", {"README": "hellO\n"}, "the file has changed"),
        ("gone.csv", {"gone.csv": "damaged"}, "the file has changed"),
        ("stale.csv", {"SHA256SUMS": gnu_list(LISTED | {"stale.csv": "newer\n"})}, "another check"),
        ("gone.csv", {"SHA256SUMS": gnu_list(LISTED | {"gone.csv": "next month"})}, "another check"),
        ("stale.csv", {"stale.csv.md5": digest("other", "md5")}, "another check"),
        ("README", {"README.md5": digest("other", "md5")}, "another check"),
    ],
)
def test_a_waiver_lapses(accepted, path, change, why):
    times = {name: os.stat(f"d/{name}").st_mtime_ns for name in change if name in FILES}
    write("d", change)
    for name, time in times.items():
        os.utime(f"d/{name}", ns=(time, time))
    result = verify("d", "--waivers")
    assert result.code and waived(result) == {"stale.csv", "gone.csv", "README"} - {path}
    assert why in result.files[path]["waiver_lapsed"]


def test_it_holds_when_the_list_is_only_rearranged(accepted):
    os.remove("d/SHA256SUMS")
    write("d", {"b": "b", "sums.sha256": gnu_list({"b": "b"} | dict(reversed(LISTED.items())))})
    verify("d", "--waivers", code=0)


def test_it_is_bound_to_more_than_a_weak_checksum():
    first, twin = b"plumless", b"buckeroo"
    assert zlib.crc32(first) == zlib.crc32(twin)
    write("d", {"a": "a", "x": first, "all.sfv": f"a {zlib.crc32(b'a'):08x}\nx 00000001\n"})
    waive("d", "x")
    verify("d", "--waivers", code=0)
    verify(write("d", {"x": twin}), "--waivers", code=1)


def test_it_is_bound_to_content_where_only_the_size_failed():
    write(
        "d", {"a": "a", "x": "12", "list.csv": f"file,size,md5\na,1,{digest('a', 'md5')}\nx,9,{digest('y', 'md5')}\n"}
    )
    waive("d", "x")
    verify("d", "--waivers", code=0)
    verify(write("d", {"x": "21"}), "--waivers", code=1)


def test_a_renamed_file_must_stay():
    write("d", {"a": "a", "new": "b", "SHA256SUMS": gnu_list({"a": "a", "old": "b"})})
    waive("d", "old", "new")
    verify("d", "--waivers", code=0)
    os.remove("d/new")
    verify("d", "--waivers", code=1)


def test_a_waiver_belongs_to_one_place_however_it_is_reached(accepted):
    os.symlink("d", "link")
    verify("link", "--waivers", code=0)
    assert waived(verify(".", "--waivers", "--exclude", "link")) == {"d/stale.csv", "d/gone.csv", "d/README"}
    assert waived(verify("d/SHA256SUMS", "--waivers", code=0)) == {"stale.csv", "gone.csv"}
    for copy in ("d2", "d-copy"):
        assert not waived(verify(shutil.copytree("d", copy), "--waivers", code=1))


def test_nothing_in_a_delivery_waives(accepted, database):
    sumsight("verify", "d", "--waivers", "-o", "d/report.jsonl", code=0)
    shutil.move(database, "d")
    assert not waived(verify("d", "--waivers", code=1))


@pytest.mark.parametrize("path", ["sub", "sub/", "./sub/x", "d/sub/x", "{}/d/sub/x"])
def test_paths_as_people_type_them(path):
    write("d", {"a": "a", "other": "", "SHA256SUMS": gnu_list({"a": "a", "sub/x": "x"})})
    waive("d/", path.format(os.getcwd()))
    assert waived(verify("d", "--waivers")) == {"sub/x"}


@pytest.mark.parametrize("path", ["a.csv", "nothing", "SHA256SUMS", "../d/README", "/etc/hostname"])
def test_one_wrong_path_changes_nothing(path):
    assert "nothing was changed" in waive(write("d", FILES), "README", path, code=2).err
    assert not waived(verify("d", "--waivers"))


def test_an_empty_path_is_not_the_whole_folder():
    assert "empty" in waive(write("d", FILES), "", code=2).err
    assert not sumsight("waive", "d", "--list").out


def test_files_that_take_a_while_to_read_can_be_waived():
    os.truncate(write("d", FILES) / "stale.csv", 1 << 27)
    assert "stale.csv (mismatch)" in waive("d", "stale.csv").out


def test_a_reason_is_needed():
    assert "--reason" in sumsight("waive", write("d", FILES), "README", code=2).err
    waive("d", "README", reason=" ", code=2)


def test_what_cannot_be_read_cannot_be_waived():
    os.symlink(write("outside", {"x": "x"}).resolve() / "x", write("d", FILES) / "link")
    assert "its content is not known" in waive("d", "link", code=2).err


def test_listing_and_withdrawing(accepted):
    assert len(sumsight("waive", "d", "--list", code=0).out.splitlines()) == 3
    assert "has no waiver" in sumsight("waive", "d", "README", "a.csv", "--withdraw", code=2).err
    assert "README" in sumsight("waive", "d", "README", "--withdraw", code=0).out
    assert waived(verify("d", "--waivers", code=3)) == {"stale.csv", "gone.csv"}


def test_in_an_archive():
    write("d", {"x.zip": zip_of(FILES)})
    waive("d/x.zip/", ".")
    verify("d/x.zip/", "--waivers", code=0)


def test_a_member_is_bound_to_its_archive():
    members = with_list({"a": "a"})
    write("d", {"x.zip": zip_of(members | {"README": "1"})})
    waive("d", "x.zip/README", "--deep")
    assert waived(verify("d", "--deep", "--waivers", code=0)) == {"x.zip/README"}
    verify(write("d", {"x.zip": zip_of(members | {"README": "2"})}), "--deep", "--waivers", code=3)


def test_every_part_of_a_split_file_is_bound():
    write("d", {"a": "a", "x.001": "ab", "x.002": "cd", "SHA256SUMS": gnu_list({"a": "a", "x": "abce"})})
    waive("d", "x.001", "x.002")
    verify("d", "--waivers", code=0)
    verify(write("d", {"x.002": "cf"}), "--waivers", code=1)


def test_the_waivers_of_a_split_file_lapse_when_its_last_part_goes():
    parts = {"x.bin.001": "aa", "x.bin.002": "XX", "x.bin.003": "cc"}
    waive(write("d", parts | {"a": "a", "SHA256SUMS": gnu_list({"a": "a", "x.bin": "aabbcc"})}), ".")
    verify("d", "--waivers", code=0)
    os.remove("d/x.bin.003")
    assert not waived(verify("d", "--waivers", code=1))


def test_a_waiver_on_a_resent_file_is_bound_to_that_file(accepted):
    assert "stale.csv" not in waived(verify("d", "--waivers", "--resend", write("again", {"stale.csv": "3"}), code=1))
    waive("d", "stale.csv", "--resend", "again")
    verify("d", "--waivers", "--resend", "again", code=0)
    verify("d", "--waivers", code=1)


def test_shards_merge_with_their_waivers(accepted):
    for shard in (1, 2):
        sumsight("verify", "d", "--waivers", "--shard", f"{shard}/2", "-o", f"{shard}.jsonl")
    assert "Accepted with 3 exceptions" in sumsight("merge", "1.jsonl", "2.jsonl", code=0).out


def test_trouble_with_the_database_is_an_error_only_with_the_option(accepted, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "newer release" in verify("d", "--waivers", code=2).err
    database.write_text("not a database" * 100)
    assert "waivers.sqlite" in verify("d", "--waivers", code=2).err
    verify("d", code=1)


def test_version_1_of_the_database(database):
    database.parent.mkdir(parents=True)
    folder = write("d", FILES).resolve()
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript(
            "PRAGMA application_id = 1937075575; PRAGMA user_version = 1;"
            "CREATE TABLE waivers (file TEXT PRIMARY KEY, content TEXT NOT NULL, claim TEXT NOT NULL,"
            " reason TEXT NOT NULL, waived_by TEXT NOT NULL, waived_at TEXT NOT NULL) WITHOUT ROWID"
        )
        for name, content, claim in [
            ("stale.csv", "sha256:" + digest("new\n"), "mismatch; " + digest("old\n") + ", any bytes"),
            ("gone.csv", "absent", "missing; " + digest("gone\n") + ", any bytes"),
            ("README", "sha256:" + digest("hello\n"), "unlisted"),
        ]:
            row = (str(folder / name), content, claim, "why", "who", "2031-03-01T08:00:00Z")
            connection.execute("INSERT INTO waivers VALUES (?, ?, ?, ?, ?, ?)", row)
    assert len(waived(verify("d", "--waivers", code=0))) == 3


def test_a_reason_stays_text():
    reason = "=1+1 <script>\x1b[2J\n"
    assert "\x1b" not in waive(write("d", FILES), ".", "--by", "@<b>", reason=reason).out
    options = ["verify", "d", "--waivers", "--sign-off", "accepted", "--note", reason, "--by", "<b>", "--format"]
    page, text, table = (sumsight(*options, form, code=0).out for form in ("html", "text", "csv"))
    assert "<script" not in page and "@<b>" not in page and "\x1b" not in page + text
    assert not [cell for row in csv.reader(io.StringIO(table)) for cell in row if cell[:1] in ("=", "@")]


def test_the_page_has_every_waiver():
    names = [f"lost/{n}" for n in range(1200)]
    waive(write("d", {"a": "a", "SHA256SUMS": gnu_list(dict.fromkeys(["a", *names], "a"))}), "lost")
    assert sumsight("verify", "d", "--waivers", "--format", "html", code=0).out.count("agreed by mail") == 1200


@pytest.mark.parametrize("seed", range(scale(4, 200)))
def test_exactly_the_untouched_waivers_hold(seed):
    chance = random.Random(seed)
    listed = {f"s{n % 3}/f{n}": f"listed {n}" for n in range(24)}
    files = {name: chance.choice([content, "other " + content]) for name, content in listed.items()}
    files = {name: content for name, content in files.items() if chance.random() < 0.8} | {"u1": "1", "u2": "2"}
    write("d", files | {"SHA256SUMS": gnu_list(listed)})
    problems = sorted(path for path, status in verify("d").statuses.items() if status != "match")
    holding = set(chance.sample(problems, len(problems) * 3 // 4))
    waive("d", *holding)
    for path in chance.sample(sorted(holding), len(holding) // 2):
        if chance.random() < 0.5:
            write("d", {path: f"changed {path}"})
        else:
            listed[path] = f"listed anew {path}"
        holding.remove(path)
    result = verify(write("d", {"SHA256SUMS": gnu_list(listed)}), "--waivers")
    assert waived(result) == holding and result.code and "good:" not in result.conclusion.replace("NOT good", "")


def test_the_decision_is_in_every_report_and_is_read_back(accepted):
    words = ["--waivers", "--sign-off", "accepted", "--by", "Operator", "--note", "for the March load"]
    decision = verify("d", *words, code=0).records[-1]["sign_off"]
    assert decision.pop("at") and decision == {"decision": "accepted", "by": "Operator", "note": "for the March load"}
    sumsight("verify", "d", *words, "-o", "r.jsonl", code=0)
    for form in ("text", "html", "csv"):
        for text in (
            sumsight(*start, "--format", form, code=0).out for start in (["verify", "d", *words], ["merge", "r.jsonl"])
        ):
            assert "Signed off" in text and "for the March load" in text and text.count("agreed by mail") == 3


def test_the_acceptance_of_one_file_is_not_remembered_as_that_of_its_folder():
    verify(write("d", FILES) / "a.csv", "--sign-off", "accepted", code=0)
    assert "Z  part accepted " in sumsight("history", "d").out


def test_a_failed_check_cannot_be_accepted():
    result = sumsight("verify", write("d", FILES), "--sign-off", "accepted", "--sign", "-o", "r.html", code=1)
    assert "not signed off" in result.err and "Signed off" not in Path("r.html").read_text()
    assert not Path("r.html.asc").exists()
    assert verify("d", "--sign-off", "rejected", code=1).records[-1]["sign_off"]["decision"] == "rejected"


def test_a_rejection_is_not_called_accepted(accepted):
    assert verify("d", "--waivers", "--sign-off", "rejected").conclusion.startswith("Rejected, in spite of 3 waivers")


@pytest.mark.parametrize(
    "words", [["--note", "x"], ["--sign"], ["--sign-off", "maybe"], ["--sign-off=accepted", "--shard=1/2"]]
)
def test_options_that_make_no_sense(words):
    assert not sumsight("verify", write("d", FILES), *words, code=2).out


@pytest.mark.parametrize("words", [["--format", "paths"], ["--format", "note"], ["-o", "x.note"]])
def test_a_sign_off_needs_a_report_that_shows_it(accepted, words):
    assert "no place" in sumsight("verify", "d", "--waivers", "--sign-off", "accepted", *words, code=2).err
    assert "accepted" not in sumsight("history").out


def test_a_signed_report(accepted):
    words = ["verify", "d", "--waivers", "--sign-off", "accepted", "--sign", "-o", "d/r.html"]
    with gpg_home() as home:
        sumsight(*words, env={"GNUPGHOME": home}, code=0)
        sumsight(*words, "--force", env={"GNUPGHOME": home}, code=0)
        assert is_signed(home, "d/r.html")
        Path("d/r.html").write_text(Path("d/r.html").read_text().replace("by mail", "by phone"))
        assert not is_signed(home, "d/r.html")


def test_a_report_that_cannot_be_signed_is_an_error(accepted):
    result = sumsight("verify", "d", "--waivers", "--sign", "-o", "r.html", env={"PATH": "/nowhere"}, code=2)
    assert "gpg was not found" in result.err and sorted(os.listdir()) == ["d", "r.html"]
