"""Lists that another list covers, and whose names do not say that they are lists."""

import base64
import hashlib
import io
import json
import random
import subprocess
import tarfile
import zipfile

import pytest
from gpg_home import gpg_home
from intake.feeds import LAST_MONTH, Feed, outcomes
from served import served
from support import PROGRAM, as_bytes, digest, gnu_list, sumsight, tool, verify, wait_until, write

SENT = {"bids.csv": "1,2\n", "asks.csv": "3,4\n", "trades.csv": "5,6\n"}
CAME = {"bids.csv": SENT["bids.csv"], "asks.csv": "3,5\n"}
TRUTH = {"bids.csv": "match", "asks.csv": "mismatch", "trades.csv": "missing"}


def table(files):
    return "file,md5\n" + "".join(f"{name},{digest(text, 'md5')}\n" for name, text in files.items())


def records(files, spell=lambda text: digest(text, "sha1"), key="sha1"):
    return json.dumps(
        {
            "id": digest("id", "md5"),
            "about": "x" * 5000,
            "files": [{"path": name, key: spell(text)} for name, text in files.items()],
        }
    )


def md5_in_base64(text):
    return base64.b64encode(hashlib.md5(text.encode()).digest()).decode()


def resold(files):
    """With a list that was made after any damage."""
    return {**files, "SHA256SUMS": gnu_list(files)}


def under(folder, files):
    return {f"{folder}/{name}": value for name, value in files.items()}


LISTS = {
    "acme_0105.txt": gnu_list(SENT, "md5"),
    "filelist.csv": table(SENT).replace("\n", "\r\n"),
    "wide.csv": table(SENT).encode("utf-16"),
    "sent.json": records(SENT),
    "objects.json": records(SENT, md5_in_base64, "md5"),
    "sent.xml": "<s>" + "".join(f'<f name="{n}" md5="{digest(t, "md5")}"/>' for n, t in SENT.items()) + "</s>",
    "tagged": "".join(f"SHA1 ({name}) = {digest(text, 'sha1')}\n" for name, text in SENT.items()),
}
HIDING = resold({**CAME, "acme_0105.txt": LISTS["acme_0105.txt"]})
REVEALED = {**TRUTH, "acme_0105.txt": "match"}


def test_it_is_used_and_keeps_its_verdict():
    files, expected = {}, {}
    for number, (name, text) in enumerate(LISTS.items()):
        payload = {**CAME, name: text}
        bag = {**under("data", payload), "bagit.txt": "BagIt-Version: 1.0\n"}
        bag["manifest-sha512.txt"] = gnu_list(under("data", payload), "sha512")
        files |= under(f"resold{number}", resold(payload)) | under(f"bag{number}", bag)
        files |= under(f"own{number}", {**payload, f"{name}.sha256": digest(text)})
        for folder in (f"resold{number}", f"bag{number}/data", f"own{number}"):
            expected |= under(folder, {**TRUTH, name: "match"})
    for words in ([], ["-j", "1"], ["--deep"]):
        assert verify(write("d", files), *words, code=1).statuses == expected


def test_one_may_cover_another():
    inner = {**CAME, "inner.txt": gnu_list(SENT, "sha1")}
    outer = {"outer.csv": table(inner)}
    found = verify(write("d", {**inner, **resold(outer), "inner.txt.md5": digest(inner["inner.txt"], "md5")}), code=1)
    assert found.statuses == {**TRUTH, "inner.txt": "match", "outer.csv": "match"}


def test_it_may_be_kept_away_from_its_files():
    listed = {"metadata/sent.csv": table(SENT)}
    found = verify(write("d", {**CAME, **resold(listed)}), code=1)
    assert found.statuses == {**TRUTH, "metadata/sent.csv": "match"} and "relocated" in found.notices


def test_its_counts_are_checked():
    files = {"a.csv": "id,n\n1,2\n3,4\n", "b.csv": "id,n\n1,2\n", "loads.txt": "file|rows\na.csv|2\nb.csv|7\n"}
    found = verify(write("d", resold(files)), code=1)
    assert found.statuses == {"a.csv": "match", "b.csv": "mismatch", "loads.txt": "match"}


def test_what_only_resembles_a_list_stays_data():
    foreign = {f"lib/m{n}.py": str(n) for n in range(30)}
    quiet = {
        "people.csv": "name,email,md5\n" + "".join(f"P {n},p{n}@x.com,{digest(str(n), 'md5')}\n" for n in range(9)),
        "deps.lock": f'files = [\n    {{file = "x-1.whl", hash = "sha256:{digest("x")}"}},\n]\n',
        "app.log": f"10:01 fetched bids.csv for request {digest('r', 'md5')} in 5 ms\n10:02 done\n",
        "signed.xml": '<e><Signature xmlns="http://www.w3.org/2000/09/xmldsig#"><SignedInfo><Reference>'
        f"<DigestValue>{md5_in_base64('e')}</DigestValue></Reference></SignedInfo>"
        "<KeyInfo><KeyName>bids.csv</KeyName></KeyInfo></Signature></e>",
        "test_x.py": f'EXPECTED = "{digest("x")}"\nopen("other.csv")\n',
    }
    found = verify(write("quiet", resold({**CAME, **quiet})), code=0)
    assert set(found.statuses.values()) == {"match"} and len(found.statuses) == 7
    catalogue = "file,md5,maker\n" + table({"bids.csv": "another", **foreign}).partition("\n")[2].replace("\n", ",x\n")
    found = verify(write("told", resold({**CAME, "catalogue.csv": catalogue})), code=0)
    assert set(found.statuses.values()) == {"match"} and found.notices == {"unused": ["catalogue.csv"]}


def test_a_sheet_of_files_that_did_not_come_is_not_passed_in_silence():
    def sheet(count):
        return "sample,reads,md5,tissue\n" + "".join(
            f"s{n},s{n}.fq,{digest(str(n), 'md5')},leaf\n" for n in range(count)
        )

    found = verify(write("d", resold({"few.csv": sheet(2), "many.csv": sheet(5000)})), code=0)
    assert found.notices == {"unused": ["few.csv", "many.csv"]}


def test_one_in_a_form_that_has_no_reader_is_not_passed_in_silence():
    md5 = digest(SENT["trades.csv"], "md5")
    page = f"<html><table><tr><td>trades.csv</td><td>{md5}</td></tr></table></html>\n"
    unread = {
        "Checksums.PDF": b"%PDF-1.4\n\0\1",
        "acme_manifest.xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100),
        "checksums.html": page,
        "checksums.txt": page,
        "manifest.toml": f'[[files]]\npath = "trades.csv"\nmd5 = "{md5}"\n',
    }
    data = {
        "checksum.py": f'EXPECTED = "{md5}"\n',
        "doc/checksums.html": "<html><p>How checksums work</p></html>\n",
        "launcher manifest.xml": '<assembly processorArchitecture="X86"/>\n',
        "manifest.csv": "ship;cargo\nAda;tea\n",
        "report.pdf": unread["Checksums.PDF"],
    }
    folder = write("d", resold({**CAME, **unread, **data}))
    found = verify(folder, code=0)
    assert set(found.statuses.values()) == {"match"} and found.notices == {"unused": sorted(unread)}
    verify(folder, "--strict", code=3)
    assert "checksums.html" not in verify(folder, "--ignore-sidecar", "*.html", code=0).notices["unused"]
    found = verify(write("uncovered", {**resold(CAME), **unread}), code=2)
    assert not found.notices and found.statuses["manifest.toml"] == "unlisted"


def test_its_sound_entries_count_though_one_is_damaged():
    spoiled = gnu_list(SENT, "md5").replace(digest(SENT["bids.csv"], "md5"), "0123456789abcdef012")
    found = verify(write("d", resold({**CAME, "sent.txt": spoiled})), code=1)
    assert found.statuses == TRUTH | {"sent.txt": "match"} and found.notices == {"unused": ["sent.txt"]}


def test_it_counts_though_none_of_its_files_came():
    found = verify(write("d", resold({"other.csv": "7", "sent.txt": gnu_list(SENT, "md5")})), code=1)
    assert found.statuses == dict.fromkeys(SENT, "missing") | {"other.csv": "match", "sent.txt": "match"}


@pytest.mark.parametrize("name", ["metadata/sent.txt", "metadata/checksum.md5"])
def test_it_may_be_in_a_side_folder(name):
    found = verify(write("d", resold(under("objects", CAME) | {name: gnu_list(SENT, "md5")})), code=1)
    assert {name: "match"} | found.statuses == under("objects", TRUTH) | {
        name: "match"
    } and "relocated" in found.notices


@pytest.mark.parametrize("words", [[], ["--deep"]])
def test_its_columns_may_be_named(words):
    odd = "Teil;Abdruck\n" + "".join(f"{name[:4]};{digest(text, 'md5')}\n" for name, text in SENT.items())
    files = resold({name[:4]: text for name, text in CAME.items()} | {"sent.txt": odd})
    found = verify(write("d", files), "--columns", "path=Teil,md5=Abdruck", *words, code=1)
    assert found.statuses == {name[:4]: status for name, status in TRUTH.items()} | {"sent.txt": "match"}


def test_few_of_its_files_may_have_come():
    sent = {"bids.csv": SENT["bids.csv"]} | {f"day{n}.csv": str(n) for n in range(30)}
    files = under("agrees", resold({"bids.csv": sent["bids.csv"], "sent.txt": gnu_list(sent)}))
    files |= under("alone", {"sent.txt": gnu_list(sent), "sent.txt.md5": digest(gnu_list(sent), "md5")})
    assert list(verify(write("d", files), code=1).statuses.values()).count("missing") == 30 + 31


def test_a_narrower_run_knows_it_too():
    write("d", HIDING)
    assert list(verify("d/asks.csv", code=1).statuses.values()) == ["mismatch"]
    assert verify("d", "--sample", "1", code=1).statuses["trades.csv"] == "missing"
    for shard in "123":
        sumsight("verify", "d", "--shard", f"{shard}/3", "-o", f"{shard}.jsonl")
    assert sumsight("merge", "1.jsonl", "2.jsonl", "3.jsonl", "--format", "jsonl", code=1).statuses == REVEALED
    sumsight("verify", "d", "-o", "first.jsonl", code=1)
    assert verify("d", "--recheck", "first.jsonl", code=1).statuses["asks.csv"] == "mismatch"


def test_a_sample_of_many_files_opens_one_of_each_series():
    files = {f"part{n}.csv": str(n) for n in range(1200)}
    lists = {f"sent{n}.txt": gnu_list({f"part{n}.csv": str(n), f"gone{n}.csv": ""}, "md5") for n in (1, 2)}
    found = verify(write("d", resold(files | lists)), "--sample", "1", code=1)
    assert [path for path, status in found.statuses.items() if status == "missing"] == ["gone1.csv", "gone2.csv"]


def test_it_can_be_left_out():
    write("d", HIDING)
    assert set(verify("d/SHA256SUMS", code=0).statuses.values()) == {"match"}
    found = verify("d", "--ignore-sidecar", "acme_*", code=0)
    assert found.notices == {"excluded": ["acme_0105.txt"]} and found.statuses["acme_0105.txt"] == "match"


def test_a_resend_mends_what_only_it_shows():
    write("again", {"trades.csv": SENT["trades.csv"]})
    sound = resold(
        {**under("q1", {"bids.csv": SENT["bids.csv"], "asks.csv": SENT["asks.csv"], "sent.csv": table(SENT)})}
    )
    assert verify(write("d", sound), "--resend", "again", code=0).statuses["q1/trades.csv"] == "match"


@pytest.mark.parametrize("words", [[], ["--columns", "path=Teil,md5=Abdruck"]])
def test_a_resumed_run_remembers_that_it_is_one(private_home, words):
    files = {f"f{n:03}.txt": f"{n:20000}" for n in range(500)} | {"here": ""}
    sent = gnu_list({"f001.txt": files["f001.txt"], "gone.txt": ""})
    odd = f"Teil;Abdruck\nhere;{digest('', 'md5')}\ngone;{digest('', 'md5')}\n"
    write("d", resold({**files, "a.txt": odd if words else sent}))
    with subprocess.Popen([PROGRAM, "verify", "d", "--bwlimit", "3M", "-j", "1"], stdout=subprocess.DEVNULL) as run:
        wait_until(lambda: any(" YS50eHQ= " in path.read_text() for path in private_home.rglob("*.journal")))
        run.kill()
    found = verify("d", "--resume", *words, code=1)
    assert "read_at" in found.files["a.txt"] and found.statuses["gone" if words else "gone.txt"] == "missing"


def test_in_archives():
    with zipfile.ZipFile("d.zip", "w") as zipped, tarfile.open("d.tar.gz", "w:gz") as tarred:
        for name, text in HIDING.items():
            zipped.writestr(name, text)
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tarred.addfile(member, io.BytesIO(as_bytes(text)))
    for archive in ("d.zip/", "d.tar.gz/"):
        assert verify(archive, code=1).statuses == REVEALED


@pytest.mark.parametrize("scheme", ["sftp", "ftp"])
def test_on_a_server(scheme, tmp_path):
    with served(scheme) as server:
        server.put(HIDING)
        assert verify(server.url + "/", *server.options, code=1).statuses == REVEALED
        feed = Feed(tmp_path, server.folder, server.url, server.options)
        assert feed.take(code=1)["asks.csv"] == "rejected" and set(feed.delivered()) == {"bids.csv", "acme_0105.txt"}


def test_a_signed_list_vouches_for_the_bytes_that_it_covers():
    with gpg_home() as home:
        write("d", {**CAME, **resold({"sent.csv": table(SENT)})})
        tool("gpg", "--homedir", home, "--batch", "-b", "d/SHA256SUMS")
        write(".", {"keys": tool("gpg", "--homedir", home, "--export")})
    assert verify("d", "--keyring", "keys", code=1).statuses == {**TRUTH, "sent.csv": "match"}
    found = verify(write("d", {"sent.csv": table(CAME)}), "--keyring", "keys", code=1)
    assert found.statuses == {"bids.csv": "unlisted", "asks.csv": "unlisted", "sent.csv": "mismatch"}


def test_intake_obeys_it_and_delivers_it_once(tmp_path):
    feed = Feed(tmp_path)
    feed.put(resold({**CAME, "zz.txt": LISTS["acme_0105.txt"]}))
    wrong = {"asks.csv": "rejected", "trades.csv": "missing"}
    assert feed.take(code=1) == {**wrong, "bids.csv": "new", "zz.txt": "new"}
    assert feed.take(code=1) == {**wrong, "bids.csv": "known", "zz.txt": "known"}
    assert set(feed.delivered()) == {"bids.csv", "zz.txt"}


def test_intake_uses_one_that_came_before_its_files(tmp_path):
    feed = Feed(tmp_path)
    feed.put(resold({"filelist.csv": table(SENT)}))
    assert outcomes(feed.run())["filelist.csv"] == "new"
    feed.put(SENT, LAST_MONTH + 60)
    assert feed.take(code=0) == {**dict.fromkeys(SENT, "new"), "filelist.csv": "known"}


def test_verdicts_do_not_depend_on_which_lists_are_covered():
    chance = random.Random(5)
    files, covered = {}, {}
    for number in range(40):
        sent = {f"f{n}.dat": f"{number} {n}" for n in range(chance.randint(2, 8))}
        came = {name: text + chance.choice(["", "", "!"]) for name, text in sent.items() if name != "f1.dat"}
        spell = chance.choice([table, records, gnu_list])
        files |= under(f"d{number}", {**came, "sent": spell(sent)})
        covered |= under(f"d{number}", {name: text for name, text in came.items() if chance.random() < 0.7})
        covered[f"d{number}/sent"] = spell(sent)
    plain = verify(write("d", files), code=1).statuses
    found = verify(write("d", {"SHA1SUMS": gnu_list(covered, "sha1")}), code=1).statuses
    assert found == plain | {f"d{number}/sent": "match" for number in range(40)}


def test_a_list_of_everything_is_no_rival_for_keys_with_a_prefix_or_escapes():
    prefixed = CAME | {"export.csv": table(under("exports/0193", SENT))}
    escaped = {"day=1/a b.csv": "1\n", "keys.csv": table({"day%3D1/a+b.csv": "1\n"})}
    result = verify(write("d", resold(under("prefixed", prefixed) | under("escaped", escaped))), code=1)
    assert {path: status for path, status in result.statuses.items() if status != "match"} == under(
        "prefixed", {"asks.csv": "mismatch", "trades.csv": "missing"}
    )


def test_a_marker_that_differs_counts_where_its_sisters_are_not_read(tmp_path):
    markers = {f"{name}.done": digest(SENT[name], "md5") for name in CAME}
    folder = write("d", resold(CAME | markers))
    sumsight("verify", folder, "-o", "first.jsonl", code=1)
    assert verify(folder, "--recheck", "first.jsonl", code=1).statuses["asks.csv"] == "mismatch"
    feed = Feed(tmp_path)
    feed.put(CAME | markers)
    for _ in range(2):
        assert feed.take("--allow-unlisted", code=1)["asks.csv"] == "rejected"
