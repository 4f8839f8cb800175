"""Files that are valid CSV, yet would lose rows or load what is no data; and ordinary files that resemble them."""

import pytest
from rows.tables import FEBRUARY, JANUARY, apply, as_csv, changes, checksum, deliver, md5, numbered, parsed, query

STRAY = 'id|name|size\n1|Ada|s\n2|"Big Joe|m\n3|Bo|l\n4|3"|xl\n5|Cy|s\n'


def refusal(table, *words):
    result = checksum(table, "-q", "-o", "out", *words, code=2)
    assert "t.csv" in result.err
    return result.err


def row_count(table, *words):
    """Of a table that is read with no warning."""
    result = checksum(table, "-q", *words)
    assert not result.err
    return len(result.out.splitlines()) - 1


@pytest.mark.parametrize(
    "table, first, last",
    [
        (STRAY, 3, 5),
        (STRAY.replace("|", ",").replace("\n", "\r\n"), 3, 5),
        (STRAY.replace("|", "\t").replace("\n3", "\n\n3"), 3, 6),
        (STRAY.replace("|", " | "), 3, 5),
        (STRAY.replace('3"|xl', 'Di|3"'), 3, 5),
        (STRAY.replace('3"', '3" nail'), 3, 5),
        (STRAY.replace("Bo|l", 'Bo ""B""|l'), 3, 5),
        ('id,name\n1,"Big Joe\n2,3"\n', 2, 3),
        ('name;n\n"Big Joe;1\n3";2\n', 2, 3),
        ('id|city|v\na|"|x\nb|"|y\n', 2, 3),
        (numbered(30_000) + 'x,"Joe,c\n' + numbered(30_000).split("\n", 1)[1] + 'y,3",c\n', 30_002, 60_003),
    ],
    ids=lambda value: str(value)[:30],
)
def test_stray_quotes_are_named(table, first, last):
    message = refusal(table)
    assert f"line {first}," in message and f"line {last};" in message and "--no-quotes" in message
    assert row_count(table, "--no-quotes") == len([line for line in table.splitlines() if line]) - 1


def test_with_no_quotes_they_are_data():
    old = STRAY.replace('"', "")
    assert changes(old, STRAY, "--no-quotes").out.splitlines()[1:] == ['changed,2,"""Big Joe",m', 'changed,4,"3""",xl']
    apply(STRAY, "--no-quotes")
    assert query("SELECT name FROM t WHERE id = '2'") == [('"Big Joe',)]
    assert checksum(STRAY, "--multiline", "--fields", "name").out.count(md5("Big Joe|m\n3|Bo|l\n4|3")) == 1


@pytest.mark.parametrize(
    "row",
    [
        ["1", "12 Main St\nLyon, France"],
        ["a", "12 Main St, Apt 4\n69001 Lyon, France", "x"],
        ["1", "a,b\nc,d", "e"],
        ["a", 'say "a",b\nc,d', "e"],
        ["a", "one\ntwo\nthree", "e"],
        ["a", "x\ny,z"],
        ["1", "a,b\n1,2\n3,4\n"],
    ],
)
def test_true_multiline_values(row):
    assert parsed(checksum(as_csv([["id", "name", "note"][: len(row)], row])).out)[1] == [*row, md5("".join(row))]


@pytest.mark.parametrize("cut", [FEBRUARY[:-3], FEBRUARY[:-5], FEBRUARY + "6,Fa,Ro"])
def test_a_cut_in_the_last_field(cut):
    deliver(JANUARY)
    for result in (changes(JANUARY, cut, "-q", code=2), deliver(cut, "-q", code=2)):
        assert f"new.csv: line {len(cut.splitlines())} has no line end" in result.err and not result.raw
    assert changes(JANUARY, cut, "--allow-unterminated").out.count(cut.splitlines()[-1] + "\n") == 1
    deliver(cut, "--allow-unterminated")
    assert not deliver(cut + "me", "-q").err


def test_files_that_never_had_a_last_line_end():
    assert not changes(JANUARY.strip(), FEBRUARY + "6,Fa,Rome", "-q").err
    for table in (JANUARY.strip(), FEBRUARY + "6,Fa,Rome"):
        assert not deliver(table, "-q").err


def test_a_last_row_that_is_provably_whole():
    deliver(JANUARY)
    assert not deliver(JANUARY.strip(), "-q", code=0).err
    assert not deliver(JANUARY + '5,Ed,"Porto"', "-q").err
    assert "may have been cut off" in deliver(JANUARY.strip(), "-q").err
    assert "cut short" in deliver(JANUARY[:-3], code=2).err


def test_a_cut_against_a_database():
    assert not apply(JANUARY.strip(), "-q").err and not apply(JANUARY.strip(), "-q").err
    for cut in (JANUARY[:-3], JANUARY[:-6]):
        assert "line 5 has no line end" in apply(cut, "-q", code=2).err
    assert query("SELECT city FROM t WHERE id = '4'") == [("Leeds",)]
    assert "line 6 has no line end" in apply(JANUARY + "5,Ed,Por", "-q").err
    assert not apply(JANUARY[:-3], "-q", "--allow-unterminated").err


@pytest.mark.parametrize(
    "header", ["id,name,city", "ID,Name,City", '\ufeff"id","name","city"', " id , name,city", "city,id,name"]
)
@pytest.mark.parametrize("rows", [2, 30_000])
def test_a_repeated_header(header, rows):
    table = f"{numbered(rows)}{header}\nx,y,z\n"
    assert f"line {rows + 2}, column 1 (id): the header is repeated" in refusal(table)
    assert row_count(table, "--keep-all-rows") == rows + 2


@pytest.mark.parametrize(
    "trailer",
    ["TRAILER|4|11", "TRL|000004|", "T|4|20240209", "EOF||", "END||", "Total||300", "X9|6|1", "999|4|0", "4 rows"]
    + ["TRAILER|t.csv|4", "#Record count: 4", "Grand total|1|2", "TRAILER|4|11|0a1b2c3d"],
)
def test_a_trailer(trailer):
    table = JANUARY.replace(",", "|") + trailer + "\n\n"
    assert "line 6, column 1 (id): the last row looks like a trailer" in refusal(table)
    assert checksum(table, "--skip-trailer").out == checksum(JANUARY.replace(",", "|")).out


def test_a_repeated_header_with_an_unnamed_column():
    assert "line 3, column 1 (1): the header is repeated" in refusal(",name\n0,Ada\n" * 2)


def test_a_trailer_with_rows_after_it():
    for words in ([], ["--skip-trailer"]):
        assert "line 6, column 1 (id): the row looks like a trailer" in refusal(
            JANUARY + "TRAILER,4,11\n5,Ed,Porto\nTRAILER,1,5\n", *words
        )


def test_a_trailer_for_each_command():
    old, new = JANUARY + "TRAILER,4,11", FEBRUARY + "TRAILER,4,12"
    for result in (changes(old, new, "-q", code=2), deliver(new, "-q", code=2), apply(new, "-q", code=2)):
        assert "--skip-trailer" in result.err
    assert changes(old, new, "--skip-trailer").out == changes(JANUARY, FEBRUARY).out
    assert "5 new" in apply(new, "--keep-all-rows").out
    assert "may be cut short" in changes(old, FEBRUARY, "--skip-trailer", code=2).err


@pytest.mark.parametrize("rows", [8600, 8700, 8800, 50_000])
def test_a_trailer_that_only_its_count_shows(rows):
    assert f"line {rows + 2}," in refusal(f"{numbered(rows)}X,{rows},\n", "-j", "3")


@pytest.mark.parametrize(
    "table",
    [
        "vehicle,count\ncar,7\ntrailer,9\n",
        "vehicle,count\nCAR,7\nTRAILER,9\nVAN,1\n",
        "film,year\nAlien,1979\nTotal Recall,1990\n",
        "id,n\nT1,5\nT2,1\n",
        "letter,n\nS,7\nT,1\n",
        "id,name,n\n98,Ada,1\n99,,1\n",
        "word\nstart\nend\n",
        "id,name\n1,Ada\n\n2,Bo\n\nx,cy\n4,Di\n",
        "id,name\nid,Ada\nname,Bo\n",
        "id,name\n1,Ada\n\nx,Bo\n3,Cy\n",
    ],
)
def test_rows_that_are_data(table):
    assert row_count(table) == len([line for line in table.splitlines() if line]) - 1


@pytest.mark.parametrize(
    "table, cause",
    [
        ("name\nSmith, J\nDoe, A\n", "line 1 could be a title, or the header"),
        ("Full Name\nSmith,John\nDoe,Ann\n", "line 1 could be a title, or the header"),
        ("Kunde\nMeier, J\nKoch, A\n", "line 1 could be a title, or the header"),
        ("id,tags,ok\n1,a;b\n2,c;d\n", "line 1 could be a title, or the header"),
        ("Nr;Farben;Gut\n1;rot|blau\n2;gelb|blau\n", "line 1 could be a title, or the header"),
        ("a,b\n1,2\n3,4\n\nx,y,z\n5,6,7\n8,9,0\n", "one table starts on line 1 and a second on line 5"),
        ("Sales\n\na,b\nc,d\n\nx,y,z\n5,6,7\n", "a second table starts on line 6"),
        ("name\nAda\nBo\n\nid,v\n1,2\n", "one table starts on line 1 and a second on line 5"),
        ("a,b\n1,2\n\nx,y\n5,6\n", "a second table starts on line 4"),
        ("a,b,c\n1,2,3\n\nx,y\n5,6\n", "a second table starts on line 4"),
        ('{"id":1,"name":"Ada"}\n{"id":2,"name":"Bo"}\n', "is JSON Lines"),
        ('[1,"Ada"]\n[2,"Bo"]\n', "is JSON Lines"),
        ('[\n {"id": 1}\n]\n', "is JSON,"),
        ("<!DOCTYPE html>\n<p>Not found\n", "a web page"),
        ("ID   NAME      CITY\n1    Ada       Lyon\n2    Zoë       Graz\n", "fixed width"),
        ("00001ADA       LYON \n00002BARTHOLOMEGRAZ \n00003CY        PORTO\n", "fixed width"),
        ("ID  NAME       N\n1   Smith, J   5\n2   Doe, A     7\n", "fixed width"),
        ("1,2,3\n4,5,6\n", "line 1 has numbers where a header has names"),
        ("1,Ada,Lyon\n2,Bo,Graz\n", "line 1 has numbers where a header has names"),
        ("2024-02-09;1.5\n2024-02-10;2.5\n", "line 1 has numbers where a header has names"),
    ],
)
def test_the_cause_of_a_refusal(table, cause):
    assert cause in refusal(table)


def test_a_key_does_not_excuse_a_dropped_table_or_header():
    assert "a second on line 4" in deliver("a,b\n1,2\n\nid,v\n5,6\n", code=2).err
    assert "--no-header" in deliver("1,Ada\n2,Bo\n", key="1", code=2).err


def test_the_ways_past_a_refusal():
    assert row_count("name\nSmith, J\nDoe, A\n", "--delimiter", "tab") == 2
    assert row_count("name\nSmith,J\nDoe,A\n", "--header-line", "2") == 1
    assert row_count("a,b\n1,2\n\nx,y\n5,6\n", "--header-line", "4") == 1
    assert row_count("2023,2024\n1,2\n", "--header-line", "1") == 1
    assert checksum('{"a":1}\n', "--delimiter", "tab", "--no-header").out.endswith(md5('{"a":1}') + "\n")


@pytest.mark.parametrize(
    "top",
    [
        "Customers\nName,City",
        "customers\nname, city",
        "Sales by region\nLand,Ort",
        "Customers, 2024\nname;city",
        "Report,Customers\nExported,2024-02-01\n\nname,city,note",
        "ACME Ltd\nCustomer list\nMarch 2024\n\nKunde,Ort",
        "Land,2023,2024",
        "[id],[name]",
        "Full name",
    ],
)
def test_ordinary_tops(top):
    header = top.splitlines()[-1]
    delimiter = ";" if ";" in header else ","
    rows = [delimiter.join([name, "5", "6"][: header.count(delimiter) + 1]) for name in ("Ada King", "Bob Ross")]
    assert row_count("\n".join([top, *rows, ""])) == 2


def test_a_slight_doubt_is_a_warning_that_quiet_does_not_hide():
    assert "line 1 is left out as a title" in checksum("Obst\nSorte,Farbe\nApfel,rot\n", "-q").err
    assert "line 1 is left out" in checksum("Company,ACME\nContact,Bo\n\n" + JANUARY, "-q").err
    assert "--no-header" in checksum("Ada,36\nBo,41\n", "-q").err
