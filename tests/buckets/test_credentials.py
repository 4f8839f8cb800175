"""Where a bucket's credentials, endpoint and region come from. Every case has an endpoint on loopback."""

import json
import os
import random
import ssl
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from archives import with_list
from intake.servers import make_certificate
from s3_server import Key, s3_server
from support import verify, write

pytestmark = pytest.mark.text_only

NOBODY = "http://127.0.0.1:1"
NAMES = ["env", "default", "acme", "process", "default-config", "acme-config", "old", "new"]


def secret_of(name):
    return f"hunter2/+{name}="


def keys(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = {secret_of(name)}\n"


def variables(name):
    return {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": secret_of(name)}


def printed(name, **more):
    return json.dumps({"Version": 1, "AccessKeyId": name, "SecretAccessKey": secret_of(name), **more})


def configure(config="", credentials=""):
    write(Path.home() / ".aws", {"config": config, "credentials": credentials})


def fill(server):
    server.keys = {name: Key(secret_of(name)) for name in NAMES}
    for name, content in with_list({"a": "1"}).items():
        server.put(name, content)
    return server


@pytest.fixture
def bucket(s3, monkeypatch):
    """It knows each of NAMES as a key, and no keys are in the environment."""
    for name in variables(""):
        monkeypatch.delenv(name)
    return fill(s3)


def signer(bucket, *options, **env):
    """The one key with which the bucket was verified; None for anonymous access."""
    bucket.requests.clear()
    result = verify(f"{bucket.url}/", "--retries", "0", *options, env=env, code=0)
    assert "hunter2" not in result.out + result.err
    (key_id,) = {request.key_id for request in bucket.requests}
    return key_id


def refusal(bucket, *options, **env):
    """What is said in place of asking the server anything."""
    bucket.requests.clear()
    result = verify(f"{bucket.url}/", "--retries", "0", *options, env=env, code=2)
    assert not bucket.requests and "hunter2" not in result.out + result.err
    return result.err + "".join(record.get("reason", "") for record in result.records)


def test_options_outrank_the_environment_and_that_the_files(bucket):
    bucket.public = True
    assert signer(bucket) is None
    configure(f"[profile other]\n{keys('acme-config')}", f"[default]\n{keys('default')}[acme]\n{keys('acme')}")
    assert signer(bucket) == "default"
    assert signer(bucket, AWS_DEFAULT_PROFILE="other") == "acme-config"
    assert signer(bucket, AWS_DEFAULT_PROFILE="other", AWS_PROFILE="acme") == "acme"
    assert signer(bucket, AWS_PROFILE="acme", **variables("env")) == "env"
    assert signer(bucket, "--profile", "acme", AWS_PROFILE="other", **variables("env")) == "acme"
    assert signer(bucket, "--no-sign-request", **variables("env")) is None
    assert signer(bucket, AWS_PROFILE="", AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="") == "default"
    assert signer(bucket, **{name: f"{value}\r" for name, value in variables("env").items()}) == "env"
    write(Path.home(), {"keys": f"[default]\n{keys('new')}", "settings": f"[default]\n{keys('old')}"})
    assert signer(bucket, AWS_SHARED_CREDENTIALS_FILE="~/keys") == "new"
    assert signer(bucket, AWS_SHARED_CREDENTIALS_FILE=os.devnull, AWS_CONFIG_FILE="~/settings") == "old"


def test_it_chooses_the_keys_that_botocore_does(bucket, monkeypatch):
    from botocore.session import Session

    bucket.public = True
    write(".", {"printed": printed("process")})
    chance = random.Random(7)

    def maybe(text):
        return text if chance.random() < 0.4 else ""

    for _ in range(25):
        process = "credential_process = cat printed\n"
        config = f"[default]\n{maybe(process)}{maybe(keys('default-config'))}"
        config += f"[profile acme]\n{keys('acme-config')}{maybe(process)}"
        credentials = maybe(f"[default]\n{keys('default')}") + f"[acme]\n{maybe(keys('acme'))}{maybe(process)}"
        configure(config, credentials)
        option = maybe("acme")
        with monkeypatch.context() as patch:
            for name, value in {**(maybe(variables("env")) or {}), **(maybe({"AWS_PROFILE": "acme"}) or {})}.items():
                patch.setenv(name, value)
            session = Session(profile=option or None)
            session.get_component("credential_provider").remove("iam-role")
            theirs = session.get_credentials()
            ours = signer(bucket, *(["--profile", option] if option else []))
        assert ours == (theirs and theirs.access_key), (config, credentials, option)


def test_files_as_people_save_them_read_as_clean_ones(bucket):
    bucket.keys["acme"].token = "hunter2;token#="
    clean = f"[acme]\n{keys('acme')}aws_session_token = hunter2;token#=\n"
    untidy = "; mine\n\n  [ acme ]  # paid for\nAWS_Access_Key_ID=\u00a0acme ; since May\n"
    untidy += f"\t aws_secret_access_key :\t{secret_of('acme')}  \n#region = x\n\naws_security_token = hunter2;token#="
    crlf = clean.replace("\n", "\r\n")
    for text in (clean, untidy, crlf.encode("utf-8-sig"), crlf.encode("utf-16"), clean.replace("\n", "\r"), clean * 2):
        configure(credentials=text)
        assert signer(bucket, "--profile", "acme") == "acme"
    configure(f'[Profile  "acme corp"]\ns3 =\n  aws_access_key_id = nested\n{keys("acme-config")}')
    assert signer(bucket, "--profile", "acme corp") == "acme-config"


def test_a_fault_in_the_settings_is_an_error_and_never_other_keys(bucket):
    bucket.public = True
    advice = "credential_process = aws configure export-credentials --format process --profile acme"
    default = f"[default]\n{keys('default')}"
    for config, credentials, words in [
        ("", "", "there is no profile acme"),
        (f"[acme]\n{keys('acme')}", "", "its heading must be [profile NAME]"),
        ("", f"[profile acme]\n{keys('acme')}", "its heading must be [NAME]"),
        ("[profile acme]\nregion = us-east-1\n", "", "the profile acme has no credentials"),
        ("", "[acme]\naws_access_key_id = acme\n", "credentials:2: this needs aws_secret_access_key"),
        (f"[profile acme]\n{keys('acme')}", "[acme]\naws_session_token = hunter2\n", "needs aws_access_key_id"),
        ("[profile acme]\nsso_session = x\nsso_role_name = y\n", f"[acme]\n{keys('acme')}", advice),
        ("[profile acme]\nrole_arn = x\nsource_profile = default\n", "", advice),
        ("[profile acme]\nrole_arn = x\nweb_identity_token_file = y\n", "", "needs a web identity"),
        ("", f"[acme]\n{keys('old')}[acme]\n{keys('new')}", "credentials:5: this is also set on line 2"),
        ("", "[acme]\nhunter2\n", "credentials:2: expected"),
        ("", "[acme\n", "credentials:1: expected a section's name"),
        ("", keys("acme"), "credentials:1: a section such as [default] must come first"),
        ("", f"[acme]\n{keys('acme')}aws_session_token = hunter2\x1b\n", "the session token from the profile acme"),
        ("", '[acme]\naws_access_key_id = "acme"\naws_secret_access_key = "hunter2"\n', "a quote"),
        ("[profile acme]\nregion = us east\n", f"[acme]\n{keys('acme')}", "config:2: a region is"),
        ("[profile acme]\ns3 =\n addressing_style = host\n", f"[acme]\n{keys('acme')}", "config:3: addressing_style"),
    ]:
        configure(config, credentials + default)
        assert words in refusal(bucket, "--profile", "acme", **variables("env"))

    configure(credentials=default)
    for env, words in [
        ({"AWS_ACCESS_KEY_ID": "env"}, "needs AWS_SECRET_ACCESS_KEY"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "needs AWS_ACCESS_KEY_ID"),
        ({"AWS_PROFILE": "acme"}, "no profile acme, which the environment names"),
        ({**variables("env"), "AWS_SESSION_TOKEN": "hunter2\r\nx-more: 1"}, "not printable"),
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "token"}, "web identity"),
        ({"AWS_CONFIG_FILE": "."}, "directory"),
    ]:
        assert words in refusal(bucket, **env)
    configure()
    assert "container" in refusal(bucket, AWS_CONTAINER_CREDENTIALS_FULL_URI=bucket.endpoint)


def test_the_endpoint_and_the_region(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    here, env = bucket.endpoint, variables("env")

    def set_endpoints(of_profile, of_service):
        profile = f"[default]\nendpoint_url = {of_profile}\nservices = mine\n"
        configure(f"{profile}[services mine]\ns3 =\n  endpoint_url = {of_service}\nsts =\n  endpoint_url = {NOBODY}\n")

    set_endpoints(NOBODY, NOBODY)
    assert signer(bucket, "--endpoint-url", f"{here.upper()}/", AWS_ENDPOINT_URL_S3=NOBODY, **env)
    assert signer(bucket, AWS_ENDPOINT_URL_S3=here, AWS_ENDPOINT_URL=NOBODY, **env)
    assert signer(bucket, AWS_ENDPOINT_URL=here, **env)
    set_endpoints(NOBODY, here)
    assert signer(bucket, **env)
    set_endpoints(here, "")
    assert signer(bucket, **env)

    for url, words in [
        (here.replace("//", "//me:hunter2@"), "must not hold a user or a password"),
        (f"{here}/?key=hunter2", "must not have a query"),
        (here.removeprefix("http://"), "must start with https://"),
        (f"{here}00", "no valid port"),
        (f"{here}/a b", "percent-encoded"),
    ]:
        assert words in refusal(bucket, "--endpoint-url", url, **env)
    profile = f"[default]\nendpoint_url = {here}\nservices = mine\n"
    configure(profile)
    assert "config:3: the config file has no section [services mine]" in refusal(bucket, **env)
    configure(f"{profile}[services mine]\ns3 =\nendpoint_url = {here}\n")
    assert "config:6: endpoint_url must be indented" in refusal(bucket, **env)

    bucket.region = "eu-west-1"
    configure(f"[default]\nendpoint_url = {here}\nregion = by-profile\n")
    for options, more, first in [
        ([], {}, "by-profile"),
        ([], {"AWS_DEFAULT_REGION": "by-default"}, "by-default"),
        ([], {"AWS_DEFAULT_REGION": "by-default", "AWS_REGION": "by-name"}, "by-name"),
        (["--region", "by-option"], {"AWS_REGION": "by-name"}, "by-option"),
    ]:
        signer(bucket, *options, **more, **env)
        assert f"/{first}/s3/" in bucket.requests[0].headers["authorization"]


def test_a_ca_bundle(tmp_path):
    make_certificate(tmp_path, "ours")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ours.pem", "ours.key")
    with s3_server(tls=tls) as server:
        env = {**variables("env"), "AWS_ENDPOINT_URL": fill(server).endpoint}
        assert "certificate" in refusal(server, **env)
        configure("[default]\nca_bundle = ours.pem\n")
        assert signer(server, **env)
        configure("[default]\nca_bundle = absent.pem\n")
        assert signer(server, AWS_CA_BUNDLE="ours.pem", **env)
        assert signer(server, "--ca-file", "ours.pem", AWS_CA_BUNDLE="absent.pem", **env)


def use_process(command):
    configure(f"[default]\ncredential_process = {command}\n{keys('default-config')}")


def test_a_credential_process_is_split_as_a_command_line_and_run_once(bucket):
    script = 'printf "<%s>" "$@" >>arguments; echo hunter2 >&2; cat printed'
    write(".", {"get keys": script, "printed": f"\ufeff{printed('process', SessionToken=None)}\r\n"})
    use_process('sh get\\ keys "a # b" \'c\\"\' "" "d\\"e" $HOME;f\n   --next=line  # a comment')
    verify(f"{bucket.url}/SHA256SUMS", code=0)  # which opens the bucket twice
    assert {request.key_id for request in bucket.requests} == {"process"}
    assert Path("arguments").read_text() == '<a # b><c\\"><><d"e><$HOME;f><--next=line>'


def test_a_credential_process_that_fails_shows_nothing_that_it_printed(bucket):
    for command, output, words in [
        ("./absent hunter2", "", "cannot start ./absent"),
        ("cat 'printed hunter2", "", "a quote is not closed"),
        ("sh -c 'cat printed; cat printed >&2; exit 7'", printed("process"), "exited with status 7"),
        ("cat printed", "hunter2", "not a JSON object"),
        ("cat printed", printed("process", Version=2), '"Version": 1'),
        ("cat printed", printed("process", AccessKeyId=""), "lacks AccessKeyId"),
        ("cat printed", printed("process", Expiration="hunter2"), "Expiration"),
        ("cat printed", printed("process", SessionToken="hunter2\nx-more: 1"), "not printable"),
        ("yes hunter2", "", "more than 1 MiB"),
    ]:
        write(".", {"printed": output})
        use_process(command)
        assert words in refusal(bucket)
    use_process("sh -c 'echo $$ >pid; exec sleep 60'")
    assert "config:2: credential_process failed: it did not finish in 1 s" in refusal(bucket, "--timeout", "1")
    assert not Path("/proc", Path("pid").read_text().strip()).exists()


@pytest.mark.parametrize("origin", ["process", "file"])
def test_credentials_that_expire_in_a_run_are_renewed(bucket, origin):
    def issue(name):
        bucket.keys[name].token = f"hunter2-{name}"
        expiry = datetime.fromtimestamp(time.time() + 3600, timezone(timedelta(hours=-7))).isoformat()
        write(".", {"printed": printed(name, SessionToken=f"hunter2-{name}", Expiration=expiry)})
        if origin == "file":
            configure(credentials=f"[default]\n{keys(name)}aws_session_token = hunter2-{name}\n")

    def expire(*_):
        issue("new")
        bucket.keys["old"].expired = True

    use_process("cat printed")
    issue("old")
    bucket.inject(expire, when=lambda request: request.kind == "list")
    result = verify(f"{bucket.url}/", "--retries", "0", code=0)
    assert result.statuses == {"a": "match"}
    assert {request.key_id for request in bucket.requests if request.kind == "get" and request.status < 300} == {"new"}

    bucket.keys["new"].expired = True
    result = verify(f"{bucket.url}/", "--retries", "0", code=2)
    assert "the credentials from the profile default have expired" in result.out + result.err
    assert "hunter2" not in result.out + result.err


def test_credentials_that_vanish_in_a_run_do_not_make_it_anonymous(bucket):
    def withdraw(*_):
        configure()
        bucket.keys["old"].expired = True

    bucket.public = True
    configure(credentials=f"[default]\n{keys('old')}")
    bucket.inject(withdraw, when=lambda request: request.kind == "list")
    result = verify(f"{bucket.url}/", "--retries", "0", code=2)
    assert "the profile default no longer has credentials" in result.out + result.err
    assert {request.key_id for request in bucket.requests} == {"old"}
