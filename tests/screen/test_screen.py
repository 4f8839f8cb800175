"""What the browser shows, on every kind of terminal, and how it ends."""

import itertools
import os
import re
import resource
import shutil
import signal
import zlib
from pathlib import Path

import pytest
from support import SOURCE, THREAD_SANITIZED, digest, gnu_list, sumsight, verify, wait_until, write
from terminal import ENTER, Screen, Stream, Terminal

DEMO = SOURCE / "assets/demo"


def endless_delivery():
    write("d", {"small": "s", "SHA256SUMS": gnu_list({"huge": "", "small": "s"})})
    write("d", {"huge": ""})
    os.truncate("d/huge", 200 << 30)
    return "d"


def test_every_verdict_has_a_word_and_a_colour():
    with Terminal(DEMO) as term:
        term.shows("NOT good", "7 match  2 mismatch  1 missing  1 no checksum  1 error")
        term.until(lambda: re.search(r"history.zip +132 B  HTML document +mismatch error-page", term.text))
        term.says("q1/", "3 match").says("west.csv", "missing").says("prices.csv.md5", "error")
        term.says("notes.txt", "no checksum").says("SHA256SUMS", "checksum file")
        colours = {term.cell(word).fg for word in ("7 match", "2 mismatch", "1 missing", "1 no checksum", "1 error")}
        assert len(colours) == 5 and "default" not in colours
        assert re.fullmatch(r" █{60,}X+\?!▒", term.lines[20]) and len(term.lines[20]) == 79


def test_the_detail_pane_says_what_was_expected_where_and_why_it_failed():
    listed = re.search(r"(\w+)  south.csv", (DEMO / "SHA256SUMS").read_text())[1]
    with Terminal(DEMO) as term:
        term.shows("NOT good").press("/south", ENTER).shows(f"expected  {listed}", "sha256 from SHA256SUMS, line 6")
        term.shows(f"actual    {digest((DEMO / 'south.csv').read_bytes())}", "matches once CRLF is turned back")


def test_a_file_with_no_checksum_gets_a_sha256():
    with Terminal(write("d", {"f": "content"})) as term:
        term.shows("Nothing was verified", digest("content"))
        assert term.quit() == 3


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "vt100"}])
def test_without_colour(env):
    with Terminal(DEMO, env=env) as term:
        term.shows("NOT good").says("west.csv", "missing")
        assert {cell.fg for line in term.screen.buffer.values() for cell in line.values()} == {"default"}


def test_eight_colours_on_the_terminals_own_background():
    with Terminal(DEMO, env={"TERM": "xterm"}) as term:
        term.shows("NOT good")
        assert (term.cell("7 match").fg, term.cell("2 mismatch").fg) == ("green", "red")
        assert {cell.bg for line in term.screen.buffer.values() for cell in line.values()} == {"default"}


def test_ascii_locale():
    with Terminal(write("d", {"café": "c", "MD5SUMS": gnu_list({"café": "c"}, "md5")}), env={"LANG": "C"}) as term:
        term.shows("is good", "####").says("caf\\u00e9", "match")
        assert term.raw.isascii()


def test_wide_long_and_hostile_names_keep_to_their_column():
    names = [
        "日本語のファイル.csv",
        "長" * 80,
        "e\u0301.txt",
        "x" * 200,
        "\x1b]0;owned\a\x1b[2J",
        os.fsdecode(b"\xff\x9b"),
    ]
    with Terminal(write("d", dict.fromkeys(names, "1"))) as term:
        term.shows("Nothing was verified", "日本語のファイル.csv", "\\x1b]0;owned\\x07\\x1b[2J", "\\xff\\x9b", "長…長")
        assert {"".join(term.screen.buffer[y][x].data for x in range(58, 69)) for y in range(2, 8)} == {"no checksum"}
        assert term.screen.title == ""


def test_resizing_down_to_nothing_and_back():
    with Terminal(DEMO) as term:
        term.shows("NOT good")
        for size in [(140, 45), (40, 10), (20, 5), (3, 2), (1, 1)]:
            seen = len(term.raw)
            term.resize(*size)
            term.until(lambda seen=seen: b"\x1b[2J" in term.raw[seen:])
        term.press("?x", "\b?", "ix", "eq")
        term.resize(100, 30)
        term.until(lambda: "q quit" in term.lines[29]).says("west.csv", "missing")


def test_a_frame_is_shown_whole_however_its_bytes_arrive():
    with Terminal(write("d", {"first": "1", "second": "2"})) as term:
        term.shows("Nothing was verified").press("j").is_on("second").press("k").is_on("first")
        sent, term.screen = term.raw, Screen(80, 24)
        stream, cursors = Stream(term.screen), []
        for byte in sent:
            term.screen.dirty.clear()
            stream.feed(bytes([byte]))
            if term.screen.dirty and term.current:
                assert f" {term.current} " in term.lines[14], term.text
                cursors.append(term.current)
        assert [name for name, _ in itertools.groupby(cursors)] == ["first", "second", "first"]


def test_progress_rate_and_time_left_then_q_in_the_middle_of_a_huge_file():
    with Terminal(endless_delivery(), "--bwlimit", "100M") as term:
        term.says("small", "match").says("huge", "reading")
        term.until(lambda: re.search(r"0%  [\d.]+ \w+ of 200.0 GiB  [\d.]+ \w+/s  [\d:]+ left", term.text))
        term.press("e", ENTER, "../m", ENTER).shows("is not finished").press("n")
        assert term.quit() == 3
        assert "1 match" in term.farewell and "1 file left unread" in term.farewell


def test_what_is_on_screen_is_read_first():
    files = {f"f{n:04}": f"{n:16384}" for n in range(3000)}
    with Terminal(write("d", {**files, "SHA256SUMS": gnu_list(files)}), "--bwlimit", "2M") as term:
        term.says("f0000", "match").press("G").says("f2999", "match")
        assert int(re.search(r"([\d,]+) pending", term.text)[1].replace(",", "")) > 1000


@pytest.mark.parametrize("number", ["INT", "TERM", "HUP", "SEGV", "BUS", "ABRT", "USR1", "XCPU"])
def test_a_signal_gives_the_terminal_back(number):
    if THREAD_SANITIZED and number in ("SEGV", "BUS", "ABRT"):
        pytest.skip("the thread sanitizer fails its own checks if one of these reaches a thread that starts or ends")
    number, quiet = signal.Signals[f"SIG{number}"], "handle_segv=0:handle_sigbus=0:halt_on_error=1"
    with Terminal(DEMO, env={"ASAN_OPTIONS": quiet, "TSAN_OPTIONS": quiet}) as term:
        resource.prlimit(term.process.pid, resource.RLIMIT_CORE, (0, 0))
        term.shows("NOT good").process.send_signal(number)
        assert term.ended() == -number


def test_a_file_that_changes_loses_its_verdict():
    with Terminal(write("d", {"f": "one", "f.sha256": digest("one")})) as term:
        term.shows("is good").says("f", "match")
        write("d", {"f": "two"})
        term.press("k").says("f", "error").shows("it has changed since it was read")
        assert term.quit() == 2


def test_a_folder_that_vanishes():
    with Terminal(cwd=write("d", {"sub/f": "1", "a": "a", "a.sha256": digest("a")})) as term:
        term.says("a", "match")
        shutil.rmtree("d/sub")
        term.press("l").shows("the folder cannot be listed").press("h").says("a", "match")


def test_lists_in_the_folders_that_it_came_through_count():
    with Terminal(cwd=write("d", {"a/b/f": "1", "SHA256SUMS": gnu_list({"a/b/f": "1"})})) as term:
        term.is_on("a/").press("l").is_on("b/").press("l").says("f", "match")


def test_a_saved_report_is_marked_as_such():
    verify(DEMO, "-o", "report.jsonl", code=1)
    with Terminal("report.jsonl") as term:
        term.shows("SAVED REPORT", "NOT good").says("south.csv", "mismatch").press("r").shows("nothing can be read")
        term.press("l").says("east.csv", "match")
        assert term.quit() == 1


def test_it_offers_to_resume(private_home):
    with Terminal(endless_delivery(), "--bwlimit", "10M") as term:
        term.until(lambda: any(b"sha256" in path.read_bytes() for path in private_home.rglob("*.journal")))
    with Terminal("d", "--bwlimit", "10M") as term:
        term.shows("Resume it?").press("y").says("small", "match").press("G").shows("by an earlier run")
    with Terminal("d", "--bwlimit", "10M") as term:
        term.shows("Resume it?").press("n").says("small", "match").press("G").shows(digest("s"))
        assert "earlier run" not in term.text


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it reads the numbers of system calls")
def test_when_idle_it_waits_with_no_time_limit():
    def waits_for_good(pid):
        call = Path(f"/proc/{pid}/syscall").read_text().split()
        return call[0] == "7" and call[3].endswith("ffffffff")  # poll(fds, count, -1)

    with Terminal(DEMO) as term:
        term.shows("NOT good", "HTML document")
        wait_until(lambda: waits_for_good(term.process.pid))


def test_batch_commands_show_progress_on_a_terminal():
    with Terminal("verify", endless_delivery(), "--bwlimit", "100M") as term:
        term.until(lambda: re.search(r"of 200.0 GiB .*/s .* left", term.text))


def test_content_that_the_ledger_has_seen_is_marked_under_any_name_and_list():
    sumsight(
        "ledger", "import", write("old", {"jan.csv": "1", "feb.csv": "2"}), "--feed", "acme", "--ledger", "l", code=0
    )
    files = {"renamed": "1", "by-crc": "2", "by-crc.crc32": f"{zlib.crc32(b'2'):08x}", "new": "3"}
    with Terminal(write("d", files), "--ledger", "l", size=(120, 30)) as term:
        term.says("renamed", "no checksum taken: acme").says("by-crc", "match taken: acme").shows("as feb.csv")
        assert term.row("new").endswith("no checksum")
