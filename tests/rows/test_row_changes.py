"""`rows changes` between two files."""

import gzip
import os
import random

import pytest
from rows.tables import DELTA, FEBRUARY, JANUARY, as_csv, changes, numbered, parsed
from support import sumsight


def test_new_changed_and_deleted():
    result = changes(JANUARY, FEBRUARY)
    assert result.out == DELTA and "1 new, 1 changed, 1 deleted, 2 unchanged" in result.err
    assert changes(JANUARY, JANUARY, "--quiet", "--result-field", "op", code=0).out == "op,id,name,city\n"


def test_a_column_that_is_itself_named_change():
    result = changes("id,change\n1,+2\n", "id,change\n1,-3\n")
    assert result.out == "change,id,change\nchanged,1,-3\n" and "--result-field" in result.err


def test_the_order_and_letter_case_of_columns_are_no_change():
    turned = "".join(f"{city},{key},{name}\n" for key, name, city in parsed(JANUARY)).replace("city", "CITY")
    assert changes(turned, FEBRUARY).out == DELTA


@pytest.mark.parametrize(
    "old, new",
    [("ab,c", "a,bc"), ("a,", ",a"), ('"a,b",c', 'a,"b,c"'), ("a,b", "A,b"), ("a,b", "a ,b"), ("1.0,b", "1.00,b")],
)
def test_what_other_hashes_confuse_is_a_change(old, new):
    assert changes(f"id,x,y\n1,{old}\n", f"id,x,y\n1,{new}\n").out == f"change,id,x,y\nchanged,1,{new}\n"
    result = changes(f"x,y\n{old}\n", f"x,y\n{new}\n", "--max-deleted", "1", key="x,y")
    assert result.out == f"change,x,y\nnew,{new}\ndeleted,{old}\n"


def test_declared_types_compare_values():
    words = [f"--column={name}" for name in ("id:integer", "n:number", "b:bignumber", "f:boolean", "d:date")]
    old = "id,n,b,f,d\n007,1.0,2.50,Y,2024-02-09\n"
    changes(old, "id,n,b,f,d\n7, 1.00,2.5,true,2024/02/09 00:00:00.000\n", *words, code=0)
    for row in ["7,1,2.5000000000000000001,Y,2024-02-09", "7,1,2.5,Y,2024-02-09 00:00:00.000001", "7,1,2.5,,20240209"]:
        changes(old, f"id,n,b,f,d\n{row}\n", *words, code=1)
    assert "not a boolean" in changes(old, old.replace("Y", "maybe"), *words, code=2).err


def test_fields_and_ignore_choose_the_columns():
    old, new = "id,a,b,gone\n1,x,y,g\n2,x,y,g\n", "id,a,b,come\n1,x,Y,c\n2,X,y,c\n"
    assert 'new.csv has the column "come" and old.csv does not' in changes(old, new, code=2).err
    assert 'old.csv has the column "gone"' in changes(old, new, "--ignore", "come", code=2).err
    expected = "change,id,a,b,come\nchanged,2,X,y,c\n"
    assert changes(old, new, "--fields", "a").out == changes(old, new, "--ignore", "b,gone,come").out == expected
    assert "its fields are" in changes(old, new, "--ignore", "typo", code=2).err


def test_repeated_names_must_be_left_out():
    table = "id,x,x,y\n1,2,3,4\n"
    assert '2 fields named "x"' in changes(table, table, code=2).err
    changes(table, table, "--ignore", "x", code=0)


def test_an_empty_string_stays_one():
    old, new = 'id,a,b,n\n1,"",x,1\n2,"",,1\n3,x,x,1\n', 'id,a,b,n\n1,y,"",1\n3,x,x,1\n4,,"",""\n'
    assert changes(old, new, "--column", "n:integer", "--show-old").out.splitlines()[1:] == [
        'changed,1,y,"",1,"a,b","",x,',
        'new,4,,"",,,,,',
        'deleted,2,"",,1,,,,',
    ]


def test_old_values():
    assert changes(JANUARY, FEBRUARY.replace("Di,Leeds", ",York"), "--show-old").out == (
        "change,id,name,city,changed_columns,old_name,old_city\n"
        "new,5,Ed,Porto,,,\n"
        'changed,4,,York,"name,city",Di,Leeds\n'
        "changed,2,Bo,Turin,city,,Graz\n"
        "deleted,3,Cy,Zürich,,,\n"
    )


def test_a_duplicate_key_names_both_lines():
    twice = numbered(50_000) + '\nx,"a\nb",c\n20000,again,\n'
    for old, new, name in [(twice, JANUARY, "old.csv"), (JANUARY, gzip.compress(twice.encode(), 1), "new.csv")]:
        result = changes(old, new, code=2)
        assert f'{name}: line 20002 and line 50005 have a duplicate key, id="20000"' in result.err and not result.raw


def test_a_key_may_be_partly_empty_but_not_wholly():
    changes("a,b,c\n1,,x\n,1,x\n", "a,b,c\n,1,x\n1,,x\n", key="a,b", code=0)
    assert "line 6, column 1 (id): the key is empty" in changes(JANUARY, JANUARY + ",Total,4\n", code=2).err


@pytest.mark.parametrize(
    "kept, limit, code",
    [(2, None, 1), (1, None, 2), (0, None, 2), (0, "100%", 1), (1, "3", 1), (1, "2", 2), (3, "0", 2), (3, "25%", 1)],
)
def test_the_limit_on_deletions(kept, limit, code):
    new = "".join(JANUARY.splitlines(keepends=True)[: 1 + kept])
    result = changes(JANUARY, new, *(["--max-deleted", limit] if limit else []), code=code)
    if code == 2:
        assert f"would delete {4 - kept} of 4 rows" in result.err and "--partial" in result.err and not result.raw
    else:
        assert result.out.count("deleted") == 4 - kept


def test_a_file_of_no_bytes():
    assert "--max-deleted 100%" in changes(JANUARY, "", code=2).err
    assert changes("id,a\n1,x\n", "", "--max-deleted", "100%").out == "change,id,a\ndeleted,1,x\n"


def test_a_partial_delivery_deletes_nothing():
    assert changes(JANUARY, "id,name,city\n2,Bo,Ulm\n", "--partial").out == "change,id,name,city\nchanged,2,Bo,Ulm\n"
    changes(JANUARY, "id,name,city\n", "--partial", code=0)


def test_keys_past_the_budget_go_to_a_scratch_file():
    old = numbered(200_000)
    new = old.replace("7,name", "7x,name").replace("of 5", "of five")
    os.mkdir("scratch")
    in_memory = changes(old, new, env={"TMPDIR": "absent"}).out
    assert in_memory.count("\nnew,") == in_memory.count("\ndeleted,") == 20_000
    assert changes(old, new, "--memory", "1M", env={"TMPDIR": "scratch"}).out == in_memory
    assert not os.listdir("scratch")
    result = changes(old, new, "--memory", "1M", env={"TMPDIR": "absent"}, code=2)
    assert "scratch file in absent" in result.err and not result.raw


@pytest.mark.parametrize(
    "count, length, words, pack",
    [
        (10_000, 5, "-j 1", bytes),
        (10_000, 5, "-j 3 --memory 100K", bytes),
        (10_000, 5, "-j 3 --memory 100K", gzip.compress),
        (2100, 1100, "-j 2", bytes),
    ],
    ids=["old file in memory", "its start in memory", "packed", "long rows"],
)
def test_old_values_of_many_rows_in_another_order(count, length, words, pack):
    old = [[str(n), "a" * length, f'say "{n}"' if n % 3 else f"{n},"] for n in range(count)]
    rows = random.Random(count).sample(old, count)
    new = [[key, "b" * length, note] for key, _, note in rows]
    tables = [pack(as_csv([["id", "v", "note"], *table], delimiter=";").encode()) for table in (old, new)]
    result = changes(*tables, "--show-old", *words.split())
    assert parsed(result.out)[1:] == [["changed", *row, "v", "a" * length, ""] for row in new]


@pytest.mark.parametrize(
    "words, message",
    [
        ("a b", "needs --key"),
        ("a --key id", "the old file and the new"),
        ("- - --key id", "only one"),
        ("a b --key id --again", "--again needs --state"),
        ("a --key id --state s --show-old", "needs the old file"),
        ("a --key id --state s -o s.previous", "a file of the state"),
        ("a b --key id --max-deleted half", "--max-deleted"),
        ("a b --key id", "cannot open b"),
        (". . --key id", "directory"),
    ],
)
def test_misuse(words, message):
    assert message in sumsight("rows", "changes", *words.split(), code=2).err
