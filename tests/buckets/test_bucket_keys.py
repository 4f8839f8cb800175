"""Keys as paths, and listings that are short, empty or broken."""

import math
import random
import re
from pathlib import Path

import pytest
from buckets.objects import compare, listing_of, put_listed, reasons, said
from copies import contents, copy
from intake.feeds import Feed
from s3_server import Reply, cut_at, error, refusal
from support import digest, gnu_list, scale, sumsight, verify, write

NAMES = ["a b", "a+b", "a%20b", "a%2Fb", "100%", "q?x=1&y#z", "naïve ☃", "<&>\"'", "tab\there", " lead", "end ", "~*:@"]
# Each key with its path in a report, which differs only where the key would read as the path of a folder.
ODD = {key: key for key in ["../x", "a//b", "./c", "d/../../e", "/top", "g/below", "g/deep/er"]}
ODD |= {"f/": "f//", "h/.": "h/./.", "h/..": "h/./.."}


@pytest.mark.text_only
@pytest.mark.parametrize("kind", ["s3", "minio"])
def test_keys_are_literal(request, kind):
    server, prefix = request.getfixturevalue(kind), "50%25 + ü?#"
    files = {path: path.encode() for name in NAMES for path in (name, f"in {name}/f")}
    for name, body in files.items():
        server.put(f"{prefix}/{name}", body)
    server.put("50% + ü?#/decoded", b"other")
    server.put(f"{prefix}-beside", b"other")
    copy(f"{server.url}/{prefix}", "copy", code=0)
    assert contents("copy") == files
    assert compare(f"{server.url}/{prefix}/", "copy", code=0).statuses == dict.fromkeys(files, "match")


@pytest.mark.text_only
def test_one_object_or_one_list_as_the_operand(s3):
    put_listed(s3, {"a": "1", "ab": "2", "a b": "3"}, "out/")
    s3.put("out/ab", "wrong")
    assert verify(f"{s3.url}/out/a", code=0).statuses == {"a": "match"}
    assert verify(f"{s3.url}/out/SHA256SUMS", code=1).statuses == {"a": "match", "a b": "match", "ab": "mismatch"}


@pytest.mark.text_only
def test_a_prefix_with_no_object_is_an_error_except_for_intake(s3, tmp_path):
    put_listed(s3, {"a": "1"}, "outbox/")
    source = f"{s3.url}/out"
    for words in (["verify"], ["manifest"], ["compare", write("d", {})], ["copy", "copy"]):
        assert "no key in the bucket starts with out/" in said(sumsight(words[0], source, *words[1:], code=2))
    assert Feed(tmp_path, source=source).take(code=0) == {}


@pytest.mark.text_only
def test_each_odd_key_is_an_error_of_its_own(s3, tmp_path):
    sound = {"fine": b"fine", "a/sound": b"a", "g": b"g"}
    put_listed(s3, sound, "out/")
    for key in ODD:
        s3.put(f"out/{key}", f"odd {key}")
    source, feed = f"{s3.url}/out", Feed(tmp_path / "feed", source=f"{s3.url}/out")
    copied = copy(source, "deep/down/copy", code=2)
    compared = compare(source, "deep/down/copy", "--exclude", "SHA256SUMS", code=2)
    for result in (verify(source, code=2), copied, compared):
        assert result.statuses == dict.fromkeys(sound, "match") | dict.fromkeys(ODD.values(), "error")
        assert all("no file can have its key as a path" in reasons(result)[path] for path in ODD.values())
    assert feed.take(code=2) == dict.fromkeys(sound, "new") | dict.fromkeys(ODD.values(), "error")
    assert feed.delivered() == sound and set(contents("deep/down/copy")) == {*sound, "SHA256SUMS"}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.read_bytes().startswith(b"odd ")]
    sumsight("manifest", source, "-o", "list", code=2)
    assert not Path("list").exists()


@pytest.mark.text_only
def test_an_odd_key_does_not_stand_in_for_a_listed_file(s3):
    s3.put("SHA256SUMS", gnu_list({"a/b": "1", "c": "2"}))
    s3.put("a//b", "1"), s3.put("./c", "2")
    assert verify(s3.url).statuses == {"a/b": "missing", "c": "missing", "a//b": "error", "./c": "error"}


@pytest.mark.text_only
def test_folder_markers_are_passed_over(s3):
    put_listed(s3, {"sub/a": "1", "twin/b": "2", "empty": ""}, "out/")
    for key in ("out/", "out/sub/", "out/bare/", "out/bare/inner/", "out/twin", "out//"):
        s3.put(key, "")
    assert verify(f"{s3.url}/out", code=0).statuses == dict.fromkeys(["sub/a", "twin/b", "empty"], "match")


@pytest.mark.parametrize("seed", range(scale(3, 300)))
def test_every_key_is_accounted_for_whatever_the_pages(s3, seed):
    chance = random.Random(seed)
    parts = ["a", "b", "a b", "a+", "a.", "é", "%41", "", ".", ".."]
    keys = {"/".join(chance.choices(parts, [6] * 7 + [1] * 3, k=chance.randint(1, 3))) for _ in range(60)} - {""}
    for key in keys:
        s3.put(f"out/{key}", key)
    s3.page_size = lambda: chance.choice([0, 0, 1, 2, 5])

    def is_path(key):
        names = key.split("/")
        return not {"", ".", ".."} & set(names) and not any("/".join(names[:n]) in keys for n in range(1, len(names)))

    result = copy(f"{s3.url}/out", "copy", "--retries", "0")
    assert contents("copy") == {key: key.encode() for key in keys if is_path(key)}
    for key in keys:
        spellings = [key] if is_path(key) else [key, f"{key}/", re.sub(r"\.+$", r"./\g<0>", key)]
        assert ("match" if is_path(key) else "error") in map(result.statuses.get, spellings), key


def test_more_keys_than_a_page_holds(s3):
    for number in range(2100):
        s3.put(f"f{number:04}", "")
    result = compare(s3.url, write("d", {"f2099": ""}), code=1)
    assert (result.summary["missing"], result.summary["match"]) == (2099, 1)


def edit(pattern, replacement):
    def fault(_, reply):
        reply.body, count = re.subn(pattern, replacement, reply.body, count=1)
        assert count

    return fault


def instead(body):
    return lambda *_: Reply(200, body=body)


BROKEN_PAGES = {
    "nothing": instead(b""),
    "a web page": instead(b"<html><body>Please sign in</body></html>"),
    "a list of buckets": instead(b"<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>"),
    "a bare element": instead(b"<ListBucketResult/>"),
    "an error under a 200": lambda *_: Reply(200, body=error(500, "InternalError").body),
    "an error in the middle": edit(rb"<Contents>.*</Contents>", b"<Error><Code>InternalError</Code></Error>"),
    "cut between keys": edit(rb"(?<=</Contents>).*", b""),
    "cut before its last tag": edit(rb"</ListBucketResult>", b""),
    "a stray ampersand": edit(rb"</Key>", b"&</Key>"),
    "a key lost": edit(rb"<Contents>.*?</Contents>", b""),
    "a key with no size": edit(rb"<Size>\d+</Size>", b""),
    "a negative size": edit(rb"<Size>", b"<Size>-"),
    "more, with no token": edit(
        rb"(<NextContinuationToken>.*)?<KeyCount>(.*)<IsTruncated>\w+", rb"<KeyCount>\2<IsTruncated>true"
    ),
    "an entity": edit(rb"<ListBucketResult", b'<!DOCTYPE a [<!ENTITY b "c">]><ListBucketResult'),
    "a closed connection": cut_at(200),
    "no reply": cut_at(-1),
    "no content": lambda *_: Reply(204),
    "denied": refusal(403, "AccessDenied"),
    "not found": refusal(404, "NoSuchKey"),
    "slow down": refusal(503, "SlowDown"),
}
PAGES = {
    "top": listing_of(""),
    "folder": listing_of("sub/"),
    "later page": lambda request: listing_of("sub/")(request) and "continuation-token" in request.query,
}
TREE = {"a": "1", "b": "2", **{f"sub/{name}": name for name in "cdef"}}


@pytest.fixture
def tree(s3):
    for name, body in TREE.items():
        s3.put(name, body)
    s3.page_size = lambda: 3
    return s3


@pytest.mark.text_only
@pytest.mark.parametrize("page", PAGES)
def test_a_listing_that_failed_is_never_an_empty_or_short_folder(tree, page):
    """The copy lacks what the listing would hide, so a listing that is believed gives exit status 0."""
    write("d", {name: TREE[name] for name in {"top": [], "folder": "ab", "later page": list(TREE)[:-1]}[page]})
    for name, fault in BROKEN_PAGES.items():
        tree.injections.clear()
        tree.inject(fault, PAGES[page], math.inf)
        result = compare(tree.url, "d", "--retries", "0")
        assert result.code == 2 and result.statuses["." if page == "top" else "sub"] == "error", name


@pytest.mark.parametrize("page, fault", zip(PAGES, ["cut between keys", "slow down", "nothing"], strict=True))
def test_a_broken_page_is_asked_for_again(tree, page, fault):
    injection = tree.inject(BROKEN_PAGES[fault], PAGES[page])
    result = sumsight("manifest", tree.url, "--retries", "1", code=0)
    assert result.out == gnu_list(TREE) and not injection.left


@pytest.mark.text_only
def test_a_listing_that_goes_round_in_a_circle(tree):
    first = []
    tree.inject(lambda _, reply: first.append(reply) or first[0], listing_of("sub/"), math.inf)
    assert "without end" in said(verify(tree.url, code=2))


@pytest.mark.text_only
def test_a_listing_of_another_folder(tree):
    tree.inject(edit(rb"<Key>sub/", b"<Key>bus/"), listing_of("sub/"), math.inf)
    assert "keys that were not asked for" in reasons(verify(tree.url, "--retries", "0", code=2))["sub"]


@pytest.mark.text_only
def test_a_key_that_is_listed_twice_is_never_judged_twice(tree):
    tree.inject(edit(rb"<Contents>.*?</Contents>", rb"\g<0>\g<0>"), listing_of(""), math.inf)
    result = compare(tree.url, write("d", TREE | {"a": "9"}))
    assert result.code in (1, 2) and result.statuses.get("a") != "match"


@pytest.mark.text_only
def test_a_failed_listing_is_no_loss_for_intake(tree, tmp_path):
    tree.put("sub/waits", "w", encryption="aws:kms")
    feed = Feed(tmp_path, source=tree.url)
    assert feed.take(code=3)["sub/waits"] == "waiting"
    tree.inject(BROKEN_PAGES["a bare element"], listing_of("sub/"), math.inf)
    assert feed.take("--retries", "0", code=2) == {"a": "known", "b": "known", "sub": "error"}
    tree.injections.clear()
    tree.put("sub/waits.md5", digest("w", "md5"))
    assert feed.take(code=0)["sub/waits"] == "new"
