"""An object in a bucket, with the ETag and the checksum that S3 would keep for it."""

from __future__ import annotations

import base64
import hashlib
import itertools
import time
import zlib
from dataclasses import dataclass, field
from functools import cached_property

import crcmod

CHECKSUMS = ["crc64nvme", "crc32c", "crc32", "sha1", "sha256"]
COMPOSITES = ["crc32c", "crc32", "sha1", "sha256"]
CRCS = {
    "crc32": (zlib.crc32, 4),
    "crc32c": (crcmod.mkCrcFun(0x11EDC6F41, initCrc=0, xorOut=(1 << 32) - 1), 4),
    "crc64nvme": (crcmod.mkCrcFun(0x1AD93D23594C93659, initCrc=0, xorOut=(1 << 64) - 1), 8),
}


def raw_checksum(algorithm: str, data: bytes) -> bytes:
    if algorithm in CRCS:
        function, size = CRCS[algorithm]
        return function(data).to_bytes(size, "big")
    return hashlib.new(algorithm, data).digest()


def checksum_text(algorithm: str, data: bytes) -> str:
    return base64.b64encode(raw_checksum(algorithm, data)).decode()


@dataclass
class S3Object:
    body: bytes  # as it was uploaded
    checksum: str | None = None  # one of CHECKSUMS
    parts: int | list[int] | None = None  # of a multipart upload: their one size, or the size of each
    full_object: bool = False  # a multipart upload's CRC is of the content, as CRC64NVME always is
    encryption: str | None = None  # or "AES256", "aws:kms", "aws:kms:dsse" or "SSE-C"
    opaque_etag: bool = False  # it is no digest even under AES256, as on some compatible stores
    storage_class: str = "STANDARD"
    restored: bool = False
    modified: float = field(default_factory=lambda: time.time() - 86400)
    rotten: bytes | None = None  # is sent in place of the body, under the body's ETag and checksum
    forbidden: bool = False  # it is listed, but a policy denies reading it
    headers: dict[str, str] = field(default_factory=dict)  # further ones, such as Content-Encoding

    @property
    def content(self) -> bytes:
        return self.body if self.rotten is None else self.rotten

    @property
    def is_archived(self) -> bool:
        return self.storage_class in ("GLACIER", "DEEP_ARCHIVE") and not self.restored

    @property
    def is_composite(self) -> bool:
        return bool(self.parts) and not self.full_object and self.checksum != "crc64nvme"

    @property
    def checksum_type(self) -> str:
        return "COMPOSITE" if self.is_composite else "FULL_OBJECT"

    @cached_property
    def part_ranges(self) -> list[tuple[int, int]]:
        size = len(self.body)
        if isinstance(self.parts, list):
            assert sum(self.parts) == size
            return list(itertools.pairwise([0, *itertools.accumulate(self.parts)]))
        step = self.parts or max(size, 1)
        return [(start, min(start + step, size)) for start in range(0, max(size, 1), step)]

    def part_checksums(self, algorithm: str) -> bytes:
        return b"".join(raw_checksum(algorithm, self.body[start:end]) for start, end in self.part_ranges)

    @cached_property
    def etag(self) -> str:
        """With its quotes. Under a key from KMS or the customer it looks the same, and is no digest."""
        hashed = self.part_checksums("md5") if self.parts else self.body
        if self.opaque_etag or self.encryption not in (None, "AES256"):
            hashed = b"encrypted" + hashed
        return f'"{hashlib.md5(hashed).hexdigest()}{f"-{len(self.part_ranges)}" if self.parts else ""}"'

    @cached_property
    def checksum_value(self) -> str:
        assert self.checksum
        if self.is_composite:
            return f"{checksum_text(self.checksum, self.part_checksums(self.checksum))}-{len(self.part_ranges)}"
        return checksum_text(self.checksum, self.body)
