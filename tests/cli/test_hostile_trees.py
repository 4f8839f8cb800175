"""Links, special files, files that change, mounts that fail, and a harsh environment."""

import os
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, digest, gnu_list, sumsight, verify, wait_until, write

FILES = {"a": "1", "sub/b": "2"}
ALL = dict.fromkeys(FILES, "match")


def listed(files=FILES, **more):
    return write("d", files | {"SHA256SUMS": gnu_list(files | more)})


def test_links_that_stay_inside_are_followed():
    listed(near="1", far="2", **{"alias/b": "2"})
    os.symlink("a", "d/near"), os.symlink(Path("d/sub/b").resolve(), "d/far"), os.symlink("sub", "d/alias")
    assert verify("d", code=0).statuses == ALL | {"near": "match", "far": "match", "alias/b": "match"}


def test_links_that_leave_are_errors_unless_asked_for():
    write("outside", {"x": "3"}), listed(link="3", **{"door/x": "3"})
    os.symlink("../outside/x", "d/link"), os.symlink("../outside", "d/door")
    result = verify("d", code=2)
    for name in ("link", "door/x"):
        assert result.statuses[name] == "error" and "--follow-links" in result.files[name]["reason"]
    assert result.summary["bytes_read"] == 2
    verify("d", "--follow-links", code=0)


@pytest.mark.parametrize("options", [[], ["--follow-links"]])
def test_link_loops_end(options):
    listed(ping="")
    for target, name in (("pong", "ping"), ("ping", "pong"), ("..", "sub/up"), (".", "self")):
        os.symlink(target, f"d/{name}")
    assert verify("d", *options, code=2).statuses == ALL | {"ping": "error", "pong": "error"}


def test_special_files_are_never_read():
    listed(pipe="", device="")
    os.mkfifo("d/pipe"), os.mkfifo("d/loose"), os.mkfifo("d/MD5SUMS"), os.symlink("/dev/null", "d/device")
    statuses = verify("d", "--follow-links", code=2).statuses
    assert statuses == ALL | {"pipe": "error", "device": "error", "loose": "unlisted", "MD5SUMS": "unlisted"}


def holds_open(process, name):
    try:
        return any(os.readlink(fd).endswith(name) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def stopped_while_reading(name, *words):
    """Starts a slow run, and stops it while it has the file open."""
    process = subprocess.Popen([PROGRAM, *words, "--bwlimit", "10M", "-j", "1"], stdout=subprocess.PIPE)

    def caught():
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        return holds_open(process, name) or process.send_signal(signal.SIGCONT)

    wait_until(caught)
    return process


def overwrite_start():
    with open("d/big", "r+b") as file:
        file.write(b"!")


CHANGES = {
    "written": overwrite_start,
    "cut": lambda: os.truncate("d/big", 100),
    "extended": lambda: os.truncate("d/big", 9 << 20),
    "replaced": lambda: os.rename(write(".", {"new": "x"}) / "new", "d/big"),
    "removed": lambda: os.remove("d/big"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_changes_while_it_is_read(change):
    with stopped_while_reading("/big", "verify", listed({"big": bytes(8 << 20)})) as process:
        CHANGES[change]()
        process.send_signal(signal.SIGCONT)
        assert b"error     big: it changed while" in process.stdout.read()
    assert process.returncode == 2


@pytest.mark.parametrize("impostor", ["fifo", "link", "linked-folder"])
def test_something_swapped_in_after_the_listing_is_not_read(impostor):
    write("d", {"late/z": "secret"}), write("outside", {"z": "secret"})
    words = [PROGRAM, "verify", "d", "--sums", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(gnu_list({"late/z": "secret"}).encode() + b"#\n" * 100_000)
        process.stdin.flush()  # more than a pipe holds, so the list is being read, and the folders have been
        os.remove("d/late/z")
        if impostor == "linked-folder":
            os.rmdir("d/late"), os.symlink("../outside", "d/late")
        else:
            os.mkfifo("d/late/z") if impostor == "fifo" else os.symlink("../../outside/z", "d/late/z")
        assert process.communicate()[0].startswith(b"error     late/z")


def test_without_privileges_unreadable_things_are_errors_not_missing():
    os.chmod(listed(FILES | {"shut/x": "3", "private": "4"}) / "shut", 0), os.chmod("d/private", 0)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    result = verify("d", prefix=powerless, code=2)
    os.chmod("d/shut", 0o700)
    assert result.statuses == ALL | {"shut": "error", "shut/x": "error", "private": "error"}
    assert "Permission denied" in result.files["private"]["reason"]


def test_thirty_two_descriptors():
    files = {f"d{n % 40}/f{n}": str(n) * (1 if n % 5 else 100_000) for n in range(400)}
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    write("source", files)
    verify(listed(files), "-j", "16", "--deep", code=0, **few)
    verify("d", "-j", "16", code=0, **few)
    sumsight("manifest", "d", "-o", "list", code=0, **few)
    sumsight("compare", "source", "d", "--allow-unlisted", code=0, **few)


def test_paths_longer_than_path_max(tmp_path):
    steps = ["s" * 200] * 30
    write("d", {"SHA256SUMS": gnu_list({"/".join([*steps, "f"]): "1"})})
    os.chdir("d")
    for step in steps:
        os.mkdir(step), os.chdir(step)
    write(".", {"f": "1"})
    os.chdir(tmp_path)
    verify("d", code=0)
    assert digest("1") in sumsight("manifest", "d", code=0).out


@pytest.mark.parametrize("command", ["verify", "manifest"])
def test_a_full_disk_exits_2(command):
    assert "No space" in sumsight(command, listed(), prefix=["sh", "-c", '"$0" "$@" >/dev/full'], code=2).err
    tiny = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))}
    sumsight(command, "d", "-o", "out", code=2, **tiny)
    assert os.listdir() == ["d"]


def test_a_closed_pipe_ends_it_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([PROGRAM, "verify", listed()], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_signal_leaves_no_temporary_file():
    write("e", {"big": bytes(8 << 20), "big.md5": digest("", "md5")})
    with stopped_while_reading("/big", "verify", listed(), "e", "-o", "report") as process:
        assert len(os.listdir()) == 3
        process.terminate(), process.send_signal(signal.SIGCONT)
    assert process.returncode == -signal.SIGTERM and sorted(os.listdir()) == ["d", "e"]


def test_a_mount_that_fails(mount):
    bad = {name: "x" for name in ("fails-open", "fails-read", "fails-stat", "fails-list/x")}
    statuses = verify(mount(listed(FILES | bad), milliseconds=1), code=2).statuses
    assert statuses == ALL | dict.fromkeys([*bad, "fails-list"], "error")


@pytest.mark.parametrize("name", ["hangs-open", "hangs-read", "hangs-stat", "hangs-list/x", "hangs-read.md5"])
def test_timeout_on_a_mount_that_hangs(mount, name):
    """It is in a folder of its own, since FUSE may serve only one look-up at a time in a folder."""
    place = mount(listed(FILES | {f"far/{name}": "x"}))
    # The kernel may keep the process from ending, so its output is all that can be waited for.
    process = subprocess.Popen([PROGRAM, "verify", place, "--timeout", "2"], stdout=subprocess.PIPE)
    assert select.select([process.stdout], [], [], 60)[0]
    text = process.stdout.read().decode()
    assert f"error     far/{name.split('/')[0]}: timed out" in text and "NOT verified" in text
    assert "match     a\nerror" in text and "match     sub/b" in text
