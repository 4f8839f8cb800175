"""Seeded tests that no entry is lost on its way to a verdict."""

import os
import random
import shutil
import subprocess

import pytest
from shapes import SHAPES, draw_files, spoiled
from support import scale, sumsight, verify, write

pytestmark = pytest.mark.text_only


def noticed(result):
    return {path for paths in result.notices.values() for path in paths}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_listed_file_that_is_gone_is_always_told(shape):
    """An exit of 3 for the other files would prove nothing, so the file itself must be named, or its list fail."""
    rounds, understood = scale(150, 5000, sanitized=50), 0
    for seed in range(rounds):
        chance = random.Random(f"{shape}{seed}")
        algorithm, files, gone = draw_files(chance, chance.choice([2, 3, 4, 6]))
        if chance.random() < 0.6:
            gone.digest = spoiled(chance, gone.digest)
        name, text = SHAPES[shape](chance, algorithm, files)
        result = verify(write("d", {f.path: f.body for f in files if f is not gone} | {name: text}), "--allow-unlisted")
        statuses = result.statuses
        fails = statuses.get(gone.path) == "missing" or statuses.get(name) == "error"
        assert (fails and result.code) or gone.path in noticed(result), (seed, gone.path, text, result.out)
        assert "is good" not in result.conclusion and "lost count" not in result.out
        understood += "match" in statuses.values()
        shutil.rmtree("d")
    assert understood > 0.8 * rounds


@pytest.mark.parametrize("shape", SHAPES)
def test_a_sound_delivery_in_any_shape_is_not_called_damaged(shape):
    rounds, good = scale(80, 3000, sanitized=30), 0
    for seed in range(rounds):
        chance = random.Random(f"sound {shape}{seed}")
        algorithm, files, _ = draw_files(chance, chance.choice([2, 3, 4, 6]))
        name, text = SHAPES[shape](chance, algorithm, files)
        result = verify(write("d", {f.path: f.body for f in files} | {name: text}))
        assert result.code != 1, (seed, text, result.out)
        good += "is good" in result.conclusion
        shutil.rmtree("d")
    assert good > 0.85 * rounds


def spoil_list(chance, lines):
    """Spoils one line, or the bytes at one place."""
    at = chance.randrange(len(lines))
    digits, name = lines[at][:64], lines[at][66:]
    other = chance.choice(
        [f"{spoiled(chance, digits)}  {name}", f"{spoiled(chance, digits)} *{name}", name, digits, f"{digits}  "]
        + [f"sha256sum: {name}: Permission denied", f"{name}: FAILED", f";{lines[at]}", f"{digits}{name}"]
    )
    if chance.random() < 0.6:
        return "".join(f"{line}\n" for line in [*lines[:at], other, *lines[at + 1 :]]).encode()
    text = "".join(f"{line}\n" for line in lines).encode()
    start = chance.randrange(len(text))
    end = start + chance.choice([0, 1, 1, 2, 9, 70])
    filler = chance.choice(
        [b"", b"\n", bytes(end - start + 1), chance.randbytes(end - start + 1), b" " * (end - start)]
    )
    return chance.choice([text[:start] + filler + text[end:], text[:start], text + bytes(5000)])


def test_we_fail_whenever_sha256sum_strict_does():
    """Two classes pass: a list in which we checked every entry, as with other blanks; and one whose first line is a
    single word with no ending, which may be a title, and is named in a notice."""
    rounds, failures = scale(400, 20000, sanitized=120), 0
    for seed in range(rounds):
        chance = random.Random(seed)
        _, files, gone = draw_files(chance, chance.randint(2, 5))
        write("d", {f.path: f.body for f in files})
        lines = sumsight("manifest", "d", code=0).out.splitlines()
        text = spoil_list(chance, lines)
        write("d", {"SHA256SUMS": text})
        if chance.random() < 0.5:
            os.remove(f"d/{gone.path}")
        if subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd="d", capture_output=True).returncode:
            failures += 1
            result = verify("d/SHA256SUMS")
            still_listed = {f.path for f in files if f.path.encode() in text}
            matched = {path for path, status in result.statuses.items() if status == "match"}
            title = noticed(result) & {text.split(b"\n")[0].decode("latin-1")}
            assert result.code or still_listed <= matched | title, (seed, text, result.out)
        shutil.rmtree("d")
    assert failures > 0.8 * rounds
