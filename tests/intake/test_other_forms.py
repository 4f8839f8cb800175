"""Split and encrypted files on a server, and in an intake."""

from pathlib import Path

from intake.feeds import reason
from support import gnu_list, verify, write
from terminal import Terminal
from test_encrypted import keys, vendor  # noqa: F401

PARTS = {"big.tar.001": "a" * 300_000, "big.tar.002": "b" * 300_000, "big.tar.003": "c"}
WHOLE = {"big.tar": "".join(PARTS.values()).encode()}
LIST = {"SHA256SUMS": gnu_list(WHOLE)}


def test_parts_on_a_server_are_joined(remote):
    write(remote.vendor, LIST | PARTS)
    assert verify(remote.source, *remote.options, code=0).statuses == dict.fromkeys(PARTS, "match")


def test_downloading_one_part_in_the_browser_judges_them_all(feed_from):
    feed = feed_from("openssh")
    write(feed.vendor, LIST | PARTS)
    with Terminal(feed.source, *map(str, feed.options)) as term:
        term.says("big.tar.003", "not downloaded").press("f").says("big.tar.003", "match")
        assert term.quit() == 0


def test_intake_delivers_a_split_file_joined_and_once(any_source):
    feed = any_source
    feed.publish(PARTS, WHOLE)
    assert feed.take("--allow-unlisted", code=0) == {"big.tar": "new"} and feed.consume() == WHOLE
    again = feed.run("--allow-unlisted", code=0)
    assert again.files["big.tar"]["outcome"] == "known" and again.summary["bytes_fetched"] == 0
    (feed.vendor / "SHA256SUMS").unlink()
    assert feed.take("--allow-unlisted", code=0) == {}
    write(feed.vendor, LIST)
    for name in ("big.tar.002", "big.tar.001", "big.tar.003"):  # the vendor purges them
        (feed.vendor / name).unlink()
        assert feed.take("--allow-unlisted", *feed.notify, code=0) == {"big.tar": "known"}
    assert not feed.delivered() and not feed.told()


def test_intake_takes_nothing_of_a_split_file_that_is_incomplete_or_damaged(feed):
    feed.publish(PARTS, WHOLE)
    (feed.vendor / "big.tar.002").unlink()
    result = feed.run("--allow-unlisted", code=1)
    assert result.summary["missing"] == 1 and "big.tar.002" in reason(result, "big.tar")
    write(feed.vendor, {"big.tar.002": "x" * 300_000})
    assert feed.take("--allow-unlisted", code=1) == {"big.tar": "rejected"} and not feed.delivered()
    write(feed.vendor, PARTS)
    assert feed.take(code=0) == {"big.tar": "new"} and feed.delivered() == WHOLE


def test_parts_that_wait_for_their_list_are_no_loss(feed):
    feed.put(PARTS)
    assert feed.take(code=3) == dict.fromkeys(PARTS, "waiting")
    write(feed.vendor, LIST)
    assert feed.take(*feed.notify, code=0) == {"big.tar": "new"}
    for name in PARTS:
        (feed.vendor / name).unlink()
    assert feed.take(*feed.notify, code=0) == {"big.tar": "known"} and not feed.told() and not feed.staged()


def test_a_split_file_is_not_delivered_beside_parts_that_are(feed):
    feed.publish(PARTS, PARTS | WHOLE)
    assert feed.take(code=0) == dict.fromkeys(PARTS, "new") and feed.run(code=0).summary["list_bytes_fetched"] < 1000
    feed.publish(PARTS, PARTS | {"big.tar": "something else"})
    assert feed.take(code=1) == dict.fromkeys(PARTS, "known") | {"big.tar": "rejected"}
    assert set(feed.delivered()) == set(PARTS)


def test_listed_parts_are_delivered_from_a_server_that_sends_each_file_once(feed, ftp_with):
    ftp_with(removes_what_it_sent=True)
    feed.publish(PARTS, PARTS | WHOLE)
    assert feed.take(code=2) == dict.fromkeys(PARTS, "new") | {"big.tar": "error"}
    assert set(feed.delivered()) == set(PARTS)


def test_a_purge_of_parts_that_were_delivered_is_no_alarm(feed):
    feed.publish(PARTS, PARTS | WHOLE)
    feed.run(code=0)
    for name in ("big.tar.003", "big.tar.001", "big.tar.002"):
        (feed.vendor / name).unlink()
        assert feed.take(code=0) == feed.take(code=0) == dict.fromkeys(PARTS, "known")


def test_parts_that_were_sent_once_and_do_not_match_are_quarantined(feed, ftp_with):
    ftp_with(removes_what_it_sent=True)
    feed.publish({"big.tar.001": "one", "big.tar.002": "two"}, {"big.tar": "onetwothree"})
    record = feed.run(code=1).files["big.tar"]
    assert record["outcome"] == "rejected" and Path(record["file"]).read_text() == "onetwo"


def test_entries_that_come_for_its_parts_do_not_deliver_a_split_file_again(feed):
    feed.publish(PARTS, WHOLE)
    assert feed.take(code=0) == {"big.tar": "new"}
    feed.publish({}, PARTS | WHOLE)
    assert feed.take(code=0) == {"big.tar": "known"} and feed.delivered() == WHOLE


def test_a_split_file_that_is_purged_from_its_end_stays_known(feed):
    feed.publish(PARTS, WHOLE)
    assert feed.take(code=0) == {"big.tar": "new"}
    (feed.vendor / "big.tar.003").unlink()
    assert feed.take(code=0) == {"big.tar": "known"}
    feed.publish({}, {"big.tar": "a later version"})
    assert feed.take(code=1) == {"big.tar": "rejected"}
    (feed.vendor / "SHA256SUMS").unlink()
    assert feed.take("--allow-unlisted", code=0) == {} and feed.delivered() == WHOLE


def test_parts_that_were_taken_unlisted_are_not_delivered_again_joined(feed):
    feed.put(PARTS)
    assert feed.take("--allow-unlisted", code=0) == dict.fromkeys(PARTS, "new")
    write(feed.vendor, LIST)
    assert feed.take("--allow-unlisted", code=0) == dict.fromkeys(PARTS, "known")


def test_a_split_file_is_ready_when_its_parts_are(feed):
    feed.publish(PARTS | {"big.tar.001.done": "", "big.tar.002.done": ""}, WHOLE)
    assert feed.take("--ready-marker", "*.done", code=3) == {"big.tar": "waiting"}
    write(feed.vendor, {"big.tar.003.done": ""})
    assert feed.take("--ready-marker", "*.done", code=0) == {"big.tar": "new"}


def test_intake_checks_an_encrypted_file_only_when_asked(feed, vendor):  # noqa: F811
    message = vendor.encrypt(content=b"plain text")
    feed.publish({"x.csv.pgp": message, "y.csv.pgp": message}, {"x.csv": "plain text", "y.csv": "other"})
    record = feed.run(code=1).files["x.csv"]
    assert (record["outcome"], record["cause"]) == ("missing", "encrypted")
    assert feed.take("--decrypt", code=1) == {"x.csv.pgp": "new", "y.csv.pgp": "rejected"}
    assert feed.delivered() == {"x.csv.pgp": message} and feed.take("--decrypt")["x.csv.pgp"] == "known"
