"""Folders that keep their own history: OCFL objects, and the generations of ASC MHL."""

import hashlib
import json

import pytest
from support import as_bytes, digest, gnu_list, verify, write

pytestmark = pytest.mark.text_only


def under(folder, files):
    return {f"{folder}/{name}": value for name, value in files.items()}


def problems(result):
    return {path: status for path, status in result.statuses.items() if status != "match"}


def by_digest(files, algorithm):
    block = {}
    for path, text in files.items():
        block.setdefault(digest(text, algorithm), []).append(path)
    return block


def with_digest(text, algorithm="sha512"):
    return {"inventory.json": text, f"inventory.json.{algorithm}": f"{digest(text, algorithm)} inventory.json\n"}


def ocfl_object(*versions, algorithm="sha512", spec="1.1", **more):
    """Each version gives the files that it stores."""
    files, stored, states = {f"0=ocfl_object_{spec}": f"ocfl_object_{spec}\n"}, {}, {}
    for number, new in enumerate(versions, 1):
        stored |= under(f"v{number}/content", new)
        states[f"v{number}"] = {"created": "2031-01-01T00:00:00Z", "state": by_digest(under("logical", new), algorithm)}
        top = {"id": "urn:x", "type": f"https://ocfl.io/{spec}/spec/#inventory", "digestAlgorithm": algorithm}
        top |= {"head": f"v{number}", "manifest": by_digest(stored, algorithm), "versions": states}
        files |= under(f"v{number}", with_digest(json.dumps(top), algorithm))
    return files | stored | with_digest(json.dumps(top | more), algorithm)


def without(files, *names):
    return {name: text for name, text in files.items() if name not in names}


TWO_VERSIONS = ocfl_object({"a.txt": "a", "same": "a"}, {"b": "b"})


def test_a_storage_root_of_sound_objects():
    files = {"0=ocfl_1.1": "ocfl_1.1\n", "ocfl_layout.json": "{}", "ocfl_1.1.txt": "The specification"}
    files["extensions/0002-flat-direct-storage-layout/config.json"] = "{}"
    files |= under("ab/two", TWO_VERSIONS) | under("v1", TWO_VERSIONS) | under("empty", ocfl_object({}))
    files |= under("old", ocfl_object({"a": "a"}, algorithm="sha256", spec="1.0"))
    files |= under("deposited", ocfl_object({"a": "a"}, {"b": "b", "SHA256SUMS": gnu_list({"a": "a", "b": "b"})}))
    found = verify(write("d", files), "--strict", code=0)
    assert set(found.statuses) == {name for name in files if "/content/" in name or name.endswith("/inventory.json")}
    assert len(verify("d/ab/two/v2/inventory.json", code=0).statuses) == 3


def test_faults_in_objects():
    a = "v1/content/a.txt"
    cases = {
        "damaged": (TWO_VERSIONS | {a: "A"}, {a: "mismatch"}),
        "absent": (without(TWO_VERSIONS, "v2/content/b"), {"v2/content/b": "missing"}),
        "extra": (
            TWO_VERSIONS | {"v1/content/x": "", "logs/x": ""},
            {"v1/content/x": "unlisted", "logs/x": "unlisted"},
        ),
        "md5": (ocfl_object({"a.txt": "a"}, fixity={"md5": by_digest({a: "b"}, "md5")}), {a: "mismatch"}),
        "size": (ocfl_object({"a.txt": "a"}, fixity={"size": {"2": [a]}}), {a: "mismatch"}),
        "cut": (
            TWO_VERSIONS | {"inventory.json": TWO_VERSIONS["inventory.json"][:300]},
            {"inventory.json": "mismatch"},
        ),
        "broken": (TWO_VERSIONS | with_digest("{"), {"inventory.json": "error"}),
        "spoiled": (ocfl_object({"a.txt": "a"}, manifest={"abc": [a]}), {"inventory.json": "error"}),
        "unproven": (without(TWO_VERSIONS, "inventory.json.sha512"), {"inventory.json": "error"}),
        "bare": (without(TWO_VERSIONS, *with_digest("")), {"0=ocfl_object_1.1": "error"}),
        "mark": (TWO_VERSIONS | {"0=ocfl_object_1.1": ""}, {"0=ocfl_object_1.1": "error"}),
    }
    files, expected = {}, {}
    for name, (delivery, wrong) in cases.items():
        files |= under(name, delivery)
        expected |= under(name, wrong)
    assert problems(verify(write("d", files), code=1)) == expected


def test_fixity_in_other_algorithms():
    path = ["v1/content/a"]
    fixity = {
        "blake2b-160": {hashlib.blake2b(b"a", digest_size=20).hexdigest(): path},
        "sha512/256": {digest("a", "sha512_256").upper(): path},
        "size": {"1": path},
        "home-made": {"00ff": path},
    }
    found = verify(write("d", ocfl_object({"a": "a"}, fixity=fixity)), code=0)
    assert found.notices == {"unused": ["inventory.json"]}
    assert {"blake2b-160", "sha512-256"} < {check.get("algorithm") for check in found.files[path[0]]["checks"]}


def c4(text):
    number, digits = int.from_bytes(hashlib.sha512(as_bytes(text)).digest(), "big"), ""
    for _ in range(88):
        number, digit = divmod(number, 58)
        digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"[digit] + digits
    return "c4" + digits


EMPTY_XXHASHES = {"xxh64": "ef46db3751d8e999", "xxh3": "2d06800538d394c2", "xxh128": "99aa06d3014798d86001c324468d497f"}


def clip(path, text, was=None, action="original", kind="md5"):
    value = c4(text) if kind == "c4" else EMPTY_XXHASHES.get(kind) or digest(text, kind)
    rename = f"<previousPath>{was}</previousPath>" if was else ""
    return f'<hash><path size="{len(text)}">{path}</path><{kind} action="{action}">{value}</{kind}>{rename}</hash>\n'


def moved_folder(path, was):
    hashes = "".join(f"<{part}><md5>{digest(part, 'md5')}</md5></{part}>" for part in ("content", "structure"))
    return f"<directoryhash><path>{path}</path>{hashes}<previousPath>{was}</previousPath></directoryhash>\n"


def generation(hashes, refers_to=None):
    ignore = "<processinfo><ignore><pattern>*.tmp</pattern><pattern>ascmhl</pattern></ignore></processinfo>"
    links = "".join(
        f"<hashlistreference><path>{path}</path><c4>{c4(text)}</c4></hashlistreference>"
        for path, text in (refers_to or {}).items()
    )
    body = (f"<hashes>{hashes}</hashes>" if hashes else "") + (f"<references>{links}</references>" if links else "")
    return f'<hashlist version="2.0" xmlns="urn:ASC:MHL:v2.0">{ignore}{body}</hashlist>\n'


def chain(lists):
    links = "".join(
        f'<hashlist sequencenr="{number}"><path>{name}</path><c4>{c4(text)}</c4></hashlist>\n'
        for number, (name, text) in enumerate(lists.items(), 1)
    )
    return f'<ascmhldirectory xmlns="urn:ASC:MHL:DIRECTORY:v2.0">{links}</ascmhldirectory>\n'


def history(*generations):
    lists = {f"{number:04}_card.mhl": text for number, text in enumerate(generations, 1)}
    return under("ascmhl", {**lists, "ascmhl_chain.xml": chain(lists)})


FIRST = "ascmhl/0001_card.mhl"
CARD = {"a.mov": "a"} | history(generation(clip("a.mov", "a")), generation(clip("a.mov", "a", kind="c4")))
REEL = under("card", CARD) | history(generation("", {f"card/{FIRST}": CARD[FIRST]}))
RENAMED = history(
    generation(clip("1.mov", "one") + clip("2.mov", "two") + clip("day/3.mov", "three")),
    generation(clip("2.mov", "one", was="1.mov") + clip("1.mov", "two", was="2.mov") + moved_folder("night", "day")),
    generation(clip("final.mov", "one", was="2.mov")),
) | {"final.mov": "one", "1.mov": "two", "night/3.mov": "three"}
FAILED = generation(clip("a.mov", "bad", action="failed"))


def test_sound_media_histories():
    flattened = {"packinglist_card.mhl": generation(clip("a.mov", "a"))}
    files = under("card", CARD) | under("reel", REEL) | under("renamed", RENAMED)
    files |= under("flat", CARD | under("collection_2031", {**flattened, "ascmhl_collection.xml": chain(flattened)}))
    files |= under("empty", history(generation("")))
    files |= under("xx", history(generation("".join(clip(kind, "", kind=kind) for kind in EMPTY_XXHASHES))))
    files |= under("xx", dict.fromkeys(EMPTY_XXHASHES, ""))
    found = verify(write("d", files), "--strict", code=0)
    assert set(found.statuses) == {name for name in files if "ascmhl" not in name and not name.endswith(".mhl")}


def test_a_generation_may_have_a_checksum_file_of_its_own():
    files = history(generation(clip("a.mov", "a"))) | {"a.mov": "a"}
    name = next(name for name in files if name.endswith(".mhl"))
    own = gnu_list({name.removeprefix("ascmhl/"): files[name]}, "sha512")
    verify(write("d", files | {f"{name}.sha512": own}), "--strict", code=0)


def test_faults_in_media_histories():
    rewritten = {"a.mov": "b"} | history(generation(clip("a.mov", "b")))
    cases = {
        "absent": (without(CARD, FIRST), {FIRST: "missing"}),
        "altered": (CARD | {FIRST: CARD[FIRST] + "\n"}, {FIRST: "mismatch"}),
        "c4": ({"a.mov": "b"} | history(generation(clip("a.mov", "a", kind="c4"))), {"a.mov": "mismatch"}),
        "rewritten": (
            without(REEL, "card/ascmhl/0002_card.mhl") | under("card", rewritten),
            {f"card/{FIRST}": "mismatch"},
        ),
        "moved": (RENAMED | {"night/3.mov": "THREE"}, {"night/3.mov": "mismatch"}),
        "lost": (without(RENAMED, "final.mov"), {"final.mov": "missing"}),
        "swapped": (
            {"b.mov": "b"} | history(CARD[FIRST], generation(clip("b.mov", "b", "a.mov"))),
            {"b.mov": "mismatch"},
        ),
        "failed": ({"a.mov": "bad"} | history(CARD[FIRST], FAILED), {"a.mov": "mismatch"}),
        "restored": ({"a.mov": "a"} | history(CARD[FIRST], FAILED), {}),
        "alone": ({"a.mov": "bad", FIRST: FAILED}, {"a.mov": "unlisted"}),
        "ignored": (CARD | {"x.tmp": ""}, {"x.tmp": "unlisted"}),
    }
    files, expected = {}, {}
    for name, (delivery, wrong) in cases.items():
        files |= under(name, delivery)
        expected |= under(name, wrong)
    assert problems(verify(write("d", files), code=1)) == expected
    alone = verify(f"d/alone/{FIRST}", code=3)
    assert alone.statuses == {"a.mov": "unlisted"} and alone.notices == {"unused": [FIRST]}
