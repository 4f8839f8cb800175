"""Seeded random deliveries, judged against a simple model."""

import base64
import csv
import io
import json
import os
import random
import shutil
from itertools import product

import pytest
from layouts import LAYOUTS, File
from record_files import counted, packed
from support import scale, sumsight, verify, write
from test_formats import A, B, C, judged

pytestmark = pytest.mark.text_only

ALPHABET = [*"abcXYZ019", *" .,;:=()#*-_'\"\\%&@|\t\n\r", "\u00e9", "e\u0301", "\u65e5", "\udcff", "\x1b"]
REFUSED = {"sfv": "\n\r\\", "hashdeep": "\n\r", "bagit": "\udcff"}


def exact_statuses(result):
    records = result.records[:-1]
    return {
        os.fsdecode(base64.b64decode(r["path_base64"])) if "path_base64" in r else r["path"]: r["status"]
        for r in records
    }


def random_tree(chance, forbidden):
    letters = [letter for letter in ALPHABET if letter not in forbidden]

    def name(mark):
        middle = "".join(chance.choices(letters, k=chance.randint(0, 6)))
        return chance.choice([mark + middle, middle + mark]) + ("." if "\n" in forbidden else "")

    folders = ["", *(name(f"D{n}") + "/" for n in range(2))]
    return {
        chance.choice(folders) + name(f"F{n}"): chance.randbytes(chance.randint(0, 99))
        for n in range(chance.randint(1, 6))
    }


@pytest.mark.parametrize("form", ["gnu", "bsd", "sfv", "hashdeep", "csv", "jsonl", "sidecars", "bagit"])
def test_what_we_export_is_read_back(form):
    for seed in range(scale(25, 2000, sanitized=8)):
        chance = random.Random(f"{form}{seed}")
        files = {
            ("data/" if form == "bagit" else "") + name: body
            for name, body in random_tree(chance, REFUSED.get(form, "")).items()
        }
        output = [] if form in ("sidecars", "bagit") else ["-o", "d/CHECKSUMS"]
        sumsight("manifest", write("d", files), "--format", form, *output, code=0)
        victim = chance.choice(list(files))
        write("d", {victim: files[victim] + b"!"})
        tags = {"bagit.txt": "match", "bag-info.txt": "match"} if form == "bagit" else {}
        assert exact_statuses(verify("d")) == dict.fromkeys(files, "match") | tags | {victim: "mismatch"}, seed
        shutil.rmtree("d")


def table_text(delimiter, quoting, title, order, case):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    rows = [
        [case(word) for word in ("File name", "Size", "sha256")],
        *([f.path, f.size, case(f.sha256)] for f in (A, B, C)),
    ]
    writer.writerows([["Weekly drop", "", ""], ["", "", ""]] if title else [])
    writer.writerows([[row[i] for i in order] for row in rows[:2] + [["", "", ""]] * title + rows[2:]])
    return out.getvalue()


def test_the_ways_that_people_save_a_list_give_the_same_verdicts():
    chance = random.Random(5)
    entries = [{"path": f.path, "size": f.size, "md5": f.md5} for f in (A, B, C)]
    texts = [("SHA256SUMS", LAYOUTS["gnu"]([A, B, C])["SHA256SUMS"].decode())] * 8
    texts += [("manifest.json", json.dumps(entries, indent=indent)) for indent in (None, 2, "\t")] * 3
    ways = product(
        ",;\t|", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL], [False, True], [(0, 1, 2), (2, 0, 1)], [str.upper, str.lower]
    )
    texts += [(chance.choice(["manifest.csv", "Week 3.CSV"]), table_text(*way)) for way in ways]
    for name, text in texts:
        mark, encoding = chance.choice(
            [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
        )
        saved = (mark + text.rstrip("\n") + chance.choice(["", "\n", "\n\n"])).replace(
            "\n", chance.choice(["\n", "\r\n", "\r"])
        )
        statuses = judged({"a.csv": A.body, "b.csv": "b,2\n", name: saved.encode(encoding)})
        assert statuses == {"a.csv": "match", "b.csv": "mismatch", "c.csv": "missing"}, (name, saved, encoding)
        shutil.rmtree("d")


def flip(chance, body):
    at = chance.randrange(len(body))
    return body[:at] + bytes([body[at] ^ 1 << chance.randrange(8)]) + body[at + 1 :]


def spoil(chance, body):
    at = chance.randrange(len(body))
    return chance.choice(
        [flip(chance, body), body[:at], body[:at] + body[at + 1 :], body + chance.randbytes(1 + at % 9)]
    )


def damaged_delivery(chance, layout):
    """What was published, what is on disk, and whether a checksum file was damaged too."""
    folders = ["", "", "x/", "x/y z/"]
    published = {
        f"{chance.choice(folders) if n else ''}part{n}.dat": chance.randbytes(chance.randint(8, 60))
        for n in range(chance.randint(2, 5))
    }
    sidecars = LAYOUTS[layout]([File(*item) for item in published.items()])
    disk = dict(published)
    for name in chance.sample(list(published)[1:], chance.randint(0, len(published) - 1)):
        other = chance.choice(list(disk))
        match chance.choice(["spoil", "spoil", "delete", "swap", "add"]):
            case "spoil":
                disk[name] = spoil(chance, published[name])
            case "delete":
                del disk[name]
            case "swap":
                disk[name], disk[other] = disk[other], disk[name]
            case "add":
                disk[name.replace("part", "extra")] = published[name]
    if spoiled := chance.random() < 0.4:
        name = chance.choice(list(sidecars))
        sidecars[name] = spoil(chance, sidecars[name])
    return published, disk, sidecars, spoiled


def modelled(layout, published, disk):
    def same(name):  # sum has 16 bits, so some damage escapes it
        a, b = File(name, published[name]), File(name, disk[name])
        return a.body == b.body or (layout == "sum" and a.bsdsum == b.bsdsum and b.size > 0)

    listed = {name: "missing" if name not in disk else "match" if same(name) else "mismatch" for name in published}
    return dict.fromkeys(disk, "unlisted") | listed


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damage_is_judged_as_the_model_says(layout):
    for batch in range(scale(1, 100_000 // (20 * len(LAYOUTS)) + 1)):
        cases = {f"{n:02}": damaged_delivery(random.Random(f"{layout} {batch} {n}"), layout) for n in range(20)}
        for folder, (_, disk, sidecars, _) in cases.items():
            write(folder, disk | sidecars)
        everything = exact_statuses(verify(*cases))
        for folder, (published, disk, sidecars, spoiled) in cases.items():
            got = {name[3:]: status for name, status in everything.items() if name.startswith(f"{folder}/")}
            model = modelled(layout, published, disk)
            if spoiled:
                assert not [name for name in got if got[name] == "match" and model.get(name) != "match"], (
                    batch,
                    folder,
                    got,
                    sidecars,
                )
                assert set(disk) <= set(got), (batch, folder, got, sidecars)
            else:
                assert got == model, (batch, folder, sidecars)
            shutil.rmtree(folder)


def random_feed(chance):
    """Tables in parts, as one vendor writes and counts them, and what is lost before the checksums are made."""
    total, digests = chance.randint(5, 8), chance.random() < 0.7
    separator, end = chance.choice(",;|\t"), chance.choice(["\n", "\r\n"])
    ending = chance.choice([".csv", ".txt", ".dat", ".csv.gz", ".csv.bz2", ".zip"])
    has_header, has_trailer, counts_all = (chance.random() < share for share in (0.7, 0.4, 0.5))
    notes = ["plain", "two words", 'a "quote"', *["two\nlines"] * (chance.random() < 0.5)]
    files, model = {}, {}
    losses = [None] * 3 + chance.choices([None, "rows", "part"], k=total - 3)
    for number, loss in enumerate(chance.sample(losses, total)):
        name = f"sales-{number:05}-of-{total:05}{ending}"
        rows = [[n, chance.choice(notes), f"2031-03-{n % 28 + 1:02}"] for n in range(chance.randint(8, 60))]
        count = len(rows) + (has_header + has_trailer) * counts_all
        trailer = [["TRAILER", len(rows)]] * has_trailer
        for _ in range(chance.choice([1, 1, 2, 5]) * (loss == "rows")):
            del rows[chance.randrange(len(rows))]
        out = io.StringIO()
        writer = csv.writer(out, delimiter=separator, lineterminator=end)
        writer.writerows([["id", "note", "day"]] * has_header + rows + trailer)
        model[name] = {None: "match" if digests else "unlisted", "rows": "mismatch", "part": "missing"}[loss]
        if loss != "part":
            files[name] = (packed(name, out.getvalue().encode()), count)
    short = list(model.values()).count("mismatch")
    return (counted(files, digests=digests), model) if short < 3 else random_feed(chance)


def test_rows_and_parts_that_were_lost_before_the_checksums_are_found():
    for batch in range(scale(2, 200)):
        cases = {f"v{n}x": random_feed(random.Random(f"{batch} {n}")) for n in range(40)}
        for folder, (files, _) in cases.items():
            write(f"d/{folder}", files)
        model = {f"{folder}/{name}": status for folder, (_, some) in cases.items() for name, status in some.items()}
        result = verify("d")
        assert result.statuses == model and not result.notices, batch
        shutil.rmtree("d")
