"""Names stay text in every report."""

import base64
import csv
import io
import os
import re
from html.parser import HTMLParser
from pathlib import Path

from support import SOURCE, gnu_list, sumsight, verify, write

HOSTILE = [
    "=cmd|'x'!A1",
    "+1",
    "@a",
    "<script>alert(1)<\\script>",
    "\x1b[2J\x9b\a",
    "a\u202etxt.exe",
    '"q",&amp;',
    os.fsdecode(b"\xff\x9b"),
]


def hostile_delivery():
    listed = gnu_list({name: "other" for name in HOSTILE} | {f"gone{name}": "g" for name in HOSTILE})
    return write("d", dict.fromkeys(HOSTILE, "1") | {"SHA256SUMS": listed, "\x1b[31m.md5": "\x1b]0;x\a" + "a1" * 15})


def test_nothing_can_reach_a_terminal():
    for words in (["verify"], ["verify", "--format", "jsonl"], ["manifest", "--format", "sfv"], ["verify", "\x1b[2J"]):
        result = sumsight(*words, hostile_delivery())
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\udc80-\udcff]", result.out + result.err)


def test_a_name_that_is_not_utf8_is_also_given_exactly():
    record = verify(write("d", {os.fsdecode(b"a\xff"): "1"})).records[0]
    assert (record["path"], base64.b64decode(record["path_base64"])) == ("a\ufffd", b"a\xff")


def test_csv_holds_no_formula():
    for command in ("verify", "manifest"):
        rows = list(csv.reader(io.StringIO(sumsight(command, hostile_delivery(), "--format", "csv").out, newline="")))
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
        assert {"./+1", '"q",&amp;'} <= {row[0] for row in rows}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        assert not {name for name, _ in attributes} & {"src", "href"}

    def handle_data(self, data):
        self.text += data + "\n"


def test_html_is_self_contained_and_escaped():
    page = Page(sumsight("verify", hostile_delivery(), "--format", "html", code=1).out)
    assert "script" not in page.tags and "<script>alert(1)" in page.text and '"q",&amp;' in page.text


def test_html_says_what_when_where_and_puts_problems_first():
    text = Page(sumsight("verify", SOURCE / "assets/demo", "--format", "html", code=1).out).text
    order = [
        "NOT good",
        "7 match",
        "assets/demo",
        os.uname().nodename,
        "403 error page",
        "source_md5",
        "notes.txt",
        "Checksum files (2)",
        "central.csv",
    ]
    places = [text.index(words) for words in order]
    assert places == sorted(places) and re.search(r"\d{4}-\d\d-\d\dT[\d:]+Z", text)


def test_html_folds_long_lists_and_loses_no_file():
    names = [f"n{number}x" for number in range(12000)]
    html = sumsight("verify", write("d", {"SHA256SUMS": gnu_list(dict.fromkeys(names, ""))}), "--format", "html").out
    assert html.count("<tr>") < 1100 and html.count("<details>") == 3
    assert set(re.findall(r"n\d+x", html)) == set(names)


def test_paths_lists_what_to_fetch_again():
    listed = gnu_list({"#a": "1", "good": "2", "sub/gone": "3", "../out": "4"})
    write("d", {"#a": "x", "good": "2", "loose": "5", "SHA256SUMS": listed})
    assert sumsight("verify", "d", "--format", "paths", code=1).out == "./#a\nsub/gone\n"
    assert sumsight("verify", "d", "--format", "paths0", code=1).out == "./#a\0sub/gone\0"


def test_a_report_from_a_later_release_is_refused():
    text = verify(SOURCE / "assets/demo").out
    Path("report").write_text(text.replace('"version":1', '"version":2'))
    assert "later release" in sumsight("merge", "report", code=2).err
