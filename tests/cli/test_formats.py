"""Every layout of checksum file gives the same four verdicts, with no options."""

import gzip
import json

import pytest
from layouts import LAYOUTS, SIGNATURE, File, gdc_id, spaced
from support import verify, write

pytestmark = pytest.mark.text_only

GOOD = [
    File("z\u00fcrich, old town.csv", b"id\n1\n"),
    File("runs/n1/rain (mm).csv", b"id\n2\n"),
    File("sea & sky.dat", b"3"),
]
BAD, GONE = File("runs/r2.csv", b"id\n4\n"), File("runs/never.csv", b"id\n5\n")
A, B, C = (File(f"{name}.csv", f"{name},1\n".encode()) for name in "abc")


def on_disk(*files):
    return {f.path: f.body for f in files}


def judged(files, *options):
    """Statuses, once the exit status has been checked against them."""
    result = verify(write("d", files), *options)
    seen = set(result.statuses.values())
    assert result.code == (
        1 if seen & {"mismatch", "missing"} else 2 if "error" in seen else 0 if seen == {"match"} else 3
    )
    return result.statuses


@pytest.mark.parametrize("layout", LAYOUTS)
def test_intact(layout):
    assert judged({**on_disk(*GOOD), **LAYOUTS[layout](GOOD)}) == {f.path: "match" for f in GOOD}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("listed", [[BAD, GONE, *GOOD], [*GOOD, GONE, BAD]], ids=["bad-first", "bad-last"])
def test_damaged(layout, listed):
    files = {**on_disk(*GOOD), BAD.path: b"id\n6\n", "extra.csv": b"id\n7\n", **LAYOUTS[layout](listed)}
    expected = {f.path: "match" for f in GOOD} | {BAD.path: "mismatch", GONE.path: "missing", "extra.csv": "unlisted"}
    assert judged(files) == expected


def test_escaped_names():
    files = [File("up\ndown.csv", b"1"), File("back\\slash.csv", b"2"), File("a\\n\nb.csv", b"3")]
    lines = ["\\" + f.sha256 + "  " + f.path.replace("\\", "\\\\").replace("\n", "\\n") + "\n" for f in files]
    statuses = judged({**on_disk(*files), files[2].path: b"4", "SHA256SUMS": "".join(lines)})
    assert [statuses[f.path] for f in files] == ["match", "match", "mismatch"]


@pytest.mark.parametrize(
    "name", ["two  blanks (new).csv", "20260506 log.csv", "-c.csv", A.md5, "no #3.csv", "f (x) = y.csv"]
)
@pytest.mark.parametrize("layout", ["gnu-star", "bsd", "sfv"])
def test_awkward_names(name, layout):
    files = [File(name, b"1"), B]
    assert judged({**on_disk(*files), **LAYOUTS[layout](files)}) == {name: "match", "b.csv": "match"}


@pytest.mark.parametrize("name", [",a,b.csv", ";a", "| a", " |a", f"a.csv,{B.md5}", "file,md5"])
def test_a_first_name_with_a_separator_does_not_make_a_list_a_table(name):
    files = [File(name, b"1"), A]
    listed = "".join(f"{f.md5}  {f.path}\n" for f in files)
    assert judged({**on_disk(*files), "MD5SUMS": listed}) == {name: "match", "a.csv": "match"}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_padded_table_with_no_header(end):
    listed = "".join(f"{f.md5}  | {f.path}  | ok{end}" for f in (A, B))
    assert judged({**on_disk(A, B), "MD5SUMS": listed}) == {"a.csv": "match", "b.csv": "match"}


def test_an_empty_file_may_be_right_or_wrong():
    sidecar = LAYOUTS["gnu"]([File("_DONE", b""), A])
    assert judged({"_DONE": "", "a.csv": "", **sidecar}) == {"_DONE": "match", "a.csv": "mismatch"}


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv.sha256", f"{A.sha256}  /build/77/a.csv\n"),
        ("a.csv.sha512", f"{A.sha512}  a-rc1.csv\n"),
        ("a.md5", A.md5),
        (
            "a.csv.md5",
            f"MD5 hash of file E:\\x\\a.csv:\r\n{spaced(A.md5, 2)}\r\n"
            "CertUtil: -hashfile command completed successfully.\r\n",
        ),
    ],
)
@pytest.mark.parametrize("body, status", [(A.body, "match"), (b"a,2\n", "mismatch")])
def test_a_sidecar_named_after_its_file(name, text, body, status):
    assert judged({"a.csv": body, name: text}) == {"a.csv": status}


def test_gdc_files_are_in_a_folder_named_by_their_id_or_beside_the_manifest():
    rows = [f"{gdc_id(n)}\t{f.path}\t{f.md5}\t{f.size}\treleased\n" for n, f in enumerate([A, B, C])]
    files = {f"{gdc_id(0)}/a.csv": A.body, f"{gdc_id(1)}/b.csv": "b,2\n", "c.csv": C.body}
    statuses = judged({**files, "gdc_manifest.2026-05-06.txt": "id\tfilename\tmd5\tsize\tstate\n" + "".join(rows)})
    assert statuses == dict(zip(files, ["match", "mismatch", "match"], strict=True))


def test_ena_has_several_files_in_a_row():
    report = (
        "run_accession\tfastq_bytes\tfastq_md5\tfastq_ftp\n"
        f"R1\t4;4\t{A.md5};{B.md5}\tftp.example.org/v/R1/a.csv;ftp.example.org/v/R1/b.csv\n"
        f"R2\t4\t{C.md5}\tftp.example.org/v/R2/c.csv\n"
    )
    statuses = judged({**on_disk(A, C), "b.csv": "b,2\n", "filereport_read_run_P1_tsv.txt": report})
    assert statuses == {"a.csv": "match", "b.csv": "mismatch", "c.csv": "match"}


def test_a_listed_size_is_checked_too():
    table = f"file,size,md5\na.csv,4,{A.md5}\nb.csv,5,{B.md5}\n"
    assert judged({**on_disk(A, B), "manifest.csv": table}) == {"a.csv": "match", "b.csv": "mismatch"}


def test_sizes_alone_never_match():
    entries = [{"url": f"s3://bucket/out/{name}", "meta": {"content_length": 4}} for name in ("p0", "p1", "p2")]
    statuses = judged({"p0": "1234", "p1": "12", "manifest": json.dumps({"entries": entries})})
    assert statuses == {"p0": "unlisted", "p1": "mismatch", "p2": "missing"}


def test_multipart_etags():
    big = File("big.orc", bytes(9 << 20))
    table = "Key,ETag\nbig.orc,{}\n"
    assert judged({**on_disk(big), "manifest.csv": table.format(big.etag(8 << 20))}) == {"big.orc": "match"}
    unusual = {"manifest.csv": table.format(big.etag(6_123_456))}
    assert judged(unusual) == {"big.orc": "error"}
    assert judged(unusual, "--part-size", "6123456") == {"big.orc": "match"}
    assert judged(unusual, "--part-size", "8M") == {"big.orc": "mismatch"}


def test_an_etag_that_differs_may_be_of_an_encrypted_object():
    result = verify(write("d", {"a.csv": "other", **LAYOUTS["csv-etag"]([A])}), code=1)
    assert "KMS" in result.files["a.csv"]["reason"]


def test_a_table_of_row_digests_is_data():
    table = File("stores.csv", f"name,md5\nNorth End,{A.md5}\nHarbour,{B.md5}\n".encode())
    statuses = judged({**on_disk(table), "depots.csv": table.body, **LAYOUTS["gnu"]([table])})
    assert statuses == {"stores.csv": "match", "depots.csv": "unlisted"}


def test_data_with_the_names_of_signatures_and_lists():
    listed = [
        File("height.asc", b"ncols 2\nnrows 1\n7 9\n"),
        File("checksums.txt", b"See the wiki.\n"),
        File("Release", b"4.1\n"),
    ]
    statuses = judged({**on_disk(*listed), "slope.asc": "ncols 1\n", "pay.csv.gpg": "x,y\n", **LAYOUTS["gnu"](listed)})
    assert statuses == {f.path: "match" for f in listed} | {"slope.asc": "unlisted", "pay.csv.gpg": "unlisted"}


def test_lists_of_packed_and_of_unpacked_content():
    packed = [File(f"{f.path}.gz", gzip.compress(f.body)) for f in (A, B)]
    table = "#file\tmd5sum\tcrc32\tsize\n" + "".join(f"./{f.path}\t{f.md5}\t{f.crc32}\t{f.size}\n" for f in (A, B, C))
    files = {**on_disk(*packed), "c.csv.gz": gzip.compress(b"c,"), "uncompressed_checksums.txt": table}
    statuses = judged({**files, **LAYOUTS["gnu-dot-slash"](packed)})
    assert statuses == {"a.csv.gz": "match", "b.csv.gz": "match", "c.csv.gz": "mismatch"}


def test_a_compressed_list():
    assert judged({**on_disk(A), "md5sums.txt.gz": gzip.compress(f"{A.md5}  a.csv\n".encode())}) == {"a.csv": "match"}


def test_only_the_signed_part_of_a_list_counts():
    signed = f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{A.md5}  a.csv\n{SIGNATURE}"
    statuses = judged({**on_disk(A, B, C), "MD5SUMS": f"{B.md5}  b.csv\n{signed}{C.md5}  c.csv\n"})
    assert statuses == {"a.csv": "match", "b.csv": "unlisted", "c.csv": "unlisted"}


def test_an_encoding_with_no_mark_is_named_by_the_user():
    files = {"k\u00f6ln.csv": A.body, "MD5SUMS": f"{A.md5}  k\u00f6ln.csv\n".encode("cp1252")}
    assert "--encoding" in verify(write("d", files), code=1).out
    assert judged(files, "--encoding", "windows-1252") == {"k\u00f6ln.csv": "match"}


def test_a_stale_list_can_be_set_aside():
    files = {**on_disk(A), **LAYOUTS["gnu"]([A]), "old.md5": f"{B.md5}  a.csv\n"}
    assert judged(files) == {"a.csv": "mismatch"}
    assert judged(files, "--ignore-sidecar", "old.*") == {"a.csv": "match"}


@pytest.mark.parametrize("frame", ["// made by hand\n{}", "```json\n{}\n```\n", "# title\r{}\r"])
@pytest.mark.parametrize("as_lines", [False, True])
def test_json_with_remarks_around_it(frame, as_lines):
    records = [json.dumps({"path": f.path, "md5": f.md5}) for f in (A, B)]
    text = frame.format(("\r" if "\r" in frame else "\n").join(records) if as_lines else f"[{','.join(records)}]")
    assert judged({A.path: A.body, "manifest.json": text}) == {A.path: "match", B.path: "missing"}
