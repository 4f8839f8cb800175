"""Getting into a bucket: the options, what is put right without a retry, and what stays secret."""

import math
import os
from pathlib import Path

import pytest
from buckets.objects import LARGE, asking, compare, listing_of, put_listed, said
from copies import copy
from intake.feeds import Feed
from s3_server import Key, Reply, error, refusal, s3_server
from s3_signatures import KEY_ID, SECRET
from support import sumsight, verify, write

FILES = {"a": "1", "sub/b": "22", "large": LARGE}
GOOD = dict.fromkeys(FILES, "match")
NO_RETRY = ["--retries", "0"]


@pytest.fixture
def bucket(s3):
    put_listed(s3, FILES)
    return s3


def test_the_options(bucket, monkeypatch):
    bucket.region, bucket.keys = "eu-north-1", {"acme": Key("acme-secret")}
    write(Path.home(), {".aws/credentials": "[acme]\naws_access_key_id=acme\naws_secret_access_key=acme-secret\n"})
    with s3_server() as other:
        monkeypatch.setenv("AWS_ENDPOINT_URL", other.endpoint)
        options = ["--endpoint-url", bucket.endpoint, "--region", "eu-north-1", "--profile", "acme"]
        assert verify(bucket.url, *options, code=0).statuses == GOOD
    assert not other.requests and {(request.status < 300, request.key_id) for request in bucket.requests} == {
        (True, "acme")
    }


@pytest.mark.text_only
def test_anonymous_access(bucket, monkeypatch):
    assert "leave out --no-sign-request" in said(verify(bucket.url, "--no-sign-request", code=2))
    bucket.public = True
    assert verify(bucket.url, "--no-sign-request", code=0).statuses == GOOD
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert verify(bucket.url, code=0).statuses == GOOD
    bucket.public = False
    assert "no credentials were found" in said(verify(bucket.url, code=2))
    assert not any("authorization" in request.headers for request in bucket.requests)


@pytest.mark.text_only
def test_only_the_option_agrees_to_pay(bucket):
    bucket.requester_pays = True
    assert "--requester-pays" in said(verify(bucket.url, code=2))
    assert not any("x-amz-request-payer" in request.headers for request in bucket.requests)
    assert verify(bucket.url, "--requester-pays", code=0).statuses == GOOD
    copy(bucket.url, "copy", "--requester-pays", code=0)
    compare(bucket.url, "copy", "--requester-pays", code=0)


@pytest.mark.text_only
def test_what_is_refused_says_what_to_check(bucket):
    for url, env, words in [
        (bucket.url, {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "check the secret key"),
        (bucket.url, {"AWS_ACCESS_KEY_ID": "UNKNOWN"}, "check the key id"),
        (bucket.url, {"AWS_SESSION_TOKEN": "stray-token"}, "check the session token"),
        ("s3://misspelt", {}, "there is no bucket misspelt"),
    ]:
        bucket.requests.clear()
        assert words in said(verify(url, env=env, code=2)) and len(bucket.requests) == 1


@pytest.mark.parametrize("ahead", [3600, -40 * 86400])
def test_a_wrong_clock_and_another_region_cost_no_retry(bucket, ahead):
    bucket.clock_ahead, bucket.region = ahead, "ap-southeast-2"
    assert verify(bucket.url, "--region", "eu-west-1", *NO_RETRY, code=0).statuses == GOOD
    refused = [request.code for request in bucket.requests if request.code]
    assert refused == ["AuthorizationHeaderMalformed", "RequestTimeTooSkewed"]


@pytest.mark.text_only
@pytest.mark.parametrize("status, code", [(301, "PermanentRedirect"), (307, "TemporaryRedirect")])
def test_a_redirect_gives_the_region_and_leads_to_no_other_host(bucket, status, code):
    bucket.region = "eu-west-1"
    with s3_server() as other:
        place = {"Location": f"{other.endpoint}/drop"}
        bucket.inject(refusal(status, code, headers={"x-amz-bucket-region": "eu-west-1", **place}))
        assert verify(bucket.url, *NO_RETRY, code=0).statuses == GOOD
        assert [request.code for request in bucket.requests if request.code] == [code]
        bucket.inject(refusal(status, code, headers=place), asking("get", "a"), math.inf)
        assert "--endpoint-url" in verify(bucket.url, code=2).files["a"]["reason"]
    assert not other.requests


@pytest.mark.parametrize("command", ["verify", "compare", "copy"])
@pytest.mark.parametrize("change", ["clock", "credentials"])
def test_a_change_in_mid_run_costs_no_retry(s3, monkeypatch, command, change):
    """A HEAD, which is all that compare sends for an object, has no body to give the reason."""

    def issue(name):
        s3.keys[name] = Key(f"secret-{name}", f"token-{name}")
        text = f"aws_access_key_id={name}\naws_secret_access_key=secret-{name}\naws_session_token=token-{name}\n"
        write(Path.home(), {".aws/credentials": f"[default]\n{text}"})

    def come_about(*_):
        if change == "clock":
            s3.clock_ahead = 7200
        else:
            issue("new")
            s3.keys["old"].expired = True

    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    issue("old")
    files = {f"f{number}": LARGE[number:] for number in range(12)}
    put_listed(s3, files, parts=100_000)
    # The objects are asked for all at once, and only after this reply.
    s3.inject(come_about, listing_of("") if command == "compare" else asking("get", "SHA256SUMS"))
    operands = {"verify": [], "compare": [write("d", files), "--exclude", "SHA256SUMS"], "copy": ["copy"]}[command]
    result = sumsight(command, s3.url, *operands, "--format", "jsonl", *NO_RETRY, code=0)
    assert result.statuses == dict.fromkeys(files, "match") and any(request.code for request in s3.requests)


@pytest.mark.text_only
def test_corrections_that_never_help_come_to_an_end(bucket):
    def elsewhere(*_):
        return error(301, "PermanentRedirect", headers={"x-amz-bucket-region": f"region-{len(bucket.requests)}"})

    for fault, words in [
        (elsewhere, "--region"),
        (refusal(403, "RequestTimeTooSkewed"), "clock"),
        (refusal(400, "ExpiredToken"), "have expired"),
    ]:
        bucket.requests.clear(), bucket.injections.clear()
        bucket.inject(fault, times=math.inf)
        assert words in said(verify(bucket.url, code=2)) and len(bucket.requests) < 10


def echo_in_message(request, _):
    return error(403, "AccessDenied", f"{request.headers['x-amz-security-token']} may not, with {SECRET}")


def echo_of_authorization(request, _):
    return error(400, "InvalidArgument", request.headers["authorization"])


def echo_of_signature(request, _):
    return error(400, "InvalidArgument", f"sig_{request.headers['authorization'][-64:]}_ is wrong")


def echo_in_code(request, _):
    return error(400, request.headers["x-amz-security-token"], "No")


def echo_of_signature_in_code(request, _):
    return error(400, request.headers["authorization"][-64:], "No")


def echo_in_page(request, _):
    return Reply(400, body=repr(request.headers).encode())


def echo_of_start(request, _):
    return error(400, "InvalidArgument", f"The token {request.headers['x-amz-security-token'][:60]}... is wrong")


ECHOES = [
    echo_in_message,
    echo_of_authorization,
    echo_of_signature,
    echo_in_code,
    echo_of_signature_in_code,
    echo_in_page,
    echo_of_start,
]


@pytest.mark.text_only
@pytest.mark.parametrize("length", [3, 25, 90], ids=["short", "long", "as AWS's"])
def test_no_secret_is_shown_or_kept_though_the_server_repeats_it(s3, tmp_path, monkeypatch, length):
    token = "".join(f"Tok/{number:03}+Zq" for number in range(length))
    s3.keys[KEY_ID].token = token
    monkeypatch.setenv("AWS_SESSION_TOKEN", token)
    files = {echo.__name__: "1" for echo in ECHOES}
    put_listed(s3, files)
    for echo in ECHOES:
        s3.inject(echo, lambda request, key=echo.__name__: request.key == key, math.inf)
    feed = Feed(tmp_path, source=s3.url)
    results = [
        verify(s3.url, code=2),
        sumsight("verify", s3.url, "-o", "report.html", code=2),
        compare(s3.url, write("d", files), "--exclude", "SHA256SUMS", code=2),
        copy(s3.url, "copy", code=2),
        feed.run(*feed.notify, code=2),
        verify(s3.url, env={"AWS_SECRET_ACCESS_KEY": SECRET + "x"}, code=2),
        verify(s3.url, env={"AWS_SESSION_TOKEN": token + "x"}, code=2),
    ]
    assert results[0].statuses == dict.fromkeys(files, "error")
    kept = [path for top in (tmp_path, Path.home()) for path in top.rglob("*") if path.is_file()]
    assert {"report.html", "ledger.sqlite", "notices"} <= {path.name for path in kept}
    assert any(Path.home() in path.parents for path in kept), "there is no history"
    everything = "".join([*map(said, results), *(os.fsdecode(path.read_bytes()) for path in kept)])
    signatures = {request.headers["authorization"][-64:][:20] for request in s3.requests}
    assert not [secret for secret in (SECRET[:20], token[:20], token[-20:], *signatures) if secret in everything]
