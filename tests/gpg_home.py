"""A GnuPG home folder with one signing key."""

import subprocess
import tempfile
from contextlib import contextmanager

from support import tool


@contextmanager
def gpg_home():
    # The path is short, because the agent's socket is in it.
    with tempfile.TemporaryDirectory() as home:
        words = ["--batch", "--passphrase", "", "--quick-gen-key", "Operator", "ed25519", "sign", "never"]
        tool("gpg", "--homedir", home, *words, stderr=subprocess.DEVNULL)
        yield home
        tool("gpgconf", "--homedir", home, "--kill", "all")


def is_signed(home, path):
    words = ["gpg", "--homedir", home, "--batch", "--verify", f"{path}.asc", path]
    return subprocess.run(words, capture_output=True, check=False).returncode == 0
