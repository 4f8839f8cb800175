"""What the browser says of a table: its records and columns, listed counts, Parquet's schema, and suspect files."""

import gzip
import os
from pathlib import Path

from archives import tar_gz_of, zip_of
from parquet_files import MANY_TYPES, NESTED, ORDERS
from served import served
from support import digest, gnu_list, sumsight, write
from terminal import ENTER, Terminal

WIDE = (200, 50)
ERROR_PAGE = "<!DOCTYPE html>\n<html><head><title>403 Forbidden</title></head><body>Forbidden</body></html>\n"


def table(rows):
    return "id,name,note\n" + "".join(f'{n},name {n},"two\nlines"\n' for n in range(rows))


def is_open(term, name):
    return any(os.path.realpath(fd).endswith(name) for fd in Path(f"/proc/{term.process.pid}/fd").iterdir())


def test_the_table_under_the_cursor_is_counted():
    files = {
        "a.csv": table(1200),
        "b.csv.gz": gzip.compress(table(7).encode()),
        "c.csv.zip": zip_of({"c.csv": table(9)}),
        "d.jsonl": '{"a": 1}\n{"a": 2}\n{"a"',
        "e.csv.gz": gzip.compress(table(1200).encode())[:-20],
        "f.txt": "some\nwords\n",
    }
    folder = write("d", files)
    with Terminal(folder) as term:
        term.shows("6 no checksum", "Table: 1,200 records, 3 columns; also 1 header line")
        write(folder, {"a.csv": table(5)})
        term.shows("it has changed").hides("1,200").press("r").shows("Table: 5 records")
        term.press("j").shows("Table: 7 records").press("j").shows("Table: 9 records")
        term.press("j").shows("JSON Lines: 3 records", "the last record is cut").press("j").shows("Not counted: ")
        term.press("j").is_on("f.txt")
        assert "records" not in term.text


def test_listed_counts_are_checks():
    files = {"a.csv": table(3), "b.csv": table(4), "c.csv": table(5), "d.parquet": ORDERS.data}
    control = "file,rows\nc.csv,5\nd.parquet,611\n"
    manifest = f"file,md5,rows\na.csv,{digest(files['a.csv'], 'md5')},611\nb.csv,{digest(files['b.csv'], 'md5')},4\n"
    with Terminal(write("d", files | {"manifest.csv": manifest, "z.ctl": control})) as term:
        term.says("a.csv", "mismatch").shows("611 records listed, 3 found without header or trailer")
        assert term.cell("611 records listed").bold
        term.press("j").shows("4 records listed, 4 found", "md5 from manifest.csv, line 3")
        term.press("j").shows("5 records listed, 5 found", "from z.ctl, line 2", "Table: 5 records, 3 columns")
        assert "size from" not in term.text
        term.press("j").shows("611 records listed, 611 found in its footer", "amount decimal(9,2)")


def test_parquet_shows_its_schema():
    files = {
        "a.parquet": ORDERS.data,
        "b": NESTED.data,
        "c.parquet": MANY_TYPES.data,
        "d.parquet": ORDERS.data[:-9],
        "e.parquet": ORDERS.data[:100] + ORDERS.data[110:],
    }
    with Terminal(write("d", files), size=WIDE) as term:
        term.shows(" id int64, customer string, day date, amount decimal(9,2)", "4 amount    decimal(9,2)   optional")
        term.press("z").shows("\n Parquet: 611 records, 5 columns, 1 row group")
        term.press("i").shows("written by DuckDB", "placed    timestamp(us)  optional").press("q", "j", ENTER)
        term.shows("scores[].key    string  required", "End of the schema; written by DuckDB", "t hex")
        term.press("t").shows("00000000 50 41 52 31", "t schema").press("t").shows("address.city")
        term.press("/zip", ENTER).until(lambda: term.cell("zip").reverse)
        term.press("qj").shows(r"größe\x1b[2J int32").press("j").says("d.parquet", "no checksum, suspect")
        term.press(ENTER).shows("The file does not end with a Parquet footer.").press("t").shows("50 41 52 31")
        term.press("qj").shows("Not counted: it lacks at least 10 bytes")


def test_parquet_in_an_archive():
    files = {"a.parquet": ORDERS.data, "b.parquet.gz": gzip.compress(NESTED.data)}
    write(".", {"x.zip": zip_of(files), "x.tar.gz": tar_gz_of(files)})
    with Terminal("x.zip/") as term:
        term.shows("Parquet: 611 records").press("j").shows("Parquet: 12 records, 8 columns", "tags[] string")
    with Terminal("x.tar.gz/") as term:
        term.is_on("a.parquet").shows("2 no checksum")
        assert "records" not in term.text
        term.press(ENTER).shows("Parquet: 611 records", "decimal(9,2)")


def test_nothing_is_downloaded_to_be_counted():
    with served("sftp") as server:
        server.put({"a.csv": table(20000), "b.parquet": ORDERS.data})
        with Terminal(server.url, *server.options) as term:
            term.is_on("a.csv").shows("2 no checksum")
            assert "counting" not in term.text
            term.press("j", ENTER).shows("Parquet: 611 records")
            assert server.relay.received < 60_000


def test_a_file_that_awaits_its_rule_says_so():
    sizes = {"a.csv": 5, "b.csv": 200_000}
    rows = "".join(f"{name},{digest(table(n))},{n + 1}\n" for name, n in sizes.items())
    files = {name: table(n) for name, n in sizes.items()} | {"manifest.csv": "file,sha256,records\n" + rows}
    with Terminal(write("d", files), "--bwlimit", "1M") as term:
        term.says("a.csv", "counted, pending").shows("more files of its list must show")
        assert term.quit() == 3


def test_one_download_gets_its_verdict_though_the_vendor_counts_headers():
    files = {f"{name}.csv": table(5 + n) for n, name in enumerate("abcdefghijklmnop")}
    rows = "".join(f"{name},{digest(text)},{6 + n}\n" for n, (name, text) in enumerate(files.items()))
    with served("sftp") as server:
        server.put(files | {"manifest.csv": "file,sha256,records\n" + rows})
        with Terminal(server.url, *server.options) as term:
            term.says("a.csv", "not downloaded").press("f").says("a.csv", "match").shows("found with the header")
            assert term.press("F").shows("is good").quit() == 0


def test_a_manifest_with_counts_is_exported():
    with Terminal(write("d", {"a.csv": table(12), "b.parquet": ORDERS.data, "c.bin": b"\0\1"})) as term:
        term.shows("3 no checksum").choose("e", "with record counts").shows("Export to").press(ENTER).shows("Exported")
    (exported,) = Path().glob("d-*.csv")
    assert exported.read_text() == sumsight("manifest", "d", "--format", "csv", "--counts").out
    assert ",12\n" in exported.read_text()


def test_counts_alone_are_signed_off_only_when_allowed():
    folder = write("d", {"a.csv": table(3), "b.csv": table(4), "control.ctl": "file|records\na.csv|3\nb.csv|4\n"})
    with Terminal(folder) as term:
        term.shows("Not fully verified").press("A").shows("which takes --allow-unlisted")
    with Terminal(folder, "--allow-unlisted") as term:
        term.shows("No damage found").press("A").shows("> Accept")


def test_a_long_count_holds_up_nothing():
    files = {"a.csv": table(2), "b.csv.gz": gzip.compress(b"1,2\n" * (1 << 22)) * 200}
    with Terminal(write("d", files | {"SHA256SUMS": gnu_list(files)})) as term:
        term.shows("is good").press("j").shows("counting its records").until(lambda: is_open(term, "b.csv.gz"))
        term.press("k").shows("Table: 2 records").until(lambda: not is_open(term, "b.csv.gz"), seconds=2)
        assert term.press("j").shows("counting its records").quit() == 0


def test_a_large_table_waits_for_the_verdict():
    with Terminal(write("d", {"a.csv": table(200_000), "b": "x" * 10}), "--bwlimit", "100k") as term:
        term.shows("Its records are counted once the files have been read")


def test_a_suspect_file_stands_out():
    files = {"a.csv": ERROR_PAGE, "b.csv": table(2)}
    with Terminal(write("d", files | {"SHA256SUMS": gnu_list(files)})) as term:
        term.says("b.csv", "match").says("a.csv", "match, suspect")
        term.shows("match, suspect: it has the listed checksum, but it is an error page")
        term.press("j").is_on("b.csv")
        assert term.cell("match, suspect").fg != term.cell("2 match").fg
        assert "Table:" not in term.press("k").is_on("a.csv").text
        term.press(ENTER).shows("403 Forbidden")
        assert term.lines[0].endswith("match, suspect")
