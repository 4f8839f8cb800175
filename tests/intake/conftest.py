import functools
import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from intake.feeds import Feed
from intake.scripted import FtpServer
from intake.servers import PASSWORD, PROFTPD, USER, Relay, listening, openssh, proftpd, public_folder, vsftpd
from intake.web_servers import WebServer, nginx
from s3_server import BUCKET, s3_server
from s3_signatures import environment_with
from support import SOURCE, write

SERVERS = ["openssh", "bare-openssh", "proftpd-sftp", "vsftpd", "proftpd", "s3", "nginx"]
# These three differ from the others only in what they say, so the thread sanitizer would see nothing new.
DIALECTS = ["bare-openssh", "proftpd-sftp", "proftpd"]
SERVER_PARAMETERS = [pytest.param(kind, marks=[pytest.mark.text_only] * (kind in DIALECTS)) for kind in SERVERS]
# What a kind of server cannot show, and why. A test that is marked as needing one of these is skipped there.
LACKS = {
    "s3": {
        "links": "a bucket has no links",
        "empty folders": "a prefix is gone with its last object, so intake cannot call an absent one an error",
        "a clock that moves": "an object's time is in UTC and never moves, so a new one is taken for a new upload",
        "permissions": "a bucket has policies, and no permissions of files and folders",
    },
    "nginx": {"links": "a web server shows a link as what it leads to, wherever that is"},
}


@pytest.fixture(autouse=True)
def no_outside_secrets(monkeypatch):
    for name in ("SSH_AUTH_SOCK", "SUMSIGHT_PASSWORD", "SUMSIGHT_HEADER"):
        monkeypatch.delenv(name, raising=False)
    mask = os.umask(0o022)
    yield
    os.umask(mask)


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path)


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@contextmanager
def bucket(folder):
    """Its objects have no checksum of their own, which intake would count as published."""
    with s3_server(folder) as started:
        started.file_encryption = "aws:kms"
        yield started.port


@pytest.fixture(scope="session")
def server():
    """A function that gives a server's folder and port, and starts it the first time."""
    starters = {
        "openssh": openssh,
        "bare-openssh": lambda folder: openssh(folder, hides_extensions=True),
        "proftpd-sftp": lambda folder: proftpd(folder, speaks_sftp=True),
        "proftpd": lambda folder: proftpd(folder, speaks_sftp=False),
        "vsftpd": vsftpd,
        "s3": bucket,
        "nginx": nginx,
    }
    with ExitStack() as opened:

        @functools.cache
        def started(kind):
            if kind.startswith("proftpd") and not PROFTPD.exists():
                pytest.skip("./bootstrap check has not unpacked ProFTPD")
            folder = opened.enter_context(public_folder())
            return folder, opened.enter_context(starters[kind](folder))

        yield started


@pytest.fixture
def feed_from(request, tmp_path, stack, server, monkeypatch):
    """A function that gives a feed from a new folder of a server. `keys` is the server's own folder."""

    def make(kind, logs_in=True):
        for mark in request.node.iter_markers("needs"):
            if reasons := [why for what, why in LACKS.get(kind, {}).items() if what in mark.args]:
                pytest.skip(reasons[0])
        keys, port = server(kind)
        vendor = Path(tempfile.mkdtemp(dir=keys))
        vendor.chmod(0o755)
        relay = Relay(stack, port)
        if kind in ("vsftpd", "proftpd"):
            monkeypatch.setenv("SUMSIGHT_PASSWORD", PASSWORD)
            source = f"ftp://{'ftp' if kind == 'vsftpd' else USER}@127.0.0.1:{relay.port}/{vendor.name}"
            options = ["--allow-cleartext"] * logs_in
        elif kind == "nginx":
            monkeypatch.setenv("SUMSIGHT_PASSWORD", PASSWORD)
            source = f"https://{f'{USER}@' * logs_in}127.0.0.1:{relay.port}/{vendor.name}"
            options = ["--ca-file", keys / "web.pem"]
        elif kind == "s3":
            for name, value in environment_with().items():
                monkeypatch.setenv(name, value)
            source, options = f"s3://{BUCKET}/{vendor.name}", ["--endpoint-url", f"http://127.0.0.1:{relay.port}"]
        else:
            source = f"sftp://{USER}@127.0.0.1:{relay.port}{vendor}"
            options = ["--ssh-config", "/dev/null", "--known-hosts", keys / "known_hosts"]
            options += ["--ssh-key", keys / "ed25519"] * logs_in
        made = Feed(tmp_path, vendor, source, options)
        made.keys, made.relay, made.lacks = keys, relay, LACKS.get(kind, {})
        return made

    return make


@pytest.fixture
def sftp(feed_from):
    """A feed whose options name no way to log in."""
    return feed_from("openssh", logs_in=False)


@pytest.fixture
def ftp(feed_from):
    return feed_from("vsftpd")


@pytest.fixture(params=SERVER_PARAMETERS)
def remote(request, feed_from):
    """A feed from each kind of server, ready to log in."""
    return feed_from(request.param)


@pytest.fixture(params=["folder", *SERVER_PARAMETERS])
def any_source(request, feed_from, tmp_path):
    return Feed(tmp_path) if request.param == "folder" else feed_from(request.param)


@pytest.fixture
def ftp_with(feed, stack):
    """A function that puts the feed behind an FTP server with those habits, and gives the server."""

    def start(**habits):
        server = FtpServer(feed.vendor, **habits)
        feed.source = f"ftp://127.0.0.1:{stack.enter_context(listening(server.serve))}/"
        return server

    return start


@pytest.fixture
def web_with(stack):
    """A function that starts a scripted web server with those files."""

    def start(files, has_index=False):
        server = WebServer(files, has_index)
        server.url = f"http://127.0.0.1:{stack.enter_context(listening(server.serve))}"
        return server

    return start


@pytest.fixture
def sftp_with(feed, private_home, monkeypatch):
    """Likewise for SFTP. The server stands in for ssh."""

    def start(*habits):
        script = f"#!/bin/sh\nexec {sys.executable} -S {SOURCE}/tests/intake/scripted.py {' '.join(habits)}\n"
        (write(private_home / "bin", {"ssh": script}) / "ssh").chmod(0o755)
        monkeypatch.setenv("PATH", f"{private_home}/bin:{os.environ['PATH']}")
        feed.source = f"sftp://host{feed.vendor}"

    return start
