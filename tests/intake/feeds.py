"""A vendor's folder, a destination and a ledger, and the commands that an operator runs on them."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

from support import PROGRAM, gnu_list, sumsight, write

# Half past a minute, a month ago: a listing still gives its hour.
LAST_MONTH = int(time.time() - 30 * 86400) // 86400 * 86400 + 8 * 3600 + 30


def set_time(path, seconds):
    os.utime(path, (seconds, seconds))


def is_hidden(path, top):
    return any(part.startswith(".") for part in path.relative_to(top).parts)


def snapshot(folder):
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def outcomes(result):
    return {path: record["outcome"] for path, record in result.files.items()}


def reason(result, path="."):
    return result.files[path]["reason"]


class Feed:
    def __init__(self, folder, vendor=None, source=None, options=()):
        self.folder = Path(folder)
        self.vendor = write(vendor or self.folder / "vendor", {})
        self.source = source or self.vendor
        self.to = self.folder / "inbox"
        self.ledger = self.folder / "ledger.sqlite"
        self.options = list(options)
        self.lacks = {}  # what its server cannot show
        self.settle = ["--settle", "0"]
        self.notify = ["--notify", f"cat >>'{self.folder}/notices'"]

    def publish(self, files, listed=None, algorithm="sha256"):
        """Writes the files, and a list of them or of `listed`."""
        sums = gnu_list(files if listed is None else listed, algorithm)
        write(self.vendor, {**files, f"{algorithm.upper()}SUMS": sums})

    def put(self, files, seconds=LAST_MONTH):
        """Writes files that have that time."""
        for name in files:
            set_time(write(self.vendor, {name: files[name]}) / name, seconds)

    def words(self, *more):
        place = ["--feed", "acme", "--to", self.to, "--ledger", self.ledger]
        return ["intake", self.source, *place, "--format", "jsonl", *self.settle, *self.options, *more]

    def run(self, *more, **options):
        return sumsight(*self.words(*more), **options)

    def take(self, *more, **options):
        return outcomes(self.run(*more, **options))

    @contextmanager
    def running(self, *more):
        with subprocess.Popen([PROGRAM, *self.words(*more)], stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.kill()

    def command(self, name, *more, **options):
        return sumsight("ledger", name, "--ledger", self.ledger, *more, **options)

    def rows(self, name="list", *more):
        return self.command(name, "--format", "jsonl", *more, code=0).records

    def sql(self, statement):
        with closing(sqlite3.connect(self.ledger)) as db, db:
            return db.execute(statement).fetchall()

    def delivered(self):
        files = (path for path in self.to.rglob("*") if path.is_file() and not is_hidden(path, self.to))
        return {str(path.relative_to(self.to)): path.read_bytes() for path in files}

    def consume(self):
        """Removes everything but the dot-names, and returns the files."""
        files = self.delivered()
        for path in self.to.glob("[!.]*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return files

    def staged(self, kind=""):
        return [path for path in self.to.glob(f".sumsight-staging/*/.{kind}*") if path.name != ".witness"]

    def told(self):
        """The events that were notified since the last call."""
        path = self.folder / "notices"
        notices = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
        path.unlink(missing_ok=True)
        return [(event["outcome"], event["path"]) for notice in notices for event in notice["events"]]
