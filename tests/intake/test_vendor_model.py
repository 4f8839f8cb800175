"""A seeded model of a vendor with ordinary habits, run against the program for many simulated days.

Finished files get their times from a simulated clock in the past. An upload that has stalled has a recent time, so
it never settles.
"""

import collections
import random
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from intake.feeds import set_time
from support import digest, scale, write

pytestmark = pytest.mark.in_memory

START = 1_500_000_000
HANDLER = '[ ! -e "fail-$(printf %.1s "$SUMSIGHT_SHA256")" ] && { cat "$SUMSIGHT_FILE"; echo; } >>handled'


@dataclass
class File:
    content: bytes  # that it has when it is whole
    name: str  # that it has then
    whole: bool = True


class Vendor:
    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance
        self.now, self.day, self.serial = START, 0, 0
        self.recent = int(time.time()) - 86400
        self.files, self.checksums = {}, {}
        self.plans = collections.defaultdict(list)

    def later(self, action, *arguments):
        self.plans[self.day + self.chance.randint(1, 3)].append(lambda: action(*arguments))

    def recent_time(self):
        self.recent += 7
        return self.recent

    def store(self, path, data, stalled=False):
        self.now += self.chance.randint(1, 90)
        set_time(write(self.folder, {path: data}) / path, self.recent_time() if stalled else self.now)

    def remove(self, path):
        (self.folder / path).unlink(missing_ok=True)
        self.files.pop(path, None)

    def publish_checksum(self, file):
        """Not once the name has gone on to other content."""
        if self.files.get(file.name, file) is file:
            self.store(f"{file.name}.md5", digest(file.content, "md5"))
            self.checksums[file.name] = file.content

    def finish(self, path, file):
        if self.files.get(path) is file:
            self.store(path, file.content)
            (self.folder / path).rename(self.folder / file.name)
            self.files[file.name] = self.files.pop(path)
            file.whole = True

    def upload(self, name, size):
        self.serial += 1
        file = File(f"{name} {self.serial:06} ".encode().ljust(size, b"x"), name)
        checksum = self.chance.choice(["with", "with", "with", "early", "late", "never"])
        way = self.chance.choice(["in place", "in place", "in place", "stalls", "preallocated", "by rename"])
        path = self.chance.choice([f"{name}.filepart", f"{name}.tmp"]) if way == "by rename" else name
        self.files[path] = file
        if way == "in place":
            self.store(path, file.content)
        else:
            file.whole = False
            self.store(path, file.content[: size - 5].ljust(size * (way == "preallocated"), b"\0"), stalled=True)
            self.later(self.finish, path, file)
        if checksum == "early" or (checksum == "with" and file.whole):
            self.publish_checksum(file)
        elif checksum != "never":
            self.later(self.publish_checksum, file)

    def purge(self, name, with_checksum):
        self.remove(name)
        if with_checksum:
            self.remove(f"{name}.md5")
            self.checksums.pop(name, None)

    def shift_clock(self):
        shift = self.chance.choice([-3600, 3600, 7200])
        self.now += shift
        for path in self.folder.rglob("*.*"):
            set_time(path, path.stat().st_mtime + shift)
        for path, file in self.files.items():
            if not file.whole:
                set_time(self.folder / path, self.recent_time())

    def live_a_day(self):
        self.day += 1
        self.now += 86400
        for plan in self.plans.pop(self.day, []):
            plan()
        whole = sorted(path for path, file in self.files.items() if file.whole and path != "latest.csv")
        if whole and self.chance.random() < 0.2:  # a correction
            name = self.chance.choice(whole)
            self.upload(name, len(self.files[name].content) + self.chance.choice([0, 0, 7, -1]))
        for name in whole[:-6] + self.chance.sample(whole, self.chance.random() < 0.1 and len(whole) > 0):
            self.purge(name, with_checksum=name in whole[:-6] or self.chance.random() < 0.7)
        self.upload(f"m{self.day // 30:02}/day{self.day:04}.csv", self.chance.choice([40, 900, 140_000]))
        if self.chance.random() < 0.7:
            self.upload("latest.csv", 50)


class Audit:
    """What each run could see, beside what the consumer got and what was notified."""

    def __init__(self, takes_unlisted):
        self.takes_unlisted = takes_unlisted
        self.due, self.first_seen, self.told = set(), {}, []
        self.seen_last_time, self.runs = {}, 0

    def before_run(self, vendor):
        self.runs += 1
        for path, file in vendor.files.items():
            if file.whole:
                self.first_seen.setdefault(file.content, self.runs)
                if vendor.checksums.get(path, file.content if self.takes_unlisted else None) == file.content:
                    self.due.add(file.content)

    def after_run(self, vendor, events):
        for outcome, path in events:
            self.told.append((self.runs, outcome, path))
            if outcome == "lost":
                earlier = self.seen_last_time.get(path)
                assert earlier and earlier is not vendor.files.get(path), f"nothing was lost at {path}"
            if outcome == "gap":
                assert all(file.name != path for file in vendor.files.values()), f"{path} is there"
            assert outcome in ("gap", "lost", "rejected", "missing", "replaced", "failed"), (outcome, path)
        self.seen_last_time |= vendor.files

    def conclude(self, vendor, handled):
        assert len(set(handled)) == len(handled), "something was handled twice"
        assert self.due <= set(handled), "something was never handled"
        assert set(handled) <= set(self.first_seen), "something partial was handled"
        by_name = collections.defaultdict(list)
        for content in handled:
            by_name[content.split()[0]].append(self.first_seen[content])
        assert all(versions == sorted(versions) for versions in by_name.values()), "versions came out of order"
        still_there = {file.content for file in vendor.files.values()}
        lost = set(self.first_seen) - set(handled) - still_there
        for content in lost:
            name, since = content.split()[0].decode(), self.first_seen[content]
            told = [outcome for run, outcome, path in self.told if path == name and run >= since]
            assert {"lost", "rejected", "missing"} & set(told), f"the loss of {content[:30]} was not told"
        return len(lost)


def simulate(feed, seed, days, words):
    chance = random.Random(seed)
    vendor, audit = Vendor(feed.vendor, chance), Audit("--allow-unlisted" in words)
    words = [*words, "--settle", "2d", "--exec", HANDLER, *feed.notify]

    def run():
        audit.before_run(vendor)
        summary = feed.run(*words).summary
        audit.after_run(vendor, feed.told())
        return summary

    for _ in range(days):
        vendor.live_a_day()
        for digit in "0123456789abcdef":
            Path(f"fail-{digit}").touch() if chance.random() < 0.15 else Path(f"fail-{digit}").unlink(missing_ok=True)
        summary = run()
        if chance.random() < 0.2:
            is_quiet = not summary["rejected"] and all(file.whole for file in vendor.files.values())
            if chance.random() < 0.5:
                vendor.shift_clock()
                is_quiet &= not audit.takes_unlisted
            assert run()["bytes_fetched"] == 0 or not is_quiet, "an idle run fetched data"
    for path in Path().glob("fail-*"):
        path.unlink()
    assert run()["failed"] == 0 and not feed.rows("list", "--unfinished")
    feed.command("check", code=0)
    return audit.conclude(vendor, Path("handled").read_bytes().splitlines())


UNLISTED = ["--allow-unlisted", "--skip-unchanged"]


@pytest.mark.parametrize("seed", range(scale(1, 20)))
@pytest.mark.parametrize("words", [[], UNLISTED], ids=["listed", "unlisted"])
def test_a_year_from_a_folder(feed, seed, words):
    assert simulate(feed, seed, scale(250, 1000, sanitized=80), words) > 0, "the vendor never made a loss"


@pytest.mark.parametrize("seed", range(scale(1, 5)))
@pytest.mark.parametrize("kind", ["proftpd-sftp", "vsftpd", "proftpd"])
def test_some_weeks_from_a_server(feed_from, kind, seed):
    simulate(feed_from(kind), 100 + seed, scale(12, 200), UNLISTED if seed % 2 else [])
