"""Servers of a real folder, with the habits of products that cannot be started here."""

import os
import socket
import ssl
import stat
import struct
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class FtpServer:
    folder: Path
    facts: str = "type size modify"  # of MLSD; with none it has only LIST
    commands: str = "SIZE MDTM"
    list_time: str = "%b %d %H:%M"
    done: str = "226 Done"
    when_empty: str = ""
    removes_what_it_sent: bool = False
    cuts: list = field(default_factory=list)  # how many lines of each next listing get through, with None for all
    tls: ssl.SSLContext | None = None  # implicit
    sent: list = field(default_factory=list)
    passwords: list = field(default_factory=list)

    def line(self, path):
        status, kind = path.stat(), "dir" if path.is_dir() else "file"
        when = time.gmtime(status.st_mtime)
        if not self.facts:
            date = time.strftime(self.list_time, when)
            return f"{stat.filemode(status.st_mode)} 1 a b {status.st_size} {date} {path.name}"
        values = {"type": kind, "size": status.st_size, "modify": time.strftime("%Y%m%d%H%M%S", when)}
        return "".join(f"{fact}={values[fact]};" for fact in self.facts.split()) + f" {path.name}"

    def answer(self, command, path):
        """The reply, and what goes over the data connection before it."""
        if command in ("SIZE", "MDTM") and command in self.commands:
            if not path.is_file():
                return "550 No such file", None
            exact = time.strftime("%Y%m%d%H%M%S", time.gmtime(path.stat().st_mtime))
            return f"213 {path.stat().st_size if command == 'SIZE' else exact}", None
        if command == "RETR" and path.is_file():
            content = path.read_bytes()
            self.sent.append(path.name)
            if self.removes_what_it_sent:
                path.unlink()
            return "226 Done", content
        if command == ("MLSD" if self.facts else "LIST"):
            lines = "".join(f"{self.line(entry)}\r\n" for entry in path.iterdir())
            if self.when_empty and not lines:
                return self.when_empty, None
            return self.done.format(path=f"/{path.relative_to(self.folder)}"), lines.encode()
        plain = {"USER": "331 Go on", "PASS": "230 In", "PWD": '257 "/"', "QUIT": "221 Bye"}
        plain |= dict.fromkeys(["TYPE", "PBSZ", "PROT"], "200 Done")
        return plain.get(command, "550 No such file" if command == "RETR" else "502 No"), None

    def secured(self, connection):
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection

    def send(self, transfer, data, cut):
        """A cut is what a proxy on the way makes: the connection closes in good order, and the server is not told."""
        with self.secured(transfer) as connection:
            connection.sendall(b"".join(data.splitlines(keepends=True)[:cut]))
            if self.tls and cut is None:
                with suppress(OSError):
                    connection.unwrap()

    def serve(self, client):
        client = self.secured(client)
        client.sendall(b"220 Ready\r\n")
        here, transfer = self.folder, None
        with socket.create_server(("127.0.0.1", 0)) as passive:
            for line in client.makefile():
                command, _, name = line.rstrip("\n").partition(" ")
                path = self.folder / name[1:] if name.startswith("/") else here / name.removeprefix("-a")
                reply, data = self.answer(command, path)
                self.passwords += [name] * (command == "PASS")
                if command == "EPSV":
                    reply = f"229 Passive (|||{passive.getsockname()[1]}|)"
                elif command == "CWD":
                    reply, here = ("250 Done", path) if path.is_dir() else ("550 No such folder", here)
                elif data is not None:
                    client.sendall(b"150 Here\r\n")
                    self.send(transfer, data, self.cuts.pop(0) if self.cuts and command != "RETR" else None)
                client.sendall(f"{reply}\r\n".encode())
                if command == "EPSV":
                    transfer = passive.accept()[0]


def string(text):
    return struct.pack(">I", len(text)) + text


class SftpServer:
    """Speaks on standard input and output.

    `habits` has some of no-sizes, no-modes, no-times, zero-names, removes and one-handle."""

    def __init__(self, habits):
        self.habits = habits
        self.unlisted = set()
        self.handles = 0

    def attributes(self, path):
        status = os.stat(path)
        parts = {
            "no-sizes": (1, struct.pack(">Q", status.st_size)),
            "no-modes": (4, struct.pack(">I", status.st_mode)),
            "no-times": (8, struct.pack(">II", 0, int(status.st_mtime))),
        }
        given = [part for habit, part in parts.items() if habit not in self.habits]
        return struct.pack(">I", sum(flag for flag, _ in given)) + b"".join(data for _, data in given)

    def names(self, folder):
        names = os.listdir(folder) if folder in self.unlisted else []
        self.unlisted.discard(folder)
        if not names and "zero-names" not in self.habits:
            raise EOFError
        entries = (string(name) + string(b"") + self.attributes(os.path.join(folder, name)) for name in names)
        return 104, struct.pack(">I", len(names)) + b"".join(entries)

    def answer(self, kind, path, rest):
        """A handle is the path itself."""
        if kind in (3, 11):  # OPEN, OPENDIR
            os.listdir(path) if kind == 11 else os.stat(path)
            if "one-handle" in self.habits and self.handles:
                return 101, struct.pack(">I", 4) + bytes(8)
            self.handles += 1
            self.unlisted.add(path)
            return 102, string(path)
        if kind == 5:  # READ
            offset, length = struct.unpack(">QI", rest)
            with open(path, "rb") as file:
                if data := os.pread(file.fileno(), length, offset):
                    return 103, string(data)
            raise EOFError
        if kind == 12:  # READDIR
            return self.names(path)
        if kind == 16:  # REALPATH
            return 104, struct.pack(">I", 1) + string(os.path.realpath(path)) + string(b"") + bytes(4)
        if kind != 4:  # the three kinds of STAT
            return 105, self.attributes(path)
        self.handles -= 1  # CLOSE
        if "removes" in self.habits and os.path.isfile(path):
            os.unlink(path)
        return 101, bytes(12)

    def serve(self, requests, replies):
        while header := requests.read(4):
            packet = requests.read(struct.unpack(">I", header)[0])
            reply = b"\2" + struct.pack(">I", 3)
            if packet[0] != 1:  # INIT
                end = 9 + struct.unpack(">I", packet[5:9])[0]
                try:
                    kind, body = self.answer(packet[0], packet[9:end], packet[end:])
                except (EOFError, OSError) as error:
                    kind, body = 101, struct.pack(">I", 1 if isinstance(error, EOFError) else 2) + bytes(8)
                reply = bytes([kind]) + packet[1:5] + body
            replies.write(string(reply))
            replies.flush()


if __name__ == "__main__":
    SftpServer(sys.argv[1:]).serve(sys.stdin.buffer, sys.stdout.buffer)
