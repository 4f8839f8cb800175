"""`rows apply`."""

import os
from pathlib import Path

import pytest
from rows.tables import FEBRUARY, JANUARY, apply, as_csv, numbered, parsed, query, snapshot
from support import sumsight


def stored():
    return [list(row) for row in query("SELECT * FROM t ORDER BY id")]


def test_only_new_and_changed_rows_are_touched():
    assert apply(JANUARY).out == "4 new, 0 changed, 0 deleted, 0 unchanged\n"
    query("CREATE TABLE log (what)")
    for event, row in [("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")]:
        query(
            f"CREATE TRIGGER on_{event} AFTER {event} ON t BEGIN INSERT INTO log VALUES ('{event} ' || {row}.id); END"
        )
    assert apply(FEBRUARY).out == "1 new, 1 changed, 0 deleted, 2 unchanged\n"
    assert stored() == sorted([*parsed(FEBRUARY)[1:], ["3", "Cy", "Zürich"]])
    assert apply(FEBRUARY, "--delete").out == "0 new, 0 changed, 1 deleted, 4 unchanged\n"
    assert query("SELECT * FROM log") == [("UPDATE 2",), ("INSERT 5",), ("DELETE 3",)]


def test_a_dry_run():
    assert "4 new" in apply(JANUARY, "--dry-run").out and not snapshot()
    apply(JANUARY)
    before = snapshot()
    assert "1 new, 1 changed, 1 deleted" in apply(FEBRUARY, "--dry-run", "--delete").out and snapshot() == before


def test_names_stay_names():
    names = ['"; DROP TABLE t; --', "select", "rowid", "c0", "{A @} $ # ^ %s ?1", "größe [x]"]
    table = 'a"b.staged; --$'
    for value in "xy":
        apply(as_csv([names, ["k", *[f"'{value}"] * 5]]), "--delete", key=names[0], into=table)
    quoted = table.replace('"', '""')
    assert [row[1] for row in query(f'PRAGMA table_info("{quoted}")')] == names
    assert query(f'SELECT * FROM "{quoted}"') == [("k", *["'y"] * 5)]


@pytest.mark.parametrize("name", ["staged", "matched", "s"])
def test_any_name_serves_for_the_table(name):
    apply(JANUARY, into=name)
    assert apply(FEBRUARY, "--delete", into=name).out == "1 new, 1 changed, 1 deleted, 2 unchanged\n"


def test_types_and_nulls():
    table = "id,n,f,d,s,e\n007,1.50,yes,9 Feb 2024,007,\n"
    words = [f"--column={name}" for name in ("id:integer", "n:number", "f:boolean", "d:date")]
    apply(table, *words)
    assert stored() == [[7, 1.5, 1, "2024-02-09", "007", None]]
    assert "1 unchanged" in apply(table, *words).out
    assert "1 changed" in apply(table, *words, "--empty-is-string").out and stored()[0][-1] == ""


def test_a_table_of_the_users_own():
    query("CREATE TABLE t (ID INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, city, note DEFAULT 'none')")
    query("INSERT INTO t VALUES (1, 'ADA', 'Lyon', 'mine'), (2, 'Bo', 'Graz', 'too')")
    assert apply(JANUARY).out == "2 new, 1 changed, 0 deleted, 1 unchanged\n"
    assert stored()[:3] == [[1, "Ada", "Lyon", "mine"], [2, "Bo", "Graz", "too"], [3, "Cy", "Zürich", "none"]]


@pytest.mark.parametrize(
    "declared, same, other",
    [
        ("INTEGER", ["7", "007", " 7", "7.0", "70e-1"], "7x"),
        ("REAL", ["9007199254740992", "9007199254740993"], "9007199254740994"),
        ("NUMERIC", ["0.5", ".50"], "0x5"),
        ("TEXT COLLATE NOCASE", ["7a"], "7A"),
        ("", ["7"], "7.0"),
    ],
)
def test_values_are_compared_as_the_column_would_store_them(declared, same, other):
    query(f"CREATE TABLE t (id {declared}, v {declared})")
    apply(f"id,v\n{same[0]},{same[0]}\n")
    for text in same:
        assert "1 unchanged" in apply(f"id,v\n{text},{text}\n").out
    assert "duplicate key" in apply(f"id,v\n{same[0]},a\n{same[-1]},b\n", code=2).err
    assert "1 new, 1 changed" in apply(f"id,v\n{same[-1]},{other}\n{other},x\n").out


def test_numbers_in_columns_of_another_type():
    query("CREATE TABLE t (id TEXT, a TEXT, b, c INTEGER)", "INSERT INTO t VALUES ('7', '1.5', 2, 3)")
    types = [f"--column={name}" for name in ("id:integer", "a:number", "b:number", "c:number")]
    assert "1 unchanged" in apply("id,a,b,c\n07,1.50,2.0,3.0\n", *types).out


def test_a_database_in_utf16():
    query("PRAGMA encoding = 'UTF-16be'", "CREATE TABLE t (id TEXT, v TEXT)")
    table = "id,v\n\uffff,東\né,\uffff\n"
    assert "2 new" in apply(table).out and "2 unchanged" in apply(table).out


COLUMNS = "id TEXT COLLATE NOCASE, name, city"


@pytest.mark.parametrize(
    "schema",
    [
        [f"CREATE TABLE t ({COLUMNS})"],
        [f"CREATE TABLE t ({COLUMNS}, rowid DEFAULT 1, _rowid_ AS (2))"],
        [f"CREATE TABLE t ({COLUMNS}, rowid DEFAULT 1, _rowid_ DEFAULT 1, oid DEFAULT 1)"],
        [f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id COLLATE BINARY)) WITHOUT ROWID"],
        [f"CREATE TABLE t ({COLUMNS}, own PRIMARY KEY DEFAULT (randomblob(16))) WITHOUT ROWID"],
        [
            f"CREATE TABLE base ({COLUMNS})",
            "CREATE VIEW t AS SELECT * FROM base ORDER BY city",
            "CREATE TRIGGER i INSTEAD OF INSERT ON t BEGIN INSERT INTO base VALUES (new.id, new.name, new.city); END",
            "CREATE TRIGGER d INSTEAD OF DELETE ON t BEGIN DELETE FROM base WHERE name = old.name; END",
            "CREATE TRIGGER u INSTEAD OF UPDATE ON t BEGIN UPDATE base SET city = new.city WHERE name = old.name; END",
        ],
    ],
    ids=["no index", "hidden rowid", "no name for the rowid", "without rowid", "another primary key", "view"],
)
def test_the_right_rows_are_written_in_any_kind_of_table(schema):
    query(*schema)
    apply("id,name,city\na,Ada,Lyon\nA,Al,Ulm\nb,Bo,Graz\nB,Bea,Rome\n")
    result = apply("id,name,city\nc,Cy,Porto\nB,Bea,Rome\nA,Al,Bern\na,Ada,Lyon\n", "--delete")
    assert result.out == "1 new, 1 changed, 1 deleted, 2 unchanged\n"
    rows = query("SELECT id || name || city FROM t ORDER BY name")
    assert rows == [("aAdaLyon",), ("AAlBern",), ("BBeaRome",), ("cCyPorto",)]


def test_a_rowid_that_a_trigger_gives_to_another_row():
    apply("id,v\n1,a\n2,b\n3,c\n")
    query("CREATE TRIGGER d AFTER DELETE ON t WHEN old.id = '1' BEGIN UPDATE t SET id = 'x' WHERE id = '3'; END")
    apply("id,v\n2,b\n3,new\n", "--delete")
    assert ["x", "c"] in stored()


def test_keys_that_repeat_only_outside_the_delivery():
    query("CREATE TABLE t (id TEXT, v)", "INSERT INTO t VALUES ('1', 'a'), ('9', 'b'), ('9', 'c'), (NULL, 'd')")
    assert apply("id,v\n1,a\n").out == "0 new, 0 changed, 0 deleted, 1 unchanged\n" and len(stored()) == 4
    assert "3 deleted" in apply("id,v\n1,a\n", "--delete", "--max-deleted", "3").out and stored() == [["1", "a"]]


def test_the_widest_table():
    names, row = [f"c{n}" for n in range(2000)], [str(n) for n in range(2000)]
    apply(as_csv([names, row]), key="c0")
    assert "1 unchanged" in apply(as_csv([names, row]), key="c0").out
    assert "1 changed" in apply(as_csv([names, [*row[:-1], "x"]]), key="c0").out
    assert query("SELECT c1998, c1999 FROM t") == [("1998", "x")]


@pytest.mark.parametrize("words", ["-j 1", "-j 3 --memory 2M"])
def test_many_rows_in_another_order(words):
    old = [[str(n), f"name of {n}", f"city of {n}"] for n in range(20_000)]
    new = [[key, name, city if int(key) % 3 else "moved"] for key, name, city in reversed(old[3000:])]
    new[5000:5000] = [[f"k{n}", "new", "row"] for n in range(2100)]
    apply(as_csv([["id", "name", "city"], *old]), *words.split())
    said = apply(as_csv([["id", "name", "city"], *new]), "--delete", *words.split()).out
    assert said == "2,100 new, 5,667 changed, 3,000 deleted, 11,333 unchanged\n" and stored() == sorted(new)
    assert query("SELECT id FROM t WHERE name = 'new' ORDER BY rowid") == [(f"k{n}",) for n in range(2100)]


def test_a_bad_value_in_an_ignored_column_of_an_unchanged_row():
    words = ["--ignore", "seen", "--column", "seen:integer"]
    apply("id,v,seen\n1,a,1\n", *words)
    assert "line 2, column 3" in apply("id,v,seen\n1,a,x\n", *words, code=2).err


def test_ignored_columns_are_stored_but_not_compared():
    apply("id,v,seen\n1,a,jan\n2,b,jan\n", "--ignore", "seen")
    apply("id,v,seen\n1,a,feb\n2,c,feb\n", "--ignore", "seen")
    assert stored() == [["1", "a", "jan"], ["2", "c", "feb"]]


def test_keys_that_are_partly_null():
    apply("id,part,v\n1,,a\n", key="id,part")
    assert "1 changed" in apply("id,part,v\n1,,b\n", key="id,part").out
    assert "line 2 and line 3" in apply("id,part,v\n1,,b\n1,,c\n", key="id,part", code=2).err


@pytest.mark.parametrize(
    "table, words, message",
    [
        (FEBRUARY + "5,Al,Ulm\n", "", "line 2 and line 6 have a duplicate key"),
        (FEBRUARY + ",Al,Ulm\n", "", "the key is empty"),
        (numbered(30_000) + "x,y\n", "", "line 30002"),
        (FEBRUARY + "x,y,z\n", "--column id:integer", "line 6, column 1"),
        (FEBRUARY.replace("city", "town"), "", 'has no column "town"'),
        ("id,name,city\n1,Ada,Ulm\n", "--delete", "would delete 3 of 4"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_refused_delivery_leaves_the_database(table, words, message):
    apply(JANUARY)
    before = snapshot()
    assert message in apply(table, *words.split(), code=2).err and snapshot() == before


@pytest.mark.parametrize(
    "columns, rows, message",
    [
        ("id TEXT, name UNIQUE ON CONFLICT REPLACE, city", "('2', 'Bo', 'Graz'), ('9', 'Ed', '')", "UNIQUE"),
        ("id TEXT, name, city", "('1', 'a', 'b'), ('1', 'c', 'd')", "several rows with one key"),
        ("id, name, city", "(1, 'Ada', 'Lyon')", "--column NAME:integer"),
        ("id TEXT, name, city", "(x'31', 'Ada', 'Lyon')", "--column NAME:integer"),
    ],
)
def test_a_table_that_cannot_take_the_delivery(columns, rows, message):
    query(f"CREATE TABLE t ({columns})", f"INSERT INTO t VALUES {rows}")
    before = snapshot()
    assert message in apply(FEBRUARY, code=2).err and snapshot() == before


def test_a_file_that_is_no_database():
    Path("db").write_text(JANUARY)
    assert "not a database" in apply(JANUARY, code=2).err
    assert Path("db").read_text() == JANUARY and sorted(os.listdir()) == ["db", "new.csv"]


def apply_into(name, code):
    Path("new.csv").write_text(JANUARY)
    return sumsight("rows", "apply", "new.csv", "--key", "id", "--into", name, "--table", "t", code=code)


@pytest.mark.parametrize(
    "name",
    [
        "dbname=warehouse",
        " host = /run/postgresql password=hunter2",
        "service=shop.db",
        "postgresql://ada:hunter2@localhost/shop",
        "postgres:///shop",
        "mysql+pymysql://localhost",
        "jdbc:sqlite:shop.db",
        "file:shop.db?mode=rwc",
        ":memory:",
        "Data Source=shop.db",
        "Driver={SQL Server};Pwd=hunter2",
        "scott/hunter2@orcl",
        "db-1.invalid:5432",
    ],
)
def test_a_connection_string_makes_no_file(name):
    message = apply_into(name, 2).err
    assert "connection string" in message and "hunter2" not in message and os.listdir() == ["new.csv"]


@pytest.mark.parametrize("name", ["./dbname=warehouse", "day=1/shop", "shop-10:30.db", "shop@2024.sqlite", "my shop"])
def test_a_file_with_an_odd_name_is_made(name):
    os.mkdir("day=1")
    apply_into(name, 0)
    assert Path(name).read_bytes().startswith(b"SQLite")
