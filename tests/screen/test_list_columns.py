"""T names a list's columns, and the pane says how a list was read."""

from support import digest, write
from terminal import DOWN, ENTER, ESCAPE, Terminal

SENT = {"damaged": "two\n", "sound": "one\n"}
ROWS = "".join(f"{digest(name, 'md5')};{name};{digest(text, 'md5')}\n" for name, text in SENT.items())


def pick(term, question, down):
    term.press(ENTER).shows(question).press(DOWN * down, ENTER).shows("Verify with these columns")


def test_columns_are_chosen_from_the_lists_own_and_taken_back():
    write("d", SENT | {"damaged": "twO\n", "a.csv": "Januar\nAlt;Lieferung;Neu\n" + ROWS})
    with Terminal("d", size=(120, 30)) as term:
        term.says("sound", "no checksum").is_on("a.csv").press("T").shows("Columns of a.csv")
        term.press(ENTER).shows("name or path?", "Lieferung  damaged").press(ESCAPE).shows("Columns of a.csv")
        pick(term, "name or path?", 1)
        pick(term, "digest?", 2)
        term.press(ENTER).says("sound", "match").says("damaged", "mismatch")
        term.shows("Columns, as named:", " path=Lieferung,digest=Neu.")
        term.choose("T", "Go back to the lists' own").says("sound", "no checksum")


def test_the_menu_starts_from_how_a_list_is_read_and_its_columns_can_be_typed():
    write("d", SENT | {"a.csv": "md5;file;Neu\n" + ROWS})
    with Terminal("d", size=(120, 30)) as term:
        term.says("sound", "mismatch").is_on("a.csv").shows("Columns: path=file,md5=md5")
        term.choose("T", "Type them").shows("md5=KEY): path=file,md5=md5").press(",siez=1", ENTER).shows("is no role")
        term.choose("T", "Type them").shows("md5=KEY):").press("\x7f" * 3, "Neu", ENTER)
        term.says("sound", "match").says("damaged", "match")
