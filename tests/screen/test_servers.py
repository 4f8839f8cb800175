"""Browsing a server, which downloads data only when it is asked to."""

import gzip
import json
import os
import random
import threading
import zlib
from contextlib import ExitStack
from pathlib import Path

import pytest
from archives import tar_gz_of, with_list, zip_of
from intake.servers import listening
from served import served
from support import digest, gnu_list, sumsight, write
from terminal import DOWN, ENTER, ESCAPE, Terminal, pasted

SIZE = 300_000
FILES = {name: random.Random(name).randbytes(SIZE) for name in ("a.bin", "b.bin", "sub/c.bin")}


@pytest.fixture(params=["sftp", "ftp"])
def any_server(request):
    with served(request.param) as server:
        yield server


@pytest.fixture
def server():
    with served("ftp") as server:
        yield server


def browse(server, path="", *options):
    return Terminal(server.url + path, *server.options, *options, size=(120, 24))


def files_downloaded(server):
    return server.relay.received // SIZE


def test_only_lists_are_downloaded_until_a_key_asks_for_more(any_server):
    server, listed = any_server, {**FILES, "gone.bin": "x", "short.bin": FILES["a.bin"] + b"!"}
    rows = "".join(f"{name},{len(content)},{digest(content)}\n" for name, content in listed.items())
    server.put(
        {**FILES, "short.bin": FILES["a.bin"], "z.bin": FILES["b.bin"], "manifest.csv": f"path,size,sha256\n{rows}"}
    )
    with browse(server) as term:
        term.says("gone.bin", "missing").says("short.bin", "mismatch").says("a.bin", "not downloaded")
        term.shows("3 not downloaded", "f download  F all", "NOT good", server.url)
        term.press("jjjjj", "v", "r").shows("NOT good").press("g", ENTER).says("c.bin", "not downloaded").press("h")
        term.is_on("sub/").press(DOWN).shows("f downloads and verifies it")
        assert files_downloaded(server) == 0
        term.press("f").says("a.bin", "match").shows("NOT good")
        assert files_downloaded(server) == 1
        term.press("g", " ", DOWN, " ", "f").says("sub/", "1 match").says("b.bin", "match").shows("NOT good")
        assert files_downloaded(server) == 3
        term.press("F", "G").shows(digest(FILES["b.bin"]))
        assert term.quit() == 1


def test_it_is_good_only_once_everything_is_downloaded(any_server):
    with browse(any_server.put(with_list(FILES)), "/") as term:
        term.shows("Not finished: 0 files match. Not checked: 3 files left unread")
        term.press(DOWN, "f").shows("Not finished: 1 file matches").choose("e", "can open again").press(ENTER, "y")
        term.shows("Exported 3 files")
        assert b"is good" not in term.raw and files_downloaded(any_server) == 1
        term.press("F").shows("The delivery is good: all 3 files match")
    last = json.loads(next(Path().glob("*report.jsonl")).read_text().splitlines()[-1])
    assert (last["whole"], last["summary"]["skipped"], last["place"]) == (False, 2, any_server.url)


def test_a_list_under_another_name_keeps_the_result_unfinished(server):
    server.put({**with_list({"a": "1"}), "from the vendor": gnu_list({"a": "2"}, "md5")})
    with browse(server, "/", "--allow-unlisted") as term:
        term.says("a", "not downloaded").press("f").says("a", "match").shows("Not finished")
        term.press("F").says("a", "mismatch")
        assert term.quit() == 1


def test_a_file_that_changes_on_the_server_is_not_good(server):
    with browse(server.put(with_list({"a": "1"}))) as term:
        term.says("a", "not downloaded").press("F").shows("is good")
        server.put({"a": "22"})
        assert term.quit() in (2, 3)  # 3 if there was no time to list it again
        assert "is good" not in term.farewell


def test_ledger_marks_download_nothing(server):
    write("old", {"x": "y"})
    sumsight("ledger", "import", "old", "--feed", "acme", "--ledger", "ledger.db", code=0)
    server.put({"a.bin": FILES["a.bin"], "b": "y", "files.sfv": f"a.bin {zlib.crc32(FILES['a.bin']):08X}\n"})
    with browse(server, "/", "--ledger", "ledger.db") as term:
        term.says("a.bin", "not downloaded").press("f").says("a.bin", "match")
        term.press(DOWN, "f").shows("taken: acme", "Not fully verified")
        assert files_downloaded(server) == 1


def add_large_file(folder, name):
    """Just past what is downloaded without a question. It takes no room, and no test downloads it."""
    os.truncate(write(folder, {name: ""}) / name, 65 << 20)


def test_a_large_download_is_told_and_asked_about_first(server):
    for folder in (write("copy", with_list(FILES)), server.folder):
        add_large_file(folder, "large.tar.gz")
    with browse(server.put(with_list(FILES))) as term:
        term.shows("65.9 MiB to download")
        for keys, words in [
            ("F", "Verifying downloads 4 files, 65.9 MiB."),
            (f"a{ENTER}", "Hashing downloads 5 files, 65.9 MiB."),
            (f"e{ENTER}{ENTER}", "The manifest downloads 5 files, 65.9 MiB."),
            (f"C{os.path.abspath('copy')}{ENTER}", "Comparing downloads up to 5 files, 65.9 MiB."),
            ("gjjjf", "Verifying downloads 1 file, 65.0 MiB."),
            (ENTER, "Listing this archive downloads up to 65.0 MiB."),
            ("|", "The pager downloads up to 65.0 MiB."),
            (pasted(digest("x")), "Checking it downloads 1 file, 65.0 MiB."),
        ]:
            term.press(keys).shows(words, "Go on? (y/n)").press("n").hides(words)
        for keys, words in [
            ("w", "Waiving downloads 1 file, 65.0 MiB."),
            ("Y", "Copying downloads 5 files, 65.9 MiB."),
            ("S2", "This downloads 2 of 3 files, about 585.9 KiB."),
        ]:
            term.press(keys).shows(words).press(ESCAPE).hides(words)
        assert files_downloaded(server) == 0


def test_a_small_download_is_told_and_starts_at_once(server):
    write("copy", with_list(FILES))
    with browse(server.put(with_list(FILES))) as term:
        term.shows("878.9 KiB to download").press(DOWN, "f")
        term.shows("Verifying downloads 1 file, 293.0 KiB.", "585.9 KiB to download").says("a.bin", "match")
        term.press(pasted(gnu_list({"b.bin": FILES["b.bin"]}, "md5"))).says("b.bin", "match")
        assert files_downloaded(server) == 2
        term.press("e", ENTER, ENTER).shows("Exported 4 files")
        term.press("C", os.path.abspath("copy"), ENTER).shows("The copy is good")
    assert gnu_list(FILES) in next(Path().glob("*SHA256SUMS")).read_text()


def test_archives_on_a_server(server):
    server.put({"drop.tar.gz": tar_gz_of(with_list(FILES)), "drop.zip": zip_of(with_list({"a": "1"}))})
    with browse(server) as term:
        term.says("drop.zip", "no checksum").press("G", ENTER).says("a", "not downloaded")
        term.press("F").shows("In drop.zip: The delivery is good").press("h").is_on("drop.zip")
        assert files_downloaded(server) == 0
        term.press("g", ENTER).shows("In drop.tar.gz").press("F").shows("In drop.tar.gz: The delivery is good")


def test_going_to_urls_and_up_from_them(server):
    server.put({"50%41/a": "1"})
    with Terminal(write("d", {"x": "1"}), *server.options) as term:
        term.is_on("x").press("o", server.url.replace("@", ":hunter2@"), ENTER)
        term.shows("a password in the address").is_on("x")
        assert "hunter2" not in term.text
        term.press("o", f"{server.url}/nowhere", ENTER).shows("cannot").is_on("x")
        term.press("o", f"{server.url}/50%2541/a", ENTER).is_on("a")
        term.press("h").is_on("50%41/").press("h").is_on("out/").press("h", ENTER, ENTER).is_on("a")
        term.quit()
        assert "hunter2" not in term.farewell


def test_a_refused_login_is_a_message_and_r_tries_again(any_server):
    secret = any_server.put({"a": "1"}).options[-1]
    right = secret.read_bytes()
    secret.write_text("wrong")
    with browse(any_server) as term:
        term.shows("cannot open").press("F").shows("Nothing is open yet")
        assert b"assword:" not in term.raw
        secret.write_bytes(right)
        term.press("r").is_on("a")


def test_a_lost_connection_is_an_error_and_r_connects_again(server):
    with browse(server.put(with_list(FILES)), "/", "--retries", "0") as term:
        term.says("a.bin", "not downloaded").shows("Not finished")
        server.relay.cuts.append(SIZE // 2)
        term.press(DOWN, "f").says("a.bin", "error").shows("NOT verified")
        term.press("r").says("a.bin", "not downloaded").press("F").shows("is good")


@pytest.mark.parametrize("place", ["sftp://HOST/out", "ftp://HOST/out/", "ftp://HOST/drop.zip/"])
def test_the_keys_work_while_a_server_is_silent(place):
    finished = threading.Event()
    options = ["--ssh-config", os.devnull, "--known-hosts", os.devnull]
    with ExitStack() as stack:
        port = stack.enter_context(listening(lambda _: finished.wait()))
        stack.callback(finished.set)
        term = stack.enter_context(Terminal(place.replace("HOST", f"127.0.0.1:{port}"), *options))
        term.shows("Connecting...").press("?").shows("Type to filter").press("?")
        assert term.quit() == 3
        assert "Nothing was verified" in term.farewell


def test_lists_in_a_side_folder_cover_files_that_are_downloaded_on_demand(server):
    lists = {f"md5/{name}.md5": gnu_list({Path(name).name: FILES[name]}, "md5") for name in FILES}
    with browse(server.put({**FILES, **lists, "md5/gone.bin.md5": gnu_list({"gone.bin": "x"}, "md5")}), "/") as term:
        term.says("gone.bin", "missing").says("a.bin", "not downloaded")
        assert files_downloaded(server) == 0
        term.press("F").says("a.bin", "match").says("sub/", "1 match")
        assert term.quit() == 1


def test_the_viewer_says_what_a_search_downloads(server):
    with browse(
        server.put({"a.txt": "word\n" * 400, "b.txt.gz": gzip.compress(FILES["a.bin"].hex().encode())})
    ) as term:
        term.is_on("a.txt").press(ENTER).shows("word").press("/").shows("Searching downloads up to 2.0 KiB.")
        term.press(ESCAPE).hides("Searching").press(":").shows("Getting there downloads up to 2.0 KiB.")
        term.press(ESCAPE).hides("Getting").press("q", DOWN, ENTER).shows(FILES["a.bin"].hex()[:40])
        term.press("G").shows("Unpacking to the end downloads up to", FILES["a.bin"].hex()[-8:])


def test_nothing_is_left_to_download_once_all_is_read(server):
    files = {
        "a": "12",
        "manifest.csv": f"path,size,sha256\na,1,{digest('1')}\n",
        "z.zip": zip_of(with_list({"b": "1"})),
    }
    with browse(server.put(files), "/", "--deep") as term:
        term.says("a", "mismatch").shows("to download", "left unread").press("F").shows("1 match", "NOT good")
        term.hides("left unread").hides("to download")
