"""Known checksums of single rows. None is a null, and "" as an expected result is a null too."""

import pytest
from rows.tables import checksums


def typed(name):
    return lambda text: (name, text)


integer, number, bignumber, boolean, date = map(typed, ["integer", "number", "bignumber", "boolean", "date"])


def vector(algorithm, values, expected, **options):
    fields = [value if isinstance(value, tuple) else ("string", value) for value in values]
    return pytest.param(fields, {"type": algorithm, **options}, expected, id=f"{algorithm}-{expected[:12]}")


# The figures are from the tests of Apache Hop (The Apache Software Foundation, Apache License 2.0):
# CheckSumTest, golden-add-checksum.csv and golden-checksum.csv.
FROM_HOP = [
    vector("crc32", ["xyz"], "3951999591"),
    vector("adler32", ["xyz"], "47645036"),
    vector("md5", ["xyz"], "d16fb36f0911f878998c136191af705e"),
    vector("sha1", ["xyz"], "66b27417d37e024c46526c2f6d358a754fc552f3"),
    vector("sha256", ["xyz"], "3608bca1e44ea6c4d268eb6db02260269892c0b42b86bbf1e77a6fa16c3c9282"),
    vector(
        "sha384",
        ["xyz"],
        "edcb0f4721e6578d900e4c24ad4b19e194ab6c87f8243bfc6b11754dd8b0bbde4f30b1d18197932b6376da004dcd97c4",
    ),
    vector(
        "sha512",
        ["xyz"],
        "4a3ed8147e37876adc8f76328e5abcc1b470e6acfc18efea0135f983604953a5"
        "8e183c1a6086e91ba3e821d926f5fdeb37761c7ca0328a963f5e92870675b728",
    ),
    vector("md5", [number("10.8")], "372df98e33ac1bf6b26d225361ba7eb5"),
    vector("crc32", [number("10.82")], "1205016603"),
    vector("md5", ["123", "456"], "2be9b4ef70bfdf76000b88c22201d74e", prefix="CUST", separator="|"),
    vector("md5", [integer(None), integer("2")], "c81e728d9d4c2f636f067f89cc14862c"),
    vector("crc32", [integer("1"), integer(None)], "2212294583"),
    vector("adler32", [integer(None), integer(None)], ""),
    vector("sha1", [integer("1"), integer("1")], "17ba0791499db908433b80f37c5fbc89b870084b"),
    vector(
        "sha256",
        [""],
        "227-176-196-66-152-252-28-20-154-251-244-200-153-111-185-3"
        "6-39-174-65-228-100-155-147-76-164-149-153-27-120-82-184-85",
        result_type="string",
    ),
    vector("sha256", [None], "", result_type="string"),
    vector(
        "sha256",
        ["String one"],
        "196-100-68-36-145-62-9-250-247-10-137-92-53-18-82-198-218-31-215-29-97-177-51-6-226-233-72-214-236-101-11-157",
        result_type="string",
    ),
]

# These were computed with the JDK, by the rules of Hop's source.
FROM_JAVA = [
    vector("md5", ["ab", "c"], "900150983cd24fb0d6963f7d28e17f72"),
    vector("md5", ["a", "bc"], "900150983cd24fb0d6963f7d28e17f72"),
    vector("md5", [None, "a", "b"], "d0726241020676b14aa6298ce6a18b21", separator="|"),
    vector("md5", ["a", None, "b"], "d0726241020676b14aa6298ce6a18b21", separator="|"),
    vector("md5", ["a", "b", None], "d0726241020676b14aa6298ce6a18b21", separator="|"),
    vector("md5", ["b", "a"], "005f43de19aed5ebfebc87e0cf71e893", separator="|"),
    vector("md5", ["", "a", ""], "dac58885b42dda89f2cecff1e86d3dfc", separator="|"),
    vector("sha1", [None, integer(None)], "", separator="|"),
    vector("crc32", [None, None], "151015397", prefix="P", separator="|", suffix="S"),
    vector("adler32", [""], "1"),
    vector(
        "sha256",
        ["Zoë", "東京", "😀"],
        "3e8695bbeeeba85686180117ed47113feeb00f5d06455c3218ad3949f4aa08aa",
        prefix="«",
        separator="§",
        suffix="»",
    ),
    vector("md5", [' a,"b"\nc '], "cc64d5b1e7dc53f2e8826ee25b7bfcb3", result_type="binary"),
    vector(
        "sha1",
        [integer("007"), integer("-9223372036854775808"), boolean("Y"), boolean("no")],
        "27-103-40-252-58-215-125-221-101-145-40-103-63-47-110-224-189-10-154-149",
        separator=";",
        result_type="string",
    ),
    vector(
        "md5",
        [
            number("100"),
            number("10.80"),
            number("9999999"),
            number("10000000"),
            number("0.001"),
            number("0.00012"),
            number("-0.0"),
        ],
        "add4954fa2ae4c3b668895bed234760d",
        separator="|",
    ),
    vector(
        "sha256",
        [
            bignumber("1.50"),
            bignumber("100"),
            bignumber("0.000001"),
            bignumber("0.00000012"),
            bignumber("-12345678901234567890.123"),
        ],
        "ad2e71080edf50022c4a5b93ebc20b19d65b0429b6da01680ebb3be42189678f",
        separator="|",
    ),
    vector("md5", [date("2024/02/09 07:05:03.999")], "a29d8f53d3befe23e96e08c5e0de9c7f"),
]

# So were these. Each of the first six is 31 plus the hash of a value in Hop's ValueMetaBaseTest.
HASH_CODES = [
    vector("hashcode", ["test"], "3556529"),
    vector("hashcode", [integer("123")], "154"),
    vector("hashcode", [number("5.1")], "645005343"),
    vector("hashcode", [boolean("true")], "1262"),
    vector("hashcode", [date("2018/01/01 00:00:00.000")], "-1358655105"),
    vector("hashcode", [bignumber("123.099999999999994315658113919198513031005859375")], "465045901"),
    vector("hashcode", ["a", "b"], "4066"),
    vector("hashcode", ["b", "a"], "4096"),
    vector("hashcode", ["a", "b"], "4066", prefix="CUST", separator="|", suffix="X"),
    vector("hashcode", [None, "a", "b"], "32896"),
    vector("hashcode", ["a", integer(None), "b"], "123106"),
    vector("hashcode", ["a", "b", date(None)], "126046"),
    vector("hashcode", [None, number(None)], "961"),
    vector("hashcode", ["Zoë 東京 😀"], "-969874947"),
    vector("hashcode", ["customer", "Amsterdam"], "-814601255"),
    vector("hashcode", [integer("-1"), integer("4294967296"), integer("-9223372036854775808")], "-2147453826"),
    vector("hashcode", [number("-0.0"), number("0"), boolean("N")], "-2147452620"),
    vector("hashcode", [bignumber("1.5")], "497"),
    vector("hashcode", [bignumber("-1.50")], "-4617"),
    vector("hashcode", [date("1969/12/31 23:59:58.750")], "1280"),
]


@pytest.mark.parametrize("fields, options, expected", FROM_HOP + FROM_JAVA + HASH_CODES)
def test_vector(fields, options, expected):
    row = [text for _, text in fields]
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    words += [f"--column={n}:{kind}" for n, (kind, _) in enumerate(fields, 1)]
    words += [f"--fields={n}" for n in range(1, len(row) + 1)] + ["--empty-is-string"] * ("" in row)
    [result] = checksums([[*row, "not hashed"]], *words)
    assert (result.encode("latin-1").hex() if options.get("result_type") == "binary" else result) == expected
