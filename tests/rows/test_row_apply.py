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
