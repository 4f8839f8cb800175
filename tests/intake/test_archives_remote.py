"""Archives on servers, and in a feed."""

import os
import random
import subprocess

import pytest
from archives import archive_of, pack, with_list, zip_of
from support import PROGRAM, Result, gnu_list, verify, wait_until, write

FILES = {
    f"sub/f{number}": random.Random(number).randbytes(3000 + 900_000 * (number % 50 == 1)) for number in range(150)
}
GOOD = with_list(FILES)


@pytest.fixture(params=["openssh", "vsftpd"])
def feed(request, feed_from):
    return feed_from(request.param)


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz", "x.7z"])
def test_an_archive_on_a_server(feed, name):
    pack(write("d", GOOD | {"sub/f7": "wrong"}), str(feed.vendor / name))
    assert verify(f"{feed.source}/{name}/", *feed.options, code=1).files == verify("d").files
    # An FTP server sends on until it is stopped, and on loopback that may be all of a small file.
    assert feed.source.startswith("ftp") or feed.relay.received < 1.5 * os.path.getsize(feed.vendor / name)
    assert verify(feed.source + "/", *feed.options, "--deep", code=1).statuses[f"{name}/sub/f7"] == "mismatch"


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_an_archive_whose_size_the_server_does_not_give_is_not_called_damaged(feed, sftp_with, name):
    sftp_with("no-sizes")
    archive = {name: archive_of(name, {"a": "alpha"})}
    write(feed.vendor, archive | {"SHA256SUMS": gnu_list(archive)})
    result = verify(feed.source + "/", "--deep", code=0)
    assert result.statuses[name] == "match" and "--deep needs the size" in result.out


def test_an_archive_inside_one_on_a_server(feed):
    write(feed.vendor, {"a b.zip/o.tar": archive_of("o.tar", {"c d/x.zip": zip_of(GOOD)})})
    verify(f"{feed.source}/a%20b.zip/o.tar/c%20d/x.zip/", *feed.options, code=0)


def test_an_archive_that_changes_on_the_server(feed):
    write(feed.vendor, {"x.tar.gz": archive_of("x.tar.gz", GOOD)})
    command = [PROGRAM, "verify", f"{feed.source}/x.tar.gz/", *feed.options, "--format", "jsonl", "--bwlimit", "3M"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: feed.relay.received > 100_000)
        with open(feed.vendor / "x.tar.gz", "ab") as archive:
            archive.write(bytes(10))
        output = process.stdout.read()
    result = Result(process.returncode, output, "")
    assert result.code == 2 and "changed while" in result.files["."]["reason"]


def test_intake_checks_the_copy_of_an_archive_by_its_own_list(feed):
    archives = {"good.zip": zip_of(GOOD), "bad.tar.gz": archive_of("x.tar.gz", GOOD | {"sub/f7": "wrong"})}
    feed.publish(archives)
    result = feed.run("--deep")
    assert result.files["good.zip"]["outcome"] == "new" and "sub/f7" in result.files["bad.tar.gz"]["reason"]
    assert result.files["bad.tar.gz"]["outcome"] != "new"
    assert feed.relay.received < 1.2 * sum(map(len, archives.values()))
