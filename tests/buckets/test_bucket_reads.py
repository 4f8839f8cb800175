"""Reading objects from a server that is busy, breaks off, or replaces them."""

import gzip
import math
import random

import pytest
from buckets.objects import KMS, LARGE, asking, compare, put_listed, reasons, spoiled
from copies import contents, copy
from intake.feeds import Feed
from s3_server import Reply, cut_at, refusal
from support import gnu_list, scale, sumsight, verify, write

HUGE = LARGE * 70  # it comes in several ranges
NO_RETRY, ONE_RETRY = ["--retries", "0"], ["--retries", "1"]


def test_verify_goes_by_the_vendors_lists_alone(s3):
    s3.put("SHA256SUMS", gnu_list({"as listed": "sent", "as uploaded": "meant"}))
    s3.put("as listed", "othr", checksum="sha256", rotten=b"sent")
    s3.put("as uploaded", "wrong", checksum="sha256")
    s3.put("unlisted", "sound", checksum="sha256")
    result = verify(s3.url, code=1)
    assert result.statuses == {"as listed": "match", "as uploaded": "mismatch", "unlisted": "unlisted"}
    assert "from_store" not in result.out


def test_a_sample_downloads_only_itself(s3):
    put_listed(s3, {f"f{number}.bin": LARGE[number:] for number in range(20)})
    result = verify(s3.url, "--sample", "3", "--seed", "1", code=0)
    chosen = [path for path, status in result.statuses.items() if status != "skipped"]
    assert len(chosen) == result.summary["match"] == 3 and not result.records[-1]["whole"]
    assert s3.downloaded == {*chosen, "SHA256SUMS"}


def test_an_object_is_taken_as_it_is_stored(s3):
    packed = gzip.compress(b"text")
    put_listed(s3, {"a.gz": packed})
    s3.put("a.gz", packed, headers={"Content-Encoding": "gzip"})
    copy(s3.url, "copy", code=0)
    assert contents("copy")["a.gz"] == packed


@pytest.mark.parametrize("kind", ["get", "head"])
def test_retry_after_is_obeyed(s3, kind):
    s3.put("a", "1", **KMS if kind == "get" else {})
    s3.inject(refusal(503, "SlowDown", headers={"Retry-After": "1"}), asking(kind, "a"))
    compare(s3.url, write("d", {"a": "1"}), *ONE_RETRY, code=0)
    refused, again = filter(asking(kind, "a"), s3.requests)
    assert again.at - refused.at > 0.95


@pytest.mark.text_only
def test_a_server_that_stays_busy_is_an_error(s3):
    put_listed(s3, {"a": "1"})
    s3.inject(refusal(503, "SlowDown", "Please reduce your request rate."), asking("get", "a"), math.inf)
    assert "503 SlowDown" in reasons(verify(s3.url, *NO_RETRY, code=2))["a"]
    s3.injections.clear()
    s3.inject(refusal(503, "SlowDown", headers={"Retry-After": "86400"}), asking("get", "a"), math.inf)
    assert "try again later" in reasons(verify(s3.url, code=2, timeout=30))["a"]


def test_a_body_cut_short_is_asked_for_again(s3):
    put_listed(s3, {"a": LARGE})
    s3.inject(cut_at(200_000), asking("get", "a"))
    copy(s3.url, "copy", *ONE_RETRY, code=0)
    assert contents("copy")["a"] == LARGE
    assert len(list(filter(asking("get", "a"), s3.requests))) == 2


def with_body(change):
    return lambda _, reply: setattr(reply, "body", change(reply.body))


def unmarked_end(_, reply):
    reply.chunked, reply.cut_at = True, len(reply.body) // 2


BAD_BODIES = {
    "cut": cut_at(1000),
    "cut at its start": cut_at(0),
    "cut in chunks": unmarked_end,
    "no reply": cut_at(-1),
    "shorter than listed": with_body(lambda body: body[:-1]),
    "longer than listed": with_body(lambda body: body + b"x"),
    "a web page": lambda *_: Reply(200, body=b"<html>Please sign in</html>"),
    "another range": lambda _, reply: Reply(206, {"Content-Range": f"bytes 1-1000/{len(LARGE)}"}, LARGE[1:1001]),
    "no content": lambda *_: Reply(204),
    "not modified": lambda *_: Reply(304),
    "gone": refusal(404, "NoSuchKey"),
    "internal error": refusal(500, "InternalError"),
}


def test_a_bad_body_is_never_placed(s3):
    """With no list and no checksum, only the transfer's own checks stand in the way."""
    s3.put("a", LARGE, **KMS)
    for name, fault in BAD_BODIES.items():
        s3.injections.clear()
        s3.inject(fault, asking("get", "a"), math.inf)
        result = copy(s3.url, "copy", *NO_RETRY)
        assert (result.code, result.statuses, contents("copy")) == (2, {"a": "error"}, {}), name


@pytest.mark.parametrize("heeds_if_match", [True, False])
@pytest.mark.parametrize("body", [LARGE, HUGE], ids=["after a cut", "between ranges"])
def test_an_object_that_is_replaced_in_mid_read(s3, body, heeds_if_match):
    """Its size and time stay, and it has no checksum."""
    old = s3.put("a", body, **KMS)

    def replace(_, reply):
        s3.put("a", spoiled(spoiled(body), 0), modified=old.modified, **KMS)
        reply.cut_at = 200_000 if body is LARGE else None

    def ignore_condition(request, reply):
        del request.headers["if-match"]
        return s3.answer_for_object(request)

    s3.inject(replace, asking("get", "a"))
    s3.inject(ignore_condition, asking("get", "a"), 0 if heeds_if_match else math.inf)
    result = copy(s3.url, "copy", *ONE_RETRY, code=2)
    assert "changed" in reasons(result)["a"] and contents("copy") == {}


@pytest.mark.parametrize("change", ["replaced", "removed"])
def test_an_object_that_changes_after_the_listing(s3, tmp_path, change):
    def change_it(*_):
        s3.put("a", "new", modified=old.modified) if change == "replaced" else s3.objects.pop("a")

    feed = Feed(tmp_path, source=s3.url)
    for words in (["compare", write("d", {"a": "old"})], ["compare", write("e", {"a": "new"})], ["copy", "c"], []):
        old = s3.put("a", "old")
        s3.inject(change_it, lambda request: request.kind == "list")
        if words:
            assert "changed" in reasons(sumsight(words[0], s3.url, words[1], "--format", "jsonl", code=2))["a"]
        else:
            assert feed.take(code=3) == {"a": "waiting"} and not feed.delivered()


def test_a_server_that_ignores_ranges(s3):
    put_listed(s3, {"a": HUGE})
    s3.inject(lambda _, reply: Reply(200, {"ETag": s3.objects["a"].etag}, HUGE), asking("get", "a"), math.inf)
    assert verify(s3.url, *NO_RETRY, code=0).statuses == {"a": "match"}


def test_a_server_that_falls_silent(s3):
    put_listed(s3, {"a": LARGE})

    def promise_more(_, reply):
        reply.headers["Content-Length"], reply.body = str(len(reply.body)), reply.body[:1000]

    s3.inject(promise_more, asking("get", "a"), math.inf)
    assert verify(s3.url, "--timeout", "1", *NO_RETRY, code=2, timeout=30).statuses == {"a": "error"}


def test_objects_that_cannot_be_read_hold_up_no_other(s3, tmp_path):
    traits = {
        "a-glacier": {"storage_class": "GLACIER"},
        "b-deep": {"storage_class": "DEEP_ARCHIVE"},
        "c-customer-key": {"encryption": "SSE-C"},
        "d-denied": {"forbidden": True},
        "e-restored": {"storage_class": "GLACIER", "restored": True},
        "f-instant": {"storage_class": "GLACIER_IR"},
    }
    files, unreadable, readable = {key: key.encode() for key in traits}, list(traits)[:4], list(traits)[4:]
    put_listed(s3, files)
    for key in traits:
        s3.put(key, key, **traits[key])
    feed = Feed(tmp_path, source=s3.url)
    for result in (verify(s3.url, code=2), copy(s3.url, "copy", code=2), feed.run(code=2)):
        for key, words in zip(unreadable, ["archived", "archived", "Encryption", "AccessDenied"], strict=True):
            assert words in reasons(result)[key]
        assert result.summary["error"] == 4
    assert set(feed.delivered()) == set(contents("copy")) - {"SHA256SUMS"} == set(readable)

    # An archived object's checksums can still be had.
    result = compare(s3.url, write("d", files | {"b-deep": "B-deep"}), "--exclude", "SHA256SUMS")
    assert [result.statuses[key] for key in traits] == ["match", "mismatch", "error", "error", "match", "match"]


@pytest.mark.parametrize("seed", range(scale(4, 500)))
def test_whatever_fails_a_copy_holds_only_true_files(s3, seed):
    chance = random.Random(seed)
    files = {f"d{n % 3}/f{n}": chance.randbytes(chance.choice([0, 10, 5000, 200_000])) for n in range(15)}
    for key, body in files.items():
        s3.put(key, body, checksum=chance.choice([None, "crc32", "sha1"]), parts=chance.choice([None, 70_000]))
    for key in chance.sample(sorted(files), 3):
        faults = [*BAD_BODIES.values(), with_body(lambda body: body and spoiled(body))]
        s3.inject(chance.choice(faults), asking("get", key), chance.choice([1, math.inf]))
    result = copy(s3.url, "copy", *NO_RETRY)
    assert set(result.statuses) == set(files) and (result.code == 0) == (set(result.statuses.values()) == {"match"})
    matched = {key: files[key] for key, status in result.statuses.items() if status == "match"}
    assert matched.items() <= contents("copy").items() <= files.items()
