"""What `-o --force` does to the file that it replaces."""

import os
import shutil
import stat
import struct
import tempfile
from pathlib import Path

import pytest
from support import PROGRAM, gnu_list, sumsight, write

COMMANDS = ["manifest d", "verify d", "compare d copy", "merge report.jsonl", "rows checksum d/a.csv"]
FILES = {"a.csv": "id,v\n1,a\n"}
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second user")


@pytest.fixture(params=COMMANDS)
def replace(request):
    for folder in ("d", "copy"):
        write(folder, FILES | {"MD5SUMS": gnu_list(FILES, "md5")})
    os.chmod("d/a.csv", 0o644)
    sumsight("verify", "d", "-o", "report.jsonl", code=0)
    return lambda name, *words, code=0: sumsight(*request.param.split(), "-o", name, *words, code=code, umask=0o077)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("wanted", [0o400, 0o664, 0o751])
def test_the_mode_is_kept_whatever_the_umask(replace, wanted):
    Path("out").write_text("old")
    os.chmod("out", wanted)
    replace("out", "--force")
    assert mode("out") == wanted and Path("out").read_text() != "old"


def test_a_named_link_is_written_through(replace):
    write("far", {"real": "old"})
    os.chmod("far/real", 0o640)
    os.symlink("real", "far/next")
    os.symlink("far/next", "out")
    before = os.stat("far/real").st_ino
    assert "a link to" in replace("out", code=2).err and Path("far/real").read_text() == "old"
    replace("out", "--force")
    assert os.readlink("out") == "far/next" and os.readlink("far/next") == "real"
    assert Path("far/real").read_text() not in ("old", "")
    assert os.stat("far/real").st_ino != before and mode("far/real") == 0o640
    assert sorted(os.listdir("far")) == ["next", "real"]


def test_links_that_lead_nowhere(replace):
    os.symlink("absent", "out")
    os.symlink("loop", "loop")
    assert "--force" in replace("out", code=2).err
    replace("out", "--force")
    assert Path("out").is_symlink() and Path("absent").read_text()
    assert "symbolic links" in replace("loop", "--force", code=2).err


def test_a_list_behind_a_link_does_not_list_itself():
    write("d", FILES | {"v1.sums": "old"})
    os.symlink("v1.sums", "d/SHA256SUMS")
    sumsight("manifest", "d", "-o", "d/SHA256SUMS", "--force", code=0)
    write("d", {"b.csv": "b"})
    sumsight("manifest", "d", "-o", "d/SHA256SUMS", "--update", code=0)
    assert Path("d/SHA256SUMS").is_symlink()
    assert Path("d/v1.sums").read_text() == gnu_list(FILES | {"b.csv": "b"}, "sha256")


@pytest.mark.parametrize("name", ["bagit.txt", "bag-info.txt", "manifest-sha256.txt"])
@pytest.mark.parametrize("target", ["secret", "absent", "pipe"])
def test_a_link_planted_in_a_bag_is_not_followed(name, target):
    write(".", {"bag/data/a.csv": "a", "secret": "Password: x\n"})
    os.mkfifo("pipe")
    os.symlink(f"../{target}", f"bag/{name}")
    sumsight("manifest", "bag", "--format", "bagit", "--force", code=0, timeout=20)
    assert not Path("bag", name).is_symlink() and "Password" not in Path("bag", name).read_text()
    assert Path("secret").read_text() == "Password: x\n" and not os.path.exists("absent")


def test_a_link_planted_as_a_sidecar_is_not_followed():
    write(".", {"d/a.csv": "a", "secret": "kept"})
    os.symlink("../secret", "d/a.csv.sha256")
    sumsight("manifest", "d", "--format", "sidecars", "--force")
    assert Path("secret").read_text() == "kept"


@as_root
def test_the_owner_and_group_are_kept(replace):
    Path("out").write_text("old")
    os.chown("out", NOBODY, NOBODY)
    replace("out", "--force")
    assert (os.stat("out").st_uid, os.stat("out").st_gid) == (NOBODY, NOBODY)


@as_root
@pytest.mark.parametrize("before, after", [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_nobody_gains_when_the_group_cannot_be_kept(before, after):
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {"a": "a", "out": "old"})
        program = shutil.copy(PROGRAM, folder)
        for name in ("", "a", "out"):
            os.chown(Path(folder, name), NOBODY, 0)
        os.chmod(Path(folder, "out"), before)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": folder}
        sumsight("manifest", "a", "-o", "out", "--force", code=0, program=program, **user)
        assert mode(Path(folder, "out")) == after


def test_an_access_control_list_is_kept(replace):
    entries = [(1, 6, -1), (2, 4, NOBODY), (4, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("out").write_text("old")
    try:
        os.setxattr("out", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    replace("out", "--force")
    assert os.getxattr("out", "system.posix_acl_access") == acl
