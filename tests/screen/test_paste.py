"""A list or a mail that is pasted into the browser."""

import os
import threading

import pytest
from support import digest, gnu_list, scale, tool, write
from terminal import ENTER, ESCAPE, Terminal, pasted

FILES = {"east.csv": "1", "west coast.csv": "2", "north.csv": "3"}
A, B, C = (digest(content) for content in FILES.values())
LONG = digest("1", "sha512")
GREETING = "From: Ann <ann@acme.example>\nMessage-ID: <5f2b9c1e77aa40d1b3c4d5e6f7a8b9c0@acme.example>\n\nHi Bob,\n\n"
GREETING += "Here are the checksums for March:\n"
CLOSING = "Thanks,\nAnn\n-- \nAnn Lee\nAcme Data, Inc.\nwww.acme.example | +1 555 0100\n"
BODIES = {
    "coreutils": gnu_list(FILES),
    "bsd": f"SHA256 (east.csv) = {A}\nSHA256 (west coast.csv) =\n{B}\nSHA256 (north.csv) = {C}\n",
    "name first": f"east.csv: {A}\nwest coast.csv:\n{B}\n\n- north.csv: {C}\n",
    "wrapped": f"{LONG[:72]}\n{LONG[72:]}  east.csv\n{B}\nwest coast.csv\n{C}\nnorth.csv\n",
    "html spaces": gnu_list(FILES).replace("  ", "\xa0 "),
    "prose": f"The SHA-256 of east.csv is\n{A}.\n{B}  west coast.csv\nFor north.csv the checksum is {C}.\n",
    "records": "".join(f"{name}\n  SHA256: {digest(text)}\n" for name, text in FILES.items()),
    "keys": "".join(f"File: {name}\nSHA256: {digest(text)}\n" for name, text in FILES.items()),
    "cells": "File\n\nSHA-256\n\n" + "".join(f"{name}\n\n{digest(text)}\n\n" for name, text in FILES.items()),
    "numbered": f'1. east.csv - {A}\n2. The hash of "west coast.csv" is {B}\n3) north.csv = {C}\n',
    "typography": f"east.csv \u2013 {A}\nThe hash of \u201cwest coast.csv\u201d is {B}.\nnorth.csv \u2014 {C}\n",
    "signature": gnu_list(FILES) + "\nKind regards\n\nAnn Lee\nhttps://acme.example/privacy.html\n\n",
    "tabs": f"File\tSHA-256\neast.csv\t{A}\nwest coast.csv\t{B}\nnorth.csv\t{C}\n",
    "csv": f"name,bytes,sha256\neast.csv,1,{A}\nwest coast.csv,1,{B}\nnorth.csv,1,{C}\n",
    "bars": f"| File | SHA-256 |\n|---|---|\n| east.csv | {A} |\n| west coast.csv | {B} |\n| north.csv | {C} |\n",
}


def paste(term, text):
    """As a terminal does, with CR for each line end. A long text goes in while the screen is being read."""
    data = pasted(text.replace("\n", "\r")).encode()

    def send():
        with os.fdopen(os.dup(term.fd), "wb") as keyboard:
            keyboard.write(data)

    threading.Thread(target=send, daemon=True).start()
    return term


@pytest.fixture
def term():
    with Terminal(write("d", FILES), size=(120, 24)) as opened:
        yield opened.shows("3 no checksum")


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("quote", scale(["> > "], ["", ">", "> > "]))
def test_a_mail_is_used_as_a_checksum_file(term, body, quote):
    mail = "".join(quote + line for line in (GREETING + body + CLOSING).splitlines(keepends=True))
    paste(term, mail).shows("The delivery is good: all 3 files match.")


def test_it_is_cited_survives_r_and_is_written_nowhere(term):
    before = tool("find", "d", "-printf", "%p %C@\n")
    paste(term, "Hello,\n\n" + gnu_list(FILES | {"east.csv": "other", "gone.csv": "4"}))
    term.says("gone.csv", "missing").says("east.csv", "mismatch").shows("from pasted list, line 3")
    term.press("V").shows(digest("4")[:40]).press(ESCAPE).hides(digest("4")[:40])
    assert tool("find", "d", "-printf", "%p %C@\n") == before
    write("d", {"east.csv": "other"})
    term.press("r").says("east.csv", "match").says("gone.csv", "missing")
    assert term.quit() == 1


@pytest.mark.parametrize(
    "line",
    [f"{B[:-2]}  west coast.csv", "pending  west.csv", f"west.csv: {B[:20]}...", f"https://acme.example/west {B[:-4]}"],
)
def test_a_line_that_cannot_be_read_is_an_error(term, line):
    paste(term, f"Hi,\n\n{A}  east.csv\n{line}\n\nThanks").says("east.csv", "match").says("pasted list", "error")
    assert term.quit() == 2


def test_it_is_for_the_folder_on_screen_and_a_second_may_replace_it():
    write("d", {"east.csv": "top", "north.csv": "top"} | {"sub/" + name: text for name, text in FILES.items()})
    with Terminal("d") as term:
        term.is_on("sub/").press(ENTER).says("north.csv", "no checksum")
        paste(term, gnu_list({"east.csv": "1", "north.csv": "stale"})).says("north.csv", "mismatch")
        paste(term, gnu_list(FILES)).shows("in place of").press("y").says("north.csv", "match")
        term.shows("3 files match, but 2 have no checksum")


def test_a_long_list_is_used_to_its_last_line(term):
    lines = scale(5000, 100_000)
    paste(term, f"{A}  east.csv\n" * lines + f"{A}  north.csv\n").says("north.csv", "mismatch")


@pytest.mark.skipif(not scale(False, True), reason="a terminal takes seconds to pass 32 MiB")
def test_a_paste_past_the_limit_is_refused_whole(term):
    paste(term, f"{A}  east.csv\n" * 450_000).until(lambda: "Nothing was used" in term.text, seconds=300)
    term.press("j").is_on("north.csv").shows("3 no checksum")
