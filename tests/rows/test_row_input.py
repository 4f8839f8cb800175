"""Tables as people save them, and tables that are broken."""

import gzip
import os
import pty
import subprocess
from pathlib import Path

import pytest
from rows.tables import DELTA, FEBRUARY, JANUARY, as_csv, changes, checksum, md5, numbered, parsed
from support import PROGRAM, sumsight, tool, write

SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "all quoted": lambda text: as_csv(parsed(text), quoting=1),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "utf-16be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n") + "  \n",
    "title": lambda text: f"Customers\n{text}",
    "title with a comma": lambda text: f"Customers, 2024\n\n{text}".replace(",", ";"),
    "padded titles": lambda text: f"Customers,,\nExported:,2024-02-01,\n,,\n{text}",
    "comment": lambda text: f"# from the shop\n{text}",
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "spaced header": lambda text: text.replace("id,name,city", "id , name,city "),
    "gzip": lambda text: gzip.compress(text.encode()[:20]) + gzip.compress(text.encode()[20:]),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "zstd": lambda text: tool("zstd", "-c", input=text.encode()),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_gives_the_same_result(way):
    save = SAVED_AS[way]
    assert changes(save(JANUARY), FEBRUARY).out == changes(JANUARY, save(FEBRUARY)).out == DELTA
    lines = checksum(save(JANUARY)).out.splitlines()[1:]
    assert [line[-32:] for line in lines] == [md5("".join(row)) for row in parsed(JANUARY)[1:]]


def test_what_was_passed_over_is_said():
    assert "the header is taken from line 3" in checksum(f"Customers\n\n{JANUARY}").err
    assert "--trim" in checksum(JANUARY.replace(",", ", ")).err
    assert not checksum(f"Customers\n\n{JANUARY}", "--quiet").err


def test_the_key_finds_a_header_under_a_wide_title():
    assert changes(JANUARY, f"Customers, north, south, east\n\n{FEBRUARY}").out == DELTA


def test_titles_over_a_very_small_table():
    assert checksum("Sales\nRegion: north\nid;v\n1;a\n").out == f"id;v;checksum\n1;a;{md5('1a')}\n"
    assert checksum("Sales\n\nid\n1\n", "--fields", "id").out == f"id,checksum\n1,{md5('1')}\n"


def test_a_header_with_an_unnamed_column_is_no_title():
    assert checksum(",name\nx,Ada\n").out == f",name,checksum\nx,Ada,{md5('xAda')}\n"


def test_rows_of_bare_separators_are_no_change():
    assert changes(JANUARY + ",,\n", FEBRUARY + ",,\n,,\n").out == DELTA


def test_decimal_commas_do_not_hide_the_separator():
    assert checksum("a;b\n1,5;2,5\n").out.endswith(f";{md5('1,52,5')}\n")


def test_options_settle_what_cannot_be_known():
    table = "a;b,c\n1;2,3\n"
    assert "--delimiter" in checksum(table, code=2).err
    assert checksum(table, "--delimiter", "semicolon").out.endswith(md5("12,3") + "\n")
    assert checksum("1,2\n", "--no-header", "--fields", "2").out == f"1,2,{md5('2')}\n"
    assert checksum(f"a,b,c\n{JANUARY}", "--header-line", "2").out == checksum(JANUARY).out
    for encoding in ("windows-1252", "utf-16le"):
        assert "--encoding" in checksum(JANUARY.encode(encoding), code=2).err
        assert checksum(JANUARY.encode(encoding), "--encoding", encoding).out == checksum(JANUARY).out


def test_standard_input():
    write(".", {"old.csv": JANUARY, "new.csv": FEBRUARY})
    for files, piped in [(("-", "new.csv"), JANUARY), (("old.csv", "-"), FEBRUARY)]:
        assert sumsight("rows", "changes", *files, "--key", "id", stdin=piped.encode(), code=1).out == DELTA
    assert sumsight("rows", "checksum", "-", stdin=gzip.compress(JANUARY.encode())).out == checksum(JANUARY).out


def test_quoted_fields_at_every_place_in_a_block():
    values = {'"a,b"': "a,b", '""': "", '"""a"""': '"a"', '"a\nb"': "a\nb", ' "a" ': "a", '"a"b': '"a"b', 'a"': 'a"'}
    cases = [(f"k{'x' * n}", one, two) for n in range(33) for one in values for two in values]
    table = "id,a,b\r\n" + "".join(f"{key},{one},{two}\r\n" for key, one, two in cases) * 8
    found = [line[-32:] for line in checksum(table, "--like=informatica", "--separator=|").raw.decode().split("\r\n")]
    assert found[1:-1] == [md5(f"{key}|{values[one]}|{values[two]}") for key, one, two in cases] * 8


@pytest.mark.parametrize("bad", ["c1bf", "c328", "e09fbf", "e18028", "eda080", "f4908080", "80"])
def test_what_only_resembles_utf8(bad):
    good = "id,v\n1,\u0080\u07ff\u0800\u1000\ud7ff\ue000\uffff\U0010ffffé\n2,é".encode()
    assert "line 3, column 2 (v): the text is not UTF-8" in checksum(good + bytes.fromhex(bad) + b"xy\n", code=2).err


def test_quoted_line_breaks_across_slices():
    rows = [[str(n), 'a,"b"\r\n' * (n % 50), "5' 3\""] for n in range(6000)] + [["long", "x\n" * 400_000, ""]]
    lines = checksum(as_csv([["id", "text", "height"], *rows]), "--fields", "text,id").out
    assert lines == as_csv([["id", "text", "height", "checksum"], *([*row, md5(row[1] + row[0])] for row in rows)])


@pytest.mark.parametrize(
    "table, message",
    [
        (b"id,b\n1,2\n2\n3,4\n", "line 3, column 2 (b): the row has 1 field where the table has 2"),
        (b"id,b\n1,2\n2,3,4\n", "line 3, column 3: the row has 3 fields"),
        (b"id,b\n1,2,3\n2,3,4\n", "line 2, column 3"),
        (b'id,b\r1,"a\rb"\r2', "line 4, column 2 (b): the row has 1 field where the table has 2; the file may be cut"),
        (b'id,b\n1,2\n2,"x\n3,y\n', "line 3, column 2 (b): a quote is never closed"),
        (b'id,b\n1,"x\n2,"y"\n', "line 2, column 2 (b): a quote is never closed"),
        (b'id,"b\n1,2\n', "line 1, column 2: a quote is never closed"),
        (b"id,b\n1,caf\xe9\n", "line 2, column 2 (b): the text is not UTF-8"),
        ("id,b\n1,2\n2,3".encode("utf-16")[:-1], "line 3: part of it is not valid UTF-16LE"),
        (gzip.compress(b"id,b\n1,2\n")[:-6], "gzip"),
        (b"PK\3\4rest", "save the table as CSV"),
        (b"", "is empty"),
        (b"," * 40_000 + b"x\n", "limit"),
        (b"x" * 2_000_000, "limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_table_is_named_and_nothing_is_written(table, message):
    write(".", {"bad.csv": table, "good.csv": "id,b\n1,2\n"})
    for command in [
        "checksum bad.csv -o out",
        "changes good.csv bad.csv --key id -o out",
        "changes bad.csv good.csv --key id",
        "changes bad.csv --key id --state state",
        "apply bad.csv --key id --into db --table t",
    ]:
        result = sumsight("rows", *command.split(), code=2)
        assert "bad.csv" in result.err and message in result.err and not result.raw
        assert sorted(os.listdir()) == ["bad.csv", "good.csv"]


def test_the_first_of_several_faults_is_the_one_named():
    table = numbered(40_000) + "short\n" + numbered(40_000) + 'x,"\n'
    assert "line 40002, column 2" in checksum(table, "-j", "6", code=2).err


def test_a_row_past_the_limit():
    assert "line 3: the row is longer than the limit" in checksum(b'a,b\n1,2\n3,"' + bytes(65 << 20), code=2).err


def test_a_terminal_is_sent_no_controls():
    Path("t.csv").write_text("a\n\x1b[2Jb\n")
    near, far = pty.openpty()
    subprocess.run([PROGRAM, "rows", "checksum", "t.csv"], stdout=far, check=True)
    shown = b""
    while shown.count(b"\n") < 2:
        shown += os.read(near, 1000)
    os.close(near)
    os.close(far)
    assert b"\\x1b[2Jb," in shown and b"\x1b" not in shown
