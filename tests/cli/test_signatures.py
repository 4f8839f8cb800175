import subprocess
import tempfile
from pathlib import Path

import pytest
from archives import saved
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
        made.stored_certificate = notice.encode()
        made.before = {name: made.gpg("-a", "--export", name) for name in ("revoked", "expired", "vendor")}
        made.binary_before = made.gpg("--export", "revoked")
        made.gpg("--import", input=notice.replace(":-----", "-----").encode(), when="20200103T000000")
        made.keys = made.gpg("--export", "vendor", "expired", "revoked")
        yield made
        tool("gpgconf", "--homedir", home, "--kill", "all")


def check(signer, sidecars, keys=None):
    write(".", {"keys": keys or signer.keys})
    return verify(write("d", FILES | sidecars), "--keyring", "keys")


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_a_signed_list_in_an_archive(signer, name):
    write(".", {"keys": signer.keys})
    for key, code in (("vendor", 0), ("stranger", 2)):
        members = FILES | {"SHA256SUMS": LIST, "SHA256SUMS.sig": signer.sign("-b", key=key)}
        verify(saved(write("d", {}) / name, members), "--keyring", "keys", code=code)
        verify("d", "--deep", "--keyring", "keys", code=code)


def test_a_clear_signed_list_is_cited_by_the_lines_of_its_file(signer):
    signed = b"Dear customer\n" + signer.sign("--clearsign")
    line = signed.splitlines(keepends=True).index(LIST) + 1
    assert check(signer, {"SHA256SUMS": signed}).files["a.csv"]["checks"][0]["line"] == line
    assert verify("d").files["a.csv"]["checks"][0]["line"] == line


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
    assert [path.name for path in private_home.rglob("*")] == [".local", "state", "sumsight", "history.sqlite"]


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


def joined_keyrings(signer):
    old, vendor, stored = signer.before["revoked"], signer.before["vendor"], signer.stored_certificate
    new, certificate = signer.gpg("-a", "--export", "revoked"), stored.replace(b":-----", b"-----")
    return [
        *(old + new, new + old, old.rstrip() + new, (old + vendor + new).replace(b"\n", b"\r\n")),
        *(old + certificate, old + vendor + certificate, certificate + old, old + stored),
        *(signer.binary_before + new, old + signer.gpg("--export", "revoked"), signer.binary_before + signer.keys),
        *(signer.binary_before + certificate, old + "\ufeffÉtat: révoquée\n".encode() + new),
        Path(signer.home, "pubring.kbx").read_bytes() + old,
    ]


def test_a_revocation_counts_wherever_it_stands_in_the_keyring(signer):
    signed = {"SHA256SUMS": LIST, "SHA256SUMS.sig": signer.by_revoked}
    assert check(signer, signed, signer.before["revoked"]).code == 0
    for number, keys in enumerate(joined_keyrings(signer)):
        assert "revoked key" in check(signer, signed, keys).files["SHA256SUMS"]["reason"], number
    others = signer.before["revoked"] + signer.before["vendor"] + signer.stored_certificate
    assert check(signer, signed | {"SHA256SUMS.sig": signer.sign("-b")}, others).code == 0


def test_a_damaged_revocation_is_not_passed_over(signer):
    write(".", {"keys": signer.before["revoked"] + signer.stored_certificate[:-60]})
    assert "damaged" in sumsight("verify", write("d", FILES), "--keyring", "keys", code=2).err


def test_an_appended_renewal_and_subkey_count(signer):
    signer.gpg("--quick-gen-key", "renewed one", "ed25519", "sign", "5d", when="20200101T000000")
    old, signed = signer.gpg("-a", "--export", "renewed"), {"SHA256SUMS": signer.sign("--clearsign", key="renewed")}
    fingerprint = signer.gpg("--with-colons", "-k", "renewed").split(b"fpr:")[1].strip(b":")[:40]
    signer.gpg("--quick-set-expire", fingerprint, "never", when="20200104T000000")
    signer.gpg("--quick-add-key", fingerprint, "ed25519", "sign", "never", when="20200104T000000")
    by_subkey = {"SHA256SUMS": signer.gpg("-u", "renewed", "--clearsign", input=LIST, when="20200105T000000")}
    new = signer.gpg("-a", "--export", "renewed")
    assert check(signer, signed, old).code == 2
    assert [check(signer, lists, keys).code for lists in (signed, by_subkey) for keys in (old + new, new + old)] == [
        0
    ] * 4


def test_a_resend_does_not_weaken_the_keyring(signer):
    write(".", {"keys": signer.keys})
    write("d", {"a.csv": "bad", "SHA256SUMS": LIST, "SHA256SUMS.asc": signer.sign("-ba")})
    verify("d", "--keyring", "keys", "--resend", write("plain", FILES), code=0)
    other = {"a.csv": "2", "SHA256SUMS": gnu_list({"a.csv": "2"})}
    result = verify("d", "--keyring", "keys", "--resend", write("r", other), code=1)
    assert result.statuses == {"a.csv": "mismatch", "SHA256SUMS (resend 1)": "error"}
    for key, code in (("stranger", 1), ("vendor", 0)):
        write("r", {"SHA256SUMS.asc": signer.gpg("-u", key, "-ba", input=other["SHA256SUMS"].encode())})
        result = verify("d", "--keyring", "keys", "--resend", "r", code=code)
    assert result.notices == {"superseded": ["a.csv"]}


def test_a_list_in_a_side_folder_needs_its_signature_too(signer):
    assert check(signer, {"checksums/SHA256SUMS": LIST}).statuses == {
        "a.csv": "unlisted",
        "checksums/SHA256SUMS": "error",
    }
    assert check(signer, {"checksums/SHA256SUMS.sig": signer.sign("-b")}).statuses == {"a.csv": "match"}
