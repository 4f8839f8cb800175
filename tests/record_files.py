"""Tables with a known number of records, and lists that give their counts."""

import bz2
import gzip
import io
import lzma
import zipfile

from support import digest, tool

FORBIDDEN = b"<!DOCTYPE html>\n<html><head><title>403 Forbidden</title></head><body>No.</body></html>\n"
PACKED_ENDINGS = [".csv.gz", ".csv.bz2", ".csv.xz", ".csv.zst", ".zip"]


def table(rows, header="day,site,reading\n"):
    return (header + "".join(f"{n},site {n % 7},{n * 37 % 1000}\n" for n in range(1, rows + 1))).encode()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, body in members.items():
            archive.writestr(zipfile.ZipInfo(name), body, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def packed(name, body):
    """The body in the form that the name's ending asks for."""
    packers = {
        "gz": lambda: gzip.compress(body, mtime=0),
        "bz2": lambda: bz2.compress(body),
        "xz": lambda: lzma.compress(body, preset=0),
        "zst": lambda: tool("zstd", "-c", input=body),
        "zip": lambda: zipped({"table.csv": body}),
    }
    return packers.get(name.rpartition(".")[2], lambda: body)()


def counted(files, heading="record_count", name="manifest.csv", digests=True):
    """A delivery from {path: (body, listed count)}."""
    rows = [f"{path},{count}" + f",{digest(body, 'md5')}" * digests for path, (body, count) in files.items()]
    text = "\n".join([f"file_name,{heading}" + ",md5" * digests, *rows, ""])
    return {name: text, **{path: body for path, (body, _) in files.items()}}
