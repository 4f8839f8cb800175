"""What the tests of copy share."""

import os
import stat
from pathlib import Path

from support import gnu_list, sumsight, write

# Makes the kernel hold even root to the permissions.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def copy(*words, **options):
    return sumsight("copy", "--format", "jsonl", *words, **options)


def listed(folder, files, **changes):
    """Writes the files and their list, and then the changes."""
    return write(folder, {"SHA256SUMS": gnu_list(files), **files, **changes})


def entries(folder):
    """Every path, but for those in the copy's own folders."""
    paths = {str(path.relative_to(folder)): path for path in Path(folder).rglob("*")}
    return {name: path for name, path in paths.items() if not name.startswith(".sumsight-")}


def contents(folder):
    """Each file's bytes, and each link's text."""
    return {
        name: os.readlink(path) if path.is_symlink() else path.read_bytes()
        for name, path in entries(folder).items()
        if path.is_symlink() or path.is_file()
    }


def attributes(folder):
    return {
        name: (stat.filemode(path.lstat().st_mode), path.lstat().st_mtime_ns) for name, path in entries(folder).items()
    }


def everything(folder):
    """Changes if anything at all is written there."""
    return {path: path.lstat().st_ctime_ns for path in [Path(folder), *Path(folder).rglob("*")]}


def replaced(folder):
    """What --repair has kept, as pairs of a path and its content."""
    runs = sorted(Path(folder).glob(".sumsight-replaced/*"))
    return [pair for run in runs for pair in sorted(contents(run).items())]


def results(result):
    return {path: (record["status"], record.get("copy")) for path, record in result.files.items()}


def has_staging(folder):
    return Path(folder, ".sumsight-staging").exists()
