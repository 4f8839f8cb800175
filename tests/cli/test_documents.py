"""YAML, and the named formats of JSON, XML and YAML documents."""

import json
import random
from pathlib import Path

import pytest
from documents import DOCUMENTS, OTHER, File, as_json, base64_of, crate_of, croissant_of, each, s3_object
from support import scale, verify, write

pytestmark = pytest.mark.text_only

A, B, C = (File(f"{name}.csv", f"id\n{name}\n".encode()) for name in "abc")


def on_disk(*files):
    return {f.path: f.body for f in files}


def files_of(writer):
    return [File(f"d\u20acta/{writer} {n}.csv", f"id\n{writer}{n}\n".encode()) for n in range(3)]


def verify_all_documents(content_of):
    """One folder for each writer. `content_of` gives what the three files hold, or None for one that is absent."""
    for name, writer in DOCUMENTS.items():
        files = files_of(name)
        here = {f.path: body for f, body in zip(files, content_of(files), strict=True) if body}
        write(f"d/{name}", {**here, **writer(files)})
    result = verify("d")
    found = {name: [] for name in DOCUMENTS}
    for path, status in result.statuses.items():
        found[path.partition("/")[0]].append(status)
    return result, {name: sorted(statuses) for name, statuses in found.items()}


def test_sound_deliveries_are_good():
    result, found = verify_all_documents(lambda files: [f.body for f in files])
    assert found == dict.fromkeys(DOCUMENTS, ["match"] * 3)
    assert (result.code, result.records[-1]["notices"]) == (0, [])


def test_damaged_and_absent_files_are_found():
    _, found = verify_all_documents(lambda files: [files[0].body, files[1].body.upper(), None])
    assert found == dict.fromkeys(DOCUMENTS, ["match", "mismatch", "missing"])


@pytest.mark.parametrize("name", ["dvc_pointers", "pds4_labels", "croissant", "hub_tree", "dataverse", "s3_listing"])
def test_a_named_format_is_a_list_though_none_of_its_files_came(name):
    assert list(verify(write("d", DOCUMENTS[name](files_of(name)))).statuses.values()) == ["missing"] * 3


@pytest.mark.parametrize(
    "listed",
    [
        as_json("datapackage.json", {"resources": [{"name": "t", "path": ["a.csv", "b.csv"]}]}),
        {"t.resource.yaml": f"path: a.csv\nextrapaths: [b.csv]\nhash: {OTHER}\nbytes: 99\n"},
        croissant_of([{"contentUrl": "a.csv", "sha256": "foo"}, {"contentUrl": "b.csv"}]),
        crate_of({"@id": f.path, "@type": "File"} for f in (A, B)),
        as_json("load.json", {"entries": [{"url": f"s3://b/{f.path}", "mandatory": True} for f in (A, B)]}),
    ],
    ids=lambda listed: next(iter(listed)),
)
def test_digests_may_be_optional(listed):
    assert verify(write("d", {**on_disk(A), **listed})).statuses == {"a.csv": "unlisted", "b.csv": "missing"}


def remote(f, **more):
    return {"contentUrl": f"https://h.invalid/{f.path}", "sha256": f.sha256, **more}


OLD = File("a.csv", b"an earlier version")
COMPOSITE = {"ChecksumSHA256": base64_of(OTHER), "ChecksumType": "COMPOSITE"}
UNCHECKED = {
    "links": croissant_of([{"contentUrl": "a.csv", "md5": A.md5}, remote(B), remote(C, containedIn={"@id": "z"})]),
    "joined parts": as_json(
        "datapackage.json", {"resources": [{"path": "a.csv", "hash": A.md5}, {"path": ["a.csv"] * 2, "hash": B.md5}]}
    ),
    "versions": as_json(
        "objects.json",
        {
            "Versions": [s3_object(A, IsLatest=True), s3_object(OLD, IsLatest=False), s3_object(B, IsLatest=False)],
            "DeleteMarkers": [{"Key": "b.csv", "IsLatest": True}],
        },
    ),
    "snapshots": {
        "blobs.xml": "<EnumerationResults><Blobs>"
        + each([A], "<Blob><Name>a.csv</Name><Content-MD5>{f.md5_base64}</Content-MD5></Blob>")
        + each([B], "<Blob><Name>a.csv</Name><Snapshot>1</Snapshot><Content-MD5>{f.md5_base64}</Content-MD5></Blob>")
        + "</Blobs></EnumerationResults>"
    },
    "composite": as_json("set.json", [{"Key": "a.csv", "ETag": A.md5, "Checksum": COMPOSITE}]),
    "head-object": as_json("a.csv.json", {"AcceptRanges": "bytes", "ContentLength": 5, "ETag": A.md5, **COMPOSITE}),
    "provider": as_json("set.json", [{"path": "a.csv", "hashes": {"acme": OTHER, "md5": A.md5}}]),
    "unknown algorithm": as_json(
        "set.json", [{"path": "a.csv", "hashes": [{"type": "acme", "value": B.md5}, {"type": "md5", "value": A.md5}]}]
    ),
    "pieces": as_json("set.json", [{"path": "a.csv", "md5": A.md5, "pieces": {"length": 4, "sha1": [B.sha1]}}]),
    "inputs": {
        "dvc.lock": f"go:\n  cmd: go\n  deps:\n  - {{path: go.py, md5: {B.md5}}}\n"
        f"  outs:\n  - {{path: a.csv, md5: {A.md5}}}\n  - {{path: ., md5: {C.md5}.dir, size: 1}}\n"
    },
}


@pytest.mark.parametrize("name", UNCHECKED)
def test_what_is_not_of_a_delivered_file_is_a_notice(name):
    result = verify(write("d", {**on_disk(A), **UNCHECKED[name]}), code=0)
    assert result.statuses == {"a.csv": "match"}
    assert list(result.notices) == ["unused"]


def test_digests_of_other_bytes_never_make_a_match():
    """Each has the file's own digest in the wrong place."""
    lists = {
        "a.csv.dvc": f"md5: {A.md5}\nouts:\n- path: a.csv\n",
        "a.meta4": f'<metalink><file name="a.csv"><pieces><hash>{A.sha1}</hash></pieces></file></metalink>',
        **as_json("tree.json", [{"type": "file", "path": "a.csv", "oid": A.sha1, "xetHash": A.sha256}]),
        **as_json("objects.json", {"Versions": [s3_object(A, IsLatest=False)]}),
        **as_json("remote.json", [{"Path": "a.csv", "Name": "a.csv", "IsDir": False, "Hashes": {"dropbox": A.sha256}}]),
    }
    assert verify(write("d", {**on_disk(A), **lists}), code=3).statuses["a.csv"] == "unlisted"


def test_a_spoiled_digest_is_no_placeholder():
    listed = croissant_of([{"contentUrl": "a.csv", "sha256": A.sha256[1:]}])
    assert verify(write("d", {**on_disk(A), **listed}), code=2).statuses["metadata.json"] == "error"


def test_a_dvc_folder_can_be_missing():
    assert verify(write("d", {"x.dvc": f"outs:\n- md5: {A.md5}.dir\n  path: x\n"})).statuses == {"x": "missing"}


@pytest.mark.parametrize(
    ("here", "expected"),
    [
        ({"w/a.dta": A.body}, {"w/a.dta": "match"}),
        ({"w/a.dta": B.body}, {"w/a.dta": "mismatch"}),
        ({"w/a.tab": "converted"}, {"w/a.tab": "unlisted"}),
        ({}, {"w/a.dta": "missing", "w/a.tab": "missing"}),
    ],
)
def test_dataverse_has_the_checksum_of_a_table_as_it_was_uploaded(here, expected):
    inner = {"filename": "a.tab", "filesize": 9, "originalFileFormat": "application/x-stata-13", "md5": A.md5}
    listed = as_json("set.json", {"files": [{"label": "a.tab", "directoryLabel": "w", "dataFile": inner}]})
    assert verify(write("d", {**here, **listed})).statuses == expected


def test_redshift_sizes_counts_and_optional_entries():
    def entry(name, size, records):
        return {"url": f"s3://b/t/{name}", "meta": {"content_length": size, "record_count": records}}

    entries = [entry("0000_part_00", 4, 2), entry("0001_part_00", 5, 2), entry("0002_part_00", 4, 2)]
    entries += [{**entry("0003_part_00", 0, 0), "mandatory": False}]
    top = {"schema": {"elements": [{"name": "id"}]}, "meta": {"content_length": 13, "record_count": 6}}
    files = {"0000_part_00": "1\n2\n", "0001_part_00": "3\n4\n", **as_json("manifest", {"entries": entries, **top})}
    expected = {"0000_part_00": "unlisted", "0001_part_00": "mismatch", "0002_part_00": "missing"}
    assert verify(write("d", files)).statuses == expected


def test_a_report_is_a_list_only_when_it_is_given_as_one():
    unlisted = {f"0{n}.txt": "x" for n in range(20)}
    write("d", {**unlisted, "a.csv": A.body, "b.csv": C.body, "MD5SUMS": each([A, B, C], "{f.md5}  {f.path}\n")})
    first = verify("d")
    Path("d/MD5SUMS").unlink()
    write(".", {"report.jsonl": first.raw})
    assert verify("d", "--sums", "report.jsonl").statuses == first.statuses
    write("d", {"report.jsonl": first.raw, "checksums.jsonl": first.raw})
    assert set(verify("d", code=3).statuses.values()) == {"unlisted"}


def test_documents_that_list_no_files_stay_data():
    files = {
        "compose.yaml": f"services:\n  db:\n    image: pg@sha256:{OTHER}\n    env_file: db.env\n",
        "chart.yaml": f"name: {{{{ .Name }}}}\nsum: {OTHER}\n",
        "users.yml": each([A, B], "- name: user{n}\n  md5: {f.md5}\n"),
        "card.md": f"---\nfile: train.csv\nmd5: {A.md5}\n---\n" + "Some words about it.\n" * 30,
        "dvc.yaml": "stages:\n  go:\n    cmd: go\n    outs: [x.csv]\n",
        **as_json("routes.json", {"build": OTHER, "resources": [{"path": "app/main.js"}]}),
        **as_json("model.json", {"sha": OTHER[:40], "siblings": [{"rfilename": "model.bin"}]}),
        **as_json("datapackage.json", {"resources": [{"name": "t", "data": [[1]]}]}),
    }
    assert verify(write("d", files), code=3).statuses == dict.fromkeys(files, "unlisted")


def test_yaml_keeps_digits_as_text_and_knows_its_lines():
    digits = ["0" * 31 + "1", "123e" + "4" * 28]
    text = f"# Monday\nfiles:\n  a.csv: {digits[0]}\n\n  b.csv: {digits[1]}\nmore:\n- path: c.csv\n  md5: {C.md5}\n"
    files = verify(write("d", {**on_disk(A, B, C), "checksums.yaml": text})).files
    checks = [(f["checks"][0]["expected"], f["checks"][0]["line"]) for f in files.values()]
    assert checks == [(digits[0], 3), (digits[1], 5), (C.md5, 7)]


def test_yaml_comments_may_hold_totals_or_the_rest_of_a_name():
    entry = f"files:\n- md5: {A.md5}\n  path: a.csv\n"
    lists = {
        "0": "# 2 files\n" + entry,
        "1": entry + "# Total: 2 files\n",
        "2": "# 1 file\n" + entry + "# a.csv: 1 row\n",
    }
    for folder, text in lists.items():
        write(f"d/{folder}", {**on_disk(A), "manifest.yaml": text})
    write("d/3", {"take #2.csv": A.body, "manifest.yaml": entry.replace("a.csv", "take #2.csv")})
    sound = dict.fromkeys(["0/a.csv", "1/a.csv", "2/a.csv", "3/take #2.csv"], "match")
    assert verify("d").statuses == {**sound, "0/manifest.yaml": "error", "1/manifest.yaml": "error"}


def test_faults_and_limits():
    entry = f"- {{path: a.csv, md5: {A.md5}}}\n"
    doubling = "".join(f"- &n{n + 1} [*n{n}, *n{n}]\n" for n in range(40))
    faults = {
        entry + "- {path: b.csv, md": "not valid YAML",
        entry
        + f"- {{path: a.csv, md5: {B.md5}, md5: {A.md5}}}\n": 'line 2: it is not valid YAML: the key "md5" is repeated',
        entry + "- &a [*a]\n": "no finished anchor",
        entry + "- {<<: 1}\n": "not a mapping",
        entry + f"- &n0 {'x' * 9000}\n" + doubling: "aliases expand",
        entry + "- " + "[" * 300 + "]" * 300: "limit of 256 levels",
        entry + "- &n0 x\n" + "".join(f"- &n{n + 1} [*n{n}]\n" for n in range(300)): "limit of 256 levels",
        f"wdir: {'x' * 60000}\nouts:\n" + "- path: a\n" * 1500: "paths add up",
        entry * 2000 + "- path: b: c\n": "line 2001: it is not valid YAML",
        '<?xml version="1.0" encoding="klingon"?><a/>': "encoding klingon is not known",
    }
    write("d", {f"{n}/manifest.yaml": text for n, text in enumerate(faults)})
    reasons = [f.get("reason", "") for f in verify("d", code=2).files.values()]
    assert [why if why in reason else reason for why, reason in zip(faults.values(), reasons, strict=True)] == list(
        faults.values()
    )


def block_yaml(value, indent=""):
    if not value or not isinstance(value, dict | list):
        return f" {json.dumps(value)}\n"
    heads = [f"{json.dumps(key)}:" for key in value] if isinstance(value, dict) else ["-"] * len(value)
    members = value.values() if isinstance(value, dict) else value
    return "\n" + "".join(indent + h + block_yaml(m, indent + "  ") for h, m in zip(heads, members, strict=True))


def test_yaml_is_judged_as_the_same_json_is():
    rng = random.Random(16)

    def value(depth):
        f = rng.choice([A, B, C])
        fields = {"path": f.path, "md5": f.md5, "size": f.size, "rows": 1, "ok": True, f.path: f.sha1, "sha256": None}
        record = dict(rng.sample(list(fields.items()), rng.randint(1, 5)))
        for key in rng.sample(["files", "meta", "hashes"], rng.randint(0, depth)):
            record[key] = rng.choice([value(depth - 1), [value(depth - 1), value(depth - 1)]])
        return record

    for n in range(scale(60, 2000)):
        top = {**value(2), "whole": True}  # else an unfinished last entry shows that YAML was cut short
        write(f"json/{n}", {"a.csv": A.body, "b.csv": C.body, "manifest.yaml": json.dumps(top) + "\n" + json.dumps({})})
        write(f"yaml/{n}", {"a.csv": A.body, "b.csv": C.body, "manifest.yaml": block_yaml(top)})
    assert verify("yaml").statuses == verify("json").statuses
