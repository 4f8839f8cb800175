"""The real MinIO on loopback, and the uploads that fill its bucket."""

from __future__ import annotations

import hashlib
import http.client
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from s3_objects import checksum_text
from s3_signatures import KEY_ID, SECRET, TIME_FORMAT, encoded_path, encoded_query, environment_with, signature

# .ci/run installs conda-forge's minio-server here. Debian has none.
MINIO = Path(__file__).resolve().parents[1] / "build/minio/bin/minio"
BUCKET, REGION = "drop", "us-east-1"
SMALLEST_PART = 5 << 20


class Minio:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url, self.endpoint = f"s3://{BUCKET}", f"http://127.0.0.1:{port}"
        self.environment = {**environment_with(), "AWS_ENDPOINT_URL": self.endpoint}

    def ask(
        self,
        method: str,
        key: str = "",
        query: dict[str, str] | None = None,
        body: bytes = b"",
        more_headers: dict[str, str] | None = None,
    ) -> tuple[http.client.HTTPMessage, str]:
        path, query, stamp = f"/{BUCKET}/{key}", query or {}, time.strftime(TIME_FORMAT, time.gmtime())
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-date": stamp, **(more_headers or {})}
        headers["x-amz-content-sha256"] = hashlib.sha256(body).hexdigest()
        signed, _ = signature(method, path, query, headers, REGION, SECRET)
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{stamp[:8]}/{REGION}/s3/aws4_request, "
            f"SignedHeaders={';'.join(sorted(headers))}, Signature={signed}"
        )
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, f"{encoded_path(path)}?{encoded_query(query)}", body, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        if reply.status >= 300 or "<Error>" in text:
            raise OSError(f"MinIO answered {method} {path} with {reply.status}: {text}")
        return reply.headers, text

    def put(self, key: str, body: bytes, checksum: str | None = None, parts: int | list[int] | None = None) -> None:
        """The arguments are those of an S3Object. All parts but the last must have SMALLEST_PART."""

        def sums(data: bytes) -> dict[str, str]:
            return {f"x-amz-checksum-{checksum}": checksum_text(checksum, data)} if checksum else {}

        if not parts:
            self.ask("PUT", key, {}, body, sums(body))
            return
        algorithm = {"x-amz-checksum-algorithm": checksum.upper()} if checksum else {}
        upload = {
            "uploadId": re.findall("<UploadId>(.*?)<", self.ask("POST", key, {"uploads": ""}, b"", algorithm)[1])[0]
        }
        listed, start = "", 0
        for number, size in enumerate(parts if isinstance(parts, list) else [parts] * -(-len(body) // parts), 1):
            part = body[start : start + size]
            start += size
            part_sums = sums(part)
            etag = self.ask("PUT", key, {"partNumber": str(number), **upload}, part, part_sums)[0]["ETag"]
            tag = f"Checksum{(checksum or '').upper()}"
            more = "".join(f"<{tag}>{value}</{tag}>" for value in part_sums.values())
            listed += f"<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag>{more}</Part>"
        self.ask("POST", key, upload, f"<CompleteMultipartUpload>{listed}</CompleteMultipartUpload>".encode())

    def put_folder(self, folder: Path, prefix: str, checksum: str | None = None, part_size: int | None = None) -> None:
        """Files that are larger than `part_size` go in parts."""

        def put_file(path: Path) -> None:
            body = path.read_bytes()
            parts = part_size if part_size and len(body) > part_size else None
            self.put(f"{prefix}/{path.relative_to(folder)}", body, checksum, parts)

        with ThreadPoolExecutor(8) as pool:  # each upload mostly waits for MinIO's syncs
            list(pool.map(put_file, [path for path in folder.rglob("*") if path.is_file()]))


@contextmanager
def minio_server(parent: Path | None = None) -> Iterator[Minio]:
    """Keeps its data in a temporary folder in `parent`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Minio(probe.getsockname()[1])
    with tempfile.TemporaryDirectory(prefix="sumsight-minio-", dir=parent) as home, open(f"{home}/log", "w+") as log:
        env = {"PATH": os.environ["PATH"], "HOME": home, "MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
        env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", **environment_with()}
        words = [str(MINIO), "server", "--quiet", "--address", f"127.0.0.1:{server.port}", f"{home}/data"]
        with subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
            try:
                deadline = time.monotonic() + 60
                while True:
                    try:
                        server.ask("PUT")
                        break
                    except OSError as refusal:
                        if process.poll() is not None or time.monotonic() > deadline:
                            raise OSError(f"MinIO did not start: {Path(log.name).read_text()}") from refusal
                        time.sleep(0.02)
                yield server
            finally:
                process.kill()
