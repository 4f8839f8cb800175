"""The small Parquet files in tests/parquet, which tools/write_parquet_files.py wrote."""

from pathlib import Path
from typing import NamedTuple


class ParquetFile(NamedTuple):
    data: bytes
    rows: int


def load(name: str, rows: int) -> ParquetFile:
    return ParquetFile((Path(__file__).parent / "parquet" / name).read_bytes(), rows)


# These three have the same columns.
ORDERS = load("orders-611.parquet", 611)
FEW_ORDERS = load("orders-3.parquet", 3)
NO_ORDERS = load("orders-0.parquet", 0)
SITES = load("sites.parquet", 7)
NESTED = load("nested.parquet", 12)
MANY_TYPES = load("types.parquet", 1)
WITH_CRCS = load("crc.parquet", 200)
SUMMARY = load("_metadata", 200)

# WITH_CRCS with a changed value in page 1 of column sensor in row group 1, which only the page's CRC shows.
FAILS_CRC = ParquetFile(WITH_CRCS.data.replace(b"sensor 1", b"sensor 9", 1), 200)
