"""`rows checksum`: its conventions, its types and its output."""

import hashlib
import math
import os
import random
import struct
import zlib
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from rows.tables import JANUARY, checksum, checksums, md5, numbered
from support import scale, sumsight

NULL = "_dbt_utils_surrogate_key_null_"


def test_a_plain_file_keeps_its_own_lines():
    result = checksum('a;"b"\r\n"1";"x ""y""\nz"\r\n 2 ;\r\n3;last', "--result-field", "row;hash")
    first = md5('1x "y"\nz')
    assert result.out == (
        f'a;"b";"row;hash"\r\n"1";"x ""y""\nz";{first}\r\n 2 ;;{md5(" 2 ")}\r\n3;last;{md5("3last")}\r\n'
    )
    assert not result.err


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha384", "sha512", "crc32", "adler32"])
def test_messages_of_every_length(algorithm):
    texts = ["x" * (n % 301) + str(n) for n in range(1500)]
    if algorithm in ("crc32", "adler32"):
        expected = [str(getattr(zlib, algorithm)(text.encode())) for text in texts]
    else:
        expected = [hashlib.new(algorithm, text.encode()).hexdigest() for text in texts]
    assert checksums([[text] for text in texts], "--type", algorithm) == expected


@pytest.mark.parametrize("jobs", ["1", "5"])
def test_rows_stay_in_order(jobs):
    table = numbered(60_000)
    expected = [f"{line},{md5(line)}" for line in table.splitlines()[1:]]
    assert checksum(table, "--separator", ",", "-j", jobs).out.splitlines()[1:] == expected


@pytest.mark.parametrize(
    "words, messages",
    [
        ("--like hop --separator |", [" aB |é", "x", None]),
        ("--like informatica", [" aB é", "x", None]),
        ("--like informatica --separator |", [" aB |é", "|x", "|"]),
        ("--like dbt", [" aB -é", f"{NULL}-x", f"{NULL}-{NULL}"]),
        ("--like dbt --null-text=", [" aB -é", "-x", "-"]),
        ("--like AutomateDV", ["É||AB", "X||^^", "^^||^^"]),
        ("--like automatedv-key", ["AB||É", "^^||X", None]),
        ("--like automatedv-key --fields city,name", ["É||AB", "X||^^", None]),
        ("--like automatedv-key --fields name", ["AB", None, None]),
        ("--trim --empty-is-string --separator |", ["aB|é", "|x", "|"]),
    ],
)
def test_conventions(words, messages):
    lines = checksum("name,City\n aB ,é\n,x\n,\n", *words.split()).out.splitlines()[1:]
    assert [line.rsplit(",", 1)[1] for line in lines] == [md5(text) if text else "" for text in messages]


def test_a_hashdiff_says_that_it_sorts_the_fields():
    assert "automatedv-key" in checksum(JANUARY, "--like", "automatedv", "--fields", "name,city").err
    assert not checksum(JANUARY, "--like", "automatedv", "--fields", "city,name").err


def test_a_hash_key_of_blanks_or_null_texts_is_null():
    assert checksums([[" ", ""], ["^^", ""], ["^^", "a"]], "--like", "automatedv-key") == ["", "", md5("^^||A")]


@pytest.mark.parametrize(
    "kind, texts",
    [
        ("date", {"9 Feb 2024": "2024-02-09", "2024/02/09 00:00:00.000": "2024-02-09 00:00:00"}),
        ("date", {"2024-02-09T08:05:03.250+01:00": "2024-02-09 07:05:03.25", "0001-01-01": "0001-01-01"}),
        ("number", {"10000000.00": "10000000", "-0.00012": "-0.00012", "0.000012": "1.2e-05", "0.0": "0"}),
        ("number", {"1000000000000000": "1e+15", "999999999999999": "999999999999999", "1.50": "1.5"}),
        ("bignumber", {"1.50": "1.50", "0.00000012": "0.00000012"}),
        ("boolean", {"t": "true", "F": "false"}),
    ],
)
def test_a_warehouse_hashes_its_own_text_of_a_value(kind, texts):
    for like, case in [("dbt", str), ("automatedv", str.upper), ("automatedv-key", str.upper)]:
        found = checksums([[cell] for cell in texts], "--column", f"1:{kind}", "--like", like)
        assert found == [md5(case(text)) for text in texts.values()]


def test_a_trimmed_cell_of_blanks_is_an_empty_string():
    assert checksums([["  ", "", "a"]], "--trim", "--separator", "|") == [md5("|a")]


def test_other_spellings_of_options():
    words = ["--type", "SHA-256", "--result-type", "Hexadecimal", "--upper"]
    assert checksums([["a"]], *words) == [hashlib.sha256(b"a").hexdigest().upper()]


def test_names_of_fields():
    table = 'Id,"a,b",x,X\n1,2,3,4\n'
    for fields, message in [("ID", "1"), ("a,b", "2"), ('X, "a,b",x,id,x', "42313")]:
        assert checksum(table, "--fields", fields).out.endswith(md5(message) + "\n")


def java_double(number):
    if 1e-3 <= abs(number) < 1e7:
        return repr(number)
    shortest = Decimal(repr(number))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    return f"{'-' * (number < 0)}{digits[0]}.{digits[1:] or 0}E{shortest.adjusted()}"


def test_numbers_have_their_shortest_digits():
    rng = random.Random(1)
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(scale(1500, 100_000))]
    numbers += [rng.randrange(-(10**17), 10**17) / 10 ** rng.randrange(25) for _ in range(1500)]
    numbers += [math.nextafter(10.0**power, side) for power in range(-14, 19) for side in (0, math.inf)]
    numbers += [2.0**power for power in range(-1060, 1024)] + [2e23, 1e23, 0.1 + 0.2]
    numbers = [number for number in numbers if math.isfinite(number)]
    for written in (Decimal, lambda number: Decimal(repr(number))):
        rows = [[f"{written(number):f}"] for number in numbers]
        assert checksums(rows, "--column", "1:number") == [md5(java_double(number)) for number in numbers]


def test_numbers_of_up_to_19_digits_are_rounded_to_the_nearest_double():
    rng = random.Random(3)
    halfway = [Decimal(2**53 + n) / 2**power for n in range(8) for power in range(4)]
    others = [Decimal(rng.randrange(10**19)).scaleb(-rng.randrange(32)) for _ in range(scale(1500, 100_000))]
    rows = [[f"{number:f}"] for number in halfway + others]
    assert checksums(rows, "--column", "1:number") == [md5(java_double(float(text))) for (text,) in rows]


def test_dates_of_many_years():
    rng = random.Random(2)
    dates = [datetime(1600, 1, 1) + timedelta(seconds=rng.randrange(8000 * 365 * 86400)) for _ in range(2000)]
    expected = [md5(f"{date:%a %b %d %H:%M:%S UTC %Y}") for date in dates]
    assert checksums([[f"{date:%Y/%m/%d %H:%M:%S}.250"] for date in dates], "--column", "1:date") == expected


@pytest.mark.parametrize(
    "kind, text, cells",
    [
        ("date", "Fri Feb 09 00:00:00 UTC 2024", ["2024-02-09", "2024/2/9", "20240209", "9 Feb 2024", "09-FEB-2024"]),
        ("date", "Fri Feb 09 19:05:00 UTC 2024", ["February 9, 2024 7:05 PM", "2024-02-09T20:05:00+01:00"]),
        ("date", "Wed Dec 25 00:00:00 UTC 2024", ["25.12.2024", "12/25/2024"]),
        ("date", "Sat Jan 01 00:00:00 UTC 1", ["0001-01-01"]),
        ("boolean", "true", ["y", "Yes", "TRUE", "1"]),
        ("boolean", "false", ["n", "0", "T", "2", "on"]),
        ("integer", "0", ["-0", "000"]),
        ("bignumber", "0E-7", ["0.0000000", "-0.0000000"]),
        ("number", "4.9E-324", ["0." + "0" * 323 + "5"]),
    ],
)
def test_spellings_of_a_value(kind, text, cells):
    assert checksums([[cell] for cell in cells], "--column", f"1:{kind}") == [md5(text)] * len(cells)


def test_the_order_of_day_and_month_is_the_users():
    for order, text in [("dmy", "Thu Feb 01"), ("mdy", "Tue Jan 02")]:
        words = ["--column", "1:date", "--date-order", order]
        assert checksums([["01/02/2024"]], *words) == [md5(f"{text} 00:00:00 UTC 2024")]


@pytest.mark.parametrize(
    "kind, cell, advice",
    [
        ("integer", "1.5", "digits alone"),
        ("integer", "9223372036854775808", "bignumber"),
        ("integer", " 1", "--trim"),
        ("number", "1,5", "decimal comma"),
        ("number", "1e3", "exponent"),
        ("number", "9" * 400, "too large"),
        ("bignumber", "9" * 5000, "limit"),
        ("date", "01/02/2024", "--date-order"),
        ("date", "2023-02-29", "no such day"),
        ("date", "1/2/24", "four digits"),
    ],
    ids=lambda text: text[:20],
)
def test_a_value_of_another_type(kind, cell, advice):
    result = checksum(f'a,b\n"x\ny",\n2,"{cell}"\n', "--column", f"b:{kind}", "-o", "out", code=2)
    assert "t.csv: line 4, column 2 (b)" in result.err and advice in result.err
    assert os.listdir() == ["t.csv"]


@pytest.mark.parametrize(
    "words, message",
    [
        ("--fields town", 'no field "town"; its fields are: id, name, city'),
        ("--column town:date", "its fields are"),
        ("--column id:real", "the types are"),
        ("--result-field city", "already"),
        ("--type md4", "--type"),
        ("--type hashcode --like dbt", "only Apache Hop"),
        ("--delimiter ab", "--delimiter"),
    ],
)
def test_misuse(words, message):
    result = checksum(JANUARY, *words.split(), code=2)
    assert message in result.err and not result.raw


def test_a_long_list_of_fields_says_that_it_is_cut():
    assert checksum(",".join(f"field{n}" for n in range(500)), "--fields", "x", code=2).err.endswith(" more\n")


def test_a_file_is_replaced_only_by_force_and_only_whole():
    Path("out").write_text("kept")
    assert "--force" in checksum(JANUARY, "-o", "out", code=2).err
    assert "line 60002" in checksum(numbered(60_000) + "short\n", "-o", "out", "--force", code=2).err
    assert Path("out").read_text() == "kept" and sorted(os.listdir()) == ["out", "t.csv"]
    expected = checksum(JANUARY).raw
    sumsight("rows", "checksum", "t.csv", "-o", "t.csv", "--force", code=0)
    assert Path("t.csv").read_bytes() == expected
