"""Checksum files that are data as well."""

import json

import pytest
from intake.feeds import LAST_MONTH, outcomes, reason
from support import digest, gnu_list, verify

MD5 = digest("scan", "md5")
SCAN = {"scan.png": "scan"}
BY_CONTENT = {
    "clinical.csv": f"patient,diagnosis,file,md5\nP1,flu,scan.png,{MD5}\n",
    "ages.tsv": f"file\tmd5\tage\nscan.png\t{MD5}\t40\n",
    "README": f"The scans of March.\n\n{MD5}  scan.png\n",
    "README.md": f"# The scans of March\n{MD5}  scan.png\n",
    "scans.json": json.dumps([{"file": "scan.png", "md5": MD5, "dose": 0.5}]),
    "scans.xml": f'<scans><scan file="scan.png" md5="{MD5}" site="Lyon"/></scans>',
}
PLAIN = {
    "sent.txt": f"{MD5}  scan.png\n",
    "sent.csv": f"File;Bytes;Rows;MD5\r\n\r\nscan.png;4;1;{MD5}\r\n",
    "bare.csv": f"scan.png,4,{MD5}\n",
    "sent.json": json.dumps({"files": [{"path": "scan.png", "size": 4, "md5": MD5}]}),
    "manifest.csv": BY_CONTENT["clinical.csv"],
}


@pytest.mark.parametrize("name", BY_CONTENT)
def test_it_is_told_once_and_delivered_when_asked(feed, name):
    feed.put({**SCAN, name: BY_CONTENT[name]})
    assert f"withheld {name}" in feed.run(code=0).err
    for expected in ([("withheld", name)], []):
        result = feed.run(*feed.notify, code=0)
        assert outcomes(result) == {"scan.png": "known"} and feed.told() == expected
    for outcome in ("new", "known"):
        result = feed.run("--allow-unlisted", "--skip-unchanged", code=0)
        assert outcomes(result) == {"scan.png": "known", name: outcome}
    assert result.summary["bytes_fetched"] == 0 and feed.delivered()[name] == BY_CONTENT[name].encode()
    feed.put({"scan.png": "SCAN"}, LAST_MONTH + 9)
    assert feed.take("--allow-unlisted", code=1)["scan.png"] == "rejected"


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_checksum_file_is_delivered_only_by_name(feed, name):
    feed.put({**SCAN, name: PLAIN[name]})
    assert feed.take("--allow-unlisted", "--include", "*", *feed.notify, code=0) == {"scan.png": "new"}
    assert not feed.told()
    for outcome in ("new", "known"):
        assert feed.take("--include", "*.png", "--include", name, code=0) == {"scan.png": "known", name: outcome}


@pytest.mark.parametrize("name", ["sample_manifest.csv", "manifest.csv", "file_hashes.csv", "clinical.csv"])
def test_it_is_delivered_if_a_list_covers_it(feed, name):
    table = {name: BY_CONTENT["clinical.csv"]}
    feed.publish({**SCAN, **table})
    assert feed.take(code=0) == {"scan.png": "new", name: "new"}
    idle = feed.run(code=0)
    assert outcomes(idle)[name] == "known" and idle.summary["bytes_fetched"] == 0 and not feed.staged()
    feed.put({name: table[name].replace("flu", "ok!")})
    assert feed.take(code=1)[name] == "rejected"


def test_its_damage_as_a_list_does_not_hold_it_back(feed):
    feed.publish({**SCAN, "sample_manifest.csv": BY_CONTENT["clinical.csv"] + "P2,cold,x.png,12345abc\n"})
    result = feed.run(code=2)
    assert outcomes(result)["sample_manifest.csv"] == "new" and "line 3" in reason(result)
    assert feed.take("--ignore-sidecar", "sample_*", code=0)["sample_manifest.csv"] == "known"


@pytest.mark.parametrize(("oxum", "code"), [("5.1", 0), ("9.2", 1), ("6.1", 1)])
def test_a_bag_has_the_size_that_it_says(any_source, oxum, code):
    tags = {"bagit.txt": "BagIt-Version: 1.0\n", "bag-info.txt": f"Payload-Oxum: {oxum}\n"}
    tags["manifest-sha256.txt"] = gnu_list({"data/a": "alpha"})
    bag = {"data/a": "alpha", **tags, "tagmanifest-sha256.txt": gnu_list(tags)}
    any_source.put({f"bag/{name}": content for name, content in bag.items()})
    verify(any_source.vendor, code=code)
    for words in (["--dry-run"], [], []):
        found = any_source.run(*words, code=code)
        assert not code or "Payload-Oxum" in reason(found, "bag/bag-info.txt")


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_ocfl_declaration_is_delivered_if_listed_or_allowed(feed, is_listed):
    content = {"v1/content/a": "alpha"}
    manifest = {digest("alpha", "sha512"): list(content)}
    inventory = {"type": "https://ocfl.io/1.1/spec/#inventory", "digestAlgorithm": "sha512", "manifest": manifest}
    files = {"inventory.json": json.dumps(inventory)}
    files |= {"inventory.json.sha512": gnu_list(files, "sha512"), **content, "0=ocfl_object_1.1": "ocfl_object_1.1\n"}
    feed.put(files)
    assert feed.take(code=0) == {"inventory.json": "new", "v1/content/a": "new"}
    if is_listed:
        feed.publish({}, listed=files)
    words = [] if is_listed else ["--allow-unlisted"]
    assert [feed.take(*words, code=0)["0=ocfl_object_1.1"] for _ in range(2)] == ["new", "known"]


ROWS = {"a.csv": "id,price\n1,2\n3,4\n5,6\n"}
CONTROL = "file|rows|business_date\na.csv|3|2031-01-05\n"


def test_a_control_file_is_a_list_and_is_delivered_if_another_covers_it(feed):
    feed.put({**ROWS, "day.ctl": CONTROL})
    assert feed.take("--allow-unlisted", *feed.notify, code=0) == {"a.csv": "new"} and not feed.told()
    feed.publish({**ROWS, "day.ctl": CONTROL})
    assert feed.take(code=0) == {"a.csv": "known", "day.ctl": "new"}


def test_a_marker_with_a_count_keeps_a_short_file_back(feed):
    feed.put({**ROWS, "a.csv.done": "RECORD_COUNT=30\n"})
    assert feed.take("--allow-unlisted", "--ready-marker", "*.done", code=1) == {"a.csv": "rejected"}


def test_a_table_of_names_and_counts_may_be_data_too(feed):
    feed.put({**ROWS, "loads.csv": "file,rows\na.csv,3\n"})
    assert feed.take("--allow-unlisted", code=0) == {"a.csv": "new", "loads.csv": "new"}
