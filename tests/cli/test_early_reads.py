"""Small local files are read by the open that inspects them."""

import contextlib
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import PROGRAM, Result, digest, gnu_list, sumsight, verify, wait_until, write

FILES = {f"d{n % 3}/file{n}": f"content {n}\n" * (n * 10) for n in range(300)}
ENV = {"ASAN_OPTIONS": "detect_leaks=0"}

pytestmark = pytest.mark.skipif(
    subprocess.getoutput("stat -fc %T /tmp") not in ("ext2/ext3", "xfs", "btrfs", "tmpfs", "overlayfs"),
    reason="needs a local disk",
)


@pytest.mark.parametrize("command", ["verify", "manifest"])
def test_a_small_file_is_looked_up_once(command):
    write("d", FILES | {"SHA256SUMS": gnu_list(FILES)})
    sumsight(command, "d", prefix=["strace", "-fo", "trace", "-e", "trace=%file"], env=ENV, code=0)
    look_ups = Counter(re.findall(r'"(file\d+)"', Path("trace").read_text()))
    assert len(look_ups) == len(FILES) and set(look_ups.values()) == {1}


def test_so_is_a_file_of_a_list_that_is_given():
    """But the first of each series is looked into beforehand, as a possible list."""
    files = {f"file{n}": str(n) for n in range(1100)}
    write("d", files | {"SHA256SUMS": gnu_list(files), "file7": "damaged"})
    tracer = ["strace", "-fo", "trace", "-e", "trace=%file"]
    result = verify("d/SHA256SUMS", prefix=tracer, env=ENV, code=1)
    assert result.statuses == dict.fromkeys(files, "match") | {"file7": "mismatch"}
    assert len(re.findall(r'"file\d+"', Path("trace").read_text())) < len(files) + 10


def test_lists_of_many_algorithms_in_one_folder():
    algorithms = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_224", "sha3_256", "sha3_384", "sha3_512"]
    files = {f"f{n}": bytes([n]) * (n * 500) for n in range(140)}
    lists = {
        f"{algorithm.replace('_', '-').upper()}SUMS": gnu_list(dict(list(files.items())[first::7]), algorithm)
        for first, algorithm in enumerate(algorithms)
    }
    damaged = {name: b"x" + files[name][1:] for name in ("f1", "f9", "f77", "f131", "f132")}
    statuses = verify(write("d", files | lists | damaged), code=1).statuses
    assert statuses == dict.fromkeys(files, "match") | dict.fromkeys(damaged, "mismatch")


def test_a_file_that_changes_just_after_its_read():
    """strace stops the program when that read returns."""
    write("d", {"f": "as listed", "SHA256SUMS": f"{digest('as listed')}  f\n"})
    tracer = ["strace", "-fo", "trace", "-P", os.path.abspath("d/f"), "-e", "inject=preadv2:signal=STOP:when=1"]
    words = [*tracer, PROGRAM, "verify", "d", "--format", "jsonl"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=os.environ | ENV, start_new_session=True) as process:
        wait_until(lambda: Path("trace").exists() and "stopped by SIGSTOP" in Path("trace").read_text())
        write("d", {"f": "something else"})

        def goes_on_to_its_end():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGCONT)
            return process.poll() is not None

        wait_until(goes_on_to_its_end)
        assert Result(process.returncode, process.stdout.read(), "").statuses == {"f": "mismatch"}
