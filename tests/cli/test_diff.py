"""sumsight diff: what it finds between two lists or reports, and when it must not say that nothing changed."""

import bz2
import gzip
import json
import lzma
import random
import tarfile
import unicodedata
from pathlib import Path

import pytest
from layouts import LAYOUTS, File
from support import digest, gnu_list, scale, sumsight, write

pytestmark = pytest.mark.text_only

FILES = {"a.csv": "1", "b.csv": "22", "sub/c.csv": "333"}


def diff(old, new, *words, code, names=("old.sha256", "new.sha256")):
    """Each side is a text, or the files that it lists. Returns the lines."""
    sides = [gnu_list(side) if isinstance(side, dict) else side for side in (old, new)]
    write(".", dict(zip(names, sides, strict=True)))
    result = sumsight("diff", *names, *words, code=code)
    assert code == 0 or "No changes" not in result.out
    return result.out.splitlines() or result.err.splitlines()


def folder(name, count, content="{}"):
    return {f"{name}{number}": content.format(number) for number in range(count)}


def test_each_kind_of_change_has_a_line_and_a_folder_has_one():
    old = FILES | {"was\x1b[2J": "w", "Case": "c", "blank ": "b"} | folder("q3/deep/f", 9, "q{}") | {"q3/gone": "g"}
    new = {"a.csv": "1", "b.csv": "2", "new": "n", "is": "w", "case": "c", "blank": "b"} | folder("Q3/deep/f", 9, "q{}")
    assert diff(old, new | {"Q3/deep/f4": "edited", "Q3/more": "m"}, code=1) == [
        "renamed   q3/ -> Q3/ (9 files)",
        "changed   Q3/deep/f4",
        "added     Q3/more",
        "changed   b.csv",
        "renamed   blank  -> blank",
        "renamed   Case -> case",
        "renamed   was\\x1b[2J -> is",
        "added     new",
        "removed   q3/gone",
        "removed   sub/c.csv",
        "2 added, 2 removed, 2 changed, 11 renamed, 1 unchanged",
        "17 files differ.",
    ]


def test_equal_and_empty_files_keep_to_their_folders_and_names():
    def package(name, own):
        return {f"{name}/__init__.py": "", f"{name}/LICENSE": "MIT", f"{name}/x": own, f"{name}/y": own * 2}

    old = package("a", "A") | package("b", "B") | {"lock": "", "keep/1": "s", "keep/2": "s", "keep/stays": "t"}
    new = package("z", "A") | package("y", "B") | {"done": "", "other/2": "s", "other/3": "s", "keep/stays": "t"}
    old |= {"2030/data": "old", "2030/_SUCCESS": ""} | folder("marks/", 3, "")
    new |= {"2031/data": "new", "2031/_SUCCESS": ""} | folder("flags/", 3, "")
    assert [line[10:] for line in diff(old, new, code=1) if line.startswith("renamed")] == [
        "marks/ -> flags/ (3 files)",
        "keep/2 -> other/2",
        "keep/1 -> other/3",
        "b/ -> y/ (4 files)",
        "a/ -> z/ (4 files)",
    ]


def test_a_prefix_is_one_line():
    absolute = {f"/srv/out/{name}": body for name, body in FILES.items()}
    assert diff(absolute, FILES, code=1)[:-2] == ["renamed   /srv/out/ -> ./ (3 files)"]
    assert diff(FILES, absolute, code=1)[:-2] == ["renamed   ./ -> /srv/out/ (3 files)"]


def test_a_short_digest_shows_no_rename_among_many_files():
    def sfv(prefix, count):
        return "".join(f"{prefix}{number}.dat {number + 1:08X}\n" for number in range(count))

    names = ("old.sfv", "new.sfv")
    assert diff(sfv("a", 2), sfv("b", 2), code=1, names=names)[-2].startswith("0 added, 0 removed, 0 changed, 2 ren")
    assert diff(sfv("a", 99), sfv("b", 99), code=1, names=names)[-2].startswith("99 added, 99 removed")


@pytest.mark.parametrize(
    "layout",
    "gnu-zero gnu-utf16be gnu-padded gnu-backslashes gnu-sha3-unnamed hashdeep clear-signed csv-spreadsheet csv-etag "
    "json-bucket mhl stac debian-release".split(),
)
def test_any_format_is_compared_with_any_other(layout):
    name, text = list(LAYOUTS[layout]([File(path, body.encode()) for path, body in FILES.items()]).items())[-1]
    tagged = "".join(
        f"{algorithm.upper().replace('_', '-')} ({path}) = {digest(body, algorithm)}\n"
        for path, body in (FILES | {"b.csv": "23"}).items()
        for algorithm in ("md5", "sha256", "sha3_256")
    )
    lines = diff(text, tagged, code=1, names=(name, "new"))
    assert (lines[0], lines[-2]) == ("changed   b.csv", "0 added, 0 removed, 1 changed, 0 renamed, 2 unchanged")


def test_spellings_are_no_change_but_both_unicode_forms_are_two_files():
    composed, apart = "caf\u00e9", unicodedata.normalize("NFD", "caf\u00e9")
    new = f"{digest('1').upper()} *.\\{apart}\\x\r\n{digest('2')}  .//y\r\n{digest('2')}  y\r\n"
    assert diff({f"{composed}/x": "1", "y": "2"}, lzma.compress(new.encode()), code=0)[-1] == "No changes."
    assert "2 changed" in diff({composed: "1", apart: "2"}, {composed: "2", apart: "1"}, code=1)[-2]


def test_columns_encodings_pipes_archives_and_lone_digests():
    table = f"Ding;Wert\n\u00e9;{digest('1')}\n".encode("utf-16")
    write(".", {"SHA256SUMS": gnu_list({"\u00e9": "1"}), "v.csv": table})
    sumsight("diff", "SHA256SUMS", "v.csv", "--columns", "path=Ding,sha256=Wert", code=0)
    latin = gnu_list({"\u00e9": "1"}).encode("latin-1")
    sumsight("diff", "-", "v.csv", "--encoding", "latin1", "--columns", "path=Ding", stdin=latin, code=0)
    with tarfile.open("drop.tar", "w") as archive:
        archive.add("SHA256SUMS")
    sumsight("diff", "drop.tar/SHA256SUMS", "SHA256SUMS", code=0)
    assert diff(digest("1"), digest("2"), code=1)[0] == "changed   new"
    diff(digest("1"), {"x": "1"}, code=0, names=("x.sha256", "new.sha256"))


WHOLE = gnu_list(FILES)
DOUBTS = {
    "damaged": (WHOLE + f"{digest('4')[1:]}  d.csv\n", "is damaged"),
    "cut": (WHOLE[:-40], "1 file could not be compared"),
    "cut-gzip": (gzip.compress(WHOLE.encode())[:-4], "stops early"),
    "empty": ("", "it is empty"),
    "twice": (WHOLE + gnu_list({"./a.csv": "9"}), "lists it more than once"),
    "other-algorithm": (gnu_list(FILES, "md5"), "share no algorithm: old.sha256 has sha256, and new has md5"),
    "one-other-algorithm": (gnu_list({"a.csv": "1"}, "md5") + WHOLE.split("\n", 1)[1], "not of one kind"),
    "sizes": ("path,size\n" + "".join(f"{path},{len(body)}\n" for path, body in FILES.items()), "has no digest"),
    "text-report": ("match     a.csv\nmatch     b.csv\n", "no checksum"),
    "csv-report": ("path,status,algorithm,expected,actual,sidecar\n", "use a jsonl report"),
}


@pytest.mark.parametrize("case", DOUBTS)
def test_what_cannot_be_compared_is_trouble(case):
    text, words = DOUBTS[case]
    lines = diff(FILES, text, code=2, names=("old.sha256", "new"))
    assert words in "\n".join(lines) and not any(line.startswith("removed") for line in lines)


def test_sizes_can_show_a_change_but_not_its_absence():
    names = ("manifest1.csv", "manifest2.csv")
    lines = diff("path,size\na.csv,1\nb.csv,2\n", "path,size\na.csv,1\nb.csv,3\n", code=1, names=names)
    assert lines[:2] == ["unknown   a.csv: manifest1.csv has no digest of it", "changed   b.csv"]


def test_digests_with_no_label_may_be_of_two_algorithms():
    sha3 = gnu_list(FILES, "sha3_256")
    assert "does not name its algorithm" in diff(FILES, sha3, code=1, names=("old", "new"))[-3]
    assert "may be of different" in diff(FILES, sha3, code=2, names=("old", "new.sha3-256"))[0]
    assert len(diff(FILES, FILES | {"a.csv": "2"}, code=1, names=("old", "new"))) == 3


def test_a_report_counts_by_what_was_found():
    def report(*words):
        return sumsight("verify", "d", "--format", "jsonl", "--no-history", *words).raw

    write("d", FILES | {"SHA256SUMS": WHOLE})
    good = report()
    assert diff(FILES, bz2.compress(good), code=0)[-1] == "No changes."
    assert "leaves out checksum files" in diff(FILES | {"SHA256SUMS": WHOLE}, good, code=2)[0]
    assert "cut short" in diff(FILES, good[: good.index(b'{"summary')], code=2)[0]
    assert "2 files could not be compared" in diff(good, report("--sample", "1"), code=2)[-1]
    partial = report("--exclude", "sub")
    assert diff(good, partial, code=2)[0].startswith("unknown   sub/c.csv")
    diff(partial, partial, code=2)

    write("d", {"a.csv": "9"})
    Path("d/b.csv").unlink()
    bad = report()
    respelled = "".join(json.dumps(json.loads(line)) + "\n" for line in bad.splitlines())
    assert diff(FILES, respelled, code=1)[:2] == ["changed   a.csv", "removed   b.csv"]
    assert "see the notices" in diff(bad, bad, code=0)[-1]
    Path("d/b.csv").symlink_to("/")
    assert "it is an error in" in diff(bad, report(), code=2)[0]


def random_change(chance, files):
    """Some files edited, dropped or added, and some folders and files moved."""
    moves = {name: chance.choice(["", "m/", "a/n/", f"{name}2/"]) for name in "abc" if chance.random() < 0.5}
    changed = {f"{chance.choice('abc')}/new{chance.randrange(9)}": str(chance.randrange(40))}
    for path, body in files.items():
        top, rest = path.split("/", 1)
        moved = moves[top] + rest if top in moves else path
        luck = chance.random()
        if luck > 0.1:
            changed[moved + "~" * (luck > 0.9)] = body + "!" * (luck < 0.2)
    return changed


def test_the_changes_turn_the_old_list_into_the_new():
    old, new = {}, {}
    for seed in range(scale(150, 2000)):
        chance = random.Random(seed)
        paths = {"/".join(chance.choices("abc", k=chance.randint(1, 3))) + f"/f{n % 4}" for n in range(14)}
        files = {path: chance.choice(["", f"{seed}", f"{seed}{path}", f"{seed}{path}"]) for path in sorted(paths)}
        old |= {f"{seed}/{path}": body for path, body in files.items()}
        new |= {f"{seed}/{path}": body for path, body in random_change(chance, files).items()}
    lines = diff(old, new, "--format", "jsonl", code=1)
    assert diff(dict(reversed(old.items())), dict(reversed(new.items())), "--format", "jsonl", code=1) == lines
    *changes, last = map(json.loads, lines)
    assert last["version"] == 1 and last["whole"]

    left, made = {path: digest(body) for path, body in old.items()}, {}
    for change in changes:
        if "old" in change:
            assert left.pop(change.get("old_path", change["path"])) == change["old"]["digests"][0]["digest"]
        if "new" in change:
            made[change["path"]] = change["new"]["digests"][0]["digest"]
            assert (change["change"] == "renamed") == (change.get("old") == change["new"])
    folders = sorted((change["old_path"], change["path"]) for change in changes if "files" in change)
    for source, target in folders:
        for path in [path for path in left if path.startswith(source)]:
            moved = target + path.removeprefix(source)
            if moved in new and moved not in old and moved not in made:
                made[moved] = left.pop(path)
    assert len(folders) > 20 and left | made == {path: digest(body) for path, body in new.items()}
    counts = last["summary"]
    assert sum(counts.values()) - counts["added"] == len(old) and sum(counts.values()) - counts["removed"] == len(new)
