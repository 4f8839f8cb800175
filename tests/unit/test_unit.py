"""Runs each cmocka program: tests/unit/NAME.c is built as tests/unit/NAME, and run in the source folder."""

import subprocess

import pytest
from support import BUILD, SOURCE


@pytest.mark.parametrize("name", sorted(path.stem for path in (SOURCE / "tests/unit").glob("*_test.c")))
def test_unit(name):
    done = subprocess.run([BUILD / "tests/unit" / name], cwd=SOURCE, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "PASSED" in done.stdout + done.stderr, done.stdout + done.stderr
