"""What the tests of buckets share: objects of every kind, and ways to pick requests."""

import random

from s3_objects import CHECKSUMS, COMPOSITES
from support import gnu_list, sumsight

BODY = random.Random(3).randbytes(2500)
LARGE = random.Random(4).randbytes(300_000)  # more than is read of a file to see whether it is a list
KMS = {"encryption": "aws:kms"}

# By key: how it was uploaded, and the algorithm that the bucket can prove it by.
WHOLE = {
    "etag": ({}, "md5"),
    "etag-aes": ({"encryption": "AES256"}, "md5"),
    **{f"with-{name}.bin": ({"checksum": name, **KMS}, name) for name in CHECKSUMS},
    **{
        f"with-{name}-in-parts.bin": ({"checksum": name, "parts": [700, 1000, 800], "full_object": True, **KMS}, name)
        for name in ("crc64nvme", "crc32c", "crc32")
    },
}
COMPOSITE = {
    "etag-of-1-part": ({"parts": 5000}, "etag"),
    "etag-of-2-parts": ({"parts": 1250}, "etag"),
    "etag-of-3-parts": ({"parts": 1000}, "etag"),
    "sha256-of-1-part": ({"checksum": "sha256", "parts": 5000, **KMS}, "sha256-composite"),
    **{f"{name}-composite": ({"checksum": name, "parts": 1000, **KMS}, f"{name}-composite") for name in COMPOSITES},
}
PROVABLE = WHOLE | COMPOSITE
UNPROVABLE = {
    "kms": KMS,
    "dsse": {"encryption": "aws:kms:dsse"},
    "kms-in-parts": {"parts": 1000, **KMS},
    "opaque-aes": {"encryption": "AES256", "opaque_etag": True},
    "directory-bucket": {"storage_class": "EXPRESS_ONEZONE", "opaque_etag": True},
    "short-middle-part": {"parts": [1000, 600, 900]},
    "long-last-part": {"parts": [1000, 1500]},
    "long-first-part": {"parts": [2000, 250, 250], "checksum": "sha256"},
    "unequal-composite": {"parts": [1000, 1100, 400], "checksum": "crc32c"},
}
TRAITS = {key: traits for key, (traits, _) in PROVABLE.items()} | UNPROVABLE


def body_of(key):
    """As long as BODY, and unlike that of any other key."""
    return key.encode() + BODY[len(key) :]


def spoiled(body, at=-1):
    changed = bytearray(body)
    changed[at] ^= 1
    return bytes(changed)


def put_kinds(s3, keys, is_rotten=False):
    """Returns the files as they were uploaded."""
    for key in keys:
        s3.put(key, body_of(key), **TRAITS[key], rotten=spoiled(body_of(key)) if is_rotten else None)
    return {key: body_of(key) for key in keys}


def put_listed(s3, files, prefix="", **traits):
    for name, body in {**files, "SHA256SUMS": gnu_list(files)}.items():
        s3.put(prefix + name, body, **traits)


def compare(*words, **options):
    return sumsight("compare", "--format", "jsonl", *words, **options)


def store_algorithms(record):
    return {check["algorithm"] for check in record.get("checks", []) if check.get("from_store")}


def reasons(result):
    return {path: record.get("reason", "") for path, record in result.files.items()}


def said(result):
    return result.out + result.err


def listing_of(prefix):
    return lambda request: request.kind == "list" and request.query.get("prefix") == prefix


def asking(kind, key):
    return lambda request: (request.kind, request.key) == (kind, key)
