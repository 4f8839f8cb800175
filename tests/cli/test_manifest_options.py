"""Manifests in a partner's form: columns, line ends, a prefix, base64, a signature and a bag's fields."""

import base64
import csv
import hashlib
import io
import itertools
import json
import os
import random
import shlex
import shutil
from pathlib import Path

import pytest
from gpg_home import gpg_home, is_signed
from support import digest, gnu_list, scale, sumsight, tool, verify, write

FILES = {"a.txt": "1", "sub/b.txt": "22"}
COLUMNS = "path=File Name,size=Bytes,md5=MD5"
A, B = (digest(body, "md5") for body in FILES.values())


def manifest(options, folder="d", code=0, **more):
    return sumsight("manifest", folder, *shlex.split(options), code=code, **more)


def in_base64(body, algorithm):
    return base64.b64encode(hashlib.new(algorithm, body.encode()).digest()).decode()


@pytest.mark.text_only
def test_what_the_options_write():
    write("d", FILES)
    a64, b64 = (in_base64(body, "md5") for body in FILES.values())
    for options, expected in {
        f"--columns '{COLUMNS}' --crlf": f"File Name,Bytes,MD5\r\na.txt,1,{A}\r\nsub/b.txt,2,{B}\r\n",
        "--columns md5=2,path=1 --delimiter pipe --prefix in": f"in/a.txt|{A}\nin/sub/b.txt|{B}\n",
        """--columns 'md5="Sum, as=""hex"" ",path=Name, full'""": f'"Sum, as=""hex"" ","Name, full"\n{A},a.txt\n',
        "--columns folder=Dir,path=Name,size=,algorithm=How,digest=Sum -a md5 --delimiter ';'": (
            f"Dir;Name;How;Sum\n.;a.txt;MD5;{A}\nsub;b.txt;MD5;{B}\n"
        ),
        "--columns path=P,records=Rows,md5=M --prefix =x/": f"P,Rows,M\n./=x/a.txt,,{A}\n",
        "-a md5 --base64": f"MD5 (a.txt) = {a64}\nMD5 (sub/b.txt) = {b64}\n",
    }.items():
        assert manifest(options).out.startswith(expected), options
    manifest("-a md5 -o x.tsv")
    assert Path("x.tsv").read_text() == f"path\tsize\tmd5\na.txt\t1\t{A}\nsub/b.txt\t2\t{B}\n"


@pytest.mark.text_only
def test_what_cannot_be_honoured_is_refused_by_name():
    write("d", {"data/a": "1"})
    for options, word in {
        "--format gnu --base64": "--base64",
        f"--columns '{COLUMNS}' -o x.jsonl": "--columns",
        "--format tsv --delimiter ';'": "--delimiter",
        "--delimiter :": "--delimiter",
        "--format sidecars --prefix x": "--prefix",
        "--format bagit --sign": "--sign",
        "--sign": "with -o",
        "--bag-info 'A: b'": "--bag-info",
        "--format bagit --bag-info 'payload-oxum : 1.1'": "computed",
        "--format bagit --bag-info Contact": "a label and a value",
        "--prefix a/../..": '".."',
        "--prefix 'a\nb'": "control character",
        "--columns path=Name,size=Bytes": "needs a digest",
        "--columns path=Name,md5=Sum,size": "each role a heading",
        "--columns path=Name,md5=Sum,": "double quotes",
        "--columns 'path==cmd(),md5=Sum'": "formula",
        "--columns 'path=A b,md5=a-B'": "read back",
        "--columns path=1,md5=3": "no column 2",
        f"--columns '{COLUMNS}' -a sha1": "same algorithms",
        f"--columns '{COLUMNS}' --counts": "records=",
        "--format jsonl --shard 1/2 --base64": "merge",
    }.items():
        result = manifest(options, code=2)
        assert word in result.err and not result.raw, options
    assert os.listdir() == ["d"] and os.listdir("d") == ["data"]


NAMES = [
    *["plain.csv", "a,b", "a;b;c;d", "a|b", "a\tb", 'say "hi"', '"', "=1+1", "-", "+x", "@x", "# x", " lead", "trail "],
    *["é ü", "100%25", "a?b#c", "total", "path", "12", "it's", "two\nlines", "cr\rx", "back\\slash", "(x) = y", "*"],
]
HEADINGS = ["File Name", "Größe", "a, b", 'the "one"', "x;y|z", "k,size=1", "# Nr", "Teil (neu)", "MD5", "size", "名前"]
PREFIXES = ["in", "2031/03/", "/srv/in", "./", "s3://bucket/x", "=a b", "d"]
UNFIT = {"sfv": "\n\r\\", "hashdeep": "\n\r"}


def quoted(heading):
    return '"' + heading.replace('"', '""') + '"'


def random_form(rng, form):
    """The options to write with, those to read with, and the algorithm."""
    algorithm = {"sfv": "crc32", "hashdeep": "md5"}.get(form) or rng.choice(["md5", "sha1", "sha256", "sha512"])
    options, reading = ["--format", form, "-a", algorithm], []
    if form in ("csv", "tsv") and rng.random() < 0.8:
        roles = ["path", rng.choice([algorithm, "digest"]), *rng.sample(["size", "folder"], rng.randrange(3))]
        rng.shuffle(roles)
        headings = map(quoted, rng.sample(HEADINGS, 4)) if rng.random() < 0.8 else "1234"
        reading = ["--columns", ",".join(f"{role}={heading}" for role, heading in zip(roles, headings, strict=False))]
    options += ["--delimiter", rng.choice(",;|\t")] * (form == "csv")
    options += ["--base64"] * (form in ("bsd", "csv", "tsv", "jsonl") and rng.random() < 0.4)
    options += ["--crlf"] * (rng.random() < 0.5)
    options += ["--prefix", rng.choice(PREFIXES)] * (rng.random() < 0.5)
    return options + reading, reading, algorithm


def check_with_own_tool(form, options, algorithm, files):
    value = dict(itertools.pairwise(options)).get
    if form in ("csv", "tsv"):
        text = io.StringIO(os.fsdecode(Path("d/list").read_bytes()), newline="")
        rows = list(csv.reader(text, delimiter=value("--delimiter", "\t"), strict=True))
        cells = {cell for row in rows for cell in row}
        encode = in_base64 if "--base64" in options else digest
        assert len(set(map(len, rows))) == 1 and {encode(body, algorithm) for body in files.values()} <= cells
        assert not any(cell.startswith(("=", "-", "@")) for cell in cells)
    elif form == "jsonl":
        assert len([json.loads(line) for line in Path("d/list").read_bytes().splitlines()]) == len(files)
    elif "--prefix" in options:
        return
    elif form == "hashdeep":
        tool("hashdeep", "-a", "-k", "list", "-l", "--", *files, cwd="d")
    elif form == "sfv" or "--base64" in options:
        if not any(set(name) & set("\n\r\\") or name != name.strip() for name in files):  # rhash cannot read those
            tool("rhash", "-c", "list", cwd="d")
    else:
        tool(f"{algorithm}sum", "--strict", "-c", "list", cwd="d")


@pytest.mark.text_only
@pytest.mark.parametrize("seed", range(scale(45, 1800, sanitized=9)))
def test_what_is_written_and_updated_reads_back(seed):
    rng = random.Random(seed)
    form = ["csv", "tsv", "csv", "csv", "gnu", "bsd", "jsonl", "sfv", "hashdeep"][seed % 9]
    options, reading, algorithm = random_form(rng, form)
    names = [name for name in NAMES if form not in UNFIT or not (set(name) & set(UNFIT[form]) or name[-1] == " ")]
    files = {rng.choice(["", "", "", "sub/", "x y,z /", "NA/"]) + name: name * 3 for name in rng.sample(names, 8)}
    sumsight("manifest", write("d", dict(list(files.items())[:5])), *options, "-o", "d/list", code=0)
    assert not sumsight("manifest", write("d", files), *options, "--update", "-o", "d/list", code=0).err
    check_with_own_tool(form, options, algorithm, files)
    damaged = rng.choice(list(files))
    write("d", {damaged: "x" * len(files[damaged].encode())})
    expected = dict.fromkeys(files, "match") | {damaged: "mismatch"}
    assert verify("d", "--sums", "d/list", *reading, code=1).statuses == expected, options


@pytest.mark.text_only
def test_update_follows_the_list_or_refuses():
    write("d", FILES)
    manifest("-a md5 --base64 --crlf --delimiter ';' -o plain")
    manifest("--columns path=Teil,md5=Nachher -o odd"), manifest("--prefix in -o in"), manifest("--prefix d -o own")
    write("d", {"z": "3"})
    manifest("--update -o plain")
    assert Path("plain").read_bytes() == manifest("-a md5 --base64 --crlf --delimiter ';'").raw
    before = {name: Path(name).read_bytes() for name in ("plain", "odd", "in", "own")}
    for options, word in {
        "-o odd": "--columns",
        "-o odd --columns md5=Nachher,path=Teil,size=Bytes": "--columns",
        "-o in": "start with in/",
        "-o own": "start with d/",
        "-o in --prefix out": "this --prefix",
        "-o in --prefix in --crlf": "--crlf",
        "-o plain --delimiter tab": "--delimiter",
    }.items():
        assert word in manifest(f"--update {options}", code=2).err, options
    assert before == {name: Path(name).read_bytes() for name in before}
    manifest("--update -o odd --columns md5=Nachher,path=Teil")
    assert Path("odd").read_bytes() == manifest("--columns path=Teil,md5=Nachher").raw


@pytest.mark.text_only
def test_merge_takes_the_options_for_shards_of_a_manifest():
    write("d", FILES)
    for shard in "12":
        manifest(f"-a md5,crc32c --shard {shard}/2 -o {shard}.jsonl")
    options = "--columns crc32c=C,path=P,md5=M --base64 --crlf --prefix in"
    assert sumsight("merge", "1.jsonl", "2.jsonl", *options.split(), code=0).raw == manifest(options).raw
    verify("d", "--shard", "1/1", "-o", "report")
    assert "shards of a report" in sumsight("merge", "report", "--crlf", code=2).err


def test_a_list_and_its_signature_change_together():
    def pair():
        return Path("d/list.csv").read_bytes(), Path("d/list.csv.asc").read_bytes(), sorted(os.listdir("d"))

    options = f"--columns '{COLUMNS}' --crlf -o d/list.csv"
    write("d", FILES)
    with gpg_home() as home:
        env = {"GNUPGHOME": home}
        manifest(options)
        manifest(f"{options} --sign --update", env=env)  # with no new file
        assert is_signed(home, "d/list.csv")
        write("d", {"new": "3"})
        before = pair()
        assert "gpg was not found" in manifest(f"{options} --sign --force", code=2, env={"PATH": "/none"}).err
        write("bin", {"gpg": "#!/bin/sh\necho partial; echo 'gpg: no secret key' >&2; exit 2"})
        os.chmod("bin/gpg", 0o755)
        failed = manifest(f"{options} --sign --update", code=2, env={"PATH": os.path.abspath("bin")})
        assert "no secret key; nothing was written" in failed.err and pair() == before
        manifest(f"{options} --sign --update", env=env)
        assert is_signed(home, "d/list.csv") and verify("d", code=0).statuses["new"] == "match"
    assert "list.csv.asc was made for the earlier manifest" in manifest("--force -o d/list.csv").err
    os.remove("d/list.csv")
    assert "list.csv.asc already exists" in manifest(f"{options} --sign", code=2).err


@pytest.mark.text_only
def test_a_bags_fields():
    earlier = "Contact-Name: Old\r\n  and long\r\nKept: yes\r\n\tand more\r\nPayload-Oxum:\r\n 9.9\r\n"
    write("d", {"data/a": "1", "bag-info.txt": earlier})
    fields = ["contact-name=Zoë", "Contact-Name: Ann", "Note: see http://x=y\n\nPayload-Oxum: 5.5\rend"]
    words = [f"--bag-info={field}" for field in fields]
    sumsight("manifest", "d", "--format", "bagit", "--crlf", "--force", *words, code=0)
    *lines, date, oxum, end = Path("d/bag-info.txt").read_bytes().decode().split("\r\n")
    given = ["contact-name: Zoë", "Contact-Name: Ann", "Note: see http://x=y", " Payload-Oxum: 5.5", " end"]
    assert lines == ["Kept: yes", "\tand more", *given]
    assert date.startswith("Bagging-Date: ") and (oxum, end) == ("Payload-Oxum: 1.1", "")
    assert set(verify("d", code=0).statuses.values()) == {"match"}


@pytest.mark.text_only
def test_junk_gets_a_note_whose_advice_works():
    junk = [".DS_Store", "sub/._b.txt", "__MACOSX/x", "sub/thumbs.db", "a.csv.part", ".it's[1].Xy12z9", "_temporary/0"]
    result = manifest("-q", write("d", FILES | dict.fromkeys(junk, "")))
    notes = result.err.splitlines()
    assert result.out.count("\n") == 9 and len(notes) == 3
    assert "3 macOS" in notes[0] and "1 Windows" in notes[1] and "3 temporary files" in notes[2]
    clean = manifest(" ".join(note.split(", add ")[1] for note in notes))
    assert (clean.out, clean.err) == (gnu_list(FILES), "")
    shutil.move("d", write("bag", {}) / "data")
    assert "move them out" in manifest("--format bagit", "bag").err
