"""Split and encrypted files on a server, and in an intake, which neither joins nor decrypts."""

from support import gnu_list, verify, write
from terminal import Terminal

PARTS = {"big.tar.001": "a" * 300_000, "big.tar.002": "b" * 300_000, "big.tar.003": "c"}
LIST = {"SHA256SUMS": gnu_list({"big.tar": "".join(PARTS.values())})}


def test_parts_on_a_server_are_joined(remote):
    write(remote.vendor, LIST | PARTS)
    assert verify(remote.source, *remote.options, code=0).statuses == dict.fromkeys(PARTS, "match")


def test_downloading_one_part_in_the_browser_judges_them_all(feed_from):
    feed = feed_from("openssh")
    write(feed.vendor, LIST | PARTS)
    with Terminal(feed.source, *map(str, feed.options)) as term:
        term.says("big.tar.003", "not downloaded").press("f").says("big.tar.003", "match")
        assert term.quit() == 0


def test_intake_takes_no_parts_and_names_encryption(feed):
    feed.publish(PARTS | {"x.csv.pgp": "message"}, {"big.tar": "".join(PARTS.values()), "x.csv": "plain text"})
    files = feed.run(code=1).files
    assert files["big.tar"]["outcome"] == "missing" and files["big.tar.001"]["outcome"] == "waiting"
    assert (files["x.csv"]["outcome"], files["x.csv"]["cause"]) == ("missing", "encrypted")
