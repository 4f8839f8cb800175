"""Keeps every test away from the user's own state, and ends the run with a plain count."""

import itertools
import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from minio_server import MINIO, minio_server
from s3_server import s3_server
from slow_mount import NoFuse, slow_mount
from support import BUILD, SANITIZED, scale

MEMORY = "/dev/shm"
FOLDER_NUMBERS = itertools.count()


def new_folder(parent, name):
    """pytest's own numbering lists all the earlier folders each time."""
    folder = parent / f"{name}{next(FOLDER_NUMBERS)}"
    folder.mkdir(0o700)
    return folder


@pytest.fixture(scope="session")
def memory_folder(tmp_path_factory):
    """A folder in which a sync costs nothing. It is on disk after all if memory is short or cannot hold programs."""
    is_usable = os.access(MEMORY, os.W_OK) and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC
    if is_usable and shutil.disk_usage(MEMORY).free > 2 << 30:
        with tempfile.TemporaryDirectory(prefix="sumsight-tests-", dir=MEMORY) as folder:
            yield Path(folder)
    else:
        yield tmp_path_factory.mktemp("memory")


@pytest.fixture
def tmp_path(request, tmp_path_factory, memory_folder):
    name = re.sub(r"\W", "_", request.node.name)[:27]
    if any(mark.name in ("in_memory", "text_only") for mark in request.node.iter_markers()):
        folder = new_folder(memory_folder, name)
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    else:
        yield new_folder(tmp_path_factory.getbasetemp(), name)


@pytest.fixture(autouse=True)
def private_home(memory_folder, monkeypatch):
    home = new_folder(memory_folder, "home")  # nearly every run syncs its history there
    for name in list(os.environ):
        is_proxy = name.lower().endswith("_proxy")
        if name.startswith(("XDG_", "LC_", "AWS_")) or name in ("NO_COLOR", "LANGUAGE") or is_proxy:
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    return home


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def mount(tmp_path):
    """A function that mounts a folder through tests/tools/slowfs.c."""
    with ExitStack() as stack:

        def mounted(folder, place="mount", milliseconds=0):
            try:
                return stack.enter_context(slow_mount(BUILD, folder, tmp_path / place, milliseconds))
            except NoFuse:
                pytest.skip("FUSE cannot be used here")

        yield mounted


@pytest.fixture
def s3(monkeypatch):
    """An empty bucket on the tests' own S3 server, with its endpoint and keys in the environment."""
    with s3_server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def running_minio(memory_folder):
    if SANITIZED:
        pytest.skip("only the plain build is tested against MinIO")
    if not MINIO.exists():
        skip_or_fail = pytest.fail if os.environ.get("SUMSIGHT_NEEDS_MINIO") else pytest.skip
        skip_or_fail("conda-forge's minio-server is not in build/minio, where `.ci/run tools` puts it")
    with minio_server(memory_folder) as server:
        yield server


@pytest.fixture
def minio(running_minio, monkeypatch):
    """Likewise on MinIO. The tests share its bucket, so each takes a prefix of its own."""
    for name, value in running_minio.environment.items():
        monkeypatch.setenv(name, value)
    return running_minio


def pytest_xdist_auto_num_workers():
    """The tests spend much of their time waiting for servers and terminals."""
    return min(2 * len(os.sched_getaffinity(0)), 24)


def pytest_collection_modifyitems(items):
    """A test that hangs fails by its name, and the others still run. A thorough one may take any time."""
    for item in items:
        item.add_marker(pytest.mark.timeout(scale(300, 0)))


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and the bytes of an archive hold the time at which each made it."""
    return argname if isinstance(val, bytes) else None


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
