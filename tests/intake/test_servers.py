"""SFTP and FTP, against real servers."""

import os
import random
import re
import select
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from intake.feeds import Feed, outcomes, reason, snapshot
from intake.servers import PASSWORD, USER, listening, make_certificate, make_key, public_folder, vsftpd
from support import PROGRAM, digest, sumsight, tool, verify, wait_until, write

BIG = random.Random(1).randbytes(3_000_000)


def test_a_feed(remote):
    names = ["a.csv", "q 1/deep/b#1?.csv", " lead;$(x)*%41", "naïve -> x", "-l"]
    files = {name: name.encode() for name in names} | {"big": BIG, "empty": b""}
    remote.publish({**files, "bad": "bad", "early": "early"}, {**files, "bad": "BAD", "gone": "gone"})
    write(remote.vendor, {"own/c": "c", "own/c.md5": digest("c", "md5")})
    before = snapshot(remote.vendor)
    troubles = {"bad": "rejected", "early": "waiting", "gone": "missing"}
    assert remote.take(code=1) == {**dict.fromkeys([*files, "own/c"], "new"), **troubles}
    assert remote.consume() == {**files, "own/c": b"c"}
    remote.relay.received = 0
    second = remote.run("--exclude", "bad", "--exclude", "gone", "--allow-unlisted", code=0)
    assert second.summary["known"] == len(files) + 1 and second.summary["bytes_fetched"] == 0
    assert remote.delivered() == {"early": b"early"}
    assert remote.relay.received < 50_000 and snapshot(remote.vendor) == before


def test_a_connection_cut_in_mid_file(remote):
    remote.publish({"big": BIG, "next": "next"})
    remote.relay.cuts = [2_000_000]
    result = remote.run(code=0)
    assert not remote.relay.cuts and remote.delivered() == {"big": BIG, "next": b"next"}
    assert result.summary["bytes_fetched"] == len(BIG) + 4 and remote.relay.received < 4_000_000


def test_the_next_run_resumes(remote):
    remote.publish({"big": BIG})
    remote.relay.cuts = [2_000_000]
    assert remote.take("--retries", "0", *remote.notify, code=2) == {"big": "error"}
    assert not remote.delivered() and not remote.rows() and remote.told() == [("error", "big")]
    assert remote.run(code=0).summary["bytes_fetched"] < 2_000_000 and remote.delivered() == {"big": BIG}


def test_a_listing_cut_short(remote):
    """Where the cut falls in a line depends on the order of the files, and an FTP listing can be cut between two."""
    files = {f"{'x' * 100}{number}": b"%d" % number for number in range(200)}
    remote.publish(files)
    remote.relay.cuts = [20_000]
    found = remote.take("--retries", "0")
    assert not remote.relay.cuts
    assert (found, remote.delivered()) in [({".": "error"}, {}), (dict.fromkeys(files, "new"), files)]


@pytest.mark.parametrize("facts", ["type size", ""])
@pytest.mark.parametrize("cuts", [[0], [2], [None, 0], [None, 2], [1, 2], [2, 1, 0]])
def test_an_ftp_listing_cut_between_lines_hides_no_file(feed, ftp_with, facts, cuts):
    server = ftp_with(facts=facts)
    files = dict.fromkeys("abc", "same")
    feed.put(files)
    for lost in files:
        server.cuts = list(cuts)
        copy = write(f"without-{lost}", {name: files[name] for name in files if name != lost})
        result = sumsight("compare", "--format", "jsonl", feed.source, copy, code=1)
        assert result.statuses == {**dict.fromkeys(files, "match"), lost: "missing"} and not server.cuts


def test_tls_does_not_save_confirming_a_listing(feed, ftp_with, stack):
    keys = stack.enter_context(public_folder())
    make_certificate(keys, "server")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "server.pem", keys / "server.key")
    server = ftp_with(tls=tls, cuts=[2])
    feed.source = feed.source.replace("ftp:", "ftps:")
    feed.put({"a": "a", "b": "b", "c": "c"})
    assert feed.take("--ca-file", keys / "server.pem", "--allow-unlisted", code=0) == dict.fromkeys("abc", "new")
    assert not server.cuts


@pytest.mark.parametrize("name", ["SHA256SUMS", "sent.txt"])
def test_a_sidecar_cut_short_lets_nothing_through(remote, name):
    write(remote.vendor, {"a": "bad", name: f"{digest('b')}  b\n" * 3000 + f"{digest('good')}  a\n", "b": "b"})
    remote.relay.cuts = [50_000] * 2  # a read ahead that fails is made again, even with no retries
    assert remote.take("--retries", "0", "--allow-unlisted", code=2) == {name: "error", "a": "waiting", "b": "waiting"}


@pytest.mark.needs("permissions", "links")
def test_what_cannot_be_read_is_an_error(remote):
    remote.publish({"a": "a", "shut/b": "b", "secret": "s"})
    (remote.vendor / "shut").chmod(0)
    (remote.vendor / "secret").chmod(0)
    (remote.vendor / "out").symlink_to("../passwd")
    found = remote.take()
    assert found.pop("a") == "new" and {"shut", "secret", "out"} <= set(found) and set(found.values()) == {"error"}


@pytest.mark.needs("links")
def test_a_link_that_stays_inside(remote):
    remote.publish({"v/1": "one"}, {"v/1": "one", "latest": "one"})
    (remote.vendor / "latest").symlink_to("v/1")
    (remote.vendor / "loop").symlink_to(".")
    assert remote.take(code=0) == {"latest": "new", "v/1": "duplicate"}


@pytest.mark.needs("empty folders")
def test_a_folder_that_is_not_there(remote):
    remote.source += "/absent"
    assert "cannot list" in reason(remote.run(code=2))


def test_a_handler_inherits_no_connection(remote):
    remote.publish({"a": "a"})
    remote.run("--exec", "ls -l /proc/self/fd/ >descriptors; cat /proc/net/tcp >connections", code=0)
    inodes = {line.split()[9] for line in Path("connections").read_text().splitlines()[1:]}
    assert inodes and not inodes & set(re.findall(r"socket:\[(\d+)", Path("descriptors").read_text()))


def test_many_files_with_few_descriptors(remote):
    remote.publish({f"d{number % 4}/f{number}": str(number) for number in range(40)})
    assert remote.run(prefix=["prlimit", "--nofile=32"], code=0).summary["new"] == 40


def test_bwlimit(remote):
    remote.publish({"big": BIG[:600_000]})
    started = time.monotonic()
    remote.run("--bwlimit", "1M", code=0)
    assert time.monotonic() - started > 0.4


@pytest.mark.parametrize("scheme", ["sftp", "ftp"])
def test_an_unreachable_server_is_told(feed, scheme):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        feed.source = f"{scheme}://127.0.0.1:{unheard.getsockname()[1]}/out"
        started = time.monotonic()
        assert "127.0.0.1" in reason(feed.run("--retries", "1", "--ssh-config", "/dev/null", *feed.notify, code=2))
    assert time.monotonic() - started > 0.5 and feed.told() == [("error", ".")]


@pytest.mark.parametrize("scheme", ["sftp", "ftp"])
def test_a_silent_server_times_out(feed, scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        feed.source = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/out"
        result = feed.run("--timeout", "1", "--retries", "0", "--ssh-config", "/dev/null", code=2)
    assert "time" in reason(result).lower()


def test_an_rsa_key(sftp):
    sftp.publish({"a": "a"})
    assert "Permission denied" in reason(sftp.run(code=2))
    assert sftp.take("--ssh-key", sftp.keys / "rsa", code=0) == {"a": "new"}


def test_an_agent(sftp):
    sftp.publish({"a": "a"})
    place = sftp.keys / f"agent{os.getpid()}"
    env = {"SSH_AUTH_SOCK": str(place)}
    with subprocess.Popen(["ssh-agent", "-D", "-a", place], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(place.exists)
            wait_until(lambda: subprocess.run(["ssh-add", "-q", sftp.keys / "ed25519"], env=env).returncode == 0)
            assert sftp.take(env=env, code=0) == {"a": "new"}
        finally:
            agent.terminate()


def test_the_users_ssh_configuration(sftp, private_home):
    """ssh takes the home folder from the password database, so it is given one of its own."""
    sftp.publish({"a": "a"})
    settings = f"HostName 127.0.0.1\nPort {sftp.relay.port}\nUser {USER}\nIdentityFile {sftp.keys}/ed25519\n"
    accounts = f"NSS_WRAPPER_PASSWD={private_home}/passwd NSS_WRAPPER_GROUP={sftp.keys}/group"
    files = {
        ".ssh/config": "Host acme\n" + settings,
        ".ssh/known_hosts": (sftp.keys / "known_hosts").read_text(),
        "passwd": f"me:x:{os.getuid()}:{os.getgid()}::{private_home}:/bin/sh\n",
        "ssh": f'#!/bin/sh\nLD_PRELOAD=libnss_wrapper.so {accounts} exec {shutil.which("ssh")} "$@"\n',
    }
    (write(private_home, files) / "ssh").chmod(0o755)
    sftp.source, sftp.options = f"sftp://acme/~/{sftp.vendor.name}", []
    assert sftp.take(env={"PATH": f"{private_home}:{os.environ['PATH']}"}, code=0) == {"a": "new"}


def test_a_key_with_a_passphrase(sftp):
    sftp.publish({"a": "a"})
    shutil.copy(sftp.keys / "ed25519", "key")
    tool("ssh-keygen", "-q", "-p", "-a", "1", "-N", "open up", "-f", "key")
    assert sftp.take("--ssh-key", "key", env={"SUMSIGHT_PASSWORD": "open up"}, code=0) == {"a": "new"}


@pytest.mark.parametrize("fault", ["unknown", "changed"])
def test_a_strange_host_key_is_refused(sftp, fault):
    sftp.publish({"a": "a"})
    hosts = "[127.0.0.1]:* " + make_key(Path("other")) if fault == "changed" else ""
    write(".", {"hosts": hosts, "config": "StrictHostKeyChecking no\n"})
    words = ["--ssh-key", sftp.keys / "ed25519", "--known-hosts", "hosts", "--ssh-config", "config"]
    assert fault in reason(sftp.run(*words, code=2))
    assert not sftp.delivered() and Path("hosts").read_text() == hosts


@pytest.mark.parametrize("kind", ["sftp", "ftp"])
@pytest.mark.parametrize("place", ["file", "netrc", "environment", "wrong"])
def test_passwords(request, monkeypatch, private_home, kind, place):
    feed = request.getfixturevalue(kind)
    monkeypatch.delenv("SUMSIGHT_PASSWORD", raising=False)
    feed.publish({"a": "a"})
    if place == "file":
        write(private_home, {"secret": f"\ufeff{PASSWORD}\r\n".encode()})
        feed.options += ["--password-file", private_home / "secret"]
    elif place == "netrc":
        login = USER if kind == "sftp" else "ftp"
        entries = f'machine other login x password y\r\nmachine 127.0.0.1\r\n login {login} password "{PASSWORD}"\r\n'
        write(private_home, {".netrc": entries})
    else:
        monkeypatch.setenv("SUMSIGHT_PASSWORD", PASSWORD + " " * (place == "wrong"))
    result = feed.run("--exec", "env >environment", *feed.notify)
    assert outcomes(result) == ({".": "error"} if place == "wrong" else {"a": "new"})
    assert ("with a space" in result.err) == (place == "wrong")
    written = [path.read_bytes() for path in feed.folder.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in text for text in [*written, result.raw, result.err.encode()])


def test_a_password_in_the_source_is_refused_and_not_repeated(feed):
    feed.source = "ftp://user:s3cret@127.0.0.1:1/out"
    result = feed.run(*feed.notify, code=2)
    assert "--password-file" in result.err
    assert "s3cret" not in result.err + result.out + (feed.folder / "notices").read_text()


@pytest.mark.parametrize(("scheme", "implicit"), [("ftps", "YES"), ("ftps", "NO"), ("ftp", "NO")])
def test_tls(tmp_path, stack, monkeypatch, scheme, implicit):
    monkeypatch.setenv("SUMSIGHT_PASSWORD", PASSWORD)
    folder = stack.enter_context(public_folder())
    make_certificate(folder, "server")
    tls = ["ssl_enable", "allow_anon_ssl", "force_anon_data_ssl", "force_anon_logins_ssl"]
    files = [f"rsa_cert_file={folder}/server.pem", f"rsa_private_key_file={folder}/server.key"]
    port = stack.enter_context(vsftpd(folder, *(f"{name}=YES" for name in tls), *files, f"implicit_ssl={implicit}"))
    feed = Feed(tmp_path, folder / "out", f"{scheme}://ftp@127.0.0.1:{port}/out")
    feed.publish({"big": BIG, "q/a": "a"})
    assert "certificate" in reason(feed.run(code=2))
    feed.run("--ca-file", folder / "server.pem", code=0)
    assert feed.delivered() == {"big": BIG, "q/a": b"a"}
    assert "certificate" in verify(feed.source, code=2).err
    write(feed.vendor, {"q/a": "b"})
    result = verify(feed.source, "--ca-file", folder / "server.pem", code=1)
    assert result.statuses == {"big": "match", "q/a": "mismatch"}


def test_a_server_that_allows_one_open_file(feed, sftp_with):
    sftp_with("one-handle")
    files = {f"q{number % 2}/{number}": b"%d" % number for number in range(20)}
    feed.publish(files | {"x.001": "x", "x.002": "y"}, files | {"x": "xy"})
    verify(feed.source, code=0)
    feed.run(code=0)
    assert feed.delivered() == files | {"x": b"xy"}


def test_ftps_never_falls_back_to_plain_text(ftp):
    ftp.source = ftp.source.replace("ftp:", "ftps:")
    assert "does not offer TLS" in reason(ftp.run(code=2))


def scripted_ftp(listings, ending="226 Done"):
    """A server that says what no real one would. Every file holds "data"."""

    def serve(client):
        client.sendall(b"220 Ready\r\n")
        with socket.create_server(("127.0.0.1", 0)) as passive:
            plain = {"USER": "230 In", "PWD": '257 "/"', "CWD": "250 Done", "TYPE": "200 Done", "QUIT": "221 Bye"}
            plain["EPSV"] = f"229 Passive (|||{passive.getsockname()[1]}|)"
            transfer = None
            for line in client.makefile():
                command = line.split()[0]
                if data := {"RETR": "data", **listings}.get(command):
                    client.sendall(b"150 Here\r\n")
                    transfer.sendall(data.encode())
                    transfer.close()
                client.sendall(f"{ending if data else plain.get(command, '502 No')}\r\n".encode())
                transfer = passive.accept()[0] if command == "EPSV" else transfer

    return listening(serve)


@pytest.mark.parametrize(
    ("command", "shape"),
    [
        ("MLSD", "type=file;size=4;modify=20310301080000; {}\r\n"),
        ("LIST", "-rw-r--r--   1 owner group   4 Mar  1  2031 {}\r\n"),
        ("LIST", "03-01-31  08:00AM                    4 {}\r\n"),
    ],
)
def test_names_from_a_server_do_not_lead_outside(feed, command, shape):
    hostile = ["../escape", f"{feed.folder}/escape", "a/../../escape", "bell\a"]
    with scripted_ftp({command: "".join(map(shape.format, ["..", "good file", *hostile]))}) as port:
        feed.source = f"ftp://127.0.0.1:{port}/"
        found = feed.take("--allow-unlisted", code=2)
    assert found == {"good file": "new", **dict.fromkeys(hostile, "error")}
    assert feed.delivered() == {"good file": b"data"} and not tool("find", feed.folder, "-name", "escape")


@pytest.mark.parametrize(
    ("listing", "ending"),
    [
        ("type=file;size=4; a\r\n", "450 Try later"),
        ("type=file;size=4; a\r\n", "226 Output truncated to 1 matches"),
        ("type=file;size=4; a\r\ntype=file;size=4; half a na", "226 Done"),
        ("type=file;size=4; a\r\nnonsense\r\n", "226 Done"),
    ],
)
def test_a_doubtful_listing_is_an_error(feed, listing, ending):
    with scripted_ftp({"MLSD": listing}, ending) as port:
        feed.source = f"ftp://127.0.0.1:{port}/"
        assert feed.take("--allow-unlisted", "--retries", "0", code=2) == {".": "error"}


@pytest.mark.parametrize("name", ["hangs-read", "hangs-list/x", "hangs-stat/x"])
def test_a_mount_that_hangs(feed, mount, name):
    feed.publish({"a": "a", name: "x"})
    feed.source = mount(feed.vendor) / ("hangs-stat" if name == "hangs-stat/x" else "")
    # The kernel may keep the process from ending, so its output is all that can be waited for.
    process = subprocess.Popen([PROGRAM, *feed.words("--timeout", "1", *feed.notify)], stdout=subprocess.PIPE)
    assert select.select([process.stdout], [], [], 60)[0]
    assert b"timed out" in process.stdout.read() and [outcome for outcome, _ in feed.told()] == ["error"]
    assert not feed.delivered()  # a file that cannot be read may be a list that says more of the others


def test_a_signed_list(remote, stack):
    home = stack.enter_context(tempfile.TemporaryDirectory())
    stack.callback(tool, "gpgconf", "--homedir", home, "--kill", "all")
    gpg = ["gpg", "--homedir", home, "-q", "--batch", "--passphrase", ""]
    tool(*gpg, "--quick-gen-key", "vendor key", "ed25519")
    write(".", {"keyring": tool(*gpg, "--export")})
    remote.publish({"a": "a"})
    tool(*gpg, "--detach-sign", remote.vendor / "SHA256SUMS")
    assert remote.take("--keyring", "keyring", code=0) == {"a": "new"}
    remote.publish({"a": "forged"})
    assert remote.take("--keyring", "keyring", "--allow-unlisted", code=2) == {"SHA256SUMS": "error", "a": "waiting"}


@pytest.mark.needs("permissions")
def test_a_folder_that_cannot_be_searched_is_an_error(remote):
    remote.publish({"a": "a", "q/b": "b", "empty/x": ""}, {"a": "a"})
    (remote.vendor / "empty/x").unlink()
    (remote.vendor / "q").chmod(0o444)
    found = remote.take(code=2)
    assert found.pop("a") == "new" and set(found.values()) == {"error"} and "empty" not in found


def test_links_by_an_absolute_path(feed_from):
    feed = feed_from("proftpd")
    feed.publish({"day1": "one"}, {"day1": "one", "latest": "one"})
    (feed.vendor / "latest").symlink_to(feed.vendor / "day1")
    (feed.vendor / "out").symlink_to(feed.keys / "group")
    assert feed.take(code=2) == {"day1": "new", "latest": "duplicate", "out": "error"}


@pytest.mark.parametrize("name", ["failed", "truncated", "failed to load"])
def test_a_reply_that_repeats_the_path(feed, ftp_with, name):
    server = ftp_with(done='226 Successfully transferred "{path}"')
    feed.publish({f"{name}/deep/a": "a"})
    assert feed.take(code=0) == {f"{name}/deep/a": "new"}
    server.done = "226 Transfer done (but failed to open directory)."
    feed.source += name
    assert feed.take(code=2) == {".": "error"}


@pytest.mark.parametrize("facts", ["type size", ""])
@pytest.mark.parametrize(
    ("reply", "code"),
    [("550 No files found.", 0), ("450 No files found", 0), ("550 *: File not found", 0), ("550 Permission denied", 2)],
)
def test_an_empty_folder_that_is_refused(feed, ftp_with, facts, reply, code):
    ftp_with(facts=facts, when_empty=reply)
    feed.run(code=code)
    feed.publish({"a": "a"})
    (feed.vendor / "empty").mkdir()
    assert feed.take(code=code) == {"a": "new", **({"empty": "error"} if code else {})}
    feed.source += "absent"
    feed.run(code=2)


def test_an_empty_folder_that_has_zero_names(feed, sftp_with):
    sftp_with("zero-names")
    feed.publish({"a": "a"})
    (feed.vendor / "empty").mkdir()
    assert feed.take(code=0) == {"a": "new"}


@pytest.mark.parametrize("habits", ["no-sizes", "no-sizes no-modes no-times", "SIZE MDTM", ""])
def test_a_server_that_gives_no_sizes(feed, ftp_with, sftp_with, habits):
    sftp_with(*habits.split()) if "no-" in habits else ftp_with(facts="type modify", commands=habits)
    files = {"q/big": BIG[:300_000], "empty": b""}
    rows = "".join(f"{name},{len(content)},{digest(content)}\n" for name, content in {**files, "cut": b"whole"}.items())
    feed.put({**files, "cut": "who", "unlisted": "u", "manifest.csv": "file,size,sha256\n" + rows})
    assert feed.take("--allow-unlisted", code=1) == {**dict.fromkeys([*files, "unlisted"], "new"), "cut": "rejected"}
    assert feed.delivered() == {**files, "unlisted": b"u"}
    assert feed.run("--allow-unlisted", "--exclude", "cut", code=0).summary["bytes_fetched"] == 1


@pytest.mark.needs("links")
def test_a_link_to_a_link_that_leaves(remote):
    remote.put({"v/1": "one"})
    links = {"v/out": "../../passwords", "up": "..", "near": "v", "a": "v/out", "b": "near/out", "c": "up/passwords"}
    write(remote.keys, {} if (remote.keys / "passwords").exists() else {"passwords": "outside"})
    for name, target in {**links, "good": "near/1"}.items():
        (remote.vendor / name).symlink_to(target)
    found = remote.take("--allow-unlisted", code=2)
    assert remote.delivered() == {"good": b"one"} and {found[name] for name in "abc"} == {"error"}
