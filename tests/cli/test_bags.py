from pathlib import Path

import pytest
from support import gnu_list, sumsight, verify, write
from test_formats import judged

PAYLOAD = {"data/5% more.csv": "1", "data/up\ndown.csv": "22", "data/deep/c.wav": "333"}
TAGS = {"bagit.txt": "match", "bag-info.txt": "match"}


def bag(payload=PAYLOAD, version="1.0", encoding="UTF-8", info="Payload-Oxum: 6.3\n", **more):
    listed = {name.replace("%", "%25").replace("\n", "%0A"): body for name, body in payload.items()}
    tags = {
        "bagit.txt": f"BagIt-Version: {version}\nTag-File-Character-Encoding: {encoding}\n",
        "bag-info.txt": info.encode(encoding),
        "manifest-sha256.txt": gnu_list(listed).encode(encoding),
        **more,
    }
    return {**payload, **tags, "tagmanifest-md5.txt": gnu_list(tags, "md5").encode(encoding)}


@pytest.mark.parametrize("version, encoding", [("1.0", "UTF-8"), ("0.97", "UTF-8"), ("1.0", "UTF-16BE")])
def test_good_bag(version, encoding):
    assert judged(bag(version=version, encoding=encoding)) == dict.fromkeys(PAYLOAD, "match") | TAGS


def test_declared_encoding():
    assert judged(bag({"data/\u00e9": "123456"}, encoding="ISO-8859-1", info=""))["data/\u00e9"] == "match"


def test_damaged_and_stray_files():
    statuses = judged({**bag(), "data/deep/c.wav": "334", "data/stray": "s"})
    assert statuses == dict.fromkeys(PAYLOAD, "match") | TAGS | {
        "data/deep/c.wav": "mismatch",
        "data/stray": "unlisted",
    }


def test_a_file_that_left_with_its_line_shows_in_the_tag_manifest():
    files = bag({"data/a": "1", "data/b": "2"}, info="")
    del files["data/b"]
    statuses = judged({**files, "manifest-sha256.txt": gnu_list({"data/a": "1"})})
    assert statuses == TAGS | {"data/a": "match", "manifest-sha256.txt": "mismatch"}


def test_payload_oxum():
    result = verify(write("d", bag(info="Payload-Oxum: 9.4\n")), code=1)
    assert "promises 9 bytes in 4 files" in result.files["bag-info.txt"]["reason"]


def test_files_to_fetch_are_missing():
    statuses = judged(bag(**{"fetch.txt": "https://example.invalid/x 4 data/far.bin\n"}))
    assert statuses["data/far.bin"] == "missing"


def test_a_bag_in_a_bag():
    inner = {f"data/inner/{name}": body for name, body in bag().items()}
    assert set(judged(bag(inner, info="")).values()) == {"match"}
    assert judged({"data/inner/data/deep/c.wav": "0"})["data/inner/data/deep/c.wav"] == "mismatch"


def test_writing_a_bag():
    sumsight("manifest", "--format", "bagit", "-a", "sha256,md5", write("d", PAYLOAD), code=0)
    assert set(Path("d/manifest-sha256.txt").read_text().splitlines()) == set(
        bag()["manifest-sha256.txt"].decode().splitlines()
    )
    assert "Payload-Oxum: 6.3\n" in Path("d/bag-info.txt").read_text()
    assert judged({}) == dict.fromkeys(PAYLOAD, "match") | TAGS
    assert "--force" in sumsight("manifest", "--format", "bagit", "d", code=2).err
    assert "data/" in sumsight("manifest", "--format", "bagit", write("flat", {"a": "1"}), code=2).err


@pytest.mark.parametrize("version, status", [("1.0", "error"), ("0.97", None)])
def test_a_payload_manifest_that_omits_a_file(version, status):
    files = bag(version=version, **{"manifest-md5.txt": gnu_list({"data/deep/c.wav": "333"}, "md5")})
    assert judged(files).get("manifest-md5.txt") == status


def test_folded_lines_in_bag_info():
    folded = "Payload-Oxum:\r\n 6.3\r\nExternal-Description: it replaces a bag with\r\n\tPayload-Oxum: 9.9\r\n"
    assert judged(bag(info=folded))["bag-info.txt"] == "match"
    assert judged(bag(info=folded.replace("6.3", "7.4")))["bag-info.txt"] == "mismatch"
