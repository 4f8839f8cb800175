"""What a manifest's name and its earlier lines decide."""

import os
import subprocess
from pathlib import Path

import pytest
from layouts import SIGNATURE
from support import PROGRAM, digest, gnu_list, sumsight, tool, verify, write

FILES = {"a": "1", "b": "22"}


@pytest.mark.parametrize(
    "name, options, same_as",
    [
        ("MD5SUMS", "", "-a md5"),
        ("all.sha512", "", "-a sha512"),
        ("B2SUMS", "", "-a blake2b"),
        ("x.csv", "", "--format csv"),
        ("manifest-md5.csv", "", "--format csv -a md5"),
        ("x.jsonl", "", "--format jsonl"),
        ("x.sfv", "", "--format sfv"),
        ("list", "", ""),
        ("MD5SUMS", "-a sha1", "-a sha1"),
        ("MD5SUMS", "--format sfv", "--format sfv"),
        ("x.csv", "--format gnu", ""),
        ("x.sfv", "--format gnu", ""),
        ("x.sfv", "-a md5", "-a md5"),
    ],
)
def test_the_name_picks_the_algorithm_and_format_unless_options_do(name, options, same_as):
    sumsight("manifest", write("d", FILES), "-o", name, *options.split(), code=0)
    assert Path(name).read_bytes() == sumsight("manifest", "d", *same_as.split(), code=0).raw


def test_so_does_the_name_after_write_manifest():
    verify(write("d", {"a": "1", "a.sha1": digest("1", "sha1")}), "--write-manifest", "MD5SUMS", code=0)
    tool("md5sum", "--strict", "-c", "../MD5SUMS", cwd="d")


@pytest.mark.parametrize("option", ["--force", "--update"])
def test_a_list_holds_neither_its_signature_nor_its_own_checksum(option):
    write("d", FILES | {"SHA256SUMS": gnu_list({"a": "1"}), "SHA256SUMS.asc": SIGNATURE, "SHA256SUMS.md5": "0" * 32})
    sumsight("manifest", "d", "-o", "d/SHA256SUMS", option, code=0)
    assert Path("d/SHA256SUMS").read_text() == gnu_list(FILES)


def test_sidecars_get_no_sidecars():
    for algorithm in ("md5", "sha256", "md5"):
        sumsight("manifest", write("d", {"a": "1"}), "--format", "sidecars", "-a", algorithm, "--force", code=0)
    assert sorted(os.listdir("d")) == ["a", "a.md5", "a.sha256"]


@pytest.mark.parametrize("gone", ["jan/x", "X", "/out/x"])
def test_update_takes_no_new_file_for_one_that_is_gone(gone):
    write("d", {"x": "new", "SHA256SUMS": gnu_list({gone: "old"})})
    assert f"1 file that is gone: {gone}" in sumsight("manifest", "d", "--update", "-o", "d/SHA256SUMS", code=0).err
    assert Path("d/SHA256SUMS").read_text() == gnu_list({gone: "old", "x": "new"})


def blake3(body):
    return tool("b3sum", "--no-names", input=body.encode()).decode().strip()


@pytest.mark.parametrize(
    "line",
    [
        lambda name, body: f"{digest(body)}  {name}\r\n",
        lambda name, body: f"{digest(body)}  {name}\r",
        lambda name, body: f"{digest(body, 'md5').upper()} *./{name}\n",
        lambda name, body: f"SHA1 ({name}) = {digest(body, 'sha1')}\r\n",
        lambda name, body: f"{blake3(body)}  {name}\n",
        lambda name, body: f"{digest(body, 'sha3_512')}  {name}\n",
    ],
)
def test_update_keeps_the_lists_own_form(line):
    earlier = line("damaged", "") + line("a", "1")
    write("d", FILES | {"damaged": "x", "CHECKSUMS": earlier})
    sumsight("manifest", "d", "--update", "-o", "d/CHECKSUMS", code=0)
    assert Path("d/CHECKSUMS").read_bytes() == (earlier + line("b", "22")).encode()


@pytest.mark.parametrize("exists", [True, False])
def test_updates_at_once_lose_no_entry(exists):
    files = {f"f{n}": str(n) * 30_000 for n in range(4)}
    write("d", files)
    write(".", {"list": gnu_list({"old": ""})} if exists else {})
    words = [PROGRAM, "manifest", "d", "--update", "-o", "list", "--bwlimit", "100k"]
    runs = [subprocess.Popen([*words, "--exclude", f"f[!{n}]"], stderr=subprocess.DEVNULL) for n in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    expected = gnu_list(files | ({"old": ""} if exists else {}))
    assert sorted(Path("list").read_text().splitlines()) == sorted(expected.splitlines())
