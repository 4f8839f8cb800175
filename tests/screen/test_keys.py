"""A test for every key. The last one here fails if the help lists a key that has none."""

import base64
import json
import re
from pathlib import Path

import pytest
from support import SOURCE, digest, gnu_list, sumsight, tool, write
from terminal import (
    BACKSPACE,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    F1,
    HOME,
    LEFT,
    PAGE_DOWN,
    PAGE_UP,
    RIGHT,
    TAB,
    UP,
    Terminal,
    control,
    mouse,
    pasted,
)

TESTED = set()
LISTED = {
    "a.txt": "alpha\n",
    "bad.txt": "right\n",
    "gone.txt": "gone\n",
    "sub/deep.txt": "deep\n",
    "sub/ok.txt": "ok\n",
}
TOP = ["sub/", "a.txt", "bad.txt", "gone.txt", "loose.txt", "SHA256SUMS"]


def key(*labels):
    TESTED.update(labels)
    return lambda test: test


@pytest.fixture
def term():
    files = {**LISTED, "bad.txt": "wrong!\n", "sub/deep.txt": "", "loose.txt": "x" * 5000, ".hidden": "h"}
    del files["gone.txt"]
    with Terminal(write("d", {**files, "SHA256SUMS": gnu_list(LISTED)})) as terminal:
        yield terminal.shows("NOT good").lists(*TOP)


@pytest.fixture
def long():
    files = {f"file{n}": str(n) for n in range(1, 101)}
    with Terminal(write("d", {**files, "SHA256SUMS": gnu_list(files)})) as terminal:
        yield terminal.shows("is good").is_on("file1")


@key("j", "k")
@pytest.mark.parametrize("down, up", [("j", "k"), (DOWN, UP)])
def test_rows(long, down, up):
    long.press(down * 20).is_on("file21").press(up).is_on("file20").press(up * 30).is_on("file1")


@key("PgDn", "PgUp")
@pytest.mark.parametrize("down, up", [(PAGE_DOWN, PAGE_UP), (control("f"), control("b")), (control("d"), control("u"))])
def test_pages(long, down, up):
    long.press(down).is_on("file13").press(down).is_on("file25").press(up).is_on("file13")


@key("g", "G")
@pytest.mark.parametrize("last, first", [("G", "g"), (END, HOME)])
def test_ends(long, last, first):
    long.press(last).is_on("SHA256SUMS").shows("file100", "101/101").press(first).is_on("file1")


@key("Enter", "l", "h")
@pytest.mark.parametrize("into, out", [("l", "h"), (RIGHT, LEFT), (ENTER, BACKSPACE)])
def test_into_a_folder_and_out(term, into, out):
    term.press(into).lists("deep.txt", "ok.txt").says("ok.txt", "match").press(out).lists(*TOP).is_on("sub/")


def test_above_the_delivery_and_back(term):
    term.press("h").lists("d/").press("l").lists(*TOP).shows("NOT good")


@key("o")
def test_go_to_a_typed_path_with_completion(term):
    write("elsewhere/inner", {"x.txt": "x", "x.txt.md5": digest("x", "md5")})
    term.press("o", "../else", TAB).shows("../elsewhere/").press(TAB).shows("../elsewhere/inner/")
    term.press(ENTER).says("x.txt", "match")
    term.press("o", "/no/such/place", ENTER).shows("cannot open /no/such/place").says("x.txt", "match")


@key("m")
def test_mount_picker(term):
    term.press("m").shows("Mounted file systems").until(lambda: re.search(r"B free +\w+ +/", term.text))
    first = re.search(r"│ >.* (/\S*) +│", term.text)
    term.press(ENTER).until(lambda: term.lines[0].split()[1] == first[1])


@key("p")
def test_problems_of_the_whole_tree(term):
    term.press("p").lists("sub/deep.txt", "bad.txt", "gone.txt").shows("problems only")
    term.press("p").lists(*TOP).press("pl").lists("deep.txt", "ok.txt")


@key("u")
def test_problems_with_the_files_that_have_no_checksum(term):
    term.press("u").lists("sub/deep.txt", ".hidden", "bad.txt", "gone.txt", "loose.txt").shows("2 files with no")
    term.press("u").lists("sub/deep.txt", "bad.txt", "gone.txt")


@key("n", "N")
def test_next_and_previous_problem(term):
    term.press("n").is_on("deep.txt").press("n").is_on("bad.txt").press("n").is_on("gone.txt")
    term.press("n").is_on("deep.txt").press("N").is_on("gone.txt")


@key("/", "Esc")
def test_filter_as_you_type(term):
    term.press("/", "O").lists("gone.txt", "loose.txt").press("o").lists("loose.txt")
    term.press(ENTER).shows("/Oo", "q quit").press(ESCAPE).lists(*TOP)
    term.press("/", "zzz").shows("Tab searches the whole tree").press(ESCAPE).lists(*TOP)


@key("s")
def test_sort(term):
    term.press("j", "s").until(lambda: term.names[:2] == ["loose.txt", "SHA256SUMS"]).is_on("a.txt")
    term.press("s").lists("sub/", "bad.txt", "gone.txt", "loose.txt", "a.txt", "SHA256SUMS").press("s").lists(*TOP)


@key(".")
def test_hidden_files(term):
    term.shows("1 hidden").press(".").says(".hidden", "no checksum").press(".").lists(*TOP)


@key("i")
def test_details(term):
    term.press("jj", "i").shows("Details", "bad.txt, 7 bytes", digest("right\n"), digest("wrong!\n"))
    term.press("x").hides("Details")


@key("H")
def test_history(term):
    """test_history.py has more."""
    term.until(lambda: sumsight("history").out).press("H").shows("Past checks of sub", "in a check of d")
    term.press(ENTER, "jH").shows("Past checks of d", "Z  NOT good")


@key("I")
def test_scope_and_notices():
    files = {"Prices": "1", "bad": "2"}
    listed = write("d", {**files, "bad": "x", "SHA256SUMS": gnu_list({"prices": "1", "bad": "2"})})
    with Terminal(listed, "--exclude", "bad") as term:
        term.shows("No damage in the 1 file read.", "2 notices (I)", "notice: the letter case differs")
        term.press("I").shows(
            "Scope and notices", "Options: --exclude bad", "excluded: --exclude bad left out 1 listed"
        )
        assert term.press("x").quit() == 0
        assert "listed file: bad [excluded]" in term.farewell and "good" not in term.farewell


@key("Space")
def test_marks(term):
    term.press("j  ").shows("2 marked").until(lambda: term.row("a.txt").startswith(" *"))
    term.press("k ").shows("1 marked").press(ESCAPE).hides("marked")


@key("v")
def test_with_no_path_only_the_folder_on_screen_is_read_until_v():
    files = {"a": "a", "sub/inner/b": "b"}
    with Terminal(cwd=write("d", {**files, "sub/inner/b": "damaged", "SHA256SUMS": gnu_list(files)})) as term:
        term.says("a", "match").shows("Not finished: 1 file matches.", "(sub)", "0 mismatch")
        term.press("v").says("sub/", "1 mismatch").shows("NOT good")
        assert term.quit() == 1


@key("r")
def test_verify_again_rereads_files_and_sidecars(term):
    write("d", {**LISTED, "more.md5": gnu_list({"loose.txt": "x" * 5000, ".hidden": "h"}, "md5")})
    term.press("rr").shows("The delivery is good: all 7 files match")
    assert term.quit() == 0


def test_verify_again_reads_only_the_marks(term):
    write("d", {"bad.txt": LISTED["bad.txt"]})
    term.press("jj r").says("bad.txt", "match").shows("NOT good").choose("e", "can open again").press("../r", ENTER)
    term.shows("Exported")
    assert json.loads(Path("r").read_text().splitlines()[-1])["summary"]["bytes_read"] == len(LISTED["bad.txt"])


@key("a")
def test_another_algorithm(term):
    term.press("j ka").shows("Hash with").press("j", ENTER).shows("Hashing 1 file", digest("alpha\n", "sha1"))


@key("w", "A")
def test_waiving_and_signing_off(term):
    """test_deciding.py has more."""
    term.press("jjw", "known", ENTER).says("bad.txt", "mismatch, waived").shows("Waived 1 file")
    term.press("A").shows("Sign off d")


@key("e")
def test_export_asks_about_problems_and_before_replacing(term):
    before = Path("d/SHA256SUMS").read_bytes()
    term.choose("e", "sha256sum -c").press("SHA256SUMS", ENTER).shows("has 3 problems").press("y")
    term.shows("SHA256SUMS exists. Replace it?").press(ENTER).shows("q quit")
    assert Path("d/SHA256SUMS").read_bytes() == before
    term.choose("e", "sha256sum -c").press("../ours", ENTER, "y").shows("Exported 7 files")
    assert Path("ours").read_bytes() == sumsight("manifest", "d").raw
    tool("sha256sum", "--strict", "-c", "../ours", cwd="d")
    term.press("j ").choose("e", "sha256sum -c").press("../ours", ENTER).shows("Replace it?").press("y").shows(
        "Exported 1 file"
    )
    assert Path("ours").read_text() == gnu_list({"a.txt": "alpha\n"})


@pytest.mark.parametrize(
    "item, mark", [("for people", "<h1"), ("report for spread", "path,status,"), ("open again", '"status":"missing"')]
)
def test_export_reports(term, item, mark):
    term.choose("e", item).press("../report", ENTER).shows("Exported 7 files")
    assert mark in Path("report").read_text() and "sub/deep.txt" in Path("report").read_text()


def test_export_to_a_place_that_cannot_be_written(term):
    term.choose("e", "sha256sum -c").press("/proc/nothing/here", ENTER, "y").shows(
        "cannot write /proc/nothing/here"
    ).lists(*TOP)


@key("=")
@pytest.mark.parametrize("wrap", [pasted, lambda text: f"={text}{ENTER}"])
def test_check_a_digest(term, wrap):
    right = digest("x" * 5000, "md5")
    term.press("jjjj", wrap(":".join(re.findall("..", right.upper())))).says("loose.txt", "match")
    wrong = right[:5] + ("0" if right[5] != "0" else "1") + right[6:]
    term.press(wrap(wrong)).says("loose.txt", "mismatch").shows("md5 from the digest you gave", right, wrong)
    y = next(y for y, line in enumerate(term.lines) if right in line)
    start = term.lines[y].index(right)
    assert [x - start for x in range(80) if term.screen.buffer[y][x].underscore] == [5]
    sha = base64.b64encode(bytes.fromhex(digest("x" * 5000))).decode()
    term.press(wrap(f"sha256:{sha}")).says("loose.txt", "match")


@pytest.mark.parametrize("text", ["{}  sub/ok.txt", "SHA256 (/out/sub/ok.txt) = {}", "The digest of sub/ok.txt is {}"])
def test_a_pasted_line_is_checked_against_the_file_that_it_names(term, text):
    term.press("j", pasted(text.format(digest("other")))).is_on("ok.txt").says("ok.txt", "mismatch")
    term.press("h").says("a.txt", "match").press("j", pasted(f"{digest('other')}  elsewhere.txt"))
    term.shows("elsewhere.txt is not here").says("a.txt", "match")


def test_a_report_shows_the_failing_digest_before_a_pasted_one(term):
    term.press("jj", pasted(digest("wrong!\n"))).shows("digest you gave")
    term.choose("e", "for people").press("../r", ENTER).shows("Exported")
    row = next(line for line in Path("r").read_text().splitlines() if "<td class=path>bad.txt" in line)
    assert row.index(digest("right\n")) < row.index(digest("wrong!\n")) < row.index("from the digest you gave")


def test_a_paste_is_never_run_as_keys(term):
    term.press(pasted("qqq jjj")).shows("That is not a digest").is_on("sub/")


@key("y")
def test_copy(term):
    term.press("jy").shows("Copied the sha256")
    assert b"\x1b]52;c;" + base64.b64encode(digest("alpha\n").encode()) + b"\a" in term.raw


@key("c")
def test_checksum_file_kept_elsewhere(term):
    write(".", {"mail.txt": gnu_list({"loose.txt": "x" * 5000}, "md5")})
    term.press("c", "../mail.txt", ENTER).says("loose.txt", "match")
    term.press("c", "../absent", ENTER).shows("is not a file")


@key("X")
def test_set_a_checksum_file_aside_and_take_it_back(term):
    term.press("X").shows("Put the cursor on a checksum file").press("GX").says("SHA256SUMS", "set aside")
    term.says("bad.txt", "no checksum").is_on("SHA256SUMS").press("X").says("bad.txt", "mismatch")


@key("T")
def test_columns_can_be_typed_for_a_file_that_shows_none(term):
    """test_list_columns.py has the menus."""
    term.is_on("sub/").press("T").shows("Put the cursor on the table")
    term.says("a.txt", "match").press("jT").shows("Columns (path=KEY").press("path=x,md5=y", ENTER)
    term.shows("Now with --columns path=x,md5=y").says("a.txt", "match")


@key("b", "U")
def test_lists_are_compared_and_refreshed_only_where_there_are_some(term):
    """test_list_changes.py has the dialogs."""
    term.is_on("sub/").press("b").shows("Mark two checksum files").press("U").shows("Put the cursor on a checksum")


@key("K")
def test_a_keyring_that_cannot_be_read(term):
    """test_finding.py checks signatures."""
    term.press("K", "../absent", ENTER).shows("cannot read the keyring").says("a.txt", "match")


@key("R")
def test_a_resend_takes_the_place_of_a_damaged_file(term):
    """test_resend.py has the rest."""
    write("again", {"bad.txt": LISTED["bad.txt"]})
    term.press("R", "../again", ENTER).says("bad.txt", "match, resent").says("gone.txt", "missing")


@key("D")
def test_deep_is_in_the_title(term):
    term.press("D").until(lambda: "  deep" in term.lines[0]).press("D").until(lambda: "  deep" not in term.lines[0])


@key("C")
def test_compare(term):
    write("source", {"a.txt": "alpha\n", "bad.txt": "wrong?\n", "only": "1"})
    term.press("C", "../source", ENTER).shows("The copy is NOT good").says("only", "missing").says("a.txt", "match")
    term.says("loose.txt", "not in source").press("jj").shows("offset 5")


@key("t", "d")
def test_row_dialogs():
    with Terminal(write("d", {"1.csv": "id,v\n1,a\n2,b\n", "2.csv": "id,v\n1,a\n2,c\n"})) as term:
        term.says("1.csv", "no checksum").says("2.csv", "no checksum")
        term.press("t").shows(digest("1a", "md5")).press("q", "  d").shows("Tick the fields that identify a row")
        term.press(" ").shows("0 new, 1 changed, 0 deleted, 1 unchanged")


@key("S")
def test_sample(long):
    long.press("S", "10 7", ENTER).shows("Sample (seed 7): no damage in 10 of 100 files", "90 skipped")
    long.press("S", "all", ENTER).shows("The delivery is good")


@key("L")
def test_record_in_a_feed(term, private_home):
    term.press("L").shows("Record 2 matching files in feed:").press("acme", ENTER).shows("Create one?").press("n")
    term.hides("Create one?")
    assert not (private_home / ".local/share").exists()
    term.press("L", ENTER).shows("Create one?").press("y").shows("Recorded 2 files in feed acme")
    term.says("a.txt", "match taken: acme").press("j").shows("Taken by feed acme as a.txt on 20")
    assert "taken" not in term.row("bad.txt")
    assert "sub/ok.txt" in sumsight("ledger", "list", code=0).out
    term.press("L", ENTER).shows("Recorded 0 files in feed acme; it had 2 already")


@key("P")
def test_pause():
    content = bytes(2 << 20)
    with Terminal(write("d", {"f": content, "f.sha256": digest(content)}), "--bwlimit", "1M") as term:
        term.shows("1 pending").press("P").shows("Paused").says("f", "pending")
        term.press("P").shows("is good")


@key("M")
def test_mouse(long):
    long.press(mouse(0, 6)).is_on("file5").press(mouse(65, 6)).is_on("file8").press(mouse(64, 6)).is_on("file5")
    long.press("M").shows("The mouse selects text")
    assert long.raw.rfind(b"1000l") > long.raw.rfind(b"1000h")


@key("V", "|", "!", "z")
def test_looking_at_files(term):
    """test_viewer.py has the rest of what these keys do."""
    term.press("z").shows("at least 140 columns").press("|").shows("no file to read")
    term.press("j", "V").shows("a.txt, as listed in SHA256SUMS").press("q").is_on("a.txt")


@key("^L")
def test_redraw(term):
    term.screen.reset()
    term.press(control("l")).lists(*TOP)


@key("q")
def test_quit(term):
    assert term.quit() == 1
    assert "2 match, 2 mismatch, 1 missing, 2 unlisted; 0 files left unread" in term.farewell


@key("f", "F")
@pytest.mark.parametrize("download_key", ["f", "F"])
def test_downloading_is_only_for_servers(term, download_key):
    """test_servers.py has what the keys do there."""
    assert "download" not in term.lines[-1]
    term.press(download_key).shows("These files are not on a server")


@key("Y", "x", "J")
def test_copying_says_what_it_needs(term):
    """test_copy.py has what the keys do."""
    term.press("J").shows("Nothing has been copied yet").press("x").shows("Mending needs a comparison")
    term.press("jjj Y").shows("None of the marked files is here")


@key("?")
@pytest.mark.parametrize("help_key", ["?", F1])
def test_every_key_in_the_help_is_tested_and_in_the_manual(term, help_key):
    term.press(help_key).shows("Help (type a word", "Type to filter").press(ESCAPE).hides("Type to filter")
    with Terminal("d", size=(80, 100)) as tall:
        tall.press(help_key).shows("Legend")
        inside = [line.partition("│ ")[2] for line in tall.lines]
    actions = inside[: next(n for n, line in enumerate(inside) if line.startswith("Legend"))]
    labels = {line[2:].split()[0] for line in actions if line[:2] in ("  ", "> ")}
    assert labels == TESTED
    manual = (SOURCE / "assets/docs/browser.md").read_text()
    assert not [label for label in labels if f"`{label}`" not in manual]
