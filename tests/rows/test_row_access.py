"""What is made from a table is as private as the table."""

import os
import stat
from pathlib import Path

import pytest
from rows.tables import FEBRUARY, JANUARY
from support import sumsight

OUTPUTS = {
    "checksum t.csv -o out --force": ["out"],
    "changes public.csv t.csv --key id -o out --force": ["out"],
    "changes t.csv public.csv --key id -o out --force": ["out"],
    "changes t.csv --key id --state state -o out --force": ["out", "state", "state.previous"],
    "apply t.csv --key id --into out --table t": ["out"],
}


def save(name, text, mode):
    Path(name).write_text(text)
    os.chmod(name, mode)


def modes(*names):
    return {stat.S_IMODE(os.stat(name).st_mode) for name in names}


def rows(words, umask=0o022):
    assert sumsight("rows", *words.split(), umask=umask).code in (0, 1)


@pytest.mark.parametrize("words", OUTPUTS)
@pytest.mark.parametrize(
    "mode, umask, expected",
    [(0o600, 0, 0o600), (0o400, 0o22, 0o600), (0o640, 0, 0o640), (0o755, 0, 0o644), (0o644, 0o77, 0o600)],
)
def test_a_new_file_is_no_wider_than_its_input(words, mode, umask, expected):
    save("public.csv", FEBRUARY, 0o666)
    save("t.csv", JANUARY, mode)
    rows(words, umask)
    assert modes(*OUTPUTS[words]) == {expected}


@pytest.mark.parametrize("mode, before, after", [(0o600, 0o644, 0o600), (0o644, 0o600, 0o600), (0o640, 0o666, 0o640)])
def test_a_replaced_file_is_no_wider_than_either(mode, before, after):
    words = "changes t.csv --key id --state state -o out --force"
    save("t.csv", JANUARY, 0o644)
    rows(words)
    for name in OUTPUTS[words]:
        os.chmod(name, before)
    save("t.csv", FEBRUARY, mode)
    rows(words)
    assert modes(*OUTPUTS[words]) == {after}


def test_a_previous_state_that_is_kept_is_narrowed_too():
    for mode in (0o644, 0o600):
        save("t.csv", JANUARY, mode)
        rows("changes t.csv --key id --state state")
        assert modes("state", "state.previous") == {mode}


def test_the_keys_of_a_private_state_stay_private():
    save("t.csv", JANUARY, 0o600)
    rows("changes t.csv --key id --state state")
    os.remove("state.previous")
    save("t.csv", FEBRUARY, 0o644)
    rows("changes t.csv --key id --state state -o out")
    assert modes("out", "state", "state.previous") == {0o600}


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second group")
def test_another_group_gains_nothing():
    save("t.csv", JANUARY, 0o640)
    os.chown("t.csv", -1, 4242)
    save("old", "", 0o640)
    rows("checksum t.csv -o new")
    rows("checksum t.csv -o old --force")
    assert (os.stat("new").st_gid, modes("new"), modes("old")) == (4242, {0o640}, {0o600})
