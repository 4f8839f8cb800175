"""Comparing by a bucket's own checksums."""

import math
import random
import zlib
from pathlib import Path

import pytest
from archives import pack
from buckets.objects import (
    BODY,
    KMS,
    PROVABLE,
    TRAITS,
    UNPROVABLE,
    asking,
    body_of,
    compare,
    put_kinds,
    reasons,
    spoiled,
    store_algorithms,
)
from intake.scripted import FtpServer
from intake.servers import listening
from minio_server import SMALLEST_PART
from s3_objects import CHECKSUMS, COMPOSITES, checksum_text
from s3_server import Reply, refusal
from support import gnu_list, scale, sumsight, write


@pytest.fixture(params=["source", "copy"])
def compare_with(request, s3):
    """A function that compares a folder with the bucket, which is on one side or the other."""
    order = 1 if request.param == "source" else -1
    return lambda folder, *words, **options: compare(*[s3.url, folder][::order], *words, **options)


def test_no_object_with_a_trusted_checksum_is_downloaded(s3, compare_with):
    files = put_kinds(s3, PROVABLE)
    result = compare_with(write("d", files), code=0)
    assert result.statuses == dict.fromkeys(files, "match") and not s3.downloaded
    assert {key: store_algorithms(record) for key, record in result.files.items()} == {
        key: {algorithm} for key, (_, algorithm) in PROVABLE.items()
    }
    assert f"{len(files)} files matched by the bucket's own checksums" in result.conclusion
    assert "No checksum file vouches for the source" in result.conclusion


def test_nor_is_one_that_differs(s3, compare_with):
    """But for one under AES256, whose ETag is no digest on some servers."""
    files = put_kinds(s3, PROVABLE)
    changes = [
        *(lambda body, at=at: spoiled(body, at) for at in (0, 1500, -1)),
        lambda body: body[:-1],
        lambda body: body + b"\0",
        lambda body: body[1000:2000] + body[:1000] + body[2000:],
        lambda body: b"",
    ]
    for change in changes:
        result = compare_with(write("d", {key: change(body) for key, body in files.items()}), code=1)
        assert result.statuses == dict.fromkeys(files, "mismatch") and s3.downloaded <= {"etag-aes"}
        assert "matched by" not in result.conclusion


def test_any_other_is_downloaded_and_compared_by_sha256(s3, compare_with):
    files = put_kinds(s3, [*UNPROVABLE, "with-sha1.bin"])
    result = compare_with(write("d", files), code=0)
    assert s3.downloaded == set(UNPROVABLE) and "1 file matched by the bucket's own" in result.conclusion
    for key in UNPROVABLE:
        [check] = result.files[key]["checks"]
        assert check["algorithm"] == "sha256" and "from_store" not in check and "downloaded" in reasons(result)[key]
    result = compare_with(write("d", {key: spoiled(body) for key, body in files.items()}), code=1)
    assert result.statuses == dict.fromkeys(files, "mismatch")


def test_download_goes_by_the_bytes(s3, compare_with):
    files = put_kinds(s3, PROVABLE, is_rotten=True)
    assert compare_with(write("d", files), "--download", code=1).statuses == dict.fromkeys(files, "mismatch")
    result = compare_with(write("d", {key: spoiled(body) for key, body in files.items()}), "--download", code=0)
    assert s3.downloaded == set(files) and "from_store" not in result.out and "bucket's own" not in result.conclusion


def test_missing_extra_and_renamed_files_need_no_download(s3):
    for key, body in {"same": "same", "empty": "", "lost": "lost!", "old name": "renamed"}.items():
        s3.put(key, body)
    result = compare(s3.url, write("d", {"same": "same", "empty": "", "extra": "extra", "new name": "renamed"}), code=1)
    assert result.statuses == {
        **dict.fromkeys(["same", "empty"], "match"),
        **dict.fromkeys(["lost", "old name"], "missing"),
        **dict.fromkeys(["extra", "new name"], "unlisted"),
    }
    assert result.files["old name"]["cause"] == "renamed" and not s3.downloaded


def test_an_etag_catches_what_a_crc32_misses(s3):
    polynomial = (0x1DB710641).to_bytes(5, "little").ljust(len(BODY), b"\0")
    twin = bytes(a ^ b for a, b in zip(BODY, polynomial, strict=True))
    assert zlib.crc32(twin) == zlib.crc32(BODY)
    s3.put("whole", BODY, checksum="crc32"), s3.put("parts", BODY, checksum="crc32", parts=1000)
    result = compare(s3.url, write("d", {"whole": twin, "parts": twin}), code=1)
    assert result.statuses == {"whole": "mismatch", "parts": "mismatch"} and not s3.downloaded


def test_a_copy_of_only_the_first_part_or_of_the_parts_checksums(s3):
    """Each has the checksum that one of the bucket's replies gives."""
    stored = s3.put("first", BODY, checksum="sha256", parts=1000, **KMS)
    s3.put("sums", BODY[:96], checksum="sha256", parts=32, **KMS)
    files = {"first": stored.body[:1000], "sums": s3.objects["sums"].part_checksums("sha256")}

    def drop_count(_, reply):
        reply.headers["x-amz-checksum-sha256"] = reply.headers.get("x-amz-checksum-sha256", "").removesuffix("-3")
        reply.headers.pop("x-amz-checksum-type", None)

    assert compare(s3.url, write("d", files), code=1).statuses == dict.fromkeys(files, "mismatch")
    s3.inject(drop_count, asking("head", "sums"), math.inf)
    assert compare(s3.url, "d", code=1).statuses == dict.fromkeys(files, "mismatch")


def without(*names):
    def fault(_, reply):
        reply.headers = {name: value for name, value in reply.headers.items() if name not in names}

    return fault


def with_header(name, value):
    return lambda _, reply: reply.headers.update({name: value})


def test_servers_that_tell_less_give_neither_a_false_match_nor_a_false_alarm(s3):
    def ignore_part_number(request, _):
        request.query.pop("partNumber", None)
        return s3.answer_for_object(request)

    habits = {
        "no type": without("x-amz-checksum-type"),
        "no count of parts": without("x-amz-mp-parts-count"),
        "no ETag": without("ETag"),
        "no part numbers": ignore_part_number,
        "no HEAD": lambda *_: Reply(501),
        "HEAD denied": refusal(403, "AccessDenied"),
        "an empty checksum": with_header("x-amz-checksum-sha256", ""),
        "a short checksum": with_header("x-amz-checksum-sha256", checksum_text("crc32", BODY)),
        "an unknown checksum": with_header("x-amz-checksum-xxhash64", "AAAAAAAAAAA="),
    }
    for key, traits in TRAITS.items():
        s3.put(f"same/{key}", body_of(key), **traits), s3.put(f"other/{key}", body_of(key), **traits)
        write("d", {f"same/{key}": body_of(key), f"other/{key}": spoiled(body_of(key))})
    expected = {key: "match" if key.startswith("same/") else "mismatch" for key in s3.objects}
    for name, habit in habits.items():
        s3.injections.clear()
        s3.inject(habit, lambda request: request.kind == "head", math.inf)
        assert compare(s3.url, "d", "--retries", "0").statuses == expected, name


def test_an_etag_that_only_looks_like_a_digest_names_the_option(s3):
    s3.put("a", BODY, opaque_etag=True)
    assert "give --download" in reasons(compare(s3.url, write("d", {"a": BODY}), code=1))["a"]
    compare(s3.url, "d", "--download", code=0)
    s3.put("b", BODY)
    assert "--download" not in reasons(compare(s3.url, write("d", {"b": BODY}), code=1))["a"]


@pytest.mark.parametrize("seed", range(scale(2, 200)))
def test_two_prefixes_with_objects_of_any_kinds(s3, seed):
    chance, expected = random.Random(seed), {}
    for number in range(60):
        first = chance.choice(list(TRAITS))
        second, differs = chance.choice([first, chance.choice(list(TRAITS))]), chance.random() < 0.5
        body, key = body_of(str(number)), f"{number} {first} {second}"
        s3.put(f"a/{key}", body, **TRAITS[first])
        s3.put(f"b/{key}", spoiled(body, chance.randrange(len(body))) if differs else body, **TRAITS[second])
        expected[key] = "mismatch" if differs else "match"
    assert compare(f"{s3.url}/a", f"{s3.url}/b", code=1).statuses == expected


@pytest.mark.text_only
def test_a_prefix_is_no_copy_of_itself(s3):
    s3.put("out/a", "1")
    sumsight("compare", f"{s3.url}/out", f"{s3.url}/out/", code=2)


def test_a_manifest_has_the_digests_of_the_bytes(s3):
    s3.put("a", "sent", checksum="sha256", rotten=b"came")
    assert sumsight("manifest", s3.url, code=0).out == gnu_list({"a": "came"})
    compare(write("d", {"a": "sent"}), s3.url, "--write-manifest", "list.sha256", code=1)
    compare(write("d", {"a": "came"}), s3.url, "--write-manifest", "list.sha256", code=0)
    assert Path("list.sha256").read_text() == gnu_list({"a": "came"})


def test_a_sample_and_a_recheck(s3):
    files = put_kinds(s3, PROVABLE)
    victim = "sha1-composite"
    write("d", files | {victim: spoiled(files[victim])})
    sample = compare(s3.url, "d", "--sample", "4", "--seed", "1")
    assert sample.summary["skipped"] == len(files) - 4 and not sample.records[-1]["whole"]
    compare(s3.url, "d", "-o", "first.jsonl", code=1)
    assert compare(s3.url, "d", "--recheck", "first.jsonl", code=1).statuses[victim] == "mismatch"
    assert not s3.downloaded


def test_on_minio(minio):
    body = random.Random(6).randbytes(2 * SMALLEST_PART + 1000)
    small = {f"{name}-whole": (BODY, name, None) for name in CHECKSUMS} | {"md5-whole": (BODY, None, None)}
    large = {f"{name}-composite": (body, name, SMALLEST_PART) for name in COMPOSITES}
    large |= {"etag": (body, None, SMALLEST_PART), "unequal": (body, "sha1", [SMALLEST_PART, SMALLEST_PART + 1, 999])}
    for key, (content, checksum, parts) in (small | large).items():
        minio.put(f"kinds/{key}", content, checksum, parts)
        write("same", {key: content}), write("other", {key: spoiled(content, len(content) // 2)})
    result = compare(f"{minio.url}/kinds", "same", code=0)
    assert not store_algorithms(result.files["unequal"])
    for key in {*small, *large} - {"unequal"}:
        assert key.removesuffix("-whole") in store_algorithms(result.files[key])
    assert compare(f"{minio.url}/kinds", "other", code=1).statuses == dict.fromkeys(small | large, "mismatch")
    sumsight("copy", f"{minio.url}/kinds", "copy", code=0)
    compare("same", "copy", code=0)


def test_many_small_objects_cost_no_request_unless_their_etags_differ(s3, compare_with):
    files = {f"f{number}": body_of(f"f{number}") for number in range(260)}
    for key, body in files.items():
        s3.put(key, body, checksum="crc32")
    others = put_kinds(s3, ["with-crc32c.bin", "kms", "etag-of-3-parts"])
    result = compare_with(write("d", files | others | {"f7": spoiled(files["f7"])}), code=1)
    assert result.statuses == dict.fromkeys(files | others, "match") | {"f7": "mismatch"}
    assert {request.key for request in s3.requests if request.kind == "head"} == {"f7", *others}
    assert store_algorithms(result.files["f0"]) == {"md5"} and s3.downloaded == {"kms"}
    assert store_algorithms(result.files["with-crc32c.bin"]) == {"crc32c"}


@pytest.mark.parametrize("checksum", [None, "sha256"])
def test_the_parts_of_a_large_file_are_hashed_side_by_side(s3, checksum):
    body = random.Random(8).randbytes(5_000_003)
    s3.put("large", body, checksum=checksum, parts=70_001)
    compare(s3.url, write("d", {"large": body}), code=0)
    for at in (0, 300_000, 70_001 * 40, -70, -1):
        assert compare(s3.url, write("d", {"large": spoiled(body, at)}), code=1).statuses == {"large": "mismatch"}
    assert not s3.downloaded


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_the_other_side_may_be_an_archive(s3, compare_with, name):
    files = put_kinds(s3, TRAITS)
    differing = {key: spoiled(files[key]) for key in ("etag", "etag-of-3-parts", "short-middle-part")}
    result = compare_with(pack(write("d", files | differing), name), code=1)
    assert result.statuses == dict.fromkeys(files, "match") | dict.fromkeys(differing, "mismatch")
    assert s3.downloaded == set(UNPROVABLE)


def test_a_manifest_of_the_copy_takes_no_second_read(s3):
    files = put_kinds(s3, PROVABLE)
    result = compare(s3.url, write("d", files), "--write-manifest", "SHA256SUMS", code=0)
    assert result.summary["bytes_read"] == len(files) * len(BODY)
    assert sorted(Path("SHA256SUMS").read_text().splitlines()) == sorted(gnu_list(files).splitlines())


def test_the_other_side_may_be_a_server_that_gives_no_sizes(s3, compare_with):
    files = put_kinds(s3, TRAITS)
    differing = {"etag": files["etag"][:-1], "etag-of-3-parts": files["etag-of-3-parts"] + b"x"}
    server = FtpServer(write("d", files | differing).resolve(), facts="type modify", commands="")
    with listening(server.serve) as port:
        result = compare_with(f"ftp://127.0.0.1:{port}/", code=1)
    assert result.statuses == dict.fromkeys(files, "match") | dict.fromkeys(differing, "mismatch")
