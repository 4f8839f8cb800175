"""Debian's nginx on loopback, and a small web server that misbehaves to order."""

from __future__ import annotations

import base64
import hashlib
import html
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from intake.servers import GID, PASSWORD, UID, USER, make_certificate

KEY = "k3y-of-the-vendor"
NGINX_SETTINGS = """
daemon off; pid {folder}/run/pid; events {{}}
http {{
    access_log off;
    {temporary}
    ssl_certificate {folder}/web.pem; ssl_certificate_key {folder}/web.key;
    server {{
        listen 127.0.0.1:{port} ssl;
        root {folder};
        autoindex on;
        auth_basic delivery; auth_basic_user_file {folder}/users;
        location /json/ {{ alias {folder}/; autoindex_format json; }}
        location /xml/ {{ alias {folder}/; autoindex_format xml; }}
        location /closed/ {{ alias {folder}/; autoindex off; }}
        location /keyed/ {{ alias {folder}/; auth_basic off; if ($http_x_api_key != "{key}") {{ return 401; }} }}
    }}
}}
"""


@contextmanager
def nginx(folder: Path) -> Iterator[int]:
    """Serves the folder over TLS, with `web.pem`, to USER with PASSWORD. It is there again under /json and /xml with
    those kinds of index, under /closed with none, and under /keyed for whoever sends KEY."""
    make_certificate(folder, "web")
    hashed = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    (folder / "users").write_text(f"{USER}:{{SHA}}{hashed}\n")
    (folder / "run").mkdir()
    os.chown(folder / "run", UID, GID)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder}/run/{kind};" for kind in kinds)
    demotion: dict[str, Any] = {} if os.getuid() else {"user": UID, "group": GID, "extra_groups": []}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        listener.setblocking(False)
        settings = NGINX_SETTINGS.format(folder=folder, port=port, temporary=temporary, key=KEY)
        (folder / "nginx.conf").write_text(settings)
        words = ["/usr/sbin/nginx", "-e", f"{folder}/run/errors", "-c", f"{folder}/nginx.conf"]
        # It takes over the socket that this variable names, so no other test can take the port in between.
        process = subprocess.Popen(words, env={"NGINX": f"{fd};"}, pass_fds=[fd], cwd="/", **demotion)
    try:
        yield port
    finally:
        process.terminate()
        process.wait()


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0], errors="surrogateescape")[1:]


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    framing: str = "length"  # or "chunks", or "close"
    cut: int | None = None  # the connection ends after this much of the body


def page(text: str, **more: Any) -> Reply:
    return Reply(200, text.encode(), {"Content-Type": "text/html"}, **more)


def redirect(url: str) -> Reply:
    return Reply(302, headers={"Location": url})


def index_of(path: str, names: list[str]) -> str:
    links = "".join(f'<a href="{quote(name)}">{html.escape(name)}</a>\n' for name in ["../", *names])
    return f"<html><head><title>Index of /{html.escape(path)}</title></head><body><pre>{links}</pre></body></html>\n"


class WebServer:
    """Serves `files` from memory. `habit` is shown each request and the usual reply, and may return another."""

    def __init__(self, files: dict[str, str | bytes], has_index: bool) -> None:
        self.files, self.has_index = dict(files), has_index
        self.habit: Callable[[Request, Reply], Reply | None] = lambda request, reply: None
        self.requests: list[Request] = []
        self.url = ""

    def asked(self, method: str | None = None) -> list[str]:
        return [request.path for request in self.requests if method in (None, request.method)]

    def content(self, path: str) -> bytes:
        content = self.files[path]
        return content if isinstance(content, bytes) else content.encode()

    def reply_for_folder(self, path: str) -> Reply:
        folder = path.rstrip("/") + "/" if path else ""
        names = {re.sub("/.*", "/", name[len(folder) :]) for name in self.files if name.startswith(folder)}
        if not names:
            return Reply(404)
        if path != folder:
            return redirect("/" + quote(folder))
        return page(index_of(path, sorted(names))) if self.has_index else Reply(403)

    def usual_reply(self, request: Request) -> Reply:
        if request.path not in self.files:
            return self.reply_for_folder(request.path)
        body = self.content(request.path)
        headers = {"ETag": f'"{hashlib.md5(body).hexdigest()}"', "Last-Modified": "Wed, 01 Jan 2020 08:00:00 GMT"}
        if request.headers.get("if-match", headers["ETag"]) != headers["ETag"]:
            return Reply(412)
        if "range" not in request.headers:
            return Reply(200, body, headers)
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        if first >= len(body):
            return Reply(416, headers={"Content-Range": f"bytes */{len(body)}"})
        part = body[first : last + 1]
        return Reply(206, part, headers | {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(body)}"})

    def serve(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as lines:
            while first := lines.readline().decode():
                fields = (line.decode().partition(":") for line in iter(lines.readline, b"\r\n"))
                headers = {}
                for name, colon, value in fields:
                    if not colon:
                        return
                    headers[name.lower()] = value.strip()
                request = Request(*first.split()[:2], headers)
                self.requests.append(request)
                usual = self.usual_reply(request)
                reply = self.habit(request, usual) or usual
                connection.sendall(encoded(reply, request.method == "HEAD"))
                if request.method != "HEAD" and (reply.cut is not None or reply.framing == "close"):
                    return


def encoded(reply: Reply, is_head: bool) -> bytes:
    body, headers = reply.body, dict(reply.headers)
    if reply.framing == "length":
        headers["Content-Length"] = str(len(body))
    elif reply.framing == "chunks":
        headers["Transfer-Encoding"] = "chunked"
        body = (b"%x\r\n%s\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
    head = f"HTTP/1.1 {reply.status} Words\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{head}\r\n".encode() + (b"" if is_head else body[: reply.cut])
