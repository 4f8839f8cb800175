import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import gnu_list, sumsight, tool, verify, write

FILES = {"a.csv": "1"}
LIST = gnu_list(FILES).encode()


class Signer:
    def __init__(self, home):
        self.home = home

    def gpg(self, *words, when="20200102T000000", **options):
        fixed = ["--homedir", self.home, "-q", "--batch", "--passphrase", "", "--faked-system-time", when]
        return tool("gpg", *fixed, *words, stderr=subprocess.DEVNULL, **options)

    def sign(self, *how, key="vendor"):
        return self.gpg("-u", key, *how, input=LIST)


@pytest.fixture(scope="module")
def signer():
    with tempfile.TemporaryDirectory() as home:  # short, because the agent's socket is in it
        made = Signer(home)
        for name, life in (("vendor", "never"), ("stranger", "never"), ("expired", "5d"), ("revoked", "never")):
            made.gpg("--quick-gen-key", f"{name} key", "ed25519", "sign", life, when="20200101T000000")
        made.by_revoked = made.sign("-b", key="revoked")
        notice = next(text for path in Path(home).glob("*/*.rev") if "revoked key" in (text := path.read_text()))
        made.gpg("--import", input=notice.replace(":-----", "-----").encode(), when="20200103T000000")
        made.keys = made.gpg("--export", "vendor", "expired", "revoked")
        yield made
        tool("gpgconf", "--homedir", home, "--kill", "all")


def check(signer, sidecars, keys=None):
    write(".", {"keys": keys or signer.keys})
    return verify(write("d", FILES | sidecars), "--keyring", "keys")


def test_good_signatures_show_the_signer(signer, private_home):
    forms = [
        {"SHA256SUMS": LIST, "SHA256SUMS.sig": signer.sign("-b")},
        {"SHA256SUMS": LIST, "SHA256SUMS.asc": signer.sign("-ab")},
        {"SHA256SUMS": signer.sign("--clearsign")},
    ]
    for sidecars in forms:
        for keys in (signer.keys, signer.gpg("-a", "--export", "vendor")):
            result = check(signer, sidecars, keys)
            assert result.code == 0 and "vendor key" in result.files["a.csv"]["checks"][0]["signer"]
        assert "good signature by vendor key" in sumsight("verify", "d", "--keyring", "keys", code=0).out
        assert "present and was not checked" in sumsight("verify", "d", code=0).out
        tool("rm", "-r", "d")
    assert not os.listdir(private_home)


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda s: {"SHA256SUMS": LIST + b"\n", "SHA256SUMS.sig": s.sign("-b")}, "signature is bad"),
        (lambda s: {"SHA256SUMS": s.sign("--clearsign").replace(b"a.csv\n", b"a.csv\n#\n")}, "signature is bad"),
        (lambda s: {"SHA256SUMS": LIST, "SHA256SUMS.sig": s.sign("-b", key="stranger")}, "not in the keyring"),
        (lambda s: {"SHA256SUMS": LIST, "SHA256SUMS.sig": s.sign("-b", key="expired")}, "expired key"),
        (lambda s: {"SHA256SUMS": LIST, "SHA256SUMS.sig": s.by_revoked}, "revoked key"),
        (lambda s: {"SHA256SUMS": LIST}, "no signature"),
    ],
)
def test_no_match_without_a_good_signature(signer, make, words):
    result = check(signer, make(signer))
    assert result.statuses == {"a.csv": "unlisted", "SHA256SUMS": "error"}
    assert words in result.files["SHA256SUMS"]["reason"]


def test_text_around_the_signed_part_is_not_trusted(signer):
    outside = gnu_list({"b.csv": "2"}).encode()
    result = check(signer, {"b.csv": "2", "SHA256SUMS": outside + signer.sign("--clearsign") + outside})
    assert result.statuses == {"a.csv": "match", "b.csv": "unlisted"}


def test_a_good_signature_beside_an_unknown_one(signer):
    both = signer.sign("-b", key="stranger") + signer.sign("-b")
    assert check(signer, {"SHA256SUMS": LIST, "SHA256SUMS.gpg": both}).code == 0


def test_a_keyring_that_is_none():
    assert "gpg --export" in sumsight("verify", write("d", FILES), "--keyring", "d/a.csv", code=2).err
