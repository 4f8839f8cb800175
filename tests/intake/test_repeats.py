"""Nothing is delivered or handled twice, or out of turn."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from intake.feeds import outcomes, reason
from intake.servers import GID, UID
from support import wait_until

LOAD = 'cat "$SUMSIGHT_FILE" >>loaded'
FAIL_ON_ONE = f'! grep -q 1 "$SUMSIGHT_FILE" && {LOAD}'


def two_versions(feed, handler):
    for version in "12":
        feed.publish({"a": version, f"other{version}": "xy"[version == "2"]})
        records = feed.run("--exec", handler, code=2).records
    return [(record["path"], record["outcome"]) for record in records[:-1]]


def test_versions_reach_the_handler_in_order(feed):
    assert two_versions(feed, FAIL_ON_ONE)[:2] == [("a", "failed"), ("a", "waiting")]
    (feed.vendor / "other1").unlink()
    feed.publish({"a": "3", "other2": "y"})
    feed.run("--exec", LOAD, code=0)
    assert Path("loaded").read_text() == "xy123"


def test_resolving_a_version_does_not_pass_over_the_next(feed):
    two_versions(feed, f"{FAIL_ON_ONE} || kill -9 $$")
    assert feed.command("resolve", "--feed", "acme", "--done", "a", code=0).out.count("done") == 1
    feed.run("--exec", LOAD, code=3)
    assert Path("loaded").read_text() == "xy2"


def test_a_failed_version_that_was_overtaken_is_in_doubt(feed):
    two_versions(feed, FAIL_ON_ONE)
    feed.sql("UPDATE file SET state = 'done' WHERE state = 'delivered'")  # as the first release left it
    assert "later version" in reason(feed.run("--exec", LOAD, "--exec-repeatable", code=2), "a")
    assert "1" not in Path("loaded").read_text()


def test_a_handler_that_outlives_its_run_is_not_started_again(feed):
    feed.publish({"a": "alpha"})
    os.mkfifo("go")
    feed.run("--exec", "exec >/dev/null 2>&1; kill -9 $PPID; cat go", code=-9)
    words = ["--exec", LOAD, "--exec-repeatable"]
    try:
        assert "still running" in reason(feed.run(*words, code=2), "a")
    finally:
        Path("go").write_text("")
    wait_until(lambda: feed.take(*words) == {"a": "new"})
    assert Path("loaded").read_text() == "alpha" and not feed.staged()


@pytest.mark.parametrize("name", ["ACME", "acne"])
def test_another_name_for_the_feed_is_refused(any_source, name):
    feed = any_source
    feed.publish({"a": "alpha"})
    feed.run(code=0)
    feed.source = f"{feed.source}/"
    for words in ([], ["--dry-run"], ["--include", "a*"]):
        assert "--feed acme" in reason(feed.run("--feed", name, *words, code=2))
    assert list(feed.delivered()) == ["a"] and feed.sql("SELECT name FROM feed") == [("acme",)]
    feed.command("export", "-o", "acme.csv", code=0)
    feed.command("import", "--feed", name, "acme.csv", code=0)
    assert feed.take("--feed", name, code=0) == {"a": "known"}


def test_feeds_may_share_a_folder(feed):
    feed.publish({"orders": "o", "people": "p"})
    feed.run("--include", "orders", code=0)
    assert feed.take("--feed", "people", "--exclude", "orders", code=0) == {"people": "new"}
    feed.source = shutil.copytree(feed.vendor, "second")
    assert set(feed.take("--feed", "second", code=0).values()) == {"new"}


def test_a_ledger_from_a_backup_is_refused(feed):
    feed.publish({"a": "alpha"})
    feed.run(code=0)
    shutil.copy(feed.ledger, "backup")
    feed.run(code=0)
    shutil.copy("backup", feed.ledger)
    feed.publish({"a": "alpha", "b": "bravo"})
    assert feed.take(code=0)["b"] == "new"
    shutil.copy("backup", feed.ledger)
    why = reason(feed.run(code=2))
    feed.command("import", "--feed", "acme", feed.to, code=0)
    os.remove(why.split("then remove ")[1])
    assert outcomes(feed.run(code=0)) == {"a": "known", "b": "known"}


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.needs("permissions", "links")
def test_permissions_are_never_wider_than_at_the_source(any_source):
    feed, modes = any_source, {"own": 0o600, "group": 0o640, "fixed": 0o444, "open": 0o777, "shut/in": 0o644}
    files = {name: name for name in modes}
    feed.publish({**files, "bad": "bad", "waits": "waits"}, {**files, "bad": "good", "link": "own"})
    (feed.vendor / "link").symlink_to("own")
    for name, mode in {**modes, "bad": 0o600, "waits": 0o600, "shut": 0o700}.items():
        os.chown(feed.vendor / name, UID, GID)
        (feed.vendor / name).chmod(mode)
    result = feed.run("--identity", "name", code=1)
    expected = {**modes, "open": 0o644, "shut/in": 0o600, "link": 0o600}
    assert {name: mode_of(feed.to / name) for name in expected} == expected
    assert mode_of(result.files["bad"]["file"]) == mode_of(feed.staged("kept")[0]) == 0o600
