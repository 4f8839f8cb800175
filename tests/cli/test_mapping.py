"""Which field of a record is a file's name, and which digest is that file's."""

import base64
import gzip
import json
import zlib
from urllib.parse import quote_plus

import pytest
from support import digest, gnu_list, verify, write

pytestmark = pytest.mark.text_only

SENT = {"s1_1.fq": "one\n", "s1_2.fq": "two\n", "s2_1.fq": "three\n", "s2_2.fq": "four\n"}
CAME = {"s1_1.fq": "one\n", "s1_2.fq": "two\n", "s2_1.fq": "threE\n"}
VERDICTS = {"s1_1.fq": "match", "s1_2.fq": "match", "s2_1.fq": "mismatch", "s2_2.fq": "missing"}
PAIRS = [("s1_1.fq", "s1_2.fq"), ("s2_1.fq", "s2_2.fq")]


def md5(name):
    return digest(SENT[name], "md5")


def other(name, algorithm="md5"):
    return digest("other bytes than " + name, algorithm)


def crc(content):
    return f"{zlib.crc32(content.encode()):08X}"


def verdicts_of(lists, files=CAME):
    """Puts each list in a folder of its own with the files. Returns the verdicts by folder."""
    for folder, (name, text) in lists.items():
        write(f"d/{folder}", files | {name: text})
    verdicts = {folder: {} for folder in lists}
    for path, status in verify("d").statuses.items():
        folder, _, name = path.partition("/")
        verdicts.setdefault(folder, {})[name] = status
    return verdicts


def assert_all(lists, expected=VERDICTS, files=CAME):
    assert {folder: got for folder, got in verdicts_of(lists, files).items() if got != expected} == {}


def as_table_and_json(headings, rows):
    """The same records in both syntaxes."""
    table = "".join(",".join(map(str, row)) + "\n" for row in [headings, *rows])
    lists = {"table " + " ".join(headings): ("sheet.csv", table)}
    if len(set(headings)) == len(headings):
        lists["json " + " ".join(headings)] = (
            "sheet.json",
            json.dumps([dict(zip(headings, row, strict=True)) for row in rows]),
        )
    return lists


def test_each_name_of_a_pair_gets_its_own_digest():
    lists = {}
    for layout in [
        "A:fastq_1 B:fastq_2 a:md5_1 b:md5_2",
        "A:fastq_1 B:fastq_2 b:md5_2 a:md5_1",
        "A:FASTQ a:FASTQ_MD5 B:PAIRED_FASTQ b:PAIRED_FASTQ_MD5",
        "A:R1 a:R1_md5 B:R2 b:R2_md5",
        "A:read1 B:read2 a:md5_read1 b:md5_read2",
        "A:read1_file B:read2_file a:read1_checksum b:read2_checksum",
        "A:forward_file_name a:forward_file_md5 B:reverse_file_name b:reverse_file_md5",
        "A:filename B:filename2 a:md5 b:md5_2",
        "A:file1 a:md5 B:file2 b:md5",
        "A:file a:md5 B:file b:md5",
        "A:file1 B:file2 a:checksum1 b:checksum2",
        "A:fastq_r1 B:fastq_r2 a:md5_1 b:md5_2",
        "A:fq1 B:fq2 a:r1_md5 b:r2_md5",
        "A:forward B:reverse a:md5_fwd b:md5_rev",
        "A:bam a:md5 B:bai b:bai_md5",
        "A:path a:md5sum B:index_path b:index_md5sum",
        "A:data_file a:data_md5 B:index b:index_md5",
        "a:md5_a A:name_a b:md5_b B:name_b",
    ]:
        columns = [column.split(":") for column in layout.split()]
        rows = [
            [f"S{n}", *({"A": a, "B": b, "a": md5(a), "b": md5(b)}[kind] for kind, _ in columns)]
            for n, (a, b) in enumerate(PAIRS)
        ]
        lists |= as_table_and_json(["sample", *(heading for _, heading in columns)], rows)
    assert_all(lists)


def test_a_digest_of_other_bytes_is_not_the_files():
    lists = {}
    for key in (
        "content_md5sum contentMD5 content_sha256 content_hash uncompressed_md5 stage_md5 piece_hash chunk_sha1 "
        "dropbox_hash quickXorHash xetHash git_blob_sha1 thumbnail_md5 sequence_md5 md5_of_content raw_md5"
    ).split():
        algorithm = "md5" if "md5" in key.lower() else "sha1" if "sha1" in key else "sha256"
        rows = [[name, other(name, algorithm), md5(name)] for name in SENT]
        lists |= as_table_and_json(["file", key, "md5sum"], rows)
        lists |= as_table_and_json(["file", key, "delivered_md5"], rows)
    for key in "pieces chunks parts content uncompressed source stage".split():
        for shape, wrap in {"object": lambda value: value, "array": lambda value: [value]}.items():
            records = [{"path": name, "md5": md5(name), key: wrap({"sha1": other(name, "sha1")})} for name in SENT]
            lists[f"{shape} {key}"] = ("sheet.json", json.dumps(records))
    assert_all(lists)


def test_a_digest_called_content_is_the_files_when_there_is_no_other():
    lists = as_table_and_json(["name", "Content-MD5", "ETag"], [[name, md5(name), other(name)] for name in SENT])
    lists |= as_table_and_json(["name", "crc32", "content_md5"], [[name, crc(SENT[name]), md5(name)] for name in SENT])
    lists["nested"] = ("sheet.json", json.dumps([{"path": name, "content": {"md5": md5(name)}} for name in SENT]))
    assert_all(lists)


def test_a_digest_of_other_bytes_proves_nothing_alone():
    """It is the digest of what came, so only using it could give a match."""
    lists = {}
    for key in ["stage_md5", "chunk_md5", "previous_md5"]:
        lists |= as_table_and_json(["file", "md5", key], [["s1_1.fq", "", md5("s1_1.fq")]])
        lists |= as_table_and_json(["file", key], [["s1_1.fq", md5("s1_1.fq")]])
    lists |= as_table_and_json(["file", "md5", "content_md5"], [["s1_1.fq", "", md5("s1_1.fq")]])
    assert "match" not in {verdicts["s1_1.fq"] for verdicts in verdicts_of(lists).values()}


def test_a_relative_link_is_the_path_and_a_name_beside_it_a_label():
    lists = {}
    for key in ["contentUrl", "href", "url", "location"]:
        lists |= as_table_and_json(["name", key, "md5"], [[name, f"raw/{name}", md5(name)] for name in SENT])
    lists |= as_table_and_json(["name", "url", "md5"], [["reads.fq", f"raw/{name}", md5(name)] for name in SENT])
    in_raw = {f"raw/{name}": content for name, content in CAME.items()}
    assert_all(lists, {f"raw/{name}": status for name, status in VERDICTS.items()}, in_raw)
    assert not verify("d").notices


def test_a_name_wins_over_a_link_to_a_server():
    rows = [[name, f"https://files.invalid/get/{n}.bin", md5(name)] for n, name in enumerate(SENT)]
    assert_all(as_table_and_json(["name", "url", "md5"], rows))


def test_a_digest_under_an_unknown_key_counts_if_it_or_its_list_says_what_it_is():
    def records(key, value):
        return json.dumps([{"path": name, key: value(name)} for name in SENT])

    def spdx(name):
        return {"algorithm": "spdx:checksumAlgorithm_md5", "checksumValue": md5(name)}

    def integrity(name):
        return "sha256-" + base64.b64encode(bytes.fromhex(digest(SENT[name]))).decode()

    assert_all(
        {
            "labelled": ("sheet.json", records("integrity", integrity)),
            "lfs": ("sheet.json", records("oid", lambda name: digest(SENT[name]))),
            "named": ("manifest.json", records("fingerprint", md5)),
            "spdx": ("sheet.json", records("checksum", spdx)),
        }
    )
    ids = {
        "unnamed": ("sheet.json", records("fingerprint", other)),
        "id": ("manifest.json", records("upload_id", other)),
    }
    assert all(got["s1_1.fq"] == "unlisted" for name, got in verdicts_of(ids).items() if name in ids)


def test_files_may_stand_inside_the_objects_of_their_folders():
    def files(template):
        return [template(name) for name in SENT]

    elements = "".join(files(lambda name: f'<file name="{name}" md5="{md5(name)}"/>'))
    inner = {"type": "directory", "name": "y", "contents": files(lambda name: {"name": name, "md5": md5(name)})}
    lists = {
        "xml": ("sheet.xml", f'<set><folder name="x"><folder name="y">{elements}</folder></folder></set>'),
        "json": ("sheet.json", json.dumps([{"type": "directory", "name": "x", "contents": [inner]}])),
    }
    came = {f"x/y/{name}": content for name, content in CAME.items()}
    assert_all(lists, {f"x/y/{name}": status for name, status in VERDICTS.items()}, came)
    assert not verify("d").notices


def test_a_row_that_starts_like_a_comment_is_an_entry_if_its_file_is_there():
    table = f"name,md5\na.wav,{digest('1', 'md5')}\n# 2.wav,{digest('2', 'md5')}\n# old.wav,{digest('3', 'md5')}\n"
    result = verify(write("d", {"a.wav": "1", "# 2.wav": "x", "l.csv": table}), code=1)
    assert (result.statuses, result.notices) == ({"a.wav": "match", "# 2.wav": "mismatch"}, {"unused": ["# old.wav"]})


def test_an_inventory_of_a_bucket_has_no_header():
    sent = {"README": "zero\n", "day=1/open book.csv": "one\n", "day=1/a+b.csv": "two\n", "day=2/c.csv": "three\n"}
    came = {"README": "zero\n", "day=1/open book.csv": "one\n", "day=1/a+b.csv": "twO\n"}
    expected = dict(zip(sent, ["match", "match", "mismatch", "missing"], strict=True))
    time = "2031-01-05T08:00:00.000Z"

    def inventory(bucket, columns, extra=()):
        rows = [[bucket, quote_plus(name, safe="/"), *columns(text)] for name, text in sent.items()]
        return "3f2a.csv", "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in [*rows, *extra])

    def versioned(text, latest="true"):
        return ["3HL4kqtJlcpXroDTDmJ.rmSpXd3dIbrH", latest, "false", len(text), time, digest(text, "md5")]

    history = [
        ["raw", "day%3D1/open+book.csv", *versioned("older\n", "false")],
        ["raw", "deleted.csv", "Xd3dIbrH", "true", "true", "", time, ""],
    ]
    lists = {
        "dotted": inventory("data.pellam.csv", lambda text: [len(text), time, digest(text, "md5"), "STANDARD"]),
        "no-size": inventory("raw", lambda text: [time, digest(text, "md5")]),
        "no-time": inventory("raw.eu", lambda text: [len(text), digest(text, "md5"), "GLACIER", "false"]),
        "versions": inventory("raw", versioned, history),
    }
    assert_all(lists, expected, came)


def test_a_table_of_crcs_needs_no_header():
    def table(row):
        return "".join(row(name, len(text), crc(text)) + "\r\n" for name, text in SENT.items())

    assert_all(
        {
            "comma": ("set.csv", table(lambda name, size, sum: f"{name},{size},{sum},")),
            "comment": ("set.csv", table(lambda name, size, sum: f'"{name}",{size},{sum.lower()},first run')),
            "crc-first": ("set.txt", table(lambda name, size, sum: f"{sum};{size};{name}")),
            "named": ("checksums.csv", table(lambda name, size, sum: f"{name},{sum}")),
            "header": ("set.csv", "File,Size,CRC32\r\n" + table(lambda name, size, sum: f"{name},{size},{sum}")),
            "top": ("set.csv", table(lambda name, size, sum: f"{name},{size},{sum},\\,")),
        }
    )


def test_short_ids_and_dates_are_not_taken_for_crcs():
    lists = {
        "dates": ("days.csv", "".join(f"{name},{len(text)},20310105\n" for name, text in CAME.items())),
        "ids": ("ids.csv", "".join(f"{name},{other(name)[:8]}\n" for name in CAME)),
        "ids-and-numbers": ("ids.csv", "".join(f"{name},640,{other(name)[:8]}\n" for name in CAME)),
    }
    assert {status for got in verdicts_of(lists).values() for status in got.values()} == {"unlisted"}


def test_a_manifest_of_names_alone_shows_what_is_missing():
    names = list(SENT)
    lists = {
        "urls": ("bill-Manifest.json", json.dumps({"id": "x.y", "dataFiles": [f"s3://b/bill/{n}" for n in names]})),
        "keys": ("Manifest.json", json.dumps({"bucket": "b", "reportKeys": [f"cur/2031/{n}" for n in names]})),
        "blobs": ("manifest.json", json.dumps({"blobs": [{"blobName": f"export/{n}"} for n in names]})),
        "parts": ("export.manifest", json.dumps({"parts": names})),
        "array": ("manifest.json", json.dumps(names)),
        "records": ("manifest.json", json.dumps({"files": [{"path": n, "kind": "reads"} for n in names]})),
        "labels": ("manifest.json", json.dumps({"files": [{"name": n} for n in names]})),
        "xml": ("manifest.xml", f"<delivery>{''.join(f'<file>{n}</file>' for n in names)}</delivery>"),
        "table": ("manifest.csv", "File name,Description\n" + "".join(f"{n},reads\n" for n in names)),
        "column": ("manifest.csv", "filename\n" + "".join(f"{n}\n" for n in names)),
        "lines": ("MANIFEST", "".join(f"./{n}\n" for n in names)),
        "file-list": ("filelist.txt", "".join(f"{n}\r\n" for n in names)),
    }
    assert_all(lists, dict.fromkeys(CAME, "unlisted") | {"s2_2.fq": "missing"})


def test_a_long_list_of_names_is_read_to_its_end():
    names = [f"part {n}/{'README' if n % 2 else 'a.csv'}" for n in range(1500)]
    write("d", {"file_list.txt": "Files sent\n\n" + "".join(f"{name}\n" for name in names), names[0]: "1"})
    assert verify("d", code=1).summary["missing"] == 1499


def test_a_list_of_names_may_have_folders_a_total_and_names_made_of_digests():
    names = [f"{other('a')}.csv.gz", "raw/", "raw/Read me", "s3://b/x/" + other("b"), "two words.csv"]
    write("d", {"manifest.txt": "".join(f"{name}\n" for name in names), "raw/Read me": ""})
    write("cut", {"manifest.txt": "a.csv\nb.csv\nTotal: 3 files\n", "a.csv": "", "b.csv": ""})
    assert verify("d", code=1).summary["missing"] == 3
    assert "a total of 3 files" in verify("cut", code=2).files["manifest.txt"]["reason"]


def test_names_alone_beside_a_list_of_digests_make_a_good_delivery():
    files = {
        "a.csv": "1",
        "manifest.json": json.dumps({"files": ["a.csv"]}),
        "MD5SUMS": gnu_list({"a.csv": "1"}, "md5"),
    }
    assert verify(write("d", files), code=0).conclusion.startswith("The delivery is good")


def test_other_programs_manifests_promise_no_files():
    icons = [{"src": "/img/icon-192.png", "sizes": "192x192", "type": "image/png"}]
    lists = {
        "web": ("app.manifest.json", json.dumps({"name": "Shop.app", "start_url": "index.html", "icons": icons})),
        "python": ("MANIFEST.in", "include README.md\nrecursive-include docs *.rst\n"),
        "java": ("MANIFEST.MF", "Manifest-Version: 1.0\nMain-Class: org.shop.main\nClass-Path: lib.jar\n"),
        "android": ("AndroidManifest.xml", '<manifest package="org.shop"><activity name="org.shop.main"/></manifest>'),
        "freight": ("cargo_manifest.csv", "name,weight\nJ. Smith,80\nAcme Inc.,900\n"),
        "manual": ("make-manifest.1", ".RE\n.sp\n" + "This page says how to make one.\n" * 9),
        "settings": ("settings.json", json.dumps({"files": ["gone.csv"]})),
        "packed": ("data.json.gz", gzip.compress(json.dumps({"files": ["gone.csv"]}).encode())),
    }
    assert {status for got in verdicts_of(lists, {}).values() for status in got.values()} == {"unlisted"}


def test_a_list_of_digests_that_has_lost_them_all_is_still_an_error():
    lists = {name: (name, "a.csv\nb.csv\n") for name in ["SHA256SUMS", "manifest-md5.txt"]}
    assert [got[name] for name, got in verdicts_of(lists, {"a.csv": "1"}).items()] == ["error", "error"]
