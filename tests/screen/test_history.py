"""What the browser remembers of earlier checks, and what it records of its own."""

import os
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from archives import with_list, zip_of
from served import served
from slow_mount import slow_mount
from support import BUILD, gnu_list, scale, sumsight, verify, wait_until, write
from terminal import DOWN, ENTER, ESCAPE, Terminal

FILES = {"a": "1", "sub/deep/b": "2"}
SAME = "No name, size or time has changed"


def delivery(name, changes=None):
    return write(f"m/{name}", FILES | {"SHA256SUMS": gnu_list(FILES)} | (changes or {}))


def recorded():
    records = sumsight("history", "--format", "jsonl", code=0).records
    return [(Path(record["place"]).name, record["outcome"]) for record in records]


@pytest.fixture
def run_sql(private_home):
    def run(script):
        with closing(sqlite3.connect(private_home / ".local/state/sumsight/history.sqlite")) as database:
            database.executescript(script)

    return run


def remembers(term, expected):
    for name, words in expected.items():
        term.until(lambda name=name, words=words: f" remembered: {words}" in term.row(name))
    return term


def test_a_mount_shows_each_delivery_s_last_result_and_counts_none(run_sql):
    verify(delivery("good"), delivery("bad", {"a": "x"}), delivery("changed"), delivery("extra", {"README": "!"}))
    verify(delivery("sampled"), "--sample", "1")
    verify(delivery("accepted"), "--sign-off", "accepted", "--by", "Ada", "--note", "March")
    verify(delivery("rejected"), "--sign-off", "rejected")
    sumsight("compare", "m/good", delivery("copy"))
    verify(write("m", {"z.zip": zip_of(with_list(FILES)), "new/a": "1"}) / "z.zip", code=0)
    write("m/changed", {"sub/deep/b": "3"})
    run_sql(f"UPDATE result SET finished = {int(time.time()) - 3 * 86400 - 60}")
    before = recorded()
    with Terminal(cwd="m", env={"NO_COLOR": "1"}) as term:
        words = {"good/": "good", "bad/": "NOT good", "extra/": "partial", "sampled/": "partial", "z.zip": "good"}
        words |= {"accepted/": "accepted", "rejected/": "rejected", "copy/": "good copy"}
        remembers(term, {name: f"{word}, 3 days ago" for name, word in words.items()} | {"changed/": "changed since"})
        term.shows("Remembered from a check 3 days ago", "by Ada", SAME, "0 match  0 mismatch", "Not finished")
        assert term.row("new/").endswith("folder")
        term.resize(50, 24)
        term.says("good/", "was good").says("bad/", "was NOT good").says("changed/", "has changed")
        assert term.quit() == 3 and "good" not in term.farewell.splitlines()[0]
    assert recorded() == before
    with Terminal("--no-history", cwd="m") as term:
        term.shows("good/").press("H").shows("turned off by --no-history").press("v").says("accepted/", "2 match")
        assert term.quit() == 3 and b"emembered" not in term.raw
    assert recorded() == before


def test_a_check_that_looked_at_less_hides_nothing():
    wrong = write(".", {"mail": gnu_list({"a": "other"})}) / "mail"
    for name in ("one-file", "sample", "repaired", "same-again"):
        verify(delivery(name, {"sub/deep/b": "x"}), code=1)
    verify("m/one-file/a", code=0)
    verify("m/sample", "--exclude", "b", code=0)
    verify(delivery("repaired"), code=0)
    sumsight("compare", delivery("../source", {"sub/deep/b": "x"}), "m/same-again", code=0)
    verify(delivery("outside-list"), "--sums", wrong, code=1)
    verify(delivery("accepted"), "--sign-off", "accepted", code=0)
    verify(delivery("rejected"), "--sign-off", "rejected")
    verify(delivery("sent-again"), "--sign-off", "rejected")
    verify(delivery("sent-again"), "m/outside-list", "m/accepted", "m/rejected", delivery("good"), code=0)
    verify("m/good", "--sample", "1", code=0)
    for expected, code in (("0" * 64, 1), (gnu_list({"a": "1"})[:64], 0)):
        verify("m/good/a", "--expect", expected, code=code)
    with Terminal(cwd="m") as term:
        remembers(term, {f"{name}/": "NOT good" for name in ("one-file", "sample", "same-again", "outside-list")})
        remembers(term, {f"{name}/": "good," for name in ("repaired", "sent-again", "good")})
        remembers(term, {"accepted/": "accepted", "rejected/": "rejected"})


def test_a_resend_does_not_make_the_folder_good():
    write("again", {"a": "1"})
    verify(delivery("known", {"a": "x"}), code=1)
    verify("m/known", "--resend", "again", code=0)
    verify(delivery("first", {"a": "x"}), "--resend", "again", code=0)
    with Terminal(cwd="m") as term:
        remembers(term, {"first/": "with a resend", "known/": "NOT good"}).shows(SAME)


def test_a_failure_that_a_check_above_or_below_found_overrules_good():
    verify(delivery("above"), delivery("below"), delivery("clean"), delivery("cleared"), code=0)
    write(".", {"all": gnu_list({"above/a": "x", "cleared/a": "x"}), "inner": gnu_list({"deep/b": "x"})})
    verify("m", "--sums", "all", code=1)
    verify("m/below/sub", "--sums", "inner", code=1)
    verify("m/cleared", code=0)
    with Terminal(cwd="m") as term:
        remembers(term, {"above/": "NOT good", "below/": "NOT good", "clean/": "good", "cleared/": "good"})
        term.shows("Remembered: a check of", "problem in here").press("H").shows("Z  NOT good", "Z  good")


def test_damage_shows_on_a_delivery_that_was_checked_only_with_the_whole_mount():
    delivery("bad", {"sub/deep/b": "x"}), delivery("clean")
    verify("m", code=1)
    with Terminal(cwd="m") as term:
        remembers(term, {"bad/": "NOT good"}).shows("problem in here", "is not known").hides("Remembered from")
        assert term.row("clean/").endswith("folder")
    verify(delivery("bad"), code=0)
    with Terminal(cwd="m") as term:
        remembers(term, {"bad/": "good"})


def rewrite_and_restore_time(path):
    before = path.stat()
    wait_until(lambda: path.write_text("9") and path.stat().st_ctime_ns // 1000 != before.st_ctime_ns // 1000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def come_and_go(path):
    path.with_name("temporary").touch()
    path.with_name("temporary").unlink()


CHANGES = [
    (True, rewrite_and_restore_time),
    (True, lambda path: path.unlink()),
    (True, lambda path: path.rename(path.with_name("renamed"))),
    (True, lambda path: path.parent.rename(path.parent.with_name("renamed"))),
    (True, lambda path: path.with_name(".new").touch()),
    (True, lambda path: path.with_name("empty").mkdir()),
    (True, lambda path: path.with_name("link").symlink_to("nowhere")),
    (False, come_and_go),
    (False, lambda path: path.read_bytes()),
]


@pytest.mark.parametrize("seed", range(scale(1, 30)))
def test_any_change_at_any_depth_shows_and_nothing_else_does(seed):
    chance = random.Random(seed)
    for number, (_, change) in enumerate(CHANGES):
        files = {"/".join(chance.choices("pq", k=chance.randint(1, 5))) + f"/f{n}": "1" for n in range(8)}
        folder = write(f"m/d{number}", files | {"SHA256SUMS": gnu_list(files)})
        verify(folder, code=0)
        change(folder / chance.choice(sorted(files)))
    with Terminal(cwd="m") as term:
        for number, (is_change, _) in enumerate(CHANGES):
            term.shows(f"─ d{number}/", "Files have been changed" if is_change else SAME)
            remembers(term, {f"d{number}/": "changed since" if is_change else "good"}).press(DOWN)


def test_an_archive_that_is_replaced_has_changed():
    verify(write("m", {"z.zip": zip_of(with_list(FILES))}) / "z.zip", code=0)
    with Terminal(cwd="m") as term:
        term.shows(SAME)
    with Terminal(cwd=write("m", {"z.zip": zip_of(with_list({"a": "longer"}))})) as term:
        remembers(term, {"z.zip": "changed since"})


def test_a_remount_is_no_change_and_no_file_is_opened(mount, tmp_path):
    files = {f"sub/{name}": name for name in "abc"}
    write("m/d", files | {"SHA256SUMS": gnu_list(files), "fails-open": ""})
    mount(Path("m").absolute(), "first")  # skips the test if there is no FUSE
    with slow_mount(BUILD, Path("m").absolute(), tmp_path / "mnt", 0):
        verify("mnt/d", "--exclude", "fails-open", code=0)
    os.stat(mount(Path("m").absolute(), "mnt") / "d/sub/c")  # which gives out other inode numbers
    with Terminal(cwd="mnt") as term:
        remembers(term, {"d/": "partial"}).shows(SAME)


def test_a_server_is_not_asked_about_changes():
    with served("ftp") as server:
        server.put({"d/a": "1", "d/SHA256SUMS": gnu_list({"a": "1"})})
        verify(server.url.rstrip("/") + "/d", *server.options, code=0)
        with Terminal(server.url, *server.options) as term:
            remembers(term, {"d/": "good"}).shows("The server was not asked")
            assert term.quit() == 3
    assert recorded() == [("d", "good")]


def test_each_delivery_that_is_verified_on_a_mount_gets_a_record_and_live_results_win():
    verify(delivery("a"), code=0)
    delivery("a", {"a": "x"}), delivery("c"), delivery("d")
    write("m/b", {"A": "1", "SHA256SUMS": gnu_list({"a": "1"})})
    with Terminal(cwd="m") as term:
        remembers(term, {"a/": "changed since"}).press("v").says("a/", "1 mismatch")
        assert "remembered" not in term.row("a/")
        term.press("jl").says("A", "match").press("hjv").says("c/", "2 match").press("jl").says("a", "match")
        assert term.quit() == 1
    assert sorted(recorded()) == [("a", "good"), ("a", "not-good"), ("b", "notices"), ("c", "good"), ("d", "partial")]
    with Terminal(cwd="m") as term:
        remembers(term, {"a/": "NOT good", "b/": "with notices", "c/": "good", "d/": "partial"}).shows(SAME)
        term.press("H").shows("Past checks of a", "Z  NOT good", "Z  good", "all 2 files match")
        term.press(ENTER).hides("Past checks").is_on("a/")


def test_a_mount_that_is_verified_at_once_is_remembered_by_delivery():
    delivery("a"), delivery("b", {"sub/deep/b": "x"}), write("m", {"c/unlisted": "1"})
    with Terminal(cwd="m") as term:
        term.is_on("a/").press("v").says("a/", "2 match").press("v").shows("NOT good").says("c/", "1 no checksum")
        assert term.quit() == 1
    assert sorted(recorded()) == [("a", "good"), ("b", "not-good"), ("m", "not-good")]
    with Terminal(cwd="m") as term:
        remembers(term, {"a/": "good", "b/": "NOT good"}).shows(SAME)


def test_a_look_at_the_top_of_a_delivery_does_not_hide_its_damage():
    verify(delivery("bad", {"sub/deep/b": "x"}), code=1)
    delivery("new"), write("m/whole", with_list({"a": "1"}))
    with Terminal(cwd="m") as term:
        for name in ("bad/", "new/", "whole/"):
            term.is_on(name).press("l").says("a", "match").press("h").is_on(name).press("j")
        term.says("new/", "partly: 1 match").says("whole/", "1 match").hides("so far")
        assert "partly" not in term.row("whole/")
        remembers(term, {"bad/": "NOT good"}).press("gv").says("bad/", "1 mismatch")


def test_a_folder_under_a_damaged_list_is_not_recorded_as_good():
    write("m", {"d/a": "1", "SHA256SUMS": gnu_list({"d/a": "1"}) + "0123  d/lost\n"})
    with Terminal(cwd="m") as term:
        term.is_on("d/").press("v").says("d/", "1 match").quit()
    assert ("d", "partial") in recorded()


def test_a_verdict_that_is_withdrawn_updates_its_record():
    with Terminal(delivery("d")) as term:
        term.shows("is good").until(lambda: recorded() == [("d", "good")])
        write("m/d", {"sub/deep/b": "changed"})
        assert term.quit() == 2
    assert recorded() == [("d", "not-verified")]


def test_a_sign_off_joins_its_check_and_is_kept_when_another_follows():
    with Terminal(delivery("d")) as term:
        term.shows("is good").press("A", DOWN, ENTER, "Ada", ENTER, "late", ENTER, ENTER).shows("gpg key?").press("n")
        term.until(lambda: "by Ada" in sumsight("history").out)
        assert len(recorded()) == 1
        term.press("A", ENTER, "Bo", ENTER, ENTER, ENTER).shows("gpg key?").press("n")
        assert term.quit() == 0
    assert [line.split()[1] for line in sumsight("history").out.splitlines()] == ["accepted", "rejected"]


def test_recording_does_not_make_an_open_folder_around_the_state_folder_look_changed():
    delivery("d")
    with Terminal(cwd="m", env={"XDG_STATE_HOME": str(Path("m/state").absolute())}) as term:
        term.is_on("d/").press("v").says("d/", "2 match").until(Path("m/state/sumsight/history.sqlite").exists)
        assert term.quit() == 0


def test_a_saved_report_is_not_recorded_and_a_damaged_history_is_told_only_on_request(private_home):
    verify(delivery("d"), "-o", "report.jsonl", "--no-history")
    with Terminal("report.jsonl") as term:
        assert term.shows("SAVED REPORT").quit() == 0 and recorded() == []
    write(private_home / ".local/state/sumsight", {"history.sqlite": "noise" * 999})
    with Terminal("m/d") as term:
        assert b"damaged" not in term.shows("is good").raw
        term.press("H").shows("The history cannot be read", "is damaged").press(ESCAPE).hides("cannot be read")
        assert term.quit() == 0
