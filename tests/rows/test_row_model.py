"""Seeded runs of deliveries, checked against dictionaries."""

import csv
import random

import pytest
from rows.tables import apply, as_csv, changes, deliver, parsed, query
from support import scale

pytestmark = pytest.mark.in_memory

PIECES = ["a", "b", "ab", "A", " ", ",", ";", "|", "\t", '"', "\n", "\r\n", "é", "東", "0", "\x01", "x" * 130]


class Feed:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.keys = [f"k{n}" for n in range(self.rng.randint(1, 3))]
        self.values = [f"v{n}" for n in range(self.rng.randint(1, 4))]
        self.size = self.rng.choice([3, 30, 300])

    def texts(self, names):
        return tuple("".join(self.rng.choices(PIECES, k=self.rng.randrange(3))) for _ in names)

    def edited(self, values):
        """Often the same characters, split at another place."""
        text, roll = "".join(values), self.rng.random()
        cuts = sorted(self.rng.randint(0, len(text)) for _ in values[1:])
        moved = tuple(text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
        return values if roll < 0.6 else moved if roll < 0.8 else self.texts(values)

    def after(self, table):
        rows = {key: self.edited(values) for key, values in table.items() if self.rng.random() < 0.8}
        rows |= {self.texts(self.keys): self.texts(self.values) for _ in range(self.rng.randrange(self.size))}
        return {key: rows[key] for key in self.rng.sample(list(rows), len(rows)) if "".join(key).strip()}

    def saved(self, table):
        names = self.keys + self.values
        order = self.rng.sample(range(len(names)), len(names))
        rows = [[row[n] for n in order] for row in [names, *(key + values for key, values in table.items())]]
        return as_csv(
            rows,
            delimiter=self.rng.choice(",;\t|"),
            **self.rng.choice([{}, {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"}]),
        )

    def reported(self, result):
        header, *rows = parsed(result.out)
        return [tuple(row[header.index(name)] for name in ["change", *self.keys, *self.values]) for row in rows]


@pytest.mark.parametrize("seed", range(scale(25, 1000)))
def test_changes_and_apply_agree_with_a_model(seed):
    feed = Feed(seed)
    key, unknown = ",".join(feed.keys), ("",) * len(feed.values)
    old, old_text = {}, feed.saved({})
    for _ in range(4):
        new = feed.after(old)
        text = feed.saved(new)
        arrived = [("changed" if k in old else "new", *k, *new[k]) for k in new if old.get(k) != new[k]]
        left = [k for k in old if k not in new]
        code = int(old != new)

        result = changes(old_text, text, "--max-deleted", "100%", key=key, code=code)
        assert feed.reported(result) == arrived + [("deleted", *k, *old[k]) for k in left]
        result = deliver(text, "--max-deleted", "100%", key=key, code=code)
        assert feed.reported(result) == arrived + [("deleted", *k, *unknown) for k in left]

        said = apply(text, "--delete", "--max-deleted", "100%", key=key).out
        assert said.strip() in result.err
        rows = query(f"SELECT {', '.join(feed.keys + feed.values)} FROM t")
        assert sorted(tuple(value or "" for value in row) for row in rows) == sorted(k + new[k] for k in new)
        old, old_text = new, text
