"""--exec and --notify."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from intake.feeds import outcomes, reason
from support import write

RECORD = 'printf "%s\\0" "$SUMSIGHT_NAME" "$SUMSIGHT_ID" "$(cat "$SUMSIGHT_FILE")" >>calls'


def calls():
    words = Path("calls").read_bytes().split(b"\0")[:-1] if Path("calls").exists() else []
    return [tuple(map(os.fsdecode, words[at : at + 3])) for at in range(0, len(words), 3)]


def test_a_disk_with_room_for_one_file_at_a_time(feed):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    mount = f"mount -t tmpfs -o size=3m none '{write(feed.to, {})}'"
    if subprocess.run([*own_mounts, "sh", "-c", mount], capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    feed.publish({str(number): str(number) * (2 << 20) for number in range(8)})
    result = feed.run(prefix=[*own_mounts, "sh", "-c", f'{mount} && exec "$0" "$@"'], code=2)
    assert [name for name, record in result.files.items() if record["outcome"] == "new"] == ["0"]


def test_names_are_never_run(feed):
    names = ["$(touch pwned)", "-rf", "`touch pwned`;x", 'it\'s "so"', "line\nbreak", os.fsdecode(b"\xff")]
    write(feed.vendor, {name: f"file {number}" for number, name in enumerate(names)})
    result = feed.run("--allow-unlisted", "--exec", RECORD + "; echo chatter", code=0)
    assert result.summary["new"] == len(names) and "chatter" in result.err
    assert {name: content for name, _, content in calls()} == {n: f"file {i}" for i, n in enumerate(names)}
    assert not list(feed.folder.rglob("pwned"))


def test_only_a_failed_handler_is_run_again(feed):
    feed.publish({"a": "alpha", "b": "bravo"})
    assert feed.take("--exec", RECORD + '; [ "$SUMSIGHT_NAME" = b ]', code=2) == {"a": "failed", "b": "new"}
    assert feed.take(code=2) == {"a": "failed", "b": "known"}
    again = feed.run("--exec", RECORD, code=0)
    assert outcomes(again) == {"a": "new", "b": "known"} and again.summary["bytes_fetched"] == 0
    assert feed.take("--exec", RECORD, code=0) == {"a": "known", "b": "known"}
    first, other, second = calls()
    assert first == second == ("a", again.files["a"]["id"], "alpha") and other[1] != first[1]
    assert set(feed.delivered()) == {"a", "b"}


def test_a_handler_is_rerun_while_the_source_is_away(feed):
    feed.publish({"a": "alpha"})
    feed.run("--exec", "false", code=2)
    feed.vendor.rename("elsewhere")
    assert feed.take("--exec", RECORD, code=2) == {"a": "new", ".": "error"} and len(calls()) == 1


INTERRUPTIONS = {
    "handler killed": "kill -9 $$",
    "its command killed": "sh -c 'kill -9 $$'; exit $?",
    "file gone": 'rm "$SUMSIGHT_FILE"; false',
    "file changed": 'printf ALPHA >"$SUMSIGHT_FILE"; false',
}


@pytest.mark.parametrize("how", INTERRUPTIONS)
@pytest.mark.parametrize("way_out", ["--done", "--again", "--exec-repeatable"])
def test_in_doubt(feed, how, way_out):
    feed.publish({"a": "alpha"})
    feed.run("--exec", f"{RECORD}; {INTERRUPTIONS[how]}", code=2)
    for _ in range(2):
        doubtful = feed.run("--exec", RECORD, code=2)
        assert outcomes(doubtful) == {"a": "in-doubt"} and "ledger resolve" in reason(doubtful, "a")
    assert len(calls()) == 1 and len(feed.rows("list", "--unfinished")) == 1
    more = [way_out] if way_out == "--exec-repeatable" else []
    if not more:
        feed.command("resolve", "--feed", "acme", way_out, "a", code=0)
    assert feed.take("--exec", RECORD, *more, code=0) == {"a": "known" if way_out == "--done" else "new"}
    assert calls() == calls()[:1] * (1 if way_out == "--done" else 2)
    assert not feed.rows("list", "--unfinished")


def test_a_run_killed_during_its_handler(feed):
    feed.publish({"a": "alpha", "b": "bravo"})
    feed.run("--exec", "kill -9 $PPID", code=-9)
    assert feed.take("--exec", RECORD, code=2) == {"a": "in-doubt", "b": "new"}
    assert [name for name, _, _ in calls()] == ["b"]


def test_again_for_content_that_is_gone_everywhere(feed):
    feed.publish({"a": "alpha"})
    feed.run("--exec", INTERRUPTIONS["file gone"], code=2)
    feed.command("resolve", "--feed", "acme", "--again", "a", code=0)
    (feed.vendor / "a").unlink()
    assert feed.take("--exec", RECORD, code=1) == {"a": "missing"}
    feed.publish({"b": "bravo"})
    assert "no longer at the source" in reason(feed.run("--exec", RECORD, code=2), "a")


def test_what_is_told_and_how_often(feed):
    feed.publish({"a": "alpha"})
    feed.run(*feed.notify, code=0)
    assert not (feed.folder / "notices").exists()
    listed = {"a": "ALPHA", "bad": "good", "gone": "gone", "twin": "alpha"}
    feed.publish({"a": "ALPHA", "bad": "bad", "twin": "alpha", "early": "e"}, listed)
    feed.run(*feed.notify, code=1)
    assert feed.told() == [("replaced", "a"), ("rejected", "bad"), ("missing", "gone"), ("duplicate", "twin")]
    feed.vendor.rename("away")
    for _ in range(2):
        feed.run(*feed.notify, code=2)
        assert feed.told() == [("error", ".")]
    Path("away").rename(feed.vendor)
    feed.run(*feed.notify, code=1)
    assert feed.told() == []
    write(feed.vendor, {"bad": "worse"})
    feed.run(*feed.notify, code=1)
    assert feed.told() == [("rejected", "bad")]


def test_a_rejection_is_told_when_there_is_first_someone_to_tell(feed):
    feed.publish({"a": "bad"}, {"a": "good"})
    feed.run(code=1)
    feed.run(*feed.notify, code=1)
    assert feed.told() == [("rejected", "a")]


def test_an_unsent_notice_is_sent_by_the_next_run(feed):
    feed.publish({"a": "same", "b": "same"})
    assert "--notify" in reason(feed.run("--notify", "exit 7", code=2))
    feed.run("--notify", "cat >notice", code=0)
    notice = json.loads(Path("notice").read_text())
    assert (notice["version"], notice["feed"], notice["events"][0]["outcome"]) == (1, "acme", "duplicate")
    assert "duplicate b: " in notice["text"]
    feed.run(*feed.notify, code=0)
    assert feed.told() == []


@pytest.mark.parametrize("reads", [True, False])
def test_many_notices(feed, reads):
    feed.publish({}, {f"file{number}.csv": str(number) for number in range(1500)})
    assert "." not in feed.take(*(feed.notify if reads else ["--notify", "true"]), code=1)
    assert len(feed.told()) == (1500 if reads else 0)


def test_a_failed_handler_is_told(feed):
    feed.publish({"a": "alpha"})
    feed.run("--exec", "false", *feed.notify, code=2)
    assert feed.told() == [("failed", "a")]


def test_max_wait(feed):
    write(feed.vendor, {"a": "alpha"})
    feed.run("--max-wait", "1h", *feed.notify, code=3)
    feed.sql("UPDATE sighting SET waiting_since = waiting_since - 3600")
    write(feed.vendor, {"a": "alpha, still growing"})
    assert "--max-wait" in reason(feed.run("--max-wait", "1h", *feed.notify, code=2), "a")
    assert feed.told() == [("error", "a")]
    feed.publish({"a": "alpha"})
    assert feed.take("--max-wait", "1h", code=0) == {"a": "new"}


def test_stale_after(feed):
    feed.publish({"a": "alpha"})
    feed.run("--stale-after", "2d", code=0)
    feed.sql("UPDATE feed SET fed_at = '2001-01-01T00:00:00Z'")
    assert "2001-01-01" in reason(feed.run("--stale-after", "2d", *feed.notify, code=2))
    assert feed.told() == [("error", ".")]
    feed.publish({"a": "newer"})
    for _ in range(2):
        feed.run("--stale-after", "2d", code=0)
