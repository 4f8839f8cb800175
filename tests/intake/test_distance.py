"""Servers that are far enough away to be read ahead of each file's turn, and on several connections."""

import os
import random
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from distant import DistantRelay
from intake.feeds import LAST_MONTH
from intake.scripted import FtpServer, SftpServer
from intake.servers import daemon, listening, public_folder
from support import digest, gnu_list, sumsight, verify, wait_until, write

ROUND_TRIP = 0.012
MIB = 1 << 20
FILES = {f"q{number % 4}/f{number}": b"%d" % number for number in range(16)}
SIDECARS = {f"{name}.md5": digest(content, "md5") for name, content in FILES.items()}


@pytest.fixture(scope="module")
def large():
    return random.Random(3).randbytes(24 * MIB)


@pytest.fixture
def sftp_at(feed, stack, private_home, monkeypatch):
    """A function that puts the feed behind a port that speaks plain SFTP. It logs in much sooner than ssh."""

    def start(port, round_trip=ROUND_TRIP):
        relay = DistantRelay(stack, port, round_trip)
        connect = f"exec 3<>/dev/tcp/127.0.0.1/{relay.port}; cat <&0 >&3 & cat <&3; kill $!"
        (write(private_home / "bin", {"ssh": f'#!/bin/bash\n[ "$1" = -G ] && exit\n{connect}\n'}) / "ssh").chmod(0o755)
        monkeypatch.setenv("PATH", f"{private_home}/bin:{os.environ['PATH']}")
        feed.source = f"sftp://host{feed.vendor}/"
        return relay

    return start


def scripted_sftp(stack, make):
    return stack.enter_context(listening(lambda client: make().serve(client.makefile("rb"), client.makefile("wb"))))


def slow_first_connection(relay, until):
    """So that the file lasts until other connections have had their chance, however busy the machine is."""

    def goes_on(number):
        time.sleep(0.02 * (number == 0 and not until()))
        return True

    relay.goes_on = goes_on


@pytest.fixture
def striped(feed, stack, sftp_at, large):
    """The relay before OpenSSH's server, which has one large file."""
    feed.vendor = stack.enter_context(public_folder())
    feed.put({"large": large})
    relay = sftp_at(stack.enter_context(daemon(["/usr/lib/openssh/sftp-server"], {})), 0.04)
    slow_first_connection(relay, lambda: sum(relay.received[1:]) > MIB)
    return relay


def test_a_stripe_whose_connection_is_cut_is_read_on_another(feed, striped, large):
    others = striped.goes_on
    striped.goes_on = lambda number: others(number) and (number != 1 or striped.received[1] < 1.5 * MIB)
    assert sumsight("manifest", "--retries", "0", feed.source, code=0).out == gnu_list({"large": large})
    assert striped.received[1] > MIB and striped.received[0] < len(large)


def test_a_file_that_is_replaced_before_a_further_connection_opens_it_is_not_mixed(feed, striped, large):
    """The two have the same size and times, and a time of access in the future is not moved by a read."""
    feed.put({".new": bytes(len(large))})
    for name in (".new", "large", "."):
        os.utime(feed.vendor / name, (LAST_MONTH + 60 * 86400, LAST_MONTH))
    striped.admits = lambda number: number != 1 or not (feed.vendor / ".new").replace(feed.vendor / "large").is_dir()
    assert sumsight("manifest", "--exclude", ".new", feed.source, code=0).out == gnu_list({"large": large})
    assert sum(striped.received[1:]) > MIB


def test_a_file_that_changes_between_its_stripes_is_no_match(feed, striped, large):
    """The change is behind the reads, so the bytes that arrive are the listed ones."""
    others = striped.goes_on

    def change(number):
        if number and striped.received[number] > MIB:
            with (feed.vendor / "large").open("r+b") as file:
                file.write(b"changed")
        return others(number)

    striped.goes_on = change
    feed.put({"SHA256SUMS": gnu_list({"large": large})})
    assert "changed while" in verify(feed.source, code=2).files["large"]["reason"]


def test_a_refused_sftp_login_is_not_tried_again(feed, striped, large):
    striped.admits = lambda number: number == 0
    slow_first_connection(striped, lambda: len(striped.received) > 1)
    result = sumsight("manifest", feed.source, env={"SUMSIGHT_PASSWORD": "secret"}, code=0)
    assert result.out == gnu_list({"large": large}) and len(striped.received) == 2


def test_stripes_from_a_server_that_removes_a_file_when_it_is_closed(feed, stack, sftp_at, large):
    feed.publish({"large": large})
    relay = sftp_at(scripted_sftp(stack, lambda: SftpServer(["removes"])), 0.04)
    slow_first_connection(relay, lambda: sum(relay.received[1:]) > MIB)
    assert feed.take(code=0) == {"large": "new"} and feed.delivered() == {"large": large}
    assert sum(relay.received[1:]) > MIB


class FewHandles(SftpServer):
    OPEN, OPENDIR = 3, 11

    def __init__(self, habits):
        super().__init__(habits)
        self.refused = set()

    def answer(self, kind, path, rest):
        if kind not in (self.OPEN, self.OPENDIR) or self.handles < 3:
            return super().answer(kind, path, rest)
        self.refused.add(kind)
        return 101, b"\0\0\0\4" + bytes(8)


def test_an_sftp_server_with_few_handles_that_removes_what_was_read(feed, stack, sftp_at):
    feed.put(FILES | SIDECARS)
    server = FewHandles(["removes"])
    sftp_at(scripted_sftp(stack, lambda: server))
    assert feed.take(code=0) == dict.fromkeys(FILES, "new") and feed.delivered() == FILES
    assert server.OPENDIR in server.refused  # so folders were asked for ahead of their turn


def test_a_long_listing_and_more_sidecars_than_are_asked_for_at_once(feed, stack, sftp_at):
    feed.vendor = stack.enter_context(public_folder())
    files = {f"f{number}": b"%d" % number for number in range(300)}
    feed.put(files | {f"{name}.md5": digest(content, "md5") for name, content in files.items()} | {"f7": "8"})
    sftp_at(stack.enter_context(daemon(["/usr/lib/openssh/sftp-server"], {})))
    assert verify(feed.source, code=1).statuses == dict.fromkeys(files, "match") | {"f7": "mismatch"}


@pytest.fixture
def distant_ftp(feed, stack):
    server = FtpServer(feed.vendor, facts="", removes_what_it_sent=True)
    relay = DistantRelay(stack, stack.enter_context(listening(server.serve)), ROUND_TRIP)
    feed.source = f"ftp://127.0.0.1:{relay.port}/"
    return server, relay


def test_ftp_connections_fetch_each_file_once_though_one_is_cut(feed, distant_ftp):
    server, _ = distant_ftp
    answer, sessions, cut = server.answer, [], []

    def cut_a_further_one(command, path):
        sessions.extend([threading.current_thread()] * (command == "USER"))
        if command == "RETR" and threading.current_thread() != sessions[0] and not cut:
            cut.append(path.name)
            return "421 Bye", None
        return answer(command, path)

    server.answer = cut_a_further_one
    feed.put(FILES | SIDECARS)
    assert feed.take("--retries", "0", code=0) == dict.fromkeys(FILES, "new") and feed.delivered() == FILES
    assert cut and Counter(server.sent) == Counter(Path(name).name for name in FILES | SIDECARS)


def test_a_refused_ftp_password_is_not_sent_again(feed, distant_ftp):
    server, _ = distant_ftp
    answer = server.answer

    def allow_two_logins(command, path):
        if command == "RETR":
            wait_until(lambda: len(server.passwords) > 2)
        if command != "PASS" or len(server.passwords) < 2:
            return answer(command, path)
        time.sleep(0.1)  # as servers do, to slow down guessing
        return "530 Too many sessions", None

    server.answer = allow_two_logins
    feed.put(files := {name: name for name in "abcdefghi"})
    assert sumsight("manifest", feed.source, code=0).out == gnu_list(files) and len(server.passwords) == 3


def test_the_first_ftp_connection_gets_its_place_back_from_the_others(feed, distant_ftp):
    """It is dropped before the last file, which is too large for them, and its next login is refused."""
    server, _ = distant_ftp
    answer, steps = server.answer, ["EPSV", "PASS"]

    def crowd_out(command, path):
        if steps[:1] != [command] or len(server.sent) < 5:
            return answer(command, path)
        if steps.pop(0) == "EPSV":
            raise ConnectionResetError
        return "530 Too many sessions", None

    server.answer = crowd_out
    feed.publish(files := {name: name.encode() for name in "abcd"} | {"z": bytes(9 * MIB)})
    assert feed.take("--retries", "0", code=0) == dict.fromkeys(files, "new") and not steps


def test_unlisted_files_are_read_again_side_by_side_unless_the_user_allows_one_connection(feed, distant_ftp):
    server, relay = distant_ftp
    server.removes_what_it_sent, answer = False, server.answer
    feed.put({name: name for name in "abc"})
    feed.run("--allow-unlisted", "--connections", "1", code=0)
    assert len(relay.received) == 1

    def hold_back_the_first(command, path):
        if command == "RETR" and path.name == "a":
            wait_until(lambda: len(server.sent) > 3)
        return answer(command, path)

    server.answer = hold_back_the_first
    feed.put({"b": "B"})
    assert feed.take("--allow-unlisted", code=0) == {"a": "known", "b": "new", "c": "known"}
    assert server.sent[3] != "a" and sorted(server.sent[3:]) == ["a", "b", "c"]


def test_the_causes_of_mismatches_are_sought_side_by_side(feed, distant_ftp):
    server, _ = distant_ftp
    server.removes_what_it_sent, answer = False, server.answer

    def hold_back_the_second_read(command, path):
        if command == "RETR" and path.name == "a" and "a" in server.sent:
            wait_until(lambda: len(server.sent) > 1 + len(files))
        return answer(command, path)

    server.answer = hold_back_the_second_read
    feed.publish(files := dict.fromkeys("abcdefgh", "1\n"))
    feed.put(dict.fromkeys(files, "1\r\n"))
    assert {record["cause"] for record in verify(feed.source, code=1).files.values()} == {"line-endings"}
    assert Counter(server.sent) == Counter([*files, *files, "SHA256SUMS"])


def test_an_ftp_file_that_grows_after_the_listing_is_no_match(feed, distant_ftp):
    server, _ = distant_ftp
    answer = server.answer

    def grow(command, path):
        if command == "RETR" and path.name == "a":
            path.write_text("a and more")
        return answer(command, path)

    server.answer = grow
    feed.publish({"a": "a", "b": "b"})
    assert verify(feed.source, code=2).statuses == {"a": "error", "b": "match"}
