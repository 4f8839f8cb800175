"""Looking at files without leaving the browser: the viewer, the preview, the pager and the shell."""

import bz2
import gzip
import lzma
import os
import random
import zlib
from pathlib import Path

import pytest
from archives import tar_gz_of, with_list, zip_of
from served import served
from support import SANITIZED, digest, gnu_list, tool, wait_until, write
from terminal import ENTER, ESCAPE, Terminal, control, mouse, pasted

LINES = "".join(f"line {n}\n" for n in range(1, 30001)).encode()
WHOLE, CUT = "the last line has its line end", "the last line has no line end"
WIDE = (160, 30)


def viewing(name, content, **options):
    term = Terminal(write("d", {name: content}), **options)
    return term.is_on(name).shows("1 no checksum").press(ENTER).shows("q close")


def choose(term, name):
    return term.press("/", control("u"), name, ENTER).is_on(name)


def marked(term):
    """The highlighted text of each line of the file's area that has any."""
    cells = term.screen.buffer
    found = (
        "".join(cells[y][x].data for x in range(term.screen.columns) if cells[y][x].reverse)
        for y in range(2, term.screen.lines - 2)
    )
    return [text for text in found if text]


def marks(term, *texts):
    return term.until(lambda: marked(term) == list(texts))


def process_figure(term, file, name):
    return int(Path(f"/proc/{term.process.pid}/{file}").read_text().split(f"{name}:")[1].split()[0])


def script(name, body):
    path = write(".", {name: f"#!/bin/sh\n{body}\n"}) / name
    path.chmod(0o755)
    return str(path.absolute())


def test_text_scrolls_searches_and_has_its_verdict():
    files = {"a.txt": LINES}
    with Terminal(write("d", files | {"SHA256SUMS": gnu_list({"a.txt": "other"})})) as term:
        term.says("a.txt", "mismatch").press(ENTER).shows("   1 line 1\n", "differs from SHA256SUMS")
        assert term.lines[0].split() == ["a.txt", "mismatch"]
        term.press("jjk", " ", mouse(65, 5)).until(lambda: term.lines[2] == "  25 line 25")
        term.press("G").shows("30000 line 30000", WHOLE, "100%").press("g").shows(" 1 line 1\n")
        marks(term.press("/", "E 2999", ENTER).shows("not found below").press("/", "e 2999", ENTER), "e 2999")
        term.shows("line 2999\n").press("n").shows("line 29990\n").press("N").shows("line 2999\n")
        marks(term.press(":", "12,345", ENTER), "line 12345").press(":", "30001", ENTER).shows("No such line")
        term.press("t").shows("6c 69 6e 65 20").press(":", "0x5", ENTER)
        marks(term, "311").press(pasted("q")).shows("press / first")
        term.press("?", "match").shows("next match").press(ESCAPE).hides("next match")
        term.press("q").is_on("a.txt")
        assert term.quit() == 1


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_and_their_ends(suffix):
    packers = {"gz": gzip.compress, "bz2": lambda data: bz2.compress(data, 1), "xz": lzma.compress}
    packed = packers.get(suffix, lambda data: tool("zstd", "-c", input=data))(LINES[:-3])
    with Terminal(write("d", {f"a.{suffix}": packed, f"b.{suffix}": packed[:-3]})) as term:
        term.is_on(f"a.{suffix}").shows("2 no checksum")
        term.press(ENTER).shows("line 1\n").press("G").shows("30000 line 300\n", CUT)
        term.press("r").shows(f"00000000 {packed[:4].hex(' ')}", "as stored").press("r").shows("line 1\n")
        term.press("q", "j", ENTER, "G").shows("BROKEN after", " bytes unpacked: ", "stream stops early")
        term.press("/", "absent", ENTER).shows("in the part of the file that can be read")


def test_a_count_of_decoded_bytes_is_not_given_as_the_size():
    with viewing("a.txt", "one\n".encode("utf-16")) as term:
        term.shows("End of file, after 4 bytes as UTF-8;")


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_a_table_keeps_its_header_and_every_row(separator, encoding):
    rows = ["id|name|note"] + [f'{n}|名 {n}|"one\ntwo"' for n in range(500)]
    rows += ["short|row", "long|row|with|more", 'stray|"quote|x', "after|it|y", 'cut|row|"he']
    with viewing("t.csv", "\r\n".join(rows).replace("|", separator).encode(encoding)) as term:
        term.shows("one\\ntwo").press("G").shows(CUT, "499", "2 fields, not 3", "more", "stray", "after", "cut")
        assert [name.strip() for name in term.lines[2].split("│")[1:]] == ["id", "name", "note"]
        assert "quote is not closed" in term.lines[-4]


def test_titles_and_a_wide_table():
    header = ",".join(f"column_{n}" for n in range(40))
    with viewing("t.csv", f"Sales report\n\n{header}\n" + (header.replace("column", "value") + "\n") * 50) as term:
        term.shows("Sales report", "value_0").until(lambda: "column_0" in term.lines[2])
        term.press("l").hides("column_0").press("$").shows("column_39").press("h").hides("value_39")
        marks(term.press("0", "/", "value_22", ENTER), "value_22").press("t").shows("value_0,value_1")


def test_json_lines_show_values_as_they_are_written():
    rows = '{"id": 123456789012345678901, "v": 0.10, "s": "\\u00e9,}"}\n{"s": [1, {"a": 2}], "late": null}\n{"id": 3'
    with viewing("t.jsonl", rows) as term:
        term.shows("123456789012345678901 │ 0.10 │ é,}", '[1, {"a": 2}] │ null', '3!{"id": 3', CUT)
        assert term.lines[2].replace("│", " ").split() == ["id", "v", "s", "late"]


@pytest.mark.parametrize(("language", "wide"), [("C.UTF-8", "名"), ("C", "\\u540d")])
def test_content_is_escaped(language, wide):
    content = "\x1b]0;title\x07\u202e名\x9b".encode() + b"\xff end\n"
    with viewing("t", content + b"plain text\n" * 9, env={"LANG": language}) as term:
        term.shows(f"\\x1b]0;title\\x07\\u202e{wide}\\u009b\\xff end")
        assert b"\x1b]0;" not in term.raw


def test_a_huge_file_opens_and_ends_at_once():
    with (write("d", {"huge": "text, and then no line end " * 200}) / "huge").open("r+b") as huge:
        huge.seek(100 << 30)
        huge.write(b"the end")
    with Terminal("d") as term:
        term.shows("left").press("P", ENTER).shows("text, and then").press("G").shows("the end", CUT)
        term.press("b", "b").hides("the end").press("g", "/", "absent", ENTER).shows("Searching: ", "of 100.0 GiB")
        term.press(ESCAPE).shows("Cancelled", "text, and then").press("t", "G").shows("1900000000 74 68 65")
        assert SANITIZED or process_figure(term, "status", "VmHWM") < 150_000


def test_unpacking_is_cancelled_and_not_repeated_for_each_key():
    piece = random.Random(1).randbytes(500_000).hex("\n", 32).encode() + b"\n"
    packed, endless = gzip.compress(piece, 1), bz2.compress(b"line\n" + bytes(40 << 20))
    with Terminal(write("d", {"a.gz": packed * 24 + gzip.compress(b"trailer\n"), "b.bz2": endless * 5000})) as term:
        term.is_on("a.gz").shows("2 no checksum").press(ENTER, "G").shows("trailer", WHOLE)
        before, top = process_figure(term, "io", "rchar"), int(term.lines[2].split()[0])
        for page in range(1, 11):
            term.press("b").shows(f"{top - 20 * page} ")
        assert process_figure(term, "io", "rchar") - before < len(packed)
        term.press("q", "j", ENTER).shows("1 line").press("G").shows("Unpacking: ", "Esc cancels")
        term.press(ESCAPE).shows("Cancelled", "1 line").press(ESCAPE).is_on("b.bz2")


def test_what_is_no_file_of_the_delivery_is_not_read():
    write("d", {"SHA256SUMS": gnu_list({"gone": "x"})})
    write(".", {"secret": "private words"})
    os.symlink("../secret", "d/link")
    os.mkfifo("d/pipe")
    with Terminal("d", size=WIDE) as term:
        term.shows("NOT good")
        for name in ("gone", "link", "pipe"):
            choose(term, name).press(ENTER).shows("Details").press("x", "|").shows("no file to read")
        assert b"private words" not in term.raw


def test_a_file_that_changes_says_so():
    with viewing("t", LINES) as term:
        term.shows("line 1\n")
        write("d", {"t": LINES + b"more\n"})
        term.press("G").shows("changed while it was being read")


def test_members_of_archives():
    damaged = bytearray(zip_of({"m.txt": "the member's text\n"}, method=0))
    damaged[damaged.index(b"text")] ^= 0x20
    files = {"a.tar.gz": tar_gz_of(with_list({"m.txt": LINES})), "b.zip": zip_of({"m.gz": gzip.compress(LINES)})}
    with Terminal(write("d", files | {"c.zip": bytes(damaged)}), size=WIDE) as term:
        term.shows("3 no checksum", "An archive").press(ENTER).says("m.txt", "match").shows("has to be unpacked")
        term.press(ENTER, "G").shows("line 30000", WHOLE).press("V")
        marks(term, f"{digest(LINES)}  m.txt").press("!").shows("needs a local folder").press("q", "h")
        term.is_on("a.tar.gz").press("j", ENTER).is_on("m.gz").shows("line 1\n").press(ENTER, "G").shows("line 30000")
        term.press("q", "h").is_on("b.zip").press("j", ENTER).is_on("m.txt").press(ENTER)
        term.shows("q close", "the member's Text", "BROKEN", "CRC")


def test_joined_parts():
    packed = gzip.compress(LINES)
    parts = {"t.gz.001": packed[:9000], "t.gz.002": packed[9000:], "z.sha256": gnu_list({"t.gz": packed})}
    with Terminal(write("d", parts)) as term:
        term.says("t.gz.001", "match").press(ENTER, "G").shows("stops early", "J joined")
        term.press("J", "G").shows("the other parts of t.gz", "line 30000", WHOLE)


@pytest.mark.parametrize("protocol", ["sftp", "ftp"])
def test_a_server_sends_only_what_is_looked_at(protocol):
    content = b"first\n" + LINES * 120 + b"last"
    with served(protocol) as server:
        server.put({"big.txt": content})
        with Terminal(server.url, *server.options, size=WIDE) as term:
            term.is_on("big.txt").shows("Nothing is downloaded for a preview")
            assert server.relay.received < 60_000
            term.press(ENTER).shows("1 first").press("G").shows("line 30000", "last\n", CUT)
            # FTP has no way to ask for a part, so its server sends until the network's buffers are full.
            assert protocol == "ftp" or server.relay.received < 1_000_000


def test_a_stalled_file_leaves_the_keys_working(mount):
    with Terminal(mount(write("d", {"a-hangs-read": "late words", "b": "other words"})), size=WIDE) as term:
        try:
            term.is_on("a-hangs-read").press(ENTER).shows("Reading", "Esc cancels").press(ESCAPE).hides("q close")
            term.press("|").shows("any key cancels").press("j").shows("other words")
            term.press("k", ENTER).shows("Reading")
        finally:
            write(".", {"wake": ""})
        term.shows("late words")


def test_the_preview_follows_the_cursor():
    files = {f"f{n}.csv": f"name,n\nrow of {n},1\n" for n in range(300)}
    with Terminal(write("d", files), size=WIDE) as term:
        term.shows("row of 0").press("j" * 250).shows("row of 250").press("z").hides("row of")
        term.press("z").shows("row of 250").resize(100, 30)
        term.hides("row of").press("z").shows("at least 140 columns")


def test_the_list_at_the_cited_line():
    files = {f"f{n}": str(n) for n in range(200)}
    lines = gnu_list(files | {"gone": "x"}, "md5").splitlines()
    document = f'[\n{{"path": "doc", "md5": "{digest("x", "md5")}"}}\n]'
    lists = {
        "MD5SUMS": "\r\n".join(lines).encode("utf-16"),
        "bad.md5": f"{lines[0]}\nabc  f1\n",
        "manifest.json": document,
    }
    write(".", {"mail.txt": f"\n{gnu_list({'given': 'x'}, 'md5')}"})
    with Terminal(write("d", files | lists | {"f150": "!", "doc": "y", "given": "y"})) as term:
        term.shows("NOT good")
        for name, line in [("f150", lines[150]), ("gone", lines[200]), ("bad.md5", "abc  f1"), ("doc", "doc")]:
            marks(choose(term, name).press("V"), line).press("q")
        choose(term, "given").press("V").shows("No checksum file lists")
        term.press("c", os.path.abspath("mail.txt"), ENTER).says("given", "mismatch")
        marks(choose(term, "given").press("V"), f"{digest('x', 'md5')}  given")


def test_a_resent_file_is_shown_in_place_of_the_original():
    write("resend", {"a.txt": "sent again\n"})
    folder = write("d", {"a.txt": "damaged\n", "SHA256SUMS": gnu_list({"a.txt": "sent again\n"})})
    with Terminal(folder, "--resend", "resend") as term:
        term.says("a.txt", "match").press(ENTER).shows("1 sent again")


def test_both_sides_of_a_comparison():
    other = LINES.replace(b"line 20000", b"line 2x000")
    source = {"bin": b"\0\1\2", "cut": LINES, "ends": "a\nb\n", "gone": "only here", "text": LINES}
    copy = {"bin": b"\0\1\3", "cut": LINES[:14], "ends": "a\r\nb\r\n", "text": other}
    source |= {"same.gz": gzip.compress(LINES, mtime=1), "t.gz": gzip.compress(LINES)}
    copy |= {"same.gz": gzip.compress(LINES, mtime=2), "t.gz": zlib.compress(other, wbits=31)}
    with Terminal(write("copied", copy)) as term:
        term.shows("no checksum").press("C", str(write("source", source).absolute()), ENTER).shows("6 mismatch")
        for name, said, *sides in [
            ("text", "line 20,000", "x", "0"),
            ("t.gz", "of the unpacked content", "x", "0"),
            ("same.gz", "same content", "02.", "01."),
            ("bin", "at offset 2.", "03.", "02."),
            ("ends", "line 1, offset 1", "\\r", "\\n"),
            ("cut", "line 3", f"End of file, after 14 bytes; {WHOLE}", "l"),
        ]:
            marks(choose(term, name).press("V").shows(said, "copy:", "source:"), *sides).press("q")
        choose(term, "gone").press("V").shows("only here", "in the source")


def test_the_pager_gets_the_content_and_never_the_name():
    name = "$(touch hit); `touch hit`"
    files = {name: LINES, "a.gz": gzip.compress(LINES), "b.gz": gzip.compress(LINES)[:-20]}
    with Terminal(write("d", files), env={"PAGER": "cat > got; mv got done"}) as term:
        term.shows("3 no checksum")
        for chosen in (name, "a.gz"):
            choose(term, chosen).press("|")
            wait_until(Path("done").exists)
            assert Path("done").read_bytes() == LINES
            os.remove("done")
            term.until(lambda: term.raw.rfind(b"?1049h") > term.raw.rfind(b"?1049l") > 0).hides("any key")
            term.raw = b""
        choose(term, "b.gz").press(ENTER).shows("line 1\n").press("|").shows("did not get all", "stops early", "line 1")
    assert not list(Path().rglob("hit"))


@pytest.mark.parametrize(("pager", "said"), [("head -c 1", "q close"), ("no-such-pager", "check $PAGER")])
def test_a_pager_that_leaves_early(pager, said):
    with viewing("t.gz", gzip.compress(LINES), env={"PAGER": pager}) as term:
        term.press("|").until(lambda: term.raw.count(b"?1049h") == 2).shows(said).press("G").shows("line 30000")
        assert term.press("q").quit() == 3


def test_a_shell_survives_interruption_while_hashing_goes_on():
    folder = write("d", {"it's a $(folder)/f": "x"}).absolute()
    with (folder / "it's a $(folder)/huge").open("wb") as huge:
        huge.truncate(1 << 40)
    shell = script("shell", 'stty -echo; echo "inside ${PWD##*/}"; read -r line')
    with Terminal(folder, env={"SHELL": shell}) as term:
        term.shows("left").press(ENTER).is_on("f").press("!").shows("inside it's a $(folder)")
        before = process_figure(term, "io", "rchar")
        wait_until(lambda: process_figure(term, "io", "rchar") > before + (16 << 20))
        term.press(control("c")).until(lambda: term.raw.count(b"?1049h") == 2).hides("inside").is_on("f")
        assert term.press("j").is_on("huge").quit() == 3
