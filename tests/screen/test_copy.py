"""Y copies, J stops a copy or shows its result, and x mends from a comparison."""

import os
import re
from pathlib import Path

from archives import tar_gz_of, with_list, zip_of
from served import served
from support import digest, gnu_list, write
from terminal import DOWN, ENTER, ESCAPE, TAB, Terminal, pasted

FILES = {"a.txt": "alpha\n", "b.txt": "beta\n", "sub/c.txt": "gamma\n"}
DELIVERY = FILES | {"SHA256SUMS": gnu_list(FILES)}


def content_of(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def replaced_in(folder):
    (kept,) = Path(folder, ".sumsight-replaced").iterdir()
    return content_of(kept)


def unwrapped(text):
    return "".join(text.replace("│", "").split())


def ends_with(term, *texts):
    """Waits for the dialog with the result. Where its lines wrap depends on the length of the paths."""
    term.shows("any other key closes")
    return term.until(lambda: all(unwrapped(text) in unwrapped(term.text) for text in texts))


def test_a_folder_goes_to_two_places_after_a_refusal():
    os.mkdir("first")
    with Terminal(write("d", DELIVERY)) as term:
        term.shows("is good", "Y copy").press("Y").shows("4 files, ").press("inside", ENTER)
        ends_with(term, "Refused", "outside it.").press(ENTER)
        term.press("Y", "../fi", TAB).shows("into: ../first/").press(DOWN, "../second", ENTER)
        ends_with(term, "The copy is good: all 3 files match.").press(ENTER).hides("The copy is good")
        assert term.quit() == 0 and "second: 4 copied and read back" in term.farewell
    assert content_of("first") == content_of("second") == content_of("d") == DELIVERY


def test_marks_are_copied_and_what_differs_is_repaired_on_request():
    write("to", {"a.txt": "other\n"})
    with Terminal(write("d", DELIVERY)) as term:
        term.shows("is good").press("  Y").shows("2 marked rows", "2 files, 12 B").press("../to", ENTER)
        ends_with(term, "The copy is NOT good", "mismatch  a.txt: the copy is bad", "x repairs")
        assert content_of("to") == {"a.txt": "other\n", "sub/c.txt": "gamma\n"}
        term.press("x").shows("Replace 1 file").press("y")
        assert ends_with(term, "No damage in the 2 files read", "1 replaced").press(ENTER).quit() == 0
    assert Path("to/a.txt").read_text() == "alpha\n" and replaced_in("to") == {"a.txt": "other\n"}


def test_what_only_the_browser_knows_keeps_a_copy_from_being_good():
    with Terminal(write("d", FILES | {"SHA256SUMS": gnu_list(FILES | {"lost": "1", "unmarked": "2"})})) as term:
        term.shows("3 match").press("j", pasted(digest("else"))).says("a.txt", "mismatch").press(" j Y../to", ENTER)
        ends_with(term, "The copy is NOT good: 1 file differs, 1 is missing.", "mismatch  a.txt", "missing  lost")


def test_a_pasted_list_judges_the_copy():
    with Terminal(write("d", FILES)) as term:
        term.shows("Nothing was verified").press(pasted(gnu_list(FILES))).shows("is good").press("Y../to", ENTER)
        assert "vouches" not in ends_with(term, "The copy is good: all 3 files match.").text


def test_a_copy_out_of_an_archive_into_the_folder_around_it():
    write("d", {"drop.zip": zip_of(with_list(FILES))})
    write("d", {"drop.zip.md5": gnu_list({"drop.zip": "other"}, "md5")})
    with Terminal("d") as term:
        term.says("drop.zip", "mismatch").press(ENTER).shows("In drop.zip", "3 match").press("Yd/out", ENTER)
        ends_with(term, "No damage in the 3 files read", "verdict is mismatch").press(ENTER, "h")
        term.says("out/", "3 match")
    assert content_of("d/out").items() > FILES.items()


def test_a_copy_from_a_server_needs_no_other_download():
    with served("ftp") as server:
        server.put(DELIVERY)
        with Terminal(server.url, *server.options) as term:
            term.says("a.txt", "not downloaded").press("Yto", ENTER)
            assert ends_with(term, "The copy is good").press(ENTER).quit() == 0
    assert content_of("to") == DELIVERY


def test_stopping_and_quitting_ask_and_leave_no_staged_files():
    def is_writing():
        return re.search(r"Copying: .* of 4.8 MiB.*J stops", term.text)

    files = {"big": "x" * 5_000_000}
    with Terminal(write("d", files | {"SHA256SUMS": gnu_list(files)}), "--bwlimit", "200k") as term:
        term.says("SHA256SUMS", "checksum file").press("Y../to", ENTER).until(is_writing)
        term.press("Y").shows("One copy runs at a time").press("J").shows("Stop the copy?").press("y")
        ends_with(term, "It was stopped", "not reached").press(ENTER, "Y../to", ENTER).until(is_writing)
        term.press("q").shows("and quit?").press("n").hides("and quit?").press("qy")
        assert term.ended() in (2, 3) and "not reached" in term.farewell
    assert set(os.listdir("to")) <= {"SHA256SUMS"}


def test_a_stalled_source_holds_up_neither_the_keys_nor_leaving(mount):
    with Terminal(mount(write("d", DELIVERY))) as term:
        try:
            term.shows("is good")
            write(".", {"stall": ""})
            term.press("Y", os.path.abspath("to"), ENTER).shows("Copying").press("qy").shows("q leaves at once")
            term.press("q").until(lambda: "The copy was not finished" in term.farewell)
        finally:
            write(".", {"wake": ""})
        assert term.ended() == 3


def test_the_marked_problems_are_mended_and_then_all():
    write("source", DELIVERY)
    os.mkdir("source/empty")
    os.symlink("sub", "source/link")
    write("d", {"SHA256SUMS": gnu_list(FILES), "a.txt": "ALPHA\n", "b.txt": "", "own": "mine"})
    with Terminal("d", "--allow-unlisted") as term:
        term.shows("NOT good").press("x").shows("needs a comparison").press("C../source", ENTER).shows("x mend")
        term.press("/a.t", ENTER).lists("a.txt").press(" x").shows("Replace 1 file and copy 0 missing?").press("y")
        term.says("a.txt", "match").says("b.txt", "mismatch").shows("NOT good").press("x")
        term.shows("Replace 1 file, copy 1 missing, and make 2 folders or links?", "are kept in").press("y")
        term.shows("5 match  0 mismatch  0 missing", "No damage found").press(ESCAPE).hides("comparing")
        assert term.shows("No damage found").quit() == 0
    assert content_of("d").items() > (DELIVERY | {"own": "mine"}).items()
    assert os.readlink("d/link") == "sub" and Path("d/empty").is_dir()


def test_a_bad_source_in_an_archive_replaces_no_file_that_matches_a_given_list():
    write(".", {"source.tar.gz": tar_gz_of(FILES | {"a.txt": "ALPHA\n"}), "list.sha256": gnu_list(FILES)})
    with Terminal(write("d", FILES | {"b.txt": ""}), "--sums", "list.sha256") as term:
        term.shows("NOT good").press("C../source.tar.gz/", ENTER).shows("x mend").press("x")
        term.shows("Replace 2 files", "1 of the files matches a checksum file").press("y")
        ends_with(term, "NOT good", "1 replaced", "matches the list").press(ENTER).says("b.txt", "match")
        assert term.says("a.txt", "mismatch").quit() == 1
    assert content_of("d").items() > FILES.items() and replaced_in("d") == {"b.txt": ""}


def test_a_file_behind_a_link_is_mended_by_its_real_path_from_a_server():
    write("d", FILES | {"sub/c.txt": "GAMMA\n"})
    os.symlink("sub", "d/link")
    with served("sftp") as server:
        server.put(FILES)
        os.symlink("sub", server.folder / "link")
        with Terminal("d", *server.options) as term:
            term.shows("Nothing was verified").press("C", server.url, ENTER)
            term.shows("x mend").press("x").shows("Replace 1 file and copy 0").press("y").shows("Mended", "4 match")
    assert os.readlink("d/link") == "sub" and replaced_in("d") == {"sub/c.txt": "GAMMA\n"}
