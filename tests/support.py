"""What the tests share: running the program, making files, and waiting on a condition."""

import hashlib
import json
import os
import platform
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SUMSIGHT_BUILD", SOURCE / "build"))
PROGRAM = str(BUILD / "sumsight")
THREAD_SANITIZED = b"__tsan_init" in Path(PROGRAM).read_bytes()
# A sanitizer reserves terabytes of address space.
SANITIZED = THREAD_SANITIZED or b"__asan_init" in Path(PROGRAM).read_bytes()


def scale(quick, thorough, sanitized=None):
    """How many rounds a seeded test makes: few, unless SUMSIGHT_THOROUGH is set. A test that starts the program
    hundreds of times names fewer still for a sanitizer, which makes each start slow."""
    if os.environ.get("SUMSIGHT_THOROUGH"):
        return thorough
    return sanitized if SANITIZED and sanitized else quick


@dataclass
class Result:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return os.fsdecode(self.raw)

    @property
    def records(self):
        return [json.loads(line) for line in self.raw.splitlines()]

    @property
    def files(self):
        records = [record for record in self.records if "path" in record]
        by_path = {record["path"]: record for record in records}
        assert len(by_path) == len(records), "a path is reported twice"
        return by_path

    @property
    def statuses(self):
        return {path: record["status"] for path, record in self.files.items()}

    @property
    def summary(self):
        return self.records[-1]["summary"]

    @property
    def conclusion(self):
        return self.records[-1]["conclusion"]

    @property
    def notices(self):
        """The paths that each kind of notice names."""
        kinds = {}
        for notice in self.records[-1]["notices"]:
            kinds.setdefault(notice["kind"], []).extend(notice["paths"])
        return kinds


def sumsight(*words, code=None, stdin=b"", env=None, prefix=(), timeout=120, program=PROGRAM, **options):
    """Runs the program. Any sanitizer report or crash fails the test, as does an exit other than `code`."""
    done = subprocess.run(
        [*prefix, program, *map(os.fspath, words)],
        input=stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        timeout=timeout,
        **options,
    )
    result = Result(done.returncode, done.stdout, os.fsdecode(done.stderr))
    assert "Sanitizer" not in result.err and "runtime error" not in result.err, result.err
    assert result.code == code if code is not None else 0 <= result.code <= 3, (
        result.code,
        result.err,
        result.raw[-2000:],
    )
    return result


def verify(*words, **options):
    return sumsight("verify", "--format", "jsonl", *words, **options)


def write(folder, files):
    """Makes files from {relative path: text or bytes}, and returns the folder."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    return folder


def as_bytes(content):
    return content if isinstance(content, bytes) else os.fsencode(content)


def digest(content, algorithm="sha256"):
    return hashlib.new(algorithm, as_bytes(content)).hexdigest()


def gnu_list(files, algorithm="sha256"):
    return "".join(f"{digest(content, algorithm)}  {name}\n" for name, content in files.items())


def tool(*words, **options):
    """Runs another program, which must succeed, and returns its output."""
    return subprocess.run(list(map(os.fspath, words)), check=True, stdout=subprocess.PIPE, **options).stdout


def trace(options, words, folder=".", prefix=()):
    """Runs under strace, where LeakSanitizer cannot work. Returns the exit status and the trace."""
    env = {**os.environ, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    log = Path(folder, "trace").absolute()
    command = [*prefix, "strace", "-qq", "-o", log, *options, PROGRAM, *words]
    done = subprocess.run(command, env=env, capture_output=True, cwd=folder, timeout=120)
    assert b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr, done.stderr
    return done.returncode, log.read_text()


def needs_syncfs(folder):
    kind = subprocess.run(["stat", "-fc", "%T", folder], capture_output=True, text=True, check=True).stdout.strip()
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if kind not in ("ext2/ext3", "xfs", "btrfs", "tmpfs") or release < (5, 8):
        pytest.skip("files are synced one by one here")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
