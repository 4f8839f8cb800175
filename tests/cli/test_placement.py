"""Lists that are not beside their files, lists whose files did not come, and names that are URL-encoded."""

import gzip
import json
import lzma
import random
import time
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from archives import tar_gz_of, zip_of
from support import digest, gnu_list, scale, sumsight, verify, write


def body(path):
    """Namesakes have the same content, so only the rules can keep one from standing in for another."""
    return f"data of {Path(path).name}\n"


def md5(path):
    return digest(body(path), "md5")


def lines(*names, algorithm="md5"):
    return gnu_list({name: body(name) for name in names}, algorithm)


def table(*names, more=""):
    return f"file,md5{more and ',site'}\n" + "".join(f"{name},{md5(name)}{more}\n" for name in names)


def document(*names, **more):
    return json.dumps({"files": [{"key": name, "md5": md5(name), **more} for name in names]})


def beside(*paths, folder="md5/"):
    return {f"{folder}{path}.md5": lines(Path(path).name) for path in paths}


def case(lists, **paths):
    """The lists of a delivery, and for each status the paths that must have it, with | between them."""
    statuses = {path: status for status, text in paths.items() for path in text.split("|")}
    here = {path: body(path) for path, status in statuses.items() if status != "missing"}
    damaged = {path: body(path).upper() for path, status in statuses.items() if status == "mismatch"}
    return {**here, **damaged, **lists}, statuses


def check(cases, place="d"):
    """Judges all the deliveries in one run, each in a folder whose name says nothing."""
    folders = {name: f"n{number}x" for number, name in enumerate(cases)}
    files = {f"{folders[name]}/{path}": text for name in cases for path, text in cases[name][0].items()}
    result = verify(write(place, files))
    statuses = result.statuses
    for name, folder in folders.items():
        got = {path.partition("/")[2]: status for path, status in statuses.items() if path.startswith(f"{folder}/")}
        assert (name, got) == (name, cases[name][1])
    assert all(path.partition("/")[0] in folders.values() for path in statuses)
    return result


ELSEWHERE = {
    "a folder of .md5 files": case(beside("a.gz", "b.gz", "c.gz"), match="a.gz", mismatch="b.gz", missing="c.gz"),
    "digests alone, by name and by stem": case(
        {"checksums/a.bam.md5": md5("a.bam"), "checksums/b.md5": md5("b.vcf"), "checksums/c.bam.md5": md5("c.bam")},
        match="a.bam|b.vcf",
        missing="c.bam",
    ),
    "two side folders": case(
        {"md5/a.csv.md5": lines("a.csv"), "SHA-256/a.csv.sha256": lines("a.csv", algorithm="sha256")}, match="a.csv"
    ),
    "a mirrored tree": case(
        beside("s1/r.fq", "s2/r.fq", "s3/r.fq", "r.fq"), match="s1/r.fq|r.fq", mismatch="s2/r.fq", missing="s3/r.fq"
    ),
    "a mirror of the data folder": case(
        beside("s1/r.fq", "s2/r.fq", "s3/r.fq"), match="data/s1/r.fq|data/s2/r.fq", missing="data/s3/r.fq"
    ),
    "a volume's index": case(
        {"INDEX/CHECKSUM.TAB": lines("DATA/A.IMG", "DATA/B.IMG", "CALIB/C.IMG")},
        match="DATA/A.IMG",
        mismatch="DATA/B.IMG",
        missing="CALIB/C.IMG",
    ),
    "a side folder in another language": case(
        {"pruefsummen/MD5SUMS": lines("a.csv", "b.csv")}, match="a.csv", missing="b.csv"
    ),
    "metadata beside data": case(
        {"metadata/delivered.csv": table("a.csv", "b.csv", "c.csv", more=",Lyon")},
        match="data/a.csv|data/b.csv",
        missing="data/c.csv",
    ),
    "metadata beside any folder": case(
        {"metadata/MD5SUMS": lines("a.tif", "b.tif", "c.tif")}, match="scans/a.tif|scans/b.tif", missing="scans/c.tif"
    ),
    "a list for each folder": case(
        {"md5/ann.md5": lines("r.fq", "s.fq"), "md5/bob.md5": lines("r.fq", "s.fq")},
        match="ann/r.fq|ann/s.fq|bob/r.fq",
        missing="bob/s.fq",
    ),
    "a list of all, and one for each": case({"md5/all.md5": lines("a.csv"), **beside("a.csv")}, match="a.csv"),
    "backslashes": case({"meta/files.md5": lines("x/a.csv").replace("/", "\\")}, match="x/a.csv"),
    "sizes before the names": case(
        {"md5/all.md5": f"{md5('a.csv')} {len(body('a.csv'))} a.csv\n"}, match="tables/a.csv"
    ),
    "keys from a bucket's top": case(
        {
            "2031-03-02T01-00Z/manifest.json": document("inv/daily/data/a.gz", "inv/daily/data/b.gz"),
            "2031-03-03T01-00Z/manifest.json": document("inv/daily/data/c.gz", "inv/daily/data/d.gz"),
        },
        match="data/a.gz|data/c.gz",
        mismatch="data/d.gz",
        missing="data/b.gz",
    ),
    "the whole bucket": case({"inv/2031-03-02/manifest.json": document("inv/data/a.gz")}, match="inv/data/a.gz"),
    "bare names": case(
        {"md5sum.txt": lines("K1_1.fq", "K1_2.fq", "K2_1.fq", "K3_1.fq")},
        match="Sample_K1/K1_1.fq|Sample_K1/K1_2.fq",
        mismatch="Sample_K2/lane1/K2_1.fq",
        missing="K3_1.fq",
    ),
    "bare names, and one sample came": case(
        {"run_0105.txt": lines("K1_1.fq", "K1_2.fq", "K2_1.fq")},
        match="fq/K1/K1_1.fq|fq/K1/K1_2.fq",
        missing="fq/K2_1.fq",
    ),
    "paths below another folder": case(
        {"MD5SUMS": lines("s1/r.fq", "s2/r.fq", "s3/r.fq")}, match="out/s1/r.fq|out/s2/r.fq", missing="out/s3/r.fq"
    ),
    "the folder of the list's own date": case({"md5_20310105.txt": lines("a.csv")}, match="2031-01-05/a.csv"),
    "flat": case(
        {"MD5.txt": lines("raw/L1/a.fq", "raw/L2/b.fq", "clean/c.fq")}, match="a.fq", mismatch="b.fq", missing="c.fq"
    ),
    "flat, from a side folder": case({"docs/MD5.txt": lines("x/a.fq", "y/b.fq")}, match="a.fq|b.fq"),
    "links, and a folder of downloads": case(
        {"metadata/runs.csv": table("https://h.invalid/r1/a.fq", "https://h.invalid/r2/b.fq")},
        match="fastq/a.fq",
        missing="fastq/b.fq",
    ),
    "the sender's paths, and sample folders": case({"MD5.txt": lines("/out/K1_1.fq")}, match="Sample_K1/K1_1.fq"),
    "encoded, and bare": case({"MD5SUMS": f"{md5('a b.csv')}  a+b.csv\n"}, match="tables/a b.csv"),
}

NAMESAKES = {
    "yesterday's folder": case(
        {"2031-01-05/MD5SUMS": lines("a.csv")}, unlisted="2031-01-04/a.csv", missing="2031-01-05/a.csv"
    ),
    "yesterday's folder, with paths": case(
        {"2031-01-05/MD5SUMS": lines("data/a.csv")}, unlisted="2031-01-04/data/a.csv", missing="2031-01-05/data/a.csv"
    ),
    "yesterday's folder, from the top": case({"MD5SUMS": lines("a.csv")}, unlisted="20310104/a.csv", missing="a.csv"),
    "yesterday's folder, by its path": case(
        {"MD5SUMS": lines("0105/a.csv")}, unlisted="0104/a.csv", missing="0105/a.csv"
    ),
    "yesterday's folder, from a side folder": case(beside("a.csv"), unlisted="day4/a.csv", missing="md5/a.csv"),
    "above a dated folder": case({"feb/MD5SUMS": lines("a.csv")}, unlisted="a.csv", missing="feb/a.csv"),
    "above a dated folder, with paths": case(
        {"feb/MD5SUMS": lines("data/a.csv")}, unlisted="data/a.csv", missing="feb/data/a.csv"
    ),
    "above a side folder's own delivery": case(
        {"ann/md5/MD5SUMS": lines("data/a.csv")}, unlisted="data/a.csv", missing="ann/md5/data/a.csv"
    ),
    "an old copy": case({"MD5SUMS": lines("a.csv")}, unlisted="old/a.csv", missing="a.csv"),
    "an old copy of the one that is gone": case(
        beside("a.csv", "b.csv"), match="a.csv", unlisted="backup_1/b.csv|old/a.csv", missing="b.csv"
    ),
    "a hidden copy": case({"MD5SUMS": lines("a.csv")}, unlisted=".snapshot/a.csv", missing="a.csv"),
    "an old list": case({"old/MD5SUMS": lines("data/a.csv")}, unlisted="data/a.csv", missing="old/data/a.csv"),
    "another sample": case({"ann/MD5SUMS": lines("r.fq")}, unlisted="bob/r.fq", missing="ann/r.fq"),
    "another sample in a mirror": case(beside("ann/r.fq"), unlisted="bob/r.fq", missing="md5/ann/r.fq"),
    "above a mirrored folder": case(beside("ann/r.fq"), unlisted="r.fq|ann/s.fq", missing="md5/ann/r.fq"),
    "two candidates": case({"MD5SUMS": lines("r.fq")}, unlisted="ann/r.fq|bob/r.fq", missing="r.fq"),
    "two bases": case(beside("r.fq"), unlisted="r.fq|data/r.fq", missing="md5/r.fq"),
    "two lists": case(
        {"ann/MD5SUMS": lines("r.fq"), "bob/sums.md5": lines("r.fq")}, unlisted="r.fq", missing="ann/r.fq|bob/r.fq"
    ),
    "two lists in one folder": case(
        {"md5_ann.txt": lines("r.fq"), "md5_bob.txt": lines("r.fq")}, unlisted="bob/r.fq", missing="r.fq"
    ),
    "a list that is named after another folder": case(
        {"ann.md5": lines("r.fq", "s.fq")}, unlisted="bob/r.fq|ann/t.fq", missing="r.fq|s.fq"
    ),
    "two links": case(
        {"manifest.csv": table("ftp://h.invalid/ann/r.fq", "ftp://h.invalid/bob/r.fq")},
        unlisted="data/r.fq",
        missing="ftp://h.invalid/ann/r.fq|ftp://h.invalid/bob/r.fq",
    ),
    "two entries": case(
        {"MD5SUMS": lines("ann/r.fq", "bob/r.fq", "bob/s.fq")},
        match="s.fq",
        unlisted="r.fq",
        missing="ann/r.fq|bob/r.fq",
    ),
    "a file with its own entry": case(
        {"MD5SUMS": lines("r.fq"), "ann/delivered.txt": lines("r.fq")}, match="ann/r.fq", missing="r.fq"
    ),
    "a list that leads somewhere": case(
        {"MD5SUMS": lines("a.csv", "b.csv")}, match="a.csv", unlisted="more/b.csv", missing="b.csv"
    ),
    "sisters that lead somewhere": case(
        beside("a.csv", "b.csv", folder=""), match="a.csv", unlisted="more/b.csv", missing="b.csv"
    ),
    "a sister folder that leads somewhere": case(
        {"ann/MD5SUMS": lines("r.fq"), "bob/MD5SUMS": lines("r.fq")},
        match="ann/r.fq",
        unlisted="r.fq",
        missing="bob/r.fq",
    ),
    "a folder that holds data": case(
        {"ann/a.csv.sha1": lines("a.csv", algorithm="sha1"), "ann/MD5SUMS": lines("b.csv")},
        match="ann/a.csv",
        unlisted="b.csv",
        missing="ann/b.csv",
    ),
    "its own folder is here": case(
        {"MD5SUMS": lines("x/a.csv", "y/b.csv")}, unlisted="a.csv|x/c.csv", missing="x/a.csv|y/b.csv"
    ),
}


def label(name):
    return f"<Product><File><file_name>{name}</file_name><md5_checksum>{md5(name)}</md5_checksum></File></Product>"


ORPHANS = {
    "lines": case({"acme_0105.txt": "# made on Friday\n" + lines("a.csv", "b.xyz")}, missing="a.csv|b.xyz"),
    "names with no extension": case(
        {"acme_0105.txt": lines("out/part-0", "out/part-1")}, missing="out/part-0|out/part-1"
    ),
    "a listing with dates": case(
        {"acme.tsv": f"file\tsize\tmd5\tcreated\na.csv\t5\t{md5('a')}\t2031-01-05\n"}, missing="a.csv"
    ),
    "tagged lines": case({"sent": f"MD5 (a b.csv) = {md5('a b.csv')}\r\n"}, missing="a b.csv"),
    "a plain table": case({"acme_0105.csv": table("a.csv", "x/b.csv")}, missing="a.csv|x/b.csv"),
    "a plain document": case({"acme_0105.json": document("a.csv")}, missing="a.csv"),
    "a label": case(
        {"orbit.xml": label("orbit.tab").replace("<File>", "<title>Io</title><File>")}, missing="orbit.tab"
    ),
    "keys and values": case({"one.crc": "filename=one.iso\r\nsize=9\r\ncrc32=AB7D1EF6\r\n"}, missing="one.iso"),
    "a sister beside it": case(
        {"mon.csv": table("a.tif", more=",Lyon"), "tue.csv": table("b.tif", more=",Nice")},
        match="a.tif",
        missing="b.tif",
    ),
    "a sister in another folder": case(
        {"1/sent.json": document("a.tif", site="Lyon"), "2/sent.json": document("b.tif", site="Nice")},
        match="1/a.tif",
        missing="2/b.tif",
    ),
}

PEOPLE = "".join(f"{name},{md5(name)}\n" for name in ("ann.smith", "bob.lee", "cy.young"))
DATA = {
    "people.csv": "name,md5\n" + PEOPLE,
    "mails.csv": "email,md5\n" + "".join(f"{name}@example.com,{md5(name)}\n" for name in "abc"),
    "photos.csv": table("a.jpg", "b.jpg", more=",Lyon"),
    "links.csv": table("https://h.invalid/a.zip", "https://h.invalid/b.zip"),
    "poetry.lock": document("a-1.0.tar.gz", "b-2.0.tar.gz"),
    "a-1.0.dist-info/RECORD": table("a/__init__.py", "a/gone.py"),
    "upload.log": "".join(f"2031-01-05 08:00:0{n} sent a{n}.csv {md5('a')}\n" for n in range(3)),
    "packed-refs": "".join(f"{digest(ref, 'sha1')} refs/{ref}\n" for ref in ("heads/main", "tags/v1.2")),
    "trustlist.txt": "".join(f"{digest(key, 'sha1')}  S\n" for key in "ab"),
    "catalogue.csv": table(*(f"p{n}.png" for n in range(9)), more=",Lyon"),
}


def test_a_list_that_leads_nowhere_is_placed_and_the_report_says_so():
    result = check(ELSEWHERE)
    judged = {path for path, status in result.statuses.items() if status != "missing"}
    assert set(result.notices["relocated"]) == judged and list(result.notices) == ["relocated"]


def test_a_namesake_does_not_stand_in():
    check(NAMESAKES)


def test_a_list_whose_files_did_not_come():
    check(ORPHANS)


def test_data_that_mentions_digests_stays_data():
    check(
        {name: case({name: text}, unlisted=f"{name}|a/__init__.py|icons/p1.png") for name, text in DATA.items()}
        | {
            "beside a list": case(
                {"sent.csv": table("a.csv"), "people.csv": DATA["people.csv"]}, match="a.csv", unlisted="people.csv"
            )
        }
    )


def test_a_digest_that_is_named_after_a_manifest():
    listed = document("a.csv")
    own = digest(listed, "md5")
    check(
        {
            "sound": case(
                {"manifest.json": listed, "manifest.checksum": own, "manifest.md5": f"{own}  -\n"}, match="a.csv"
            ),
            "damaged": case(
                {"manifest.json": listed + "\n", "manifest.md5": own}, match="a.csv", mismatch="manifest.json"
            ),
            "absent": case({"manifest-files.checksum": own}, missing="manifest-files.json"),
            "no list": case(
                {"manifest-summary.json": "{}", "manifest-summary.md5": digest("{}", "md5")},
                match="manifest-summary.json",
            ),
        }
    )


def test_encoded_names():
    def encoded(encode, *names):
        return {"MD5SUMS": "".join(f"{md5(name)}  {encode(name, safe='/')}\n" for name in names)}

    pair = "\t".join(f"ftp://h.invalid/s/{name}\t{md5(name)}" for name in ("r_1.fq", "r_2.fq"))
    result = check(
        {
            "as a form": case(
                encoded(quote_plus, "d=1/a b.csv", "d=2/c+ d.csv"), match="d=1/a b.csv", missing="d=2/c+ d.csv"
            ),
            "as a path": case(encoded(quote, "é 1.csv", "é 2.csv"), mismatch="é 1.csv", missing="é 2.csv"),
            "nothing shows it": case({"MD5SUMS": lines("a.csv", "5%25+x.csv")}, match="a.csv", missing="5%25+x.csv"),
            "an exact name wins": case({"MD5SUMS": lines("a+b.csv")}, match="a+b.csv", unlisted="a b.csv"),
            "two names, one file": case(
                {"MD5SUMS": lines("a b.csv") + f"{md5('a b.csv')}  a+b.csv\n"}, match="a b.csv", missing="a+b.csv"
            ),
            "two lists, one file": case(
                {"MD5SUMS": lines("a b.csv"), "more.md5": f"{md5('a b.csv')}  a+b.csv\n"},
                match="a b.csv",
                missing="a+b.csv",
            ),
            "a zero byte": case(
                {"MD5SUMS": lines("b.csv") + f"{md5('a')}  a%00b\n"}, match="b.csv", unlisted="a", missing="a%00b"
            ),
            "a link": case({"manifest.csv": table("https://h.invalid/x/a%20b+c.csv?v=1")}, missing="a b+c.csv"),
            "two links in a row": case(
                {"index.tsv": f"FASTQ\tFASTQ_MD5\tMATE\tMATE_MD5\n{pair}\n"}, match="r_1.fq", missing="r_2.fq"
            ),
        }
    )
    assert "relocated" not in result.notices


def test_an_escaped_name_is_checked_against_a_file_that_another_list_covers():
    def listed_again(listed_digest):
        return {"MD5SUMS": lines("a b.csv"), "more.md5": f"{listed_digest}  a%20b.csv\n"}

    result = check(
        {
            "the same digest": case(listed_again(md5("a b.csv")), match="a b.csv"),
            "another digest": case(listed_again(md5("c.csv")), mismatch="a b.csv"),
        }
    )
    assert "relocated" in result.notices


def test_a_debian_mirror_holds_only_packed_indexes():
    plain = b"Package: a\n"
    forms = {"main/Packages": plain, "main/Packages.gz": gzip.compress(plain), "main/Packages.xz": lzma.compress(plain)}
    packed = {name: data for name, data in forms.items() if data != plain}

    def release(files):
        rows = {
            a: "".join(f" {digest(data, a)} {len(data)} {name}\n" for name, data in files.items())
            for a in ("md5", "sha256")
        }
        return f"Suite: stable\nMD5Sum:\n{rows['md5']}SHA256:\n{rows['sha256']}"

    assert "is good" in verify(write("sound", {**packed, "Release": release(forms)}), code=0).conclusion
    both = "main/Packages.gz|main/Packages.xz"
    check(
        {
            "an absent index": case(
                {**packed, "Release": release({**forms, "Sources": b"s"})}, match=both, missing="Sources"
            ),
            "another content": case(
                {**packed, "Release": release({**forms, "main/Packages": plain.upper()})},
                mismatch="main/Packages.gz",
                match="main/Packages.xz",
            ),
            "another list": case({**packed, "SHA256SUMS": gnu_list(forms)}, match=both, missing="main/Packages"),
        }
    )


SIDE = case(beside("a.csv", "sub/b.csv", "c.csv"), match="a.csv", mismatch="sub/b.csv", missing="c.csv")


@pytest.mark.parametrize("name, pack", [("d.zip", zip_of), ("d.tar.gz", tar_gz_of)])
def test_in_an_archive(name, pack):
    write(".", {name: pack(SIDE[0])})
    assert verify(f"{name}/", code=1).statuses == SIDE[1]


def test_files_and_lists_as_operands():
    assert verify(write("side", SIDE[0]) / "a.csv", code=0).statuses == {"a.csv": "match"}
    write("d", case({"sent.txt": lines("a.fq", "b.fq"), "bob/MD5SUMS": lines("b.fq")}, match="ann/a.fq|bob/b.fq")[0])
    write("flat", NAMESAKES["two entries"][0])
    assert verify("flat/MD5SUMS", code=1).statuses == {"s.fq": "match", "ann/r.fq": "missing", "bob/r.fq": "missing"}
    assert verify("d/sent.txt", code=1).statuses == {"ann/a.fq": "match", "b.fq": "missing"}


def test_other_options_leave_a_placed_list_its_files():
    write("d", SIDE[0])
    write(".", {"mine.sha1": lines("a.csv", algorithm="sha1"), "again/c.csv": body("c.csv")})
    assert verify("d", "--sums", "mine.sha1", code=1).statuses == SIDE[1]
    assert verify("d", "--exclude", "b.csv", "--resend", "again", code=0).statuses == dict.fromkeys(
        ["a.csv", "c.csv"], "match"
    )
    assert set(verify("d", "--ignore-sidecar", "md5/*", code=3).statuses.values()) == {"unlisted"}
    assert sumsight("verify", "d/a.csv", "--strict").code == 3


def test_a_long_table_under_an_ordinary_name():
    names = [f"p{n}.png" for n in range(1100)]
    files = {f"icons/{name}": body(name) for name in names[1:]}
    summary = verify(write("d", {**files, "meta/all.csv": table(*names, more=",Lyon")}), code=1).summary
    assert (summary["match"], summary["missing"], summary["unlisted"]) == (1099, 1, 0)


def test_many_lists_and_namesakes_take_linear_time():
    paths = [f"s{n}/r.fq" for n in range(scale(1000, 50000))]
    write("d", {**{f"out/{path}": body(path) for path in paths}, **beside(*paths)})
    start = time.monotonic()
    assert verify("d", code=0).summary["match"] == len(paths)
    assert time.monotonic() - start < 20


def test_a_file_that_did_not_come_is_missing_whatever_else_is_there():
    chance = random.Random(16)
    sound = [files for files, statuses in ELSEWHERE.values() if set(statuses.values()) == {"match"}]
    whole = {}
    for number in range(scale(60, 2000)):
        files = dict(chance.choice(sound))
        gone = chance.choice([path for path, text in files.items() if text == body(path)])
        copy = chance.choice(["old/", "bak/", "2030-12-31/", "v1/", ".trash/"]) + chance.choice([gone, Path(gone).name])
        files[copy] = files.pop(gone)
        whole |= {f"n{number}x/{path}": text for path, text in files.items()}
    result = verify(write("d", whole), code=1)
    missing = [record for record in result.files.values() if record["status"] == "missing"]
    failed = {check["sidecar"].partition("/")[0] for record in missing for check in record["checks"]}
    assert failed == {path.partition("/")[0] for path in whole}
    assert verify("d", "--jobs", "1", code=1).statuses == result.statuses
