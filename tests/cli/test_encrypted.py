"""An entry for a file that is on disk only encrypted."""

import os
import random
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from support import digest, gnu_list, sumsight, tool, verify, write
from terminal import Terminal

SECRET = "account,balance\r\nvery-secret-row,12\r\n"
PLAIN = SECRET.encode() + random.Random(1).randbytes(300_000)  # more than a pipe holds
LIST = {"SHA256SUMS": gnu_list({"x.csv": PLAIN})}


def gpg(home, *words, passphrase="", **options):
    fixed = ["--homedir", home, "-q", "--batch", "--pinentry-mode", "loopback", "--trust-model", "always"]
    return tool("gpg", *fixed, "--passphrase", passphrase, *words, stderr=subprocess.DEVNULL, **options)


class Vendor:
    """Has the user's public keys, and a key of its own that the user lacks."""

    def __init__(self, home, user_home):
        self.home, self.user_home = home, user_home

    def encrypt(self, *how, to="user", content=PLAIN):
        return gpg(self.home, "-r", to, *how, "--encrypt", input=content)


@pytest.fixture(scope="module")
def keys():
    # The paths are short, because the agents' sockets are in them.
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as user_home:
        write(user_home, {"gpg-agent.conf": "s2k-count 65536\n"})
        for where, name, passphrase in ((home, "vendor", ""), (user_home, "user", ""), (user_home, "locked", "pw")):
            gpg(where, "--quick-gen-key", name, "future-default", "default", "never", passphrase=passphrase)
        gpg(home, "--import", input=gpg(user_home, "--export"))
        yield Vendor(home, user_home)
        for where in (home, user_home):
            tool("gpgconf", "--homedir", where, "--kill", "all")


@pytest.fixture
def vendor(keys, monkeypatch):
    monkeypatch.setenv("GNUPGHOME", keys.user_home)
    return keys


def only_record(result):
    [record] = result.files.values()
    return record


def decrypted(message, code, files=LIST, **options):
    return only_record(verify(write("d", files | {"x.csv.gpg": message}), "--decrypt", code=code, **options))


@pytest.mark.parametrize(("name", "how"), [("x.csv.gpg", []), ("x.csv.PGP", ["-z", "0"]), ("x.csv.asc", ["-a"])])
@pytest.mark.parametrize(
    "lists",
    [
        LIST,
        {"x.csv.md5": digest(PLAIN, "md5")},
        {"x.md5": digest(PLAIN, "md5")},
        {"manifest.csv": f"name,size,sha256\nx.csv,{len(PLAIN)},{digest(PLAIN)}\n"},
    ],
)
def test_it_is_judged_only_with_decrypt(vendor, name, how, lists):
    write("d", lists | {name: vendor.encrypt(*how)})
    record = only_record(verify("d", "--ignore-missing", "--allow-unlisted", code=2))
    assert (record["path"], record["status"], record["cause"]) == (name, "error", "encrypted")
    assert "--decrypt" in record["reason"]
    result = verify("d", "--decrypt", code=0)
    assert only_record(result)["checks"][0]["decrypted"] and result.conclusion.startswith("The delivery is good")


def test_a_report_with_the_cause_reads_back(vendor):
    verify(write("d", LIST | {"x.csv.gpg": vendor.encrypt()}), "-o", "report.jsonl", code=2)
    assert sumsight("merge", "--format", "jsonl", "report.jsonl", code=2).files == verify("d").files
    verify("d", "--decrypt", "--recheck", "report.jsonl", code=0)


def test_what_is_not_a_message_leaves_the_entry_missing(vendor):
    for number, (name, how) in enumerate([("asc", "-ab"), ("gpg", "-b"), ("gpg", "-s"), ("asc", "-as")]):
        folder = write(f"d{number}", LIST | {f"x.csv.{name}": gpg(vendor.home, how, input=PLAIN)})
        record = verify(folder, "--decrypt", code=1).files["x.csv"]
        assert record["status"] == "missing" and "cause" not in record


def test_the_digest_may_be_of_the_encrypted_bytes(vendor):
    message = vendor.encrypt(to="vendor")
    for name in ("x.csv", "x.csv.gpg"):
        write("d", {"x.csv.gpg": message, "SHA256SUMS": gnu_list({name: message})})
        for words in ([], ["--decrypt"]):
            record = only_record(verify("d", *words, code=0))
            assert ("encrypted bytes" in record.get("reason", "")) == (name == "x.csv")


def test_both_forms_may_be_listed_and_both_must_hold(vendor):
    message = vendor.encrypt()
    for plain, encrypted, code in ((PLAIN, message, 0), ("other", message, 1), (PLAIN, "other", 1)):
        decrypted(message, code, {"SHA256SUMS": gnu_list({"x.csv": plain, "x.csv.gpg": encrypted})})
    write("d", {"SHA256SUMS": gnu_list({"x.csv": PLAIN, "x.csv.gpg": message})})
    assert only_record(verify("d", code=2))["cause"] == "encrypted"


def test_the_plain_file_comes_first(vendor):
    write("d", LIST | {"x.csv": "damaged", "x.csv.gpg": vendor.encrypt()})
    assert verify("d", "--decrypt", code=1).statuses == {"x.csv": "mismatch", "x.csv.gpg": "unlisted"}


def test_a_message_under_the_plain_name_gets_the_cause(vendor):
    assert only_record(verify(write("d", LIST | {"x.csv": vendor.encrypt()}), code=1))["cause"] == "encrypted"


def test_an_unknown_signer_and_other_recipients_do_not_matter(vendor):
    decrypted(vendor.encrypt("--sign", "-r", "vendor"), 0)


def test_what_gpg_lacks_is_an_error_that_says_what_to_do(vendor):
    cases = [
        (vendor.encrypt(to="vendor"), None, "no secret key"),
        (gpg(vendor.home, "--s2k-count", "65536", "-c", input=PLAIN, passphrase="pw"), None, "passphrase"),
        (vendor.encrypt(), {"PATH": "/nonexistent"}, "install GnuPG"),
    ]
    for message, env, words in cases:
        record = decrypted(message, 2, env=env)
        assert record["cause"] == "encrypted" and words in record["reason"]


def test_a_passphrase_comes_from_the_agent_or_not_at_all(vendor):
    message = vendor.encrypt(to="locked")
    tool("gpgconf", "--reload", "gpg-agent")
    assert "passphrase" in decrypted(message, 2)["reason"]
    gpg(vendor.user_home, "--decrypt", input=message, passphrase="pw")
    decrypted(message, 0)


@pytest.mark.parametrize("settings", ["", "ignore-mdc-error\n"])
def test_the_right_plain_text_of_a_faulty_message_is_no_match(vendor, settings):
    message = vendor.encrypt("-z", "0")
    write(vendor.user_home, {"gpg.conf": settings})
    try:
        for damaged in (message[:-1] + bytes([message[-1] ^ 1]), message[:-5], message[:2000], message + message):
            assert "damaged or cut short" in decrypted(damaged, 1)["reason"]
        assert "integrity" in decrypted(vendor.encrypt("--rfc2440", "--cipher-algo", "CAST5"), 2)["reason"]
    finally:
        os.remove(Path(vendor.user_home, "gpg.conf"))


def test_a_gpg_that_quits_at_once_is_an_error(vendor):
    os.chmod(write("bin", {"gpg": "#!/bin/sh\necho 'gpg: out of order' >&2\n"}) / "gpg", 0o755)
    assert "out of order" in decrypted(vendor.encrypt(), 2, env={"PATH": os.path.abspath("bin")})["reason"]


def test_text_mode_is_told_from_damage(vendor):
    message = vendor.encrypt("--textmode", content=SECRET.encode())
    assert decrypted(message, 1, {"SHA256SUMS": gnu_list({"x.csv": SECRET})})["cause"] == "line-endings"


def test_no_plain_text_is_written(vendor, private_home):
    page = b"<html><title>very-secret-row</title></html>"
    message = vendor.encrypt("--set-filename", "embedded", content=page)
    write("d", LIST | {"x.csv.gpg": message})
    write(vendor.user_home, {"gpg.conf": "use-embedded-filename\n"})
    try:
        result = verify("d", "--decrypt", "--deep", "--no-history", code=1, env={"TMPDIR": str(private_home)})
    finally:
        os.remove(Path(vendor.user_home, "gpg.conf"))
    assert only_record(result)["checks"][0]["actual"] == digest(page)
    assert "very-secret" not in result.out + result.err
    assert sorted(map(str, Path().rglob("*"))) == ["d", "d/SHA256SUMS", "d/x.csv.gpg"] and not os.listdir(private_home)


def test_a_message_may_be_split_or_in_an_archive(vendor):
    folder = write("d", LIST)
    tool("split", "-b", "200K", "-d", "-", "x.csv.gpg.", input=vendor.encrypt(), cwd=folder)
    with tarfile.open("drop.tar.gz", "w:gz") as archive:
        archive.add("d", ".")
    for place in ("d", "drop.tar.gz/"):
        assert [record["cause"] for record in verify(place, code=2).files.values()] == ["encrypted"] * 2
        assert verify(place, "--decrypt", code=0).statuses == {"x.csv.gpg.00": "match", "x.csv.gpg.01": "match"}


def test_a_solid_archive_tells_messages_from_signatures(vendor):
    files = {"a.asc": vendor.encrypt("-a", content=b"1"), "b.gpg": gpg(vendor.home, "-b", input=b"1")}
    with tarfile.open("drop.tar.gz", "w:gz") as archive:
        archive.add(write("d", files | {"SHA256SUMS": gnu_list({"a": "1", "b": "1"})}), ".")
    assert verify("drop.tar.gz/", "--decrypt", code=1).statuses == {"a.asc": "match", "b": "missing"}


def test_a_gpg_that_hangs_holds_up_neither_a_timeout_nor_the_browser(vendor):
    os.chmod(write("bin", {"gpg": "#!/bin/sh\ncat >/dev/null\nwhile echo >&2; do sleep 0.1; done\n"}) / "gpg", 0o755)
    env = {"PATH": f"{os.path.abspath('bin')}:{os.environ['PATH']}"}
    with Terminal(write("d", LIST | {"x.csv.gpg": vendor.encrypt()}), "--decrypt", env=env) as term:
        assert term.says("x.csv.gpg", "reading").quit() == 3
    env["ASAN_OPTIONS"] = "detect_leaks=0"  # a run that has stalled is left to end with the process
    assert "timed out" in only_record(verify("d", "--decrypt", "--timeout", "1", code=2, env=env))["reason"]
