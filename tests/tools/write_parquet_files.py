"""Writes the files in tests/parquet again, from made-up data. It needs DuckDB and pyarrow; the tests do not.

The committed files are from DuckDB 1.5.1 and pyarrow 25.0.0.
"""

import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).resolve().parent.parent / "parquet"

SITES = "SELECT i::INTEGER AS site, 'site ' || i AS name, i / 4 AS depth FROM range(7) t(i)"
NESTED = """
    SELECT i AS id, ['a', 'b' || i] AS tags, {'city': 'Town ' || i, 'zip': i::INTEGER} AS address,
           MAP {'k': i / 2} AS scores, [[i], [i, i]] AS grid, [{'x': i}] AS points
    FROM range(12) t(i)"""
TYPES = """
    SELECT true AS flag, 1::TINYINT AS tiny, 1::UBIGINT AS huge, 1::FLOAT AS ratio, 1::DECIMAL(38, 10) AS exact,
           TIME '08:00' AS opens, TIMESTAMPTZ '2031-03-01 08:00:00+00' AS sent, 'x'::BLOB AS raw,
           '00000000-0000-0000-0000-000000000001'::UUID AS key, INTERVAL 1 DAY AS wait,
           1 AS "größe\x1b[2J\""""


def orders(rows: int) -> str:
    return f"""
        SELECT i AS id, 'customer ' || i % 5 AS customer, DATE '2031-03-01' + (i % 3)::INTEGER AS day,
               (i % 7 * 1.25)::DECIMAL(9, 2) AS amount, TIMESTAMP '2031-03-01 08:00:00' AS placed
        FROM range({rows}) t(i)"""


def write_with_duckdb(name: str, query: str) -> None:
    duckdb.execute(f"COPY ({query}) TO '{FOLDER / name}' (FORMAT parquet, COMPRESSION zstd)")


def write_readings(name: str, **options: object) -> None:
    """Two row groups, each with several pages in `id`, and a dictionary page in `sensor`."""
    schema = pa.schema([pa.field("id", pa.int32(), nullable=False), ("sensor", pa.string())])
    table = pa.table([range(200), [f"sensor {i % 3}" for i in range(200)]], schema=schema)
    pq.write_table(
        table,
        FOLDER / name,
        row_group_size=100,
        data_page_size=1,
        write_batch_size=50,
        use_dictionary=["sensor"],
        compression="none",
        store_schema=False,
        **options,
    )


def write_summaries() -> None:
    part = pq.read_metadata(FOLDER / "crc.parquet")
    part.set_file_path("crc.parquet")
    part.write_metadata_file(FOLDER / "_metadata")
    pq.write_metadata(part.schema.to_arrow_schema(), FOLDER / "_common_metadata", store_schema=False)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for rows in (0, 3, 611):
        write_with_duckdb(f"orders-{rows}.parquet", orders(rows))
    write_with_duckdb("sites.parquet", SITES)
    write_with_duckdb("nested.parquet", NESTED)
    write_with_duckdb("types.parquet", TYPES)
    write_readings("crc.parquet", write_page_checksum=True)
    write_readings("crc-v2.parquet", write_page_checksum=True, data_page_version="2.0", write_page_index=True)
    write_summaries()
    nested = pq.read_table(FOLDER / "nested.parquet")
    # With the older name for a list's item.
    options = {"use_compliant_nested_type": False, "store_schema": False, "write_statistics": False}
    pq.write_table(nested, FOLDER / "nested-pyarrow.parquet", **options)
    pq.write_table(nested.select(["id", "tags"])[:0], FOLDER / "empty-pyarrow.parquet", **options)


if __name__ == "__main__":
    main()
