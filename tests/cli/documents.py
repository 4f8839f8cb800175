"""Writers of JSON, XML and YAML lists. Each takes files, and returns {the list's path: its text}."""

import base64
import hashlib
import json
import zlib
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

DOCUMENTS = {}
OTHER = hashlib.sha256(b"other bytes").hexdigest()


@dataclass
class File:
    path: str
    body: bytes

    def __post_init__(self):
        self.folder, _, self.name = self.path.rpartition("/")
        self.size = len(self.body)
        self.md5, self.sha1, self.sha256 = (hashlib.new(a, self.body).hexdigest() for a in ("md5", "sha1", "sha256"))
        self.md5_base64 = base64_of(self.md5)


def base64_of(digits):
    return base64.b64encode(bytes.fromhex(digits)).decode()


def document(writer):
    DOCUMENTS[writer.__name__] = writer
    return writer


def as_json(name, value):
    return {name: json.dumps(value, indent=1)}


def each(files, template):
    return "".join(template.format(f=f, n=n, other=OTHER) for n, f in enumerate(files))


@document
def yaml_block(files):
    rows = each(files, "  - path: '{f.path}'  # one\r\n    bytes: {f.size}\r\n    sha256: >-\r\n      {f.sha256}\r\n")
    return {"delivery.yml": "\ufeffversion: 1.10\r\nfiles:\r\n" + rows}


@document
def yaml_flow(files):
    return {"manifest.yaml": "[" + each(files, "{{md5: {f.md5}, file: {f.path}}},\n") + "]"}


@document
def yaml_map(files):
    return {"checksums.yaml": "sha1:\n" + each(files, '  "{f.path}": {f.sha1}\n')}


@document
def yaml_documents(files):
    return {"list.txt": "%YAML 1.1\n" + each(files, "---\nchecksum:\n  md5: {f.md5}\npath: !!str {f.path}\n...\n")}


@document
def yaml_merge_keys(files):
    rows = each(files, "- path: {f.path}\n  size: {f.size}\n  <<: [*sha, *md]\n  digest: {f.sha256}\n")
    return {"set.yaml": "a: &sha {algorithm: sha256, size: 1}\nb: &md {algorithm: md5}\nfiles:\n" + rows}


@document
def yaml_crc_as_number(files):
    return {"checksums.yml": "".join(f"- {{path: {f.path}, crc32: {zlib.crc32(f.body):08x}}}\n" for f in files)}


@document
def stanzas_that_repeat_keys(files):
    return {"manifest.yaml": each(files, "file: {f.path}\nmd5: {f.md5}\n")}


@document
def stanzas_that_lack_quotes(files):
    return {"manifest.yaml": "title: Feed: daily\nfiles:\n" + each(files, "- name: {f.path}\n  md5: {f.md5}\n")}


@document
def lines_in_yaml(files):
    return {"checksums.yaml": "sha256: |\n" + each(files, "  {f.sha256}  {f.path}\n")}


@document
def dvc_pointers(files):
    text = "md5: {other:.32}\nwdir: ..\ndeps:\n- path: src/x.csv\n  repo: {{url: u, rev_lock: {other:.40}}}\n"
    text += "outs:\n- hash: md5\n  md5: {f.md5}\n  size: {f.size}\n  path: {f.path}\n"
    return {f"pointers/{f.name}.dvc": each([f], text) for f in files}


@document
def dvc_lock(files):
    stage = "  s{n}:\n    cmd: python go.py\n    params:\n      params.yaml: {{seed: 1}}\n"
    stage += "    outs:\n    - path: {f.path}\n      hash: md5\n      md5: {f.md5}\n"
    return {"dvc.lock": "schema: '2.0'\nstages:\n" + each(files, stage)}


@document
def dvc_folder_with_files(files):
    members = each(files, "  - relpath: {f.name}\n    md5: {f.md5}\n    cloud: {{s3: {{etag: {other:.32}}}}}\n")
    return {"data.dvc": f"outs:\n- path: {files[0].folder}\n  files:\n{members}"}


@document
def s3_inventory_manifest(files):
    rows = [{"key": f.path, "size": f.size, "MD5checksum": f.md5} for f in files]
    return as_json("manifest.json", {"sourceBucket": "a.raw", "fileSchema": "Bucket, Key", "files": rows})


def s3_object(f, **more):
    facts = {"ChecksumAlgorithm": ["CRC32"], "ChecksumType": "COMPOSITE", "Owner": {"ID": OTHER}}
    return {"Key": quote_plus(f.path, "/"), "ETag": f'"{f.md5}"', "Size": f.size, **facts, **more}


@document
def s3_listing(files):
    return as_json("objects.json", {"Name": "a.raw", "Contents": [s3_object(f) for f in files]})


@document
def s3_version_listing(files):
    return as_json("objects.json", {"Versions": [s3_object(f, IsLatest=True, VersionId=OTHER[:32]) for f in files]})


@document
def gcs_listing(files):
    more = {"kind": "storage#object", "etag": "CKih16GjycICEAE=", "mediaLink": "https://g.invalid/o/x.csv?alt=media"}
    rows = [
        {"name": f.path, "size": str(f.size), "md5Hash": f.md5_base64, "id": f"b/{f.path}/1", **more} for f in files
    ]
    return as_json("objects.json", {"kind": "storage#objects", "items": rows})


@document
def gcloud_yaml(files):
    text = "---\nbucket: a.raw\netag: CKih16GjycICEAE=\nmd5_hash: {f.md5_base64}\nname: {f.path}\nsize: {f.size}\n"
    return {"objects.txt": each(files, text + "storage_url: gs://a.raw/{f.path}#17\n")}


@document
def azure_xml(files):
    blob = "<Blob><Name>{f.path}</Name><Properties><Etag>0x8D9A1B2C3D4E5F6</Etag><Content-Length>{f.size}"
    blob += "</Content-Length><Content-CRC64/><Content-MD5>{f.md5_base64}</Content-MD5></Properties></Blob>"
    text = f'<EnumerationResults ContainerName="c"><Blobs>{each(files, blob)}</Blobs><NextMarker/></EnumerationResults>'
    return {"blobs.xml": text}


@document
def azure_json(files):
    def properties(f):
        return {"blobType": "BlockBlob", "contentLength": f.size, "contentSettings": {"contentMd5": f.md5_base64}}

    rows = [{"name": f.path, "snapshot": None, "deleted": None, "properties": properties(f)} for f in files]
    return as_json("blobs.json", rows)


@document
def dynamodb_export(files):
    rows = [{"itemCount": 1, "md5Checksum": f.md5_base64, "dataFileS3Key": f.path} for f in files]
    summary = {"tableArn": "arn:t", "manifestFilesS3Key": "AWSDynamoDB/01/manifest-files.json", "itemCount": 99}
    return {"manifest-files.json": "\n".join(map(json.dumps, rows)), **as_json("manifest-summary.json", summary)}


@document
def rclone(files):
    def row(f):
        hashes = {"QuickXorHash": OTHER[:40], "SHA-1": f.sha1, "md5": "", "dropbox": OTHER}
        return {"Path": f.path, "Name": f.name, "Size": f.size, "IsDir": False, "ID": OTHER[:32], "Hashes": hashes}

    folder = {"Path": files[0].folder, "Name": files[0].folder, "Size": -1, "IsDir": True}
    return as_json("remote.json", [folder, *map(row, files)])


@document
def hub_tree(files):
    more = {"type": "file", "oid": OTHER[:40], "xetHash": OTHER, "lastCommit": {"id": OTHER[:40], "title": "Add x.csv"}}
    rows = [{"path": f.path, "size": f.size, "lfs": {"oid": f.sha256, "pointerSize": 9}, **more} for f in files]
    return as_json("tree.json", [{"type": "directory", "oid": OTHER[:40], "size": 0, "path": "empty"}, *rows])


@document
def hub_siblings(files):
    rows = [{"rfilename": f.path, "blobId": OTHER[:40], "lfs": {"sha256": f.sha256, "size": f.size}} for f in files]
    return as_json("info.json", {"id": "a/b", "sha": OTHER[:40], "siblings": rows})


@document
def frictionless(files):
    schema = {"fields": [{"name": "file"}, {"name": "x.csv"}]}
    rows = [{"name": "t.csv", "path": [f.path], "hash": f"sha256:{f.sha256}", "schema": schema} for f in files]
    inline = {"name": "inline", "data": [{"file": "x.csv", "md5": OTHER[:32]}]}
    return as_json("datapackage.json", {"resources": [*rows, inline], "licenses": [{"path": "LICENSE.md"}]})


@document
def frictionless_yaml(files):
    row = "- path: {f.path}\n  hashing: md5\n  stats: {{hash: {f.md5}, bytes: {f.size}, fields: 2}}\n"
    return {"datapackage.yaml": "name: p\nresources:\n" + each(files, row)}


def croissant_of(objects):
    context = {"cr": "http://mlcommons.org/croissant/", "md5": "cr:md5"}
    records = [{"data": [{"file": "x.csv"}], "field": [{"name": "a.b"}]}]
    return as_json("metadata.json", {"@context": context, "distribution": objects, "recordSet": records})


@document
def croissant(files):
    rows = [{"name": "t.csv", "contentUrl": f.path, "contentSize": "1 B", "sha256": f.sha256} for f in files]
    repository = {"contentUrl": "https://h.invalid/a/b", "encodingFormat": "git+https", "sha256": "main"}
    return croissant_of([*rows, repository, {"@type": "cr:FileSet", "name": "all.csv", "includes": "*.csv"}])


@document
def croissant_with_links(files):
    return croissant_of([{"contentUrl": f"https://h.invalid/{quote(f.path)}", "md5": f.md5_base64} for f in files])


def crate_of(entities):
    graph = [{"@id": "./", "@type": "Dataset"}, {"@id": "#ann", "@type": "Person", "name": "a.b"}, *entities]
    return as_json("ro-crate-metadata.json", {"@context": ["https://w3id.org/ro/crate/1.2/context"], "@graph": graph})


@document
def ro_crate(files):
    more = {"@type": ["File", "SoftwareSourceCode"], "name": "title.csv"}
    return crate_of({"@id": quote(f.path), "contentSize": f.size, "sha256": f.sha256, **more} for f in files)


@document
def dataverse(files):
    def row(f):
        inner = {"filename": f.name, "rootDataFileId": -1, "checksum": {"type": "SHA-1", "value": f.sha1}}
        return {"label": f.name, "dataFile": inner, "directoryLabel": f.folder}

    return as_json("export.json", {"status": "OK", "data": {"latestVersion": {"files": list(map(row, files))}}})


@document
def metalink_3(files):
    row = '<file name="{f.path}"><verification><hash type="md2">{other:.32}</hash><hash type="md5">{f.md5}</hash>'
    row += '<pieces type="sha1"><hash piece="0">{other:.40}</hash></pieces></verification>'
    row += "<resources><url>https://m.invalid/get/x.bin</url></resources></file>"
    return {"set.metalink": f'<metalink version="3.0"><files>{each(files, row)}</files></metalink>'}


@document
def pds4_labels(files):
    text = '<Product_Document xmlns="http://pds.nasa.gov/pds4/pds/v1"><About>' + "words " * 3000 + "</About>"
    text += "<Edition><Document_File><file_name>{f.name}</file_name><records>77</records><md5_checksum>{f.md5}"
    text += "</md5_checksum><directory_path_name>{f.folder}/</directory_path_name></Document_File></Edition>"
    text += "<Header><md5_checksum>{other:.32}</md5_checksum></Header></Product_Document>"
    return {f"{f.name}.lblx": each([f], text) for f in files}


def premis_object(name):
    fixity = "<p:fixity><p:messageDigestAlgorithm>%s</p:messageDigestAlgorithm>"
    fixity += "<p:messageDigest>%s</p:messageDigest></p:fixity>"
    layer = "<p:objectCharacteristics><p:compositionLevel>%d</p:compositionLevel>%s</p:objectCharacteristics>"
    layers = layer % (0, fixity % ("SHA-256", "{other}"))
    layers += layer % (1, fixity % ("MD5", "{f.md5}") + fixity % ("SHA-1", "{f.sha1}"))
    return f'<p:object xsi:type="p:file">{layers}<p:originalName>{name}</p:originalName></p:object>'


@document
def premis_2(files):
    whole = '<p:object xsi:type="p:representation"><p:originalName>set.tar</p:originalName></p:object>'
    objects = each(files, premis_object("%transferDirectory%{f.path}"))
    return {"aip.xml": f'<p:premis xmlns:p="info:lc/xmlns/premis-v2">{whole}{objects}</p:premis>'}


@document
def premis_in_mets(files):
    section = '<amdSec ID="a{n}"><techMD><mdWrap><xmlData>%s</xmlData></mdWrap></techMD></amdSec>'
    sections = each(files, section % premis_object("as it was {n}.csv"))
    places = each(files, '<file ADMID="r a{n}"><FLocat xlink:href="{f.path}"/></file>')
    return {"METS.xml": f"<mets>{sections}<fileSec><fileGrp>{places}</fileGrp></fileSec></mets>"}


@document
def mets(files):
    row = '<file SIZE="{f.size}" CHECKSUM="{f.sha1}" CHECKSUMTYPE="SHA-1"><FLocat href="file://./{f.path}"/></file>'
    return {"METS.xml": f"<mets><fileSec><fileGrp>{each(files, row)}</fileGrp></fileSec></mets>"}


@document
def json_ld(files):
    context = {"md5": "x:md5", "path": {"@id": "x:path"}}
    return as_json("set.json", {"parts": [{"@context": context, "path": f.path, "md5": f.md5} for f in files]})


@document
def folder_of_outer_record(files):
    group = {"files": [{"name": f.name, "md5": f.md5} for f in files], "folder": files[0].folder}
    return as_json("set.json", {"directory": "/srv/out", "groups": [group]})


@document
def fixities_below_the_name(files):
    def about(f):
        return {"fixity": [{"algorithm": "md5", "messageDigest": f.md5}, {"algorithm": "sha1", "value": f.sha1}]}

    return as_json("set.json", [{"technical": about(f), "path": f.path} for f in files])


@document
def yaml_flow_by_another_name(files):
    return {"set.manifest": "files:\n" + each(files, "- {{path: {f.path}, md5: {f.md5}}}\n")}


@document
def path_as_id(files):
    return as_json("set.json", [{"@id": f.path, "name": "Readings", "lfs": {"oid": f.sha256}} for f in files])


@document
def pairs_under_labels(files):
    return as_json("set.json", {"files": {f"take{n}": [f.path, f.md5] for n, f in enumerate(files)}})


@document
def not_a_number(files):
    more = {"low": float("-inf"), "mean": float("nan"), "high": float("inf"), "note": 'NaN \\" NaN \\'}
    return as_json(
        "set.json", [{"pad": "x" * n, "path": f.path, "md5": f.md5, **more} for f in files for n in range(40)]
    )


@document
def not_a_number_in_lines(files):
    return {"set.jsonl": each(files, '{{"mean": NaN, "path": "{f.path}", "md5": "{f.md5}", "low": -Infinity}}\n')}


def xml_declaring(encoding, files):
    rows = each(files, '<file name="{f.path}" md5="{f.md5}"/>')
    return f"<?xml version='1.0' encoding = '{encoding}'?><files>{rows}</files>"


@document
def xml_in_windows_1252(files):
    return {"set.xml": xml_declaring("windows-1252", files).encode("cp1252")}


@document
def xml_in_gb18030(files):
    return {"set.xml": xml_declaring("GB18030", files).encode("gb18030")}


@document
def xml_saved_again_as_utf8(files):
    return {"set.xml": xml_declaring("windows-1252", files).encode("utf-8-sig")}
