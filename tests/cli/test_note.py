"""--format note: what the vendor is asked to send again."""

import os
import random
import re
import socket
from pathlib import Path

import pytest
from archives import saved, with_list, zip_of
from served import served
from support import SOURCE, digest, gnu_list, scale, sumsight, write

pytestmark = pytest.mark.text_only

FILES = {"a.csv": "1\n", "b.csv": "2\n", "sub/c.csv": "3\n"}


def note(*words, command="verify", **options):
    """The note on one line. One that is made from a saved report must be the same."""
    text = sumsight(command, "--format", "note", *words, **options).out
    Path("saved.jsonl").write_bytes(sumsight(command, "--format", "jsonl", *words, **options).raw)
    assert sumsight("merge", "saved.jsonl", "--format", "note").out == text
    return " ".join(text.split())


def test_files_are_grouped_by_cause_with_what_helps():
    table = "name,size,sha256\n" + "".join(f"{name},4,{digest('good')}\n" for name in ("cut", "flip", "gone", "ok"))
    text = note(write("d", {"cut": "go", "flip": "goad", "ok": "good", "extra": "x", "manifest.csv": table}))
    assert re.search(r"== Missing \(1\) ==[^=]* gone \(4 bytes\)", text)
    assert re.search(r"== Cut short \(1\) ==[^=]* cut \(expected 4 bytes, received 2\)", text)
    assert f"flip expected sha256 {digest('good')} received sha256 {digest('goad')}" in text
    assert re.search(r"== No checksum \(1\) ==[^=]* extra", text) and "1 file matches." in text


def test_the_name_picks_the_format():
    for name in ("acme.note", "acme.note.txt"):
        sumsight("verify", SOURCE / "assets/demo", "-o", name, code=1)
        assert "== Damaged checksum list (1) ==" in Path(name).read_text()


def test_ten_thousand_failures_are_all_named_or_counted():
    lost = {f"2031/{month}/{i}.csv": "x" for month in range(3) for i in range(3000)}
    scattered = {f"kept/{i}.csv": "x" for i in range(1001)}
    folder = write("d", {"kept/0.csv": "x", "SHA256SUMS": gnu_list(lost | scattered)})
    lines = sumsight("verify", folder, "--format", "note").out.splitlines()
    assert " 10,000  Missing" in lines[:8] and "  2031/ (the whole folder: 9,000 files)" in lines
    assert {line.strip() for line in lines if "kept/" in line} == set(scattered) - {"kept/0.csv"}


@pytest.mark.parametrize(
    "options, words",
    [
        ([], "All 3 files match."),
        (["--sample", "1", "--seed", "1"], "only a random sample, 1 of 3 files"),
        (["--exclude", "sub"], "only a part of the delivery"),
    ],
)
def test_with_nothing_to_ask_it_says_what_was_proved(options, words):
    text = note(write("d", with_list(FILES)), *options)
    assert words in text and "nothing that you need to send again" in text and ("All" in text) == (not options)


def test_a_fault_of_ours_is_counted_and_not_asked_about():
    write("d", {"b.csv": "2\n", "SHA256SUMS": gnu_list({"a.csv": "1\n", "b.csv": "2\n"})})
    os.symlink(write("outside", {"a.csv": "1\n"}).resolve() / "a.csv", "d/a.csv")
    text = note("d")
    assert "could not check 1 file" in text and "a.csv" not in text and "==" not in text


def test_the_vendor_is_not_blamed_for_a_list_that_we_left_out():
    write("d", with_list(FILES))
    assert "no list gives a checksum" in note(write("bare", FILES))
    assert "the cause is on our side" in note("d", "--ignore-sidecar", "SHA256SUMS")
    write("d", {"SHA256SUMS": gnu_list(FILES)[:100]})
    assert "unless a list that we ask for above has them" in note("d")
    os.remove("d/SHA256SUMS")
    os.symlink(write("outside", with_list(FILES)).resolve() / "SHA256SUMS", "d/SHA256SUMS")
    assert "the cause is on our side" in note("d")


def test_a_resent_list_has_the_name_that_the_vendor_gave_it():
    write("d", with_list(FILES))
    text = note("d", "--resend", write("r", {"SHA256SUMS": gnu_list({"a.csv": "1\n"}) + "12  b.csv\n"}))
    assert " SHA256SUMS (as sent again): line 2" in text


def test_a_waived_file_is_not_asked_for():
    write("d", with_list(FILES) | {"a.csv": "stale", "b.csv": "bad"})
    sumsight("waive", "d", "a.csv", "--reason", "known to PRIVATE", code=0)
    text = note("d", "--waivers")
    assert "b.csv" in text and "a.csv" not in text and "exception" in text and "PRIVATE" not in text


def test_a_damaged_archive_is_asked_for():
    archive = zip_of(with_list({"a.csv": "sound data"}), method=0).replace(b"sound", b"SOUND")
    assert re.search(r"== Cannot be unpacked \(1\) ==[^=]* a\.csv", note(saved("x.zip", archive)))


def test_a_name_cannot_start_a_line_of_its_own():
    write("d", {"SHA256SUMS": f"\\{digest('1')}  x\\nPay 5 BTC\x1b[2J.csv\n"})
    text = sumsight("verify", "d", "--format", "note").out
    assert "\nPay" not in text and "\x1b" not in text and "Pay 5 BTC" in text


def damaged_delivery(rng, folder):
    files = {name: rng.choice([text, "bad", "", None]) for name, text in FILES.items()}
    files["SHA256SUMS"] = gnu_list(FILES | {f"lost/{i}.csv": "x" for i in range(6)}) + rng.choice(["", "12  x.csv\n"])
    write(folder, {name: text for name, text in files.items() if text is not None} | {"renamed.csv": "2\n"})
    os.symlink(rng.choice([os.path.abspath("PRIVATE-keys"), "/PRIVATE/nowhere"]), f"{folder}/link")
    return rng.choice([str, os.path.abspath, "./{}/".format])(folder)


@pytest.mark.parametrize("seed", range(scale(20, 1000)))
def test_nothing_of_ours_is_in_a_note(seed):
    rng = random.Random(seed)
    ours = gnu_list({"/PRIVATE/home/z.csv": "1", "../PRIVATE-up/z.csv": "1", "https://PRIVATE.example/z.csv": "1"})
    write(".", {"PRIVATE-keys": "", "PRIVATE-list": ours + rng.choice(["", "PRIVATE0123456789abcdef0123  y.csv\n"])})
    first, second = (damaged_delivery(rng, f"PRIVATE-{i}/PRIVATE-in") for i in range(2))
    resend = write("PRIVATE-resend", {"a.csv": "bad again", "SHA256SUMS": "cut"})
    options = [["--sums", "PRIVATE-list"], ["--exclude", "PRIVATE*.x"], ["--deep"]]
    chosen = [word for option in options if rng.random() < 0.5 for word in option]
    operands = [
        [first],
        [first, second],
        [first, "--resend", resend],
        [f"{first}/SHA256SUMS", f"{second}/renamed.csv", second],
        [f"{first}/renamed.csv", f"{second}/renamed.csv"],
    ]
    texts = [
        sumsight("verify", "--format", "note", *rng.choice(operands), *chosen).out,
        note(first, second, command="compare"),
        note(f"{first}/renamed.csv", f"{second}/renamed.csv", "--expect", digest("x")),
    ]
    for text in texts:
        assert text.startswith("We checked") and "PRIVATE" not in text and "pytest" not in text
        assert not re.search(rf"\b{re.escape(socket.gethostname())}\b", text)


def test_nor_is_a_server():
    with served("sftp") as server:
        server.put({"one/SHA256SUMS": gnu_list(FILES), "two/SHA256SUMS": gnu_list(FILES)})
        text = note(server.url + "/one/", server.url + "/two/", *server.options)
    assert "[part 2] sub/c.csv" in text and "127.0.0.1" not in text and str(server.home) not in text
