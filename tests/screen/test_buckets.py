"""Browsing a bucket or a web server. What all servers share is in test_servers.py."""

import os
import random
import threading
from pathlib import Path

import pytest
from archives import with_list, zip_of
from intake.servers import listening
from intake.web_servers import WebServer
from s3_signatures import KEY_ID, SECRET
from support import sumsight, write
from terminal import DOWN, ENTER, ESCAPE, Terminal

LARGE = random.Random(1).randbytes(1_200_000)  # more than a requester who pays gets without a question
FILES = {"a.txt": "alpha\n", "kms.txt": "sealed\n", "large.bin": LARGE, "sub/c.txt": "gamma\n"}
WIDE = (170, 30)


@pytest.fixture
def bucket(s3):
    for name, content in with_list(FILES).items():
        s3.put(f"out/{name}", content, **({"encryption": "aws:kms"} if "kms" in name else {"checksum": "sha256"}))
    return s3


def command_for(term, action):
    """The command line that the help shows, which may be wrapped."""
    term.press("?", action).shows(f"Help: {action}", "$ sumsight")
    start = next(y for y, line in enumerate(term.lines) if "$ sumsight" in line)
    end = next(y for y, line in enumerate(term.lines) if "└" in line)
    words = " ".join(line.split("│")[1] for line in term.lines[start:end]).split()
    term.press(ESCAPE).hides("Help:")
    return " ".join(words[1:])


def test_a_requester_who_pays_is_told_before_each_download(bucket):
    bucket.requester_pays = True
    with Terminal(f"{bucket.url}/out", "--requester-pays") as term:
        term.shows("1.1 MiB to download, at your cost").says("a.txt", "not downloaded")
        term.press("v").shows("listed already; f downloads")
        term.press("F").shows("Verifying downloads 4 files, 1.1 MiB.", "You pay for it", "Go on?").press("n")
        term.press("Y").shows("Copying downloads 5 files", "You pay for it").press(ESCAPE).hides("Copying")
        assert bucket.downloaded == {"out/SHA256SUMS"}
        term.press(DOWN, "f").shows("Verifying downloads 1 file, 6 B, which you pay for.").says("a.txt", "match")
        term.press("F").shows("Verifying downloads 3 files").press("y").shows("The delivery is good")
        term.hides("to download")
        assert term.quit() == 0


def test_a_question_lists_the_rest_while_the_keys_work(bucket):
    may_answer = threading.Event()
    bucket.put("top.txt", "top")
    bucket.put("small/a", "1")
    bucket.inject(lambda *_: may_answer.wait(60) and None, when=lambda request: request.query.get("prefix") == "out/")
    with Terminal(write("d", {"x": "1"}), "--requester-pays") as term:
        term.is_on("x").press("o", bucket.url, ENTER).shows("at least 3 B to download")
        term.press("F").shows("Verifying downloads at least", "still listing").press("n").hides("Go on?")
        term.press("F").shows("still listing")
        may_answer.set()
        term.shows("Verifying downloads 7 files, 1.1 MiB.", "Go on?").press("n")
        assert not bucket.downloaded
    with Terminal(write("d", {"x": "1"}), "--requester-pays") as term:
        term.is_on("x").press("o", bucket.url, ENTER).shows("at least 3 B to download").press(DOWN, "f")
        term.shows("Verifying downloads 1 file, 1 B, which you pay for.")  # no question is left, once that is known
        term.until(lambda: bucket.downloaded == {"small/a"})


def test_comparing_a_folder_with_a_bucket(bucket):
    copy = write("d", {**with_list(FILES), "large.bin": LARGE[:-1] + b"!"})
    with Terminal(copy, "--requester-pays", size=WIDE) as term:
        term.says("large.bin", "mismatch").press("C", f"{bucket.url}/out", ENTER)
        term.shows("by the bucket's own checksums", "only objects with no usable checksum: at most 5 files, 1.1 MiB")
        term.press(ENTER).shows("1 file differs. 3 files matched by the bucket's own checksums")
        term.press("g", DOWN).shows("match: by the bucket's own sha256")
        term.press("i").shows("The object was not downloaded").press("q")
        term.press(DOWN).shows("match: downloaded, since the bucket has no checksum")
        term.press(DOWN).shows("mismatch: its sha256", ", by the bucket's own checksum")
        term.press("V").shows("Finding the first difference downloads up to 1.1 MiB").press("n")
        term.press("x").shows("Mending downloads 1 file, 1.1 MiB", "You pay for it").press("n").hides("Mending")
        assert bucket.downloaded == {"out/kms.txt"}
        term.press("V", "y").shows("offset 1,199,999").press("q")

        term.press("C", f"{bucket.url}/out", ENTER, DOWN).shows("Comparing downloads up to 5 files, 1.1 MiB")
        term.press(ENTER).shows("comparing by download", "1 file differs").hides("bucket's own checksums")
        assert len(bucket.downloaded) == 5
        assert " --download" in command_for(term, "scope")
        assert term.quit() == 1


def test_a_bucket_that_was_compared_by_checksums_is_still_not_read(bucket):
    copy = os.path.abspath(write("copy", with_list(FILES)))
    bucket.objects["out/a.txt"].rotten = b"ALPHA\n"
    with Terminal(f"{bucket.url}/out", "--requester-pays", size=WIDE) as term:
        term.says("a.txt", "not downloaded").press("C", copy, ENTER).shows("by the bucket's own checksums")
        term.press(ENTER).shows("The copy is good").press(DOWN).shows("Nothing is downloaded for a preview")
        term.press("e", ENTER, ENTER).shows("The manifest downloads 4 files, 1.1 MiB", "Go on?").press("n")
        term.press(ESCAPE).says("a.txt", "not downloaded").press("D").shows("  deep").says("a.txt", "not downloaded")
        assert bucket.downloaded == {"out/SHA256SUMS", "out/kms.txt"}
        term.press("f").says("a.txt", "mismatch")


def test_going_about_in_a_bucket(bucket):
    bucket.put("50%41 off/drop.zip", zip_of(with_list({"inner": "1"})))
    sumsight("verify", f"{bucket.url}/out", code=0)
    with Terminal(write("d", {"x": "1"})) as term:
        term.is_on("x").press("o", "s3://absent/out", ENTER).shows("there is no bucket absent").is_on("x")
        term.press("o", f"{bucket.url}/50%41 off/drop.zip", ENTER).is_on("drop.zip")
        term.press(ENTER).says("inner", "not downloaded").press("F").shows("In drop.zip: The delivery is good")
        term.press("h").is_on("drop.zip").press("h").is_on("50%41 off/").press("h", DOWN).is_on("out/")
        term.says("out/", "remembered: good").press("H").shows("all 4 files match")


def test_command_lines_reach_the_bucket_by_themselves(bucket, monkeypatch):
    write(Path.home(), {".aws/config": "[profile acme]\n"})
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    bucket.public = True
    options = f"--endpoint-url {bucket.endpoint} --profile acme --region us-east-1 --no-sign-request --requester-pays"
    with Terminal(f"{bucket.url}/out", *options.split(), size=WIDE) as term:
        term.says("a.txt", "not downloaded").press(DOWN)
        for action in ("scope", "all details", "check a digest", "compare with", "hash with", "export a", "copy the m"):
            assert options in command_for(term, action)
        assert "all 4 files match" in sumsight(*command_for(term, "scope").split()[1:], code=0).out


def test_refused_keys_come_with_advice_and_r_reads_them_again(bucket):
    def save(secret):
        keys = f"[acme]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {secret}\n"
        write(Path.home(), {".aws/credentials": keys})

    save("hunter2")
    with Terminal(f"{bucket.url}/out", "--profile", "acme") as term:
        term.shows("from the profile acme are", "check the secret key")
        save(SECRET)
        term.press("r").says("a.txt", "not downloaded")
        assert b"hunter2" not in term.raw


@pytest.mark.parametrize("place", ["s3://drop/out", "http://HOST/out/SHA256SUMS"])
def test_the_keys_work_while_the_server_is_silent(place):
    finished = threading.Event()
    with listening(lambda _: finished.wait(60)) as port:
        host = f"127.0.0.1:{port}"
        with Terminal(place.replace("HOST", host), "--endpoint-url", f"http://{host}") as term:
            term.shows("Connecting...").press("?").shows("Type to filter").press("?")
            code = term.quit()
        finished.set()
    assert code == 3


def test_a_checksum_file_on_the_web_opens_as_a_folder():
    server = WebServer({f"out/{name}": content for name, content in with_list(FILES).items()}, has_index=False)
    write(".", {"header": "X-Api-Key: hunter2\n"})
    options = "--allow-cleartext --header-file header --allow-host localhost"
    with listening(server.serve) as port, Terminal(write("d", {"x": "1"}), *options.split(), size=WIDE) as term:
        term.is_on("x").press("o", f"http://127.0.0.1:{port}/out/SHA256SUMS", ENTER).says("a.txt", "not downloaded")
        assert set(server.asked("GET")) == {"out/SHA256SUMS"}
        term.press("F").shows("Verifying downloads 4 files, 1.1 MiB.").says("sub/", "1 match").says("a.txt", "match")
        term.press("g", DOWN)
        for action in ("scope", "all details"):
            line = command_for(term, action)
            assert options in line
            sumsight(*line.split()[1:], code=0)
        term.press("h").shows("no index pages").is_on("a.txt")
        assert b"hunter2" not in term.raw
