"""What a file's content says of itself: suspect notices by default, and errors under --deep."""

import gzip

import pytest
from archives import pack
from parquet_files import FAILS_CRC, FEW_ORDERS, ORDERS, SITES, WITH_CRCS
from record_files import FORBIDDEN, packed, table
from support import gnu_list, sumsight, verify, write

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d" * 32 + b"\nsize 12345\n"
DENIED = b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>'
LOGIN = b"<!doctype html><html><head><title>Sign in</title></head><body></body></html>"
SUSPECT = {
    "a.csv": (FORBIDDEN, "error-page"),
    "b.tar.gz": (DENIED, "error-page"),
    "default.json": (b'{"error": "Forbidden", "status": 403}', "error-page"),
    "d.tsv": (b"404: Not Found", "error-page"),
    "e.nc": (b"\xef\xbb\xbf\n" + LOGIN, "error-page"),
    "weights": (POINTER, "lfs-pointer"),
    "f.parquet": (ORDERS.data[:-1], "truncated"),
    "g.parquet": (b"", "truncated"),
}
INNOCENT = {
    "404.html": FORBIDDEN,
    "page.txt": LOGIN,
    "report.xls": LOGIN,
    "error_403.json": b'{"error": "Forbidden", "status": 403}',
    "hello.json": b'{"message": "hello"}',
    "errors.xml": b"<errors><error><code>7</code></error></errors>",
    "quotes.csv": b"id,body\n1," + FORBIDDEN.replace(b"\n", b"") + b"\n",
    "about-lfs.md": b"Pointers start so:\n" + POINTER,
    "noise.bin": b"<h>" + bytes(range(256)),
    "parents.csv": b"PAR1,PAR2\n1,2\n",
    "o.parquet": ORDERS.data,
}


def judge(files, *words, algorithm="sha256", code=None):
    return verify(write("d", files | {f"{algorithm.upper()}SUMS": gnu_list(files, algorithm)}), *words, code=code)


def test_a_checksummed_impostor_matches_with_a_notice():
    result = judge({name: body for name, (body, _) in SUSPECT.items()} | INNOCENT, code=0)
    assert sorted(result.notices["suspect"]) == sorted(SUSPECT) and "good" not in result.conclusion
    assert result.files["a.csv"]["suspect"] == "an error page"
    assert verify(pack("d", "x.tar.gz")).notices == result.notices
    assert "a.csv: an error page" in sumsight("verify", "d", "--format", "note", code=0).out
    verify("d", "--strict", code=3)


def test_under_deep_it_is_an_error():
    result = judge({name: body for name, (body, _) in SUSPECT.items()} | INNOCENT, "--deep", code=2)
    failed = {path: record.get("cause") for path, record in result.files.items() if record["status"] != "match"}
    assert failed == {name: cause for name, (_, cause) in SUSPECT.items()}
    assert result.files["f.parquet"]["fault"] == "content" and not result.notices
    assert verify(pack("d", "x.tar.gz"), "--deep").files == result.files


def test_the_ends_are_seen_when_threads_share_a_large_file():
    sound = ORDERS.data[:4] + bytes(40 * 2**20 - len(ORDERS.data) + 3) + ORDERS.data[4:]
    folder = write("d", {"sound.parquet": sound, "cut.parquet": sound[:-3]})
    for name, notices in (("sound.parquet", {}), ("cut.parquet", {"suspect": ["cut.parquet"]})):
        sumsight("manifest", folder, "-a", "blake3", "-o", "d/B3SUMS", "--force", code=0)
        assert verify(f"d/{name}", code=0).notices == notices


@pytest.mark.parametrize(
    "text",
    [
        "{rows}TRAILER|{n}\n",
        "H|2031\n{rows}T|{n}\n",
        "{rows}END|20310105|{n}\n",
        "START-OF-DATA\n{rows}END-OF-DATA\nDATARECORDS={n}\nEND-OF-FILE\n",
    ],
)
def test_a_trailer_must_have_the_right_count(text):
    def file(rows, stated):
        return text.format(rows="".join(f"{n}|site|{n * 3}\n" for n in range(rows)), n=stated).encode()

    files = {"sound.dat": file(12, 12), "short.dat": file(11, 12), "packed.dat.gz": gzip.compress(file(5, 12))}
    judge(files, code=0)
    result = verify("d", "--deep", code=2)
    assert result.statuses == {"sound.dat": "match", "short.dat": "error", "packed.dat.gz": "error"}
    assert result.files["short.dat"]["reason"].startswith("it has 11 records where its own trailer says 12")
    assert result.files["short.dat"]["cause"] == "record-count"


def test_sisters_show_what_a_trailer_counts():
    def parts(extra, lost):
        return {f"p{n}.csv": table(9 + n - lost * (n == 2)) + b"TRAILER,%d\n" % (9 + n + extra) for n in range(4)}

    judge(parts(2, 0), "--deep", code=0)
    judge(parts(1, 0), "--deep", code=0)
    result = judge(parts(0, 2), "--deep", code=2)
    assert [path for path, status in result.statuses.items() if status != "match"] == ["p2.csv"]


def test_a_cut_last_record_is_an_error_under_deep():
    cut = {
        "a.csv": table(9)[:-8],
        "q.csv": b'id,note\n1,"x"\n2,"one\ntw',
        "e.jsonl": b'{"a":1}\n{"a":2}\n{"a',
        "z.zip": packed(".zip", table(9)[:-8]),
    }
    whole = {
        "b.csv": table(9)[:-1],
        "f.jsonl": b'{"a":1}\n{"a":2}',
        "README.txt": b"One, two, three.\nFour, five, six.\nBye",
    }
    judge(cut | whole, code=0)
    result = verify("d", "--deep", code=2)
    assert result.statuses == dict.fromkeys(cut, "error") | dict.fromkeys(whole, "match")
    assert {result.files[name]["cause"] for name in cut} == {"truncated"}


def test_a_parquet_page_must_meet_its_crc():
    judge({"bad.parquet": FAILS_CRC.data, "good.parquet": WITH_CRCS.data}, code=0)
    result = verify("d", "--deep", code=2)
    assert result.statuses == {"bad.parquet": "error", "good.parquet": "match"}
    assert "CRC" in result.files["bad.parquet"]["reason"] and "sensor" in result.files["bad.parquet"]["reason"]
    sumsight("manifest", "d", "--deep", "-o", "ours", code=2)


def test_a_part_with_other_columns_is_a_notice():
    files = {f"day=0{n}/t.csv": table(n, "day,reading,site\n" if n == 2 else "day,site,reading\n") for n in (1, 2, 3)}
    files |= {
        "part-0-9f2c.parquet": ORDERS.data,
        "part-1-77ab.parquet": SITES.data,
        "part-2-0c1d.parquet": FEW_ORDERS.data,
    }
    files |= {
        "table1.csv": table(3),
        "table2.csv": table(3, "a,b,c\n"),
        "x0.csv": table(4),
        "x1.csv": table(4, ""),
        "x2.csv": table(4, ""),
    }
    assert not judge(files, code=0).notices
    assert verify("d", "--deep", code=0).notices == {"suspect": ["day=02/t.csv", "part-1-77ab.parquet"]}


def test_parts_with_only_words_and_no_header_have_the_same_columns():
    rows = ["Oslo,Norway\nLima,Peru\n", "Quito,Ecuador\nBern,Switzerland\n", "Accra,Ghana\nRome,Italy\n"]
    assert not judge({f"part-{n}.csv": text for n, text in enumerate(rows)}, "--deep", code=0).notices
