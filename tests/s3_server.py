"""A read-only S3 server on loopback that answers as AWS does, keeps a log, and injects faults.

with s3_server(folder) as s3:
    s3.put("out/big", body, checksum="crc32", parts=1000)
    s3.inject(refusal(503, "SlowDown"), when=lambda request: request.kind == "list")
    verify(f"{s3.url}/out", env=s3.environment)
"""

from __future__ import annotations

import base64
import calendar
import os
import re
import socket
import ssl
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from html import escape
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus, unquote

from intake.servers import listening
from s3_objects import S3Object, checksum_text
from s3_signatures import KEY_ID, SECRET, TIME_FORMAT, environment_with, signature
from support import as_bytes

BUCKET = "drop"
XML_START = '<?xml version="1.0" encoding="UTF-8"?>\n'
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key_id>[^/]+)/(?P<day>\d{8})/(?P<region>[^/]+)/s3/aws4_request, ?"
    r"SignedHeaders=(?P<names>[a-z0-9;-]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)
EMPTY_PAYLOADS = ("UNSIGNED-PAYLOAD", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
ALLOWED_SKEW_SECONDS = 900
BLOCK = 1 << 16


@dataclass
class Key:
    secret: str
    token: str | None = None
    expired: bool = False


@dataclass
class Request:
    method: str
    path: str  # decoded, as are the key and the query
    query: dict[str, str]
    headers: dict[str, str]  # with names in lower case
    bucket: str
    key: str
    at: float = field(default_factory=time.monotonic)
    key_id: str | None = None  # that it names, if it is signed
    status: int = 0  # of the reply
    code: str | None = None  # of the error
    sent: int = 0  # bytes of an object

    @property
    def kind(self) -> str:
        """One of "list", "head" and "get"."""
        return "head" if self.method == "HEAD" else "get" if self.key else "list"


@dataclass
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    code: str | None = None
    chunked: bool = False
    cut_at: int | None = None  # the connection ends after that much of the body; if negative, before the headers
    pause_at: tuple[int, Callable[[], object]] | None = None  # is called once that much of the body is sent


# Is given the request and the true reply. It changes that reply, or returns another.
Fault = Callable[[Request, Reply], Reply | None]


@dataclass
class Injection:
    fault: Fault
    when: Callable[[Request], bool]
    left: float


def elements(**values: object) -> str:
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items() if value is not None)


def error(status: int, code: str, message: str = "", headers: dict[str, str] | None = None, **details) -> Reply:
    text = elements(Code=code, Message=message or code, **details, RequestId="0123456789ABCDEF")
    body = as_bytes(f"{XML_START}<Error>{text}</Error>")
    return Reply(status, {"Content-Type": "application/xml", **(headers or {})}, body, code, chunked=True)


def refusal(status: int, code: str, message: str = "", headers: dict[str, str] | None = None) -> Fault:
    return lambda *_: error(status, code, message, headers)


def cut_at(offset: int) -> Fault:
    return lambda _, reply: setattr(reply, "cut_at", offset)


def denied() -> Reply:
    return error(403, "AccessDenied", "Access Denied")


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(int(seconds)))


def key_bytes(key: str) -> bytes:
    return key.encode(errors="surrogateescape")


class S3Server:
    """The bucket holds the folder's regular files and `objects`. Every attribute may be changed while it runs."""

    def __init__(self, folder: Path | None = None, tls: ssl.SSLContext | None = None) -> None:
        self.folder, self.tls, self.port = folder, tls, 0
        self.bucket = BUCKET
        self.objects: dict[str, S3Object] = {}
        self.file_checksum: str | None = None  # that the folder's files have
        self.file_encryption: str | None = None
        self.keys = {KEY_ID: Key(SECRET)}
        self.public = False
        self.requester_pays = False
        self.region = "us-east-1"
        self.clock_ahead = 0.0
        self.page_size: Callable[[], int] = lambda: 1000  # S3 may give fewer keys than were asked for, even none
        self.requests: list[Request] = []
        self.injections: list[Injection] = []
        self.connections: set[socket.socket] = set()
        self.lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}"

    @property
    def endpoint(self) -> str:
        return f"http{'s' if self.tls else ''}://127.0.0.1:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        return {**environment_with(), "AWS_ENDPOINT_URL": self.endpoint}

    @property
    def object_bytes(self) -> int:
        return sum(request.sent for request in self.requests)

    @property
    def downloaded(self) -> set[str]:
        """The keys whose content was asked for."""
        return {request.key for request in self.requests if request.kind == "get"}

    def put(self, key: str, body: str | bytes, **traits) -> S3Object:
        self.objects[key] = S3Object(as_bytes(body), **traits)
        return self.objects[key]

    def inject(self, fault: Fault, when: Callable[[Request], bool] = lambda _: True, times: float = 1) -> Injection:
        """`times` may be math.inf. A request gets only the first fault that applies to it."""
        self.injections.append(Injection(fault, when, times))
        return self.injections[-1]

    def now(self) -> float:
        return time.time() + self.clock_ahead

    def find(self, key: str) -> S3Object | None:
        if key in self.objects or not self.folder or {"", ".", ".."} & set(key.split("/")):
            return self.objects.get(key)
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (self.folder / key).lstat()
            if stat.S_ISREG(status.st_mode):
                forbidden = not status.st_mode & 0o444
                body = bytes(status.st_size) if forbidden else (self.folder / key).read_bytes()
                traits = {"encryption": self.file_encryption, "modified": status.st_mtime, "forbidden": forbidden}
                return S3Object(body, self.file_checksum, **traits)
        return None

    def keys_under(self, prefix: str) -> set[str]:
        keys = set(self.objects)
        top = prefix.rpartition("/")[0]
        if self.folder and not top.startswith("/") and ".." not in top.split("/"):
            for parent, _, names in os.walk(self.folder / top):
                paths = (os.path.join(parent, name) for name in names)
                keys.update(path[len(f"{self.folder}/") :] for path in paths if not os.path.islink(path))
        return {key for key in keys if key.startswith(prefix)}

    def check_signature(self, request: Request) -> Reply | None:
        headers = request.headers
        signed = AUTHORIZATION.fullmatch(headers["authorization"])
        if not signed or headers.get("x-amz-date", "")[:8] != signed["day"]:
            return error(400, "AuthorizationHeaderMalformed", "The authorization header is malformed")
        request.key_id = signed["key_id"]
        if headers.get("x-amz-content-sha256") not in EMPTY_PAYLOADS:
            return error(400, "InvalidRequest", "Missing required header for this request: x-amz-content-sha256")
        if signed["region"] != self.region:
            message = f"The authorization header is malformed; the region '{signed['region']}' is wrong; "
            message += f"expecting '{self.region}'"
            return error(400, "AuthorizationHeaderMalformed", message, Region=self.region)
        if abs(calendar.timegm(time.strptime(headers["x-amz-date"], TIME_FORMAT)) - self.now()) > ALLOWED_SKEW_SECONDS:
            message = "The difference between the request time and the current time is too large."
            times = {"RequestTime": headers["x-amz-date"], "ServerTime": iso_time(self.now()).replace(".000", "")}
            return error(403, "RequestTimeTooSkewed", message, **times, MaxAllowedSkewMilliseconds=900_000)

        key, token = self.keys.get(signed["key_id"]), headers.get("x-amz-security-token")
        if not key or (key.token and not token):
            message = "The AWS Access Key Id you provided does not exist in our records."
            return error(403, "InvalidAccessKeyId", message, AWSAccessKeyId=signed["key_id"])
        if token != key.token:
            message = "The provided token is malformed or otherwise invalid."
            return error(400, "InvalidToken", message, **{"Token-0": token})
        if key.expired:
            return error(400, "ExpiredToken", "The provided token has expired.", **{"Token-0": token})

        names = signed["names"].split(";")
        if unsigned := {"host", *(name for name in headers if name.startswith("x-amz-"))} - set(names):
            message = "There were headers present in the request which were not signed"
            return error(403, "AccessDenied", message, HeadersNotSigned=", ".join(sorted(unsigned)))
        covered = {name: headers.get(name, "") for name in names}
        wanted, canonical = signature(request.method, request.path, request.query, covered, self.region, key.secret)
        if signed["signature"] != wanted or names != sorted(names):
            message = "The request signature we calculated does not match the signature you provided."
            echo = {"SignatureProvided": signed["signature"], "CanonicalRequest": canonical}
            return error(403, "SignatureDoesNotMatch", message, AWSAccessKeyId=signed["key_id"], **echo)
        return None

    def answer(self, request: Request) -> Reply:
        is_signed = "authorization" in request.headers
        if request.method not in ("GET", "HEAD"):
            return error(405, "MethodNotAllowed")
        if request.bucket != self.bucket:
            return error(404, "NoSuchBucket", "The specified bucket does not exist", BucketName=request.bucket)
        if is_signed and (refused := self.check_signature(request)):
            return refused
        if not is_signed and not self.public:
            return denied()
        if self.requester_pays and not (is_signed and request.headers.get("x-amz-request-payer") == "requester"):
            return denied()
        if request.key:
            return self.answer_for_object(request)
        return Reply(200) if request.method == "HEAD" else self.answer_with_listing(request.query)

    def answer_with_listing(self, query: dict[str, str]) -> Reply:
        if query.get("list-type") != "2":
            return error(501, "NotImplemented")
        prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
        after = key_bytes(query.get("start-after", ""))
        if "continuation-token" in query:
            token = re.fullmatch(r"1\+/=(\d+)=((?:[A-Za-z0-9+/=]{4})*)", query["continuation-token"])
            if not token:
                return error(400, "InvalidArgument", "The continuation token provided is incorrect")
            after = base64.b64decode(token[2])

        entries = {}  # whether each is a common prefix
        for key in self.keys_under(prefix):
            end = key.find(delimiter, len(prefix)) if delimiter else -1
            entries[key if end < 0 else key[: end + len(delimiter)]] = end >= 0
        left = sorted((name for name in entries if key_bytes(name) > after), key=key_bytes)
        most = min(int(query.get("max-keys", 1000)), 1000)
        page = left[: min(most, self.page_size())]
        last = base64.b64encode(key_bytes(page[-1]) if page else after).decode()
        is_truncated = len(page) < len(left) and most > 0

        def shown(name: str | None) -> str | None:
            is_encoded = name and query.get("encoding-type") == "url"
            return quote_plus(name, safe="/*", errors="surrogateescape") if is_encoded else name

        text = elements(
            Name=self.bucket,
            Prefix=shown(prefix),
            ContinuationToken=query.get("continuation-token"),
            # As with AWS, no two are alike, and they hold characters that a query must encode.
            NextContinuationToken=f"1+/={time.monotonic_ns()}={last}" if is_truncated else None,
            KeyCount=len(page),
            MaxKeys=most,
            Delimiter=shown(delimiter),
            EncodingType=query.get("encoding-type"),
            IsTruncated=str(is_truncated).lower(),
        )
        for key in page:
            if not entries[key] and (found := self.find(key)):
                text += f"<Contents>{elements(Key=shown(key))}{listed_facts(found)}</Contents>"
        text += "".join(
            f"<CommonPrefixes>{elements(Prefix=shown(name))}</CommonPrefixes>" for name in page if entries[name]
        )
        body = f'{XML_START}<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{text}</ListBucketResult>'
        return Reply(200, {"Content-Type": "application/xml"}, as_bytes(body), chunked=True)

    def answer_for_object(self, request: Request) -> Reply:
        found = self.find(request.key)
        if not found:
            return error(404, "NoSuchKey", "The specified key does not exist.", Key=request.key)
        if found.forbidden:
            return denied()
        if found.encryption == "SSE-C":
            message = "The object was stored using a form of Server Side Encryption. "
            message += "The correct parameters must be provided to retrieve the object."
            return error(400, "InvalidRequest", message)
        if request.headers.get("if-match", "*").strip('"') not in ("*", found.etag.strip('"')):
            message = "At least one of the pre-conditions you specified did not hold"
            return error(412, "PreconditionFailed", message, Condition="If-Match")
        if found.is_archived and request.method == "GET":
            message = "The operation is not valid for the object's storage class"
            return error(403, "InvalidObjectState", message, StorageClass=found.storage_class)
        wanted = wanted_range(request, found)
        if isinstance(wanted, Reply):
            return wanted

        size = len(found.content)
        start, end = wanted or (0, size)
        reply = Reply(206 if wanted else 200, object_headers(found), found.content[start:end])
        if wanted:
            reply.headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        if found.parts and "partNumber" in request.query:
            reply.headers["x-amz-mp-parts-count"] = str(len(found.part_ranges))
        if request.headers.get("x-amz-checksum-mode") == "ENABLED":
            reply.headers |= checksum_headers(found, wanted)
        if self.requester_pays:
            reply.headers["x-amz-request-charged"] = "requester"
        return reply

    def read_request(self, lines: Iterator[bytes]) -> Request | None:
        first = next(lines, b"").decode("latin-1").split()
        if len(first) != 3:
            return None
        headers = {}
        while line := next(lines, b"").decode("latin-1").strip():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        raw_path, _, raw_query = first[1].partition("?")
        path = unquote(raw_path.replace("+", " "), errors="surrogateescape")
        query = dict(parse_qsl(raw_query, keep_blank_values=True, errors="surrogateescape"))
        if named := re.fullmatch(r"(.+)\.localhost(:\d+)?", headers.get("host", "")):
            bucket, key = named[1], path[1:]
        else:
            bucket, _, key = path[1:].partition("/")
        return Request(first[0], path, query, headers, bucket, key)

    def with_fault(self, request: Request, reply: Reply) -> Reply:
        with self.lock:
            injection = next((each for each in self.injections if each.left > 0 and each.when(request)), None)
            if not injection:
                return reply
            injection.left -= 1
        return injection.fault(request, reply) or reply

    def send(self, connection: socket.socket, request: Request, reply: Reply) -> None:
        request.status, request.code = reply.status, reply.code
        if reply.cut_at is not None and reply.cut_at < 0:
            return
        length = {"Transfer-Encoding": "chunked"} if reply.chunked else {"Content-Length": len(reply.body)}
        headers = {"Date": formatdate(self.now(), usegmt=True), "Server": "AmazonS3", **length, **reply.headers}
        lines = [f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        head = "\r\n".join([*lines, "", ""]).encode("latin-1")
        body = b"" if request.method == "HEAD" else reply.body[: reply.cut_at]
        if reply.chunked and request.method != "HEAD":
            chunk = b"%x\r\n%s\r\n" % (len(body), body) if body else b""
            return connection.sendall(head + chunk + (b"0\r\n\r\n" if reply.cut_at is None else b""))

        pause, resume = reply.pause_at or (0, None)
        offsets = sorted({*range(0, max(len(body), 1), BLOCK), min(pause, len(body))})
        for start, end in zip(offsets, [*offsets[1:], len(body)], strict=True):
            if resume and start == pause:
                resume()
            # Counted first, so that the log is complete by the time that the client has the bytes.
            request.sent += (end - start) * (request.kind == "get" and reply.status < 300)
            connection.sendall(body[start:end] if start else head + body[:end])

    def serve(self, plain: socket.socket) -> None:
        connection = self.tls.wrap_socket(plain, server_side=True) if self.tls else plain
        self.connections.add(connection)
        with connection, connection.makefile("rb") as lines:
            while request := self.read_request(lines):
                reply = self.answer(request)
                # A refused request for an object does not say where the bucket is, but in the body of a GET.
                if not request.key and request.bucket == self.bucket:
                    reply.headers["x-amz-bucket-region"] = self.region
                reply = self.with_fault(request, reply)
                self.requests.append(request)
                self.send(connection, request, reply)
                if reply.cut_at is not None or request.method not in ("GET", "HEAD"):
                    break
        self.connections.discard(connection)


def listed_facts(found: S3Object) -> str:
    return elements(
        LastModified=iso_time(found.modified),
        ETag=found.etag,
        ChecksumAlgorithm=found.checksum and found.checksum.upper(),
        ChecksumType=found.checksum and found.checksum_type,
        Size=len(found.content),
        StorageClass=found.storage_class,
    )


def wanted_range(request: Request, found: S3Object) -> tuple[int, int] | Reply | None:
    size = len(found.content)
    if "partNumber" in request.query:
        number = int(request.query["partNumber"])
        if "range" in request.headers:
            return error(400, "InvalidRequest", "Cannot specify both Range header and partNumber query parameter")
        if not 1 <= number <= 10_000:
            return error(400, "InvalidArgument", "Part number must be an integer between 1 and 10000, inclusive")
        if number > len(found.part_ranges):
            return error(416, "InvalidPartNumber", "The requested partnumber is not satisfiable")
        return found.part_ranges[number - 1] if size else None
    asked = re.fullmatch(r"bytes=(\d+)-(\d*)|bytes=-(\d+)", request.headers.get("range", ""))
    if not asked:
        return None
    start = max(size - int(asked[3]), 0) if asked[3] else int(asked[1])
    if start >= size:
        return error(416, "InvalidRange", "The requested range is not satisfiable", ActualObjectSize=size)
    end = min(int(asked[2]) + 1, size) if asked[2] else size
    return (start, end) if start < end else None


def object_headers(found: S3Object) -> dict[str, str]:
    headers = {"Last-Modified": formatdate(int(found.modified), usegmt=True), "ETag": found.etag}
    if found.encryption:
        headers["x-amz-server-side-encryption"] = found.encryption
    if found.storage_class != "STANDARD":
        headers["x-amz-storage-class"] = found.storage_class
    if found.restored:
        headers["x-amz-restore"] = 'ongoing-request="false", expiry-date="Fri, 21 Dec 2040 00:00:00 GMT"'
    return {**headers, "Accept-Ranges": "bytes", "Content-Type": "binary/octet-stream", **found.headers}


def checksum_headers(found: S3Object, wanted: tuple[int, int] | None) -> dict[str, str]:
    """A range that is one part gets that part's checksum, which looks like one of the whole content."""
    if not found.checksum:
        return {}
    if found.is_composite and wanted in found.part_ranges:
        value = checksum_text(found.checksum, found.body[slice(*wanted)])
    elif wanted in (None, (0, len(found.content))):
        value = found.checksum_value
    else:
        return {}
    return {f"x-amz-checksum-{found.checksum}": value, "x-amz-checksum-type": found.checksum_type}


@contextmanager
def s3_server(folder: Path | None = None, tls: ssl.SSLContext | None = None) -> Iterator[S3Server]:
    server = S3Server(folder and Path(folder).absolute(), tls)
    with listening(server.serve) as server.port:
        try:
            yield server
        finally:
            for connection in list(server.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
