"""URLs on the command line of verify, compare and manifest."""

import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from archives import tar_gz_of, with_list, zip_of
from intake.servers import PASSWORD
from served import served
from support import PROGRAM, digest, gnu_list, sumsight, verify, wait_until, write

FILES = {"a.csv": "1\n", "50%41/b.csv": "2\n"}
MATCHES = dict.fromkeys(FILES, "match")


@pytest.fixture(scope="module", params=["sftp", "ftp"])
def running(request):
    with served(request.param) as server:
        yield server


@pytest.fixture
def server(running):
    subprocess.run(["find", running.folder, "-mindepth", "1", "-delete"], check=True)
    return running.put(with_list(FILES))


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_folder(server, slash):
    result = verify(server.url + slash, *server.options, code=0)
    assert result.statuses == MATCHES and result.conclusion.startswith("The delivery is good")
    assert result.records[-1]["place"] == server.url and PASSWORD not in result.out


def test_one_file_or_one_list(server):
    server.put({"loose": "x", "50%41/the list.csv": f"path,sha256\nb.csv,{digest('9')}\n"})
    one = verify(f"{server.url}/a.csv", *server.options, code=0)
    assert one.statuses == {"a.csv": "match"} and "Not checked: any other file" in one.conclusion
    assert verify(f"{server.url}/SHA256SUMS", *server.options, code=0).statuses == MATCHES
    assert verify(f"{server.url}/./50%2541//the%20list.csv", *server.options, code=1).statuses == {"b.csv": "mismatch"}
    assert verify(f"{server.url}/loose", "--expect", digest("x"), *server.options, code=0).statuses == {
        "loose": "match"
    }
    assert verify(f"{server.url}/nowhere", *server.options, code=2).statuses == {".": "error"}
    write(".", {"list": gnu_list(FILES)})
    assert verify("list", "--root", server.url, *server.options, code=0).statuses == MATCHES


def test_an_archive_on_a_server(server):
    server.put({"open.zip": zip_of(with_list(FILES)), "bare.tar.gz": tar_gz_of(FILES)})
    for place in ("open.zip", "open.zip/", "open.zip/SHA256SUMS"):
        assert verify(f"{server.url}/{place}", *server.options, code=0).statuses == MATCHES
    assert verify(f"{server.url}/bare.tar.gz", *server.options, code=3).statuses == {"bare.tar.gz": "unlisted"}


def test_compare_and_manifest(server):
    write("copy", {**with_list(FILES), "a.csv": "9\n"})
    for pair in ((server.url, "copy"), ("copy", server.url)):
        result = sumsight("compare", *pair, *server.options, "--format", "jsonl", code=1)
        assert result.statuses == {**MATCHES, "SHA256SUMS": "match", "a.csv": "mismatch"}
    assert "one and the same" in sumsight("compare", server.url, f"{server.url}/", *server.options, code=2).err
    assert "only folders" in sumsight("compare", f"{server.url}/a.csv", "copy/a.csv", *server.options, code=2).err
    listed = sumsight("manifest", server.url, "--exclude", "SHA256SUMS", *server.options, code=0).out
    assert listed == gnu_list(dict(sorted(FILES.items())))
    assert "on a server" in sumsight("manifest", server.url, "--format", "sidecars", *server.options, code=2).err


def test_a_link_to_the_folder_above_is_not_scanned(server):
    (server.folder / "up").symlink_to("..")
    as_folder = verify(server.folder, "--follow-links").statuses
    assert verify(server.url, *server.options, "--follow-links").statuses == as_folder


def test_a_lost_connection_is_an_error_or_is_resumed(server):
    server.put(with_list({**FILES, "big": random.Random(1).randbytes(1_000_000)}))
    for retries, code in (("0", 2), ("1", 0)):
        server.relay.cuts[:] = [300_000]
        result = verify(server.url, *server.options, "--retries", retries, code=code)
        assert result.statuses["big"] == ("error" if code else "match")


def test_a_server_beside_a_folder(server):
    write("local", with_list(FILES))
    sumsight("verify", "local", server.url, *server.options, "-o", "both.jsonl", code=0)
    assert '"place":"several places"' in Path("both.jsonl").read_text()
    assert "by itself" in verify("local", server.url, *server.options, "--recheck", "both.jsonl", code=2).err


def test_shards_and_rechecks(server):
    server.put({"a.csv": "9\n"})
    for index in (1, 2):
        sumsight("verify", f"{server.url}/", *server.options, "--shard", f"{index}/2", "-o", f"{index}.jsonl")
    sumsight("merge", "1.jsonl", "2.jsonl", "-o", "all.jsonl", code=1)
    server.put(FILES)
    again = verify(server.url, *server.options, "--recheck", "all.jsonl", code=0)
    assert again.statuses == {"a.csv": "match", "50%41/b.csv": "skipped"} and "good" not in again.conclusion


def test_a_refused_login_verifies_nothing(server):
    write(".", {"copy/a.csv": "1\n", "wrong": "not the password"})
    options = [*server.options[:-2], "--password-file", "wrong"]
    for words in (["verify", server.url], ["manifest", f"{server.url}/"], ["compare", f"{server.url}/", "copy"]):
        result = sumsight(*words, *options, code=2)
        said = result.out + result.err
        assert ("Login incorrect" in said or "Permission denied" in said) and "not the password" not in said


def test_an_interrupted_run_is_resumed(private_home):
    files = {str(number): random.Random(number).randbytes(300_000) for number in range(30)}
    with served("sftp") as server:
        server.put(with_list(files))
        with subprocess.Popen([PROGRAM, "verify", f"{server.url}/", *server.options, "--bwlimit", "500K"]) as slow:
            journals = private_home / ".local/state/sumsight"
            wait_until(lambda: any(path.read_bytes().count(b"\n") > 1 for path in journals.glob("*.journal")))
            slow.send_signal(signal.SIGTERM)
        result = verify(server.url, *server.options, "--resume", code=0)
    assert 0 < sum("read_at" in record for record in result.files.values()) < len(files)


@pytest.mark.parametrize(
    "words",
    [
        ["verify", "URL"],
        ["verify", ".", "URL/"],
        ["verify", "list", "--root", "URL", "--resume"],
        ["verify", ".", "--sums", "URL/SHA256SUMS"],
        ["verify", ".", "-o", "URL/report.html"],
        ["manifest", "URL/drop.zip/"],
        ["manifest", ".", "--update", "-o", "URL/list"],
        ["compare", "URL", "."],
        ["compare", ".", "URL"],
    ],
)
def test_a_password_in_a_url_is_never_printed(words):
    write(".", {"list": gnu_list(FILES)})
    result = sumsight(*(word.replace("URL", "ftp://user:hunter2@127.0.0.1:1/out") for word in words), code=2)
    assert result.err and "hunter2" not in result.out + result.err and os.listdir() == ["list"]
