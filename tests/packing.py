"""Archives made from {relative path: text or bytes}, for tests of the commands and the browser."""

import io
import tarfile
import zipfile

from support import as_bytes, gnu_list


def with_list(files):
    return {"SHA256SUMS": gnu_list(files), **files}


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def tar_of(files, compression="gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return packed.getvalue()
