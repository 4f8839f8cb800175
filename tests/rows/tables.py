"""Writing tables, running the row commands, and reading what they give."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

from support import digest, sumsight

JANUARY = "id,name,city\n1,Ada,Lyon\n2,Bo,Graz\n3,Cy,Zürich\n4,Di,Leeds\n"
FEBRUARY = "id,name,city\n5,Ed,Porto\n4,Di,Leeds\n2,Bo,Turin\n1,Ada,Lyon\n"
DELTA = "change,id,name,city\nnew,5,Ed,Porto\nchanged,2,Bo,Turin\ndeleted,3,Cy,Zürich\n"


def md5(text):
    return digest(text, "md5")


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def numbered(count):
    """A table that is read in many slices once it has some 50,000 rows."""
    return "id,name,city\n" + "".join(f"{n},name of {n},city of {n}\n" for n in range(count))


def checksum(table, *words, code=0):
    Path("t.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
    return sumsight("rows", "checksum", "t.csv", *words, code=code)


def checksums(rows, *words):
    """The added column for these rows, whose fields are named 1, 2, 3 and so on."""
    result = checksum(as_csv(rows), "--no-header", "--delimiter", ",", *words)
    return [row[-1] for row in parsed(result.raw.decode("latin-1"))]


def changes(old, new, *words, key="id", code=1, **options):
    for name, table in (("old.csv", old), ("new.csv", new)):
        Path(name).write_bytes(table if isinstance(table, bytes) else table.encode())
    return sumsight("rows", "changes", "old.csv", "new.csv", "--key", key, *words, code=code, **options)


def deliver(table, *words, key="id", code=1, **options):
    """Compares a table with the state."""
    Path("new.csv").write_bytes(table.encode())
    return sumsight("rows", "changes", "new.csv", "--key", key, "--state", "state", *words, code=code, **options)


def apply(table, *words, key="id", into="t", code=0, **options):
    Path("new.csv").write_bytes(table.encode())
    words = ("--key", key, "--into", "db", "--table", into, *words)
    return sumsight("rows", "apply", "new.csv", *words, code=code, **options)


def query(*statements):
    with closing(sqlite3.connect("db")) as db, db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def snapshot():
    """Every file here but the delivery, so that a failed run can be shown to have changed nothing."""
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file() and path.name != "new.csv"}
