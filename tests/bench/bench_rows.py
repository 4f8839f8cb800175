"""The row commands, beside DuckDB on all cores and SQLite's shell. It needs `duckdb` and `sqlite3` on PATH."""

from __future__ import annotations

import itertools
import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from harness import DATA, PROGRAM, ROUNDS, Timing, dataset, race, ratio_row, row

ROWS = int(os.environ.get("SUMSIGHT_BENCH_ROWS", "2000000"))
LOADED_ROWS = ROWS // 2
COLUMNS = ["id", "name", "email", "city", "country", "joined", "balance", "tier", "note"]


def duckdb(sql: str) -> str:
    return f"duckdb -c {shlex.quote(sql)}"


def delivery(rows: int, second: bool, changed: str = "n % 100 = 3") -> str:
    """The second delivery is in another order. Of every 200 rows it drops one, changes two and adds one."""
    ids = f"range({rows + rows // 200}) t(n) WHERE n % 200 <> 7 OR n >= {rows}" if second else f"range({rows}) t(n)"
    raised = f"({changed})::INT" if second else "0"
    return f"""
        SELECT 1000000 + n AS id, 'Customer ' || n % 99991 AS name, 'customer.' || n || '@example.com' AS email,
            ['Amsterdam', 'Lyon', 'Zürich', 'Porto', 'Leeds', 'Turin', 'Graz'][1 + n % 7] AS city,
            ['NL', 'FR', 'CH', 'PT', 'GB', 'IT', 'AT'][1 + n % 7] AS country,
            DATE '2015-01-01' + (n % 3650)::INT AS joined,
            (n * 37 % 1000000 / 100 + {raised})::DECIMAL(9, 2) AS balance,
            ['gold', 'silver', 'basic'][1 + n % 3] AS tier,
            CASE WHEN n % 20 = 0 THEN 'moved, see file' WHEN n % 3 = 0 THEN NULL ELSE 'ok' END AS note
        FROM {ids} ORDER BY n * {7919 if second else 104729} % 1000000007"""


def deliveries(rows: int) -> Path:
    def make(folder: Path) -> None:
        for name, second in (("old.csv", False), ("new.csv", True)):
            subprocess.run(duckdb(f"COPY ({delivery(rows, second)}) TO '{name}'"), shell=True, cwd=folder, check=True)

    return dataset(f"rows-{rows}", make)


def other_deliveries(rows: int) -> Path:
    """The first delivery, one in which every row differs, and tables of other shapes with about as many bytes."""
    wide = ", ".join(f"n * {column + 3} % 1009 AS c{column}" for column in range(300))
    doubles = "(1 + hash(n) % 999999937) / 999983 AS x, (1 + hash(-n) % 999999937) / 1000003 AS y"
    first = delivery(rows, False)
    copies = [
        f"({first}) TO 'old.csv'",
        f"({delivery(rows, True)}) TO 'new.csv'",
        f"({delivery(rows, True, changed='true')}) TO 'all.csv'",
        f"({first}) TO 'quoted.csv' (FORCE_QUOTE *)",
        f"({first}) TO 'packed.csv.gz'",
        f"({first} LIMIT 20) TO 'tiny.csv'",
        f"(SELECT n AS id, {wide} FROM range({rows // 15}) t(n)) TO 'wide.csv'",
        f"(SELECT * FROM (SELECT n AS id, {doubles} FROM range({rows}) t(n)) WHERE least(x, y) > 1) TO 'doubles.csv'",
    ]

    def make(folder: Path) -> None:
        for copy in copies:
            subprocess.run(duckdb(f"COPY {copy}"), shell=True, cwd=folder, check=True)

    return dataset(f"rows-other-{rows}", make)


def table(name: str) -> str:
    return f"read_csv('{name}', all_varchar = true)"


CHECKSUM = f"{PROGRAM} rows checksum old.csv --separator '|'"
CHANGES = f"{PROGRAM} rows changes old.csv new.csv --key id --quiet"
# concat_ws drops a null together with its separator, as Hop does.
PEER_CHECKSUM = f"SELECT *, md5(concat_ws('|', {', '.join(COLUMNS)})) AS checksum FROM {table('old.csv')}"


def peer_changes(new: str, show_old: bool = False) -> str:
    columns = [f"CASE WHEN n.id IS NULL THEN o.{name} ELSE n.{name} END AS {name}" for name in COLUMNS]
    if show_old:
        differs = {name: f"o.id = n.id AND o.{name} IS DISTINCT FROM n.{name}" for name in COLUMNS[1:]}
        names = ", ".join(f"CASE WHEN {test} THEN '{name}' END" for name, test in differs.items())
        columns.append(f"nullif(concat_ws(',', {names}), '') AS changed_columns")
        columns += [f"CASE WHEN {test} THEN o.{name} END AS old_{name}" for name, test in differs.items()]
    return f"""
        SELECT CASE WHEN o.id IS NULL THEN 'new' WHEN n.id IS NULL THEN 'deleted' ELSE 'changed' END AS change,
            {", ".join(columns)}
        FROM {table("old.csv")} o FULL JOIN {table(new)} n ON o.id = n.id
        WHERE {" OR ".join(f"o.{name} IS DISTINCT FROM n.{name}" for name in COLUMNS)}"""


def beside_duckdb(ours: str, query: str, folder: Path, ordered: bool) -> tuple[Timing, Timing]:
    peer = duckdb(f"COPY ({query}) TO '/dev/stdout' (HEADER)")
    timings = race({"sumsight": ours, "DuckDB": peer}, folder, codes=(0, 1))
    texts = [timing.output.read_bytes() for timing in timings.values()]
    equal = texts[0] == texts[1] if ordered else sorted(texts[0].splitlines()) == sorted(texts[1].splitlines())
    if not equal or texts[0].count(b"\n") < 2:
        raise SystemExit(f"the results differ from DuckDB's: {ours}")
    return timings["sumsight"], timings["DuckDB"]


def megabytes(timing: Timing) -> str:
    return f"{timing.peak_bytes / 1e6:.0f} MB"


def growth_rows(work: str, command: str, small: Timing, memory_limit: int, limit_words: str) -> None:
    large = race({"large": command}, deliveries(10 * ROWS), codes=(0, 1), rounds=3)["large"]
    work, ratio = f"{work}, {10 * ROWS:,} rows", large.seconds / small.seconds
    row(work, f"{large.seconds:.2f} s", f"a tenth, {small.seconds:.2f} s", f"{ratio:.1f}x", "12x at most", ratio <= 12)
    met = large.peak_bytes <= memory_limit
    row(f"{work}: memory", megabytes(large), f"a tenth, {megabytes(small)}", megabytes(large), limit_words, met)
    large.output.unlink()


def apply_row(work: str, name: str, start: Path | None, folder: Path, time_limit: float) -> None:
    """The peer imports the same file into an empty table with the same key."""
    ours, theirs = DATA / "applied.db", DATA / "imported.db"
    create = f"CREATE TABLE t ({', '.join(f'{column} TEXT' for column in COLUMNS)}, PRIMARY KEY (id))"
    commands = {
        "sumsight": f"{PROGRAM} rows apply {name} --key id --into {ours} --table t --delete",
        "sqlite3": f"sqlite3 {theirs} '{create}' '.import --csv --skip 1 {name} t'",
    }
    turns = itertools.cycle([(ours, start), (theirs, None)])

    def reset() -> None:
        database, source = next(turns)
        database.unlink(missing_ok=True)
        if source:
            shutil.copyfile(source, database)
        os.sync()

    applied, imported = race(commands, folder, before=reset, rounds=min(ROUNDS, 3)).values()
    # The shell imports an empty cell as an empty string.
    same = " AND ".join(f"coalesce(a.{column}, '') = b.{column}" for column in COLUMNS)
    with closing(sqlite3.connect(ours)) as db:
        db.execute("ATTACH ? AS peer", [str(theirs)])
        sources = ["main.t", "peer.t", f"main.t a JOIN peer.t b ON a.id = b.id AND {same}"]
        counts = {db.execute(f"SELECT count(*) FROM {source}").fetchone()[0] for source in sources}
    if len(counts) != 1 or 0 in counts:
        raise SystemExit(f"the table differs from the imported one: {work}")
    share = applied.seconds / imported.seconds
    work, beside = f"rows apply, {LOADED_ROWS:,} rows: {work}", f"sqlite3 .import {imported.seconds:.2f} s"
    target = f"{time_limit:g} at most"
    row(work, f"{applied.seconds:.2f} s", beside, f"{share:.2f} of its time", target, share <= time_limit)


def apply_rows(folder: Path) -> None:
    loaded = DATA / "loaded.db"
    apply_row("a first load", "old.csv", None, folder, 1)
    (DATA / "applied.db").replace(loaded)
    apply_row("nothing changed", "old.csv", loaded, folder, 0.5)
    apply_row("2% differ", "new.csv", loaded, folder, 1)
    apply_row("all differ", "all.csv", loaded, folder, 1.5)
    for name in ("loaded.db", "applied.db", "imported.db"):
        (DATA / name).unlink()


def checksum_shape_row(work: str, name: str, folder: Path, words: str = "", values: str = "*COLUMNS(*)") -> None:
    """Only the checksums are compared, since DuckDB does not keep a file's quoting."""
    peer = f"SELECT *, md5(concat_ws('|', {values})) AS checksum FROM {table(name)}"
    commands = {
        "sumsight": f"{PROGRAM} rows checksum {name} --separator '|' {words}",
        "DuckDB": duckdb(f"COPY ({peer}) TO '/dev/stdout' (HEADER)"),
    }
    timings = race(commands, folder, rounds=min(ROUNDS, 3))
    ours, theirs = ([line.rpartition(b",")[2] for line in t.output.read_bytes().splitlines()] for t in timings.values())
    if ours != theirs or len(ours) < 2:
        raise SystemExit(f"the checksums differ from DuckDB's: {name}")
    ratio_row(f"rows checksum, MD5, {work}", timings.pop("sumsight"), timings, 2)


def other_input_rows(folder: Path) -> None:
    command = f"{PROGRAM} rows changes old.csv all.csv --key id --show-old --quiet"
    changes, peer = beside_duckdb(command, peer_changes("all.csv", show_old=True), folder, ordered=False)
    ratio_row(f"rows changes --show-old, {LOADED_ROWS:,} rows that all differ", changes, {"DuckDB": peer}, 1)
    checksum_shape_row("every field quoted", "quoted.csv", folder)
    checksum_shape_row("gzip", "packed.csv.gz", folder)
    checksum_shape_row("301 columns", "wide.csv", folder)
    checksum_shape_row("20 rows", "tiny.csv", folder)
    types = "--column x:number --column y:number"
    checksum_shape_row("doubles of up to 17 digits", "doubles.csv", folder, types, "id, x::DOUBLE, y::DOUBLE")


def main() -> None:
    if not shutil.which("duckdb") or not shutil.which("sqlite3"):
        raise SystemExit("this benchmark needs duckdb and sqlite3 on PATH")
    folder = deliveries(ROWS)

    checksum, peer = beside_duckdb(CHECKSUM, PEER_CHECKSUM, folder, ordered=True)
    ratio_row(f"rows checksum, MD5, {ROWS:,} rows", checksum, {"DuckDB": peer}, 3)

    changes, peer = beside_duckdb(CHANGES, peer_changes("new.csv"), folder, ordered=False)
    ratio_row(f"rows changes, {ROWS:,} rows", changes, {"DuckDB": peer}, 2)
    share = changes.peak_bytes / peer.peak_bytes
    beside = f"DuckDB {megabytes(peer)}"
    row("rows changes: memory", megabytes(changes), beside, f"{share:.2f}", "0.6 at most", share <= 0.6)

    growth_rows("rows checksum", CHECKSUM, checksum, checksum.peak_bytes + 2**21, "no growth")
    growth_rows("rows changes", CHANGES, changes, (256 + 64) * 2**20, "the budget of 256 MiB, and 64 more")

    others = other_deliveries(LOADED_ROWS)
    apply_rows(others)
    other_input_rows(others)
