"""Making archives, with the tools that vendors use and member by member."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import warnings
import zipfile
from pathlib import Path

from support import as_bytes, gnu_list, tool

# Each is run in the folder to be packed, with the archive's path as $1.
PACKERS = {
    "x.zip": 'zip -qry "$1" .',
    "stored.zip": 'zip -qry0D "$1" .',
    "zip64.zip": 'zip -qry -fz "$1" .',
    "streamed.zip": 'zip -qr - . | cat >"$1"',
    "x.tar": 'tar -cf "$1" .',
    "x.tar.gz": 'tar -czf "$1" .',
    "pax.tar.zst": 'tar --format=pax --zstd -cf "$1" .',
    "x.tbz2": 'tar -cjf "$1" .',
    "x.tar.xz": 'tar -cJf "$1" .',
    "x.7z": '7zz a -bso0 -snl -mx1 "$1" .',
    "loose.7z": '7zz a -bso0 -snl -mx1 -ms=off "$1" .',
}
CODECS = {
    "gz": lambda body: gzip.compress(body, 1),
    "bz2": bz2.compress,
    "xz": lambda body: lzma.compress(body, preset=0),
}


def pack(folder, name, command=None):
    """Packs a folder as PACKERS says for that name, and returns the archive as a place."""
    tool("sh", "-c", command or PACKERS[Path(name).name], "sh", os.path.abspath(name), cwd=folder)
    return f"{name}/"


def pairs(members):
    return members.items() if isinstance(members, dict) else members


def special(kind, target=""):
    """In place of a tar member's content: a link, a folder or a device."""
    return {"type": kind, "linkname": target}


def tar_of(members, form=tarfile.PAX_FORMAT):
    """From {name: content}, or from pairs so that a name can repeat."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", format=form) as archive:
        for name, content in pairs(members):
            info = tarfile.TarInfo(name)
            if isinstance(content, dict):
                info.type, info.linkname = content["type"], content["linkname"]
                archive.addfile(info)
            else:
                info.size = len(as_bytes(content))
                archive.addfile(info, io.BytesIO(as_bytes(content)))
    return out.getvalue()


def zip_of(members, method=zipfile.ZIP_DEFLATED, comment=b"", system=3):
    with warnings.catch_warnings(), zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        warnings.simplefilter("ignore")  # about repeated names
        archive.comment = comment
        for name, content in pairs(members):
            info = zipfile.ZipInfo(name)
            info.create_system = system
            if isinstance(content, dict):
                info.external_attr, content = 0o120777 << 16, content["linkname"]
            archive.writestr(info, as_bytes(content), method)
    return out.getvalue()


def tar_gz_of(members):
    return CODECS["gz"](tar_of(members))


def with_list(files):
    return {"SHA256SUMS": gnu_list(files), **files}


def archive_of(name, members):
    """The bytes of a zip, a tar or a compressed tar, as the name says."""
    ending = str(name).rpartition(".")[2]
    return zip_of(members) if ending == "zip" else CODECS.get(ending, bytes)(tar_of(members))


def saved(name, body):
    """Writes an archive, from bytes or from members, and returns it as a place."""
    Path(name).write_bytes(body if isinstance(body, bytes) else archive_of(name, body))
    return f"{name}/"
