"""--columns names a list's columns or keys, and --verbose says how each list was read."""

import json

import pytest
from archives import zip_of
from support import digest, gnu_list, sumsight, verify, write

pytestmark = pytest.mark.text_only

SENT = {"sound": "one\n", "damaged": "two\n", "absent": "three\n"}
CAME = {"sound": "one\n", "damaged": "twO\n"}
VERDICTS = {"sound": "match", "damaged": "mismatch", "absent": "missing"}
COLUMNS = "path=Lieferung,md5=Abdruck (neu)"


def table(header, row):
    return header + "".join(row(name, text, digest(text, "md5")) + "\n" for name, text in SENT.items())


ODD = table("Nr;Abdruck alt;Lieferung;Abdruck (neu)\n", lambda name, text, md5: f"7;{digest(name, 'md5')};{name};{md5}")


def test_named_columns_are_found_in_every_syntax():
    records = [{"lieferung": name, "abdruck_neu": digest(text, "md5")} for name, text in SENT.items()]
    lists = {
        "odd.csv": ODD,
        "odd.json": json.dumps({"posten": records}),
        "odd.jsonl": "".join(json.dumps(record) + "\n" for record in records),
        "odd.xml": table("<a>", lambda name, _, md5: f'<p Lieferung="{name}"><AbdruckNeu>{md5}</AbdruckNeu></p>')
        + "</a>",
        "odd.yaml": table("", lambda name, _, md5: f"- Lieferung: {name}\n  Abdruck neu: {md5}"),
        "odd.txt": table("", lambda name, _, md5: f"Lieferung: {name}\nAbdruck neu: {md5}\n"),
    }
    for name, text in lists.items():
        write(f"d/{name}", CAME | {name: text})
    write("d/usual", CAME | {"l.csv": table("file,md5\n", lambda name, _, md5: f"{name},{md5}")})
    expected = {f"{folder}/{name}": status for folder in [*lists, "usual"] for name, status in VERDICTS.items()}
    result = verify("d", "--columns", COLUMNS, code=1)
    assert result.statuses == expected
    assert result.notices == {"unused": ["odd.csv/odd.csv"]}  # its older digests


def test_named_columns_reach_an_operand_an_archive_and_intake():
    write("d", CAME | {"odd.csv": ODD})
    write(".", {"drop.zip": zip_of(CAME | {"odd.csv": ODD})})
    assert "match" not in verify("d").statuses.values()
    assert verify("d/odd.csv", "--columns", COLUMNS, code=1).statuses == VERDICTS
    assert verify("drop.zip/", "--columns", COLUMNS, code=1).statuses == VERDICTS
    take = ["intake", "d", "--feed", "f", "--to", "in", "--ledger", "l.db", "--settle", "0", "--format", "jsonl"]
    sumsight(*take)
    taken = sumsight(*take, "--columns", COLUMNS).files
    assert (taken["sound"]["outcome"], taken["damaged"]["outcome"]) == ("new", "rejected")


def test_a_named_column_takes_the_place_of_the_usual_one():
    row = lambda name, text, md5: f"vendor/{name}.bin,{name},{digest(name, 'md5')},{md5},99,{len(text)}"  # noqa: E731
    write("d", CAME | {"l.csv": table("path,Local,md5,After,size,Stored\n", row)})
    assert verify("d", "--columns", "path=Local,md5=After,size=Stored", code=1).statuses == VERDICTS
    assert verify("d", "--columns", "path=local, md5=after, size=", code=1).statuses == VERDICTS
    assert verify("d", "--columns", "path=Local,md5=After", code=1).statuses["sound"] == "mismatch"


def test_columns_are_named_by_number_by_their_object_and_in_pairs():
    write("numbers", CAME | {"l.dat": table("", lambda name, text, md5: f"x.csv|{digest(name, 'md5')}|{name}|{md5}")})
    assert verify("numbers", "--columns", "path=3,md5=4", code=1).statuses == VERDICTS
    records = [{"p": name, "old": {"v": digest(name)}, "new": {"v": digest(text)}} for name, text in SENT.items()]
    write("objects", CAME | {"l.json": json.dumps(records)})
    assert verify("objects", "--columns", "path=p,sha256=new.v", code=1).statuses == VERDICTS
    md5s = [digest(SENT[name], "md5") for name in CAME]
    write("pairs", CAME | {"l.csv": f'"左, 名",右,y,x\nsound,damaged,{md5s[1]},{md5s[0]}\n'})
    statuses = verify("pairs", "--columns", "path=左, 名,md5=x,path=右,md5=y", code=1).statuses
    assert statuses == {"sound": "match", "damaged": "mismatch"}


def test_a_list_with_the_named_columns_counts_though_none_of_its_files_came():
    assert set(verify(write("d", {"odd.csv": ODD}), "--columns", COLUMNS, code=1).statuses.values()) == {"missing"}


def test_a_path_alone_or_with_a_size_shows_what_is_missing_and_no_more():
    files = CAME | {"odd.csv": "Teil;Umfang\nsound;4\ndamaged;5\nabsent;6\n", "other.json": '{"Umfang": 3}'}
    expected = {"sound": "unlisted", "damaged": "mismatch", "absent": "missing", "other.json": "unlisted"}
    assert verify(write("d", files), "--columns", "path=Teil,size=Umfang", code=1).statuses == expected


def test_a_table_with_just_one_of_the_named_columns_stays_data():
    files = {"people.csv": f"Lieferung,md5\nAnn,{digest('a', 'md5')}\nBob,{digest('b', 'md5')}\n"}
    assert verify(write("d", files), "--columns", COLUMNS, code=3).statuses == {"people.csv": "unlisted"}


def test_columns_that_no_list_has_keep_a_delivery_from_being_called_good():
    result = verify(write("d", {"a": "1", "MD5SUMS": gnu_list({"a": "1"}, "md5")}), "--columns", COLUMNS, code=0)
    assert "--columns fits no checksum file" in result.records[-1]["notices"][0]["text"]
    assert not result.conclusion.startswith("The delivery is good")


@pytest.mark.parametrize(
    "columns, words",
    [
        ("File", "ROLE=HEADING"),
        ("path=a,siez=b", '"siez" is no role'),
        ("path=1,md5=b", "all must be"),
        ("path=", "needs"),
    ],
)
def test_a_mistake_in_the_columns_is_named(columns, words):
    assert words in sumsight("verify", ".", "--columns", columns, code=2).err


def test_verbose_says_how_each_list_was_read():
    lists = {
        "l.csv": table("Bytes,File name,Note,MD5\n", lambda name, text, md5: f"{len(text)},{name},x,{md5}"),
        "sums\033.txt": gnu_list(CAME),
        "odd.csv": ODD,
        "manifest.json": json.dumps({"files": ["a.csv"]}),
    }
    result = verify(write("d", CAME | lists), "--verbose", "--columns", COLUMNS, code=1)
    assert result.err.splitlines() == [
        "sumsight: l.csv: A checksum file (table) with 3 entries. Digests: md5. "
        "Columns: path=File name,size=Bytes,md5=MD5.",
        "sumsight: manifest.json: A checksum file (JSON) with 1 entry. It has no digests, so it cannot show a match.",
        "sumsight: odd.csv: A checksum file (table) with 3 entries. Digests: md5. "
        "Columns, as named: path=Lieferung,md5=Abdruck (neu).",
        "sumsight: sums\\x1b.txt: A checksum file (list) with 2 entries. "
        "Digests: sha256, going by their length and a match.",
    ]
    assert "no checksum file was used" in sumsight("verify", "-v", write("e", CAME), code=3).err
