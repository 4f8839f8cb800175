"""Parts that names promise, and holes in dated and numbered series."""

import random
import uuid
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from archives import saved, with_list, zip_of
from intake.feeds import Feed, outcomes
from support import digest, gnu_list, scale, sumsight, verify, write

MONDAY = date(2031, 3, 3)
WORKING_WEEKS = [(0, 1, 2, 3, 4), (1, 2, 3, 4, 5), (6, 0, 1, 2, 3), (0, 1, 2, 3, 4, 5)]


def delivery(names, folder="d", listed=()):
    files = {name: name for name in names}
    return write(folder, {**files, "SHA256SUMS": gnu_list(files | {name: name for name in listed})})


def missing(result):
    return {path: record.get("cause") for path, record in result.files.items() if record["status"] == "missing"}


def holes(result):
    return sorted(result.notices.get("gap", []))


def days(count, start=MONDAY, weekdays=range(7)):
    return [day for n in range(count) if (day := start + timedelta(n)).weekday() in weekdays]


def hours(count, minutes=60):
    return [datetime(2031, 4, 1, 5) + timedelta(minutes=n * minutes) for n in range(count)]


def months(count, step=1, day=1):
    return [date(2030 + n * step // 12, n * step % 12 + 1, day) for n in range(count)]


def last_working_day(day):
    return day - timedelta(max(day.weekday() - 4, 0))


def spelled(form, times):
    return [time.strftime(form) for time in times]


def without(names, *indexes):
    return [name for index, name in enumerate(names) if index not in indexes]


def each_alone(cases):
    """Verifies each list of names as a delivery of its own."""
    for number, (names, expected) in enumerate(cases):
        yield verify(delivery(names, f"d{number}")), names, expected


def test_names_promise_their_parts():
    hashed = [f"train-{n:05}-of-00003-{digest(str(n))[:16]}.parquet" for n in (0, 2)]
    cases = [
        (["part-00000-of-00003.psv", "part-00002-of-00003.psv"], ["part-00001-of-00003.psv"]),
        (["x_1of3"], ["x_2of3", "x_3of3"]),
        (["x.part1of3.csv.gz", "x.part3of3.csv.gz"], ["x.part2of3.csv.gz"]),
        (["x_1_out_of_2.csv"], ["x_2_out_of_2.csv"]),
        (["x (1 of 3).csv", "x (3 of 3).csv"], ["x (2 of 3).csv"]),
        (
            ["model-00001-of-00003.safetensors", "model-00002-of-00003.safetensors"],
            ["model-00003-of-00003.safetensors"],
        ),
        (["a.tfrecord-00001-of-00003", "a.tfrecord-00002-of-00003"], ["a.tfrecord-00000-of-00003"]),
        (hashed, ["train-00001-of-00003-*.parquet"]),
        (["set_1of3/a", "set_3of3/a"], ["set_2of3"]),
        ([f"x_{n}of12" for n in range(1, 13) if n not in (9, 10)], ["x_10of12", "x_9of12"]),
        (["a/x_1of2", "a/x_2of2", "b/x_1of2"], ["b/x_2of2"]),
        (["x_1of2.bin", "x_2of2.bin", "x_1of2.idx"], ["x_2of2.idx"]),
        (["x_20310301_1of2", "x_20310302_2of2"], ["x_20310301_2of2", "x_20310302_1of2"]),
        (["x_1of2.csv", "x_1of2.csv.meta", "x_2of2.csv.meta", "x_2of2.csv.part"], ["x_2of2.csv"]),
        (["x_1of2_20310301T101500.csv", "x_2of2_20310301T101733.csv"], []),
        (["disk1/x_1of2", "disk2/x_2of2"], []),
        (["1 of 2 - Intro.mp3", "2 of 2 - Top 10.mp3"], []),
        (["x_1of2.csv", "x_2of2.csv.gz"], []),
        (["Best_1_of_2019.txt", "Best_2_of_2019.txt", "chapter 3 of 12.pdf", "best_3_of_5", "proof 1 of 9"], []),
    ]
    for result, names, expected in each_alone(cases):
        assert missing(result) == dict.fromkeys(expected, "gap"), names
        assert (result.code, holes(result)) == (1 if expected else 0, []), names


def test_the_reason_names_the_promise_and_its_doubt():
    result = verify(delivery(["x_1of3.csv", "x_2of3.csv", "y_1of1000000000"]))
    assert result.files["x_3of3.csv"]["reason"] == (
        "the names x_#of3.csv promise 3 parts; if they count from 0, it is part 0 instead"
    )
    assert list(missing(result)) == ["x_3of3.csv", "y_2of1000000000"]
    assert "999,999,998 more are absent" in result.files["y_2of1000000000"]["reason"]


def test_a_part_is_reported_once():
    assert missing(verify(delivery(["x_1of2.csv.gz"], "a", listed=["x_2of2.csv"]))) == {"x_2of2.csv": None}
    sidecars = {f"x_{n}of3.csv.md5": f"{digest('1', 'md5')}  x_{n}of3.csv\n" for n in (1, 2)}
    result = verify(write("b", {"x_1of3.csv": "1", "x_3of3.csv.sig": "?", **sidecars}))
    assert missing(result) == {"x_2of3.csv": None, "x_3of3.csv": "gap"}


def test_options_and_operands_narrow_the_gaps():
    delivery(["x_1of2", *without(spelled("t_%Y%m%d.csv", days(9)), 3)])
    assert missing(verify("d", "--sample", "1", code=1)) == {"x_2of2": "gap"}
    assert verify("d", "--ignore-missing", code=0).notices["excluded"] == ["x_2of2"]
    assert holes(verify("d", "--exclude", "x_2*", "--exclude", "*06.csv", "--exclude", "*08.csv", code=0)) == []
    assert holes(verify("d/x_1of2", code=0)) == []
    sumsight("waive", "d", "x_2of2", "--reason", "withdrawn", code=0)
    verify("d", "--waivers", code=0)
    verify("d", "--waivers", "--strict", code=3)


def test_shards_merge_and_the_note_asks_for_both_kinds():
    delivery(["x_1of2", *without(spelled("t_%Y%m%d.csv", days(9)), 3)])
    for shard in "12":
        Path(shard).write_bytes(verify("d", "--shard", f"{shard}/2").raw)
    merged = sumsight("merge", "1", "2", "--format", "jsonl", code=1)
    assert (missing(merged), holes(merged)) == ({"x_2of2": "gap"}, ["t_20310306.csv"])
    assert merged.records[-1]["notices"][0]["text"] == "the daily series t_YYYYMMDD.csv lacks 1 day"
    parts, series = sumsight("merge", "1", "2", "--format", "note").out.split("\n== ")[1:]
    assert parts.startswith("Missing parts (1)") and parts.endswith("  x_2of2\n")
    assert series.startswith("Gaps in a series (1)") and series.endswith("  t_20310306.csv\n")


def test_an_archive_has_gaps():
    files = dict.fromkeys(["x_1of2", *without(spelled("t_%Y%m%d.csv", days(9)), 3)], "1")
    saved("a.zip", zip_of(with_list(files)))
    result = verify("a.zip/", code=1)
    assert (missing(result), holes(result)) == ({"x_2of2": "gap"}, ["t_20310306.csv"])


def test_a_resend_fills_gaps_in_their_folders():
    delivery(["parts/x_1of2", *without(spelled("daily/%Y-%m-%d/t.csv", days(9)), 3)])
    result = verify("d", "--resend", delivery(["x_2of2"], "r1"), "--resend", delivery(["2031-03-06/t.csv"], "r2"))
    assert (result.code, holes(result)) == (0, [])
    assert result.statuses["parts/x_2of2"] == result.statuses["daily/2031-03-06/t.csv"] == "match"


def test_each_rhythm_and_spelling_shows_its_hole():
    month_ends = [day - timedelta(1) for day in months(10)]
    series = [
        ("t_%Y%m%d.csv", days(14), "daily"),
        ("t_%d%m%Y.csv", days(9), "daily"),
        ("t_%m-%d-%Y.csv", days(20), "daily"),
        ("t%y%m%d.csv", days(20), "daily"),
        ("t_%d%b%Y.csv", days(12, date(2031, 11, 27)), "daily"),
        ("t_%d-%m-%y.csv", days(9), "daily"),
        ("%B %-d, %Y.csv", days(9), "daily"),
        ("%Y年%m月%d日.csv", days(9), "daily"),
        ("y%Ym%md%d.csv", days(9), "daily"),
        ("%Y/%j", days(9), "daily"),
        ("t_%Y%j.csv", days(12), "daily"),
        ("t_%Y%m%d_060000.csv", days(12), "daily"),
        *(("t_%Y-%m-%d.csv", days(21, weekdays=week), "working-day") for week in WORKING_WEEKS),
        ("t_%Y%m%d.csv", days(70, weekdays=[3]), "weekly"),
        ("t_%G-W%V.csv", days(70, date(2031, 12, 1), [0]), "weekly"),
        ("t_%Y%m%d.csv", days(70, date(2031, 3, 10), [0]), "weekly"),  # the hole is Easter Monday
        ("t_%G_wk%V.csv", days(70, date(2031, 12, 1), [0]), "weekly"),
        ("year=%G/week=%V", days(70, weekdays=[0]), "weekly"),
        ("t_%Y%m%d.csv", sorted(months(5) + months(5, day=15)), "twice-monthly"),
        ("t_%Y%m%d.csv", sorted(month_ends + months(9, day=15)), "twice-monthly"),
        ("t_%Y%m%d.csv", days(140)[::14], "14-day"),
        ("t_%Y%m.csv", months(15), "monthly"),
        ("t_%Y-%b.csv", months(15), "monthly"),
        ("t_%b-%y.csv", months(15), "monthly"),
        ("t_%Y_%-m.csv", months(15), "monthly"),
        ("t_%B.csv", months(8), "monthly"),
        ("customer_%Y%m.csv", months(8), "monthly"),
        ("%B %Y.csv", months(15), "monthly"),
        ("t_%Y%m%d.csv", month_ends, "monthly"),
        ("t_%Y%m%d.csv", [last_working_day(day) for day in month_ends], "monthly"),
        ("t_%Y%m%d.csv", months(9, 3, 15), "quarterly"),
        ("t_%Y.csv", months(8, 12), "yearly"),
        ("t_%Y%m%d%H.csv", hours(30), "hourly"),
        ("%Y-%m-%d-%-H.json.gz", hours(30)[14:], "hourly"),
        ("%Y%m%d/t_%H%M.csv", hours(30), "hourly"),
        ("t_%Y%m%d_h%H.csv", hours(7), "hourly"),
        ("t_%Y-%m-%dT%H:%M:00Z.csv", hours(30, 15), "15-minute"),
        ("t_%Y%m%d_%H%M.csv", [hour for hour in hours(100) if 9 <= hour.hour <= 16], "hourly"),
    ]
    cases = [(without(spelled(form, times), 5), (times[5].strftime(form), rhythm)) for form, times, rhythm in series]
    for result, names, (hole, rhythm) in each_alone(cases):
        assert (result.code, holes(result)) == (0, [hole]), names
        assert result.records[-1]["notices"][0]["text"].startswith(f"the {rhythm} series "), names


def test_holes_across_folders_and_beside_other_numbers():
    edge, ids = days(10, date(2031, 3, 27)), [uuid.UUID(digest(str(n))[:32]) for n in range(10)]
    noon = int(datetime(2031, 3, 3, 12, 0, 7, tzinfo=UTC).timestamp())
    pairs = [f"{day}/{name}" for day in days(6) for name in ("a.csv", "b.csv")]
    cases = [
        (without(spelled("%Y/%m/%d/t.csv", edge), 4, 5), ["2031/03/31", "2031/04/01"]),
        (without(spelled("year=%Y/month=%-m/day=%-d/t.csv", edge), 5), ["year=2031/month=4/day=1"]),
        (without(spelled("%Y-%m/t_%Y%m%d.csv", edge), 4), ["2031-03/t_20310331.csv"]),
        (without(spelled("dt=%Y-%m-%d/hour=%H/t.csv", hours(30)), 19), ["dt=2031-04-02/hour=00"]),
        (without([f"t_{day:%Y%m%d}_{day.day:02}1{day.day % 10}07.csv" for day in days(9)], 3), ["t_20310306_*.csv"]),
        (without([f"t_{day}_{ids[n]}.csv" for n, day in enumerate(days(9))], 3), ["t_2031-03-06_*.csv"]),
        (
            without([f"part-{n:05}-{ids[n]}-c000.snappy.parquet" for n in range(6)], 3),
            ["part-00003-*-c000.snappy.parquet"],
        ),
        (without([f"t_{day:%Y%m%d}_{n}.csv" for day in days(6) for n in (1, 2)], 5), ["t_20310305_2.csv"]),
        (without([f"t_{day:%Y%m%d}_{n}.csv" for day in days(6) for n in (1, 2)], 4, 5), ["t_20310305_*.csv"]),
        (without([f"{n}_{day}.csv" for n in "ab" for day in days(6)], 2, 9), ["a_2031-03-05.csv", "b_2031-03-06.csv"]),
        (without([f"t_{day:%Y%m%d}_{n + 711:06}.csv" for n, day in enumerate(days(9) * 2)], 3), ["t_*_000714.csv"]),
        (without([f"t_{day}_{area}.csv" for day in days(6) for area in ("eu", "us")], 4), ["t_2031-03-05_eu.csv"]),
        (without(pairs, 5), ["2031-03-05/b.csv"]),
        ([*without(pairs, 4, 5), "2031-03-05/.keep"], ["2031-03-05/a.csv", "2031-03-05/b.csv"]),
        (
            ["2031-03-09/.keep", *(f"{day}/{name}" for day, name in zip(days(6), "abcdef", strict=True))],
            ["2031-03-09/*"],
        ),
        (["t_20190101.csv", *without(spelled("t_%Y%m%d.csv", days(12)), 3)], ["t_20310306.csv"]),
        (without([f"t_{noon + n * 86400}.csv" for n in range(6)], 3), [f"t_{noon + 3 * 86400}.csv"]),
        (without(spelled("t_%Y%m%d_%a.csv", days(6)), 3), ["t_20310306_*.csv"]),
        (without([f"t_{day}_{day + timedelta(1)}.csv" for day in days(9)], 3), ["t_2031-03-06_2031-03-*.csv"]),
        ([*without(spelled("t_%Y%m%d.csv", days(6)), 3), "t_20310306.log"], ["t_20310306.csv"]),
        (without(spelled("t_%Y%m%dT%H.csv", hours(5)), 2), ["t_20310401T07.csv"]),
        ([f"t_{n}.csv" for n in (1, 2, 4, 5)], ["t_3.csv"]),
        (["x.part1.csv", "x.part2.csv", "x.part4.csv"], ["x.part3.csv"]),
        (without([f"f{n}.csv" for n in range(1, 15)], 9), ["f10.csv"]),
    ]
    for result, names, expected in each_alone(cases):
        assert holes(result) == expected, names


def test_labels_and_holidays_are_no_holes():
    closed = {date(2031, 12, 25), date(2031, 12, 26), date(2032, 1, 1), date(2031, 4, 11), date(2031, 4, 14)}
    closed |= {date(2031, 5, 26), date(2031, 7, 4), date(2031, 9, 1), date(2031, 11, 27), date(2031, 6, 19)}
    labels = ["store_%d.csv", "IMG_%04d.JPG", "zip_%05d.csv", "lib-1.%d.tar", "cp%d.py", "v%d.json", "%dx16.png"]
    labels += ["shop_no_%02d.csv", "meter_%03d.csv"]
    names = [f"market/t_{day}.csv" for day in days(310, weekdays=range(5)) if day not in closed]
    names += [f"labels/{form % n}" for form in labels for n in range(1, 25) if n != 7]
    names += [f"sparse/x_{n}.csv" for n in (1, 2, 3, 5, 8, 13, 21, 34, 55)]
    names += [f"news/{MONDAY + timedelta(n)}.md" for n in (0, 1, 5, 6, 17, 30, 31, 50)]
    names += [
        f"uneven/{day}_{n}.csv" for day, count in zip(days(6), (3, 2, 4, 5, 3, 4), strict=True) for n in range(count)
    ]
    names += [f"rerun/t_{day}{'_v2' * (day.day == 9)}.csv" for day in days(12)]
    names += [f"labels/iso8859_{n}.py" for n in range(1, 17) if n != 12]
    names += [f"format/t_{day}.{'xlsx' if day.day == 9 else 'csv'}" for day in days(12)]
    names += [f"figures/fig{n}.png" for n in (1, 2, 4, 5)]
    names += spelled("yearless/t_%b-%d.csv", days(21, date(2031, 3, 10), range(5)))
    names += spelled("across/t_%Y_a%m_b%d.csv", days(30))
    names += [f"packed/t_{day}.csv{'.gz' * (day.day % 3 == 0)}" for day in days(12)]
    assert holes(verify(delivery(names), code=0)) == []


def test_a_national_holiday_is_a_hole_in_a_series_that_keeps_no_such_holidays():
    names = [f"t_{day}.csv" for day in days(60, date(2031, 5, 19), range(5)) if day != date(2031, 7, 4)]
    assert holes(verify(delivery(names))) == ["t_2031-07-04.csv"]


def test_a_listed_day_is_missing_and_no_hole():
    names = spelled("%Y-%m-%d/t.csv", days(9))
    result = verify(delivery(without(names, 3), listed=[names[3]]), code=1)
    assert (missing(result), holes(result)) == ({names[3]: None}, [])


def test_notices_are_few():
    result = verify(delivery([f"{letter}_{day}" for letter in "abcdefghijkl" for day in without(days(6), 2)]))
    assert (len(result.records[-1]["notices"]), len(holes(result))) == (9, 12)


@pytest.mark.parametrize("seed", range(scale(8, 500)))
def test_what_is_taken_from_a_made_up_series_is_found(seed):
    chance = random.Random(seed)
    start = date(2031, 8, 1) + timedelta(chance.randrange(20))
    form = chance.choice(["t_%Y%m%d.csv", "%d.%m.%Y.txt", "dt=%Y-%m-%d", "%Y/%m/%d", "%Y/%m/t_%Y%m%d.csv.gz"])
    week = chance.choice([range(7), *WORKING_WEEKS])
    dated = days(chance.randrange(28, 50), start + timedelta(25), week)
    holidays = (date(2031, 8, 25), date(2031, 8, 26), date(2031, 9, 1), date(2031, 9, 2))
    ordinary = [day for day in dated[1:-1] if day not in holidays and day < date(2031, 10, 13)]
    absent = sorted(spelled(f"days/{form}", chance.sample(ordinary, chance.randrange(3))))
    total, first = chance.randrange(3, 20), chance.randrange(2)
    form_of_parts = chance.choice(["p-{:05}-of-{:05}.bin", "x_{}of{}.csv", "x ({} of {}).csv"])
    parts = [form_of_parts.format(first + n, total) for n in range(total)]
    lost = chance.sample(parts[:-1] if first else parts[1:], chance.randrange(3))
    result = verify(delivery({*spelled(f"days/{form}", dated), *parts} - {*absent, *lost}))
    assert (missing(result), holes(result)) == (dict.fromkeys(lost, "gap"), absent)


def test_intake_waits_for_a_promised_part_and_remembers_those_it_took(tmp_path):
    feed = Feed(tmp_path)
    feed.publish({"x_1of3": "1", "x_2of3": "2"})
    result = feed.run(*feed.notify, code=1)
    assert (outcomes(result)["x_3of3"], result.files["x_3of3"]["cause"]) == ("missing", "gap")
    feed.run(*feed.notify, code=1)
    assert feed.told() == [("missing", "x_3of3")]
    for name in ("x_1of3", "x_2of3"):
        (feed.vendor / name).unlink()
    feed.publish({"x_3of3": "3"})
    assert feed.take(code=0) == {"x_3of3": "new"}


def test_intake_tells_a_hole_once_though_the_vendor_keeps_only_one_day(tmp_path):
    feed, told = Feed(tmp_path), []
    names = spelled("t_%Y%m%d.csv", days(11))
    for name in [*without(names, 8), names[8]]:
        feed.publish({name: name})
        feed.run("--dry-run", code=0)
        assert feed.take(*feed.notify, code=0) == {name: "new"}
        told += feed.told()
        (feed.vendor / name).unlink()
    assert told == [("gap", names[8])]
