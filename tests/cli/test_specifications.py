"""Corners of the named formats' specifications, lists that only resemble them, and lists that are cut short."""

import zlib

import pytest
from documents import OTHER, File, as_json, crate_of, each, premis_object
from support import verify, write

pytestmark = pytest.mark.text_only

A, B = (File(f"{name}.csv", f"id\n{name}\n".encode()) for name in "ab")


def statuses_by_folder(lists, files):
    """Verifies one delivery, which has the same files in a folder for each list."""
    for name, listed in lists.items():
        write(f"d/{name}", {**files, **listed})
    found = {name: {} for name in lists}
    for path, status in verify("d").statuses.items():
        folder, _, rest = path.partition("/")
        found[folder][rest] = status
    return found


def row(f, **more):
    return {"path": f.path, "md5": f.md5, **more}


def manifest(value):
    return as_json("manifest.json", value)


def rows(**more):
    return manifest([row(A, **more), row(B, **more)])


def mets(files, rest=""):
    return {"METS.xml": f"<mets><fileSec><fileGrp>{files}</fileGrp></fileSec>{rest}</mets>"}


def mets_file(f, inside, more=""):
    return f'<file CHECKSUM="{f.md5}" CHECKSUMTYPE="MD5" {more}>{inside}</file>'


def stac(*links):
    assets = {"one": {"href": A.path, "file:checksum": "1220" + A.sha256}}
    return as_json("item.json", {"stac_version": "1.0.0", "assets": assets, "links": links})


METS_A = mets_file(A, '<FLocat href="a.csv"/>')
OF_BOTH = {
    "package with more": as_json("datapackage.json", {"resources": [row(A)], "attachments": [row(B)]}),
    "package with a map": as_json("datapackage.json", {"resources": [row(A)], "extra": {B.path: B.md5}}),
    "package with other keys": as_json("datapackage.json", {"resources": [row(A), {"file": B.path, "md5": B.md5}]}),
    "outs and logs": manifest({"outs": [row(A)], "logs": [row(B)]}),
    "stage with no command": manifest({"stages": {"x": {"cmd": "go", "outs": [row(A)]}, "y": {"outs": [row(B)]}}}),
    "blob id and parts": manifest(row(A, blob_id="7", parts=[row(B)])),
    "contents by name": manifest({"Contents": [{"Key": A.path, "ETag": A.md5}, {"Name": B.path, "ETag": B.md5}]}),
    "latest version": manifest({"versions": [{"isLatest": True, "files": [row(A), row(B)]}]}),
    "version with no size": manifest({"Versions": [{"Key": f.path, "IsLatest": True, "md5": f.md5} for f in (A, B)]}),
    "type of blob": rows(blob_type="csv", snapshot="2024-01-01"),
    "storage link": manifest([{"storage_url": f"gs://b/{f.path}", "metadata": {"md5": f.md5}} for f in (A, B)]),
    "folder as path": manifest([{"path": ".", "name": f.path, "isDir": False, "md5": f.md5} for f in (A, B)]),
    "digest in metadata": manifest(
        [{"path": f.path, "name": f.path, "isDir": False, "metadata": {"md5": f.md5}} for f in (A, B)]
    ),
    "schema file": manifest({"entries": [{"url": "s3://b/a.csv", "md5": A.md5}], "schema": row(B)}),
    "hashlist": {"set.xml": "<hashlist>" + each([A, B], '<hash file="{f.path}">{f.md5}</hash>') + "</hashlist>"},
    "metalink": {"a.xml": "<metalink>" + each([A, B], '<file name="{f.path}" md5="{f.md5}"/>') + "</metalink>"},
    "namespace of PDS": {
        "set.xml": '<set xmlns:p="http://pds.nasa.gov/pds4/pds/v1">'
        + each([A, B], '<item name="{f.path}" md5="{f.md5}"/>')
        + "</set>"
    },
    "crate with an image": crate_of(
        {"@id": f.path, "@type": kind, "md5": f.md5} for f, kind in ((A, "File"), (B, "ImageObject"))
    ),
    "link with a digest": stac({"rel": "item", "href": "./b.csv", "file:checksum": "1220" + B.sha256}),
    "two locations": mets(METS_A + mets_file(B, '<FLocat href="https://h.invalid/get?id=2"/><FLocat href="b.csv"/>')),
    "no location": mets(METS_A + mets_file(B, "", 'OWNERID="b.csv"')),
    "mtree with names last": {"spec": "type=dir .\n" + each([A, B], "type=file mode=0644 md5={f.md5} ./{f.path}\n")},
    "keys that repeat in a block": {
        "set.txt": "GROUP = x\n" + each([A, B], "FILE = {f.path}\nMD5 = {f.md5}\n") + "END_GROUP\n"
    },
    "inner blocks": {
        "set.txt": each([A, B], "OBJECT = F\nFILE = {f.path}\nOBJECT = S\nMD5 = {f.md5}\nEND_OBJECT\nEND_OBJECT\n")
    },
    "name as key": {"set.txt": f"OBJECT = F\nFILE = a.csv\nMD5 = {A.md5}\nEND_OBJECT\nb.csv = {B.md5}\n"},
    "composite image": manifest([{"path": f.path, "type": "composite", "sha1": f.sha1} for f in (A, B)]),
    "status of a download": {".wget.sh.status": "#filename mtime checksum\n" + each([A, B], "{f.path} 17 {f.md5}\n")},
}


@pytest.mark.parametrize(("content", "status"), [(B.body, "match"), (B.body.upper(), "mismatch"), (None, "missing")])
def test_no_entry_is_lost_to_a_format(content, status):
    files = {A.path: A.body, B.path: content} if content else {A.path: A.body}
    assert statuses_by_folder(OF_BOTH, files) == {name: {A.path: "match", B.path: status} for name in OF_BOTH}


def test_counts_and_digests_are_not_lost_to_a_format():
    lists = {
        "hub": manifest([row(A, blob_id="7", bytes=99)]),
        "dvc": manifest({"outs": [row(A, rows=9)]}),
        "comment": {"list.yaml": f"files:\n# a.csv: 9 rows\n- path: a.csv\n  md5: {A.md5}\n"},
        "block": {"set.txt": f"OBJECT = F\nFILE = a.csv\nLENGTH = 99\nMD5 = {A.md5}\nEND_OBJECT\n"},
        "size after an ETag": {"manifest.csv": f"acme,a.csv,2024-01-01T00:00:00Z,{A.md5},99\n"},
        "digest after an ETag": {"manifest.csv": f"acme,a.csv,5,2024-01-01T00:00:00Z,{A.md5},{OTHER}\n"},
    }
    assert statuses_by_folder(lists, {A.path: A.body}) == {name: {A.path: "mismatch"} for name in lists}


def test_what_a_package_points_to_can_be_missing():
    lists = {
        "crate": crate_of([{"@id": A.path, "@type": "File", "md5": A.md5}, {"@id": "x/", "@type": "Dataset"}]),
        "label": {
            "set.lbl": f"PDS_VERSION_ID = PDS3\nOBJECT = FILE\nFILE_NAME = a.csv\nMD5_CHECKSUM = {A.md5}\nEND_OBJECT\n"
            "OBJECT = FILE\nFILE_NAME = x\nEND_OBJECT\nEND\n"
        },
        "mets": mets(METS_A, '<structMap><div><mptr href="x"/></div></structMap>'),
    }
    assert statuses_by_folder(lists, {A.path: A.body}) == {name: {A.path: "match", "x": "missing"} for name in lists}


def premis_section(f, attributes):
    return f"<amdSec {attributes}><mdWrap>{each([f], premis_object(f.path))}</mdWrap></amdSec>"


def test_digests_of_what_was_not_to_be_delivered_are_no_alarm():
    lists = {
        "deleted": mets(METS_A + '<file ADMID="gone"/>', premis_section(B, 'ID="gone"')),
        "superseded": mets(METS_A, premis_section(File(A.path, b"earlier"), 'STATUS="superseded"')),
        "parent": stac({"rel": "parent", "href": "https://h.invalid/a.csv", "file:checksum": "1220" + OTHER}),
        "source": as_json(
            "datapackage.json", {"resources": [row(A)], "sources": [{"path": "https://h.invalid/b.csv", "md5": B.md5}]}
        ),
    }
    assert statuses_by_folder(lists, {A.path: A.body}) == {name: {A.path: "match"} for name in lists}


YAML_START = f"files:\n- size: {A.size}\n  md5: {A.md5}\n  path: a.csv\n"
CUT_SHORT = {
    "after a dash": {"list.yaml": YAML_START + "- "},
    "in a key": {"list.yaml": YAML_START + "- si"},
    "after a size": {"list.yaml": YAML_START + "- size: 5\n"},
    "in a digest": {"list.yaml": YAML_START + f"- size: 5\n  md5: {B.md5[:9]}"},
    "with a name lost": {"list.yaml": YAML_START + f"- md5: {B.md5}\nnote: none\n"},
    "in a later document": {"list.yaml": f"---\nmd5: {A.md5}\npath: a.csv\n---\nmd5: {B.md5}\n"},
    "block with no name": {
        "set.txt": f"OBJECT = F\nFILE = a.csv\nMD5 = {A.md5}\nEND_OBJECT\nOBJECT = F\nMD5 = {B.md5}\nEND_OBJECT\n"
    },
    "script with another list": {
        "get.sh": f"#!/bin/sh\ncat <<E\n'a.csv' 'http://h.invalid/a' 'MD5' '{A.md5}'\nE\n"
        f"md5sum -c <<E\n{B.md5}  b.csv\nE\n"
    },
    "pointer": {"x.dvc": f"outs:\n- md5: {A.md5}\n  path: a.csv\n- md5: {B.md5}.dir\n"},
    "mtree": {"spec": f"#mtree\n. type=dir\n a.csv md5={A.md5}\n# ./x\nx type=dir\n"},
    "label": {"a.lbl": f'PDS_VERSION_ID = PDS3\n^TABLE = "a.csv"\nMD5_CHECKSUM = "{A.md5}"\n'},
    "ExactFile": {"set.exf": f"{A.sha1} ?SHA1*a.csv\n\n; 2 files hashed.\n"},
}


def test_a_list_that_cannot_be_read_whole_is_an_error():
    expected = {name: {A.path: "match", next(iter(listed)): "error"} for name, listed in CUT_SHORT.items()}
    assert statuses_by_folder(CUT_SHORT, {A.path: A.body}) == expected


def test_the_label_of_a_volumes_checksum_table_names_it():
    label = {"INDEX/CHECKSUM.LBL": 'PDS_VERSION_ID = PDS3\r\n^CHECKSUM_TABLE = "CHECKSUM.TAB"\r\nEND\r\n'}
    lists = {"whole": {**label, "INDEX/CHECKSUM.TAB": f"{A.md5} DATA/A.TAB   \r\n"}, "without": label}
    assert statuses_by_folder(lists, {"DATA/A.TAB": A.body}) == {
        "whole": {"DATA/A.TAB": "match"},
        "without": {"DATA/A.TAB": "unlisted", "INDEX/CHECKSUM.TAB": "missing"},
    }


def test_an_old_dvc_digest_of_crlf_text_is_a_mismatch_with_its_cause():
    text = A.body.replace(b"\n", b"\r\n")
    pointer = f"outs:\n- md5: {A.md5}\n  size: {len(text)}\n  path: a.csv\n"
    verdict = verify(write("d", {A.path: text, "a.csv.dvc": pointer}), code=1).records[0]
    assert verdict["cause"] == "line-endings"
    assert "DVC" in verdict["reason"]


def test_total_commander_names_parts_after_the_stem():
    listed = f"filename=one.iso\r\nsize={A.size + B.size}\r\ncrc32={zlib.crc32(A.body + B.body):08X}\r\n"
    parts = {"one.001": A.body, "one.crc": listed}
    verify(write("whole", {**parts, "one.002": B.body}), code=0)
    verify(write("damaged", {**parts, "one.002": B.body.upper()}), code=1)
    verify(write("short", parts), code=1)


def test_a_name_in_an_objects_metadata_is_not_the_objects():
    head = {"AcceptRanges": "bytes", "ContentLength": A.size, "ETag": A.md5, "Metadata": {"source": B.path}}
    files = {A.path: A.body, B.path: A.body, **as_json("a.csv.json", head)}
    assert verify(write("d", files)).statuses == {A.path: "match", B.path: "unlisted"}


def test_the_digest_of_an_object_that_google_unpacks_is_not_used():
    objects = [{"kind": "storage#object", "name": f.path, "md5Hash": A.md5_base64} for f in (A, B)]
    objects[1] |= {"contentEncoding": "gzip", "size": "25"}
    files = {A.path: A.body, B.path: B.body, **as_json("objects.json", objects)}
    assert verify(write("d", files)).statuses == {A.path: "match", B.path: "unlisted"}
