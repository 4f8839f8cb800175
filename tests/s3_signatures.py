"""Signature Version 4 as botocore computes it, for the tests' S3 server and for their requests to MinIO."""

from __future__ import annotations

from urllib.parse import quote

KEY_ID, SECRET = "AKIAMADEUPFORTESTS01", "made/up+secret/for/tests0123456789abcdef"
TIME_FORMAT = "%Y%m%dT%H%M%SZ"


def environment_with(key_id: str = KEY_ID, secret: str = SECRET) -> dict[str, str]:
    return {"AWS_ACCESS_KEY_ID": key_id, "AWS_SECRET_ACCESS_KEY": secret, "AWS_EC2_METADATA_DISABLED": "true"}


def encoded_path(path: str) -> str:
    return quote(path, safe="/~", errors="surrogateescape")


def encoded_query(query: dict[str, str]) -> str:
    return "&".join(f"{name}={quote(value, safe='~', errors='surrogateescape')}" for name, value in query.items())


def signature(
    method: str, path: str, query: dict[str, str], headers: dict[str, str], region: str, secret: str
) -> tuple[str, str]:
    """Gives the signature and the canonical request. The path and query are decoded; all the headers are signed."""
    # Importing botocore takes a tenth of a second, which a run with no bucket need not pay.
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    request = AWSRequest(method, f"http://{headers['host']}{encoded_path(path)}?{encoded_query(query)}", headers)
    request.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials("unused", secret), "s3", region)
    canonical = signer.canonical_request(request)
    return signer.signature(signer.string_to_sign(request, canonical), request), canonical
