"""A gap as a row of the browser."""

from pathlib import Path

from support import gnu_list, write
from terminal import DOWN, ENTER, ESCAPE, Terminal


def delivery(names):
    files = {name: name for name in names}
    return write("d", {**files, "SHA256SUMS": gnu_list(files)})


def days(*absent):
    return [f"t_203103{day:02}.csv" for day in range(3, 17) if day not in absent]


def test_a_run_of_days_is_one_row_between_its_neighbours():
    with Terminal(delivery(days(5, 6))) as term:
        term.says("t_20310305.csv", "gap: 2 days")
        assert term.names[2:5] == ["t_20310304.csv", "t_20310305.csv", "t_20310307.csv"]
        term.press(DOWN, DOWN, DOWN).is_on("t_20310305.csv").shows("the daily series t_YYYYMMDD.csv lacks 2 days")
        for key in " wVy|":
            term.press(key).shows("there is no file to act on").press(ESCAPE).hides("there is no file to act on")
        term.press(ENTER).shows("Gap", "t_20310306.csv")


def test_the_problems_view_has_promised_parts_and_then_gaps():
    with Terminal(delivery([*(f"a/{name}" for name in days(5)), "b/x_1of3.csv", "b/x_3of3.csv"])) as term:
        term.shows("a/").press("v", "v", "v").shows("NOT good")
        term.press("p").lists("b/x_2of3.csv", "a/t_20310305.csv").says("b/x_2of3.csv", "missing gap")
        term.shows("the names x_#of3.csv promise 3 parts")
        term.press(DOWN).is_on("a/t_20310305.csv").press(ENTER).is_on("t_20310305.csv").shows("t_20310304.csv")


def test_n_stops_at_gaps_and_problems_in_their_order():
    with Terminal(delivery([*(f"{top}/{name}" for top in "ac" for name in days(5)), "b/x_1of2.csv"])) as term:
        term.shows("NOT good").press("n").is_on("t_20310305.csv").shows("d/a")
        term.press("n").is_on("x_2of2.csv").press("n").is_on("t_20310305.csv").shows("d/c")
        term.press("n").shows("d/a").press("N").shows("d/c").is_on("t_20310305.csv")
        term.press("p").lists("b/x_2of2.csv", "a/t_20310305.csv", "c/t_20310305.csv")
        term.press("g").is_on("b/x_2of2.csv").press("n").is_on("a/t_20310305.csv")


def test_a_gap_alone_shows_on_its_folder_and_leads_to_the_note():
    with Terminal(delivery(f"a/b/{name}" for name in days(5))) as term:
        term.says("a/", "13 match, 1 gap").shows("p problems", "n next").press("e").shows("> html").press(ESCAPE)
        term.hides("> html").choose("e", "for the vendor").shows("d-note.txt").press(ENTER).shows("Wrote the note")
    assert "a/b/t_20310305.csv" in Path("d-note.txt").read_text()


def test_a_folder_that_arrives_fills_its_gap():
    folder = write("d", {f"2031-03-{day:02}/t.csv": "1" for day in range(3, 12) if day != 5})
    with Terminal(folder) as term:
        term.says("2031-03-05/", "gap: 1 day")
        assert term.names[1:4] == ["2031-03-04/", "2031-03-05/", "2031-03-06/"]
        write(folder, {"2031-03-05/t.csv": "1"})
        term.press(DOWN, DOWN).is_on("2031-03-05/").press("r", "r").hides("gap: 1 day").shows("2031-03-05/")
