"""What lists and control files say about counts: of each file's records, and their own totals."""

import gzip
import json
import random

import pytest
from layouts import File
from support import scale, verify, write

pytestmark = pytest.mark.text_only


def table(name, rows):
    return File(name, ("id,price\n" + "".join(f"{n},{n * 7}.25\n" for n in range(rows))).encode())


A, B, C = table("a.csv", 1200), table("b.csv", 40), table("c.csv", 300)
VALUES = {"a": A, "b": B, "c": C, "bytes": A.size + B.size}


def check(name, text, *files, folder="d", **values):
    """`text` is a template, in which `<` and `>` stand for JSON's braces."""
    text = text.format(**VALUES, **values)
    if "json" in name:
        text = text.replace("<", "{").replace(">", "}").replace("'", '"')
    return verify(write(folder, {**{f.path: f.body for f in files}, name: text}))


def listed(result, path):
    return [c["expected_records"] for c in result.files[path].get("checks", []) if "expected_records" in c]


def faults(result):
    return {path: status for path, status in result.statuses.items() if status not in ("match", "unlisted")}


KEYS = "record_count rows ROW_COUNT num_records nrows RecordCount rec_cnt count total_rows data_rows".split()
TWO_FILES = [
    *(("manifest.csv", f"file,{key},md5\na.csv,1200,{{a.md5}}\nb.csv,{{n}},{{b.md5}}\n") for key in KEYS),
    ("manifest.csv", 'File Name;No. of Records\na.csv;"1,200"\nb.csv;{n}.0\n'),
    ("x_0105.ctl", "file_name|record_count|business_date\na.csv|0000001200|2031-01-05\nb.csv|{n:010}|2031-01-05\n"),
    ("x.ctl", "a.csv|1200|2031-01-05 08:00:00\nb.csv|{n}|2031-01-05 08:00:00\n"),
    ("x.ctl", "H|20310105|7\nD|a.csv|20310105|1200\nD|b.csv|20310105|{n}\nT|2\n"),
    ("x.ctl", "1,a.csv,{a.size},1200\n2,b.csv,{b.size},{n}\n"),
    ("x.ctl", "FILE_NAME   RECORDS\n---------   -------\na.csv       1,200\nb.csv       {n}\n"),
    ("x.ctl", "FILE=a.csv|ROWS=1200|DATE=20310105\nFILE=b.csv|ROWS={n}|DATE=20310105\n"),
    ("x.ctl", "FILE_NAME=a.csv\nRECORD_COUNT=1200\nSTATUS=OK\nFILE_NAME=\"b.csv\"\nRECORD_COUNT='{n}'\n"),
    ("x.ctl", "Total Records: 1200\nFile: a.csv\n\nTotal Records: {n}\nFile: b.csv\n"),
    ("x.ctl", "File: a.csv\nTotal Records: 1200\n\nFile: b.csv\nTotal Records: {n}\n"),
    ("x.ctl", "Extract|Rows|Columns\na.csv|1200|2\nb.csv|{n}|2\n"),
    ("x.ctl", "[a.csv]\nrows=1200\n[b.csv]\nrows={n}\n"),
    ("x.ctl", "FILE_1=a.csv\nROWS_1=1200\nFILE_2=b.csv\nROWS_2={n}\n"),
    ("manifest.csv", "file,Records (without header)\na.csv,1200\nb.csv,{n}\n"),
    ("control.txt", "a.csv: 1200 records\nb.csv: {n} records\n"),
    ("row_counts.json", "<'a.csv': 1200, 'b.csv': {n}>"),
    ("manifest.txt", "a.csv|1200|{a.md5}\nb.csv|{n}|{b.md5}\n"),
    ("manifest.txt", "a.csv|1200\nb.csv|{n}\n"),
    ("MD5SUMS", "{a.md5} 1200 a.csv\n{b.md5} {n} b.csv\n"),
    ("sent.csv", "file_name,record_count,load_date\na.csv,1200,2031-01-05\nb.csv,{n},2031-01-05\n"),
    ("manifest.json", "<'entries': [<'url': 's3://x/a.csv', 'meta': <'record_count': 1200>>, "
     "<'url': 's3://x/b.csv', 'meta': <'record_count': {n}>>]>"),
    ("manifest-files.json", "<'itemCount': 1200, 'md5Checksum': '{a.md5}', 'dataFileS3Key': 'a.csv'>\n"
     "<'itemCount': {n}, 'md5Checksum': '{b.md5}', 'dataFileS3Key': 'b.csv'>\n"),
    ("manifest.json", "<'x': <'file': 'a.csv', 'rows': 1200>, 'y': <'file': 'b.csv', 'rows': {n}>>"),
    ("manifest.json", "<'files': <'a.csv': <'rows': 1200>, 'b.csv': <'rows': {n}, 'rejected': <'rows': 3>>>>"),
    ("manifest.json", "<'md5': <'a.csv': '{a.md5}', 'b.csv': '{b.md5}'>, 'row_counts': <'a.csv': 1200, 'b.csv': {n}>>"),
    ("manifest.json", "[['a.csv', 1200, '{a.md5}'], ['b.csv', {n}, '{b.md5}']]"),
    ("x.ctl", "a.csv~1200~20310105\nb.csv~{n}~20310105\n"),
    ("x.ctl", "a.csv|1200|20310105|083000\nb.csv|{n}|20310105|083000\n"),
    ("x.ctl", "file1.name=a.csv\nfile1.rows=1200\nfile2.name=b.csv\nfile2.rows={n}\n"),
    ("x.ctl", "a.csv.size={a.size}\na.csv.rows=1200\nb.csv.rows={n}\n"),
    ("counts.csv", "file,count\na.csv,1200\nb.csv,{n}\n"),
    ("audit.csv", "file,rows,status\na.csv,1200,OK\nb.csv,{n},OK\n"),
    ("manifest.csv", "file,md5,rows_excl_header\na.csv,{a.md5},1200\nb.csv,{b.md5},{n}\n"),
    ("manifest.psv", "H|ACME|20310105|2\nD|a.csv|1200|{a.md5}\nD|b.csv|{n}|{b.md5}\n"),
    ("manifest.txt", "a.csv {a.size} 1200 {a.md5}\nb.csv {b.size} {n} {b.md5}\n"),
    ("manifest.txt", "a.csv rows=1200 md5={a.md5}\nfile=b.csv rows={n} md5={b.md5}\n"),
    ("manifest.yaml", "files:\n  - name: a.csv\n    rows: 1200\n  - name: b.csv\n    rows: {n}\n"),
    ("manifest.yaml", "files:\n  a.csv:\n    rows: 1200\n  b.csv:\n    rows: {n}\n"),
    ("control.xml", '<d><f name="a.csv" records="1200"/><f><name>b.csv</name><RowCount>{n}</RowCount></f></d>'),
]  # fmt: skip


@pytest.mark.parametrize("name, text", TWO_FILES, ids=range(len(TWO_FILES)))
def test_a_count_shows_a_short_file_and_an_absent_one(name, text):
    sound = check(name, text, A, B, n=40)
    assert (faults(sound), sound.notices, listed(sound, "a.csv")) == ({}, {}, [1200])
    assert name not in sound.files
    assert faults(check(name, text, A, B, n=49)) == {"b.csv": "mismatch"}
    absent = faults(check(name, text, A, folder="e", n=40))
    assert [(path[-5:], status) for path, status in absent.items()] == [("b.csv", "missing")]


ONE_FILE = [
    ("b.csv.cnt", "{n}\n"),
    ("b.cnt", "  {n} b.csv\n"),
    ("b.ctl", "{n}|20310105\n"),
    ("b.ctl", "{n} {b.md5}\n"),
    ("b.ctl", "b|{n}|2031-01-05\n"),
    ("b.ctl", "FILE_NAME=b\nRECORD_COUNT={n}\n"),
    ("b.ctl", "RECORD_COUNT|{n}\nBATCH|7\n"),
    ("b.csv.ctl", f"RUN_ID={C.md5}\nBUSINESS_DATE=20310105\nCOUNT={{n}}\nERROR_COUNT=2\nCOLUMN_COUNT=2\n"),
    ("manifest.txt", "b.csv|{n}|{b.md5}\n"),
    ("b.done", "Records: {n}\n"),
    ("b.done", "b.csv|{n}\n"),
    ("b.ctl", "ACME|20310105|{n}\n"),
    ("b.ctl", "Number of records in file: {n}\n"),
    ("b.ctl", "{n} rows exported\n"),
    ("b.ctl", "$$RecordCount={n}\n"),
    ("b.ctl", "table_name|rows\nPRICES|{n}\n"),
    ("b_ctl.txt", "{n}\n"),
    ("b.csv.rows", "{n}\n"),
    ("b.csv.json", "<'rows': {n}>"),
    ("acme_control.csv", "file_name,record_count\nb.csv,{n}\n"),
    ("sent.json", "<'files': [<'name': 'b.csv', 'rows': {n}>]>"),
    ("b.trg", "TOTAL_RECORDS={n}\nFILE_COUNT=1\n"),
    ("b.csv.audit", "MD5={b.md5}\n\nROWS={n}\n"),
    ("b.csv.meta.json", "<'name': 'prices', 'record_count': {n}>"),
    ("b.csv.meta", "<audit><RecordCount>{n}</RecordCount></audit>"),
    ("b.csv.md5", "# {n} records\n{b.md5}  b.csv\n"),
    ("manifest.json", "<'total_records': {n}, 'files': [<'name': 'b.csv', 'md5': '{b.md5}'>]>"),
]


@pytest.mark.parametrize("name, text", ONE_FILE, ids=range(len(ONE_FILE)))
def test_a_count_with_no_name_is_of_the_one_file(name, text):
    sound = check(name, text, B, n=40)
    assert (faults(sound), sound.notices, listed(sound, "b.csv")) == ({}, {}, [40])
    assert faults(check(name, text, B, n=49)) == {"b.csv": "mismatch"}


def test_a_control_file_shows_that_its_file_is_absent_only_if_it_is_named_after_one():
    assert faults(check("b.csv.done", "ROWS=40\n", A)) == {"b.csv": "missing"}
    batch = check("batch.ctl", "RECORD_COUNT=1240\n", A, B, folder="e")
    assert (faults(batch), batch.notices) == ({}, {"unused": ["batch"]})


def test_a_control_file_may_name_tables():
    text = "table_name|count\nA|1200\nb|{n}\n"
    dated = File("b_20310105.csv.gz", gzip.compress(B.body))
    sound = check("x.ctl", text, A, dated, n=40)
    assert (faults(sound), sound.notices, listed(sound, "a.csv")) == ({}, {}, [1200])
    assert faults(check("x.ctl", text, A, dated, n=49)) == {dated.path: "mismatch"}
    assert faults(check("x.ctl", text, A, folder="e", n=40)) == {"b": "missing"}
    for folder, files in (("none", [C]), ("two", [A, dated, File("b_20310106.csv", B.body)])):
        unclear = check("x.ctl", text, *files, folder=folder, n=49)
        assert (faults(unclear), list(unclear.notices)) == ({}, ["unused"])


def test_a_number_too_small_for_an_unpacked_size_is_a_count():
    packed = File("b.csv.gz", gzip.compress(B.body))
    assert faults(check("x.ctl", "b.csv.gz|49\n", packed)) == {"b.csv.gz": "mismatch"}
    assert faults(check("x.ctl", "b.csv.gz|{b.size}\n", packed)) == {}


def test_two_fields_of_fixed_width_raise_no_alarm():
    result = check("x.ctl", "b.csv   00000004020310105\n", B)
    assert (faults(result), list(result.notices)) == ({}, ["unused"])


def test_the_files_that_describe_one_file_do_not_hide_it_from_each_other():
    result = verify(write("d", {"b.csv": B.body, "b.md5": B.md5, "b.cnt": "40", "b.done": ""}))
    assert (result.statuses["b.csv"], listed(result, "b.csv")) == ("match", [40])


@pytest.mark.parametrize(
    "text",
    [
        " 1201 a.csv\n {n} b.csv\n {sum} total\n",
        " 1201 1201 {a.size} a.csv\n {n} 41 {b.size} b.csv\n {sum} 9 9 total\n",
    ],
)
def test_the_output_of_wc_is_a_list(text):
    sound = check("out.txt", text, A, B, n=41, sum=1242)
    assert (faults(sound), sound.notices, listed(sound, "b.csv")) == ({}, {}, [41])
    assert faults(check("out.txt", text, A, B, n=50, sum=1251)) == {"b.csv": "mismatch"}
    assert faults(check("out.txt", text, A, B, n=41, sum=1542)) == {"out.txt": "error"}


@pytest.mark.parametrize("name", ["x.ctl", "manifest.txt"])
def test_a_number_that_is_the_size_of_some_file_is_a_size(name):
    text = "a.csv|{a.size}\nb.csv|{b.size}\n"
    sound = check(name, text, A, B)
    assert (faults(sound), sound.notices, listed(sound, "a.csv")) == ({}, {}, [])
    assert faults(check(name, text, A, File("b.csv", B.body[:-9]))) == {"b.csv": "mismatch"}


@pytest.mark.parametrize("numbers", [("2031", "2031"), ("501", "502"), ("14", "1"), ("90|7", "12|3")])
def test_a_number_that_fits_no_file_is_a_notice(numbers):
    result = check("manifest.txt", "a.csv|{x}|{a.md5}\nb.csv|{y}|{b.md5}\n", A, B, x=numbers[0], y=numbers[1])
    assert (result.code, list(result.notices)) == (0, ["unused"])


@pytest.mark.parametrize("value, is_notice", [("", 0), ("-1", 0), ("NULL", 0), ("about 40", 1), ("40.5", 1), ("-7", 1)])
@pytest.mark.parametrize(
    "name, text",
    [
        ("manifest.csv", "file,rows,md5\na.csv,1200,{a.md5}\nb.csv,{n},{b.md5}\n"),
        ("x.ctl", "a.csv|1200|2031-01-05\nb.csv|{n}|2031-01-05\n"),
    ],
)
def test_a_count_that_is_no_number_is_a_notice_unless_it_says_none(name, text, value, is_notice):
    result = check(name, text, A, B, n=value)
    assert (faults(result), listed(result, "b.csv")) == ({}, [])
    assert result.notices == ({"unused": [name]} if is_notice else {})


@pytest.mark.parametrize("text", ["RECORD_COUNT=4O\n", "FILE=b.csv\nROWS=many\n", "TRADE_RECORD_COUNT=9\n"])
def test_a_control_file_whose_only_count_is_of_no_use_says_so(text):
    result = check("b.ctl", text, B)
    assert (result.statuses, result.notices) == ({"b.csv": "unlisted"}, {"unused": ["b.ctl"]})


BESIDE_DIGESTS = [
    ("MD5SUMS", "# a.csv: 1,200 rows\n{a.md5}  a.csv\n# b.csv: {n} rows\n{b.md5}  b.csv\n"),
    ("MD5SUMS", "{a.md5}  ./a.csv\n{b.md5}  ./b.csv\n# a.csv (rows=1200)\n# b.csv (rows={n})\n# 2 files\n"),
    ("x.md5", "; 1200 records in a.csv\n; {n} records in b.csv\n{a.md5} *a.csv\n{b.md5} *b.csv\n"),
    ("MD5SUMS", '# "a.csv", 1200 rows, 2 columns\n# "b.csv", {n} rows, 2 columns\n{a.md5}  a.csv\n{b.md5}  b.csv\n'),
    *(
        ("manifest.csv", f"file,md5,{key}\na.csv,{{a.md5}},1200\nb.csv,{{b.md5}},{{n}}\n")
        for key in ("n", "Entries", "items", "observations")
    ),
    ("manifest.json", "[<'key': 'a.csv', 'md5': '{a.md5}', 'n': 1200>, <'key': 'b.csv', 'md5': '{b.md5}', 'n': {n}>]"),
]  # fmt: skip


@pytest.mark.parametrize("name, text", BESIDE_DIGESTS, ids=range(len(BESIDE_DIGESTS)))
def test_a_count_may_be_in_a_comment_or_under_a_short_heading(name, text):
    sound = check(name, text, A, B, n=40)
    assert (sound.code, sound.notices, listed(sound, "a.csv")) == (0, {}, [1200])
    assert faults(check(name, text, A, B, n=49)) == {"b.csv": "mismatch"}


def test_a_comment_finds_its_file_in_a_folder_or_by_a_name_with_blanks():
    text = "# a.csv: 1209 rows\n# old b.csv: 49 rows\n{a.md5}  x/a.csv\n{b.md5}  old b.csv\n{c.md5}  b.csv\n"
    files = File("x/a.csv", A.body), File("old b.csv", B.body), File("b.csv", C.body)
    assert faults(check("MD5SUMS", text, *files)) == {"x/a.csv": "mismatch", "old b.csv": "mismatch"}
    assert faults(check("b.csv.md5", "# b.csv: 49 rows\n{b.md5}\n", B, folder="e")) == {"b.csv": "mismatch"}


@pytest.mark.parametrize("comment", ["b.csv: 3 rows were dropped", "c.csv: 300 rows", "a.csv: 7 rows"])
def test_a_count_in_a_comment_that_is_not_clear_is_a_notice(comment):
    text = f"# {comment}\n" + "{a.md5}  x/a.csv\n{a.md5}  y/a.csv\n{b.md5}  b.csv\n"
    result = check("MD5SUMS", text, File("x/a.csv", A.body), File("y/a.csv", A.body), B)
    assert (result.code, result.notices) == (0, {"unused": ["MD5SUMS"]})


def test_a_comment_that_names_a_program_may_still_give_totals():
    assert faults(check("MD5SUMS", "# export.py 2.1, 3 files, 1540 rows\n" + LINES, A, B)) == {"MD5SUMS": "error"}


def test_a_short_heading_may_be_of_something_else():
    numbered = "n,file,md5\n1,a.csv,{a.md5}\n2,b.csv,{b.md5}\n3,c.csv,{c.md5}\n"
    beside_rows = "file,md5,rows,items\na.csv,{a.md5},1200,7\nb.csv,{b.md5},40,40\nc.csv,{c.md5},300,2\n"
    for text in numbered, beside_rows:
        assert "is good" in check("manifest.csv", text, A, B, C).conclusion
    unfit = check("manifest.csv", "file,md5,entries\na.csv,{a.md5},7\nb.csv,{b.md5},9\n", A, B, folder="e")
    assert (unfit.code, list(unfit.notices)) == (0, ["unused"])


def test_a_size_beside_the_files_is_their_total_or_that_of_a_page():
    text = "<'size': {n}, 'files': [<'name': 'a.csv', 'size': {a.size}, 'md5': '{a.md5}'>]>"
    notices = [check("manifest.json", text, A, n=size).notices for size in (A.size, 100, A.size + B.size)]
    assert notices == [{}, {}, {"unused": ["manifest.json"]}]


def test_other_counts_are_not_of_records():
    keys = "column_count,error_count,rejected_records,page_count,part_count,row_num,line,header_rows"
    result = check("manifest.csv", f"file,md5,{keys}\nb.csv,{{b.md5}},2,3,4,5,6,7,8,1\n", B)
    assert (result.code, result.notices, listed(result, "b.csv")) == (0, {}, [])
    assert listed(check("x.ctl", "file|error_count\nb.csv|3\n", B, folder="e"), "b.csv") == []


def test_both_counts_of_a_file_that_is_listed_twice_must_hold():
    assert faults(check("x.ctl", "file|rows\nb.csv|40\nb.csv|49\n", B)) == {"b.csv": "mismatch"}


def test_one_count_for_all_files_is_a_filler_only_if_they_all_exceed_it():
    text = "file,rows,md5\na.csv,{n},{a.md5}\nb.csv,{n},{b.md5}\n"
    filler = check("manifest.csv", text, A, B, n=7)
    assert (faults(filler), filler.notices) == ({}, {"unused": ["a.csv", "b.csv"]})
    assert faults(check("manifest.csv", text, A, B, n=100)) == {"a.csv": "mismatch", "b.csv": "mismatch"}
    assert faults(check("manifest.csv", text, A, B, n=40)) == {"a.csv": "mismatch"}


def test_a_count_goes_to_the_compressed_form():
    packed = File("b.csv.gz", gzip.compress(B.body))
    assert faults(check("x.ctl", "file|rows\nb.csv|40\n", packed)) == {}
    assert faults(check("x.ctl", "file|rows\nb.csv|49\n", packed)) == {"b.csv.gz": "mismatch"}


DATA = [
    ("summary.csv", "file,lines,errors\na.csv,7,1\nb.csv,9,0\ngone.log,3,3\n"),
    ("daily.csv", "date,file,rows\n2031-01-05,a.csv,7\n2031-01-06,a.csv,9\n"),
    ("logs.csv", "file,rows\nx.log,7\ny.log,9\n"),
    ("word_counts.csv", "file,count\na.csv,2402\nb.csv,82\n"),
    ("words.txt", " 2402 a.csv\n   82 b.csv\n 2484 total\n"),
    ("manifest.1", ".TH MANIFEST 1\n.RS 2\n"),
    ("about-manifests.txt", "Some words on them\n" * 20 + "x.csv 5\n"),
    ("control_group.csv", "sample,file,count\n1,x.png,4\n2,y.png,8\n"),
    ("b.ctl", "OPTIONS (\nROWS=5000\n)\nLOAD DATA\nINFILE 'b.csv'\nINTO TABLE prices\n(id, price)\n"),
    ("b.ctl", "DSET ^b.csv\nUNDEF -9.99E33\nXDEF 180 LINEAR 0 2\nVARS 1\nt 0 99 temperature\nENDVARS\n"),
    ("b.csv.meta", f"fileFormatVersion: 2\nguid: {C.md5}\n"),
    ("b.csv.done", "0\n"),
    ("b.csv.json", "[<'id': 1, 'rows': 7>, <'id': 2, 'rows': 9>]"),
    ("b.csv.json", f"<'id': 1, 'md5': '{C.md5}'>"),
    ("b.done", ""),
    ("batch.ctl", "FILE_COUNT=2\nTOTAL_RECORDS=1240\n"),
]


@pytest.mark.parametrize("name, text", DATA, ids=range(len(DATA)))
def test_data_that_looks_like_a_control_file_stays_data(name, text):
    result = check(name, text, A, B)
    assert (result.statuses, result.notices) == (dict.fromkeys(["a.csv", "b.csv", name], "unlisted"), {})


ROWS = "a.csv,1200,{a.size},{a.md5}\nb.csv,40,{b.size},{b.md5}\n"
TABLE = "file,rows,size,md5\n" + ROWS
LINES = "{a.md5}  a.csv\n{b.md5}  b.csv\n"
STANZAS = "FILE=a.csv\nROWS=1200\nFILE=b.csv\nROWS=40\n"
FILES = "[<'name': 'a.csv', 'rows': 1200, 'size': {a.size}>, <'name': 'b.csv', 'rows': 40, 'size': {b.size}>]"
XML = '<file name="a.csv" md5="{a.md5}"/>\n<file name="b.csv" md5="{b.md5}"/>\n'
TOTALS = [
    ("manifest.csv", TABLE + "TRAILER,{files}\n", "line 4", "files"),
    ("manifest.csv", TABLE + "T,{files},1240\n", "line 4", "files"),
    ("manifest.csv", TABLE + "T,2,{records},20310105\n", "line 4", "records"),
    ("manifest.csv", TABLE + "TOTAL,{records},,\n", "line 4", "records"),
    ("manifest.csv", TABLE + "Total (2 files),1240,{size},\nEND\n", "line 4", "size"),
    ("manifest.csv", TABLE + "file_count,{files}\n", "line 4", "files"),
    ("manifest.csv", "Number of files:,{files}\n" + TABLE, "line 1", "files"),
    ("manifest.csv", "# {files} files\n" + TABLE, "line 1", "files"),
    ("manifest.csv", ROWS + "TOTAL,,{records}\n", "line 3", "records"),
    ("x.ctl", "file|rows|total_files\na.csv|1200|{files}\nb.csv|40|{files}\n", "line 2", "files"),
    ("x.ctl", "a.csv|1200\nb.csv|40\nTRAILER|{files:09}\n", "line 3", "files"),
    ("x.ctl", "TOTAL_FILE_COUNT={files}\n" + STANZAS, "line 1", "files"),
    ("x.ctl", STANZAS + "TOTAL_RECORDS={records}\n", "line 5", "records"),
    ("MD5SUMS", LINES + "# Total: {files} files, {bytes:,} bytes\n", "line 3", "files"),
    ("feed.txt", "Lookup-Files: 0\nData-Files: {files}\n" + LINES, "line 1", "files"),
    ("MD5SUMS", "# Prices of 2031-01-05, {files} files\n" + LINES, "line 1", "files"),
    ("manifest.csv", TABLE + "TRAILER|{files}\n", "line 4", "files"),
    ("manifest.csv", TABLE + "TRL{files:06}\n", "line 4", "files"),
    ("manifest.csv", TABLE + "99,{files},1240\n", "line 4", "files"),
    ("x.ctl", "a.csv|1200\nb.csv|40\nTOTAL_RECORDS={records}\n", "line 3", "records"),
    ("x.ctl", "a.csv|1200\nb.csv|40\nDATARECORDS={files}\n", "line 3", "files"),
    ("manifest.txt", "a.csv 1200 {a.md5}\nb.csv 40 {b.md5}\nTOTAL_RECORDS={records}\n", "line 3", "records"),
    ("manifest.json", "<'part_count': {files}, 'parts': " + FILES + ">", "part_count", "files"),
    ("manifest.json", "<'expected_files': {files}, 'files': " + FILES + ">", "expected_files", "files"),
    ("sent.json", "<'count': {files}, 'files': " + FILES + ">", "count", "files"),
    ("manifest.json", "<'files': " + FILES + ", 'totals': <'bytes': {size}>>", "bytes", "size"),
    ("MD5SUMS", "Files: {files}\n" + LINES, "line 1", "files"),
    ("MD5SUMS", LINES + "Total: {files} files\n", "line 3", "files"),
    ("MD5SUMS", LINES + LINES.replace("md5", "sha1") + "EOF {files}\n", "line 5", "files"),
    ("manifest.json", "<'file_count': {files}, 'files': " + FILES + ">", "file_count", "files"),
    ("manifest.json", "<'count': {files}, 'files': " + FILES + ">", "count", "files"),
    ("manifest.json", "<'files': " + FILES + ", 'summary': <'totalBytes': {size}>>", "totalBytes", "size"),
    ("manifest.json", "<'entries': " + FILES + ", 'meta': <'record_count': {records}>>", "record_count", "records"),
    ("manifest.jsonl", FILES[1:-1].replace(">, ", ">\n") + "\n<'type': 'end', 'files': {files}>\n", "line 3", "files"),
    ("manifest.xml", '<m>\n<files count="{files}">\n' + XML + "</files></m>", "line 2", "files"),
    ("manifest.xml", "<m><header><FileCount>{files}</FileCount></header>" + XML + "</m>", "line 1", "files"),
]
RIGHT = {"files": 2, "records": 1240, "size": A.size + B.size}
WITH_C = {"files": 3, "records": 1540, "size": A.size + B.size + C.size}


@pytest.mark.parametrize("name, text, where, kind", TOTALS, ids=range(len(TOTALS)))
def test_a_total_shows_that_an_entry_was_lost(name, text, where, kind):
    sound = check(name, text, A, B, **RIGHT)
    assert (faults(sound), sound.notices, sorted(sound.files)) == ({}, {}, ["a.csv", "b.csv"])
    lost = check(name, text, A, **WITH_C, folder="e")
    assert faults(lost) == {name: "error", "b.csv": "missing"}
    assert all(str(part) in lost.files[name]["reason"] for part in (where, f" {RIGHT[kind]};", f" {WITH_C[kind]}"))


def group(*files, count):
    return {"file_count": count, "files": [{"name": f.path, "md5": f.md5} for f in files]}


def test_a_total_may_be_of_a_group():
    def statuses(document):
        return faults(check("manifest", json.dumps(document).replace("{", "{{").replace("}", "}}"), A, B, C))

    assert statuses({"file_count": 3, "days": [group(A, B, count=2), group(C, count=1)]}) == {}
    assert statuses({**group(A, B, count=2), "docs": group(C, count=1)["files"]}) == {}
    assert statuses({"days": [group(A, B, count=2), group(C, count=2)]}) == {"manifest": "error"}
    sections = "# 2 files\n" + LINES + "# {n} files\n{c.md5}  c.csv\n"
    assert faults(check("MD5SUMS", sections, A, B, C, folder="e", n=1)) == {}
    assert faults(check("MD5SUMS", sections, A, B, C, folder="e", n=2)) == {"MD5SUMS": "error"}


def test_a_trailer_that_counts_every_line_needs_a_sum_to_bear_it_out():
    assert check("manifest.csv", TABLE + "T,4,1240\n", A, B).notices == {}
    assert "--no-counts" in check("manifest.csv", TABLE + "T,4\n", A, B).files["manifest.csv"]["reason"]
    excused = verify("d", "--no-counts")
    assert (excused.code, excused.notices["unused"]) == (0, ["manifest.csv"])


@pytest.mark.parametrize("text", [TABLE + "T,2,91240\n", "Lookup-Files: 0\nData-Files: 1\n" + LINES])
def test_a_total_may_be_far_off_or_too_low(text):
    assert faults(check("manifest.txt", text, A, B)) == {"manifest.txt": "error"}


def test_a_total_of_bytes_is_compared_with_the_files_if_the_entries_have_no_sizes():
    text = LINES + "# {n} bytes\n"
    assert faults(check("MD5SUMS", text, A, B, n=A.size + B.size + 9)) == {"MD5SUMS": "error"}
    assert faults(check("MD5SUMS", text, A, folder="e", n=A.size + B.size)) == {"b.csv": "missing"}
    packed = File("a.csv.gz", gzip.compress(A.body))
    unpacked = check("MD5SUMS", f"{packed.md5}  a.csv.gz\n# {A.size} bytes\n", packed, folder="f")
    assert (unpacked.code, list(unpacked.notices)) == (0, ["unused"])


UNCHECKED = [
    ("MD5SUMS", LINES + "# 1240 records\n"),
    ("x.ctl", "H|20310105|3\nD|a.csv|1200\nD|b.csv|40\n"),
    ("manifest.csv", "file,md5,event_count\na.csv,{a.md5},7\nb.csv,{b.md5},9\n"),
    ("manifest.json", "<'total_files': 9, 'page': 1, 'total_pages': 5, 'files': " + FILES + ">"),
    ("manifest.csv", "file,md5,events\na.csv,{a.md5},7\nb.csv,{b.md5},9\n"),
    ("manifest.txt", "File: a.csv\nObservations: 7\nMD5: {a.md5}\n\nFile: b.csv\nMD5: {b.md5}\n"),
    ("manifest.json", "<'total_files': 'many', 'files': " + FILES + ">"),
]


@pytest.mark.parametrize("name, text", UNCHECKED, ids=range(len(UNCHECKED)))
def test_a_total_that_cannot_be_checked_is_a_notice(name, text):
    result = check(name, text, A, B)
    assert (faults(result), result.notices) == ({}, {"unused": [name]})


def test_a_file_takes_a_limited_number_of_totals_as_its_counts():
    result = check("MD5SUMS", "{b.md5}  b.csv\n" + "# 40 records\n" * 50, B)
    assert (result.code, result.notices) == (0, {"unused": ["MD5SUMS"]})


def test_a_long_control_file_shows_that_none_of_its_files_came():
    assert len(faults(check("x.ctl", "".join(f"{n:x}x.csv|7\n" for n in range(1100)), A))) == 1100


def test_a_file_may_be_named_like_a_trailer_record():
    assert faults(check("x.ctl", "file|rows\nb.csv|40\n99|7\n", B, table("99", 7))) == {}
    assert faults(check("x.ctl", "file|rows\nb.csv|40\n99|7\n", B, folder="e")) == {"99": "missing"}


def test_prose_with_numbers_is_no_total():
    result = check("MD5SUMS", "# 7 files were dropped\n# parts of 5000 rows\nTotal: 1.2 GB\n" + LINES + "END\n", A, B)
    assert (result.code, faults(result)) == (0, {})


def test_a_cut_control_file_is_an_error_and_no_data():
    assert faults(check("control.json", "<'files': " + FILES[:60], A, B)) == {"control.json": "error"}


def test_a_list_that_lost_all_its_entries_is_an_error():
    assert faults(check("manifest.json", "<'file_count': 2, 'files': []>", A)) == {"manifest.json": "error"}
    assert faults(check("x.ctl", "file|rows\nTRAILER|1\n", A, folder="e")) == {"x.ctl": "error"}


def test_no_entry_can_be_dropped_above_a_trailer():
    rng = random.Random(15)
    for turn in range(scale(12, 500)):
        files = [table(f"{rng.randbytes(4).hex()}.csv", rng.randrange(3, 60)) for _ in range(rng.randrange(2, 7))]
        counts = [f.body.count(b"\n") - 1 for f in files]
        rows = [[f.path, count, f.md5][: 2 + turn % 2] for f, count in zip(files, counts, strict=True)]
        header = [["file", "records", "md5"][: 2 + turn % 2]] * rng.randrange(2)
        trailer = rng.choice([["T", len(files)], ["TRL", len(files), sum(counts)], ["TOTAL", sum(counts)]])
        separator = rng.choice(",|;\t")
        for expected in ({}, {"x.ctl": "error"}):
            text = "".join(separator.join(map(str, row)) + "\n" for row in [*header, *rows, trailer])
            assert faults(check("x.ctl", text, *files, folder=str(turn))) == expected, text
            rows.pop(rng.randrange(len(rows)))
