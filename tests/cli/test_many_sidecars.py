"""`--format sidecars` on enough files for them to be synced together."""

import os
import re
import stat
from pathlib import Path

import pytest
from support import gnu_list, needs_syncfs, sumsight, trace, write

FILES = {f"sub{number % 2}/f{number}": str(number) for number in range(40)}
SIDECARS = {f"{name}.sha256": gnu_list({Path(name).name: body}, "sha256") for name, body in FILES.items()}
WORDS = ["manifest", "d", "--format", "sidecars"]


@pytest.fixture(autouse=True)
def folder():
    needs_syncfs(write("d", FILES))


def added():
    found = {str(path.relative_to("d")): path for path in Path("d").rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in found.items() if name not in FILES}


def test_they_are_named_only_once_they_are_synced():
    code, calls = trace(["-f", "-etrace=write,syncfs,fsync,linkat"], WORDS)
    letters = "".join(re.findall(r"^\d+ +([wsfl])\w+\((?![12],)", calls, re.MULTILINE))
    assert code == 0 and added() == SIDECARS and re.fullmatch("w{40,}sfl{40,80}sf", letters)


@pytest.mark.parametrize("call", ["write:when=20", "syncfs:when=1", "linkat:when=20"])
def test_a_kill_leaves_only_whole_sidecars(call):
    assert trace(["-f", f"-einject={call}:signal=KILL"], WORDS)[0] == -9
    assert added().items() < SIDECARS.items() and bool(added()) == call.startswith("linkat")


@pytest.mark.parametrize("fault", ["syncfs:error=EIO", "linkat:error=EPERM", "fstatfs:error=ENOSYS"])
def test_each_is_synced_by_itself_where_that_fails(fault):
    code, calls = trace(["-fy", "-etrace=fsync,syncfs,linkat,fstatfs", f"-einject={fault}"], WORDS)
    assert code == 0 and added() == SIDECARS and len(re.findall(r"fsync\(.*\.tmp>", calls)) == len(FILES)


def test_an_older_kernel_links_them_through_proc():
    code, calls = trace(["-f", "-etrace=linkat", "-einject=linkat:error=ENOENT:when=1+2"], WORDS)
    assert code == 0 and added() == SIDECARS and len(re.findall(r"/proc/self/fd/.* = 0", calls)) == len(FILES)


def test_a_disk_that_cannot_sync_gets_none():
    assert trace(["-f", "-einject=syncfs,fsync:error=EIO"], WORDS)[0] == 2 and not added()


def test_replacing_keeps_modes_and_follows_no_link():
    write(".", {"secret": "kept", "d/sub0/f0.sha256": "old"})
    os.chmod("d/sub0/f0.sha256", 0o640)
    os.symlink("../../secret", "d/sub1/f1.sha256")
    sumsight(*WORDS, code=2)
    assert len(added()) == 2
    sumsight(*WORDS, "--force", "--exclude", "*.sha256", code=0, umask=0o022)
    assert added() == SIDECARS and Path("secret").read_text() == "kept"
    assert [stat.S_IMODE(os.lstat(f"d/sub0/f{number}.sha256").st_mode) for number in (0, 2)] == [0o640, 0o644]


def test_few_descriptors():
    more = {f"more/f{number}": "" for number in range(300)}
    write("d", more)
    sumsight(*WORDS, prefix=["prlimit", "--nofile=256"], code=0)
    assert len(list(Path("d").rglob("*.sha256"))) == len(FILES) + len(more)
