"""Waivers, sign-off, the export dialog and the help, in the browser."""

import base64
import os
import re
import subprocess
from pathlib import Path

import pytest
from archives import with_list, zip_of
from gpg_home import gpg_home, is_signed
from support import BUILD, gnu_list, sumsight, verify, write
from terminal import DOWN, ENTER, ESCAPE, TAB, Terminal, control

LISTED = {"a.csv": "alpha\n", "stale.csv": "old\n"}
FILES = {"a.csv": "alpha\n", "stale.csv": "new\n", "README": "hello\n", "SHA256SUMS": gnu_list(LISTED)}


@pytest.fixture
def term():
    with Terminal(write("d", FILES)) as terminal:
        yield terminal.shows("NOT good").lists("a.csv", "README", "SHA256SUMS", "stale.csv")


def waive_both(term):
    term.press("gj G w").shows("Waiving README, stale.csv (1 mismatch, 1 no checksum)").press("agreed", ENTER)
    return term.shows("Accepted with 2 exceptions", "(2 waived)", "Waived 2 files")


def clipboard(term):
    term.until(lambda: re.search(rb"\x1b\]52;c;([^\a]*)\a", term.raw))
    return base64.b64decode(re.findall(rb"\x1b\]52;c;([^\a]*)\a", term.raw)[-1]).decode()


def only_report():
    [path] = Path().glob("*.html")
    return path


def test_from_damage_to_a_signed_report():
    with gpg_home() as home, Terminal(write("d", FILES), env={"GNUPGHOME": home}) as term:
        waive_both(term.shows("NOT good")).says("stale.csv", "mismatch, waived").shows(": agreed")
        term.press("A").shows("Accept, with 2 exceptions").press(ENTER, "Operator", ENTER, "March load", ENTER)
        term.shows("The html report goes to").press(ENTER).shows("Sign the report with your gpg key?").press("y")
        term.shows(".html.asc", "Signed off as accepted by")
        assert term.quit() == 0 and b"is good" not in term.raw and "March load" in term.farewell
        assert is_signed(home, only_report())
    page = only_report().read_text()
    assert "Signed off: accepted" in page and "March load" in page and page.count("<b>agreed</b>") == 2
    assert sorted(os.listdir("d")) == sorted(FILES)
    verify("d", "--waivers", code=0)


def test_a_problem_is_viewed_from_the_problems_and_so_is_an_error_page_named_zip():
    page = "<!DOCTYPE html><html><title>403 Forbidden</title>Ask your administrator</html>"
    with Terminal(write("d", {"x.zip": page, "SHA256SUMS": gnu_list({"x.zip": "PK"})})) as term:
        term.shows("error-page").press("n", ENTER).shows("Ask your administrator").press("q").shows("p problems")
        term.press("p", ENTER).shows("Ask your administrator").press("q").lists("x.zip").shows("problems only")


def test_problems_cannot_be_accepted_but_can_be_rejected(term):
    term.press("A").shows("(Accept: it has problems").press(ENTER).shows("It cannot be accepted")
    term.press("A", DOWN, ENTER, ENTER, ENTER, ENTER).shows("gpg key?").press("n").shows("Signed off as rejected")
    assert "Signed off: rejected" in only_report().read_text() and "-rejected-" in only_report().name
    assert term.quit() == 1


def test_one_delivery_on_a_mount_is_signed_off_by_itself():
    files = {"sub/a": "a"}
    write("mount/other", FILES), write("mount/one", files | {"SHA256SUMS": gnu_list(files)})
    with Terminal(cwd="mount") as term:
        term.lists("one/", "other/").press(ENTER).lists("sub/", "SHA256SUMS").press(ENTER).says("a", "match")
        term.shows("Not finished").press("A").shows("> Sign off only one/").press(ENTER).shows(
            "Sign off one", "is good"
        )
        term.press(ENTER, ENTER, ENTER, os.path.abspath("one.html"), ENTER).shows("gpg key?").press("n")
        term.quit()
    assert "The delivery is good: 1 file matches" in only_report().read_text()
    with Terminal(cwd="mount") as term:
        term.until(lambda: "accepted" in term.row("one/"))


def test_a_subfolder_under_a_list_is_not_signed_off_alone():
    with Terminal(write("d", {"sub/a": "a", "SHA256SUMS": gnu_list({"sub/a": "a", "sub/b": "b"})})) as term:
        term.shows("NOT good").press(ENTER).lists("a", "b").press("A").shows("Sign off d")
        assert "only" not in term.text


def test_a_change_before_the_report_stops_the_acceptance():
    files = {"deep/a": "a"}
    with Terminal(write("d", files | {"SHA256SUMS": gnu_list(files)})) as term:
        term.shows("is good").press("A", ENTER, ENTER, ENTER).shows("Write the report to")
        write("d", {"deep/a": "changed"})
        term.press(ENTER).shows("It was not signed off")
    assert os.listdir() == ["d"]


def test_a_waiver_that_was_withdrawn_elsewhere_stops_the_acceptance(term):
    waive_both(term)
    sumsight("waive", "d", "stale.csv", "--withdraw", code=0)
    term.press("A", ENTER, ENTER, ENTER, ENTER).shows("It was not signed off", "NOT good")
    assert os.listdir() == ["d"]


def test_an_archive_that_failed_cannot_be_accepted_from_inside():
    write("d", {"x.zip": zip_of(with_list({"m.csv": "1"})), "SHA256SUMS": gnu_list({"x.zip": "something else"})})
    with Terminal("d") as term:
        term.says("x.zip", "mismatch").press("G", ENTER).says("m.csv", "match").shows("In x.zip")
        term.press("A").shows("(Accept: the archive itself has failed")


def test_a_change_afterwards_ends_the_waiver_and_the_acceptance(term):
    waive_both(term).press("A", ENTER, ENTER, ENTER, ENTER).shows("gpg key?").press("n").shows("Signed off as")
    write("d", {"stale.csv": "newer\n"})
    term.shows("NOT verified").hides("Signed off as").press("Gr").shows("its waiver has lapsed", "NOT good")
    assert term.quit() == 1


def test_the_browser_shows_waivers_and_withdraws_them():
    sumsight("waive", write("d", FILES), ".", "--reason", "from a script", code=0)
    with Terminal("d") as term:
        term.shows("Accepted with 2 exceptions").press("n").shows("There are no unwaived problems")
        term.press("G").shows("from a script", "w withdraw").press("w").shows("Withdraw the waiver of 1 file?")
        term.press("y").shows("NOT good", "1 other file is waived")
    verify("d", "--waivers", code=1)


def test_a_waiver_needs_a_reason_and_a_problem(term):
    term.press("gw").shows("Only a file that has a problem or no checksum can be waived")
    term.press("Gw", " ", ENTER).shows("a waiver needs a reason").press("w", "why", ESCAPE).shows("q quit")
    assert term.quit() == 1 and not sumsight("waive", "d", "--list").out


def test_a_lost_folder_is_waived_as_one_row():
    with Terminal(
        write("d", {"a": "a", "SHA256SUMS": gnu_list({"a": "a"} | {f"q3/{n}": str(n) for n in range(9)})})
    ) as term:
        term.shows("NOT good").press("p").lists("q3/").press("w", "comes next week", ENTER)
        term.shows("Accepted with 9 exceptions").says("q3/", "9 waived")


def test_damaged_waivers_are_reported_and_not_used(private_home):
    write(private_home / ".local/state/sumsight", {"waivers.sqlite": "damaged" * 100})
    with Terminal(write("d", FILES)) as term:
        term.shows("No waiver is shown", "waivers.sqlite").press("j").shows("NOT good")
        assert term.quit() == 1


def test_export_offers_a_report_first_and_a_place_outside(private_home):
    with Terminal(cwd=write("d", FILES), size=(200, 50)) as term:
        term.shows("NOT good").press("e").shows("> html").press(ENTER).shows(f"goes to {private_home}/d-report.html")
        term.press("inside.csv").shows("The csv report goes to", "That is inside the delivery")
        term.press(control("u"), "../ours.md5").shows("The gnu manifest (md5)").hides("inside the delivery")
        term.press(ENTER).shows("has 1 problem").press("y").shows("Exported")
    assert Path("ours.md5").read_text() == sumsight("manifest", "d", "-a", "md5").out


def test_export_shows_a_long_path_whole(term):
    path = "/" + "/".join(f"folder-{n}" for n in range(14)) + "/report.jsonl"
    term.press("e", ENTER, path).shows("The jsonl report").until(lambda: path in "".join(map(str.strip, term.lines)))


def test_the_note_goes_to_the_clipboard(term):
    term.choose("e", "to the clipboard").shows("Copied the note")
    assert "stale.csv" in clipboard(term) and os.getcwd() not in clipboard(term)


def test_the_help_is_filtered_and_runs_the_action(term):
    term.press("?").shows("Look", "Find", "Decide").press("problems only").hides("Decide").press(ENTER)
    term.lists("stale.csv").press("?", "legend").shows("X mismatch", "but not there")
    term.press(control("u"), "zebra").shows("No action has those words").press(ENTER, ESCAPE).lists("stale.csv")


def test_the_help_says_why_an_action_cannot_run(term):
    term.press("?", "waive a").shows("Not now: Only a file that has a problem").press(ENTER).shows("Help: waive a")
    term.press(control("u"), "download").shows("Not now: These files are not on a server")


def run_in_shell(line):
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", line], env=environment, capture_output=True, text=True, cwd="/", check=False)


@pytest.mark.parametrize("name", ["it's $(touch x) *", "bell\a'\\"])
def test_the_command_lines_do_the_same(name):
    with Terminal(write(name, FILES | {"a b": ""}), "--exclude", "a b*") as term:
        term.shows("NOT good").press("?", "problems only").shows("$ sumsight verify").press(TAB)
        checked = run_in_shell(clipboard(term))
        assert checked.returncode == 1 and "a.csv" not in checked.stdout and "1 unlisted" in checked.stdout
        term.press(ESCAPE).hides("Help").press("G?", "waive a", TAB).until(lambda: " waive " in clipboard(term))
        assert "stale.csv (mismatch)" in run_in_shell(clipboard(term)).stdout


def test_the_key_bar_fits_the_view(term):
    def bar():
        return term.lines[-1]

    term.until(lambda: "p problems" in bar() and "waive" not in bar())
    term.press("G").until(lambda: "w waive" in bar()).press(" ").until(lambda: "Esc unmark" in bar())
    term.press(ESCAPE).until(lambda: "unmark" not in bar()).press("p").until(lambda: "Esc back" in bar())
    term.resize(30, 24)
    term.until(lambda: bar().endswith("? help  q quit"))
