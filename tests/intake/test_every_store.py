"""Every example delivery gets the verdicts of its folder from each other store, from intake and from copy."""

import functools
import gzip
import os
import random
import shutil
from pathlib import Path

import pytest
from archives import PACKERS, archive_of, pack
from copies import contents, copy
from intake.feeds import Feed
from layouts import LAYOUTS, File
from parquet_files import FAILS_CRC, ORDERS, SITES, WITH_CRCS
from record_files import FORBIDDEN, PACKED_ENDINGS, counted, packed, table
from support import SOURCE, digest, gnu_list, verify, write
from test_bags import bag
from test_causes import CASES, PACKED, TEXT, flipped
from test_formats import BAD, GONE, GOOD, on_disk

pytestmark = pytest.mark.in_memory

LARGE = random.Random(5).randbytes(700_000)
SISTERS = ["b.csv", "c.csv", "d.csv"]
PAYLOAD = {"data/a": "1", "data/deep/b": "22"}
OUTCOMES = {"match": "new", "mismatch": "rejected", "missing": "missing", "unlisted": "waiting", "error": "error"}


def listed(files, **changes):
    return {"SHA256SUMS": gnu_list(files), **files, **changes}


def of_layouts():
    for name, layout in LAYOUTS.items():
        damaged = {BAD.path: b"id\n6\n", "extra.csv": b"id\n7\n", **layout([BAD, GONE, *GOOD])}
        yield f"intact-{name}", {**on_disk(*GOOD), **layout(GOOD)}
        yield f"damaged-{name}", {**on_disk(*GOOD), **damaged}


def of_causes():
    for number, (name, published, delivered, cause, _) in enumerate(CASES):
        yield f"{cause}-{number}", {"SHA256SUMS": gnu_list({name: published}), name: delivered}
    yield "swapped", listed({"a": "first", "b": "second"}, a="second", b="first")


def of_other_kinds():
    yield "bag", bag(PAYLOAD, info="Payload-Oxum: 3.2\n")
    yield "bag-damaged", {**bag(PAYLOAD, info="Payload-Oxum: 3.2\n"), "data/a": "x", "data/stray": "s"}
    yield "large", listed({"good": LARGE, "bad": LARGE[1:], "empty": ""}, bad=flipped(LARGE[1:], 600_000))
    yield "unpacked", {"SHA256SUMS": gnu_list({"t.txt": TEXT}), "t.txt.gz": gzip.compress(TEXT)}
    yield "unnamed-list", {"about": gnu_list({"p.csv": "p", "q.csv": "q"}), "p.csv": "p", "q.csv": "no"}
    yield "other-algorithm", {"x.sum": f"{digest('sha3', 'sha3_256')}  x\n", "x": "sha3"}
    yield "letter-case", {"SHA256SUMS": gnu_list({"Case.CSV": "case"}), "case.csv": "case"}
    yield "cut-list", {"SHA256SUMS": gnu_list({"c": "c", "d": "d"})[:-30], "c": "c"}
    yield "listed-folder", {"SHA256SUMS": gnu_list({"f": "f"}), "f/g": "g"}
    yield "wrong-size", {"manifest.csv": f"path,size,md5\nw,9,{File('w', b'w').md5}\n", "w": "w"}


def of_counts():
    yield (
        "one-row-short",
        counted({"a.csv": (table(4), 5), **{name: (table(n), n) for n, name in enumerate(SISTERS, 6)}}),
    )
    yield "header-counted", counted({"e.csv": (table(11), 12), "f.csv": (table(12), 13)})
    yield (
        "packed-counts",
        counted({f"t{end}": (packed(end, table(20 + n)), 20) for n, end in enumerate(PACKED_ENDINGS)}),
    )
    yield "parquet", counted({"o.parquet": (ORDERS.data, 611), "s.parquet": (SITES.data, 8)})
    yield "suspect", listed({"page.csv": FORBIDDEN, "cut.parquet": ORDERS.data[:900]})


EXAMPLES = dict([*of_layouts(), *of_causes(), *of_other_kinds(), *of_counts()])
LINKS = {"inside": "real", "by-way": "sub/../real", "nowhere": "nothing", "outside": "../../../outside"}
THROUGH_LINK = {"real": "real", "sub/x": "x", "shortcut/x": "x"}
BROKEN = {
    "cut.gz": PACKED["f.gz"][:9000],
    "bad-crc.zip": flipped(PACKED["f.zip"], 5000),
    "sound.tar.gz": PACKED["f.tar.gz"],
    "sound.zip": PACKED["f.zip"],
    "bad-crc.parquet": FAILS_CRC.data,
    "sound.parquet": WITH_CRCS.data,
    "bad-trailer.csv": table(5) + b"TRAILER,9\n",
    "bad-trailer.zip": packed(".zip", table(6) + b"TRAILER,19\n"),
}


def write_examples(folder, has_links=True):
    """Each in a folder of its own, so that one connection serves all."""
    for name, files in EXAMPLES.items():
        write(folder / name, files)
    shutil.copytree(SOURCE / "assets/demo", folder / "demo")
    if not has_links:
        return folder
    write(
        folder / "links",
        {"SHA256SUMS": gnu_list(dict.fromkeys(LINKS, "real") | THROUGH_LINK), "real": "real", "sub/x": "x"},
    )
    for name, target in (LINKS | {"shortcut": "sub"}).items():
        os.symlink(target, folder / "links" / name)
    return folder


def verdicts(result):
    """Reasons differ for two links: some servers do not list one to nothing, and none is followed out of an archive."""
    return {
        path: record | {"reason": None, "fault": None} if path in ("links/nowhere", "links/outside") else record
        for path, record in result.files.items()
    }


def assert_same(result, expected):
    assert verdicts(result) == verdicts(expected)
    assert (result.code, result.notices, result.conclusion) == (expected.code, expected.notices, expected.conclusion)


@pytest.fixture(scope="session")
def judged_examples(tmp_path_factory):
    """A function that gives the examples' folder and its result, with or without the links."""

    @functools.cache
    def judged(has_links):
        top = write(tmp_path_factory.mktemp("examples"), {"outside": "real"})
        folder = write_examples(top / "of" / "all", has_links)
        expected = verify(folder, code=1, env={"XDG_STATE_HOME": str(top / "state")})
        assert set(expected.statuses.values()) == set(OUTCOMES) and len(expected.files) > 4 * len(LAYOUTS)
        return folder, expected

    return judged


@pytest.fixture
def examples(judged_examples):
    return judged_examples(True)


@pytest.mark.parametrize("name", [name for name in PACKERS if name != "streamed.zip"])  # which follows links
def test_in_an_archive(examples, name):
    folder, expected = examples
    assert_same(verify(pack(folder, name)), expected)


@pytest.fixture
def serve(judged_examples):
    """A function that gives a feed all the examples that its server can show, and returns them as `examples` does."""

    def put_on(feed):
        has_links = "links" not in feed.lacks
        write(feed.vendor, {"outside": "real"})
        feed.source = f"{feed.source}/of/all"
        feed.vendor = write_examples(feed.vendor / "of" / "all", has_links)
        return judged_examples(has_links)

    return put_on


def test_on_a_server(serve, remote):
    _, expected = serve(remote)
    assert_same(verify(remote.source, *remote.options), expected)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_in_an_archive_on_a_server(examples, remote, name):
    pack(examples[0], remote.vendor / name)
    assert_same(verify(f"{remote.source}/{name}/", *remote.options), examples[1])


def assert_taken_as_judged(feed, expected, *words, has_store_checksums=False):
    """Only verify reads an unlisted file to see whether it is a missing one under another name."""
    result = feed.run("--identity", "name", *words)
    found = {path: (record["outcome"], record.get("cause")) for path, record in result.files.items()}
    wanted = {
        path: (OUTCOMES[record["status"]], None if record.get("cause") == "renamed" else record.get("cause"))
        for path, record in expected.files.items()
        if not (record["status"] == "match" and Path(path).name in ("bagit.txt", "bag-info.txt"))  # not data
    }
    if has_store_checksums:  # they count as published, except beside the demo's broken list
        waiting = [path for path in wanted if wanted[path][0] == "waiting" and path != "demo/notes.txt"]
        wanted |= dict.fromkeys(waiting, ("new", None))
    assert found == wanted
    assert set(feed.delivered()) == {path for path, (outcome, _) in found.items() if outcome == "new"}


def test_through_intake(serve, any_source):
    assert_taken_as_judged(any_source, serve(any_source)[1])
    assert all((any_source.vendor / path).read_bytes() == body for path, body in any_source.delivered().items())


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_through_intake_from_an_archive(examples, tmp_path, name):
    assert_taken_as_judged(Feed(tmp_path, source=pack(examples[0], name)), examples[1])


def listed_checks(record):
    return [check for check in record.get("checks", []) if not check.get("from_store")]


def assert_copied_as_judged(examples, source, *options):
    folder, expected = examples
    result = copy(source, "copy", *options, code=1)
    found, wanted = (
        {path: (record["status"], record.get("cause"), listed_checks(record)) for path, record in each.files.items()}
        for each in (result, expected)
    )
    assert found == wanted and result.notices == expected.notices
    assert result.conclusion == expected.conclusion.replace("delivery", "copy")
    lacking = {"links/nowhere", "links/outside"}
    copied = {path: body for path, body in contents(folder).items() if path not in lacking}
    assert contents("copy") == copied | ({"links/by-way": "real"} if "links/by-way" in copied else {})


def test_through_copy(serve, any_source):
    assert_copied_as_judged(serve(any_source), any_source.source, *any_source.options)


def assert_buckets_checksums_change_no_verdict(examples, source, tmp_path):
    assert_copied_as_judged(examples, source)
    assert_taken_as_judged(Feed(tmp_path, source=source), examples[1], has_store_checksums=True)


@pytest.mark.text_only
def test_on_a_bucket_with_checksums(judged_examples, s3, tmp_path):
    examples = judged_examples(False)
    s3.folder, s3.file_checksum = examples[0], "crc64nvme"
    assert_buckets_checksums_change_no_verdict(examples, s3.url, tmp_path)


def test_on_minio(judged_examples, minio, tmp_path):
    folder, expected = examples = judged_examples(False)
    minio.put_folder(folder, "examples", "crc32")
    assert_same(verify(f"{minio.url}/examples"), expected)
    assert_buckets_checksums_change_no_verdict(examples, f"{minio.url}/examples", tmp_path)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_through_copy_from_an_archive(examples, name):
    assert_copied_as_judged(examples, pack(examples[0], name))


@pytest.mark.parametrize("habits", [{}, {"facts": ""}, {"facts": "type modify"}], ids=["MLSD", "LIST", "no sizes"])
def test_copy_asks_a_server_for_each_small_file_once(feed, ftp_with, habits):
    files = listed({"a.csv": "1"}, **{"sub/extra.csv": "2", "empty": ""})
    feed.put(files)
    times = {name: (feed.vendor / name).stat().st_mtime for name in files}
    server = ftp_with(**habits)
    copy(feed.source, "copy", "--allow-unlisted", code=0)
    assert sorted(server.sent) == sorted(Path(name).name for name in files)
    assert contents("copy") == contents(feed.vendor)
    assert {name: Path("copy", name).stat().st_mtime for name in files} == times


@pytest.mark.text_only
@pytest.mark.parametrize("name", EXAMPLES)
def test_one_by_one(tmp_path, name):
    """Here the lists are at the top of their store."""
    expected = verify(write("d", EXAMPLES[name]))
    for archive in ("x.zip", "x.tar.gz"):
        Path(archive).write_bytes(archive_of(archive, EXAMPLES[name]))
        assert_same(verify(f"{archive}/"), expected)
    assert_taken_as_judged(Feed(tmp_path, "d"), expected)


def test_deep(any_source):
    feed = any_source
    inner = archive_of("x.zip", listed({"a": "a"}, a="b"))
    feed.publish({**BROKEN, "fails-own-list.zip": inner})
    expected = verify(feed.vendor, "--deep", code=1)
    assert_same(verify(feed.source, *feed.options, "--deep"), expected)
    assert expected.statuses["cut.gz"] == expected.statuses["bad-crc.zip"] == "error"
    result = feed.run("--deep", code=1)
    assert set(feed.delivered()) == {name for name in BROKEN if name.startswith("sound")}
    assert result.files["cut.gz"]["cause"] == "truncated" and "own list" in result.files["fails-own-list.zip"]["reason"]
    assert result.summary["rejected"] == 6
    assert result.summary["bytes_fetched"] == len(inner) + sum(map(len, BROKEN.values()))
