"""Input past a stated limit is refused, with the limit named."""

import gzip
import os
import resource

import pytest
from support import SANITIZED, digest, gnu_list, scale, sumsight, tool, verify, write

pytestmark = pytest.mark.text_only


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs more address space")
@pytest.mark.parametrize(
    "start", [b"", b"a" * (2 << 20), b'{"a": "' + b"a" * (2 << 20), b"path,md5\n" + b"a" * 70000], ids=range(4)
)
def test_an_endless_sidecar_in_little_memory(start):
    os.truncate(write("d", {"SHA256SUMS": start}) / "SHA256SUMS", 20 * 10**9)
    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))}
    assert "limit" in verify("d", code=2, **cap).files["SHA256SUMS"]["reason"]


@pytest.mark.parametrize(
    "name, text, limit",
    [
        ("SHA256SUMS", "a" * (1 << 20) + "a\n", "1 MiB"),
        ("manifest.json", '{"a":' * 300 + "1" + "}" * 300, "256 levels"),
        ("manifest.json", "[" * 100_000, "256 levels"),
        ("card.mhl", "<?xml version='1.0'?>" + "<a>" * 100_000, "128 elements"),
        ("manifest.csv", 'path,md5\n"' + "a\n" * (33 << 20), "64 MiB"),
    ],
    ids=range(5),
)
def test_sidecar_limits(name, text, limit):
    assert f"limit of {limit}" in verify(write("d", {name: text}), code=2).files[name]["reason"]


def test_an_xml_entity_bomb():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "x"}">' for n in range(12))
    text = f"<?xml version='1.0'?><!DOCTYPE h [{entities}]><hashlist>&e11;</hashlist>"
    assert "limit" in verify(write("d", {"card.mhl": text}), code=2).files["card.mhl"]["reason"]


def test_folder_depth(tmp_path):
    for step in ["d", *"x" * 4001]:
        os.mkdir(step), os.chdir(step)
    os.chdir(tmp_path)
    result = verify("d", code=2)
    tool("rm", "-r", "d")
    assert "limit of 4,000" in result.records[0]["reason"]


def test_a_cause_is_not_sought_in_a_bomb():
    zeros = 300 << 20
    bomb = gzip.compress(bytes(1 << 20)) * (zeros >> 20)
    record = verify(write("d", {"f": bomb, "f.md5": digest(bytes(zeros), "md5")}), code=1).files["f"]
    assert "cause" not in record


def test_a_name_just_under_the_line_limit():
    name = "n" * ((1 << 20) - 70)
    assert verify(write("d", {"SHA256SUMS": gnu_list({name: ""})}), code=1).statuses == {name: "missing"}


@pytest.mark.parametrize(
    "name, start, unit",
    [
        ("manifest.json", b"[", b"{},"),
        ("manifest.json", b"[", b"0,"),
        ("manifest.json", b"[", b" "),
        ("manifest.jsonl", b"", b"{}\n"),
        ("manifest.xml", b"<?xml version='1.0'?><a>", b"<b/>"),
        ("manifest.csv", b"path,md5\n", b",\n"),
        ("manifest.csv", b"path,md5\n", b"a.csv,\n"),
        ("MD5SUMS", b"", b"\n"),
        ("MD5SUMS", b"", b"  a.csv\n"),
        ("MD5SUMS", b"", gnu_list({"a": "1", "b": "2"}, "md5").encode()),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("packer, ending", [("zstd", "zst"), ("gzip", "gz")][: scale(2, 2, sanitized=1)])
def test_a_small_list_that_unpacks_to_gigabytes(name, start, unit, packer, ending):
    def packed(text):
        return tool(packer, "-c", input=text)

    block = packed(unit * ((4 << 20) // len(unit)))
    write("d", {f"{name}.{ending}": packed(start) + block * 500})
    cap = {} if SANITIZED else {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))}
    assert "limit" in verify("d", code=2, timeout=60, **cap).files[f"{name}.{ending}"]["reason"]


def test_a_real_list_that_packs_very_well():
    listed = gnu_list({f"part-{n:07}": "" for n in range(150_000)}).encode()
    write("d", {"SHA256SUMS.xz": tool("xz", "-1", "-c", input=listed)})
    assert sumsight("verify", "d", "--format", "paths", code=1).raw.count(b"\n") == 150_000
