"""Text that other programs save, and that people write: sound, damaged, and data that only looks like it."""

import gzip
import random

import pytest
from layouts import SIGNATURE, File
from support import tool, verify, write
from text_deliveries import ABSENT, DAMAGED, ON_DISK, SOUND, THREE, VERDICTS, Run, each

pytestmark = pytest.mark.text_only


def crc32c(file):
    return file.reflected_crc(0x82F63B78, 32)


def gsutil_long(file, more=""):
    return (
        f"gs://tides/2031/{file.path}:\n    Creation time:          Sun, 05 Jan 2031 08:00:00 GMT\n"
        f"    Content-Length:         {file.size}\n    Content-Type:           text/plain\n{more}"
        f"    Metadata:               \n        md5:                {ABSENT.sha1[:32]}\n"
        f"    Hash (crc32c):          {crc32c(file)}\n    Hash (md5):             {file.b64('md5')}\n"
        '    ETag:                   CJjw8vLr9YEDEAE=\n    ACL:                    [\n  {\n    "entity": "allUsers",\n'
        '    "role": "READER"\n  }\n]\n'
    )


def script(rows, code=""):
    mark = "EOF--dataset.file.url.chksum_type.chksum"
    return (
        f"#!/bin/bash\n# ESG Federation download script\ncat <<HELP\nUsage: see notes.txt\nHELP\n{code}"
        f'download_files="$(cat <<{mark}\n{rows}{mark}\n)"\nwget -O out.tmp "$url" | sha256sum\n'
    )


def delivery_record(spec, files=THREE, count=3):
    block = (
        "  OBJECT = FILE_SPEC;\n    DIRECTORY_ID = /out/tides;\n    FILE_ID = {f.path};\n    FILE_SIZE = {f.size};\n"
    )
    return (
        f"ORIGINATING_SYSTEM = TIDES;\nTOTAL_FILE_COUNT = {count};\nOBJECT = FILE_GROUP;\n"
        "  NODE_NAME = ftp.tides.invalid;\n"
        + each(block + spec + "  END_OBJECT = FILE_SPEC;\n", files)
        + "END_OBJECT = FILE_GROUP;\n"
    )


def labels(body):
    head = 'PDS_VERSION_ID = PDS3\r\n/* A label; it\'s = detached */\r\nNOTE = "Two lines,\r\nEND\r\nof text"\r\n'
    return {f.path.replace(".dat", ".lbl"): head + body.format(f=f).replace("\n", "\r\n") + "END\r\n" for f in THREE}


def seven_zip(files=THREE, count=3):
    rule = f"{'-' * 8} {'-' * 13}  {'-' * 12}\n"
    rows = each("{f.crc32} {f.size:13}  {f.path}\n", files)
    head = f"\n7-Zip [64] 16.02\n\nScanning\n\nCRC32             Size  Name\n{rule}"
    return f"{head}{rows}{rule}0A1B2C3D          1234  \n\nFiles: {count}\n"


ROW = "'{f.path}' 'https://node.invalid/v1/{f.path}' 'SHA256' '{f.sha256}'\n"
MD5_SPEC = '    FILE_CKSUM_TYPE = MD5;\n    FILE_CKSUM_VALUE = "{f.md5}";\n'
LISTS = {
    "gsutil-hex": {"out.txt": each("Hashes [hex] for {f.path}:\n\tHash (md5):\t\t{f.md5}\n")},
    "gsutil-crc": {
        "out.txt": "".join(f"Hashes [base64] for {f.path}:\n\tHash (crc32c):\t\t{crc32c(f)}\n" for f in THREE)
    },
    "gsutil-ls": {"ls.txt": "".join(map(gsutil_long, THREE)) + "TOTAL: 3 objects, 2000 bytes (1.95 KiB)\n"},
    "gcloud-ls": {
        "ls.txt": "gs://tides/2031/:\n"
        + "".join(
            f"gs://tides/2031/{f.path}:\n  Content-Length: {f.size}\n  Hash (CRC32C):  {crc32c(f)}\n" for f in THREE
        )
    },
    "gcloud-hash": {
        "out.txt": "".join(
            f"---\ncrc32c_hash: {crc32c(f)}\ndigest_format: base64\nmd5_hash: {f.b64('md5')}\nurl: {f.path}\n"
            for f in THREE
        )
    },
    "7z": {"out.txt": seven_zip()},
    "script": {"wget-1.sh": script(each(ROW))},
    "script-late": {"get.sh": script(each(ROW), "echo 'a long script' >>log.txt\n" * 3000)},
    "registry": {"registry.txt": "# made by pooch\n" + each("{f.path} md5:{f.md5}\n")},
    "registry-links": {"registry.txt": each("'{f.path}' sha1:{f.sha1} https://d.invalid/get?a=1,2&f={f.name}\n")},
    "registry-plain": {"registry.txt": each("{f.path} {f.sha256} https://d.invalid/{f.name}\n")},
    "exactfile": {
        "sums.exf": "; Made by ExactFile\r\n\r\n" + each("{f.crc32} ?CRC32*{f.path}\r\n") + "; 3 files hashed.\r\n"
    },
    "plain-pairs": {"notes.txt": each("{f.path}\n{f.sha256}\n")},
    "bullets": {"hashes.txt": "SHA256 hashes\n\n" + each("- {f.path}\n  - {f.sha256}\n")},
    "labels": {
        "notes.txt": each("{f.path} (2 KB)\n    A build for the shore\n    MD5: {f.md5}\n    SHA-1 {f.sha1}\n\n")
    },
    "markdown": {
        "RELEASE.md": "# Release 3\n\n## Downloads\n\n"
        + each("### [{f.path}](https://d.invalid/{f.path})\n\n**SHA-256:**\n\n```\n{f.sha256}\n```\n\n")
    },
    "markdown-keys": {"NOTES.md": each("* **File:** `{f.path}`\n* **Size:** {f.size} bytes\n* **MD5:** `{f.md5}`\n\n")},
    "described": {
        "README.md": "A line about the tides.\n" * 30 + each("## {f.path}\n\nFor the shore.\n\n{f.sha256}\n\n")
    },
    "phrases": {"CHECKSUMS": each("Checksums for {f.path}:\n{f.size} bytes\n{f.sha256}\n\n")},
    "done-from-pipe": {f"{f.path}.complete": f"{f.md5}  -\n" for f in THREE},
    "sections": {"CHECKSUMS": each("[{f.path}]\nsize={f.size}\nsha256={f.sha256}\n")},
    "record": {"t.PDR": delivery_record(MD5_SPEC)},
    "record-cksum": {"t.txt": delivery_record("    FILE_CKSUM_VALUE={f.cksum}; FILE_CKSUM_TYPE=CKSUM;\n")},
    "statements": {"sent.txt": each('FILE_NAME = "{f.path}";\nFILE_SIZE = {f.size};\nMD5 = {f.md5};\n\n')},
    "label": labels(
        '^TABLE = "{f.path}"\nMD5_CHECKSUM = "{f.md5}"\nOBJECT = TABLE\n  ^STRUCTURE = "T.FMT"\nEND_OBJECT\n'
    ),
    "label-object": labels(
        '^IMAGE = ("{f.path}", 1)\nOBJECT = IMAGE\n  CHECKSUM = 12345678\n  MD5_CHECKSUM =\n'
        '    "{f.md5}"\nEND_OBJECT = IMAGE\n'
    ),
    "label-file": labels('OBJECT = FILE\n  FILE_NAME = "{f.path}"\n  MD5_CHECKSUM = "{f.md5}"\nEND_OBJECT = FILE\n'),
    "commander": {
        f.path.replace(".dat", ".crc"): f"filename=?\r\nfilenameutf8={f.path}\r\nsize={f.size}\r\ncrc32={f.crc32}\r\n"
        for f in THREE
    },
    "mtree": {
        "spec": "#mtree\n/set type=file uid=0\n" + each("./{f.path} size={f.size} \\\n    sha256digest={f.sha256}\n")
    },
    "mtree-cksum": {"set.mtree.gz": gzip.compress(each("{f.path} cksum={f.cksum}\n").encode())},
    "done": {f"{f.path}.done": f"{f.sha256}\n" for f in THREE},
    "ok-labelled": {f"{f.path}.ok": f"MD5={f.md5}\n" for f in THREE},
    "quoted": {
        "mail.txt": "Thanks!\n\nOn Monday, Ana wrote:\n> Hello,\n>\n"
        + each("> {f.md5}  {f.path}\n")
        + ">\n> Best,\n> Ana\n"
    },
    "quoted-twice": {"SHA256SUMS": each("> > SHA256 ({f.path}) = {f.sha256}\r\n")},
    "quoted-crcs": {"set.sfv": each("> {f.path} {f.crc32}\n")},
    "signature": {"MD5SUMS": each("{f.md5}  {f.path}\n"), "MD5SUMS.asc": "\r\n" + SIGNATURE},
}


def test_each_layout_shows_a_sound_a_damaged_and_an_absent_file():
    run = Run({name: ON_DISK | lists for name, lists in LISTS.items()})
    run.expect(dict.fromkeys(LISTS, VERDICTS))
    assert {name: run.unused(name) for name in LISTS if run.unused(name)} == {}


BOTH = (SOUND, DAMAGED)
INTACT = {file.path: file.body for file in BOTH}
BROKEN = {
    "lost-digest": (
        "hashes.txt",
        f"- {SOUND.path}\n  - {SOUND.md5}\n- {ABSENT.path}\n- {DAMAGED.path}\n  - {DAMAGED.md5}\n",
        "line 3",
    ),
    "lost-name": (
        "hashes.txt",
        each("{f.path}\n{f.md5}\n", BOTH) + ABSENT.md5 + "\n",
        "line 5: the digest has no file name",
    ),
    "short-digest": (
        "hashes.txt",
        each("{f.path}\n MD5: {f.md5}\n", BOTH) + f"west.dat\n MD5: {ABSENT.md5[1:]}\n",
        "31 digits",
    ),
    "ls-lost-object": (
        "ls.txt",
        "".join(map(gsutil_long, BOTH)) + "TOTAL: 3 objects, 9 bytes (9 B)\n",
        "total of 3 files",
    ),
    "gsutil-cut": (
        "out.txt",
        each("Hashes [hex] for {f.path}:\n Hash (md5): {f.md5}\n", BOTH) + "Hashes [he",
        "line 5",
    ),
    "sfv-hash-name": ("a.sfv", each("{f.path} {f.crc32}\n", BOTH) + "#1 west.dat 1234ABC\n", "#1 west.dat"),
    "7z-lost-row": ("out.txt", seven_zip(BOTH), "total of 3 files"),
    "7z-cut": ("out.txt", seven_zip(BOTH).rpartition("\n-------- ")[0], "cut short"),
    "7z-warning": ("out.txt", seven_zip(BOTH, 2) + "WARNING: Cannot open 1 file\n", "could not read"),
    "script-cut": ("wget.sh", script(each(ROW, BOTH)).rpartition("\nEOF")[0], "stops in the middle"),
    "script-row": ("wget.sh", script(each(ROW, BOTH) + "'west.dat' 'https://node.inv\n"), "line 9"),
    "record-lost-file": ("t.PDR", delivery_record(MD5_SPEC, BOTH), "total of 3 files"),
    "record-cut": ("t.PDR", delivery_record(MD5_SPEC, BOTH, 2).rpartition("END_OBJECT")[0], "cut short"),
    "mtree-cut": ("a.mtree", each("{f.path} md5={f.md5}\n", BOTH) + "west.dat size=3 \\\n", "stops in the middle"),
    "mtree-blank": ("a.mtree", each("{f.path} md5={f.md5}\n", BOTH) + "west end.dat size=3\n", "not a keyword"),
    "exactfile-gost": ("a.exf", each("{f.md5} ?MD5*{f.path}\n", BOTH) + f"{ABSENT.sha256} ?GOST*west.dat\n", "GOST"),
    "registry-short": ("SUMS", each("{f.path} md5:{f.md5}\n", BOTH) + f"west.dat md5:{ABSENT.md5[2:]}\n", "30 digits"),
}


def test_a_damaged_list_is_an_error_and_its_other_entries_count():
    run = Run({name: INTACT | {path: text} for name, (path, text, _) in BROKEN.items()})
    sound = dict.fromkeys(INTACT, "match")
    run.expect({name: sound | {path: "error"} for name, (path, _, _) in BROKEN.items()})
    for name, (path, _, words) in BROKEN.items():
        assert words in run.files(name)[path]["reason"], name


DATA = {
    "install.sh": f"#!/bin/sh\nwget https://d.invalid/north.dat\ncat <<EOF\nbuilt from {ABSENT.sha1}\nEOF\n",
    "attached.img": (
        f'PDS_VERSION_ID = PDS3\n^IMAGE = 3\nOBJECT = IMAGE\nMD5_CHECKSUM = "{ABSENT.md5}"\nEND_OBJECT\nEND\n'
    ),
    "plain.lbl": 'PDS_VERSION_ID = PDS3\n^TABLE = "north.dat"\nOBJECT = TABLE\nROWS = 3\nEND_OBJECT\nEND\n',
    "scene.met": f'GROUP = SCENE\n  NAME = "shore"\n  HASH = "{ABSENT.md5}"\nEND_GROUP = SCENE\nEND\n',
    "users.txt": f"ana\n{SOUND.md5}\nbo\n{ABSENT.md5}\n",
    "folders.txt": "#mtree\n. type=dir\nbin type=dir\n..\n",
    "bucket.txt": "gs://tides/2031/:\ngs://tides/2031/north.dat\n",
    "help.txt": f"To list an object, type its name.\n\ngs://tides/gone.dat:\n  Hash (md5): {ABSENT.md5}\n",
    "reads.fa": f">north.dat {SOUND.md5}\nACGT\n",
    "changes.txt": f"1c1\n< {ABSENT.md5}  north.dat\n---\n> {SOUND.md5}  north.dat\n",
    "north.dat.meta": f"guid: {ABSENT.md5}\n",
    "step.done": f"{ABSENT.md5}\n",
    "._north.crc": b"\0\5\x16\7\0\2\0\0Mac OS X",
}


def test_data_that_looks_like_these_stays_data():
    run = Run({f"case{index}": INTACT | {path: text} for index, (path, text) in enumerate(DATA.items())})
    run.expect({f"case{index}": dict.fromkeys([*INTACT, path], "unlisted") for index, path in enumerate(DATA)})
    assert run.result.notices == {}


def test_limits():
    lists = {
        "deep.mtree": ("folder type=dir\n" * 3000, "limit of 64 times"),
        "long.mtree": ("a.dat \\\n" + "uid=0 \\\n" * 200_000, "limit of 1 MiB"),
        "deep.manifest": ("TOTAL_FILE_COUNT = 1;\n" + "OBJECT = A;\n" * 300, "limit of 256 levels"),
        "many.manifest": ("TOTAL_FILE_COUNT = 1;\nOBJECT = A;\n" + "A=1;" * 200_000, "limit of 200,000"),
        "wide.manifest": ("PDS_VERSION_ID = PDS3\n" + "A = 1\n" * 2000, "limit of 2,000"),
    }
    files = verify(write("d", {name: text for name, (text, _) in lists.items()}), code=2).files
    assert [name for name, (_, words) in lists.items() if words not in files[name]["reason"]] == []


def test_digests_above_their_names_are_not_paired_with_the_names_before():
    run = Run(
        {
            "plain": INTACT | {"MD5SUMS": each("{f.md5}\n{f.path}\n", BOTH)},
            "titled": INTACT | {"MD5SUMS": "all.zip\n\n" + each("{f.md5}\n{f.path}\n\n", BOTH)},
        }
    )
    run.expect(dict.fromkeys(["plain", "titled"], dict.fromkeys(INTACT, "unlisted") | {"MD5SUMS": "error"}))


def test_a_digest_of_other_bytes_is_a_notice():
    part = (
        '^HEADER = ("north.dat", 1)\n^IMAGE = ("north.dat", 3)\nOBJECT = IMAGE\n'
        f'MD5_CHECKSUM = "{ABSENT.md5}"\nEND_OBJECT\n'
    )
    served = gsutil_long(File(SOUND.path, gzip.compress(SOUND.body)), "    Content-Encoding:       gzip\n")
    lists = {
        "object": {"north.lbl": f"PDS_VERSION_ID = PDS3\n{part}END\n"},
        "transcoded": {"ls.txt": served},
        "id": {"north.dat.done": ABSENT.md5},
    }
    run = Run({name: {SOUND.path: SOUND.body} | files for name, files in lists.items()})
    run.expect(dict.fromkeys(lists, {SOUND.path: "unlisted"}))
    assert all(run.unused(name) for name in lists)


def test_markers_that_hold_ids_raise_no_alarm_beside_a_real_list():
    markers = {f"{file.path}.done": ABSENT.sha1 for file in BOTH}
    result = verify(write("d", INTACT | markers | {"MD5SUMS": each("{f.md5}  {f.path}\n", BOTH)}), code=0)
    assert result.notices == {"unused": sorted(INTACT)}


@pytest.mark.parametrize("sound", ["a.dat", "z.dat"])
def test_one_marker_that_agrees_bears_out_the_others_in_any_order(sound):
    files = {f"m{index:02}.dat": "damaged" for index in range(40)} | {sound: SOUND.body}
    result = verify(write("d", files | {f"{name}.trg": SOUND.md5 for name in files}), "-j", "1", code=1)
    assert (result.statuses, result.notices) == (dict.fromkeys(files, "mismatch") | {sound: "match"}, {})


def test_mtree_with_relative_names_defaults_and_escapes():
    odd = File("sub dir/caf\N{LATIN SMALL LETTER E WITH ACUTE} #1.dat", b"odd")
    spec = (
        f"#\t   user: ana\n\n/set type=file md5={SOUND.md5} nlink=1\n.  type=dir\n    north.dat size={SOUND.size}\n"
        "/unset md5\n# ./sub dir\nsub\\sdir type=dir\n    caf\\303\\M-)\\040\\#1.dat \\\n"
        f"        sha1digest={odd.sha1}\n"
        f"    extra.dat optional md5={ABSENT.md5}\n    inner type=dir\n    ..\n    latest type=link link=x\n..\n"
        f"    south.dat sha512={DAMAGED.sha512}\n    sized.dat size=4\n./sub\\040dir/west.dat md5={ABSENT.md5}\n..\n"
    )
    result = verify(write("d", ON_DISK | {"spec": spec, odd.path: odd.body, "sized.dat": "12345"}), code=1)
    assert result.statuses == {
        "north.dat": "match",
        odd.path: "match",
        "south.dat": "mismatch",
        "sized.dat": "mismatch",
        "sub dir/latest": "missing",
        "sub dir/west.dat": "missing",
    }
    assert result.notices == {"unused": ["sub dir/extra.dat", "sub dir/inner"]}


def test_what_7z_prints():
    files = INTACT | {"sub/a b.bin": b"\0\1", "sub/empty": b""}
    options = {"default": [], "all": ["-scrc*"], "crc64": ["-scrcCRC64"], "bare": ["-scrcSHA256", "-ba"]}
    lists = {
        name: {"out.txt": tool("7zz", "h", *words, ".", cwd=write("source", files))} for name, words in options.items()
    }
    run = Run({name: files | ON_DISK | lists[name] for name in options})
    run.expect(dict.fromkeys(options, dict.fromkeys(files, "match") | {DAMAGED.path: "mismatch"}))


HASH_FIRST = [File("#recycle/a.txt", b"one"), File("#1 Take.wav", b"two"), File("#recycle/README", b"three")]
NAME_FIRST = {
    "set.sfv": "{f.path} {f.crc32}\n",
    "MD5SUMS": "{f.path}  {f.md5}\n",
    "SUMS": "{f.path}  {f.crc32}  {f.md5}  {f.sha1}\n",
    "registry.txt": "{f.path} sha256:{f.sha256} https://d.invalid/x\n",
    "hashes.txt": "{f.path}\n  {f.sha256}\n",
}


def test_a_name_may_start_like_a_comment():
    comments = f"# made by sums.sh\n#made by sums.sh\n#commit {ABSENT.sha1}\n"
    disk = {SOUND.path: SOUND.body} | {file.path: b"other" for file in HASH_FIRST}
    lists = {name: {name: each(line, [SOUND, *HASH_FIRST])} for name, line in NAME_FIRST.items()}
    lists["comments"] = {"MD5SUMS": comments + each("{f.md5}  {f.path}\n", [SOUND, *HASH_FIRST]) + comments}
    run = Run({name: disk | files for name, files in lists.items()})
    run.expect(dict.fromkeys(lists, dict.fromkeys(disk, "mismatch") | {SOUND.path: "match"}))
    assert run.result.notices == {}


def test_a_list_of_names_alone_shows_what_is_missing():
    disk = {"a.csv": "1", "#1 Take.wav": "2", "sub/two words.csv": "3", f"day=5/{SOUND.md5}.csv": "4"}
    text = "".join(f"{name}\n" for name in disk) + "# a comment\nsub/lost.csv\nsub/lost too.csv\n"
    run = Run({name: disk | {name: text} for name in ("manifest.txt", "filelist.txt")})
    verdicts = dict.fromkeys(disk, "unlisted") | dict.fromkeys(["sub/lost.csv", "sub/lost too.csv"], "missing")
    run.expect(dict.fromkeys(["manifest.txt", "filelist.txt"], verdicts))


def test_a_list_that_lost_a_line_or_its_end_never_makes_a_damaged_file_match():
    chance = random.Random(16)
    deliveries = {}
    for name, lists in LISTS.items():
        for attempt in range(4):
            path = chance.choice(sorted(lists))
            lines = lists[path].splitlines(keepends=True)
            at = chance.randrange(len(lines))
            kept = lines[:at] + (lines[at + 1 :] if attempt % 2 else [lines[at][: chance.randrange(len(lines[at]))]])
            deliveries[f"{name}-{attempt}"] = ON_DISK | lists | {path: lists[path][:0].join(kept)}
    run = Run(deliveries)
    assert [name for name in deliveries if run.statuses(name)[DAMAGED.path] == "match"] == []
