"""Which file an entry means, and checksum files that must never pass."""

import os

import pytest
from layouts import LAYOUTS, File
from support import verify, write
from test_formats import A, B, C, judged, on_disk

pytestmark = pytest.mark.text_only


def test_unicode_forms():
    statuses = judged(
        {"ne\u0301.csv": A.body, "p\u00e5.csv": "x", "MD5SUMS": f"{A.md5}  n\u00e9.csv\n{B.md5}  pa\u030a.csv\n"}
    )
    assert statuses == {"ne\u0301.csv": "match", "p\u00e5.csv": "mismatch"}


def test_letter_case():
    statuses = judged({"Dir/a.csv": A.body, "b.csv": "x", "MD5SUMS": f"{A.md5}  DIR/A.CSV\n{B.md5}  B.CSV\n"})
    assert statuses == {"Dir/a.csv": "match", "b.csv": "mismatch"}


def test_a_third_spelling_is_missing_when_the_list_names_the_other_two():
    lines = f"{A.md5}  a.csv\n{B.md5}  A.csv\n{A.md5}  A.CSV\n"
    statuses = judged({"a.csv": A.body, "A.csv": B.body, "MD5SUMS": lines})
    assert statuses == {"a.csv": "match", "A.csv": "match", "A.CSV": "missing"}


def test_an_ambiguous_entry_names_its_candidates_and_an_exact_one_wins():
    files = {
        "a.csv": A.body,
        "A.csv": A.body,
        "b.csv": B.body,
        "B.csv": "x",
        "MD5SUMS": f"{A.md5}  A.CSV\n{B.md5}  b.csv\n",
    }
    assert judged(files) == {
        "a.csv": "unlisted",
        "A.csv": "unlisted",
        "A.CSV": "error",
        "b.csv": "match",
        "B.csv": "unlisted",
    }
    assert "A.csv or a.csv" in verify("d").files["A.CSV"]["reason"]


def test_a_stem_that_fits_two_files():
    statuses = judged({"a.csv.gz": A.body, "a.json.gz": "x", "a.md5": A.md5})
    assert statuses == {"a.csv.gz": "unlisted", "a.json.gz": "unlisted", "a.md5": "error"}


@pytest.mark.parametrize("layout", ["gnu", "gnu-absolute"])
def test_an_identical_twin_does_not_stand_in_for_a_missing_file(layout):
    statuses = judged({**on_disk(A), **LAYOUTS[layout]([A, File("copy/a.csv", A.body)])})
    assert statuses == {"a.csv": "match", "copy/a.csv": "missing"}


def test_one_name_in_two_folders():
    files = [File("x/p.csv", b"1"), File("y/p.csv", b"2")]
    statuses = judged({"x/p.csv": "1", "y/p.csv": "1", **LAYOUTS["hashdeep-absolute"](files)})
    assert statuses == {"x/p.csv": "match", "y/p.csv": "mismatch"}


def test_lists_of_lists():
    inner = [File(f"{folder}/SHA256SUMS", LAYOUTS["gnu"]([A])["SHA256SUMS"]) for folder in "xy"]
    files = {**on_disk(B, *inner), "x/a.csv": A.body, "y/a.csv": "no", **LAYOUTS["gnu"]([B, *inner])}
    assert judged(files) == {"b.csv": "match", "x/a.csv": "match", "y/a.csv": "mismatch"}
    assert judged({"y/SHA256SUMS": LAYOUTS["gnu"]([File("a.csv", b"no")])["SHA256SUMS"]})["y/SHA256SUMS"] == "mismatch"


def test_every_list_must_agree():
    md5 = LAYOUTS["gnu-star"]([A, File("b.csv", b"old"), C])
    sha = LAYOUTS["gnu"]([A, B, File("c.csv", b"old")])
    assert judged({**on_disk(A, B, C), **md5, **sha}) == {"a.csv": "match", "b.csv": "mismatch", "c.csv": "mismatch"}


def test_entries_may_go_up_but_never_out():
    write(".", on_disk(B))
    statuses = judged({**on_disk(A), "meta/MD5SUMS": f"{A.md5}  ../a.csv\n", "SHA1SUMS": f"{B.sha1}  ../b.csv\n"})
    assert statuses == {"a.csv": "match", "../b.csv": "error"}


def test_an_absolute_entry_is_never_opened():
    outside = write("outside", on_disk(A)).resolve()
    assert set(judged({"MD5SUMS": f"{A.md5}  {outside}/a.csv\n"}).values()) == {"missing"}


def test_a_listed_name_that_is_a_folder():
    os.makedirs("d/b.csv")
    assert judged({**on_disk(A), **LAYOUTS["gnu"]([A, B])}) == {"a.csv": "match", "b.csv": "error"}


def test_an_empty_folder_is_not_a_good_delivery():
    assert judged({}) == {}


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("a.csv.sha256", "", "empty"),
        ("a.csv.sha1", "<!doctype html><html><h1>Log in</h1></html>", "web page"),
        ("a.csv.md5", f"<html><title>404</title><pre>\n{A.md5}  a.csv\n</pre></html>", "404"),
        ("a.csv.md5", '{"error": "expired"}', "error message"),
        ("a.csv.md5", "<Error><Code>AccessDenied</Code></Error>", "AccessDenied"),
        ("MD5SUMS", "call us for the checksums\n", "no checksums in a known form"),
        ("MD5SUMS", f"{A.md5}  a.csv\n".encode("utf-16-le"), "--encoding"),
        ("CHECKSUMS", f"GOST (a.csv) = {A.sha256}\n", "GOST is not supported"),
        ("manifest.json", f'{{"files": [{{"path": "a.csv",\n"md5": "{A.md5}"', "line 2"),
        ("manifest.json", f'{{"path": "a.csv", "md5": "{B.md5}", "md5": "{A.md5}"}}', "duplicate"),
        ("manifest.csv", f'path,md5\n"a.csv,{A.md5}\n', "line 2"),
        (
            "card.mhl",
            '<?xml version="1.0"?><!DOCTYPE x [<!ENTITY e SYSTEM "a.csv">]><hashlist>&e;</hashlist>',
            "external",
        ),
    ],
)
def test_a_broken_sidecar_is_an_error_that_says_why(name, text, words):
    assert judged({**on_disk(A), name: text}) == {"a.csv": "unlisted", name: "error"}
    assert words in verify("d").files[name]["reason"]


@pytest.mark.parametrize("second", [B.md5[:19], f"{B.md5[1:]}  b.csv\n", f"{B.md5[:-1]}x  b.csv\n"])
def test_a_damaged_line_spoils_only_itself(second):
    statuses = judged({**on_disk(A, B), "MD5SUMS": f"{A.md5}  a.csv\n{second}"})
    assert statuses == {"a.csv": "match", "b.csv": "unlisted", "MD5SUMS": "error"}
    assert "line 2" in verify("d").files["MD5SUMS"]["reason"]
