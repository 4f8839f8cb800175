"""Row checksums and changes, beside DuckDB on all cores. It needs `duckdb` on PATH."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import PROGRAM, Timing, dataset, race, ratio_row, row

ROWS = int(os.environ.get("SUMSIGHT_BENCH_ROWS", "2000000"))
COLUMNS = ["id", "name", "email", "city", "country", "joined", "balance", "tier", "note"]


def duckdb(sql: str) -> str:
    return f"duckdb -c {shlex.quote(sql)}"


def delivery(rows: int, second: bool) -> str:
    """The second delivery is in another order. Of every 200 rows it drops one, changes two and adds one."""
    ids = f"range({rows + rows // 200}) t(n) WHERE n % 200 <> 7 OR n >= {rows}" if second else f"range({rows}) t(n)"
    raised = "(n % 100 = 3)::INT" if second else "0"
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


def table(name: str) -> str:
    return f"read_csv('{name}', all_varchar = true)"


CHECKSUM = f"{PROGRAM} rows checksum old.csv --separator '|'"
CHANGES = f"{PROGRAM} rows changes old.csv new.csv --key id --quiet"
# concat_ws drops a null together with its separator, as Hop does.
PEER_CHECKSUM = f"SELECT *, md5(concat_ws('|', {', '.join(COLUMNS)})) AS checksum FROM {table('old.csv')}"
PEER_CHANGES = f"""
    SELECT CASE WHEN o.id IS NULL THEN 'new' WHEN n.id IS NULL THEN 'deleted' ELSE 'changed' END AS change,
        {", ".join(f"CASE WHEN n.id IS NULL THEN o.{name} ELSE n.{name} END AS {name}" for name in COLUMNS)}
    FROM {table("old.csv")} o FULL JOIN {table("new.csv")} n ON o.id = n.id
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


def main() -> None:
    if not shutil.which("duckdb"):
        raise SystemExit("this benchmark needs duckdb on PATH")
    folder = deliveries(ROWS)

    checksum, peer = beside_duckdb(CHECKSUM, PEER_CHECKSUM, folder, ordered=True)
    ratio_row(f"rows checksum, MD5, {ROWS:,} rows", checksum, {"DuckDB": peer}, 3)

    changes, peer = beside_duckdb(CHANGES, PEER_CHANGES, folder, ordered=False)
    ratio_row(f"rows changes, {ROWS:,} rows", changes, {"DuckDB": peer}, 2)
    share = changes.peak_bytes / peer.peak_bytes
    beside = f"DuckDB {megabytes(peer)}"
    row("rows changes: memory", megabytes(changes), beside, f"{share:.2f}", "0.6 at most", share <= 0.6)

    growth_rows("rows checksum", CHECKSUM, checksum, checksum.peak_bytes + 2**21, "no growth")
    growth_rows("rows changes", CHANGES, changes, (256 + 64) * 2**20, "the budget of 256 MiB, and 64 more")
