"""verify --resend: an original and its resends, judged as one delivery."""

import csv
import gzip
import io
import os
import random
import subprocess
from pathlib import Path

import pytest
from archives import saved, tar_gz_of, zip_of
from served import served
from support import PROGRAM, digest, gnu_list, scale, sumsight, tool, verify, wait_until, write

FILES = {"a.csv": "1\n", "q1/b.csv": "2\n", "q1/same.csv": "3\n", "q2/same.csv": "4\n", "q3/lost.csv": "5\n"}
LIST = gnu_list(FILES)
MATCHES = dict.fromkeys(FILES, "match")
FIX = {"q1/b.csv": "2\n", "q3/lost.csv": "5\n"}


def delivery(changes=None, leave_out=()):
    files = FILES | {"SHA256SUMS": LIST} | (changes or {})
    return write("d", {name: content for name, content in files.items() if name not in leave_out})


def damaged():
    return delivery({"q1/b.csv": "bad"}, ["q3/lost.csv"])


def with_resends(*resends, options=(), code=None):
    words = [word for i, files in enumerate(resends, 1) for word in ("--resend", write(f"r{i}", files))]
    return verify("d", *words, *options, code=code)


def origins(result):
    return {path: record["from"] for path, record in result.files.items() if "from" in record}


def test_a_resend_makes_the_delivery_good_and_changes_nothing():
    damaged()
    write("r1", FIX)
    before = tool("find", "d", "r1", "-printf", "%p %s %C@\n")
    result = verify("d", "--resend", "r1", code=0)
    assert result.statuses == MATCHES
    assert origins(result) == {"q1/b.csv": "r1/q1/b.csv", "q3/lost.csv": "r1/q3/lost.csv"}
    assert result.conclusion == "The delivery is good: all 5 files match. 2 files came from the resend."
    assert result.records[-1]["resends"] == [os.path.realpath("r1")]
    assert tool("find", "d", "r1", "-printf", "%p %s %C@\n") == before
    assert sumsight("history", "d", "--format", "jsonl").records[0]["outcome"] == "resent"


def test_every_format_says_where_a_file_came_from_also_when_saved():
    damaged()
    Path("saved.jsonl").write_bytes(with_resends(FIX).raw)
    for command in (["verify", "d", "--resend", "r1"], ["merge", "saved.jsonl"]):
        text = sumsight(*command, "--format", "text").out
        assert "match     q1/b.csv (from r1/q1/b.csv)\n" in text and f"resend 1: {os.path.realpath('r1')}\n" in text
        rows = csv.DictReader(io.StringIO(sumsight(*command, "--format", "csv").out))
        assert [row["from"] for row in rows] == ["", "r1/q1/b.csv", "", "", "r1/q3/lost.csv"]
        page = sumsight(*command, "--format", "html").out
        assert "from r1/q1/b.csv" in page and "2 files came from the resend" in page and "<th>Resends" in page


def test_the_later_resend_wins_even_over_a_sound_file():
    damaged()
    assert with_resends(FIX | {"a.csv": "cut"}, code=1).files["a.csv"]["from"] == "r1/a.csv"
    result = with_resends({}, {"a.csv": "1\n"}, code=0)
    assert origins(result)["a.csv"] == "r2/a.csv" and "3 files came from the 2 resends" in result.conclusion


@pytest.mark.parametrize(
    "layout",
    [
        {"b.csv": "2\n", "lost.csv": "5\n"},
        {"fix/2031/q1/b.csv": "2\n", "fix/2031/q3/lost.csv": "5\n"},
        {"fix/b.csv": "2\n", "fix/lost.csv": "5\n"},
    ],
)
@pytest.mark.parametrize("lists", ["none", "own", "whole", "beside"])
def test_files_are_found_a_place_and_that_is_said(layout, lists):
    damaged()
    extra = {
        "none": {},
        "own": {"SHA256SUMS": gnu_list(layout)},
        "whole": {"SHA256SUMS": LIST},
        "beside": {name + ".md5": digest(content, "md5") for name, content in layout.items()},
    }
    result = with_resends(layout | extra[lists], code=0)
    assert result.statuses == MATCHES
    assert set(FIX) <= set(result.notices["relocated"]) and "good" not in result.conclusion


def test_a_name_that_fits_twice_is_not_guessed_unless_its_folder_tells():
    delivery({"q2/same.csv": "bad"})
    result = with_resends({"same.csv": "4\n"}, code=1)
    assert result.statuses == MATCHES | {"q2/same.csv": "mismatch", "same.csv": "unlisted"}
    assert result.notices == {"relocated": ["same.csv"]}
    assert verify("d", "--resend", write("again/q2", {"same.csv": "4\n"}), code=0).statuses == MATCHES


def test_a_resend_of_one_folder_brings_that_folders_list():
    files = {"x.csv": "1", "y.csv": "2"}
    write("d", {"top.csv": "0", "SHA256SUMS": gnu_list({"top.csv": "0"})})
    write("d/q1", files | {"x.csv": "bad", "SHA256SUMS": gnu_list(files)})
    assert with_resends({"x.csv": "1", "SHA256SUMS": gnu_list(files)}, code=0).summary["match"] == 3


def test_a_file_of_another_folder_never_stands_in():
    damaged()
    other = {"b.csv": "next quarter"}
    for folder in ("q2", "q9"):
        resend = write(f"r-{folder}/{folder}", other | {"SHA256SUMS": gnu_list(other)}).parent
        assert verify("d", "--resend", resend, code=1).statuses["q1/b.csv"] == "mismatch"
    assert verify("d", "--resend", "r-q2/q2", code=1).statuses["q1/b.csv"] == "mismatch"


def test_files_that_belong_nowhere_are_accounted_for():
    delivery()
    result = with_resends({"README": "sorry", "new/x.csv": "9", "new/MD5SUMS": gnu_list({"x.csv": "9"}, "md5")})
    assert result.statuses == MATCHES | {"README": "unlisted", "new/x.csv": "match"}
    assert result.notices == {"added": ["new/x.csv"]}


@pytest.mark.parametrize("name", ["SHA256SUMS", "what we sent.dat"])
def test_a_list_of_the_same_name_hides_no_entry(name):
    write("d", {"a.csv": "1\n", "q1/b.csv": "bad", "q1/same.csv": "bad", "q2/same.csv": "4\n", name: LIST})
    part = {"q1/b.csv": "2\n"}
    result = with_resends(part | {name: gnu_list(part)}, code=1)
    assert result.statuses == MATCHES | {"q1/same.csv": "mismatch", "q3/lost.csv": "missing"}
    assert [check["sidecar"] for check in result.files["q1/b.csv"]["checks"]] == [name, f"{name} (resend 1)"]


@pytest.mark.parametrize("original", ["", "/out/", "build/"])
@pytest.mark.parametrize(
    "prefix, layout", [("", FIX), ("/again/", FIX), ("/again/", {"b.csv": "2\n", "lost.csv": "5\n"})]
)
def test_either_list_may_have_the_vendors_folders_in_front(original, prefix, layout):
    write(damaged(), {"SHA256SUMS": LIST.replace("  ", "  " + original)})
    own = gnu_list(layout).replace("  ", "  " + prefix)
    assert with_resends(layout | {"SHA256SUMS": own}, code=0).statuses == MATCHES


def test_nor_is_a_list_hidden_that_had_none_of_its_files():
    write("d", {"what we sent.dat": gnu_list(FIX)})
    part = {"q1/b.csv": "2\n"}
    assert with_resends(part | {"what we sent.dat": gnu_list(part)}, code=1).statuses["q3/lost.csv"] == "missing"


def test_an_earlier_resends_list_is_not_hidden_either():
    delivery()
    first = {"a.csv": "1\n", "SHA256SUMS": gnu_list({"a.csv": "1\n", "promised.csv": "7"})}
    second = {"a.csv": "1\n", "SHA256SUMS": gnu_list({"a.csv": "1\n"})}
    assert with_resends(first, second, code=1).statuses["promised.csv"] == "missing"


@pytest.mark.parametrize("name, algorithm", [("SHA256SUMS", "sha256"), ("MD5SUMS", "md5")])
@pytest.mark.parametrize("sends_file", [True, False])
def test_a_corrected_entry_passes_only_with_a_notice(name, algorithm, sends_file):
    new = {"a.csv": "made again\n"}
    delivery({} if sends_file else new)
    result = with_resends((new if sends_file else {}) | {name: gnu_list(new, algorithm)}, code=0)
    assert result.statuses == MATCHES and result.notices == {"superseded": ["a.csv"]}
    assert result.files["a.csv"]["reason"].endswith(f" supersedes SHA256SUMS line 1, which gave {LIST[:64]}")
    assert "good" not in result.conclusion
    verify("d", "--resend", "r1", "--strict", code=3)
    write(".", {"ours": LIST})
    assert verify("d", "--resend", "r1", "--sums", "ours", code=1).statuses["a.csv"] == "mismatch"


def test_a_file_must_agree_with_the_latest_list():
    delivery()
    result = with_resends({"a.csv": "1\n", "SHA256SUMS": gnu_list({"a.csv": "other"})}, code=1)
    assert result.statuses["a.csv"] == "mismatch" and not result.notices


DAMAGED_LISTS = {
    "cut": LIST[:100],
    "cut in a name": LIST[:-4],
    "garbled": LIST.replace(digest("5\n"), "12" + digest("5\n")),
    "empty": "",
    "error page": "<html><title>403 Forbidden</title></html>",
}


@pytest.mark.parametrize("text", DAMAGED_LISTS.values(), ids=DAMAGED_LISTS)
def test_a_damaged_list_is_cured_only_by_a_whole_one(text):
    delivery({"SHA256SUMS": text})
    partial = {"a.csv": "1\n", "SHA256SUMS": gnu_list({"a.csv": "1\n"})}
    assert with_resends(partial, options=["--allow-unlisted"]).code in (1, 2)
    result = with_resends(partial, {"SHA256SUMS": LIST}, code=0)
    assert result.statuses == MATCHES and result.notices == {"superseded": ["SHA256SUMS"]}


@pytest.mark.parametrize("text", ["", "<html><title>403 Forbidden</title></html>"])
def test_a_damaged_signature_is_replaced(text):
    delivery({"SHA256SUMS.asc": text})
    signature = "-----BEGIN PGP SIGNATURE-----\n\niHUEABYIAB0WIQ==\n-----END PGP SIGNATURE-----\n"
    assert with_resends({"SHA256SUMS.asc": signature}, code=0).statuses == MATCHES


def test_a_list_that_cannot_be_read_is_not_replaced():
    delivery(leave_out=["SHA256SUMS"])
    os.symlink("/nowhere", "d/SHA256SUMS")
    assert with_resends({"SHA256SUMS": LIST}, code=2).statuses["SHA256SUMS"] == "error"


def test_a_file_and_a_folder_of_one_name_are_both_kept():
    delivery()
    result = with_resends({"q1": "a file", "a.csv/x": "in a folder"}, code=3)
    assert result.statuses == MATCHES | {"q1 (resend 1)": "unlisted", "a.csv (resend 1)/x": "unlisted"}


def test_a_link_in_a_resend_does_not_lead_outside_it():
    delivery()
    os.symlink("../d/a.csv", write("r1", {}) / "a.csv")
    assert "leads outside" in verify("d", "--resend", "r1", code=2).files["a.csv"]["reason"]
    verify("d", "--resend", "r1", "--follow-links", code=0)


def test_a_resend_that_was_saved_into_the_delivery():
    damaged()
    assert verify("d", "--resend", write("d/again", FIX), code=0).statuses == MATCHES


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["d", "--resend", "nowhere"], "cannot open nowhere"),
        (["d", "--resend", "empty"], "holds no files"),
        (["d", "--resend", "./d/"], "the delivery itself"),
        (["d", "--resend", "."], "holds the delivery"),
        (["d", "--resend", "d/q1"], "a part of the delivery"),
        (["d", "--resend", "cut.tar.gz"], "cannot use the resend cut.tar.gz"),
        (["d", "empty", "--resend", "r"], "one whole delivery"),
        (["d/a.csv", "--resend", "r"], "one whole delivery"),
    ],
)
def test_what_is_no_resend_is_refused(words, complaint):
    delivery()
    write("r", FIX)
    write("empty/folder", {})
    saved("cut.tar.gz", tar_gz_of(FIX | {"large": random.Random(1).randbytes(50000)})[:-9000])
    result = verify(*words, code=2)
    assert complaint in result.err and not result.out


@pytest.mark.parametrize("name, pack", [("x.zip", zip_of), ("x.tar.gz", tar_gz_of)])
def test_either_may_be_an_archive(name, pack):
    damaged()
    saved("fix-" + name, pack(FIX | {"SHA256SUMS": gnu_list(FIX)}))
    saved(
        name, pack({"a.csv": "1\n", "q1/b.csv": "bad", "q1/same.csv": "3\n", "q2/same.csv": "4\n", "SHA256SUMS": LIST})
    )
    for original in ("d", name):
        for resend in ("fix-" + name, write("r", FIX)):
            result = verify(original, "--resend", resend, code=0)
            assert result.statuses == MATCHES and origins(result)["q1/b.csv"] == f"{resend}/q1/b.csv"


def test_either_may_be_on_a_server():
    with served("sftp") as server:
        server.put({"d/a.csv": "x\n", "d/SHA256SUMS": gnu_list({"a.csv": "1\n"}), "r/a.csv": "1\n"})
        for original in (server.url + "/d/", server.folder / "d"):
            assert verify(original, "--resend", server.url + "/r", *server.options, code=0).summary["match"] == 1


def test_a_resent_part_completes_a_split_file():
    write("d", {"x.bin.001": "aa", "x.bin.002": "XX", "SHA256SUMS": gnu_list({"x.bin": "aabbcc"})})
    assert with_resends({"x.bin.002": "bb", "x.bin.003": "cc"}, code=0).summary["match"] == 3


def test_lost_parts_are_found_a_place():
    write("d", {"s/x.bin.001": "aa", "s/x.bin.003": "cc", "SHA256SUMS": gnu_list({"s/x.bin": "aabbccdde"})})
    result = with_resends({"x.bin.002": "bb", "x.bin.004": "dd", "x.bin.005": "e"}, code=0)
    assert sorted(origins(result)) == ["s/x.bin.002", "s/x.bin.004", "s/x.bin.005"]


@pytest.mark.parametrize(
    "stored, resent, notices",
    [
        ("q/caf\xe9.csv", "q/cafe\u0301.csv", []),
        ("q/cafe\u0301.csv", "q/caf\xe9.csv", []),
        ("q/caf\xe9.csv", "cafe\u0301.csv", ["relocated"]),
        ("q/caf\xe9.csv", "Q/CAF\xc9.CSV", ["relocated"]),
    ],
)
@pytest.mark.parametrize("has_list", [False, True])
def test_a_name_may_come_in_another_case_or_unicode_form(stored, resent, notices, has_list):
    write("d", {stored: "bad", "SHA256SUMS": gnu_list({"q/caf\xe9.csv": "1"})})
    result = with_resends({resent: "1"} | ({"SHA256SUMS": gnu_list({resent: "1"})} if has_list else {}), code=0)
    assert origins(result) == {stored: "r1/" + resent} and list(result.notices) == notices


def test_a_name_in_another_case_corrects_no_entry():
    delivery()
    other = {"A.CSV": "another file"}
    assert with_resends(other | {"SHA256SUMS": gnu_list(other)}, code=1).statuses["a.csv"] == "mismatch"


@pytest.mark.parametrize(
    "stored, resent",
    [
        ({}, {"x.csv.gz": gzip.compress(b"abcd")}),
        ({"s/x.csv": "bad"}, {"s/x.csv.gz": gzip.compress(b"abcd")}),
        ({"s/x.csv.gz": gzip.compress(b"bad")}, {"x.csv": "abcd"}),
        ({"s/x.csv.001": "ab", "s/x.csv.002": "XX"}, {"s/x.csv": "abcd"}),
        ({"s/x.csv.001": "ab", "s/x.csv.002": "XX"}, {"s/x.csv.gz": gzip.compress(b"abcd")}),
    ],
)
def test_a_file_may_come_again_in_another_form(stored, resent):
    write("d", stored | {"SHA256SUMS": gnu_list({"s/x.csv": "abcd"})})
    result = with_resends(resent, code=0)
    assert len(result.files) == 1 and result.notices.get("superseded", []) == list(stored)
    wrong = {name: gzip.compress(b"no") if name.endswith("gz") else "no" for name in resent}
    with_resends(wrong, code=1)


def test_a_form_that_is_listed_itself_stays():
    packed = gzip.compress(b"1")
    write("d", {"x.csv.gz": gzip.compress(b"2"), "SHA256SUMS": gnu_list({"x.csv": "1"})})
    write("d", {"MD5SUMS": gnu_list({"x.csv.gz": packed}, "md5")})
    assert with_resends({"x.csv": "1"}, code=1).statuses == {"x.csv": "match", "x.csv.gz": "mismatch"}


def bag_of(payload):
    payload = {"data/" + name: text for name, text in payload.items()}
    tags = {
        "bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        "bag-info.txt": f"Payload-Oxum: {sum(map(len, payload.values()))}.{len(payload)}\n",
        "manifest-sha256.txt": gnu_list(payload),
    }
    return payload | tags | {"tagmanifest-sha256.txt": gnu_list(tags)}


@pytest.mark.parametrize("resent", [FIX, FILES])
def test_a_resend_may_be_a_bag_of_its_own(resent):
    write("d", bag_of(FILES) | {"data/q1/b.csv": "bad"})
    assert "is good" in with_resends(bag_of(resent), code=0).conclusion


def test_one_resend_may_lie_in_another():
    damaged()
    write("r", {"q1/b.csv": "2\n", "later/q3/lost.csv": "5\n"})
    assert verify("d", "--resend", "r", "--resend", "r/later", code=0).statuses == MATCHES


def test_shards_merge_though_only_one_reads_a_corrected_file():
    delivery()
    new = {name: "made again\n" for name in FILES}
    whole = with_resends(new | {"SHA256SUMS": gnu_list(new)}, code=0)
    for shard in "123":
        verify("d", "--resend", "r1", "--shard", f"{shard}/3", "-o", f"{shard}.jsonl")
    merged = sumsight("merge", "1.jsonl", "2.jsonl", "3.jsonl", "--format", "jsonl", code=0)
    assert merged.records[-1]["notices"] == whole.records[-1]["notices"] and merged.statuses == MATCHES


def test_a_killed_run_is_resumed_only_with_the_same_resend(private_home):
    files = {f"f{n:03}": f"{n:20000}" for n in range(900)}
    write("d", {"f000": "bad", "SHA256SUMS": gnu_list(files)})
    words = ["d", "--resend", write("r", files)]
    with subprocess.Popen([PROGRAM, "verify", *words, "--bwlimit", "3M", "-j", "1"], stdout=subprocess.DEVNULL) as run:
        wait_until(lambda: any(path.read_text().count(" f ") > 50 for path in private_home.rglob("*.journal")))
        run.kill()
    plain = verify("d", "--resume", code=1)
    assert "no interrupted run" in plain.err and plain.statuses["f000"] == "mismatch"
    write("r", {name: "y" * 20000 for name in list(files)[::2]})
    resumed = verify(*words, "--resume", code=1)
    assert resumed.statuses == {name: "match" if n % 2 else "mismatch" for n, name in enumerate(files)}
    assert any("read_at" in record for record in resumed.files.values())


def test_deep_looks_into_the_resent_archive():
    archive = zip_of({"m.csv": "1", "SHA256SUMS": gnu_list({"m.csv": "1"})})
    write("d", {"x.zip": archive[:40], "SHA256SUMS": gnu_list({"x.zip": archive})})
    result = with_resends({"x.zip": archive}, options=["--deep"], code=0)
    assert origins(result) == {"x.zip": "r1/x.zip", "x.zip/m.csv": "r1/x.zip/m.csv"}


def test_recheck_trusts_no_verdict_on_the_other_copy():
    delivery({"q1/b.csv": "X\n"})
    verify("d", "-o", "plain.jsonl", code=1)
    result = with_resends({"a.csv": "X\n", "q1/b.csv": "2\n"}, options=["--recheck", "plain.jsonl"], code=1)
    assert result.statuses["a.csv"] == "mismatch" and result.statuses["q1/same.csv"] == "skipped"
    verify("d", "--resend", "r1", "-o", "resent.jsonl", code=1)
    assert verify("d", "--recheck", "resent.jsonl", code=1).statuses["q1/b.csv"] == "mismatch"


def test_a_manifest_lists_the_delivery_as_it_was_judged():
    damaged()
    with_resends(FIX | {"SHA256SUMS": gnu_list(FIX)}, options=["--write-manifest", "ours.sha256"], code=0)
    assert Path("ours.sha256").read_text() == gnu_list({"SHA256SUMS": LIST}) + LIST


@pytest.mark.parametrize("seed", range(scale(25, 2000)))
def test_a_delivery_passes_only_if_every_file_is_sound_in_its_last_copy(seed):
    rng = random.Random(seed)
    files = {f"{rng.choice(['', 'p/', 'p/q/', 'r/'])}f{rng.randrange(5)}.csv": f"content {i}" for i in range(6)}
    copies = {name: rng.choice([content] * 4 + ["bad", None]) for name, content in files.items()}
    write("d", {name: copy for name, copy in copies.items() if copy} | {"SHA256SUMS": gnu_list(files)})
    resends = []
    for _ in range(rng.randint(1, 3)):
        names = rng.sample(sorted(files), rng.randint(1, len(files)))
        sent = {name: rng.choice([files[name]] * 5 + ["bad again"]) for name in names}
        copies |= sent
        listed = rng.choice([None, files, {name: files[name] for name in names}])
        wrapper = rng.choice(["", "again/"])
        sent |= {"SHA256SUMS": gnu_list(listed)} if listed else {}
        resends.append({wrapper + name: content for name, content in sent.items()})
    statuses = {None: "missing", "bad": "mismatch", "bad again": "mismatch"}
    assert with_resends(*resends).statuses == {name: statuses.get(copy, "match") for name, copy in copies.items()}
