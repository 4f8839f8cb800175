"""The export dialog's settings and its preview."""

import os
import shlex
from pathlib import Path

from gpg_home import gpg_home, is_signed
from support import digest, gnu_list, sumsight, verify, write
from terminal import DOWN, END, ENTER, ESCAPE, RIGHT, UP, Terminal, control

FILES = {"a.txt": "1", "a/b.txt": "22", ".DS_Store": "", "big": "x" * (2 << 20)}
COLUMNS = "path=File Name,size=Bytes,md5=MD5"


def set_text(term, label, text):
    return term.press(ENTER).shows(f"{label}:").press(text, ENTER).hides(f"{label}:")


def preview(term):
    lines = [line.strip("│ ") for line in term.lines]
    first, end = (next(y for y, line in enumerate(lines) if line.startswith(word)) for word in ("First l", "Where to"))
    return [line for line in lines[first + 1 : end] if line]


def test_a_partners_form_is_previewed_written_and_signed():
    write("d", FILES | {"SHA256SUMS": gnu_list(FILES)})
    with gpg_home() as home, Terminal("d", env={"GNUPGHOME": home}) as term:
        term.shows("is good").choose("e", "any columns").shows("path,size,sha256", "exclude .DS_Store").press(DOWN)
        term.press(ENTER, "path=Name").shows("needs a digest").press(ESCAPE).shows("path,size,sha256")
        set_text(term, "Columns", COLUMNS).press(DOWN * 2, RIGHT, DOWN * 2, " ", DOWN)
        set_text(term, "Prefix", "in").press(DOWN)
        set_text(term, "Exclude", ".DS_Store").press(DOWN)
        set_text(term, "Exclude", "SHA*").press(END, " ").shows("with your gpg key").hides("macOS")
        term.shows(f"in/big;{2 << 20};{'?' * 32}").hides("SHA256SUMS")
        shown = preview(term)
        term.press("w", "ours.csv", ENTER).shows("Exported 3 files", "signed it")
        assert is_signed(home, "d/ours.csv") and term.quit() == 0
    options = f"--columns '{COLUMNS}' --delimiter ';' --crlf --prefix in --exclude '[.So]*'"
    written = Path("d/ours.csv").read_bytes()
    assert written == sumsight("manifest", "d", *shlex.split(options)).raw
    assert shown[:3] == written.decode().replace("\r", "\\r").split("\n")[:3]


def test_gpg_gets_the_terminal_and_its_failure_changes_nothing():
    write("d", {"a": "1", "Thumbs.db": ""}), write(".", {"list": "old", "list.asc": "its signature"})
    write(
        "bin", {"gpg": '#!/bin/sh\nprintf Passphrase: >"$GPG_TTY"; read typed <"$GPG_TTY"; echo "$typed" >&2; exit 2'}
    )
    os.chmod("bin/gpg", 0o755)
    with Terminal("d", env={"PATH": f"{os.path.abspath('bin')}:{os.environ['PATH']}"}) as term:
        term.shows("2 no checksum").choose("e", "md5sum").press("../list", UP, " w", ENTER).shows("Replace it?")
        term.press("y").shows("Passphrase:").press("wrong\n").shows("signed:", "wrong;", "Thumbs.db")
        assert (Path("list").read_text(), Path("list.asc").read_text()) == ("old", "its signature")
        term.choose("e", "md5sum").shows("with your gpg key").press("../x.html", ENTER).shows("name of a report")
        term.press(END, " w", "../new", ENTER).shows("Exported 2 files", "1 Windows system file")
    assert sorted(os.listdir()) == ["bin", "d", "list", "list.asc", "new"]


def test_a_bag_and_sidecars_are_written_into_the_folder_and_then_verified():
    with Terminal(write("d", {"data/a": "1"})) as term:
        term.shows("1 no checksum").choose("e", "has data/").shows("Payload-Oxum: 1.1", "inside the delivery")
        term.press(RIGHT, END, ENTER, "Payload-Oxum: 9.9").shows("computed").press(control("u"), "Contact-Name: Ann")
        term.press(ENTER).shows(f"{digest('1', 'md5')}  data/a").press("w").shows("Write them?").press("y")
        term.shows("Wrote the bag", "is good").choose("e", "has data/").press("wy").shows("bagit.txt exists").press("n")
    assert Path("d/bag-info.txt").read_text().startswith("Contact-Name: Ann\n") and verify("d").code == 0
    with Terminal(write("e", {"a": "1", "b": "2"})) as term:
        term.shows("2 no checksum").choose("e", "has data/").shows("its files in data/").press(ESCAPE).hides("Problem")
        term.press(" ").choose("e", "beside each").shows("==> a.sha256 <==").press("wy").says("a", "match")
    assert sorted(os.listdir("e")) == ["a", "a.sha256", "b"]
