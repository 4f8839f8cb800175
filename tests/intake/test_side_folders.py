"""Lists that a vendor keeps in a folder of their own."""

from support import gnu_list

FILES = {"a.csv": "1\n", "sub/b.csv": "2\n"}
LISTS = {f"md5/{path}.md5": gnu_list({path.rpartition("/")[2]: text}, "md5") for path, text in FILES.items()}


def test_files_are_taken_once_under_their_own_paths(remote):
    remote.put({**LISTS, "a.csv": FILES["a.csv"], "old/b.csv": FILES["sub/b.csv"]})
    remote.run()
    assert set(remote.delivered()) == {"a.csv"}
    remote.put({"sub/b.csv": FILES["sub/b.csv"]})
    outcomes = remote.take()
    assert (outcomes["a.csv"], outcomes["sub/b.csv"]) == ("known", "new")


def test_a_broken_list_holds_back_the_folder_that_it_describes(feed):
    feed.put({"a.csv": "1\n", "md5/a.csv.md5": "0123\n"})
    feed.run("--allow-unlisted")
    assert not feed.delivered()
