"""Lists, tables and documents in shapes that are drawn at random. In each, one file's digest may be spoiled."""

import csv
import io
import json
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from support import digest

NAME_KEYS = ["path", "file", "filename", "File Name", "key", "relative_path"]
ODD_NAME_KEYS = ["name", "href", "asset", "blob", "src"]
ROLES = ["r1", "r2", "index", "data", "left", "aux", "schema", "parent", "header", "source", "fastq", "submitted"]
GROUP_KEYS = ["files", "references", "ignore", "roothash", "items", "parts", "assets", "links", "x", "secondaryFiles"]
PLACEHOLDERS = ["", "", "", "-", "N/A", "PENDING", "null", "ERROR", "0", "????????", "<none>", "TBD"]
NAMES = ["{}.csv", "{}.tar.gz", "sub/{}.bam", "{}.001", "{} copy.dat", "{}.R1.fq", "\u00fc{}.txt", "{}.7z", "{}@2x.png"]
BARE_NAMES = ["README_{}", "part-0000{}", "sub/{}", "LICENSE{}"]


@dataclass
class Listed:
    path: str
    body: str
    digest: str


def draw_files(chance, count):
    """The files, and the one that is to be removed."""
    algorithm, files = chance.choice(["md5", "sha1", "sha256"]), []
    for number in range(count):
        path = chance.choice(BARE_NAMES if chance.random() < 0.15 else NAMES).format(f"f{number}")
        files.append(Listed(path, f"{path}\n", digest(f"{path}\n", algorithm)))
    return algorithm, files, chance.choice(files)


def spoiled(chance, text):
    at = chance.randrange(len(text))
    return chance.choice([*PLACEHOLDERS, text[:at], text[at + 1 :], f"{text[:at]}z{text[at + 1 :]}", "z" * len(text)])


def line_list(chance, algorithm, files):
    tag = algorithm.upper()
    form = chance.choice(
        ["{d}  {p}", "{d} *{p}", "{d}\t{p}", "{p} {d}", "{p}  {d}", "{p}: {d}", f"{tag} ({{p}}) = {{d}}"]
        + [f"File: {{p}}\n{tag}: {{d}}\n", f"{tag}({{p}})= {{d}}", "{d}  ./{p}"]
    )
    title = chance.choice(["", "", "Checksums for release 4.2\n\n", "# made on a Friday\n"])
    return f"{tag}SUMS", title + "".join(form.format(d=f.digest, p=f.path) + "\n" for f in files)


def key_pairs(chance, algorithm, count, odd):
    """For each file of a record, the key of its name and of its digest."""
    digest_key = chance.choice([algorithm, algorithm.upper(), f"{algorithm}sum", "checksum", "hash"])
    if count == 1:
        return [(chance.choice(NAME_KEYS + ODD_NAME_KEYS * odd), digest_key)]
    name_key, roles = chance.choice(["file", "path", "filename", "url"]), chance.sample(ROLES, count)
    ways = [
        [(f"{role}_{name_key}", f"{role}_{digest_key}") for role in roles],
        [(f"{name_key}_{role}", f"{digest_key}_{role}") for role in roles],
        [(f"{name_key}{n}", f"{digest_key}_{n}") for n in range(1, count + 1)],
        [(name_key, digest_key), *((f"{role}_{name_key}", f"{role}_{digest_key}") for role in roles[1:])],
    ]
    odd_ways = [
        [(role, f"{role}_{digest_key}") for role in roles],
        [(name_key, digest_key), *((role, f"{role}_check") for role in roles[1:])],
    ]
    return chance.choice(ways + odd_ways * odd)


def all_have_endings(files):
    """Under a key that says nothing, only its ending can tell a name from any other word."""
    return all("." in f.path for f in files)


def records(chance, algorithm, files):
    width = chance.choice([w for w in (1, 1, 2, 3) if len(files) % w == 0])
    keys = key_pairs(chance, algorithm, width, all_have_endings(files))
    extra = chance.choice([{}, {"sample": "s1"}, {"made": "2031-03-01"}])
    for at in range(0, len(files), width):
        pairs = zip(keys, files[at : at + width], strict=True)
        yield extra | {key: value for names, f in pairs for key, value in zip(names, (f.path, f.digest), strict=True)}


def table(chance, algorithm, files):
    rows, out = list(records(chance, algorithm, files)), io.StringIO()
    columns = list(rows[0])
    has_header = chance.random() < 0.8 or not all_have_endings(files)
    if has_header and chance.random() < 0.3:
        columns.sort(key=lambda column: algorithm in column.lower())
    writer = csv.writer(out, delimiter=chance.choice(",;\t|"), lineterminator=chance.choice(["\n", "\r\n"]))
    writer.writerows([columns] * has_header + [[row[column] for column in columns] for row in rows])
    return "manifest.csv", out.getvalue()


def nested(chance, rows):
    """Rows as an array, as a map, in groups, or inside one another."""
    if len(rows) < 2 or chance.random() < 0.3:
        return chance.choice([rows, rows, {f"k{n}": row for n, row in enumerate(rows)}])
    first, second = chance.sample(GROUP_KEYS, 2)
    cut = chance.randrange(1, len(rows))
    if chance.random() < 0.5:
        return {first: nested(chance, rows[:cut]), second: nested(chance, rows[cut:])}
    return [{first: nested(chance, rows[1:])} | rows[0] if cut % 2 else rows[0] | {first: nested(chance, rows[1:])}]


def objects(chance, algorithm, files):
    """Records in which a blank digest may also lose its key."""
    rows = list(records(chance, algorithm, files))
    loses_key = chance.random() < 0.6 and (all_have_endings(files) or len(rows) > 1)
    return [{key: value for key, value in row.items() if value or not loses_key} for row in rows]


def document_of(chance, algorithm, files):
    if chance.random() < 0.15:
        values = chance.choice([lambda f: f.digest, lambda f: {algorithm: f.digest} if f.digest else {}])
        return {"files": {f.path: values(f) for f in files}}
    return {"release": "4.2", chance.choice(GROUP_KEYS): nested(chance, objects(chance, algorithm, files))}


def json_document(chance, algorithm, files):
    return "manifest.json", json.dumps(document_of(chance, algorithm, files), indent=chance.choice([None, 1]))


def json_lines(chance, algorithm, files):
    return "manifest.jsonl", "".join(json.dumps(row) + "\n" for row in objects(chance, algorithm, files))


def xml_document(chance, algorithm, files):
    in_attributes = chance.random() < 0.4

    def element(key, value):
        key = key.replace(" ", "")
        if isinstance(value, list):
            return "".join(element(key, item) for item in value)
        if isinstance(value, str):
            return f"<{key}>{escape(value)}</{key}>\n"
        plain = {k: v for k, v in value.items() if isinstance(v, str) and in_attributes}
        attributes = "".join(f" {k.replace(' ', '')}={quoteattr(v)}" for k, v in plain.items())
        return f"<{key}{attributes}>{''.join(element(k, v) for k, v in value.items() if k not in plain)}</{key}>\n"

    rows = list(records(chance, algorithm, files))
    return "manifest.xml", '<?xml version="1.0"?>\n' + element("delivery", {"entry": nested(chance, rows)})


SHAPES = {shape.__name__: shape for shape in (line_list, table, json_document, json_lines, xml_document)}
