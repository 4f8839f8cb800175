"""Temporary names and ready markers."""

import pytest
from intake.feeds import reason
from support import digest, gnu_list, write

UPLOADS = [
    *("a.csv.filepart", "a.csv.tmp", "a.TMP", "a.csv.part", "a.csv.partial", ".a.csv.Xy12z", ".a.csv.qwerty"),
    *("a.csv.crdownload", "a.csv._COPYING_", ".in.a.csv.", "a.csv.6eFa3B1c", "a.csv.tmp.4711", "_temporary/0/a.csv"),
]


@pytest.mark.parametrize("name", UPLOADS)
def test_an_upload_waits_for_its_name(feed, name):
    feed.put({name: "whole"})
    assert "unfinished upload" in reason(feed.run("--allow-unlisted", code=3), name)
    (feed.vendor / name).rename(feed.vendor / "a.csv")
    assert feed.take("--allow-unlisted", *feed.notify, code=0) == {"a.csv": "new"} and not feed.told()


def test_a_lock_file_comes_and_goes(feed):
    feed.put({"x.xlsx": "sheet", "~$x.xlsx": "owner"})
    assert feed.take("--allow-unlisted", code=3) == {"x.xlsx": "new", "~$x.xlsx": "waiting"}
    (feed.vendor / "~$x.xlsx").unlink()
    assert feed.take("--allow-unlisted", *feed.notify, code=0) == {"x.xlsx": "known"} and not feed.told()


def test_names_that_only_look_temporary(feed):
    names = ["x.part1.rar", "part-00000", "temp.csv", "tmp/a.csv", "a.csv.20310301", ".env", "a.tmp.csv", "b.parts"]
    feed.put({name: name for name in names} | {"listed.tmp": "l", ".sums.sha256": gnu_list({"listed.tmp": "l"})})
    assert feed.take("--allow-unlisted", code=0) == dict.fromkeys([*names, "listed.tmp"], "new")
    feed.put({"gear.part": "drawing"})
    assert feed.take("--allow-unlisted", "--include", "*", code=3)["gear.part"] == "waiting"
    assert feed.take("--allow-unlisted", "--include", "*.part", code=0) == {"gear.part": "new"}


def test_half_a_list_under_its_upload_name_is_not_read(feed):
    feed.put({"a": "a", "SHA256SUMS.tmp": gnu_list({"a": "a", "b": "b"})[:-9]})
    assert feed.take(code=3) == {"a": "waiting", "SHA256SUMS.tmp": "waiting"}


@pytest.mark.parametrize(
    ("glob", "marker", "first", "second"),
    [
        ("*.done", "d1.csv.done", "d1.csv", "d2.csv"),
        ("*.done", "d1.csv.done", "d1.csv", "d1.csv.gz"),
        ("*.done", "d1.done", "d1.csv", "d10.csv"),
        ("*.DONE", "D1.DONE", "d1.csv.gz", "d2.csv.gz"),
        ("*.ok", "orders.ok", "orders.csv", "people.csv"),
        ("*.ok", "2031-03-01.ok", "2031-03-01_orders.csv", "2031-03-02_orders.csv"),
        ("ready_*", "ready_d1.csv", "d1.csv", "d2.csv"),
        ("*_done", "d1_done", "d1/a.csv", "d2/a.csv"),
    ],
)
def test_a_marker_releases_only_what_it_is_named_after(feed, glob, marker, first, second):
    words = ["--allow-unlisted", "--ready-marker", glob]
    feed.put({first: "whole", marker: "", second: "half"})
    assert feed.take(*words, code=3) == {first: "new", second: "waiting"}
    (feed.vendor / first).unlink()
    if first != "d1.csv" or second != "d1.csv.gz":
        assert feed.take(*words, code=3) == {second: "waiting"}


@pytest.mark.parametrize("marker", ["d1.done", "d1.csv.done"])
def test_a_marker_that_comes_before_its_file(feed, marker):
    feed.put({marker: "", "d2.csv": "half"})
    assert "named after other files" in reason(
        feed.run("--allow-unlisted", "--ready-marker", "*.done", code=3), "d2.csv"
    )


@pytest.mark.parametrize("marker", ["batch.done", "upload.complete.done", "batch.md5.done", "2031-03-01.done"])
def test_any_other_marker_releases_its_folder(feed, marker):
    write(feed.vendor, {marker: "", "a.csv": "a", "b.csv": "b", "batch.md5": f"{digest('a', 'md5')}  a.csv\n"})
    assert feed.take("--allow-unlisted", "--ready-marker", "*.done", code=0) == {"a.csv": "new", "b.csv": "new"}
