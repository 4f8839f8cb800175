"""A secret goes only where it is meant to."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from intake.feeds import outcomes, reason
from intake.servers import PASSWORD, USER, make_key
from support import digest, sumsight, tool, wait_until, write


def lock_key(path, passphrase):
    tool("ssh-keygen", "-q", "-p", "-a", "1", "-N", passphrase, "-f", path)


@pytest.mark.parametrize(
    ("named_by", "slip"),
    [
        *(("--ssh-key", slip) for slip in ("", "passphrase", "path", "mode")),
        *(("IdentityFile {}/key", slip) for slip in ("", "mode")),
        ("IdentityFile ${{KEYS}}/%r", ""),
    ],
)
def test_a_passphrase_is_not_tried_as_a_password(sftp, named_by, slip):
    """The passphrase is the account's password too, so sending it would log in."""
    sftp.publish({"a": "a"})
    make_key(Path("key"))
    lock_key("key", "another" if slip == "passphrase" else PASSWORD)
    shutil.copy("key", USER)
    os.chmod("key", 0o644 if slip == "mode" else 0o600)
    write(".", {"config": named_by.format(os.getcwd())})
    words = ["--ssh-key", "kye" if slip == "path" else "key"] if named_by == "--ssh-key" else ["--ssh-config", "config"]
    result = sftp.run(*words, env={"SUMSIGHT_PASSWORD": PASSWORD, "KEYS": os.getcwd()}, code=2)
    assert "not tried as a password" in reason(result) and not sftp.delivered()


def test_a_password_still_works_beside_keys(sftp):
    sftp.publish({"a": "a"})
    make_key(Path("open"))
    make_key(Path("locked"))
    lock_key("locked", "another")
    write(".", {"config": f"IdentityFile {os.getcwd()}/locked\n"})
    words = ["--ssh-key", "open", "--ssh-config", "config"]
    assert sftp.take(*words, env={"SUMSIGHT_PASSWORD": PASSWORD}, code=0) == {"a": "new"}


@pytest.mark.parametrize("other_way", ["ControlPath {keys}/master{pid}", "GlobalKnownHostsFile {keys}/known_hosts"])
def test_nothing_gets_past_a_pinned_host_key(sftp, other_way):
    sftp.publish({"a": "a"})
    settings = f"IdentityFile {sftp.keys}/ed25519\n{other_way.format(keys=sftp.keys, pid=os.getpid())}\n"
    write(".", {"config": settings, "hosts": "[127.0.0.1]:* " + make_key(Path("other"))})
    ssh = ["ssh", "-F", "config", f"-oUserKnownHostsFile={sftp.keys}/known_hosts", f"-p{sftp.relay.port}", f"-l{USER}"]
    with subprocess.Popen([*ssh, "-MN", "127.0.0.1"]) as master:
        try:
            wait_until(lambda: "Control" not in other_way or (sftp.keys / f"master{os.getpid()}").exists())
            assert "host key" in reason(sftp.run("--ssh-config", "config", "--known-hosts", "hosts", code=2))
        finally:
            master.terminate()


@pytest.mark.parametrize("words", [[], ["--ca-file", "/etc/ssl/certs/ca-certificates.crt"]])
def test_no_password_is_sent_in_clear(feed, ftp_with, words):
    server, env = ftp_with(), {"SUMSIGHT_PASSWORD": PASSWORD}
    feed.publish({"a": "a"})
    anonymous = feed.source
    for user in ("", "anonymous@", "ftp@"):
        feed.source = anonymous.replace("//", f"//{user}")
        feed.run(*words, env=env, code=0)
    feed.source = anonymous.replace("//", "//acme@")
    assert "--allow-cleartext" in reason(feed.run(*words, env=env, code=2))
    assert server.passwords and PASSWORD not in server.passwords
    feed.run("--allow-cleartext", env=env, code=0)
    assert server.passwords[-1] == PASSWORD


@pytest.mark.parametrize("kind", ["vsftpd", "proftpd"])
def test_a_real_server_with_no_tls_is_refused(feed_from, kind):
    assert "--allow-cleartext" in reason(feed_from(kind, logs_in=False).run(code=2))


def test_no_child_inherits_the_password_or_a_descriptor(sftp, private_home):
    """Each of these programs notes what it was given."""
    note = "{ env; cat /dev/fd/7; } >>" + f"{os.getcwd()}/seen-NAME 2>/dev/null"
    for name in ("gpgv", "ssh"):
        script = f'#!/bin/sh\n{note.replace("NAME", name)}\nexec {shutil.which(name)} "$@"\n'
        (write(private_home, {name: script}) / name).chmod(0o755)
    env = {"PATH": f"{private_home}:{os.environ['PATH']}", "SUMSIGHT_PASSWORD": PASSWORD}
    write(private_home, {"secret": PASSWORD, "keys": b"\x98\x02\x04\x00"})
    opened = ["sh", "-c", f'exec "$@" 7<{private_home}/secret', "sh"]
    sftp.publish({"a": "same", "b": "same"})
    words = [
        "--exec",
        note.replace("NAME", "handler") + "; true",
        "--notify",
        note.replace("NAME", "notifier") + "; true",
    ]
    assert outcomes(sftp.run(*words, env=env, prefix=opened, code=0))["a"] == "new"
    signed = f"-----BEGIN PGP SIGNED MESSAGE-----\n\n{digest('a')}  a\n-----BEGIN PGP SIGNATURE-----\n"
    write("d", {"a": "a", "SHA256SUMS": signed + "-----END PGP SIGNATURE-----\n"})
    sumsight("verify", "d", "--keyring", private_home / "keys", env=env, prefix=opened, code=2)
    for name in ("gpgv", "ssh", "handler", "notifier"):
        seen = Path(f"seen-{name}").read_text()
        assert "PATH=" in seen and "s3cret" not in seen
