"""OpenSSH, vsftpd and ProFTPD on loopback, started for each connection as inetd would, and never as root."""

from __future__ import annotations

import functools
import grp
import os
import pwd
import queue
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

# ./bootstrap unpacks it here, since it cannot be installed beside vsftpd.
PROFTPD = Path(__file__).resolve().parents[2] / "build/proftpd"
OPENSSH_EXTENSIONS = "posix-rename,statvfs,fstatvfs,hardlink,fsync,lsetstat,limits,expand-path,copy-data,home-directory"
USER, PASSWORD = "vendor", "s3cret $(pass) 'word"
UID, GID = (os.getuid(), os.getgid()) if os.getuid() else (65534, 65534)


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.strip()


@contextmanager
def listening(serve: Callable[[socket.socket], None]) -> Iterator[int]:
    """Yields a port whose connections are each served on a thread."""
    threads: list[threading.Thread] = []

    def serve_one(connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            serve(connection)

    def accept() -> None:
        with suppress(OSError):
            while True:
                threads.append(threading.Thread(target=serve_one, args=(listener.accept()[0],), daemon=True))
                threads[-1].start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        acceptor = threading.Thread(target=accept, daemon=True)
        acceptor.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            acceptor.join()
            for thread in threads:
                thread.join(30)


@contextmanager
def daemon(words: list[str | Path], env: dict[str, str]) -> Iterator[int]:
    started: list[subprocess.Popen[bytes]] = []
    demotion: dict[str, Any] = {} if os.getuid() else {"user": UID, "group": GID, "extra_groups": []}

    def serve(connection: socket.socket) -> None:
        fd, quiet = connection.fileno(), subprocess.DEVNULL
        process = subprocess.Popen(
            words, stdin=fd, stdout=fd, stderr=quiet, env=env, cwd="/", start_new_session=True, **demotion
        )
        started.append(process)
        connection.close()
        process.wait()

    with listening(serve) as port:
        try:
            yield port
        finally:
            for process in started:
                with suppress(ProcessLookupError):
                    if process.returncode is None:
                        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def public_folder() -> Iterator[Path]:
    """Unlike pytest's own folders, it can be entered by the servers' user."""
    folder = Path(tempfile.mkdtemp(prefix="sumsight-server-"))
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        run("chmod", "-R", "u+rwX", folder)
        shutil.rmtree(folder)


def make_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> str:
    run("ssh-keygen", "-q", "-t", kind, *(["-b", "2048"] if kind == "rsa" else []), "-N", passphrase, "-f", path)
    return Path(f"{path}.pub").read_text()


def make_account(folder: Path) -> None:
    hashed = run("openssl", "passwd", "-6", PASSWORD)
    (folder / "passwd").write_text(f"{USER}:{hashed}:{UID}:{GID}::{folder}:/bin/sh\n")
    (folder / "group").write_text(f"{USER}:x:{GID}:\n")


@functools.cache
def rsa_key() -> tuple[str, str]:
    """The private and the public half. It takes long to make, so all servers accept the same."""
    with tempfile.TemporaryDirectory() as folder:
        public = make_key(Path(folder, "rsa"), "rsa")
        return Path(folder, "rsa").read_text(), public


def make_ssh_keys(folder: Path) -> None:
    """Leaves the keys `ed25519` and `rsa`, and `known_hosts` for any port, in the folder."""
    (folder / "known_hosts").write_text("[127.0.0.1]:* " + make_key(folder / "host"))
    os.chown(folder / "host", UID, GID)
    private, public = rsa_key()
    (folder / "rsa").touch(0o600)
    (folder / "rsa").write_text(private)
    (folder / "rsa.pub").write_text(public)
    (folder / "authorized").write_text(make_key(folder / "ed25519") + public)


@contextmanager
def openssh(folder: Path, hides_extensions: bool = False) -> Iterator[int]:
    make_ssh_keys(folder)
    make_account(folder)
    (folder / "sshd_config").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized\nStrictModes no\nUsePAM no\n"
        "KbdInteractiveAuthentication no\nKexAlgorithms curve25519-sha256\n"
        f"Subsystem sftp internal-sftp{f' -P {OPENSSH_EXTENSIONS}' if hides_extensions else ''}\n"
    )
    accounts = {"NSS_WRAPPER_PASSWD": f"{folder}/passwd", "NSS_WRAPPER_GROUP": f"{folder}/group"}
    words: list[str | Path] = ["/usr/sbin/sshd", "-i", "-e", "-f", folder / "sshd_config"]
    with daemon(words, {"LD_PRELOAD": "libnss_wrapper.so", **accounts}) as port:
        yield port


@contextmanager
def proftpd(folder: Path, speaks_sftp: bool) -> Iterator[int]:
    """Serves USER with PASSWORD, or for SFTP also with the keys that `make_ssh_keys` leaves."""
    make_account(folder)
    for name in ("usr/sbin/proftpd", "usr/lib/proftpd/mod_sftp.so"):  # to where the server's user can reach them
        shutil.copy(PROFTPD / name, folder)
    settings = [
        *("ServerType inetd", "DefaultServer on", "UseIPv6 off", "UseReverseDNS off", "DelayEngine off"),
        *(
            "ScoreboardFile /dev/null",
            "WtmpLog off",
            "TransferLog none",
            "ControlsEngine off",
            "CapabilitiesEngine off",
        ),
        *("AuthOrder mod_auth_file.c", "AuthFileOptions InsecurePerms", "RequireValidShell off", "UseFtpUsers off"),
        *(
            f"User {pwd.getpwuid(UID).pw_name}",
            f"Group {grp.getgrgid(GID).gr_name}",
            f"AuthUserFile {folder}/passwd",
            f"AuthGroupFile {folder}/group",
        ),
    ]
    if speaks_sftp:
        make_ssh_keys(folder)
        keys = [run("ssh-keygen", "-e", "-f", folder / f"{name}.pub") for name in ("ed25519", "rsa")]
        (folder / "authorized").write_text("\n".join(keys) + "\n")
        settings += [f"ModulePath {folder}", "LoadModule mod_sftp.c", "SFTPEngine on", f"SFTPHostKey {folder}/host"]
        settings += [f"SFTPAuthorizedUserKeys file:{folder}/authorized", "SFTPKeyBlacklist none"]
    (folder / "proftpd.conf").write_text("".join(f"{line}\n" for line in settings))
    with daemon([folder / "proftpd", "-S", "127.0.0.1", "-c", folder / "proftpd.conf"], {}) as port:
        yield port


def make_certificate(folder: Path, name: str, address: str = "127.0.0.1") -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{folder}/{name}.key"]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    run("openssl", "req", "-x509", *key, *subject, "-out", folder / f"{name}.pem")
    os.chown(folder / f"{name}.key", UID, GID)


@contextmanager
def vsftpd(folder: Path, *settings: str) -> Iterator[int]:
    """Serves the folder, which is also where a login starts, to the user `ftp` with PASSWORD."""
    (folder / "passwords").write_text(PASSWORD + "\n")
    usual = ["listen=NO", "run_as_launching_user=YES", "anonymous_enable=YES", f"anon_root={folder}"]
    login = ["secure_email_list_enable=YES", f"email_password_file={folder}/passwords", "delay_failed_login=0"]
    config = folder / "vsftpd.conf"
    config.write_text(
        "".join(
            f"{line}\n" for line in (*usual, *login, "seccomp_sandbox=NO", "anon_world_readable_only=NO", *settings)
        )
    )
    os.chown(config, UID, GID)
    with daemon(["/usr/sbin/vsftpd", config], {}) as port:
        yield port


class Relay:
    """Stands before a server, and cuts a connection once it has brought as many bytes as `cuts[0]` says."""

    def __init__(self, stack: ExitStack, port: int) -> None:
        self.stack = stack
        self.cuts: list[int] = []
        self.received = 0
        self.port = self.open(lambda: port)

    def open(self, next_port: Callable[[], int]) -> int:
        return self.stack.enter_context(listening(lambda client: self.serve(client, next_port())))

    def serve(self, client: socket.socket, port: int) -> None:
        # One listener serves all of an FTP session's data connections, since Linux is slow to find a free port among
        # thousands. The server's ports wait here, in the order in which the client connects.
        data_ports: queue.SimpleQueue[int] = queue.SimpleQueue()
        data_listener = functools.cache(lambda: self.open(data_ports.get))

        def redirect(reply: re.Match[bytes]) -> bytes:
            data_ports.put(int(reply[2]))
            return b"%s(|||%d|)" % (reply[1], data_listener())

        def forward() -> None:
            with suppress(OSError):
                while data := client.recv(1 << 16):
                    server.sendall(data)
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)

        with socket.create_connection(("127.0.0.1", port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=forward, daemon=True).start()
            passed = 0
            while data := server.recv(min([1 << 14, *(max(cut - passed, 1) for cut in self.cuts[:1])])):
                client.sendall(re.sub(rb"^(229 .*)\(\|\|\|(\d+)\|\)", redirect, data))
                passed += len(data)
                self.received += len(data)
                if self.cuts and passed >= self.cuts[0]:
                    self.cuts.pop(0)
                    break
            client.shutdown(socket.SHUT_RDWR)
