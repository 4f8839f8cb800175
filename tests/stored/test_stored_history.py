"""Version 1 of the history opens whole in this release. The files in history-1 are never changed."""

import json
import shutil

from support import SOURCE, gnu_list, sumsight, verify, write

STORED = SOURCE / "tests/stored/history-1"


def test_every_check_is_listed_and_more_can_follow(private_home):
    path = write(private_home / ".local/state/sumsight", {}) / "history.sqlite"
    shutil.copyfile(STORED / "history.sqlite", path)
    stored = [json.loads(line) for line in (STORED / "history.jsonl").read_text().splitlines()]
    assert sumsight("history", "--format", "jsonl", code=0).records == stored and len(stored) == 5
    assert path.read_bytes() == (STORED / "history.sqlite").read_bytes()
    rejected, copied = sumsight("history", "/srv/cedar", code=0).out.splitlines()
    assert "  rejected  " in rejected and "by Ada" in rejected and "Compared with /srv/acme." in copied
    assert "partial" in sumsight("history", "/srv/birch/a.csv", code=0).out
    verify(write("d", {"a": "1", "SHA256SUMS": gnu_list({"a": "1"})}), code=0)
    records = sumsight("history", "--format", "jsonl", code=0).records
    assert [record for record in records if record["place"].startswith("/srv/")] == stored and len(records) == 6
