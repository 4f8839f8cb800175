"""Excel workbooks as lists: those that openpyxl and LibreOffice write, and the forms that the standard allows."""

import datetime
import io
import random
import zipfile

import openpyxl
import pytest
from archives import zip_of
from support import SOURCE, digest, gnu_list, scale, sumsight, verify, write

pytestmark = pytest.mark.text_only

SENT = {"sound é.csv": "one\n", "sub/a,b & <c>.csv": "two\n", "damaged.csv": "three\n", "absent.csv": "four\n"}
CAME = {name: content for name, content in (SENT | {"damaged.csv": "threE\n"}).items() if name != "absent.csv"}
VERDICTS = dict.fromkeys(SENT, "match") | {"damaged.csv": "mismatch", "absent.csv": "missing"}
HEADER = ["File name", "Size", "MD5"]
ROWS = [[name, len(content), digest(content, "md5")] for name, content in SENT.items()]
# LibreOffice 7.4 saved this from a CSV of SENT with a title, a column of dates and a formula for the total.
SAVED = (SOURCE / "tests/cli/libreoffice.xlsx").read_bytes()
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def book(*sheets, **named):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in [*((None, rows) for rows in sheets), *named.items()]:
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


def with_parts(parts, workbook=SAVED):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | parts
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return out.getvalue()


def with_sheet(rows, strings=""):
    return with_parts(
        {
            "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>',
            "xl/sharedStrings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
        }
    )


def inline(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def judge_each(workbooks, files):
    """Puts each workbook in a folder of its own with the files. Returns the run, and the verdicts by folder."""
    for folder, (name, content) in workbooks.items():
        write(f"d/{folder}", files | {name: content})
    result = verify("d")
    verdicts = {folder: {} for folder in workbooks}
    for path, status in result.statuses.items():
        folder, _, name = path.partition("/")
        verdicts[folder][name] = status
    return result, verdicts


def test_a_workbook_gives_the_verdicts_of_its_table():
    day = datetime.date(2031, 1, 5)
    notes = [["Delivery notes"], *([f"Step {n} of the method was followed."] for n in range(40)), [digest("x")]]
    workbooks = {
        "plain": ("manifest.xlsx", book([HEADER, *ROWS])),
        "ordinary-name": ("Pellam January.XLSX", book([HEADER, *ROWS])),
        "libreoffice": ("sent.xlsx", SAVED),
        "title": ("md5.xlsx", book([["Delivery, January"], [], [None, *HEADER], *([None, *row] for row in ROWS)])),
        "gaps": ("l.xlsx", book([[*HEADER, "Sent", "Note"], [], *([*row, day] for row in ROWS), [], ["Total", 19]])),
        "no-header": ("l.xlsx", book(ROWS)),
        "pasted": ("l.xlsx", book([[line] for line in gnu_list(SENT).splitlines()])),
        "after-notes": ("l.xlsx", book(notes, [["id", "value"], *([n, n] for n in range(1500))], [HEADER, *ROWS])),
        "two-sheets": ("l.xlsx", book([HEADER, *ROWS[:2]], [HEADER[::-1], *(row[::-1] for row in ROWS[2:])])),
        "macros": ("l.xlsm", book([["File\nname", "Size\n(bytes)", "MD5\n"], *ROWS])),
    }
    result, verdicts = judge_each(workbooks, CAME)
    assert verdicts == dict.fromkeys(workbooks, VERDICTS)
    assert result.notices == {"unused": ["after-notes/l.xlsx"]}


def test_the_forms_of_a_cell_that_the_standard_allows():
    md5 = digest("x" * 1500, "md5")
    header = f"<row>{inline('file')}{inline('size')}{inline('md5')}</row>"
    runs = "<si><r><t>a_x005F_x0041_</t></r>"
    runs += '<r><rPr><b/></rPr><t xml:space="preserve"> b.csv</t></r><rPh><t>x</t></rPh></si>'
    cells = f'<c t="s"><v>0</v></c><c><f>1+1</f><v>1.5E+3</v></c><c t="str"><f>F()</f><v>{md5}</v></c>'
    sound = with_sheet(f'{header}<row>{cells}</row><row r="1048576"><c r="XFD1048576" s="1"/></row>', runs)
    prefixed = zipfile.ZipFile(io.BytesIO(sound)).read("xl/worksheets/sheet1.xml").decode()
    prefixed = prefixed.replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns", "xmlns:x")
    moved = {"xl/worksheets/sheet1.xml": None, "XL/Worksheets/Sheet1.xml": prefixed.encode("utf-16")}
    workbooks = {
        "sound": ("l.xlsx", sound),
        "prefixed": ("l.xlsx", with_parts({"xl/worksheets/sheet1.xml": prefixed}, sound)),
        "utf-16": ("l.xlsx", with_parts({path.replace("XL", "xl"): part for path, part in moved.items()}, sound)),
        "other-size": ("l.xlsx", with_sheet(f"{header}<row>{cells.replace('1.5E', '1.6E')}</row>", runs)),
    }
    result, verdicts = judge_each(workbooks, {"a_x0041_ b.csv": "x" * 1500})
    expected = dict.fromkeys(workbooks, {"a_x0041_ b.csv": "match"}) | {"other-size": {"a_x0041_ b.csv": "mismatch"}}
    assert verdicts == expected and not result.notices


def test_a_workbook_of_data_stays_data():
    people = [["name", "city", "md5"], *([f"Customer {n}", "Ghent", digest(str(n), "md5")] for n in range(9))]
    files = {
        "people.xlsx": book(people),
        "prices.xlsx": book([["day", "price"], [1, 2.5]]),
        "shipping manifest.xlsx": book([["crate", "weight"], ["A", 3]]),
        "cut.xlsx": book(people)[:900],
        "~$manifest.xlsx": "owner",
    }
    assert verify(write("d", files), code=3).statuses == dict.fromkeys(files, "unlisted")


def test_a_name_on_another_sheet_is_not_dropped():
    files = {"a.csv": "1", "l.xlsx": book([HEADER, ["a.csv", 1, digest("1", "md5")]], [["To follow"], ["late.csv"]])}
    assert verify(write("d", files), code=0).notices == {"unused": ["late.csv"]}


def test_a_line_of_md5sum_among_notes_is_an_entry():
    notes = [["Notes"], ["One file"], ["came"], ["late"], [f"{digest('2', 'md5')}  late.csv"]]
    files = {"a.csv": "1", "l.xlsx": book([HEADER, ["a.csv", 1, digest("1", "md5")]], notes)}
    assert verify(write("d", files)).statuses == {"a.csv": "match", "late.csv": "missing"}


def test_a_damaged_workbook_is_an_error_that_says_where():
    whole = book(Files=[HEADER, *ROWS])
    stored = zip_of(
        {name: zipfile.ZipFile(io.BytesIO(whole)).read(name) for name in zipfile.ZipFile(io.BytesIO(whole)).namelist()},
        zipfile.ZIP_STORED,
    )
    long_string = f"<si><t>{'x' * 30000}</t></si>"
    faults = {
        'sheet "Files", row 4: the digest has 7 digits': book(Files=[HEADER, ROWS[0], [], ["b.csv", 1, 1234567]]),
        "cut short": whole[:-200],
        "CRC": stored.replace(b"absent.csv", b"absenT.csv"),
        "sheet1.xml cannot be read: it is not there": with_parts({"xl/worksheets/sheet1.xml": None}),
        "mismatched tag": with_sheet("<row><c></row>"),
        "a string that is not there": with_sheet('<row><c t="s"><v>7</v></c></row>'),
        "out of order": with_sheet('<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>'),
        "document type": with_parts({"xl/worksheets/sheet1.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}),
        "1,048,576 rows": with_sheet('<row r="99999999999"><c><v>1</v></c></row>'),
        "64 elements": with_sheet("<a>" * 100),
        "limit of 1 MiB": with_sheet(f'<row r="{"1" * 3_000_000}"/>'),
        "100 times its size": with_sheet(f"""<row>{'<c t="s"><v>0</v></c>' * 3000}</row>""", long_string),
    }
    result, _ = judge_each({str(n): ("manifest.xlsx", fault) for n, fault in enumerate(faults.values())}, {})
    for n, words in enumerate(faults):
        record = result.files[f"{n}/manifest.xlsx"]
        assert record["status"] == "error" and words in record["reason"]


def test_a_workbook_is_read_from_a_pipe_and_inside_an_archive():
    workbook = book([HEADER, *ROWS])
    assert verify(write("d", CAME), "--sums", "-", stdin=workbook, code=1).statuses == VERDICTS
    write(".", {"drop.zip": zip_of(CAME | {"sent.xlsx": workbook})})
    assert verify("drop.zip/", code=1).statuses == VERDICTS
    assert "missing" in sumsight("verify", write("e", {"l.xlsx": workbook} | CAME) / "l.xlsx", code=1).out


def test_a_workbook_and_its_csv_agree():
    rng = random.Random(16)
    for n in range(scale(12, 200)):
        files = {f"{rng.choice(['a b', 'x,y', 'é', 'q_x0041'])}{i}.dat": str(i) for i in range(rng.randint(1, 6))}
        order = rng.sample(range(3), 3)
        table = [HEADER, *([name, len(text), digest(text, "md5")] for name, text in files.items())]
        table = [[None] * (n % 3) + [row[i] for i in order] for row in table]
        came = {name: rng.choice([text, "x"]) for name, text in files.items() if rng.random() < 0.8}
        text = "".join(",".join(f'"{"" if cell is None else cell}"' for cell in row) + "\n" for row in table)
        write(f"book/{n}", came | {"manifest.xlsx": book(table)})
        write(f"text/{n}", came | {"manifest.csv": text})
    assert verify("book", code=1).statuses == verify("text", code=1).statuses
