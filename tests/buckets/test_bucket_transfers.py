"""copy and intake check a bucket's own checksums as well as the vendor's."""

import math

import pytest
from buckets.objects import (
    KMS,
    LARGE,
    PROVABLE,
    TRAITS,
    WHOLE,
    asking,
    put_kinds,
    put_listed,
    reasons,
    spoiled,
    store_algorithms,
)
from copies import contents, copy, replaced
from intake.feeds import Feed
from s3_server import cut_at, refusal
from support import digest, gnu_list, write

# An ETag under AES256 that differs may be no digest, so it cannot show damage.
CERTAIN = [key for key in PROVABLE if key != "etag-aes"]
UNMISTAKABLE = [key for key in TRAITS if key != "opaque-aes"]


@pytest.fixture
def feed(s3, tmp_path):
    return Feed(tmp_path, source=s3.url)


def data_of(folder):
    return {name: body for name, body in contents(folder).items() if name != "SHA256SUMS"}


@pytest.mark.parametrize("has_list", [False, True])
def test_sound_objects_of_every_kind_are_copied(s3, has_list):
    files = put_kinds(s3, TRAITS)
    if has_list:
        s3.put("SHA256SUMS", gnu_list(files))
    result = copy(s3.url, "copy", code=0)
    assert result.statuses == dict.fromkeys(files, "match") and data_of("copy") == files
    assert {key: store_algorithms(record) for key, record in result.files.items()} == {
        key: {PROVABLE[key][1]} if key in PROVABLE else set() for key in files
    }


@pytest.mark.parametrize("listed", [None, "as uploaded", "as sent", "others"])
def test_bytes_that_differ_from_the_buckets_checksum_go_nowhere(s3, feed, listed):
    files = put_kinds(s3, CERTAIN, is_rotten=True)
    for key, traits in {"large": {}, "crc-of-large": {"checksum": "crc32c", **KMS}, "parts": {"parts": 70_000}}.items():
        files[key] = s3.put(key, LARGE, rotten=spoiled(LARGE, 200_000), **traits).body
    s3.put("sound", "sound")
    if listed:
        entries = {"as uploaded": files, "as sent": {key: s3.objects[key].content for key in files}, "others": {}}
        s3.put("SHA256SUMS", gnu_list({**entries[listed], "sound": "sound"}))
    result = copy(s3.url, "one", "two", code=1)
    assert result.statuses == dict.fromkeys(files, "mismatch") | {"sound": "match"}
    assert data_of("one") == data_of("two") == {"sound": b"sound"}
    assert feed.take("--allow-unlisted", code=1) == dict.fromkeys(files, "rejected") | {"sound": "new"}
    assert feed.delivered() == {"sound": b"sound"}


def test_a_list_that_was_spoiled_on_its_way_is_not_copied(s3):
    listed = gnu_list({"a": "1", "b": "2"}).encode()
    s3.put("a", "1"), s3.put("SHA256SUMS", listed, rotten=listed[:68].ljust(len(listed), b"\n"))
    assert copy(s3.url, "copy").code in (1, 2) and "SHA256SUMS" not in contents("copy")


def test_spoiled_parts_of_a_split_file(s3):
    s3.put("big.sha256", digest(b"one" + b"twO")), s3.put("big.001", "one"), s3.put("big.002", "two", rotten=b"twO")
    assert copy(s3.url, "copy").code == 1 and "big.002" not in contents("copy")


def test_a_repair_replaces_nothing_with_spoiled_bytes(s3):
    files = put_kinds(s3, CERTAIN, is_rotten=True)
    result = copy(s3.url, write("copy", files), "--repair")
    assert contents("copy") == files and not replaced("copy") and result.code == 1
    result = copy(s3.url, write("spoiled", {key: spoiled(body) for key, body in files.items()}), "--repair", code=1)
    assert result.statuses == dict.fromkeys(files, "mismatch")


def test_the_buckets_checksum_does_not_speak_for_the_vendor(s3, feed):
    unlisted = put_kinds(s3, PROVABLE)
    s3.put("SHA256SUMS", gnu_list({"a": "1", "b": "meant"})), s3.put("a", "1"), s3.put("b", "other", checksum="sha256")
    result = copy(s3.url, "copy", code=1)
    assert result.statuses == dict.fromkeys(unlisted, "unlisted") | {"a": "match", "b": "mismatch"}
    assert "the download is not at fault" in reasons(result)["b"]
    assert feed.take(code=1)["b"] == "rejected" and "b" not in feed.delivered()


def test_an_object_with_anothers_content_is_not_called_swapped_on_the_buckets_word(s3, feed):
    s3.put("SHA256SUMS", gnu_list({"a": "meant"})), s3.put("a", "other"), s3.put("b", "other", checksum="sha256")
    assert "cause" not in feed.run(code=1).files["a"]


def test_a_checksum_that_cannot_be_had_is_an_error(s3, feed):
    put_listed(s3, {"a": LARGE}, parts=100_000)
    s3.inject(refusal(500, "InternalError"), asking("head", "a"), math.inf)
    assert copy(s3.url, "copy", "--retries", "0", code=2).statuses["a"] == "error" and not data_of("copy")
    assert feed.take("--retries", "0", code=2) == {"a": "error"} and not feed.delivered()


def test_a_checksum_of_the_whole_content_counts_as_published(s3, feed):
    files = put_kinds(s3, UNMISTAKABLE)
    others = [key for key in files if key not in WHOLE]
    assert feed.take(code=3) == dict.fromkeys(WHOLE, "new") | dict.fromkeys(others, "waiting")
    assert feed.consume() == {key: files[key] for key in WHOLE}
    s3.requests.clear()
    assert feed.take(code=3) == dict.fromkeys(WHOLE, "known") | dict.fromkeys(others, "waiting")
    assert not s3.downloaded
    s3.put("SHA256SUMS", gnu_list(files))
    assert feed.take(code=0) == dict.fromkeys(WHOLE, "known") | dict.fromkeys(others, "new")
    assert feed.delivered() == {key: files[key] for key in others}


def test_a_known_object_is_not_fetched_again(s3, feed):
    for key, checksum in {"a": None, "b": "sha256", "c": "crc32"}.items():
        s3.put(key, LARGE + key.encode(), checksum=checksum)
    feed.run(code=0)
    s3.requests.clear()
    assert feed.take(code=0) == dict.fromkeys(s3.objects, "known")
    assert [request.kind for request in s3.requests] == ["list"]
    # Once it is uploaded again, only its start is read, to see whether it is now a list.
    for stored in s3.objects.values():
        stored.modified += 3600
    assert feed.take(code=0) == dict.fromkeys(s3.objects, "known") and s3.object_bytes <= 3 * 128 * 1024


def test_an_etag_that_may_be_no_digest_counts_only_where_there_is_nothing_else(s3, feed):
    put_listed(s3, {"listed": "1"}, **TRAITS["opaque-aes"])
    s3.put("unlisted", "2", **TRAITS["opaque-aes"])
    result = feed.run(code=1)
    assert feed.delivered() == {"listed": b"1"} and "--no-store-checksums" in reasons(result)["unlisted"]


@pytest.mark.parametrize("has_stale_list", [False, True])
def test_an_overwrite_with_the_same_size_and_time_is_seen(s3, feed, has_stale_list):
    files = put_kinds(s3, TRAITS if has_stale_list else UNMISTAKABLE)
    if has_stale_list:
        s3.put("SHA256SUMS", gnu_list(files))
    assert feed.take("--allow-unlisted", code=0) == dict.fromkeys(files, "new")
    for key, body in files.items():
        s3.put(key, spoiled(body), modified=s3.objects[key].modified, **TRAITS[key])
    assert feed.take("--allow-unlisted") == dict.fromkeys(files, "rejected" if has_stale_list else "new")


@pytest.mark.parametrize("traits", [{}, {"parts": 100_000}], ids=["whole", "composite"])
def test_a_download_that_was_spoiled_once_is_made_again(s3, feed, traits):
    stored = s3.put("a", LARGE, rotten=spoiled(LARGE, 5), **traits)
    assert feed.take("--allow-unlisted", code=1) == {"a": "rejected"}
    stored.rotten = None
    assert feed.take("--allow-unlisted", code=0) == {"a": "new"} and feed.delivered() == {"a": LARGE}


@pytest.mark.parametrize("is_cut", [True, False], ids=["cut", "waiting"])
def test_what_was_kept_of_an_object_is_not_joined_to_its_successor(s3, feed, is_cut):
    old, new = s3.put("a", LARGE, **KMS), spoiled(spoiled(LARGE), 0)
    if is_cut:
        s3.inject(cut_at(50_000), asking("get", "a"), math.inf)
        feed.run("--allow-unlisted", "--retries", "0", code=2)
    else:
        feed.run(code=3)
    assert feed.staged("kept")
    s3.injections.clear()
    s3.put("a", new, modified=old.modified, **KMS)
    assert feed.take("--allow-unlisted", code=0) == {"a": "new"} and feed.delivered() == {"a": new}


def test_a_broken_list_holds_back_objects_that_have_checksums(s3, feed):
    s3.put("a", "1", checksum="sha256"), s3.put("SHA256SUMS", gnu_list({"a": "meant"}), storage_class="GLACIER")
    assert feed.take(code=2) == {"SHA256SUMS": "error", "a": "waiting"}


def test_the_buckets_checksums_can_be_left_out(s3, feed):
    put_listed(s3, {"a": "1"}, opaque_etag=True)
    s3.put("unlisted", "2")
    assert "--no-store-checksums" in reasons(copy(s3.url, "copy", code=1))["a"]
    assert copy(s3.url, "copy", "--no-store-checksums", code=3).statuses == {"a": "match", "unlisted": "unlisted"}
    assert feed.take("--no-store-checksums", code=3) == {"a": "new", "unlisted": "waiting"}


def test_parts_that_are_gathered_to_be_hashed_give_the_etag(s3):
    """Two parts fill the buffer, so `full` ends with it, and `more` has a short part after it."""
    part = (11 << 20) + 1
    bodies = {"full": (LARGE * 77)[: 2 * part], "more": (LARGE[1:] * 78)[: 2 * part + 70_000]}
    for key, body in bodies.items():
        s3.put(key, body, parts=part)
    s3.put("rotten", bodies["more"], parts=part, rotten=spoiled(bodies["more"]))
    result = copy(s3.url, "copy", code=1)
    assert result.statuses == {"full": "match", "more": "match", "rotten": "mismatch"} and contents("copy") == bodies
    assert all(store_algorithms(record) == {"etag"} for record in result.files.values())
